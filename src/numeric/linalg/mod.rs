//! Dense linear algebra, and the only caller of BLAS and LAPACK.
//!
//! A provider supplies a matrix product and a symmetric eigensolver. The triangular routines
//! recurse onto that product, which is the routine that BLAS tunes best. On a processor that the
//! provider is not tuned for, the leaves' own product takes its place.
#![allow(unsafe_code)]

mod cholesky;
mod leaf;
mod orthogonal;
#[cfg_attr(mkl, path = "mkl.rs")]
#[cfg_attr(not(mkl), path = "faer.rs")]
mod provider;
mod recursive;

use crate::error::{Result, error};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{LANES, Matrix, try_zeros};
pub use cholesky::Cholesky;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis};
pub use orthogonal::{extend_basis, orthogonalize, polynomial_parts};

/// The library that does the arithmetic: `mkl` or `faer`.
pub const PROVIDER: &str = provider::NAME;

/// A product runs fastest on rows that come in multiples of this: the inner loops take twelve or
/// twenty-four at a time, and MKL's is several times slower on what is left over.
pub const STRIP: usize = 24;

/// The zeros that a product `c += a * b'` may skip.
#[derive(Clone, Copy, Default)]
struct Shape {
    /// Only the lower triangle of `c` is wanted.
    lower: bool,
    /// Row i of `a` is zero before column i.
    upper: bool,
}

/// `c += scale * a * b`. Each view has contiguous rows or contiguous columns.
pub fn add_product(mut c: ArrayViewMut2<f64>, scale: f64, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    assert!(c.dim() == (a.nrows(), b.ncols()) && a.ncols() == b.nrows());
    if c.is_empty() || a.is_empty() {
        return;
    }
    let rows = c.nrows() / LANES * LANES;
    if !provider::is_beaten() || rows < 2 * LANES || c.strides()[0] != 1 {
        provider::add_product(c, scale, a, b);
    } else if a.strides()[0] == 1 {
        let ((top, bottom), (a_top, a_bottom)) =
            (c.split_at(Axis(0), rows), a.split_at(Axis(0), rows));
        leaf::add_product(top, scale, a_top, b.t(), Shape::default());
        add_product(bottom, scale, a_bottom, b);
    } else if let Some(turned) = turned_product(a, b) {
        c.scaled_add(scale, &turned.view().t());
    } else {
        provider::add_product(c, scale, a, b);
    }
}

/// (a b)' by the leaves, which can take `a` as it lies if they have a copy of b'. There is none unless
/// `b` is the smaller, and wide enough to fill their vectors.
fn turned_product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Option<Matrix> {
    let left = (LANES..=a.nrows()).contains(&b.ncols()).then(|| Matrix::from_view(b.t()))?.ok()?;
    let mut turned = Matrix::zeros(b.ncols(), a.nrows()).ok()?;
    leaf::add_product(turned.padded_view_mut(), 1.0, left.padded_view(), a, Shape::default());
    Some(turned)
}

/// Adds `scale * a * a'` to the lower triangle of `c`, whose order is the padded rows of `a`.
pub fn add_square(exec: &Exec, c: &mut Matrix, scale: f64, a: &Matrix) -> Result<()> {
    recursive::add_square(exec, c.view_mut(), scale, a.padded_view(), false)
}

/// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as columns.
pub fn symmetric_eigen(a: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    // The providers allocate a few copies, and abort if they cannot.
    try_zeros::<f64>(a.len(), 5)?;
    provider::symmetric_eigen(a)?
        .ok_or_else(|| error!(Numerical, "the eigensolver did not converge"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::ShapeBuilder;

    #[test]
    fn a_product_holds_at_every_remainder_and_in_every_layout() {
        let entry = |(i, j): (usize, usize)| ((7 * i + 13 * j) % 11) as f64 - 5.0;
        for (rows, cols, depth) in
            [(1, 1, 1), (24, 8, 3), (47, 15, 300), (500, 21, 9), (31, 70, 520)]
        {
            for by_column in 0..8 {
                let table = |shape: (usize, usize), bit: u8| {
                    Array2::from_shape_fn(shape.set_f(by_column & bit != 0), entry)
                };
                let (a, b) = (table((rows, depth), 1), table((depth, cols), 2));
                let mut c = table((rows, cols), 4);
                let expected = &c - 2.0 * a.dot(&b);
                add_product(c.view_mut(), -2.0, a.view(), b.view());
                assert_eq!(c, expected, "{rows} x {cols} x {depth}, layout {by_column}");
            }
        }
    }
}
