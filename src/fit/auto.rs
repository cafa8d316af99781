//! The default fit: searches each [`Family`], and keeps the two models that predict best.

use super::average::{Scored, contenders};
use super::search::{Contest, Rung, Search};
use super::space::Candidate;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::Hyper;
use crate::numeric::optimize::Patience;
use crate::surrogate::{Family, Process};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The log nugget that a new stage of the search starts from, at least. A nugget at its floor
/// would hide any noise that the stage could find.
pub const FRESH_NUGGET: f64 = -12.0;

struct Auto<'a>(Search<'a>);

impl Auto<'_> {
    /// Searches a family from its own start, without warps: free from the start, they lead astray.
    fn begin(&self, family: Family, size: usize) -> Result<Candidate> {
        let (search, start) = (self.0, self.0.start(family, false)?);
        let descend = |start| search.descend(start, Rung::Sites(size), Patience::ROUGH);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(search.settings.seed);
        let mut best = descend(start.clone())?;
        for _ in 1..search.settings.starts.unwrap_or(1) {
            let mut other = start.clone();
            for (x, bound) in other.x.iter_mut().zip(&other.space.bounds) {
                *x += bound.stride * random.random_range(-1.0..1.0);
            }
            let other = descend(other)?;
            best = if other.value < best.value { other } else { best };
        }
        if family == Family::Unwarped && best.leaves_detail(size) {
            best = start.look_closer(&search, size, best.value)?.unwrap_or(best);
        }
        Ok(best)
    }

    /// Searches a family from the given hyperparameters.
    fn resume(
        &self,
        (family, hyper): (Family, Hyper),
        size: usize,
        least_nugget: f64,
        patience: Patience,
    ) -> Result<Scored> {
        let mut candidate = self.0.start(family, true)?;
        candidate.move_to(&hyper);
        candidate.raise_nugget(least_nugget);
        self.finish(self.0.descend(candidate, Rung::Sites(size), patience)?, size)
    }

    /// Settles whether a candidate keeps its nugget, and scores it.
    fn finish(&self, candidate: Candidate, size: usize) -> Result<Scored> {
        let candidate = self.0.settle_nugget(candidate, Rung::Sites(size), |_| None)?;
        Scored::new(self.0.exec, self.0.plan, &candidate, size)
    }

    /// Every family from its own start, as two chains.
    fn afresh(&self, size: usize) -> Result<Vec<Scored>> {
        let chains = vec![(Family::Unwarped, Family::Smooth), (Family::Rough, Family::Rough)];
        let chains = self.0.each(size, chains, |(first, second)| {
            let unwarped = self.begin(first, size)?;
            let patience = Patience { gain: 0.15, steps: 40 };
            let mut found =
                vec![self.resume((second, unwarped.hyper(size)), size, FRESH_NUGGET, patience)?];
            if first != second {
                found.push(self.finish(unwarped, size)?);
            }
            Ok(found)
        })?;
        Ok(chains.into_iter().flatten().collect())
    }

    /// Finishes what searches of fewer sites began.
    fn polish(
        &self,
        begun: Vec<(Family, Hyper)>,
        size: usize,
        least_nugget: f64,
    ) -> Result<Vec<Scored>> {
        let patience = Patience { gain: (size as f64 / 1000.0).max(0.3), steps: 10 };
        let field =
            self.0.each(size, begun, |one| self.resume(one, size, least_nugget, patience))?;
        Ok(self.prune(field, size))
    }
}

impl Contest for Auto<'_> {
    type Entry = Scored;

    fn advance(&mut self, field: Vec<Scored>, size: usize) -> Result<Vec<Scored>> {
        if field.is_empty() {
            return self.afresh(size);
        }
        let mut field = self.polish(contenders(field), size, FRESH_NUGGET)?;
        if let Some(to_beat) = field[0].to_beat
            && let Some(closer) =
                self.0.start(Family::Smooth, true)?.look_closer(&self.0, size, to_beat)?
        {
            field.push(self.finish(closer, size)?);
        }
        Ok(field)
    }

    fn score(entry: &Scored) -> f64 {
        entry.expected_error
    }

    fn cut(&self, _: f64, _: usize) -> (usize, f64) {
        (2, f64::INFINITY)
    }
}

/// The best two models of the first `size` sites, the better first.
pub fn choose(search: Search, size: usize) -> Result<Vec<Scored>> {
    let ladder = search.ladder(size, (12 * search.plan.factors.len()).max(200));
    let starts = search.settings.starts.unwrap_or(1) as f64;
    search.exec.plan(search.work(ladder[0], 20.0 + 30.0 * starts));
    ladder[1..].iter().for_each(|&size| search.exec.plan(search.work(size, 12.0)));
    Auto(search).climb(&ladder)
}

/// The models of an earlier fit, moved to suit the present runs.
pub fn refit(search: Search, earlier: &Emulator) -> Result<Vec<Scored>> {
    let size = search.plan.size();
    search.exec.plan(search.work(size, 8.0));
    let mut processes = earlier.surrogate.processes();
    processes
        .retain(|process| !matches!(process.estimates.family, Family::Textbook | Family::Radial));
    let adopt = |process: &Process| (process.estimates.family, search.plan.adopt(earlier, process));
    Auto(search).polish(processes.iter().map(adopt).collect(), size, f64::NEG_INFINITY)
}
