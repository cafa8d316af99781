//! The joint law of the inputs.

use super::Distribution;
use crate::data::Input;
use crate::error::{Result, ensure};
use std::ops::Deref;

/// Independent inputs, as the list of their distributions.
#[derive(Clone, Debug)]
pub struct Law(Vec<Distribution>);

impl Deref for Law {
    type Target = [Distribution];

    fn deref(&self) -> &[Distribution] {
        &self.0
    }
}

/// Refuses the number of an input that is not among `count`. `what` has named it.
pub fn check_input(input: usize, count: usize, what: &str) -> Result<()> {
    ensure!(
        input < count,
        Option,
        "{what} refers to input {} (counting from 1), but there are {count} inputs",
        input.saturating_add(1)
    );
    Ok(())
}

fn default_distribution(input: &Input) -> Result<Distribution> {
    if input.is_categorical() {
        let seen = (0..input.seen.len()).filter(|&code| input.seen[code]);
        Distribution::new("sample", &seen.map(|code| code as f64).collect::<Vec<_>>())
    } else if input.is_constant() {
        Distribution::new("fixed", &[input.low])
    } else {
        Distribution::new("uniform", &[input.low, input.high])
    }
}

fn check_levels(input: &Input, law: &Distribution) -> Result<()> {
    let (name, count) = (&input.name, input.levels.len());
    let codes = law.values().map_or(&[f64::NAN][..], |values| &values.nodes);
    for &code in codes {
        ensure!(
            code.fract() == 0.0 && (0.0..count as f64).contains(&code),
            Option,
            "input '{name}' has levels, so its distribution must be 'fixed', 'sample' or \
             'weighted' over their codes, 0 to {}",
            count - 1
        );
        let level = &input.levels[code as usize];
        ensure!(
            input.seen[code as usize],
            Option,
            "the distribution of input '{name}' includes the level '{level}', which no run has"
        );
    }
    Ok(())
}

impl Law {
    /// For each input, the last distribution `given` for it, or else the uniform one over its
    /// range or over its levels that were seen.
    pub fn new(inputs: &[Input], given: &[(usize, Distribution)]) -> Result<Self> {
        let mut marginals = inputs.iter().map(default_distribution).collect::<Result<Vec<_>>>()?;
        for (input, distribution) in given {
            check_input(*input, inputs.len(), "a distribution")?;
            marginals[*input] = distribution.clone();
        }
        let mut categorical = inputs.iter().zip(&marginals).filter(|one| one.0.is_categorical());
        categorical.try_for_each(|(input, distribution)| check_levels(input, distribution))?;
        Ok(Self(marginals))
    }
}
