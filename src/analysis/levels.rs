//! The choice of a run's level of fidelity: the one that lowers the finest level's variance most for
//! its cost.

use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Block, Surrogate};
use ndarray::{ArrayView1, ArrayView2, Axis};
use std::sync::Arc;

/// The finest level's surrogates, given the runs that have been chosen so far.
pub struct Ladder<'a> {
    exec: &'a Exec<'a>,
    /// Each with the weight of its latent variance.
    surrogates: Vec<(f64, Arc<dyn Surrogate>)>,
    /// The cost of a run at each level, from the coarsest.
    costs: &'a [f64],
}

impl<'a> Ladder<'a> {
    /// That of some emulators that have hyperparameters. The scores of a basis count in their own
    /// units, which they share, and outputs each in its latent one.
    pub fn new(
        exec: &'a Exec<'a>,
        emulators: &[&Emulator],
        are_scores: bool,
        costs: &'a [f64],
    ) -> Self {
        let weigh = |one: &&Emulator| {
            (if are_scores { one.response.scale.powi(2) } else { 1.0 }, one.surrogate.clone())
        };
        Self { exec, surrogates: emulators.iter().map(weigh).collect(), costs }
    }

    /// The variance that a run at a level can lower, summed over some points.
    fn variance(&self, points: ArrayView2<f64>, level: usize) -> Result<f64> {
        let (mut sds, mut sum) = (vec![0.0; points.nrows()], 0.0);
        for (weight, surrogate) in &self.surrogates {
            if level + 1 == self.costs.len() {
                surrogate.moments(
                    self.exec,
                    false,
                    Block { sd: Some(&mut sds), ..Block::at(points.view()) },
                )?;
                sum += weight * sds.iter().map(|sd| sd * sd).sum::<f64>();
            } else {
                sum += weight * surrogate.variance_within_links(self.exec, points)?;
            }
        }
        Ok(sum)
    }

    /// The same after a run at a level.
    pub fn after(&self, level: usize, x: ArrayView1<f64>) -> Result<Self> {
        let depth = self.costs.len() - 1 - level;
        let tell = |(weight, one): &(f64, Arc<dyn Surrogate>)| {
            Ok((*weight, one.with_pending_below(self.exec, depth, x.insert_axis(Axis(0)))?))
        };
        let work = self.surrogates.iter().map(|one| 100.0 * one.1.work(true)).sum();
        Ok(Self { surrogates: self.exec.map(work, &self.surrogates, tell)?, ..*self })
    }

    /// Takes the best of a run at each level, by the variance at some points, and returns its level.
    /// If none lowers that, it is the finest.
    pub fn choose(&mut self, runs: &[ArrayView1<f64>], judged: ArrayView2<f64>) -> Result<usize> {
        let mut best = None::<(f64, usize, Self)>;
        for (level, x) in runs.iter().enumerate().rev() {
            let after = self.after(level, x.view())?;
            let worth = (self.variance(judged, level)? - after.variance(judged, level)?).max(0.0)
                / self.costs[level];
            if best.as_ref().is_none_or(|best| worth > best.0) {
                best = Some((worth, level, after));
            }
        }
        let (_, level, after) = best.expect("there is a level");
        *self = after;
        Ok(level)
    }
}
