//! A surrogate whose variance suits its design: narrowed at [`Familiar`] points, and then added to by
//! the [`Unseen`] terms. Its mean stays as it is.

use super::familiar::{Familiar, Narrowing};
use super::{Block, Expansion, Joint, Kind, Process, Sums, Surrogate, Unseen, scale_both_sides};
use crate::error::Result;
use crate::gp::Observed;
use crate::gp::likelihood::Direction;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, add_square};
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::statistics::root_mean_square;
use ndarray::{ArrayView1, ArrayView2, s};
use std::ops::Range;

/// A surrogate whose variance allows for what its runs cannot show.
#[derive(Debug)]
pub struct Guarded {
    inner: Box<dyn Surrogate>,
    unseen: Unseen,
    familiar: Option<Familiar>,
}

impl Guarded {
    /// Guards a surrogate, given the [`Unseen::slopes`].
    pub fn new(inner: Box<dyn Surrogate>, slopes: Vec<f64>, narrowing: Option<Narrowing>) -> Self {
        let layout = &inner.observed().layout;
        let familiar = narrowing.map(|narrowing| Familiar::new(layout, narrowing));
        Self { unseen: Unseen::new(layout, &inner.processes(), slopes), familiar, inner }
    }

    /// Guards a surrogate, whose slopes are measured at a few sites.
    pub fn around(
        exec: &Exec,
        inner: Box<dyn Surrogate>,
        narrowing: Option<Narrowing>,
    ) -> Result<Self> {
        let layout = &inner.observed().layout;
        // A site of a large model may cost a factorisation.
        let count = (1e5 / inner.observed().size() as f64).clamp(2.0, 32.0) as usize;
        let sites = layout.sites.slice(s![..count.min(layout.sites.nrows()), ..]);
        let (gradients, mut slopes) = (inner.gradients(exec, sites)?, vec![0.0; sites.ncols()]);
        for factor in &inner.heaviest().hyper.kernel.parts[0].factors {
            // A model that turns sharply at the runs changes by no more than they span.
            slopes[factor.input] =
                root_mean_square(factor.slopes_of(gradients.view(), sites)).min(4.0);
        }
        Ok(Self::new(inner, slopes, narrowing))
    }

    /// The factor on the inner surrogate's sd at a point, or at a site that is left out.
    fn scale(&self, x: ArrayView1<f64>, left_out: Option<usize>) -> f64 {
        self.familiar.as_ref().map_or(1.0, |own| own.factor(&self.observed().layout, x, left_out))
    }

    fn scales(&self, points: ArrayView2<f64>) -> Vec<f64> {
        points.rows().into_iter().map(|x| self.scale(x, None)).collect()
    }

    /// That of the unseen terms.
    fn variance(&self, x: ArrayView1<f64>) -> f64 {
        self.unseen.at(x).map(|term| term * term).sum()
    }
}

/// A joint distribution whose spread is scaled at each point, plus terms with independent coefficients.
struct WithTerms<'a> {
    inner: Box<dyn Joint + 'a>,
    scales: Vec<f64>,
    /// A row for each point and a column for each term.
    terms: Matrix,
    variances: Vec<f64>,
}

impl Joint for WithTerms<'_> {
    fn means(&self) -> &[f64] {
        self.inner.means()
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn prior_variance(&self) -> f64 {
        self.inner.prior_variance()
    }

    fn covariance(&self, exec: &Exec) -> Result<Matrix> {
        let mut covariance =
            scale_both_sides(self.inner.covariance(exec)?, &self.scales, &self.scales);
        add_square(exec, &mut covariance, 1.0, &self.terms)?;
        Ok(covariance)
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        let inner = self.inner.between(exec, rows.clone(), columns.clone())?;
        let mut covariance =
            scale_both_sides(inner, &self.scales[rows.clone()], &self.scales[columns.clone()]);
        let [own, other] = [rows, columns].map(|part| self.terms.view().slice_move(s![part, ..]));
        add_product(covariance.view_mut(), 1.0, own, other.t());
        Ok(covariance)
    }
}

impl Surrogate for Guarded {
    fn observed(&self) -> &Observed {
        self.inner.observed()
    }

