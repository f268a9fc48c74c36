//! The data lines of a PrefLib file, such as `13: 1, {4, 3}, 2`.

use crate::error::Result;
use crate::runtime::job::Job;

/// The orders of a file, end to end.
#[derive(Debug, Default)]
pub struct Lines {
    /// How many times each order was given.
    pub counts: Vec<f64>,
    /// The number of entries of each order.
    pub lengths: Vec<i64>,
    /// The line of each order, from 1.
    pub numbers: Vec<i64>,
    /// Each entry's alternative.
    pub alternatives: Vec<i64>,
    /// Each entry's place in its order. Tied entries share one.
    pub places: Vec<f64>,
    /// The lines that are not of this form.
    pub malformed: Vec<i64>,
}

/// Reads every line but the blank ones and the headers, which start with `#`.
pub fn parse(text: &str, job: &Job) -> Result<Lines> {
    let mut lines = Lines::default();
    lines.alternatives.reserve(text.len() / 4);
    lines.places.reserve(text.len() / 4);
    for (line, number) in text.lines().zip(1..) {
        job.check()?;
        let (mut rest, start) = (line.as_bytes().trim_ascii(), lines.places.len());
        if rest.first().is_none_or(|&first| first == b'#') {
            continue;
        }
        if let Some(count) = order(&mut rest, &mut lines) {
            lines.counts.push(count as f64);
            lines.lengths.push((lines.places.len() - start) as i64);
            lines.numbers.push(number);
        } else {
            lines.alternatives.truncate(start);
            lines.places.truncate(start);
            lines.malformed.push(number);
        }
    }
    Ok(lines)
}

/// Appends one line's entries, and returns its count.
fn order(rest: &mut &[u8], lines: &mut Lines) -> Option<i64> {
    let count = number(rest)?;
    take(rest, b':').then_some(())?;
    let mut place = 0.0;
    while !rest.is_empty() {
        let tie = take(rest, b'{');
        while !(tie && take(rest, b'}')) {
            lines.alternatives.push(number(rest)?);
            lines.places.push(place);
            if !tie {
                break;
            }
            (take(rest, b',') || rest.first() == Some(&b'}')).then_some(())?;
        }
        (take(rest, b',') || rest.is_empty()).then_some(())?;
        place += 1.0;
    }
    Some(count)
}

/// Consumes `mark` if it comes next after any spaces, and says whether it did.
fn take(rest: &mut &[u8], mark: u8) -> bool {
    *rest = rest.trim_ascii_start();
    rest.strip_prefix(&[mark])
        .map(|after| *rest = after)
        .is_some()
}

/// Consumes a whole number of up to 18 digits, which can't overflow.
fn number(rest: &mut &[u8]) -> Option<i64> {
    *rest = rest.trim_ascii_start();
    let (mut value, mut length) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = rest.get(length).filter(|_| length < 18) {
        (value, length) = (10 * value + i64::from(digit - b'0'), length + 1);
    }
    *rest = &rest[length..];
    (length > 0).then_some(value)
}
