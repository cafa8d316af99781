//! Register-tiled loops: for the small triangular blocks where BLAS is far from its peak, and for
//! every product on a processor that the provider is not tuned for.
//!
//! A view that is read or written in vectors is column-major, with its rows in whole vectors.

use super::Shape;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::LANES;
use crate::numeric::simd::*;
use ndarray::{ArrayView2, ArrayViewMut2};
use std::ops::Range;

/// The columns of a tile where there are few registers.
const NARROW: usize = 4;

/// `W` columns of `R` vectors each.
type Tile<S, const R: usize, const W: usize> = [[Vector<S>; R]; W];

/// Evaluates `$body` with `$width` bound to the columns of a tile that fills the registers.
macro_rules! with_width {
    ($simd:ident, $width:ident => $body:expr) => {
        if is_wide($simd) {
            const $width: usize = 2 * NARROW;
            $body
        } else {
            const $width: usize = NARROW;
            $body
        }
    };
}

/// Evaluates `$body` for each tile of some rows, given its first row and its height in vectors.
/// AVX-512 has registers for three vectors by eight columns, and the others for one by four.
macro_rules! each_tile {
    ($simd:ident, $rows:expr, $top:ident, $height:ident => $body:expr) => {{
        let Range { start: mut $top, end } = $rows;
        each_tile!(@of 3, is_wide($simd), $top, end, $height, $body);
        each_tile!(@of 2, is_wide($simd), $top, end, $height, $body);
        each_tile!(@of 1, true, $top, end, $height, $body);
    }};
    (@of $count:literal, $fits:expr, $top:ident, $end:ident, $height:ident, $body:expr) => {
        while $fits && $top + $count * LANES <= $end {
            const $height: usize = $count;
            $body;
            $top += $count * LANES;
        }
    };
}

/// An unchecked view, which lets one matrix be read and written in the same loop.
#[derive(Clone, Copy)]
struct Panel {
    data: *mut f64,
    /// From one row to the next.
    down: isize,
    /// From one column to the next.
    across: isize,
}

impl Panel {
    /// A view whose entries are read one at a time.
    fn scalars(view: &ArrayView2<f64>) -> Self {
        Self { data: view.as_ptr().cast_mut(), down: view.strides()[0], across: view.strides()[1] }
    }

    #[inline(always)]
    fn reading(view: &ArrayView2<f64>) -> Self {
        assert!(view.nrows().is_multiple_of(LANES) && (view.is_empty() || view.strides()[0] == 1));
        Self { down: 1, ..Self::scalars(view) }
    }

    #[inline(always)]
    fn writing(view: &mut ArrayViewMut2<f64>) -> Self {
        let reading = Self::reading(&view.view());
        Self { data: view.as_mut_ptr(), ..reading }
    }

    #[inline(always)]
    fn at(self, i: usize, j: usize) -> *mut f64 {
        self.data.wrapping_offset(j as isize * self.across + i as isize * self.down)
    }

