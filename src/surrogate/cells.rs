//! Prediction from many runs: space is cut into cells, and each has a kriging model of its own.
//!
//! A cell's model is conditioned on the sites inside it and those nearest to it. It is made when a
//! point first falls there. Its weights are kept for good, and its factor while there is room.

use super::average::{Average, left_out_run, point_work};
use super::calibration::variance_shown;
use super::{Block, Estimates, Family, Gradients, Joint, Kind, Member, Process, Surrogate};
use crate::data::zeros;
use crate::error::{Error, Result, error};
use crate::gp::likelihood::{Direction, Likelihood};
use crate::gp::noise::Noise;
use crate::gp::trend::Trend;
use crate::gp::vecchia::{Extent, Neighbourhood, Sample, Tree, VecchiaLikelihood};
use crate::gp::{Exact, Factored, Hyper, MAX_EXACT_SITES, Observed, Problem};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::{Matrix, try_zeros};
use lru::LruCache;
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2};
use once_cell::sync::OnceCell;
use std::slice;
use std::sync::{Arc, Mutex};

/// The bytes of factors that a model keeps, over all its outputs.
const KEPT_BYTES: usize = 300_000_000;

/// How a process predicts from many runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Locality {
    /// The sites that each cell is conditioned on, its own among them.
    pub neighbours: usize,
    /// The neighbours of each block of the likelihood, if the user chose them.
    pub block_neighbours: Option<usize>,
    /// The number of surrogates that share the room for factors.
    pub sharers: usize,
}

/// All that is kept for good of a cell's model.
#[derive(Debug)]
struct Solution {
    sites: Vec<usize>,
    trend: Trend,
    weights: Vec<f64>,
    /// The process, with its variances as this cell's own errors show them.
    estimates: Estimates,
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

/// The surrogate of many runs: one process, and cells that are the leaves of a tree.
#[derive(Debug)]
pub struct Cells {
    observed: Observed,
    hyper: Hyper,
    trend: Trend,
    estimates: Estimates,
    /// The size of the cells.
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

fn no_joint() -> Error {
    error!(
        Unsupported,
        "a model with solver=vecchia cannot give covariances, sample paths or intervals for the \
         indices: use the sd at each point, or fit with solver=exact, which takes up to \
         {MAX_EXACT_SITES} distinct runs"
    )
}

impl Cells {
    /// Cuts space into cells in the coordinates of a process's kernel.
    pub fn new(
        exec: &Exec,
        observed: Observed,
        process: Process,
        locality: Locality,
    ) -> Result<Self> {
        let (layout, n, kernel) = (&observed.layout, observed.size(), &process.hyper.kernel);
        let m = locality.neighbours.min(n);
        // Two thirds of the neighbours are a margin, so that no point lies at the edge of its data.
        let tree = Tree::new(exec, layout, kernel, if m == n { n } else { m.div_ceil(3) })?;
        let placed = 8 * kernel.parts.len() * (layout.inputs.len() + 4);
        Ok(Self {
            hyper: process.hyper.clone(),
            trend: process.trend.clone(),
            estimates: process.estimates,
            locality,
            neighbours: m,
            solutions: (0..tree.node_count()).map(|_| OnceCell::new()).collect(),
            tree,
            recent: Mutex::new(LruCache::unbounded()),
            room: KEPT_BYTES / locality.sharers / (size_of::<f64>() * m * (m + placed)),
            observed,
        })
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.tree.node_count().div_ceil(2)
    }

    fn process(&self) -> Process<'_> {
        Process { hyper: &self.hyper, trend: &self.trend, estimates: self.estimates }
    }

    fn whole(&self) -> Problem<'_> {
        self.observed.problem(&self.trend)
    }

    /// The operations in conditioning one cell.
    fn cell_work(&self) -> f64 {
        let m = self.neighbours as f64;
        m * m * (m / 3.0 + self.hyper.kernel.work() / 2.0) + 1e4
    }

