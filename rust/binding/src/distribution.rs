//! `binomix._core.distribution`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod distribution {}
