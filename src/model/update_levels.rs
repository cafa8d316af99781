//! Adding runs to a model with levels of fidelity. Each level above a changed one is made anew.

use super::levels::{at_level, rows_by_level};
use super::{Model, Options};
use crate::data::{Columns, Runs};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::{self, FitSettings, fidelity};
use crate::numeric::exec::Exec;
use crate::surrogate::Kind;
use ndarray::{Array2, Axis, concatenate, s};
use std::sync::Arc;

/// The runs that an update adds to one level, with the model's columns.
struct Added<'a> {
    x: Array2<f64>,
    y: Array2<f64>,
    columns: &'a Columns,
    /// What the update says of each of them.
    settings: FitSettings,
}

impl Model {
    /// [`Self::update`] where the model or the new runs have levels. The table is this level's, and
    /// then all the new runs.
    pub(super) fn update_levels(
        &self,
        (whole, told): (&Runs, &FitSettings),
        options: &Options,
    ) -> Result<Self> {
        let (exec, old) = (options.exec(), self.runs.x.nrows());
        let count = whole.x.nrows() - old;
        let finest = ndarray::arr2(&[[self.fidelity() as f64]]);
        let mut by_level = rows_by_level(options.fidelity.as_ref().unwrap_or(&finest), count)?;
        by_level.resize(by_level.len().max(self.fidelity() + 1), Vec::new());
        let columns = Columns { index_base: options.columns.index_base, ..whole.columns() };
        let (olds, mut below) = (self.each_level(), None);
        let first: usize = olds.iter().map(|one| one.runs.x.nrows()).sum();
        // Every level must give a new category the same code.
        let refits = options.refit || columns.levels != self.runs.columns().levels;
        let (mut kept, mut is_stale) = (None, false);
        for (level, rows) in by_level.iter().enumerate() {
            let [x, y] =
                [&whole.x, &whole.y].map(|all| all.slice(s![old.., ..]).select(Axis(0), rows));
            let settings = told.of_rows((count, y.ncols()), rows)?;
            let (added, numbers) =
                (Added { x, y, columns: &columns, settings }, rows.iter().map(|row| first + row));
            let Some(model) = olds.get(level) else {
                let settings = (self.settings.for_new_runs(added.settings), columns.index_base);
                let table = (added.x.view(), added.y.view(), &columns);
                below = Some(
                    Self::new_level(&exec, table, settings, below, level)?
                        .numbered(numbers.collect()),
                );
                continue;
            };
            is_stale |= !rows.is_empty() || columns.levels != model.runs.columns().levels;
            if !is_stale && level < self.fidelity() {
                kept = olds[level + 1].levels.coarser.clone();
                continue;
            }
            let coarser = below.take().map(Arc::new).or(kept.take());
            let updated = model
                .update_over(&exec, &added, coarser, (refits, options))
                .map_err(at_level(level))?;
            let before = (0..model.runs.x.nrows()).map(|run| model.row_of(run));
            below = Some(updated.numbered(before.chain(numbers).collect()));
        }
        Ok(below.expect("the finest level is always made anew"))
    }

    /// This level with some more runs, perhaps none, over the updated model of the level below.
    fn update_over(
        &self,
        exec: &Exec,
        added: &Added,
        coarser: Option<Arc<Self>>,
        (refits, options): (bool, &Options),
    ) -> Result<Self> {
        let (new, index_base) = ((added.x.view(), added.y.view()), added.columns.index_base);
        let is_recoded = added.columns.levels != self.runs.columns().levels;
        if coarser.is_none() && !is_recoded && !added.x.is_empty() {
            let (columns, fit) = (added.columns.clone(), added.settings.clone());
            let plain = Options { columns, fit, fidelity: None, refit: refits, ..options.clone() };
            return self.update(new.0, new.1, &plain);
        }
        let settings =
            fit::extend_settings(&self.settings, (&self.runs, new.0.nrows()), &added.settings)?;
        if let Some(below) = coarser.as_ref().filter(|_| !refits) {
            let runs = match added.x.is_empty() {
                true => Runs::clone(&self.runs),
                false => self.runs.extended(new, added.columns, true)?,
            };
            if let Some(model) = self.keep_over(exec, (&Arc::new(runs), &settings), below)? {
                return model.over(below.clone());
            }
        }
        let (x, y) =
            (concatenate![Axis(0), self.runs.x, new.0], concatenate![Axis(0), self.runs.y, new.1]);
        Self::fit_over(
            exec,
            Runs::new(x.view(), y.view(), added.columns)?,
            (settings, index_base),
            coarser,
        )
    }

    /// The model of more runs at this one's hyperparameters, unless they are out of its reach or the
    /// level below has changed its latent units.
    fn keep_over(
        &self,
        exec: &Exec,
        (runs, settings): (&Arc<Runs>, &FitSettings),
        below: &Self,
    ) -> Result<Option<Self>> {
        let units = |model: &Self| {
            Vec::from_iter(model.fitted().iter().chain(&model.emulators).map(|one| one.response))
        };
        let was = self.levels.coarser.as_deref().expect("it is above the coarsest");
        if units(was) != units(below) || !self.admits_added(runs) {
            return Ok(None);
        }
        let relink = |one: &Emulator| -> Result<Emulator> {
            let Kind::Linked(linked) = one.surrogate.kind() else { return Ok(one.clone()) };
            let coarse = below.fitted()[linked.coarse.output].surrogate.clone();
            Ok(Emulator { surrogate: Arc::new(linked.over(exec, coarse)?), ..one.clone() })
        };
        let fitted = self.fitted().iter().map(relink).collect::<Result<Vec<_>>>()?;
        let (index_base, told) = (self.index_base, (runs, settings));
        let Some(old) = &self.curves else {
            let extend = |one| fit::extend(exec, one, told, index_base);
            let emulators = fitted.iter().map(extend).collect::<Result<Vec<_>>>()?;
            let warnings = self.warnings_after(&emulators);
            return Ok(Some(Self::of_emulators(emulators, settings.clone(), warnings, index_base)));
        };
        let Some(curves) =
            fit::extend_curves(exec, &old.with_components(fitted)?, told, index_base)?
        else {
            return Ok(None);
        };
        let curves = match below.curves.as_ref().filter(|_| old.inherited > 0) {
            Some(coarse) => fidelity::remeasure(exec, curves, coarse)?,
            None => curves,
        };
        let warnings = self.warnings_after(&curves.components);
        Ok(Some(Self::of_curves(curves, settings.clone(), warnings, index_base)))
    }
}
