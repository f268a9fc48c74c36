//! NumPy arrays as slices.

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray1, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::Bound;

use crate::error::{Error, Result};

/// A new one-dimensional array.
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The cells of `array`, row by row. `as_slice` alone would also accept Fortran order.
pub fn cells<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> Result<&'a [T]> {
    (array.as_slice().ok())
        .filter(|_| array.is_c_contiguous())
        .ok_or(Error::Invalid("arrays must be aligned and in C order"))
}
