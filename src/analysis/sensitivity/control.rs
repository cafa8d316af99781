//! A control variate for sampled indices: a function like the prediction, whose indices are known.
//!
//! It is a product of the prediction's slices through the medians, one along each input, each held
//! constant over equal cells of probability. What sampling gets wrong in its indices is taken off
//! those of the prediction.

use super::indices::{Indices, pairs};
use crate::data::zeros;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::inputs::sequence::{Sequence, hybrids};
use crate::numeric::exec::Exec;
use ndarray::{Array2, Axis};
use std::ops::Range;

const CELLS: usize = 512;

/// g = size * (prod_k (1 + r_k) - 1), where r_k is the change along input k over `size`.
pub struct Control {
    size: f64,
    /// r, with a row for each input and a column for each cell.
    changes: Array2<f64>,
}

impl Control {
    /// The control of a prediction whose value at the `medians` is `origin`.
    pub fn new(
        emulator: &Emulator,
        laws: &[Distribution],
        (medians, origin): (&[f64], f64),
        exec: &Exec,
    ) -> Result<Self> {
        let mut changes = zeros(laws.len(), CELLS)?;
        let mut points = Array2::from_shape_fn((CELLS, laws.len()), |(_, k)| medians[k]);
        for (k, mut row) in changes.outer_iter_mut().enumerate() {
            (0..CELLS).for_each(|cell| {
                points[(cell, k)] = laws[k].quantile((cell as f64 + 0.5) / CELLS as f64)
            });
            row.iter_mut()
                .zip(emulator.means(exec, points.view())?)
                .for_each(|(to, mean)| *to = mean - origin);
            points.column_mut(k).fill(medians[k]);
        }
        // Effects on a log scale multiply. Beside a far greater size they all but add.
        let largest = changes.fold(f64::MIN_POSITIVE, |largest, change| largest.max(change.abs()));
        let size = if emulator.response.log { origin } else { 1e3 * largest };
        Ok(Self { size, changes: changes / size })
    }

    /// Its values at the [`hybrids`] of some points of a sequence.
    pub fn values(
        &self,
        sequence: Sequence,
        points: Range<usize>,
        sets: &[Vec<usize>],
    ) -> Result<Vec<f64>> {
        let inputs = self.changes.nrows();
        let halves = [0, inputs].map(|first| {
            Array2::from_shape_fn((points.len(), inputs), |(i, k)| {
                let cell = sequence.unit(points.start + i, first + k) * CELLS as f64;
                1.0 + self.changes[(k, cell as usize)]
            })
        });
        let factors = hybrids(&halves, sets, 0..points.len())?;
        Ok(factors.outer_iter().map(|row| self.size * (row.product() - 1.0)).collect())
    }

    /// Its mean, and the parts of its variance: main and total for each of `sets`, and the pairs.
    pub fn parts(&self, sets: &[Vec<usize>], second_order: bool) -> Indices {
        let means = self.changes.mean_axis(Axis(1)).expect("there are cells") + 1.0;
        // Each factor's variance over its squared mean.
        let ratios = self.changes.var_axis(Axis(1), 0.0) / means.mapv(|mean| mean * mean);
        let (unit, whole) = ((self.size * means.product()).powi(2), ratios.mapv(f64::ln_1p).sum());
        let own = |set: &Vec<usize>| set.iter().map(|&k| ratios[k].ln_1p()).sum::<f64>();
        let pairs = pairs(ratios.len()).filter(|_| second_order);
        Indices {
            mean: self.size * (means.product() - 1.0),
            variance: unit * whole.exp_m1(),
            main: sets.iter().map(|set| unit * own(set).exp_m1()).collect(),
            total: sets
                .iter()
                .map(|set| unit * own(set).exp_m1() * (whole - own(set)).exp())
                .collect(),
            second_order: pairs.map(|(j, k)| unit * ratios[j] * ratios[k]).collect(),
            ..Indices::default()
        }
    }
}
