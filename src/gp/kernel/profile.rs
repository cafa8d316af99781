//! Correlation as a function of one distance.
//!
//! With h = rate * distance / length scale, each profile is polynomial(h) * envelope(h).

use crate::numeric::simd::*;
use serde::{Deserialize, Serialize};

/// The smoothness of a kernel.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Profile {
    /// exp(-h^2)
    Gaussian,
    /// (1 + h + 2 h^2 / 5 + h^3 / 15) exp(-h)
    Matern72,
    /// (1 + h + h^2 / 3) exp(-h)
    Matern52,
    /// (1 + h) exp(-h)
    Matern32,
    /// exp(-h)
    Exponential,
    /// (1 + h^2)^-16: nearly Gaussian, with no `exp` to pay for in each input.
    RationalQuadratic,
}

/// Evaluates `$body` with `$constant` bound to the profile at compile time.
macro_rules! specialized {
    ($profile:expr, $constant:ident => $body:expr) => {
        specialized!(@arms $profile, $constant, $body,
            Gaussian Matern72 Matern52 Matern32 Exponential RationalQuadratic)
    };
    (@arms $profile:expr, $constant:ident, $body:expr, $($name:ident)+) => {
        match $profile {
            $(Profile::$name => {
                const $constant: Profile = Profile::$name;
                $body
            })+
        }
    };
}
pub(super) use specialized;

impl Profile {
    /// The profiles that a user can choose, from the smoothest.
    pub const TEXTBOOK: [Self; 5] =
        [Self::Gaussian, Self::Matern72, Self::Matern52, Self::Matern32, Self::Exponential];

    /// The name in a sentence.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Gaussian => "Gaussian",
            Self::Matern72 => "Matern 7/2",
            Self::Matern52 => "Matern 5/2",
            Self::Matern32 => "Matern 3/2",
            Self::Exponential => "exponential",
            Self::RationalQuadratic => "rational quadratic",
        }
    }

    /// h at a distance of one length scale.
    pub(super) fn rate(self) -> f64 {
        f64::sqrt(match self {
            Self::Gaussian => 0.5,
            Self::Matern72 => 7.0,
            Self::Matern52 => 5.0,
            Self::Matern32 => 3.0,
            Self::Exponential => 1.0,
            Self::RationalQuadratic => 1.0 / 32.0,
        })
    }

    /// Whether the envelope is exp(-h), so that some derivative jumps at zero distance.
    #[inline(always)]
    pub const fn is_matern(self) -> bool {
        !matches!(self, Self::Gaussian | Self::RationalQuadratic)
    }

    #[inline(always)]
    pub(super) fn polynomial<S: Simd>(self, h: Vector<S>) -> Vector<S> {
        match self {
            Self::Matern72 => h.mul_add(1.0 / 15.0, 0.4).mul_add(h, 1.0).mul_add(h, 1.0),
            Self::Matern52 => h.mul_add(1.0 / 3.0, 1.0).mul_add(h, 1.0),
            Self::Matern32 => h + 1.0,
            _ => splat(h.simd, 1.0),
        }
    }

    #[inline(always)]
    pub(super) fn envelope<S: Simd>(self, h: Vector<S>) -> Vector<S> {
        let one = splat(h.simd, 1.0);
        match self {
            Self::Gaussian => decay(one, h * h),
            Self::RationalQuadratic => {
                let mut power = one / h.mul_add(h, 1.0);
                for _ in 0..4 {
                    power *= power;
                }
                power
            }
            _ => decay(one, h),
        }
    }

    /// The derivative of the profile in the signed `gap`, over its envelope at h = |gap|. The
    /// exponential has none at zero, and gives 0 there.
    #[inline(always)]
    pub(super) fn slope<S: Simd>(self, gap: Vector<S>) -> Vector<S> {
        let (h, zero, one) = (gap.abs(), splat(gap.simd, 0.0), splat(gap.simd, 1.0));
        match self {
            Self::Gaussian => gap * -2.0,
            Self::Matern72 => gap * h.mul_add(-1.0 / 15.0, -0.2).mul_add(h, -0.2),
            Self::Matern52 => gap * h.mul_add(-1.0 / 3.0, -1.0 / 3.0),
            Self::Matern32 => -gap,
            Self::Exponential => gap.simd_eq(zero).select(zero, -one.copysign(gap)),
            Self::RationalQuadratic => gap * -32.0 * (one / h.mul_add(h, 1.0)),
        }
    }
}
