//! Triangular solves, products and the Cholesky factorisation, by halving down to the leaves.
//!
//! Every view is column-major and its sides are whole vectors. Bands depend on the size alone.

use super::leaf::{self, LEAF};
use super::{STRIP, Shape, provider};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{LANES, padded};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};

/// Rows for each pair of tasks.
const BAND: usize = 1200;

const ROWS: Axis = Axis(0);
const COLUMNS: Axis = Axis(1);

/// The whole number of strips that is nearest to so many rows.
fn whole_strips(rows: f64) -> usize {
    (rows / STRIP as f64).round() as usize * STRIP
}

fn half(size: usize) -> usize {
    if size < 2 * STRIP { padded(size / 2) } else { whole_strips(size as f64 / 2.0) }
}

/// Cuts a view into bands of rows of equal work, each with its first row. `edge` maps a share of
/// the work to the share of the rows that hold it. Few, tall bands keep the product near its peak.
fn bands(
    mut rest: ArrayViewMut2<'_, f64>,
    edge: impl Fn(f64) -> f64,
) -> Vec<(usize, ArrayViewMut2<'_, f64>)> {
    let (rows, mut top, mut bands) = (rest.nrows(), 0, Vec::new());
    let count = if rows <= LEAF { 1 } else { 2 * rows.div_ceil(BAND).next_power_of_two() };
    for band in 1..=count {
        let bottom = if band == count {
            rows
        } else {
            whole_strips(edge(band as f64 / count as f64) * rows as f64)
        };
        let (band, below) = rest.split_at(ROWS, bottom - top);
        bands.push((top, band));
        (top, rest) = (bottom, below);
    }
    bands
}

/// `c += scale * a * b'`.
fn product(
    mut c: ArrayViewMut2<f64>,
    scale: f64,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    shape: Shape,
) {
    let (rows, depth) = a.dim();
    let is_plain = !shape.lower && !shape.upper;
    if rows.max(depth).max(b.nrows()) <= 3 * LEAF / 2 || provider::is_beaten() {
        leaf::add_product(c, scale, a, b, shape);
    } else if is_plain && rows >= STRIP {
        let (c, a) = (c.split_at(ROWS, rows - rows % STRIP), a.split_at(ROWS, rows - rows % STRIP));
        super::add_product(c.0, scale, a.0, b.t());
        if !a.1.is_empty() {
            product(c.1, scale, a.1, b, shape);
        }
    } else if shape.upper && depth > rows {
        let (a, b) = (a.split_at(COLUMNS, rows), b.split_at(COLUMNS, rows));
        product(c.view_mut(), scale, a.0, b.0, shape);
        product(c, scale, a.1, b.1, Shape { upper: false, ..shape });
    } else if rows <= LEAF / 2 {
        for start in (0..depth).step_by(LEAF) {
            let part = s![.., start..depth.min(start + LEAF)];
            leaf::add_product(c.view_mut(), scale, a.slice(part), b.slice(part), shape);
        }
    } else {
        let h = half(rows);
        let skip = if shape.upper { h } else { 0 };
        let (top, bottom) = c.split_at(ROWS, h);
        let a_top = a.slice(s![..h, ..]);
        let a_bottom = a.slice(s![h.., skip..]);
        let b_rest = b.slice(s![.., skip..]);
        if shape.lower {
            let (left, right) = bottom.split_at(COLUMNS, h);
            let (b_left, b_right) = b_rest.split_at(ROWS, h);
            product(top.split_at(COLUMNS, h).0, scale, a_top, b.slice(s![..h, ..]), shape);
            product(left, scale, a_bottom, b_left, Shape { lower: false, ..shape });
            product(right, scale, a_bottom, b_right, shape);
        } else {
            product(top, scale, a_top, b, shape);
            product(bottom, scale, a_bottom, b_rest, shape);
        }
    }
}

/// `x = x L^-T`. With `upper`, row i of `x` is zero before column i.
pub fn solve(x: ArrayViewMut2<f64>, l: ArrayView2<f64>, upper: bool) {
    let (rows, n) = x.dim();
    if n <= LEAF {
        leaf::solve(x, l, upper);
    } else if upper && rows == n {
        let h = half(n);
        let (top, bottom) = x.split_at(ROWS, h);
        solve(top, l, true);
        solve(bottom.split_at(COLUMNS, h).1, l.slice(s![h.., h..]), true);
    } else {
        let h = if upper { rows } else { half(n) };
        let (mut left, mut right) = x.split_at(COLUMNS, h);
        solve(left.view_mut(), l.slice(s![..h, ..h]), upper);
        product(
            right.view_mut(),
            -1.0,
            left.view(),
            l.slice(s![h.., ..h]),
            Shape { lower: false, upper },
        );
        solve(right, l.slice(s![h.., h..]), false);
    }
}

