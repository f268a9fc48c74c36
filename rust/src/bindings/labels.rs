//! Numbering the labels in Python lists, which only code that knows Python can walk quickly.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFrozenSet, PyList, PySet, PyString, PyTuple};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_lists, module)?)
}

/// Each order's length, each entry's code and tie flag, and the distinct values as they came.
///
/// A value that can be no label is listed among those all the same, for the caller to refuse.
#[pyfunction]
fn number_lists<'py>(orders: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyTuple>> {
    let py = orders.py();
    let (known, distinct) = (PyDict::new(py), PyList::empty(py));
    let (mut lengths, mut codes, mut tied) = (Vec::new(), Vec::<i32>::new(), Vec::new());
    for order in orders {
        let start = codes.len();
        let mut enter = |label: Bound<'py, PyAny>, is_tied: bool| -> PyResult<()> {
            // A dict would take True for 1.
            let found = (!label.is_exact_instance_of::<PyBool>()).then(|| known.get_item(&label));
            codes.push(match found {
                Some(Ok(Some(code))) => code.extract()?,
                _ => {
                    let code = i32::try_from(distinct.len())?;
                    if matches!(found, Some(Ok(None))) {
                        known.set_item(&label, code)?;
                    }
                    distinct.append(label)?;
                    code
                }
            });
            tied.push(is_tied);
            Ok(())
        };
        for place in order.try_iter()? {
            let place = place?;
            let is_tie = !place.is_exact_instance_of::<PyString>()
                && (place.is_instance_of::<PySet>() || place.is_instance_of::<PyFrozenSet>());
            match is_tie {
                true => (place.try_iter()?.zip(0..)).try_for_each(|(x, at)| enter(x?, at > 0))?,
                false => enter(place, false)?,
            }
        }
        lengths.push((codes.len() - start) as i64);
        if lengths.len() % 4096 == 0 {
            py.check_signals()?;
        }
    }
    let arrays = (
        lengths.into_pyarray(py),
        codes.into_pyarray(py),
        tied.into_pyarray(py),
    );
    (arrays.0, arrays.1, arrays.2, distinct).into_pyobject(py)
}
