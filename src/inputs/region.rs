//! Where runs may be made: the inputs' distributions, less the points that are already taken.

use super::{Law, Sequence};
use crate::data::{Runs, zeros};
use crate::error::Result;
use crate::inputs::Distribution;
use ndarray::{Array2, ArrayView1, ArrayView2};

/// The probability in an unbounded tail that no run is sent into.
const TAIL: f64 = 1e-4;
/// Points are the same if they are within this share of the region's width in every input.
const SAME: f64 = 1e-6;

/// The unit cube, mapped onto the inputs by their quantiles.
pub struct Region {
    laws: Law,
    /// The probabilities at the two faces of the cube, for each input.
    spans: Vec<(f64, f64)>,
}

impl Region {
    /// Inputs with no distribution `given` range over the runs and any candidates.
    pub fn new(
        runs: &Runs,
        given: &[(usize, Distribution)],
        candidates: Option<&Array2<f64>>,
    ) -> Result<Self> {
        let mut all = Vec::new();
        let columns = candidates.iter().flat_map(|candidates| candidates.columns());
        for (k, (input, values)) in runs.inputs.iter().zip(columns).enumerate() {
            let low = values.fold(input.low, |low, &value| low.min(value));
            let high = values.fold(input.high, |high, &value| high.max(value));
            if !input.is_categorical() && low < high {
                all.push((k, Distribution::new("uniform", &[low, high])?));
            }
        }
        all.extend_from_slice(given);
        let laws = Law::new(&runs.inputs, &all)?;
        let span = |law: &Distribution| {
            let (low, high) = law.bounds();
            let tail = if low.is_finite() && high.is_finite() { 0.0 } else { TAIL };
            (tail, 1.0 - tail)
        };
        Ok(Self { spans: laws.iter().map(span).collect(), laws })
    }

    /// The inputs' own distributions.
    pub fn law(&self) -> &Law {
        &self.laws
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.laws.len()
    }

    /// Whether input `k` takes only certain values.
    pub fn is_discrete(&self, k: usize) -> bool {
        self.laws[k].values().is_some()
    }

    /// The value of input `k` at a coordinate of the cube.
    pub fn value(&self, k: usize, u: f64) -> f64 {
        let (from, to) = self.spans[k];
        self.laws[k].quantile(from + (to - from) * u.clamp(0.0, 1.0))
    }

    /// The derivative of [`Self::value`]; 0 for a discrete input.
    pub fn slope(&self, k: usize, u: f64) -> f64 {
        let (below, above) = ((u - 1e-5).max(0.0), (u + 1e-5).min(1.0));
        let rise = self.value(k, above) - self.value(k, below);
        if self.is_discrete(k) { 0.0 } else { rise / (above - below) }
    }

    /// The coordinate of the cube whose value is nearest to `x`.
    pub fn coordinate(&self, k: usize, x: f64) -> f64 {
        let (law, (from, to)) = (&self.laws[k], self.spans[k]);
        (((law.cdf(x.next_down()) + law.cdf(x)) / 2.0 - from) / (to - from)).clamp(0.0, 1.0)
    }

    /// The points at some rows of coordinates.
    pub fn points(&self, cube: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(cube.dim(), |(i, k)| self.value(k, cube[(i, k)]))
    }

    /// Quasi-random rows of coordinates. In each continuous input, about the share `on_faces` of
    /// them lies on either face of the cube.
    pub fn scatter(&self, sequence: Sequence, count: usize, on_faces: f64) -> Result<Array2<f64>> {
        let mut cube = zeros(count, self.inputs())?;
        for ((i, k), u) in cube.indexed_iter_mut() {
            let margin = if self.is_discrete(k) { 0.0 } else { on_faces };
            *u = ((sequence.unit(i, k) - margin) / (1.0 - 2.0 * margin)).clamp(0.0, 1.0);
        }
        Ok(cube)
    }

    /// Whether a point lies within the bounds of every input.
    pub fn contains(&self, point: ArrayView1<f64>) -> bool {
        self.laws.iter().zip(point).all(|(law, x)| {
            let (low, high) = law.bounds();
            law.values().map_or((low..=high).contains(x), |values| values.nodes.contains(x))
        })
    }
}

/// Points that must not be chosen again.
pub struct Taken {
    /// A gap that is negligible in each input, and whether that shrinks with the value itself.
    gaps: Vec<(f64, bool)>,
    /// The input by which the points are sorted.
    key: usize,
    points: Vec<Vec<f64>>,
}

impl Taken {
    /// Starts with the rows of some tables.
    pub fn new<'a>(region: &Region, tables: impl IntoIterator<Item = ArrayView2<'a, f64>>) -> Self {
        let gap = |k: usize| {
            let (low, high) = (region.value(k, 0.0), region.value(k, 1.0));
            (if region.is_discrete(k) { 0.0 } else { SAME * (high - low) }, low > 0.0)
        };
        let key = (0..region.inputs()).find(|&k| !region.is_discrete(k)).unwrap_or(0);
        let mut points: Vec<Vec<f64>> = Vec::new();
        tables.into_iter().for_each(|table| points.extend(table.outer_iter().map(|x| x.to_vec())));
        points.sort_unstable_by(|a, b| a[key].total_cmp(&b[key]));
        Self { gaps: (0..region.inputs()).map(gap).collect(), key, points }
    }

    fn first_from(&self, value: f64) -> usize {
        self.points.partition_point(|point| point[self.key] < value)
    }

    /// Adds a point.
    pub fn add(&mut self, point: ArrayView1<f64>) {
        self.points.insert(self.first_from(point[self.key]), point.to_vec());
    }

    /// Whether a point is, but for rounding, one of those that are taken.
    pub fn has(&self, point: ArrayView1<f64>) -> bool {
        let (middle, reach) = (point[self.key], self.gaps[self.key].0);
        let is_near = |((a, b), &(gap, relative)): ((&f64, &f64), &(f64, bool))| {
            (a - b).abs() <= if relative { gap.min(SAME * a.abs()) } else { gap }
        };
        let later = self.points[self.first_from(middle - reach)..].iter();
        later
            .take_while(|other| other[self.key] <= middle + reach)
            .any(|other| point.iter().zip(other).zip(&self.gaps).all(is_near))
    }
}
