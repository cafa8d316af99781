//! A symmetric positive definite matrix A, held as L with A = L L'.

use super::{STRIP, recursive};
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::{LANES, Matrix, padded};
use crate::numeric::simd::*;
use ndarray::{ArrayViewMut2, s};

/// Storage for A and then for its factor. An identity block pads it to whole vectors.
///
/// Only the lower triangle has meaning; what lies above it is finite and arbitrary.
#[derive(Debug)]
pub struct Cholesky {
    matrix: Matrix,
    order: usize,
}

impl Cholesky {
    /// Storage for a matrix of the given order.
    pub fn new(order: usize) -> Result<Self> {
        Ok(Self { matrix: Matrix::zeros(padded(order), padded(order))?, order })
    }

    /// Takes over a padded square matrix whose lower triangle holds A.
    pub fn holding(matrix: Matrix, order: usize) -> Self {
        assert!(matrix.rows() == padded(order) && matrix.cols() == padded(order));
        Self { matrix, order }
    }

    /// The order of A.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The padded storage: A before [`Self::factorize`], and L after it.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// The padded storage, whose lower triangle the caller fills with A.
    pub fn matrix_mut(&mut self) -> &mut Matrix {
        &mut self.matrix
    }

    /// Turns A into L. False if A is not positive definite to working precision.
    pub fn factorize(&mut self, exec: &Exec) -> Result<bool> {
        self.factorize_from(exec, 0)
    }

    /// Storage of a larger order that starts with this factor, and the number of rows kept. The
    /// caller fills the later rows with A and calls [`Self::factorize_from`].
    pub fn extended(&self, order: usize) -> Result<(Self, usize)> {
        let kept = self.order - self.order % LANES;
        let lower = (0..kept).map(|j| &self.matrix.column(j)[j..kept]);
        Ok((Self { matrix: Matrix::from_lower(padded(order), lower)?, order }, kept))
    }

    /// The factor of a slightly larger A, in one pass over this one. `None` if A is not positive
    /// definite. `columns` holds the new columns of A, and then any vectors, which are whitened.
    pub fn bordered(&self, columns: &mut Matrix) -> Result<Option<Self>> {
        let (old, order) = (self.order, columns.rows());
        let lower = (0..old).map(|j| {
            // Each block of columns is used while copying has it in the cache.
            for c in (0..columns.cols()).filter(|_| j.is_multiple_of(LANES)) {
                self.eliminate(j, &mut columns.column_mut(c)[..old]);
            }
            &self.matrix.column(j)[j..old]
        });
        let mut larger = Self { matrix: Matrix::from_lower(padded(order), lower)?, order };
        // A new row of L is its column of A, whitened as far as the diagonal.
        for i in old..order {
            let row = columns.column(i - old)[..i].to_vec();
            let pivot = columns[(i, i - old)] - dot(&row, &row);
            if pivot.is_nan() || pivot <= 0.0 {
                return Ok(None);
            }
            row.iter().enumerate().for_each(|(j, &value)| larger.matrix[(i, j)] = value);
            larger.matrix[(i, i)] = pivot.sqrt();
            for c in i + 1 - old..columns.cols() {
                columns[(i, c)] =
                    (columns[(i, c)] - dot(&row, &columns.column(c)[..i])) / pivot.sqrt();
            }
        }
        (order..padded(order)).for_each(|j| larger.matrix[(j, j)] = 1.0);
        Ok(Some(larger))
    }

    /// [`Self::factorize`], given that the first `done` rows, in whole vectors, already hold L.
    pub fn factorize_from(&mut self, exec: &Exec, done: usize) -> Result<bool> {
        let size = padded(self.order);
        if self.order < size {
            for j in 0..size {
                self.matrix.column_mut(j)[self.order..].fill(0.0);
            }
        }
        for j in self.order..size {
            self.matrix[(j, j)] = 1.0;
        }
        recursive::cholesky(exec, self.matrix.view_mut(), done)
    }

    /// log det A.
    pub fn log_determinant(&self) -> f64 {
        (0..self.order).map(|j| 2.0 * self.matrix[(j, j)].ln()).sum()
    }

    /// The [`LANES`] columns of L from `first` on, under their diagonal block.
    fn below(&self, first: usize) -> [&[Lanes]; LANES] {
        std::array::from_fn(|c| &self.matrix.vectors(first + c)[first / LANES + 1..])
    }

