//! The one search: candidates climb a ladder of ever more sites, and the hopeless fall behind.
//!
//! What the candidates are, and how they are judged, is left to a [`Contest`].

use super::plan::Plan;
use super::settings::{FitSettings, Method};
use super::space::Candidate;
use super::surface::{Surface, evaluation_work};
use crate::error::Result;
use crate::gp::Problem;
use crate::gp::trend::Trend;
use crate::gp::vecchia::{Sample, VecchiaLikelihood};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::LANES;
use crate::numeric::optimize::{Minimum, Patience};

/// The runs whose likelihood is descended.
#[derive(Clone, Copy)]
pub enum Rung<'a> {
    /// So many leading sites, exactly.
    Sites(usize),
    /// Blocks of sites, each given its neighbours.
    Blocks(&'a Sample),
}

/// The rules by which models compete.
pub trait Contest {
    /// A model in the running.
    type Entry;

    /// The field after a search of `size` sites. It is empty before the first.
    fn advance(&mut self, field: Vec<Self::Entry>, size: usize) -> Result<Vec<Self::Entry>>;

    /// How an entry did there. Lower is better.
    fn score(entry: &Self::Entry) -> f64;

    /// How many entries may go on from there, and with what score at most, given the best.
    fn cut(&self, best: f64, size: usize) -> (usize, f64);

    /// Drops from a field, which runs from the best, those that lose on other grounds than score.
    fn weed(&self, _field: &mut Vec<Self::Entry>) {}

    /// The entries that go on, from the best.
    fn prune(&self, mut field: Vec<Self::Entry>, size: usize) -> Vec<Self::Entry> {
        field.sort_by(|a, b| Self::score(a).total_cmp(&Self::score(b)));
        self.weed(&mut field);
        if let Some(best) = field.first() {
            let (most, worst) = self.cut(Self::score(best), size);
            let others = field[1..].iter().take_while(|entry| Self::score(entry) <= worst);
            field.truncate(most.min(1 + others.count()));
        }
        field
    }

    /// The field that is left at the top of a ladder, from the best.
    fn climb(&mut self, ladder: &[usize]) -> Result<Vec<Self::Entry>> {
        ladder.iter().try_fold(Vec::new(), |field, &size| {
            let field = self.advance(field, size)?;
            Ok(self.prune(field, size))
        })
    }
}

/// The search for one output's model.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub exec: &'a Exec<'a>,
    pub plan: &'a Plan,
    pub settings: &'a FitSettings,
}

impl<'a> Search<'a> {
    /// The sizes of the subsets that lead up to `size` sites, rising to `size` itself. A search on
    /// a subset is cheap, and leaves few steps for the next.
    pub fn ladder(&self, size: usize, smallest: usize) -> Vec<usize> {
        let enough = smallest.max(4 * self.plan.trend.estimated.len());
        let halves = std::iter::successors(Some(size), |&size| {
            Some(size / 2 / LANES * LANES).filter(|&half| half >= enough)
        });
        let mut sizes: Vec<usize> = halves.collect();
        sizes.reverse();
        sizes
    }

    /// The operations in so many likelihoods of a rich kernel at `size` sites.
    pub fn work(&self, size: usize, evaluations: f64) -> f64 {
        evaluations * evaluation_work(size, 60.0 + 16.0 * self.plan.factors.len() as f64)
    }

    /// Runs a search of `size` sites for each item. Small ones go side by side. Large ones take
    /// turns, so that each has all the threads and memory holds just one.
    pub fn each<T: Send, R: Send>(
        &self,
        size: usize,
        items: Vec<T>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let work = if size > 750 { 0.0 } else { self.work(size, 10.0 * items.len() as f64) };
        self.exec.map(work, items, task)
    }

    /// The exact objective of a candidate's space on the first `size` sites.
    pub fn surface(&self, candidate: &'a Candidate, size: usize) -> Result<Surface<'a>> {
        Surface::new(self.exec, candidate.problem(self.plan, size), &candidate.space)
    }

    /// The likelihood that is searched on a sample.
    pub fn blockwise(&self, trend: &'a Trend, sample: &'a Sample) -> VecchiaLikelihood<'a> {
        // Restricted likelihoods of different trends cannot be compared, and gain nothing here.
        let restricted = self.settings.method == Method::Reml;
        let problem = Problem { restricted, ..self.plan.observed.problem(trend) };
        VecchiaLikelihood::new(self.exec, problem, sample)
    }

    /// Moves a candidate downhill.
    pub fn descend(
        &self,
        mut candidate: Candidate,
        rung: Rung,
        patience: Patience,
    ) -> Result<Candidate> {
        let space = &candidate.space;
        let estimable;
        let mut surface = match rung {
            Rung::Sites(size) => self.surface(&candidate, size)?,
            Rung::Blocks(sample) => {
                estimable = sample.estimable(self.exec, &candidate.trend)?;
                let likelihood = Box::new(self.blockwise(&estimable, sample));
                let work = sample.work(&space.template.kernel);
                Surface::with_likelihood(self.exec, space, likelihood, sample.order(), work)
            }
        };
        let found =
            surface.descend(&candidate.x, &space.bounds_at(surface.order, self.plan), patience)?;
        drop(surface);
        candidate.value = f64::INFINITY;
        if let Some(Minimum { x, value, curvature }) = found {
            (candidate.x, candidate.value) = (x, value);
            let prior = &candidate.space.prior;
            if let Some(curvature) = curvature.filter(|_| !prior.beliefs.is_empty()) {
                candidate.effective_parameters = prior.effective_parameters(&curvature)?;
            }
        }
        Ok(candidate)
    }

    /// Drops an optional nugget unless the runs call for it. `retry` gives the patience of a search
    /// without it, given how much worse that starts out.
    pub fn settle_nugget(
        &self,
        noisy: Candidate,
        rung: Rung,
        retry: impl FnOnce(f64) -> Option<Patience>,
    ) -> Result<Candidate> {
        if !self.plan.nugget_is_optional() {
            return Ok(noisy);
        }
        let mut bare = self.descend(noisy.without_nugget(), rung, Patience::NONE)?;
        if let Some(patience) = retry(bare.value - noisy.value) {
            bare = self.descend(bare, rung, patience)?;
        }
        Ok(if bare.value <= noisy.value + SIGNIFICANT { bare } else { noisy })
    }
}

/// What one more parameter must lower -2 log L by: about the 5% point of chi-squared.
pub const SIGNIFICANT: f64 = 4.0;
