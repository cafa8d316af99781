//! -2 log L as a function of the hyperparameters, with its gradient and curvature.
//!
//! With P = R^-1 and w = P (y - F beta), the derivative in a parameter that changes R by dR is
//! trace(P dR) - w' dR w / sigma^2; under REML, P is first freed of the trend. The curvature is the
//! average information (Gilmour, Thompson and Cullis 1995): the Gram matrix of the whitened
//! vectors dR w, freed of all that is profiled out.

use crate::error::Result;
use crate::gp::kernel::{Correlations, Parameter};
use crate::gp::noise::Pooled;
use crate::gp::{Gls, Hyper, Observed, Problem, Profiled, Variance};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use ndarray::s;

/// One coordinate of a search.
#[derive(Clone, Debug, PartialEq)]
pub enum Direction {
    /// Adds the same amount to each of these.
    Kernel(Vec<Parameter>),
    /// The log of the nugget.
    Nugget,
}

/// The first and approximate second derivatives of -2 log L.
pub struct Slopes {
    /// An entry for each direction.
    pub gradient: Vec<f64>,
    /// The average information, which is never indefinite.
    pub information: Matrix,
}

/// A way to compute the likelihood of one [`Problem`].
pub trait Likelihood {
    /// The likelihood, or `None` where R cannot be factorised.
    fn value(&mut self, hyper: &Hyper) -> Result<Option<Profiled>>;

    /// The derivatives at the last value, which they use up.
    fn slopes(&mut self, directions: &[Direction]) -> Result<Slopes>;

    /// -2 log L of some runs in their own units, and its gradient, if it is finite.
    fn reported(
        &mut self,
        observed: &Observed,
        hyper: &Hyper,
        directions: &[Direction],
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let finite = self.value(hyper)?.filter(|at| at.value.is_finite());
        let report = |at| Ok((observed.natural_likelihood(&at), self.slopes(directions)?.gradient));
        finite.map(report).transpose()
    }
}

/// The distinct kernel parameters that some directions move.
pub fn parameters_of(directions: &[Direction]) -> Vec<Parameter> {
    let moved = directions.iter().filter_map(|direction| match direction {
        Direction::Kernel(parameters) => Some(parameters),
        Direction::Nugget => None,
    });
    let mut parameters: Vec<Parameter> = moved.flatten().copied().collect();
    parameters.sort_unstable();
    parameters.dedup();
    parameters
}

/// The derivative of a site's diagonal entry of R in the log of the nugget.
pub(super) fn nugget_slope(hyper: &Hyper, site: &Pooled) -> f64 {
    let noise = hyper.nugget * site.noise;
    if noise > 0.999 * hyper.floor { noise } else { 0.0 }
}

/// For each direction, trace(P dR) and the column dR w, given the lower triangle of P.
pub fn directional_slopes(
    exec: &Exec,
    (correlations, hyper): (&Correlations, &Hyper),
    pooled: &[Pooled],
    directions: &[Direction],
    inverse: &Matrix,
    weights: &Matrix,
) -> Result<(Vec<f64>, Matrix)> {
    let (n, parameters) = (pooled.len(), parameters_of(directions));
    let kernel = correlations.slopes(exec, &parameters, inverse, weights)?;

    let mut traces = vec![0.0; directions.len()];
    let mut products = Matrix::zeros(n, directions.len())?;
    for (k, direction) in directions.iter().enumerate() {
        match direction {
            Direction::Kernel(moved) => {
                for parameter in moved {
                    let slot = parameters.binary_search(parameter).expect("it is listed");
                    traces[k] += kernel.traces[slot];
                    add_scaled(products.column_mut(k), 1.0, kernel.products.column(slot));
                }
            }
            Direction::Nugget => {
                let slopes: Vec<f64> =
                    pooled.iter().map(|site| nugget_slope(hyper, site)).collect();
                traces[k] = dot(&slopes, &inverse.view().diag().to_vec()[..n]);
                (0..n).for_each(|i| products[(i, k)] = slopes[i] * weights[(i, 0)]);
            }
        }
    }
    Ok((traces, products))
}

impl Slopes {
    /// Finishes the derivatives from trace(P dR) and the column L^-1 dR w of each direction, which
    /// it frees of the trend.
    pub fn assemble(
        problem: &Problem,
        (gls, at): (&Gls, &Profiled),
        directions: &[Direction],
        traces: Vec<f64>,
        whitened: &mut Matrix,
    ) -> Result<Self> {
        let (count, terms) = (directions.len(), gls.terms());
        let mut along = Matrix::zeros(terms + 1, count)?;
        add_product(along.view_mut(), 1.0, gls.columns.view().t(), whitened.view());
        let basis = gls.columns.view().slice_move(s![.., ..terms]);
        let parts = along.view().slice_move(s![..terms, ..]);
        add_product(whitened.view_mut(), -1.0, basis, parts);
        let mut information = Matrix::zeros(count, count)?;
        add_product(
            information.view_mut(),
            1.0 / at.variance,
            whitened.view().t(),
            whitened.view(),
        );

        // The information between each direction and log sigma^2, and of that with itself.
        let mut shared: Vec<f64> = (0..count).map(|k| along[(terms, k)] / at.variance).collect();
        let own = at.quadratic / at.variance;
        let mut gradient: Vec<f64> =
            traces.iter().zip(&shared).map(|(trace, fit)| trace - fit).collect();
        if let Some(k) = directions.iter().position(|direction| *direction == Direction::Nugget) {
            let scatter = at.scatter / at.variance;
            gradient[k] += at.repeats - scatter;
            information[(k, k)] += scatter;
            shared[k] += scatter;
            if problem.variance == Variance::InverseNugget {
                gradient[k] -= at.freedom - own;
                for (j, shared) in shared.iter().enumerate() {
                    information[(j, k)] -= shared;
                    information[(k, j)] -= shared;
                }
                information[(k, k)] += own;
            }
        }
        if problem.variance == Variance::Profiled {
            (0..count)
                .for_each(|k| add_scaled(information.column_mut(k), -shared[k] / own, &shared));
        }
        Ok(Self { gradient, information })
    }
}
