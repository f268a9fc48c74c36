//! Geurts, Ernst and Wehenkel, "Extremely Randomized Trees" (2006), for several targets at once.
//!
//! A node draws a threshold for every column, and takes the split that removes the most weighted
//! variance. Columns are handled side by side, so that the loops over them are vector code.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::runtime::vector::dispatched;

/// Whole rows of `width` inputs and of `outputs` targets, and a weight for each.
pub struct Examples<'a> {
    /// The inputs.
    pub table: &'a [f32],
    /// How many a row has.
    pub width: usize,
    /// The targets.
    pub targets: &'a [f32],
    /// How many a row has.
    pub outputs: usize,
    /// A node with less weight than this is a leaf.
    pub least: f32,
    /// The chance that a node tries each column.
    pub tried: f32,
}

/// Nodes from the root down, level by level. The kth split's children are nodes 2k + 1 and 2k + 2.
#[derive(Default)]
pub struct Tree {
    /// The column that each node tests, or -1 for a leaf.
    pub features: Vec<i32>,
    /// For each split, the largest value that goes to its first child.
    pub thresholds: Vec<f32>,
    /// For each leaf, its mean targets.
    pub leaves: Vec<f32>,
}

impl Examples<'_> {
    /// A tree of the rows that have weight.
    pub fn grow(&self, weights: &[f32], seed: u64) -> Tree {
        let (mut tree, mut rng) = (Tree::default(), Rng::with_seed(seed));
        let mut all: Vec<usize> = (0..weights.len()).filter(|&x| weights[x] > 0.0).collect();
        let (mut nodes, mut scratch) = (VecDeque::from([&mut all[..]]), Vec::new());
        while let Some(rows) = nodes.pop_front() {
            let total: f32 = rows.iter().map(|&row| weights[row]).sum();
            let start = tree.leaves.len();
            tree.leaves.extend((0..self.outputs).map(|output| {
                let weighted = |&row: &usize| weights[row] * self.target(row)[output];
                rows.iter().map(weighted).sum::<f32>() / total
            }));
            let is_mixed = rows.iter().any(|&x| self.target(x) != self.target(rows[0]));
            let means = &tree.leaves[start..];
            let split = (is_mixed && total >= self.least)
                .then(|| best_split(self, rows, weights, means, &mut scratch, &mut rng));
            let Some((column, threshold)) = split.flatten() else {
                tree.features.push(-1);
                continue;
            };
            let mut count = 0;
            for at in 0..rows.len() {
                let goes_first = self.table[rows[at] * self.width + column] <= threshold;
                rows.swap(at, count);
                count += usize::from(goes_first);
            }
            nodes.extend(<[_; 2]>::from(rows.split_at_mut(count)));
            tree.leaves.truncate(start);
            tree.features.push(column as i32);
            tree.thresholds.push(threshold);
        }
        tree
    }

    #[inline(always)]
    fn target(&self, row: usize) -> &[f32] {
        &self.targets[row * self.outputs..][..self.outputs]
    }
}

dispatched! {
    /// The column and the threshold, unless all the rows are alike.
    fn best_split(
        examples: &Examples,
        rows: &[usize],
        weights: &[f32],
        means: &[f32],
        scratch: &mut Vec<f32>,
        rng: &mut Rng,
    ) -> Option<(usize, f32)> {
        let width = examples.width;
        let inputs = |row: usize| &examples.table[row * width..][..width];
        scratch.clear();
        scratch.extend(inputs(rows[0]).iter().chain(inputs(rows[0])));
        scratch.resize((4 + means.len()) * width, 0.0);
        let (ends, sums) = scratch.split_at_mut(2 * width);
        let (cuts, highs) = ends.split_at_mut(width);
        for &row in rows {
            for ((low, high), &x) in cuts.iter_mut().zip(&mut *highs).zip(inputs(row)) {
                *low = if x < *low { x } else { *low };
                *high = if x > *high { x } else { *high };
            }
        }
        for (cut, high) in cuts.iter_mut().zip(&*highs) {
            *cut += rng.f32() * (high - *cut);
        }
        // The weight on each side of each cut, and the first side's sums about the means.
        for &row in rows {
            let gaps = examples.target(row).iter().zip(means).map(|(y, mean)| y - mean);
            let sides = [(1.0, 0.0), (0.0, 1.0)].into_iter().chain(gaps.map(|gap| (gap, 0.0)));
            for (sums, (first, second)) in sums.chunks_exact_mut(width).zip(sides) {
                let (first, second) = (weights[row] * first, weights[row] * second);
                for ((sum, &x), &cut) in sums.iter_mut().zip(inputs(row)).zip(&*cuts) {
                    *sum += if x <= cut { first } else { second };
                }
            }
        }
        let mut best = ((false, -1.0), None);
        for column in (0..width).filter(|&at| sums[at] > 0.0 && sums[width + at] > 0.0) {
            let squares: f32 = sums[2 * width + column..].iter().step_by(width).map(|x| x * x).sum();
            let gain = squares / sums[column] + squares / sums[width + column];
            let merit = (rng.f32() < examples.tried, gain);
            if merit > best.0 {
                best = (merit, Some((column, cuts[column])));
            }
        }
        best.1
    }
}
