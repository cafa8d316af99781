//! What the level below says of some points, and each link's mean and covariances there.

use super::link::SHIFT_VARIANCE;
use super::{Conditioned, Linked};
use crate::data::{copy, zeros};
use crate::error::Result;
use crate::gp::kernel::Kernel;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::dense::{Dense, Prior, Solved, Wanted};
use crate::surrogate::{Block, Gradients};
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use smallvec::{SmallVec, smallvec};

/// Points, and the regressor z at them. What was not wanted is empty.
pub struct Placed {
    /// A row for each, with z as its last column.
    points: Array2<f64>,
    /// dz/dg.
    pub slopes: Vec<f64>,
    /// The variance of z.
    variances: Vec<f64>,
    /// A row for each, with the gradient of z.
    of_regressor: Array2<f64>,
    /// The same of its variance.
    of_variance: Array2<f64>,
    /// A column for each, with the covariance of z between it and the doubtful sites.
    cross: Matrix,
    /// The derivative of that in each input.
    of_cross: Vec<Matrix>,
}

impl Linked {
    /// The covariance of z between the doubtful sites and some points.
    fn cross(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Matrix> {
        let (doubtful, count) = (&self.sites.doubtful, points.nrows());
        if doubtful.is_empty() {
            return Matrix::zeros(0, count);
        }
        let sites = self.observed.layout.sites.select(Axis(0), doubtful);
        let all = copy(concatenate![Axis(0), points, sites].view())?;
        let joint = self.coarse.surrogate.joint(exec, all.view())?;
        let mut cross = joint.between(exec, count..all.nrows(), 0..count)?;
        for (j, &mean) in joint.means()[..count].iter().enumerate() {
            let (slope, column) = (self.coarse.regressor(mean).1, cross.column_mut(j).iter_mut());
            column.zip(doubtful).for_each(|(value, &i)| *value *= slope * self.sites.slopes[i]);
        }
        Ok(cross)
    }

    /// The derivative of [`Self::cross`] in one input. A surrogate gives no such derivative, so it
    /// is a central difference. The term is of the size of the coarse error, which bounds its own.
    fn cross_slope(&self, exec: &Exec, points: ArrayView2<f64>, k: usize) -> Result<Matrix> {
        /// The step, in ranges.
        const STEP: f64 = 1e-4;
        let input = &self.coarse.surrogate.observed().layout.inputs[k];
        let mut slope = Matrix::zeros(self.sites.doubtful.len(), points.nrows())?;
        if !(input.is_categorical() || input.is_constant() || self.sites.doubtful.is_empty()) {
            for step in [STEP, -STEP].map(|step| step * input.unit()) {
                let mut moved = copy(points)?;
                moved.column_mut(k).mapv_inplace(|x| x + step);
                slope.view_mut().scaled_add(0.5 / step, &self.cross(exec, moved.view())?.view());
            }
        }
        Ok(slope)
    }

    /// The sum over the doubtful sites of some coefficients of all the sites, times some values.
    fn over_doubtful(&self, coefficients: &Matrix, values: &[f64]) -> f64 {
        self.sites.doubtful.iter().zip(values).map(|(&i, value)| coefficients[(i, 0)] * value).sum()
    }

    /// Adds the gradient in x of a function of x and z, and of the part of c' r(x) that is carried.
    fn add_chained(
        &self,
        (m, c): (usize, &Matrix),
        (placed, i): (&Placed, usize),
        partials: &[f64],
        gradient: &mut [f64],
    ) {
        let (in_z, carried) = (partials[gradient.len()], self.members[m].link.carried);
        for (k, sum) in gradient.iter_mut().enumerate() {
            let crossed = self.over_doubtful(c, placed.of_cross[k].column(i));
            *sum += partials[k] + in_z * placed.of_regressor[(i, k)] + carried * crossed;
        }
    }
}

impl Dense for Linked {
    type Placed = Placed;

    fn solved(&self) -> Vec<&Solved> {
        self.members.iter().map(|member| &member.solved).collect()
    }

