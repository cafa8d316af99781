//! The moments of a weighted average of kriging models, point by point in bounded memory.
//!
//! With weights a_m, the mean is sum(a_m mean_m), and the covariance is that of the mixture:
//! sum(a_m (covariance_m + (mean_m - mean)(mean_m - mean)')). The textbook model has one member.

use super::{Block, Member, Surrogate};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::kernel::{Batch, Kernel};
use crate::gp::{Factored, Observed, Whitened};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::STRIP;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::add_scaled;
use ndarray::{ArrayView1, s};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

/// The mean and the variance of an average, given each member's weight, and its mean and variance.
pub(super) fn mix(members: impl Iterator<Item = (f64, (f64, f64))> + Clone) -> (f64, f64) {
    let mean: f64 = members.clone().map(|(weight, own)| weight * own.0).sum();
    (mean, members.map(|(weight, own)| weight * (own.1 + (own.0 - mean).powi(2))).sum())
}

/// The operations of one member at one point, given `n` sites.
pub(super) fn point_work(kernel: &Kernel, n: usize, uncertain: bool) -> f64 {
    kernel.work() * (n + 32) as f64 + if uncertain { (n * n) as f64 } else { 0.0 }
}

/// The mean of a run and its variance over sigma^2, given the error and variance of leaving out
/// its site. Unless `by_site`, the site's other runs are taken in again.
pub(super) fn left_out_run(
    (observed, nugget): (&Observed, f64),
    run: usize,
    (error, variance): (f64, f64),
    by_site: bool,
) -> (f64, f64) {
    let site = &observed.pooled[observed.layout.site_of_run[run]];
    let others = site.without(observed.values[run], observed.noise_of_run(run));
    let mean = site.mean - error;
    let Some((others, noise)) = others.filter(|_| !by_site) else { return (mean, variance) };
    let gain = variance / (variance + nugget * noise).max(f64::MIN_POSITIVE);
    (mean + gain * (others - mean), (1.0 - gain) * variance)
}

/// [`Surrogate::leave_out`] of an average. Given a member and a site, `of_site` gives the member's
/// nugget, the factor on its variances, and the error and variance of leaving the site out.
pub(super) fn left_out_runs(
    surrogate: &dyn Surrogate,
    (include_noise, by_site): (bool, bool),
    of_site: impl Fn(usize, usize) -> (f64, f64, (f64, f64)),
) -> Vec<(f64, f64)> {
    let (observed, processes) = (surrogate.observed(), surrogate.processes());
    let noise = if include_noise { surrogate.unit_noise() } else { 0.0 };
    let predict = |(run, &site): (usize, &usize)| {
        let (mean, variance) = mix(processes.iter().enumerate().map(|(m, process)| {
            let (nugget, scale, left_out) = of_site(m, site);
            let (mean, variance) = left_out_run((observed, nugget), run, left_out, by_site);
            (process.estimates.weight, (mean, scale * variance))
        }));
        (mean, variance + noise * observed.noise_of_run(run))
    };
    observed.layout.site_of_run.iter().enumerate().map(predict).collect()
}

/// Members that are each conditioned exactly on the same sites: all of them, or those of a cell.
#[derive(Clone, Copy)]
pub(super) struct Average<'a> {
    pub observed: &'a Observed,
    pub members: &'a [Member],
}

