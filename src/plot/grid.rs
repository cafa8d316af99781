//! Panels of values over a grid: a curve along one input, or a surface over two.

use super::figure::{Axis, FIRST, Kind, PALE, Panel, is_flat};
use crate::error::brief;
use crate::numeric::statistics::range;

/// Half the width of the box that stands for a band at one level.
const BOX: f64 = 0.08;

/// The values of one input, as positions along an axis.
pub struct Grid {
    pub axis: Axis,
    pub positions: Vec<f64>,
}

impl Grid {
    pub fn named(label: &str, names: Vec<String>) -> Self {
        let positions = (1..=names.len()).map(|place| place as f64).collect();
        Self { axis: Axis::named(label, names), positions }
    }

    /// Rising numbers. A lone one is written out, like a level.
    pub fn numeric(label: &str, positions: Vec<f64>) -> Self {
        match range(positions.iter().copied()) {
            ends if is_flat(ends) => Self { axis: Axis::new(label), positions }.written_out(),
            ends => Self { axis: Axis { limits: Some(ends), ..Axis::new(label) }, positions },
        }
    }

    pub fn is_named(&self) -> bool {
        !self.axis.names.is_empty()
    }

    fn written_out(self) -> Self {
        let [low, high] = range(self.positions.iter().copied());
        Self::named(
            &self.axis.label,
            self.positions.iter().map(|&x| brief(x, high - low)).collect(),
        )
    }

    /// Tiles are all of one size, so uneven numbers are written out.
    fn for_tiles(mut self) -> Self {
        if self.is_named() {
            return self;
        }
        let [low, high] = range(self.positions.iter().copied());
        let step = (high - low) / (self.positions.len() - 1) as f64;
        self.axis.limits = Some([low - step / 2.0, high + step / 2.0]);
        let even = self.positions.windows(2).all(|x| (x[1] - x[0] - step).abs() <= 1e-3 * step);
        if even { self } else { self.written_out() }
    }
}

/// A curve over its band, or a point over a box for each level. `labels` name the two.
pub fn curve(
    grid: Grid,
    up: Axis,
    [middle, lower, upper]: [&[f64]; 3],
    labels: [String; 2],
) -> Panel {
    let (half, kinds) = match grid.is_named() {
        true => (BOX, [Kind::Points, Kind::Boxes]),
        false => (0.0, [Kind::Line, Kind::Band]),
    };
    let (mut panel, [line, band]) = (Panel::new("", grid.axis, up), labels);
    let rows = || grid.positions.iter().enumerate();
    let ends = rows().map(|(i, x)| [x - half, lower[i], x + half, upper[i]]);
    panel.add(kinds[1], PALE, ends).label = band;
    panel.add(kinds[0], FIRST, rows().map(|(i, &x)| [x, middle[i]])).label = line;
    panel
}

/// Contours of `values`, in which the first grid varies fastest. Levels, and values that are all
/// alike, have no contours between them and get tiles.
pub fn surface(title: String, grids: [Grid; 2], values: &[f64]) -> Panel {
    let ends = range(values.iter().copied());
    let (kind, [across, up]) = match grids.iter().any(Grid::is_named) || is_flat(ends) {
        true => (Kind::Tiles, grids.map(Grid::for_tiles)),
        false => (Kind::Contours, grids),
    };
    let cells = up.positions.iter().flat_map(|&y| across.positions.iter().map(move |&x| (x, y)));
    let mut panel = Panel::new(title, across.axis, up.axis);
    panel.axes[2].limits = Some(ends);
    panel.add(kind, FIRST, cells.zip(values).map(|((x, y), &z)| [x, y, f64::NAN, f64::NAN, z]));
    panel
}
