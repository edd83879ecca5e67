//! `binomix._core`: hands validated arrays to the core and its results back.

// PyO3 extracts arguments as owned values, and names each Python module after an inline one.
#![allow(clippy::needless_pass_by_value, clippy::module_inception)]

mod distribution;
mod files;
mod mean;
mod runner;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        distribution::distribution,
        files::files,
        mean::mean,
        runner::{Runner, available_cpus},
    };
}
