//! One cell's model, which is made when a point first comes near it.

use super::{Cells, ROOT};
use crate::data::shared::partitions;
use crate::error::Result;
use crate::gp::exact::Test;
use crate::gp::noise::{Noise, Pooled};
use crate::gp::trend::Trend;
use crate::gp::vecchia::Neighbourhood;
use crate::gp::{Exact, Factored, Problem};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::surrogate::average::Average;
use crate::surrogate::calibration::variance_shown;
use crate::surrogate::{Block, Estimates, Family, Member};
use std::ops::Range;
use std::slice;
use std::sync::Arc;

/// The sites that a cell's model is conditioned on.
#[derive(Debug)]
pub struct Surroundings {
    /// Its neighbours, and then its own sites.
    pub sites: Vec<u32>,
    /// How many are its own.
    own: usize,
    /// Every site within this squared distance of the cell is among them. The cell's band ends
    /// there at the latest, so that a blend passes through the runs as each of its models does.
    pub radius: f64,
}

/// All that is kept for good of a cell's model.
#[derive(Debug)]
pub struct Solution {
    trend: Trend,
    weights: Vec<f64>,
    /// The process, with its variances as this cell's own errors show them.
    pub estimates: Estimates,
    /// The error and the variance of leaving out each of its own sites.
    pub left_out: Vec<(f64, f64)>,
    /// The mean squared error that is expected at new points in the cell.
    pub mean_square: f64,
}

/// A cell's model, ready to predict.
pub struct Patch {
    pub solution: Arc<Solution>,
    pub member: Arc<Member>,
    /// Its factor, if variances were asked for.
    pub factored: Option<Arc<Factored>>,
}

impl Patch {
    /// Writes this model's own results.
    pub fn predict(
        &self,
        exec: &Exec,
        cells: &Cells,
        include_noise: bool,
        block: Block,
    ) -> Result<()> {
        let average = Average { observed: &cells.observed, members: slice::from_ref(&self.member) };
        average.predict(exec, self.factored.as_slice(), include_noise, block)
    }

    /// The factor of a model whose variances were asked for.
    pub fn factor(&self) -> Arc<Factored> {
        self.factored.clone().expect("variances were asked for")
    }
}

impl Cells {
    /// The operations in conditioning one cell.
    fn cell_work(&self) -> f64 {
        let m = self.neighbours as f64;
        m * m * (m / 3.0 + self.hyper.kernel.work() / 2.0) + 1e4
    }

    /// The results of leaving out a cell's own sites in groups, for each input whose values they
    /// share. The steps of a sweep predict each other far better than they do a new sweep.
    fn group_tests(
        &self,
        exec: &Exec,
        posterior: &Exact,
        problem: &Problem,
        own: &Range<usize>,
    ) -> Result<Vec<Test>> {
        if !self.locality.by_groups || self.estimates.family == Family::Textbook {
            return Ok(Vec::new());
        }
        let mut partitions = partitions(problem.sites(), &self.observed.layout.inputs);
        for groups in &mut partitions {
            groups.retain(|group| group.iter().any(|site| own.contains(site)));
        }
        let mut tests = posterior.test_partitions(exec, problem, &partitions)?;
        for test in &mut tests {
            (test.sites, test.left_out) = test
                .sites
                .iter()
                .zip(&test.left_out)
                .filter(|(site, _)| own.contains(site))
                .map(|(&site, &result)| (site, result))
                .unzip();
        }
        tests.retain(|test| !test.sites.is_empty());
        Ok(tests)
    }

    /// The estimates, scaled to the errors of the least forgiving of some tests.
    fn calibrate(&self, pooled: &[Pooled], tests: &[Test]) -> Estimates {
        /// Errors of just the expected size, which steady a small cell.
        const IMAGINED: f64 = 2.0;
        let (mut estimates, variance) = (self.estimates, self.estimates.variance());
        if variance > 0.0 && estimates.family != Family::Textbook {
            let factor =
                variance_shown(&self.hyper, pooled, tests, (variance, IMAGINED)) / variance;
            estimates.widening *= factor;
            if !matches!(self.observed.assumed.noise, Noise::Known(_)) {
                estimates.noise *= factor;
            }
        }
        estimates
    }

    /// The sites of a cell's model, which are found on first use.
    pub(super) fn surroundings(&self, cell: usize) -> &Surroundings {
        let (tree, m) = (&self.tree, self.neighbours);
        self.surroundings[cell].get_or_init(|| {
            if cell == ROOT && tree.node_count() > 1 {
                return Arc::new(Surroundings {
                    sites: (0..m as u32).collect(),
                    own: 0,
                    radius: 0.0,
                });
            }
            let (own, inside) = (tree.sites(cell), tree.places(cell));
            let others = tree.nearest(cell, m - own.len(), |_, place| !inside.contains(&place));
            Arc::new(Surroundings {
                sites: others.iter().chain(own).map(|&site| site as u32).collect(),
                own: own.len(),
                radius: others.last().map_or(0.0, |&last| tree.distance(cell, [last])),
            })
        })
    }

