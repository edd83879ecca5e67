//! Splits delimited UTF-8 text into records.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// The text ends inside a quoted field of the record that starts at this byte.
#[derive(Debug, PartialEq)]
pub struct UnclosedQuote(pub usize);

pub struct Records<'a> {
    text: &'a [u8],
    position: usize,
    separator: u8,
    reader: Reader,
    buffer: Vec<u8>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], start: usize, separator: u8) -> Self {
        Self {
            text,
            position: start,
            separator,
            reader: ReaderBuilder::new().delimiter(separator).build(),
            buffer: vec![0; 256],
        }
    }

    /// Passes each field of the next record to `visit` with its index, and returns the byte at
    /// which the record starts. Empty lines are not records.
    #[inline]
    pub fn next(
        &mut self,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<Option<usize>, UnclosedQuote> {
        self.skip(|byte| matches!(byte, b' ' | b'\r' | b'\n'));
        let start = self.position;
        if start >= self.text.len() {
            return Ok(None);
        }
        for index in 0.. {
            // Skipping spaces lets a quote follow them, and makes a run of spaces one separator.
            self.skip(|byte| byte == b' ');
            let (field, last) = if self.text.get(self.position) == Some(&b'"') {
                self.quoted_field().ok_or(UnclosedQuote(start))?
            } else {
                self.bare_field()
            };
            visit(index, field);
            if last {
                break;
            }
        }
        Ok(Some(start))
    }

    #[inline]
    fn skip(&mut self, blank: impl Fn(u8) -> bool) {
        while self.text.get(self.position).is_some_and(|&b| blank(b)) {
            self.position += 1;
        }
    }

    /// A field without quotes needs no copying. Also returns whether it ends the record.
    #[inline]
    fn bare_field(&mut self) -> (&'a [u8], bool) {
        let rest = &self.text[self.position..];
        let ends = |&byte: &u8| byte == self.separator || byte == b'\n' || byte == b'\r';
        let length = rest.iter().position(ends).unwrap_or(rest.len());
        self.position += length + 1;
        (&rest[..length], rest.get(length) != Some(&self.separator))
    }

    fn quoted_field(&mut self) -> Option<(&[u8], bool)> {
        let mut length = 0;
        loop {
            // One more line end closes the last record, unless that is still inside quotes.
            let input = match self.text.get(self.position..)? {
                [] => b"\n",
                rest => rest,
            };
            let (result, read, written) = self.reader.read_field(input, &mut self.buffer[length..]);
            self.position += read;
            length += written;
            match result {
                ReadFieldResult::Field { record_end } => {
                    return Some((&self.buffer[..length], record_end));
                }
                ReadFieldResult::OutputFull => self.buffer.resize(2 * self.buffer.len(), 0),
                ReadFieldResult::InputEmpty | ReadFieldResult::End => {}
            }
        }
    }
}

/// A field as text, without the spaces and padding around it.
pub fn cell(field: &[u8]) -> String {
    let padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}');
    String::from_utf8_lossy(field).trim_matches(padding).into()
}

/// Up to `limit` records, each with the byte at which it starts. An unclosed quote ends them.
pub fn head(text: &[u8], start: usize, separator: u8, limit: usize) -> Vec<(usize, Vec<String>)> {
    let mut records = Records::new(text, start, separator);
    let next = || {
        let mut cells = Vec::new();
        let start = records.next(|_, field| cells.push(cell(field))).ok()??;
        Some((start, cells))
    };
    std::iter::from_fn(next).take(limit).collect()
}
