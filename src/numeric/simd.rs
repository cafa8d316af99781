//! The vector type of the tuned loops, run-time dispatch, and a vector `exp` and `ln`.
//!
//! A function that is generic over [`Simd`] must be `#[inline(always)]`, and so must its closures:
//! only code inlined into [`vectorized!`] is compiled for the instruction set that it picks.

use crate::numeric::matrix::LANES;
pub use fearless_simd::prelude::*;

/// [`LANES`] doubles: one AVX-512 register, two of AVX2, or four of SSE2 or NEON.
pub type Vector<S> = fearless_simd::f64x8<S>;

/// The memory that a [`Vector`] is loaded from.
pub type Lanes = [f64; LANES];

/// Evaluates an expression with the best instruction set of this processor.
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// Whether a [`Vector`] is one register, of which there are then 32.
#[inline(always)]
pub fn is_wide<S: Simd>(_: S) -> bool {
    S::f64s::LEN == LANES
}

/// The same value in every lane.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> Vector<S> {
    Vector::splat(simd, value)
}

/// A vector from memory.
#[inline(always)]
pub fn load<S: Simd>(simd: S, lanes: &Lanes) -> Vector<S> {
    Vector::load_array_ref(simd, lanes)
}

/// The largest |x| that [`exp`] takes.
pub const EXP_LIMIT: f64 = 700.0;

/// Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// ln 2 in two parts; the first has 32 bits, so its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// ln x to about one unit in the last place, for x that is positive and normal.
#[inline(always)]
pub fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    // x = 2^e m with m within a factor of root 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    let shift = 1.0_f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let biased = (x.to_bits() + shift) >> 52;
    let exponent = Vector::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let excess = Vector::from_bits(x.to_bits() + 1.0_f64.to_bits() - (biased << 52)) - 1.0;
    let ratio = excess / (excess + 2.0);
    let (square, mut series) = (ratio * ratio, splat(x.simd, 0.0));
    for power in (1..=10).rev() {
        series = (series + 2.0 / f64::from(2 * power + 1)) * square;
    }
    exponent.mul_add(LN_2[0], excess + exponent.mul_add(LN_2[1], ratio * (series - excess)))
}

/// e^x to about one unit in the last place, for |x| up to [`EXP_LIMIT`].
#[inline(always)]
pub fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    // Chebyshev fit of (e^r - 1 - r) / r^2 on |r| <= ln(2) / 2, in pairs of even and odd powers.
    const SERIES: [[f64; 2]; 5] = [
        [0.500_000_000_000_000_1, 0.166_666_666_666_666_69],
        [0.041_666_666_666_624_13, 0.008_333_333_333_330_062],
        [0.001_388_888_891_721_371_7, 0.000_198_412_698_630_536_18],
        [2.480_152_129_595_437_6e-5, 2.755_726_845_999_706_4e-6],
        [2.762_008_844_540_974_6e-7, 2.510_038_549_551_032e-8],
    ];
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let whole = shifted - ROUNDER;
    let r = whole.mul_add(-LN_2[1], whole.mul_add(-LN_2[0], x));
    let square = r * r;
    let mut series = r.mul_add(SERIES[4][1], SERIES[4][0]);
    for [even, odd] in [SERIES[3], SERIES[2], SERIES[1], SERIES[0]] {
        series = series.mul_add(square, r.mul_add(odd, even));
    }
    let mantissa = series.mul_add(square, r) + 1.0;
    Vector::from_bits(mantissa.to_bits() + (shifted.to_bits() << 52))
}

/// `factor` times e^-x for x >= 0, and zero where x is past [`EXP_LIMIT`] or not a number.
#[inline(always)]
pub fn decay<S: Simd>(factor: Vector<S>, x: Vector<S>) -> Vector<S> {
    x.simd_lt(EXP_LIMIT).select(factor * exp(-x), splat(x.simd, 0.0))
}

/// The sum of the products of two slices of equal length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    let ((a_vectors, a_rest), (b_vectors, b_rest)) = (a.as_chunks(), b.as_chunks());
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    rest + vectorized!(simd => {
        let mut sum = splat(simd, 0.0);
        for (a, b) in a_vectors.iter().zip(b_vectors) {
            sum = load(simd, a).mul_add(load(simd, b), sum);
        }
        sum.reduce_sum()
    })
}

/// Adds `scale` times `x` to `y`.
pub fn add_scaled(y: &mut [f64], scale: f64, x: &[f64]) {
    debug_assert_eq!(x.len(), y.len());
    vectorized!(_simd => {
        for (y, x) in y.iter_mut().zip(x) {
            *y += scale * x;
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_libm_over_its_range() {
        for step in -20_000..=20_000 {
            let x = EXP_LIMIT * (f64::from(step) / 20_000.0).powi(3);
            let ours = vectorized!(simd => exp(splat(simd, x))[0]);
            assert!((ours / x.exp() - 1.0).abs() < 4e-16, "at {x}");
        }
    }

    #[test]
    fn ln_matches_libm_over_its_range() {
        for step in -20_000..=20_000 {
            let x = (EXP_LIMIT * (f64::from(step) / 20_000.0).powi(3)).exp();
            let ours = vectorized!(simd => ln(splat(simd, x))[0]);
            assert!((ours - x.ln()).abs() <= 4e-16 * x.ln().abs(), "at {x}");
        }
    }

    #[test]
    fn decay_is_one_at_zero_and_zero_far_away() {
        let at = |factor, x| vectorized!(simd => decay(splat(simd, factor), splat(simd, x))[0]);
        assert_eq!(at(1.0, 0.0), 1.0);
        assert_eq!(at(f64::INFINITY, 1e200), 0.0);
    }
}
