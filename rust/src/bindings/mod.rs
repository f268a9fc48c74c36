//! The extension module `precede._core`: check shapes, release the GIL, call, map errors.

mod arrays;
mod items;
mod labels;
mod likelihood;
mod matrix;
mod mixed;
mod orders;
mod preference;
mod search;
mod tables;
mod threads;
mod trees;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::error::Error;

pyo3::import_exception!(precede.errors, DataError);
pyo3::import_exception!(precede.errors, LimitError);
pyo3::import_exception!(precede.errors, MemoryLimitError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => DataError::new_err(error.to_string()),
            Error::TooLarge { .. } | Error::Unproven(_) => LimitError::new_err(error.to_string()),
            Error::OutOfMemory(_) => MemoryLimitError::new_err(error.to_string()),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    items::register(module)?;
    labels::register(module)?;
    likelihood::register(module)?;
    orders::register(module)?;
    preference::register(module)?;
    matrix::register(module)?;
    search::register(module)?;
    tables::register(module)?;
    mixed::register(module)?;
    trees::register(module)?;
    threads::register(module)
}
