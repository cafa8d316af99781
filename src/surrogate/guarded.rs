//! A surrogate plus the [`Unseen`] terms of its design, which leave its mean as it is.

use super::{Block, Expansion, Gradients, Joint, Kind, Process, Sums, Surrogate, Unseen};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::Observed;
use crate::gp::likelihood::Direction;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, add_square};
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{ArrayView1, ArrayView2, s};
use std::ops::Range;

/// A surrogate whose variance allows for what its runs cannot show.
#[derive(Debug)]
pub struct Guarded {
    inner: Box<dyn Surrogate>,
    unseen: Unseen,
}

impl Guarded {
    /// Guards a surrogate, given the [`Unseen::slopes`].
    pub fn new(inner: Box<dyn Surrogate>, slopes: Vec<f64>) -> Self {
        Self { unseen: Unseen::new(&inner.observed().layout, &inner.processes(), slopes), inner }
    }

    /// Guards a surrogate, whose slopes are measured at a few sites.
    pub fn around(exec: &Exec, inner: Box<dyn Surrogate>) -> Result<Self> {
        let layout = &inner.observed().layout;
        // A site of a large model may cost a factorisation.
        let count = (1e5 / inner.observed().size() as f64).clamp(2.0, 32.0) as usize;
        let sites = layout.sites.slice(s![..count.min(layout.sites.nrows()), ..]);
        let mut gradients = zeros(sites.nrows(), sites.ncols())?;
        let places = Gradients { mean: Some(gradients.view_mut()), sd: None };
        inner.moments(exec, false, Block { gradients: places, ..Block::at(sites) })?;
        let mut slopes = vec![0.0; sites.ncols()];
        for factor in &inner.heaviest().hyper.kernel.parts[0].factors {
            let along = gradients.column(factor.input).into_iter().zip(sites.column(factor.input));
            let changes = along.map(|(slope, &x)| slope * factor.unit / factor.scale.slope(x));
            // A model that turns sharply at the runs changes by no more than they span.
            slopes[factor.input] =
                (changes.fold(0.0, f64::hypot) / (sites.nrows() as f64).sqrt()).min(4.0);
        }
        Ok(Self::new(inner, slopes))
    }

    fn variance(&self, x: ArrayView1<f64>) -> f64 {
        self.unseen.at(x).map(|term| term * term).sum()
    }
}

/// A joint distribution plus terms with independent coefficients.
struct WithTerms<'a> {
    inner: Box<dyn Joint + 'a>,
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
        let mut covariance = self.inner.covariance(exec)?;
        add_square(exec, &mut covariance, 1.0, &self.terms)?;
        Ok(covariance)
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        let mut covariance = self.inner.between(exec, rows.clone(), columns.clone())?;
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

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.inner.quick_mean(x)
    }

    fn quick_moments(&self, x: ArrayView1<f64>, include_noise: bool) -> Option<(f64, f64)> {
        let (mean, variance) = self.inner.quick_moments(x, include_noise)?;
        Some((mean, variance + self.variance(x)))
    }

    fn moments(&self, exec: &Exec, include_noise: bool, mut block: Block) -> Result<()> {
        let needs_sd = block.gradients.sd.is_some() && block.sd.is_none();
        let mut sds = try_zeros(if needs_sd { block.points.nrows() } else { 0 }, 1)?;
        let mut block = block.reborrow();
        block.sd = block.sd.or(needs_sd.then_some(&mut sds));
        self.inner.moments(exec, include_noise, block.reborrow())?;
        let sds = block.sd.into_iter().flatten().zip(block.points.rows()).enumerate();
        for (i, (sd, x), variance) in
            sds.map(|(i, (sd, x))| (i, (sd, x), self.variance(x))).filter(|one| one.2 > 0.0)
        {
            let whole = (*sd * *sd + variance).sqrt();
            if let Some(gradients) = &mut block.gradients.sd {
                gradients.row_mut(i).mapv_inplace(|slope| slope * *sd / whole);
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
        self.inner.leave_out(exec, include_noise, by_site)
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        Ok(Box::new(Self::new(
            self.inner.condition_on(exec, observed)?,
            self.unseen.slopes.clone(),
        )))
    }

    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        self.inner.likelihood(exec, along)
    }

    fn misfit(&self) -> Option<f64> {
        self.inner.misfit()
    }

    fn noise_widening(&self, exec: &Exec, x: ArrayView1<f64>) -> Result<f64> {
        self.inner.noise_widening(exec, x)
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        let (inner, mut terms) =
            (self.inner.joint(exec, points)?, Matrix::zeros(points.nrows(), self.unseen.count())?);
        let mut variances = inner.variances().to_vec();
        for (i, x) in points.rows().into_iter().enumerate() {
            self.unseen.at(x).enumerate().for_each(|(j, term)| terms[(i, j)] = term);
            variances[i] += self.variance(x);
        }
        Ok(Box::new(WithTerms { inner, terms, variances }))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        let mut all = self.inner.sum_variances_of_each(exec, sets)?;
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
