//! A weighted average of kriging models, each conditioned exactly on all the runs.

use super::average::{Average, left_out_runs};
use super::covariances::Covariances;
use super::{Block, Expansion, Joint, Kind, Member, Process, Sums, Surrogate};
use crate::error::Result;
use crate::gp::exact::{ExactLikelihood, SPARED};
use crate::gp::likelihood::{Direction, Likelihood};
use crate::gp::{Exact, Factored, Functionals, Observed, Problem, check_exact_size};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::has_room;
use ndarray::{ArrayView1, ArrayView2};
use std::sync::Arc;

/// The bytes of factorisations that a model keeps. The others are made when they are needed.
pub(super) const KEPT_FACTORS: usize = 1 << 31;

/// The surrogate of the exact solver.
#[derive(Debug)]
pub struct Mixture {
    /// The runs.
    pub observed: Observed,
    /// The models that are averaged, heaviest first.
    pub members: Vec<Member>,
}

impl Mixture {
    pub(super) fn average(&self) -> Average<'_> {
        Average { observed: &self.observed, members: &self.members }
    }

    fn problem<'a>(&'a self, member: &'a Member) -> Problem<'a> {
        self.observed.problem(&member.posterior.trend)
    }

    pub(super) fn factored(&self, exec: &Exec, member: &Member) -> Result<Arc<Factored>> {
        member.posterior.factored(exec, &self.problem(member))
    }

    /// The variances of linear functionals of the function, given them for each member in turn.
    pub(super) fn functional_variances(
        &self,
        exec: &Exec,
        mut functionals: impl FnMut(&Exact) -> Result<Functionals>,
    ) -> Result<Vec<f64>> {
        let mut moments = Vec::new();
        for member in &self.members {
            let (posterior, factored) = (&member.posterior, self.factored(exec, member)?);
            moments.push(posterior.functional_moments(exec, factored, &functionals(posterior)?)?);
        }
        Ok((0..moments[0].len()).map(|c| self.average().mix(|m| moments[m][c]).1).collect())
    }

    /// A member conditioned on `observed`, whose sites start with this mixture's.
    fn extend(&self, exec: &Exec, member: &Member, observed: &Observed) -> Result<Member> {
        let (earlier, hyper) = (self.problem(member), member.posterior.hyper.clone());
        let problem = member.process().reported_problem(observed);
        // A noisy repeat lowers its site's entry of R, on which the whole factor below it depends.
        let mut sites = earlier.pooled.iter().zip(problem.pooled);
        let conditioned = if sites.all(|(a, b)| hyper.diagonal(a) == hyper.diagonal(b)) {
            member.posterior.extend(exec, &earlier, &problem, hyper)?
        } else {
            Exact::condition(exec, &problem, hyper)?
        };
        Ok(Member::keeping(member.estimates, observed, conditioned))
    }
}

impl Surrogate for Mixture {
    fn observed(&self) -> &Observed {
        &self.observed
    }

    fn processes(&self) -> Vec<Process<'_>> {
        self.members.iter().map(Member::process).collect()
    }

    fn kind(&self) -> Kind<'_> {
        Kind::Mixture(self)
    }

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        Some(self.average().mean(x))
    }

    fn quick_moments(&self, x: ArrayView1<f64>, include_noise: bool) -> Option<(f64, f64)> {
        self.average().quick_moments(x, include_noise)
    }

    fn moments(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()> {
        let uncertain = block.is_uncertain();
        exec.plan(self.work(uncertain) * block.points.nrows() as f64);
        let needed = self.members.iter().filter(|_| uncertain);
        let factored: Vec<_> =
            needed.map(|member| self.factored(exec, member)).collect::<Result<_>>()?;
        self.average().predict(exec, &factored, include_noise, block)
    }

    fn work(&self, uncertain: bool) -> f64 {
        self.average().work(uncertain)
    }

    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let leave_out =
            |member: &Member| member.posterior.leave_one_out(exec, &self.problem(member));
        let by_member = self.members.iter().map(leave_out).collect::<Result<Vec<_>>>()?;
        Ok(left_out_runs(self, (include_noise, by_site), |m, site| {
            let Member { estimates, posterior } = &self.members[m];
            (posterior.hyper.nugget, estimates.variance(), by_member[m][site])
        }))
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        check_exact_size(observed.size())?;
        let work = 100.0 * (self.members.len() * observed.size().pow(2)) as f64;
        let members =
            exec.map(work, &self.members, |member| self.extend(exec, member, &observed))?;
        Ok(Box::new(Self { observed, members }))
    }

    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        let member = &self.members[0];
        let mut likelihood =
            ExactLikelihood::new(exec, member.process().reported_problem(&self.observed))?;
        likelihood.reported(&self.observed, &member.posterior.hyper, along)
    }

    fn misfit(&self) -> Option<f64> {
        let Member { posterior, estimates } = &self.members[0];
        let sites = self.observed.pooled.iter().zip(self.observed.layout.sites.rows());
        let residuals = sites.map(|(site, x)| site.mean - posterior.trend.at(x));
        let products = residuals.zip(posterior.weights.column(0)).map(|(r, w)| r * w);
        Some(products.sum::<f64>() / estimates.variance())
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        Ok(Box::new(Covariances::new(exec, self, points)?))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        super::each_set(self, exec, sets, |(points, weights)| {
            self.functional_variances(exec, |member| member.weighted_sums(exec, points, weights))
        })
    }

    fn expansion(&self, offset: f64, scale: f64) -> Result<Option<Expansion<'_>>> {
        Expansion::new(self, offset, scale)
    }

    fn share_memory(&mut self, count: usize) {
        let bytes = self.members.len() * self.observed.size().pow(2) * size_of::<f64>();
        if count > 1 && ((count - 1).saturating_mul(bytes) > KEPT_FACTORS || !has_room(SPARED)) {
            self.members.iter_mut().for_each(|member| member.posterior.release());
        }
    }
}
