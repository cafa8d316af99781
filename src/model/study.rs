//! Designs, suggestions and updates.

use super::{Model, Options, check_table};
use crate::analysis::suggest::{self, Goal, Suggestion, named_outputs};
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::fit::{self, Transform};
use crate::inputs::{self, Design};
use crate::numeric::exec::Exec;
use crate::warning::{Concern, Warning, warning};
use ndarray::ArrayView2;
use std::sync::Arc;

impl Model {
    /// A Latin hypercube of `count` runs, to fit a first model to.
    pub fn design(count: usize, inputs: usize, options: &Options) -> Result<Design> {
        options.check()?;
        let given = (&options.sensitivity.stated(), options.suggest.input_constraints.as_ref());
        inputs::design(&options.exec(), (count, inputs), &options.columns, given, options.seed)
    }

    /// The `count` runs that best serve the goal in the options.
    pub fn suggest(&self, count: usize, options: &Options) -> Result<Suggestion> {
        options.check()?;
        let options = &*self.with_own_law(options)?;
        let outer = options.exec();
        let (meter, cancels) = (suggest::Meter::new(&outer), |_| outer.poll().is_err());
        let exec = Exec::new(options.threads, options.progress.is_some().then_some(&cancels));
        let plain = self.without_log_for_threshold(&exec, options)?;
        // The variance of all the outputs together is that of the components.
        let is_overall =
            options.suggest.implied_goal() == Goal::Accuracy && options.suggest.outputs.is_none();
        let curves = self.curves.as_ref().filter(|_| is_overall);
        let components = curves.map(|curves| curves.components_in_one_unit()).transpose()?;
        let all = components
            .as_ref()
            .map_or(&self.emulators[..], |all| &all[..all.len().min(suggest::MAX_TARGETS)]);
        let emulators = plain.as_ref().map_or(all, std::slice::from_ref);
        let basis = suggest::Basis {
            emulators,
            runs: &self.runs,
            fit: self.refit(),
            failures: &self.failures,
        };
        let mut suggestion = suggest::suggest(
            &meter,
            &exec,
            (basis, count),
            (&options.suggest, &options.columns),
            &self.stated(options)?,
            options.seed,
        )?;
        if options.suggest.goal == Some(Goal::Probability) {
            let target = named_outputs(emulators, options.suggest.outputs.as_deref())?[0];
            suggestion.tail = Self::tail_of(target, &suggestion.law, options)?;
        }
        Ok(suggestion)
    }

    /// The output that a threshold is for, fitted on its own scale, if the library chose a log for
    /// it and the threshold lies under every run. A log would deny that it can be reached.
    fn without_log_for_threshold(
        &self,
        exec: &Exec,
        options: &Options,
    ) -> Result<Option<Emulator>> {
        let target = match (options.suggest.outputs.as_deref(), &self.emulators[..]) {
            (Some([name]), all) => all.iter().find(|emulator| emulator.name() == name),
            (None, [only]) => Some(only),
            _ => None,
        };
        let is_trap = |&(emulator, level): &(&Emulator, f64)| self.log_hides(emulator, level);
        let trapped = target.zip(options.suggest.threshold).filter(is_trap);
        trapped.map(|(emulator, _)| self.without_log(exec, emulator)).transpose()
    }

    /// Whether the library chose a log for an output whose every run lies above `level`.
    pub(super) fn log_hides(&self, emulator: &Emulator, level: f64) -> bool {
        let values = &emulator.surrogate.observed().values;
        self.settings.transform == Transform::Auto
            && emulator.response.log
            && values.iter().all(|&value| emulator.response.output(value) > level)
    }

    /// An output fitted afresh on its own scale.
    pub(super) fn without_log(&self, exec: &Exec, emulator: &Emulator) -> Result<Emulator> {
        self.refit().fit(exec, (&self.runs, emulator.output), Transform::None)
    }

    fn refit(&self) -> fit::Refit<'_> {
        let coarser = self.levels.coarser.as_ref().map(|below| &below.emulators[..]);
        fit::Refit { settings: &self.settings, coarser }
    }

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
        let is_out_of_reach = |old: &Emulator| {
            runs.y
                .column(old.output)
                .iter()
                .skip(self.runs.x.nrows())
                .any(|&y| !old.response.admits(y) && !y.is_nan())
        };
        let refits = options.refit || self.emulators.iter().any(is_out_of_reach);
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
