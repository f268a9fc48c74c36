//! Pair counts, and sorting by the preference function that they give.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, cells, filled};
use super::orders::Flat;
use super::search::limit;
use super::threads::run;
use crate::error::{Error, Result, require};
use crate::orders::Orders;
use crate::orders::pairs::{self, Attribute, Counts};
use crate::orders::preference::sorting::Preference;
use crate::orders::preference::{Criterion, LogRatios, combined};
use crate::orders::sparse::Sparse;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tables>()?;
    module.add_function(wrap_pyfunction!(count_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(combine_orders, module)?)?;
    module.add_function(wrap_pyfunction!(dense_counts, module)?)
}

/// The offsets, columns and cells of the pairs, then the two vectors of top-k ballots.
#[derive(FromPyObject)]
struct CountsIn<'py>(
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i32>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
);

type CountsOut<'py> = (
    Array<'py, i64>,
    Array<'py, i32>,
    Array<'py, f64>,
    Array<'py, f64>,
    Array<'py, f64>,
);

impl CountsIn<'_> {
    fn checked(&self) -> Result<Counts> {
        let pairs = Sparse::new(
            cells(&self.0)?.into(),
            cells(&self.1)?.into(),
            cells(&self.2)?.into(),
        )?;
        Counts::new(pairs, cells(&self.3)?.into(), cells(&self.4)?.into())
    }
}

#[pyfunction]
fn count_pairs<'py>(
    py: Python<'py>,
    orders: Flat,
    codes: PyReadonlyArray2<i32>,
    sizes: Vec<usize>,
    top_k: bool,
) -> PyResult<Vec<CountsOut<'py>>> {
    require(
        codes.shape()[0] == sizes.len(),
        "there must be a size per attribute",
    )?;
    let (flat, items, codes) = (orders.slices()?, codes.shape()[1], cells(&codes)?);
    let counted = run(py, orders.pair_steps()? / 4, |job| {
        let attribute = |(at, &size)| Attribute::new(&codes[at * items..][..items], size, items);
        let attributes: Vec<_> = sizes
            .iter()
            .enumerate()
            .map(attribute)
            .collect::<Result<_>>()?;
        pairs::count(&Orders::new(flat, items, job)?, &attributes, top_k, job)
    })?;
    let arrays = |counts: Counts| {
        let (offsets, columns, pairs) = counts.pairs.into_parts();
        let [pairs, listed, items] =
            [pairs, counts.listed, counts.items].map(|v| v.into_pyarray(py));
        (
            offsets.into_pyarray(py),
            columns.into_pyarray(py),
            pairs,
            listed,
            items,
        )
    };
    Ok(counted.into_iter().map(arrays).collect())
}

#[pyfunction]
fn dense_counts<'py>(py: Python<'py>, counts: CountsIn) -> PyResult<Array<'py, f64>> {
    let counts = counts.checked()?;
    Ok(run(py, counts.pairs.size().pow(2), |job| {
        counts.dense(|both| both, job)
    })?
    .into_pyarray(py))
}

#[pyfunction]
fn combine_orders<'py>(
    py: Python<'py>,
    orders: Flat,
    size: usize,
    top_k: bool,
) -> PyResult<Array<'py, u32>> {
    let flat = orders.slices()?;
    let steps = (orders.pair_steps()? / 4).saturating_add(size.saturating_mul(size));
    let steps = run(py, steps, |job| {
        combined::steps(&Orders::new(flat, size, job)?, top_k, job)
    })?;
    Ok(steps.into_pyarray(py))
}

/// One table of log ratios per attribute.
#[pyclass(frozen, module = "precede._core")]
struct Tables {
    log_ratios: Vec<LogRatios>,
}

impl Tables {
    /// A rough count of the steps in tabulating what is not yet, which any use may set off.
    fn pending(&self) -> usize {
        20 * self
            .log_ratios
            .iter()
            .map(LogRatios::pending)
            .sum::<usize>()
    }

    fn over<'a>(
        &'a self,
        codes: &'a PyReadonlyArray2<i32>,
        product: bool,
    ) -> Result<Preference<'a>> {
        let criterion = if product {
            Criterion::Product
        } else {
            Criterion::Sum
        };
        Preference::new(&self.log_ratios, cells(codes)?, codes.shape()[1], criterion)
    }
}

#[pymethods]
impl Tables {
    #[new]
    fn new(counts: Vec<CountsIn>, priors: Vec<f64>) -> PyResult<Self> {
        require(
            counts.len() == priors.len(),
            "there must be a prior per attribute",
        )?;
        let table = |(counts, prior): (&CountsIn, f64)| LogRatios::new(counts.checked()?, prior);
        let log_ratios = counts
            .iter()
            .zip(priors)
            .map(table)
            .collect::<Result<_>>()?;
        Ok(Self { log_ratios })
    }

    fn means(&self, py: Python<'_>) -> PyResult<Vec<Vec<f64>>> {
        let steps = self.log_ratios.iter().map(|each| each.size().pow(2)).sum();
        run(py, steps, |job| {
            self.log_ratios.iter().map(|each| each.means(job)).collect()
        })
    }

    fn table<'py>(
        &self,
        py: Python<'py>,
        codes: PyReadonlyArray2<i32>,
    ) -> PyResult<Array<'py, f64>> {
        let preference = self.over(&codes, false)?;
        let steps = codes
            .len()
            .saturating_mul(codes.shape()[1])
            .max(self.pending());
        Ok(run(py, steps, |job| preference.table(job))?.into_pyarray(py))
    }

    /// `how` is "greedy", "held out" or "exhaustive", which may take `seconds` for each set.
    fn sort<'py>(
        &self,
        py: Python<'py>,
        sets: Flat,
        codes: PyReadonlyArray2<i32>,
        product: bool,
        how: &str,
        seconds: Option<f64>,
    ) -> PyResult<Array<'py, u32>> {
        let (preference, flat) = (self.over(&codes, product)?, sets.slices()?);
        let items = codes.shape()[1];
        let steps = if how == "exhaustive" {
            usize::MAX
        } else {
            self.pending().max(2 * sets.pair_steps()?)
        };
        filled(py, sets.entries(), |out| {
            run(py, steps, |job| {
                let sets = Orders::new(flat, items, job)?;
                match how {
                    "greedy" => preference.sort_greedily(&sets, out, job),
                    "held out" => preference.sort_held_out(&sets, out, job),
                    "exhaustive" => preference.sort_exactly(&sets, limit(seconds), out, job),
                    _ => Err(Error::Invalid("there is no such way to sort")),
                }
            })
        })
    }
}
