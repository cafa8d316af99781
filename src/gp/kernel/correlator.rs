//! The tuned loops that evaluate one part of a kernel between one point and many sites.

use super::pairs::{Along, Rule, specialized_rule};
use super::profile::{Profile, specialized};
use super::{Form, Part, warp};
use crate::error::Result;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2};
use smallvec::SmallVec;

/// A placed point: z, dz/dx, and for shared Matern factors e^z and e^-z, each in whole vectors
/// over the factors. A mapped part has dz/du for dz/dx, and du/dx at the end. It stays on the stack
/// up to 96 inputs.
pub(super) type Point = SmallVec<[Lanes; 64]>;

/// The constants that place [`LANES`] inputs at once.
#[derive(Clone, Debug, Default)]
struct Placement {
    centre: Lanes,
    per_unit: Lanes,
    bend: Lanes,
    curved: [Lanes; 2],
    rate: Lanes,
    /// The largest |z|: far enough for the correlation to vanish, and near enough not to overflow.
    limit: Lanes,
}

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
    warped: bool,
    /// Whether a log scale or a rotation comes between the inputs and their coordinates u.
    mapped: bool,
    /// Added to each unit coordinate and taken away again, which rounds it unless this is 0.
    rounder: f64,
    placements: Vec<Placement>,
    /// A row for each site. The columns are z, then e^z and e^-z where they are needed.
    pub sites: Matrix,
    /// A placed point for each site, one after another.
    points: Vec<Lanes>,
}

impl Correlator {
    pub fn new(part: &Part, sites: ArrayView2<f64>, rounder: f64) -> Result<Self> {
        let (d, profile) = (part.factors.len(), part.profile);
        let factored = part.form == Form::Product
            && (profile == Profile::RationalQuadratic
                || part.factors.iter().any(|f| f.share != 1.0));
        // A radial part varies with each input as a Gaussian does, given its slope base.
        let along = if part.form == Form::Radial { Profile::Gaussian } else { profile };
        let mut placements = vec![Placement::default(); d.div_ceil(LANES)];
        let mapped =
            part.rotation.is_some() || part.factors.iter().any(|f| f.scale.knee().is_some());
        let mut rules = Vec::with_capacity(d);
        for (k, factor) in part.factors.iter().enumerate() {
            let (placement, lane) = (&mut placements[k / LANES], k % LANES);
            let rate = profile.rate() / factor.length;
            (placement.centre[lane], placement.per_unit[lane]) =
                if mapped { (0.0, 1.0) } else { (factor.centre, 1.0 / factor.unit) };
            placement.bend[lane] = warp::bend(factor.warp);
            [placement.curved[0][lane], placement.curved[1][lane]] =
                warp::curved_range(placement.bend[lane]);
            placement.rate[lane] = if factor.categorical { 1.0 / 4096.0 } else { rate };
            let exponentials = factored && profile.is_matern();
            let steep = exponentials && factor.is_steep(profile, sites.column(factor.input));
            placement.limit[lane] = if exponentials && !steep { EXP_LIMIT } else { 1e50 };
            rules.push(match (factor.categorical, factored) {
                (true, _) => Rule::levels(along, if factored { factor.share } else { 1.0 }, rate),
                (false, true) if steep => Rule::Steep(along, factor.share),
                (false, true) => Rule::Shared(along, factor.share),
                (false, false) => Rule::Whole(along),
            });
        }
        let warped = part.factors.iter().any(|factor| factor.warp != 0.0);
        let channels = if factored && profile.is_matern() { 3 } else { 1 };
        let mut placed = Matrix::zeros(sites.nrows(), channels * d)?;
        let (part, empty) = (part.clone(), Matrix::zeros(0, 0)?);
        let mut this = Self {
            part,
            rules,
            factored,
            warped,
            mapped,
            rounder,
            placements,
            sites: empty,
            points: Vec::new(),
        };
        let width = this.point_width();
        this.points = crate::numeric::matrix::try_zeros(sites.nrows(), width)?;
        let mut point = Point::new();
        for (i, site) in sites.rows().into_iter().enumerate() {
            this.place(site, &mut point);
            for k in 0..d {
                let along = this.point_along(&point, k);
                for (channel, value) in
                    [along.z, along.rise, along.fall].into_iter().enumerate().take(channels)
                {
                    placed[(i, channel * d + k)] = value;
                }
            }
            this.points[i * width..][..width].copy_from_slice(&point);
        }
        this.sites = placed;
        Ok(this)
    }

