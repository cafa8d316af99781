//! Register-tiled loops for the small triangular blocks where BLAS is far from its peak.
//!
//! Every view here is column-major, with its rows in whole vectors.

use super::Shape;
use crate::numeric::matrix::LANES;
use crate::numeric::simd::*;
use ndarray::{ArrayView2, ArrayViewMut2};

/// Columns in one register tile.
const WIDTH: usize = 4;

type Tile<S> = [Vector<S>; WIDTH];

/// An unchecked column-major view, which lets one matrix be read and written in the same loop.
#[derive(Clone, Copy)]
struct Panel {
    data: *mut f64,
    stride: usize,
}

impl Panel {
    fn reading(view: &ArrayView2<f64>) -> Self {
        assert!(view.nrows().is_multiple_of(WIDTH));
        assert!(view.is_empty() || (view.strides()[0] == 1 && view.strides()[1] >= 0));
        Self { data: view.as_ptr().cast_mut(), stride: view.strides()[1] as usize }
    }

    fn writing(view: &mut ArrayViewMut2<f64>) -> Self {
        assert!(view.nrows().is_multiple_of(LANES));
        let stride = Self::reading(&view.view()).stride;
        Self { data: view.as_mut_ptr(), stride }
    }

    #[inline(always)]
    fn at(self, i: usize, j: usize) -> *mut f64 {
        self.data.wrapping_add(j * self.stride + i)
    }

    /// # Safety
    /// Rows `i..i + LANES` of column `j` are in the view.
    #[inline(always)]
    unsafe fn vector<S: Simd>(self, simd: S, i: usize, j: usize) -> Vector<S> {
        load(simd, unsafe { &*self.at(i, j).cast() })
    }

    /// # Safety
    /// Rows `i..i + LANES` of column `j` are in the view, which came from `writing`.
    #[inline(always)]
    unsafe fn store<S: Simd>(self, i: usize, j: usize, vector: Vector<S>) {
        vector.store_array(unsafe { &mut *self.at(i, j).cast() });
    }
}

/// The tile at (i, j) of `a * b'`, summed over the given columns of both.
///
/// # Safety
/// Those columns, rows `i..i + LANES` of `a` and rows `j..j + WIDTH` of `b` are in the views.
#[inline(always)]
unsafe fn tile<S: Simd>(
    simd: S,
    (a, i): (Panel, usize),
    (b, j): (Panel, usize),
    columns: std::ops::Range<usize>,
) -> Tile<S> {
    let mut sums = [splat(simd, 0.0); WIDTH];
    for k in columns {
        let left = unsafe { a.vector(simd, i, k) };
        for (c, sum) in sums.iter_mut().enumerate() {
            *sum = left.mul_add(unsafe { *b.at(j + c, k) }, *sum);
        }
    }
    sums
}

/// Solves columns `j..j + WIDTH` of `x L' = b` in the given rows, the earlier columns being done.
///
/// # Safety
/// The rows and columns up to these are in the views, and `x` came from `writing`.
#[inline(always)]
unsafe fn solve_columns<S: Simd>(
    simd: S,
    x: Panel,
    rows: std::ops::Range<usize>,
    l: Panel,
    j: usize,
    upper: bool,
) {
    unsafe {
        let mut reciprocals = [0.0; WIDTH];
        for (c, reciprocal) in reciprocals.iter_mut().enumerate() {
            *reciprocal = 1.0 / *l.at(j + c, j + c);
        }
        for i in rows.step_by(LANES) {
            let mut solved = tile(simd, (x, i), (l, j), if upper { i } else { 0 }..j);
            for c in 0..WIDTH {
                let mut rest = x.vector(simd, i, j + c) - solved[c];
                for (k, earlier) in solved.iter().enumerate().take(c) {
                    rest = earlier.mul_add(-*l.at(j + c, j + k), rest);
                }
                solved[c] = rest * reciprocals[c];
                x.store(i, j + c, solved[c]);
            }
        }
    }
}

/// `x = x L^-T`. With `upper`, row i of `x` is zero before column i.
pub fn solve(mut x: ArrayViewMut2<f64>, l: ArrayView2<f64>, upper: bool) {
    /// Rows that are solved together, so that they stay in the first-level cache.
    const STRIP: usize = 32;
    let (rows, n) = x.dim();
    assert_eq!(l.dim(), (n, n));
    let (x, l) = (Panel::writing(&mut x), Panel::reading(&l));
    vectorized!(simd => {
        for top in (0..rows).step_by(STRIP) {
            for j in (0..n).step_by(WIDTH) {
                let bottom = rows.min(top + STRIP).min(if upper { j + 1 } else { rows });
                // SAFETY: `rows` and `n` are whole vectors and tiles, and bound both views.
                unsafe { solve_columns(simd, x, top..bottom, l, j, upper) };
            }
        }
    });
}

/// Overwrites the lower triangle with its Cholesky factor. False if a pivot is not positive.
pub fn cholesky(mut a: ArrayViewMut2<f64>) -> bool {
    let n = a.nrows();
    assert_eq!(a.ncols(), n);
    let a = Panel::writing(&mut a);
    // SAFETY: `n` is whole vectors, and every index is under `n`.
    vectorized!(simd => unsafe {
        for j in (0..n).step_by(LANES) {
            let halves =
                [tile(simd, (a, j), (a, j), 0..j), tile(simd, (a, j), (a, j + WIDTH), 0..j)];
            let mut block = [splat(simd, 0.0); LANES];
            for (c, column) in block.iter_mut().enumerate() {
                *column = a.vector(simd, j, j + c) - halves[c / WIDTH][c % WIDTH];
            }
            for c in 0..LANES {
                let pivot = block[c][c];
                if pivot.is_nan() || pivot <= 0.0 {
                    return false;
                }
                let below = Vector::from_fn(simd, #[inline(always)] |i| i as f64).simd_ge(c as f64);
                let column = below.select(block[c] * (1.0 / pivot.sqrt()), splat(simd, 0.0));
                a.store(j, j + c, column);
                for later in c + 1..LANES {
                    block[later] = column.mul_add(-column[later], block[later]);
                }
            }
            solve_columns(simd, a, j + LANES..n, a, j, false);
            solve_columns(simd, a, j + LANES..n, a, j + WIDTH, false);
        }
        true
    })
}

/// `c += scale * a * b'`, skipping what `shape` allows.
pub fn add_product(
    mut c: ArrayViewMut2<f64>,
    scale: f64,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    shape: Shape,
) {
    let ((rows, cols), depth) = (c.dim(), a.ncols());
    assert!(a.nrows() == rows && b.dim() == (cols, depth));
    let (c, a, b) = (Panel::writing(&mut c), Panel::reading(&a), Panel::reading(&b));
    // SAFETY: `rows` and `cols` are whole vectors and tiles, and bound the three views.
    vectorized!(simd => unsafe {
        for j in (0..cols).step_by(WIDTH) {
            for i in (if shape.lower { j - j % LANES } else { 0 }..rows).step_by(LANES) {
                let sums = tile(simd, (a, i), (b, j), if shape.upper { i } else { 0 }..depth);
                for (k, sum) in sums.into_iter().enumerate() {
                    c.store(i, j + k, sum.mul_add(scale, c.vector(simd, i, j + k)));
                }
            }
        }
    });
}
