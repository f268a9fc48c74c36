//! The groups among a table's rows, and the centring of its encoded columns.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::orders::{Spans, centring, groups};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(centre, module)?)?;
    module.add_function(wrap_pyfunction!(number_keys, module)?)?;
    module.add_function(wrap_pyfunction!(gather_rows, module)?)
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
    let terms = Spans::new(cells(&offsets)?, means.len())?;
    let effects = effects.as_slice_mut()?;
    run(py, 0, |_| {
        centring::centre(effects, depth, terms, means, transposed)
    })
}

#[pyfunction]
fn number_keys<'py>(
    py: Python<'py>,
    keys: PyReadonlyArray1<i64>,
    size: usize,
) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
    let (keys, mut first) = (cells(&keys)?, Vec::new());
    let numbers = filled(py, keys.len(), |out| {
        first = run(py, 0, |_| groups::number(keys, size, out))?;
        Ok(())
    })?;
    Ok((numbers, first.into_pyarray(py)))
}

/// The rows, of which as many count as the lengths add up to; and those lengths.
#[pyfunction]
fn gather_rows<'py>(
    py: Python<'py>,
    group: PyReadonlyArray1<i64>,
    places: PyReadonlyArray1<f64>,
    count: usize,
) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
    let (group, places, mut lengths) = (cells(&group)?, cells(&places)?, Vec::new());
    let rows = filled(py, group.len(), |out| {
        lengths = run(py, 0, |_| groups::gather(group, places, count, out))?;
        Ok(())
    })?;
    Ok((rows, lengths.into_pyarray(py)))
}
