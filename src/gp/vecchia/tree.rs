//! A k-d tree that cuts space into boxes with equal numbers of sites, and finds the sites nearest
//! to a box.

use super::metric::Axis;
use crate::data::zeros;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::numeric::simd::vectorized;
use ndarray::{Array2, ArrayView1, ArrayView2};
use std::ops::Range;

/// The ends of a box along each axis.
type Region = Vec<(f64, f64)>;

/// The plane between the two children of a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub axis: usize,
    /// The first child lies below this, and the second from it on.
    pub at: f64,
    /// The first child. The second follows it.
    pub child: usize,
}

#[derive(Clone, Debug)]
struct Node {
    /// Its sites' places in the tree's order.
    places: Range<usize>,
    cut: Option<Cut>,
}

/// The sites in a kernel's coordinates. Nodes are numbered from the root, which is 0.
#[derive(Debug)]
pub struct Tree {
    /// One for each input.
    pub axes: Vec<Axis>,
    /// A row for each site in the tree's order, so that a search reads a leaf's in one sweep.
    pub(super) coordinates: Matrix,
    /// The sites, with those of each node together.
    order: Vec<usize>,
    /// The place of each site in that order.
    place_of_site: Vec<usize>,
    nodes: Vec<Node>,
}

/// The axis along which some sites spread the most, judged from a sample of them.
fn widest(axes: &[Axis], coordinates: &Array2<f64>, sites: &[usize]) -> usize {
    const SAMPLE: usize = 512;
    let spread = |k: usize| {
        let sample = sites.iter().step_by(sites.len().div_ceil(SAMPLE));
        let values: Vec<f64> = sample.map(|&site| coordinates[(site, k)]).collect();
        ArrayView1::from(&values).var(0.0).min(axes[k].reach.powi(2) / 4.0)
    };
    let spreads = (0..axes.len()).map(|k| (spread(k), k));
    spreads.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is an input").1
}

/// Puts about `wanted` sites before the rest, by their values. Returns how many, and a value
/// between the two groups. Equal values stay together, unless all are equal. Each group keeps its
/// order, so that a saved model has the same tree whichever way the standard library selects.
fn divide(values: ArrayView1<f64>, sites: &mut [usize], wanted: usize) -> (usize, f64) {
    let keyed: Vec<(f64, usize)> = sites.iter().map(|&site| (values[site], site)).collect();
    let mut sorted: Vec<f64> = keyed.iter().map(|key| key.0).collect();
    let pivot = *sorted.select_nth_unstable_by(wanted, f64::total_cmp).1;
    let under = sorted.iter().filter(|&&value| value < pivot).count();
    let up_to = sorted.iter().filter(|&&value| value <= pivot).count();
    let counts = [under, up_to].into_iter().filter(|count| (1..sites.len()).contains(count));
    let Some(count) = counts.min_by_key(|count| count.abs_diff(wanted)) else {
        return (wanted, pivot);
    };
    let (below, &mut above, _) = sorted.select_nth_unstable_by(count, f64::total_cmp);
    let below = below.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut next = [0, count];
    for (value, site) in keyed {
        let place = &mut next[usize::from(value >= above)];
        sites[*place] = site;
        *place += 1;
    }
    (count, below.midpoint(above).max(below.next_up()))
}

fn place_all(axes: &[Axis], sites: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut coordinates = zeros(sites.nrows(), axes.len())?;
    for (mut placed, site) in coordinates.rows_mut().into_iter().zip(sites.rows()) {
        (0..axes.len()).for_each(|k| placed[k] = axes[k].place(site[k]));
    }
    Ok(coordinates)
}

impl Tree {
    /// Cuts until no leaf has more than `leaf` sites.
    pub fn new(exec: &Exec, sites: ArrayView2<f64>, axes: Vec<Axis>, leaf: usize) -> Result<Self> {
        let (n, coordinates) = (sites.nrows(), place_all(&axes, sites)?);
        let mut order: Vec<usize> = (0..n).collect();
        let mut nodes = vec![Node { places: 0..n, cut: None }];
        let mut level = vec![(0, order.as_mut_slice())];
        while !level.is_empty() {
            level.retain(|(_, sites)| sites.len() > leaf);
            let halves = exec.map(200.0 * n as f64, level, |(node, sites)| {
                // Whole numbers of leaves on each side keep all the leaves of one size.
                let leaves = sites.len().div_ceil(leaf);
                let axis = widest(&axes, &coordinates, sites);
                let (count, at) =
                    divide(coordinates.column(axis), sites, sites.len() * (leaves / 2) / leaves);
                Ok((node, axis, at, sites.split_at_mut(count)))
            })?;
            level = Vec::new();
            for (node, axis, at, (first, second)) in halves {
                let (Range { start, end }, child) = (nodes[node].places.clone(), nodes.len());
                let middle = start + first.len();
                nodes[node].cut = Some(Cut { axis, at, child });
                nodes.extend([start..middle, middle..end].map(|places| Node { places, cut: None }));
                level.extend([(child, first), (child + 1, second)]);
            }
        }
        Self::in_order(axes, &coordinates, order, nodes)
    }

    /// The tree of some nodes, given a row of coordinates for each site.
    fn in_order(
        axes: Vec<Axis>,
        by_site: &Array2<f64>,
        order: Vec<usize>,
        nodes: Vec<Node>,
    ) -> Result<Self> {
        let (mut coordinates, mut place_of_site) =
            (Matrix::zeros(order.len(), axes.len())?, try_zeros(order.len(), 1)?);
        for (place, &site) in order.iter().enumerate() {
            place_of_site[site] = place;
            (0..axes.len()).for_each(|k| coordinates[(place, k)] = by_site[(site, k)]);
        }
        Ok(Self { axes, coordinates, order, place_of_site, nodes })
    }

