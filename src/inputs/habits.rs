//! What all the runs have in common, which a new run should have too: exact linear relations among
//! the inputs, and whole numbers.

use super::Constraint;
use crate::data::Layout;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::statistics::range;
use ndarray::ArrayView1;

/// The sites in which a relation is sought. It is then checked on all.
const SEARCHED: usize = 2000;
/// The most that a run may miss a relation by, as a share of an input's range: that of values
/// written to three digits.
const BLUR: f64 = 5e-3;
/// The log of the most chance that unrelated inputs may have of seeming as closely related.
const CHANCE: f64 = -20.0;

/// Each input that is a linear function of those before it, by Gram-Schmidt on the sites.
pub fn relations(exec: &Exec, runs: &Layout) -> Result<Vec<Constraint>> {
    let (count, inputs) = (runs.sites.nrows().min(SEARCHED), &runs.inputs);
    // Orthonormal columns, each with the multiples of the inputs, in their units, that make it.
    let (mut basis, mut found) = (Vec::<(Vec<f64>, Vec<f64>)>::new(), Vec::new());
    for (k, input) in inputs.iter().enumerate() {
        exec.poll()?;
        if input.is_categorical() || input.is_constant() {
            continue;
        }
        let scaled = (0..count).map(|site| (runs.sites[(site, k)] - input.centre()) / input.unit());
        let mean = scaled.clone().sum::<f64>() / count as f64;
        let mut column = Vec::from_iter(scaled.map(|value| value - mean));
        let mut recipe = Vec::from_iter((0..inputs.len()).map(|j| f64::from(j == k)));
        for (earlier, its_recipe) in &basis {
            let shared = dot(&column, earlier);
            add_scaled(&mut column, -shared, earlier);
            add_scaled(&mut recipe, -shared, its_recipe);
        }
        let miss = column.iter().fold(1e-14, |most: f64, value| most.max(value.abs()));
        // Each site beyond those that any plane passes through lies so near it with a chance of miss.
        let witnesses = count as f64 - basis.len() as f64 - 1.0;
        if miss < BLUR && (witnesses - 1.0) * miss.ln() < CHANCE {
            found.extend(relation(runs, &recipe, miss));
        } else if miss > 1e-10 {
            let length = dot(&column, &column).sqrt();
            column.iter_mut().chain(&mut recipe).for_each(|value| *value /= length);
            basis.push((column, recipe));
        }
    }
    Ok(found)
}

/// The simplest multiple of a power of ten within `doubt` of a value.
fn simplest(value: f64, doubt: f64) -> f64 {
    let rounded = (0..16).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    [0.0].into_iter().chain(rounded).find(|near| (near - value).abs() <= doubt).unwrap_or(value)
}

/// The relation with these multiples of the inputs in their units, in round numbers where the runs
/// allow, if every site keeps it.
fn relation(runs: &Layout, recipe: &[f64], miss: f64) -> Option<Constraint> {
    let (inputs, doubt) = (&runs.inputs, 4.0 * miss + 1e-12);
    let used = Vec::from_iter((0..recipe.len()).filter(|&k| recipe[k].abs() > doubt));
    let last = *used.last()?;
    let unit = inputs[last].unit() / recipe[last] * (recipe[used[0]] * recipe[last]).signum();
    let term = |&k: &usize| {
        let scale = unit / inputs[k].unit();
        (k, simplest(recipe[k] * scale, doubt * scale.abs()))
    };
    let terms = used.iter().map(term).collect();
    let mut found = Constraint { terms, low: 0.0, high: 0.0, blur: 0.0 };
    let sums = runs.sites.outer_iter().map(|site| found.at(site));
    let [low, high] = range(sums);
    found.low = simplest(low.midpoint(high), (high - low) / 2.0 + 1e-13 * unit.abs());
    (found.high, found.blur) = (found.low, (found.low - low).max(high - found.low));
    (found.blur < 2.0 * BLUR * unit.abs()).then_some(found)
}

/// Whether whole numbers could be the middles of the equal cells of a Latin hypercube, even one that
/// has lost some runs: no two are the same, and their gaps are all multiples of a step above 1.
fn are_midpoints(values: ArrayView1<f64>) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let common_divisor = |mut a: f64, mut b: f64| {
        while b > 0.0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.clone().all(|gap| gap > 0.0) && gaps.fold(0.0, common_divisor) > 1.0
}

/// The numeric inputs that vary, and are whole in every run other than by a design's even steps.
pub fn whole_inputs(runs: &Layout) -> Vec<usize> {
    let is_whole = |&k: &usize| {
        let input = &runs.inputs[k];
        !input.is_categorical()
            && !input.is_constant()
            && input.low.abs().max(input.high.abs()) < 1e15
            && input.unit() < super::distribution::MAX_INTEGERS
            && runs.sites.column(k).iter().all(|x| x.fract() == 0.0)
            && !are_midpoints(runs.sites.column(k))
    };
    (0..runs.inputs.len()).filter(is_whole).collect()
}
