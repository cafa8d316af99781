//! One factor of a part between a point and many sites: its value and its derivatives.

use super::profile::Profile;
use crate::numeric::simd::*;

/// A factor at [`LANES`](crate::numeric::matrix::LANES) pairs. A loop pays only for the fields it reads.
#[derive(Clone, Copy)]
pub struct Pair<V> {
    /// The point's coordinate less the site's, in units of h.
    pub gap: V,
    /// The factor f, where it is [`Rule::Shared`] or [`Rule::Levels`].
    pub value: V,
    /// d log f / d gap.
    pub log_slope: V,
    /// d log f / d log share.
    pub share_slope: V,
}

/// How a factor is computed.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// The profile itself. Its log slope needs no envelope.
    Whole(Profile),
    /// (1 - share) + share * profile.
    Shared(Profile, f64),
    /// [`Self::Shared`] with so short a length scale that e^z would overflow.
    Steep(Profile, f64),
    /// A categorical input: the fields of [`Pair`], in order, between different levels.
    Levels([f64; 4]),
}

#[inline(always)]
fn whole<S: Simd>(profile: Profile, gap: Vector<S>) -> Pair<Vector<S>> {
    let (slope, unused) = (profile.slope(gap), splat(gap.simd, 0.0));
    let constant = !profile.is_matern() || matches!(profile, Profile::Exponential);
    let log_slope = if constant { slope } else { slope / profile.polynomial(gap.abs()) };
    Pair { gap, value: unused, log_slope, share_slope: unused }
}

/// `scaled` is the share times the envelope.
#[inline(always)]
fn shared<S: Simd>(
    profile: Profile,
    share: f64,
    gap: Vector<S>,
    scaled: Vector<S>,
) -> Pair<Vector<S>> {
    let polynomial = profile.polynomial(gap.abs());
    // Where f underflows, so does the product that its log slopes multiply.
    let value = polynomial.mul_add(scaled, (1.0 - share).max(1e-150));
    let reciprocal = splat(gap.simd, 1.0) / value;
    let log_slope = profile.slope(gap) * scaled * reciprocal;
    Pair { gap, value, log_slope, share_slope: polynomial.mul_add(scaled, -share) * reciprocal }
}

impl Rule {
    /// The rule of a categorical input whose levels are `gap` apart.
    pub fn levels(profile: Profile, share: f64, gap: f64) -> Self {
        vectorized!(simd => {
            let gap = splat(simd, gap);
            let pair = shared(profile, share, gap, profile.envelope(gap) * share);
            let log_slope = if share == 1.0 { whole(profile, gap) } else { pair }.log_slope;
            Self::Levels([gap[0], pair.value[0], log_slope[0], pair.share_slope[0]])
        })
    }
}

/// The coordinate z of a point or of some sites along one input. For a shared Matern factor,
/// `rise` and `fall` are e^z and e^-z times the root of the share, so that the share times
/// exp(-|gap|) is the smaller of two products, whichever of a pair is the point.
#[derive(Clone, Copy)]
pub struct Along<T> {
    pub z: T,
    pub rise: T,
    pub fall: T,
}

impl Along<&[Lanes]> {
    /// Each vector of the sites in turn.
    #[inline(always)]
    pub fn vectors<S: Simd>(self, simd: S) -> impl Iterator<Item = Along<Vector<S>>> {
        self.z.iter().zip(self.rise.iter().zip(self.fall)).map(
            #[inline(always)]
            move |(z, (rise, fall))| Along {
                z: load(simd, z),
                rise: load(simd, rise),
                fall: load(simd, fall),
            },
        )
    }
}

impl Rule {
    /// The factor between a point and a vector of sites. Loops call it under [`specialized_rule`].
    #[inline(always)]
    pub fn pair<S: Simd>(self, point: Along<f64>, sites: Along<Vector<S>>) -> Pair<Vector<S>> {
        let simd = sites.z.simd;
        let gap = splat(simd, point.z) - sites.z;
        match self {
            Self::Whole(profile) => whole(profile, gap),
            Self::Shared(profile, share) if profile.is_matern() => {
                shared(profile, share, gap, (sites.rise * point.fall).min(sites.fall * point.rise))
            }
            Self::Shared(profile, share) | Self::Steep(profile, share) => {
                shared(profile, share, gap, profile.envelope(gap.abs()) * share)
            }
            Self::Levels([apart, value, log_slope, share_slope]) => {
                let (same, zero) = (gap.simd_eq(0.0), splat(simd, 0.0));
                Pair {
                    gap: same.select(zero, splat(simd, apart)),
                    value: same.select(splat(simd, 1.0), splat(simd, value)),
                    log_slope: same.select(zero, splat(simd, log_slope)),
                    share_slope: same.select(zero, splat(simd, share_slope)),
                }
            }
        }
    }
}

/// Evaluates `$body` with `$known` bound to the rule, whose kind and profile the compiler can then
/// see.
macro_rules! specialized_rule {
    ($rule:expr, $known:ident => $body:expr) => {
        match $rule {
            Rule::Whole(profile) => specialized!(profile, PROFILE => {
                let $known = Rule::Whole(PROFILE);
                $body
            }),
            Rule::Shared(profile, share) => specialized!(profile, PROFILE => {
                let $known = Rule::Shared(PROFILE, share);
                $body
            }),
            Rule::Steep(profile, share) => {
                let $known = Rule::Steep(profile, share);
                $body
            }
            Rule::Levels(apart) => {
                let $known = Rule::Levels(apart);
                $body
            }
        }
    };
}
pub(super) use specialized_rule;
