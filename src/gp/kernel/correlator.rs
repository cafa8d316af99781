//! The tuned loops that evaluate one part of a kernel between one point and many sites.

use super::pairs::{Rule, specialized_rule};
use super::placing::{BLOCK, Placed, Placer, Point, Table};
use super::profile::{Profile, specialized};
use super::{Batch, Form, Part};
use crate::error::Result;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;

/// What [`Correlator::evaluate`] writes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Value,
    /// What each factor's log slope multiplies to give the part's derivative. For a product this
    /// is the value itself.
    SlopeBase,
}

/// One part of a kernel, with the sites placed in its coordinates.
#[derive(Debug)]
pub(super) struct Correlator {
    pub part: Part,
    pub rules: Vec<Rule>,
    /// Whether each factor must be evaluated in full. If not, one `exp` serves them all.
    factored: bool,
    pub placer: Placer,
    pub sites: Table,
}

impl Correlator {
    pub fn new(part: &Part, sites: &mut Batch, rounder: f64) -> Result<Self> {
        let profile = part.profile;
        let factored = part.form == Form::Product
            && (profile == Profile::RationalQuadratic
                || part.factors.iter().any(|f| f.share != 1.0));
        // A radial part varies with each input as a Gaussian does, given its slope base.
        let along = if part.form == Form::Radial { Profile::Gaussian } else { profile };
        let rules = Vec::from_iter(part.factors.iter().map(|factor| {
            if factor.categorical {
                let share = if factored { factor.share } else { 1.0 };
                Rule::levels(along, share, profile.rate() / factor.length)
            } else if !factored {
                Rule::Whole(along)
            } else if profile.is_matern()
                && factor.is_steep(profile, sites.points.column(factor.input))
            {
                Rule::Steep(along, factor.share)
            } else {
                Rule::Shared(along, factor.share)
            }
        }));
        let placer = Placer::new(part, &rules, rounder)?;
        let measured = sites.measure(&placer.ranges)?;
        let sites = placer.place_all(measured, 0..measured.rows())?;
        Ok(Self { part: part.clone(), rules, factored, placer, sites })
    }

    /// The part between one placed point and others, from vector `first` of those on.
    pub fn evaluate(
        &self,
        point: Placed,
        (others, first): (&Table, usize),
        quantity: Quantity,
        out: &mut [Lanes],
    ) {
        let (profile, weight) = (self.part.profile, self.part.weight);
        if self.factored {
            return vectorized!(simd => {
                out.fill([weight; LANES]);
                for &k in &self.placer.active {
                    let (point, sites) = (point.along(k), others.along(k, first));
                    specialized_rule!(self.rules[k], rule => {
                        for (out, sites) in out.iter_mut().zip(sites.vectors(simd)) {
                            *out = (load(simd, out) * rule.pair(point, sites).value).to_array();
                        }
                    });
                }
            });
        }
        let pairs = (point, &others.matrix, first);
        if self.part.form == Form::Product {
            return vectorized!(simd => specialized!(profile, PROFILE => {
                self.fuse(simd, PROFILE, pairs, out, #[inline(always)] |product, sum| {
                    decay(product * weight, sum)
                })
            }));
        }
        vectorized!(simd => {
            self.fuse(simd, Profile::Gaussian, pairs, out, #[inline(always)] |_, sum| {
                sum.sqrt().max(1e-100)
            });
            specialized!(profile, PROFILE => for out in out.iter_mut() {
                let h = load(simd, out);
                let factor = match quantity {
                    Quantity::Value => PROFILE.polynomial(h),
                    Quantity::SlopeBase => PROFILE.slope(h) / (h * -2.0),
                };
                *out = (factor * PROFILE.envelope(h) * weight).to_array();
            });
        });
    }

    /// Writes `finish(product of the polynomials, sum of the exponents)`.
    #[inline(always)]
    fn fuse<S: Simd>(
        &self,
        simd: S,
        profile: Profile,
        (point, others, mut first): (Placed, &Matrix, usize),
        mut out: &mut [Lanes],
        finish: impl Fn(Vector<S>, Vector<S>) -> Vector<S> + Copy,
    ) {
        // As many vectors at a time as the registers hold keep independent sums in flight.
        macro_rules! in_blocks {
            ($size:tt) => {{
                let blocks;
                (blocks, out) = out.as_chunks_mut::<$size>();
                for block in blocks {
                    self.fuse_block(simd, profile, (point, others, first), block, finish);
                    first += $size;
                }
            }};
        }
        if is_wide(simd) {
            in_blocks!(BLOCK);
        }
        in_blocks!(2);
        if let Some(last) = out.first_chunk_mut::<1>() {
            self.fuse_block(simd, profile, (point, others, first), last, finish);
        }
    }

    #[inline(always)]
    fn fuse_block<S: Simd, const N: usize>(
        &self,
        simd: S,
        profile: Profile,
        (point, others, first): (Placed, &Matrix, usize),
        out: &mut [Lanes; N],
        finish: impl Fn(Vector<S>, Vector<S>) -> Vector<S>,
    ) {
        let mut products = [splat(simd, 1.0); N];
        let mut sums = [splat(simd, 0.0); N];
        let (onward, step) = others.onward(first * LANES, 0);
        for &k in &self.placer.active {
            let sites: &[Lanes] = onward[k * step..][..N * LANES].as_chunks().0;
            let mut gaps = [splat(simd, point.z(k)); N];
            for (gap, sites) in gaps.iter_mut().zip(sites) {
                *gap -= load(simd, sites);
            }
            if let Rule::Levels([apart, ..]) = self.rules[k] {
                for gap in &mut gaps {
                    *gap = gap.simd_eq(0.0).select(*gap, splat(simd, apart));
                }
            }
            for (i, gap) in gaps.into_iter().enumerate() {
                if profile.is_matern() {
                    sums[i] += gap.abs();
                    products[i] *= profile.polynomial(gap.abs());
                } else {
                    sums[i] = gap.mul_add(gap, sums[i]);
                }
            }
        }
        for i in 0..N {
            out[i] = finish(products[i], sums[i]).to_array();
        }
    }

    /// Adds the gradient in x of the sum of `coefficients` times the part, given its slope bases
    /// (which it overwrites) from vector `first` on.
    pub fn add_gradient(
        &self,
        point: &Point,
        first: usize,
        bases: &mut [Lanes],
        coefficients: &[Lanes],
        gradient: &mut [f64],
    ) {
        let ([stretches, chain], point) = (point.slopes(), point.placed());
        vectorized!(simd => {
            for (base, coefficient) in bases.iter_mut().zip(coefficients) {
                *base = (load(simd, base) * load(simd, coefficient)).to_array();
            }
            let factors = self.placer.active.iter().map(|&k| (k, &self.part.factors[k]));
            for (k, factor) in factors.filter(|(_, factor)| !factor.categorical) {
                let mut sum = splat(simd, 0.0);
                let (point, sites) = (point.along(k), self.sites.along(k, first));
                specialized_rule!(self.rules[k], rule => {
                    for (base, sites) in bases.iter().zip(sites.vectors(simd)) {
                        sum = load(simd, base).mul_add(rule.pair(point, sites).log_slope, sum);
                    }
                });
                let slope = sum.reduce_sum() * stretches[k];
                match &self.part.rotation {
                    None => gradient[factor.input] += slope * chain[k],
                    Some(rotation) => {
                        for (j, other) in self.part.factors.iter().enumerate() {
                            gradient[other.input] += slope * rotation[(k, j)] * chain[j];
                        }
                    }
                }
            }
        });
    }
}
