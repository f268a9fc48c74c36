//! Centring effects within each term of a design, so that the design's columns can stay sparse.

use crate::error::{Result, require};
use crate::orders::Spans;
use crate::runtime::vector;

/// Takes from each effect the mean of its term, as weighted by the `means` of the term's columns.
///
/// `cells` has three axes, of which the second runs over the columns and the last has `depth`.
/// `transposed` applies the transpose of that map, as a gradient needs.
pub fn centre(
    cells: &mut [f64],
    depth: usize,
    terms: Spans,
    means: &[f64],
    transposed: bool,
) -> Result<()> {
    let size = means.len().saturating_mul(depth);
    if cells.is_empty() {
        return Ok(());
    }
    require(
        cells.len().is_multiple_of(size),
        "the cells must fit the columns",
    )?;
    let mut sums = vec![0.0; depth];
    for cells in cells.chunks_mut(size) {
        for term in (0..terms.count()).map(|at| terms.of(at)) {
            let (own, means) = (
                &mut cells[term.start * depth..term.end * depth],
                &means[term],
            );
            match (depth, transposed) {
                (1, true) => {
                    let sum = vector::sum(own);
                    vector::add(own, means, -sum);
                }
                (1, false) => {
                    let mean = vector::dot(own, means);
                    own.iter_mut().for_each(|cell| *cell -= mean);
                }
                _ => {
                    let weights = (means.iter())
                        .map(|&mean| if transposed { [1.0, mean] } else { [mean, 1.0] });
                    sums.fill(0.0);
                    for (row, [summed, _]) in own.chunks(depth).zip(weights.clone()) {
                        vector::add(&mut sums, row, summed);
                    }
                    for (row, [_, taken]) in own.chunks_mut(depth).zip(weights) {
                        vector::add(row, &sums, -taken);
                    }
                }
            }
        }
    }
    Ok(())
}
