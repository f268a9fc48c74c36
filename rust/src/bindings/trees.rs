//! Growing a forest, and going down trees.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::error::{at_most, require};
use crate::orders::MOST_ENTRIES;
use crate::runtime::memory::room;
use crate::tables::forest::Examples;
use crate::tables::trees::Forest;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(find_leaves, module)?)?;
    module.add_function(wrap_pyfunction!(grow_forest, module)?)
}

#[pyfunction]
fn find_leaves<'py>(
    roots: PyReadonlyArray1<'py, i32>,
    features: PyReadonlyArray1<i32>,
    values: PyReadonlyArray1<f64>,
    children: PyReadonlyArray1<i32>,
    table: PyReadonlyArray2<f64>,
) -> PyResult<Array<'py, i32>> {
    let forest = Forest {
        roots: cells(&roots)?,
        features: cells(&features)?,
        values: cells(&values)?,
        children: cells(&children)?,
    };
    let (py, rows, width) = (roots.py(), table.shape()[0], table.shape()[1]);
    let (table, size) = (cells(&table)?, rows.saturating_mul(roots.len()));
    at_most(size, MOST_ENTRIES, "rows times trees")?;
    filled(py, size, |out| {
        run(py, 10 * size, |job| forest.leaves(table, width, out, job))
    })
}

type Tree<'py> = (Array<'py, i32>, Array<'py, f32>, Array<'py, f32>);

/// A tree for each row of `weights`.
#[pyfunction]
fn grow_forest<'py>(
    table: PyReadonlyArray2<'py, f32>,
    targets: PyReadonlyArray2<f32>,
    weights: PyReadonlyArray2<f32>,
    least: f32,
    tried: f32,
    seed: u64,
) -> PyResult<Vec<Tree<'py>>> {
    let (py, rows, width) = (table.py(), table.shape()[0], table.shape()[1]);
    let (fits, outputs) = (
        targets.shape()[0] == rows && weights.shape()[1] == rows,
        targets.shape()[1],
    );
    require(
        fits && rows * width * outputs > 0,
        "each row takes inputs, targets and weights",
    )?;
    let (table, targets, weights) = (cells(&table)?, cells(&targets)?, cells(&weights)?);
    room(weights.len(), 16 + 8 * outputs)?;
    let examples = Examples {
        table,
        width,
        targets,
        outputs,
        least,
        tried,
    };
    let trees = run(py, 10 * weights.len() * width, |job| {
        job.map(weights.chunks(rows).zip(0..), |(weights, tree)| {
            Ok(examples.grow(weights, seed.rotate_left(32) ^ tree))
        })
    })?;
    let arrays = trees.into_iter().map(|x| {
        (
            x.features.into_pyarray(py),
            x.thresholds.into_pyarray(py),
            x.leaves.into_pyarray(py),
        )
    });
    Ok(arrays.collect())
}
