//! Regression trees that are held as plain arrays.

use crate::error::{Result, require};
use crate::runtime::job::Job;

/// The rows that go down each tree together, while it is in the cache.
const BLOCK: usize = 256;

/// The nodes of all trees, end to end. A leaf is a node whose feature is negative.
#[derive(Clone, Copy, Debug)]
pub struct Forest<'a> {
    /// The first node of each tree.
    pub roots: &'a [i32],
    /// The column that each node tests.
    pub features: &'a [i32],
    /// A split's threshold, or a leaf's value.
    pub values: &'a [f64],
    /// For each node, where to go if the column is at most the threshold, and where if it is not.
    pub children: &'a [i32],
}

impl Forest<'_> {
    /// Writes the leaf of each tree for each row of `table`, which has `width` columns.
    pub fn leaves(&self, table: &[f64], width: usize, out: &mut [i32], job: &Job) -> Result<()> {
        self.check(width)?;
        let count = self.roots.len();
        require(width > 0 && count > 0, "it takes a column and a tree")?;
        let blocks = table.chunks(BLOCK.saturating_mul(width));
        job.map(blocks.zip(out.chunks_mut(BLOCK * count)), |(rows, out)| {
            for (tree, &root) in self.roots.iter().enumerate() {
                for (row, leaves) in rows.chunks_exact(width).zip(out.chunks_exact_mut(count)) {
                    leaves[tree] = self.leaf(root as usize, row) as i32;
                }
            }
            Ok(())
        })?;
        Ok(())
    }

    #[inline]
    fn leaf(&self, mut node: usize, row: &[f64]) -> usize {
        while let Ok(feature) = usize::try_from(self.features[node]) {
            let side = usize::from(row[feature] > self.values[node]);
            node = self.children[2 * node + side] as usize;
        }
        node
    }

    /// A child comes after its parent, so no path can loop.
    fn check(&self, width: usize) -> Result<()> {
        let size = self.features.len();
        let within = |first: usize, nodes: &[i32]| {
            nodes
                .iter()
                .all(|&node| (first..size).contains(&(node as usize)))
        };
        let sound = |(node, &feature): (usize, &i32)| {
            feature < 0
                || (feature as usize) < width && within(node + 1, &self.children[2 * node..][..2])
        };
        let sized = self.values.len() == size && self.children.len() == 2 * size;
        require(
            sized && within(0, self.roots) && self.features.iter().enumerate().all(sound),
            "the trees are not well formed",
        )
    }
}
