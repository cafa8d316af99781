//! How a search has gone: the best value by run, and the Pareto front.

use super::figure::{Axis, BLACK, FIRST, Figure, GREY, Kind, Panel, RED, SECOND, padded};
use super::source::Source;
use crate::error::{Result, counted, ensure};
use crate::numeric::statistics::range;

/// The runs of a search, as its report has them.
struct History<'a> {
    names: &'a [String],
    /// For each objective, its direction and its value in each run.
    objectives: Vec<(f64, Vec<f64>)>,
    feasible: Vec<bool>,
    best: Vec<usize>,
}

impl<'a> History<'a> {
    fn new(source: &Source<'a>) -> Result<Self> {
        let (names, signs) =
            (source.strings("objectives")?, source.shared("objective_directions")?);
        let feasible = Vec::from_iter(source.shared("feasible_runs")?.iter().map(|&v| v == 1.0));
        let (values, count) = (source.shared("objective_values")?, feasible.len());
        ensure!(
            count > 0 && signs.len() == names.len() && values.len() == count * names.len(),
            Input,
            "'objective_values' needs a row for each run and a column for each objective"
        );
        let best = source.report.get_array("best_rows").map(|_| source.shared("best_rows"));
        let best = source.places("best_rows", best.transpose()?.unwrap_or_default(), count)?;
        let objectives = signs.into_iter().zip(values.chunks(count).map(Vec::from)).collect();
        Ok(Self { names, objectives, feasible, best })
    }

    /// Draws each run by its kind, and the best over them.
    fn add_runs(&self, panel: &mut Panel, at: impl Fn(usize) -> [f64; 2], best: &str) {
        let of = |kind: bool| (0..self.feasible.len()).filter(move |&i| self.feasible[i] == kind);
        panel.add(Kind::Crosses, GREY, of(false).map(&at)).label = "not feasible".into();
        panel.add(Kind::Points, SECOND, of(true).map(&at)).label = "runs".into();
        panel.add(Kind::Points, RED, self.best.iter().map(|&i| at(i))).label = best.into();
    }

    fn notes(&self) -> Vec<String> {
        let feasible = self.feasible.iter().filter(|&&own| own).count();
        vec![format!("{}, of which {feasible} feasible", counted(self.feasible.len(), "run"))]
    }
}

/// For each objective, every run in order and the best feasible value up to it.
pub fn progress(source: &Source) -> Result<Figure> {
    let (history, base) = (History::new(source)?, source.index_base());
    let panel = |((sign, values), name): (&(f64, Vec<f64>), &String)| {
        let mut panel = Panel::new("", Axis::new("Run"), Axis::new(name));
        let (mut best, mut steps) = (f64::NAN, Vec::new());
        for (i, &value) in values.iter().enumerate() {
            steps.push([base + i as f64, best]);
            if history.feasible[i] {
                best = sign * (sign * best).max(sign * value);
            }
            steps.push([base + i as f64, best]);
        }
        steps.retain(|step| !step[1].is_nan());
        panel.add(Kind::Line, FIRST, steps).label = "best so far".into();
        // A failed run has no value, and is marked along the bad edge.
        let ends = range(values.iter().copied());
        let edge = if source.options.plot.log_axes[1] { ends } else { padded(ends) };
        let failed = (0..values.len()).filter(|&i| values[i].is_nan());
        let marks = failed.map(|i| [base + i as f64, edge[usize::from(*sign < 0.0)]]);
        panel.add(Kind::Crosses, BLACK, marks).label = "failed".into();
        let label = if history.names.len() == 1 { "best" } else { "front" };
        history.add_runs(&mut panel, |i| [base + i as f64, values[i]], label);
        panel
    };
    let panels = history.objectives.iter().zip(history.names).map(panel).collect();
    Ok(Figure { panels, notes: history.notes() })
}

/// The runs in each pair of objectives, with the front marked.
pub fn front(source: &Source) -> Result<Figure> {
    let history = History::new(source)?;
    let (count, mut panels) = (history.names.len(), Vec::new());
    ensure!((2..=4).contains(&count), Input, "the plot 'front' needs the result of goal=pareto");
    for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
        let mut panel = Panel::new("", Axis::new(&history.names[a]), Axis::new(&history.names[b]));
        let at = |i: usize| [a, b].map(|j| history.objectives[j].1[i]);
        if count == 2 {
            // The edge of what the front dominates.
            let corners = history.best.windows(2).map(|pair| [at(pair[0]), at(pair[1])]);
            let mut edge = Vec::from_iter(corners.flat_map(|[p, q]| [p, [q[0], p[1]], q]));
            if history.objectives[0].0 > 0.0 {
                edge.reverse();
            }
            panel.add(Kind::Line, FIRST, edge);
        }
        history.add_runs(&mut panel, at, "front");
        panels.push(panel);
    }
    Ok(Figure { panels, notes: history.notes() })
}
