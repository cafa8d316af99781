//! A second look for fine detail.
//!
//! From long length scales, a search explains a quickly varying function as noise and stays there.
//! Only where the sites are dense, which takes few inputs, can shorter ones do better.

use super::plan::Plan;
use super::search::{Rung, SIGNIFICANT, Search};
use super::space::Candidate;
use crate::error::Result;
use crate::gp::kernel::{Factor, Parameter};
use crate::gp::likelihood::Direction;
use crate::numeric::optimize::{Objective, Patience};

/// Rough searches that end closer than this in -2 log L have found the same optimum.
pub const SAME_OPTIMUM: f64 = 2.0;
/// The log length scales that are tried, above the spacing of the sites: 2, 4 and 8 times it.
const ABOVE_SPACING: [f64; 3] = [0.7, 1.4, 2.1];
/// Unless the usual start is about three times the spacing, it has already looked closely.
const LEAST_ROOM: f64 = 1.2;
/// The log nugget of a closer look: too small to hide detail, and large enough to grow.
const QUIET_NUGGET: f64 = -10.0;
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
    let sites = &plan.observed.layout.sites;
    let mut values: Vec<f64> = (0..size).map(|site| sites[(site, factor.input)]).collect();
    values.sort_unstable_by(f64::total_cmp);
    let share = 2.0 * (values[3 * size / 4] - values[size / 4]) / factor.unit;
    // Evenly spread sites give 1, and a share of almost nothing is a single value.
    if factor.categorical || !(1e-6..0.3).contains(&share) { 0.0 } else { share.ln().round() }
}

impl Candidate {
    /// Whether the search left a nugget that matters, or errors of more than a few per cent.
    pub fn leaves_detail(&self, size: usize) -> bool {
        // A site that is predicted with an sd of 3% adds log(2 pi 0.03^2) + 1, about -4.
        self.value > -4.0 * size as f64 || self.hyper(size).nugget > 1e-8
    }

    /// A better optimum, if there is one, at which a kernel's second part takes over from the
    /// nugget. Close runs that agree on a narrow peak show that it is no noise.
    pub fn peaks_for_noise(&self, search: &Search, size: usize) -> Result<Option<Self>> {
        /// The logs of the second part's length scales over the first's that are tried.
        const RATIOS: [f64; 3] = [-3.0, -4.5, -6.0];
        let (directions, nugget) = (&self.space.directions, self.hyper(size).nugget);
        let balance =
            directions.iter().position(|own| *own == Direction::Kernel(vec![Parameter::Balance]));
        let Some(balance) = balance.filter(|_| search.plan.nugget_is_optional() && nugget > 1e-8)
        else {
            return Ok(None);
        };
        let mut best = self.clone();
        for ratio in RATIOS {
            let mut trial = self.clone();
            for (place, x) in [(balance - 1, ratio), (balance, nugget.ln())] {
                trial.x[place] =
                    x.clamp(self.space.bounds[place].low, self.space.bounds[place].high);
            }
            trial.move_nugget(nugget.ln() - 4.0);
            let trial = search.descend(trial, Rung::Sites(size), Patience::NONE)?;
            best = if trial.value < best.value { trial } else { best };
        }
        let is_better = best.value < self.value - SAME_OPTIMUM;
        is_better.then(|| search.descend(best, Rung::Sites(size), Patience::ROUGH)).transpose()
    }

    /// An optimum about as good, if there is one, at which a nugget takes over from the input that
    /// has by far the shortest length scale. An inert input at such a scale can pass for noise.
    pub fn noise_for_an_input(&self, search: &Search, size: usize) -> Result<Option<Self>> {
        /// The log of how many times shorter than the next it must be.
        const FAR: f64 = 1.2;
        let (inputs, parts) = (search.plan.factors.len(), self.hyper(size).kernel.parts);
        let mut order = Vec::from_iter(0..inputs);
        order.sort_by(|&a, &b| self.x[a].total_cmp(&self.x[b]));
        // What the best of so many inert inputs gains by chance, with a length and a share. Among
        // few sites a real effect may gain no more.
        let chance = 2.0 * (SIGNIFICANT + (inputs as f64).ln());
        let is_apt = size as f64 > 10.0 * chance
            && !search.plan.nugget_is_precision()
            && self.space.has_nugget()
            && parts.len() > 1
            && inputs > 2;
        if !is_apt || self.x[order[1]] - self.x[order[0]] < FAR || !self.leaves_detail(size) {
            return Ok(None);
        }
        let mut trial = self.clone();
        trial.x[order[0]] = (self.x[order[inputs - 1]] + 1.0).min(self.space.bounds[order[0]].high);
        trial.raise_nugget((parts[0].weight.min(parts[1].weight) / 4.0).ln());
        let trial = search.descend(trial, Rung::Sites(size), Patience::NONE)?;
        // A real effect is missed at most sites, and no search makes up for that.
        if trial.value > self.value + size as f64 / 2.0 {
            return Ok(None);
        }
        let trial = search.descend(trial, Rung::Sites(size), Patience::ROUGH)?;
        Ok((trial.value < self.value + chance).then_some(trial))
    }

    /// The optimum near the best of some short length scales, if its objective is under `to_beat`.
    /// The log length scales are this start's first coordinates.
    pub fn look_closer(
        mut self,
        search: &Search,
        size: usize,
        to_beat: f64,
    ) -> Result<Option<Self>> {
        let plan = search.plan;
        let inputs = plan.length_bounds.as_ref().map_or(0, Vec::len);
        let offsets: Vec<f64> =
            plan.factors[..inputs].iter().map(|factor| crowding(plan, factor, size)).collect();
        let (middle, spacing) = (middle_level(inputs), spacing_level(inputs, size));
        if inputs == 0
            || middle - spacing - offsets.iter().copied().fold(0.0, f64::min) < LEAST_ROOM
        {
            return Ok(None);
        }
        if self.space.has_nugget() && !plan.nugget_is_precision() {
            *self.x.last_mut().expect("the nugget is a coordinate") = QUIET_NUGGET;
        }
        let mut surface = search.surface(&self, size)?;
        let mut best = (f64::INFINITY, self.x.clone());
        for level in ABOVE_SPACING.map(|above| spacing + above) {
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
        let found = search.descend(self, Rung::Sites(size), Patience::ROUGH)?;
        Ok((found.value < to_beat - SAME_OPTIMUM).then_some(found))
    }
}
