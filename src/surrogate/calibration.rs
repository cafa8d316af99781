//! The variance that the errors of leaving out runs call for.

use crate::gp::Hyper;
use crate::gp::noise::Pooled;

/// The variance over sigma^2 that is expected of the error at a site, given that of the function.
///
/// The floor is no part of a predicted sd, so it is left out here too, as far as is safe: a
/// variance far under it is lost in rounding.
pub fn expected_square(hyper: &Hyper, site: &Pooled, variance: f64) -> f64 {
    (variance + hyper.nugget * site.noise).max(0.01 * hyper.floor)
}

/// The sigma^2 under which errors, each with the variance of the function, have a mean square of 1
/// when standardised. `imagined` is a sigma^2 and how many more errors are taken to have shown it.
pub fn variance_shown(
    hyper: &Hyper,
    sites: &[Pooled],
    left_out: &[(f64, f64)],
    imagined: (f64, f64),
) -> f64 {
    /// An error that is no larger than rounding could as well be a few times larger.
    const ROUNDING: f64 = 1e-13;
    let square = |(&(error, variance), site)| {
        (error * error + ROUNDING * ROUNDING) / expected_square(hyper, site, variance)
    };
    let squares = left_out.iter().zip(sites).map(square).filter(|square: &f64| square.is_finite());
    let start = (imagined.0 * imagined.1, imagined.1);
    let (sum, count) = squares.fold(start, |(sum, count), square| (sum + square, count + 1.0));
    sum / f64::max(count, 1.0)
}
