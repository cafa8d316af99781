//! The draws of a calibration in pairs, and its fit to the measurements.

use super::figure::{Axis, BLACK, FIRST, Figure, GREY, Kind, PALE, Panel, RED, SECOND, padded};
use super::source::{Source, locate};
use crate::error::{Result, brief, ensure};
use crate::numeric::statistics::range;

/// The inputs whose pairs are drawn, and the panels of a fit, unless `top` says otherwise.
const TOP: [usize; 2] = [4, 9];
/// The most draws in a panel.
const DRAWN: usize = 1000;
/// The bars of a histogram.
const BINS: usize = 24;

/// An array's columns, of which it has `count`.
fn columns(source: &Source, name: &str, count: usize) -> Result<Vec<Vec<f64>>> {
    let all = source.shared(name)?;
    ensure!(
        !all.is_empty() && all.len() % count == 0,
        Input,
        "'{name}' in the report lacks its {count} columns"
    );
    Ok(all.chunks(all.len() / count).map(<[f64]>::to_vec).collect())
}

fn histogram(name: &str, draws: &[f64], interval: [f64; 2]) -> Panel {
    let ([low, high], mut shares) = (padded(range(draws.iter().copied())), [0.0; BINS]);
    for x in draws {
        shares[(((x - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] +=
            1.0 / draws.len() as f64;
    }
    let top = 1.05 * range(shares)[1];
    let mut panel =
        Panel::new("", Axis::new(name), Axis { limits: Some([0.0, top]), ..Axis::new("Share") });
    let edge = |bin: usize| low + (high - low) * bin as f64 / BINS as f64;
    panel.add(
        Kind::Boxes,
        SECOND,
        (0..BINS).map(|bin| [edge(bin), 0.0, edge(bin + 1), shares[bin]]),
    );
    panel.add(Kind::Segments, RED, interval.map(|end| [end, 0.0, end, top]));
    panel
}

/// A histogram of each input on the diagonal, and the draws of each pair off it.
pub fn pairs(source: &Source) -> Result<Figure> {
    let (names, plot) = (source.strings("inferred_names")?, &source.options.plot);
    let draws = columns(source, "draws", names.len())?;
    let [lower, upper, narrowing] = ["posterior_lower", "posterior_upper", "narrowing"]
        .map(|name| source.shared_sized(name, names.len()));
    let (lower, upper, narrowing) = (lower?, upper?, narrowing?);
    let mut shown = Vec::from_iter(0..names.len());
    if let Some(along) = plot.along.as_ref().filter(|along| !along.is_empty()) {
        shown = along
            .iter()
            .map(|name| locate(name, names, "inferred input"))
            .collect::<Result<_>>()?;
    } else {
        shown.sort_by(|&a, &b| narrowing[a].total_cmp(&narrowing[b]));
        shown.truncate(plot.top.unwrap_or(TOP[0]));
        shown.sort_unstable();
    }
    ensure!(shown.len() <= 12, Option, "pairs are drawn for at most 12 inputs");
    let panel = |(up, across): (usize, usize)| {
        if up == across {
            return histogram(&names[up], &draws[up], [lower[up], upper[up]]);
        }
        let mut panel = Panel::new("", Axis::new(&names[across]), Axis::new(&names[up]));
        let marks = draws[across].iter().zip(&draws[up]).take(DRAWN).map(|(&x, &y)| [x, y]);
        panel.add(Kind::Points, FIRST, marks);
        panel
    };
    let cells = shown.iter().flat_map(|&up| shown.iter().map(move |&across| (up, across)));
    let mut notes = vec![format!("Red lines mark each {}", source.interval_name()?)];
    if shown.len() < names.len() && plot.along.is_none() {
        notes.push(format!(
            "The {} of {} inputs that were narrowed most",
            shown.len(),
            names.len()
        ));
    }
    Ok(Figure { panels: cells.map(panel).collect(), notes })
}

/// The measurements over the real system's band. `fit` has rows of a position, the mean, the two
/// ends and the simulator alone, which are joined if they `are_curve`.
fn fit_panel(
    mut panel: Panel,
    mut fit: Vec<[f64; 5]>,
    measured: Vec<[f64; 2]>,
    are_curve: bool,
    band: &str,
) -> Panel {
    fit.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let kinds = match are_curve && fit.len() > 1 {
        true => [Kind::Band, Kind::Line, Kind::Dashes],
        false => [Kind::Segments, Kind::Points, Kind::Points],
    };
    let ink = if kinds[0] == Kind::Band { PALE } else { FIRST };
    panel.add(kinds[0], ink, fit.iter().map(|at| [at[0], at[2], at[0], at[3]])).label = band.into();
    panel.add(Kind::Crosses, BLACK, measured).label = "measured".into();
    panel
        .add(kinds[2], if are_curve { RED } else { GREY }, fit.iter().map(|at| [at[0], at[4]]))
        .label = "simulator".into();
    panel.add(kinds[1], FIRST, fit.iter().map(|at| [at[0], at[1]])).label = "real system".into();
    panel
}

/// A panel for each setting of a curve, or else for each measured output.
pub fn fit(source: &Source) -> Result<Figure> {
    let (names, band) = (source.strings("measured_names")?, source.interval_name()?);
    let measured = columns(source, "measured", names.len())?;
    let parts = ["fitted", "fitted_lower", "fitted_upper", "fitted_simulator"];
    let parts =
        parts.iter().map(|name| columns(source, name, names.len())).collect::<Result<Vec<_>>>()?;
    let sites = parts[0][0].len();
    let site_of_row =
        source.places("measured_setting", source.shared("measured_setting")?, sites)?;
    let is_whole =
        parts.iter().all(|part| part[0].len() == sites) && site_of_row.len() == measured[0].len();
    ensure!(is_whole, Input, "the report's fit does not match its measurements");
    let set = source.report.get_strings("setting_names").unwrap_or_default();
    let settings = if set.is_empty() {
        Vec::new()
    } else {
        source.shared_sized("settings", sites * set.len())?
    };
    // The report's own order of the settings means nothing to the user.
    let mut seen = vec![false; sites];
    let order = site_of_row.iter().copied().chain(0..sites);
    let order = Vec::from_iter(order.filter(|&s| !std::mem::replace(&mut seen[s], true)));
    let at = |x: f64, j: usize, s: usize| {
        [x, parts[0][j][s], parts[1][j][s], parts[2][j][s], parts[3][j][s]]
    };
    let (top, output) = (source.options.plot.top.unwrap_or(TOP[1]), &source.options.plot.output);
    let (panels, count): (Vec<Panel>, usize) = if source.report.get_array("measured_grid").is_some()
        && output.is_none()
    {
        let times = source.shared_sized("measured_grid", names.len())?;
        let panel = |s: usize| {
            let title = set
                .iter()
                .zip(settings.chunks(sites))
                .map(|(name, x)| format!("{name} = {}", brief(x[s], x[s])));
            let rows = site_of_row.iter().enumerate().filter(|row| *row.1 == s);
            let points =
                rows.flat_map(|(i, _)| times.iter().zip(&measured).map(move |(&t, y)| [t, y[i]]));
            let empty = Panel::new(
                Vec::from_iter(title).join(", "),
                Axis::new("Output grid"),
                Axis::new("Output"),
            );
            let fit = times.iter().enumerate().map(|(j, &t)| at(t, j, s));
            fit_panel(empty, fit.collect(), points.collect(), true, &band)
        };
        (order.into_iter().take(top).map(panel).collect(), sites)
    } else {
        let varies = |(_, x): &(&String, &[f64])| set.len() == 1 || x.iter().any(|&v| v != x[0]);
        let varied = Vec::from_iter(set.iter().zip(settings.chunks(sites)).filter(varies));
        let (label, positions) = match varied[..] {
            [(name, values)] => (name.as_str(), values.to_vec()),
            _ => {
                let mut numbers = vec![source.index_base(); sites];
                order.iter().enumerate().for_each(|(place, &s)| numbers[s] += place as f64);
                ("Setting, in the order of the measurements", numbers)
            }
        };
        let panel = |j: usize| {
            let points = site_of_row.iter().zip(&measured[j]).map(|(&s, &y)| [positions[s], y]);
            let fit = positions.iter().enumerate().map(|(s, &x)| at(x, j, s));
            let empty = Panel::new("", Axis::new(label), Axis::new(&names[j]));
            fit_panel(empty, fit.collect(), points.collect(), false, &band)
        };
        match output {
            Some(_) => (vec![panel(locate(source.name(), names, "measured output")?)], 1),
            None => ((0..names.len()).take(top).map(panel).collect(), names.len()),
        }
    };
    let notes =
        (panels.len() < count).then(|| format!("The first {} of {count} panels", panels.len()));
    Ok(Figure { panels, notes: notes.into_iter().collect() })
}
