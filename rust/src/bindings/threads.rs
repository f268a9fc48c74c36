//! Runs a kernel without the GIL: in place if it is small, else on a pool while Ctrl-C is watched.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;
use crate::runtime::job::Job;

/// Below this many steps (of about a nanosecond), waking threads costs more than it saves.
const SMALL: usize = 300_000;
const SIGNAL_CHECKS: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 256;

thread_local! {
    static CAP: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cap_threads, module)?)?;
    module.add_function(wrap_pyfunction!(thread_count, module)?)
}

/// Caps the threads behind calls from this Python thread, and returns the cap before.
#[pyfunction]
fn cap_threads(cap: Option<usize>) -> Option<usize> {
    CAP.replace(cap)
}

/// The threads that a large call from this Python thread would use.
#[pyfunction]
fn thread_count() -> usize {
    // joblib and Dask tell their workers how many cores are theirs through OMP_NUM_THREADS.
    let stated = ["PRECEDE_THREADS", "OMP_NUM_THREADS"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok());
    let count = stated.unwrap_or_else(cores);
    count.min(CAP.get().unwrap_or(count)).clamp(1, MOST_THREADS)
}

fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Calls `kernel`, which takes about `steps` nanoseconds on one thread.
pub fn run<T: Send>(
    py: Python<'_>,
    steps: usize,
    kernel: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    if steps < SMALL {
        return Ok(py.detach(|| kernel(&Job::default()))?);
    }
    let (pool, job) = (pool(py)?, &Job::parallel());
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        let outcome = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(kernel(job))));
            loop {
                match receiver.recv_timeout(SIGNAL_CHECKS) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| job.stop())?;
                    }
                    received => return PyResult::Ok(received),
                }
            }
        })?;
        Ok(outcome.expect("the scope re-raises a kernel's panic")?)
    })
}

/// This process's pool. A child of `fork` inherits its parent's pools but not their threads.
///
/// The GIL is held, as it is during `os.fork`, so no child inherits the lock taken.
fn pool(_held: Python<'_>) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

    let key = (std::process::id(), thread_count());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(pool.clone());
    }
    let pool = (ThreadPoolBuilder::new().num_threads(key.1).build())
        .map(Arc::new)
        .map_err(|error| PyOSError::new_err(error.to_string()))?;
    pools.push((key, pool.clone()));
    Ok(pool)
}