    /// The same cuts through `sites`, which start with this tree's. Each new site comes last in
    /// the leaf that it falls in.
    pub fn with_sites(&self, sites: ArrayView2<f64>) -> Result<Self> {
        let mut added = vec![Vec::new(); self.nodes.len()];
        for site in self.order.len()..sites.nrows() {
            added[self.leaf(sites.row(site))].push(site);
        }
        let (mut nodes, mut order) = (self.nodes.clone(), Vec::with_capacity(sites.nrows()));
        for leaf in self.cover(0) {
            let start = order.len();
            order.extend(self.sites(leaf).iter().chain(&added[leaf]));
            nodes[leaf].places = start..order.len();
        }
        for node in (0..nodes.len()).rev() {
            if let Some(Cut { child, .. }) = nodes[node].cut {
                nodes[node].places = nodes[child].places.start..nodes[child + 1].places.end;
            }
        }
        Self::in_order(self.axes.clone(), &place_all(&self.axes, sites)?, order, nodes)
    }

    pub(super) fn cut(&self, node: usize) -> Option<Cut> {
        self.nodes[node].cut
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The places of a node's sites in the tree's order.
    pub fn places(&self, node: usize) -> Range<usize> {
        self.nodes[node].places.clone()
    }

    /// The sites of a node.
    pub fn sites(&self, node: usize) -> &[usize] {
        &self.order[self.places(node)]
    }

    /// The largest nodes that are leaves or have at most `size` sites, in the tree's order.
    pub fn cover(&self, size: usize) -> Vec<usize> {
        let (mut cover, mut pending) = (Vec::new(), vec![0]);
        while let Some(node) = pending.pop() {
            match self.nodes[node].cut {
                Some(cut) if self.places(node).len() > size => {
                    pending.extend([cut.child + 1, cut.child])
                }
                _ => cover.push(node),
            }
        }
        cover
    }

    /// The leaf that holds a point.
    pub fn leaf(&self, x: ArrayView1<f64>) -> usize {
        let mut node = 0;
        while let Some(Cut { axis, at, child }) = self.nodes[node].cut {
            node = child + usize::from(self.axes[axis].place(x[axis]) >= at);
        }
        node
    }

    fn everywhere(&self) -> Region {
        vec![(f64::NEG_INFINITY, f64::INFINITY); self.axes.len()]
    }

    /// The box that the cuts leave to a node.
    pub(super) fn region(&self, target: usize) -> Region {
        let (mut region, mut node) = (self.everywhere(), 0);
        while let Some(Cut { axis, at, child }) = self.nodes[node].cut.filter(|_| node != target) {
            if self.places(target).start < self.places(child).end {
                (node, region[axis].1) = (child, at);
            } else {
                (node, region[axis].0) = (child + 1, at);
            }
        }
        region
    }

    /// The squared distance from a box to another, given by its ends.
    fn apart(&self, target: &Region, ends: impl Iterator<Item = (f64, f64)>) -> f64 {
        ends.zip(&self.axes).zip(target).map(|((ends, axis), &to)| axis.apart(ends, to)).sum()
    }

    /// Writes the squared distance from a box to each of the sites at some places.
    fn sites_apart(&self, target: &Region, places: Range<usize>, out: &mut Vec<f64>) {
        out.clear();
        out.resize(places.len(), 0.0);
        vectorized!(_simd => for (k, (axis, &to)) in self.axes.iter().zip(target).enumerate() {
        for (sum, &z) in out.iter_mut().zip(&self.coordinates.column(k)[places.clone()]) {
        *sum += axis.apart((z, z), to);
        }
        });
    }

    /// The least squared distance from a node's box to any of some sites.
    pub fn distance(&self, node: usize, sites: impl IntoIterator<Item = usize>) -> f64 {
        let target = self.region(node);
        let rows = sites.into_iter().map(|site| {
            self.coordinates.view().index_axis_move(ndarray::Axis(0), self.place_of_site[site])
        });
        rows.map(|row| self.apart(&target, row.iter().map(|&z| (z, z))))
            .fold(f64::INFINITY, f64::min)
    }

    /// Up to `count` sites that are nearest to a node's box, the nearest first, among those that
    /// `admits` takes given the site and its place.
    pub fn nearest(
        &self,
        node: usize,
        count: usize,
        admits: impl Fn(usize, usize) -> bool,
    ) -> Vec<usize> {
        let target = self.region(node);
        let by_distance =
            |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let (mut found, mut radius) = (Vec::new(), if count > 0 { f64::INFINITY } else { -1.0 });
        let (mut pending, mut distances) = (vec![(0.0, 0, self.everywhere())], Vec::new());
        while let Some((least, node, region)) = pending.pop() {
            if least > radius {
                continue;
            }
            if let Some(Cut { axis, at, child }) = self.nodes[node].cut {
                let (mut below, mut above) = (region.clone(), region);
                (below[axis].1, above[axis].0) = (at, at);
                let mut children = [(child, below), (child + 1, above)].map(|(node, region)| {
                    (self.apart(&target, region.iter().copied()), node, region)
                });
                children.sort_by(|a, b| b.0.total_cmp(&a.0));
                pending.extend(children);
                continue;
            }
            self.sites_apart(&target, self.places(node), &mut distances);
            for (place, &apart) in self.places(node).zip(&distances) {
                if apart <= radius && admits(self.order[place], place) {
                    found.push((apart, self.order[place]));
                }
            }
            if found.len() > count + count / 4 {
                radius = found.select_nth_unstable_by(count - 1, by_distance).1.0;
                found.truncate(count);
            }
        }
        found.sort_unstable_by(by_distance);
        found.into_iter().take(count).map(|(_, site)| site).collect()
    }
}
