//! -2 log L as a function of the hyperparameters, with its gradient and curvature.
//!
//! With P = R^-1 and w = P (y - F beta), the derivative in a parameter that changes R by dR is
//! trace(P dR) - w' dR w / sigma^2; under REML, P is first freed of the trend. The curvature is the
//! average information (Gilmour, Thompson and Cullis 1995): the Gram matrix of the whitened
//! vectors dR w, freed of all that is profiled out.

use crate::error::Result;
use crate::gp::kernel::{Correlations, Parameter};
use crate::gp::noise::Pooled;
use crate::gp::{Gls, Hyper, Problem, Profiled, Variance, factorize};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{Cholesky, add_product, add_square};
use crate::numeric::matrix::{Matrix, padded};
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
fn nugget_slope(hyper: &Hyper, site: &Pooled) -> f64 {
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

/// What [`Likelihood::value`] leaves for [`Likelihood::slopes`].
struct Evaluation {
    hyper: Hyper,
    correlations: Correlations,
    gls: Gls,
    profiled: Profiled,
}

/// The exact likelihood, in two n by n matrices whatever the number of inputs.
pub struct ExactLikelihood<'a> {
    exec: &'a Exec<'a>,
    problem: Problem<'a>,
    regression: Matrix,
    cholesky: Cholesky,
    inverse_transpose: Matrix,
    /// See [`Correlations::rounded`].
    rounder: f64,
    last: Option<Evaluation>,
}

impl<'a> ExactLikelihood<'a> {
    /// Allocates all that is large.
    pub fn new(exec: &'a Exec<'a>, problem: Problem<'a>) -> Result<Self> {
        let (n, regression) = (problem.size(), problem.regression()?);
        let cholesky = Cholesky::new(n)?;
        let inverse_transpose = Matrix::zeros(padded(n), padded(n))?;
        Ok(Self {
            exec,
            problem,
            regression,
            cholesky,
            inverse_transpose,
            rounder: 0.0,
            last: None,
        })
    }

    /// The likelihood of the scaled runs rounded to multiples of 2^-30. Near a singular R a search
    /// magnifies the last bits of the data, which change with the units; on this grid they do not.
    pub fn coarse(exec: &'a Exec<'a>, problem: Problem<'a>) -> Result<Self> {
        const ROUNDER: f64 = 1.5 * (1 << (52 - 30)) as f64;
        let mut this = Self { rounder: ROUNDER, ..Self::new(exec, problem)? };
        this.regression.view_mut().mapv_inplace(|value| (value + ROUNDER) - ROUNDER);
        Ok(this)
    }

    /// L^-1 times the columns, once L itself has made way for P.
    fn whiten(&self, columns: &Matrix) -> Result<Matrix> {
        const BLOCK: usize = 128;
        let (n, inverse) = (columns.rows(), self.inverse_transpose.view());
        let mut whitened = Matrix::zeros(n, columns.cols())?;
        let mut view = whitened.view_mut();
        let bands = blocks(n, BLOCK).zip(view.axis_chunks_iter_mut(ndarray::Axis(0), BLOCK));
        self.exec.map((n * n * columns.cols().max(16)) as f64, bands, |(rows, band)| {
            let left = inverse.slice(s![..rows.end, rows.clone()]);
            add_product(band, 1.0, left.t(), columns.view().slice(s![..rows.end, ..]));
            Ok(())
        })?;
        Ok(whitened)
    }
}

impl Likelihood for ExactLikelihood<'_> {
    fn value(&mut self, hyper: &Hyper) -> Result<Option<Profiled>> {
        let (exec, problem) = (self.exec, &self.problem);
        self.last = None;
        let correlations = Correlations::rounded(&hyper.kernel, problem.sites(), self.rounder)?;
        if !factorize(exec, problem, hyper, &correlations, (&mut self.cholesky, 0))? {
            return Ok(None);
        }
        let gls = Gls::whiten(exec, &self.cholesky, &self.regression)?;
        let profiled = gls.profile(problem, hyper, self.cholesky.log_determinant());
        self.last = Some(Evaluation { hyper: hyper.clone(), correlations, gls, profiled });
        Ok(Some(profiled))
    }

    fn slopes(&mut self, directions: &[Direction]) -> Result<Slopes> {
        let Evaluation { hyper, correlations, gls, profiled } =
            self.last.take().expect("a value comes first");
        let (exec, problem) = (self.exec, self.problem);
        let weights = gls.weights(&self.cholesky)?;
        let trend = problem.restricted.then(|| gls.trend_directions(&self.cholesky)).transpose()?;
        self.cholesky.inverse_transpose(exec, &mut self.inverse_transpose)?;
        self.cholesky.invert(exec, &self.inverse_transpose)?;
        if let Some(trend) = trend {
            add_square(exec, self.cholesky.matrix_mut(), -1.0, &trend)?;
        }
        let (traces, products) = directional_slopes(
            exec,
            (&correlations, &hyper),
            problem.pooled,
            directions,
            self.cholesky.matrix(),
            &weights,
        )?;
        Slopes::assemble(
            &problem,
            (&gls, &profiled),
            directions,
            traces,
            &mut self.whiten(&products)?,
        )
    }
}
