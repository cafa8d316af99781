//! What every way of choosing runs shares: what is sought, and what has been chosen.

use super::criterion::Gain;
use super::rounds::settled_sites;
use super::taken::Taken;
use crate::analysis::failure::Classifier;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::inputs::normal::normal_log_cdf;
use crate::inputs::{Law, Region};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::try_zeros;
use crate::numeric::statistics::ranking;
use crate::surrogate::{Block, Surrogate};
use ndarray::{Array2, ArrayView1, ArrayView2};
use std::sync::Arc;

/// The power of the chance of success in the worth of a run. Where the gain rises in step with the
/// chance of failure, as towards an edge, a run then goes where that chance is 1 in `CAUTION + 1`.
/// With a power of 1, every other run would fail.
pub const CAUTION: f64 = 12.0;

/// The variance that is to be lowered, and where.
pub(super) struct Chooser<'a> {
    pub exec: &'a Exec<'a>,
    pub region: &'a Region,
    pub candidates: Option<Array2<f64>>,
    pub gain: Gain,
    /// What weighs the region.
    pub law: &'a Law,
    /// Whether a contour matters only for the probability beyond it, however far out that lies.
    pub seeks_probability: bool,
    /// The model of where runs fail, if any have.
    pub classifier: Option<Arc<Classifier>>,
}

/// The runs that have been chosen, and the points that they rule out.
pub struct Choices {
    pub points: Array2<f64>,
    pub rows: Vec<usize>,
    taken: Taken,
    /// The runs that failed, which are never repeated.
    failed: Array2<f64>,
    /// How many had been chosen when repeats were last allowed.
    reopened: Option<usize>,
}

impl Choices {
    /// None yet, with the rows of some tables and the `failed` runs ruled out.
    pub fn new(region: &Region, [a, b]: [ArrayView2<f64>; 2], failed: Array2<f64>) -> Self {
        let taken = Taken::new(region, [a.view(), b.view(), failed.view()]);
        let points = Array2::zeros((0, region.inputs()));
        Self { points, rows: Vec::new(), taken, failed, reopened: None }
    }

    /// Allows repeats once no other point is left, if noise makes them useful.
    pub fn reopen(&mut self, region: &Region, targets: &[&Emulator], count: usize) -> Result<()> {
        let done = self.rows.len();
        ensure!(
            self.reopened != Some(done)
                && targets.iter().any(|target| target.surrogate.typical_noise() > 0.0),
            Input,
            "{count} runs are asked for, but only {done} of the possible points{} have not been run \
             and are not pending, and the model has no noise to make a repeat useful",
            if region.constraints().is_empty() { "" } else { " meet the constraints," }
        );
        self.taken = Taken::new(region, [settled_sites(targets, true).view(), self.failed.view()]);
        self.reopened = Some(done);
        Ok(())
    }

    /// Whether a run may be made at a point.
    pub fn allows(&self, region: &Region, point: ArrayView1<f64>) -> bool {
        !self.taken.has(point) && region.allows(point)
    }

    /// The row with the greatest score among those at which a run may be made.
    pub fn best(&self, region: &Region, points: &Array2<f64>, scores: &[f64]) -> Option<usize> {
        ranking(scores).into_iter().find(|&row| self.allows(region, points.row(row)))
    }

    /// Chooses a point, which is in the given row of the candidates if there are any.
    pub fn add(&mut self, point: ArrayView1<f64>, row: usize) {
        self.points.push_row(point).expect("the point has the model's columns");
        self.rows.push(row);
        self.taken.add(point);
    }
}

/// The mean and the sd of a surrogate's function at each point.
pub fn moments(
    exec: &Exec,
    surrogate: &dyn Surrogate,
    points: ArrayView2<f64>,
) -> Result<Vec<(f64, f64)>> {
    let (mut means, mut sds) = (try_zeros(points.nrows(), 1)?, try_zeros(points.nrows(), 1)?);
    let block = Block { mean: Some(&mut means), sd: Some(&mut sds), ..Block::at(points.view()) };
    surrogate.moments(exec, false, block)?;
    Ok(means.into_iter().zip(sds).collect())
}

/// The log of the chance that a run at each point does not fail.
pub fn log_successes(
    exec: &Exec,
    classifier: Option<&Classifier>,
    points: ArrayView2<f64>,
) -> Result<Vec<f64>> {
    let Some(classifier) = classifier else { return try_zeros(points.nrows(), 1) };
    let one = |i: usize| normal_log_cdf(-classifier.score(points.row(i), None)).0;
    let (work, parts) = (classifier.work() * points.nrows() as f64, blocks(points.nrows(), 64));
    Ok(exec.map(work, parts, |rows| Ok(Vec::from_iter(rows.map(one))))?.concat())
}
