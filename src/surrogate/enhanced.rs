//! An average of processes that are conditioned on the runs' gradients as well as their values.

use super::average::left_out_runs;
use super::dense::{self, Dense, Prior, Solved, Wanted};
use super::{Block, Estimates, Joint, Kind, Process, Sums, Surrogate};
use crate::data::{copy, zeros};
use crate::error::{Result, ensure};
use crate::gp::derivatives::{
    Enhancement, MAX_OBSERVATIONS, MEAN_VARIANCE, Observations, Values, coordinates,
};
use crate::gp::kernel::Kernel;
use crate::gp::likelihood::Direction;
use crate::gp::trend::Trend;
use crate::gp::{Observed, check_finite};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use once_cell::sync::OnceCell;

/// The gradients that a surrogate rests on.
#[derive(Clone, Debug)]
pub struct Derivatives {
    /// A row for each site, with its latent gradient in the inputs' own units; NaN where unknown.
    pub at_sites: Array2<f64>,
    /// The inputs whose derivatives contradict the values, and are left out of later runs too.
    pub ignored: Vec<usize>,
}

/// One process, conditioned.
#[derive(Debug)]
struct Conditioned {
    process: Enhancement,
    estimates: Estimates,
    /// Its posterior mean level.
    trend: Trend,
    solved: Solved,
    left_out: OnceCell<(Vec<f64>, Vec<f64>)>,
}

/// The surrogate of runs that have gradients. Its processes share their inputs and scales.
#[derive(Debug)]
pub struct Enhanced {
    observed: Observed,
    /// The gradients.
    pub derivatives: Derivatives,
    /// The values and the gradients, as the kernels see them.
    pub observations: Observations,
    members: Vec<Conditioned>,
}

impl Enhanced {
    /// Conditions each of some processes, the heaviest first.
    pub fn new(
        exec: &Exec,
        observed: Observed,
        derivatives: Derivatives,
        processes: Vec<(Enhancement, Estimates)>,
    ) -> Result<Self> {
        let (factors, inputs) = (&processes[0].0.part().factors, observed.layout.inputs.len());
        let observations =
            Observations::new(&observed, derivatives.at_sites.view(), factors, observed.size())?;
        ensure!(
            observations.size() <= 2 * MAX_OBSERVATIONS,
            TooLarge,
            "{} values and derivatives are more than a model can keep: use refit=1, which thins them",
            observations.size()
        );
        let condition = |(mut process, estimates): (Enhancement, Estimates)| {
            let cholesky = loop {
                match observations.factorize(exec, &process)? {
                    Some(cholesky) => break cholesky,
                    None => process.hyper.raise_floor(observations.size())?,
                }
            };
            let solved = Solved::new(
                (estimates.weight, estimates.variance()),
                cholesky,
                &observations.means(),
            )?;
            check_finite(solved.weights.column(0))?;
            let level: f64 =
                observations.blocks().map(|block| solved.weights[(block.start, 0)]).sum();
            let trend = Trend::known(vec![vec![]], vec![MEAN_VARIANCE * level], inputs);
            let trend = Trend { estimated: vec![0], ..trend };
            Ok(Conditioned { process, estimates, trend, solved, left_out: OnceCell::new() })
        };
        let members = processes.into_iter().map(condition).collect::<Result<_>>()?;
        Ok(Self { observed, derivatives, observations, members })
    }

    /// Each process, with its weight and variances.
    pub fn members(&self) -> Vec<(Enhancement, Estimates)> {
        self.members.iter().map(|one| (one.process.clone(), one.estimates)).collect()
    }

    /// Gives each process a factor on its variance, which leaves its mean as it is.
    pub fn widen(&mut self, factors: &[f64]) {
        for (one, &factor) in self.members.iter_mut().zip(factors) {
            one.estimates.widening = factor;
            one.solved.scale = one.estimates.variance();
        }
    }

    /// The same processes, given runs and sites that start with its own, and a row of derivatives
    /// for each site. Those that it has are kept.
    pub fn with_runs(
        &self,
        exec: &Exec,
        observed: Observed,
        mut at_sites: Array2<f64>,
    ) -> Result<Self> {
        let Derivatives { at_sites: old, ignored } = &self.derivatives;
        at_sites.slice_mut(s![..old.nrows(), ..]).assign(old);
        ignored.iter().for_each(|&k| at_sites.column_mut(k).fill(f64::NAN));
        Self::new(
            exec,
            observed,
            Derivatives { at_sites, ignored: ignored.clone() },
            self.members(),
        )
    }

    /// [`Observations::leave_out`] of one process.
    pub fn left_out(&self, exec: &Exec, m: usize) -> Result<&(Vec<f64>, Vec<f64>)> {
        let Conditioned { process, solved, left_out, .. } = &self.members[m];
        left_out.get_or_try_init(|| {
            self.observations.leave_out(exec, (process, &solved.cholesky), solved.weights.column(0))
        })
    }

