//! What a run at a point is worth, in logs: its expected improvement, times the share of it that
//! noise lets one run resolve, times the chances that it is feasible and does not fail.

use super::Search;
use super::improvement::Improvement;
use crate::analysis::suggest::chooser::moments;
use crate::data::zeros;
use crate::error::Result;
use crate::inputs::normal::normal_log_cdf;
use crate::numeric::exec::blocks;
use crate::numeric::simd::add_scaled;
use crate::surrogate::{Block, Gradients, Surrogate};
use ndarray::{ArrayView1, ArrayView2, Axis};

/// A factor Phi(z) in the worth.
pub struct Chance {
    pub z: f64,
    /// The gradient of z.
    pub slopes: Vec<f64>,
    pub power: f64,
}

/// The worth of a point, with all that its derivatives take.
pub struct Local {
    /// The log of the gain, without the chances.
    pub gain: f64,
    pub gradient: Vec<f64>,
    pub chances: Vec<Chance>,
    /// The least sd among the outputs that bear on it here.
    pub sharpest: f64,
}

/// The worth of runs, given those that are made or pending.
pub struct Worth<'a> {
    pub search: &'a Search<'a>,
    /// For each target, a surrogate that is told of the pending runs.
    pub surrogates: Vec<&'a dyn Surrogate>,
    pub improvement: Improvement,
    /// The factor on the sds, beyond the search's trust in them.
    pub boldness: f64,
    /// The power of the chance of success.
    pub caution: f64,
}

