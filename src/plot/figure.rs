//! A figure as panels of layers, the limits of its axes, and the report that carries it.

use crate::error::{Result, ensure};
use crate::model::Options;
use crate::numeric::statistics::range;
use crate::report::Report;

/// A colour, and the number of the series that it marks. A host lets users restyle a series; 0
/// marks a guide or a highlight.
#[derive(Clone, Copy)]
pub struct Ink(pub &'static str, pub u8);

pub const FIRST: Ink = Ink("#2C73A8", 1);
pub const SECOND: Ink = Ink("#A9CCE3", 2);
pub const PALE: Ink = Ink(SECOND.0, 0);
pub const RED: Ink = Ink("#C0392B", 0);
pub const GREY: Ink = Ink("#999999", 0);
pub const BLACK: Ink = Ink("#000000", 0);
pub const WHITE: Ink = Ink("#FFFFFF", 0);

/// The share of an axis that is left clear at each end.
const MARGIN: f64 = 0.04;

/// The ways to draw marks. Each host's renderer knows all of them.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Line,
    Dashes,
    Band,
    Points,
    Crosses,
    Segments,
    Boxes,
    Text,
    Labels,
    Contours,
    Tiles,
}

/// x, y, x2, y2 and value, with NaN for those that its kind does not use.
pub type Mark = [f64; 5];
/// The axis that each part of a mark lies along.
const AXIS_OF: [usize; 5] = [0, 1, 0, 1, 2];

pub struct Layer {
    kind: Kind,
    ink: Ink,
    /// Its entry in the legend, if it has one.
    pub label: String,
    marks: Vec<Mark>,
    /// A string for each mark of text.
    pub text: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Axis {
    pub label: String,
    /// The ends, if they are not to be found from the marks.
    pub limits: Option<[f64; 2]>,
    /// Names for the positions 1, 2, ..., if the axis is not numeric.
    pub names: Vec<String>,
    pub log: bool,
}

impl Axis {
    pub fn new(label: impl ToString) -> Self {
        Self { label: label.to_string(), ..Self::default() }
    }

    pub fn named(label: impl ToString, names: Vec<String>) -> Self {
        Self { limits: Some([0.5, names.len() as f64 + 0.5]), names, ..Self::new(label) }
    }
}

#[derive(Default)]
pub struct Panel {
    pub title: String,
    /// Across, up, and the colour key.
    pub axes: [Axis; 3],
    layers: Vec<Layer>,
}

/// Whether a range is too narrow for an axis to have ticks in it.
pub fn is_flat([low, high]: [f64; 2]) -> bool {
    high - low <= 1e-11 * low.abs().max(high.abs())
}

/// Limits with room around a range, even one that is flat or empty.
pub fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    let room = match is_flat([low, high]) {
        _ if low > high => return [0.0, 1.0],
        true if low == 0.0 => 1.0,
        true => MARGIN * low.abs(),
        false => MARGIN * high - MARGIN * low,
    };
    [(low - room).max(f64::MIN), (high + room).min(f64::MAX)]
}

impl Panel {
    pub fn new(title: impl ToString, across: Axis, up: Axis) -> Self {
        Self { title: title.to_string(), axes: [across, up, Axis::default()], layers: Vec::new() }
    }

    /// Adds a layer over the others, from the leading parts of its marks.
    pub fn add<const N: usize>(
        &mut self,
        kind: Kind,
        ink: Ink,
        marks: impl IntoIterator<Item = [f64; N]>,
    ) -> &mut Layer {
        let part = |mark: [f64; N], i| mark.get(i).copied().filter(|v: &f64| v.is_finite());
        let marks =
            marks.into_iter().map(|m| [0, 1, 2, 3, 4].map(|i| part(m, i).unwrap_or(f64::NAN)));
        let (label, text) = Default::default();
        self.layers.push(Layer { kind, ink, label, marks: marks.collect(), text });
        self.layers.last_mut().expect("it was just added")
    }

    /// Adds a point for each run, and a cross for each that was set aside. Returns the points.
    pub fn add_runs(&mut self, ink: Ink, runs: &[[f64; 2]], aside: &[bool]) -> &mut Layer {
        let pairs = || runs.iter().zip(aside);
        let crosses = pairs().filter(|run| *run.1).map(|run| *run.0);
        self.add(Kind::Crosses, BLACK, crosses).label = "set aside".into();
        // Gaps keep each run in its row, for a host that colours the runs one by one.
        self.add(Kind::Points, ink, pairs().map(|(&at, &gap)| if gap { [f64::NAN; 2] } else { at }))
    }

