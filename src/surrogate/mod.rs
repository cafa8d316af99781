//! The fitted model of one output: a weighted average of kriging models, in the user's units.
//!
//! With weights a_m, the mean is sum(a_m mean_m), and the covariance is that of the mixture:
//! sum(a_m (covariance_m + (mean_m - mean)(mean_m - mean)')). The textbook model has one member.

mod cells;
mod cloud;
mod joint;
mod observed;
mod predict;
mod validate;

use crate::data::Runs;
use crate::error::{Result, ensure};
use crate::gp::noise::rounding_floor;
use crate::gp::trend::Trend;
use crate::gp::{Exact, Factored, Hyper, MAX_EXACT_SITES, Problem, Profiled, Variance};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use cells::Patchwork;
pub use cells::{Cells, Locality};
pub use cloud::Cloud;
pub use joint::MAX_JOINT_POINTS;
use ndarray::s;
pub use observed::{Noise, Observed};
use predict::Average;
pub use predict::Gradients;
pub use validate::Validation;

/// One kriging model in the average. Its variances are in the output's scaled units.
#[derive(Debug)]
pub struct Member {
    /// Its share of the average.
    pub weight: f64,
    /// sigma^2, after any calibration.
    pub variance: f64,
    /// The noise variance of a run whose relative noise variance is 1.
    pub noise: f64,
    /// -2 log L of the runs in their own units.
    pub minus_two_log_likelihood: f64,
    /// The process conditioned on the runs. If there are `cells`, it is conditioned on none, and
    /// holds the hyperparameters and the trend for them.
    pub posterior: Exact,
    /// The local models that stand in for `posterior` when the runs are many.
    pub cells: Option<Cells>,
}

impl Member {
    /// The textbook model: all the weight, and the variance that the likelihood gives.
    pub fn new(observed: &Observed, (posterior, profiled): (Exact, Profiled)) -> Self {
        Self {
            weight: 1.0,
            variance: profiled.variance,
            noise: profiled.variance * posterior.hyper.nugget,
            minus_two_log_likelihood: observed.natural_likelihood(&profiled),
            posterior,
            cells: None,
        }
    }

    /// By about how much the floor makes the model miss the runs, in their units, if that matters.
    pub fn miss(&self, observed: &Observed) -> Option<f64> {
        let (hyper, weights) = (&self.posterior.hyper, self.posterior.weights.column(0));
        let miss =
            hyper.jitter(&observed.pooled) * (dot(weights, weights) / weights.len() as f64).sqrt();
        (miss >= 1e-3).then_some(miss * observed.scale)
    }

    /// The problem whose likelihood this member reports. A textbook model's is at its own variance,
    /// which an update may have kept. A calibrated variance is no estimate, and is profiled out.
    pub fn reported_problem<'a>(
        &'a self,
        observed: &'a Observed,
        is_textbook: bool,
    ) -> Problem<'a> {
        let mut problem = observed.problem(&self.posterior.trend);
        if is_textbook && problem.variance == Variance::Profiled && self.variance > 0.0 {
            problem.variance = Variance::Known(self.variance);
        }
        problem
    }

    /// The `posterior` and `cells` of a member that predicts from nearby runs.
    pub fn local_parts(
        exec: &Exec,
        observed: &Observed,
        (hyper, trend): (Hyper, Trend),
        locality: Locality,
    ) -> Result<(Exact, Cells)> {
        let cells = Cells::new(exec, observed, &hyper, locality)?;
        let no_sites = observed.runs.sites.slice(s![..0, ..]);
        Ok((Exact::restore(no_sites, hyper, trend, Matrix::zeros(0, 1)?)?, cells))
    }
}

/// The fitted model of one output.
#[derive(Debug)]
pub struct Emulator {
    /// The runs as this output sees them.
    pub observed: Observed,
    /// The models that are averaged, heaviest first.
    pub members: Vec<Member>,
    /// The number of sites when the model was last chosen from scratch.
    pub searched: usize,
}

impl Emulator {
    /// The table of runs.
    pub fn runs(&self) -> &Runs {
        &self.observed.runs
    }

    /// The problem that a member solves.
    pub fn problem<'a>(&'a self, member: &'a Member) -> Problem<'a> {
        self.observed.problem(&member.posterior.trend)
    }

    /// A member's factorisation, made on first use.
    pub fn factored<'a>(&'a self, exec: &Exec, member: &'a Member) -> Result<&'a Factored> {
        self.require_exact("the joint uncertainty of several points", "use the sd at each point")?;
        member.posterior.factored(exec, &self.problem(member))
    }

    /// The standard deviation of the noise on a new run.
    pub fn noise_sd(&self) -> f64 {
        self.observed.scale * self.average().added_noise(true).sqrt()
    }

    /// The variance that rounding alone leaves at a run, in scaled units.
    pub fn resolution(&self) -> f64 {
        let least = rounding_floor(self.runs().sites.nrows());
        let each = self.members.iter().map(|member| {
            let hyper = &member.posterior.hyper;
            member.weight * member.variance * hyper.floor.max(least * hyper.kernel.at_zero())
        });
        each.sum::<f64>().max(1e-100)
    }

    /// The cells of a model of many runs, which has one member.
    pub fn cells(&self) -> Option<&Cells> {
        self.members[0].cells.as_ref()
    }

    /// Whether each member's `posterior` is conditioned on all the runs.
    pub fn is_exact(&self) -> bool {
        self.cells().is_none()
    }

    /// Refuses unless the model is exact, naming `what` was asked for and what to do `instead`.
    pub fn require_exact(&self, what: &str, instead: &str) -> Result<()> {
        ensure!(
            self.is_exact(),
            Unsupported,
            "a model with solver=vecchia cannot give {what}: {instead}, or fit with solver=exact, \
             which takes up to {MAX_EXACT_SITES} distinct runs"
        );
        Ok(())
    }

    /// A model of many runs on other runs, scaled alike, with nothing estimated again.
    pub fn with_cells_on(&self, exec: &Exec, observed: Observed) -> Result<Self> {
        let (member, cells) = (&self.members[0], self.cells().expect("the model is not exact"));
        let known = (member.posterior.hyper.clone(), member.posterior.trend.clone());
        let (posterior, cells) = Member::local_parts(exec, &observed, known, cells.locality)?;
        Ok(Self {
            observed,
            members: vec![Member { posterior, cells: Some(cells), ..*member }],
            searched: self.searched,
        })
    }

    fn average(&self) -> Average<'_> {
        Average { observed: &self.observed, members: &self.members }
    }

    fn patchwork(&self) -> Option<Patchwork<'_>> {
        Some(Patchwork { observed: &self.observed, member: &self.members[0], cells: self.cells()? })
    }
}
