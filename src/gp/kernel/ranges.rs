//! From inputs to coordinates u, in which the runs span -1/2 to 1/2.
//!
//! The parts of a kernel, and the members of an average, measure the inputs alike. So this step is
//! taken once for them all.

use super::{Factor, scale};
use crate::error::Result;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2, s};

/// How some inputs are measured.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ranges {
    inputs: Vec<usize>,
    /// The knee, the centre and the reciprocal of the unit, for [`LANES`] inputs at a time.
    constants: Vec<[Lanes; 3]>,
    has_logs: bool,
}

impl Ranges {
    pub fn new(factors: &[Factor]) -> Self {
        let mut constants = vec![[[0.0; LANES]; 3]; factors.len().div_ceil(LANES)];
        for (k, factor) in factors.iter().enumerate() {
            let own = [factor.scale.knee().unwrap_or(0.0), factor.centre, 1.0 / factor.unit];
            constants[k / LANES].iter_mut().zip(own).for_each(|(all, own)| all[k % LANES] = own);
        }
        Self {
            inputs: factors.iter().map(|factor| factor.input).collect(),
            constants,
            has_logs: factors.iter().any(|factor| factor.scale.knee().is_some()),
        }
    }

    /// u and du/dx.
    #[inline(always)]
    fn apply<S: Simd>(&self, x: Vector<S>, [knee, centre, per_unit]: [Vector<S>; 3]) -> [Lanes; 2] {
        let [t, slope] =
            if self.has_logs { scale::apply(x, knee) } else { [x, splat(x.simd, 1.0)] };
        [((t - centre) * per_unit).max(-1e100).min(1e100).to_array(), (slope * per_unit).to_array()]
    }

    /// Writes u and du/dx at one point, with a lane for each input.
    pub fn of_point(&self, x: ArrayView1<f64>, u: &mut [Lanes], slopes: &mut [Lanes]) {
        u.as_flattened_mut().iter_mut().zip(&self.inputs).for_each(|(u, &input)| *u = x[input]);
        vectorized!(simd => for ((u, slope), [a, b, c]) in u.iter_mut().zip(slopes).zip(&self.constants) {
            [*u, *slope] = self.apply(load(simd, u), [load(simd, a), load(simd, b), load(simd, c)]);
        });
    }

    /// A row of u for each point.
    pub fn of_points(&self, points: ArrayView2<f64>) -> Result<Matrix> {
        let mut matrix = Matrix::zeros(points.nrows(), self.inputs.len())?;
        // A few rows at a time, since a column of wide rows would push itself out of the cache.
        for rows in blocks(points.nrows(), (4096 / points.ncols()).max(LANES)) {
            let own = points.slice(s![rows.clone(), ..]);
            for (k, &input) in self.inputs.iter().enumerate() {
                let (values, out) = (own.column(input), &mut matrix.column_mut(k)[rows.clone()]);
                out.iter_mut().enumerate().for_each(|(i, out)| *out = values[i]);
            }
        }
        for k in 0..self.inputs.len() {
            let [a, b, c] = self.constants[k / LANES].map(|all| all[k % LANES]);
            vectorized!(simd => for x in matrix.vectors_mut(k) {
                *x = self.apply(load(simd, x), [splat(simd, a), splat(simd, b), splat(simd, c)])[0];
            });
        }
        Ok(matrix)
    }
}

/// Points at which several kernels are evaluated.
pub struct Batch<'a> {
    /// A row for each, with all the columns of x.
    pub points: ArrayView2<'a, f64>,
    /// Their coordinates as the last part measured them.
    measured: Option<(Ranges, Matrix)>,
}

impl<'a> Batch<'a> {
    /// Points that have not been measured yet.
    pub fn new(points: ArrayView2<'a, f64>) -> Self {
        Self { points, measured: None }
    }

    /// [`Ranges::of_points`].
    pub(super) fn measure(&mut self, ranges: &Ranges) -> Result<&Matrix> {
        let kept = self.measured.take().filter(|(last, _)| last == ranges);
        let fresh = || Ok((ranges.clone(), ranges.of_points(self.points)?));
        let measured = kept.map_or_else(fresh, Ok)?;
        Ok(&self.measured.insert(measured).1)
    }
}
