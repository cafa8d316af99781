//! Sobol indices: bars for inputs or groups, and the matrix of the pairs.

use super::figure::{Axis, BLACK, FIRST, Figure, Kind, Panel, RED, SECOND, WHITE};
use super::grid::{Grid, surface};
use super::source::Source;
use crate::error::{Result, ensure};
use crate::numeric::statistics::range;
use crate::report::sensitivity::{LEAST_PAIR, ranked};

/// The most inputs or groups that are drawn by default.
const TOP: usize = 20;
/// The thickness of a bar, where names lie 1 apart.
const BAR: f64 = 0.37;
/// Ends for the axis of shares, at each of which a host puts a tick.
const ENDS: [f64; 9] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0];
/// The most inputs for which a tile has room for its number.
const NUMBERED: usize = 12;
/// The characters that fit under the tiles. Longer names give way to numbers there.
const ACROSS: usize = 40;

/// The places of the largest totals, largest first, and the notes of their figure.
fn leading(source: &Source, total: &[f64]) -> Result<(Vec<usize>, Vec<String>)> {
    let shared = total.iter().all(|share| share.is_finite());
    ensure!(shared, Input, "output '{}' has no variance to share", source.name());
    let (mut kept, mut notes) = (ranked(total), source.notes());
    kept.truncate(source.options.plot.top.unwrap_or(TOP));
    if kept.len() < total.len() {
        notes.push(format!("The largest {} of {}, by total index", kept.len(), total.len()));
    }
    Ok((kept, notes))
}

fn bars(source: &Source, names: &[String], prefix: &str) -> Result<Figure> {
    let read = |name: &str| source.optional(&format!("{prefix}{name}"), names.len());
    let (kept, notes) = leading(source, &read("total")?)?;
    let rows = || kept.iter().rev().zip(1..).map(|(&k, y)| (k, f64::from(y)));
    let up = Axis::named("", rows().map(|(k, _)| names[k].clone()).collect());
    let across = Axis::new(format!("Share of the variance of {}", source.name()));
    let (mut panel, mut longest) = (Panel::new("", across, up), 0.0);
    for (name, label, ink, side) in
        [("main", "Main effect", FIRST, BAR), ("total", "Total effect", SECOND, -BAR)]
    {
        let [share, lower, upper] =
            ["", "_lower", "_upper"].map(|end| read(&format!("{name}{end}")));
        let (share, lower, upper) = (share?, lower?, upper?);
        panel.add(Kind::Boxes, ink, rows().map(|(k, y)| [0.0, y, share[k], y + side])).label =
            label.into();
        let middles = rows().map(|(k, y)| (k, y + side / 2.0));
        panel.add(Kind::Segments, BLACK, middles.map(|(k, y)| [lower[k], y, upper[k], y]));
        longest = range(share.into_iter().chain(upper).chain([longest]))[1];
    }
    let shapley = read("shapley")?;
    panel.add(Kind::Points, RED, rows().map(|(k, y)| [shapley[k], y])).label =
        "Shapley effect".into();
    panel.axes[0].limits =
        Some([0.0, ENDS.into_iter().find(|&end| end >= longest).unwrap_or(longest)]);
    Ok(Figure { panels: vec![panel], notes })
}

pub fn inputs(source: &Source) -> Result<Figure> {
    bars(source, source.strings("input_names")?, "")
}

pub fn groups(source: &Source) -> Result<Figure> {
    bars(source, source.strings("group_names")?, "group_")
}

pub fn interactions(source: &Source) -> Result<Figure> {
    let names = source.strings("input_names")?;
    let count = names.len();
    let pairs = source.sized("second_order", count * (count - 1) / 2)?;
    let (kept, mut notes) = leading(source, &source.sized("total", count)?)?;
    // The pairs come in the order (0, 1), (0, 2), ..., (1, 2), ...
    let share = |j: usize, k: usize| match (j.min(k), j.max(k)) {
        _ if j == k => 0.0,
        (j, k) => pairs[j * (2 * count - j - 3) / 2 + k - 1],
    };
    let shares: Vec<f64> =
        kept.iter().rev().flat_map(|&k| kept.iter().map(move |&j| share(j, k))).collect();
    let mut up: Vec<String> = kept.iter().map(|&k| names[k].clone()).collect();
    let mut across = up.clone();
    if up.iter().any(|name| (name.chars().count() + 1) * up.len() > ACROSS) {
        across = (1..=up.len()).map(|number| number.to_string()).collect();
        up.iter_mut().zip(&across).for_each(|(name, number)| *name += &format!(" ({number})"));
    }
    up.reverse();
    let grids = [across, up].map(|names| Grid::named("", names));
    let mut panel = surface(format!("Second-order indices of {}", source.name()), grids, &shares);
    let (largest, side) = (range(shares.iter().copied())[1], kept.len());
    let top = largest.max(0.01);
    panel.axes[2].limits = Some([0.0, top]);
    for (ink, dark) in [(BLACK, false), (WHITE, true)] {
        let shown = |&i: &usize| shares[i] >= LEAST_PAIR && (shares[i] > 0.75 * top) == dark;
        let cells = || (0..shares.len()).filter(|_| side <= NUMBERED).filter(shown);
        panel
            .add(Kind::Text, ink, cells().map(|i| [i % side, i / side].map(|p| p as f64 + 1.0)))
            .text = cells().map(|i| format!("{:.3}", shares[i])).collect();
    }
    if largest < LEAST_PAIR {
        notes.push(format!("All are under {LEAST_PAIR}"));
    }
    Ok(Figure { panels: vec![panel], notes })
}
