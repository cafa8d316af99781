//! The posterior standard deviation of each effect curve.
//!
//! A point of a curve is an average of the process over the other inputs. For a sum of products
//! that takes only averages over one input at a time; any other model is sampled.

use super::factors::{all_but_one, multiply};
use super::intervals::integral_variances;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::inputs::sequence::{Sequence, hold, power_of_two};
use crate::numeric::exec::Exec;
use crate::numeric::quadrature::{Rule, even_edges};
use crate::numeric::simd::add_scaled;
use crate::numeric::statistics::norm;
use crate::surrogate::Expansion;
use std::f64::consts::FRAC_PI_2;

/// A rule for averaging the residual, which varies on the scale of the gaps between the runs. What
/// it fails to average out makes a band wider.
fn residual_rule(form: &Expansion, input: usize, law: &Distribution) -> Result<Rule> {
    /// The nodes in a panel: two for each of its runs, until the panels are at their most.
    const ORDER: usize = 8;
    if let Some(values) = law.values().filter(|_| form.is_categorical(input)) {
        return Ok(values.clone());
    }
    let panels = form.centres(input).len().div_ceil(4).clamp(4, 32);
    let mut cuts: Vec<f64> = (1..panels).map(|p| law.quantile(p as f64 / panels as f64)).collect();
    cuts.dedup();
    law.rule(&cuts, |_, _| ORDER)
}

/// The sd at each point of each input's grid, by quadrature.
pub fn exact_sds(
    (emulator, form): (&Emulator, &Expansion),
    laws: &[Distribution],
    grids: &[Vec<f64>],
    exec: &Exec,
) -> Result<Vec<Vec<f64>>> {
    let terms = form.coefficients().len();
    let work = 1e4 * (laws.len() * (terms + 256)) as f64;
    let averages = exec.map(work, laws.iter().enumerate(), |(k, law)| {
        let (rule, mut means) = (residual_rule(form, k, law)?, vec![0.0; terms]);
        let factors = form.factors(k, &rule.nodes)?;
        for (q, &weight) in rule.weights.iter().enumerate() {
            add_scaled(&mut means, weight, factors.column(q));
        }
        Ok((means, form.mean_correlations(k, &rule)?, rule))
    })?;
    let (means, priors): (Vec<&[f64]>, Vec<&[f64]>) =
        averages.iter().map(|(means, priors, _)| (&means[..], &priors[..])).unzip();
    let lines = all_but_one(&vec![1.0; terms], &means);
    let priors = all_but_one(&vec![1.0; priors[0].len()], &priors);
    let work = (grids.iter().map(Vec::len).sum::<usize>() * terms) as f64 * terms as f64 / 4.0;
    exec.map(work, 0..laws.len(), |k| {
        let mut values = form.factors(k, &grids[k])?;
        (0..values.cols()).for_each(|q| multiply(values.column_mut(q), &lines[k]));
        let unseen = |held: f64| {
            let mean = |input: usize, shape: &dyn Fn(f64) -> f64| {
                if input == k {
                    shape(held)
                } else {
                    averages[input].2.pairs().map(|(x, weight)| weight * shape(x)).sum()
                }
            };
            let terms =
                emulator.surrogate.unseen().into_iter().flat_map(|unseen| unseen.averages(mean));
            emulator.response.scale * norm(terms)
        };
        let variances = form.variances(exec, &values, &priors[k])?.into_iter().zip(&grids[k]);
        Ok(variances.map(|(variance, &held)| variance.sqrt().hypot(unseen(held))).collect())
    })
}

/// The points of an input's grid at which the sd is worked out.
///
/// An average over other inputs has a smooth sd, so a few points give the rest. They crowd towards
/// the ends, where it rises.
fn places(law: &Distribution, grid: &[f64], alone: bool) -> Vec<usize> {
    /// The steps between those points.
    const STEPS: usize = 10;
    let last = grid.len() - 1;
    let crowded = |step: f64| (last as f64 * step.sin().powi(2)).round() as usize;
    let mut places: Vec<usize> = if alone || law.values().is_some() {
        (0..=last).collect()
    } else {
        even_edges(0.0, FRAC_PI_2, STEPS).map(crowded).collect()
    };
    places.dedup();
    places
}

/// The sd at each point of each input's grid, from scrambled Sobol points.
pub fn sampled_sds(
    emulator: &Emulator,
    (laws, grids): (&[Distribution], &[Vec<f64>]),
    sequence: Sequence,
    exec: &Exec,
) -> Result<Vec<Vec<f64>>> {
    /// The values of inputs that are held at a time, in 32 MB. A model of many runs visits its
    /// cells once for all of them.
    const HELD: usize = 1 << 22;
    let (inputs, sites) = (laws.len(), emulator.runs.sites.nrows());
    let alone = |input| (0..inputs).all(|k| k == input || grids[k].len() == 1);
    let count = |input| if alone(input) { 1 } else { power_of_two(4.0 * sites as f64, (64, 256)) };
    let places = Vec::from_iter((0..inputs).map(|k| places(&laws[k], &grids[k], alone(k))));
    let held = (0..inputs)
        .map(|k| (k, count(k)))
        .flat_map(|(k, count)| places[k].iter().map(move |&place| (count, (k, grids[k][place]))));
    let mut known = Vec::new();
    for alike in Vec::from_iter(held).chunk_by(|a, b| a.0 == b.0) {
        let halves = sequence.draw_two(laws, 0..alike[0].0)?;
        for part in alike.chunks(HELD.div_ceil(2 * halves[0].len())) {
            let sample = |&(_, held): &(_, _)| halves.each_ref().map(|half| hold(half, [held]));
            let samples: Vec<_> = part.iter().map(sample).collect();
            known.extend(integral_variances(emulator, &samples, 1, |_, _, _| 1.0, exec)?);
        }
    }
    let mut known = known.into_iter().map(f64::sqrt);
    let curve = |places: &Vec<usize>| {
        let known: Vec<f64> = known.by_ref().take(places.len()).collect();
        let mut sds = vec![known[0]];
        for (ends, values) in places.windows(2).zip(known.windows(2)) {
            sds.extend(even_edges(values[0], values[1], ends[1] - ends[0]).skip(1));
        }
        sds
    };
    Ok(places.iter().map(curve).collect())
}
