//! Runs at several levels of fidelity. A model is that of the finest, and holds the one below it.

use super::{Model, Options, check_memory};
use crate::curves::Curves;
use crate::data::{Columns, Runs};
use crate::emulator::Emulator;
use crate::error::{Error, Result, counted, ensure, error};
use crate::fit::{self, FitSettings, fidelity};
use crate::numeric::exec::Exec;
use crate::warning::{Concern, warning};
use ndarray::{Array2, ArrayView2, Axis};
use std::sync::Arc;

/// The most levels of fidelity.
pub const MAX_LEVELS: usize = 16;

/// A model's place among levels of fidelity.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// The model of the level below, if there is one.
    pub coarser: Option<Arc<Model>>,
    /// The row that each run had in the table of all the levels; empty if that is its own.
    pub rows: Vec<usize>,
}

/// The rows at each level, from the option that gives a level for each of `count` runs or for all.
pub(super) fn rows_by_level(given: &Array2<f64>, count: usize) -> Result<Vec<Vec<usize>>> {
    ensure!(
        given.len() == 1 || (given.len() == count && given.shape().contains(&1)),
        Option,
        "fidelity has {} values but needs one for each of the {count} runs",
        given.len()
    );
    let mut rows = Vec::new();
    for (row, &level) in given.iter().cycle().take(count).enumerate() {
        ensure!(
            level.fract() == 0.0 && level < MAX_LEVELS as f64,
            Option,
            "fidelity must be whole numbers from 0, the coarsest, to {}, not {level}",
            MAX_LEVELS - 1
        );
        rows.resize(rows.len().max(level as usize + 1), Vec::new());
        rows[level as usize].push(row);
    }
    Ok(rows)
}

/// An error in the fit of one level, whose rows it numbers among that level's.
pub(super) fn at_level(level: usize) -> impl Fn(Error) -> Error {
    move |cause| cause.under(&format!("among the runs of fidelity {level}"))
}

impl Model {
    /// Its level of fidelity: the number of those below it.
    pub fn fidelity(&self) -> usize {
        self.levels.coarser.as_ref().map_or(0, |coarser| coarser.fidelity() + 1)
    }

    /// The model of each level, from the coarsest to this one.
    pub fn each_level(&self) -> Vec<&Self> {
        let mut all = self.levels.coarser.as_ref().map_or(Vec::new(), |one| one.each_level());
        all.push(self);
        all
    }

    /// The model of the level that the option `fidelity` names, or else this one.
    pub fn at_fidelity(&self, options: &Options) -> Result<&Self> {
        let Some(given) = &options.fidelity else { return Ok(self) };
        let (mut model, top) = (self, self.fidelity());
        let level = given.first().filter(|level| given.len() == 1 && level.fract() == 0.0);
        let level = level.filter(|level| (0.0..=top as f64).contains(*level)).ok_or_else(|| {
            error!(Option, "fidelity must be one of this model's levels here, from 0 to {top}")
        })?;
        for _ in *level as usize..top {
            model = model.levels.coarser.as_ref().expect("there is such a level");
        }
        Ok(model)
    }

    /// The row of the user's table that one of this level's runs came from.
    pub fn row_of(&self, run: usize) -> usize {
        self.levels.rows.get(run).copied().unwrap_or(run)
    }

    /// The warnings of this level, and then what those of the levels below add.
    pub fn all_warnings(&self) -> Vec<String> {
        let mut all = Vec::from_iter(self.warnings.iter().map(|one| one.message.clone()));
        for (level, model) in self.each_level().into_iter().enumerate().rev().skip(1) {
            let more = model.warnings.iter().filter(|one| !self.warnings.contains(one));
            all.extend(more.map(|one| format!("at fidelity {level}, {}", one.message)));
        }
        all
    }

    /// Gives the runs their rows in the user's table, by which any outliers are then named.
    pub(super) fn numbered(mut self, rows: Vec<usize>) -> Self {
        self.levels.rows = rows;
        let mut aside = Vec::from_iter(self.emulators.iter().flat_map(|one| &one.omitted.outliers));
        aside.sort_unstable();
        aside.dedup();
        let rows = aside.iter().map(|&&run| format!("row {}", self.row_of(run) + self.index_base));
        let named = (!aside.is_empty()).then(|| {
            warning!(
                Outlier,
                "the other runs contradict {}, which the model leaves out: correct the table, or \
                 fit with outliers=keep",
                fit::listed(rows)
            )
        });
        self.warnings.retain(|one| one.concern != Concern::Outlier);
        self.warnings.extend(named);
        self
    }

