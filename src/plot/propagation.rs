//! The distribution of an output with its band, and its tail.

use super::figure::{Axis, BLACK, Figure, Kind, Panel, RED, SECOND};
use super::grid::{Grid, curve};
use super::source::Source;
use crate::error::{Result, brief, ensure};
use crate::numeric::statistics::range;

/// An array, and the two ends of its intervals.
fn with_ends(source: &Source, name: &str, rows: usize) -> Result<[Vec<f64>; 3]> {
    let [own, lower, upper] =
        ["", "_lower", "_upper"].map(|end| source.sized(&format!("{name}{end}"), rows));
    Ok([own?, lower?, upper?])
}

/// The probability on one `side` of each value of the output, with its band.
fn side_panel(source: &Source, side: &str, log: bool) -> Result<Panel> {
    let values = source.column("curve")?;
    ensure!(values.len() > 1, Input, "the report's curve has fewer than two points");
    let lines = with_ends(source, &format!("curve_{side}"), values.len())?;

    // A band that reaches 0 must not stretch a log axis far under the curve.
    let least = range(lines[0].iter().copied().filter(|&p| p > 0.0))[0].min(0.1);
    let limits = Some(if log { [least / 10.0, 1.0] } else { [0.0, 1.0] });
    let lines = lines.map(|line| {
        Vec::from_iter(line.iter().map(|p| if log { p.max(least / 10.0) } else { *p }))
    });
    let up = Axis { log, limits, ..Axis::new(format!("Probability {side}")) };
    let labels = [String::new(), source.interval_name()?];
    let grid = Grid { axis: Axis::new(source.name()), positions: values };
    Ok(curve(grid, up, lines.each_ref().map(Vec::as_slice), labels))
}

pub fn distribution(source: &Source) -> Result<Figure> {
    let edges = source.column("histogram_edges")?;
    let [shares, lower, upper] = with_ends(source, "histogram", edges.len().saturating_sub(1))?;
    let limits = Some([0.0, 1.05 * range(upper.iter().copied())[1].max(1e-3)]);
    let up = Axis { limits, ..Axis::new("Probability of each bin") };
    let mut bins = Panel::new("", Axis::new(source.name()), up);
    let ends = || edges.windows(2).enumerate();
    bins.add(Kind::Boxes, SECOND, ends().map(|(i, x)| [x[0], 0.0, x[1], shares[i]]));
    let middles = ends().map(|(i, x)| (i, 0.5 * x[0] + 0.5 * x[1]));
    bins.add(Kind::Segments, BLACK, middles.map(|(i, x)| [x, lower[i], x, upper[i]]));
    Ok(Figure { panels: vec![bins, side_panel(source, "below", false)?], notes: source.notes() })
}

/// The rarer side of the threshold, or without one the side of the most extreme quantile.
pub fn tail(source: &Source) -> Result<Figure> {
    let [least, most] = range(source.shared("probabilities")?);
    let above = source.optional("above", 1)?[0];
    let is_upper = if above.is_nan() { 1.0 - most <= least + f64::EPSILON } else { above < 0.5 };
    let side = if is_upper { "above" } else { "below" };
    let (mut panel, mut notes) = (side_panel(source, side, true)?, source.notes());
    if !above.is_nan() {
        let t = source.shared("threshold")?.first().copied().unwrap_or(f64::NAN);
        let [own, lower, upper] = with_ends(source, side, 1)?.map(|all| all[0]);
        let floor = panel.axes[1].limits.map_or(0.0, |ends| ends[0]);
        panel.add(Kind::Segments, RED, [[t, lower.max(floor), t, upper.max(floor)]]);
        panel.add(Kind::Points, RED, [[t, own.max(floor)]]).label = "threshold".into();
        let [own, lower, upper] = [own, lower, upper].map(|p| brief(p, 1.0));
        notes.push(format!("Probability {side} {t}: {own}, from {lower} to {upper}"));
    }
    Ok(Figure { panels: vec![panel], notes })
}
