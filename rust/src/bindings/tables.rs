//! The centring of a table's encoded columns.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::arrays::cells;
use super::threads::run;
use crate::orders::Spans;
use crate::tables::centring;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(centre, module)?)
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
