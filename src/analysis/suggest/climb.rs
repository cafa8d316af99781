//! Climbing a criterion from one point of the region to the nearest peak.

use super::criterion::Criterion;
use crate::data::zeros;
use crate::error::Result;
use crate::inputs::Region;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::{Bound, Objective, Patience, Secant, minimize};
use crate::numeric::simd::dot;
use crate::surrogate::{Block, Gradients, Surrogate};
use ndarray::{Axis, aview1};

/// The negated score over the cube, with its curvature learnt from its gradients (BFGS).
struct Climb<'a> {
    exec: &'a Exec<'a>,
    surrogate: &'a dyn Surrogate,
    region: &'a Region,
    criterion: Criterion,
    /// At the last point that was valued.
    gradient: Vec<f64>,
    /// The last point that was accepted, and the gradient there.
    previous: Option<(Vec<f64>, Vec<f64>)>,
    curvature: Matrix,
}

impl Objective for Climb<'_> {
    fn value(&mut self, u: &[f64]) -> Result<Option<f64>> {
        let point = self.region.points(aview1(u).insert_axis(Axis(0)));
        let (mut mean, mut sd) = ([0.0], [0.0]);
        let (mut of_mean, mut of_sd) = (zeros(1, u.len())?, zeros(1, u.len())?);
        let gradients = Gradients { mean: Some(of_mean.view_mut()), sd: Some(of_sd.view_mut()) };
        let block =
            Block { points: point.view(), mean: Some(&mut mean), sd: Some(&mut sd), gradients };
        self.surrogate.moments(self.exec, false, block)?;
        let (score, [by_mean, by_sd]) = self.criterion.score(mean[0], sd[0]);
        for (k, slope) in self.gradient.iter_mut().enumerate() {
            let along = by_mean * of_mean[(0, k)] + by_sd * of_sd[(0, k)];
            *slope = -along * self.region.slope(k, u[k]);
        }
        Ok(score.is_finite().then_some(-score))
    }

    fn model(&mut self, u: &[f64]) -> Result<(Vec<f64>, Matrix)> {
        let (count, curvature) = (u.len(), &mut self.curvature);
        if let Some((before, gradient)) = self.previous.take() {
            let step = u.iter().zip(before).map(|(now, before)| now - before).collect();
            Secant { step, gradient }.correct(&self.gradient, curvature);
        } else {
            let steepness = dot(&self.gradient, &self.gradient).sqrt().max(1e-6);
            (0..count).for_each(|k| curvature[(k, k)] = 30.0 * steepness);
        }
        self.previous = Some((u.to_vec(), self.gradient.clone()));
        Ok((self.gradient.clone(), Matrix::from_view(curvature.view())?))
    }
}

/// The coordinates of the peak that lies uphill from `start`. Discrete inputs stay as they are.
pub fn climb(
    exec: &Exec,
    (surrogate, criterion): (&dyn Surrogate, Criterion),
    region: &Region,
    start: Vec<f64>,
) -> Result<Vec<f64>> {
    let inputs = start.len();
    let (gradient, curvature) = (vec![0.0; inputs], Matrix::zeros(inputs, inputs)?);
    let mut climb =
        Climb { exec, surrogate, region, criterion, gradient, previous: None, curvature };
    let bounds = vec![Bound { low: 0.0, high: 1.0, stride: 0.1 }; inputs];
    let peak = minimize(&mut climb, &start, &bounds, Patience { gain: 1e-5, steps: 60 })?;
    Ok(peak.map_or(start, |peak| peak.x))
}
