//! The fit of one output: which runs it rests on, on which scales, and with which solver.

use super::observe::Task;
use super::plan::Plan;
use super::search::Search;
use super::settings::{NoiseChoice, Outliers, Solver, Transform};
use super::space::Candidate;
use super::warnings::rms_errors;
use super::{auto, average, lean, many, outliers, scales, screen, textbook, thin, varying};
use crate::emulator::{Emulator, Omitted};
use crate::error::{ErrorKind, Result};
use crate::gp::Variance;
use crate::gp::vecchia::CHANGEOVER;
use crate::numeric::exec::Exec;
use crate::numeric::statistics::root_mean_square;
use crate::response::Response;
use crate::surrogate::{Kind, Mixture, Narrowing, Surrogate};
use ndarray::Axis;

/// One output's model, and how it came about.
pub struct Fitted {
    pub response: Response,
    pub surrogate: Box<dyn Surrogate>,
    pub omitted: Omitted,
    /// The number of sites of the runs when it was last chosen from scratch.
    pub searched: usize,
    /// The RMS error to expect at new points, in latent units and in the output's, if it is known.
    pub errors: Option<[f64; 2]>,
    /// What narrows the sd where a point only combines values that the runs have.
    pub narrowing: Option<Narrowing>,
}

/// Whether the model is chosen among the default families. An output that does not vary leaves
/// nothing to choose.
pub fn is_automatic(Search { plan, settings, .. }: &Search) -> bool {
    let flat = plan.is_flat() && plan.observed.variance() == Variance::Profiled;
    !(flat || settings.is_textbook())
}

/// The fit of one output, perhaps from an earlier one of fewer runs.
#[derive(Clone, Copy)]
pub struct Fit<'a> {
    pub exec: &'a Exec<'a>,
    pub task: Task<'a>,
    pub earlier: Option<&'a Emulator>,
}