/// `x = x L^-1`.
pub fn solve_back(mut x: ArrayViewMut2<f64>, l: ArrayView2<f64>) {
    let n = x.ncols();
    if n <= 2 * LANES {
        for j in (0..n).rev() {
            let (mut earlier, mut rest) = x.view_mut().split_at(COLUMNS, j);
            let mut solved = rest.column_mut(0);
            solved *= 1.0 / l[(j, j)];
            for (k, mut column) in earlier.columns_mut().into_iter().enumerate() {
                column.scaled_add(-l[(j, k)], &solved);
            }
        }
    } else {
        let h = half(n);
        let (mut left, mut right) = x.split_at(COLUMNS, h);
        solve_back(right.view_mut(), l.slice(s![h.., h..]));
        super::add_product(left.view_mut(), -1.0, right.view(), l.slice(s![h.., ..h]));
        solve_back(left, l.slice(s![..h, ..h]));
    }
}

/// `x = x L^-T` for too few rows to share among threads, so that they share each product's columns.
fn solve_wide(exec: &Exec, x: ArrayViewMut2<f64>, l: ArrayView2<f64>) -> Result<()> {
    let (rows, n) = x.dim();
    if n <= 2 * LEAF {
        solve(x, l, false);
        return Ok(());
    }
    let h = half(n);
    let (mut left, mut right) = x.split_at(COLUMNS, h);
    solve_wide(exec, left.view_mut(), l.slice(s![..h, ..h]))?;
    let parts = bands(right.view_mut().reversed_axes(), |share| share);
    exec.map((2 * rows * h * (n - h)) as f64, parts, |(first, part)| {
        let below = l.slice(s![h + first..h + first + part.nrows(), ..h]);
        product(part.reversed_axes(), -1.0, left.view(), below, Shape::default());
        Ok(())
    })?;
    solve_wide(exec, right, l.slice(s![h.., h..]))
}

/// `x = x L^-T`, with the rows shared among threads. With `upper`, `x` is upper triangular.
pub fn solve_rows(
    exec: &Exec,
    x: ArrayViewMut2<f64>,
    l: ArrayView2<f64>,
    upper: bool,
) -> Result<()> {
    let (rows, n) = x.dim();
    if rows <= LEAF && upper {
        solve(x, l, true);
        return Ok(());
    } else if rows <= LEAF {
        return solve_wide(exec, x, l);
    }
    let work = (rows * n) as f64 * n as f64 / if upper { 3.0 } else { 1.0 };
    let edge = |share: f64| if upper { 1.0 - (1.0 - share).cbrt() } else { share };
    exec.map(work, bands(x, edge), |(top, band)| {
        let skip = if upper { top } else { 0 };
        solve(band.split_at(COLUMNS, skip).1, l.slice(s![skip.., skip..]), upper);
        Ok(())
    })?;
    Ok(())
}

/// Adds `scale * a * a'` to the lower triangle of `c`. With `upper`, `a` is upper triangular.
pub fn add_square(
    exec: &Exec,
    c: ArrayViewMut2<f64>,
    scale: f64,
    a: ArrayView2<f64>,
    upper: bool,
) -> Result<()> {
    let (n, depth) = a.dim();
    if n <= LEAF {
        product(c, scale, a, a, Shape { lower: true, upper });
        return Ok(());
    }
    let work = (n * n) as f64 * depth as f64 / if upper { 3.0 } else { 1.0 };
    // Row i costs i, or with `upper` i (n - i), whose integral is a cubic.
    let edge = |share: f64| {
        if upper { 0.5 - ((1.0 - 2.0 * share).asin() / 3.0).sin() } else { share.sqrt() }
    };
    exec.map(work, bands(c, edge), |(top, band)| {
        let (bottom, skip) = (top + band.nrows(), if upper { top } else { 0 });
        let (earlier, own) = a.slice(s![..bottom, skip..]).split_at(ROWS, top);
        let (rectangle, triangle) = band.split_at(COLUMNS, bottom).0.split_at(COLUMNS, top);
        if top > 0 {
            product(rectangle, scale, own, earlier, Shape { lower: false, upper });
        }
        product(triangle, scale, own, own, Shape { lower: true, upper });
        Ok(())
    })?;
    Ok(())
}

/// Overwrites the lower triangle with its Cholesky factor, given that its first `done` rows
/// already hold theirs. False if a pivot is not positive.
pub fn cholesky(exec: &Exec, mut a: ArrayViewMut2<f64>, done: usize) -> Result<bool> {
    let n = a.nrows();
    if done == 0 && n <= LEAF {
        return Ok(leaf::cholesky(a));
    }
    let h = if done == 0 { half(n) } else { done };
    let (mut first, mut below, mut last) =
        a.multi_slice_mut((s![..h, ..h], s![h.., ..h], s![h.., h..]));
    if done == 0 && !cholesky(exec, first.view_mut(), 0)? {
        return Ok(false);
    }
    solve_rows(exec, below.view_mut(), first.view(), false)?;
    add_square(exec, last.view_mut(), -1.0, below.view(), false)?;
    cholesky(exec, last, 0)
}
