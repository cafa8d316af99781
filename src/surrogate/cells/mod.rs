//! Prediction from many runs: space is cut into cells, and each has a kriging model of its own.
//!
//! A cell's model is conditioned on the sites inside it and those nearest to it. Near a face the
//! models on both sides are blended, so that predictions are smooth.

mod blend;
mod joint;
mod solution;
mod store;

use super::average::{left_out_run, point_work};
use super::{Block, Estimates, Gradients, Joint, Kind, Process, Sums, Surrogate};
use crate::error::Result;
use crate::gp::likelihood::{Direction, Likelihood};
use crate::gp::noise::{Noise, Pooled};
use crate::gp::trend::Trend;
use crate::gp::vecchia::{Axis, Bands, Extent, ORDER, Sample, Tree, VecchiaLikelihood};
use crate::gp::{Hyper, Observed, Problem};
use crate::numeric::exec::Exec;
use ndarray::{ArrayView1, ArrayView2, s};
use once_cell::sync::OnceCell;
use solution::{Solution, Surroundings};
use std::collections::BTreeSet;
use std::sync::Arc;
use store::Store;

/// The root of the tree. Its model is that of a sample of the sites from all over.
const ROOT: usize = 0;

/// How a process predicts from many runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Locality {
    /// The sites that each cell is conditioned on, its own among them.
    pub neighbours: usize,
    /// The neighbours of each block of the likelihood, if the user chose them.
    pub block_neighbours: Option<usize>,
    /// The number of surrogates that share the room for factors.
    pub sharers: usize,
    /// Whether calibration leaves out together the sites that share the value of an input.
    pub by_groups: bool,
}

/// How space is cut into cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cutting {
    /// The volume of the band in which a cell's model fades out, over that of the cell.
    pub blend: f64,
    /// The order of the derivative that scales the coordinates.
    pub order: u32,
    /// The leading sites that settle the cuts. Later ones join the cells that they fall in.
    pub founders: usize,
}

impl Cutting {
    /// That of a new model of so many sites.
    pub fn new(founders: usize) -> Self {
        /// A wider band is gentler, but each point then takes more cells. Here they average 1.4.
        const BLEND: f64 = 0.4;
        Self { blend: BLEND, order: ORDER, founders }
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
    /// Their shape.
    pub cutting: Cutting,
    /// The sites that each cell predicts from: as many as are asked for, if there are so many.
    pub neighbours: usize,
    tree: Tree,
    bands: Bands,
    /// Each of these has a place for each node of the tree.
    surroundings: Vec<OnceCell<Arc<Surroundings>>>,
    solutions: Vec<OnceCell<Arc<Solution>>>,
    store: Store,
}

/// Whether each cell's own sites are at most half of its neighbours, which leaves it a margin.
fn has_margins(tree: &Tree, neighbours: usize) -> bool {
    tree.cover(0).into_iter().all(|cell| 2 * tree.places(cell).len() <= neighbours)
}

impl Cells {
    /// Cuts space into cells in the coordinates of a process's kernel. If the later sites crowd a
    /// cell, all the sites become founders.
    pub fn new(
        exec: &Exec,
        observed: Observed,
        process: Process,
        locality: Locality,
        cutting: Cutting,
    ) -> Result<Self> {
        let (layout, n) = (&observed.layout, observed.size());
        let (m, axes) = (
            locality.neighbours.min(n),
            Axis::all(&process.hyper.kernel, &layout.inputs, cutting.order),
        );
        // Two thirds of the neighbours are a margin, so that no point lies at the edge of its data.
        let leaf = if m == n { n } else { m.div_ceil(3) };
        let mut tree = Tree::new(exec, layout.sites.slice(s![..cutting.founders, ..]), axes, leaf)?;
        let bands = Bands::new(exec, &tree, cutting.blend)?;
        if cutting.founders < n {
            tree = tree.with_sites(layout.sites.view())?;
            if !has_margins(&tree, m) {
                let cutting = Cutting { founders: n, ..cutting };
                return Self::new(exec, observed, process, locality, cutting);
            }
        }
        Ok(Self::unsolved(observed, process, (locality, cutting), (tree, bands)))
    }

    fn unsolved(
        observed: Observed,
        process: Process,
        (locality, cutting): (Locality, Cutting),
        (tree, bands): (Tree, Bands),
    ) -> Self {
        let neighbours = locality.neighbours.min(observed.size());
        Self {
            hyper: process.hyper.clone(),
            trend: process.trend.clone(),
            estimates: process.estimates,
            locality,
            cutting,
            neighbours,
            surroundings: (0..tree.node_count()).map(|_| OnceCell::new()).collect(),
            solutions: (0..tree.node_count()).map(|_| OnceCell::new()).collect(),
            store: Store::new(tree.node_count(), (&process.hyper.kernel, neighbours), locality),
            tree,
            bands,
            observed,
        }
    }

    /// The same cells, each with more neighbours.
    pub fn with_neighbours(&self, neighbours: usize) -> Result<Self> {
        let cuts = (self.tree.with_sites(self.observed.layout.sites.view())?, self.bands.clone());
        let cutting = (Locality { neighbours, ..self.locality }, self.cutting);
        Ok(Self::unsolved(self.observed.clone(), self.process(), cutting, cuts))
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.tree.node_count().div_ceil(2)
    }

    /// The number of cells that have been conditioned on their sites so far.
    pub fn solved_count(&self) -> usize {
        self.tree.cover(0).into_iter().filter(|&cell| self.solutions[cell].get().is_some()).count()
    }

