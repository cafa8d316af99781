//! The points at which runs have been made or chosen, sorted so that a repeat is quickly found.

use crate::inputs::Region;
use ndarray::{ArrayView1, ArrayView2};

/// Points are the same if they are within this share of the region's width in every input.
const SAME: f64 = 1e-6;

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
            let (low, high) = region.ends(k);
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
