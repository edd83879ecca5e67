//! Chosen columns of delimited text, each as its distinct cells and a code per row.

use rayon::prelude::*;

use super::interner::{Interner, Strings};
use super::records::{Records, UnclosedQuote, cell};
use crate::runtime::{Cancelled, Monitor};

const MIN_PIECE_BYTES: usize = 1 << 20;
const ROWS_PER_BATCH: usize = 1024;
/// Ends each field of a packed row. UTF-8 never holds this byte.
const END: u8 = 0xff;

pub struct Request<'a> {
    /// UTF-8.
    pub text: &'a [u8],
    /// The byte at which the first row starts.
    pub start: usize,
    pub separator: u8,
    /// How many columns the table has.
    pub width: usize,
    /// The columns to keep, in increasing order.
    pub columns: &'a [usize],
    /// Whether rows that agree in those columns become one row, with a count.
    pub merge: bool,
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub cells: Vec<String>,
    pub codes: Vec<i64>,
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    /// The byte at which each row first occurs.
    pub starts: Vec<i64>,
    /// How many rows of the text each row stands for.
    pub repeats: Vec<i64>,
    /// The start of the first row that ends before the last column.
    pub first_short: Option<usize>,
    /// The start of the first row that has a value past the last column.
    pub first_long: Option<usize>,
}

/// Rows whose chosen fields are packed into one string, so that merging takes one lookup.
#[derive(Default)]
struct Rows {
    packed: Interner,
    starts: Vec<i64>,
    repeats: Vec<i64>,
    first_short: Option<usize>,
    first_long: Option<usize>,
}

impl Rows {
    /// Adds the rows `packed`, where `details` gives the start and repeats of each.
    #[inline]
    fn add(&mut self, packed: &Strings, details: impl Fn(usize) -> (i64, i64), merge: bool) {
        let (known, mut index) = (self.starts.len(), 0);
        let mut count = |row: usize| {
            let (start, repeats) = details(index);
            index += 1;
            if let Some(total) = self.repeats.get_mut(row) {
                *total += repeats;
            } else {
                self.starts.push(start);
                self.repeats.push(repeats);
            }
        };
        if merge {
            self.packed.intern(packed.iter(), count);
        } else {
            for (row, string) in (known..).zip(packed.iter()) {
                self.packed.strings.push(string);
                count(row);
            }
        }
    }

    fn append(mut self, later: &Self, merge: bool) -> Self {
        let details = |row: usize| (later.starts[row], later.repeats[row]);
        self.add(&later.packed.strings, details, merge);
        self.first_short = self.first_short.or(later.first_short);
        self.first_long = self.first_long.or(later.first_long);
        self
    }

    fn column(&self, index: usize) -> Column {
        let fields = self.packed.strings.iter().map(|packed| {
            let field = packed.split(|&byte| byte == END).nth(index);
            field.unwrap_or_default().trim_ascii()
        });
        let (mut distinct, mut codes) =
            (Interner::default(), Vec::with_capacity(self.starts.len()));
        distinct.intern(fields, |code| codes.push(code as i64));
        let cells = distinct.strings.iter().map(cell).collect();
        Column { cells, codes }
    }
}

/// Reads the table on the current pool's threads. Empty rows and comments are left out.
pub fn scan(
    request: &Request,
    monitor: &Monitor,
) -> Result<Result<Table, UnclosedQuote>, Cancelled> {
    let pieces = (request.text.len() / MIN_PIECE_BYTES).clamp(1, rayon::current_num_threads());
    scan_in_pieces(request, pieces, monitor)
}