    /// The estimates, scaled to the errors of leaving out each of a cell's own sites.
    fn calibrate(&self, neighbourhood: &Neighbourhood, left_out: &[(f64, f64)]) -> Estimates {
        /// Errors of just the expected size, which steady a small cell.
        const IMAGINED: f64 = 2.0;
        let (mut estimates, own) =
            (self.estimates, &neighbourhood.pooled[neighbourhood.own.clone()]);
        let variance = estimates.variance();
        if variance > 0.0 {
            let factor =
                variance_shown(&self.hyper, own, left_out, (variance, IMAGINED)) / variance;
            estimates.widening *= factor;
            if !matches!(self.observed.assumed.noise, Noise::Known(_)) {
                estimates.noise *= factor;
            }
        }
        estimates
    }

    /// Conditions on the sites around a cell.
    fn solve(&self, exec: &Exec, cell: usize) -> Result<(Solution, Neighbourhood, Exact)> {
        let tree = &self.tree;
        let (own, inside) = (tree.sites(cell), tree.places(cell));
        let mut sites =
            tree.nearest(cell, self.neighbours - own.len(), |_, place| !inside.contains(&place));
        sites.extend(own);
        let neighbourhood = Neighbourhood::new(&self.whole(), &sites, own.len())?;

        // The terms that these sites cannot settle keep the coefficients of the whole fit.
        let mut trend = self.trend.clone();
        if sites.len() < self.observed.pooled.len() {
            trend.estimated.truncate(sites.len() / 4);
            trend.drop_aliased(exec, neighbourhood.table.view())?;
        }
        let problem = neighbourhood.problem(self.observed.problem(&trend));
        // `Exact::condition` may factorise twice, to drop a floor that does no harm.
        let (hyper, unsolved) = (self.hyper.clone(), Matrix::zeros(0, 1)?);
        let mut posterior = Exact::restore(problem.sites(), hyper, trend.clone(), unsolved)?;
        let Factored { cholesky, gls } = &*posterior.factored(exec, &problem)?;
        (posterior.weights, posterior.trend) = (gls.weights(cholesky)?, gls.fitted(&trend));
        let mut estimates = self.estimates;
        if estimates.family != Family::Textbook {
            let left_out = posterior.leave_out_from(exec, &problem, neighbourhood.own.start)?;
            estimates = self.calibrate(&neighbourhood, &left_out);
        }
        let (trend, weights) = (posterior.trend.clone(), posterior.weights.column(0).to_vec());
        let solution = Solution { sites, trend, weights, estimates };
        Ok((solution, neighbourhood, posterior))
    }

    /// A cell's model without its factor.
    fn restore(&self, cell: usize, solution: &Solution) -> Result<(Neighbourhood, Exact)> {
        let Solution { sites, trend, weights, .. } = solution;
        let neighbourhood = Neighbourhood::new(&self.whole(), sites, self.tree.places(cell).len())?;
        let hyper = self.hyper.clone();
        let weights = Matrix::from_fn(sites.len(), 1, |i, _| weights[i])?;
        let posterior = Exact::restore(neighbourhood.table.view(), hyper, trend.clone(), weights)?;
        Ok((neighbourhood, posterior))
    }

    /// A cell's model. However much of it was kept, it predicts the same bits.
    fn patch(&self, exec: &Exec, cell: usize) -> Result<Arc<Patch>> {
        let recent = || self.recent.lock().expect("no panic under this lock");
        if let Some(patch) = recent().get(&cell) {
            return Ok(patch.clone());
        }
        let mut fresh = None;
        let solution = self.solutions[cell].get_or_try_init(|| {
            let (solution, neighbourhood, posterior) = self.solve(exec, cell)?;
            fresh = Some((neighbourhood, posterior));
            Ok(Box::new(solution))
        })?;
        let (neighbourhood, posterior) = fresh.map_or_else(|| self.restore(cell, solution), Ok)?;
        let member = Member { estimates: solution.estimates, posterior };
        let (patch, mut recent) = (Arc::new(Patch { neighbourhood, member }), recent());
        recent.put(cell, patch.clone());
        if recent.len() > self.room {
            recent.pop_lru();
        }
        Ok(patch)
    }
}

impl Surrogate for Cells {
    fn observed(&self) -> &Observed {
        &self.observed
    }

