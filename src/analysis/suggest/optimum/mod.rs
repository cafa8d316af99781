//! The search for the best runs: one objective or several, within bounds, and away from failures.

mod aims;
mod climb;
mod explore;
mod fill;
mod front;
mod improvement;
mod peak;
mod rivals;
mod standing;
mod targets;
mod worth;

use super::chooser::{Choices, log_successes, moments};
use crate::analysis::failure::Classifier;
use crate::data::Runs;
use crate::error::Result;
use crate::inputs::Region;
use crate::inputs::normal::normal_cdf;
use crate::numeric::exec::Exec;
use crate::surrogate::Surrogate;
pub use aims::{Aim, aims};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
pub use standing::Record;
use std::sync::Arc;
pub use targets::{Target, targets};

/// What a search expects of the runs that it chose, and where it stood before them.
#[derive(Clone, Debug)]
pub struct Outlook {
    /// The objectives, and then the outputs that only have bounds.
    pub aims: Vec<Aim>,
    /// The runs so far.
    pub record: Record,
    /// The most that any one run is expected to gain, in the objective's units or in hypervolume.
    pub gain: f64,
    /// Whether each chosen run is to look elsewhere, rather than for the gain that it promises.
    pub exploring: Vec<bool>,
    /// The chance that each meets the bounds.
    pub feasibility: Vec<f64>,
    /// The rows that were taken for penalties.
    pub penalised: Vec<usize>,
}

/// What is sought, and where.
pub struct Search<'a> {
    exec: &'a Exec<'a>,
    runs: &'a Runs,
    region: &'a Region,
    /// The region, with its ordered discrete inputs made continuous.
    relaxed: Region,
    candidates: Option<&'a Array2<f64>>,
    /// The objectives first.
    targets: &'a [Target<'a>],
    /// For each target, the share of its sd that is believed, and the sd of rounding.
    trusts: Vec<f64>,
    floors: Vec<f64>,
    /// Each target, side and latent bound that the improvement does not already allow for.
    limits: Vec<(usize, f64, f64)>,
    /// The rising rows that failed or were penalised, and the model of where that happens.
    failed: &'a [usize],
    classifier: Option<Arc<Classifier>>,
}

/// The share of its sd under which a surrogate's optimum is sought.
///
/// Calibration widens the sd until it covers the worst of the region, and even the likelihood's own
/// overstates the error among close runs. A search that believed either would be slow to settle, and
/// it explores by other means.
fn trust(surrogate: &dyn Surrogate) -> f64 {
    let widening = surrogate.widening();
    if widening == 1.0 { 1.0 } else { 0.5 / widening.sqrt().max(1.0) }
}

impl<'a> Search<'a> {
    /// A search of a region, or of some candidates.
    pub fn new(
        exec: &'a Exec<'a>,
        targets: &'a [Target<'a>],
        (region, candidates): (&'a Region, Option<&'a Array2<f64>>),
        (failed, classifier): (&'a [usize], Option<Arc<Classifier>>),
    ) -> Result<Self> {
        let runs = &*targets[0].original.runs;
        let surrogates = || targets.iter().map(|target| &*target.emulator().surrogate);
        let floor = |surrogate: &dyn Surrogate| trust(surrogate) * surrogate.resolution().sqrt();
        let mut limits = Vec::new();
        for (j, target) in targets.iter().enumerate() {
            let sides = [-1.0, 1.0].into_iter().zip(target.bounds);
            let own = sides.filter(|&(side, bound)| bound.is_finite() && side != -target.aim.sign);
            limits.extend(own.map(|(side, bound)| (j, side, bound)));
        }
        Ok(Self {
            relaxed: region.relaxed()?,
            trusts: surrogates().map(trust).collect(),
            floors: surrogates().map(floor).collect(),
            exec,
            runs,
            region,
            candidates,
            targets,
            limits,
            failed,
            classifier,
        })
    }

