//! The fit to many runs: an exact search of a few hundred, carried on under Vecchia's likelihood.

use super::output::is_automatic;
use super::search::{Contest, Rung, SIGNIFICANT, Search};
use super::settings::{FitSettings, Solver};
use super::space::Candidate;
use super::{auto, textbook};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::kernel::{Form, Profile};
use crate::gp::likelihood::Likelihood;
use crate::gp::trend::Trend;
use crate::gp::vecchia::{CHANGEOVER, Extent, Sample, VecchiaLikelihood};
use crate::gp::{Hyper, check_finite};
use crate::numeric::exec::Exec;
use crate::numeric::optimize::Patience;
use crate::surrogate::{Cells, Cutting, Estimates, Family, Locality, Process, Surrogate};

/// The log nugget that a default model starts from, at least: a step above the floor.
const FAINT_NUGGET: f64 = -20.0;

/// Whether so many distinct runs are fitted here.
pub fn is_wanted(settings: &FitSettings, sites: usize) -> bool {
    match settings.solver {
        Solver::Auto => sites > CHANGEOVER,
        Solver::Exact => false,
        Solver::Vecchia => true,
    }
}

/// The sites that each cell predicts from. Just past the changeover that is nearly all of them, so
/// the error does not jump. Conditioning all the cells takes about n m^2 operations.
fn default_neighbours(sites: usize, least: usize) -> usize {
    ((5e10 / sites as f64).sqrt() as usize).clamp(least, CHANGEOVER)
}

/// The least neighbours by default, and the least where more would gain next to nothing. Those cost
/// a third as much at a new point.
const USUAL: usize = 1_000;
const FEWEST: usize = 600;

/// Whether more neighbours would lower the error by a tenth, unless that is rounding. They always
/// do where the errors at the runs are mostly noise, which hides the gain.
fn wants_more(exec: &Exec, cells: &Cells, neighbours: usize) -> Result<bool> {
    let (error, noise) = (cells.expected_error(exec)?, (cells as &dyn Surrogate).typical_noise());
    Ok(error > 1e-6
        && (noise > 0.5 * error * error
            || cells.with_neighbours(neighbours)?.expected_error(exec)? < 0.9 * error))
}

/// The kernel with small shares for its weak inputs in place of long lengths, at the same
/// curvature, if it has any such. A few runs show only the slope of a weak input, and from a length
/// that long no search finds the bend that many runs show.
fn revived(hyper: &Hyper) -> Option<Hyper> {
    /// A length of over so many times the shortest is long.
    const LONG: f64 = 4.0;
    let lengths = Vec::from_iter(hyper.kernel.parts[0].factors.iter().map(|factor| factor.length));
    let cap = LONG * lengths.iter().copied().fold(f64::INFINITY, f64::min);
    let mut revived = hyper.clone();
    for part in &mut revived.kernel.parts {
        for (factor, length) in part.factors.iter_mut().zip(&lengths) {
            let shrink = (cap / length).min(1.0);
            factor.length *= shrink;
            if factor.share < 1.0 {
                factor.share *= shrink * shrink;
            }
        }
    }
    (revived != *hyper).then_some(revived)
}

/// The contest has two rungs: a few steps on a small sample, and the rest on the whole of it.
struct Many<'a> {
    search: Search<'a>,
    extent: Extent,
    /// Whether the least error wins, rather than the best likelihood.
    automatic: bool,
    /// The fit to fewer runs that the search carries on from.
    earlier: Option<&'a Emulator>,
    /// The sample on which errors are measured.
    judged: Option<Sample>,
}

