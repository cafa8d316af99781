//! Means, standard deviations and their gradients, point by point in bounded memory.

use super::{Emulator, Member, Observed};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::{Factored, Whitened};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::STRIP;
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::numeric::simd::add_scaled;
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2, Axis, aview_mut1, s};
use std::iter::from_fn;

/// Where to write gradients: a row for each point and a column for each input.
#[derive(Default)]
pub struct Gradients<'a> {
    /// Of the mean.
    pub mean: Option<ArrayViewMut2<'a, f64>>,
    /// Of the standard deviation; 0 where that is itself 0.
    pub sd: Option<ArrayViewMut2<'a, f64>>,
}

/// Some of the points, and the places of their results.
pub(super) struct Block<'a> {
    pub points: ArrayView2<'a, f64>,
    pub mean: Option<&'a mut [f64]>,
    pub sd: Option<&'a mut [f64]>,
    pub gradients: Gradients<'a>,
}

impl<'a> Block<'a> {
    /// Whether any result needs the variance.
    pub fn is_uncertain(&self) -> bool {
        self.sd.is_some() || self.gradients.sd.is_some()
    }

    /// Splits off up to `size` points at a time.
    pub fn pieces(mut self, size: usize) -> impl Iterator<Item = Self> {
        fn cut_rows<'a>(
            rest: &mut Option<ArrayViewMut2<'a, f64>>,
            count: usize,
        ) -> Option<ArrayViewMut2<'a, f64>> {
            let (head, tail) = rest.take()?.split_at(Axis(0), count);
            *rest = Some(tail);
            Some(head)
        }
        from_fn(move || {
            let count = size.min(self.points.nrows());
            let (points, rest) = self.points.split_at(Axis(0), count);
            self.points = rest;
            let [mean, sd] =
                [&mut self.mean, &mut self.sd].map(|rest| rest.as_mut()?.split_off_mut(..count));
            let gradients = Gradients {
                mean: cut_rows(&mut self.gradients.mean, count),
                sd: cut_rows(&mut self.gradients.sd, count),
            };
            (count > 0).then_some(Self { points, mean, sd, gradients })
        })
    }
}

impl Emulator {
    /// The mean at one point with this model's columns. A model that is not exact may have to
    /// condition on the runs near the point, and gives NaN if there is no memory for that.
    pub fn mean(&self, x: ArrayView1<f64>) -> f64 {
        if self.is_exact() { self.average().mean(x) } else { self.local_mean(x, None) }
    }

    /// [`Self::mean`], and its gradient.
    pub fn mean_and_gradient(&self, x: ArrayView1<f64>, gradient: &mut [f64]) -> f64 {
        if self.is_exact() {
            return self.average().mean_and_gradient(x, gradient);
        }
        self.local_mean(x, Some(aview_mut1(gradient).insert_axis(Axis(0))))
    }

    fn local_mean(&self, x: ArrayView1<f64>, mut gradient: Option<ArrayViewMut2<f64>>) -> f64 {
        let (mut mean, point) = ([0.0], x.insert_axis(Axis(0)));
        let gradients = Gradients { mean: gradient.as_mut().map(|out| out.view_mut()), sd: None };
        self.predict(
            &Exec::new(Some(1), None),
            point.view(),
            false,
            (Some(&mut mean), None),
            gradients,
        )
        .map_or(f64::NAN, |()| mean[0])
    }

    /// The sites that one prediction is made from.
    fn sites_in_use(&self) -> usize {
        self.cells().map_or(self.runs().sites.nrows(), |cells| cells.neighbours)
    }

    /// The operations in one mean.
    pub fn mean_work(&self) -> f64 {
        self.average().work(self.sites_in_use(), false)
    }

