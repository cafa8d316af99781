//! The joint distribution at many points: covariance, sample paths and linear functionals.

use super::{Cloud, Emulator, Noise};
use crate::data::sites;
use crate::error::{Result, ensure, error};
use crate::gp::{Exact, Functionals};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{Cholesky, add_product};
use crate::numeric::matrix::{Matrix, describe_bytes};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// The most points whose joint distribution is worked out.
pub const MAX_JOINT_POINTS: usize = 20_000;

impl Emulator {
    /// Points whose joint distribution can be worked out.
    fn cloud<'a>(&'a self, exec: &Exec, points: ArrayView2<'a, f64>) -> Result<Cloud<'a>> {
        self.require_exact("covariances or sample paths", "use the sd at each point")?;
        let count = points.nrows();
        ensure!(
            count <= MAX_JOINT_POINTS,
            TooLarge,
            "the covariance of {count} points would need {}, and the limit is {MAX_JOINT_POINTS} \
             points",
            describe_bytes(8.0 * (count as f64).powi(2))
        );
        Cloud::new(exec, self, points)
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
        let cloud = self.cloud(exec, points.view())?;
        let lower = cloud.own_covariance(exec)?;
        let (noise, scale) = (self.average().added_noise(include_noise), self.observed.scale);
        let copied = if self.observed.noise == Noise::Copies { noise } else { 0.0 };
        let site_of_point = sites::group(crate::data::copy(points)?.view());
        // A point's variance is rounded as that of its prediction is, so that the two agree.
        for (j, variance) in cloud.variances.iter().enumerate() {
            out[(j, j)] = scale * (scale * (variance + noise));
            for i in j + 1..points.nrows() {
                let is_same = site_of_point[i] == site_of_point[j];
                out[(i, j)] =
                    scale * (scale * if is_same { variance + copied } else { lower[(i, j)] });
                out[(j, i)] = out[(i, j)];
            }
        }
        Ok(())
    }

    /// The variances of linear functionals of the function without noise, given them for each
    /// member in turn.
    pub fn functional_variances(
        &self,
        exec: &Exec,
        mut functionals: impl FnMut(&Exact) -> Result<Functionals>,
    ) -> Result<Vec<f64>> {
        let mut moments = Vec::new();
        for member in &self.members {
            let (posterior, factored) = (&member.posterior, self.factored(exec, member)?);
            moments.push(posterior.functional_moments(exec, factored, &functionals(posterior)?)?);
        }
        let scale = self.observed.scale;
        let variance = |c: usize| scale * (scale * self.average().mix(|m| moments[m][c]).1);
        Ok((0..moments[0].len()).map(variance).collect())
    }

    /// Draws a path through the points into each column of `out`.
    pub fn simulate(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
        random: &mut impl Rng,
        mut out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        const BLOCK: usize = 256;
        // A repeated point is drawn once, so that the paths agree there exactly.
        let points = crate::data::copy(points)?;
        let site_of_point = sites::group(points.view());
        let distinct = sites::gather(points.view(), &site_of_point)?;
        let (means, mut factor) = self.square_root(exec, distinct.view())?;
        let (root, noise_sd) = (factor.lower(), self.average().added_noise(include_noise).sqrt());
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
            // Where repeated runs are copies, a point has one draw of noise however often it comes.
            let (of_site, of_point) = if self.observed.noise == Noise::Copies {
                (noise_sd, 0.0)
            } else {
                (0.0, noise_sd)
            };
            let mut noise =
                |sd: f64| if sd > 0.0 { sd * random.sample::<f64, _>(StandardNormal) } else { 0.0 };
            for (path, mut out) in out.columns_mut().into_iter().enumerate() {
                paths.column_mut(path).iter_mut().for_each(|value| *value += noise(of_site));
                for (out, &site) in out.iter_mut().zip(&site_of_point) {
                    *out = self.observed.natural(paths[(site, path)] + noise(of_point));
                }
            }
        }
        Ok(())
    }

    /// The means at distinct points, and the Cholesky factor of their covariance plus a jitter that
    /// outweighs its rounding, which is of the size of the prior variance times the precision.
    fn square_root(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<(Vec<f64>, Cholesky)> {
        let (cloud, count) = (self.cloud(exec, points.view())?, points.nrows());
        let rounding = 4.0 * f64::EPSILON * (count as f64).sqrt();
        let size =
            cloud.variances.iter().copied().fold(cloud.kernel.at_zero().max(1e-200), f64::max);
        // More than the least is safer, where it is nothing beside the variances.
        let typical = cloud.variances.iter().sum::<f64>() / count as f64 / size;
        let least = (1e-4 * typical).max(rounding).min(64.0 * rounding);
        for jitter in (0..7).map(|attempt| least * 16_f64.powi(attempt)) {
            // The factor overwrites the covariance, so the rare second attempt makes it again.
            let mut covariance = cloud.own_covariance(exec)?;
            (0..count).for_each(|j| covariance[(j, j)] += jitter * size);
            let mut factor = Cholesky::holding(covariance, count);
            if factor.factorize(exec)? {
                return Ok((cloud.means, factor));
            }
        }
        Err(error!(Numerical, "the covariance of the points cannot be factorised"))
    }
}
