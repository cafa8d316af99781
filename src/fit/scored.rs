//! A candidate that has been conditioned, and tested on runs that were left out.
//!
//! Each site is left out by itself, unless the sites share values, as on a grid or along a sweep.
//! Then all the sites with one value of an input are left out together, for each input in turn.

use super::search::Search;
use super::space::Candidate;
use crate::data::shared::{Partition, partitions};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::exact::Test;
use crate::gp::noise::Pooled;
use crate::gp::{Exact, Hyper, Observed, Problem};
use crate::numeric::exec::Exec;
use crate::surrogate::calibration::{expected_square, variance_shown};
use crate::surrogate::{Family, Member};
use ndarray::Array2;

/// With fewer sites, two models can agree on the runs left out and differ elsewhere.
pub const LEAST_SITES: f64 = 50.0;

/// A model with its errors at runs that it has not seen.
pub struct Scored {
    /// The model, not yet calibrated.
    pub member: Member,
    /// The number of its hyperparameters that the runs settle.
    pub parameters: f64,
    /// The number of independent sites that its errors are worth.
    pub evidence: f64,
    /// The objective of its search.
    pub value: f64,
    /// Whether that search may have missed fine detail.
    pub leaves_detail: bool,
    /// How far the log of its error is under that of the median model that it was chosen among.
    pub lead: f64,
    tests: Vec<Test>,
}

/// The results of leaving out the groups of each partition, or each site if there are none, and the
/// number of independent sites that they are worth.
fn test(
    exec: &Exec,
    (posterior, problem): (&Exact, &Problem),
    partitions: &[Partition],
) -> Result<(Vec<Test>, f64)> {
    let size = problem.size();
    let single = Test::of_single_sites(0..size, posterior.keep_left_out(exec, problem)?.to_vec());
    let tests = posterior.test_partitions(exec, problem, partitions)?;
    let Some(hardest) = tests.iter().max_by(|a, b| a.mean_square().total_cmp(&b.mean_square()))
    else {
        return Ok((vec![single], size as f64));
    };
    // The sites of a group count as one, as far as each is predicted better with the others.
    let apart = (single.mean_square() / hardest.mean_square()).min(1.0);
    let evidence = hardest.groups as f64 + (size - hardest.groups) as f64 * apart;
    Ok((tests, evidence))
}

impl Scored {
    /// Conditions a candidate on the first `size` sites.
    pub fn new(
        Search { exec, plan, .. }: Search,
        candidate: &Candidate,
        size: usize,
    ) -> Result<Self> {
        let (member, problem) =
            (candidate.condition(exec, plan, size)?, candidate.problem(plan, size));
        let partitions = partitions(problem.sites(), &plan.observed.layout.inputs);
        let (tests, evidence) = test(exec, (&member.posterior, &problem), &partitions)?;
        // The first axis of a rotation has an angle for each other input.
        let angles = if candidate.family.is_rotated() { plan.factors.len() - 1 } else { 0 };
        Ok(Self {
            member,
            parameters: candidate.effective_parameters + angles as f64,
            evidence,
            value: candidate.value - 2.0 * candidate.trend.log_units(),
            leaves_detail: candidate.leaves_detail(size),
            lead: 0.0,
            tests,
        })
    }

    /// The same model of all the sites, at other hyperparameters.
    pub fn with_hyper(&self, search: Search, hyper: Hyper) -> Result<Self> {
        let (size, mut candidate) = (search.plan.size(), search.start(self.family(), false)?);
        candidate.x.clear();
        candidate.space.directions.clear();
        candidate.space.template = hyper;
        let Self { parameters, value, leaves_detail, lead, .. } = *self;
        let Self { member, evidence, tests, .. } = Self::new(search, &candidate, size)?;
        Ok(Self { member, parameters, evidence, value, leaves_detail, lead, tests })
    }

