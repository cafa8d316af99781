//! Exact indices of every output, from those of each component and of each sum of two.
//!
//! Each part Q of the variance is a quadratic form in the function. For an output sum_k w_k f_k it
//! is sum_kl w_k w_l B_kl, where B_kl = (Q(f_k + f_l) - Q(f_k) - Q(f_l)) / 2.

use super::super::exact::exact_indices;
use super::super::{Indices, Route, Settings};
use crate::curves::{Curves, bands};
use crate::error::Result;
use crate::inputs::Distribution;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::surrogate::Expansion;

/// The operations beyond which the sampling route is taken unasked: a few seconds' worth.
const WORK: f64 = 1e11;

/// The variance and each of its parts.
fn parts(indices: &Indices) -> Vec<f64> {
    let part = |share: f64| if indices.variance > 0.0 { share * indices.variance } else { 0.0 };
    [1.0].into_iter().chain(indices.shares()).map(part).collect()
}

/// The indices of each output, if every component is a sum of products over the same sites.
pub fn indices(
    curves: &Curves,
    laws: &[Distribution],
    settings: &Settings,
    exec: &Exec,
) -> Result<Option<Vec<Indices>>> {
    let (components, mut terms) = (&curves.components, 0);
    let form = |k: usize| components[k].surrogate.expansion(0.0, 1.0);
    for (k, component) in components.iter().enumerate() {
        match form(k)?.filter(|_| component.omitted.is_empty() && !curves.is_log()) {
            Some(form) => terms += form.coefficients().len(),
            None => return Ok(None),
        }
    }
    let work = 200.0 * laws.len() as f64 * (terms as f64).powi(2);
    if work > WORK && settings.route != Route::Exact {
        return Ok(None);
    }
    let size = components.len();
    let pairs = Vec::from_iter((0..size).flat_map(|k| (0..=k).map(move |l| (k, l))));
    let found = exec.map(work, &pairs, |&(k, l)| {
        let own = |k| -> Result<Expansion> { Ok(form(k)?.expect("it was one just now")) };
        exact_indices(&if k == l { own(k)? } else { own(k)?.plus(own(l)?) }, laws, settings, exec)
    })?;
    let place = |k: usize| k * (k + 3) / 2;
    let all = Vec::from_iter(found.iter().map(parts));
    let forms = Matrix::from_fn(all[0].len(), pairs.len(), |part, pair| {
        let (k, l) = pairs[pair];
        all[pair][part] - if k == l { 0.0 } else { all[place(k)][part] + all[place(l)][part] }
    })?;
    let error = found.iter().map(|one| one.error).fold(0.0, f64::max);
    let responses = &curves.basis.responses;
    let work = (2 * forms.rows() * pairs.len()) as f64 * responses.len() as f64;
    let outputs = exec.map(work, bands(responses.len(), pairs.len()), |band| {
        let loading = |j: usize, k: usize| curves.basis.loadings[(band.start + j, k)];
        let weight = |j: usize, k: usize| {
            responses[band.start + j].scale * loading(j, k) * components[k].response.scale
        };
        let products = Matrix::from_fn(pairs.len(), band.len(), |pair, j| {
            weight(j, pairs[pair].0) * weight(j, pairs[pair].1)
        })?;
        let mut sums = Matrix::zeros(forms.rows(), band.len())?;
        add_product(sums.view_mut(), 1.0, forms.view(), products.view());
        let output = |j: usize| {
            let mean =
                |k: usize| loading(j, k) * components[k].response.output(found[place(k)].mean);
            let reach: f64 =
                (0..size).map(|k| weight(j, k).abs() * found[place(k)].variance.sqrt()).sum();
            let (variance, mut rest) = (sums[(0, j)], sums.column(j)[1..].iter().copied());
            let mut like = |list: &Vec<f64>| Vec::from_iter(rest.by_ref().take(list.len()));
            let indices = Indices {
                mean: responses[band.start + j].output((0..size).map(mean).sum()),
                variance,
                main: like(&found[0].main),
                total: like(&found[0].total),
                shapley: like(&found[0].shapley),
                second_order: like(&found[0].second_order),
                group_main: like(&found[0].group_main),
                group_total: like(&found[0].group_total),
                // Components that cancel leave their errors behind.
                error: if variance > 0.0 {
                    (error * reach * reach / variance).min(1.0)
                } else {
                    0.0
                },
                ..Indices::default()
            };
            indices.into_shares(16.0 * f64::EPSILON * reach * reach)
        };
        (0..band.len()).map(output).collect::<Result<Vec<_>>>()
    })?;
    Ok(Some(outputs.into_iter().flatten().collect()))
}