impl Fit<'_> {
    fn search<'a>(&'a self, plan: &'a Plan) -> Search<'a> {
        Search { exec: self.exec, plan, settings: self.task.settings }
    }

    /// The plan of the earlier fit on the present rows, if its scales and inputs still suit them.
    fn earlier_plan(&self, rows: &[usize], may_log: bool) -> Result<Option<Plan>> {
        let is_told = self.task.settings.transform == Transform::Log;
        let Some(earlier) = self.earlier.filter(|old| !old.response.log || may_log || is_told)
        else {
            return Ok(None);
        };
        let mut plan = Plan::new(self.exec, &self.task, rows, earlier.response.log)?;
        plan.observed =
            plan.observed.with_shape(earlier.surrogate.observed().assumed.shape.clone());
        let factors = &earlier.surrogate.heaviest().hyper.kernel.parts[0].factors;
        Ok(plan.take_inputs(factors, &earlier.runs.inputs).then_some(plan))
    }

    /// The plan on the scales and the inputs that suit some rows, and any search that chose it.
    fn fresh_plan(&self, rows: &[usize], may_log: bool) -> Result<(Plan, Option<Candidate>)> {
        let plain =
            Plan::new(self.exec, &self.task, rows, self.task.settings.transform == Transform::Log)?;
        if !is_automatic(&self.search(&plain)) {
            return Ok((plain, None));
        }
        let first_rung =
            |plan: &Plan| self.search(plan).default_ladder(plan.size().min(CHANGEOVER))[0];
        let mut plans =
            vec![screen::active_inputs(self.search(&plain), first_rung(&plain).min(600))?];
        if may_log {
            let log = Plan::new(self.exec, &self.task, rows, true)?;
            let Plan { factors, length_bounds, .. } = plans[0].clone();
            plans.push(Plan { factors, length_bounds, ..log });
        }
        let size = first_rung(&plans[0]);
        scales::choose(self.search(&plain), plans, size)
    }

    /// Chooses a model of just these rows.
    fn choose(&self, rows: &[usize], may_log: bool) -> Result<Fitted> {
        let (mut plan, pilot, earlier) = match self.earlier_plan(rows, may_log)? {
            Some(plan) => (plan, None, self.earlier),
            None => self.fresh_plan(rows, may_log).map(|(plan, pilot)| (plan, pilot, None))?,
        };
        let (Task { runs, output, settings, .. }, mut fitted) =
            (self.task, self.solve(&plan, pilot, earlier)?);
        let is_told = settings.noise == NoiseChoice::Varying;
        let may_vary = settings.noise == NoiseChoice::Auto
            && fitted.errors.is_some()
            && !plan.observed.assumed.noise.is_given();
        // Where few runs are repeats, the noise is seen through a model that it has misled.
        let rounds = if rows.len() < 3 * plan.size() { 2 } else { 1 };
        for round in (0..rounds).filter(|_| is_told || may_vary) {
            let Some(shape) =
                varying::shape(self.search(&plan), &*fitted.surrogate, is_told || round > 0)?
            else {
                break;
            };
            let is_new = plan.observed.assumed.shape.is_none();
            plan.observed = plan.observed.with_shape(Some(shape));
            let Fitted { response, surrogate, omitted, searched, .. } = fitted;
            let last = (!is_new)
                .then(|| Emulator::new((runs, output), (response, surrogate), omitted, searched));
            fitted = self.solve(&plan, None, last.as_ref())?;
        }
        Ok(fitted)
    }

    /// The best model under a plan.
    fn solve(
        &self,
        plan: &Plan,
        pilot: Option<Candidate>,
        earlier: Option<&Emulator>,
    ) -> Result<Fitted> {
        let (search, size) = (self.search(plan), plan.size());
        let exact = |members| Box::new(Mixture { observed: plan.observed.clone(), members });
        let mut narrowing = None;
        let (surrogate, errors): (Box<dyn Surrogate>, _) = if many::is_wanted(search.settings, size)
        {
            let cells = many::fit(search, self.task.runs.outputs.len(), earlier)?;
            let slope = plan.observed.assumed.log_slope.exp();
            let error =
                is_automatic(&search).then(|| cells.expected_error(self.exec)).transpose()?;
            (Box::new(cells), error.map(|error| [error, slope * error]))
        } else if is_automatic(&search) {
            let mut models =
                earlier.map_or(Ok(Vec::new()), |earlier| auto::refit(search, earlier))?;
            if models.is_empty() {
                models = auto::choose(search, size, pilot)?;
            }
            let average = average::average(self.exec, plan, lean::trim(search, models)?)?;
            narrowing = average.narrowing;
            (exact(average.members), Some(average.errors))
        } else {
            let candidate = match earlier.filter(|_| search.settings.is_textbook()) {
                Some(earlier) => textbook::refit(search, earlier)?,
                None => textbook::choose(search, size)?,
            };
            (exact(vec![textbook::condition(search, candidate)?]), None)
        };
        let searched = earlier.map_or(self.task.runs.sites.nrows(), |earlier| earlier.searched);
        Ok(Fitted {
            response: plan.response,
            surrogate,
            omitted: Omitted::default(),
            searched,
            errors,
            narrowing,
        })
    }

    /// Whether a model predicts some rows that it lacks far better than it does new points. Only
    /// then do they show nothing that the search should have seen.
    fn foresees(&self, fitted: &Fitted, lacked: &[usize]) -> Result<bool> {
        /// The shares of the expected error that they may have. The textbook model is of all the
        /// runs, so it gives way only to those that add next to nothing.
        const SHARES: (f64, f64) = (0.5, 0.05);
        let Task { runs, output, .. } = self.task;
        let allowed = match fitted.errors {
            Some([latent, _]) => SHARES.0 * latent,
            None => {
                let left_out = fitted.surrogate.leave_out(self.exec, false, true)?;
                SHARES.1
                    * rms_errors(&left_out, &fitted.surrogate.observed().values, fitted.response)[0]
            }
        };
        let means = fitted.surrogate.means(self.exec, runs.x.select(Axis(0), lacked).view())?;
        let errors = lacked
            .iter()
            .zip(means)
            .map(|(&row, mean)| fitted.response.latent(runs.y[(row, output)]) - mean);
        // Under a millionth of the range, what is left is rounding.
        Ok(root_mean_square(errors) <= allowed.max(1e-6))
    }

    /// A model of all but the outliers, whose search sees only the spread runs if it can.
    fn without(&self, outliers: Vec<usize>) -> Result<Fitted> {
        let Task { runs, output, settings, .. } = self.task;
        // Other outliers may also call for another kind of model.
        let is_close = |old: &&Emulator| old.is_recent(runs) && old.omitted.outliers == outliers;
        let fit = Self { earlier: self.earlier.filter(is_close), ..*self };
        let mut omitted =
            Omitted { outliers, redundant: Vec::new(), failed: runs.failed([output]) };
        let rows = omitted.kept(runs.x.nrows());
        let (may_log, subset) = (
            !settings.has_trend() && scales::may_take_log(&self.task, &rows),
            (rows.len() < runs.x.nrows()).then(|| runs.subset(&rows)).transpose()?,
        );
        let layout = subset.as_ref().unwrap_or(&runs.layout);
        let split = |kept: &[bool]| -> (Vec<usize>, Vec<usize>) {
            let (first, second): (Vec<_>, Vec<_>) =
                rows.iter().zip(&layout.site_of_run).partition(|(_, site)| kept[**site]);
            [first, second].map(|part| part.into_iter().map(|(&row, _)| row).collect()).into()
        };
        let mut level = if settings.is_textbook() { 7 } else { 4 };
        let is_searched = settings.length_scales.is_none();
        while let Some((coarsest, kept)) =
            thin::spread_sites(layout, (level..12).filter(|_| is_searched))
        {
            let (spread, crowded) = split(&kept);
            level = coarsest + 2;
            let mut fitted = match fit.choose(&spread, may_log) {
                Err(refusal) if refusal.kind == ErrorKind::Input => continue,
                other => other?,
            };
            if !self.foresees(&fitted, &crowded)? {
                continue;
            }
            omitted.redundant = crowded;
            if matches!(fitted.surrogate.kind(), Kind::Mixture(_)) {
                // As many of the crowded runs as the exact solver takes, the least crowded first.
                let most = if settings.solver == Solver::Exact { usize::MAX } else { CHANGEOVER };
                let finer =
                    (coarsest + 1..=30).map(|level| thin::first_in_each_cell(layout, level));
                let fits = |kept: &Vec<bool>| kept.iter().filter(|&&kept| kept).count() <= most;
                let all = Some(vec![true; kept.len()]).filter(fits);
                let taken;
                (taken, omitted.redundant) =
                    split(&all.or_else(|| finer.take_while(fits).last()).unwrap_or(kept));
                let shape = fitted.surrogate.observed().assumed.shape.clone();
                let observed = self.task.observe(&taken, fitted.response)?.with_shape(shape);
                fitted.surrogate = Box::new(thin::with_crowded(
                    self.exec,
                    fitted.surrogate.processes(),
                    observed,
                )?);
            }
            return Ok(Fitted { omitted, narrowing: None, ..fitted });
        }
        Ok(Fitted { omitted, ..fit.choose(&rows, may_log)? })
    }

    /// The model without some suspects, if it contradicts them all.
    fn try_without(&self, mut suspects: Vec<usize>) -> Result<Option<Fitted>> {
        if suspects.is_empty() {
            return Ok(None);
        }
        suspects.sort_unstable();
        match self.without(suspects) {
            Ok(fitted) => {
                Ok(outliers::are_contradicted(self.exec, &self.task, &fitted)?.then_some(fitted))
            }
            // The other runs are too few to stand alone.
            Err(refusal) if refusal.kind == ErrorKind::Input => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// The model of the output.
    pub fn run(&self) -> Result<Fitted> {
        let Task { runs, settings, .. } = self.task;
        if settings.outliers == Outliers::Keep || settings.is_textbook() {
            return self.without(Vec::new());
        }
        let mut found =
            self.try_without(self.earlier.map_or(Vec::new(), |old| old.omitted.outliers.clone()))?;
        if found.is_none() {
            found = self.try_without(outliers::sentinels(&self.task))?;
        }
        let mut best = found.map_or_else(|| self.without(Vec::new()), Ok)?;
        let mut tried = Vec::new();
        for standardised in [true, false] {
            loop {
                let more = outliers::suspects(self.exec, &best, runs.x.nrows(), standardised)?;
                if more.is_empty() || more == tried {
                    break;
                }
                tried = more;
                match self.try_without([&best.omitted.outliers[..], &tried].concat())? {
                    Some(better) => best = better,
                    None => break,
                }
            }
        }
        Ok(best)
    }
}
