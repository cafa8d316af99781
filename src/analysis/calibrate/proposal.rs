//! A mixture of Student distributions that is fitted to particles, and moves that preserve it.
//!
//! Since each move is reversible with respect to the mixture q, a sampler of p accepts it with the
//! ratio of p / q at its two ends.

use super::components::{self, Component, Weighted};
use crate::error::Result;
use crate::numeric::simd::{add_scaled, dot};
use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};
use statrs::function::gamma::ln_gamma;

/// Rounds of expectation-maximisation, which soften the cuts between components.
const SOFTENINGS: usize = 2;

/// Some independent standard normal deviates.
pub fn normals(count: usize, random: &mut impl Rng) -> Vec<f64> {
    (0..count).map(|_| random.sample(StandardNormal)).collect()
}

/// The mixture.
pub struct Proposal {
    /// Their weights sum to 1, and their covariances serve as scale matrices.
    components: Vec<Component>,
    /// The log of the weight of each over its volume.
    log_heights: Vec<f64>,
    /// The degrees of freedom. They grow with the dimension, so that the spread of the distance
    /// from the centre stays a fixed factor wider than a normal distribution's.
    freedom: f64,
    /// The log of the ratio of the Student density's normalising constant to the normal one's.
    constant: f64,
}

impl Proposal {
    fn new(mut components: Vec<Component>, freedom: f64) -> Self {
        let total: f64 = components.iter().map(|one| one.weight).sum();
        components.iter_mut().for_each(|one| one.weight /= total);
        let log_heights = components.iter().map(|one| one.weight.ln() - one.log_volume).collect();
        let (half, size) = (freedom / 2.0, components[0].mean.len() as f64 / 2.0);
        let constant = ln_gamma(half + size) - ln_gamma(half) - size * half.ln();
        Self { components, log_heights, freedom, constant }
    }

    /// Fits some weighted points.
    pub fn fit(points: &[Weighted]) -> Result<Self> {
        /// The least share of a point that counts towards a component.
        const SLIGHT: f64 = 0.01;
        let mut this = Self::new(components::find(points)?, 4.0 + 0.5 * points[0].0.len() as f64);
        let whole: f64 = points.iter().map(|one| one.1).sum();
        for _ in 0..if this.components.len() > 1 { SOFTENINGS } else { 0 } {
            let mut members = vec![Vec::new(); this.components.len()];
            for &(z, w) in points {
                let owned = members.iter_mut().zip(this.shares(z).1).filter(|own| own.1 > SLIGHT);
                owned.for_each(|(members, share)| members.push((z, w / whole * share)));
            }
            for (old, members) in this.components.iter_mut().zip(members) {
                if let Some(new) = Component::of_enough(&members)? {
                    *old = new;
                }
            }
            this = Self::new(this.components, this.freedom);
        }
        Ok(this)
    }

    /// The number of its components.
    pub fn components(&self) -> usize {
        self.components.len()
    }

    /// The law of the first `size` coordinates, widened by each of some factors in equal parts.
    pub fn marginal(&self, size: usize, factors: &[f64]) -> Result<Self> {
        let all =
            self.components.iter().flat_map(|one| factors.iter().map(|&by| one.marginal(size, by)));
        Ok(Self::new(all.collect::<Result<_>>()?, self.freedom))
    }

    /// The log density at a point but for a constant, and each component's share of the density.
    fn shares(&self, z: &[f64]) -> (f64, Vec<f64>) {
        let power = (self.freedom + z.len() as f64) / 2.0;
        let log = |(one, height): (&Component, &f64)| {
            height - power * (1.0 + one.distance(z) / self.freedom).ln()
        };
        let mut shares = Vec::from_iter(self.components.iter().zip(&self.log_heights).map(log));
        let most = shares.iter().copied().fold(f64::MIN, f64::max);
        // Most components are far away, and their exponentials would be slow to underflow.
        let relative = |log: f64| if log > most - 40.0 { (log - most).exp() } else { 0.0 };
        shares.iter_mut().for_each(|share| *share = relative(*share));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        (most + total.ln(), shares)
    }

    /// The log of its density over that of the standard normal distribution.
    pub fn log_ratio(&self, z: &[f64]) -> f64 {
        self.shares(z).0 + self.constant + 0.5 * dot(z, z)
    }

    fn pick(&self, shares: impl Iterator<Item = f64>, random: &mut impl Rng) -> &Component {
        let mut left: f64 = random.random();
        let mut passed = self.components.iter().zip(shares).skip_while(|(_, share)| {
            left -= share;
            left > 0.0
        });
        passed.next().map_or(&self.components[0], |found| found.0)
    }

    /// `centre` plus a Student deviate of a component with so many degrees of freedom, whose
    /// scale matrix is the component's times `spread` over those.
    fn scatter(
        one: &Component,
        centre: impl Iterator<Item = f64>,
        (freedom, spread): (f64, f64),
        random: &mut impl Rng,
    ) -> Vec<f64> {
        let chi = random.sample(ChiSquared::new(freedom).expect("it is positive"));
        let (scale, white) = ((spread / chi).sqrt(), normals(one.mean.len(), random));
        let mut point = Vec::from_iter(centre);
        (0..white.len()).for_each(|k| add_scaled(&mut point, scale * white[k], one.root.column(k)));
        point
    }

    /// An independent draw.
    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let one = self.pick(self.components.iter().map(|one| one.weight), random);
        Self::scatter(one, one.mean.iter().copied(), (self.freedom, self.freedom), random)
    }

    /// A Crank-Nicolson step within a component that the point may belong to. A `stride` of 1
    /// forgets all but the component.
    pub fn step(&self, z: &[f64], stride: f64, random: &mut impl Rng) -> Vec<f64> {
        let (one, kept) = (self.pick(self.shares(z).1.into_iter(), random), 1.0 - stride * stride);
        let centre = z.iter().zip(&one.mean).map(|(z, mean)| mean + kept.sqrt() * (z - mean));
        let spread = stride * stride * (self.freedom + one.distance(z));
        Self::scatter(one, centre, (self.freedom + z.len() as f64, spread), random)
    }
}
