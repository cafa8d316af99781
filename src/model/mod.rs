//! The safe Rust interface: a fitted model of all the outputs.

mod options;
mod predict;
mod sensitivity;
mod study;

use crate::data::{Runs, check_shapes};
use crate::error::Result;
use crate::fit::{self, FitSettings};
use crate::gp::kernel::Parameter;
use crate::gp::likelihood::{Direction, ExactLikelihood, Likelihood};
use crate::gp::vecchia::VecchiaLikelihood;
use crate::numeric::matrix::try_zeros;
use crate::surrogate::{Emulator, Validation};
use ndarray::ArrayView2;
pub use options::{Options, ProgressCallback};
pub use predict::Predictions;
use std::sync::Arc;

/// An emulator of each output of a simulator. It never changes, so threads may share it.
#[derive(Debug)]
pub struct Model {
    /// The runs that it was fitted to.
    pub runs: Arc<Runs>,
    /// One for each output.
    pub emulators: Vec<Emulator>,
    /// The settings of the fit.
    pub settings: FitSettings,
    /// What the user should know about the fit.
    pub warnings: Vec<String>,
}

/// Refuses a table at once if there is no room for all that grows in proportion to it. Many small
/// lists do, and a failure to allocate one of those would abort the host.
pub(crate) fn check_memory((runs, inputs): (usize, usize), outputs: usize) -> Result<()> {
    try_zeros::<f64>(runs, 3 * inputs + 7 * outputs + 14).map(drop)
}

impl Model {
    /// Fits a model to runs, a row of `x` and of `y` for each.
    pub fn fit(x: ArrayView2<f64>, y: ArrayView2<f64>, options: &Options) -> Result<Self> {
        check_memory(x.dim(), check_shapes(x, y)?.ncols())?;
        let runs = Arc::new(Runs::new(x, y, &options.columns)?);
        let (emulators, warnings) =
            fit::fit(&options.exec(), &runs, &options.fit, options.columns.index_base, None)?;
        Ok(Self { runs, emulators, settings: options.fit.clone(), warnings })
    }

    /// For each output, the prediction of each run from the runs at the other sites.
    pub fn leave_one_out(&self, options: &Options) -> Result<Vec<Validation>> {
        let exec = options.exec();
        let work = self.emulators.len() as f64 * (self.runs.sites.nrows() as f64).powi(3) / 3.0;
        exec.map(work, &self.emulators, |emulator| {
            emulator.leave_one_out(&exec, options.include_noise, options.by_site)
        })
    }

    /// For each output, the prediction of runs that were held out.
    pub fn validate(
        &self,
        x: ArrayView2<f64>,
        y: ArrayView2<f64>,
        options: &Options,
    ) -> Result<Vec<Validation>> {
        let y = self.runs.conform_outputs(check_shapes(x, y)?, &options.columns)?;
        let (x, exec) = (self.runs.conform(x, &options.columns)?, options.exec());
        let each = self.emulators.iter().zip(y.columns());
        each.map(|(emulator, y)| emulator.validate(&exec, x.view(), y, options.include_noise))
            .collect()
    }

    /// For each output's heaviest member, -2 log L and its gradient in the log length scales.
    pub fn likelihood(&self, options: &Options) -> Result<Vec<(f64, Vec<f64>)>> {
        let exec = options.exec();
        let evaluate = |emulator: &Emulator| {
            let (member, mut gradient) = (&emulator.members[0], vec![0.0; self.runs.inputs.len()]);
            let (hyper, parts) = (&member.posterior.hyper, &member.posterior.hyper.kernel.parts);
            let (observed, trend) = (&emulator.observed, &member.posterior.trend);
            let (sample, estimable);
            let mut likelihood: Box<dyn Likelihood> = if emulator.is_exact() {
                let problem = member.reported_problem(observed, self.settings.is_textbook());
                Box::new(ExactLikelihood::new(&exec, problem)?)
            } else {
                sample = fit::many::reported_sample(
                    &exec,
                    observed,
                    (&hyper.kernel, trend),
                    &self.settings,
                )?;
                estimable = sample.estimable(trend)?;
                Box::new(VecchiaLikelihood::new(&exec, observed.problem(&estimable), &sample))
            };
            let Some(profiled) = likelihood.value(hyper)?.filter(|at| at.value.is_finite()) else {
                return Ok((member.minus_two_log_likelihood, gradient));
            };
            let in_all_parts = |k| {
                Direction::Kernel((0..parts.len()).map(|part| Parameter::Length(part, k)).collect())
            };
            let directions: Vec<Direction> =
                (0..parts[0].factors.len()).map(in_all_parts).collect();
            for (factor, slope) in
                parts[0].factors.iter().zip(likelihood.slopes(&directions)?.gradient)
            {
                gradient[factor.input] = slope;
            }
            Ok((emulator.observed.natural_likelihood(&profiled), gradient))
        };
        self.emulators.iter().map(evaluate).collect()
    }
}
