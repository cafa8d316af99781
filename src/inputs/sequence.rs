//! Scrambled Sobol points, drawn from the inputs' distributions.

use crate::data::zeros;
use crate::error::Result;
use crate::inputs::Distribution;
use ndarray::{Array2, Axis, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use sobol_burley::NUM_DIMENSIONS;
use std::ops::Range;

/// The length of a [`Sequence`].
pub const MAX_POINTS: usize = 1 << 16;

/// One Owen-scrambled copy of the Sobol sequence.
#[derive(Clone, Copy)]
pub struct Sequence(u32);

impl Sequence {
    /// The copy that belongs to a seed.
    pub fn new(seed: u64) -> Self {
        Self::replicates(seed).next().expect("replicates never end")
    }

    /// Independent copies, as many as are taken.
    pub fn replicates(seed: u64) -> impl Iterator<Item = Self> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        std::iter::repeat_with(move || Self(random.next_u32()))
    }

    /// One coordinate of one point, strictly between 0 and 1. Past the table of direction numbers
    /// the dimensions repeat under another shuffle.
    pub fn unit(self, point: usize, dimension: usize) -> f64 {
        let round = dimension as u32 / NUM_DIMENSIONS;
        let dimension = dimension as u32 % NUM_DIMENSIONS;
        let cell = sobol_burley::sample(point as u32, dimension, self.0.wrapping_add(round));
        f64::from(cell) + 0.25 * f64::from(f32::EPSILON)
    }

    /// Points of the sequence, a row each, from the dimensions that start at `first`.
    pub fn draw(
        self,
        laws: &[Distribution],
        points: Range<usize>,
        first: usize,
    ) -> Result<Array2<f64>> {
        let mut drawn = zeros(points.len(), laws.len())?;
        for ((i, k), value) in drawn.indexed_iter_mut() {
            *value = laws[k].quantile(self.unit(points.start + i, first + k));
        }
        Ok(drawn)
    }

    /// Two independent sets of points.
    pub fn draw_two(self, laws: &[Distribution], points: Range<usize>) -> Result<[Array2<f64>; 2]> {
        Ok([self.draw(laws, points.clone(), 0)?, self.draw(laws, points, laws.len())?])
    }
}

/// Some `rows` of A, then of B, and then for each set those of A with the set's inputs from B and
/// those of B with the set's inputs from A.
pub fn hybrids(
    halves: &[Array2<f64>; 2],
    sets: &[Vec<usize>],
    rows: Range<usize>,
) -> Result<Array2<f64>> {
    let mut points = zeros((2 + 2 * sets.len()) * rows.len(), halves[0].ncols())?;
    let halves = halves.each_ref().map(|half| half.slice(s![rows.clone(), ..]));
    for (place, mut block) in points.axis_chunks_iter_mut(Axis(0), rows.len()).enumerate() {
        block.assign(&halves[place % 2]);
        for &k in (place / 2).checked_sub(1).map_or(&[][..], |set| &sets[set]) {
            block.column_mut(k).assign(&halves[1 - place % 2].column(k));
        }
    }
    Ok(points)
}

/// The points with some inputs held at the given values.
pub fn hold(points: &Array2<f64>, values: impl IntoIterator<Item = (usize, f64)>) -> Array2<f64> {
    let mut points = points.clone();
    values.into_iter().for_each(|(k, value)| points.column_mut(k).fill(value));
    points
}

/// The greatest power of two within `limits` that is no more than `wanted`, or else the lower
/// limit.
pub fn power_of_two(wanted: f64, limits: (usize, usize)) -> usize {
    1 << (wanted as usize).clamp(limits.0, limits.1).ilog2()
}

/// `a - b`, entry by entry.
pub fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
