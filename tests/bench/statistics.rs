//! Summaries of repeated measurements.

use std::fmt;

/// The median of some samples, with the quartiles around it.
#[derive(Clone, Copy)]
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Spread {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (last, quarter) = (sorted.len() - 1, sorted.len() / 4);
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { low: sorted[quarter], median, high: sorted[last - quarter] }
    }

    /// Divides round by round, so that a slow spell of the machine cancels out.
    pub fn of_ratios(numerators: &[f64], denominators: &[f64]) -> Self {
        Self::of(numerators.iter().zip(denominators).map(|(above, below)| above / below))
    }
}

/// As a ratio.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.median < 10.0 { 2 } else { 1 };
        write!(f, "{:.digits$}× ({:.digits$}–{:.digits$})", self.median, self.low, self.high)
    }
}

pub fn median(samples: &[f64]) -> f64 {
    Spread::of(samples.iter().copied()).median
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}
