//! A family of hyperparameters, and the descent of the likelihood within it.

use super::plan::{Nugget, Plan};
use super::prior::Prior;
use crate::error::Result;
use crate::gp::kernel::{Kernel, Parameter};
use crate::gp::likelihood::{Direction, ExactLikelihood, Likelihood, parameters_of};
use crate::gp::noise::rounding_floor;
use crate::gp::trend::Trend;
use crate::gp::{Exact, Hyper, Problem, Variance};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::optimize::{Bound, Minimum, Objective, Patience, minimize};
use crate::surrogate::Member;
use std::collections::BTreeMap;

/// The coordinates of a search, and the hyperparameters that they leave alone.
#[derive(Clone, Debug)]
pub struct Space {
    /// The hyperparameters that no coordinate moves.
    pub template: Hyper,
    /// What each coordinate moves. A parameter is the sum of the coordinates that list it.
    pub directions: Vec<Direction>,
    /// The range of each coordinate.
    pub bounds: Vec<Bound>,
    /// What is believed of the coordinates before the runs.
    pub prior: Prior,
    /// The floor under the diagonal of R, as a multiple of the least that rounding calls for.
    pub floor_multiple: f64,
}

impl Space {
    /// The space of a kernel with no coordinates yet.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            template: Hyper { kernel, nugget: 0.0, floor: 0.0 },
            directions: Vec::new(),
            bounds: Vec::new(),
            prior: Prior::default(),
            floor_multiple: 1.0,
        }
    }

    /// Adds a coordinate that moves the given parameters together.
    pub fn push(&mut self, parameters: Vec<Parameter>, (low, high): (f64, f64), stride: f64) {
        self.directions.push(Direction::Kernel(parameters));
        self.bounds.push(Bound { low, high, stride });
    }

    /// Sets the nugget if it is known, and otherwise makes its log the last coordinate.
    pub fn with_nugget(mut self, nugget: Nugget, plan: &Plan) -> Self {
        if let Nugget::Known(nugget) = nugget {
            self.template.nugget = nugget;
            return self;
        }
        // Where the noise is known, this is really the search for 1 / sigma^2.
        let (low, high) = match plan.observed.variance {
            Variance::InverseNugget => (1e-14, 1e10),
            _ => (f64::MIN_POSITIVE, 1e4),
        };
        self.directions.push(Direction::Nugget);
        self.bounds.push(Bound { low: f64::ln(low), high: f64::ln(high), stride: 3.0 });
        self
    }

    /// The bounds where matrices are of the given order. A nugget under their floor is none.
    pub fn bounds_at(&self, order: usize) -> Vec<Bound> {
        let mut bounds = self.bounds.clone();
        if let Some(nugget) =
            bounds.last_mut().filter(|last| self.has_nugget() && last.low < -700.0)
        {
            nugget.low = (self.floor_multiple * rounding_floor(order)).ln();
        }
        bounds
    }

    /// Whether the last coordinate is the log of the nugget.
    pub fn has_nugget(&self) -> bool {
        self.directions.last() == Some(&Direction::Nugget)
    }

    /// The hyperparameters at a point of the space, for a problem of `size` sites.
    pub fn hyper(&self, x: &[f64], size: usize) -> Hyper {
        let (mut hyper, parameters) = (self.template.clone(), parameters_of(&self.directions));
        let mut sums = vec![0.0; parameters.len()];
        for (direction, &value) in self.directions.iter().zip(x) {
            match direction {
                Direction::Nugget => hyper.nugget = value.exp(),
                Direction::Kernel(moved) => {
                    moved
                        .iter()
                        .flat_map(|parameter| parameters.binary_search(parameter))
                        .for_each(|slot| sums[slot] += value);
                }
            }
        }
        parameters
            .into_iter()
            .zip(sums)
            .for_each(|(parameter, sum)| hyper.kernel.set(parameter, sum));
        hyper.floor = self.floor_multiple * rounding_floor(size);
        hyper
    }
}

/// The operations in one likelihood with its derivatives. With few sites, the fixed costs rule.
pub fn evaluation_work(size: usize, kernel_work: f64) -> f64 {
    (size * size) as f64 * (size as f64 + 3.0 * kernel_work) + 2e5 + 4e3 * kernel_work
}

/// -2 log L, plus any penalty, over a [`Space`].
pub struct Surface<'a> {
    exec: &'a Exec<'a>,
    space: &'a Space,
    likelihood: Box<dyn Likelihood + 'a>,
    /// The order of the matrices that the likelihood factorises.
    order: usize,
    /// The operations in one evaluation.
    work: f64,
}

impl<'a> Surface<'a> {
    /// The exact likelihood of a problem.
    pub fn new(exec: &'a Exec<'a>, problem: Problem<'a>, space: &'a Space) -> Result<Self> {
        let work = evaluation_work(problem.size(), space.template.kernel.work());
        Ok(Self::with_likelihood(
            exec,
            space,
            Box::new(ExactLikelihood::coarse(exec, problem)?),
            problem.size(),
            work,
        ))
    }

    /// Any likelihood, given the order of its matrices and the operations in one evaluation.
    pub fn with_likelihood(
        exec: &'a Exec<'a>,
        space: &'a Space,
        likelihood: Box<dyn Likelihood + 'a>,
        order: usize,
        work: f64,
    ) -> Self {
        Self { exec, space, likelihood, order, work }
    }

    /// The minimum that lies downhill from `start`, unless there is no likelihood there.
    pub fn descend(&mut self, start: &[f64], patience: Patience) -> Result<Option<Minimum>> {
        self.descend_within(start, &self.space.bounds_at(self.order), patience)
    }

