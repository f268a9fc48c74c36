//! Ranking many values, with ties.

use std::ops::Range;

/// An integer that sorts as `value` does, with the two zeros equal.
#[inline(always)]
pub fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The positions of some values, from the smallest value up.
pub struct Ranking {
    /// A position in the low half of each word; in the high half, where its tie starts.
    sorted: Vec<u64>,
}

impl Ranking {
    /// Ranks fewer than 2³² values.
    ///
    /// Plain words sort about twice as fast as pairs, so each value's leading bits are packed with
    /// its position. The few values that agree in those bits are then sorted in full.
    pub fn of(values: &[f64]) -> Self {
        let keys = values.iter().map(|&value| sortable(value));
        let (low, high) = keys
            .clone()
            .fold((u64::MAX, 0), |(l, h), key| (key.min(l), key.max(h)));
        let spare = high.wrapping_sub(low).leading_zeros().min(63);
        let mask = values.len().next_power_of_two() as u64 - 1;
        let pack = |(key, at): (u64, u64)| (key - low) << spare & !mask | at;
        let mut sorted: Vec<u64> = keys.zip(0..).map(pack).collect();
        sorted.sort_unstable();

        let value = |word: &u64| sortable(values[(word & mask) as usize]);
        let mut start = 0;
        let mut close = |tie: &mut [u64]| {
            tie.iter_mut()
                .for_each(|word| *word = start << 32 | *word & mask);
            start += tie.len() as u64;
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
    pub fn ties(&self) -> impl Iterator<Item = Range<usize>> {
        self.sorted.chunk_by(|a, b| a >> 32 == b >> 32).map(|tie| {
            let start = (tie[0] >> 32) as usize;
            start..start + tie.len()
        })
    }

    /// The position of the value with a rank.
    #[inline]
    pub fn position(&self, rank: usize) -> usize {
        self.sorted[rank] as u32 as usize
    }

    /// `describe(tie, rank)` for each value, in the order in which the values were given.
    pub fn by_position<T: Clone + Default>(
        &self,
        describe: impl Fn(&Range<usize>, usize) -> T,
    ) -> Vec<T> {
        let mut out = vec![T::default(); self.sorted.len()];
        for tie in self.ties() {
            tie.clone()
                .for_each(|rank| out[self.position(rank)] = describe(&tie, rank));
        }
        out
    }
}
