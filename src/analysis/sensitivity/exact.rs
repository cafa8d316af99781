//! Exact indices of a sum of products.
//!
//! With s_k the means of input k's factors and D_k = A_k A_k' their covariances, the variance that
//! belongs to exactly the set u is c' (prod_{k in u} D_k o prod_{k not in u} s_k s_k') c. For one
//! input or two that is a sum of squares, which doubles can hold. The rest comes from the
//! multilinear extension M: V = M(1) - M(0), the total effect of j is dM/dt_j at 1, and its
//! Shapley effect is the integral of dM/dt_j along the diagonal (Owen's formula).

use super::Settings;
use super::extension::{Factors, Query, evaluate};
use super::factors::{TOLERANCE, all_but_one, moments, multiply};
use super::indices::{Indices, pairs};
use super::reduction::roots;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::quadrature::Rule;
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::Expansion;

/// |A' v|^2.
fn main_variance(input: &Factors, coefficients: &[f64]) -> f64 {
    let mut effect = vec![0.0; input.root.rows()];
    for (term, &coefficient) in coefficients.iter().enumerate() {
        add_scaled(&mut effect, coefficient, input.root.column(term));
    }
    dot(&effect, &effect)
}

/// |A_j' diag(v) A_k|^2 for each pair, where v is c times the means of all other inputs.
fn pair_variances(coefficients: &[f64], inputs: &[Factors], exec: &Exec) -> Result<Vec<f64>> {
    let nodes: usize = inputs.iter().map(|input| input.root.rows()).sum();
    let work = (coefficients.len() * nodes * nodes) as f64;
    let rows = exec.map(work, 0..inputs.len(), |j| {
        let mut start = coefficients.to_vec();
        inputs[..j].iter().for_each(|input| multiply(&mut start, input.means));
        let later: Vec<&[f64]> = inputs[j + 1..].iter().map(|input| input.means).collect();
        let first = &inputs[j].root;
        let pair = |(second, v): (&Factors, Vec<f64>)| {
            exec.poll()?;
            let scaled = Matrix::from_fn(first.rows(), first.cols(), |q, a| first[(q, a)] * v[a])?;
            let mut effect = Matrix::zeros(first.rows(), second.root.rows())?;
            add_product(effect.view_mut(), 1.0, scaled.view(), second.root.view().t());
            Ok((0..effect.cols()).map(|q| dot(effect.column(q), effect.column(q))).sum())
        };
        inputs[j + 1..].iter().zip(all_but_one(&start, &later)).map(pair).collect()
    })?;
    let rows: Vec<Vec<f64>> = rows;
    Ok(pairs(inputs.len()).map(|(j, k)| rows[j][k - j - 1]).collect())
}

/// The sums over the terms of the square of each one's mean, and of its variance. They set the size
/// of the rounding, since the terms cancel.
fn sizes(coefficients: &[f64], inputs: &[Factors]) -> (f64, f64) {
    let add = |(squares, variances): (f64, f64), (term, coefficient): (usize, &f64)| {
        let times = |(square, variance): (f64, f64), input: &Factors| {
            let (own, root) = (input.means[term].powi(2), input.root.column(term));
            (square * own, variance * own + (square + variance) * dot(root, root))
        };
        let (square, variance) = inputs.iter().fold((coefficient * coefficient, 0.0), times);
        (squares + square, variances + variance)
    };
    coefficients.iter().enumerate().fold((0.0, 0.0), add)
}

/// The indices that `settings` asks for, of `f` under one distribution per input.
pub fn exact_indices(
    f: &Expansion,
    laws: &[Distribution],
    settings: &Settings,
    exec: &Exec,
) -> Result<Indices> {
    assert_eq!(laws.len(), f.inputs());
    let moments = moments(f, laws, exec)?;
    let roots = roots(f.coefficients(), &moments, exec)?;
    let inputs: Vec<Factors> =
        moments.iter().zip(roots).map(|(own, root)| Factors { means: &own.means, root }).collect();
    let means: Vec<&[f64]> = inputs.iter().map(|input| input.means).collect();
    let lines = all_but_one(f.coefficients(), &means);

    // An input that is fixed or inert only scales the coefficients.
    let (active, idle): (Vec<usize>, Vec<usize>) =
        (0..inputs.len()).partition(|&k| inputs[k].root.view().iter().any(|&entry| entry != 0.0));
    let mut coefficients = f.coefficients().to_vec();
    idle.iter().for_each(|&k| multiply(&mut coefficients, means[k]));

    let diagonal = |t: f64| Query { t: vec![t; active.len()], gradient: true };
    let mut queries = vec![diagonal(1.0)];
    let path = Rule::legendre(if settings.shapley { active.len().div_ceil(2) } else { 0 });
    queries.extend(path.nodes.iter().map(|&t| diagonal(t)));
    for (_, members) in &settings.groups {
        for inside in [true, false] {
            let t = active.iter().map(|k| f64::from(members.contains(k) == inside)).collect();
            queries.push(Query { t, gradient: false });
        }
    }
    let acting: Vec<&Factors> = active.iter().map(|&k| &inputs[k]).collect();
    let main =
        Vec::from_iter(inputs.iter().zip(&lines).map(|(input, line)| main_variance(input, line)));
    let (squares, variances) = sizes(f.coefficients(), &inputs);
    // Each input adds its own rounding to a term, and is allowed as much as its quadrature.
    let count = active.len() as f64;
    let rounding = f64::EPSILON * variances * count.sqrt() / main.iter().sum::<f64>();
    let is_wide = !(..=TOLERANCE * count).contains(&rounding);
    let results = evaluate((&coefficients, &acting), &queries, is_wide, exec)?;
    let (everything, (along_path, groups)) = (&results[0], results[1..].split_at(path.nodes.len()));
    let per_input = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
        (0..inputs.len()).map(|k| active.binary_search(&k).map_or(0.0, value)).collect()
    };

    let mut indices = Indices {
        mean: f.offset() + dot(&lines[0], means[0]),
        variance: everything[0],
        main,
        total: per_input(&|k| everything[1 + k]),
        group_main: groups.chunks(2).map(|group| group[0][0]).collect(),
        group_total: groups.chunks(2).map(|group| everything[0] - group[1][0]).collect(),
        error: moments.iter().map(|input| input.error).sum::<f64>()
            + if is_wide { 0.0 } else { rounding },
        ..Indices::default()
    };
    if settings.shapley {
        indices.shapley =
            per_input(&|k| along_path.iter().zip(&path.weights).map(|(at, w)| w * at[1 + k]).sum());
    }
    if settings.second_order {
        indices.second_order = pair_variances(f.coefficients(), &inputs, exec)?;
    }
    // Rounding in the factors alone would give f a sixteenth of this variance.
    indices.into_shares((4.0 * f64::EPSILON).powi(2) * (squares + variances))
}
