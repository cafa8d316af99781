//! The joint distribution at many points: covariance, sample paths and linear functionals.

use super::Emulator;
use crate::data::sites;
use crate::error::{Result, ensure, error};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{Cholesky, add_product};
use crate::numeric::matrix::{Matrix, describe_bytes};
use crate::surrogate::{Joint, Sums};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// The most points whose joint distribution is worked out.
pub const MAX_JOINT_POINTS: usize = 20_000;

impl Emulator {
    /// Points whose joint distribution can be worked out.
    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        let count = points.nrows();
        ensure!(
            count <= MAX_JOINT_POINTS,
            TooLarge,
            "the covariance of {count} points would need {}, and the limit is {MAX_JOINT_POINTS} \
             points",
            describe_bytes(8.0 * (count as f64).powi(2))
        );
        self.surrogate.joint(exec, points)
    }

    /// Writes the covariance among points with this model's columns. Noise is independent from
    /// one point to the next, but for points that coincide where repeated runs are copies.
    pub fn covariance(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
        mut out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let joint = self.joint(exec, points.view())?;
        let (lower, noise) =
            (joint.covariance(exec)?, self.noise_parts(exec, points, include_noise)?);
        let site_of_point = sites::group(crate::data::copy(points)?.view());
        let slopes = self.slopes(joint.means());
        // A point's variance is rounded as that of its prediction is, so that the two agree.
        for (j, (variance, (shared, own))) in joint.variances().iter().zip(noise).enumerate() {
            out[(j, j)] = slopes[j] * (slopes[j] * (variance + shared + own));
            for i in j + 1..points.nrows() {
                let is_same = site_of_point[i] == site_of_point[j];
                out[(i, j)] = slopes[i]
                    * (slopes[j] * if is_same { variance + shared } else { lower[(i, j)] });
                out[(j, i)] = out[(i, j)];
            }
        }
        Ok(())
    }

    /// The variance of sum_i weights[i, c] f(points[i]) for each column c of each set, without
    /// noise.
    pub fn sum_variances(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        let reweigh = |&(points, weights): &Sums| {
            let means = if self.response.log {
                self.surrogate.means(exec, points)?
            } else {
                vec![0.0; points.nrows()]
            };
            let slopes = self.slopes(&means);
            let largest = slopes.iter().copied().fold(0.0, f64::max);
            let weight = |i: usize, c| weights[(i, c)] * (slopes[i] / largest);
            Ok((Matrix::from_fn(weights.rows(), weights.cols(), weight)?, largest))
        };
        let scaled: Vec<(Matrix, f64)> = sets.iter().map(reweigh).collect::<Result<_>>()?;
        let latent =
            Vec::from_iter(sets.iter().zip(&scaled).map(|(set, own)| (set.0.view(), &own.0)));
        let mut all = self.surrogate.sum_variances_of_each(exec, &latent)?;
        for (variances, (_, largest)) in all.iter_mut().zip(&scaled) {
            variances.iter_mut().for_each(|variance| *variance = largest * (largest * *variance));
        }
        Ok(all)
    }

    /// The response's slope at each latent mean.
    fn slopes(&self, means: &[f64]) -> Vec<f64> {
        means.iter().map(|&mean| self.response.slope(self.response.output(mean))).collect()
    }

    /// The latent noise variance at each point, in two parts: that which all runs there share, as
    /// copies do, and that which each has for itself.
    fn noise_parts(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let are_copies = self.surrogate.observed().assumed.noise.repeats_are_copies();
        let split = |x| {
            let noise = if include_noise {
                self.surrogate.noise_at(x) * self.surrogate.noise_widening(exec, x)?
            } else {
                0.0
            };
            Ok(if are_copies { (noise, 0.0) } else { (0.0, noise) })
        };
        points.rows().into_iter().map(split).collect()
    }

    /// Draws a path through the points into each column of `out`.
    pub fn simulate(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
        random: &mut impl Rng,
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let output = |latent, _| self.response.output(latent);
        self.draw(exec, points, include_noise, random, out, output).map(drop)
    }

    /// [`Self::simulate`], writing what `finish` makes of each latent value and of its distance
    /// from the mean in sds. Returns the latent mean and sd of the draws at each point.
    pub(super) fn draw(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
        random: &mut impl Rng,
        mut out: ArrayViewMut2<f64>,
        finish: impl Fn(f64, f64) -> f64,
    ) -> Result<Vec<(f64, f64)>> {
        const BLOCK: usize = 256;
        // A repeated point is drawn once, so that the paths agree there exactly.
        let points = crate::data::copy(points)?;
        let site_of_point = sites::group(points.view());
        let distinct = sites::gather(points.view(), &site_of_point)?;
        let (means, mut factor) = self.square_root(exec, distinct.view())?;
        let (root, noise) =
            (factor.lower(), self.noise_parts(exec, distinct.view(), include_noise)?);
        let mut sds = Vec::from_iter(noise.iter().map(|(shared, own)| shared + own));
        for column in root.columns() {
            sds.iter_mut().zip(column).for_each(|(variance, entry)| *variance += entry * entry);
        }
        sds.iter_mut().for_each(|variance| *variance = variance.sqrt());
        for mut out in out.axis_chunks_iter_mut(Axis(1), BLOCK) {
            let draws =
                Matrix::from_fn(means.len(), out.ncols(), |_, _| random.sample(StandardNormal))?;
            let mut paths = Matrix::from_fn(means.len(), out.ncols(), |i, _| means[i])?;
            let mut view = paths.view_mut();
            let bands = blocks(means.len(), BLOCK).zip(view.axis_chunks_iter_mut(Axis(0), BLOCK));
            exec.map((root.len() * out.ncols()) as f64, bands, |(rows, band)| {
                add_product(
                    band,
                    1.0,
                    root.slice(s![rows.clone(), ..rows.end]),
                    draws.view().slice(s![..rows.end, ..]),
                );
                Ok(())
            })?;
            let mut draw = |variance: f64| {
                if variance > 0.0 {
                    variance.sqrt() * random.sample::<f64, _>(StandardNormal)
                } else {
                    0.0
                }
            };
            for (path, mut out) in out.columns_mut().into_iter().enumerate() {
                let values = paths.column_mut(path).iter_mut().zip(&noise);
                values.for_each(|(value, &(shared, _))| *value += draw(shared));
                for (out, &site) in out.iter_mut().zip(&site_of_point) {
                    let latent = paths[(site, path)] + draw(noise[site].1);
                    *out = finish(latent, (latent - means[site]) / sds[site]);
                }
            }
        }
        Ok(site_of_point.iter().map(|&site| (means[site], sds[site])).collect())
    }

    /// The means at distinct points, and the Cholesky factor of their covariance plus a jitter that
    /// outweighs its rounding, which is of the size of the prior variance times the precision.
    pub(crate) fn square_root(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
    ) -> Result<(Vec<f64>, Cholesky)> {
        let (joint, count) = (self.joint(exec, points.view())?, points.nrows());
        let rounding = 4.0 * f64::EPSILON * (count as f64).sqrt();
        let size =
            joint.variances().iter().copied().fold(joint.prior_variance().max(1e-200), f64::max);
        // More than the least is safer, where it is nothing beside the variances.
        let typical = joint.variances().iter().sum::<f64>() / count as f64 / size;
        let least = (1e-4 * typical).max(rounding).min(64.0 * rounding);
        for jitter in (0..7).map(|attempt| least * 16_f64.powi(attempt)) {
            // The factor overwrites the covariance, so the rare second attempt makes it again.
            let mut covariance = joint.covariance(exec)?;
            (0..count).for_each(|j| covariance[(j, j)] += jitter * size);
            let mut factor = Cholesky::holding(covariance, count);
            if factor.factorize(exec)? {
                return Ok((joint.means().to_vec(), factor));
            }
        }
        Err(error!(Numerical, "the covariance of the points cannot be factorised"))
    }
}
