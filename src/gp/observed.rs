//! One output's runs in latent units, pooled by site.

use super::noise::{Noise, Pooled, pool};
use super::trend::Trend;
use super::{NoiseShape, Problem, Profiled, Variance};
use crate::data::Layout;
use crate::error::Result;
use ndarray::ArrayView1;
use std::sync::Arc;

/// What is assumed of a process before any of it is estimated.
#[derive(Clone, Debug)]
pub struct Assumptions {
    /// The noise on each run.
    pub noise: Noise,
    /// How it changes with the inputs, if it is estimated to.
    pub shape: Option<Arc<NoiseShape>>,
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
    /// The mean relative noise variance of the runs.
    pub typical_noise: f64,
    /// The shape of the noise at each site, or nothing if it has none.
    shape_at_sites: Vec<f64>,
}

impl Observed {
    /// Pools the runs.
    pub fn new(layout: Arc<Layout>, values: Vec<f64>, assumed: Assumptions) -> Self {
        let mut pooled = pool(&layout.site_of_run, &values, &assumed.noise);
        let (mut typical_noise, mut shape_at_sites) = (assumed.noise.typical(), Vec::new());
        if let Some(shape) = &assumed.shape {
            shape_at_sites.extend(layout.sites.rows().into_iter().map(|x| shape.at(x)));
            for (site, &factor) in pooled.iter_mut().zip(&shape_at_sites) {
                *site = site.with_noise_times(factor);
            }
            typical_noise *= shape_at_sites.iter().sum::<f64>() / pooled.len() as f64;
        }
        Self { layout, values, assumed, pooled, typical_noise, shape_at_sites }
    }

    /// The same runs, with noise of another shape.
    pub fn with_shape(self, shape: Option<Arc<NoiseShape>>) -> Self {
        Self::new(self.layout, self.values, Assumptions { shape, ..self.assumed })
    }

    /// The relative noise variance of one of the runs.
    pub fn noise_of_run(&self, run: usize) -> f64 {
        let factor = self.shape_at_sites.get(self.layout.site_of_run[run]);
        self.assumed.noise.relative(run) * factor.unwrap_or(&1.0)
    }

    /// The relative noise variance of a new run at a point.
    pub fn noise_at(&self, x: ArrayView1<f64>) -> f64 {
        self.assumed.shape.as_ref().map_or(self.typical_noise, |shape| shape.at(x))
    }

    /// The gradient of [`Self::noise_at`].
    pub fn noise_gradient(&self, x: ArrayView1<f64>) -> Vec<f64> {
        self.assumed.shape.as_ref().map_or_else(|| vec![0.0; x.len()], |shape| shape.gradient(x))
    }

    /// Some of the runs, given in rising order.
    pub fn subset(&self, runs: &[usize]) -> Result<Self> {
        let pick = |all: &[f64]| Vec::from_iter(runs.iter().map(|&run| all[run]));
        let noise = match &self.assumed.noise {
            Noise::Known(variances) => Noise::Known(pick(variances)),
            same => same.clone(),
        };
        Ok(Self::new(
            Arc::new(self.layout.subset(runs)?),
            pick(&self.values),
            Assumptions { noise, shape: self.assumed.shape.clone(), ..self.assumed },
        ))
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
