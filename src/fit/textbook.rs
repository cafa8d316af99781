//! The textbook model: the kernel, length scales and nugget with the best likelihood.
//!
//! The search starts on a subset of the sites, from the best of some equal length scales, and
//! doubles the subset until it has them all. While evaluations are cheap it also restarts, for as
//! long as restarts end at different optima.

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
use crate::numeric::optimize::{Objective, Patience};
use crate::surrogate::{Family, Member};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// With so few sites, the optimum is found to many digits, as other tools publish it.
const TINY: usize = 32;
/// Up to so many sites, restarts are worth their time.
const CHEAP: usize = 256;
/// The cap on log length scales, above the shortest, when a search moves on to more runs.
const GENTLE_GAP: f64 = 5.0;

/// The patience of the search that gives the answer. Under two sites for each input, the likelihood
/// is too flat to have many digits.
fn thorough(plan: &Plan, size: usize) -> Patience {
    let is_precise = (2 * plan.factors.len()..=TINY).contains(&size);
    Patience { gain: if is_precise { 1e-10 } else { 0.1 }, steps: 100 }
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
                .take_while(|level| (spacing..middle + 3.0).contains(level))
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
    /// usual one, and a nugget within a hundred times of the usual one.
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

    /// Two starts for another search: one near the best so far, and one anywhere.
    fn restarts(&mut self, best: &Candidate) -> Vec<Candidate> {
        let mut near = self.revive(best, 3.0);
        near.x.iter_mut().for_each(|x| *x += self.random.random_range(-1.0..1.0));
        vec![near, self.random_start(best.space.template.kernel.parts[0].profile)]
    }

    /// Restarts two at a time, until both come back to the best optimum or the rounds are spent.
    fn explore(&mut self, mut best: Candidate, size: usize) -> Result<Candidate> {
        if self.lengths == 0 {
            return Ok(best);
        }
        // A few sites for each input leave so many optima that two searches may agree by chance.
        // Those get a fixed amount of work.
        if size <= TINY && size < 8 * self.lengths {
            let rounds = (800 / (size * size)).clamp(2, 8);
            let starts = (0..rounds).flat_map(|_| self.restarts(&best)).collect();
            let found = self.descend(starts, size, Patience::ROUGH)?.swap_remove(0);
            return Ok(if found.value < best.value { found } else { best });
        }
        for round in 0..(2 * CHEAP / size).clamp(1, 8) {
            let starts = if round == 0 && size > TINY {
                vec![self.revive(&best, 3.0), self.revive(&best, 1.5)]
            } else {
                self.restarts(&best)
            };
            let mut found = self.descend(starts, size, Patience::ROUGH)?;
            let agreed = found.iter().all(|other| (other.value - best.value).abs() < SAME_OPTIMUM);
            if found[0].value < best.value {
                best = found.swap_remove(0);
            }
            if agreed {
                break;
            }
        }
        Ok(best)
    }

    /// Makes the last descent, and drops an optional nugget unless the runs call for it.
    fn finish(&self, candidate: Candidate) -> Result<Candidate> {
        /// A nugget that gains more than this is far above what R can do without. Past a few
        /// hundred sites it is not worth a second search.
        const BEYOND_DOUBT: f64 = 50.0;
        let (size, patience) = (self.top, thorough(self.search.plan, self.top));
        let noisy = self.search.descend(candidate, Rung::Sites(size), patience)?;
        self.search.settle_nugget(noisy, Rung::Sites(size), |loss| {
            let is_close = loss > SIGNIFICANT && (size <= 200 || loss < BEYOND_DOUBT);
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
    /// (10) and a twentieth of the error at each site (0.1).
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
    let ladder = search.ladder(size, (8 * contest.lengths).max(64));
    contest.explored = ladder.iter().copied().rfind(|&size| size <= CHEAP).unwrap_or(ladder[0]);
    let evaluations = 10.0 * (1 + profiles.len() * (starts - 1) * 2) as f64;
    search.exec.plan(evaluations * evaluation_work(size, first.space.template.kernel.work()));

    let winner = contest.climb(&ladder)?.swap_remove(0);
    let mut best = contest.finish(winner)?;
    for profile in profiles {
        let starts = (1..starts).map(|_| contest.random_start(profile)).collect();
        let found = contest.descend(starts, size, Patience { gain: 0.01, steps: 100 })?;
        if let Some(found) = found.into_iter().next() {
            let found = contest.finish(found)?;
            best = if found.value < best.value { found } else { best };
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
pub fn condition(search: Search, mut candidate: Candidate) -> Result<Member> {
    const RAISED_FLOOR: f64 = 1e-10;
    let (exec, plan, size) = (search.exec, search.plan, search.plan.size());
    let member = candidate.condition(exec, plan, size)?;
    if member.miss(&plan.observed).is_none() || candidate.space.has_nugget() {
        return Ok(member);
    }
    drop(member);
    candidate.space.floor_multiple = (RAISED_FLOOR / rounding_floor(size)).max(1.0);
    search.descend(candidate, Rung::Sites(size), thorough(plan, size))?.condition(exec, plan, size)
}
