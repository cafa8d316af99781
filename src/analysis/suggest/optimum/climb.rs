//! Climbing the worth from one point of the region to the nearest peak.
//!
//! A well-modelled constraint makes the worth a cliff, along whose edge the peak lies. As in a
//! barrier method, the cliff is first blurred and then sharpened by steps. The curvature of each
//! log Phi(z) in its own z is exact (Gauss-Newton), and only the rest is learnt (BFGS).

use super::worth::{Chance, Local, Worth};
use crate::error::Result;
use crate::inputs::Region;
use crate::inputs::normal::normal_log_cdf;
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::{Bound, Objective, Patience, Secant, minimize};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::Array1;

/// The sd that is added to every output at each step, in latent units. It is also that of a
/// constraint on the inputs, as a share of its reach.
const BLURS: [f64; 5] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6];

/// The negated log worth over the cube.
struct Climb<'a> {
    worth: &'a Worth<'a>,
    region: &'a Region,
    /// That of the outputs, and that of the constraints on the inputs.
    blurs: (f64, f64),
    /// At the last point that was valued.
    latest: Option<Local>,
    /// The last point that was accepted.
    previous: Option<(Vec<f64>, Local)>,
    /// What has been learnt of the curvature.
    learnt: Option<Matrix>,
}

/// The gradient of the negated log worth, with the rates of the chances that are given.
fn gradient(local: &Local, rates: &[f64]) -> Vec<f64> {
    let mut sum = Vec::from_iter(local.gradient.iter().map(|slope| -slope));
    for (chance, rate) in local.chances.iter().zip(rates) {
        add_scaled(&mut sum, -chance.power * rate, &chance.slopes);
    }
    sum
}

impl Objective for Climb<'_> {
    fn value(&mut self, u: &[f64]) -> Result<Option<f64>> {
        let region = self.region;
        let x = Array1::from_shape_fn(u.len(), |k| region.value(k, u[k]));
        let mut local = self.worth.local(x.view(), self.blurs.0)?;
        for one in region.constraints() {
            let sd = (self.blurs.1 * one.reach(region)).max(1e-300);
            for (side, bound) in [(-1.0, one.low), (1.0, one.high)] {
                let (z, mut slopes) = (side * (bound - one.at(x.view())) / sd, vec![0.0; u.len()]);
                one.terms.iter().for_each(|&(k, a)| slopes[k] = -side * a / sd);
                local.chances.extend(bound.is_finite().then_some(Chance { z, slopes, power: 1.0 }));
                if z < 6.0 {
                    local.sharpest = 0.0;
                }
            }
        }
        for (k, &u) in u.iter().enumerate() {
            let chain = region.slope(k, u);
            local.gradient[k] *= chain;
            local.chances.iter_mut().for_each(|chance| chance.slopes[k] *= chain);
        }
        let chances = local.chances.iter().map(|one| one.power * normal_log_cdf(one.z).0);
        let score = local.gain + chances.sum::<f64>();
        self.latest = Some(local);
        Ok(score.is_finite().then_some(-score))
    }

    fn model(&mut self, u: &[f64]) -> Result<(Vec<f64>, Matrix)> {
        let local = self.latest.take().expect("the point has been valued");
        let rates = Vec::from_iter(local.chances.iter().map(|one| normal_log_cdf(one.z).1));
        let now = gradient(&local, &rates);
        let mut learnt = match self.learnt.take() {
            Some(learnt) => learnt,
            None => {
                let steepness = dot(&local.gradient, &local.gradient).sqrt().max(1e-6);
                Matrix::from_fn(u.len(), u.len(), |i, j| f64::from(i == j) * 30.0 * steepness)?
            }
        };
        if let Some((before, earlier)) = self.previous.take() {
            let step = u.iter().zip(before).map(|(now, before)| now - before).collect();
            Secant { step, gradient: gradient(&earlier, &rates) }.correct(&now, &mut learnt);
        }
        let mut curvature = Matrix::from_view(learnt.view())?;
        for (Chance { z, slopes, power }, rate) in local.chances.iter().zip(rates) {
            let bend = if *z < -1e3 { 1.0 } else { rate * (rate + z) };
            for (j, slope) in slopes.iter().enumerate().filter(|_| bend > 0.0) {
                add_scaled(curvature.column_mut(j), power * bend * slope, slopes);
            }
        }
        (self.previous, self.learnt) = (Some((u.to_vec(), local)), Some(learnt));
        Ok((now, curvature))
    }
}

/// The peak that lies uphill from a point. The region's discrete inputs stay as they are.
pub fn climb(worth: &Worth, region: &Region, start: &Array1<f64>) -> Result<Array1<f64>> {
    let mut u = Vec::from_iter(start.indexed_iter().map(|(k, &x)| region.coordinate(k, x)));
    let bounds = vec![Bound { low: 0.0, high: 1.0, stride: 0.1 }; u.len()];
    let mut climb =
        Climb { worth, region, blurs: (0.0, 0.0), latest: None, previous: None, learnt: None };
    let has_cliffs = !(worth.search.limits.is_empty() && region.constraints().is_empty());
    let mut step = if has_cliffs { 0 } else { BLURS.len() - 1 };
    loop {
        let (blur, is_last) = (BLURS[step], step + 1 == BLURS.len());
        let is_sharp = is_last || worth.search.limits.is_empty();
        (climb.blurs, climb.previous) = ((if is_sharp { 0.0 } else { blur }, blur), None);
        let patience = Patience { gain: if is_last { 1e-5 } else { 1e-3 }, steps: 60 };
        u = minimize(&mut climb, &u, &bounds, patience)?.map_or(u, |peak| peak.x);
        if is_last {
            return Ok(Array1::from_shape_fn(u.len(), |k| region.value(k, u[k])));
        }
        let is_blunt =
            climb.previous.as_ref().is_some_and(|(_, local)| local.sharpest > blur / 10.0);
        step = if is_blunt { BLURS.len() - 1 } else { step + 1 };
    }
}
