//! NumPy arrays as slices.

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::runtime::memory::room;

/// What a kernel may use for each cell of an array that it reads or fills.
const WORKING_BYTES: usize = 24;

/// A new one-dimensional array.
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The cells of `array`, row by row. `as_slice` alone would also accept Fortran order.
pub fn cells<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> Result<&'a [T]> {
    room(array.len(), WORKING_BYTES)?;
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
    room(len, size_of::<T>() + WORKING_BYTES)?;
    let array = PyArray1::zeros(py, len, false);
    write(array.try_readwrite()?.as_slice_mut()?)?;
    Ok(array)
}
