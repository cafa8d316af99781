//! Numbers, lists and tables as text.

use crate::error::brief;

/// The characters in a line of a list.
const LINE: usize = 68;

/// A number to four significant digits, for a sentence or a table.
pub fn round(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        format!("{value}")
    } else if (1e-3..1e5).contains(&value.abs()) {
        format!("{value:.*}", (3.0 - value.abs().log10().floor()).max(0.0) as usize)
    } else {
        format!("{value:.3e}")
    }
}

/// A number to two significant digits.
pub fn rough(value: f64) -> String {
    brief(format!("{value:.1e}").parse().unwrap_or(value), value)
}

/// A probability as a percentage, with the digits that tell it from 100%.
pub fn percent(probability: f64) -> String {
    format!("{}%", brief(100.0 * probability, 100.0 * (1.0 - probability)))
}

/// The name of an interval that holds a probability `level`.
pub fn interval_name(level: f64) -> String {
    format!("{} interval", percent(level))
}

/// Items after a heading, in at most `most` lines that break only between items. The last line
/// counts those that are left out.
pub fn listed(heading: &str, items: Vec<String>, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (place, item) in items.iter().enumerate() {
        let full = lines.len() == most;
        match lines.last_mut() {
            None => lines.push(format!("{heading} {item}")),
            Some(line) if line.chars().count() + item.chars().count() < LINE => {
                *line += &format!(", {item}");
            }
            Some(line) if full => {
                *line += &format!(" and {} more", items.len() - place);
                break;
            }
            Some(line) => {
                line.push(',');
                lines.push(item.clone());
            }
        }
    }
    lines
}

/// Lines of cells in columns, after an empty line.
pub fn align(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    format!("\n{}", rows.iter().map(line).collect::<String>())
}
