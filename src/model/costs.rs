//! Suggestions that choose each run's level of fidelity as well as its point.

use super::{Model, Options};
use crate::analysis::levels::Ladder;
use crate::analysis::suggest::{Goal, MAX_TARGETS, Suggestion, named_outputs};
use crate::error::{Error, ErrorKind, Result, counted, ensure};
use crate::inputs::Sequence;
use ndarray::{Axis, s};

/// The most runs in a batch whose levels are chosen, as each is weighed at every level.
const MAX_BATCH: usize = 500;
/// The points over which the variance is summed.
const JUDGED: usize = 384;

impl Model {
    /// [`Self::suggest`], and the level of each run: this model's, unless the options have `costs`.
    ///
    /// For accuracy each level offers the runs that are best for itself. Under any other goal the
    /// points are the finest level's, and a level is judged by the variance at the point alone.
    pub fn suggest_levels(
        &self,
        count: usize,
        options: &Options,
    ) -> Result<(Suggestion, Vec<usize>)> {
        let (levels, exec) = (self.each_level(), options.exec());
        let Some(costs) = options.costs.as_ref().map(|all| Vec::from_iter(all.iter().copied()))
        else {
            return Ok((self.suggest(count, options)?, vec![self.fidelity(); count]));
        };
        ensure!(
            costs.len() == levels.len(),
            Option,
            "costs has {}, but the model has {} of fidelity",
            counted(costs.len(), "value"),
            counted(levels.len(), "level")
        );
        ensure!(
            count <= MAX_BATCH,
            TooLarge,
            "{count} runs are more than the limit of {MAX_BATCH} with costs"
        );
        let (mut finest, settings) = (self.suggest(count, options)?, &options.suggest);
        let is_overall = settings.implied_goal() == Goal::Accuracy;
        let offer = |model: &&Self| match is_overall.then(|| model.suggest(count, options)) {
            // The candidates have nearly all been run at that level.
            None | Some(Err(Error { kind: ErrorKind::Input, .. })) => Ok(finest.clone()),
            Some(own) => own,
        };
        let mut offers = levels[..self.fidelity()].iter().map(offer).collect::<Result<Vec<_>>>()?;
        offers.push(finest.clone());

        let names = settings.outputs.as_deref().filter(|_| self.curves.is_none());
        let mut targets = named_outputs(self.fitted(), names)?;
        targets.truncate(MAX_TARGETS);
        let mut ladder = Ladder::new(&exec, &targets, self.curves.is_some(), &costs);
        for given in settings.pending.iter().filter(|given| !given.is_empty()) {
            for x in self.runs.conform_option("pending", given, &options.columns)?.rows() {
                ladder = ladder.after(self.fidelity(), x)?;
            }
        }
        let region = finest.law.draw(Sequence::new(options.seed), JUDGED)?;
        let (mut next, mut chosen) = (vec![0; levels.len()], Vec::new());
        for run in 0..count {
            let places = if is_overall { next.clone() } else { vec![run; levels.len()] };
            let runs =
                Vec::from_iter(offers.iter().zip(&places).map(|(one, &i)| one.points.row(i)));
            let judged = if is_overall { region.view() } else { runs[0].insert_axis(Axis(0)) };
            let level = ladder.choose(&runs, judged)?;
            finest.points.slice_mut(s![run, ..]).assign(&runs[level]);
            if let Some((rows, offered)) = finest.rows.as_mut().zip(offers[level].rows.as_ref()) {
                rows[run] = offered[places[level]];
            }
            next[level] += 1;
            chosen.push(level);
        }
        Ok((finest, chosen))
    }
}
