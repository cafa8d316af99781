//! A set of hyperparameters to search, and a model that is in the running within it.

use super::plan::Plan;
use super::prior::Prior;
use crate::error::Result;
use crate::gp::kernel::{Kernel, Parameter};
use crate::gp::likelihood::{Direction, parameters_of};
use crate::gp::noise::rounding_floor;
use crate::gp::trend::Trend;
use crate::gp::{Exact, Hyper, Problem};
use crate::numeric::exec::Exec;
use crate::numeric::optimize::Bound;
use crate::surrogate::{Family, Member};
use std::collections::BTreeMap;

/// The log nugget that a search starts from: noise of a twentieth of sigma.
const FIRST_NUGGET: f64 = -6.0;
/// The range of a nugget: from none, to one that drowns the process.
const NUGGETS: (f64, f64) = (f64::MIN_POSITIVE, 1e4);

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

    /// The bounds where matrices are of the given order. A nugget under their floor is none.
    pub fn bounds_at(&self, order: usize, plan: &Plan) -> Vec<Bound> {
        let mut bounds = self.bounds.clone();
        if self.has_nugget() && !plan.nugget_is_precision() {
            bounds[self.bounds.len() - 1].low = (self.floor_multiple * rounding_floor(order)).ln();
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

/// One model in the running: a point of a space, with a trend.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The kind of model.
    pub family: Family,
    /// Its hyperparameters.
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
    /// A candidate that has not been searched, given its kernel's coordinates.
    pub fn new(family: Family, plan: &Plan, (space, x): (Space, Vec<f64>), trend: Trend) -> Self {
        let mut this =
            Self { family, space, x, trend, value: f64::INFINITY, effective_parameters: 0.0 };
        match plan.observed.known_nugget() {
            Some(nugget) => this.space.template.nugget = nugget,
            None if plan.nugget_is_precision() => this.free_nugget((1e-14, 1e10), 0.0),
            None => this.free_nugget(NUGGETS, FIRST_NUGGET),
        }
        this
    }

    /// Makes the log of the nugget the last coordinate, given the nugget's range.
    fn free_nugget(&mut self, (low, high): (f64, f64), start: f64) {
        self.space.directions.push(Direction::Nugget);
        self.space.bounds.push(Bound { low: low.ln(), high: high.ln(), stride: 3.0 });
        self.x.push(start);
    }

    /// Lets an optional nugget that was dropped, or that has sunk, be searched again from `least`.
    pub fn reopen_nugget(&mut self, plan: &Plan, least: f64) {
        if plan.nugget_is_optional() && !self.space.has_nugget() {
            self.free_nugget(NUGGETS, least);
        }
        self.raise_nugget(least);
    }

    /// The hyperparameters, for a problem of `size` sites.
    pub fn hyper(&self, size: usize) -> Hyper {
        self.space.hyper(&self.x, size)
    }

    /// Moves to the point of the space that has these hyperparameters, or to the nearest.
    pub fn move_to(&mut self, hyper: &Hyper) {
        let mut taken: BTreeMap<Parameter, f64> = BTreeMap::new();
        for ((x, direction), bound) in
            self.x.iter_mut().zip(&self.space.directions).zip(&self.space.bounds)
        {
            let (value, moved) = match direction {
                Direction::Nugget => (hyper.nugget.ln(), &[][..]),
                // A part that was dropped comes back with the least weight.
                Direction::Kernel(moved) if moved[0].part() >= hyper.kernel.parts.len() => {
                    (if moved[0] == Parameter::Balance { bound.low } else { *x }, &[][..])
                }
                Direction::Kernel(moved) => {
                    (hyper.kernel.get(moved[0]) - taken.get(&moved[0]).unwrap_or(&0.0), &moved[..])
                }
            };
            *x = value.clamp(bound.low, bound.high);
            moved.iter().for_each(|&parameter| *taken.entry(parameter).or_default() += *x);
        }
    }

    /// Sets the log nugget, if it is searched.
    pub fn move_nugget(&mut self, to: f64) {
        if let Some(x) = self.x.last_mut().filter(|_| self.space.has_nugget()) {
            *x = to;
        }
    }

    /// Raises the log nugget to `least`, if it is searched.
    pub fn raise_nugget(&mut self, least: f64) {
        self.move_nugget(self.x.last().map_or(least, |x| x.max(least)));
    }

    /// Kriging of the first `size` sites with this trend.
    pub fn problem<'a>(&'a self, plan: &'a Plan, size: usize) -> Problem<'a> {
        plan.observed.problem(&self.trend).leading(size)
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
        let conditioned = Exact::condition(exec, &self.problem(plan, size), self.hyper(size))?;
        Ok(Member::new(self.family, &plan.observed, conditioned))
    }
}
