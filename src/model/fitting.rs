//! From a table of runs to a model.

use super::{Model, Options, own_law};
use crate::curves::Curves;
use crate::data::{Runs, check_shapes};
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::fit::{self, FitSettings};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::warning::Warning;
use ndarray::ArrayView2;
use std::sync::Arc;

/// Refuses a table at once if there is no room for all that grows in proportion to it. Many small
/// lists do, and a failure to allocate one of those would abort the host.
pub(crate) fn check_memory((runs, inputs): (usize, usize), outputs: usize) -> Result<()> {
    try_zeros::<f64>(runs, 3 * inputs + 9 * outputs + 14).map(drop)
}

/// [`check_memory`], for outputs that may not need a model each.
pub(crate) fn check_table(
    size: (usize, usize),
    outputs: usize,
    settings: &FitSettings,
) -> Result<()> {
    check_memory(size, if fit::may_share_basis(settings, outputs) { 1 } else { outputs })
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

    /// The model whose outputs are those of some curves.
    pub(crate) fn of_curves(
        curves: Curves,
        settings: FitSettings,
        warnings: Vec<Warning>,
        index_base: usize,
    ) -> Self {
        let curves = Arc::new(curves);
        let apart = Self::of_emulators(curves.emulators(), settings, warnings, index_base);
        Self { curves: Some(curves), ..apart }
    }

    /// The model whose outputs have an emulator each.
    pub(crate) fn of_emulators(
        emulators: Vec<Emulator>,
        settings: FitSettings,
        warnings: Vec<Warning>,
        index_base: usize,
    ) -> Self {
        let (runs, levels) = (emulators[0].runs.clone(), Default::default());
        Self {
            runs,
            emulators,
            curves: None,
            settings,
            warnings,
            index_base,
            levels,
            failures: Default::default(),
        }
    }

    /// Fits the outputs together if they share a basis, and otherwise one by one, starting from an
    /// `earlier` model of fewer runs if there is one.
    pub(super) fn fit_runs(
        exec: &Exec,
        runs: Arc<Runs>,
        (settings, index_base): (FitSettings, usize),
        earlier: Option<&Self>,
    ) -> Result<Self> {
        runs.check_successes()?;
        let (given, outputs) =
            (settings.output_grid.as_ref().map(|grid| grid.len()), runs.outputs.len());
        if let Some(given) = given {
            ensure!(
                given == outputs,
                Option,
                "output_grid has {given} values but needs one for each of the {outputs} outputs"
            );
        }
        let earlier = earlier.filter(|old| old.curves.is_none()).map(|old| &old.emulators[..]);
        // Outputs that were better apart stay so until there are a fifth more runs.
        let is_settled = earlier.is_some_and(|old| old[0].is_recent(&runs));
        if !(is_settled && settings.components.is_none())
            && let Some((curves, warnings)) = fit::fit_curves(exec, &runs, &settings, index_base)?
        {
            return Ok(Self::of_curves(curves, settings, warnings, index_base));
        }
        check_memory(runs.x.dim(), outputs)?;
        let (emulators, warnings) = fit::fit(exec, &runs, &settings, index_base, earlier)?;
        Ok(Self::of_emulators(emulators, settings, warnings, index_base))
    }
}
