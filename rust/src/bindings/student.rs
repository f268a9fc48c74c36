//! Student's t, for which scipy.special would be most of a small command's time.

use pyo3::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Past this, the inverse of the incomplete beta function loses its digits. Fisher's expansion about
/// the normal then has eight.
const MOST_FREEDOM: f64 = 2e4;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(student_quantile, module)?)?;
    module.add_function(wrap_pyfunction!(student_cdf, module)?)
}

/// NaN where there is none.
#[pyfunction]
fn student_quantile(freedom: f64, chance: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(_) if !(0.0..=1.0).contains(&chance) => f64::NAN,
        Ok(_) if freedom > MOST_FREEDOM => {
            let z = Normal::standard().inverse_cdf(chance);
            z * (1.0 + (z * z + 1.0) / (4.0 * freedom))
        }
        Ok(student) => student.inverse_cdf(chance),
        Err(_) => f64::NAN,
    }
}

/// NaN where there is none.
#[pyfunction]
fn student_cdf(freedom: f64, t: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(_) if t.is_nan() => f64::NAN,
        Ok(student) => student.cdf(t),
        Err(_) => f64::NAN,
    }
}
