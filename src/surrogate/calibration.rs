//! The variance that the errors of leaving out runs call for.

use crate::gp::Hyper;
use crate::gp::exact::Test;
use crate::gp::noise::Pooled;

/// The variance over sigma^2 that is expected of the error at a site, given that of the function.
///
/// The floor is no part of a predicted sd, so it is left out here too, as far as is safe: a
/// variance far under it is lost in rounding.
pub fn expected_square(hyper: &Hyper, site: &Pooled, variance: f64) -> f64 {
    (variance + hyper.nugget * site.noise).max(0.01 * hyper.floor)
}

/// The sigma^2 under which the errors of the least forgiving of some tests have a mean square of 1
/// when standardised. `imagined` is a sigma^2 and how many more errors are taken to have shown it.
pub fn variance_shown(
    hyper: &Hyper,
    pooled: &[Pooled],
    tests: &[Test],
    imagined: (f64, f64),
) -> f64 {
    /// An error that is no larger than rounding could as well be a few times larger.
    const ROUNDING: f64 = 1e-13;
    let square = |(&(error, variance), &site): (&(f64, f64), &usize)| {
        (error * error + ROUNDING * ROUNDING) / expected_square(hyper, &pooled[site], variance)
    };
    let shown = |test: &Test| {
        let squares =
            test.left_out.iter().zip(&test.sites).map(square).filter(|square| square.is_finite());
        let start = (imagined.0 * imagined.1, imagined.1);
        let (sum, count) = squares.fold(start, |(sum, count), square| (sum + square, count + 1.0));
        sum / f64::max(count, 1.0)
    };
    tests.iter().map(shown).fold(0.0, f64::max)
}
