//! The distinct rows under which items appear, where their attributes vary from order to order.

use crate::correlation::ranking::sortable;
use crate::error::{Result, at_most, require};
use crate::orders::{MOST_ENTRIES, check_codes};
use crate::runtime::job::Job;
use crate::runtime::memory::room;

/// An entry, and its value in the column that is being sorted.
#[derive(Clone, Copy, Default)]
struct Keyed {
    key: u64,
    entry: u32,
    is_repeat: bool,
}

/// Numbers the distinct rows of an item and some `columns`, sorted by each of those in turn.
///
/// Writes each entry's row, and returns an entry for each row. NaN is last, and equals itself.
pub fn number(
    item: &[i32],
    size: usize,
    columns: &[&[f64]],
    rows: &mut [i32],
    job: &Job,
) -> Result<Vec<i64>> {
    at_most(item.len().max(size), MOST_ENTRIES, "entries")?;
    room(item.len() + size, 24)?;
    check_codes(item, size)?;
    let fits = columns.iter().all(|column| column.len() == item.len());
    require(fits && !columns.is_empty(), "each entry must have values")?;

    let mut ends = vec![0; size + 1];
    item.iter().for_each(|&x| ends[x as usize + 1] += 1);
    (0..size).for_each(|x| ends[x + 1] += ends[x]);
    let mut keyed = vec![Keyed::default(); item.len()];
    for (entry, (&x, &value)) in (0..).zip(item.iter().zip(columns[0])) {
        keyed[ends[x as usize]] = Keyed {
            key: key_of(value),
            entry,
            is_repeat: false,
        };
        ends[x as usize] += 1;
    }

    let (mut rest, mut start) = (&mut keyed[..], 0);
    let by_item = ends[..size].iter().map(|&end| {
        let len = end - std::mem::replace(&mut start, end);
        rest.split_off_mut(..len).unwrap_or_default()
    });
    job.map(by_item, |own| {
        refine(own, &columns[1..]);
        Ok(())
    })?;

    let mut examples = Vec::with_capacity(item.len());
    for each in keyed {
        if !each.is_repeat {
            examples.push(i64::from(each.entry));
        }
        rows[each.entry as usize] = examples.len() as i32 - 1;
    }
    Ok(examples)
}

/// Sorts by the keys, and then those that are equal by the `later` columns.
fn refine(keyed: &mut [Keyed], later: &[&[f64]]) {
    keyed.sort_unstable_by_key(|each| each.key);
    for equal in keyed.chunk_by_mut(|a, b| a.key == b.key) {
        match later.split_first() {
            Some((next, later)) if equal.len() > 1 => {
                for each in equal.iter_mut() {
                    each.key = key_of(next[each.entry as usize]);
                }
                refine(equal, later);
            }
            _ => equal[1..].iter_mut().for_each(|each| each.is_repeat = true),
        }
    }
}

fn key_of(value: f64) -> u64 {
    if value.is_nan() {
        u64::MAX
    } else {
        sortable(value)
    }
}
