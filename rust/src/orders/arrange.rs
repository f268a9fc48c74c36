//! Putting entries in order: numbering integer labels, matching strings, and sorting within each order.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::correlation::ranking::sortable;
use crate::error::{Result, require};
use crate::orders::{MOST_ENTRIES, Spans};
use crate::runtime::job::Job;
use crate::runtime::vector::dispatched;

const PIECE: usize = 1 << 18;

/// Writes each label's position among the distinct labels, and returns those, sorted.
///
/// Returns `None` if the labels are spread too thinly for a table indexed by label.
pub fn number(labels: &[i64], codes: &mut [i32], job: &Job) -> Result<Option<Vec<i64>>> {
    let bounds = job.map(labels.chunks(PIECE), |piece| Ok(bounds(piece)))?;
    let Some((low, high)) = bounds
        .into_iter()
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    else {
        return Ok(None);
    };
    if high.abs_diff(low) >= (labels.len() + 1024).min(MOST_ENTRIES) as u64 {
        return Ok(None);
    }
    let width = (high - low) as usize + 1;

    let size = PIECE.max(width);
    let seen = job.map(
        labels.chunks(size).zip(codes.chunks_mut(size)),
        |(labels, codes)| {
            let mut seen = vec![false; width];
            for (&label, code) in labels.iter().zip(codes) {
                *code = (label - low) as i32;
                seen[*code as usize] = true;
            }
            Ok(seen)
        },
    )?;
    let used: Vec<usize> = (0..width)
        .filter(|&at| seen.iter().any(|seen| seen[at]))
        .collect();
    if used.len() < width {
        let mut closed = vec![0; width];
        (0..).zip(&used).for_each(|(code, &at)| closed[at] = code);
        job.map(codes.chunks_mut(PIECE), |codes| {
            codes
                .iter_mut()
                .for_each(|code| *code = closed[*code as usize]);
            Ok(())
        })?;
    }
    Ok(Some(used.into_iter().map(|at| low + at as i64).collect()))
}

/// The position in the second side of each string of the first, if both hold the same ones once.
///
/// This is a sort-merge join on hashes, since a hash table of many strings misses the cache.
pub fn matched(sides: [&[&str]; 2], job: &Job) -> Result<Option<Vec<i64>>> {
    let len = sides[0].len();
    if len != sides[1].len() {
        return Ok(None);
    }
    let mask = len.next_power_of_two() as u64 - 1;
    let at = |word: &u64| (word & mask) as usize;
    let sorted = job.map(sides, |texts| {
        let pack = |(text, at): (&&str, u64)| FxBuildHasher.hash_one(text) & !mask | at;
        let mut words: Vec<u64> = texts.iter().zip(0..).map(pack).collect();
        words.sort_unstable();
        for alike in (words.chunk_by_mut(|a, b| a ^ b <= mask)).filter(|alike| alike.len() > 1) {
            alike.sort_unstable_by_key(|word| texts[at(word)]);
            if !alike.is_sorted_by(|a, b| texts[at(a)] < texts[at(b)]) {
                return Ok(None);
            }
        }
        Ok(Some(words))
    })?;
    let [Some(first), Some(second)] = &sorted[..] else {
        return Ok(None);
    };
    let mut positions = vec![0; len];
    (first.iter().zip(second)).for_each(|(a, b)| positions[at(a)] = at(b) as i64);
    let same = job.map(
        sides[0].chunks(4096).zip(positions.chunks(4096)),
        |(texts, positions)| {
            // In a loop of their own, many are fetched at once.
            let others: Vec<&str> = positions.iter().map(|&at| sides[1][at as usize]).collect();
            Ok(others == texts)
        },
    )?;
    Ok((!same.contains(&false)).then_some(positions))
}

/// Writes the entries of each span sorted by key, if there are keys, and then by item.
pub fn sort_within(
    spans: Spans,
    keys: Option<&[f64]>,
    item: &[i32],
    out: &mut [i64],
    job: &Job,
) -> Result<()> {
    require(
        keys.is_none_or(|keys| keys.len() == item.len()),
        "there must be a key per entry",
    )?;
    spans.fill(out, job, Vec::new, |packed, span, out| {
        let pack = |at: usize| {
            let key = keys.map_or(0, |keys| sortable(keys[at]));
            u128::from(key) << 64 | u128::from(item[at] as u32) << 32 | at as u128
        };
        packed.clear();
        packed.extend(spans.of(span).map(pack));
        packed.sort_unstable();
        for (at, packed) in out.iter_mut().zip(packed) {
            *at = i64::from(*packed as u32);
        }
        Ok(())
    })
}

dispatched! {
    fn bounds(labels: &[i64]) -> (i64, i64) {
        let widen = |(low, high): (i64, i64), &label| (low.min(label), high.max(label));
        labels.iter().fold((i64::MAX, i64::MIN), widen)
    }
}
