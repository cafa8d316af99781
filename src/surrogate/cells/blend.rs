//! Predictions as a weighted mean of the means, and of the variances, of the cells near a point.

use super::Cells;
use super::solution::Patch;
use crate::data::zeros;
use crate::error::Result;
use crate::gp::vecchia::Near;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::try_zeros;
use crate::surrogate::{Block, Gradients, Surrogate};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use std::collections::BTreeMap;
use std::convert::Infallible;

/// Points that are walked through the tree between two polls.
const POLLED: usize = 4096;

/// Some points, sorted into the cells that they are near.
pub struct Sorted {
    /// Those cells, in rising order.
    pub cells: Vec<usize>,
    /// For each, the rows of its points, in rising order.
    pub rows: Vec<Vec<u32>>,
}

/// Some rows of a table.
pub fn select(points: ArrayView2<f64>, rows: &[u32]) -> Result<Array2<f64>> {
    let mut selected = zeros(rows.len(), points.ncols())?;
    for (mut to, &row) in selected.rows_mut().into_iter().zip(rows) {
        to.assign(&points.row(row as usize));
    }
    Ok(selected)
}

/// One cell's means or sds at its points, and their gradients if those are wanted.
struct Results {
    values: Vec<f64>,
    gradients: Option<Array2<f64>>,
}

impl Cells {
    fn each_near(&self, x: ArrayView1<f64>, mut visit: impl FnMut(Near)) {
        let Ok(()) = self.bands.near::<Infallible>(&self.tree, x, |near| {
            visit(near);
            Ok(())
        });
    }

    /// The blend at a point of some value, given each cell's own.
    pub(super) fn blend_at<E>(
        &self,
        x: ArrayView1<f64>,
        of_cell: impl Fn(usize) -> std::result::Result<f64, E>,
    ) -> std::result::Result<f64, E> {
        let (mut sum, mut total) = (0.0, 0.0);
        self.bands.near(&self.tree, x, |near| {
            let value = of_cell(near.leaf)?;
            let weight = near.weight(self.surroundings(near.leaf).radius, &mut []);
            (sum, total) = (sum + weight * value, total + weight);
            Ok(())
        })?;
        Ok(sum / total)
    }