    /// [`Self::descend`] in a smaller box.
    pub fn descend_within(
        &mut self,
        start: &[f64],
        bounds: &[Bound],
        patience: Patience,
    ) -> Result<Option<Minimum>> {
        // Where R cannot be factorised, a larger nugget may mend it.
        let mut start = start.to_vec();
        for _ in 0..4 {
            let found = minimize(self, &start, bounds, patience)?;
            if found.is_some() || !self.space.has_nugget() {
                return Ok(found);
            }
            let last = start.len() - 1;
            start[last] = start[last].max(bounds[last].low) + 5.0;
        }
        Ok(None)
    }
}

impl Objective for Surface<'_> {
    fn value(&mut self, x: &[f64]) -> Result<Option<f64>> {
        self.exec.advance(self.work)?;
        let profiled = self.likelihood.value(&self.space.hyper(x, self.order))?;
        let prior = &self.space.prior;
        let floor = self.space.floor_multiple * rounding_floor(self.order);
        let nugget = x
            .last()
            .filter(|_| self.space.has_nugget())
            .map_or(0.0, |x| prior.nugget_slope * (x - floor.ln()));
        Ok(profiled
            .map(|profiled| profiled.value + prior.penalty(x) + nugget)
            .filter(|value| value.is_finite()))
    }

    fn model(&mut self, x: &[f64]) -> Result<(Vec<f64>, Matrix)> {
        let mut slopes = self.likelihood.slopes(&self.space.directions)?;
        let prior = &self.space.prior;
        prior.add_gradient(x, &mut slopes.gradient);
        prior.add_curvature(&mut slopes.information);
        if self.space.has_nugget() {
            slopes.gradient[x.len() - 1] += prior.nugget_slope;
        }
        Ok((slopes.gradient, slopes.information))
    }
}

/// One model in the running: a point of a space, with a trend.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The family of hyperparameters.
    pub space: Space,
    /// The point.
    pub x: Vec<f64>,
    /// The trend, not yet estimated.
    pub trend: Trend,
    /// The objective where it was last searched; infinite if it has none.
    pub value: f64,
    /// How many coordinates the runs determined there. It is kept only under a prior.
    pub effective_parameters: f64,
}

impl Candidate {
    /// A candidate that has not been searched.
    pub fn new(space: Space, x: Vec<f64>, trend: Trend) -> Self {
        Self { space, x, trend, value: f64::INFINITY, effective_parameters: 0.0 }
    }

    /// Moves to the point of the space that has these hyperparameters, or to the nearest.
    pub fn move_to(&mut self, hyper: &Hyper) {
        let mut taken: BTreeMap<Parameter, f64> = BTreeMap::new();
        for ((x, direction), bound) in
            self.x.iter_mut().zip(&self.space.directions).zip(&self.space.bounds)
        {
            let (value, moved) = match direction {
                Direction::Nugget => (hyper.nugget.ln(), &[][..]),
                Direction::Kernel(moved) => {
                    (hyper.kernel.get(moved[0]) - taken.get(&moved[0]).unwrap_or(&0.0), &moved[..])
                }
            };
            *x = value.clamp(bound.low, bound.high);
            moved.iter().for_each(|&parameter| *taken.entry(parameter).or_default() += *x);
        }
    }

    /// Raises the log nugget to `least`, if it is searched.
    pub fn raise_nugget(&mut self, least: f64) {
        if let Some(x) = self.x.last_mut().filter(|_| self.space.has_nugget()) {
            *x = x.max(least);
        }
    }

    /// Whether this model, which has no nugget, is to be preferred to one that has. A nugget must
    /// lower the objective by about the 5% point of chi-squared.
    pub fn is_as_good_as(&self, noisy: &Self) -> bool {
        self.value <= noisy.value + 4.0
    }

    /// Kriging of the first `size` sites with this trend.
    pub fn problem<'a>(&'a self, plan: &'a Plan, size: usize) -> Problem<'a> {
        plan.observed.problem(&self.trend).leading(size)
    }

    /// Moves downhill on the first `size` sites.
    pub fn descend(
        mut self,
        exec: &Exec,
        plan: &Plan,
        size: usize,
        patience: Patience,
    ) -> Result<Self> {
        let found = Surface::new(exec, self.problem(plan, size), &self.space)?
            .descend(&self.x, patience)?;
        self.value = f64::INFINITY;
        if let Some(Minimum { x, value, curvature }) = found {
            (self.x, self.value) = (x, value);
            if let Some(curvature) = curvature.filter(|_| !self.space.prior.beliefs.is_empty()) {
                self.effective_parameters = self.space.prior.effective_parameters(&curvature)?;
            }
        }
        Ok(self)
    }

    /// The same point with no nugget.
    pub fn without_nugget(&self) -> Self {
        let mut bare = self.clone();
        if bare.space.has_nugget() {
            bare.space.directions.pop();
            bare.space.bounds.pop();
            bare.x.pop();
        }
        bare
    }

    /// The model of the first `size` sites at this point.
    pub fn condition(&self, exec: &Exec, plan: &Plan, size: usize) -> Result<Member> {
        let conditioned =
            Exact::condition(exec, &self.problem(plan, size), self.space.hyper(&self.x, size))?;
        Ok(Member::new(&plan.observed, conditioned))
    }
}

/// The sizes of the subsets that lead up to `size` sites, rising to `size` itself. A search on a
/// subset is cheap, and leaves few steps for the next.
pub fn subset_sizes(plan: &Plan, size: usize, smallest: usize) -> Vec<usize> {
    let enough = smallest.max(4 * plan.trend.estimated.len());
    let halves = std::iter::successors(Some(size), |&size| {
        Some(size / 2 / LANES * LANES).filter(|&half| half >= enough)
    });
    let mut sizes: Vec<usize> = halves.collect();
    sizes.reverse();
    sizes
}
