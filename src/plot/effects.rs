//! Effect curves on one scale, or the surface of a pair.

use super::figure::{Axis, Figure, padded};
use super::grid::{Grid, curve, surface};
use super::source::{Source, locate};
use crate::error::{Result, ensure};
use crate::numeric::statistics::{range, ranking};

/// The most curves that are drawn by default.
const TOP: usize = 12;

pub fn figure(source: &Source) -> Result<Figure> {
    let (names, levels) = (source.strings("input_names")?, source.strings("level")?);
    let (owners, x) =
        (source.places("input", source.shared("input")?, names.len())?, source.shared("x")?);
    let count = owners.len();
    let mut rows = vec![Vec::new(); names.len()];
    owners.into_iter().enumerate().for_each(|(i, k)| rows[k].push(i));
    let whole = x.len() == count && levels.len() == count && rows.iter().all(|own| !own.is_empty());
    ensure!(whole, Input, "the report lacks an x and a level for each point of each input's curve");
    let part = |values: &[f64], k: usize| rows[k].iter().map(|&i| values[i]).collect::<Vec<_>>();
    let grid = |k: usize| match rows[k].iter().all(|&i| levels[i].is_empty()) {
        true => Grid::numeric(&names[k], part(&x, k)),
        false => Grid::named(&names[k], rows[k].iter().map(|&i| levels[i].clone()).collect()),
    };
    let (settings, mut notes) = (&source.options.plot, source.notes());
    let label = format!("Mean of {}", source.name());

    if settings.along.is_none() && source.report.get_array("surface").is_some() {
        let pair = source.places("pair", source.shared("pair")?, names.len())?;
        ensure!(pair.len() == 2, Input, "the report's pair is not two of its inputs");
        let values = source.sized("surface", rows[pair[0]].len() * rows[pair[1]].len())?;
        let panel = surface(label, [grid(pair[0]), grid(pair[1])], &values);
        return Ok(Figure { panels: vec![panel], notes });
    }
    let [effect, lower, upper] =
        ["effect", "effect_lower", "effect_upper"].map(|name| source.sized(name, count));
    let columns = [effect?, lower?, upper?];
    let chosen = match &settings.along {
        Some(along) => {
            along.iter().map(|name| locate(name, names, "input")).collect::<Result<_>>()?
        }
        None => {
            let ends = (0..names.len()).map(|k| range(part(&columns[0], k)));
            let mut chosen = ranking(&Vec::from_iter(ends.map(|[low, high]| high - low)));
            chosen.truncate(settings.top.unwrap_or(TOP));
            chosen.sort_unstable();
            if chosen.len() < names.len() {
                notes.push(format!(
                    "The {} of {} inputs that move it most",
                    chosen.len(),
                    names.len()
                ));
            }
            chosen
        }
    };
    ensure!(!chosen.is_empty(), Option, "along names no input");
    let curves: Vec<_> =
        chosen.iter().map(|&k| columns.each_ref().map(|all| part(all, k))).collect();
    // One scale for all the curves shows which inputs matter.
    let limits = Some(padded(range(curves.iter().flatten().flatten().copied())));
    let panel = |(&k, own): (&usize, &[Vec<f64>; 3])| {
        let up = Axis { limits, ..Axis::new(&label) };
        curve(grid(k), up, own.each_ref().map(Vec::as_slice), Default::default())
    };
    Ok(Figure { panels: chosen.iter().zip(&curves).map(panel).collect(), notes })
}
