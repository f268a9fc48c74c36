//! The likelihoods of orders.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::orders::Flat;
use super::threads::run;
use crate::error::at_most;
use crate::orders::Orders;
use crate::orders::likelihood::matches::{Matches, Square};
use crate::orders::likelihood::{Pass, bradley_terry, plackett_luce};
use crate::orders::pairs::MOST_PAIRS;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Pairs>()?;
    module.add_function(wrap_pyfunction!(match_pass, module)?)?;
    module.add_function(wrap_pyfunction!(luce_pass, module)?)?;
    module.add_function(wrap_pyfunction!(luce_couplings, module)?)?;
    module.add_function(wrap_pyfunction!(residuals, module)?)
}

fn unpack(py: Python<'_>, pass: Pass) -> (f64, Array<'_, f64>) {
    (pass.loss, pass.slopes.into_pyarray(py))
}

/// The distinct pairs of some orders, for Bradley-Terry.
#[pyclass(frozen, module = "precede._core")]
struct Pairs(bradley_terry::Pairs);

#[pymethods]
impl Pairs {
    #[new]
    fn new(py: Python<'_>, orders: Flat, size: usize, top_k: bool) -> PyResult<Self> {
        at_most(size, MOST_PAIRS, "items")?;
        let (flat, tail) = (orders.slices()?, if top_k { size * size } else { 0 });
        let pairs = run(py, orders.pair_steps()? / 4 + tail, |job| {
            bradley_terry::Pairs::new(&Orders::new(flat, size, job)?, top_k, job)
        })?;
        Ok(Self(pairs))
    }

    fn pass_at<'py>(
        &self,
        py: Python<'py>,
        scores: PyReadonlyArray1<f64>,
    ) -> PyResult<(f64, Array<'py, f64>)> {
        let scores = cells(&scores)?;
        Ok(unpack(
            py,
            run(py, 4 * self.0.count(), |job| self.0.pass(scores, job))?,
        ))
    }

    fn couplings<'py>(
        &self,
        py: Python<'py>,
        scores: PyReadonlyArray1<f64>,
    ) -> PyResult<(Array<'py, u32>, Array<'py, f64>)> {
        let scores = cells(&scores)?;
        let (items, couplings) = run(py, 0, |_| self.0.couplings(scores))?;
        Ok((items.into_pyarray(py), couplings.into_pyarray(py)))
    }
}

#[pyfunction]
fn match_pass<'py>(
    py: Python<'py>,
    orders: Flat,
    gaps: PyReadonlyArray1<f64>,
    effects: PyReadonlyArray1<f64>,
    square: &str,
) -> PyResult<Array<'py, f64>> {
    let (flat, gaps, effects) = (orders.slices()?, cells(&gaps)?, cells(&effects)?);
    let size = effects
        .len()
        .saturating_sub(gaps.len() / flat.3.len().max(1));
    let square = match square {
        "hessian" => Square::Hessian,
        "gradients" => Square::Gradients,
        _ => Square::Nothing,
    };
    let sums = run(py, 4 * orders.entries() + gaps.len(), |job| {
        Matches::new(Orders::new(flat, size, job)?, gaps)?.pass(effects, square, job)
    })?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn luce_pass<'py>(
    py: Python<'py>,
    orders: Flat,
    top_k: bool,
    scores: PyReadonlyArray1<f64>,
) -> PyResult<(f64, Array<'py, f64>)> {
    let (flat, scores) = (orders.slices()?, cells(&scores)?);
    let pass = run(py, 4 * (orders.entries() + scores.len()), |job| {
        plackett_luce::pass(&Orders::new(flat, scores.len(), job)?, top_k, scores, job)
    })?;
    Ok(unpack(py, pass))
}

#[pyfunction]
fn luce_couplings<'py>(
    py: Python<'py>,
    orders: Flat,
    scores: PyReadonlyArray1<f64>,
) -> PyResult<(Array<'py, i64>, Array<'py, i32>, Array<'py, f64>)> {
    let (flat, scores) = (orders.slices()?, cells(&scores)?);
    let table = run(py, orders.pair_steps()?, |job| {
        plackett_luce::couplings(&Orders::new(flat, scores.len(), job)?, scores, job)
    })?;
    let (offsets, columns, cells) = table.into_parts();
    Ok((
        offsets.into_pyarray(py),
        columns.into_pyarray(py),
        cells.into_pyarray(py),
    ))
}

#[pyfunction]
fn residuals<'py>(
    py: Python<'py>,
    orders: Flat,
    scores: PyReadonlyArray1<f64>,
    pairwise: bool,
) -> PyResult<Array<'py, f64>> {
    let (flat, scores, steps) = (orders.slices()?, cells(&scores)?, orders.pair_steps()?);
    let write = if pairwise {
        bradley_terry::residuals
    } else {
        plackett_luce::residuals
    };
    filled(py, orders.entries(), |out| {
        run(py, steps, |job| {
            write(&Orders::new(flat, scores.len(), job)?, scores, out, job)
        })
    })
}
