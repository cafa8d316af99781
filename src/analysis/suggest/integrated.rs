//! Choosing runs by how much they lower the variance over a set of reference points.
//!
//! A run at x lowers the variance at r by cov(r, x)^2 / (var(x) + noise), whatever its result. It
//! changes every covariance by a matrix of rank one, so a whole batch needs no other algebra.

use super::chooser::{CAUTION, Choices, Chooser, log_successes, moments};
use super::rounds::{Meter, tell};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::statistics::ranking;
use crate::surrogate::{Joint, Surrogate};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use std::ops::Range;

/// The runs that are chosen from one pool: half as many as are already chosen, within these limits.
/// A round costs the square of the runs before it, and so then does the whole batch.
const ROUND: (usize, usize) = (64, 384);
/// The most candidates in a pool.
const POOL: usize = 4096;

/// The share of a point's variance before the batch that is held against it afterwards. A smooth
/// kernel would otherwise put runs side by side, for a slope that only a perfect model could use.
const DISTRUST: f64 = 0.03;

/// One output's covariances, given the runs that have been chosen.
struct Reductions<'a> {
    /// The reference points, and then the pool unless it is those points.
    joint: Box<dyn Joint + 'a>,
    /// The pool's places among them.
    pool: Range<usize>,
    /// A row for each reference point, times the root of its weight, and a column for each point
    /// of the pool.
    cross: Matrix,
    /// The variance of a run at each point of the pool.
    variances: Vec<f64>,
    /// The least that each can be: that of the noise and of rounding.
    noise: Vec<f64>,
    /// For each chosen run, its covariance with the pool over its sd.
    factors: Vec<Vec<f64>>,
    /// The fall in the weighted sum of variances that a run at each point would bring.
    gains: Vec<f64>,
}

impl<'a> Reductions<'a> {
    fn new(
        exec: &Exec,
        surrogate: &'a dyn Surrogate,
        (points, pool): (ArrayView2<'a, f64>, Range<usize>),
        weights: &[f64],
    ) -> Result<Self> {
        let joint = surrogate.joint(exec, points)?;
        let mut cross = joint.between(exec, 0..weights.len(), pool.clone())?;
        let rounding = surrogate.resolution();
        let noise =
            Vec::from_iter(pool.clone().map(|i| surrogate.noise_at(points.row(i)) + rounding));
        let variances = Vec::from_iter(
            joint.variances()[pool.clone()].iter().zip(&noise).map(|(own, noise)| own + noise),
        );
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let gain = |j: usize| {
            let column = cross.column_mut(j);
            column.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            dot(column, column) / variances[j]
        };
        let gains = (0..variances.len()).map(gain).collect();
        Ok(Self { joint, pool, cross, variances, noise, factors: Vec::new(), gains })
    }

    /// Conditions on a run at point `chosen` of the pool.
    fn condition(&mut self, exec: &Exec, chosen: usize) -> Result<()> {
        let place = self.pool.start + chosen;
        let column = self.joint.between(exec, self.pool.clone(), place..place + 1)?;
        let mut factor = column.column(0).to_vec();
        self.factors.iter().for_each(|earlier| add_scaled(&mut factor, -earlier[chosen], earlier));
        let (sd, reach) = (self.variances[chosen].sqrt(), self.cross.column(chosen).to_vec());
        for (j, factor) in factor.iter_mut().enumerate() {
            *factor /= sd;
            self.variances[j] = (self.variances[j] - *factor * *factor).max(self.noise[j]);
            let column = self.cross.column_mut(j);
            add_scaled(column, -*factor / sd, &reach);
            let doubt = DISTRUST * self.joint.variances()[self.pool.start + j];
            self.gains[j] = dot(column, column) / (self.variances[j] + doubt);
        }
        self.factors.push(factor);
        Ok(())
    }
}

impl Chooser<'_> {
    /// The log of the factor by which the chance of failure lowers the worth of each point.
    pub(super) fn log_weights(&self, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let logs = log_successes(self.exec, self.classifier.as_deref(), points)?;
        Ok(logs.into_iter().map(|log| CAUTION * log).collect())
    }

