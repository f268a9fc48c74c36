//! Loops over slices of floats, written so that the compiler turns them into vector code.

/// Compiles a function for each generation of x86-64 and picks among them at run time.
///
/// What the function calls gains from this only if it is inlined. Rust never fuses or reorders
/// float operations, so every version returns the same bits.
macro_rules! dispatched {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    };
}
pub(crate) use dispatched;

/// The width of the partial results that make a reduction vectorise.
pub const LANES: usize = 16;

/// `f64::clamp` in two instructions and no branch. NaN becomes `least`.
#[inline(always)]
pub fn clamp(value: f64, least: f64, most: f64) -> f64 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}

/// Folds `values` with an associative `join`, a lane at a time.
#[inline(always)]
fn reduce(values: &[f64], start: f64, join: impl Fn(f64, f64) -> f64 + Copy) -> f64 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let rest = rest.iter().copied().fold(start, join);
    if blocks.is_empty() {
        return rest;
    }
    let mut lanes = [start; LANES];
    for block in blocks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], block[lane]);
        }
    }
    lanes.into_iter().fold(rest, join)
}

dispatched! {
    /// The sum of `values`.
    pub fn sum(values: &[f64]) -> f64 {
        reduce(values, 0.0, |a, b| a + b)
    }
}

dispatched! {
    /// The sum of products, as far as the shorter slice goes.
    pub fn dot(a: &[f64], b: &[f64]) -> f64 {
        let n = a.len().min(b.len());
        let ((a, a_rest), (b, b_rest)) = (a[..n].as_chunks::<LANES>(), b[..n].as_chunks::<LANES>());
        let mut lanes = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                lanes[lane] += a[lane] * b[lane];
            }
        }
        lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
    }
}

dispatched! {
    /// Adds `factor` times `values` to `sums`.
    pub fn add(sums: &mut [f64], values: &[f64], factor: f64) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += factor * value;
        }
    }
}

/// The same loops for slices of a dozen cells or so, where a call would cost more than the work.
pub mod short {
    const LANES: usize = 4;

    /// The sum of products of two slices of one length.
    #[inline(always)]
    pub fn dot(a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) =
            (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
        let mut lanes = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
        }
        let whole = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        a_rest
            .iter()
            .zip(b_rest)
            .fold(whole, |sum, (a, b)| sum + a * b)
    }

    /// Adds `factor` times `values` to the first of `sums`.
    #[inline(always)]
    pub fn add(sums: &mut [f64], values: &[f64], factor: f64) {
        let (sums, sums_rest) = sums[..values.len()].as_chunks_mut::<LANES>();
        let (values, values_rest) = values.as_chunks::<LANES>();
        for (sums, values) in sums.iter_mut().zip(values) {
            *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
        }
        for (sum, value) in sums_rest.iter_mut().zip(values_rest) {
            *sum += factor * value;
        }
    }
}

/// The element-wise sum of `parts`.
pub fn total(parts: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let merge = |mut sums: Vec<f64>, part: Vec<f64>| {
        add(&mut sums, &part, 1.0);
        sums
    };
    parts.into_iter().reduce(merge).unwrap_or_default()
}

dispatched! {
    /// Replaces `found` with the positions of the values within `slack` of the largest.
    pub fn leaders(values: &[f64], slack: f64, found: &mut Vec<usize>) {
        let floor = reduce(values, f64::NEG_INFINITY, |a, b| if b > a { b } else { a }) - slack;
        found.clear();
        for (block, start) in values.chunks(4 * LANES).zip((0..).step_by(4 * LANES)) {
            if block.iter().fold(false, |any, &value| any | (value >= floor)) {
                found.extend((0..block.len()).filter(|&at| block[at] >= floor).map(|at| start + at));
            }
        }
    }
}
