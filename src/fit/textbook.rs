//! The textbook model: the kernel, length scales and nugget with the best likelihood.
//!
//! The search starts on a subset of the sites, from the best of some equal length scales, and
//! doubles the subset until it has them all. While evaluations are cheap it also restarts, for as
//! long as restarts end at different optima, and it shortens any input whose curvature the
//! residuals show.

mod curve;

use super::detail::{SAME_OPTIMUM, middle_level, spacing_level};
use super::plan::Plan;
use super::search::{Contest, Rung, SIGNIFICANT, Search};
use super::space::{Candidate, Space};
use super::surface::evaluation_work;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::Hyper;
use crate::gp::kernel::{Kernel, Parameter, Profile};
use crate::gp::noise::rounding_floor;
use crate::gp::vecchia::CHANGEOVER;
use crate::numeric::optimize::{Bound, Objective, Patience};
use crate::surrogate::{Family, Member};
use curve::{Curve, missed_curve};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Up to so many sites an evaluation is mostly fixed costs, so more of them are affordable.
const TINY: usize = 32;
/// Up to so many sites a descent takes milliseconds, so restarts are worth their time.
const CHEAP: usize = 256;
/// With fewer sites than this for each input, the likelihood has many optima. It is a little under
/// the ten of the usual rule for the size of a design.
const ENOUGH_EACH: usize = 8;
/// The fewest sites in a subset. Fewer would save no time, and would choose the kernel by chance.
const LEAST_SUBSET: usize = 64;
/// The most rounds of restarts that go on until they agree.
const MOST_ROUNDS: usize = 8;

// Caps on the log length scales, above the shortest. An input's slope has a share of the variance
// that goes as the square of the ratio of the lengths.
/// On moving to more runs: a share of 5e-5 spoils no fit, and leaves a gradient to follow.
const GENTLE_GAP: f64 = 5.0;
/// At a restart: with a share of 2e-3, each input has a say but the ranking is kept.
const RESTART_GAP: f64 = 3.0;
/// At a bold restart: with a share of a twentieth, the ranking is open too.
const BOLD_GAP: f64 = 1.5;

/// Of a restart whose gains come slowly, as weak inputs enter one by one. A rough search stops
/// on the way, several units of -2 log L short of its optimum.
const PATIENT: Patience = Patience { gain: 0.05, steps: 60 };
/// Of the further starts that a user asks for, which are compared before they are finished.
const REQUESTED: Patience = Patience { gain: 0.01, steps: 100 };

/// Whether there are under two sites for each input. Many sets of inputs then explain the runs
/// about as well, each with an optimum of its own, and the likelihood is flat between them.
fn is_starved(plan: &Plan, size: usize) -> bool {
    size < 2 * plan.factors.len()
}

/// The patience of the search that gives the answer. A tenth of a unit of -2 log L changes no
/// prediction that matters, but a tiny optimum is found to the digits that other tools publish.
/// The limit on steps is ten times the usual need.
fn thorough(plan: &Plan, size: usize) -> Patience {
    let is_precise = size <= TINY && !is_starved(plan, size);
    Patience { gain: if is_precise { 1e-10 } else { 0.1 }, steps: 100 }
}

/// The one with the better likelihood, or the first if they tie.
fn better(first: Candidate, second: Candidate) -> Candidate {
    if second.value < first.value { second } else { first }
}

struct Textbook<'a> {
    search: Search<'a>,
    /// The number of length scales to find. They are the first coordinates.
    lengths: usize,
    profiles: Vec<Profile>,
    /// The size at which the search restarts, and that of its last rung.
    explored: usize,
    top: usize,
    random: Xoshiro256PlusPlus,
}

impl<'a> Textbook<'a> {
    fn new(search: Search<'a>, top: usize) -> Self {
        let lengths = search.plan.length_bounds.as_ref().map_or(0, Vec::len);
        let profiles = search.settings.kernel.map_or(Profile::TEXTBOOK.into(), |given| vec![given]);
        let random = Xoshiro256PlusPlus::seed_from_u64(search.settings.seed);
        Self { search, lengths, profiles, explored: top, top, random }
    }

