//! The covariance of the cells' function among points.
//!
//! The error at a point is a sum of independent terms: the posterior error of each cell near it,
//! and that of the root's model, which has as many sites as a cell but from all over. Each is
//! scaled by a continuous function of the point, so the covariance is continuous and positive
//! semidefinite, and the scales are such that the variance is the predicted one.
//!
//! Where a cell's variance is far under the root's, its own sites have settled all but local detail,
//! which other cells do not share. Where the two are alike, the cell is in doubt over what any so
//! many sites leave in doubt, and that is common to all cells. So if q is the smaller of the two
//! over the larger, the cell keeps 1 - q of its sd, and the root's term makes up the variance.

use super::blend::{Sorted, select};
use super::solution::Patch;
use super::{Cells, ROOT};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::Whitened;
use crate::gp::kernel::{Batch, Correlations, Kernel};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::{Matrix, padded, try_zeros};
use crate::numeric::simd::add_scaled;
use crate::surrogate::{Block, Joint, Sums, Surrogate};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use std::ops::Range;

/// Points, sorted into cells, with each one's weight in each of its cells.
struct Shares {
    sorted: Sorted,
    weights: Vec<Vec<f64>>,
    /// The operations in the variances of all the points in their cells.
    work: f64,
}

impl Shares {
    fn new(exec: &Exec, cells: &Cells, points: ArrayView2<f64>) -> Result<Self> {
        let sorted = cells.sort(exec, points)?;
        // Any search for a cell's sites is made here, on all the threads.
        let work = cells.work(true) * sorted.rows.iter().map(Vec::len).sum::<usize>() as f64;
        exec.map(work, &sorted.cells, |&cell| Ok(cells.surroundings(cell)))?;
        let mut weights: Vec<Vec<f64>> =
            sorted.rows.iter().map(|rows| vec![0.0; rows.len()]).collect();
        let mut near = Vec::new();
        for i in 0..points.nrows() {
            cells.weigh((&sorted, points), i, &mut [], |place, weight, _| {
                near.push((place, weight))
            });
            let total: f64 = near.iter().map(|(_, weight)| weight).sum();
            near.drain(..)
                .for_each(|((cell, place), weight)| weights[cell][place] = weight / total);
        }
        exec.plan(work + cells.work(true) * points.nrows() as f64);
        Ok(Self { sorted, weights, work })
    }

    /// The scale of a cell's term at each of its points, and what it leaves to the square of the
    /// root's scale. It is given its sigma^2, and its variances and the root's over sigma^2.
    fn split(&self, cell: usize, sigma2: f64, own: &[f64], root: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let at_point = |((&row, weight), &own): ((&u32, &f64), &f64)| {
            let (root, share) = (root[row as usize], weight * sigma2);
            if own.min(root) <= 0.0 {
                return (if own > 0.0 { share.sqrt() } else { 0.0 }, 0.0);
            }
            let q = own.min(root) / own.max(root);
            (share.sqrt() * (1.0 - q), share * q * (2.0 - q) * own / root)
        };
        self.sorted.rows[cell].iter().zip(&self.weights[cell]).zip(own).map(at_point).unzip()
    }

    /// For each of `count` points, the sum over its cells of some values.
    fn gather<'a>(&self, count: usize, values: impl Iterator<Item = &'a Vec<f64>>) -> Vec<f64> {
        let mut sums = vec![0.0; count];
        for (rows, values) in self.sorted.rows.iter().zip(values) {
            rows.iter().zip(values).for_each(|(&row, value)| sums[row as usize] += value);
        }
        sums
    }
}

/// The places of the rows that lie in a range.
fn within(rows: &[u32], range: &Range<usize>) -> Range<usize> {
    let place = |end| rows.partition_point(|&row| (row as usize) < end);
    place(range.start)..place(range.end)
}

/// One model's posterior error at some of the points, times a scale at each.
struct Term {
    rows: Vec<u32>,
    points: Array2<f64>,
    scales: Vec<f64>,
    /// The model's variances over sigma^2.
    variances: Vec<f64>,
    /// What is added to the prior: each matrix times its transpose, times its sign.
    corrections: [(f64, Matrix); 2],
}

