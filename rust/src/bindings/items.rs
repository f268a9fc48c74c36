//! What orders say of their items: their rows of attributes, appearances and their connectivity.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::orders::Flat;
use super::threads::run;
use crate::error::{Result, at_most};
use crate::orders::{MOST_ENTRIES, Orders, connectivity, rows};
use crate::runtime::memory::room;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_rows, module)?)?;
    module.add_function(wrap_pyfunction!(appearances, module)?)?;
    module.add_function(wrap_pyfunction!(survey_items, module)?)
}

#[pyfunction]
fn number_rows<'py>(
    py: Python<'py>,
    item: PyReadonlyArray1<i32>,
    size: usize,
    columns: Vec<PyReadonlyArray1<f64>>,
) -> PyResult<(Array<'py, i32>, Array<'py, i64>)> {
    let (item, mut examples) = (cells(&item)?, Vec::new());
    let columns = columns.iter().map(cells).collect::<Result<Vec<_>>>()?;
    let rows = filled(py, item.len(), |out| {
        examples = run(py, 20 * item.len(), |job| {
            rows::number(item, size, &columns, out, job)
        })?;
        Ok(())
    })?;
    Ok((rows, examples.into_pyarray(py)))
}

#[pyfunction]
fn appearances<'py>(py: Python<'py>, orders: Flat, size: usize) -> PyResult<Array<'py, f64>> {
    let flat = orders.slices()?;
    room(size, 8)?;
    let sums = run(py, 0, |job| Ok(Orders::new(flat, size, job)?.appearances()))?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn survey_items<'py>(py: Python<'py>, orders: Flat, size: usize) -> PyResult<Array<'py, i32>> {
    at_most(size, MOST_ENTRIES, "items")?;
    let flat = orders.slices()?;
    filled(py, 2 * size, |out| {
        run(py, orders.entries() / 8, |job| {
            connectivity::survey(&Orders::new(flat, size, job)?, out, job)
        })
    })
}
