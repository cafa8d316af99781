//! What a model does differently when its outputs share a basis, or their errors go together.

use super::{Model, Options, check_memory};
use crate::analysis::validation::Validation;
use crate::curves::{Curves, MAX_COMPONENTS};
use crate::data::Runs;
use crate::emulator::{Emulator, error_root};
use crate::error::{Result, ensure};
use crate::fit::{self, FitSettings};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::warning::Warning;
use ndarray::{ArrayView2, Axis};
use std::sync::Arc;

/// The most sites at which paths are given the correlations between separate outputs.
const MOST_TESTED: usize = 2000;

/// [`check_memory`], for outputs that may not need a model each.
pub(crate) fn check_table(
    size: (usize, usize),
    outputs: usize,
    settings: &FitSettings,
) -> Result<()> {
    check_memory(size, if fit::may_share_basis(settings, outputs) { 1 } else { outputs })
}

impl Model {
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
        let is_settled = earlier.is_some_and(|old| 5 * runs.sites.nrows() < 6 * old[0].searched);
        if !(is_settled && settings.components.is_none())
            && let Some((curves, warnings)) = fit::fit_curves(exec, &runs, &settings, index_base)?
        {
            return Ok(Self::of_curves(curves, settings, warnings, index_base));
        }
        check_memory(runs.x.dim(), outputs)?;
        let (emulators, warnings) = fit::fit(exec, &runs, &settings, index_base, earlier)?;
        Ok(Self::of_emulators(emulators, settings, warnings, index_base))
    }

    /// The emulators that have hyperparameters: those of the components, or else of the outputs.
    pub fn fitted(&self) -> &[Emulator] {
        self.curves.as_ref().map_or(&self.emulators, |curves| &curves.components)
    }

    /// The root of the correlations between the errors of outputs that have a model each, unless
    /// those are textbook models, which are independent, or are too large to be tested on each call.
    pub(super) fn error_root(&self, exec: &Exec) -> Result<Option<Matrix>> {
        let is_small = (2..=MAX_COMPONENTS).contains(&self.emulators.len())
            && self.runs.sites.nrows() <= MOST_TESTED;
        (is_small && !self.settings.is_textbook())
            .then(|| error_root(exec, &self.emulators))
            .transpose()
    }

    /// The time or place of each output, if they were given, or else the outputs' numbers if they
    /// share a basis.
    pub fn output_grid(&self, index_base: usize) -> Option<Vec<f64>> {
        let numbers = |_| (0..self.emulators.len()).map(|j| (j + index_base) as f64).collect();
        let given = self.settings.output_grid.as_ref().map(|grid| grid.iter().copied().collect());
        given.or_else(|| self.curves.as_ref().map(numbers))
    }

    /// For each output, the mean and the sd at points with this model's columns.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<Vec<(Vec<f64>, Vec<f64>)>> {
        let Some(curves) = &self.curves else {
            return self
                .emulators
                .iter()
                .map(|one| one.means_and_sds(exec, points, include_noise))
                .collect();
        };
        let [means, sds] = curves.means_and_sds(exec, points, include_noise)?;
        Ok(means
            .outer_iter()
            .zip(sds.outer_iter())
            .map(|(mean, sd)| (mean.to_vec(), sd.to_vec()))
            .collect())
    }

    /// For each output, the predictions of runs with this model's columns.
    pub(super) fn validate_runs(
        &self,
        exec: &Exec,
        (x, y): (ArrayView2<f64>, ArrayView2<f64>),
        include_noise: bool,
    ) -> Result<Vec<Validation>> {
        let each = self.emulators.iter().zip(self.means_and_sds(exec, x, include_noise)?);
        let validation = |(one, (mean, sd)): (&Emulator, _)| {
            Validation::new(one.response, y.column(one.output).to_vec(), mean, sd)
        };
        Ok(each.map(validation).collect())
    }

    /// [`Self::leave_one_out`] of all the outputs at once.
    pub(super) fn leave_curves_out(
        &self,
        curves: &Curves,
        options: &Options,
    ) -> Result<Vec<Validation>> {
        let (exec, rows, count) = (options.exec(), curves.rows(), self.runs.x.nrows());
        check_memory(self.runs.x.dim(), self.emulators.len())?;
        let aside = self.runs.x.select(Axis(0), &curves.outliers);
        let [means, sds] = curves.means_and_sds(&exec, aside.view(), options.include_noise)?;
        let finish = |j: usize, left_out: Vec<(f64, f64)>| {
            let (response, mut mean, mut sd) =
                (curves.basis.responses[j], vec![0.0; count], vec![0.0; count]);
            for (&row, (latent, variance)) in rows.iter().zip(left_out) {
                mean[row] = response.output(latent);
                sd[row] = response.slope(mean[row]) * variance.sqrt();
            }
            for (i, &row) in curves.outliers.iter().enumerate() {
                (mean[row], sd[row]) = (means[(j, i)], sds[(j, i)]);
            }
            Validation::new(response, self.runs.y.column(j).to_vec(), mean, sd)
        };
        curves.leave_out(
            &exec,
            0..self.emulators.len(),
            (options.include_noise, options.by_site),
            finish,
        )
    }
}