fn scan_in_pieces(
    request: &Request,
    pieces: usize,
    monitor: &Monitor,
) -> Result<Result<Table, UnclosedQuote>, Cancelled> {
    let Request { text, start, .. } = *request;
    let cut = |piece: usize| {
        let even = start + (text.len() - start) / pieces * piece;
        memchr::memchr(b'\n', &text[even..]).map_or(text.len(), |offset| even + offset + 1)
    };
    let cuts = [
        vec![start],
        (1..pieces).map(cut).collect(),
        vec![text.len()],
    ]
    .concat();
    let read = |ends: &[usize]| read_rows(request, ends[0], ends[1], monitor);
    let parts: Vec<_> = cuts.par_windows(2).map(read).collect::<Result<_, _>>()?;
    let rows = match parts.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(parts) => parts
            .into_iter()
            .reduce(|rows, later| rows.append(&later, request.merge))
            .unwrap_or_default(),
        // The first cut to fall inside a quoted field leaves the piece before it unclosed.
        Err(_) if pieces > 1 => return scan_in_pieces(request, 1, monitor),
        Err(unclosed) => return Ok(Err(unclosed)),
    };
    let indices = (0..request.columns.len()).into_par_iter();
    Ok(Ok(Table {
        columns: indices.map(|index| rows.column(index)).collect(),
        starts: rows.starts,
        repeats: rows.repeats,
        first_short: rows.first_short,
        first_long: rows.first_long,
    }))
}

fn read_rows(
    request: &Request,
    from: usize,
    to: usize,
    monitor: &Monitor,
) -> Result<Result<Rows, UnclosedQuote>, Cancelled> {
    let mut records = Records::new(&request.text[..to], from, request.separator);
    let mut rows = Rows::default();
    let (mut batch, mut starts) = (Strings::default(), [0; ROWS_PER_BATCH]);
    let mut packed = Vec::new();
    loop {
        packed.clear();
        let (mut kept, mut filled) = (0, 0);
        let record = records.next(|index, field| {
            if !field.trim_ascii_start().is_empty() {
                filled = index + 1;
            }
            if request.columns.get(kept) == Some(&index) {
                kept += 1;
                packed.extend_from_slice(field);
                packed.push(END);
            }
        });
        let start = match record {
            Ok(Some(start)) => start,
            Ok(None) => break,
            Err(unclosed) => return Ok(Err(unclosed)),
        };
        if filled != request.width {
            // A full row is never a comment, and neither is a unit named "#7".
            let line = &request.text[start..];
            if filled == 0 || line.starts_with(b"# ") || (filled == 1 && line.starts_with(b"##")) {
                continue;
            }
            if filled < request.width {
                rows.first_short.get_or_insert(start);
            } else {
                rows.first_long.get_or_insert(start);
            }
        }
        starts[batch.len()] = start as i64;
        batch.push(&packed);
        if batch.len() == ROWS_PER_BATCH {
            monitor.check()?;
            rows.add(&batch, |row| (starts[row], 1), request.merge);
            batch.clear();
        }
    }
    rows.add(&batch, |row| (starts[row], 1), request.merge);
    Ok(Ok(rows))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: &str, merge: bool, pieces: usize) -> Result<Table, UnclosedQuote> {
        let request = Request {
            text: text.as_bytes(),
            start: 0,
            separator: b',',
            width: 3,
            columns: &[0, 2],
            merge,
        };
        scan_in_pieces(&request, pieces, &Monitor::default()).unwrap()
    }

    #[test]
    fn merges_rows_that_agree_in_the_chosen_columns() {
        let table = read("a,x,1\r\n,,\n# note\n \"b,\nc\", y, 0\na,z,1", true, 1).unwrap();
        assert_eq!(table.columns[0].cells, ["a", "b,\nc"]);
        assert_eq!(table.columns[1].cells, ["1", "0"]);
        assert_eq!((table.starts, table.repeats), (vec![0, 18], vec![2, 1]));
        assert_eq!((table.first_short, table.first_long), (None, None));
    }

    #[test]
    fn reports_a_quote_that_swallows_the_rest() {
        assert_eq!(
            read("a,x,1\nb,x,\"1\nc,x,0\n", true, 2),
            Err(UnclosedQuote(6))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn cuts_change_nothing(text in "[ab,,\" #\n\n\r]{0,80}", merge: bool, pieces in 2_usize..9) {
            prop_assert_eq!(read(&text, merge, pieces), read(&text, merge, 1));
        }
    }
}
