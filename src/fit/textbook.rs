//! The textbook model: the kernel, length scales and nugget with the best likelihood.
//!
//! The search starts on a subset of the sites, from the best of some equal length scales, and
//! doubles the subset until it has them all. While evaluations are cheap it also restarts, for as
//! long as restarts end at different optima.

use super::detail::{middle_level, spacing_level};
use super::plan::{Nugget, Plan};
use super::search::{Candidate, Space, Surface, evaluation_work, subset_sizes};
use super::settings::FitSettings;
use crate::error::Result;
use crate::gp::Variance;
use crate::gp::kernel::{Kernel, Parameter, Profile};
use crate::gp::noise::rounding_floor;
use crate::numeric::exec::Exec;
use crate::numeric::optimize::{Objective, Patience};
use crate::surrogate::{Emulator, Member};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// With so few sites, the optimum is found to many digits, as other tools publish it.
const TINY: usize = 32;
/// Up to so many sites, restarts are worth their time.
const CHEAP: usize = 256;
/// Rough searches that end closer than this in -2 log L have found the same optimum.
const SAME_OPTIMUM: f64 = 2.0;
/// The cap on log length scales, above the shortest, when a search moves on to more runs.
const GENTLE_GAP: f64 = 5.0;

/// The patience of the search that gives the answer. Under two sites for each input, the likelihood
/// is too flat to have many digits.
fn thorough(plan: &Plan, size: usize) -> Patience {
    let is_precise = (2 * plan.factors.len()..=TINY).contains(&size);
    Patience { gain: if is_precise { 1e-10 } else { 0.1 }, steps: 100 }
}

fn best_first(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by(|a, b| a.value.total_cmp(&b.value));
    candidates
}

struct Search<'a> {
    exec: &'a Exec<'a>,
    plan: &'a Plan,
    settings: &'a FitSettings,
    /// The number of length scales to find. They are the first coordinates.
    lengths: usize,
    random: Xoshiro256PlusPlus,
}

impl<'a> Search<'a> {
    fn new(exec: &'a Exec<'a>, plan: &'a Plan, settings: &'a FitSettings) -> Self {
        let lengths = plan.length_bounds.as_ref().map_or(0, Vec::len);
        let random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        Self { exec, plan, settings, lengths, random }
    }

    /// A candidate with all log length scales at `level`.
    fn start(&self, profile: Profile, level: f64) -> Candidate {
        let plan = self.plan;
        let mut space =
            Space::new(Kernel::single(profile, self.settings.kernel_form, plan.factors.clone()));
        for (k, &bounds) in plan.length_bounds.iter().flatten().enumerate() {
            space.push(vec![Parameter::Length(0, k)], bounds, 1.0);
        }
        let (space, mut x) = (space.with_nugget(plan.nugget, plan), vec![level; self.lengths]);
        if space.has_nugget() {
            x.push(if plan.observed.variance == Variance::InverseNugget { 0.0 } else { -6.0 });
        }
        x.iter_mut().zip(&space.bounds).for_each(|(x, bound)| *x = x.clamp(bound.low, bound.high));
        Candidate::new(space, x, plan.trend.clone())
    }