impl Many<'_> {
    /// The models worth trying: the earlier fit's, or those of an exact search of the first few
    /// sites. So few can hide noise, warps and roughness, so each of those is let in again.
    fn entries(&self) -> Result<Vec<Candidate>> {
        /// Gives a block about the floor that rounding calls for in a cell.
        const FLOOR_MULTIPLE: f64 = 5.0;
        let search @ Search { plan, settings, .. } = self.search;
        let size = (12 * plan.factors.len()).clamp(240, CHANGEOVER);
        let size = size.max(4 * plan.trend.estimated.len()).min(plan.size());
        let warped = |family, hyper: &Hyper| -> Result<Candidate> {
            let family = if family == Family::Unwarped { Family::Smooth } else { family };
            let mut candidate = search.start(family, true)?;
            candidate.space.template.kernel.parts[0].rotation =
                hyper.kernel.parts[0].rotation.clone();
            candidate.move_to(hyper);
            Ok(candidate)
        };
        // Where a few runs are far harder than the rest, the likelihood bends a rich kernel to the
        // easy ones. A plain radial kernel then predicts better.
        let kernel = settings.kernel.or(Some(Profile::Matern72));
        let plain = &FitSettings { kernel, kernel_form: Some(Form::Radial), ..settings.clone() };
        let radial = Search { settings: plain, ..search };
        let mut field: Vec<Candidate> = Vec::new();
        if let Some(earlier) = self.earlier {
            let process = earlier.surrogate.heaviest();
            let hyper = plan.adopt(earlier, &process);
            field.push(match process.estimates.family {
                Family::Textbook => textbook::adopt(search, &hyper),
                family @ Family::Radial => Candidate { family, ..textbook::adopt(radial, &hyper) },
                family => warped(family, &hyper)?,
            });
        } else if self.automatic {
            for scored in auto::choose(search, size, None)? {
                let (family, hyper) = scored.into_hyper();
                let candidate = warped(family, &hyper)?;
                if field.iter().all(|other| other.family != candidate.family) {
                    field.push(candidate);
                    if let Some(hyper) = revived(&hyper).filter(|_| family != Family::Rough) {
                        field.push(warped(family, &hyper)?);
                    }
                }
            }
            field.push(Candidate { family: Family::Radial, ..textbook::choose(radial, size)? });
        } else {
            let mut best = textbook::choose(search, size)?;
            let chosen = best.space.template.kernel.parts[0].profile;
            let rougher = Profile::TEXTBOOK.into_iter().skip_while(|&profile| profile != chosen);
            for profile in rougher.take(if settings.kernel.is_none() { 3 } else { 1 }) {
                best.space.template.kernel.parts[0].profile = profile;
                field.push(best.clone());
            }
        }
        for candidate in &mut field {
            candidate.space.floor_multiple = candidate.space.floor_multiple.min(FLOOR_MULTIPLE);
            if plan.nugget_is_optional() && self.earlier.is_none() {
                candidate.reopen_nugget(
                    plan,
                    if self.automatic { FAINT_NUGGET } else { auto::FRESH_NUGGET },
                );
            }
        }
        Ok(field)
    }

    /// A sample in a candidate's coordinates.
    fn sample(&self, candidate: &Candidate, extent: Extent) -> Result<Sample> {
        let (exec, observed) = (self.search.exec, &self.search.plan.observed);
        let problem = observed.problem(&candidate.trend);
        Sample::new(exec, &observed.layout, &problem, &candidate.hyper(1).kernel, extent)
    }

    /// Values each candidate by the mean squared error of predicting the sites of a sample from
    /// those before them.
    fn judge(&mut self, field: &mut [Candidate]) -> Result<()> {
        /// The errors that matter may lie in a small corner, so they are sought widely.
        const JUDGED: usize = 12_000;
        let extent = Extent { sites: JUDGED.max(self.extent.sites), finest: true, ..self.extent };
        let sample = self.judged.take().map_or_else(|| self.sample(&field[0], extent), Ok)?;
        for candidate in &mut *field {
            let trend = sample.estimable(self.search.exec, &candidate.trend)?;
            let mut likelihood = self.search.blockwise(&trend, &sample);
            let found = likelihood.value(&candidate.hyper(sample.order()))?;
            let error = found.map(|_| likelihood.squared_error());
            candidate.value = error.filter(|error| error.is_finite()).unwrap_or(f64::INFINITY);
        }
        self.judged = Some(sample);
        Ok(())
    }

    /// Over thousands of sites, a gain of 25 is under 1% of the error. Near the changeover the
    /// search goes further, as the exact one does.
    fn patience(&self, steps: usize) -> Patience {
        let thousands = self.search.plan.size() as f64 / 1000.0;
        Patience { gain: thousands.powi(2).clamp(0.5, 25.0), steps }
    }

    /// Takes the first few steps. A nugget too small to matter would hide any noise, but a larger
    /// one would spend them all on coming down, so it is raised only if the likelihood is no worse.
    fn begin(&self, mut candidate: Candidate, rung: Rung) -> Result<Candidate> {
        let mut raised = candidate.clone();
        if self.search.plan.nugget_is_optional() {
            raised.raise_nugget(auto::FRESH_NUGGET);
        }
        if raised.x != candidate.x {
            let value = |one| self.search.descend(one, rung, Patience::NONE);
            let (faint, raised) = (value(candidate)?, value(raised)?);
            candidate = if raised.value <= faint.value + SIGNIFICANT { raised } else { faint };
        }
        self.search.descend(candidate, rung, self.patience(5))
    }

    /// Ends a search in its own coordinates.
    fn finish(&self, candidate: Candidate) -> Result<Candidate> {
        let patience =
            if self.automatic { self.patience(8) } else { Patience { gain: 0.1, steps: 40 } };
        let sample = self.sample(&candidate, self.extent)?;
        let noisy = self.search.descend(candidate, Rung::Blocks(&sample), patience)?;
        self.search.settle_nugget(noisy, Rung::Blocks(&sample), |_| None)
    }
}

