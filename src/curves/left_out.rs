//! The errors of a curve's outputs at runs that are left out, of the basis as well as the scores.

use super::{Curves, Errors, bands};
use crate::emulator::{Emulator, correlation_root};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use ndarray::Axis;
use std::ops::Range;

/// The least factor on an sd. Errors that cancel at the runs may cancel less well elsewhere.
const LEAST_WIDENING: f64 = 0.1;

impl Curves {
    /// What a basis that had not seen a run would leave of it: a row for each of some outputs, and
    /// a column for each of the [`Self::rows`], whose inflations are given.
    pub fn remainders(
        &self,
        (rows, inflations): (&[usize], &[f64]),
        band: Range<usize>,
    ) -> Result<Matrix> {
        let mut left = self.basis.latents((&self.runs, rows), band.clone())?;
        add_product(left.view_mut(), -1.0, self.basis.band(band), self.scores().t());
        for (i, inflation) in inflations.iter().enumerate() {
            left.column_mut(i).iter_mut().for_each(|value| *value *= inflation);
        }
        Ok(left)
    }

    /// The error and the variance of each score, with a column for each component.
    fn score_errors(&self, exec: &Exec, include_noise: bool, by_site: bool) -> Result<[Matrix; 2]> {
        let scores = self.scores();
        let (count, size) = scores.dim();
        let work = size as f64 * (count as f64).powi(3) / 3.0;
        let each = |one: &Emulator| one.left_out(exec, include_noise, by_site);
        let found = exec.map(work, self.components.iter(), each)?;
        Ok([
            Matrix::from_fn(count, size, |i, k| scores[(i, k)] - found[k].0[i])?,
            Matrix::from_fn(count, size, |i, k| found[k].1[i].powi(2))?,
        ])
    }

    /// The share of the remainders that is noise. Noise that is independent from one output to the
    /// next has one variance along every shape, in the basis or out of it.
    fn noise_share(&self, remainders: &[f64]) -> f64 {
        let mut noises = self.score_noises();
        noises.sort_unstable_by(f64::total_cmp);
        let others = remainders.len().saturating_sub(noises.len()) as f64;
        let share = noises[(noises.len() - 1) / 2] * others / remainders.iter().sum::<f64>();
        // The noise on the runs has also bent the shapes, which is an error in the function.
        let free = 1.0 - (noises.len() + 1) as f64 / self.scores().nrows() as f64;
        if share.is_finite() { share.min(free).max(0.0) } else { 0.0 }
    }

    /// Measures the errors of every output.
    pub fn measure(&self, exec: &Exec) -> Result<Errors> {
        let ([errors, variances], rows) = (self.score_errors(exec, true, true)?, self.rows());
        let (inflations, count) = (self.inflations()?, rows.len() as f64);
        let squares = Vec::from_iter(
            (0..errors.cols()).map(|k| dot(errors.column(k), errors.column(k)) / count),
        );
        // The hyperparameters have seen the runs, which each component's own fit has allowed for.
        let allowed = |(one, square): (&Emulator, &f64)| {
            one.expected_error.map_or(0.0, |error| (error * error - square).max(0.0))
        };
        let hidden = Vec::from_iter(self.components.iter().zip(&squares).map(allowed));
        let outputs = self.basis.responses.len();
        let work = 50.0 * count * outputs as f64;
        let found = exec.map(work, bands(outputs, rows.len()), |band| {
            let mut left = self.remainders((&rows, &inflations), band.clone())?;
            let mean_squares =
                |all: &Matrix| all.view().map_axis(Axis(1), |own| own.dot(&own) / count);
            let remainders = mean_squares(&left);
            add_product(left.view_mut(), 1.0, self.basis.band(band.clone()), errors.view().t());
            let whole = mean_squares(&left);
            let measure = |(place, j): (usize, usize)| {
                let through = |of_scores: &[f64]| -> f64 {
                    let parts = of_scores.iter().enumerate();
                    parts.map(|(k, own)| own * self.basis.loadings[(j, k)].powi(2)).sum()
                };
                let (apart, response) =
                    (through(&squares) + remainders[place], self.basis.responses[j]);
                if apart <= 0.0 {
                    return (0.0, (1.0, 0.0));
                }
                let unit = response.slope(response.output(0.0));
                let natural = |(i, &row): (usize, &usize)| {
                    let y = self.runs.y[(row, j)];
                    ((y - response.output(response.latent(y) - left[(place, i)])) / unit).powi(2)
                };
                let square = rows.iter().enumerate().map(natural).sum::<f64>() / count;
                let expected = unit * (square * (1.0 + through(&hidden) / apart)).sqrt();
                let widening = (whole[place] / apart).sqrt().max(LEAST_WIDENING);
                (remainders[place], (widening, expected.min(f64::MAX)))
            };
            Ok(Vec::from_iter(band.enumerate().map(measure)))
        })?;
        let (remainders, (widenings, expected)): (Vec<f64>, _) =
            found.into_iter().flatten().unzip();
        let standardised = |i, k| errors[(i, k)] / variances[(i, k)].sqrt().max(1e-150);
        let root = correlation_root(&Matrix::from_fn(errors.rows(), errors.cols(), standardised)?)?;
        Ok(Errors {
            root,
            noise_share: self.noise_share(&remainders),
            remainders,
            widenings,
            expected,
        })
    }

    /// For each of some outputs, the latent mean and variance of each of the [`Self::rows`] when
    /// it is left out, as `finish` turns them into a result.
    pub fn leave_out<T: Send>(
        &self,
        exec: &Exec,
        outputs: Range<usize>,
        (include_noise, by_site): (bool, bool),
        finish: impl Fn(usize, Vec<(f64, f64)>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let [errors, variances] = self.score_errors(exec, include_noise, by_site)?;
        let (rows, inflations) = (self.rows(), self.inflations()?);
        let work = 50.0 * (rows.len() * outputs.len()) as f64;
        let found = exec.map(work, bands(outputs.len(), rows.len()), |band| {
            let band = outputs.start + band.start..outputs.start + band.end;
            let mut left = self.remainders((&rows, &inflations), band.clone())?;
            add_product(left.view_mut(), 1.0, self.basis.band(band.clone()), errors.view().t());
            let spread = self.combine(band.clone(), &variances, |loading| loading * loading)?;
            let output = |(place, j): (usize, usize)| {
                let (response, widening) = (self.basis.responses[j], self.errors.widenings[j]);
                let run = |(i, &row): (usize, &usize)| {
                    let variance = spread[(i, place)] + self.remainder(j, include_noise);
                    (
                        response.latent(self.runs.y[(row, j)]) - left[(place, i)],
                        widening.powi(2) * variance,
                    )
                };
                finish(j, rows.iter().enumerate().map(run).collect())
            };
            Ok(Vec::from_iter(band.enumerate().map(output)))
        })?;
        Ok(found.into_iter().flatten().collect())
    }
}
