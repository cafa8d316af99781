//! The safe Rust interface: a fitted model of all the outputs.

mod calibrate;
mod costs;
mod cross_validation;
mod curves;
mod failure;
mod levels;
mod own_law;
mod predict;
mod propagate;
mod sensitivity;
mod study;

use crate::analysis::failure::Failures;
use crate::analysis::validation::Validation;
use crate::curves::Curves;
use crate::data::{Runs, check_shapes};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::FitSettings;
use crate::gp::kernel::Parameter;
use crate::gp::likelihood::Direction;
use crate::numeric::matrix::try_zeros;
pub use crate::options::{Options, ProgressCallback};
use crate::surrogate::Process;
use crate::warning::Warning;
pub use calibrate::Calibration;
pub use cross_validation::CrossValidation;
pub(crate) use curves::check_table;
pub use levels::{Levels, MAX_LEVELS};
use ndarray::ArrayView2;
pub use predict::Predictions;
pub use propagate::Propagation;
use std::sync::Arc;

/// An emulator of each output of a simulator. It never changes, so threads may share it.
#[derive(Debug)]
pub struct Model {
    /// The runs that it was fitted to.
    pub runs: Arc<Runs>,
    /// One for each output.
    pub emulators: Vec<Emulator>,
    /// The basis and its components, if the outputs share one. The emulators are then views of it,
    /// and it predicts them all for the cost of one.
    pub curves: Option<Arc<Curves>>,
    /// The settings of the fit.
    pub settings: FitSettings,
    /// What the user should know about the fit.
    pub warnings: Vec<Warning>,
    /// The number of the first row in those warnings, and in its description.
    pub index_base: usize,
    /// The models of where runs fail.
    pub failures: Failures,
    /// Its place among levels of fidelity. The runs above are those of its own level.
    pub levels: Levels,
}

/// Refuses a table at once if there is no room for all that grows in proportion to it. Many small
/// lists do, and a failure to allocate one of those would abort the host.
pub(crate) fn check_memory((runs, inputs): (usize, usize), outputs: usize) -> Result<()> {
    try_zeros::<f64>(runs, 3 * inputs + 9 * outputs + 14).map(drop)
}

impl Model {
    /// Fits a model to runs, a row of `x` and of `y` for each.
    pub fn fit(x: ArrayView2<f64>, y: ArrayView2<f64>, options: &Options) -> Result<Self> {
        options.check()?;
        check_table(x.dim(), check_shapes(x, y)?.ncols(), &options.fit)?;
        let runs = Arc::new(Runs::new(x, y, &options.columns)?);
        if !options.fit.allows_failures() {
            options.columns.check_gaps(runs.y.view(), &runs.outputs)?;
        }
        own_law::check(&runs.inputs, &options.fit)?;
        let size = (x.nrows(), x.ncols(), runs.outputs.len());
        let mut settings = options.fit.for_table(size, options.columns.index_base)?;
        // A model file holds the largest double in place of infinity.
        for lengths in [&mut settings.length_scales, &mut settings.length_scale_bounds] {
            lengths.iter_mut().flatten().for_each(|length| *length = length.min(f64::MAX));
        }
        let (exec, settings) = (options.exec(), (settings, options.columns.index_base));
        match options.fidelity.as_ref().filter(|levels| levels.len() != 1 || levels.sum() != 0.0) {
            Some(levels) => Self::fit_levels(&exec, &runs, settings, levels),
            None => Self::fit_runs(&exec, runs, settings, None),
        }
    }

    /// For each output, the prediction of each run from the runs at the other sites.
    pub fn leave_one_out(&self, options: &Options) -> Result<Vec<Validation>> {
        options.check()?;
        if let Some(curves) = &self.curves {
            return self.leave_curves_out(curves, options);
        }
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
        options.check()?;
        let y = self.runs.conform_outputs(check_shapes(x, y)?, &options.columns)?;
        if !self.settings.allows_failures() {
            options.columns.check_gaps(y.view(), &self.runs.outputs)?;
        }
        let (x, exec) = (self.runs.conform(x, &options.columns)?, options.exec());
        self.validate_runs(&exec, (x.view(), y.view()), options.include_noise)
    }

    /// For the heaviest member of each of [`Self::fitted`], -2 log L and its gradient in the log length scales.
    pub fn likelihood(&self, options: &Options) -> Result<Vec<(f64, Vec<f64>)>> {
        options.check()?;
        let exec = options.exec();
        let evaluate = |emulator: &Emulator| {
            let Process { hyper, estimates, .. } = emulator.surrogate.heaviest();
            let (parts, mut gradient) = (&hyper.kernel.parts, vec![0.0; self.runs.inputs.len()]);
            let in_all_parts = |k| {
                Direction::Kernel((0..parts.len()).map(|part| Parameter::Length(part, k)).collect())
            };
            let directions: Vec<Direction> =
                (0..parts[0].factors.len()).map(in_all_parts).collect();
            let found = emulator.surrogate.likelihood(&exec, &directions)?;
            let (value, slopes) = found.unwrap_or((estimates.minus_two_log_likelihood, Vec::new()));
            parts[0]
                .factors
                .iter()
                .zip(slopes)
                .for_each(|(factor, slope)| gradient[factor.input] = slope);
            Ok((value, gradient))
        };
        self.fitted().iter().map(evaluate).collect()
    }
}