    #[inline(always)]
    fn has_exponentials(&self) -> bool {
        self.factored && self.part.profile.is_matern()
    }

    #[inline(always)]
    fn point_width(&self) -> usize {
        self.placements.len()
            * (usize::from(self.mapped) + if self.has_exponentials() { 4 } else { 2 })
    }

    /// Site `j` as a placed point.
    pub fn site(&self, j: usize) -> &[Lanes] {
        &self.points[j * self.point_width()..][..self.point_width()]
    }

    /// Writes the coordinates u where z will be, and du/dx at the end of the point.
    fn map(&self, x: ArrayView1<f64>, point: &mut [Lanes]) {
        let (count, d) = (self.placements.len(), self.rules.len());
        let (head, chain) = point.split_at_mut(point.len() - count);
        let (u, spare) = head.as_flattened_mut().split_at_mut(count * LANES);
        for ((u, slope), factor) in
            u.iter_mut().zip(chain.as_flattened_mut()).zip(&self.part.factors)
        {
            *u = factor.in_ranges(x[factor.input]).clamp(-1e100, 1e100);
            *slope = factor.scale.slope(x[factor.input]) / factor.unit;
        }
        if let Some(rotation) = &self.part.rotation {
            spare[..d].copy_from_slice(&u[..d]);
            for (u, axis) in u.iter_mut().zip(rotation.rows()) {
                *u = axis.iter().zip(&spare[..d]).map(|(part, u)| part * u).sum();
            }
        }
    }

    /// Writes in place, since moving a [`Point`] costs as much as twenty sites do.
    pub fn place(&self, x: ArrayView1<f64>, point: &mut Point) {
        point.clear();
        point.resize(self.point_width(), [0.0; LANES]);
        let point = point.as_mut_slice();
        let (count, exponentials) = (self.placements.len(), self.has_exponentials());
        if self.mapped {
            self.map(x, point);
        } else {
            for (value, factor) in point.as_flattened_mut().iter_mut().zip(&self.part.factors) {
                *value = x[factor.input];
            }
        }
        vectorized!(simd => for (v, placement) in self.placements.iter().enumerate() {
            let (per_unit, rate) = (load(simd, &placement.per_unit), load(simd, &placement.rate));
            let u = (load(simd, &point[v]) - load(simd, &placement.centre)) * per_unit;
            let u = (u.max(-1e100).min(1e100) + self.rounder) - self.rounder;
            let (w, stretch) = if self.warped {
                let curved = [load(simd, &placement.curved[0]), load(simd, &placement.curved[1])];
                warp::apply(u, load(simd, &placement.bend), curved)
            } else {
                (u, splat(simd, 1.0))
            };
            let limit = load(simd, &placement.limit);
            let z = (w * rate).max(-limit).min(limit);
            point[v] = z.to_array();
            point[count + v] = (stretch * rate * per_unit).to_array();
            if exponentials {
                let rise = exp(z.max(-EXP_LIMIT).min(EXP_LIMIT));
                point[2 * count + v] = rise.to_array();
                point[3 * count + v] = (splat(simd, 1.0) / rise).to_array();
            }
        });
    }

    #[inline(always)]
    pub fn point_along(&self, point: &[Lanes], k: usize) -> Along<f64> {
        let point = point.as_flattened();
        let step = if self.has_exponentials() { self.placements.len() * LANES } else { 0 };
        Along { z: point[k], rise: point[2 * step + k], fall: point[3 * step + k] }
    }

    /// The sites along factor `k`, from vector `first` on.
    #[inline(always)]
    pub fn sites_along(&self, k: usize, first: usize) -> Along<&[Lanes]> {
        let step = if self.has_exponentials() { self.rules.len() } else { 0 };
        let z = self.sites.vectors(k);
        let rise = self.sites.vectors(step + k);
        let fall = self.sites.vectors(2 * step + k);
        Along { z: &z[first..], rise: &rise[first..], fall: &fall[first..] }
    }

