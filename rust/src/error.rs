//! Why a kernel stopped without a result.

/// Every failure of this crate.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The arguments break the stated rule.
    #[error("{0}")]
    Invalid(&'static str),
    /// The work is past a stated limit on size.
    #[error("too many {what}: the limit is {limit}")]
    TooLarge {
        /// What was counted, in the plural.
        what: &'static str,
        /// The largest count allowed.
        limit: usize,
    },
    /// The system refused this many bytes.
    #[error("this needs another {} MB of memory, which the system refused", .0.div_ceil(1_000_000))]
    OutOfMemory(usize),
    /// An exhaustive search of this many items ran out of time.
    #[error("no order of {0} items was proven best in time: raise time_limit, or search greedily")]
    Unproven(usize),
    /// The caller asked the job to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of a kernel.
pub type Result<T> = std::result::Result<T, Error>;

/// Fails with `rule` unless it `holds`.
pub fn require(holds: bool, rule: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::Invalid(rule))
}

/// Fails if there are more than `limit` of `what`.
pub fn at_most(count: usize, limit: usize, what: &'static str) -> Result<()> {
    (count <= limit)
        .then_some(())
        .ok_or(Error::TooLarge { what, limit })
}
