//! One Gaussian process of a surrogate, as the fit left it.

use crate::gp::trend::Trend;
use crate::gp::{Exact, Hyper, Observed, Problem, Profiled, Variance};
use crate::numeric::simd::dot;
use serde::{Deserialize, Serialize};

/// The set of models in which a process was searched for, and in which an update carries on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// The model of the textbooks, whose variance is never calibrated.
    Textbook,
    /// A very smooth kernel with shares, and a Gaussian for finer detail, on warped inputs.
    Smooth,
    /// [`Self::Smooth`] without warps.
    Unwarped,
    /// A Gaussian, and rougher detail that is mostly in one input at a time.
    Rough,
    /// A plain Gaussian kernel.
    Gaussian,
    /// A plain product of Matern kernels.
    Matern,
    /// A plain radial kernel.
    Radial,
    /// A quadratic trend, with a plain kernel for what it leaves.
    Quadratic,
    /// A radial kernel on the axes along which another model changes most and least.
    Rotated,
    /// A Gaussian kernel on such axes.
    Ridge,
}

impl Family {
    /// Whether its kernel's axes are not the inputs.
    pub fn is_rotated(self) -> bool {
        matches!(self, Self::Rotated | Self::Ridge)
    }
}

/// The numbers that a fit gives a process, beside its kernel and trend.
#[derive(Clone, Copy, Debug)]
pub struct Estimates {
    /// Where it was searched for.
    pub family: Family,
    /// Its share of the average.
    pub weight: f64,
    /// sigma^2, as the likelihood has it.
    pub fitted_variance: f64,
    /// What calibration multiplies that by.
    pub widening: f64,
    /// The noise variance of a run whose relative noise variance is 1.
    pub noise: f64,
    /// -2 log L of the runs in their own units.
    pub minus_two_log_likelihood: f64,
}

impl Estimates {
    /// All the weight, and the variances that the likelihood gives.
    pub fn new(family: Family, observed: &Observed, hyper: &Hyper, profiled: &Profiled) -> Self {
        Self {
            family,
            weight: 1.0,
            fitted_variance: profiled.variance,
            widening: 1.0,
            noise: profiled.variance * hyper.nugget,
            minus_two_log_likelihood: observed.natural_likelihood(profiled),
        }
    }

    /// sigma^2, as predictions use it.
    pub fn variance(&self) -> f64 {
        self.widening * self.fitted_variance
    }
}

/// All that was estimated of one process.
#[derive(Clone, Copy, Debug)]
pub struct Process<'a> {
    /// Its kernel and nugget.
    pub hyper: &'a Hyper,
    /// Its trend.
    pub trend: &'a Trend,
    /// The rest.
    pub estimates: Estimates,
}

impl<'a> Process<'a> {
    /// The problem whose likelihood this process reports. A textbook model's is at its own variance,
    /// which an update may have kept. A calibrated variance is no estimate, and is profiled out.
    pub fn reported_problem(&self, observed: &'a Observed) -> Problem<'a> {
        let mut problem = observed.problem(self.trend);
        let Estimates { family, fitted_variance, .. } = self.estimates;
        if family == Family::Textbook
            && problem.variance == Variance::Profiled
            && fitted_variance > 0.0
        {
            problem.variance = Variance::Known(fitted_variance);
        }
        problem
    }
}

/// A process that is conditioned exactly on some sites.
#[derive(Debug)]
pub struct Member {
    /// Its weight and variances.
    pub estimates: Estimates,
    /// The conditioned process.
    pub posterior: Exact,
}

impl Member {
    /// A member with all the weight, and the variances that the likelihood gives.
    pub fn new(family: Family, observed: &Observed, (posterior, at): (Exact, Profiled)) -> Self {
        Self { estimates: Estimates::new(family, observed, &posterior.hyper, &at), posterior }
    }

    /// A member that was conditioned again, and keeps all its estimates but the likelihood.
    pub fn keeping(
        estimates: Estimates,
        observed: &Observed,
        (posterior, at): (Exact, Profiled),
    ) -> Self {
        let minus_two_log_likelihood = observed.natural_likelihood(&at);
        Self { estimates: Estimates { minus_two_log_likelihood, ..estimates }, posterior }
    }

    /// All that was estimated of it.
    pub fn process(&self) -> Process<'_> {
        let Exact { hyper, trend, .. } = &self.posterior;
        Process { hyper, trend, estimates: self.estimates }
    }

    /// By about how much the floor makes the model miss the runs, if that matters.
    pub fn miss(&self, observed: &Observed) -> Option<f64> {
        let (hyper, weights) = (&self.posterior.hyper, self.posterior.weights.column(0));
        let size = (dot(weights, weights) / weights.len() as f64).sqrt();
        Some(hyper.jitter(&observed.pooled) * size).filter(|&miss| miss >= 1e-3)
    }
}
