//! Algebra for rows with gaps. Results come back flat, row after row.

use numpy::{Element, IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells};
use super::threads::run;
use crate::error::Result;
use crate::matrix::Grid;
use crate::matrix::blocks::Blocks;
use crate::matrix::neighbours::{self, Metric, Reference};
use crate::runtime::job::Job;

type Table<'py, T> = PyReadonlyArray2<'py, T>;

/// These kernels run between matrix products, after which BLAS's threads spin for a while. So a call
/// must be this many times longer than usual before threads of our own gain anything.
const BUSY_CORES: usize = 16;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(block_solve, module)?)?;
    module.add_function(wrap_pyfunction!(block_log_determinants, module)?)?;
    module.add_function(wrap_pyfunction!(weighted_rows, module)?)?;
    module.add_function(wrap_pyfunction!(krige, module)?)
}

fn grid<'a, T: Element>(table: &'a Table<T>) -> Result<Grid<'a, T>> {
    Grid::new(cells(table)?, table.shape()[1])
}

fn on_blocks<'py>(
    matrix: &Table<'py, f64>,
    chosen: &Table<bool>,
    kernel: impl FnOnce(Blocks, &Job) -> Result<Vec<f64>> + Send,
) -> PyResult<Array<'py, f64>> {
    let (py, count) = (
        matrix.py(),
        cells(chosen)?.iter().filter(|&&flag| flag).count(),
    );
    let size = count / chosen.shape()[0].max(1);
    let steps = count.saturating_mul(size * size / 32 + size + 8);
    let (matrix, chosen) = (grid(matrix)?, grid(chosen)?);
    Ok(run(py, steps / BUSY_CORES, |job| {
        kernel(Blocks::new(matrix, chosen)?, job)
    })?
    .into_pyarray(py))
}

#[pyfunction]
fn block_solve<'py>(
    matrix: Table<'py, f64>,
    chosen: Table<bool>,
    right: Table<f64>,
) -> PyResult<Array<'py, f64>> {
    let right = grid(&right)?;
    on_blocks(&matrix, &chosen, |blocks, job| blocks.solve(right, job))
}

#[pyfunction]
fn block_log_determinants<'py>(
    matrix: Table<'py, f64>,
    chosen: Table<bool>,
) -> PyResult<Array<'py, f64>> {
    on_blocks(&matrix, &chosen, |blocks, job| blocks.log_determinants(job))
}

#[pyfunction]
fn weighted_rows<'py>(
    positions: Table<'py, u32>,
    weights: Table<f64>,
    table: Table<f64>,
) -> PyResult<Array<'py, f64>> {
    let (py, steps) = (
        positions.py(),
        positions.len().saturating_mul(table.shape()[1]) / 8,
    );
    let (positions, weights, table) = (grid(&positions)?, grid(&weights)?, grid(&table)?);
    Ok(run(py, steps / BUSY_CORES, |job| {
        neighbours::weighted_rows(positions, weights, table, job)
    })?
    .into_pyarray(py))
}

#[derive(FromPyObject)]
enum Distance<'py> {
    Covariance(Table<'py, f64>),
    Name(String),
}

#[pyfunction]
fn krige<'py>(
    columns: Table<'py, f32>,
    measured: Table<bool>,
    metric: Distance,
    rows: Table<f64>,
    count: usize,
    noise: f64,
) -> PyResult<(Array<'py, u32>, Array<'py, f64>, Array<'py, f64>)> {
    let (py, steps) = (
        columns.py(),
        rows.shape()[0].saturating_mul(count.min(1024).pow(2) * 10),
    );
    let reference = Reference {
        columns: grid(&columns)?,
        measured: grid(&measured)?,
        metric: match &metric {
            Distance::Covariance(table) => Metric::Mahalanobis(grid(table)?),
            Distance::Name(name) if name == "cityblock" => Metric::CityBlock,
            Distance::Name(_) => Metric::Euclidean,
        },
    };
    let rows = grid(&rows)?;
    let found = run(py, steps / BUSY_CORES, |job| {
        reference.krige(rows, count, noise, job)
    })?;
    Ok((
        found.positions.into_pyarray(py),
        found.weights.into_pyarray(py),
        found.cross_kernel.into_pyarray(py),
    ))
}