    /// Writes whichever results have a place, for points with this model's columns.
    pub fn predict<'a>(
        &self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
        include_noise: bool,
        (mean, sd): (Option<&'a mut [f64]>, Option<&'a mut [f64]>),
        gradients: Gradients<'a>,
    ) -> Result<()> {
        let (all, average) = (Block { points, mean, sd, gradients }, self.average());
        if let Some(patchwork) = self.patchwork() {
            return patchwork.predict(exec, include_noise, all);
        }
        let uncertain = all.is_uncertain();
        exec.plan(average.work(self.sites_in_use(), uncertain) * points.nrows() as f64);
        let needed = self.members.iter().filter(|_| uncertain);
        let factored: Vec<_> =
            needed.map(|member| self.factored(exec, member)).collect::<Result<_>>()?;
        average.predict(exec, &factored, include_noise, all)
    }

    /// The means at points with this model's columns.
    pub fn means(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut means = try_zeros(points.nrows(), 1)?;
        self.predict(exec, points.view(), false, (Some(&mut means), None), Gradients::default())?;
        Ok(means)
    }

    /// The means and standard deviations at points with this model's columns.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut means, mut sds) = (try_zeros(points.nrows(), 1)?, try_zeros(points.nrows(), 1)?);
        self.predict(
            exec,
            points.view(),
            include_noise,
            (Some(&mut means), Some(&mut sds)),
            Gradients::default(),
        )?;
        Ok((means, sds))
    }
}

/// Members that are each conditioned exactly on the same sites: all of them, or those of a cell.
#[derive(Clone, Copy)]
pub(super) struct Average<'a> {
    pub observed: &'a Observed,
    pub members: &'a [Member],
}

