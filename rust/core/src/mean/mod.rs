//! The mean rate.

pub mod beta;
pub mod gaffke;
pub mod moments;
pub mod passes;
