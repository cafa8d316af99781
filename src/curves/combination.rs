//! One output of a curve as a surrogate: a weighted sum of the components, and a remainder.

use super::Curves;
use super::predict::{block, room, to_sds};
use crate::data::{copy, sites};
use crate::error::{Result, ensure};
use crate::gp::likelihood::Direction;
use crate::gp::{Assumptions, Observed};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::{Block, Estimates, Joint, Kind, Process, Sums, Surrogate};
use ndarray::{ArrayView1, ArrayView2, s};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The latent values of one output.
pub struct Combination {
    curves: Arc<Curves>,
    output: usize,
    /// For each term, its component once it has been told of pending runs; none before that.
    told: Vec<Box<dyn Surrogate>>,
    /// Made only when asked for, as it is several times the size of the output's own values.
    observed: OnceLock<Box<Observed>>,
}

impl std::fmt::Debug for Combination {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Combination({})", self.output)
    }
}

impl Combination {
    pub fn new(curves: Arc<Curves>, output: usize) -> Self {
        Self { curves, output, told: Vec::new(), observed: OnceLock::new() }
    }

    /// Each surrogate that counts, with the weight of its latent value. A constant has one of 0.
    fn terms(&self) -> impl Iterator<Item = (f64, &dyn Surrogate)> {
        let loading = |k| self.curves.basis.loadings[(self.output, k)];
        let is_constant = (0..self.curves.components.len()).all(|k| loading(k) == 0.0);
        let all = self.curves.components.iter().enumerate();
        let counted = all.filter(move |&(k, _)| loading(k) != 0.0 || (is_constant && k == 0));
        counted.enumerate().map(move |(term, (k, one))| {
            (
                loading(k) * one.response.scale,
                self.told.get(term).map_or(&*one.surrogate, |told| &**told),
            )
        })
    }

    /// The latent value at which those of all the components are 0.
    fn offset(&self) -> f64 {
        let all = self.curves.components.iter().enumerate();
        all.map(|(k, one)| self.curves.basis.loadings[(self.output, k)] * one.response.centre).sum()
    }

    /// The term with the greatest weight.
    fn leading(&self) -> (f64, &dyn Surrogate) {
        self.terms().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).expect("there is a term")
    }

    fn widening(&self) -> f64 {
        self.curves.errors.widenings[self.output]
    }

    fn typical_noise(&self) -> f64 {
        self.curves.noise(self.output, &self.curves.score_noises())
    }
}

impl Surrogate for Combination {
    fn observed(&self) -> &Observed {
        self.observed.get_or_init(|| {
            let (curves, table) = (&self.curves, &self.curves.components[0].runs);
            let response = curves.basis.responses[self.output];
            let values = response.latents(curves.runs.values(self.output, &curves.rows()).view());
            let first = &curves.components[0].surrogate.observed().assumed;
            let log_slope = response.log_slope(&values);
            let assumed = Assumptions { shape: None, log_slope, ..first.clone() };
            Box::new(Observed::new(table.layout.clone(), values, assumed))
        })
    }