impl Worth<'_> {
    /// A target's sd as the search takes it, and the derivative of that in the model's.
    fn trusted(&self, j: usize, sd: f64, blur: f64) -> (f64, f64) {
        let trust = self.boldness * self.search.trusts[j];
        let own = (trust * sd).hypot(blur.max(self.search.floors[j]));
        (own, trust * trust * sd / own)
    }

    /// The log of the gain, and its derivatives in each objective's mean, sd and noise variance.
    fn gain(&self, x: ArrayView1<f64>, moments: &[(f64, f64)], blur: f64) -> (f64, Vec<[f64; 3]>) {
        let objectives = self.search.objectives();
        let trusted = |j: usize| self.trusted(j, moments[j].1, blur);
        let signed = |j: usize| (objectives[j].aim.sign * moments[j].0, trusted(j).0);
        let (log, slopes) =
            self.improvement.log(&Vec::from_iter((0..objectives.len()).map(signed)));
        // A noisy run resolves only 1 - noise / total of the gain (Huang et al. 2006).
        let resolved = |j: usize| {
            let (sd, noise) =
                (moments[j].1.hypot(blur).max(1e-50), self.surrogates[j].noise_at(x).sqrt());
            let total = sd.hypot(noise);
            let by_variance = if noise > 0.0 { -0.5 * sd * sd / noise } else { 0.0 };
            let slopes = [noise * moments[j].1, by_variance].map(|slope| slope / total.powi(3));
            (sd * sd / (total * (total + noise)), slopes)
        };
        let resolved = Vec::from_iter((0..objectives.len()).map(resolved));
        let sum: f64 = resolved.iter().map(|one| one.0).sum();
        let chain = |(j, [by_mean, by_sd]): (usize, [f64; 2])| {
            let [own, by_noise] = resolved[j].1.map(|slope| slope / sum);
            [objectives[j].aim.sign * by_mean, by_sd * trusted(j).1 + own, by_noise]
        };
        (
            log + (sum / objectives.len() as f64).ln(),
            slopes.into_iter().enumerate().map(chain).collect(),
        )
    }

    /// The log of the gain at each point, and of the chance that a run there is feasible.
    fn parts(&self, points: ArrayView2<f64>) -> Result<Vec<[f64; 2]>> {
        let (exec, search) = (self.search.exec, self.search);
        let each = self.surrogates.iter().map(|&surrogate| moments(exec, surrogate, points));
        let each = each.collect::<Result<Vec<_>>>()?;
        let part = |i: usize| {
            let own = Vec::from_iter(each.iter().map(|all| all[i]));
            let inside = |&(j, side, bound): &(usize, f64, f64)| {
                normal_log_cdf(side * (bound - own[j].0) / self.trusted(j, own[j].1, 0.0).0).0
            };
            [self.gain(points.row(i), &own, 0.0).0, search.limits.iter().map(inside).sum()]
        };
        let work = self.improvement.work() * points.nrows() as f64;
        let parts =
            exec.map(work, blocks(points.nrows(), 128), |rows| Ok(Vec::from_iter(rows.map(part))))?;
        Ok(parts.concat())
    }

    /// The gain to expect of a run at a point, which is none if it is not feasible or fails.
    pub fn expected_gain(&self, x: ArrayView1<f64>) -> Result<f64> {
        let point = x.insert_axis(Axis(0));
        let [gain, feasible] = self.parts(point)?[0];
        Ok((gain + feasible + self.search.log_successes(point)?[0]).exp())
    }

    /// The log of the worth of each point.
    pub fn scores(&self, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let each = self.parts(points)?.into_iter().zip(self.search.log_successes(points)?);
        Ok(each
            .map(|([gain, feasible], success)| {
                (gain + feasible + self.caution * success).max(f64::MIN)
            })
            .collect())
    }

    /// The worth of one point, with every sd widened by `blur`.
    pub fn local(&self, x: ArrayView1<f64>, blur: f64) -> Result<Local> {
        let (search, count) = (self.search, self.surrogates.len());
        let (mut of_means, mut of_sds) = (zeros(count, x.len())?, zeros(count, x.len())?);
        let mut own = Vec::new();
        let rows =
            of_means.axis_chunks_iter_mut(Axis(0), 1).zip(of_sds.axis_chunks_iter_mut(Axis(0), 1));
        for (surrogate, (of_mean, of_sd)) in self.surrogates.iter().zip(rows) {
            let (mut mean, mut sd) = ([0.0], [0.0]);
            let (mut of_mean, mut of_sd) = (of_mean, of_sd);
            let gradients =
                Gradients { mean: Some(of_mean.view_mut()), sd: Some(of_sd.view_mut()) };
            let points = x.view().insert_axis(Axis(0));
            let block = Block { points, mean: Some(&mut mean), sd: Some(&mut sd), gradients };
            surrogate.moments(search.exec, false, block)?;
            own.push((mean[0], sd[0]));
        }
        let along = |j: usize, by_mean: f64, by_sd: f64| {
            let both = of_means.row(j).into_iter().zip(of_sds.row(j));
            Vec::from_iter(both.map(|(mean, sd)| by_mean * mean + by_sd * sd))
        };
        let ((gain, slopes), mut gradient) = (self.gain(x, &own, blur), vec![0.0; x.len()]);
        let mut sharpest = f64::INFINITY;
        for (j, [by_mean, by_sd, by_noise]) in slopes.into_iter().enumerate() {
            add_scaled(&mut gradient, 1.0, &along(j, by_mean, by_sd));
            let (surrogate, observed) = (self.surrogates[j], self.surrogates[j].observed());
            if observed.assumed.shape.is_some() {
                let size = surrogate.noise_at(x) / observed.noise_at(x);
                add_scaled(&mut gradient, by_noise * size, &observed.noise_gradient(x));
            }
        }
        let mut chances = Vec::new();
        for &(j, side, bound) in &search.limits {
            let (sd, rate) = self.trusted(j, own[j].1, blur);
            let z = side * (bound - own[j].0) / sd;
            chances.push(Chance { z, slopes: along(j, -side / sd, -z * rate / sd), power: 1.0 });
            if z < 6.0 {
                sharpest = sharpest.min(self.trusted(j, own[j].1, 0.0).0);
            }
        }
        if let Some(classifier) = &search.classifier {
            let mut slopes = vec![0.0; x.len()];
            let z = -classifier.score(x, Some(&mut slopes));
            slopes.iter_mut().for_each(|slope| *slope = -*slope);
            chances.push(Chance { z, slopes, power: self.caution });
        }
        Ok(Local { gain, gradient, chances, sharpest })
    }

    /// The operations at one point.
    pub fn work(&self) -> f64 {
        let models: f64 = self.surrogates.iter().map(|surrogate| surrogate.work(true)).sum();
        models
            + self.improvement.work()
            + self.search.classifier.as_ref().map_or(0.0, |own| own.work())
    }
}
