//! The safe Rust interface: a fitted model of all the outputs.

mod calibrate;
mod costs;
mod cross_validation;
mod curves;
mod failure;
mod fitting;
mod levels;
mod own_law;
mod predict;
mod propagate;
mod sensitivity;
mod study;
mod update;
mod update_levels;
mod validation;

use crate::analysis::failure::Failures;
use crate::curves::Curves;
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::FitSettings;
use crate::gp::kernel::Parameter;
use crate::gp::likelihood::Direction;
pub use crate::options::{Options, ProgressCallback};
use crate::surrogate::Process;
use crate::warning::{Concern, Warning};
pub use calibrate::Calibration;
pub use cross_validation::CrossValidation;
pub(crate) use fitting::{check_memory, check_table};
pub use levels::{Levels, MAX_LEVELS};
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

impl Model {
    /// The warnings of the fit that are also reasons to doubt an analysis of it.
    fn doubts(&self) -> impl Iterator<Item = String> {
        let is_doubt =
            |one: &&Warning| matches!(one.concern, Concern::Unresolved | Concern::Unseen);
        self.warnings.iter().filter(is_doubt).map(|one| one.message.clone())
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