    /// Sorts points into the cells that they are near.
    pub(super) fn sort(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Sorted> {
        let mut by_cell = BTreeMap::<usize, Vec<u32>>::new();
        for rows in blocks(points.nrows(), POLLED) {
            exec.poll()?;
            for i in rows {
                self.each_near(points.row(i), |near| {
                    by_cell.entry(near.leaf).or_default().push(i as u32)
                });
            }
        }
        let (cells, rows) = by_cell.into_iter().unzip();
        Ok(Sorted { cells, rows })
    }

    /// Shows `visit` the cells near a sorted point: the place of each among
    /// the cells, that of the point among its rows, and its weight before the weights are scaled to
    /// sum to 1. `slopes` is room for the gradient of that weight, or empty.
    pub(super) fn weigh(
        &self,
        (sorted, points): (&Sorted, ArrayView2<f64>),
        row: usize,
        slopes: &mut [f64],
        mut visit: impl FnMut((usize, usize), f64, &[f64]),
    ) {
        self.each_near(points.row(row), |near| {
            let cell = sorted.cells.partition_point(|&cell| cell < near.leaf);
            let place = sorted.rows[cell].partition_point(|&other| (other as usize) < row);
            slopes.fill(0.0);
            let radius = self.surroundings(near.leaf).radius;
            visit((cell, place), near.weight(radius, slopes), slopes);
        });
    }

    /// Writes whichever results of a block have a place.
    pub(super) fn predict(&self, exec: &Exec, include_noise: bool, all: Block) -> Result<()> {
        /// Results that are held at a time. Each cell is visited once for all of them.
        const HELD: usize = 1 << 22;
        let Gradients { mean, sd } = &all.gradients;
        let slopes = [mean.is_some(), sd.is_some()];
        let width = 2 + all.points.ncols() * slopes.iter().filter(|&&wanted| wanted).count();
        let (uncertain, each) = (all.is_uncertain(), self.work(all.is_uncertain()));
        exec.plan((1.0 + self.cutting.blend) * each * all.points.nrows() as f64);
        for block in all.pieces(HELD.div_ceil(width)) {
            let (points, sorted) = (block.points, self.sort(exec, block.points)?);
            let work = (&sorted.cells[..], each * points.nrows() as f64);
            let results = self.visit(exec, work, uncertain, |cell, patch| {
                self.results(exec, (&patch, include_noise), (points, &sorted.rows[cell]), slopes)
            })?;
            self.write_blend(exec, (&sorted, &results), block)?;
        }
        Ok(())
    }

    /// A model's means at some rows of the points, and its sds if it has its factor. `slopes` says
    /// which of the two have gradients.
    fn results(
        &self,
        exec: &Exec,
        (patch, include_noise): (&Patch, bool),
        (points, rows): (ArrayView2<f64>, &[u32]),
        slopes: [bool; 2],
    ) -> Result<[Results; 2]> {
        /// Points that are copied out at a time.
        const COPIED: usize = 4096;
        let room = |count, slopes: bool| -> Result<Results> {
            let gradients = slopes.then(|| zeros(count, points.ncols())).transpose()?;
            Ok(Results { values: try_zeros(count, 1)?, gradients })
        };
        let uncertain = patch.factored.is_some();
        let mut all =
            [room(rows.len(), slopes[0])?, room(usize::from(uncertain) * rows.len(), slopes[1])?];
        for part in blocks(rows.len(), COPIED) {
            let points = select(points, &rows[part.clone()])?;
            let [(mean, of_mean), (sd, of_sd)] =
                all.each_mut().map(|Results { values, gradients }| {
                    let gradients =
                        gradients.as_mut().map(|all| all.slice_mut(s![part.clone(), ..]));
                    (values.get_mut(part.clone()), gradients)
                });
            let gradients = Gradients { mean: of_mean, sd: of_sd };
            let block = Block { points: points.view(), mean, sd, gradients };
            patch.predict(exec, self, include_noise, block)?;
        }
        Ok(all)
    }

    /// Blends each point's results in the order in which its cells are met, as [`Self::blend_at`]
    /// does, so that the two give the same bits.
    fn write_blend(
        &self,
        exec: &Exec,
        (sorted, results): (&Sorted, &[[Results; 2]]),
        Block { points, mean, sd, gradients }: Block,
    ) -> Result<()> {
        let outs = [(mean, gradients.mean), (sd, gradients.sd)];
        for (which, (mut out, mut gradients)) in outs.into_iter().enumerate() {
            if out.is_none() && gradients.is_none() {
                continue;
            }
            // It is the square of an sd that is blended.
            let is_sd = which == 1;
            let inputs = gradients.as_ref().map_or(0, |all| all.len_of(Axis(1)));
            let [mut slopes, mut of_sum, mut of_total] = [(); 3].map(|()| vec![0.0; inputs]);
            for i in 0..points.nrows() {
                if i % POLLED == 0 {
                    exec.poll()?;
                }
                let (mut sum, mut total) = (0.0, 0.0);
                of_sum.fill(0.0);
                of_total.fill(0.0);
                self.weigh((sorted, points), i, &mut slopes, |(cell, place), weight, slopes| {
                    let Results { values, gradients } = &results[cell][which];
                    let own = values[place];
                    let (value, chain) = if is_sd { (own * own, 2.0 * own) } else { (own, 1.0) };
                    (sum, total) = (sum + weight * value, total + weight);
                    for (k, own) in gradients.iter().flat_map(|all| all.row(place)).enumerate() {
                        of_sum[k] += slopes[k] * value + weight * chain * own;
                        of_total[k] += slopes[k];
                    }
                });
                let blend = sum / total;
                let (value, chain) =
                    if is_sd { (blend.sqrt(), 2.0 * blend.sqrt()) } else { (blend, 1.0) };
                if let Some(out) = &mut out {
                    out[i] = value;
                }
                for (k, out) in gradients.iter_mut().flat_map(|all| all.row_mut(i)).enumerate() {
                    *out = if chain > 0.0 {
                        (of_sum[k] - blend * of_total[k]) / total / chain
                    } else {
                        0.0
                    };
                }
            }
        }
        Ok(())
    }
}