    /// Those of the leading component, at this output's size and with its noise.
    fn processes(&self) -> Vec<Process<'_>> {
        let ((weight, leading), noise) = (self.leading(), self.typical_noise());
        let mut processes = leading.processes();
        for Process { estimates, .. } in &mut processes {
            let fitted_variance = (weight * self.widening()).powi(2) * estimates.fitted_variance;
            *estimates = Estimates { fitted_variance, noise, ..*estimates };
        }
        processes
    }

    fn kind(&self) -> Kind<'_> {
        self.leading().1.kind()
    }

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.terms()
            .try_fold(self.offset(), |sum, (weight, one)| Some(sum + weight * one.quick_mean(x)?))
    }

    fn moments(&self, exec: &Exec, include_noise: bool, out: Block) -> Result<()> {
        let (points, slopes) = (out.points, &out.gradients);
        let wanted = [true, out.is_uncertain(), slopes.mean.is_some(), slopes.sd.is_some()];
        let (mut sums, mut own) = (room(points, wanted)?, room(points, wanted)?);
        sums[0].fill(self.offset());
        for (weight, one) in self.terms() {
            let mut places = own.each_mut().map(|all| (!all.is_empty()).then_some(&mut all[..]));
            one.moments(exec, include_noise, block(points.view(), &mut places))?;
            for index in [0, 2] {
                add_scaled(&mut sums[index], weight, &own[index]);
                let each = own[index + 1].iter().zip(own[1].iter().cycle());
                for (sum, (value, sd)) in sums[index + 1].iter_mut().zip(each) {
                    *sum += weight * weight * value * sd;
                }
            }
        }
        let [means, mut sds, of_means, mut of_sds] = sums;
        let remainder = self.curves.remainder(self.output, include_noise);
        to_sds((Some(&mut sds), Some(&mut of_sds)), remainder, self.widening());
        for (to, from) in [(out.mean, means), (out.sd, sds)] {
            to.into_iter().for_each(|to| to.copy_from_slice(&from));
        }
        for (to, from) in [(out.gradients.mean, of_means), (out.gradients.sd, of_sds)] {
            let places = to.into_iter().flat_map(|to| to.reversed_axes());
            places.zip(from).for_each(|(to, from)| *to = from);
        }
        Ok(())
    }

    fn work(&self, uncertain: bool) -> f64 {
        self.terms().map(|(_, one)| one.work(uncertain)).sum()
    }

    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let own = self.output..self.output + 1;
        Ok(self.curves.leave_out(exec, own, (include_noise, by_site), |_, all| all)?.remove(0))
    }

    /// One output cannot say what the scores of a new run are, unless it is just as predicted.
    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        let old = self.observed().values.len();
        let points = observed.layout.x.slice(s![old.., ..]);
        ensure!(
            (self as &dyn Surrogate).means(exec, points)? == observed.values[old..],
            Unsupported,
            "one output of a curve cannot take new runs by itself: update the whole model"
        );
        let told =
            self.terms().map(|(_, one)| one.with_pending(exec, points)).collect::<Result<_>>()?;
        let (curves, observed) = (self.curves.clone(), Box::new(observed).into());
        Ok(Box::new(Self { curves, output: self.output, told, observed }))
    }

    fn likelihood(&self, _: &Exec, _: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        Ok(None)
    }

    fn misfit(&self) -> Option<f64> {
        None
    }

    fn noise_widening(&self, exec: &Exec, x: ArrayView1<f64>) -> Result<f64> {
        let (errors, typical) = (&self.curves.errors, self.typical_noise());
        let mut sum = errors.noise_share * errors.remainders[self.output];
        for (weight, one) in self.terms() {
            sum += weight * weight * one.noise_at(x) * one.noise_widening(exec, x)?;
        }
        Ok(if typical > 0.0 { self.widening().powi(2) * sum / typical } else { 1.0 })
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        let (count, square) = (points.nrows(), self.widening().powi(2));
        let remainder = square * self.curves.remainder(self.output, false);
        let (mut means, mut variances) = (vec![self.offset(); count], vec![remainder; count]);
        let mut terms = Vec::new();
        for (weight, one) in self.terms() {
            let joint = one.joint(exec, points)?;
            add_scaled(&mut means, weight, joint.means());
            add_scaled(&mut variances, square * weight * weight, joint.variances());
            terms.push((square * weight * weight, joint));
        }
        let site_of_point = sites::group(copy(points)?.view());
        Ok(Box::new(Sum { terms, means, variances, remainder, site_of_point }))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        let (remainder, square) =
            (self.curves.remainder(self.output, false), self.widening().powi(2));
        let of_remainder = |&(points, weights): &Sums| {
            let site_of_point = sites::group(copy(points)?.view());
            let of_sum = |c: usize| {
                let (mut at_sites, each) = (vec![0.0; points.nrows()], site_of_point.iter());
                each.zip(weights.column(c)).for_each(|(&site, w)| at_sites[site] += w);
                square * remainder * dot(&at_sites, &at_sites)
            };
            Ok(Vec::from_iter((0..weights.cols()).map(of_sum)))
        };
        let mut all: Vec<Vec<f64>> = sets.iter().map(of_remainder).collect::<Result<_>>()?;
        for (weight, one) in self.terms() {
            for (sums, own) in all.iter_mut().zip(one.sum_variances_of_each(exec, sets)?) {
                add_scaled(sums, square * weight * weight, &own);
            }
        }
        Ok(all)
    }
}

/// A sum of independent joint distributions, and a remainder that only coinciding points share.
struct Sum<'a> {
    /// Each with the factor on its covariance.
    terms: Vec<(f64, Box<dyn Joint + 'a>)>,
    means: Vec<f64>,
    variances: Vec<f64>,
    remainder: f64,
    site_of_point: Vec<usize>,
}

impl Sum<'_> {
    /// Adds to `sum` the covariance between some points and others, given that `of` each term.
    fn add_up(
        &self,
        mut sum: Matrix,
        (rows, columns): (Range<usize>, Range<usize>),
        of: impl Fn(&dyn Joint) -> Result<Matrix>,
    ) -> Result<Matrix> {
        for (factor, joint) in &self.terms {
            let own = of(&**joint)?;
            (0..sum.cols()).for_each(|j| add_scaled(sum.column_mut(j), *factor, own.column(j)));
        }
        for (j, site) in self.site_of_point[columns].iter().enumerate() {
            let each = sum.column_mut(j).iter_mut().zip(&self.site_of_point[rows.clone()]);
            each.filter(|one| one.1 == site).for_each(|(value, _)| *value += self.remainder);
        }
        Ok(sum)
    }
}

impl Joint for Sum<'_> {
    fn means(&self) -> &[f64] {
        &self.means
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn prior_variance(&self) -> f64 {
        let terms = self.terms.iter().map(|(factor, joint)| factor * joint.prior_variance());
        self.remainder + terms.sum::<f64>()
    }

    fn covariance(&self, exec: &Exec) -> Result<Matrix> {
        let count = self.means.len();
        let sum = Matrix::zeros(padded(count), padded(count))?;
        self.add_up(sum, (0..count, 0..count), |joint| joint.covariance(exec))
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        let sum = Matrix::zeros(rows.len(), columns.len())?;
        let of = |joint: &dyn Joint| joint.between(exec, rows.clone(), columns.clone());
        self.add_up(sum, (rows.clone(), columns.clone()), of)
    }
}
