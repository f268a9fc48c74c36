//! Algebra for rows with gaps. Results come back flat, row after row.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::error::Result;
use crate::matrix::blocks::Blocks;
use crate::matrix::neighbours::{Metric, Reference};
use crate::matrix::{self, Grid};
use crate::runtime::job::Job;

type Table<'py, T> = PyReadonlyArray2<'py, T>;

/// These kernels run between matrix products, after which BLAS's threads spin for a while. So a call
/// must be this many times longer than usual before threads of our own gain anything.
const BUSY_CORES: usize = 16;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(block_solve, module)?)?;
    module.add_function(wrap_pyfunction!(block_log_determinants, module)?)?;
    module.add_function(wrap_pyfunction!(sampled_products, module)?)?;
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
fn sampled_products<'py>(
    rows: PyReadonlyArray1<'py, i64>,
    columns: PyReadonlyArray1<i64>,
    left: Table<f64>,
    right: Table<f64>,
) -> PyResult<Array<'py, f64>> {
    let (py, at, sides) = (
        rows.py(),
        (cells(&rows)?, cells(&columns)?),
        (grid(&left)?, grid(&right)?),
    );
    let steps = at.0.len().saturating_mul(sides.0.shape().1) / 4;
    filled(py, at.0.len(), |out| {
        run(py, steps, |job| {
            matrix::sampled_products(at, sides, out, job)
        })
    })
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
