//! The objective of a search: -2 log L, plus any penalty.

use super::space::Space;
use crate::error::Result;
use crate::gp::Problem;
use crate::gp::exact::ExactLikelihood;
use crate::gp::likelihood::Likelihood;
use crate::gp::noise::rounding_floor;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::{Bound, Minimum, Objective, Patience, minimize};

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
    pub order: usize,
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
    pub fn descend(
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
