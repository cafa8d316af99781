//! Effect curves of every output. They are linear in the components', unless a log is modelled.

use super::super::{Curve, Effects, OutputEffects, Settings, effects};
use crate::curves::Curves;
use crate::error::Result;
use crate::inputs::sequence::{Sequence, hold, power_of_two};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::numeric::simd::add_scaled;

/// The operations that the means under a log aim at.
const WORK: f64 = 2e10;

/// The effects on one output in its latent units, given those on the scores.
fn latent_effects(curves: &Curves, output: usize, scores: &[OutputEffects]) -> OutputEffects {
    let loadings = curves.basis.band(output..output + 1);
    let sum = |list: &dyn Fn(&OutputEffects) -> &[f64]| {
        let mut sum = vec![0.0; list(&scores[0]).len()];
        loadings
            .iter()
            .zip(scores)
            .for_each(|(&loading, one)| add_scaled(&mut sum, loading, list(one)));
        sum
    };
    let curve = |k: usize| {
        let reach = |i: usize| {
            let parts = loadings
                .iter()
                .zip(scores)
                .map(|(loading, one)| (loading * one.curves[k].reach[i]).powi(2));
            curves.errors.widenings[output] * parts.sum::<f64>().sqrt()
        };
        let effect = sum(&|one| &one.curves[k].effect);
        Curve { reach: (0..effect.len()).map(reach).collect(), effect }
    };
    OutputEffects {
        mean: sum(&|one| std::slice::from_ref(&one.mean))[0],
        curves: (0..scores[0].curves.len()).map(curve).collect(),
        surface: sum(&|one| &one.surface),
    }
}

/// The mean, each point of each curve, and each point of the surface.
fn values(effects: &mut OutputEffects) -> impl Iterator<Item = &mut f64> {
    let along = effects.curves.iter_mut().flat_map(|curve| &mut curve.effect);
    [&mut effects.mean].into_iter().chain(along).chain(&mut effects.surface)
}

/// Replaces the [`values`] of every output by averages over common points.
fn average(curves: &Curves, all: &mut Effects, settings: &Settings, exec: &Exec) -> Result<()> {
    let held = |k: usize| all.grids[k].iter().map(move |&x| (k, x));
    let mut cells = vec![Vec::new()];
    cells.extend((0..all.grids.len()).flat_map(held).map(|one| vec![one]));
    if let Some([j, k]) = all.pair {
        cells.extend(held(k).flat_map(|second| held(j).map(move |first| vec![first, second])));
    }
    let outputs = all.outputs.len();
    let of_scores: f64 = curves.components.iter().map(|one| one.mean_work()).sum();
    let each = (of_scores + (outputs * (curves.basis.size() + 20)) as f64) * cells.len() as f64;
    let chosen = settings.stated_points(1);
    let count = chosen.unwrap_or(power_of_two(WORK / each, (64, 1024)));
    let common = Sequence::new(settings.seed).draw(&all.laws, 0..count, 0)?;
    let means = exec.map(each * count as f64, cells, |cell| {
        let scores = curves.score_means(exec, hold(&common, cell).view())?;
        let mean = |j| curves.output_at(j, &scores).iter().sum::<f64>() / count as f64;
        Ok(Vec::from_iter((0..outputs).map(mean)))
    })?;
    for (j, output) in all.outputs.iter_mut().enumerate() {
        values(output).zip(&means).for_each(|(value, means)| *value = means[j]);
    }
    Ok(())
}

/// [`effects`] of every output of some curves, under independent inputs.
pub fn curve_effects(
    curves: &Curves,
    settings: &Settings,
    pair: Option<[usize; 2]>,
    exec: &Exec,
) -> Result<Effects> {
    let (mut all, responses) =
        (effects(&curves.components, settings, pair, exec)?, &curves.basis.responses);
    try_zeros::<f64>(responses.len(), 6 * values(&mut all.outputs[0]).count())?;
    all.outputs = (0..responses.len()).map(|j| latent_effects(curves, j, &all.outputs)).collect();
    for (output, response) in all.outputs.iter_mut().zip(responses) {
        values(output).for_each(|value| *value = response.output(*value));
    }
    if curves.is_log() {
        average(curves, &mut all, settings, exec)?;
    }
    for (output, response) in all.outputs.iter_mut().zip(responses) {
        for Curve { effect, reach } in &mut output.curves {
            reach
                .iter_mut()
                .zip(effect)
                .for_each(|(reach, effect)| *reach *= response.slope(*effect));
        }
    }
    Ok(all)
}
