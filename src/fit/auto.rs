//! The default fit: searches each [`Family`], and keeps the models that predict best.

use super::scored::{LEAST_SITES, Scored};
use super::search::{Contest, Rung, Search};
use super::space::Candidate;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::Hyper;
use crate::numeric::optimize::Patience;
use crate::surrogate::Family;
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The log nugget that a new stage of the search starts from, at least. A nugget at its floor
/// would hide any noise that the stage could find.
pub const FRESH_NUGGET: f64 = -12.0;

/// The patience of a search that may give the answer.
const THOROUGH: Patience = Patience { gain: 0.15, steps: 40 };

/// Where the search of a family carries on from.
enum Lead {
    /// Its hyperparameters.
    Hyper(Family, Hyper),
    /// The gradients of a model, for the axes of a rotation, and a nugget.
    Gradients(Family, Array2<f64>, f64),
}

/// The contest of the default fit.
pub struct Auto<'a> {
    search: Search<'a>,
    /// The pilot family on the first rung, if the choice of scales has already searched it.
    pilot: Option<Candidate>,
}

impl Search<'_> {
    /// The sizes at which the default fit searches, up to `size`.
    pub fn default_ladder(&self, size: usize) -> Vec<usize> {
        let enough = (12 * self.plan.factors.len()).max(200);
        let mut ladder = self.ladder(size, enough);
        // Every family is searched on the first rung, so a dear one is as low as it can be.
        if ladder[0] > 400 && 2 * ladder[0] > 3 * enough && !self.settings.has_trend() {
            ladder.insert(0, enough);
        }
        ladder
    }

    /// The family that stands for them all in the choice of scales.
    pub fn pilot_family(&self) -> Family {
        if self.admits(Family::Unwarped) { Family::Unwarped } else { Family::Gaussian }
    }

    /// Searches a family from its own start, without warps: free from the start, they lead astray.
    pub fn begin(&self, family: Family, size: usize) -> Result<Candidate> {
        let start = self.start(family, false)?;
        let descend = |start| self.descend(start, Rung::Sites(size), Patience::ROUGH);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.settings.seed);
        let mut best = descend(start.clone())?;
        for _ in 1..self.settings.starts.unwrap_or(1) {
            let mut other = start.clone();
            for (x, bound) in other.x.iter_mut().zip(&other.space.bounds) {
                *x += bound.stride * random.random_range(-1.0..1.0);
            }
            let other = descend(other)?;
            best = if other.value < best.value { other } else { best };
        }
        if family == self.pilot_family() && best.leaves_detail(size) {
            best = start.look_closer(self, size, best.value)?.unwrap_or(best);
            best = best.peaks_for_noise(self, size)?.unwrap_or(best);
        }
        Ok(best)
    }

    /// Settles whether a candidate keeps its nugget, and scores it.
    pub fn finish(&self, candidate: Candidate, size: usize) -> Result<Scored> {
        let candidate = candidate.noise_for_an_input(self, size)?.unwrap_or(candidate);
        Scored::new(*self, &self.settle_nugget(candidate, Rung::Sites(size), |_| None)?, size)
    }

    /// Carries on with a search.
    fn resume(
        &self,
        lead: Lead,
        size: usize,
        least_nugget: f64,
        patience: Patience,
    ) -> Result<Scored> {
        let mut candidate = match &lead {
            Lead::Hyper(family, _) => self.start(*family, true)?,
            Lead::Gradients(family, gradients, _) => self.rotated_start(*family, gradients)?,
        };
        match lead {
            Lead::Hyper(_, hyper) => candidate.move_to(&hyper),
            Lead::Gradients(.., nugget) => candidate.move_nugget(nugget.ln()),
        }
        candidate.raise_nugget(least_nugget);
        self.finish(self.descend(candidate, Rung::Sites(size), patience)?, size)
    }

    /// The start of a rotated family along the axes of a model of `size` sites.
    fn axes(&self, family: Family, guide: &Scored, size: usize) -> Result<Lead> {
        let gradients = guide.gradients(&self.plan.observed.layout.sites, size)?;
        Ok(Lead::Gradients(family, gradients, guide.member.posterior.hyper.nugget))
    }

    /// The rotated families. The first finds better axes for itself for as long as it gains a third
    /// each time, and the second takes the last of them.
    fn turn(&self, guide: &Scored, size: usize) -> Result<Vec<Scored>> {
        const ROUNDS: usize = 4;
        const GAIN: f64 = 0.4;
        let along = |family, guide: &Scored| {
            self.resume(self.axes(family, guide, size)?, size, FRESH_NUGGET, Patience::ROUGH)
        };
        let (mut best, mut before) =
            (along(Family::Rotated, guide)?, Auto::score(guide) + 2.0 * GAIN);
        for _ in 1..ROUNDS {
            if Auto::score(&best) > before - GAIN {
                break;
            }
            let next = along(Family::Rotated, &best)?;
            before = Auto::score(&best);
            best = if Auto::score(&next) < before { next } else { best };
        }
        Ok(vec![along(Family::Ridge, &best)?, best])
    }
}