impl Average<'_> {
    /// The noise variance of a run whose relative noise variance is 1.
    pub fn noise(&self) -> f64 {
        self.members.iter().map(|member| member.estimates.weight * member.estimates.noise).sum()
    }

    /// [`mix`] of these members, given each one's mean and its variance over sigma^2.
    pub fn mix(&self, moments: impl Fn(usize) -> (f64, f64)) -> (f64, f64) {
        mix(self.members.iter().enumerate().map(|(m, Member { estimates, .. })| {
            let (mean, variance) = moments(m);
            (estimates.weight, (mean, estimates.variance() * variance))
        }))
    }

    /// The operations at one point.
    pub fn work(&self, uncertain: bool) -> f64 {
        let each = self.members.iter().map(|member| &member.posterior);
        each.map(|own| point_work(&own.hyper.kernel, own.weights.rows(), uncertain)).sum()
    }

    pub fn mean(&self, x: ArrayView1<f64>) -> f64 {
        self.members.iter().map(|member| member.estimates.weight * member.posterior.mean(x)).sum()
    }

    /// The mean and the variance at a point, if they take no allocation.
    pub fn quick_moments(&self, x: ArrayView1<f64>, include_noise: bool) -> Option<(f64, f64)> {
        let each = self.members.iter().map(|member| member.posterior.quick_moments(x));
        let each: SmallVec<[(f64, f64); 4]> = each.collect::<Option<_>>()?;
        let (mean, variance) = self.mix(|m| each[m]);
        let noise = if include_noise { self.noise() * self.observed.noise_at(x) } else { 0.0 };
        Some((mean, variance + noise))
    }

    fn mean_and_gradient(&self, x: ArrayView1<f64>, gradient: &mut [f64]) -> f64 {
        let mut own: SmallVec<[f64; 64]> = smallvec![0.0; gradient.len()];
        gradient.fill(0.0);
        let parts = self.members.iter().map(|member| {
            own.fill(0.0);
            let mean = member.posterior.mean_and_gradient(x, &mut own);
            add_scaled(gradient, member.estimates.weight, &own);
            member.estimates.weight * mean
        });
        parts.sum()
    }

    /// Writes the results of a block. If it is uncertain, `factored` has each member's factor.
    pub fn predict(
        &self,
        exec: &Exec,
        factored: &[Arc<Factored>],
        include_noise: bool,
        all: Block,
    ) -> Result<()> {
        // The points of a task. With many inputs they are fewer, so that their coordinates stay in the cache.
        let points = STRIP * (240 / all.points.ncols()).clamp(4, 10);
        let (count, n) = (all.points.nrows(), self.members[0].posterior.weights.rows());
        let each = self.work(all.is_uncertain());
        if !all.is_uncertain() {
            exec.map(each * count as f64, all.pieces(points), |block| {
                let done = each * block.points.nrows() as f64;
                self.write_means(block)?;
                exec.advance(done)
            })?;
            return Ok(());
        }
        // Taller blocks spread the cost of reading L, up to 16 MB for each thread and member.
        let tall = (n / 2).min(count / 8).max(points).min((1 << 21) / n);
        let size = (tall / STRIP * STRIP).max(STRIP).min(count.max(1));
        let new = if count > size { Whitened::for_task } else { Whitened::new };
        let scratch = || -> Result<Vec<Whitened>> {
            self.members
                .iter()
                .zip(factored)
                .map(|(member, factored)| new(&member.posterior, factored.clone(), size))
                .collect()
        };
        exec.map_with(each * count as f64, all.pieces(size), scratch, |whitened, block| {
            let done = each * block.points.nrows() as f64;
            self.write_moments(
                exec,
                whitened,
                if include_noise { self.noise() } else { 0.0 },
                block,
            )?;
            exec.advance(done)
        })?;
        Ok(())
    }

    fn write_means(&self, Block { points, mut mean, gradients, .. }: Block) -> Result<()> {
        if let Some(mut out) = gradients.mean {
            let mut gradient = vec![0.0; out.ncols()];
            for (i, x) in points.rows().into_iter().enumerate() {
                let own = self.mean_and_gradient(x, &mut gradient);
                out.row_mut(i).iter_mut().zip(&gradient).for_each(|(to, &from)| *to = from);
                mean.iter_mut().for_each(|out| out[i] = own);
            }
        } else if let Some(out) = mean {
            let (mut own, batch) = (vec![0.0; out.len()], &mut Batch::new(points));
            out.fill(-0.0);
            for member in self.members {
                member.posterior.means(batch, (&mut own, None))?;
                add_scaled(out, member.estimates.weight, &own);
            }
        }
        Ok(())
    }

    fn write_moments(
        &self,
        exec: &Exec,
        whitened: &mut [Whitened],
        noise: f64,
        mut block: Block,
    ) -> Result<()> {
        let points = block.points;
        let (count, members) = (points.nrows(), self.members.len());
        let mut means = Matrix::zeros(count, members)?;
        let mut variances = Matrix::zeros(count, members)?;
        let batch = &mut Batch::new(points);
        for (m, whitened) in whitened.iter_mut().enumerate() {
            whitened.set(exec, batch, means.column_mut(m))?;
            whitened.variances(variances.column_mut(m));
        }
        let mixed = (0..count).map(|i| self.mix(|m| (means[(i, m)], variances[(i, m)])));
        let with_noise = |((mean, variance), x): ((f64, f64), _)| {
            (mean, (variance + noise * self.observed.noise_at(x)).sqrt())
        };
        let mixed: Vec<(f64, f64)> = mixed.zip(points.rows()).map(with_noise).collect();
        for (out, &(mean, _)) in block.mean.take().into_iter().flatten().zip(&mixed) {
            *out = mean;
        }
        for (out, &(_, sd)) in block.sd.take().into_iter().flatten().zip(&mixed) {
            *out = sd;
        }
        if let Some(mut out) = block.gradients.sd.take() {
            let (mut slopes, mut own) = (zeros(count, points.ncols())?, vec![0.0; points.ncols()]);
            for (member, whitened) in self.members.iter().zip(whitened) {
                whitened.add_variance_gradients(
                    points,
                    member.estimates.weight * member.estimates.variance(),
                    slopes.view_mut(),
                );
                // The members' deviations from the mean sum to zero, so its own gradient drops out.
                for i in (0..count).filter(|_| members > 1) {
                    own.fill(0.0);
                    let deviation =
                        member.posterior.mean_and_gradient(points.row(i), &mut own) - mixed[i].0;
                    slopes.row_mut(i).scaled_add(
                        2.0 * member.estimates.weight * deviation,
                        &ndarray::aview1(&own),
                    );
                }
            }
            for (i, &(_, sd)) in mixed.iter().enumerate() {
                let of_noise = self.observed.noise_gradient(points.row(i));
                slopes.row_mut(i).scaled_add(noise, &ndarray::aview1(&of_noise));
                let chain = if sd > 0.0 { 0.5 / sd } else { 0.0 };
                out.slice_mut(s![i, ..])
                    .zip_mut_with(&slopes.row(i), |to, from| *to = chain * from);
            }
        }
        if block.gradients.mean.is_some() {
            self.write_means(block)?;
        }
        Ok(())
    }
}