    /// The part between a placed point and the sites, from vector `first` on.
    pub fn evaluate(&self, point: &[Lanes], first: usize, quantity: Quantity, out: &mut [Lanes]) {
        let (profile, weight) = (self.part.profile, self.part.weight);
        if self.factored {
            return vectorized!(simd => {
                out.fill([weight; LANES]);
                for (k, &rule) in self.rules.iter().enumerate() {
                    let (point, sites) = (self.point_along(point, k), self.sites_along(k, first));
                    specialized_rule!(rule, rule => {
                        for (out, sites) in out.iter_mut().zip(sites.vectors(simd)) {
                            *out = (load(simd, out) * rule.pair(point, sites).value).to_array();
                        }
                    });
                }
            });
        }
        let z = &point.as_flattened()[..self.rules.len()];
        if self.part.form == Form::Product {
            return vectorized!(simd => specialized!(profile, PROFILE => {
                self.fuse(simd, PROFILE, z, first, out, #[inline(always)] |product, sum| {
                    decay(product * weight, sum)
                })
            }));
        }
        vectorized!(simd => {
            self.fuse(simd, Profile::Gaussian, z, first, out, #[inline(always)] |_, sum| sum);
            specialized!(profile, PROFILE => for out in out.iter_mut() {
                let h = load(simd, out).sqrt().max(1e-100);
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
        z: &[f64],
        first: usize,
        out: &mut [Lanes],
        finish: impl Fn(Vector<S>, Vector<S>) -> Vector<S> + Copy,
    ) {
        // Two vectors at a time keep enough independent sums in flight.
        let (pairs, last) = out.as_chunks_mut::<2>();
        let done = 2 * pairs.len();
        for (index, out) in pairs.iter_mut().enumerate() {
            self.fuse_block(simd, profile, z, first + 2 * index, out, finish);
        }
        if let Some(out) = last.first_chunk_mut::<1>() {
            self.fuse_block(simd, profile, z, first + done, out, finish);
        }
    }

    #[inline(always)]
    fn fuse_block<S: Simd, const N: usize>(
        &self,
        simd: S,
        profile: Profile,
        z: &[f64],
        first: usize,
        out: &mut [Lanes; N],
        finish: impl Fn(Vector<S>, Vector<S>) -> Vector<S>,
    ) {
        let mut products = [splat(simd, 1.0); N];
        let mut sums = [splat(simd, 0.0); N];
        for ((&here, rule), column) in z.iter().zip(&self.rules).zip(self.sites.columns()) {
            let sites: &[Lanes; N] =
                column[first..].first_chunk().expect("the block is among the sites");
            let mut gaps = [splat(simd, here); N];
            for (gap, sites) in gaps.iter_mut().zip(sites) {
                *gap -= load(simd, sites);
            }
            if let Rule::Levels([apart, ..]) = *rule {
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
        point: &[Lanes],
        first: usize,
        bases: &mut [Lanes],
        coefficients: &[Lanes],
        gradient: &mut [f64],
    ) {
        let stretches = point[self.placements.len()..].as_flattened();
        let chain = point[point.len() - self.placements.len()..].as_flattened();
        vectorized!(simd => {
            for (base, coefficient) in bases.iter_mut().zip(coefficients) {
                *base = (load(simd, base) * load(simd, coefficient)).to_array();
            }
            let factors = self.part.factors.iter().enumerate();
            for (k, factor) in factors.filter(|(_, factor)| !factor.categorical) {
                let mut sum = splat(simd, 0.0);
                let (point, sites) = (self.point_along(point, k), self.sites_along(k, first));
                specialized_rule!(self.rules[k], rule => {
                    for (base, sites) in bases.iter().zip(sites.vectors(simd)) {
                        sum = load(simd, base).mul_add(rule.pair(point, sites).log_slope, sum);
                    }
                });
                let slope = sum.reduce_sum() * stretches[k];
                match &self.part.rotation {
                    None => gradient[factor.input] += if self.mapped { slope * chain[k] } else { slope },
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
