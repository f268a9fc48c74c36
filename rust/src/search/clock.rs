//! When a search must stop: at its time limit with its best so far, or at Ctrl-C with nothing.

use std::time::Instant;

use crate::error::Result;
use crate::runtime::job::Job;

/// A job with a time limit.
#[derive(Clone, Copy, Debug)]
pub struct Clock<'a> {
    /// The job that shares out the work.
    pub job: &'a Job,
    /// When time runs out, if ever.
    pub deadline: Option<Instant>,
}

impl Clock<'_> {
    /// Whether there is time left. Fails once the job is stopped.
    pub fn running(&self) -> Result<bool> {
        self.job.check()?;
        Ok(self.deadline.is_none_or(|end| Instant::now() < end))
    }
}
