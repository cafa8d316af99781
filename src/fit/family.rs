//! The families of models that the default fit chooses among, with their priors.
//!
//! A rich family is a sum of two product kernels with the same warps and proportional length
//! scales. A part with shares can be nearly additive; the plain part beside it takes up the
//! interactions. A plain family has one part, and only length scales to find.

use super::detail::middle_level;
use super::prior::Belief;
use super::search::Search;
use super::space::{Candidate, Space};
use crate::error::Result;
use crate::gp::kernel::{Form, Kernel, Parameter, Part, Profile, Profile::*};
use crate::gp::trend::{Trend, terms_in};
use crate::surrogate::Family;

/// The fewest distinct values of an input that can show a warp, or tell a quadratic from the rest.
const ENOUGH_VALUES: usize = 6;
/// The range of a log length scale, unless the user bounds it. An inert input needs the top of it.
const LOG_LENGTHS: (f64, f64) = (-9.0, 11.5);
/// The most inputs that are rotated, and terms of a quadratic trend. Past these, each prediction
/// would spend longer on them than on the runs.
const MOST_TURNED: usize = 32;
const MOST_TERMS: usize = 128;

/// What a family is made of.
#[derive(Clone, Copy)]
struct Recipe {
    /// The profile of the part that sets the length scales, and of any that follows it.
    profiles: &'static [Profile],
    form: Form,
    /// The part that has shares, and the prior mean of their logits.
    shares: Option<(usize, f64)>,
    /// The prior standard deviation of a warp, if it has warps.
    warp_sd: Option<f64>,
    /// The degree of its trend, where the user has not said and there are runs enough.
    degree: u32,
}

impl Recipe {
    fn of(family: Family) -> Self {
        let plain = |profiles| Self {
            profiles,
            form: Form::Product,
            shares: None,
            warp_sd: None,
            degree: 0,
        };
        let smooth = Self { shares: Some((0, 2.0)), ..plain(&[RationalQuadratic, Gaussian]) };
        match family {
            Family::Smooth => Self { warp_sd: Some(1.2), ..smooth },
            Family::Unwarped => smooth,
            Family::Rough => Self {
                shares: Some((1, -2.0)),
                warp_sd: Some(0.4),
                degree: 1,
                ..plain(&[Gaussian, Matern52])
            },
            Family::Gaussian | Family::Ridge | Family::Textbook => plain(&[Gaussian]),
            Family::Matern => plain(&[Matern52]),
            Family::Radial => Self { form: Form::Radial, ..plain(&[Matern52]) },
            Family::Quadratic => Self { degree: 2, ..plain(&[Gaussian]) },
            Family::Rotated => Self { form: Form::Radial, ..plain(&[Matern72]) },
        }
    }
}