    /// The RMS error to expect at new points, as the cells of a few leading sites show it.
    pub fn expected_error(&self, exec: &Exec) -> Result<f64> {
        const FEW: usize = 8;
        let sites = self.observed.layout.sites.rows().into_iter().take(FEW);
        let cells = Vec::from_iter(BTreeSet::from_iter(sites.map(|x| self.tree.leaf(x))));
        let squares =
            self.visit(exec, (&cells, 0.0), false, |_, patch| Ok(patch.solution.mean_square))?;
        Ok((squares.iter().sum::<f64>() / cells.len() as f64).sqrt())
    }

    fn process(&self) -> Process<'_> {
        Process { hyper: &self.hyper, trend: &self.trend, estimates: self.estimates }
    }

    fn whole(&self) -> Problem<'_> {
        self.observed.problem(&self.trend)
    }

    /// Takes over the models of an earlier surrogate with the same cuts, where no run has changed
    /// their sites or come among them.
    fn inherit(&self, exec: &Exec, earlier: &Self) -> Result<()> {
        let (old, new) = (&earlier.observed, &self.observed);
        let is_known = |one: &Observed| matches!(one.assumed.noise, Noise::Known(_));
        if is_known(old) != is_known(new) {
            return Ok(());
        }
        let runs = |site: &Pooled| (site.mean, site.noise);
        let is_same =
            |&site: &u32| runs(&old.pooled[site as usize]) == runs(&new.pooled[site as usize]);
        for (cell, solution) in earlier.solutions.iter().enumerate() {
            let Some((around, solution)) = earlier.surroundings[cell].get().zip(solution.get())
            else {
                continue;
            };
            exec.poll()?;
            if around.sites.iter().all(is_same)
                && (cell == ROOT
                    || self.tree.distance(cell, old.size()..new.size()) > around.radius)
            {
                self.surroundings[cell].get_or_init(|| around.clone());
                self.solutions[cell].get_or_init(|| solution.clone());
                self.store.inherit(&earlier.store, cell);
            }
        }
        Ok(())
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

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.blend_at(x, |cell| self.store.mean(cell, x).ok_or(())).ok()
    }

    fn moments(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()> {
        let Block { points, gradients: Gradients { mean: None, sd: None }, sd: Some(_), .. } =
            block
        else {
            return self.predict(exec, include_noise, block);
        };
        if points.nrows() != 1 {
            return self.predict(exec, include_noise, block);
        }
        let results = self.store.recall((points.row(0), include_noise), || {
            let (mut mean, mut sd) = ([0.0], [0.0]);
            let own =
                Block { mean: Some(&mut mean), sd: Some(&mut sd), ..Block::at(points.view()) };
            self.predict(exec, include_noise, own).map(|()| [mean[0], sd[0]])
        })?;
        for (out, value) in [block.mean, block.sd].into_iter().zip(results) {
            out.into_iter().for_each(|out| out[0] = value);
        }
        Ok(())
    }

    fn work(&self, uncertain: bool) -> f64 {
        point_work(&self.hyper.kernel, self.neighbours, uncertain)
    }

    /// Each site is predicted by its own cell alone, from the cell's other neighbours.
    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let (observed, cells) = (&self.observed, self.tree.cover(0));
        let solutions = self.visit(exec, (&cells, 0.0), false, |_, patch| Ok(patch.solution))?;
        let mut places = vec![(0, 0); observed.size()];
        for (place, &cell) in cells.iter().enumerate() {
            self.tree.sites(cell).iter().zip(0..).for_each(|(&site, i)| places[site] = (place, i));
        }
        let predict = |(run, &site): (usize, &usize)| {
            let Solution { left_out, estimates, .. } = &*solutions[places[site].0];
            let (mean, variance) =
                left_out_run((observed, self.hyper.nugget), run, left_out[places[site].1], by_site);
            let noise = f64::from(include_noise) * observed.noise_of_run(run);
            (mean, estimates.variance() * variance + estimates.noise * noise)
        };
        Ok(observed.layout.site_of_run.iter().enumerate().map(predict).collect())
    }

    /// The cuts stay while every cell has a margin, and so do the models that no new run touches.
    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        let (layout, process) = (&observed.layout, self.process());
        let Self { locality, cutting, .. } = *self;
        if self.tree.axes == Axis::all(&self.hyper.kernel, &layout.inputs, cutting.order) {
            let tree = self.tree.with_sites(layout.sites.view())?;
            if has_margins(&tree, self.neighbours) {
                let cuts = (tree, self.bands.clone());
                let cells = Self::unsolved(observed, process, (locality, cutting), cuts);
                cells.inherit(exec, self)?;
                return Ok(Box::new(cells));
            }
        }
        let cutting = Cutting::new(observed.size());
        Ok(Box::new(Self::new(exec, observed, process, locality, cutting)?))
    }

    fn likelihood(&self, exec: &Exec, along: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        let Self { observed, hyper, trend, locality, .. } = self;
        let extent = Extent::of_estimates(observed.size(), trend, locality.block_neighbours);
        let extent = Extent { order: self.cutting.order, ..extent };
        let sample = Sample::new(exec, &observed.layout, &self.whole(), &hyper.kernel, extent)?;
        let estimable = sample.estimable(exec, trend)?;
        VecchiaLikelihood::new(exec, observed.problem(&estimable), &sample)
            .reported(observed, hyper, along)
    }

    fn misfit(&self) -> Option<f64> {
        None
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        Ok(Box::new(joint::Terms::new(exec, self, points)?))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        joint::sum_variances(exec, self, sets)
    }

    fn noise_widening(&self, exec: &Exec, x: ArrayView1<f64>) -> Result<f64> {
        if self.estimates.noise == 0.0 {
            return Ok(1.0);
        }
        self.blend_at(x, |cell| {
            Ok(self.solution(exec, cell)?.estimates.noise / self.estimates.noise)
        })
    }

    fn share_memory(&mut self, count: usize) {
        self.store.share_memory(count);
    }
}