    /// A candidate with all log length scales at `level`.
    fn start(&self, profile: Profile, level: f64) -> Candidate {
        let Search { plan, settings, .. } = self.search;
        let mut space = Space::new(Kernel::single(
            profile,
            settings.kernel_form.unwrap_or_default(),
            plan.factors.clone(),
        ));
        for (k, &bounds) in plan.length_bounds.iter().flatten().enumerate() {
            space.push(vec![Parameter::Length(0, k)], bounds, 1.0);
        }
        let x = space.bounds.iter().map(|bound| level.clamp(bound.low, bound.high)).collect();
        Candidate::new(Family::Textbook, plan, (space, x), plan.trend.clone())
    }

    /// The best of some equal length scales, walking from the middle for as long as it pays. It
    /// stops short of the spacing of the sites, under which R = I and no search can move.
    fn scan(&self, profile: Profile, size: usize) -> Result<Candidate> {
        /// About a doubling: finer steps would do the descent's work.
        const STEP: f64 = 0.8;
        /// At twenty times the middle every input acts as a slope, and longer shows nothing new.
        const REACH: f64 = 3.0;
        let middle = middle_level(self.lengths);
        let mut best = self.start(profile, middle);
        if self.lengths == 0 {
            return Ok(best);
        }
        let spacing = spacing_level(self.lengths, size);
        let template = best.clone();
        let mut surface = self.search.surface(&template, size)?;
        best.value = surface.value(&best.x)?.unwrap_or(f64::INFINITY);
        for step in [STEP, -STEP] {
            let before = best.value;
            for level in (1..)
                .map(|count| middle + step * f64::from(count))
                .take_while(|level| (spacing..middle + REACH).contains(level))
            {
                let mut next = self.start(profile, level);
                next.value = surface.value(&next.x)?.unwrap_or(f64::INFINITY);
                if next.value >= best.value {
                    break;
                }
                best = next;
            }
            if best.value < before {
                break;
            }
        }
        Ok(best)
    }

    /// Length scales within a few times of a common level, which is from half to four times the
    /// usual one, and a nugget within a hundred times of the usual one. Wider spreads mostly start
    /// where R = I or where inputs have dropped out, and there a descent cannot move.
    fn random_start(&mut self, profile: Profile) -> Candidate {
        let level = middle_level(self.lengths) + self.random.random_range(-0.7..1.3);
        let mut start = self.start(profile, level);
        for (k, x) in start.x.iter_mut().enumerate() {
            *x += self.random.random_range(-1.0..1.0) * if k < self.lengths { 1.2 } else { 5.0 };
        }
        start
    }

    /// Brings back the inputs that have dropped out, by capping each log length scale at `gap`
    /// above the shortest. An input can drop out early, or on few runs, and never return.
    fn revive(&self, candidate: &Candidate, gap: f64) -> Candidate {
        let mut revived = candidate.clone();
        let lengths = &mut revived.x[..self.lengths];
        let cap = lengths.iter().copied().fold(f64::INFINITY, f64::min) + gap;
        lengths.iter_mut().for_each(|x| *x = x.min(cap.max(middle_level(self.lengths))));
        revived
    }

    /// Descends from each candidate.
    fn descend(
        &self,
        field: Vec<Candidate>,
        size: usize,
        patience: Patience,
    ) -> Result<Vec<Candidate>> {
        let search = self.search;
        let mut field =
            search.each(size, field, |one| search.descend(one, Rung::Sites(size), patience))?;
        field.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(field)
    }

    /// Two starts for another search: one within a few times of the best so far, and one anywhere.
    fn restarts(&mut self, best: &Candidate) -> Vec<Candidate> {
        let mut near = self.revive(best, RESTART_GAP);
        near.x.iter_mut().for_each(|x| *x += self.random.random_range(-1.0..1.0));
        vec![near, self.random_start(best.space.template.kernel.parts[0].profile)]
    }

