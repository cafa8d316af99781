//! Finding a tail by subset simulation (Au and Beck 2001).
//!
//! Particles are independent normal scores: one for each input, one for the noise, and one for the
//! emulator's error. With the last, the search also finds where the simulator may cross a level
//! that the prediction does not.

use super::proposal::Proposal;
use super::sample::Space;
use crate::error::Result;
use ndarray::{Array2, Axis, s};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;

/// The least probability that is sought.
pub const RAREST: f64 = 1e-15;
/// A tail with more probability than this is covered by the sample of the bulk.
const COMMON: f64 = 0.04;
/// The chains of each level...
const CHAINS: usize = 256;
/// ...and the length of each. A level keeps one particle in so many.
const LENGTH: usize = 8;
/// The share of moves that the chains aim to accept (Papaioannou et al. 2015).
const ACCEPTED: f64 = 0.44;

/// A tail to be found.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// The rarer side of a latent value.
    Value(f64),
    /// So much probability, at the top if the sign is 1 and at the bottom if it is -1.
    Share(f64, f64),
}

impl Target {
    /// The tails of a threshold and of some quantiles. One serves those within a power of ten.
    pub fn all(threshold: Option<f64>, probabilities: &[f64]) -> Vec<Self> {
        let mut all = Vec::from_iter(threshold.map(Self::Value));
        for &p in probabilities.iter().filter(|p| p.min(1.0 - *p) < COMMON) {
            let share = 10_f64.powf(p.min(1.0 - p).log10().round());
            let target = Self::Share(share, (p - 0.5).signum());
            if !all.contains(&target) {
                all.push(target);
            }
        }
        all
    }
}

/// Particles, and the latent output of each.
struct Population {
    scores: Array2<f64>,
    values: Vec<f64>,
}

struct Search<'a> {
    space: &'a Space<'a>,
    /// Whether the emulator's error counts.
    doubts: bool,
    random: Xoshiro256PlusPlus,
    /// The size of a move, where 1 forgets the old point.
    stride: f64,
}

impl Search<'_> {
    fn value(&self, scores: Array2<f64>) -> Result<Population> {
        let points = self.space.law.points(scores.view())?;
        let (mut values, sds) = self.space.outputs(&points, scores.view(), self.doubts)?;
        let errors = sds.iter().zip(scores.column(self.space.width()));
        values.iter_mut().zip(errors).for_each(|(value, (sd, score))| *value += sd * score);
        Ok(Population { scores, values })
    }

    fn fresh(&mut self, count: usize) -> Array2<f64> {
        let shape = (count, self.space.width() + 1);
        Array2::from_shape_simple_fn(shape, || self.random.sample(StandardNormal))
    }

    /// A new population from chains that start at some `seeds` and stay where `holds`.
    fn spread(
        &mut self,
        old: &Population,
        seeds: &[usize],
        holds: impl Fn(f64) -> bool,
    ) -> Result<Population> {
        let starts = Vec::from_iter((0..CHAINS).map(|chain| seeds[chain * seeds.len() / CHAINS]));
        let mut scores = old.scores.select(Axis(0), &starts).as_standard_layout().into_owned();
        let mut values = Vec::from_iter(starts.iter().map(|&i| old.values[i]));
        let mut all = Population { scores: scores.clone(), values: values.clone() };
        for _ in 1..LENGTH {
            let moved =
                &scores * (1.0 - self.stride.powi(2)).sqrt() + self.fresh(CHAINS) * self.stride;
            let (moved, mut accepted) = (self.value(moved)?, 0.0);
            for i in (0..CHAINS).filter(|&i| holds(moved.values[i])) {
                scores.row_mut(i).assign(&moved.scores.row(i));
                (values[i], accepted) = (moved.values[i], accepted + 1.0 / CHAINS as f64);
            }
            self.stride = (self.stride * (accepted - ACCEPTED).exp()).min(1.0);
            all.scores.append(Axis(0), scores.view()).expect("the columns agree");
            all.values.extend(&values);
        }
        Ok(all)
    }

    /// Particles in the target's tail, or as near to it as they get. `None` if it is common.
    fn descend(&mut self, target: Target) -> Result<Option<Population>> {
        let start = self.fresh(CHAINS * LENGTH);
        let (mut now, count) = (self.value(start)?, CHAINS * LENGTH);
        let (sign, goal, least) = match target {
            Target::Share(share, sign) => (sign, f64::INFINITY, share),
            Target::Value(value) => {
                let above = now.values.iter().filter(|&&own| own > value).count();
                if above.min(count - above) as f64 > COMMON * count as f64 {
                    return Ok(None);
                }
                let sign = if 2 * above < count { 1.0 } else { -1.0 };
                (sign, sign * value, RAREST)
            }
        };
        let mut share = 1.0;
        loop {
            let mut heights = Vec::from_iter(now.values.iter().map(|value| sign * value));
            let kept = ((least / share * count as f64) as usize).clamp(CHAINS, count - 1);
            let bar = heights.select_nth_unstable_by(kept, |a, b| b.total_cmp(a)).1.min(goal);
            let seeds = Vec::from_iter((0..count).filter(|&i| sign * now.values[i] > bar));
            if seeds.is_empty() {
                return Ok(Some(now));
            }
            share *= seeds.len() as f64 / count as f64;
            now = self.spread(&now, &seeds, |value| sign * value > bar)?;
            if bar == goal || share <= least {
                return Ok(Some(now));
            }
        }
    }
}

impl Space<'_> {
    /// The proposals for the bulk and for the tails of some targets.
    pub fn proposals(&self, targets: &[Target], seed: u64) -> Result<Vec<Proposal>> {
        let mut all = vec![Proposal::bulk(self.width())];
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        for &target in targets.iter().filter(|_| self.law.rows().is_none()) {
            for doubts in [true, false] {
                let random = Xoshiro256PlusPlus::seed_from_u64(random.random());
                let mut search = Search { space: self, doubts, random, stride: 0.6 };
                let Some(Population { scores, .. }) = search.descend(target)? else { continue };
                all.push(Proposal::around(scores.slice(s![.., ..self.width()])));
                // Unless the particles lean on the error, they cover the prediction's own tail too.
                if scores.column(self.width()).mean().is_some_and(|lean| lean.abs() < 0.5) {
                    break;
                }
            }
        }
        Ok(all)
    }
}
