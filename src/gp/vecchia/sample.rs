//! The blocks of Vecchia's likelihood: their order, their neighbours, and which of them are used.
//!
//! The sites are in random order. The last half of them is the finest level, the quarter before it
//! the next, and so on, so each level fills the gaps of those before it. The nodes of a tree cut a
//! level into blocks. A block's neighbours are the nearest sites of earlier levels and blocks.

use super::{Axis, Neighbourhood, ORDER, Tree};
use crate::data::Layout;
use crate::error::Result;
use crate::gp::Problem;
use crate::gp::kernel::Kernel;
use crate::gp::trend::Trend;
use crate::numeric::exec::Exec;
use std::ops::Range;

/// The size of a [`Sample`].
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The most neighbours of a block.
    pub neighbours: usize,
    /// About how many sites the blocks hold together. With all of them, the sample is complete.
    pub sites: usize,
    /// Whether only the finest level is used, whose sites are predicted much as new points are.
    pub finest: bool,
    /// The order of the derivative that scales the coordinates.
    pub order: u32,
}

/// The most distinct runs that `solver=auto` fits exactly.
pub const CHANGEOVER: usize = 2_000;

impl Extent {
    /// The sample that estimates rest on, given any `neighbours` that the user asks for. It is
    /// bounded, however many the sites.
    pub fn of_estimates(sites: usize, trend: &Trend, neighbours: Option<usize>) -> Self {
        // Near the changeover, larger blocks keep the estimates close to the exact solver's.
        Self {
            neighbours: neighbours.unwrap_or((640 * CHANGEOVER / sites).clamp(256, 640)),
            sites: (2 * sites / 5).clamp(CHANGEOVER, 6_000).max(10 * trend.estimated.len()),
            finest: false,
            order: ORDER,
        }
    }
}

/// Some of the blocks, spread over space and over the levels.
#[derive(Debug)]
pub struct Sample {
    /// Each block, after its neighbours.
    pub blocks: Vec<Neighbourhood>,
    /// The blocks' own sites, one block after another.
    pub own: Neighbourhood,
}

/// The levels of `n` sites from the finest, down to one that a single block can hold.
fn levels(n: usize, block: usize) -> Vec<Range<usize>> {
    let level = |end: usize| if end > block { end / 2..end } else { 0..end };
    std::iter::successors(Some(level(n)), |last| (last.start > 0).then(|| level(last.start)))
        .collect()
}

impl Sample {
    /// Draws blocks that are compact in the coordinates of a kernel.
    pub fn new(
        exec: &Exec,
        runs: &Layout,
        whole: &Problem,
        kernel: &Kernel,
        extent: Extent,
    ) -> Result<Self> {
        let (n, block) = (whole.size(), (3 * extent.neighbours).div_ceil(5));
        let tree = Tree::new(
            exec,
            runs.sites.view(),
            Axis::all(kernel, &runs.inputs, extent.order),
            2 * block,
        )?;
        // Fine levels matter most to predictions, but alone they would not show the long scales.
        let mut levels = levels(n, block);
        if extent.finest {
            levels.truncate(1);
        }
        let share = |level: &Range<usize>| (level.len() as f64).powf(0.75);
        let (mut wanted, mut shares) = (extent.sites as f64, levels.iter().map(share).sum::<f64>());
        let mut chosen = Vec::new();
        for level in levels.into_iter().rev() {
            let nodes = tree.cover(if level.start == 0 { n } else { 2 * block * n / level.end });
            let part = if extent.sites < n {
                wanted * share(&level) / shares / level.len() as f64
            } else {
                1.0
            };
            let least = usize::from(level.end == n);
            let count = ((part * nodes.len() as f64).round() as usize).clamp(least, nodes.len());
            shares -= share(&level);
            // Evenly through the tree's order, from a different place at each level.
            let offset = (level.end as f64).ln().fract();
            for pick in 0..count {
                let node =
                    nodes[((pick as f64 + offset) / count as f64 * nodes.len() as f64) as usize];
                let own: Vec<usize> =
                    tree.sites(node).iter().copied().filter(|site| level.contains(site)).collect();
                wanted -= own.len() as f64;
                chosen.extend((!own.is_empty()).then_some((level.clone(), node, own)));
            }
        }
        let blocks = exec.map(1e3 * n as f64, &chosen, |(level, node, own)| {
            let first = tree.places(*node).start;
            let is_earlier =
                |site, place| site < level.start || (site < level.end && place < first);
            let mut sites = tree.nearest(*node, extent.neighbours, is_earlier);
            sites.extend(own);
            Neighbourhood::new(whole, &sites, own.len())
        })?;
        let own: Vec<usize> = chosen.into_iter().flat_map(|(.., own)| own).collect();
        Ok(Self { blocks, own: Neighbourhood::new(whole, &own, own.len())? })
    }

    /// A trend with only the terms that these blocks can tell apart left to be estimated.
    pub fn estimable(&self, exec: &Exec, trend: &Trend) -> Result<Trend> {
        let mut trend = trend.clone();
        trend.drop_aliased(exec, self.own.table.view())?;
        Ok(trend)
    }

    /// The order of the largest block's matrix.
    pub fn order(&self) -> usize {
        self.blocks.iter().map(|block| block.own.end).max().unwrap_or(0)
    }

    /// The operations in one likelihood with its derivatives.
    pub fn work(&self, kernel: &Kernel) -> f64 {
        let orders = self.blocks.iter().map(|block| block.own.end as f64);
        orders.map(|n| n * n * (n + 3.0 * kernel.work()) + 1e5).sum()
    }
}
