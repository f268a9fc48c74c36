//! Grouping a table's rows by keys that are small whole numbers, with no hashing and no comparing.

use crate::error::{Error, Result, at_most};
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

/// Writes the rows in the order of their keys, and else as they were: a counting sort.
pub fn sort(keys: &[i64], size: usize, out: &mut [i64]) -> Result<()> {
    check_sizes(keys, size)?;
    let mut starts = table(size, 0_u32)?;
    for &key in keys {
        *starts.get_mut(key as usize).ok_or(OUT_OF_RANGE)? += 1;
    }
    (starts.iter_mut()).fold(0, |total, start| total + std::mem::replace(start, total));
    for (row, &key) in (0..).zip(keys) {
        out[starts[key as usize] as usize] = row;
        starts[key as usize] += 1;
    }
    Ok(())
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
