//! Plots along the outputs of a curve: a prediction, runs beside theirs, and the indices.

use super::figure::{Axis, BLACK, Figure, Kind, Panel, RED, padded};
use super::grid::{Grid, curve};
use super::source::{NOTE_LINES, Source};
use crate::error::{Result, ensure};
use crate::model::Model;
use crate::numeric::statistics::{range, root_mean_square};
use crate::report::law::assumptions;
use crate::report::sensitivity::ranked;
use crate::report::words::{interval_name, round};
use crate::response::Response;
use ndarray::{Axis as Along, aview1};

/// The runs or the inputs that are drawn by default.
const TOP: (usize, usize) = (4, 6);
/// The most outputs along a line. More are thinned evenly.
const DRAWN: usize = 2000;

/// The outputs that are drawn, in the order of their places.
struct Places {
    count: usize,
    outputs: Vec<usize>,
    positions: Vec<f64>,
}

impl Places {
    fn new(source: &Source) -> Result<Self> {
        let count = source.strings("output_names")?.len();
        ensure!(count > 1, Input, "a plot along the outputs needs more than one");
        let grid = match source.report.get_array("output_grid") {
            Some(_) => source.shared_sized("output_grid", count)?,
            None => (0..count).map(|j| (j + source.options.columns.index_base) as f64).collect(),
        };
        ensure!(grid.iter().all(|place| place.is_finite()), Input, "output_grid must be finite");
        let mut order = Vec::from_iter(0..count);
        order.sort_by(|&a, &b| grid[a].total_cmp(&grid[b]));
        let outputs = Vec::from_iter(order.into_iter().step_by(count.div_ceil(DRAWN)));
        Ok(Self { count, positions: outputs.iter().map(|&j| grid[j]).collect(), outputs })
    }

    fn pick(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        self.outputs.iter().map(|&j| value(j)).collect()
    }

    /// A line over its band, given the middle and the ends for each output.
    fn panel(&self, up: Axis, value: impl Fn(usize) -> [f64; 3], labels: [String; 2]) -> Panel {
        let parts = [0, 1, 2].map(|part| self.pick(|j| value(j)[part]));
        let grid = Grid::numeric("Output", self.positions.clone());
        curve(grid, up, parts.each_ref().map(Vec::as_slice), labels)
    }

    fn marks(&self, value: impl Fn(usize) -> f64) -> Vec<[f64; 2]> {
        self.positions.iter().zip(self.pick(value)).map(|(&x, y)| [x, y]).collect()
    }
}

/// An array with so many rows for each output, or NaN throughout if the report has no such array.
fn optional(source: &Source, name: &str, rows: usize, outputs: usize) -> Result<Vec<f64>> {
    let missing = || Ok(vec![f64::NAN; rows * outputs]);
    source
        .report
        .get_array(name)
        .map_or_else(missing, |_| source.shared_sized(name, rows * outputs))
}

/// The panel of all a model's outputs at one point.
pub fn predicted(model: &Model, source: &Source, point: &[f64]) -> Result<Panel> {
    let (places, options) = (Places::new(source)?, source.options);
    let mut results = [(); 4].map(|()| vec![0.0; places.count]);
    let room = results.each_mut().map(Vec::as_mut_slice);
    model.predict_interval(aview1(point).insert_axis(Along(0)), options, room)?;
    let [mean, sd, lower, upper] = results;
    if options.noise_only {
        return Ok(places.panel(Axis::new("sd of the noise"), |j| [sd[j]; 3], Default::default()));
    }
    let labels = ["mean".into(), interval_name(options.level)];
    Ok(places.panel(Axis::new("Predicted"), |j| [mean[j], lower[j], upper[j]], labels))
}

/// Runs beside their predictions: the worst, the best, and others evenly ranked between them.
pub fn runs(source: &Source) -> Result<Figure> {
    let places = Places::new(source)?;
    let (count, outputs) = (source.column("mean")?.len(), places.count);
    let [mean, sd, observed] =
        ["mean", "sd", "observed"].map(|name| source.shared_sized(name, count * outputs));
    let (mean, sd, observed, logs) =
        (mean?, sd?, observed?, optional(source, "log_outputs", 1, outputs)?);
    let rmse = |run: usize| {
        root_mean_square((0..outputs).map(|j| observed[run + count * j] - mean[run + count * j]))
    };
    // A run that failed has no error to be ranked by.
    let mut order =
        Vec::from_iter((0..count).map(|run| (rmse(run), run)).filter(|one| !one.0.is_nan()));
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    ensure!(
        !order.is_empty(),
        Input,
        "no run in the report has every output: name the output to plot"
    );
    let (scored, aside) = (order.len(), source.set_aside(count)?);
    let shown = source.options.plot.top.unwrap_or(TOP.0).min(scored);
    let panel = |place: usize| {
        let rank = place * (scored - 1) / (shown - 1).max(1);
        let (error, run) = order[rank];
        let band = |j: usize| {
            let response = Response { log: logs[j] == 1.0, centre: 0.0, scale: 1.0 };
            [0.0, -2.0, 2.0]
                .map(|sds| response.quantile((mean[run + count * j], sd[run + count * j]), sds))
        };
        let named = |label: &str| if place == 0 { label.into() } else { String::new() };
        let mut panel = places.panel(Axis::new(""), band, ["predicted", "± 2 sd"].map(named));
        panel.add(Kind::Dashes, RED, places.marks(|j| observed[run + count * j])).label =
            named("observed");
        let remark = match rank {
            _ if aside[run] => ", set aside",
            0 => ", the worst",
            _ if rank == scored - 1 => ", the best",
            _ => "",
        };
        panel.title =
            format!("Row {}{remark}: RMSE {}", run + source.index_base() as usize, round(error));
        panel
    };
    let title = source.strings("title").map_or("Runs", |title| &title[0]);
    let notes = vec![format!("{title}: {shown} of {scored}, evenly ranked by their error")];
    Ok(Figure { panels: (0..shown).map(panel).collect(), notes })
}

/// The main and total index along the outputs, for each of the inputs that matter most overall.
pub fn indices(source: &Source) -> Result<Figure> {
    let (places, names) = (Places::new(source)?, source.strings("input_names")?);
    let (count, outputs) = (names.len(), places.count);
    let [main, total] = ["main", "total"].map(|name| source.shared_sized(name, count * outputs));
    let [lower, upper] =
        ["total_lower", "total_upper"].map(|name| optional(source, name, count, outputs));
    let (main, total, lower, upper) = (main?, total?, lower?, upper?);
    let overall = source.shared_sized("overall_total", count)?;
    let mut kept = ranked(&overall);
    kept.truncate(source.options.plot.top.unwrap_or(TOP.1));
    let highest = range(total.iter().chain(&upper).copied())[1];
    let panel = |&k: &usize| {
        let named = |label: &str| if k == kept[0] { label.into() } else { String::new() };
        let up =
            Axis { limits: Some(padded([0.0, highest])), ..Axis::new("Share of the variance") };
        let band = |j: usize| [&total, &lower, &upper].map(|all| all[k + count * j]);
        let mut panel = places.panel(up, band, [named("total"), String::new()]);
        panel.add(Kind::Dashes, BLACK, places.marks(|j| main[k + count * j])).label = named("main");
        panel.title = format!("{}: {:.2} overall", names[k], overall[k]);
        panel
    };
    let mut notes = assumptions(source.report, NOTE_LINES);
    if kept.len() < count {
        notes.push(format!("The largest {} of {count}, by overall total index", kept.len()));
    }
    Ok(Figure { panels: kept.iter().map(panel).collect(), notes })
}
