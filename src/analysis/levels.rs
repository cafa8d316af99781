//! The choice of a run's level of fidelity: the one that lowers the finest level's variance most for
//! its cost.

use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Block, Kind, Surrogate};
use ndarray::{ArrayView1, ArrayView2, Axis};
use std::sync::Arc;

/// A surrogate as it would be after a run so many levels below its own.
fn told(
    exec: &Exec,
    surrogate: &Arc<dyn Surrogate>,
    depth: usize,
    x: ArrayView1<f64>,
) -> Result<Arc<dyn Surrogate>> {
    Ok(match (depth, surrogate.kind()) {
        (0, _) => surrogate.with_pending(exec, x.insert_axis(Axis(0)))?.into(),
        (_, Kind::Linked(linked)) => {
            Arc::new(linked.over(exec, told(exec, &linked.coarse.surrogate, depth - 1, x)?)?)
        }
        _ => surrogate.clone(),
    })
}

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

    /// The variance, summed over some points. A coarser run cannot show which link is right, so for
    /// one the spread between the links is left out.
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
            } else if let Kind::Linked(linked) = surrogate.kind() {
                for (link, own) in linked.links().zip(linked.each(self.exec, points)?) {
                    sum += weight * link.weight * own.iter().map(|one| one.1).sum::<f64>();
                }
            }
        }
        Ok(sum)
    }

    /// The same after a run at a level.
    pub fn after(&self, level: usize, x: ArrayView1<f64>) -> Result<Self> {
        let depth = self.costs.len() - 1 - level;
        let tell = |(weight, one): &(f64, _)| Ok((*weight, told(self.exec, one, depth, x)?));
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
