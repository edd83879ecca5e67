//! `binomix._core.mean`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod mean {}