impl Term {
    /// A term that has no scales yet.
    fn new(exec: &Exec, patch: &Patch, all: ArrayView2<f64>, rows: Vec<u32>) -> Result<Self> {
        let (points, mut variances) = (select(all, &rows)?, vec![0.0; rows.len()]);
        let mut whitened = Whitened::new(&patch.member.posterior, patch.factor(), rows.len())?;
        whitened.set(exec, &mut Batch::new(points.view()), &mut variances)?;
        whitened.variances(&mut variances);
        exec.advance((rows.len() * patch.member.posterior.weights.rows().pow(2)) as f64)?;
        let corrections = whitened.into_corrections();
        Ok(Self { rows, points, scales: Vec::new(), variances, corrections })
    }

    /// Adds its covariance between two ranges of all the points, but for the first `skipped` rows.
    /// `prior` holds those of its points that are in the first range.
    fn add(
        &self,
        prior: &Correlations,
        (rows, columns): (&Range<usize>, &Range<usize>),
        skipped: usize,
        mut out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let (mut own, others) = (within(&self.rows, rows), within(&self.rows, columns));
        let (first, mut values) = (own.start, Matrix::zeros(own.len(), others.len())?);
        for (column, j) in others.clone().enumerate() {
            prior.at_point(self.points.row(j), values.vectors_mut(column));
        }
        own.start = within(&self.rows, &(rows.start + skipped..rows.end)).start;
        let mut values = values.view_mut().slice_move(s![own.start - first.., ..]);
        for (sign, matrix) in &self.corrections {
            let [a, b] = [&own, &others].map(|part| matrix.view().slice_move(s![part.clone(), ..]));
            add_product(values.view_mut(), *sign, a, b.t());
        }
        for (j, values) in others.zip(values.columns()) {
            let mut out = out.column_mut(self.rows[j] as usize - columns.start);
            for (i, value) in own.clone().zip(values) {
                out[self.rows[i] as usize - rows.start] += self.scales[i] * self.scales[j] * value;
            }
        }
        Ok(())
    }
}

/// Points, with all that their covariance takes.
pub struct Terms<'a> {
    kernel: &'a Kernel,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// The cells' terms, and then the root's.
    terms: Vec<Term>,
}

impl<'a> Terms<'a> {
    /// Whitens the points against the sites of their cells and of the root.
    pub fn new(exec: &Exec, cells: &'a Cells, points: ArrayView2<f64>) -> Result<Self> {
        let (count, shares) = (points.nrows(), Shares::new(exec, cells, points)?);
        let of_root = |_, patch| Term::new(exec, &patch, points, (0..count as u32).collect());
        let mut root = cells.visit(exec, (&[ROOT], 0.0), true, of_root)?.remove(0);
        let Sorted { cells: near, rows } = &shares.sorted;
        let parts = cells.visit(exec, (near, shares.work), true, |cell, patch| {
            let term = Term::new(exec, &patch, points, rows[cell].clone())?;
            let sigma2 = patch.member.estimates.variance();
            let (scales, left) = shares.split(cell, sigma2, &term.variances, &root.variances);
            Ok((Term { scales, ..term }, left))
        })?;
        let (mut terms, left): (Vec<Term>, Vec<Vec<f64>>) = parts.into_iter().unzip();
        root.scales = shares.gather(count, left.iter()).into_iter().map(f64::sqrt).collect();
        terms.push(root);
        let mut variances = vec![0.0; count];
        for term in &terms {
            for ((&row, scale), variance) in term.rows.iter().zip(&term.scales).zip(&term.variances)
            {
                variances[row as usize] += scale * scale * variance;
            }
        }
        let means = (cells as &dyn Surrogate).means(exec, points)?;
        Ok(Self { kernel: &cells.hyper.kernel, means, variances, terms })
    }

    /// Writes the covariance between two ranges of the points. If `lower` the two are the same,
    /// and most of what lies above the diagonal is left out.
    fn write(
        &self,
        exec: &Exec,
        (rows, columns): (Range<usize>, Range<usize>),
        lower: bool,
        mut out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        const BLOCK: usize = 128;
        let mut priors = Vec::new();
        let mut work = 0.0;
        for term in &self.terms {
            let (own, others) = (within(&term.rows, &rows), within(&term.rows, &columns));
            if !own.is_empty() && !others.is_empty() {
                let depth = 2 * term.corrections[0].1.cols();
                work += (own.len() * others.len()) as f64 * (depth as f64 + self.kernel.work());
                priors
                    .push((term, Correlations::new(self.kernel, term.points.slice(s![own, ..]))?));
            }
        }
        let bands = blocks(columns.len(), BLOCK).zip(out.axis_chunks_iter_mut(Axis(1), BLOCK));
        exec.map(work, bands, |(band, mut out)| {
            let skipped = if lower { band.start } else { 0 };
            let band = columns.start + band.start..columns.start + band.end;
            let add = |(term, prior): &(&Term, _)| {
                term.add(prior, (&rows, &band), skipped, out.view_mut())
            };
            priors.iter().try_for_each(add)
        })?;
        Ok(())
    }
}

