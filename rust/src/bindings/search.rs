//! Searches over a table of weights.

use std::time::Duration;

use numpy::{IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells};
use super::threads::run;
use crate::error::{Error, Result};
use crate::search::solve::{Plan, Search};
use crate::search::{Weights, greedy};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_order, module)?)?;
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

/// The order, its value, the bound, and whether they meet.
#[pyfunction]
fn search_order(
    py: Python<'_>,
    weights: PyReadonlyArray2<f64>,
    search: &str,
    seconds: Option<f64>,
    seed: u64,
) -> PyResult<(Vec<u32>, f64, f64, bool)> {
    let search = match search {
        "greedy" => Search::Greedy,
        "local" => Search::Local,
        "exhaustive" => Search::Exhaustive,
        _ => Err(Error::Invalid("there is no such search"))?,
    };
    let limit = seconds
        .map(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
    let table = square(&weights)?;
    let plan = run(py, weights.len(), |job| {
        Plan::new(table, search, limit, job)
    })?;
    let found = run(py, plan.steps(), |job| plan.solve(seed, job))?;
    Ok((found.order, found.value, found.bound, found.optimal))
}
