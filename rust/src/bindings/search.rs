//! Searches over a table of weights.

use numpy::{IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells};
use super::threads::run;
use crate::error::Result;
use crate::search::{Weights, greedy};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(greedy_steps, module)?)
}

fn square<'a>(weights: &'a PyReadonlyArray2<f64>) -> Result<Weights<'a>> {
    Weights::new(cells(weights)?, weights.shape()[0])
}

#[pyfunction]
fn greedy_steps<'py>(py: Python<'py>, weights: PyReadonlyArray2<f64>) -> PyResult<Array<'py, u32>> {
    let table = greedy::Table::from(square(&weights)?);
    Ok(run(py, weights.len(), |job| greedy::steps(table, job))?.into_pyarray(py))
}