    fn processes(&self) -> Vec<Process<'_>> {
        self.inner.processes()
    }

    fn kind(&self) -> Kind<'_> {
        self.inner.kind()
    }

    fn unseen(&self) -> Option<&Unseen> {
        Some(&self.unseen)
    }

    fn narrowing(&self) -> Option<Narrowing> {
        self.familiar.as_ref().map(|own| own.narrowing)
    }

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.inner.quick_mean(x)
    }

    fn quick_moments(&self, x: ArrayView1<f64>, include_noise: bool) -> Option<(f64, f64)> {
        let (mean, variance) = self.inner.quick_moments(x, include_noise)?;
        Some((mean, self.scale(x, None).powi(2) * variance + self.variance(x)))
    }

    fn moments(&self, exec: &Exec, include_noise: bool, mut block: Block) -> Result<()> {
        let needs_sd = block.gradients.sd.is_some() && block.sd.is_none();
        let mut sds = try_zeros(if needs_sd { block.points.nrows() } else { 0 }, 1)?;
        let mut block = block.reborrow();
        block.sd = block.sd.or(needs_sd.then_some(&mut sds));
        self.inner.moments(exec, include_noise, block.reborrow())?;
        for (i, (sd, x)) in block.sd.into_iter().flatten().zip(block.points.rows()).enumerate() {
            let (scale, variance) = (self.scale(x, None), self.variance(x));
            if scale == 1.0 && variance == 0.0 {
                continue;
            }
            let whole = ((scale * *sd).powi(2) + variance).sqrt();
            if let Some(gradients) = block.gradients.sd.as_mut().filter(|_| whole > 0.0) {
                gradients.row_mut(i).mapv_inplace(|slope| slope * scale * scale * *sd / whole);
                self.unseen.add_half_gradient(x, |k, slope| gradients[(i, k)] += slope / whole);
            }
            *sd = whole;
        }
        Ok(())
    }

    fn work(&self, uncertain: bool) -> f64 {
        self.inner.work(uncertain)
    }

    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let (mut all, layout) =
            (self.inner.leave_out(exec, include_noise, by_site)?, &self.observed().layout);
        for ((_, variance), &site) in all.iter_mut().zip(&layout.site_of_run) {
            *variance *= self.scale(layout.sites.row(site), Some(site)).powi(2);
        }
        Ok(all)
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        Ok(Box::new(Self::new(
            self.inner.condition_on(exec, observed)?,
            self.unseen.slopes.clone(),
            self.narrowing(),
        )))
    }

    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        self.inner.likelihood(exec, along)
    }

    fn misfit(&self) -> Option<f64> {
        self.inner.misfit()
    }

    fn noise_widening(&self, exec: &Exec, x: ArrayView1<f64>) -> Result<f64> {
        Ok(self.scale(x, None).powi(2) * self.inner.noise_widening(exec, x)?)
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        let (inner, mut terms) =
            (self.inner.joint(exec, points)?, Matrix::zeros(points.nrows(), self.unseen.count())?);
        let (mut variances, scales) = (inner.variances().to_vec(), self.scales(points));
        for (i, x) in points.rows().into_iter().enumerate() {
            self.unseen.at(x).enumerate().for_each(|(j, term)| terms[(i, j)] = term);
            variances[i] = scales[i].powi(2) * variances[i] + self.variance(x);
        }
        Ok(Box::new(WithTerms { inner, scales, terms, variances }))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        let mut all =
            self.inner.scaled_sum_variances(exec, sets, |points| Ok(self.scales(points)))?;
        for (variances, (points, weights)) in all.iter_mut().zip(sets) {
            let mut sums = Matrix::zeros(self.unseen.count(), weights.cols())?;
            for (i, x) in
                points.rows().into_iter().enumerate().filter(|(_, x)| self.variance(x.view()) > 0.0)
            {
                let terms: Vec<f64> = self.unseen.at(x).collect();
                (0..weights.cols())
                    .for_each(|c| add_scaled(sums.column_mut(c), weights[(i, c)], &terms));
            }
            for (c, variance) in variances.iter_mut().enumerate() {
                *variance += dot(sums.column(c), sums.column(c));
            }
        }
        Ok(all)
    }

    fn expansion(&self, offset: f64, scale: f64) -> Result<Option<Expansion<'_>>> {
        self.inner.expansion(offset, scale)
    }

    fn share_memory(&mut self, count: usize) {
        self.inner.share_memory(count);
    }
}
