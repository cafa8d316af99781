//! Choosing runs by how much they lower the variance over a set of reference points.
//!
//! A run at x lowers the variance at r by cov(r, x)^2 / (var(x) + noise), whatever its result. It
//! changes every covariance by a matrix of rank one, so a whole batch needs no other algebra.

use super::criterion::{Criterion, ranking};
use super::reference::Reference;
use super::suggest::{Choices, Search};
use crate::error::Result;
use crate::inputs::Sequence;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::{Cloud, Emulator};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The most runs that are chosen from one pool.
pub const ROUND: usize = 64;
/// The most candidates in a pool.
const POOL: usize = 4096;

/// The share of a point's variance before the batch that is held against it afterwards. A smooth
/// kernel would otherwise put runs side by side, for a slope that only a perfect model could use.
const DISTRUST: f64 = 0.03;

/// One output's covariances, given the runs that have been chosen.
struct Ledger<'a> {
    pool: Cloud<'a>,
    /// A row for each reference point, times the root of its weight, and a column for each point
    /// of the pool.
    cross: Matrix,
    /// The variance of a run at each point of the pool.
    variances: Vec<f64>,
    /// The least such variance: that of the noise and of rounding.
    noise: f64,
    /// For each chosen run, its covariance with the pool over its sd.
    factors: Vec<Vec<f64>>,
    /// The fall in the weighted sum of variances that a run at each point would bring.
    gains: Vec<f64>,
}

impl<'a> Ledger<'a> {
    fn new(
        exec: &Exec,
        emulator: &'a Emulator,
        pool: ArrayView2<'a, f64>,
        Reference { points, weights }: &Reference,
    ) -> Result<Self> {
        let pool = Cloud::new(exec, emulator, pool)?;
        let mut cross = Cloud::new(exec, emulator, points.view())?.covariance(exec, &pool)?;
        let noise = (emulator.noise_sd() / emulator.observed.scale).powi(2) + emulator.resolution();
        let variances: Vec<f64> = pool.variances.iter().map(|variance| variance + noise).collect();
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let gain = |j: usize| {
            let column = cross.column_mut(j);
            column.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            dot(column, column) / variances[j]
        };
        let gains = (0..variances.len()).map(gain).collect();
        Ok(Self { pool, cross, variances, noise, factors: Vec::new(), gains })
    }

    /// Conditions on a run at point `chosen` of the pool.
    fn condition(&mut self, chosen: usize) -> Result<()> {
        let mut factor = self.pool.column(chosen)?;
        self.factors.iter().for_each(|earlier| add_scaled(&mut factor, -earlier[chosen], earlier));
        let (sd, reach) = (self.variances[chosen].sqrt(), self.cross.column(chosen).to_vec());
        for (j, factor) in factor.iter_mut().enumerate() {
            *factor /= sd;
            self.variances[j] = (self.variances[j] - *factor * *factor).max(self.noise);
            let column = self.cross.column_mut(j);
            add_scaled(column, -*factor / sd, &reach);
            let doubt = DISTRUST * self.pool.variances[j];
            self.gains[j] = dot(column, column) / (self.variances[j] + doubt);
        }
        self.factors.push(factor);
        Ok(())
    }
}

impl Search<'_> {
    /// The rows of up to [`POOL`] candidates that are allowed, drawn by their own worth.
    fn shortlist(
        &self,
        emulator: &Emulator,
        candidates: &Array2<f64>,
        choices: &Choices,
    ) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..candidates.nrows()).collect();
        if rows.len() > POOL {
            let mut keys =
                self.scores((emulator, Criterion { gain: self.gain, noise: 0.0 }), candidates)?;
            let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
            keys.iter_mut().for_each(|key| *key -= 0.5 * random.random::<f64>().ln());
            rows = ranking(&keys);
        }
        Ok(rows.into_iter().filter(|&row| choices.allows(candidates.row(row))).take(POOL).collect())
    }

    /// Adds up to `count` points to the choices, each the best given those before it.
    pub(super) fn choose_many(
        &self,
        emulators: &[&Emulator],
        count: usize,
        sequence: Sequence,
        choices: &mut Choices,
    ) -> Result<()> {
        let reference = self.reference(emulators, sequence)?;
        let (source, rows) = match &self.candidates {
            Some(candidates) => (candidates, self.shortlist(emulators[0], candidates, choices)?),
            None => (&reference.points, (0..reference.points.nrows()).collect()),
        };
        if rows.is_empty() {
            return Ok(());
        }
        let pool = source.select(Axis(0), &rows);
        let ledger = |emulator| Ledger::new(self.exec, emulator, pool.view(), &reference);
        let mut ledgers = emulators.iter().copied().map(ledger).collect::<Result<Vec<_>>>()?;
        for left in (0..count).rev() {
            let mut gains = vec![0.0; rows.len()];
            ledgers.iter().for_each(|ledger| add_scaled(&mut gains, 1.0, &ledger.gains));
            let Some(best) = choices.best(&pool, &gains) else { break };
            choices.add(pool.row(best), rows[best]);
            if left > 0 {
                self.exec.poll()?;
                ledgers.iter_mut().try_for_each(|ledger| ledger.condition(best))?;
            }
        }
        Ok(())
    }
}
