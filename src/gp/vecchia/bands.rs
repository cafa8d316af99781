//! A band around each leaf of a tree, across which the leaf's weight falls smoothly to nothing.

use super::Tree;
use super::tree::Cut;
use crate::error::Result;
use crate::numeric::exec::Exec;
use ndarray::ArrayView1;
use smallvec::{SmallVec, smallvec};

/// For each node, the squared width of the widest band around any of its leaves.
#[derive(Clone, Debug)]
pub struct Bands(Vec<f64>);

/// A leaf whose box or band holds a point.
pub struct Near<'a> {
    /// The leaf.
    pub leaf: usize,
    /// The squared distance from its box.
    distance: f64,
    /// The squared width of its band.
    band: f64,
    /// For each input, the squared distance along it and the derivative of that.
    gaps: &'a [(f64, f64)],
}

impl Near<'_> {
    /// The leaf's weight, given a squared distance at which its band is cut short: 1 in its box,
    /// and (1 - distance^2 / width^2)^3 outside. The cube leaves even its square root with a
    /// continuous gradient, which is added to `gradient`.
    pub fn weight(&self, limit: f64, gradient: &mut [f64]) -> f64 {
        let band = self.band.min(limit);
        if self.distance == 0.0 || self.distance >= band {
            return f64::from(self.distance == 0.0);
        }
        let rest = 1.0 - self.distance / band;
        for (out, (_, slope)) in gradient.iter_mut().zip(self.gaps) {
            *out -= 3.0 * rest * rest * slope / band;
        }
        rest.powi(3)
    }
}

impl Bands {
    /// Bands that together add about `blend` times its own volume to each leaf. The more faces a
    /// leaf has, the narrower is its band, so few leaves share a point however many the inputs.
    pub fn new(exec: &Exec, tree: &Tree, blend: f64) -> Result<Self> {
        let mut widths = vec![0.0; tree.node_count()];
        for node in (0..widths.len()).rev() {
            if let Some(Cut { child, .. }) = tree.cut(node) {
                widths[node] = f64::max(widths[child], widths[child + 1]);
                continue;
            }
            exec.poll()?;
            // A band adds its width over the leaf's depth behind each face, as its sites show it.
            let mut growth = 0.0;
            let sides = tree.region(node).into_iter().enumerate();
            for (k, (low, high)) in sides.filter(|&(k, _)| !tree.axes[k].is_categorical()) {
                for face in [low, high].into_iter().filter(|face| face.is_finite()) {
                    let own = &tree.coordinates.column(k)[tree.places(node)];
                    growth += own.iter().map(|z| (z - face).abs()).fold(0.0, f64::max).recip();
                }
            }
            widths[node] = if growth > 0.0 { (blend / growth).powi(2) } else { 0.0 };
        }
        Ok(Self(widths))
    }

    /// Shows `visit` each leaf that is near a point, the point's own first, until it fails. Up to
    /// 64 inputs it allocates nothing.
    pub fn near<E>(
        &self,
        tree: &Tree,
        x: ArrayView1<f64>,
        mut visit: impl FnMut(Near) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut gaps: SmallVec<[(f64, f64); 64]> = smallvec![(0.0, 0.0); x.len()];
        self.descend((tree, x), (0, 0.0), &mut gaps, &mut visit)
    }

    fn descend<E>(
        &self,
        (tree, x): (&Tree, ArrayView1<f64>),
        (node, distance): (usize, f64),
        gaps: &mut [(f64, f64)],
        visit: &mut impl FnMut(Near) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let Some(Cut { axis: k, at, child }) = tree.cut(node) else {
            return visit(Near { leaf: node, distance, band: self.0[node], gaps });
        };
        let (axis, before) = (&tree.axes[k], gaps[k]);
        let (place, slope) = axis.place_with_slope(x[k]);
        let [own, other] = if place >= at { [child + 1, child] } else { [child, child + 1] };
        if distance == 0.0 || distance < self.0[own] {
            self.descend((tree, x), (own, distance), gaps, visit)?;
        }
        // This cut is farther along its axis than any that the point has been taken across.
        let gap = axis.apart((place, place), (at, at));
        let distance = distance + (gap - before.0).max(0.0);
        if distance < self.0[other] {
            gaps[k] = (gap, if axis.is_categorical() { 0.0 } else { 2.0 * (place - at) * slope });
            self.descend((tree, x), (other, distance), gaps, visit)?;
            gaps[k] = before;
        }
        Ok(())
    }
}