    fn processes(&self) -> Vec<Process<'_>> {
        vec![self.process()]
    }

    fn kind(&self) -> Kind<'_> {
        Kind::Cells(self)
    }

    fn quick_mean(&self, _: ArrayView1<f64>) -> Option<f64> {
        None
    }

    /// Each point is predicted by the model of its cell.
    fn moments(&self, exec: &Exec, include_noise: bool, all: Block) -> Result<()> {
        /// Points that are sorted into their cells at a time.
        const SORTED: usize = 1 << 21;
        /// Points of one cell that are copied out at a time.
        const COPIED: usize = 4096;
        let uncertain = all.is_uncertain();
        let each = self.work(uncertain);
        exec.plan(each * all.points.nrows() as f64);
        for block in all.pieces(SORTED) {
            let points = block.points;
            let mut located: Vec<[u32; 2]> = try_zeros(points.nrows(), 1)?;
            for (i, x) in points.rows().into_iter().enumerate() {
                located[i] = [self.tree.leaf(x) as u32, i as u32];
            }
            located.sort_unstable();
            let mut groups: Vec<(f64, &[[u32; 2]])> = Vec::new();
            for group in located.chunk_by(|a, b| a[0] == b[0]) {
                let cell = group[0][0] as usize;
                let ready = self.recent.lock().expect("no panic under this lock").contains(&cell)
                    || (!uncertain && self.solutions[cell].get().is_some());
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
                    || patch.member.posterior.factored(exec, &patch.problem(&self.observed));
                let factored = uncertain.then(factorize).transpose()?;
                exec.advance(setup)?;
                let average =
                    Average { observed: &self.observed, members: slice::from_ref(&patch.member) };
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

    fn work(&self, uncertain: bool) -> f64 {
        point_work(&self.hyper.kernel, self.neighbours, uncertain)
    }

    /// Each site is predicted by its cell, from the cell's other neighbours.
    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let (observed, work) = (&self.observed, self.cell_work() * self.count() as f64);
        exec.plan(work);
        let cells = self.tree.cover(0);
        let by_cell = exec.map(work, &cells, |&cell| {
            let patch = self.patch(exec, cell)?;
            exec.advance(self.cell_work())?;
            let (problem, first) = (patch.problem(observed), patch.neighbourhood.own.start);
            Ok((
                patch.member.posterior.leave_out_from(exec, &problem, first)?,
                patch.member.estimates,
            ))
        })?;
        let mut places = vec![(0, 0); observed.size()];
        for (place, &cell) in cells.iter().enumerate() {
            self.tree.sites(cell).iter().zip(0..).for_each(|(&site, i)| places[site] = (place, i));
        }
        let predict = |(run, &site): (usize, &usize)| {
            let (left_out, estimates) = &by_cell[places[site].0];
            let (mean, variance) =
                left_out_run((observed, self.hyper.nugget), run, left_out[places[site].1], by_site);
            let noise = f64::from(include_noise) * observed.noise_of_run(run);
            (mean, estimates.variance() * variance + estimates.noise * noise)
        };
        Ok(observed.layout.site_of_run.iter().enumerate().map(predict).collect())
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        Ok(Box::new(Self::new(exec, observed, self.process(), self.locality)?))
    }

    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        let Self { observed, hyper, trend, locality, .. } = self;
        let extent = Extent::of_estimates(observed.size(), trend, locality.block_neighbours);
        let sample = Sample::new(exec, &observed.layout, &self.whole(), &hyper.kernel, extent)?;
        let estimable = sample.estimable(exec, trend)?;
        VecchiaLikelihood::new(exec, observed.problem(&estimable), &sample)
            .reported(observed, hyper, along)
    }

    fn misfit(&self) -> Option<f64> {
        None
    }

    fn has_joint(&self) -> bool {
        false
    }

    fn joint<'a>(&'a self, _: &Exec, _: ArrayView2<'a, f64>) -> Result<Box<dyn Joint + 'a>> {
        Err(no_joint())
    }

    fn sum_variances(&self, _: &Exec, _: ArrayView2<f64>, _: &Matrix) -> Result<Vec<f64>> {
        Err(no_joint())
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