    fn neighbourhood(&self, cell: usize) -> Result<Neighbourhood> {
        let Surroundings { sites, own, .. } = self.surroundings(cell);
        let sites: Vec<usize> = sites.iter().map(|&site| site as usize).collect();
        Neighbourhood::new(&self.whole(), &sites, *own)
    }

    /// Conditions on the sites around a cell.
    fn solve(&self, exec: &Exec, cell: usize) -> Result<(Solution, Arc<Factored>)> {
        let neighbourhood = self.neighbourhood(cell)?;

        // The terms that these sites cannot settle keep the coefficients of the whole fit.
        let mut trend = self.trend.clone();
        if self.neighbours < self.observed.pooled.len() {
            trend.estimated.truncate(self.neighbours / 4);
            trend.drop_aliased(exec, neighbourhood.table.view())?;
        }
        let problem = neighbourhood.problem(self.observed.problem(&trend));
        // `Exact::condition` may factorise twice, to drop a floor that does no harm.
        let (hyper, unsolved) = (self.hyper.clone(), Matrix::zeros(0, 1)?);
        let mut posterior = Exact::restore(problem.sites(), hyper, trend.clone(), unsolved)?;
        let factored = posterior.factored(exec, &problem)?;
        posterior.weights = factored.gls.weights(&factored.cholesky)?;
        let left_out = match neighbourhood.own.len() {
            0 => Vec::new(),
            _ => posterior.leave_out_from(exec, &problem, neighbourhood.own.start)?,
        };
        let mut tests = self.group_tests(exec, &posterior, &problem, &neighbourhood.own)?;
        if tests.is_empty() {
            tests.push(Test::of_single_sites(neighbourhood.own.clone(), left_out.clone()));
        }
        let solution = Solution {
            mean_square: tests.iter().map(Test::mean_square).fold(0.0, f64::max),
            trend: factored.gls.fitted(&trend),
            weights: posterior.weights.column(0).to_vec(),
            estimates: self.calibrate(&neighbourhood.pooled, &tests),
            left_out,
        };
        Ok((solution, factored))
    }

    /// A cell's solution, with its factor if that had to be made.
    fn solved(&self, exec: &Exec, cell: usize) -> Result<(&Arc<Solution>, Option<Arc<Factored>>)> {
        let mut fresh = None;
        let solution = self.solutions[cell].get_or_try_init(|| {
            let (solution, factored) = self.solve(exec, cell)?;
            fresh = Some(factored);
            Ok(Arc::new(solution))
        })?;
        Ok((solution, fresh))
    }

    /// A cell's solution.
    pub(super) fn solution(&self, exec: &Exec, cell: usize) -> Result<&Solution> {
        Ok(self.solved(exec, cell)?.0)
    }

    /// A cell's model, with its factor if `uncertain`. However much of it was kept, it predicts
    /// the same bits. It is one of so many that a call needs.
    fn patch(&self, exec: &Exec, cell: usize, uncertain: bool, needed: usize) -> Result<Patch> {
        let ((solution, fresh), (member, factored)) =
            (self.solved(exec, cell)?, self.store.get(cell));
        let restore = || {
            let Solution { trend, weights, estimates, .. } = &**solution;
            let weights = Matrix::from_fn(weights.len(), 1, |i, _| weights[i])?;
            let (table, hyper) = (self.neighbourhood(cell)?.table, self.hyper.clone());
            let mut posterior = Exact::restore(table.view(), hyper, trend.clone(), weights)?;
            posterior.release();
            Ok(Arc::new(Member { estimates: *estimates, posterior }))
        };
        let (member, mut factored) = (member.map_or_else(restore, Ok)?, fresh.or(factored));
        if uncertain && factored.is_none() {
            let whole = self.observed.problem(&solution.trend);
            factored =
                Some(member.posterior.factored(exec, &self.neighbourhood(cell)?.problem(whole))?);
        }
        let patch = Patch { solution: solution.clone(), member, factored };
        self.store.put(cell, &patch, (uncertain, needed));
        Ok(Patch { factored: patch.factored.filter(|_| uncertain), ..patch })
    }

    /// Applies `task` to the place of each of some cells and its model, side by side. The tasks
    /// take `work` operations together.
    pub(super) fn visit<R: Send>(
        &self,
        exec: &Exec,
        (cells, work): (&[usize], f64),
        uncertain: bool,
        task: impl Fn(usize, Patch) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let is_ready = |cell: usize| match uncertain {
            true => self.store.get(cell).1.is_some(),
            false => self.solutions[cell].get().is_some(),
        };
        let setup = |&cell: &usize| if is_ready(cell) { 0.0 } else { self.cell_work() };
        let mut turns: Vec<(usize, f64)> = cells.iter().map(setup).enumerate().collect();
        // The cells that are ready go first, before others take their room.
        turns.sort_by(|a, b| a.1.total_cmp(&b.1));
        let setup: f64 = turns.iter().map(|turn| turn.1).sum();
        exec.plan(setup);
        let mut results = exec.map(setup + work, turns, |(place, setup)| {
            let patch = self.patch(exec, cells[place], uncertain, cells.len())?;
            exec.advance(setup)?;
            Ok((place, task(place, patch)?))
        })?;
        results.sort_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }
}
