//! The typed options of every call.

use crate::analysis::calibrate;
use crate::analysis::propagate;
use crate::analysis::sensitivity;
use crate::analysis::suggest;
use crate::data::Columns;
use crate::fit::FitSettings;
use crate::numeric::exec::Exec;
use std::sync::Arc;

/// Takes the share of the work that is done, and returns true to cancel.
pub type ProgressCallback = Arc<dyn Fn(f64) -> bool + Send + Sync>;

/// What a plot shows. Each field is the option of its name, and `name` is the option `plot`.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the table of options describes each")]
pub struct PlotSettings {
    pub name: Option<String>,
    pub output: Option<Vec<String>>,
    pub along: Option<Vec<String>>,
    pub at: Option<Vec<f64>>,
    pub limits: Vec<f64>,
    pub grid: Option<usize>,
    pub top: Option<usize>,
    pub log_axes: [bool; 2],
}

/// Everything that can be said to a call; each reads the fields that concern it.
#[derive(Clone)]
pub struct Options {
    /// The names and levels of the columns that are passed.
    pub columns: Columns,
    /// The most threads to use, if not all that are available.
    pub threads: Option<usize>,
    /// Called on the calling thread while a long call runs.
    pub progress: Option<ProgressCallback>,
    /// Whether uncertainty is that of a new run, or only of the underlying function.
    pub include_noise: bool,
    /// Whether a predicted sd is that of the noise alone.
    pub noise_only: bool,
    /// Whether what is predicted is the failure of a run.
    pub failure_chance: bool,
    /// Whether leave-one-out drops all the runs at a point together.
    pub by_site: bool,
    /// The folds of a cross-validation, if they are not left to the size.
    pub folds: Option<usize>,
    /// The probability inside an interval.
    pub level: f64,
    /// The seed of whatever is drawn at random.
    pub seed: u64,
    /// The settings of a fit.
    pub fit: FitSettings,
    /// The level of each run in a fit or an update; for `Model::at_fidelity`, one level.
    pub fidelity: Option<ndarray::Array2<f64>>,
    /// The settings of a sensitivity analysis.
    pub sensitivity: sensitivity::Settings,
    /// The names of the two inputs whose joint effect is wanted.
    pub pair: Option<Vec<String>>,
    /// The settings of a suggestion. Its region, like a design's, is `sensitivity.distributions`.
    pub suggest: suggest::Settings,
    /// The settings of a propagation. Its law, level and samples are those of `sensitivity`, and
    /// its threshold and outputs those of `suggest`.
    pub propagate: propagate::Settings,
    /// The settings of a calibration. Its prior, level and samples are those of `sensitivity`, and
    /// the times of its measurements are `fit.output_grid`.
    pub calibrate: calibrate::Settings,
    /// The cost of a run at each level, for `Model::suggest_levels`.
    pub costs: Option<ndarray::Array2<f64>>,
    /// Whether an update estimates the hyperparameters again.
    pub refit: bool,
    /// The settings of a plot.
    pub plot: PlotSettings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            columns: Columns::default(),
            threads: None,
            progress: None,
            include_noise: true,
            noise_only: false,
            failure_chance: false,
            by_site: true,
            folds: None,
            level: 0.95,
            seed: 0,
            fit: FitSettings::default(),
            fidelity: None,
            sensitivity: sensitivity::Settings::default(),
            pair: None,
            suggest: suggest::Settings::default(),
            propagate: propagate::Settings::default(),
            calibrate: calibrate::Settings::default(),
            costs: None,
            refit: true,
            plot: PlotSettings::default(),
        }
    }
}

impl Options {
    /// The threads and progress of one call.
    pub fn exec(&self) -> Exec<'_> {
        Exec::new(self.threads, self.progress.as_deref().map(|progress| progress as _))
    }

    /// Half the width of an interval at [`Self::level`], in standard deviations.
    pub fn interval_width(&self) -> f64 {
        std::f64::consts::SQRT_2 * statrs::function::erf::erf_inv(self.level)
    }
}