impl Auto<'_> {
    /// Every family from its own start. A rich one is searched without warps and then with them.
    fn afresh(&mut self, size: usize) -> Result<Vec<Scored>> {
        use Family::*;
        let (search, pilot) = (self.search, self.pilot.take());
        let mut families = vec![Rough, Unwarped, Quadratic, Radial, Matern, Gaussian];
        families.retain(|&family| search.admits(family));
        let chains = search.each(size, families, |family| {
            let begun = pilot.clone().filter(|pilot| pilot.family == family);
            let begun = begun.map_or_else(|| search.begin(family, size), Ok)?;
            let warped = |family| {
                search.resume(Lead::Hyper(family, begun.hyper(size)), size, FRESH_NUGGET, THOROUGH)
            };
            Ok(match family {
                Rough => vec![warped(Rough)?],
                Unwarped => vec![warped(Smooth)?, search.finish(begun, size)?],
                _ => vec![search.finish(begun, size)?],
            })
        })?;
        let mut field: Vec<Scored> = chains.into_iter().flatten().collect();
        if search.admits(Rotated) {
            // A radial kernel favours no direction, so its gradients guide unless it is far worse.
            let merit =
                |one: &Scored| Self::score(one) - if one.family() == Radial { 1.0 } else { 0.0 };
            let guide = field.iter().min_by(|a, b| merit(a).total_cmp(&merit(b)));
            field.extend(search.turn(guide.expect("a family is always admitted"), size)?);
        }
        Ok(field)
    }

    /// Finishes what searches of fewer sites began.
    fn polish(&self, leads: Vec<Lead>, size: usize, least_nugget: f64) -> Result<Vec<Scored>> {
        let patience = Patience { gain: (size as f64 / 1000.0).max(0.3), steps: 10 };
        let field = self
            .search
            .each(size, leads, |lead| self.search.resume(lead, size, least_nugget, patience))?;
        Ok(self.prune(field, size))
    }

    /// Those of a pruned field that do not just repeat a better one.
    fn distinct(
        &self,
        field: Vec<Scored>,
        may_part: impl Fn(Family, Family) -> bool,
    ) -> Vec<Scored> {
        let mut kept: Vec<Scored> = Vec::new();
        for model in field {
            let repeats = |better: &Scored| {
                !may_part(better.family(), model.family())
                    && better.is_like(&model, &self.search.plan.observed.pooled)
            };
            if !kept.iter().any(repeats) {
                kept.push(model);
            }
        }
        kept
    }
}