    /// A start with the inputs that either of two optima uses.
    fn unite(&self, best: &Candidate, other: &Candidate) -> Candidate {
        let mut both = best.clone();
        both.x.iter_mut().zip(&other.x).for_each(|(x, other)| *x = x.min(*other));
        self.revive(&both, GENTLE_GAP)
    }

    /// Searches among the sets of inputs, a round for each input. Each round restarts twice, and
    /// then unites the best optimum with the one that differs most in value.
    fn choose_inputs(&mut self, mut best: Candidate, size: usize) -> Result<Candidate> {
        /// The most rounds, and the most rounds times inputs: past some dozens of inputs, Newton's
        /// steps themselves are the cost.
        const LIMITS: (usize, usize) = (20, 1000);
        for _ in 0..self.lengths.min(LIMITS.0).min(LIMITS.1.div_ceil(self.lengths)) {
            let starts = self.restarts(&best);
            let mut field = self.descend(starts, size, PATIENT)?;
            field.push(best);
            field.sort_by(|a, b| a.value.total_cmp(&b.value));
            let united = vec![self.unite(&field[0], &field[2])];
            let united = self.descend(united, size, PATIENT)?.swap_remove(0);
            best = better(field.swap_remove(0), united);
        }
        Ok(best)
    }

    /// Restarts two at a time, until both come back to the best optimum or the rounds are spent.
    fn explore(&mut self, mut best: Candidate, size: usize) -> Result<Candidate> {
        if self.lengths == 0 {
            return Ok(best);
        }
        if size <= TINY && is_starved(self.search.plan, size) {
            return self.choose_inputs(best, size);
        }
        // A few sites for each input leave so many optima that two searches may agree by chance.
        // Those get a fixed amount of work: that of two rounds at twenty sites, and never fewer.
        if size <= TINY && size < ENOUGH_EACH * self.lengths {
            let rounds = (2 * 20 * 20 / (size * size)).clamp(2, MOST_ROUNDS);
            let starts = (0..rounds).flat_map(|_| self.restarts(&best)).collect();
            return Ok(better(best, self.descend(starts, size, Patience::ROUGH)?.swap_remove(0)));
        }
        // Past a dozen inputs with few sites for each, weak ones trade places for slow gains, and
        // the first restarts, which keep the ranking, agree too readily.
        let is_crowded = self.lengths > 12 && size < ENOUGH_EACH * self.lengths;
        // Otherwise `complete` looks for curves at no cost.
        if is_crowded || size < self.search.plan.size() {
            best = self.add_curves(best, size)?;
        }
        let patience = if is_crowded { PATIENT } else { Patience::ROUGH };
        // The rounds fall as their cost rises, to two at the largest size that is cheap.
        for round in 0..(2 * CHEAP / size).clamp(1, MOST_ROUNDS) {
            let starts = if round == 0 && size > TINY {
                vec![self.revive(&best, RESTART_GAP), self.revive(&best, BOLD_GAP)]
            } else {
                self.restarts(&best)
            };
            let mut found = self.descend(starts, size, patience)?;
            let agreed = found.iter().all(|other| (other.value - best.value).abs() < SAME_OPTIMUM);
            best = better(best, found.swap_remove(0));
            if agreed && (round > 0 || !is_crowded) {
                break;
            }
        }
        Ok(best)
    }

    /// The curve that a conditioned model has missed, if its length scales may be changed.
    fn missed_by(&self, member: &Member, size: usize) -> Result<Option<Curve>> {
        let weights = &member.posterior.weights.column(0)[..size];
        if self.lengths > 0 { missed_curve(self.search.plan, weights) } else { Ok(None) }
    }

