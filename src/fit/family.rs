//! The families of kernels that the default fit chooses among, with their priors.
//!
//! Each is a sum of two product kernels with the same warps and proportional length scales. A part
//! with shares can be nearly additive; the plain part beside it takes up the interactions.

use super::plan::Plan;
use super::prior::Belief;
use super::search::{Candidate, Space};
use super::settings::FitSettings;
use crate::error::Result;
use crate::gp::Variance;
use crate::gp::kernel::{Form, Kernel, Parameter, Part, Profile};
use crate::gp::trend::{Trend, terms_up_to};

/// The range of a log length scale, unless the user bounds it.
const LOG_LENGTHS: (f64, f64) = (-9.0, 8.0);

/// A family of kernels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Family {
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

impl Family {
    /// For smooth simulators: a very smooth kernel with shares, and a Gaussian for finer detail.
    pub const SMOOTH: Self = Self {
        profiles: [Profile::RationalQuadratic, Profile::Gaussian],
        shared: 0,
        share_mean: 2.0,
        warp_sd: Some(1.2),
        linear: false,
    };

    /// For kinks and steep edges: a Gaussian, and rougher detail that is mostly in one input at a
    /// time.
    pub const ROUGH: Self = Self {
        profiles: [Profile::Gaussian, Profile::Matern52],
        shared: 1,
        share_mean: -2.0,
        warp_sd: Some(0.4),
        linear: true,
    };

    /// The same family with no warps.
    pub fn unwarped(self) -> Self {
        Self { warp_sd: None, ..self }
    }

    /// Whether a kernel is of this family, with or without its warps.
    pub fn has(&self, kernel: &Kernel) -> bool {
        kernel.parts.len() == 2
            && kernel.parts[self.shared].factors.iter().any(|factor| factor.share < 1.0)
    }

    /// The family that a kernel is of, if any.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let family = [Self::SMOOTH, Self::ROUGH].into_iter().find(|family| family.has(kernel))?;
        let first = &kernel.parts[0];
        Some(if first.factors.iter().any(|factor| factor.warp != 0.0) {
            family
        } else {
            family.unwarped()
        })
    }

    fn trend(&self, plan: &Plan, settings: &FitSettings) -> Result<Trend> {
        let runs = &plan.observed.runs;
        let given = settings.trend.is_some()
            || settings.trend_powers.is_some()
            || settings.trend_coefficients.is_some();
        if self.linear && !given && plan.size() > 2 * plan.factors.len() + 4 {
            let mut terms = terms_up_to(1, &runs.inputs);
            terms.retain(|term| term.iter().all(|&(k, _)| !runs.inputs[k].is_constant()));
            Trend::unknown(terms, runs)
        } else {
            Ok(plan.trend.clone())
        }
    }

    /// The family at the point where its search starts.
    pub fn start(&self, plan: &Plan, settings: &FitSettings) -> Result<Candidate> {
        let part = |profile| Part {
            weight: 0.5,
            profile,
            form: Form::Product,
            factors: plan.factors.clone(),
        };
        let mut space = Space::new(Kernel {
            parts: settings.kernel.map_or(self.profiles, |given| [given; 2]).map(part).into(),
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
        let share = |k| (vec![Parameter::Share(self.shared, k)], (-16.0, 10.0));
        add(
            inputs.clone().map(share).collect(),
            1.5 * self.share_mean,
            2.0,
            (self.share_mean, 4.0, true),
        );
        // With fewer sites, warps can bend the model through the runs whatever the function is.
        if let Some(sd) = self.warp_sd.filter(|_| plan.size() >= 12.max(2 * inputs.len())) {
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
        let mut space = space.with_nugget(plan.nugget, plan);
        if space.has_nugget() {
            let noise_is_known = plan.observed.variance == Variance::InverseNugget;
            space.prior.nugget_slope = if noise_is_known { 0.0 } else { 0.03 };
            x.push(if noise_is_known { 0.0 } else { -6.0 });
        }
        Ok(Candidate::new(space, x, self.trend(plan, settings)?))
    }
}
