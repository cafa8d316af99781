//! Cross-validation that fits each fold afresh.

use super::{Model, Options, check_memory};
use crate::analysis::folds::Folds;
use crate::analysis::validation::Validation;
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{Error, Result, counted};
use crate::numeric::exec::Exec;
use ndarray::{ArrayView2, Axis};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The units of progress in one fold.
const FOLD: f64 = 1e6;
/// Folds of up to so many runs are fitted side by side. Larger ones take turns, so that each has
/// all the threads and memory holds just one.
const SIDE_BY_SIDE: usize = 500;

/// The predictions of every run by a model that was fitted without its fold.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// How the runs were shared out.
    pub folds: Folds,
    /// One for each output, in the order of the runs.
    pub outputs: Vec<Validation>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

impl Model {
    /// Predicts the runs of each fold from a fit to the other folds, under this model's settings.
    pub fn cross_validate(&self, options: &Options) -> Result<CrossValidation> {
        options.check()?;
        check_memory(self.runs.x.dim(), self.emulators.len())?;
        let (exec, (runs, outputs)) = (options.exec(), self.runs.y.dim());
        let folds = Folds::new(&exec, &self.runs, options.folds)?;
        let noise =
            self.settings.of_rows((runs, outputs), &Vec::from_iter(0..runs))?.noise_variance;
        let (work, threads) = if runs <= SIDE_BY_SIDE {
            ((folds.count * outputs * (runs + 50).pow(2)) as f64 * 1e4, Some(1))
        } else {
            (0.0, options.threads)
        };
        exec.plan(FOLD * folds.count as f64);
        let parts = exec.map(work, 0..folds.count, |fold| {
            // Each fit plans its own work as it goes, so only its share done is passed on.
            let reported = AtomicU64::new(0);
            let progress = |share: f64| {
                let done = (share * FOLD) as u64;
                exec.advance(done.saturating_sub(reported.fetch_max(done, Relaxed)) as f64).is_err()
            };
            let (own, (out, kept)) = (Exec::new(threads, Some(&progress)), folds.split(fold));
            let name_the_fold = |cause: Error| {
                let (fold, kept) = (fold + options.columns.index_base, counted(kept.len(), "run"));
                cause.under(&format!("the fit to the {kept} outside fold {fold} failed"))
            };
            let x = self.runs.x.select(Axis(0), &out);
            let fitted = self.fit_part(&own, &kept, x.view()).map_err(name_the_fold)?;
            let own_noise = noise.as_ref().filter(|_| options.include_noise);
            let y = self.runs.y.select(Axis(0), &out);
            let typical = options.include_noise && own_noise.is_none();
            let found = fitted.validate_runs(&own, (x.view(), y.view()), typical)?;
            let with_noise = |(emulator, found): (&Emulator, Validation)| match own_noise {
                Some(all) => found.with_noise(
                    emulator.response,
                    out.iter().map(|&run| all[(run, emulator.output)]),
                ),
                None => found,
            };
            let found = Vec::from_iter(fitted.emulators.iter().zip(found).map(with_noise));
            progress(1.0);
            Ok(found)
        })?;
        let merge = |output| Validation::merge(&folds.of_run, |fold| &parts[fold][output]);
        let (outputs, warnings) = ((0..outputs).map(merge).collect(), self.lone_levels(&folds));
        Ok(CrossValidation { folds, outputs, warnings })
    }

    /// The model of some of the runs, and of the coarser ones but those at the points that are held
    /// out. It keeps this model's columns and codes of levels.
    pub(super) fn fit_part(
        &self,
        exec: &Exec,
        rows: &[usize],
        held_out: ArrayView2<f64>,
    ) -> Result<Self> {
        let [x, y] = [&self.runs.x, &self.runs.y].map(|all| all.select(Axis(0), rows));
        let runs = Runs::new(x.view(), y.view(), &self.runs.columns())?;
        let settings = self.settings.of_rows(self.runs.y.dim(), rows)?;
        Self::fit_over(exec, runs, (settings, 0), self.coarser_without(exec, held_out)?)
    }

    /// A warning for each input that has levels whose runs are all in one fold.
    fn lone_levels(&self, folds: &Folds) -> Vec<String> {
        let mut warnings = Vec::new();
        for (input, codes) in self.runs.inputs.iter().zip(self.runs.x.columns()) {
            if !input.is_categorical() {
                continue;
            }
            let mut folds_of_level = vec![BTreeSet::new(); input.levels.len()];
            for (&code, &fold) in codes.iter().zip(&folds.of_run) {
                folds_of_level[code as usize].insert(fold);
            }
            let levels = input.levels.iter().zip(folds_of_level);
            let lone = Vec::from_iter(levels.filter(|(_, folds)| folds.len() == 1));
            if let Some((first, _)) = lone.first() {
                let more = match lone.len() - 1 {
                    0 => String::new(),
                    others => format!(" (and {})", counted(others, "other level")),
                };
                warnings.push(format!(
                    "one fold has all the runs at the level '{first}'{more} of '{}', so they are \
                     predicted as a level never seen, and their errors may overstate the model's",
                    input.name
                ));
            }
        }
        warnings
    }
}
