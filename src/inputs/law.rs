//! The joint law of the inputs.

use super::normal::normal_quantile;
use super::{Copula, Distribution, Sequence};
use crate::data::{Input, zeros};
use crate::error::{Result, ensure};
use ndarray::{Array2, ArrayView2};
use std::ops::Deref;

/// The fewest rows that may stand for a law. Their error is judged from as many batches.
const MIN_ROWS: usize = 16;

/// What a user has said of the inputs' law.
#[derive(Clone, Default)]
pub struct Stated<'a> {
    /// Inputs with their distributions. A later entry for an input replaces an earlier one.
    pub distributions: &'a [(usize, Distribution)],
    /// The correlations of a Gaussian copula.
    pub correlation: Option<&'a Array2<f64>>,
    /// Draws with the model's columns, in place of both.
    pub rows: Option<Array2<f64>>,
}

#[derive(Clone, Debug)]
enum Dependence {
    None,
    Copula(Copula),
    Rows(Array2<f64>),
}

/// The list of the inputs' distributions, and what ties them together.
#[derive(Clone, Debug)]
pub struct Law(Vec<Distribution>, Dependence);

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
        Ok(Self(marginals, Dependence::None))
    }

    /// [`Self::new`], with any dependence that is stated.
    pub fn joint(inputs: &[Input], stated: &Stated) -> Result<Self> {
        let Some(rows) = &stated.rows else {
            let copula =
                stated.correlation.map(|matrix| Copula::new(inputs, matrix)).transpose()?;
            let dependence = copula.flatten().map_or(Dependence::None, Dependence::Copula);
            return Ok(Self(Self::new(inputs, stated.distributions)?.0, dependence));
        };
        ensure!(
            stated.distributions.is_empty() && stated.correlation.is_none(),
            Option,
            "input_sample stands for the whole law, so it takes no distributions and no correlation"
        );
        let count = rows.nrows();
        ensure!(
            count >= MIN_ROWS,
            Input,
            "input_sample needs at least {MIN_ROWS} rows, not {count}"
        );
        let marginal = |k| Ok((k, Distribution::new("sample", &rows.column(k).to_vec())?));
        let marginals = (0..inputs.len()).map(marginal).collect::<Result<Vec<_>>>()?;
        Ok(Self(Self::new(inputs, &marginals)?.0, Dependence::Rows(rows.clone())))
    }

    /// Whether nothing ties the inputs together.
    pub fn is_independent(&self) -> bool {
        matches!(self.1, Dependence::None)
    }

    /// Its copula, if it has one.
    pub fn copula(&self) -> Option<&Copula> {
        if let Dependence::Copula(copula) = &self.1 { Some(copula) } else { None }
    }

    /// The draws that stand for it, if it was given so.
    pub fn rows(&self) -> Option<&Array2<f64>> {
        if let Dependence::Rows(rows) = &self.1 { Some(rows) } else { None }
    }

    /// What ties together the inputs of these `names`, if anything does.
    pub fn dependence_in_words(&self, names: &[&str]) -> Option<String> {
        match &self.1 {
            Dependence::None => None,
            Dependence::Copula(copula) => Some(copula.in_words(names)),
            Dependence::Rows(rows) => {
                Some(format!("jointly as in {} rows of input_sample", rows.nrows()))
            }
        }
    }

    /// The value of each input at its normal score.
    pub fn at_scores(&self, scores: &[f64]) -> impl Iterator<Item = f64> {
        self.0.iter().zip(scores).map(|(law, &z)| law.at_score(z))
    }

    /// The points at rows that start with an independent normal score for each input. It is not for
    /// a law of [`Self::rows`].
    pub fn points(&self, independent: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut points = zeros(independent.nrows(), self.len())?;
        for (mut point, row) in points.outer_iter_mut().zip(independent.outer_iter()) {
            let scores = row.to_vec();
            let scores = self.copula().map(|copula| copula.correlate(&scores)).unwrap_or(scores);
            point.iter_mut().zip(self.at_scores(&scores)).for_each(|(to, from)| *to = from);
        }
        Ok(points)
    }

    /// Quasi-random draws, a row each.
    pub fn draw(&self, sequence: Sequence, count: usize) -> Result<Array2<f64>> {
        let mut drawn = zeros(count, self.len())?;
        for ((i, k), value) in drawn.indexed_iter_mut() {
            *value = match self.rows() {
                Some(rows) => rows[((sequence.unit(i, 0) * rows.nrows() as f64) as usize, k)],
                None => normal_quantile(sequence.unit(i, k)),
            };
        }
        if self.rows().is_some() { Ok(drawn) } else { self.points(drawn.view()) }
    }
}
