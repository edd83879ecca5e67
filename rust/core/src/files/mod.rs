//! Reading and grouping rows.