    /// Forward substitution by the [`LANES`] columns of L from `first` on, in one pass over `b`.
    fn eliminate(&self, first: usize, b: &mut [f64]) {
        let l = &self.matrix;
        let (solved, rest) = b[first..].split_at_mut(LANES.min(self.order - first));
        for c in 0..solved.len() {
            solved[c] /= l[(first + c, first + c)];
            (c + 1..solved.len()).for_each(|i| solved[i] -= solved[c] * l[(first + i, first + c)]);
        }
        let Ok(solved) = Lanes::try_from(&*solved) else { return };
        let below = self.below(first);
        vectorized!(simd => for (v, b) in rest.chunks_mut(LANES).enumerate() {
            let mut sum = splat(simd, 0.0);
            for (column, &solved) in below.iter().zip(&solved) {
                sum = load(simd, &column[v]).mul_add(solved, sum);
            }
            match b.first_chunk_mut() {
                Some(b) => *b = (load(simd, b) - sum).to_array(),
                None => b.iter_mut().zip(sum.to_array()).for_each(|(b, sum)| *b -= sum),
            }
        });
    }

    /// `b = L^-1 b`.
    pub fn whiten(&self, b: &mut [f64]) {
        (0..self.order)
            .step_by(LANES)
            .for_each(|first| self.eliminate(first, &mut b[..self.order]));
    }

    /// `b = L^-T b`, which after [`Self::whiten`] gives A^-1 b.
    pub fn back_substitute(&self, b: &mut [f64]) {
        let (l, b) = (&self.matrix, &mut b[..self.order]);
        for first in (0..self.order).step_by(LANES).rev() {
            // The whole vectors under a block of columns pass in one sweep; the rest singly.
            let (own, solved) = b.split_at_mut(self.order.min(first + LANES));
            let (vectors, last) = solved.as_chunks();
            let below = self.below(first);
            let sums = vectorized!(simd => {
                let mut sums = [splat(simd, 0.0); LANES];
                for (v, solved) in vectors.iter().enumerate() {
                    for (sum, column) in sums.iter_mut().zip(below) {
                        *sum = load(simd, &column[v]).mul_add(load(simd, solved), *sum);
                    }
                }
                let mut totals = [0.0; LANES];
                for (total, sum) in totals.iter_mut().zip(sums) {
                    *total = sum.reduce_sum();
                }
                totals
            });
            for j in (first..own.len()).rev() {
                let column = &l.column(j)[..self.order];
                let near = column[j + 1..].iter().zip(&own[j + 1..]);
                let far = column[self.order - last.len()..].iter().zip(last);
                let known: f64 = near.chain(far).map(|(l, b)| l * b).sum();
                own[j] = (own[j] - sums[j - first] - known) / column[j];
            }
        }
    }

    /// [`Self::whiten`] for each row of `x`, whose sides are both padded.
    pub fn whiten_rows(&self, exec: &Exec, x: ArrayViewMut2<f64>) -> Result<()> {
        recursive::solve_rows(exec, x, self.matrix.view(), false)
    }

    /// [`Self::whiten_rows`] in one piece, for a caller that shares out blocks of rows itself.
    pub fn whiten_block(&self, x: ArrayViewMut2<f64>) {
        recursive::solve(x, self.matrix.view(), false);
    }

    /// [`Self::back_substitute`] for each row of `x`, whose columns are padded.
    pub fn back_substitute_rows(&self, mut x: ArrayViewMut2<f64>) {
        if x.nrows() > 1 {
            return recursive::solve_back(x, self.matrix.view());
        }
        for mut row in x.rows_mut() {
            let mut own = row.to_vec();
            self.back_substitute(&mut own);
            row.assign(&ndarray::aview1(&own));
        }
    }

    /// `b = A^-1 b`.
    pub fn solve(&self, b: &mut [f64]) {
        self.whiten(b);
        self.back_substitute(b);
    }

    /// Writes L^-T into a padded square matrix that is zero under its diagonal.
    pub fn inverse_transpose(&self, exec: &Exec, inverse: &mut Matrix) -> Result<()> {
        for j in 0..inverse.cols() {
            inverse.column_mut(j)[..j].fill(0.0);
            inverse[(j, j)] = 1.0;
        }
        recursive::solve_rows(exec, inverse.view_mut(), self.matrix.view(), true)
    }

    /// The diagonal of A^-1 from entry `first` on. It holds the squared lengths of the rows of
    /// L^-T, which are made a band at a time and dropped.
    pub fn inverse_diagonal(&self, exec: &Exec, first: usize) -> Result<Vec<f64>> {
        let (start, size) = (first - first % LANES, padded(self.order));
        let rest = size - start;
        let height = (rest / 8 / STRIP).clamp(4, 20) * STRIP;
        let scratch = || Matrix::zeros(height.min(rest), rest);
        let work = (rest as f64).powi(3) / 3.0;
        let bands = exec.map_with(work, blocks(rest, height), scratch, |band, rows| {
            let (top, mut squares) = (start + rows.start, vec![0.0; rows.len()]);
            for j in 0..size - top {
                band.column_mut(j).fill(0.0);
            }
            (0..rows.len()).for_each(|i| band[(i, i)] = 1.0);
            let identity = band.view_mut().slice_move(s![..rows.len(), ..size - top]);
            recursive::solve(identity, self.matrix.view().slice(s![top.., top..]), true);
            vectorized!(_simd => for j in 0..size - top {
                for (sum, value) in squares.iter_mut().zip(band.column(j)) {
                    *sum += value * value;
                }
            });
            Ok(squares)
        })?;
        Ok(bands.concat()[first - start..self.order - start].to_vec())
    }

