//! Boosted trees.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::error::at_most;
use crate::orders::MOST_ENTRIES;
use crate::orders::trees::Forest;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(predict_trees, module)?)
}

#[pyfunction]
fn predict_trees<'py>(
    roots: PyReadonlyArray1<'py, i32>,
    features: PyReadonlyArray1<i32>,
    values: PyReadonlyArray1<f64>,
    children: PyReadonlyArray1<i32>,
    table: PyReadonlyArray2<f64>,
) -> PyResult<Array<'py, f64>> {
    let forest = Forest {
        roots: cells(&roots)?,
        features: cells(&features)?,
        values: cells(&values)?,
        children: cells(&children)?,
    };
    let (py, rows, width) = (roots.py(), table.shape()[0], table.shape()[1]);
    at_most(rows, MOST_ENTRIES, "rows")?;
    let (table, steps) = (cells(&table)?, rows.saturating_mul(10 * roots.len()));
    filled(py, rows, |out| {
        run(py, steps, |job| forest.predict(table, width, out, job))
    })
}
