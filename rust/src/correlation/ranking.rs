//! Ranking many values, with ties: by counting sort if their keys span little, else by comparison.

use std::ops::Range;

use crate::orders::sparse::bucket_offsets;

/// An integer that sorts as `value` does, with the two zeros equal.
#[inline(always)]
pub fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The positions of some values, from the smallest value up.
pub struct Ranking {
    /// A position in the low half of each word; in the high half, the number of its tie.
    sorted: Vec<u64>,
}

impl Ranking {
    /// Ranks fewer than 2³² values.
    pub fn of(values: &[f64]) -> Self {
        let keys = values.iter().map(|&value| sortable(value));
        let (low, high) = keys
            .clone()
            .fold((u64::MAX, 0), |(l, h), key| (key.min(l), key.max(h)));
        let unused = keys
            .clone()
            .fold(0, |bits, key| bits | (key - low))
            .trailing_zeros()
            .min(63);
        let span = high.wrapping_sub(low);
        match span >> unused {
            // Ratings and other small whole numbers differ in only a few of their bits.
            width if width < (4 * values.len() as u64).min(1 << 16) => Self::by_counting_sort(
                keys.map(|key| ((key - low) >> unused) as usize),
                width as usize + 1,
            ),
            _ => Self::by_comparison_sort(
                values,
                keys.map(|key| (key - low) << span.leading_zeros()),
            ),
        }
    }

    fn by_counting_sort(keys: impl ExactSizeIterator<Item = usize> + Clone, width: usize) -> Self {
        let (mut next, mut sorted) = (bucket_offsets(keys.clone(), width), vec![0; keys.len()]);
        let numbers: Vec<u64> = (next.windows(2))
            .scan(0, |ties, ends| {
                Some(std::mem::replace(
                    ties,
                    *ties + u64::from(ends[0] < ends[1]),
                ))
            })
            .collect();
        for (key, at) in keys.zip(0..) {
            sorted[next[key] as usize] = numbers[key] << 32 | at;
            next[key] += 1;
        }
        Self { sorted }
    }

    /// Plain words sort about twice as fast as pairs, so each key's leading bits are packed with
    /// its position. The few values that agree in those bits are then sorted in full.
    fn by_comparison_sort(values: &[f64], keys: impl Iterator<Item = u64>) -> Self {
        let mask = values.len().next_power_of_two() as u64 - 1;
        let mut sorted: Vec<u64> = keys.zip(0..).map(|(key, at)| key & !mask | at).collect();
        sorted.sort_unstable();

        let value = |word: &u64| sortable(values[(word & mask) as usize]);
        let mut number = 0;
        let mut close = |tie: &mut [u64]| {
            tie.iter_mut()
                .for_each(|word| *word = number << 32 | *word & mask);
            number += 1;
        };
        for close_values in sorted.chunk_by_mut(|a, b| a ^ b <= mask) {
            if close_values.len() == 1 {
                close(close_values);
            } else {
                close_values.sort_unstable_by_key(value);
                close_values
                    .chunk_by_mut(|a, b| value(a) == value(b))
                    .for_each(&mut close);
            }
        }
        Self { sorted }
    }

    /// The ranks, from 0, that each tie takes up.
    #[inline(always)]
    pub fn ties(&self) -> impl Iterator<Item = Range<usize>> {
        self.sorted
            .chunk_by(|a, b| a >> 32 == b >> 32)
            .scan(0, |start, tie| {
                Some(std::mem::replace(start, *start + tie.len())..*start)
            })
    }

    /// The number of distinct values.
    pub fn distinct_count(&self) -> usize {
        self.sorted
            .last()
            .map_or(0, |last| (last >> 32) as usize + 1)
    }

    /// The positions of the values, from the smallest up.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.sorted.iter().map(|&word| word as u32 as usize)
    }

    /// `describe(number, ranks)` of each value's tie, in the order in which the values were given.
    pub fn by_position(&self, describe: impl Fn(usize, &Range<usize>) -> i32) -> Vec<i32> {
        let mut out = vec![0; self.sorted.len()];
        for (number, tie) in self.ties().enumerate() {
            let described = describe(number, &tie);
            self.sorted[tie]
                .iter()
                .for_each(|&word| out[word as u32 as usize] = described);
        }
        out
    }
}