    /// Chooses in rounds, each under surrogates that are told of all the runs before it.
    pub(super) fn fill(
        &self,
        targets: &[&Emulator],
        (count, mut unheard): (usize, Array2<f64>),
        (seed, meter): (u64, &Meter),
        choices: &mut Choices,
    ) -> Result<()> {
        let (models, mut told) =
            (Vec::from_iter(targets.iter().map(|one| &*one.surrogate)), Vec::new());
        let before = models[0].observed().size() + unheard.nrows();
        let cost = |done: usize| (done * (2 * (before + POOL / 8) + done)) as f64;
        for sequence in Sequence::replicates(seed) {
            let done = choices.rows.len();
            if done == count {
                break;
            }
            let now = tell(self.exec, (&models, &mut told), unheard.view())?;
            let size = (done / 2).clamp(ROUND.0, ROUND.1).min(count - done);
            self.choose_many(&now, size, sequence, choices, |done| {
                meter.reach(cost(done) / cost(count))
            })?;
            unheard = choices.points.slice(ndarray::s![done.., ..]).to_owned();
            if unheard.is_empty() {
                choices.reopen(self.region, targets, count)?;
            }
        }
        Ok(())
    }

    /// The rows of up to [`POOL`] candidates that are allowed, drawn by their own worth.
    fn shortlist(
        &self,
        surrogate: &dyn Surrogate,
        candidates: &Array2<f64>,
        choices: &Choices,
    ) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..candidates.nrows()).collect();
        if rows.len() > POOL {
            let each = moments(self.exec, surrogate, candidates.view())?.into_iter();
            let each = each.zip(self.log_weights(candidates.view())?);
            let mut keys =
                Vec::from_iter(each.map(|((mean, sd), log)| self.gain.score(mean, sd) + log));
            let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
            keys.iter_mut().for_each(|key| *key -= 0.5 * random.random::<f64>().ln());
            rows = ranking(&keys);
        }
        Ok(rows
            .into_iter()
            .filter(|&row| choices.allows(self.region, candidates.row(row)))
            .take(POOL)
            .collect())
    }

    /// Adds up to `count` points to the choices, each the best given those before it.
    fn choose_many(
        &self,
        surrogates: &[&dyn Surrogate],
        count: usize,
        sequence: Sequence,
        choices: &mut Choices,
        report: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let reference = self.reference(surrogates, sequence)?;
        let (source, rows) = match &self.candidates {
            Some(candidates) => (candidates, self.shortlist(surrogates[0], candidates, choices)?),
            None => (&reference.points, (0..reference.points.nrows()).collect()),
        };
        if rows.is_empty() {
            return Ok(());
        }
        let pool = source.select(Axis(0), &rows);
        let mut points = reference.points.clone();
        if self.candidates.is_some() {
            points.append(Axis(0), pool.view()).expect("the columns agree");
        }
        let places = points.nrows() - rows.len()..points.nrows();
        let reduction = |surrogate| {
            Reductions::new(
                self.exec,
                surrogate,
                (points.view(), places.clone()),
                &reference.weights,
            )
        };
        let mut reductions =
            surrogates.iter().copied().map(reduction).collect::<Result<Vec<_>>>()?;
        let log_weights = self.log_weights(pool.view())?;
        for left in (0..count).rev() {
            let mut gains = vec![0.0; rows.len()];
            reductions.iter().for_each(|reduction| add_scaled(&mut gains, 1.0, &reduction.gains));
            gains
                .iter_mut()
                .zip(&log_weights)
                .for_each(|(gain, log)| *gain = gain.max(1e-300).ln() + log);
            let Some(best) = choices.best(self.region, &pool, &gains) else { break };
            choices.add(pool.row(best), rows[best]);
            report(choices.rows.len())?;
            if left > 0 {
                reductions
                    .iter_mut()
                    .try_for_each(|reduction| reduction.condition(self.exec, best))?;
            }
        }
        Ok(())
    }
}
