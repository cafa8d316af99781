//! The families of kernels that the default fit chooses among, with their priors.
//!
//! Each is a sum of two product kernels with the same warps and proportional length scales. A part
//! with shares can be nearly additive; the plain part beside it takes up the interactions.

use super::prior::Belief;
use super::search::Search;
use super::space::{Candidate, Space};
use crate::error::Result;
use crate::gp::kernel::{Form, Kernel, Parameter, Part, Profile};
use crate::gp::trend::{Trend, terms_up_to};
use crate::surrogate::Family;

/// The range of a log length scale, unless the user bounds it.
const LOG_LENGTHS: (f64, f64) = (-9.0, 8.0);

/// A family of kernels.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Recipe {
    /// The profiles of the part that sets the length scales, and of the one that follows it.
    profiles: [Profile; 2],
    /// Which of the two has shares.
    shared: usize,
    /// The prior mean of the logit of a share.
    share_mean: f64,
    /// The prior standard deviation of a warp, if it has warps.
    warp_sd: Option<f64>,
    /// Whether it has a linear trend, where the user has not said and there are runs enough.
    linear: bool,
}

impl Recipe {
    /// For smooth simulators: a very smooth kernel with shares, and a Gaussian for finer detail.
    const SMOOTH: Self = Self {
        profiles: [Profile::RationalQuadratic, Profile::Gaussian],
        shared: 0,
        share_mean: 2.0,
        warp_sd: Some(1.2),
        linear: false,
    };

    /// For kinks and steep edges: a Gaussian, and rougher detail that is mostly in one input at a
    /// time.
    const ROUGH: Self = Self {
        profiles: [Profile::Gaussian, Profile::Matern52],
        shared: 1,
        share_mean: -2.0,
        warp_sd: Some(0.4),
        linear: true,
    };

    fn of(family: Family) -> Self {
        match family {
            Family::Rough => Self::ROUGH,
            Family::Unwarped => Self { warp_sd: None, ..Self::SMOOTH },
            _ => Self::SMOOTH,
        }
    }

    fn trend(&self, &Search { exec, plan, settings }: &Search) -> Result<Trend> {
        let runs = &plan.observed.layout;
        let given = settings.trend.is_some()
            || settings.trend_powers.is_some()
            || settings.trend_coefficients.is_some();
        if self.linear && !given && plan.size() > 2 * plan.factors.len() + 4 {
            let mut terms = terms_up_to(1, &runs.inputs);
            terms.retain(|term| term.iter().all(|&(k, _)| !runs.inputs[k].is_constant()));
            Trend::unknown(exec, terms, runs)
        } else {
            Ok(plan.trend.clone())
        }
    }
}

impl Search<'_> {
    /// A family at the point where its search starts. Unless `warped`, its warps are held at 0.
    pub fn start(&self, family: Family, warped: bool) -> Result<Candidate> {
        let (recipe, Search { plan, settings, .. }) = (Recipe::of(family), *self);
        let part = |profile| Part {
            weight: 0.5,
            profile,
            form: Form::Product,
            factors: plan.factors.clone(),
        };
        let mut space = Space::new(Kernel {
            parts: settings.kernel.map_or(recipe.profiles, |given| [given; 2]).map(part).into(),
        });
        let mut x = Vec::new();
        let inputs = 0..plan.factors.len();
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

        let given = plan.length_bounds.as_ref().filter(|_| settings.length_scale_bounds.is_some());
        let length = |k| {
            (
                vec![Parameter::Length(0, k), Parameter::Length(1, k)],
                given.map_or(LOG_LENGTHS, |bounds| bounds[k]),
            )
        };
        add(inputs.clone().map(length).collect(), -0.7, 1.0, (0.5, 2.0, true));
        // The second part may be shorter than the first, unless that would pass the user's bounds.
        let ratio = if given.is_some() { (0.0, 0.0) } else { (-4.0, 3.0) };
        add(
            vec![(inputs.clone().map(|k| Parameter::Length(1, k)).collect(), ratio)],
            -1.0,
            1.0,
            (-1.0, 1.0, false),
        );
        add(vec![(vec![Parameter::Balance], (-25.0, 12.0))], -4.0, 3.0, (-4.0, 5.0, false));
        let share = |k| (vec![Parameter::Share(recipe.shared, k)], (-16.0, 10.0));
        add(
            inputs.clone().map(share).collect(),
            1.5 * recipe.share_mean,
            2.0,
            (recipe.share_mean, 4.0, true),
        );
        // With fewer sites, warps can bend the model through the runs whatever the function is.
        if let Some(sd) =
            recipe.warp_sd.filter(|_| warped && plan.size() >= 12.max(2 * inputs.len()))
        {
            let warp = |k| (vec![Parameter::Warp(0, k), Parameter::Warp(1, k)], (-10.0, 10.0));
            add(
                inputs.filter(|&k| !plan.factors[k].categorical).map(warp).collect(),
                0.0,
                2.0,
                (0.0, sd, false),
            );
        }

        // A higher floor than the textbook model's costs 1% in error, and keeps rounding out of the
        // sd.
        space.floor_multiple = 25.0;
        space.prior.nugget_slope = if plan.nugget_is_precision() { 0.0 } else { 0.03 };
        Ok(Candidate::new(family, plan, (space, x), recipe.trend(self)?))
    }
}
