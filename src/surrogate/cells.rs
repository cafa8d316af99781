//! Prediction from many runs: space is cut into cells, and each has a kriging model of its own.
//!
//! A cell's model is conditioned on the sites inside it and those nearest to it. It is made when a
//! point first falls there. Its weights are kept for good, and its factor while there is room.

use super::predict::{Average, Block};
use super::{Gradients, Member, Noise, Observed};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::trend::Trend;
use crate::gp::vecchia::{Neighbourhood, Tree};
use crate::gp::{Exact, Factored, Hyper, Problem};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::{Matrix, try_zeros};
use lru::LruCache;
use ndarray::{ArrayView2, ArrayViewMut2};
use once_cell::sync::OnceCell;
use std::slice;
use std::sync::{Arc, Mutex};

/// The bytes of factors that a model keeps, over all its outputs.
const KEPT_BYTES: usize = 300_000_000;

/// How a member predicts from many runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Locality {
    /// The sites that each cell is conditioned on, its own among them.
    pub neighbours: usize,
    /// Whether each cell scales its variance to the errors of leaving out its own sites.
    pub calibrated: bool,
}

/// All that is kept for good of a cell's model.
#[derive(Debug)]
struct Solution {
    sites: Vec<usize>,
    trend: Trend,
    weights: Vec<f64>,
    /// What the process variance and the noise variance are multiplied by.
    scales: (f64, f64),
}

/// A cell's model, ready to predict.
#[derive(Debug)]
struct Patch {
    neighbourhood: Neighbourhood,
    member: Member,
}

impl Patch {
    fn problem<'a>(&'a self, observed: &'a Observed) -> Problem<'a> {
        self.neighbourhood.problem(observed.problem(&self.member.posterior.trend))
    }
}

/// The cells of one member, which are the leaves of a tree.
#[derive(Debug)]
pub struct Cells {
    /// Their size and calibration.
    pub locality: Locality,
    /// The sites that each cell predicts from: as many as are asked for, if there are so many.
    pub neighbours: usize,
    tree: Tree,
    /// A place for each node of the tree.
    solutions: Vec<OnceCell<Box<Solution>>>,
    recent: Mutex<LruCache<usize, Arc<Patch>>>,
    /// The most patches in `recent`.
    room: usize,
}

impl Cells {
    /// Cuts space into cells in the coordinates of a kernel.
    pub fn new(
        exec: &Exec,
        observed: &Observed,
        hyper: &Hyper,
        locality: Locality,
    ) -> Result<Self> {
        let (runs, n) = (&observed.runs, observed.pooled.len());
        let m = locality.neighbours.min(n);
        // Two thirds of the neighbours are a margin, so that no point lies at the edge of its data.
        let tree = Tree::new(exec, runs, &hyper.kernel, if m == n { n } else { m.div_ceil(3) })?;
        let solutions = (0..tree.node_count()).map(|_| OnceCell::new()).collect();
        let placed = 8 * hyper.kernel.parts.len() * (runs.inputs.len() + 4);
        let room = KEPT_BYTES / runs.outputs.len() / (size_of::<f64>() * m * (m + placed));
        Ok(Self {
            locality,
            neighbours: m,
            tree,
            solutions,
            recent: Mutex::new(LruCache::unbounded()),
            room,
        })
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.tree.node_count().div_ceil(2)
    }
}

/// A member with cells, and the runs that it is conditioned on.
#[derive(Clone, Copy)]
pub(super) struct Patchwork<'a> {
    pub observed: &'a Observed,
    pub member: &'a Member,
    pub cells: &'a Cells,
}

/// A site's leave-one-out error and variance over sigma^2, and its cell's [`Solution::scales`].
type LeftOut = ((f64, f64), (f64, f64));