    /// The best of some equal length scales, walking from the middle for as long as it pays. It
    /// stops short of the spacing of the sites, under which R = I and no search can move.
    fn scan(&self, profile: Profile, size: usize) -> Result<Candidate> {
        const STEP: f64 = 0.8;
        let middle = middle_level(self.lengths);
        let mut best = self.start(profile, middle);
        if self.lengths == 0 {
            return Ok(best);
        }
        let spacing = spacing_level(self.lengths, size);
        let template = best.clone();
        let mut surface =
            Surface::new(self.exec, template.problem(self.plan, size), &template.space)?;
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

    /// Descends from each candidate, and returns the results from the best.
    fn descend(
        &self,
        candidates: Vec<Candidate>,
        size: usize,
        patience: Patience,
    ) -> Result<Vec<Candidate>> {
        let work = candidates
            .iter()
            .map(|c| 10.0 * evaluation_work(size, c.space.template.kernel.work()))
            .sum();
        // Large searches take turns, so that each has all the threads and memory holds just one.
        let work = if size > 500 { 0.0 } else { work };
        Ok(best_first(
            self.exec.map(work, candidates, |c| c.descend(self.exec, self.plan, size, patience))?,
        ))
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
    fn finish(&self, candidate: Candidate, size: usize) -> Result<Candidate> {
        let (exec, plan) = (self.exec, self.plan);
        let noisy = candidate.descend(exec, plan, size, thorough(plan, size))?;
        if plan.nugget != Nugget::Optional {
            return Ok(noisy);
        }
        // A nugget far above what R can do without is not worth a second search.
        let bare = noisy.without_nugget().descend(exec, plan, size, Patience::NONE)?;
        let close = !bare.is_as_good_as(&noisy) && (size <= 200 || bare.value < noisy.value + 50.0);
        let bare = if close || size <= TINY {
            bare.descend(exec, plan, size, thorough(plan, size))?
        } else {
            bare
        };
        Ok(if bare.is_as_good_as(&noisy) { bare } else { noisy })
    }
}

/// The best model of the first `size` sites.
pub fn choose(exec: &Exec, plan: &Plan, settings: &FitSettings, size: usize) -> Result<Candidate> {
    let mut search = Search::new(exec, plan, settings);
    let profiles = settings.kernel.as_ref().map_or(&Profile::TEXTBOOK[..], std::slice::from_ref);
    let first = search.start(profiles[0], 0.0);
    if first.x.is_empty() && profiles.len() == 1 {
        return Ok(first);
    }
    let sizes = subset_sizes(plan, size, (8 * search.lengths).max(64));
    let explored = sizes.iter().copied().rfind(|&size| size <= CHEAP).unwrap_or(sizes[0]);
    let searches = 1 + profiles.len() * (settings.starts.unwrap_or(1) - 1) * 2;
    exec.plan(10.0 * searches as f64 * evaluation_work(size, first.space.template.kernel.work()));

    let mut field: Vec<Candidate> =
        profiles.iter().map(|&profile| search.scan(profile, sizes[0])).collect::<Result<_>>()?;
    for &level in &sizes {
        if level > sizes[0] {
            field = field.iter().map(|candidate| search.revive(candidate, GENTLE_GAP)).collect();
        }
        let leaves_detail = field[0].leaves_detail(level / 2);
        if level < size || level == explored || field.len() > 1 || leaves_detail {
            field = search.descend(field, level, Patience::ROUGH)?;
            if field[0].leaves_detail(level) {
                let closer = first.clone().look_closer(exec, plan, level, field[0].value)?;
                field.splice(..0, closer);
            }
        }
        // More runs can favour another smoothness, but not one that is far behind.
        let cutoff = field[0].value + 10.0 + 0.1 * level as f64;
        field.truncate(
            field.iter().take(3).filter(|candidate| candidate.value <= cutoff).count().max(1),
        );
        if level == explored {
            field = best_first(
                field
                    .into_iter()
                    .map(|candidate| search.explore(candidate, level))
                    .collect::<Result<_>>()?,
            );
        }
    }
    let mut best = search.finish(field.swap_remove(0), size)?;
    for &profile in profiles {
        let starts =
            (1..settings.starts.unwrap_or(1)).map(|_| search.random_start(profile)).collect();
        if let Some(found) =
            search.descend(starts, size, Patience { gain: 0.01, steps: 100 })?.into_iter().next()
        {
            let found = search.finish(found, size)?;
            best = if found.value < best.value { found } else { best };
        }
    }
    Ok(best)
}

/// The model of an earlier fit, moved to suit the present runs.
pub fn refit(
    exec: &Exec,
    plan: &Plan,
    settings: &FitSettings,
    earlier: &Emulator,
) -> Result<Candidate> {
    let search = Search::new(exec, plan, settings);
    let hyper = plan.adopt(earlier, &earlier.members[0]);
    let mut candidate = search.start(hyper.kernel.parts[0].profile, 0.0);
    candidate.move_to(&hyper);
    search.finish(search.revive(&candidate, GENTLE_GAP), plan.size())
}

/// The model of all the sites.
///
/// With no nugget, the likelihood of noisy runs can inflate the variance until the floor acts as
/// noise. The weights are then so large that rounding shows in the predictions, unless the floor
/// is raised.
pub fn condition(exec: &Exec, plan: &Plan, mut candidate: Candidate) -> Result<Member> {
    const RAISED_FLOOR: f64 = 1e-10;
    let size = plan.size();
    let mut member = candidate.condition(exec, plan, size)?;
    if member.miss(&plan.observed).is_none() || candidate.space.has_nugget() {
        return Ok(member);
    }
    drop(member);
    candidate.space.floor_multiple = (RAISED_FLOOR / rounding_floor(size)).max(1.0);
    member =
        candidate.descend(exec, plan, size, thorough(plan, size))?.condition(exec, plan, size)?;
    Ok(member)
}