    /// The sum of a process's correlations at a point, times some coefficients. Its gradient is added
    /// to `gradient`, unless that is empty.
    fn sum(
        &self,
        m: usize,
        x: ArrayView1<f64>,
        coefficients: &Matrix,
        gradient: &mut [f64],
    ) -> f64 {
        let part = self.members[m].process.part();
        let mut own: Values = smallvec::smallvec![0.0; gradient.len().min(part.factors.len())];
        let sum = self.observations.sum(
            part,
            &coordinates(&part.factors, x),
            coefficients.column(0),
            &mut own,
        );
        for (factor, slope) in part.factors.iter().zip(own) {
            gradient[factor.input] += slope * factor.slope(x[factor.input]);
        }
        sum
    }
}

impl Dense for Enhanced {
    type Placed = Array2<f64>;

    fn solved(&self) -> Vec<&Solved> {
        self.members.iter().map(|member| &member.solved).collect()
    }

    fn place(&self, _: &Exec, points: ArrayView2<f64>, _: Wanted) -> Result<Array2<f64>> {
        copy(points)
    }

    fn mean(&self, m: usize, (points, i): (&Array2<f64>, usize), gradient: &mut [f64]) -> f64 {
        self.sum(m, points.row(i), &self.members[m].solved.weights, gradient)
    }

    fn covariances(&self, m: usize, (points, i): (&Array2<f64>, usize), out: &mut Matrix) -> f64 {
        let part = self.members[m].process.part();
        self.observations.correlations(
            part,
            &coordinates(&part.factors, points.row(i)),
            out.column_mut(0),
        );
        1.0 + MEAN_VARIANCE
    }

    fn add_slopes(
        &self,
        m: usize,
        (points, i): (&Array2<f64>, usize),
        c: &Matrix,
        out: &mut [f64],
    ) {
        self.sum(m, points.row(i), c, out);
    }

    fn prior(&self, points: &Array2<f64>) -> Result<Prior> {
        let parts = self.members.iter().flat_map(|one| {
            one.process.hyper.kernel.scaled_parts(one.solved.weight * one.solved.scale)
        });
        let kernel = Kernel { parts: parts.collect() };
        let terms =
            Matrix::from_fn(points.nrows(), 1, |_, _| (MEAN_VARIANCE * kernel.at_zero()).sqrt())?;
        Ok(Prior { points: copy(points.view())?, kernel, terms })
    }
}

impl Surrogate for Enhanced {
    fn observed(&self) -> &Observed {
        &self.observed
    }

    fn processes(&self) -> Vec<Process<'_>> {
        let each = self.members.iter();
        each.map(|one| Process {
            hyper: &one.process.hyper,
            trend: &one.trend,
            estimates: one.estimates,
        })
        .collect()
    }

    fn kind(&self) -> Kind<'_> {
        Kind::Enhanced(self)
    }

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        let each = self.members.iter().enumerate();
        Some(
            each.map(|(m, one)| one.solved.weight * self.sum(m, x, &one.solved.weights, &mut []))
                .sum(),
        )
    }

    fn moments(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()> {
        dense::moments(self, exec, include_noise, block)
    }

    fn work(&self, uncertain: bool) -> f64 {
        let (size, factors) = (self.observations.size(), self.members[0].process.noises.len());
        let each = 200 * self.observed.size() * factors + if uncertain { size * size } else { 0 };
        (self.members.len() * each) as f64
    }

    /// A run's gradient goes with its value.
    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let each =
            (0..self.members.len()).map(|m| self.left_out(exec, m)).collect::<Result<Vec<_>>>()?;
        let starts = Vec::from_iter(self.observations.blocks().map(|block| block.start));
        Ok(left_out_runs(self, (include_noise, by_site), |m, site| {
            let Conditioned { process, solved, .. } = &self.members[m];
            (process.hyper.nugget, solved.scale, (each[m].0[starts[site]], each[m].1[site]))
        }))
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        let unknown = zeros(observed.size(), observed.layout.inputs.len())? + f64::NAN;
        Ok(Box::new(self.with_runs(exec, observed, unknown)?))
    }

    fn likelihood(&self, _: &Exec, _: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        Ok(None)
    }

    /// For each value, with its share of the derivatives.
    fn misfit(&self) -> Option<f64> {
        let share = self.observed.size() as f64 / self.observations.size() as f64;
        Some(share * dense::misfit(&self.members[0].solved, &self.observations.means()))
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        Ok(Box::new(dense::joint(self, exec, (&copy(points)?, points.nrows()))?))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        super::each_set(self, exec, sets, |set| {
            Ok(dense::sum_variances(self, exec, set)?.into_iter().map(|own| own.max(0.0)).collect())
        })
    }
}
