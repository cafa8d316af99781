//! Draws links from their posterior, by tempered sequential Monte Carlo.
//!
//! A few fine runs do not settle the hyperparameters, nor even the kind of relation. The best single
//! link would be both less accurate than their average, and far too sure of itself.

use super::prior::{Prior, SCALARS};
use crate::error::{Result, ensure};
use crate::gp::kernel::Kernel;
use crate::gp::noise::Pooled;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::add_scaled;
use crate::numeric::statistics::resample;
use crate::surrogate::{Link, Sites};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};
use rand_distr::StandardNormal;
use std::sync::Arc;

/// The links that are moved and resampled together.
const PARTICLES: usize = 32;
/// The sweeps at the last temperature, of which each gives a draw from every particle.
const SWEEPS: usize = 4;
/// The most temperatures.
const STAGES: usize = 40;
/// The most lengths that one sweep moves.
const LENGTHS: usize = 12;

#[derive(Clone)]
struct Particle {
    at: Vec<f64>,
    log_likelihood: f64,
    /// Each term of its kernel, and that among the sites. Most moves leave most of them as they are.
    terms: [Option<Arc<(Kernel, Matrix)>>; 3],
}

fn logistic(random: &mut Random) -> f64 {
    let u: f64 = random.random_range(1e-9..1.0 - 1e-9);
    (u / (1.0 - u)).ln()
}

fn log_density(logistic: f64) -> f64 {
    -logistic.abs() - 2.0 * (-logistic.abs()).exp().ln_1p()
}

/// The weight of each particle after a rise in temperature, and the log of their mean.
fn weights(particles: &[Particle], rise: f64) -> (Vec<f64>, f64) {
    let most = particles.iter().map(|one| one.log_likelihood).fold(f64::MIN, f64::max);
    let all =
        Vec::from_iter(particles.iter().map(|one| (rise * (one.log_likelihood - most)).exp()));
    let sum: f64 = all.iter().sum();
    (all.iter().map(|one| one / sum).collect(), rise * most + (sum / all.len() as f64).ln())
}

/// The posterior of a link, given the runs at some sites.
pub struct Sampler<'a> {
    pub exec: &'a Exec<'a>,
    pub prior: &'a Prior,
    pub runs: (&'a Sites, &'a [Pooled]),
}

impl Sampler<'_> {
    fn particle(&self, at: Vec<f64>, near: Option<&Particle>) -> Result<Particle> {
        let ((link, kernels), sites) = (self.prior.link(&at), self.runs.0);
        let (count, mut terms) = (self.runs.1.len(), [None, None, None]);
        let mut sum = Matrix::zeros(padded(count), padded(count))?;
        for (k, term) in kernels.into_iter().enumerate() {
            let Some((factor, kernel)) = term else { continue };
            let known = near.and_then(|near| near.terms[k].clone()).filter(|old| old.0 == kernel);
            let term = match known {
                Some(term) => term,
                None => {
                    sites.correlations(self.exec, &kernel).map(|own| Arc::new((kernel, own)))?
                }
            };
            (0..count).for_each(|j| add_scaled(sum.column_mut(j), factor, term.1.column(j)));
            terms[k] = Some(term);
        }
        let cholesky = link.factorize(self.exec, self.runs, sum, link.floor(sites))?;
        let deviance = cholesky.map(|cholesky| link.deviance(self.runs, &cholesky));
        let log_likelihood = -0.5 * deviance.filter(|value| value.is_finite()).unwrap_or(1e100);
        Ok(Particle { at, log_likelihood, terms })
    }

    /// Metropolis moves of one coordinate at a time: a step of random size, or a fresh draw.
    fn sweep(&self, mut particle: Particle, temperature: f64, seed: u64) -> Result<Particle> {
        let (mut random, lengths) = (Random::seed_from_u64(seed), self.prior.size() - SCALARS);
        let first = random.random_range(0..lengths.max(1));
        for k in
            (0..SCALARS).chain((0..lengths.min(LENGTHS)).map(|k| SCALARS + (first + k) % lengths))
        {
            let (mut at, old) = (particle.at.clone(), particle.at[k]);
            let is_fresh = random.random_bool(0.4);
            let step =
                random.random_range(-2.0..0.7_f64).exp() * random.sample::<f64, _>(StandardNormal);
            at[k] = if is_fresh { logistic(&mut random) } else { (old + step).clamp(-25.0, 25.0) };
            let odds = if is_fresh { 0.0 } else { log_density(at[k]) - log_density(old) };
            let moved = self.particle(at, Some(&particle))?;
            let gain = temperature * (moved.log_likelihood - particle.log_likelihood);
            if random.random::<f64>().ln() < odds + gain {
                particle = moved;
            }
        }
        Ok(particle)
    }

    fn sweep_all(
        &self,
        all: Vec<Particle>,
        heat: f64,
        random: &mut Random,
    ) -> Result<Vec<Particle>> {
        let work = (all.len() * self.prior.size()) as f64 * self.work();
        let seeded = Vec::from_iter(all.into_iter().map(|one| (one, random.random())));
        let moved = self.exec.map(work, seeded, |(one, seed)| self.sweep(one, heat, seed))?;
        self.exec.advance(work)?;
        Ok(moved)
    }

    /// The operations in one likelihood.
    fn work(&self) -> f64 {
        let count = self.runs.1.len() as f64;
        5e4 + count * count * (count / 3.0 + 10.0 * self.prior.size() as f64)
    }

    /// Draws, and the log of the marginal likelihood.
    pub fn run(&self, seed: u64) -> Result<(Vec<Link>, f64)> {
        let (mut random, size) = (Random::seed_from_u64(seed), self.prior.size());
        self.exec.plan((4 * SWEEPS * PARTICLES * size) as f64 * self.work());
        let draw = |_| self.particle((0..size).map(|_| logistic(&mut random)).collect(), None);
        let mut particles = (0..PARTICLES).map(draw).collect::<Result<Vec<_>>>()?;
        let (mut left, mut evidence) = (1.0_f64, 0.0);
        for stage in (0..STAGES).rev() {
            // Each rise is the greatest that keeps half the particles in play.
            let mut rise = left;
            let is_steep = |rise| {
                weights(&particles, rise).0.iter().map(|w| w * w).sum::<f64>()
                    > 2.0 / PARTICLES as f64
            };
            while stage > 0 && rise > 1e-12 && is_steep(rise) {
                rise *= 0.8;
            }
            let (weights, mean) = weights(&particles, rise);
            (left, evidence) = (left - rise, evidence + mean);
            let drawn = resample(&weights, PARTICLES, random.random()).into_iter();
            let drawn = drawn.map(|place| particles[place].clone()).collect();
            particles = self.sweep_all(drawn, 1.0 - left, &mut random)?;
            if left == 0.0 {
                break;
            }
        }
        let mut links = Vec::new();
        for _ in 0..SWEEPS {
            particles = self.sweep_all(particles, 1.0, &mut random)?;
            links.extend(particles.iter().map(|one| self.prior.link(&one.at).0));
        }
        ensure!(evidence > -1e99, Numerical, "no link between the levels fits the runs");
        Ok((links, evidence))
    }
}
