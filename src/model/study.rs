//! Designs and suggestions.

use super::{Model, Options};
use crate::analysis::suggest::{self, Goal, Suggestion, named_outputs};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::{self, Transform};
use crate::inputs::{self, Design};
use crate::numeric::exec::Exec;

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
}
