//! Searches over a table of weights.

use std::time::Duration;

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::cells;
use super::threads::run;
use crate::error::{Error, Result};
use crate::search::Weights;
use crate::search::solve::{Plan, Search};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_order, module)?)
}

fn square<'a>(weights: &'a PyReadonlyArray2<f64>) -> Result<Weights<'a>> {
    Weights::new(cells(weights)?, weights.shape()[0])
}

/// A time limit. One that is too long to represent is as good as none.
pub fn limit(seconds: Option<f64>) -> Option<Duration> {
    seconds.map(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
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
    let table = square(&weights)?;
    let plan = run(py, weights.len(), |job| {
        Plan::new(table, search, limit(seconds), job)
    })?;
    let found = run(py, plan.steps(), |job| plan.solve(seed, job))?;
    Ok((found.order, found.value, found.bound, found.optimal))
}
