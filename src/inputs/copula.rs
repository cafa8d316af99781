//! A Gaussian copula: the correlations among the inputs' normal scores.

use crate::data::Input;
use crate::error::{Result, brief, ensure, error};
use crate::numeric::linalg::symmetric_eigen;
use crate::numeric::simd::add_scaled;
use ndarray::Array2;

/// The most inputs that may have a matrix of correlations.
const MAX_INPUTS: usize = 200;
/// How far rounding may have taken a matrix from being one of correlations.
const ROUNDING: f64 = 1e-8;
/// The most pairs that are written out.
const LISTED: usize = 6;

/// A checked matrix of correlations that is not the identity. It may be singular.
#[derive(Clone, Debug)]
pub struct Copula {
    matrix: Array2<f64>,
    root: Steps,
}

/// What some scores tell of all the scores, each given those before it: the columns of a Cholesky
/// factor with those pivots. A score that the earlier ones fix has a column of zeros.
#[derive(Clone, Debug)]
pub struct Steps(Vec<(usize, Vec<f64>)>);

impl Steps {
    /// Takes each step of `scores` to the target's value of that step's input, moving the later
    /// inputs as their regression on it says, and shows each result to `visit`. If the two were
    /// independent draws, each result is a draw given the target's values so far.
    pub fn walk(&self, scores: &mut [f64], target: &[f64], mut visit: impl FnMut(&[f64])) {
        for (k, column) in &self.0 {
            if column[*k] > 0.0 {
                add_scaled(scores, (target[*k] - scores[*k]) / column[*k], column);
            }
            visit(scores);
        }
    }
}

fn factor(matrix: &Array2<f64>, order: impl IntoIterator<Item = usize>) -> Steps {
    let mut steps: Vec<(usize, Vec<f64>)> = Vec::new();
    for k in order {
        let mut column = matrix.row(k).to_vec();
        steps.iter().for_each(|(_, earlier)| add_scaled(&mut column, -earlier[k], earlier));
        let scale = if column[k] > ROUNDING { column[k].sqrt().recip() } else { 0.0 };
        column.iter_mut().for_each(|value| *value *= scale);
        steps.push((k, column));
    }
    Steps(steps)
}

fn check_entries(inputs: &[Input], matrix: &Array2<f64>) -> Result<()> {
    for ((j, k), &value) in matrix.indexed_iter() {
        let (first, second, mirror) = (&inputs[j].name, &inputs[k].name, matrix[(k, j)]);
        ensure!(
            j != k || (value - 1.0).abs() <= ROUNDING,
            Option,
            "correlation must have 1 on its diagonal, but has {value} for '{first}': if it holds \
             covariances, divide each by the two sds"
        );
        ensure!(
            value.abs() <= 1.0 + ROUNDING,
            Option,
            "the correlation of '{first}' and '{second}' must be from -1 to 1, not {value}"
        );
        ensure!(
            (value - mirror).abs() <= ROUNDING,
            Option,
            "correlation must be symmetric, but has {value} for '{first}' with '{second}' and \
             {mirror} the other way round"
        );
        ensure!(
            j == k || value == 0.0 || inputs[j].levels.len() <= 2,
            Option,
            "the levels of '{first}' have no order, so its correlation with '{second}' must be 0"
        );
    }
    Ok(())
}

impl Copula {
    /// The copula of a matrix, or of its rows in one vector. `None` if the inputs are independent.
    pub fn new(inputs: &[Input], given: &Array2<f64>) -> Result<Option<Self>> {
        let (count, (rows, columns)) = (inputs.len(), given.dim());
        ensure!(
            given.len() == count * count && [1, count, count * count].contains(&rows),
            Option,
            "correlation must be {count} x {count}, with a row and a column for each input, but \
             is {rows} x {columns}"
        );
        ensure!(count <= MAX_INPUTS, TooLarge, "correlation is limited to {MAX_INPUTS} inputs");
        let given = given.to_shape((count, count)).expect("the sizes agree").into_owned();
        check_entries(inputs, &given)?;
        let entry = |(j, k): (usize, usize)| if j == k { 1.0 } else { given[(j.min(k), j.max(k))] };
        let matrix = Array2::from_shape_fn((count, count), entry);
        if matrix == Array2::<f64>::eye(count) {
            return Ok(None);
        }
        let (values, vectors) = symmetric_eigen(matrix.view())?;
        if values[0] < -ROUNDING {
            let involved = (0..count).filter(|&k| vectors[(k, 0)].powi(2) * count as f64 > 0.05);
            let names = Vec::from_iter(involved.map(|k| format!("'{}'", inputs[k].name)));
            return Err(error!(
                Option,
                "correlation is not positive semi-definite (it has an eigenvalue of {}): the \
                 correlations among {} contradict each other",
                brief(values[0], 1.0),
                names.join(", ")
            ));
        }
        Ok(Some(Self { root: factor(&matrix, 0..count), matrix }))
    }

    /// The steps of some inputs, in their order.
    pub fn steps(&self, order: impl IntoIterator<Item = usize>) -> Steps {
        factor(&self.matrix, order)
    }

    /// Correlated standard normal scores, from independent ones.
    pub fn correlate(&self, independent: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.matrix.nrows()];
        self.root.0.iter().for_each(|(k, column)| add_scaled(&mut scores, independent[*k], column));
        scores
    }

    /// The operations in one draw: correlating its scores, and taking each to its input's value.
    pub fn work(&self) -> f64 {
        (self.matrix.nrows() * (self.matrix.nrows() + 200)) as f64
    }

    /// The strongest correlations, with the `names` of their inputs.
    pub fn in_words(&self, names: &[&str]) -> String {
        let is_pair = |&((j, k), value): &((usize, usize), &f64)| j < k && *value != 0.0;
        let mut pairs = Vec::from_iter(self.matrix.indexed_iter().filter(is_pair));
        pairs.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let words = |&((j, k), &value): &((usize, usize), &f64)| {
            format!("{}:{} {}", names[j], names[k], brief(value, 1.0))
        };
        let mut listed = Vec::from_iter(pairs.iter().take(LISTED).map(words));
        listed.extend((pairs.len() > LISTED).then(|| format!("{} more", pairs.len() - LISTED)));
        format!("a Gaussian copula with correlations {}", listed.join(", "))
    }
}
