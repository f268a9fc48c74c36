//! The data lines of a PrefLib file, such as `13: 1, {4, 3}, 2`.

use super::delimited::whole_lines;
use crate::error::Result;
use crate::runtime::job::Job;

/// Some lines of a file, with their orders end to end.
#[derive(Debug, Default)]
pub struct Lines {
    /// How many times each line's order was given, or `NO_ORDER`, or NaN if it is not of this form.
    pub counts: Vec<f64>,
    /// The number of entries of each line.
    pub lengths: Vec<i64>,
    /// Each entry's alternative.
    pub alternatives: Vec<i64>,
    /// Whether each entry is tied with the one before it.
    pub tied: Vec<bool>,
    /// The lines that start with `#`.
    pub headers: Vec<u8>,
}

/// The count of a header, or of a blank line.
const NO_ORDER: f64 = -1.0;

/// Reads a file in pieces.
pub fn parse(text: &[u8], threads: usize, job: &Job) -> Result<Vec<Lines>> {
    job.map(whole_lines(text, threads), |run| piece(&text[run], job))
}

fn piece(text: &[u8], job: &Job) -> Result<Lines> {
    let (mut lines, mut start) = (Lines::default(), 0);
    lines.alternatives.reserve(text.len() / 4);
    for end in memchr::memchr_iter(b'\n', text) {
        job.check()?;
        let line = &text[std::mem::replace(&mut start, end + 1)..=end];
        let (mut rest, before) = (line.trim_ascii(), lines.tied.len());
        let count = if rest.first().is_none_or(|&first| first == b'#') {
            lines.headers.extend(line);
            NO_ORDER
        } else if let Some(count) = order(&mut rest, &mut lines) {
            count as f64
        } else {
            lines.alternatives.truncate(before);
            lines.tied.truncate(before);
            f64::NAN
        };
        lines.counts.push(count);
        lines.lengths.push((lines.tied.len() - before) as i64);
    }
    Ok(lines)
}

/// Appends one line's entries, and returns its count.
fn order(rest: &mut &[u8], lines: &mut Lines) -> Option<i64> {
    let count = number(rest)?;
    take(rest, b':').then_some(())?;
    while !rest.is_empty() {
        let (tie, first) = (take(rest, b'{'), lines.tied.len());
        while !(tie && take(rest, b'}')) {
            lines.alternatives.push(number(rest)?);
            lines.tied.push(lines.tied.len() > first);
            if !tie {
                break;
            }
            (take(rest, b',') || rest.first() == Some(&b'}')).then_some(())?;
        }
        (take(rest, b',') || rest.is_empty()).then_some(())?;
    }
    Some(count)
}

/// Consumes `mark` if it comes next after any spaces, and says whether it did.
#[inline(always)]
fn take(rest: &mut &[u8], mark: u8) -> bool {
    pass_spaces(rest);
    rest.strip_prefix(&[mark])
        .map(|after| *rest = after)
        .is_some()
}

/// Consumes a whole number of up to 18 digits, which can't overflow.
#[inline(always)]
fn number(rest: &mut &[u8]) -> Option<i64> {
    pass_spaces(rest);
    let (mut value, mut length) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = rest.get(length).filter(|_| length < 18) {
        (value, length) = (10 * value + i64::from(digit - b'0'), length + 1);
    }
    *rest = &rest[length..];
    (length > 0).then_some(value)
}

#[inline(always)]
fn pass_spaces(rest: &mut &[u8]) {
    if rest.first().is_some_and(|&first| first <= b' ') {
        *rest = rest.trim_ascii_start();
    }
}