    fn objectives(&self) -> &[Target<'a>] {
        &self.targets[..self.targets.partition_point(|target| target.aim.is_objective())]
    }

    /// For each point, the latent mean of each target.
    fn means(&self, points: ArrayView2<f64>) -> Result<Vec<Vec<f64>>> {
        if points.nrows() == 0 {
            return Ok(Vec::new());
        }
        let each = self.targets.iter().map(|one| one.emulator().surrogate.means(self.exec, points));
        let each = each.collect::<Result<Vec<_>>>()?;
        Ok((0..points.nrows()).map(|i| each.iter().map(|means| means[i]).collect()).collect())
    }

    /// The objectives among the latent values of the targets, each made better when greater.
    fn signed(&self, latents: &[f64]) -> Vec<f64> {
        self.objectives()
            .iter()
            .zip(latents)
            .map(|(target, value)| target.aim.sign * value)
            .collect()
    }

    /// Whether latent values of the targets meet their bounds.
    fn is_feasible(&self, latents: &[f64]) -> bool {
        self.targets
            .iter()
            .zip(latents)
            .all(|(own, value)| (own.bounds[0]..=own.bounds[1]).contains(value))
    }

    /// The log of the chance that a run at each point neither fails nor is penalised.
    fn log_successes(&self, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        log_successes(self.exec, self.classifier.as_deref(), points)
    }

    /// Whether a run at a point is likelier to succeed than to fail.
    fn is_safe(&self, point: ArrayView1<f64>) -> Result<bool> {
        Ok(self.log_successes(point.insert_axis(ndarray::Axis(0)))?[0].exp() > 0.5)
    }

    /// The chance that a run at each point meets all the bounds, by the models' full sds.
    fn feasibility(&self, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut chances = vec![1.0; points.nrows()];
        for target in self.targets.iter().filter(|_| points.nrows() > 0) {
            let each = moments(self.exec, &*target.emulator().surrogate, points)?;
            for (chance, (mean, sd)) in chances.iter_mut().zip(each) {
                let [low, high] =
                    target.bounds.map(|end| normal_cdf((end - mean) / sd.max(1e-100)));
                *chance *= high - low;
            }
        }
        Ok(chances)
    }

    /// Starts the batch beside any run that the fit set aside for being too good, as the first in
    /// a narrow well is. If the new run bears it out, both count. A value that several runs share
    /// is a sentinel.
    fn check_set_aside(&self, record: &Record, count: usize, choices: &mut Choices) {
        /// The step, as a share of the way to the best of the other runs.
        const STEP: f64 = 1e-3;
        let runs = self.runs;
        for Target { aim, original, .. } in
            self.objectives().iter().filter(|_| self.candidates.is_none())
        {
            let (y, sign) = (runs.y.column(aim.output), aim.sign);
            let best =
                record.best_rows.iter().max_by(|&&a, &&b| (sign * y[a]).total_cmp(&(sign * y[b])));
            let Some(&best) = best else { return };
            for &row in &original.omitted.outliers {
                let step = |k: usize| STEP * (runs.x[(best, k)] - runs.x[(row, k)]);
                let mut point =
                    Array1::from_shape_fn(runs.inputs.len(), |k| runs.x[(row, k)] + step(k));
                let is_beside = |x: ArrayView1<f64>| {
                    (0..x.len()).all(|k| {
                        (x[k] - runs.x[(row, k)]).abs() <= 10.0 * STEP * runs.inputs[k].unit()
                    })
                };
                let is_like = |other: usize| {
                    other != row && (y[other] == y[row] || is_beside(runs.x.row(other)))
                };
                let is_open = choices.rows.len() < count
                    && self.region.settle(point.view_mut())
                    && self.region.contains(point.view())
                    && choices.allows(self.region, point.view());
                if sign * (y[row] - original.mean(runs.x.row(row))) > 0.0
                    && is_open
                    && !(0..y.len()).any(is_like)
                {
                    choices.add(point.view(), row);
                }
            }
        }
    }
}