    /// Replaces the tests of a model of all the sites.
    pub fn retest(
        &mut self,
        exec: &Exec,
        observed: &Observed,
        partitions: &[Partition],
    ) -> Result<()> {
        let posterior = &self.member.posterior;
        (self.tests, self.evidence) =
            test(exec, (posterior, &observed.problem(&posterior.trend)), partitions)?;
        Ok(())
    }

    /// The kind of model.
    pub fn family(&self) -> Family {
        self.member.estimates.family
    }

    /// Whether its kernel is a product over the inputs, as exact indices need.
    pub fn is_separable(&self) -> bool {
        self.member.posterior.hyper.kernel.parts[0].is_separable()
    }

    /// The family and the hyperparameters, and nothing that is large.
    pub fn into_hyper(self) -> (Family, Hyper) {
        (self.family(), self.member.posterior.hyper)
    }

    /// The gradient of the mean at the first `size` sites.
    pub fn gradients(&self, sites: &Array2<f64>, size: usize) -> Result<Array2<f64>> {
        let mut gradients = zeros(size, sites.ncols())?;
        for (x, gradient) in sites.rows().into_iter().zip(gradients.rows_mut()) {
            self.member
                .posterior
                .mean_and_gradient(x, gradient.into_slice().expect("rows are contiguous"));
        }
        Ok(gradients)
    }

    /// The hyperparameters for each independent site, given how many those are.
    pub fn leverage(&self, evidence: f64) -> f64 {
        (self.parameters / evidence).min(1.0)
    }

    /// A size of the errors between their mean, which is steady, and their RMS, which is what
    /// counts. `measure` turns a site and its latent error into the error that is wanted. A new
    /// point differs from the runs in every input, so the squares of the tests add.
    pub fn typical_error(&self, measure: impl Fn(usize, f64) -> f64) -> f64 {
        let square = |test: &Test| {
            let errors =
                test.sites.iter().zip(&test.left_out).map(|(&site, own)| measure(site, own.0));
            let (sum, squares) =
                errors.fold((0.0, 0.0), |(sum, squares), e| (sum + e.abs(), squares + e * e));
            sum * squares.sqrt() / (test.sites.len() as f64).powf(1.5)
        };
        self.tests.iter().map(square).sum::<f64>().sqrt().max(1e-14)
    }

    /// The log of the error that is expected at new points, up to a constant. A kernel that costs
    /// the exact indices must be better by a fifth.
    pub fn score(&self, evidence: f64) -> f64 {
        let handicap = if self.is_separable() { 0.0 } else { 0.2 };
        let score = self.typical_error(|_, error| error).ln() + self.leverage(evidence) + handicap;
        if score.is_nan() { f64::INFINITY } else { score }
    }

    /// Each site of each test in turn, with its error and variance.
    pub fn left_out(&self) -> impl Iterator<Item = (usize, (f64, f64))> + Clone {
        self.tests
            .iter()
            .flat_map(|test| test.sites.iter().copied().zip(test.left_out.iter().copied()))
    }

    /// The sigma^2 that the errors of the least forgiving test call for.
    pub fn variance_shown(&self, pooled: &[Pooled]) -> f64 {
        variance_shown(&self.member.posterior.hyper, pooled, &self.tests, (0.0, 0.0))
    }

    /// Whether averaging with another model would gain nothing for its time in every prediction.
    pub fn is_like(&self, other: &Self, pooled: &[Pooled]) -> bool {
        /// The squared gap, as a share of the squared error. An average gains a quarter of it.
        const GAP: f64 = 0.1;
        let Exact { hyper, .. } = &self.member.posterior;
        let (mut gap, mut misfit) = (0.0, 0.0);
        for ((site, (error, variance)), (_, (theirs, _))) in self.left_out().zip(other.left_out()) {
            let expected = expected_square(hyper, &pooled[site], variance).max(1e-300);
            gap += (error - theirs).powi(2);
            misfit += error * error * (1.0 - hyper.nugget * pooled[site].noise / expected);
        }
        self.evidence >= LEAST_SITES && gap < GAP * misfit
    }
}
