//! The mean rate.
