//! Runs a core job without the GIL, watching for Ctrl-C and reporting progress.

use binomix_core::runtime::{self, Cancelled, Monitor, RunError};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "binomix._core")]
pub struct Runner {
    #[pyo3(get)]
    workers: usize,
    on_progress: Py<PyAny>,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(workers: usize, on_progress: Py<PyAny>) -> Self {
        Self {
            workers,
            on_progress,
        }
    }
}

impl Runner {
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Monitor) -> Result<T, Cancelled> + Send,
    ) -> PyResult<T> {
        let poll = |fraction: f64| {
            Python::attach(|py| {
                py.check_signals()?;
                self.on_progress.call1(py, (fraction,)).map(drop)
            })
        };
        py.detach(|| runtime::run(self.workers, job, poll))
            .map_err(|error| match error {
                RunError::Interrupted(error) => error,
                RunError::Threads(error) => {
                    PyOSError::new_err(format!("cannot start {} workers: {error}", self.workers))
                }
            })
    }
}

/// The CPUs that this process may use, given its affinity mask and container quota.
#[pyfunction]
pub fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
