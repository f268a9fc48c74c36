//! NumPy arrays as slices.

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::{Error, Result};

/// A new one-dimensional array.
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The cells of `array`, row by row. `as_slice` alone would also accept Fortran order.
pub fn cells<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> Result<&'a [T]> {
    (array.as_slice().ok())
        .filter(|_| array.is_c_contiguous())
        .ok_or(Error::Invalid("arrays must be aligned and in C order"))
}

/// A new array of `len` cells that `write` fills. NumPy allocates it, and so asks for huge pages.
pub fn filled<'py, T: Element>(
    py: Python<'py>,
    len: usize,
    write: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Array<'py, T>> {
    let array = PyArray1::zeros(py, len, false);
    write(array.try_readwrite()?.as_slice_mut()?)?;
    Ok(array)
}