impl Contest for Auto<'_> {
    type Entry = Scored;

    fn advance(&mut self, field: Vec<Scored>, size: usize) -> Result<Vec<Scored>> {
        /// More runs do not make up for so many times the error.
        const HOPELESS: f64 = 2.5;
        let (search, Some(best)) = (self.search, field.first().map(Self::score)) else {
            return self.afresh(size);
        };
        // A smooth and a rough model that agree on a subset may yet part.
        let mut field = self.distinct(field, |a, b| (a == Family::Rough) != (b == Family::Rough));
        field.retain(|model| Self::score(model) <= best + HOPELESS.ln());
        field.truncate(self.cut(best, size).0);
        let lead = |model: Scored| match model.family() {
            family if family.is_rotated() => search.axes(family, &model, size),
            family => Ok(Lead::Hyper(family, model.into_hyper().1)),
        };
        let mut field =
            self.polish(field.into_iter().map(lead).collect::<Result<_>>()?, size, FRESH_NUGGET)?;
        if field[0].leaves_detail && search.admits(Family::Smooth) {
            let closer =
                search.start(Family::Smooth, true)?.look_closer(&search, size, field[0].value)?;
            field.extend(closer.map(|closer| search.finish(closer, size)).transpose()?);
        }
        Ok(field)
    }

    fn score(entry: &Scored) -> f64 {
        entry.score(entry.evidence)
    }

    /// A kernel that costs the exact indices is not averaged in behind one that keeps them, unless
    /// the sites are too few to trust the best.
    fn weed(&self, field: &mut Vec<Scored>) {
        let middle = field.get(field.len() / 2).map_or(0.0, Self::score);
        field
            .iter_mut()
            .for_each(|model| model.lead = model.lead.max(middle - Self::score(model)).min(30.0));
        let is_enough = |best: &Scored| best.is_separable() && best.evidence >= LEAST_SITES;
        if field.first().is_some_and(is_enough) && !self.search.plan.response.log {
            field.retain(Scored::is_separable);
        }
    }

    /// With many sites the errors tell the models apart, and each costs more.
    fn cut(&self, _: f64, size: usize) -> (usize, f64) {
        (if size > 400 { 2 } else { 3 }, f64::INFINITY)
    }
}

/// The best models of the first `size` sites, the better first. `pilot` is the result of
/// [`Search::begin`] on the first rung, if there is one yet.
pub fn choose(search: Search, size: usize, pilot: Option<Candidate>) -> Result<Vec<Scored>> {
    let (ladder, starts) =
        (search.default_ladder(size), search.settings.starts.unwrap_or(1) as f64);
    search.exec.plan(search.work(ladder[0], 30.0 + 50.0 * starts));
    ladder[1..].iter().for_each(|&size| search.exec.plan(search.work(size, 12.0)));
    let mut contest = Auto { search, pilot };
    let field = contest.climb(&ladder)?;
    Ok(contest.distinct(field, |_, _| false))
}

/// The models of an earlier fit, moved to suit the present runs.
pub fn refit(search: Search, earlier: &Emulator) -> Result<Vec<Scored>> {
    let (plan, contest) = (search.plan, Auto { search, pilot: None });
    search.exec.plan(search.work(plan.size(), 8.0));
    let mut leads = Vec::new();
    for process in earlier.surrogate.processes() {
        let (family, hyper) = (process.estimates.family, plan.adopt(earlier, &process));
        if family.is_rotated() && search.admits(family) {
            let gradients =
                earlier.surrogate.gradients(search.exec, plan.observed.layout.sites.view())?;
            leads.push(Lead::Gradients(family, gradients, hyper.nugget));
        } else if family != Family::Textbook && search.admits(family) {
            leads.push(Lead::Hyper(family, hyper));
        }
    }
    Ok(contest.distinct(contest.polish(leads, plan.size(), f64::NEG_INFINITY)?, |_, _| false))
}

/// Some models of all the sites, searched again with only the inputs of a narrower plan.
pub fn narrow(search: Search, models: &[Scored]) -> Result<Vec<Scored>> {
    let (plan, contest) = (search.plan, Auto { search, pilot: None });
    let lead = |model: &Scored| {
        if model.family().is_rotated() {
            return search.axes(model.family(), model, plan.size());
        }
        let mut hyper = model.member.posterior.hyper.clone();
        for part in &mut hyper.kernel.parts {
            part.factors.retain(|old| plan.factors.iter().any(|new| new.input == old.input));
        }
        Ok(Lead::Hyper(model.family(), hyper))
    };
    let leads = models.iter().filter(|model| search.admits(model.family())).map(lead);
    let field = contest.polish(leads.collect::<Result<_>>()?, plan.size(), f64::NEG_INFINITY)?;
    Ok(contest.distinct(field, |_, _| false))
}
