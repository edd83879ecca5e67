//! The numerical core of binomix. It takes slices and plain structs, and knows nothing of Python.

pub mod distribution;
pub mod files;
pub mod mean;
pub mod runtime;
mod special;
mod vector;