    /// A better optimum that fits a missed curve with a shorter length scale, if one is found.
    fn shorten(&self, best: &Candidate, curve: Curve, size: usize) -> Result<Option<Candidate>> {
        /// An optimum within a descent's longest step would have been found already.
        const NEAR: f64 = 2.0;
        /// The other lengths and the nugget stand in for part of the curve, so fitting it gains a
        /// few times its score. A level may start out behind by that much.
        const GAIN_OVER_SCORE: f64 = 3.0;
        let promise = GAIN_OVER_SCORE * curve.score;
        let (k, lengths) = (curve.factor, &best.x[..self.lengths]);
        let shortest = lengths.iter().copied().fold(f64::INFINITY, f64::min);
        let Bound { low, high, .. } = best.space.bounds[k];
        // The levels are a stride apart, from where an input is more than a slope to under the
        // shortest length.
        let levels = (-1..GENTLE_GAP as i32).rev().map(|above| shortest + f64::from(above));
        let (mut surface, mut starts) = (self.search.surface(best, size)?, Vec::new());
        for level in levels.filter(|level| level + NEAR <= lengths[k]) {
            let mut start = best.clone();
            start.x[k] = level.clamp(low, high);
            if !surface.value(&start.x)?.is_some_and(|value| value < best.value + promise) {
                break;
            }
            starts.push(start);
        }
        drop(surface);
        let found = self.descend(starts, size, PATIENT)?.into_iter().next();
        Ok(found.filter(|found| found.value < best.value - SAME_OPTIMUM))
    }

    /// Fits the curves that were missed, one by one for as long as that pays.
    fn add_curves(&self, mut best: Candidate, size: usize) -> Result<Candidate> {
        let Search { exec, plan, .. } = self.search;
        while best.value.is_finite()
            && let Some(curve) = self.missed_by(&best.condition(exec, plan, size)?, size)?
            && let Some(found) = self.shorten(&best, curve, size)?
        {
            best = found;
        }
        Ok(best)
    }

    /// The last model of all the sites, which may show a curve that a subset or an earlier fit did
    /// not. The look costs next to nothing, since the weights are needed anyway.
    fn complete(&mut self, mut best: Candidate) -> Result<(Candidate, Member)> {
        let (Search { exec, plan, .. }, size) = (self.search, self.top);
        let member = best.condition(exec, plan, size)?;
        let Some(curve) = self.missed_by(&member, size)? else { return Ok((best, member)) };
        // Memory holds a large model or a search, and not both.
        let mut kept = (size <= CHANGEOVER).then_some(member);
        if let Some(found) = self.shorten(&best, curve, size)? {
            kept = None;
            let mut found = self.add_curves(found, size)?;
            if size <= CHEAP {
                found = self.explore(found, size)?;
            }
            best = better(best, self.finish(found)?);
        }
        let member = kept.map_or_else(|| best.condition(exec, plan, size), Ok)?;
        Ok((best, member))
    }

    /// Makes the last descent, and drops an optional nugget unless the runs call for it.
    fn finish(&self, candidate: Candidate) -> Result<Candidate> {
        /// A nugget that gains more than this is far above what R can do without. On many
        /// sites it is not worth a second search.
        const BEYOND_DOUBT: f64 = 50.0;
        /// Up to so many sites that search is a small part of the fit, and is made anyway.
        const QUICK: usize = 200;
        let (size, patience) = (self.top, thorough(self.search.plan, self.top));
        let noisy = self.search.descend(candidate, Rung::Sites(size), patience)?;
        self.search.settle_nugget(noisy, Rung::Sites(size), |loss| {
            let is_close = loss > SIGNIFICANT && (size <= QUICK || loss < BEYOND_DOUBT);
            (is_close || size <= TINY).then_some(patience)
        })
    }
}