impl Patchwork<'_> {
    fn whole(&self) -> Problem<'_> {
        self.observed.problem(&self.member.posterior.trend)
    }

    /// The operations in conditioning one cell.
    fn cell_work(&self) -> f64 {
        let m = self.cells.neighbours as f64;
        m * m * (m / 3.0 + self.member.posterior.hyper.kernel.work() / 2.0) + 1e4
    }

    /// The mean square of the standardised errors of leaving out each of a cell's own sites. A few
    /// imagined errors of 1 steady it in small cells.
    fn calibrate(
        &self,
        neighbourhood: &Neighbourhood,
        hyper: &Hyper,
        left_out: &[(f64, f64)],
    ) -> f64 {
        const IMAGINED: f64 = 2.0;
        let own = left_out.iter().zip(&neighbourhood.pooled[neighbourhood.own.clone()]);
        let squares = own.map(|(&(error, variance), site)| {
            // A variance far under the floor is lost in rounding.
            let spread = (variance + hyper.nugget * site.noise).max(0.01 * hyper.floor);
            error * error / (self.member.variance * spread)
        });
        let (sum, count) = squares
            .filter(|square| square.is_finite())
            .fold((IMAGINED, IMAGINED), |(sum, count), square| (sum + square, count + 1.0));
        sum / count
    }

    /// Conditions on the sites around a cell.
    fn solve(&self, exec: &Exec, cell: usize) -> Result<(Solution, Neighbourhood, Exact)> {
        let Cells { locality, tree, .. } = self.cells;
        let (own, inside) = (tree.sites(cell), tree.places(cell));
        let mut sites = tree
            .nearest(cell, self.cells.neighbours - own.len(), |_, place| !inside.contains(&place));
        sites.extend(own);
        let neighbourhood = Neighbourhood::new(&self.whole(), &sites, own.len())?;

        // The terms that these sites cannot settle keep the coefficients of the whole fit.
        let mut trend = self.member.posterior.trend.clone();
        if sites.len() < self.observed.pooled.len() {
            trend.estimated.truncate(sites.len() / 4);
            trend.drop_aliased(neighbourhood.table.view())?;
        }
        let problem = neighbourhood.problem(self.observed.problem(&trend));
        // `Exact::condition` may factorise twice, to drop a floor that does no harm.
        let (hyper, unsolved) = (self.member.posterior.hyper.clone(), Matrix::zeros(0, 1)?);
        let mut posterior = Exact::restore(problem.sites(), hyper, trend.clone(), unsolved)?;
        let Factored { cholesky, gls } = posterior.factored(exec, &problem)?;
        (posterior.weights, posterior.trend) = (gls.weights(cholesky)?, gls.fitted(&trend));
        let mut scale = 1.0;
        if locality.calibrated {
            let left_out = posterior.leave_out_from(exec, &problem, neighbourhood.own.start)?;
            scale = self.calibrate(&neighbourhood, &posterior.hyper, &left_out);
        }
        let solution = Solution {
            sites,
            trend: posterior.trend.clone(),
            weights: posterior.weights.column(0).to_vec(),
            scales: (
                scale,
                if matches!(self.observed.noise, Noise::Known(_)) { 1.0 } else { scale },
            ),
        };
        Ok((solution, neighbourhood, posterior))
    }

    /// A cell's model without its factor.
    fn restore(&self, cell: usize, solution: &Solution) -> Result<(Neighbourhood, Exact)> {
        let Solution { sites, trend, weights, .. } = solution;
        let neighbourhood =
            Neighbourhood::new(&self.whole(), sites, self.cells.tree.places(cell).len())?;
        let hyper = self.member.posterior.hyper.clone();
        let weights = Matrix::from_fn(sites.len(), 1, |i, _| weights[i])?;
        let posterior = Exact::restore(neighbourhood.table.view(), hyper, trend.clone(), weights)?;
        Ok((neighbourhood, posterior))
    }

    /// A cell's model. However much of it was kept, it predicts the same bits.
    fn patch(&self, exec: &Exec, cell: usize) -> Result<Arc<Patch>> {
        let recent = || self.cells.recent.lock().expect("no panic under this lock");
        if let Some(patch) = recent().get(&cell) {
            return Ok(patch.clone());
        }
        let mut fresh = None;
        let solution = self.cells.solutions[cell].get_or_try_init(|| {
            let (solution, neighbourhood, posterior) = self.solve(exec, cell)?;
            fresh = Some((neighbourhood, posterior));
            Ok(Box::new(solution))
        })?;
        let (neighbourhood, posterior) = fresh.map_or_else(|| self.restore(cell, solution), Ok)?;
        let variance = solution.scales.0 * self.member.variance;
        let noise = solution.scales.1 * self.member.noise;
        let member = Member { variance, noise, posterior, cells: None, ..*self.member };
        let (patch, mut recent) = (Arc::new(Patch { neighbourhood, member }), recent());
        recent.put(cell, patch.clone());
        if recent.len() > self.cells.room {
            recent.pop_lru();
        }
        Ok(patch)
    }

    /// Writes the results at each point from the model of its cell.
    pub fn predict(&self, exec: &Exec, include_noise: bool, all: Block) -> Result<()> {
        /// Points that are sorted into their cells at a time.
        const SORTED: usize = 1 << 21;
        /// Points of one cell that are copied out at a time.
        const COPIED: usize = 4096;
        let (uncertain, m) = (all.is_uncertain(), self.cells.neighbours);
        let each = Average { observed: self.observed, members: slice::from_ref(self.member) }
            .work(m, uncertain);
        exec.plan(each * all.points.nrows() as f64);
        for block in all.pieces(SORTED) {
            let points = block.points;
            let mut located: Vec<[u32; 2]> = try_zeros(points.nrows(), 1)?;
            for (i, x) in points.rows().into_iter().enumerate() {
                located[i] = [self.cells.tree.leaf(x) as u32, i as u32];
            }
            located.sort_unstable();
            let mut groups: Vec<(f64, &[[u32; 2]])> = Vec::new();
            for group in located.chunk_by(|a, b| a[0] == b[0]) {
                let cell = group[0][0] as usize;
                let ready =
                    self.cells.recent.lock().expect("no panic under this lock").contains(&cell)
                        || (!uncertain && self.cells.solutions[cell].get().is_some());
                groups.push((if ready { 0.0 } else { self.cell_work() }, group));
            }
            // The cells that are ready go first, before others take their room.
            groups.sort_by(|a, b| a.0.total_cmp(&b.0));
            let setup: f64 = groups.iter().map(|group| group.0).sum();
            exec.plan(setup);
            let block = Mutex::new(block);
            exec.map(setup + each * points.nrows() as f64, groups, |(setup, group)| {
                let patch = self.patch(exec, group[0][0] as usize)?;
                let factorize =
                    || patch.member.posterior.factored(exec, &patch.problem(self.observed));
                let factored = uncertain.then(factorize).transpose()?;
                exec.advance(setup)?;
                let average =
                    Average { observed: self.observed, members: slice::from_ref(&patch.member) };
                blocks(group.len(), COPIED).try_for_each(|part| {
                    let rows: Vec<usize> =
                        group[part].iter().map(|&[_, row]| row as usize).collect();
                    predict_rows(points, &rows, &block, |own| {
                        average.predict(exec, factored.as_slice(), include_noise, own)
                    })
                })
            })?;
        }
        Ok(())
    }

    /// Each site as its cell predicts it from the cell's other neighbours.
    pub fn leave_one_out(&self, exec: &Exec) -> Result<Vec<LeftOut>> {
        let (tree, work) = (&self.cells.tree, self.cell_work() * self.cells.count() as f64);
        exec.plan(work);
        let cells = tree.cover(0);
        let by_cell = exec.map(work, &cells, |&cell| {
            let patch = self.patch(exec, cell)?;
            exec.advance(self.cell_work())?;
            let (problem, first) = (patch.problem(self.observed), patch.neighbourhood.own.start);
            patch.member.posterior.leave_out_from(exec, &problem, first)
        })?;
        let mut by_site: Vec<LeftOut> = vec![Default::default(); self.observed.pooled.len()];
        for (&cell, left_out) in cells.iter().zip(by_cell) {
            let scales = self.cells.solutions[cell].get().expect("it has been solved").scales;
            tree.sites(cell)
                .iter()
                .zip(left_out)
                .for_each(|(&site, own)| by_site[site] = (own, scales));
        }
        Ok(by_site)
    }
}

