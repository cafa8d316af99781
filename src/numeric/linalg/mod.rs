//! Dense linear algebra, and the only caller of BLAS and LAPACK.
//!
//! A provider supplies a matrix product and a symmetric eigensolver. The triangular routines
//! recurse onto that product, which is the routine that BLAS tunes best.
#![allow(unsafe_code)]

mod cholesky;
mod leaf;
#[cfg_attr(mkl, path = "mkl.rs")]
#[cfg_attr(not(mkl), path = "faer.rs")]
mod provider;
mod recursive;

use crate::error::{Result, error};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, try_zeros};
pub use cholesky::Cholesky;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};

/// The library that does the arithmetic: `mkl` or `faer`.
pub const PROVIDER: &str = provider::NAME;

/// A product runs fastest on rows that come in multiples of this: MKL's inner loop takes twelve at
/// a time, and is several times slower on what is left over.
pub const STRIP: usize = 24;

/// The zeros that a product `c += a * b'` may skip.
#[derive(Clone, Copy)]
struct Shape {
    /// Only the lower triangle of `c` is wanted.
    lower: bool,
    /// Row i of `a` is zero before column i.
    upper: bool,
}

/// `c += scale * a * b`. Each view has contiguous rows or contiguous columns.
pub fn add_product(c: ArrayViewMut2<f64>, scale: f64, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    assert!(c.dim() == (a.nrows(), b.ncols()) && a.ncols() == b.nrows());
    if !c.is_empty() && !a.is_empty() {
        provider::add_product(c, scale, a, b);
    }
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
