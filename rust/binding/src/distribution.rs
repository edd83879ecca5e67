//! `binomix._core.distribution`.

use binomix_core::distribution::cuts::{Count, CutTest, Informative, Scan};
use binomix_core::distribution::{Case, Method, Question, Rate, Resampling, Tally};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runner::Runner;

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Answers<'py> = Vec<(f64, Floats<'py>)>;

#[derive(FromPyObject)]
pub struct TallyArrays<'py> {
    successes: PyReadonlyArray1<'py, i64>,
    trials: PyReadonlyArray1<'py, i64>,
    units: PyReadonlyArray1<'py, i64>,
}

impl TallyArrays<'_> {
    fn view(&self) -> PyResult<Tally<'_>> {
        Ok(Tally {
            successes: self.successes.as_slice()?,
            trials: self.trials.as_slice()?,
            units: self.units.as_slice()?,
        })
    }
}

#[derive(FromPyObject)]
pub struct Side<'py> {
    tally: TallyArrays<'py>,
    rates: Vec<f64>,
    complements: Vec<f64>,
    shares: Vec<f64>,
}

fn read_resampling(object: &Bound<'_, PyAny>) -> PyResult<Resampling> {
    Ok(Resampling {
        replicates: object.getattr("replicates")?.extract()?,
        seed: object.getattr("seed")?.extract()?,
    })
}

/// Each rate of each side gets its limit at `alpha` or, without one, the shares' p-values.
fn answer<'py>(
    runner: &Bound<'py, Runner>,
    method: &dyn Method,
    sides: &[Side<'py>],
    alpha: Option<f64>,
) -> PyResult<Answers<'py>> {
    let mut cases = Vec::new();
    for side in sides {
        let (tally, shares) = (side.tally.view()?, &side.shares);
        let question = alpha.map_or(Question::PValues { shares }, |alpha| Question::Limit {
            alpha,
        });
        let rates = side.rates.iter().zip(&side.complements);
        cases.extend(rates.map(|(&value, &complement)| Case {
            tally,
            rate: Rate { value, complement },
            question,
        }));
    }
    let py = runner.py();
    let answers = runner
        .get()
        .run(py, |monitor| method.answer(&cases, monitor))?;
    Ok(answers
        .into_iter()
        .map(|answer| (answer.statistic, PyArray1::from_vec(py, answer.values)))
        .collect())
}

#[pyfunction]
fn cut_test<'py>(
    runner: Bound<'py, Runner>,
    sides: Vec<Side<'py>>,
    alpha: Option<f64>,
    statistic: &str,
    #[pyo3(from_py_with = read_resampling)] resampling: Resampling,
) -> PyResult<Answers<'py>> {
    let method: &dyn Method = match statistic {
        "scan" => &CutTest {
            statistic: Scan,
            resampling,
        },
        "count" => &CutTest {
            statistic: Count,
            resampling,
        },
        "informative" => &CutTest {
            statistic: Informative,
            resampling,
        },
        _ => return Err(PyValueError::new_err(format!("no statistic {statistic}"))),
    };
    answer(&runner, method, &sides, alpha)
}

#[pymodule(submodule)]
pub mod distribution {
    #[pymodule_export]
    use super::cut_test;
}