/// Has `predict` work on a copy of some rows of a block, and copies its results back.
fn predict_rows(
    points: ArrayView2<f64>,
    rows: &[usize],
    block: &Mutex<Block>,
    predict: impl FnOnce(Block) -> Result<()>,
) -> Result<()> {
    let block = || block.lock().expect("no panic under this lock");
    let (count, points) = (rows.len(), points.select(ndarray::Axis(0), rows));
    let (wants_values, wants_gradients) = {
        let Block { mean, sd, gradients, .. } = &*block();
        ([mean.is_some(), sd.is_some()], [gradients.mean.is_some(), gradients.sd.is_some()])
    };
    let mut values = wants_values.map(|wanted| wanted.then(|| vec![0.0; count]));
    let [mean, sd] =
        wants_gradients.map(|wanted| wanted.then(|| zeros(count, points.ncols())).transpose());
    let mut slopes = [mean?, sd?];
    let [mean, sd] = slopes.each_mut().map(|own| own.as_mut().map(|own| own.view_mut()));
    let gradients = Gradients { mean, sd };
    let [mean, sd] = values.each_mut().map(Option::as_deref_mut);
    predict(Block { points: points.view(), mean, sd, gradients })?;

    let Block { mean, sd, gradients, .. } = &mut *block();
    for (out, own) in [mean, sd].into_iter().flatten().zip(values.iter().flatten()) {
        rows.iter().zip(own).for_each(|(&row, &value)| out[row] = value);
    }
    let outs: [&mut Option<ArrayViewMut2<f64>>; 2] = [&mut gradients.mean, &mut gradients.sd];
    for (out, own) in outs.into_iter().flatten().zip(slopes.iter().flatten()) {
        rows.iter().zip(own.rows()).for_each(|(&row, slope)| out.row_mut(row).assign(&slope));
    }
    Ok(())
}