impl Contest for Textbook<'_> {
    type Entry = Candidate;

    fn advance(&mut self, field: Vec<Candidate>, size: usize) -> Result<Vec<Candidate>> {
        let mut field: Vec<Candidate> = if field.is_empty() {
            self.profiles.iter().map(|&profile| self.scan(profile, size)).collect::<Result<_>>()?
        } else {
            field.iter().map(|candidate| self.revive(candidate, GENTLE_GAP)).collect()
        };
        // A lone, settled candidate on the last rung is left to `finish`.
        if size < self.top
            || size == self.explored
            || field.len() > 1
            || field[0].leaves_detail(size / 2)
        {
            field = self.descend(field, size, Patience::ROUGH)?;
            if field[0].leaves_detail(size) {
                let smoothest = self.start(self.profiles[0], 0.0);
                field.extend(smoothest.look_closer(&self.search, size, field[0].value)?);
            }
        }
        if size == self.explored {
            let field = self.prune(field, size).into_iter();
            return field.map(|candidate| self.explore(candidate, size)).collect();
        }
        Ok(field)
    }

    fn score(entry: &Candidate) -> f64 {
        entry.value
    }

    /// More runs can favour another smoothness, but not one that is behind by more than chance
    /// (10) and a twentieth of the error at each site (0.1). The best and its two neighbours in
    /// smoothness are all that can be close.
    fn cut(&self, best: f64, size: usize) -> (usize, f64) {
        (3, best + 10.0 + 0.1 * size as f64)
    }
}

/// The best model of the first `size` sites.
pub fn choose(search: Search, size: usize) -> Result<Candidate> {
    let mut contest = Textbook::new(search, size);
    let (profiles, starts) = (contest.profiles.clone(), search.settings.starts.unwrap_or(1));
    let first = contest.start(profiles[0], 0.0);
    if first.x.is_empty() && profiles.len() == 1 {
        return Ok(first);
    }
    let ladder = search.ladder(size, (ENOUGH_EACH * contest.lengths).max(LEAST_SUBSET));
    contest.explored = ladder.iter().copied().rfind(|&size| size <= CHEAP).unwrap_or(ladder[0]);
    // For the progress shown: a descent takes about ten evaluations, and one from afar twice that.
    let evaluations = 10.0 * (1 + profiles.len() * (starts - 1) * 2) as f64;
    search.exec.plan(evaluations * evaluation_work(size, first.space.template.kernel.work()));

    let winner = contest.climb(&ladder)?.swap_remove(0);
    let mut best = contest.finish(winner)?;
    for profile in profiles {
        let starts = (1..starts).map(|_| contest.random_start(profile)).collect();
        let found = contest.descend(starts, size, REQUESTED)?;
        if let Some(found) = found.into_iter().next() {
            best = better(best, contest.finish(found)?);
        }
    }
    Ok(best)
}

/// A candidate at the hyperparameters of an earlier fit.
pub fn adopt(search: Search, hyper: &Hyper) -> Candidate {
    let contest = Textbook::new(search, search.plan.size());
    let mut candidate = contest.start(hyper.kernel.parts[0].profile, 0.0);
    candidate.move_to(hyper);
    candidate
}

/// The model of an earlier fit, moved to suit the present runs.
pub fn refit(search: Search, earlier: &Emulator) -> Result<Candidate> {
    let contest = Textbook::new(search, search.plan.size());
    let candidate = adopt(search, &search.plan.adopt(earlier, &earlier.surrogate.heaviest()));
    contest.finish(contest.revive(&candidate, GENTLE_GAP))
}

/// The model of all the sites.
///
/// With no nugget, the likelihood of noisy runs can inflate the variance until the floor acts as
/// noise. The weights are then so large that rounding shows in the predictions, unless the floor
/// is raised.
pub fn condition(search: Search, candidate: Candidate) -> Result<Member> {
    /// Weights up to its inverse leave six digits in a prediction.
    const RAISED_FLOOR: f64 = 1e-10;
    let (exec, plan, size) = (search.exec, search.plan, search.plan.size());
    let (mut candidate, member) = Textbook::new(search, size).complete(candidate)?;
    if member.miss(&plan.observed).is_none() || candidate.space.has_nugget() {
        return Ok(member);
    }
    drop(member);
    candidate.space.floor_multiple = (RAISED_FLOOR / rounding_floor(size)).max(1.0);
    search.descend(candidate, Rung::Sites(size), thorough(plan, size))?.condition(exec, plan, size)
}