    fn place(&self, exec: &Exec, points: ArrayView2<f64>, wanted: Wanted) -> Result<Placed> {
        let (count, inputs) = points.dim();
        let rows = |is_wanted: bool| if is_wanted { count } else { 0 };
        let (mut means, mut sds) = (vec![0.0; count], vec![0.0; rows(wanted.variance)]);
        let mut of_regressor = zeros(rows(wanted.gradients), inputs)?;
        let mut of_variance = zeros(rows(wanted.gradients && wanted.variance), inputs)?;
        let [mean, sd] = [&mut of_regressor, &mut of_variance]
            .map(|out| (!out.is_empty()).then(|| out.view_mut()));
        let block = Block {
            points: points.view(),
            mean: Some(&mut means),
            sd: wanted.variance.then_some(&mut sds),
            gradients: Gradients { mean, sd },
        };
        self.coarse.surrogate.moments(exec, false, block)?;
        let (augmented, slopes) = self.coarse.augment(points, &means)?;
        for (i, mut row) in of_variance.rows_mut().into_iter().enumerate() {
            row.scaled_add(self.coarse.rate * sds[i], &of_regressor.row(i));
            row *= 2.0 * sds[i] * slopes[i] * slopes[i];
        }
        of_regressor.rows_mut().into_iter().zip(&slopes).for_each(|(mut row, &own)| row *= own);
        let of_cross = (0..inputs).filter(|_| wanted.gradients);
        Ok(Placed {
            variances: sds.iter().zip(&slopes).map(|(sd, slope)| (sd * slope).powi(2)).collect(),
            of_cross: of_cross.map(|k| self.cross_slope(exec, points, k)).collect::<Result<_>>()?,
            cross: self.cross(exec, points)?,
            points: augmented,
            slopes,
            of_regressor,
            of_variance,
        })
    }

    fn mean(&self, m: usize, (placed, i): (&Placed, usize), gradient: &mut [f64]) -> f64 {
        let (member, x) = (&self.members[m], placed.points.row(i));
        let carried = self.over_doubtful(&member.solved.weights, placed.cross.column(i));
        let own = if gradient.is_empty() {
            member.mean.mean(x)
        } else {
            let mut partials: SmallVec<[f64; 64]> = smallvec![0.0; x.len()];
            let own = member.mean.mean_and_gradient(x, &mut partials);
            self.add_chained((m, &member.solved.weights), (placed, i), &partials, gradient);
            own
        };
        own + member.link.carried * carried
    }

    fn covariances(&self, m: usize, (placed, i): (&Placed, usize), out: &mut Matrix) -> f64 {
        let (member, x) = (&self.members[m], placed.points.row(i));
        let (link, z) = (&member.link, x[x.len() - 1]);
        member.mean.correlations.at_point(x, out.vectors_mut(0));
        let out = out.column_mut(0);
        out.iter_mut().for_each(|value| *value += SHIFT_VARIANCE);
        add_scaled(out, link.slope_variance * z, &self.regressors);
        let mut polynomial = 0.0;
        for (j, variance) in member.variances.iter().enumerate() {
            let monomial = self.sites.basis.term(j + 2, x);
            add_scaled(out, variance * monomial, self.sites.monomials.column(j));
            polynomial += variance * monomial * monomial;
        }
        let doubtful = self.sites.doubtful.iter().zip(placed.cross.column(i));
        doubtful.for_each(|(&site, value)| out[site] += link.carried * value);
        let carried = link.carried * placed.variances.get(i).unwrap_or(&0.0);
        SHIFT_VARIANCE + link.slope_variance * z * z + polynomial + link.kernel.at_zero() + carried
    }

    fn add_slopes(&self, m: usize, (placed, i): (&Placed, usize), c: &Matrix, out: &mut [f64]) {
        let (member, x) = (&self.members[m], placed.points.row(i));
        let mut partials = vec![0.0; x.len()];
        member.mean.correlations.sum_and_gradient(x, c.vectors(0), &mut partials);
        partials[out.len()] +=
            member.link.slope_variance * (2.0 * x[out.len()] + dot(c.column(0), &self.regressors));
        for (j, variance) in member.variances.iter().enumerate() {
            let basis = &self.sites.basis;
            let factor =
                2.0 * basis.term(j + 2, x) + dot(c.column(0), self.sites.monomials.column(j));
            basis.add_term_gradient(j + 2, x, variance * factor, &mut partials);
        }
        self.add_chained((m, c), (placed, i), &partials, out);
        let each = out.iter_mut().zip(placed.of_variance.row(i));
        each.for_each(|(sum, slope)| *sum += member.link.carried * slope);
    }

    /// All but what is carried from the level below.
    fn prior(&self, placed: &Placed) -> Result<Prior> {
        let (mut parts, mut variances) = (Vec::new(), Vec::new());
        for Conditioned { link, variances: own, .. } in &self.members {
            let share = self.widening * link.weight;
            parts.extend(link.kernel.scaled_parts(share));
            let own = [&[SHIFT_VARIANCE, link.slope_variance], &own[..]].concat();
            variances.resize(variances.len().max(own.len()), 0.0);
            add_scaled(&mut variances[..own.len()], share, &own);
        }
        let terms = Matrix::from_fn(placed.points.nrows(), variances.len(), |i, j| {
            variances[j].sqrt() * self.sites.basis.term(j, placed.points.row(i))
        })?;
        Ok(Prior { points: copy(placed.points.view())?, kernel: Kernel { parts }, terms })
    }
}
