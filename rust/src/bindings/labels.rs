//! Numbering the labels in Python lists, which only code that knows Python can walk quickly.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyDict, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple};
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::runtime::memory::{push, room};

const ADDRESSES: usize = 8192;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_lists, module)?)
}

/// Each order's length, each entry's code and tie flag, and the distinct values as they came.
///
/// A value that can be no label is listed among those all the same, for the caller to refuse.
#[pyfunction]
fn number_lists<'py>(orders: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyTuple>> {
    let py = orders.py();
    let mut known = Known {
        texts: FxHashMap::default(),
        numbers: FxHashMap::default(),
        others: PyDict::new(py),
        distinct: Vec::new(),
        by_address: vec![0; ADDRESSES],
    };
    let (mut lengths, mut codes, mut tied) = (Vec::new(), Vec::new(), Vec::new());
    for order in orders {
        let start = codes.len();
        for place in order.try_iter()? {
            let place = place?;
            if is_tie(&place) {
                for (label, at) in place.try_iter()?.zip(0..) {
                    push(&mut codes, known.code(&label?)?)?;
                    push(&mut tied, at > 0)?;
                }
            } else {
                push(&mut codes, known.code(&place)?)?;
                push(&mut tied, false)?;
            }
        }
        push(&mut lengths, (codes.len() - start) as i64)?;
        if lengths.len() % 4096 == 0 {
            py.check_signals()?;
        }
    }
    let arrays = (
        lengths.into_pyarray(py),
        codes.into_pyarray(py),
        tied.into_pyarray(py),
    );
    (arrays.0, arrays.1, arrays.2, known.distinct).into_pyobject(py)
}

#[inline]
fn is_tie(place: &Bound<'_, PyAny>) -> bool {
    let plain = place.is_exact_instance_of::<PyString>() || place.is_exact_instance_of::<PyInt>();
    !plain && (place.is_instance_of::<PySet>() || place.is_instance_of::<PyFrozenSet>())
}

/// The labels met so far. Rust's maps are quicker than a dict, for what they can hold.
struct Known<'py> {
    texts: FxHashMap<PyBackedStr, i32>,
    numbers: FxHashMap<i64, i32>,
    others: Bound<'py, PyDict>,
    distinct: Vec<Bound<'py, PyAny>>,
    /// A guess at an object's code, since lists often hold the very same objects.
    by_address: Vec<i32>,
}

impl<'py> Known<'py> {
    #[inline]
    fn code(&mut self, label: &Bound<'py, PyAny>) -> PyResult<i32> {
        let guess = &mut self.by_address[label.as_ptr().addr() / 32 % ADDRESSES];
        if (self.distinct.get(*guess as usize)).is_some_and(|known| known.is(label)) {
            return Ok(*guess);
        }
        let next = i32::try_from(self.distinct.len())?;
        let code = if let Ok(text) = label.cast::<PyString>() {
            match self.texts.get(
                text.to_str()
                    .map_err(|_| Error::Invalid("a label is not valid Unicode"))?,
            ) {
                Some(&code) => code,
                None => *self.texts.entry(text.clone().try_into()?).or_insert(next),
            }
        } else if label.is_exact_instance_of::<PyBool>() {
            next
        } else if let Ok(number) = label.extract::<i64>() {
            *self.numbers.entry(number).or_insert(next)
        } else {
            let code = self.others.call_method1("setdefault", (label, next));
            code.and_then(|code| code.extract()).unwrap_or(next)
        };
        *guess = code;
        if code == next {
            if self.distinct.len().is_power_of_two() {
                room(self.distinct.len(), 256)?; // for the maps, until the next power
            }
            self.distinct.push(label.clone());
        }
        Ok(code)
    }
}
