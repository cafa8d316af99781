//! Columns that were probably not meant to be inputs, or not meant to be categorical.

use super::{Input, Runs};
use crate::warning::{Warning, warning};
use ndarray::ArrayView1;

/// Under so many distinct runs, a level for most of them can be deliberate.
const LEAST_SITES: usize = 8;

/// A warning if most sites have a level of their own.
fn level_for_each_run(input: &Input, sites: usize) -> Option<Warning> {
    let seen = input.levels.iter().zip(&input.seen).filter(|(_, seen)| **seen);
    let (numbers, words): (Vec<&String>, Vec<&String>) =
        seen.map(|(level, _)| level).partition(|level| level.trim().parse::<f64>().is_ok());
    let (name, count) = (&input.name, numbers.len() + words.len());
    if sites < LEAST_SITES || 2 * count <= sites {
        return None;
    }
    let doubt = match words.first() {
        None => "its levels are all numbers, so should it be numeric?".into(),
        Some(word) if numbers.len() > words.len() => {
            format!("it is mostly numbers, but for the text '{word}'")
        }
        Some(_) => "is it a label that should be left out?".into(),
    };
    Some(warning!(
        Setup,
        "input '{name}' is categorical, with {count} levels in {sites} runs: {doubt}"
    ))
}

impl Runs {
    /// A warning for each input that looks like a slip in making the table.
    pub fn slips(&self) -> Vec<Warning> {
        let slip = |(input, values): (&Input, ArrayView1<f64>)| {
            if input.is_categorical() {
                return level_for_each_run(input, self.sites.nrows());
            }
            let mut outputs = self.y.columns().into_iter();
            let output = outputs.position(|y| y.iter().eq(&values) && !input.is_constant())?;
            Some(warning!(
                Setup,
                "input '{}' is the same as output '{}' in every run: should it be left out?",
                input.name,
                self.outputs[output]
            ))
        };
        self.inputs.iter().zip(self.x.columns()).filter_map(slip).collect()
    }
}
