//! The points over which variance is integrated: few, and drawn where it matters.
//!
//! The integral of interest(x) variance(x) is estimated by priority sampling (Duffield, Lund and
//! Thorup 2007) from a quasi-random survey. For accuracy the interest is 1. For a contour it is
//! the density of the output at the threshold over its sd, since the share of the region that is
//! misclassified grows with the sd along the contour.

use super::chooser::{Chooser, moments};
use super::criterion::Gain;
use crate::analysis::propagate::doubtful_points;
use crate::data::zeros;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::numeric::statistics::ranking;
use crate::surrogate::{Block, Gradients, Surrogate};
use ndarray::{Array2, ArrayViewMut1, Axis};

/// A point that is left one part in so many of the widened band from its place counts half: the
/// contour is not where it is.
const STRAY: f64 = 5.0;
/// The points that are kept. Their covariance with a pool is then a few tens of megabytes at most.
const KEPT: usize = 768;
/// The most points in the survey for accuracy. A contour, being thin, gets twice as many.
const SURVEYED: usize = 8192;
/// The operations after which a survey is cut short.
const SURVEY_WORK: f64 = 5e10;

/// Points of the region, and the weight of each one's variance.
pub struct Reference {
    /// A row for each point.
    pub points: Array2<f64>,
    /// The weights, up to a common factor.
    pub weights: Vec<f64>,
}

/// [`KEPT`] of the points of a survey, drawn in proportion to interest times variance, each with
/// its interest over its chance of being drawn.
fn draw(
    interest: &[f64],
    variances: &[f64],
    luck: impl Fn(usize) -> f64,
) -> (Vec<usize>, Vec<f64>) {
    let priority = |i: usize| interest[i] * variances[i] / luck(i);
    let mut kept = ranking(&Vec::from_iter((0..interest.len()).map(priority)));
    let bar = priority(kept[KEPT]);
    kept.truncate(KEPT);
    let weights = kept.iter().map(|&i| interest[i].max(bar / variances[i])).collect();
    (kept, weights)
}

impl Chooser<'_> {
    /// Moves a row of the cube by Newton's method to where the mean is `target`, unless it
    /// does not get halfway there. Returns the gap that is left.
    fn slide(
        &self,
        surrogate: &dyn Surrogate,
        mut row: ArrayViewMut1<f64>,
        target: f64,
    ) -> Result<f64> {
        /// Enough for Newton's method from the edge of the band, where the mean is nearly a plane.
        const STEPS: usize = 4;
        /// The longest step in any input, which keeps a flat spot from throwing the point away.
        const STRIDE: f64 = 0.1;
        let (mut u, mut left) = (row.to_owned(), f64::INFINITY);
        let (mut mean, mut gradient) = ([0.0], zeros(1, u.len())?);
        for _ in 0..STEPS {
            let point = self.region.points(u.view().insert_axis(Axis(0)));
            let gradients = Gradients { mean: Some(gradient.view_mut()), sd: None };
            let block = Block { mean: Some(&mut mean), gradients, ..Block::at(point.view()) };
            surrogate.moments(self.exec, false, block)?;
            let gap = mean[0] - target;
            if gap.abs() < left / 2.0 {
                left = gap.abs();
                row.assign(&u);
            }
            gradient
                .iter_mut()
                .enumerate()
                .for_each(|(k, slope)| *slope *= self.region.slope(k, u[k]));
            let rate = gap / gradient.fold(0.0, |sum, slope| sum + slope * slope).max(1e-200);
            for (u, slope) in u.iter_mut().zip(&gradient) {
                *u = (*u - (rate * slope).clamp(-STRIDE, STRIDE)).clamp(0.0, 1.0);
            }
        }
        Ok(left)
    }

    /// The reference points of the goal, for one output or for the sum of several.
    pub(super) fn reference(
        &self,
        surrogates: &[&dyn Surrogate],
        sequence: Sequence,
    ) -> Result<Reference> {
        let (first, inputs) = (surrogates[0], self.region.inputs());
        if let (Gain::Crossing(level), true) = (self.gain, self.seeks_probability) {
            let seed = sequence.unit(0, 0).to_bits();
            let (points, weights) =
                doubtful_points(self.exec, (first, self.law), level, (KEPT, seed))?;
            return Ok(Reference { points, weights });
        }
        let each = surrogates.len() as f64 * first.work(true);
        let most = if matches!(self.gain, Gain::Crossing(_)) { 2 * SURVEYED } else { SURVEYED };
        let count = ((SURVEY_WORK / each) as usize).clamp(2 * KEPT, most);
        let survey = match self.law.is_independent() {
            true => self.region.scatter(self.exec, sequence, count, 0.0)?,
            false => self.region.draw(self.exec, self.law, sequence, count)?,
        };
        // Where runs fail, the output has no value to be accurate about.
        let logs = self.log_weights(survey.view())?;
        let most = logs.iter().copied().fold(f64::MIN, f64::max);
        let success = Vec::from_iter(logs.iter().map(|log| (log - most).max(-200.0).exp()));
        let luck = |i| sequence.unit(i, inputs);
        let (mut means, mut variances) = (vec![0.0; count], vec![0.0; count]);
        for &surrogate in surrogates {
            let least = surrogate.resolution();
            for (i, (mean, sd)) in
                moments(self.exec, surrogate, survey.view())?.into_iter().enumerate()
            {
                (means[i], variances[i]) = (mean, variances[i] + sd * sd + least);
            }
        }
        let Gain::Crossing(level) = self.gain else {
            let (kept, weights) = draw(&success, &variances, luck);
            return Ok(Reference { points: survey.select(Axis(0), &kept), weights });
        };

        // The band of doubt may be too thin to hold enough of the survey. It is widened until
        // two of its sds hold enough, and the points that are drawn then slide back into it.
        let distance = |i: usize| (means[i] - level).abs() / (success[i] * variances[i]).sqrt();
        let distances: Vec<f64> = (0..count).map(distance).collect();
        let widening = (distances[ranking(&distances)[count - KEPT]] / 2.0).max(1.0);
        let interest =
            |i: usize| success[i] * (-0.5 * (distances[i] / widening).powi(2)).exp() / variances[i];
        let (kept, mut weights) = draw(&Vec::from_iter((0..count).map(interest)), &variances, luck);
        if !self.law.is_independent() {
            // A slide would take the points off the law.
            return Ok(Reference { points: survey.select(Axis(0), &kept), weights });
        }
        let mut cube = self.region.coordinates(survey.select(Axis(0), &kept).view());
        for ((row, &i), weight) in cube.outer_iter_mut().zip(&kept).zip(&mut weights) {
            let left = self.slide(first, row, level + (means[i] - level) / widening)?;
            *weight /= 1.0 + (STRAY * left / widening).powi(2) / variances[i];
        }
        let mut points = self.region.points(cube.view());
        self.region.settle_all(self.exec, &mut points)?;
        Ok(Reference { points, weights })
    }
}
