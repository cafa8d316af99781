//! What every way of choosing runs shares: what is sought, and what has been chosen.

use super::criterion::{Criterion, Gain, ranking};
use crate::error::Result;
use crate::inputs::{Law, Region, Taken};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::surrogate::{Block, Surrogate};
use ndarray::{Array2, ArrayView1, ArrayView2};

/// What is sought, and where.
pub(super) struct Chooser<'a> {
    pub exec: &'a Exec<'a>,
    pub region: Region,
    pub candidates: Option<Array2<f64>>,
    pub gain: Gain,
    /// What weighs the region.
    pub law: Law,
    /// Whether a contour matters only for the probability beyond it, however far out that lies.
    pub seeks_probability: bool,
}

/// The runs that have been chosen, and the points that they rule out.
pub(super) struct Choices {
    pub points: Array2<f64>,
    pub rows: Vec<usize>,
    pub taken: Taken,
}

impl Choices {
    /// Whether no run has been chosen yet.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether a run may be made at a point.
    pub fn allows(&self, point: ArrayView1<f64>) -> bool {
        !self.taken.has(point)
    }

    /// The row with the greatest score among those at which a run may be made.
    pub fn best(&self, points: &Array2<f64>, scores: &[f64]) -> Option<usize> {
        ranking(scores).into_iter().find(|&row| self.allows(points.row(row)))
    }

    /// Chooses a point, which is in the given row of the candidates if there are any.
    pub fn add(&mut self, point: ArrayView1<f64>, row: usize) {
        self.points.push_row(point).expect("the point has the model's columns");
        self.rows.push(row);
        self.taken.add(point);
    }
}

impl Chooser<'_> {
    /// The function's mean and sd at each point.
    pub fn moments(
        &self,
        surrogate: &dyn Surrogate,
        points: ArrayView2<f64>,
    ) -> Result<Vec<(f64, f64)>> {
        let (mut means, mut sds) = (try_zeros(points.nrows(), 1)?, try_zeros(points.nrows(), 1)?);
        let block =
            Block { mean: Some(&mut means), sd: Some(&mut sds), ..Block::at(points.view()) };
        surrogate.moments(self.exec, false, block)?;
        Ok(means.into_iter().zip(sds).collect())
    }

    /// The score of each point.
    pub fn scores(
        &self,
        (surrogate, criterion): (&dyn Surrogate, Criterion),
        points: &Array2<f64>,
    ) -> Result<Vec<f64>> {
        let moments = self.moments(surrogate, points.view())?;
        Ok(moments.into_iter().map(|(mean, sd)| criterion.score(mean, sd).0).collect())
    }
}
