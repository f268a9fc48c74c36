//! Grouping a table's rows by keys that are small whole numbers, with no hashing and no comparing.

use crate::error::{Error, Result, at_most, require};
use crate::orders::MOST_ENTRIES;
use crate::runtime::memory::reserve;

const OUT_OF_RANGE: Error = Error::Invalid("a key is out of range");

/// Numbers the distinct keys, which are below `size`, as they first appear.
///
/// Writes each row's number, and returns the first row of each.
pub fn number(keys: &[i64], size: usize, out: &mut [i64]) -> Result<Vec<i64>> {
    check_sizes(keys, size)?;
    let (mut numbers, mut count) = (table(size, u32::MAX)?, 0);
    let mut first = table(size.min(keys.len()) + 1, 0)?;
    // With no branch on whether a key is new, which shuffled rows would make costly.
    for (row, (&key, out)) in (0..).zip(keys.iter().zip(out)) {
        let number = numbers.get_mut(key as usize).ok_or(OUT_OF_RANGE)?;
        let is_new = *number == u32::MAX;
        (*number, first[count as usize]) = (count.min(*number), row);
        count += u32::from(is_new);
        *out = i64::from(*number);
    }
    first.truncate(count as usize);
    Ok(first)
}

/// Writes the rows of each of `count` groups in turn, less those whose place is NaN.
///
/// Returns how many each group has. This is a counting sort. Small whole places are part of its
/// key, which mostly leaves nothing to compare afterwards.
pub fn gather(group: &[i64], places: &[f64], count: usize, out: &mut [i64]) -> Result<Vec<i64>> {
    check_sizes(group, count)?;
    require(places.len() == group.len(), "there must be a place per row")?;
    require(
        group.iter().all(|&at| (at as usize) < count),
        "a group is out of range",
    )?;
    let levels = group.len() / count.max(1) + 1;
    let level = |place: f64| (place as u32 as usize).min(levels - 1);
    let key = |row: usize| group[row] as usize * levels + level(places[row]);
    let rows = || (0..group.len()).filter(|&row| !places[row].is_nan());

    let mut starts = table(count * levels, 0_u32)?;
    rows().for_each(|row| starts[key(row)] += 1);
    let lengths = starts
        .chunks(levels)
        .map(|own| i64::from(own.iter().sum::<u32>()))
        .collect();
    (starts.iter_mut()).fold(0, |total, start| total + std::mem::replace(start, total));
    for row in rows() {
        let start = &mut starts[key(row)];
        out[*start as usize] = row as i64;
        *start += 1;
    }
    Ok(lengths)
}

fn check_sizes(keys: &[i64], size: usize) -> Result<()> {
    at_most(keys.len(), MOST_ENTRIES, "rows")?;
    at_most(size, 4 * keys.len() + 1024, "keys for a table")
}

fn table<T: Clone>(size: usize, cell: T) -> Result<Vec<T>> {
    let mut cells = Vec::new();
    reserve(&mut cells, size)?;
    cells.resize(size, cell);
    Ok(cells)
}
