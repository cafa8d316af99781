//! A second look for fine detail.
//!
//! From long length scales, a search explains a quickly varying function as noise and stays there.
//! Only where the sites are dense, which takes few inputs, can shorter ones do better.

use super::plan::Plan;
use super::search::{Candidate, Surface};
use crate::error::Result;
use crate::gp::Variance;
use crate::gp::kernel::Factor;
use crate::numeric::exec::Exec;
use crate::numeric::optimize::{Objective, Patience};

/// Up to so many sites, a search from the short length scales is made whatever they promise.
const CHEAP: usize = 400;

/// The log length scale, in ranges, at which two random points are moderately correlated.
pub fn middle_level(inputs: usize) -> f64 {
    0.5 * (inputs.max(1) as f64).ln() - 1.0
}

/// The log length scale under which even neighbouring sites are uncorrelated.
pub fn spacing_level(inputs: usize, sites: usize) -> f64 {
    middle_level(inputs) - (sites as f64).ln() / inputs.max(1) as f64
}

/// The log of the share of an input's range that most sites lie in, if it is a small one.
fn crowding(plan: &Plan, factor: &Factor, size: usize) -> f64 {
    let sites = &plan.observed.runs.sites;
    let mut values: Vec<f64> = (0..size).map(|site| sites[(site, factor.input)]).collect();
    values.sort_unstable_by(f64::total_cmp);
    let share = 2.0 * (values[3 * size / 4] - values[size / 4]) / factor.unit;
    if factor.categorical || !(1e-6..0.3).contains(&share) { 0.0 } else { share.ln().round() }
}

impl Candidate {
    /// Whether the search left a nugget that matters, or errors of more than a few per cent.
    pub fn leaves_detail(&self, size: usize) -> bool {
        self.value > -4.0 * size as f64 || self.space.hyper(&self.x, size).nugget > 1e-8
    }

    /// The optimum near the best of some short length scales, if its objective is under `to_beat`.
    /// The log length scales are this start's first coordinates.
    pub fn look_closer(
        mut self,
        exec: &Exec,
        plan: &Plan,
        size: usize,
        to_beat: f64,
    ) -> Result<Option<Self>> {
        let inputs = plan.length_bounds.as_ref().map_or(0, Vec::len);
        let offsets: Vec<f64> =
            plan.factors[..inputs].iter().map(|factor| crowding(plan, factor, size)).collect();
        let (middle, spacing) = (middle_level(inputs), spacing_level(inputs, size));
        if inputs == 0 || middle - spacing - offsets.iter().copied().fold(0.0, f64::min) < 1.2 {
            return Ok(None);
        }
        if self.space.has_nugget() && plan.observed.variance != Variance::InverseNugget {
            *self.x.last_mut().expect("the nugget is a coordinate") = -10.0;
        }
        let mut surface = Surface::new(exec, self.problem(plan, size), &self.space)?;
        let mut best = (f64::INFINITY, self.x.clone());
        for level in [0.7, 1.4, 2.1].map(|above| spacing + above) {
            let mut x = self.x.clone();
            for ((x, offset), bound) in x.iter_mut().zip(&offsets).zip(&self.space.bounds) {
                *x = (level + offset).clamp(bound.low, bound.high);
            }
            match surface.value(&x)? {
                Some(value) if value < best.0 => best = (value, x),
                _ => break,
            }
        }
        drop(surface);
        (self.value, self.x) = best;
        if size > CHEAP && self.value >= to_beat {
            return Ok(None);
        }
        let found = self.descend(exec, plan, size, Patience::ROUGH)?;
        Ok((found.value < to_beat - 2.0).then_some(found))
    }
}
