//! Adding runs to a model.

use super::{Model, Options, check_table};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::fit;
use crate::warning::{Concern, Warning, warning};
use ndarray::ArrayView2;
use std::sync::Arc;

impl Model {
    /// A model of this one's runs and some more, under the settings of this one's fit.
    pub fn update(
        &self,
        x: ArrayView2<f64>,
        y: ArrayView2<f64>,
        options: &Options,
    ) -> Result<Self> {
        options.check()?;
        ensure!(x.nrows() > 0, Input, "x has no rows: there are no runs to add");
        check_table(
            (self.runs.x.nrows().saturating_add(x.nrows()), self.runs.inputs.len()),
            self.emulators.len(),
            &self.settings,
        )?;
        let (exec, index_base) = (options.exec(), options.columns.index_base);
        let mut runs = self.runs.extended((x, y), &options.columns, !options.refit)?;
        let failed_runs = options.fit.failed_runs.or(self.settings.failed_runs);
        if failed_runs != Some(true) {
            let added = runs.y.slice(ndarray::s![self.runs.x.nrows().., ..]);
            options.columns.check_gaps(added, &runs.outputs)?;
        }
        let told = options
            .fit
            .for_table((x.nrows(), runs.inputs.len(), runs.outputs.len()), index_base)?;
        if self.fidelity() > 0 || options.fidelity.is_some() {
            return self.update_levels((&runs, &told), options);
        }
        // A logarithm that the library chose must not stand in the way of a run at zero or below.
        let refits = options.refit || !self.admits_added(&runs);
        if refits && !options.refit {
            runs = self.runs.extended((x, y), &options.columns, false)?;
        }
        let runs = Arc::new(runs);
        let settings = fit::extend_settings(&self.settings, (&self.runs, x.nrows()), &told)?;
        if refits {
            return Self::fit_runs(&exec, runs, (settings, index_base), Some(self));
        }
        if let Some(old) = &self.curves {
            let Some(curves) = fit::extend_curves(&exec, old, (&runs, &settings), index_base)?
            else {
                let runs = Arc::new(self.runs.extended((x, y), &options.columns, false)?);
                return Self::fit_runs(&exec, runs, (settings, index_base), None);
            };
            let warnings = self.warnings_after(&curves.components);
            return Ok(Self::of_curves(curves, settings, warnings, self.index_base));
        }
        let extend = |emulator| fit::extend(&exec, emulator, (&runs, &settings), index_base);
        let work = 100.0 * self.emulators.len() as f64 * (runs.sites.nrows() as f64).powi(2);
        let emulators = exec.map(work, &self.emulators, extend)?;
        let warnings = self.warnings_after(&emulators);
        Ok(Self::of_emulators(emulators, settings, warnings, self.index_base))
    }

    /// Whether each output's response admits the runs that a table has after this model's own.
    pub(super) fn admits_added(&self, runs: &Runs) -> bool {
        self.emulators.iter().all(|one| {
            let added = runs.y.slice(ndarray::s![self.runs.x.nrows().., one.output]);
            added.iter().all(|&y| y.is_nan() || one.response.admits(y))
        })
    }

    /// The warnings of a model with more runs at this one's hyperparameters.
    pub(super) fn warnings_after(&self, extended: &[Emulator]) -> Vec<Warning> {
        // What was said of too few runs is out of date once there are half as many again.
        let outgrown = 2 * extended[0].runs.sites.nrows() > 3 * extended[0].searched;
        let kept = self.warnings.iter().filter(|warning| {
            warning.concern != Concern::Unseen
                && !(outgrown && warning.concern == Concern::Unresolved)
        });
        let misfits =
            self.fitted().iter().zip(extended).filter(|(old, new)| fit::is_misfit(old, new));
        let warn = |(old, _): (&Emulator, _)| {
            let name = old.name();
            warning!(
                Misfit,
                "the new runs contradict the hyperparameters that were kept for '{name}', so its \
                 predictions and intervals may be far out: check them, or use refit=1"
            )
        };
        let mut warnings: Vec<Warning> = kept.cloned().chain(fit::unseen(&extended[0])).collect();
        warnings.extend(misfits.map(warn).filter(|warning| !self.warnings.contains(warning)));
        warnings
    }
}