impl Average<'_> {
    /// The noise variance, in scaled units, of a run whose relative noise variance is 1.
    pub fn noise(&self) -> f64 {
        self.members.iter().map(|member| member.weight * member.noise).sum()
    }

    /// The noise variance of a new run in scaled units, or 0 if it is not to be included.
    pub fn added_noise(&self, include_noise: bool) -> f64 {
        if include_noise { self.noise() * self.observed.typical_noise } else { 0.0 }
    }

    /// The mean and variance of the average, given each member's mean and its variance over
    /// sigma^2. All are in scaled units.
    pub fn mix(&self, moments: impl Fn(usize) -> (f64, f64)) -> (f64, f64) {
        let members = self.members.iter().enumerate();
        let mean: f64 = members.clone().map(|(m, member)| member.weight * moments(m).0).sum();
        let part = |(m, member): (usize, &Member)| {
            let (own, variance) = moments(m);
            member.weight * (member.variance * variance + (own - mean).powi(2))
        };
        (mean, members.map(part).sum())
    }

    /// The operations at one point, given `n` sites.
    pub fn work(&self, n: usize, uncertain: bool) -> f64 {
        let per_site: f64 =
            self.members.iter().map(|member| member.posterior.hyper.kernel.work()).sum();
        per_site * (n + 32) as f64
            + if uncertain { (self.members.len() * n * n) as f64 } else { 0.0 }
    }

    fn mean(&self, x: ArrayView1<f64>) -> f64 {
        self.observed.natural(
            self.members.iter().map(|member| member.weight * member.posterior.mean(x)).sum(),
        )
    }

    fn mean_and_gradient(&self, x: ArrayView1<f64>, gradient: &mut [f64]) -> f64 {
        let mut own: smallvec::SmallVec<[f64; 64]> = smallvec::smallvec![0.0; gradient.len()];
        gradient.fill(0.0);
        let parts = self.members.iter().map(|member| {
            own.fill(0.0);
            let mean = member.posterior.mean_and_gradient(x, &mut own);
            add_scaled(gradient, member.weight * self.observed.scale, &own);
            member.weight * mean
        });
        self.observed.natural(parts.sum())
    }

    /// Writes the results of a block. If it is uncertain, `factored` has each member's factor.
    pub fn predict(
        &self,
        exec: &Exec,
        factored: &[&Factored],
        include_noise: bool,
        all: Block,
    ) -> Result<()> {
        /// Points in one task, at most.
        const BLOCK: usize = 10 * STRIP;
        let (count, n) = (all.points.nrows(), self.members[0].posterior.weights.rows());
        let each = self.work(n, all.is_uncertain());
        if !all.is_uncertain() {
            exec.map(each * count as f64, all.pieces(BLOCK), |block| {
                let done = each * block.points.nrows() as f64;
                self.write_means(block);
                exec.advance(done)
            })?;
            return Ok(());
        }
        // Taller blocks spread the cost of reading L, up to 16 MB for each thread and member.
        let tall = (n / 2).min(count / 8).max(BLOCK).min((1 << 21) / n);
        let size = (tall / STRIP * STRIP).max(STRIP).min(count.max(1));
        let new = if count > size { Whitened::for_task } else { Whitened::new };
        let scratch = || -> Result<Vec<Whitened>> {
            self.members
                .iter()
                .zip(factored)
                .map(|(member, factored)| new(&member.posterior, factored, size))
                .collect()
        };
        exec.map_with(each * count as f64, all.pieces(size), scratch, |whitened, block| {
            let done = each * block.points.nrows() as f64;
            self.write_moments(exec, whitened, self.added_noise(include_noise), block)?;
            exec.advance(done)
        })?;
        Ok(())
    }

    fn write_means(&self, mut block: Block) {
        let mut gradient = vec![0.0; block.gradients.mean.as_ref().map_or(0, |out| out.ncols())];
        for (i, x) in block.points.rows().into_iter().enumerate() {
            let mean = match &mut block.gradients.mean {
                None => self.mean(x),
                Some(out) => {
                    let mean = self.mean_and_gradient(x, &mut gradient);
                    out.row_mut(i).iter_mut().zip(&gradient).for_each(|(to, &from)| *to = from);
                    mean
                }
            };
            if let Some(out) = &mut block.mean {
                out[i] = mean;
            }
        }
    }

    fn write_moments(
        &self,
        exec: &Exec,
        whitened: &mut [Whitened],
        noise: f64,
        mut block: Block,
    ) -> Result<()> {
        let (points, scale) = (block.points, self.observed.scale);
        let (count, members) = (points.nrows(), self.members.len());
        let mut means = Matrix::zeros(count, members)?;
        let mut variances = Matrix::zeros(count, members)?;
        for (m, whitened) in whitened.iter_mut().enumerate() {
            whitened.set(exec, points, means.column_mut(m))?;
            whitened.variances(variances.column_mut(m));
        }
        let mixed = (0..count).map(|i| self.mix(|m| (means[(i, m)], variances[(i, m)])));
        let mixed: Vec<(f64, f64)> =
            mixed.map(|(mean, variance)| (mean, (variance + noise).sqrt())).collect();
        for (out, &(mean, _)) in block.mean.take().into_iter().flatten().zip(&mixed) {
            *out = self.observed.natural(mean);
        }
        for (out, &(_, sd)) in block.sd.take().into_iter().flatten().zip(&mixed) {
            *out = scale * sd;
        }
        if let Some(mut out) = block.gradients.sd.take() {
            let (mut slopes, mut own) = (zeros(count, points.ncols())?, vec![0.0; points.ncols()]);
            for (member, whitened) in self.members.iter().zip(whitened) {
                whitened.add_variance_gradients(
                    points,
                    member.weight * member.variance,
                    slopes.view_mut(),
                );
                // The members' deviations from the mean sum to zero, so its own gradient drops out.
                for i in (0..count).filter(|_| members > 1) {
                    own.fill(0.0);
                    let deviation =
                        member.posterior.mean_and_gradient(points.row(i), &mut own) - mixed[i].0;
                    slopes
                        .row_mut(i)
                        .scaled_add(2.0 * member.weight * deviation, &ndarray::aview1(&own));
                }
            }
            for (i, &(_, sd)) in mixed.iter().enumerate() {
                let chain = if sd > 0.0 { scale / (2.0 * sd) } else { 0.0 };
                out.slice_mut(s![i, ..])
                    .zip_mut_with(&slopes.row(i), |to, from| *to = chain * from);
            }
        }
        if block.gradients.mean.is_some() {
            self.write_means(block);
        }
        Ok(())
    }
}
