//! Respondents' tastes. Tables come back flat, row after row.

use numpy::{
    IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::arrays::{Array, cells};
use super::orders::Flat;
use super::threads::run;
use crate::orders::mixed::Model;
use crate::orders::{Orders, Spans};

type Floats<'py> = PyReadonlyArray1<'py, f64>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(taste_moments, module)?)
}

/// The fields of `Moments`, in their order. `sites` has six cells per entry, and is updated.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn taste_moments<'py>(
    py: Python<'py>,
    answers: (Flat, PyReadonlyArray1<i64>, Floats, Floats),
    rows: (Floats, PyReadonlyArray2<f64>, PyReadonlyArray1<i32>),
    shifts: PyReadonlyArray2<f64>,
    own: (usize, f64),
    margin: f64,
    mut sites: PyReadwriteArray1<f64>,
    weights: Floats,
    sweeps: (usize, f64),
    evidence: bool,
    covariances: bool,
) -> PyResult<[Array<'py, f64>; 12]> {
    let ((orders, respondents, signs, noises), (means, loadings, items)) = (&answers, &rows);
    let rank = loadings.shape()[1];
    let model = Model {
        orders: Orders::new(orders.slices()?, means.len(), &Default::default())?,
        respondents: Spans::new(cells(respondents)?, signs.len())?,
        signs: cells(signs)?,
        noises: cells(noises)?,
        means: cells(means)?,
        rank,
        loadings: cells(loadings)?,
        shifts: cells(&shifts)?,
        items: cells(items)?,
        item_count: own.0,
        own_variance: own.1,
        margin,
        wants_evidence: evidence,
        wants_covariances: covariances,
    };
    let sites = sites.as_slice_mut()?.as_chunks_mut().0.as_chunks_mut().0;
    let (weights, steps) = (
        cells(&weights)?,
        sites.len() * (50 + rank * rank / 4) * sweeps.0.min(10),
    );
    let found = run(py, steps, |job| model.moments(sites, weights, sweeps, job))?;
    let parts = [
        found.means,
        found.covariances,
        found.traces,
        found.evidence,
        found.gradient,
        found.curvature,
        found.own,
        found.shift_gradient,
        found.loading_gradient,
        found.covariance,
        found.information,
        found.margin,
    ];
    Ok(parts.map(|part| part.into_pyarray(py)))
}
