//! Asking for memory in a way that can fail, since a `Vec` that is refused ends the process.
//!
//! A kernel's working memory is a few words per cell of its input, and the bindings ask for that
//! much [`room`] first. Whatever grows faster than the input asks where it is made.

use crate::error::{Error, Result};

/// What must be left over, for the small allocations that follow a large one.
const SLACK: usize = 32 << 20;
const SMALL: usize = 1 << 20;

/// Fails unless `count` things of `bytes` each could be allocated now. No page is touched.
pub fn room(count: usize, bytes: usize) -> Result<()> {
    let bytes = count.saturating_mul(bytes);
    let mut probe = Vec::<u8>::new();
    if bytes >= SMALL {
        (probe.try_reserve_exact(bytes.saturating_add(SLACK)))
            .or(Err(Error::OutOfMemory(bytes)))?;
    }
    drop(std::hint::black_box(probe));
    Ok(())
}

/// Makes space for `more` cells. Unlike [`room`], this holds while other threads allocate.
#[inline]
pub fn reserve<T>(cells: &mut Vec<T>, more: usize) -> Result<()> {
    if cells.capacity() - cells.len() < more {
        let bytes = (cells.len() + more).saturating_mul(size_of::<T>());
        cells.try_reserve(more).or(Err(Error::OutOfMemory(bytes)))?;
        room(bytes.min(SMALL), 1).or(Err(Error::OutOfMemory(bytes)))?;
    }
    Ok(())
}

/// `Vec::push`, but it can fail.
#[inline]
pub fn push<T>(cells: &mut Vec<T>, cell: T) -> Result<()> {
    reserve(cells, 1)?;
    cells.push(cell);
    Ok(())
}

/// Becomes `len` zeros.
pub fn clear_to(cells: &mut Vec<f64>, len: usize) -> Result<()> {
    cells.clear();
    reserve(cells, len)?;
    cells.resize(len, 0.0);
    Ok(())
}