    /// Fits a checked table whose runs have the given levels.
    pub(super) fn fit_levels(
        exec: &Exec,
        all: &Runs,
        (settings, index_base): (FitSettings, usize),
        levels: &Array2<f64>,
    ) -> Result<Self> {
        let (mut below, rows) = (None, rows_by_level(levels, all.x.nrows())?);
        for (level, rows) in rows.into_iter().enumerate() {
            let (x, y) = (all.x.select(Axis(0), &rows), all.y.select(Axis(0), &rows));
            let settings = (settings.of_rows(all.y.dim(), &rows)?, index_base);
            below = Some(
                Self::new_level(
                    exec,
                    (x.view(), y.view(), &all.columns()),
                    settings,
                    below,
                    level,
                )?
                .numbered(rows),
            );
        }
        Ok(below.expect("there is a run"))
    }

    /// The first model of a level.
    pub(super) fn new_level(
        exec: &Exec,
        (x, y, columns): (ArrayView2<f64>, ArrayView2<f64>, &Columns),
        settings: (FitSettings, usize),
        below: Option<Self>,
        level: usize,
    ) -> Result<Self> {
        ensure!(
            x.nrows() > 0,
            Option,
            "no run has fidelity {level}: number the levels 0, 1, ... from the coarsest"
        );
        let runs = Runs::new(x, y, columns)?;
        ensure!(
            level == 0 || runs.sites.nrows() >= fidelity::LEAST_SITES,
            Input,
            "fidelity {level} has {}, and a level needs at least {}",
            counted(runs.sites.nrows(), "distinct run"),
            fidelity::LEAST_SITES
        );
        Self::fit_over(exec, runs, settings, below.map(Arc::new)).map_err(at_level(level))
    }

    /// Fits the runs of one level, given the model of the level below if there is one.
    pub(super) fn fit_over(
        exec: &Exec,
        runs: Runs,
        (settings, index_base): (FitSettings, usize),
        coarser: Option<Arc<Self>>,
    ) -> Result<Self> {
        let Some(below) = coarser else {
            return Self::fit_runs(exec, Arc::new(runs), (settings, index_base), None);
        };
        runs.check_successes()?;
        let (runs, told) = (Arc::new(runs), (&settings, index_base));
        let model =
            match below.curves.as_ref().map(|all| fidelity::link_curves(exec, &runs, told, all)) {
                Some(found) => match found? {
                    (Some(curves), warnings) => {
                        Self::of_curves(curves, settings, warnings, index_base)
                    }
                    (None, warnings) => {
                        let mut alone = Self::fit_runs(exec, runs, (settings, index_base), None)?;
                        alone.warnings.extend(warnings);
                        alone
                    }
                },
                None => {
                    check_memory(runs.x.dim(), runs.outputs.len())?;
                    let (emulators, warnings) =
                        fidelity::link_each(exec, &runs, told, &below.emulators)?;
                    Self::of_emulators(emulators, settings, warnings, index_base)
                }
            };
        model.over(below)
    }

    /// Puts a level over the one below. The region of the analyses is then that of all the runs.
    pub(crate) fn over(self, below: Arc<Self>) -> Result<Self> {
        let covering = |runs: &Runs| Arc::new(runs.clone().covering(&below.runs));
        let table = covering(&self.fitted()[0].runs);
        let moved = |one: &Emulator| Emulator { runs: table.clone(), ..one.clone() };
        let fitted = self.fitted().iter().map(moved).collect();
        let Self { runs, curves, settings, warnings, index_base, .. } = self;
        let model = match curves {
            Some(old) => {
                let curves = Curves { runs: covering(&runs), ..old.with_components(fitted)? };
                Self::of_curves(curves, settings, warnings, index_base)
            }
            None => Self::of_emulators(fitted, settings, warnings, index_base),
        };
        Ok(Self { levels: Levels { coarser: Some(below), rows: Vec::new() }, ..model })
    }

    /// The model of the level below, fitted afresh if it has runs at any of some points.
    pub(super) fn coarser_without(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
    ) -> Result<Option<Arc<Self>>> {
        let Some(below) = &self.levels.coarser else { return Ok(None) };
        let (runs, count) = (&below.runs, below.runs.x.nrows());
        let mut is_kept = vec![true; runs.sites.nrows() + points.nrows()];
        runs.sites_with(points)?[count..].iter().for_each(|&site| is_kept[site] = false);
        let rows = Vec::from_iter((0..count).filter(|&row| is_kept[runs.site_of_run[row]]));
        let sites = is_kept[..runs.sites.nrows()].iter().filter(|&&is_kept| is_kept).count();
        if sites < fidelity::LEAST_SITES || (rows.len() == count && below.fidelity() == 0) {
            return Ok(Some(below.clone()));
        }
        Ok(Some(Arc::new(below.fit_part(exec, &rows, points)?)))
    }
}
