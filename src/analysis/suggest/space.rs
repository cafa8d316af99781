//! The region of a suggestion: what the user states, and what the runs have in common.

use super::Settings;
use crate::data::Runs;
use crate::error::{Result, ensure};
use crate::fit::listed;
use crate::inputs::{Constraint, Distribution, Region, Sequence, Stated, relations, whole_inputs};
use crate::numeric::exec::Exec;
use ndarray::Array2;

/// The inputs that are taken to be whole numbers, with what is to be said of those that might be.
fn whole_numbers(
    runs: &Runs,
    given: &[(usize, Distribution)],
    warnings: &mut Vec<String>,
) -> Result<Vec<(usize, Distribution)>> {
    /// Fewer sites than this are often round numbers that someone chose.
    const TELLING: usize = 8;
    let names = |some: &[usize]| listed(some.iter().map(|&k| format!("'{}'", runs.inputs[k].name)));
    let law = |k: usize| given.iter().rev().find(|one| one.0 == k).map(|one| &one.1);
    let (mut stated, free): (Vec<usize>, Vec<usize>) =
        whole_inputs(runs).into_iter().partition(|&k| law(k).is_some());
    stated.retain(|&k| law(k).is_some_and(|law| law.values().is_none()));
    if !stated.is_empty() && runs.sites.nrows() >= TELLING {
        warnings.push(format!(
            "every run has whole numbers for {}, but the distribution is continuous: give the \
             distribution integer if only whole numbers can be run",
            names(&stated)
        ));
    }
    if free.is_empty() {
        return Ok(Vec::new());
    }
    // On a grid that is half run, whole numbers would leave next to nothing to suggest.
    let values = |k: usize| match &runs.inputs[k] {
        input if input.is_constant() => 1.0,
        input if input.is_categorical() || free.contains(&k) => input.high - input.low + 1.0,
        _ => f64::INFINITY,
    };
    let is_grid =
        (0..runs.inputs.len()).map(values).product::<f64>() <= 2.0 * runs.sites.nrows() as f64;
    if is_grid || runs.sites.nrows() < TELLING {
        warnings.push(format!(
            "every run has whole numbers for {}, which may be a choice of round values, so the \
             suggestions lie between them too: give the distribution integer if they must not",
            names(&free)
        ));
        return Ok(Vec::new());
    }
    warnings.push(format!(
        "every run has whole numbers for {}, so the suggestions do too: give a distribution, such \
         as integer or uniform, to settle this",
        names(&free)
    ));
    let integers =
        |k: usize| Distribution::new("integer", &[runs.inputs[k].low, runs.inputs[k].high]);
    free.into_iter().map(|k| Ok((k, integers(k)?))).collect()
}

/// The region, and what the user should be told of it. Only if it `is_free` of candidates and of a
/// law that must be followed do the habits of the runs count.
pub fn region(
    exec: &Exec,
    runs: &Runs,
    (settings, stated): (&Settings, &Stated),
    (candidates, is_free): (Option<&Array2<f64>>, bool),
) -> Result<(Region, Vec<String>)> {
    let mut warnings = Vec::new();
    let mut laws = if is_free {
        whole_numbers(runs, stated.distributions, &mut warnings)?
    } else {
        Vec::new()
    };
    laws.extend_from_slice(stated.distributions);
    let given = Constraint::given(settings.input_constraints.as_ref(), &runs.inputs)?;
    let mut region = Region::new(&runs.inputs, &laws, candidates)?;
    given.into_iter().for_each(|one| region.add(one));
    if is_free && settings.keep_relations != Some(false) {
        let mut probes = region.draw(exec, region.law(), Sequence::new(0), 16)?;
        let mut kept = Vec::new();
        for one in relations(exec, runs)? {
            if !probes.outer_iter().all(|x| one.holds(&region, x)) {
                kept.push(one.in_words(&runs.inputs));
                region.add(one);
            }
        }
        let words = listed(kept.iter().cloned());
        ensure!(
            kept.is_empty() || probes.outer_iter_mut().any(|x| region.settle(x)),
            Option,
            "every run has {words}, but no point of the region does: widen the region, or use \
             keep_relations=0"
        );
        warnings.extend((!kept.is_empty()).then(|| {
            format!(
                "every run has {words}, so the suggestions do too: state it in input_constraints, \
                 or lift it with keep_relations=0"
            )
        }));
    }
    Ok((region, warnings))
}
