//! A model of one output in latent units, whichever way it is solved.
//!
//! [`Mixture`] conditions on all the runs at once, and [`Cells`] on those near each point.
//! [`Guarded`] suits the variance of another to the design. [`Linked`] rests on a coarser level,
//! and [`Enhanced`] on gradients too.

mod average;
mod block;
pub mod calibration;
mod cells;
mod covariances;
mod dense;
mod enhanced;
mod expansion;
mod familiar;
mod guarded;
mod linked;
mod mixture;
mod process;
mod unseen;

use crate::error::Result;
use crate::gp::likelihood::Direction;
use crate::gp::noise::{Noise, rounding_floor};
use crate::gp::{Assumptions, Observed};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, try_zeros};
pub use block::{Block, Gradients};
pub use cells::{Cells, Cutting, Locality};
pub use enhanced::{Derivatives, Enhanced};
pub use expansion::Expansion;
pub use familiar::Narrowing;
pub use guarded::Guarded;
pub use linked::{Coarse, Link, Linked, MAX_LINKED_SITES, Sites};
pub use mixture::Mixture;
use ndarray::{Array2, ArrayView1, ArrayView2};
pub use process::{Estimates, Family, Member, Process};
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;
pub use unseen::Unseen;

/// The type behind a surrogate, for those who save it or describe it.
pub enum Kind<'a> {
    /// The exact solver's.
    Mixture(&'a Mixture),
    /// Vecchia's solver's.
    Cells(&'a Cells),
    /// That of a level of fidelity above the coarsest.
    Linked(&'a Linked),
    /// That of runs with gradients.
    Enhanced(&'a Enhanced),
}

/// Points, and a column of weights for each sum of the function's values at them.
pub type Sums<'a> = (ArrayView2<'a, f64>, &'a Matrix);

/// The joint distribution of a surrogate's function at some points.
pub trait Joint: Sync {
    /// The mean at each point.
    fn means(&self) -> &[f64];

    /// The variance at each point.
    fn variances(&self) -> &[f64];

    /// The variance before any run was seen, which sets the size of the rounding.
    fn prior_variance(&self) -> f64;

    /// The lower triangle of the covariance, in a padded square matrix.
    fn covariance(&self, exec: &Exec) -> Result<Matrix>;

    /// The covariance between some of the points and some others.
    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix>;
}

/// Multiplies each entry of a covariance by the scales of its row and its column.
fn scale_both_sides(mut covariance: Matrix, rows: &[f64], columns: &[f64]) -> Matrix {
    for (j, column) in columns.iter().enumerate() {
        covariance
            .column_mut(j)
            .iter_mut()
            .zip(rows)
            .for_each(|(entry, row)| *entry *= column * row);
    }
    covariance
}

/// A distribution over functions, given some runs. Points have the columns of those runs.
pub trait Surrogate: Debug + Send + Sync {
    /// The runs that it is conditioned on.
    fn observed(&self) -> &Observed;

    /// The Gaussian processes that it averages, heaviest first.
    fn processes(&self) -> Vec<Process<'_>>;

    /// What it is.
    fn kind(&self) -> Kind<'_>;

    /// What its variance allows for beyond its processes, if anything.
    fn unseen(&self) -> Option<&Unseen> {
        None
    }

    /// What narrows its sd at points that only combine values which the runs have, if anything.
    fn narrowing(&self) -> Option<Narrowing> {
        None
    }

    /// The mean at a point, if that takes no allocation or lock.
    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64>;

    /// The mean and the variance at a point, if they take no allocation or lock.
    fn quick_moments(&self, _: ArrayView1<f64>, _include_noise: bool) -> Option<(f64, f64)> {
        None
    }

    /// Writes whichever results of a block have a place.
    fn moments(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()>;

    /// The operations at one point: for a mean, or if `uncertain` for an sd too.
    fn work(&self, uncertain: bool) -> f64;

    /// The mean and variance of each run at the fitted hyperparameters: from the runs at the other
    /// sites, or unless `by_site`, from its own site's other runs as well.
    fn leave_out(&self, exec: &Exec, include_noise: bool, by_site: bool)
    -> Result<Vec<(f64, f64)>>;

    /// The same processes, given runs and sites that start with its own.
    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>>;

    /// -2 log L of the heaviest process in the runs' own units, and its gradient, if it has one.
    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>>;

    /// The squared length of the whitened runs over sigma^2, where that is cheap to find.
    fn misfit(&self) -> Option<f64>;

    /// The joint distribution at some points.
    fn joint<'a>(&'a self, exec: &Exec, points: ArrayView2<'a, f64>)
    -> Result<Box<dyn Joint + 'a>>;

    /// For each set, the variance of sum_i weights[i, c] f(points[i]) for each column c, in memory
    /// that is linear in the points.
    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>>;

    /// The factor by which calibration near a point has widened the variance of the noise.
    fn noise_widening(&self, _: &Exec, _: ArrayView1<f64>) -> Result<f64> {
        Ok(1.0)
    }

    /// `offset` plus `scale` times the mean as a sum of products, if it is one.
    fn expansion(&self, _offset: f64, _scale: f64) -> Result<Option<Expansion<'_>>> {
        Ok(None)
    }

    /// Stops keeping its factorisations, if so many surrogates like it would keep too much.
    fn share_memory(&mut self, _count: usize) {}
}

/// [`Surrogate::sum_variances_of_each`], for a surrogate that takes one set at a time.
fn each_set(
    surrogate: &dyn Surrogate,
    exec: &Exec,
    sets: &[Sums],
    variances: impl Fn(Sums) -> Result<Vec<f64>> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let points: usize = sets.iter().map(|(points, _)| points.nrows()).sum();
    exec.map(2.0 * surrogate.work(false) * points as f64, sets, |&set| variances(set))
}

impl dyn Surrogate + '_ {
    /// [`Surrogate::sum_variances_of_each`] of the function times a scale at each point of a set.
    pub fn scaled_sum_variances(
        &self,
        exec: &Exec,
        sets: &[Sums],
        scales: impl Fn(ArrayView2<f64>) -> Result<Vec<f64>>,
    ) -> Result<Vec<Vec<f64>>> {
        let reweigh = |&(points, weights): &Sums| {
            let scales = scales(points)?;
            Matrix::from_fn(weights.rows(), weights.cols(), |i, c| scales[i] * weights[(i, c)])
        };
        let scaled = sets.iter().map(reweigh).collect::<Result<Vec<_>>>()?;
        let sets = sets.iter().zip(&scaled).map(|(set, own)| (set.0.view(), own));
        self.sum_variances_of_each(exec, &Vec::from_iter(sets))
    }

    /// The process with the most weight.
    pub fn heaviest(&self) -> Process<'_> {
        self.processes()[0]
    }

    fn weighted(&self, value: impl Fn(&Process) -> f64) -> f64 {
        self.processes().iter().map(|process| process.estimates.weight * value(process)).sum()
    }

    /// The noise variance of a run whose relative noise variance is 1.
    fn unit_noise(&self) -> f64 {
        self.weighted(|process| process.estimates.noise)
    }

    /// The variance of the noise on a new run at a point.
    pub fn noise_at(&self, x: ArrayView1<f64>) -> f64 {
        self.unit_noise() * self.observed().noise_at(x)
    }

    /// Writes the results of a block, with the sd of the noise alone.
    pub fn noise_moments(&self, exec: &Exec, mut block: Block) -> Result<()> {
        let (points, (mut sds, mut slopes)) =
            (block.points, (block.sd.take(), block.gradients.sd.take()));
        self.moments(exec, false, block)?;
        for (i, x) in points.rows().into_iter().enumerate() {
            let sd = (self.noise_at(x) * self.noise_widening(exec, x)?).sqrt();
            sds.iter_mut().for_each(|sds| sds[i] = sd);
            if let Some(slopes) = &mut slopes {
                let chain = 0.5 * sd / self.observed().noise_at(x).max(f64::MIN_POSITIVE);
                let of_variance = self.observed().noise_gradient(x);
                slopes
                    .row_mut(i)
                    .iter_mut()
                    .zip(of_variance)
                    .for_each(|(to, from)| *to = chain * from);
            }
        }
        Ok(())
    }

    /// The mean of [`Self::noise_at`] over the runs.
    pub fn typical_noise(&self) -> f64 {
        self.unit_noise() * self.observed().typical_noise
    }

    /// The factor by which calibration has widened the variance.
    pub fn widening(&self) -> f64 {
        let fitted = self.weighted(|process| process.estimates.fitted_variance);
        if fitted > 0.0 {
            self.weighted(|process| process.estimates.variance()) / fitted
        } else {
            1.0
        }
    }

    /// The variance that rounding alone leaves at a run.
    pub fn resolution(&self) -> f64 {
        let least = rounding_floor(self.observed().size());
        let each = |Process { hyper, estimates, .. }: &Process| {
            estimates.variance() * hyper.floor.max(least * hyper.kernel.at_zero())
        };
        self.weighted(each).max(1e-100)
    }

    /// The mean at each point.
    pub fn means(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut means = try_zeros(points.nrows(), 1)?;
        self.moments(exec, false, Block { mean: Some(&mut means), ..Block::at(points.view()) })?;
        Ok(means)
    }

    /// The mean and the sd at each point.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        Block::means_and_sds(points, |block| self.moments(exec, include_noise, block))
    }

    /// A row for each point, with the gradient of the mean.
    pub fn gradients(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Array2<f64>> {
        Block::gradients(points, |block| self.moments(exec, false, block))
    }

    /// The surrogate as it would be if runs at `points` gave just what it predicts. Its means stay
    /// as they are, and its variances are those that it will have whatever the runs give.
    pub fn with_pending(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Box<dyn Surrogate>> {
        let old = self.observed();
        let values = [&old.values[..], &self.means(exec, points)?].concat();
        let mut assumed: Assumptions = old.assumed.clone();
        if let Noise::Known(variances) = &mut assumed.noise {
            variances.extend(points.rows().into_iter().map(|x| old.noise_at(x)));
        }
        let layout = Arc::new(old.layout.with_points(points)?);
        self.condition_on(exec, Observed::new(layout, values, assumed))
    }
}
