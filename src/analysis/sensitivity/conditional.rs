//! Effect curves of dependent inputs: the mean of f over the law of the others, given one or two.

use super::effects::{Curve, OutputEffects};
use super::intervals::integral_variances;
use super::{Route, Settings};
use crate::data::zeros;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::inputs::normal::{normal_cdf, normal_quantile};
use crate::inputs::sequence::power_of_two;
use crate::inputs::{Copula, Law, Sequence};
use crate::numeric::exec::Exec;
use ndarray::Array2;

/// The operations that a curve or a surface aims at.
const WORK: f64 = 1e10;
/// The points in each half of the sample of a band.
const BAND_POINTS: usize = 128;
/// The least tail in which a held value is taken to lie. The end of a range has no finite score.
const TAIL: f64 = 1e-6;

/// Draws of the inputs, given that some are `held` at values. They use the sequence's dimensions
/// from `first` on.
fn given(
    (law, copula): (&Law, &Copula),
    held: &[(usize, f64)],
    (sequence, first): (Sequence, usize),
    count: usize,
) -> Result<Array2<f64>> {
    let (steps, mut points) =
        (copula.steps(held.iter().map(|one| one.0)), zeros(count, law.len())?);
    for (i, mut point) in points.outer_iter_mut().enumerate() {
        let independent = (0..law.len()).map(|k| normal_quantile(sequence.unit(i, first + k)));
        let mut scores = copula.correlate(&Vec::from_iter(independent));
        let mut target = scores.clone();
        for &(k, x) in held {
            // A discrete value has a range of scores, over which the draws are spread.
            let (from, to) = (law[k].cdf(x.next_down()), law[k].cdf(x));
            let place = from + (to - from) * normal_cdf(scores[k]);
            target[k] = normal_quantile(place.clamp(TAIL, 1.0 - TAIL));
        }
        steps.walk(&mut scores, &target, |_| ());
        point.iter_mut().zip(law.at_scores(&scores)).for_each(|(to, from)| *to = from);
        held.iter().for_each(|&(k, x)| point[k] = x);
    }
    Ok(points)
}

/// The curves along the `grids`, and the surface of any pair.
pub fn conditional_effects(
    emulator: &Emulator,
    law: (&Law, &Copula),
    (grids, pair): (&[Vec<f64>], Option<[usize; 2]>),
    settings: &Settings,
    exec: &Exec,
) -> Result<OutputEffects> {
    ensure!(
        settings.route != Route::Exact,
        Unsupported,
        "route=exact cannot be had with correlation: the integrals do not factor over the inputs"
    );
    let (sequence, inputs) = (Sequence::new(settings.seed), grids.len());
    let each = emulator.mean_work() + law.1.work();
    let means = |cells: &[Vec<(usize, f64)>], most: usize| {
        let chosen = settings.stated_points(1);
        let count = chosen.unwrap_or(power_of_two(WORK / (each * cells.len() as f64), (128, most)));
        exec.map(each * (count * cells.len()) as f64, cells, |held| {
            let values = emulator.means(exec, given(law, held, (sequence, 0), count)?.view())?;
            Ok(values.iter().sum::<f64>() / count as f64)
        })
    };
    let curve = |k: usize| {
        let cells = Vec::from_iter(grids[k].iter().map(|&x| vec![(k, x)]));
        let half = |held: &[(usize, f64)], first| given(law, held, (sequence, first), BAND_POINTS);
        let halves = cells.iter().map(|held| Ok([half(held, 0)?, half(held, inputs)?]));
        let halves = halves.collect::<Result<Vec<_>>>()?;
        let variances = integral_variances(emulator, &halves, 1, |_, _, _| 1.0, exec)?;
        let reach = variances.iter().map(|variance| settings.critical_value() * variance.sqrt());
        Ok(Curve { effect: means(&cells, 1024)?, reach: reach.collect() })
    };
    let surface = |[j, k]: [usize; 2]| {
        let cells =
            grids[k].iter().flat_map(|&y| grids[j].iter().map(move |&x| vec![(j, x), (k, y)]));
        means(&Vec::from_iter(cells), 512)
    };
    Ok(OutputEffects {
        mean: means(&[Vec::new()], 1 << 14)?[0],
        curves: (0..inputs).map(curve).collect::<Result<_>>()?,
        surface: pair.map_or(Ok(Vec::new()), surface)?,
    })
}