    /// Settles the limits of an axis. What lies at or below 0 on a log axis moves to its low end.
    fn settle(&mut self, k: usize) -> Result<()> {
        let (axis, mut values) = (&mut self.axes[k], Vec::new());
        let tiled = self.layers.iter().any(|layer| layer.kind == Kind::Tiles);
        for mark in self.layers.iter_mut().flat_map(|layer| &mut layer.marks) {
            values.extend(mark.iter_mut().zip(AXIS_OF).filter(|part| part.1 == k).map(|p| p.0));
        }
        let given = axis.limits.filter(|&ends| !is_flat(ends) && (!axis.log || ends[0] > 0.0));
        let ends = range(values.iter().map(|value| if axis.log { value.ln() } else { **value }));
        let found = padded(ends).map(|end| if axis.log { end.exp() } else { end });
        let [low, _] = *axis.limits.insert(given.unwrap_or(found));
        if axis.log {
            let possible = ends[0].is_finite() && axis.names.is_empty() && !tiled;
            ensure!(possible, Option, "the axis '{}' cannot be logarithmic", axis.label);
            values.into_iter().filter(|value| **value <= 0.0).for_each(|value| *value = low);
        }
        Ok(())
    }
}

pub struct Figure {
    pub panels: Vec<Panel>,
    /// Lines of text under the panels.
    pub notes: Vec<String>,
}

impl Figure {
    /// Tables of the panels, axes, ticks, layers and marks, with an entry for each column.
    pub fn into_report(self, options: &Options) -> Result<Report> {
        let Self { mut panels, notes } = self;
        for panel in &mut panels {
            panel.layers.retain(|layer| layer.marks.iter().any(|m| !(m[0] + m[1]).is_nan()));
            (0..2).for_each(|k| panel.axes[k].log |= options.plot.log_axes[k]);
            (0..3).try_for_each(|k| panel.settle(k))?;
        }
        let base = options.columns.index_base;
        let owners = |counts: Vec<usize>| {
            (base..).zip(counts).flat_map(|(owner, count)| std::iter::repeat_n(owner as f64, count))
        };
        let mut text = Vec::new();
        for layer in panels.iter_mut().flat_map(|panel| &mut panel.layers) {
            for (mark, string) in layer.marks.iter_mut().zip(&layer.text) {
                mark[4] = (base + text.len()) as f64;
                text.push(string.clone());
            }
        }
        let axes = || panels.iter().flat_map(|panel| &panel.axes);
        let layers = || panels.iter().flat_map(|panel| &panel.layers);
        let mut report = Report::default();
        report.strings("notes", notes);
        report.column("columns", None, [(panels.len() as f64).sqrt().ceil()]);
        report.strings("panel_title", panels.iter().map(|panel| &panel.title));
        report.strings("axis_label", axes().map(|axis| &axis.label));
        for (end, name) in ["axis_low", "axis_high"].into_iter().enumerate() {
            report.column(name, None, axes().flat_map(|axis| axis.limits).map(|ends| ends[end]));
        }
        report.column("axis_log", None, axes().map(|axis| f64::from(axis.log)));
        report.column("tick_axis", None, owners(axes().map(|axis| axis.names.len()).collect()));
        report.strings("tick_name", axes().flat_map(|axis| &axis.names));
        report.column("layer_panel", None, owners(panels.iter().map(|p| p.layers.len()).collect()));
        report.strings("layer_kind", layers().map(|layer| <&str>::from(layer.kind)));
        report.strings("layer_label", layers().map(|layer| &layer.label));
        report.strings("layer_colour", layers().map(|layer| layer.ink.0));
        report.column("layer_series", None, layers().map(|layer| f64::from(layer.ink.1)));
        report.column("mark_layer", None, owners(layers().map(|l| l.marks.len()).collect()));
        for (part, name) in ["x", "y", "x2", "y2", "value"].into_iter().enumerate() {
            report.column(name, None, layers().flat_map(|layer| &layer.marks).map(|m| m[part]));
        }
        report.strings("text", text);
        Ok(report)
    }
}
