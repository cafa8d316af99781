//! One output's runs in latent units, pooled by site.

use super::noise::{NewNoise, Noise, Pooled, pool};
use super::trend::Trend;
use super::{Problem, Profiled, Variance};
use crate::data::Layout;
use std::sync::Arc;

/// What is assumed of a process before any of it is estimated.
#[derive(Clone, Debug)]
pub struct Assumptions {
    /// The noise on each run.
    pub noise: Noise,
    /// sigma^2, if the user gave it.
    pub variance: Option<f64>,
    /// Whether the likelihood is the restricted one.
    pub restricted: bool,
    /// The mean over the runs of log(d output / d latent value).
    pub log_slope: f64,
}

/// Latent values at some runs, with what is assumed of them.
#[derive(Clone, Debug)]
pub struct Observed {
    /// Where the runs were made.
    pub layout: Arc<Layout>,
    /// The value of each run.
    pub values: Vec<f64>,
    /// What is assumed.
    pub assumed: Assumptions,
    /// The runs at each site.
    pub pooled: Vec<Pooled>,
    /// The noise on further runs.
    pub new_noise: NewNoise,
}

impl Observed {
    /// Pools the runs.
    pub fn new(layout: Arc<Layout>, values: Vec<f64>, assumed: Assumptions) -> Self {
        let pooled = pool(&layout.site_of_run, &values, &assumed.noise);
        Self { layout, values, pooled, new_noise: NewNoise::new(&assumed.noise), assumed }
    }

    /// The number of sites.
    pub fn size(&self) -> usize {
        self.pooled.len()
    }

    /// Where sigma^2 comes from.
    pub fn variance(&self) -> Variance {
        match (self.assumed.variance, &self.assumed.noise) {
            (Some(known), _) => Variance::Known(known),
            (None, Noise::Known(_)) => Variance::InverseNugget,
            _ => Variance::Profiled,
        }
    }

    /// The nugget, unless it is to be searched for.
    pub fn known_nugget(&self) -> Option<f64> {
        match self.assumed.noise {
            Noise::None => Some(0.0),
            Noise::Share(nugget) => Some(nugget),
            Noise::Known(_) => self.assumed.variance.map(f64::recip),
            _ => None,
        }
    }

    /// Kriging of these runs with the given trend.
    pub fn problem<'a>(&'a self, trend: &'a Trend) -> Problem<'a> {
        let (variance, restricted) = (self.variance(), self.assumed.restricted);
        Problem { table: &self.layout.sites, pooled: &self.pooled, trend, variance, restricted }
    }

    /// -2 log L of the runs in their own units.
    pub fn natural_likelihood(&self, profiled: &Profiled) -> f64 {
        profiled.value + 2.0 * profiled.freedom * self.assumed.log_slope
    }
}