impl Search<'_> {
    /// Whether a factor's input has a few values that the runs share, as on a coarse grid. So few
    /// can settle a length scale, and nothing more.
    fn is_coarse(&self, k: usize) -> bool {
        let (factor, spacing) = (&self.plan.factors[k], &self.plan.spacing);
        spacing.is_shared
            && !factor.categorical
            && (3..ENOUGH_VALUES).contains(&spacing.values[factor.input])
    }

    /// Whether a family has anything to add, and the runs to support it.
    pub fn admits(&self, family: Family) -> bool {
        let (Search { plan, settings, .. }, d) = (*self, self.plan.factors.len());
        let is_grid = (0..d).all(|k| self.is_coarse(k));
        let may_mix = settings.kernel_form.is_none() && d > 1;
        let values = || plan.factors.iter().map(|factor| plan.spacing.values[factor.input]);
        match family {
            Family::Unwarped | Family::Smooth | Family::Rough => !is_grid,
            Family::Radial => may_mix,
            // Runs that never move two inputs together show no direction between them.
            Family::Rotated | Family::Ridge => {
                let may_turn = plan.factors.iter().all(|factor| !factor.categorical)
                    && settings.length_scale_bounds.is_none()
                    && (plan.spacing.is_shared
                        || values().all(|count| 3 * count > 2 * plan.size().min(256)));
                may_mix && may_turn && !is_grid && plan.size() >= 4 * d && d <= MOST_TURNED
            }
            Family::Matern => settings.kernel.is_none(),
            Family::Quadratic => {
                let terms = (d + 1) * (d + 2) / 2;
                let has_room = terms <= MOST_TERMS && plan.size() >= terms + terms / 4 + 3;
                // A polynomial in an input strays far from a kernel in its log, beyond the runs.
                let is_plain = plan.factors.iter().all(|factor| factor.scale.knee().is_none());
                !settings.has_trend()
                    && has_room
                    && is_plain
                    && values().all(|count| count >= ENOUGH_VALUES)
            }
            Family::Gaussian | Family::Textbook => true,
        }
    }

    fn trend(&self, degree: u32) -> Result<Trend> {
        let Search { exec, plan, settings } = *self;
        if degree == 0 || settings.has_trend() || plan.size() <= 2 * plan.factors.len() + 4 {
            return Ok(plan.trend.clone());
        }
        let layout = &plan.observed.layout;
        let numeric =
            plan.factors.iter().filter(|factor| !factor.categorical).map(|factor| factor.input);
        let numeric = Vec::from_iter(numeric);
        // A few inputs have so few cubic terms that three sites for each are soon there.
        let cubics = (1..=3).map(|k| numeric.len() + k).product::<usize>() / 6;
        let is_cubic = degree == 2 && numeric.len() <= 4 && plan.size() >= 3 * cubics;
        Trend::unknown(exec, terms_in(if is_cubic { 3 } else { degree }, &numeric), layout)
    }

    /// A family at the point where its search starts. Unless `warped`, its warps are held at 0.
    pub fn start(&self, family: Family, warped: bool) -> Result<Candidate> {
        let (recipe, Search { plan, settings, .. }) = (Recipe::of(family), *self);
        let (inputs, parts) = (0..plan.factors.len(), recipe.profiles.len());
        let part = |&profile| Part {
            weight: 1.0 / parts as f64,
            profile: settings.kernel.unwrap_or(profile),
            form: recipe.form,
            factors: plan.factors.clone(),
            rotation: None,
        };
        let mut space = Space::new(Kernel { parts: recipe.profiles.iter().map(part).collect() });
        let mut x = Vec::new();
        // Adds coordinates that share a start, a stride and a prior.
        let mut add = |coordinates: Vec<(Vec<Parameter>, (f64, f64))>,
                       start: f64,
                       stride: f64,
                       (mean, sd, pooled)| {
            let first = x.len();
            for (parameters, bounds) in coordinates {
                space.push(parameters, bounds, stride);
                x.push(start.clamp(bounds.0, bounds.1));
            }
            space.prior.beliefs.push(Belief { coordinates: first..x.len(), mean, sd, pooled });
        };

        // Between a few values, a length scale far under their gap would fall back to the mean.
        let count = |k: usize| plan.spacing.values[plan.factors[k].input];
        let is_sparse = |k: usize| {
            count(k) <= 16
                && 2 * count(k) <= plan.size()
                && !plan.factors[k].categorical
                && !family.is_rotated()
        };
        let shortest = |k| {
            if is_sparse(k) { (0.7 / (count(k).max(2) - 1) as f64).ln() } else { LOG_LENGTHS.0 }
        };
        let given = plan.length_bounds.as_ref().filter(|_| settings.length_scale_bounds.is_some());
        let length = |k| {
            let bounds = given.map_or((shortest(k), LOG_LENGTHS.1), |bounds| bounds[k]);
            ((0..parts).map(|part| Parameter::Length(part, k)).collect(), bounds)
        };
        // With many inputs, short length scales would leave every run uncorrelated with the rest.
        let level = middle_level(inputs.len());
        let start = if parts == 1 { level + 0.5 } else { f64::max(-0.7, level - 1.0) };
        add(inputs.clone().map(length).collect(), start, 1.0, (0.5, 2.0, true));
        if let Some((shared, mean)) = recipe.shares {
            // The second part may be shorter than the first, unless that would pass any bounds.
            let is_bounded = inputs.clone().all(is_sparse);
            let ratio = if given.is_some() {
                (0.0, 0.0)
            } else if is_bounded {
                (-1.0, 3.0)
            } else if shared == 1 {
                // A very short part with shares would follow the noise along each input.
                (-4.0, 3.0)
            } else {
                (-6.0, 3.0)
            };
            let second = inputs.clone().map(|k| Parameter::Length(1, k)).collect();
            add(vec![(second, ratio)], -1.0, 1.0, (-1.0, 1.0, false));
            add(vec![(vec![Parameter::Balance], (-25.0, 12.0))], -4.0, 3.0, (-4.0, 5.0, false));
            let share = |k| (vec![Parameter::Share(shared, k)], (-16.0, 10.0));
            add(
                inputs.clone().filter(|&k| !self.is_coarse(k)).map(share).collect(),
                1.5 * mean,
                2.0,
                (mean, 4.0, true),
            );
        }
        // With fewer sites, warps can bend the model through the runs whatever the function is.
        if let Some(sd) =
            recipe.warp_sd.filter(|_| warped && plan.size() >= 12.max(2 * inputs.len()))
        {
            let warp =
                |k| ((0..parts).map(|part| Parameter::Warp(part, k)).collect(), (-10.0, 10.0));
            let bendable =
                inputs.filter(|&k| !plan.factors[k].categorical && count(k) >= ENOUGH_VALUES);
            add(bendable.map(warp).collect(), 0.0, 2.0, (0.0, sd, false));
        }

        // A higher floor than the textbook model's costs a few per cent in error, and keeps rounding
        // out of the sd and out of differences of the mean. Above a polynomial, a Gaussian kernel
        // would take an enormous variance to pass for the next degree, and needs more: far more
        // where measured noise leaves no digits to lose.
        space.floor_multiple = match (recipe.degree, plan.observed.assumed.noise.is_measured()) {
            (2, true) => 1e7,
            (2, false) => 5000.0,
            _ => 25.0,
        };
        space.prior.nugget_slope = if plan.nugget_is_precision() { 0.0 } else { 0.03 };
        Ok(Candidate::new(family, plan, (space, x), self.trend(recipe.degree)?))
    }
}