    /// # Safety
    /// Rows `i..i + LANES` of column `j` are in the view, which did not come from `scalars`.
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
/// Those columns, `R` vectors of `a` from row `i` and `W` rows of `b` from `j` are in the views.
#[inline(always)]
unsafe fn tile<S: Simd, const R: usize, const W: usize>(
    simd: S,
    (a, i): (Panel, usize),
    (b, j): (Panel, usize),
    columns: Range<usize>,
) -> Tile<S, R, W> {
    let mut sums = [[splat(simd, 0.0); R]; W];
    for k in columns {
        let mut left = [splat(simd, 0.0); R];
        for (r, left) in left.iter_mut().enumerate() {
            *left = unsafe { a.vector(simd, i + r * LANES, k) };
        }
        for (c, sums) in sums.iter_mut().enumerate() {
            let right = splat(simd, unsafe { *b.at(j + c, k) });
            for (sum, left) in sums.iter_mut().zip(left) {
                *sum = left.mul_add(right, *sum);
            }
        }
    }
    sums
}

/// Solves columns `j..j + W` of `x L' = b` in the given rows, the earlier columns being done.
///
/// # Safety
/// The rows and columns up to these are in the views, and `x` came from `writing`.
#[inline(always)]
unsafe fn solve_columns<S: Simd, const W: usize>(
    simd: S,
    (x, rows): (Panel, Range<usize>),
    (l, j): (Panel, usize),
    reciprocals: &[f64],
    upper: bool,
) {
    let reciprocals: &[f64; W] = reciprocals.first_chunk().expect("there is one for each column");
    each_tile!(simd, rows, i, R => unsafe {
        let known = if upper { i } else { 0 }..j;
        let mut sums = tile::<S, R, W>(simd, (x, i), (l, j), known);
        for c in 0..W {
            for r in 0..R {
                // b comes in for one narrow tile at a time, so that every width gives the same bits.
                for (later, sums) in sums.iter_mut().enumerate() {
                    if c % NARROW == 0 && (c..c + NARROW).contains(&later) {
                        sums[r] -= x.vector(simd, i + r * LANES, j + later);
                    }
                }
                let solved = sums[c][r] * -reciprocals[c];
                x.store(i + r * LANES, j + c, solved);
                for (later, sums) in sums.iter_mut().enumerate() {
                    if later > c {
                        sums[r] = solved.mul_add(*l.at(j + later, j + c), sums[r]);
                    }
                }
            }
        }
    });
}

/// The largest triangle that [`solve`] and [`cholesky`] take.
pub const LEAF: usize = 128;

/// `x = x L^-T`. With `upper`, row i of `x` is zero before column i.
pub fn solve(mut x: ArrayViewMut2<f64>, l: ArrayView2<f64>, upper: bool) {
    let (rows, n) = x.dim();
    assert_eq!(l.dim(), (n, n));
    let mut reciprocals = [0.0; LEAF];
    reciprocals[..n].iter_mut().zip(l.diag()).for_each(|(to, pivot)| *to = 1.0 / pivot);
    vectorized!(simd => with_width!(simd, W => {
        let (x, l) = (Panel::writing(&mut x), Panel::reading(&l));
        // The rows of a strip stay in the first-level cache.
        for strip in blocks(rows, super::STRIP) {
            for j in (0..n).step_by(W) {
                let end = strip.end.min(if upper { j - j % LANES + LANES } else { rows });
                let rows = (x, strip.start..end);
                // SAFETY: `rows` and `n` are whole vectors, and bound both views.
                unsafe { solve_columns::<_, W>(simd, rows, (l, j), &reciprocals[j..], upper) };
            }
        }
    }));
}

/// Overwrites the lower triangle with its Cholesky factor. False if a pivot is not positive.
pub fn cholesky(mut a: ArrayViewMut2<f64>) -> bool {
    let n = a.nrows();
    assert_eq!(a.ncols(), n);
    // SAFETY: `n` is whole vectors, and every index is under `n`.
    vectorized!(simd => unsafe {
        let a = Panel::writing(&mut a);
        for j in (0..n).step_by(LANES) {
            let mut block = tile::<_, 1, LANES>(simd, (a, j), (a, j), 0..j);
            for (c, [sum]) in block.iter_mut().enumerate() {
                *sum -= a.vector(simd, j, j + c);
            }
            let mut reciprocals = [0.0; LANES];
            for c in 0..LANES {
                let pivot = -block[c][0][c];
                if pivot.is_nan() || pivot <= 0.0 {
                    return false;
                }
                reciprocals[c] = 1.0 / pivot.sqrt();
                let below = Vector::from_fn(simd, #[inline(always)] |i| i as f64).simd_ge(c as f64);
                let column = below.select(block[c][0] * -reciprocals[c], splat(simd, 0.0));
                a.store(j, j + c, column);
                for (later, [sum]) in block.iter_mut().enumerate() {
                    if later > c {
                        *sum = column.mul_add(column[later], *sum);
                    }
                }
            }
            with_width!(simd, W => for c in (0..LANES).step_by(W) {
                let rows = (a, j + LANES..n);
                solve_columns::<_, W>(simd, rows, (a, j + c), &reciprocals[c..], false);
            });
        }
        true
    })
}

/// Adds `scale * a * b'`, summed over some of their columns, to `W` columns of `c` from `j` on in the
/// given rows. With `upper`, row i of `a` is zero before column i.
///
/// # Safety
/// Those rows are whole vectors, all are in the views, and `c` came from `writing`.
#[inline(always)]
unsafe fn add_tiles<S: Simd, const W: usize>(
    simd: S,
    ([c, a, b], scale): ([Panel; 3], f64),
    (rows, j): (Range<usize>, usize),
    (part, upper): (&Range<usize>, bool),
) {
    each_tile!(simd, rows, i, R => unsafe {
        let part = part.start.max(if upper { i } else { 0 })..part.end;
        for (k, sums) in tile::<_, R, W>(simd, (a, i), (b, j), part).into_iter().enumerate() {
            for (r, sum) in sums.into_iter().enumerate() {
                let (i, j) = (i + r * LANES, j + k);
                c.store(i, j, sum.mul_add(scale, c.vector(simd, i, j)));
            }
        }
    });
}

/// `c += scale * a * b'`, skipping what `shape` allows. `b` may have any size and strides.
pub fn add_product(
    mut c: ArrayViewMut2<f64>,
    scale: f64,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    shape: Shape,
) {
    /// The rows and columns of `a` that stay in the second-level cache while `b` passes by.
    const HELD: (usize, usize) = (10 * super::STRIP, 256);
    let ((rows, cols), depth) = (c.dim(), a.ncols());
    assert!(a.nrows() == rows && b.dim() == (cols, depth));
    // SAFETY: `rows` is whole vectors, and with `cols` and `depth` it bounds the three views.
    vectorized!(simd => with_width!(simd, W => unsafe {
        let terms = ([Panel::writing(&mut c), Panel::reading(&a), Panel::scalars(&b)], scale);
        for part in blocks(depth, HELD.1) {
            for band in blocks(if shape.upper { rows.min(part.end) } else { rows }, HELD.0) {
                for columns in blocks(if shape.lower { cols.min(band.end) } else { cols }, W) {
                    let top = if shape.lower { columns.start / LANES * LANES } else { 0 };
                    let (rows, part) = (band.start.max(top)..band.end, (&part, shape.upper));
                    if columns.len() == W {
                        add_tiles::<_, W>(simd, terms, (rows, columns.start), part);
                    } else {
                        for j in columns {
                            add_tiles::<_, 1>(simd, terms, (rows.clone(), j), part);
                        }
                    }
                }
            }
        }
    }));
}
