//! Posterior paths at a few points of a sample, chosen where the emulator's error matters.
//!
//! A statistic of a path is the prediction's statistic over the whole sample, plus the change that
//! the path makes at these points, each of which stands for several.

use super::sample::Sample;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::vectorized;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;

/// The paths, in pairs that mirror each other.
pub const PATHS: usize = 512;

/// About `count` places, drawn systematically in proportion to their interest, and the number of
/// places that each stands for.
pub fn thin(interest: &[f64], count: usize) -> Vec<(usize, f64)> {
    /// Each round gives the chances that are capped at 1 to the other places.
    const ROUNDS: usize = 8;
    let mut bar = f64::INFINITY;
    for _ in 0..ROUNDS {
        let sure = interest.iter().filter(|&&own| own > bar).count();
        let rest: f64 = interest.iter().filter(|&&own| own <= bar).sum();
        bar = bar.min(rest / count.saturating_sub(sure).max(1) as f64).max(f64::MIN_POSITIVE);
    }
    let (mut kept, mut owed) = (Vec::new(), 0.5);
    for (place, chance) in interest.iter().map(|own| (own / bar).min(1.0)).enumerate() {
        owed += chance;
        if owed >= 1.0 {
            owed -= 1.0;
            kept.push((place, chance.recip()));
        }
    }
    kept
}

/// The paths at some points.
pub struct Paths {
    /// The latent prediction at each point, and the weight that it stands for.
    points: Vec<(f64, f64)>,
    /// A row for each path and a column for each point.
    values: Matrix,
}

impl Paths {
    /// Draws paths at about `count` points, in proportion to their interest.
    pub fn new(
        exec: &Exec,
        (emulator, sample): (&Emulator, &Sample),
        (interest, count): (&[f64], usize),
        seed: u64,
    ) -> Result<Self> {
        let kept = thin(interest, count);
        let points = Vec::from_iter(
            kept.iter().map(|&(i, times)| (sample.values[i], times * sample.weights[i])),
        );
        let mut errors = Matrix::zeros(PATHS / 2, kept.len())?;
        if !kept.is_empty() {
            let (_, mut factor) = emulator.square_root(exec, sample.points_of(&kept).view())?;
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            let draws =
                Matrix::from_fn(PATHS / 2, kept.len(), |_, _| random.sample(StandardNormal))?;
            add_product(errors.view_mut(), 1.0, draws.view(), factor.lower().t());
        }
        let value =
            |path: usize, j: usize| points[j].0 + [1.0, -1.0][path % 2] * errors[(path / 2, j)];
        Ok(Self { values: Matrix::from_fn(PATHS, kept.len(), value)?, points })
    }

    /// For each path, the change in the weighted sum of `term(value, the path's own argument)`.
    #[inline(always)]
    pub fn changes(
        &self,
        arguments: &[f64; PATHS],
        term: impl Fn(f64, f64) -> f64,
    ) -> [f64; PATHS] {
        let mut sums = [0.0; PATHS];
        for (j, &(predicted, weight)) in self.points.iter().enumerate() {
            for ((sum, &value), &t) in sums.iter_mut().zip(self.values.column(j)).zip(arguments) {
                *sum += weight * (term(value, t) - term(predicted, t));
            }
        }
        sums
    }

    /// For each path, the weight that it moves from at or below its own `t` to above it.
    pub fn rises(&self, ts: &[f64; PATHS]) -> [f64; PATHS] {
        vectorized!(_simd => self.changes(ts, |value, t| if value > t { 1.0 } else { 0.0 }))
    }

    /// The farthest that any path is from the prediction.
    pub fn reach(&self) -> f64 {
        let at = |j: usize| self.values.column(j).iter().map(move |value| value - self.points[j].0);
        (0..self.points.len()).flat_map(at).fold(0.0, f64::max)
    }
}
