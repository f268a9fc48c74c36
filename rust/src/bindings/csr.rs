//! Products of sparse matrices, and the centring that goes with them.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::error::Result;
use crate::orders::csr::{Csr, Product};
use crate::orders::{Spans, centring};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(centre, module)?)?;
    module.add_function(wrap_pyfunction!(csr_times, module)?)?;
    module.add_function(wrap_pyfunction!(csr_transposed_times, module)?)?;
    module.add_function(wrap_pyfunction!(csr_cross, module)?)?;
    module.add_function(wrap_pyfunction!(csr_column_squares, module)?)
}

#[derive(FromPyObject)]
struct Matrix<'py> {
    offsets: PyReadonlyArray1<'py, i64>,
    columns: PyReadonlyArray1<'py, i32>,
    cells: PyReadonlyArray1<'py, f64>,
    width: usize,
}

impl Matrix<'_> {
    fn checked(&self) -> Result<Csr<'_>> {
        let (offsets, columns) = (cells(&self.offsets)?, cells(&self.columns)?);
        Csr::new(offsets, columns, cells(&self.cells)?, self.width)
    }

    fn steps(&self, depth: usize) -> PyResult<usize> {
        Ok(self.cells.len()?.saturating_mul(depth))
    }
}

/// Two matrices, which stand for their product.
#[derive(FromPyObject)]
struct Factors<'py>(Matrix<'py>, Matrix<'py>);

impl Factors<'_> {
    fn checked(&self) -> Result<Product<'_>> {
        Product::new(self.0.checked()?, self.1.checked()?)
    }
}

/// Changes `effects` in place.
#[pyfunction]
fn centre(
    mut effects: PyReadwriteArray1<f64>,
    depth: usize,
    offsets: PyReadonlyArray1<i64>,
    means: PyReadonlyArray1<f64>,
    transposed: bool,
) -> PyResult<()> {
    let (py, means) = (effects.py(), cells(&means)?);
    let (terms, effects) = (
        Spans::new(cells(&offsets)?, means.len())?,
        effects.as_slice_mut()?,
    );
    run(py, 0, |_| {
        centring::centre(effects, depth, terms, means, transposed)
    })
}

#[pyfunction]
fn csr_times<'py>(
    py: Python<'py>,
    matrix: Matrix,
    dense: PyReadonlyArray1<f64>,
    depth: usize,
) -> PyResult<Array<'py, f64>> {
    let (steps, dense) = (matrix.steps(depth)?, cells(&dense)?);
    let (height, matrix) = (matrix.offsets.len()?.saturating_sub(1), matrix.checked()?);
    filled(py, height.saturating_mul(depth), |out| {
        run(py, steps, |job| matrix.times(dense, depth, out, job))
    })
}

#[pyfunction]
fn csr_transposed_times<'py>(
    py: Python<'py>,
    matrix: Matrix,
    dense: PyReadonlyArray1<f64>,
    depth: usize,
) -> PyResult<Array<'py, f64>> {
    let (steps, dense, matrix) = (matrix.steps(depth)?, cells(&dense)?, matrix.checked()?);
    let sums = run(py, steps, |job| matrix.transposed_times(dense, depth, job))?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn csr_cross<'py>(
    py: Python<'py>,
    first: Factors,
    second: Option<Factors>,
) -> PyResult<Array<'py, f64>> {
    let (steps, first) = (first.0.steps(64)?, first.checked()?);
    let second = second.as_ref().map(Factors::checked).transpose()?;
    let sums = run(py, steps, |job| first.cross(second.as_ref(), job))?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn csr_column_squares<'py>(py: Python<'py>, product: Factors) -> PyResult<Array<'py, f64>> {
    let (steps, product) = (product.0.steps(16)?, product.checked()?);
    let sums = run(py, steps, |job| product.column_squares(job))?;
    Ok(sums.into_pyarray(py))
}