impl Contest for Many<'_> {
    type Entry = Candidate;

    fn advance(&mut self, mut field: Vec<Candidate>, sites: usize) -> Result<Vec<Candidate>> {
        if field.is_empty() {
            field = self.entries()?;
            if field.len() > 1 {
                let small = self.sample(&field[0], Extent { sites, ..self.extent })?;
                let step = |one| self.begin(one, Rung::Blocks(&small));
                field = field.into_iter().map(step).collect::<Result<_>>()?;
                field.sort_by(|a, b| a.value.total_cmp(&b.value));
            }
        } else {
            let mut families = Vec::new();
            field.retain(|candidate| {
                let is_first = !families.contains(&candidate.family);
                families.push(candidate.family);
                is_first
            });
            field = field.into_iter().map(|one| self.finish(one)).collect::<Result<_>>()?;
        }
        if self.automatic && field.len() > 1 {
            self.judge(&mut field)?;
        }
        Ok(field)
    }

    fn score(entry: &Candidate) -> f64 {
        entry.value
    }

    /// A candidate with six times the best squared error will not catch up.
    fn cut(&self, best: f64, _: usize) -> (usize, f64) {
        if self.automatic { (usize::MAX, 6.0 * best) } else { (1, best) }
    }
}

/// Fits one of so many outputs.
pub(super) fn fit(search: Search, outputs: usize, earlier: Option<&Emulator>) -> Result<Cells> {
    let (Search { exec, plan, settings }, observed) = (search, &search.plan.observed);
    let extent_for = |trend| Extent::of_estimates(plan.size(), trend, settings.neighbours);
    let extent = extent_for(&plan.trend);
    let automatic = is_automatic(&search);
    // An output that was flat had the textbook model, whatever the settings.
    let is_textbook =
        |old: &Emulator| old.surrogate.heaviest().estimates.family == Family::Textbook;
    let earlier = earlier.filter(|old| is_textbook(old) != automatic && !old.is_constant());
    // The search evaluates the whole sample, whose blocks are up to this order, about so often.
    let evaluations = if earlier.is_some() { 5.0 } else { 25.0 };
    let order = plan.size().min(8 * extent.neighbours / 5 + 1);
    let blocks = (8 * extent.sites.min(plan.size())).div_ceil(3 * order);
    exec.plan(search.work(order, evaluations * blocks as f64));
    let mut contest = Many { search, extent, automatic, earlier, judged: None };
    let best = match earlier {
        Some(_) => contest.finish(contest.entries()?.swap_remove(0))?,
        None => contest.climb(&[2 * extent.sites / 5, extent.sites])?.swap_remove(0),
    };

    let (mut hyper, sample) = (best.hyper(order), contest.sample(&best, extent_for(&best.trend))?);
    let estimable = sample.estimable(exec, &best.trend)?;
    let mut likelihood = VecchiaLikelihood::new(exec, observed.problem(&estimable), &sample);
    let profiled = loop {
        if let Some(profiled) = likelihood.value(&hyper)? {
            break profiled;
        }
        hyper.raise_floor(sample.order())?;
    };
    check_finite([&profiled.variance])?;
    let trend = Trend { estimated: best.trend.estimated.clone(), ..likelihood.fitted_trend() };
    let estimates = Estimates::new(best.family, observed, &hyper, &profiled);
    let process = Process { hyper: &hyper, trend: &trend, estimates };
    let cells = |neighbours| {
        let block_neighbours = settings.neighbours;
        let locality = Locality { neighbours, block_neighbours, sharers: outputs, by_groups: true };
        Cells::new(exec, observed.clone(), process, locality, Cutting::new(plan.size()))
    };
    let [fewer, usual] = [FEWEST, USUAL].map(|least| default_neighbours(plan.size(), least));
    if automatic && settings.prediction_neighbours.is_none() && fewer < usual {
        let small = cells(fewer)?;
        if !wants_more(exec, &small, usual)? {
            return Ok(small);
        }
    }
    cells(settings.prediction_neighbours.unwrap_or(usual))
}
