//! `binomix._core.files`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod files {}
