//! `binomix._core.mean`.

use binomix_core::mean::moments::{Count, Moments, Summariser, Weights};
use numpy::ndarray::{ArrayView1, ArrayView2};
use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod mean {
    use binomix_core::mean::moments::{Moments, Weights};
    use binomix_core::mean::{beta, gaffke, passes};
    use numpy::ndarray::Zip;
    use numpy::prelude::*;
    use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[derive(FromPyObject)]
    enum CountRows<'py> {
        Whole(PyReadonlyArray2<'py, i64>, PyReadonlyArray2<'py, i64>),
        Effective(PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f64>),
    }

    /// A row for each field of `Moments`, and a column for each row of (successes, trials).
    #[pyfunction]
    fn moments<'py>(
        py: Python<'py>,
        counts: CountRows<'py>,
        weights: &str,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let weights = match weights {
            "unit" => Weights::Unit,
            "trial" => Weights::Trial,
            "optimal" => Weights::Optimal,
            _ => return Err(PyValueError::new_err("unknown weights")),
        };
        let sets = match &counts {
            CountRows::Whole(x, _) => x.shape()[0],
            CountRows::Effective(x, _) => x.shape()[0],
        };
        // NumPy's allocator asks for huge pages, which spares a large batch many page faults.
        let table = PyArray2::zeros(py, [Moments::FIELDS, sets], false);
        let mut writer = table.readwrite();
        let cells = writer.as_slice_mut()?;
        match counts {
            CountRows::Whole(x, n) => {
                super::summarise(py, x.as_array(), n.as_array(), weights, cells);
            }
            CountRows::Effective(x, n) => {
                super::summarise(py, x.as_array(), n.as_array(), weights, cells);
            }
        }
        Ok(table)
    }

    #[pyfunction]
    fn beta_lower_quantiles<'py>(
        py: Python<'py>,
        a: PyReadonlyArray1<'py, f64>,
        b: PyReadonlyArray1<'py, f64>,
        scores: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (a, b, scores) = (a.as_slice()?, b.as_slice()?, scores.as_slice()?);
        let mut quantiles = vec![0.0; a.len()];
        py.detach(|| beta::lower_quantiles(a, b, scores, &mut quantiles));
        Ok(quantiles.into_pyarray(py))
    }

    #[pyfunction]
    fn gaffke_pvalues<'py>(
        py: Python<'py>,
        values: PyReadonlyArray2<'py, f64>,
        nulls: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = values
            .as_slice()?
            .chunks_exact(values.shape()[1])
            .zip(nulls.as_slice()?);
        let pvalues: Vec<f64> =
            py.detach(|| rows.map(|(row, &null)| gaffke::pvalue(row, null)).collect());
        Ok(pvalues.into_pyarray(py))
    }

    /// Each unit's pass^k if `every` is set, or else its pass@k; 0 for a unit with no trials.
    #[pyfunction]
    fn pass_rates<'py>(
        py: Python<'py>,
        successes: PyReadonlyArray2<'py, i64>,
        trials: PyReadonlyArray2<'py, i64>,
        k: i64,
        every: bool,
    ) -> Bound<'py, PyArray2<f64>> {
        let estimate = if every {
            passes::all
        } else {
            passes::at_least_one
        };
        let units = Zip::from(successes.as_array()).and(trials.as_array());
        py.detach(|| units.map_collect(|&x, &n| if n > 0 { estimate(x, n, k) } else { 0.0 }))
            .into_pyarray(py)
    }
}

fn summarise<T: Count + Sync>(
    py: Python<'_>,
    successes: ArrayView2<'_, T>,
    trials: ArrayView2<'_, T>,
    weights: Weights,
    table: &mut [f64],
) {
    py.detach(|| {
        let (sets, units) = successes.dim();
        let mut summariser = Summariser::new(units, weights);
        let (mut spare_x, mut spare_n) = (Vec::new(), Vec::new());
        for (set, (x, n)) in successes.outer_iter().zip(trials.outer_iter()).enumerate() {
            let moments: Moments =
                summariser.summarise(adjacent(x, &mut spare_x), adjacent(n, &mut spare_n));
            for (field, value) in moments.to_array().into_iter().enumerate() {
                table[field * sets + set] = value;
            }
        }
    });
}

/// The row as a slice: its own memory if it can be, or else a copy in `spare`.
fn adjacent<'a, 'row: 'a, T: Copy>(row: ArrayView1<'row, T>, spare: &'a mut Vec<T>) -> &'a [T] {
    row.to_slice().unwrap_or_else(|| {
        spare.clear();
        spare.extend((0..row.len()).map(|unit| row[unit]));
        spare
    })
}
