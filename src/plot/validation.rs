//! Runs beside their predictions, and their standardized errors.

use super::figure::{Axis, FIRST, Figure, GREY, Kind, PALE, Panel, RED, padded};
use super::source::Source;
use crate::error::Result;
use crate::numeric::statistics::range;
use crate::report::words::round;

/// How many of the worst runs are numbered.
const NUMBERED: usize = 3;

pub fn figure(source: &Source) -> Result<Figure> {
    let mean = source.column("mean")?;
    let count = mean.len();
    let [observed, sd, errors] =
        ["observed", "sd", "standardized_error"].map(|name| source.sized(name, count));
    let (observed, sd, errors, aside) = (observed?, sd?, errors?, source.set_aside(count)?);
    let mut numbers = source.column("worst_runs")?;
    numbers.truncate(NUMBERED);
    let worst = source.places("worst_runs", numbers.clone(), count)?;

    let ends = padded(range(mean.iter().copied()));
    let across = Axis { limits: Some(ends), ..Axis::new(format!("Predicted {}", source.name())) };
    let title = source.strings("title").map_or("", |title| &title[0]);
    let mut runs = Panel::new(title, across.clone(), Axis::new("Observed, and ± 2 sd predicted"));
    runs.add(
        Kind::Segments,
        PALE,
        mean.iter().zip(&sd).map(|(&m, s)| [m, m - 2.0 * s, m, m + 2.0 * s]),
    );
    runs.add(Kind::Dashes, GREY, ends.map(|end| [end, end]));

    let limits = Some(padded(range(errors.iter().copied().chain([-3.0, 3.0]))));
    let mut misses =
        Panel::new("Standardized errors", across, Axis { limits, ..Axis::new("Error / sd") });
    for level in [-2.0, 0.0, 2.0] {
        misses.add(Kind::Dashes, GREY, ends.map(|end| [end, level]));
    }

    for (panel, up) in [(&mut runs, &observed), (&mut misses, &errors)] {
        let marks: Vec<[f64; 2]> = (0..count).map(|i| [mean[i], up[i]]).collect();
        panel.add_runs(FIRST, &marks, &aside);
        panel.add(Kind::Points, RED, worst.iter().filter(|&&i| !aside[i]).map(|&i| marks[i]));
        panel.add(Kind::Labels, RED, worst.iter().map(|&i| marks[i])).text =
            numbers.iter().map(f64::to_string).collect();
    }
    let score = |name| source.sized(name, 1).map(|score| score[0]);
    let (rmse, q2, coverage) = (round(score("rmse")?), score("q2")?, 100.0 * score("coverage")?);
    let mut notes = source.notes();
    notes.push(format!("RMSE {rmse}, Q2 {q2:.4}, {coverage:.1}% inside their intervals"));
    Ok(Figure { panels: vec![runs, misses], notes })
}
