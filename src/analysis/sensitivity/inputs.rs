//! The inputs of an analysis: their distributions, and what the runs say against those.

use super::Settings;
use super::indices::pairs;
use crate::data::{Input, Runs};
use crate::error::{Result, ensure};
use crate::inputs::{Distribution, Law, check_input};
use crate::numeric::linalg::{add_product, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use statrs::function::beta::beta_reg;

/// The share of a distribution, clearly outside the runs, that earns a warning.
const OUTSIDE: f64 = 0.05;
/// The share of one input's variance in the runs that another explains, if they are dependent,
/// which is a correlation of about 0.3...
const PAIR_DEPENDENCE: f64 = 0.08;
/// ...and the share that all the others explain together.
const JOINT_DEPENDENCE: f64 = 0.3;
/// The chance that independent inputs earn a warning.
const FALSE_ALARM: f64 = 1e-2;
/// The sites that are examined for dependence.
const EXAMINED: usize = 4096;

/// Checks the settings against the runs, and returns every input's distribution and the warnings.
pub fn prepare(runs: &Runs, settings: &Settings) -> Result<(Law, Vec<String>)> {
    for (name, members) in &settings.groups {
        ensure!(!members.is_empty(), Option, "group '{name}' has no inputs");
        members
            .iter()
            .try_for_each(|&k| check_input(k, runs.inputs.len(), &format!("group '{name}'")))?;
    }
    let laws = Law::joint(&runs.inputs, &settings.stated())?;
    let warnings = doubts_about(runs, &laws, settings.correlation.is_none())?;
    Ok((laws, warnings))
}

/// What the runs say against a law: that it reaches beyond them and, if its independence is only
/// `presumed`, that they are dependent.
pub fn doubts_about(runs: &Runs, laws: &Law, presumed: bool) -> Result<Vec<String>> {
    let beyond = |(input, law)| beyond_the_runs(input, law, runs.sites.nrows());
    let mut warnings: Vec<String> =
        runs.inputs.iter().zip(laws.iter()).filter_map(beyond).collect();
    if presumed && laws.is_independent() {
        warnings.extend(dependence(runs)?);
    }
    Ok(warnings)
}

fn beyond_the_runs(input: &Input, law: &Distribution, sites: usize) -> Option<String> {
    let Input { name, low, high, .. } = input;
    if input.is_constant() {
        return Some(format!(
            "input '{name}' is the same in every run, so the runs say nothing of its effect"
        ));
    }
    let outside = |margin: f64| law.cdf((low - margin).next_down()) + 1.0 - law.cdf(high + margin);
    // The runs of a design stop short of its box by about one part in their number.
    let margin = (high - low) * (1.5 / sites as f64).clamp(0.02, 0.15);
    (outside(margin) > OUTSIDE).then(|| {
        format!(
            "{:.0}% of the distribution of input '{name}' lies outside its range in the runs, \
             where the emulator extrapolates",
            100.0 * outside(0.0)
        )
    })
}

/// The correlations among some inputs over the first `count` sites.
fn correlations(runs: &Runs, inputs: &[usize], count: usize) -> Result<Matrix> {
    let mut scores = Matrix::from_fn(count, inputs.len(), |i, j| {
        let input = &runs.inputs[inputs[j]];
        (runs.sites[(i, inputs[j])] - input.low) / input.unit()
    })?;
    for j in 0..inputs.len() {
        let column = scores.column_mut(j);
        let mean = column.iter().sum::<f64>() / count as f64;
        column.iter_mut().for_each(|value| *value -= mean);
        let length = dot(column, column).sqrt().max(f64::MIN_POSITIVE);
        column.iter_mut().for_each(|value| *value /= length);
    }
    let mut products = Matrix::zeros(inputs.len(), inputs.len())?;
    add_product(products.view_mut(), 1.0, scores.view().t(), scores.view());
    (0..inputs.len()).for_each(|j| products[(j, j)] = 1.0);
    Ok(products)
}

/// A warning that names the inputs which others predict well in the runs.
fn dependence(runs: &Runs) -> Result<Option<String>> {
    let ordered = |&k: &usize| !runs.inputs[k].is_constant() && runs.inputs[k].levels.len() <= 2;
    let inputs: Vec<usize> = (0..runs.inputs.len()).filter(ordered).collect();
    let (count, sites) = (inputs.len(), runs.sites.nrows().min(EXAMINED));
    if count < 2 {
        return Ok(None);
    }
    // Under independence, R^2 on p regressors is Beta(p / 2, (n - p - 1) / 2).
    let significant = |explained: f64, regressors: usize, tests: usize| {
        let spare = sites.saturating_sub(regressors + 1) as f64;
        let left = (1.0 - explained).clamp(0.0, 1.0);
        spare > 0.0
            && beta_reg(spare / 2.0, regressors as f64 / 2.0, left) * (tests as f64) < FALSE_ALARM
    };
    let correlations = correlations(runs, &inputs, sites)?;
    let (mut dependent, mut exact) = (vec![false; count], vec![false; count]);
    for (j, k) in pairs(count) {
        let explained = correlations[(j, k)].powi(2);
        if explained > PAIR_DEPENDENCE && significant(explained, 1, count * count / 2) {
            (dependent[j], dependent[k]) = (true, true);
        }
    }
    let (values, vectors) = symmetric_eigen(correlations.view())?;
    for j in 0..count {
        let inflation: f64 =
            (0..count).map(|i| vectors[(j, i)].powi(2) / values[i].max(1e-14)).sum();
        let explained = 1.0 - 1.0 / inflation;
        if explained > JOINT_DEPENDENCE && significant(explained, count - 1, count) {
            (dependent[j], exact[j]) = (true, inflation > 1e8);
        }
    }
    let list = |chosen: &[bool]| {
        let names = inputs.iter().zip(chosen).filter(|(_, chosen)| **chosen);
        names.map(|(&k, _)| format!("'{}'", runs.inputs[k].name)).collect::<Vec<_>>().join(", ")
    };
    let relation = if exact.contains(&true) {
        format!(" ({} obey an exact linear relation)", list(&exact))
    } else {
        String::new()
    };
    Ok(dependent.contains(&true).then(|| {
        format!(
            "the runs show dependent inputs: {}{relation}. The analysis treats inputs as \
             independent, so it rests on predictions at combinations unlike the runs. If they are \
             dependent in use too, give their correlation",
            list(&dependent)
        )
    }))
}
