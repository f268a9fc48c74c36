//! Delimited text, and the groups among a table's rows.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyTuple};

use super::arrays::{Array, cells, filled};
use super::threads::run;
use crate::error::at_most;
use crate::io::columns::{self, Column};
use crate::io::delimited::Rows;
use crate::io::{groups, numbers, preflib};
use crate::runtime::memory::room;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse_columns, module)?)?;
    module.add_function(wrap_pyfunction!(parse_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(parse_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(parse_preflib, module)?)?;
    module.add_function(wrap_pyfunction!(split_lines, module)?)?;
    module.add_function(wrap_pyfunction!(number_keys, module)?)?;
    module.add_function(wrap_pyfunction!(gather_rows, module)?)
}

/// A column's codes, with -1 for an empty cell, and its distinct cells.
type Coded<'py> = (Array<'py, i32>, Bound<'py, PyList>);

fn coded(py: Python<'_>, column: Column) -> PyResult<Coded<'_>> {
    room(column.cells().len(), 64)?;
    let texts = (column.cells()).map(|cell| String::from_utf8_lossy(cell.bytes()));
    let texts = PyList::new(py, texts)?;
    Ok((column.codes.into_pyarray(py), texts))
}

#[pyfunction]
fn parse_columns<'py>(
    py: Python<'py>,
    text: &[u8],
    delimiter: u8,
    skipped: usize,
    most_cells: usize,
    threads: usize,
) -> PyResult<Vec<Coded<'py>>> {
    room(text.len(), 2)?;
    let rows = Rows::new(text, delimiter);
    let found = run(py, text.len(), |job| {
        columns::read(rows, skipped, most_cells, threads, job)
    })?;
    found.into_iter().map(|column| coded(py, column)).collect()
}

/// Some rows' labels, each with a NUL after it, and their numbers.
type Piece<'py> = (String, Array<'py, f64>);

/// The table in pieces, or None if a cell is neither a number nor a gap.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn parse_matrix<'py>(
    py: Python<'py>,
    text: &[u8],
    delimiter: u8,
    skipped: usize,
    width: usize,
    gaps: Vec<PyBackedStr>,
    most_cells: usize,
    threads: usize,
) -> PyResult<Option<Vec<Piece<'py>>>> {
    room(text.len(), 2)?;
    let rows = Rows::new(text, delimiter);
    at_most(width, rows.widest(most_cells), "cells in a row")?;
    let gaps: Vec<&[u8]> = gaps.iter().map(|gap| gap.as_bytes()).collect();
    let found = run(py, text.len(), |job| {
        numbers::table(rows, skipped, width, &gaps, threads, job)
    })?;
    let converted = |piece: numbers::Labelled| {
        let labels = String::from_utf8_lossy(&piece.labels).into_owned();
        (labels, piece.numbers.into_pyarray(py))
    };
    Ok(found.map(|pieces| pieces.into_iter().map(converted).collect()))
}

/// The finite number that each value spells in the plainest way, or NaN.
#[pyfunction]
fn parse_numbers<'py>(values: &Bound<'py, PyList>) -> PyResult<Array<'py, f64>> {
    let number = |value: Bound<'py, PyAny>| {
        let text = value.cast::<PyString>().ok()?.to_str().ok()?;
        numbers::number(text.as_bytes()).filter(|number| number.is_finite())
    };
    filled(values.py(), values.len(), |out| {
        for (out, value) in out.iter_mut().zip(values) {
            *out = number(value).unwrap_or(f64::NAN);
        }
        Ok(())
    })
}

#[pyfunction]
fn parse_preflib<'py>(
    py: Python<'py>,
    text: &[u8],
    threads: usize,
) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    room(text.len(), 32)?;
    let converted = |lines: preflib::Lines| {
        let (counts, tied) = (lines.counts.into_pyarray(py), lines.tied.into_pyarray(py));
        let [lengths, numbers] =
            [lines.lengths, lines.alternatives].map(|each| each.into_pyarray(py));
        (
            String::from_utf8_lossy(&lines.headers),
            counts,
            lengths,
            numbers,
            tied,
        )
            .into_pyobject(py)
    };
    let pieces = run(py, text.len(), |job| preflib::parse(text, threads, job))?;
    pieces.into_iter().map(converted).collect()
}

#[pyfunction]
fn split_lines<'py>(
    py: Python<'py>,
    text: &[u8],
    mark: u8,
    threads: usize,
) -> PyResult<(Coded<'py>, Array<'py, i64>)> {
    room(text.len(), 10)?;
    let (column, lengths) = run(py, text.len(), |job| {
        columns::split(text, mark, threads, job)
    })?;
    Ok((coded(py, column)?, lengths.into_pyarray(py)))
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