    /// Replaces L by the lower triangle of A^-1, given the result of [`Self::inverse_transpose`].
    pub fn invert(&mut self, exec: &Exec, inverse_transpose: &Matrix) -> Result<()> {
        for j in 0..self.matrix.cols() {
            self.matrix.vectors_mut(j)[j / LANES..].fill([0.0; LANES]);
        }
        recursive::add_square(exec, self.matrix.view_mut(), 1.0, inverse_transpose.view(), true)
    }

    /// L itself, with zeros above the diagonal and no padding.
    pub fn lower(&mut self) -> ndarray::ArrayView2<'_, f64> {
        for j in 0..self.order {
            self.matrix.column_mut(j)[..j].fill(0.0);
        }
        self.matrix.view().slice_move(s![..self.order, ..self.order])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::Array2;

    fn entry(i: usize, j: usize) -> f64 {
        (-(i.abs_diff(j) as f64).sqrt() / 3.0).exp()
            + if i == j { 0.1 + 1e-3 * i as f64 } else { 0.0 }
    }

    fn fill(factor: &mut Cholesky, from: usize) {
        for i in from..factor.order() {
            (0..=i).for_each(|j| factor.matrix_mut()[(i, j)] = entry(i, j));
        }
    }

    fn factor(exec: &Exec, n: usize) -> Cholesky {
        let mut factor = Cholesky::new(n).unwrap();
        fill(&mut factor, 0);
        assert!(factor.factorize(exec).unwrap());
        factor
    }

    fn largest(a: Array2<f64>) -> f64 {
        a.fold(0.0, |most, value| most.max(value.abs()))
    }

    #[test]
    fn factor_solves_and_inverse_hold_at_every_kind_of_size() {
        let exec = Exec::new(Some(2), None);
        for n in [1, 7, 8, 9, 61, 128, 130, 275, 600] {
            let a = Array2::from_shape_fn((n, n), |(i, j)| entry(i, j));
            let mut factor = factor(&exec, n);
            let l = factor.lower().to_owned();
            assert!(largest(l.dot(&l.t()) - &a) < 1e-13, "factor, n = {n}");

            for count in [40, 150] {
                let padded_entry = |i, j| if j < n { entry(i, j) } else { 0.0 };
                let mut rows = Matrix::from_fn(count, padded(n), padded_entry).unwrap();
                let before = rows.view().slice(s![.., ..n]).to_owned();
                factor.whiten_rows(&exec, rows.padded_view_mut()).unwrap();
                let after = rows.view().slice(s![.., ..n]).dot(&l.t());
                assert!(largest(after - before) < 1e-13, "{count} rows, n = {n}");
            }

            let mut b = a.column(n / 2).to_vec();
            factor.whiten(&mut b);
            factor.back_substitute(&mut b);
            assert!(
                (0..n).all(|i| (b[i] - f64::from(i == n / 2)).abs() < 1e-12),
                "vector, n = {n}"
            );

            let diagonal = factor.inverse_diagonal(&exec, n / 3).unwrap();
            let mut upper = Matrix::zeros(padded(n), padded(n)).unwrap();
            factor.inverse_transpose(&exec, &mut upper).unwrap();
            factor.invert(&exec, &upper).unwrap();
            let inverse =
                Array2::from_shape_fn((n, n), |(i, j)| factor.matrix()[(i.max(j), i.min(j))]);
            assert!(largest(inverse.dot(&a) - Array2::<f64>::eye(n)) < 1e-12, "inverse, n = {n}");
            let gaps = &inverse.diag().slice(s![n / 3..]) - &ndarray::aview1(&diagonal);
            assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "diagonal, n = {n}");
        }
    }

    #[test]
    fn extending_a_factor_equals_starting_again() {
        let exec = Exec::default();
        for (old, new) in [(3, 5), (16, 17), (205, 206), (150, 400)] {
            let (mut larger, kept) = factor(&exec, old).extended(new).unwrap();
            fill(&mut larger, kept);
            assert!(larger.factorize_from(&exec, kept).unwrap());
            assert!(largest(&larger.lower() - &factor(&exec, new).lower()) < 1e-13);
        }
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        let mut factor = Cholesky::new(200).unwrap();
        fill(&mut factor, 0);
        factor.matrix_mut()[(170, 170)] = 0.0;
        assert!(!factor.factorize(&Exec::default()).unwrap());
    }
}
