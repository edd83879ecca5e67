//! Reading and grouping rows. What the cells mean is left to the caller.

mod grouping;
mod interner;
mod records;
mod table;

pub use grouping::{Groups, group_bytes, group_integers};
pub use interner::Interner;
pub use records::{UnclosedQuote, head};
pub use table::{Column, Request, Table, scan};
