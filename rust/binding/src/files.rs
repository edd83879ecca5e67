//! `binomix._core.files`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod files {
    use binomix_core::files::{self, Groups, Interner, Request, UnclosedQuote};
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
    use pyo3::exceptions::PyEOFError;
    use pyo3::prelude::*;
    use pyo3::types::{PyDict, PyString};

    use crate::runner::Runner;

    type Ints<'py> = Bound<'py, PyArray1<i64>>;

    #[pyclass(frozen, get_all, module = "binomix._core.files")]
    struct Table {
        cells: Vec<Vec<String>>,
        codes: Vec<Py<PyArray1<i64>>>,
        starts: Py<PyArray1<i64>>,
        repeats: Py<PyArray1<i64>>,
        first_short: Option<usize>,
        first_long: Option<usize>,
    }

    #[pyfunction]
    fn head(text: &[u8], start: usize, separator: u8, limit: usize) -> Vec<(usize, Vec<String>)> {
        files::head(text, start, separator, limit)
    }

    /// An unclosed quote raises `EOFError` with the byte at which its row starts.
    #[pyfunction]
    fn scan(
        runner: &Bound<'_, Runner>,
        text: &[u8],
        start: usize,
        separator: u8,
        width: usize,
        columns: Vec<usize>,
        merge: bool,
    ) -> PyResult<Table> {
        let py = runner.py();
        let request = Request {
            text,
            start,
            separator,
            width,
            columns: &columns,
            merge,
        };
        let table = runner
            .get()
            .run(py, |monitor| files::scan(&request, monitor))?
            .map_err(|UnclosedQuote(start)| PyEOFError::new_err(start))?;
        let array = |values: Vec<i64>| values.into_pyarray(py).unbind();
        let columns = table.columns.into_iter();
        let (cells, codes) = columns.map(|it| (it.cells, array(it.codes))).unzip();
        Ok(Table {
            cells,
            codes,
            starts: array(table.starts),
            repeats: array(table.repeats),
            first_short: table.first_short,
            first_long: table.first_long,
        })
    }

    #[pyfunction]
    fn group_integers<'py>(
        py: Python<'py>,
        labels: PyReadonlyArray1<i64>,
        outcomes: PyReadonlyArray1<bool>,
    ) -> PyResult<[Ints<'py>; 3]> {
        let (labels, outcomes) = (labels.as_slice()?, outcomes.as_slice()?);
        let groups = py.detach(|| files::group_integers(labels, outcomes));
        Ok(arrays(py, &groups))
    }

    #[pyfunction]
    fn group_bytes<'py>(
        py: Python<'py>,
        labels: PyReadonlyArray1<u8>,
        width: usize,
        outcomes: PyReadonlyArray1<bool>,
    ) -> PyResult<[Ints<'py>; 3]> {
        let (labels, outcomes) = (labels.as_slice()?, outcomes.as_slice()?);
        let groups = py.detach(|| files::group_bytes(labels, width, outcomes));
        Ok(arrays(py, &groups))
    }

    /// A code for each string of an Arrow array, where string `i` starts at `offsets[i]`.
    #[pyfunction]
    fn code_strings<'py>(
        py: Python<'py>,
        bytes: PyReadonlyArray1<u8>,
        offsets: PyReadonlyArray1<i64>,
    ) -> PyResult<Ints<'py>> {
        let (bytes, offsets) = (bytes.as_slice()?, offsets.as_slice()?);
        let string = |ends: &[i64]| &bytes[ends[0] as usize..ends[1] as usize];
        let mut codes = Vec::with_capacity(offsets.len());
        let keep = |code| codes.push(code as i64);
        py.detach(|| Interner::default().intern(offsets.windows(2).map(string), keep));
        Ok(codes.into_pyarray(py))
    }

    /// A code for each object, shared by those that Python finds equal.
    #[pyfunction]
    fn code_objects<'py>(
        py: Python<'py>,
        labels: PyReadonlyArray1<Py<PyAny>>,
    ) -> PyResult<Ints<'py>> {
        let labels = labels.as_array();
        let mut codes = Vec::with_capacity(labels.len());
        // Strings are the usual labels, and the core numbers them much faster than a dict does.
        let strings = labels.iter().map_while(|label| {
            let string = label.bind(py).cast_exact::<PyString>().ok()?;
            string.to_str().ok().map(str::as_bytes)
        });
        Interner::default().intern(strings, |code| codes.push(code as i64));
        if codes.len() == labels.len() {
            return Ok(codes.into_pyarray(py));
        }
        codes.clear();
        let known = PyDict::new(py);
        for label in labels {
            codes.push(if let Some(code) = known.get_item(label)? {
                code.extract()?
            } else {
                let code = known.len() as i64;
                known.set_item(label, code)?;
                code
            });
        }
        Ok(codes.into_pyarray(py))
    }

    /// Each group's first row, successes and trials.
    fn arrays<'py>(py: Python<'py>, groups: &Groups) -> [Ints<'py>; 3] {
        [
            PyArray1::from_iter(py, groups.first_rows.iter().map(|&row| row as i64)),
            PyArray1::from_iter(py, groups.counts.iter().map(|counts| counts[0])),
            PyArray1::from_iter(py, groups.counts.iter().map(|counts| counts[1])),
        ]
    }
}
