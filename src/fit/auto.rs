//! The default fit: searches each [`Family`], and keeps the two models that predict best.

use super::average::{Scored, best_two, contenders};
use super::family::Family;
use super::plan::{Nugget, Plan};
use super::search::{Candidate, evaluation_work, subset_sizes};
use super::settings::FitSettings;
use crate::error::Result;
use crate::gp::Hyper;
use crate::numeric::exec::Exec;
use crate::numeric::optimize::Patience;
use crate::surrogate::Emulator;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The log nugget that a new stage of the search starts from, at least. A nugget at its floor
/// would hide any noise that the stage could find.
pub const FRESH_NUGGET: f64 = -12.0;

struct Search<'a> {
    exec: &'a Exec<'a>,
    plan: &'a Plan,
    settings: &'a FitSettings,
    /// The number of leading sites that are fitted.
    size: usize,
}

impl Search<'_> {
    fn work(&self, evaluations: f64) -> f64 {
        evaluations * evaluation_work(self.size, 60.0 + 16.0 * self.plan.factors.len() as f64)
    }

    /// Runs a task on each item: side by side, or for large matrices in turn with all the threads.
    fn each<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.exec.map(if self.size > 500 { 0.0 } else { self.work(60.0) }, items, task)
    }

    /// Searches a family from its own start, without warps: free from the start, they lead astray.
    fn begin(&self, family: Family) -> Result<Candidate> {
        let Self { exec, plan, settings, size } = *self;
        let start = family.unwarped().start(plan, settings)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        let patience = Patience::ROUGH;
        let mut best = start.clone().descend(exec, plan, size, patience)?;
        for _ in 1..settings.starts.unwrap_or(1) {
            let mut other = start.clone();
            for (x, bound) in other.x.iter_mut().zip(&other.space.bounds) {
                *x += bound.stride * random.random_range(-1.0..1.0);
            }
            let other = other.descend(exec, plan, size, patience)?;
            best = if other.value < best.value { other } else { best };
        }
        if family == Family::SMOOTH && best.leaves_detail(size) {
            best = start.look_closer(exec, plan, size, best.value)?.unwrap_or(best);
        }
        Ok(best)
    }

    /// Searches a family from the given hyperparameters.
    fn resume(
        &self,
        family: Family,
        hyper: &Hyper,
        least_nugget: f64,
        patience: Patience,
    ) -> Result<Scored> {
        let mut candidate = family.start(self.plan, self.settings)?;
        candidate.move_to(hyper);
        candidate.raise_nugget(least_nugget);
        self.finish(candidate.descend(self.exec, self.plan, self.size, patience)?)
    }

    /// Settles whether a candidate keeps its nugget, and scores it.
    fn finish(&self, mut candidate: Candidate) -> Result<Scored> {
        let Self { exec, plan, size, .. } = *self;
        if plan.nugget == Nugget::Optional {
            let bare = candidate.without_nugget().descend(exec, plan, size, Patience::NONE)?;
            if bare.is_as_good_as(&candidate) {
                candidate = bare;
            }
        }
        Scored::new(exec, plan, &candidate, size)
    }

    /// Every family from its own start, as two chains. The smooth one may also go without warps.
    fn afresh(&self) -> Result<Vec<Scored>> {
        let chains = self.each(
            [(Family::SMOOTH, true), (Family::ROUGH, false)],
            |(family, keep_unwarped)| {
                let unwarped = self.begin(family)?;
                let hyper = unwarped.space.hyper(&unwarped.x, self.size);
                let mut found = vec![self.resume(
                    family,
                    &hyper,
                    FRESH_NUGGET,
                    Patience { gain: 0.15, steps: 40 },
                )?];
                if keep_unwarped {
                    found.push(self.finish(unwarped)?);
                }
                Ok(found)
            },
        )?;
        Ok(best_two(chains.into_iter().flatten().collect()))
    }

    /// Finishes what searches of fewer sites began.
    fn polish(&self, hypers: Vec<Hyper>, least_nugget: f64) -> Result<Vec<Scored>> {
        let patience = Patience { gain: (self.size as f64 / 1000.0).max(0.3), steps: 10 };
        let known =
            hypers.into_iter().filter_map(|hyper| Some((Family::of(&hyper.kernel)?, hyper)));
        Ok(best_two(
            self.each(known, |(family, hyper)| {
                self.resume(family, &hyper, least_nugget, patience)
            })?,
        ))
    }
}

/// The best two models of the first `size` sites, the better first.
pub fn choose(
    exec: &Exec,
    plan: &Plan,
    settings: &FitSettings,
    size: usize,
) -> Result<Vec<Scored>> {
    let sizes = subset_sizes(plan, size, (12 * plan.factors.len()).max(200));
    let stages: Vec<Search> =
        sizes.into_iter().map(|size| Search { exec, plan, settings, size }).collect();
    exec.plan(stages[0].work(20.0 + 30.0 * settings.starts.unwrap_or(1) as f64));
    stages[1..].iter().for_each(|stage| exec.plan(stage.work(12.0)));
    let mut field = stages[0].afresh()?;
    for stage in &stages[1..] {
        field = stage.polish(contenders(field), FRESH_NUGGET)?;
        if let Some(to_beat) = field[0].to_beat
            && let Some(closer) = Family::SMOOTH
                .start(plan, settings)?
                .look_closer(exec, plan, stage.size, to_beat)?
        {
            field.push(stage.finish(closer)?);
            field = best_two(field);
        }
    }
    Ok(field)
}

/// The models of an earlier fit, moved to suit the present runs.
pub fn refit(
    exec: &Exec,
    plan: &Plan,
    settings: &FitSettings,
    earlier: &Emulator,
) -> Result<Vec<Scored>> {
    let search = Search { exec, plan, settings, size: plan.size() };
    exec.plan(search.work(8.0));
    search.polish(
        earlier.members.iter().map(|member| plan.adopt(earlier, member)).collect(),
        f64::NEG_INFINITY,
    )
}
