//! Building and reading orders, and correlating them.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::correlation::{self, Measure};
use crate::error::{Result, at_most, require};
use crate::orders::{MOST_ENTRIES, Orders, Spans, arrange, places};
use crate::runtime::memory::room;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_labels, module)?)?;
    module.add_function(wrap_pyfunction!(match_strings, module)?)?;
    module.add_function(wrap_pyfunction!(first_repeat, module)?)?;
    module.add_function(wrap_pyfunction!(ranks, module)?)?;
    module.add_function(wrap_pyfunction!(sum_places, module)?)?;
    module.add_function(wrap_pyfunction!(sort_within, module)?)?;
    module.add_function(wrap_pyfunction!(correlate_rows, module)?)?;
    module.add_function(wrap_pyfunction!(correlate_spans, module)?)
}

/// Offsets, items, tie flags and weights.
#[derive(FromPyObject)]
pub struct Flat<'py>(
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i32>,
    PyReadonlyArray1<'py, u8>,
    PyReadonlyArray1<'py, f64>,
);

impl Flat<'_> {
    pub fn slices(&self) -> Result<crate::orders::Slices<'_>> {
        Ok((
            cells(&self.0)?,
            cells(&self.1)?,
            cells(&self.2)?,
            cells(&self.3)?,
        ))
    }

    pub fn entries(&self) -> usize {
        self.1.len()
    }

    /// A rough count of the steps in visiting every pair that shares an order.
    pub fn pair_steps(&self) -> Result<usize> {
        match self.entries() {
            many @ 100_000.. => Ok(8 * many),
            few => Ok(8 * (few + Spans::new(cells(&self.0)?, few)?.pairs())),
        }
    }
}

#[pyfunction]
fn number_labels<'py>(
    py: Python<'py>,
    labels: PyReadonlyArray1<i64>,
) -> PyResult<(Array<'py, i32>, Option<Array<'py, i64>>)> {
    let (labels, mut distinct) = (cells(&labels)?, None);
    let codes = filled(py, labels.len(), |codes| {
        distinct = run(py, labels.len(), |job| arrange::number(labels, codes, job))?;
        Ok(())
    })?;
    Ok((codes, distinct.map(|labels| labels.into_pyarray(py))))
}

/// `None` unless both are lists of the same distinct strings.
#[pyfunction]
fn match_strings<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
) -> PyResult<Option<Array<'py, i64>>> {
    let (Ok(a), Ok(b)) = (a.cast_exact::<PyList>(), b.cast_exact::<PyList>()) else {
        return Ok(None);
    };
    room(a.len() + b.len(), 64)?;
    // Unlike a list, a tuple keeps its strings alive while other threads run.
    let (py, a, b) = (a.py(), a.to_tuple(), b.to_tuple());
    let (Some(a), Some(b)) = (strings(&a), strings(&b)) else {
        return Ok(None);
    };
    let positions = run(py, 60 * a.len(), |job| arrange::matched([&a, &b], job))?;
    Ok(positions.map(|positions| positions.into_pyarray(py)))
}

fn strings<'a>(labels: &'a Bound<'_, PyTuple>) -> Option<Vec<&'a str>> {
    let mut texts = Vec::with_capacity(labels.len());
    for label in labels.iter_borrowed() {
        texts.push(
            label
                .is_instance_of::<PyString>()
                .then(|| label.extract().ok())??,
        );
    }
    Some(texts)
}

#[pyfunction]
fn first_repeat(py: Python<'_>, orders: Flat, size: usize) -> PyResult<Option<(usize, i32)>> {
    let flat = orders.slices()?;
    run(py, orders.entries(), |job| {
        Orders::new(flat, size, job)?.first_repeat(job)
    })
}

#[pyfunction]
fn ranks<'py>(py: Python<'py>, orders: Flat) -> PyResult<Array<'py, f64>> {
    let flat = orders.slices()?;
    filled(py, orders.entries(), |out| {
        run(py, 2 * out.len(), |job| {
            Orders::new(flat, MOST_ENTRIES, job)?.ranks(out, job)
        })
    })
}

#[pyfunction]
fn sum_places<'py>(
    py: Python<'py>,
    orders: Flat,
    size: usize,
    top_k: bool,
    pad: f64,
) -> PyResult<(Array<'py, f64>, Array<'py, f64>, f64)> {
    let flat = orders.slices()?;
    room(size, 32)?;
    let sums = run(py, orders.entries(), |job| {
        places::sum(&Orders::new(flat, size, job)?, top_k, pad, job)
    })?;
    let [weights, totals] = [sums.weights, sums.totals].map(|each| each.into_pyarray(py));
    Ok((weights, totals, sums.squares))
}

#[pyfunction]
fn sort_within<'py>(
    py: Python<'py>,
    offsets: PyReadonlyArray1<i64>,
    item: PyReadonlyArray1<i32>,
    keys: Option<PyReadonlyArray1<f64>>,
) -> PyResult<Array<'py, i64>> {
    let (spans, item) = (Spans::new(cells(&offsets)?, item.len())?, cells(&item)?);
    let keys = keys.as_ref().map(cells).transpose()?;
    filled(py, item.len(), |out| {
        run(py, 10 * out.len(), |job| {
            arrange::sort_within(spans, keys, item, out, job)
        })
    })
}

fn measure(kendall: bool) -> Measure {
    if kendall { Measure::Tau } else { Measure::Rho }
}

#[pyfunction]
fn correlate_rows<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray2<f64>,
    kendall: bool,
) -> PyResult<Array<'py, f64>> {
    require(
        x.shape() == y.shape(),
        "both sides must have the same shape",
    )?;
    let (sides, rows, width) = ((cells(&x)?, cells(&y)?), x.shape()[0], x.shape()[1]);
    at_most(rows, MOST_ENTRIES, "rows")?;
    let row = |at| at * width..(at + 1) * width;
    filled(py, rows, |out| {
        run(py, 10 * x.len(), |job| {
            correlation::correlate(measure(kendall), sides, row, out, job)
        })
    })
}

#[pyfunction]
fn correlate_spans<'py>(
    py: Python<'py>,
    offsets: PyReadonlyArray1<i64>,
    x: PyReadonlyArray1<f64>,
    y: PyReadonlyArray1<f64>,
    kendall: bool,
) -> PyResult<Array<'py, f64>> {
    let (sides, spans) = (
        (cells(&x)?, cells(&y)?),
        Spans::new(cells(&offsets)?, x.len())?,
    );
    let span = |at| spans.of(at);
    filled(py, spans.count(), |out| {
        run(py, 10 * x.len(), |job| {
            correlation::correlate(measure(kendall), sides, span, out, job)
        })
    })
}
