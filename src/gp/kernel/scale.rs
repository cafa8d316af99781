//! The scale on which a kernel sees an input: its own, or that of its logarithm.

use crate::numeric::simd::*;

/// [`Scale::coordinate`] and [`Scale::slope`] in each lane, given its knee or 0 for none.
#[inline(always)]
pub(super) fn apply<S: Simd>(x: Vector<S>, knee: Vector<S>) -> [Vector<S>; 2] {
    let (one, is_log) = (splat(x.simd, 1.0), knee.simd_gt(0.0));
    let above = is_log.select(x.max(knee), one);
    let slope = one / above;
    [is_log.select((x - above).mul_add(slope, ln(above)), x), slope]
}

/// t(x) = x, or with a knee, log x from the knee up and its tangent below. A point under the runs,
/// even at zero or less, so stays at a finite distance from them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scale {
    /// 0 for no logarithm. An `Option` would leave a value undefined, whose log the compiler may take
    /// ahead of the test, to the alarm of a host that runs under valgrind.
    knee: f64,
}

impl Scale {
    /// The log scale of runs that start at `low`, which holds for a decade below them.
    pub fn log_above(low: f64) -> Self {
        Self { knee: low / 10.0 }
    }

    /// The scale with a knee, or with none.
    pub fn with_knee(knee: Option<f64>) -> Self {
        Self { knee: knee.unwrap_or(0.0) }
    }

    /// Where the logarithm ends, if there is one.
    #[inline]
    pub fn knee(self) -> Option<f64> {
        Some(self.knee).filter(|&knee| knee > 0.0)
    }

    /// t(x).
    #[inline]
    pub fn coordinate(self, x: f64) -> f64 {
        self.knee().map_or(x, |knee| x.max(knee).ln() + (x - knee).min(0.0) / knee)
    }

    /// dt/dx.
    #[inline]
    pub fn slope(self, x: f64) -> f64 {
        self.knee().map_or(1.0, |knee| 1.0 / x.max(knee))
    }

    /// The x that has a coordinate.
    pub fn value(self, t: f64) -> f64 {
        self.knee().map_or(t, |knee| t.max(knee.ln()).exp() + (t - knee.ln()).min(0.0) * knee)
    }
}