impl Joint for Terms<'_> {
    fn means(&self) -> &[f64] {
        &self.means
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn prior_variance(&self) -> f64 {
        let scales = self.terms.iter().flat_map(|term| &term.scales);
        self.kernel.at_zero() * scales.fold(0.0, |most, scale| f64::max(most, scale * scale))
    }

    fn covariance(&self, exec: &Exec) -> Result<Matrix> {
        let count = self.means.len();
        let mut covariance = Matrix::zeros(padded(count), padded(count))?;
        let out = covariance.view_mut().slice_move(s![..count, ..count]);
        self.write(exec, (0..count, 0..count), true, out)?;
        Ok(covariance)
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        let mut covariance = Matrix::zeros(rows.len(), columns.len())?;
        self.write(exec, (rows, columns), false, covariance.view_mut())?;
        Ok(covariance)
    }
}

/// The variances of the sums of each set. Each cell is visited once for all the sets.
pub fn sum_variances(exec: &Exec, cells: &Cells, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
    let count = sets.iter().map(|(points, _)| points.nrows()).sum();
    let (mut points, mut ranges) = (zeros(count, cells.observed.layout.inputs.len())?, Vec::new());
    for (own, _) in sets {
        let start = ranges.last().map_or(0, |last: &Range<usize>| last.end);
        ranges.push(start..start + own.nrows());
        points.slice_mut(s![start..start + own.nrows(), ..]).assign(own);
    }
    // A model's variances over sigma^2.
    let variances = |patch: &Patch, points: ArrayView2<f64>| -> Result<Vec<f64>> {
        let (mut sds, sigma2) = (try_zeros(points.nrows(), 1)?, patch.member.estimates.variance());
        patch.predict(
            exec,
            cells,
            false,
            Block { sd: Some(&mut sds), ..Block::at(points.view()) },
        )?;
        Ok(sds.into_iter().map(|sd| if sigma2 > 0.0 { sd * sd / sigma2 } else { 0.0 }).collect())
    };
    // What a term adds to the variances of each set in which it has points.
    let of_term = |patch: &Patch, (rows, points): (&[u32], ArrayView2<f64>), scales: &[f64]| {
        let places = ranges.iter().map(|range| within(rows, range)).enumerate();
        let work = 2.0 * cells.work(false) * rows.len() as f64;
        exec.map(work, places.filter(|(_, own)| !own.is_empty()), |(set, own)| {
            let (all, posterior) = (sets[set].1, &patch.member.posterior);
            let weights = Matrix::from_fn(own.len(), all.cols(), |i, c| {
                scales[own.start + i] * all[(rows[own.start + i] as usize - ranges[set].start, c)]
            })?;
            let sums = posterior.weighted_sums(exec, points.slice(s![own, ..]), &weights)?;
            let moments = posterior.functional_moments(exec, patch.factor(), &sums)?;
            Ok((set, Vec::from_iter(moments.into_iter().map(|(_, variance)| variance))))
        })
    };

    let shares = Shares::new(exec, cells, points.view())?;
    let root = cells.visit(exec, (&[ROOT], 0.0), true, |_, patch| Ok(patch))?.remove(0);
    let (of_root, Sorted { cells: near, rows }) =
        (variances(&root, points.view())?, &shares.sorted);
    let parts = cells.visit(exec, (near, shares.work), true, |cell, patch| {
        let (own, sigma2) =
            (select(points.view(), &rows[cell])?, patch.member.estimates.variance());
        let (scales, left) = shares.split(cell, sigma2, &variances(&patch, own.view())?, &of_root);
        Ok((of_term(&patch, (&rows[cell], own.view()), &scales)?, left))
    })?;
    let (mut terms, left): (Vec<_>, Vec<Vec<f64>>) = parts.into_iter().unzip();
    let scales = Vec::from_iter(shares.gather(count, left.iter()).into_iter().map(f64::sqrt));
    terms.push(of_term(&root, (&Vec::from_iter(0..count as u32), points.view()), &scales)?);
    let mut totals = Vec::from_iter(sets.iter().map(|(_, weights)| vec![0.0; weights.cols()]));
    terms.iter().flatten().for_each(|(set, own)| add_scaled(&mut totals[*set], 1.0, own));
    Ok(totals)
}
