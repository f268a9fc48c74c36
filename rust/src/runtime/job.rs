//! How a kernel shares its work among threads, and learns that it should stop.
//!
//! Work is cut into pieces by its size alone, and results come back in the order of the pieces,
//! so that sums round the same way on any number of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::error::{Error, Result};

/// One call of a kernel.
#[derive(Debug, Default)]
pub struct Job {
    parallel: bool,
    stopped: AtomicBool,
}

impl Job {
    /// A job that spreads over the rayon pool in which it runs. The default job uses no threads.
    pub fn parallel() -> Self {
        Self {
            parallel: true,
            ..Self::default()
        }
    }

    /// Makes every later [`Job::check`] fail.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Fails once the job is stopped. Cheap enough for any loop but the innermost.
    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.stopped.load(Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    /// Applies `work` to every piece, and returns the results in the order of the pieces.
    pub fn map<P: Send, T: Send>(
        &self,
        pieces: impl IntoIterator<Item = P>,
        work: impl Fn(P) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let checked = |piece| self.check().and_then(|()| work(piece));
        let pieces: Vec<P> = pieces.into_iter().collect();
        match self.parallel && pieces.len() > 1 {
            true => pieces.into_par_iter().map(checked).collect(),
            false => pieces.into_iter().map(checked).collect(),
        }
    }
}

/// Cuts `0..len` into about `count` even ranges, none of them empty.
pub fn pieces(len: usize, count: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let size = len.div_ceil(count.max(1)).max(1);
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}
