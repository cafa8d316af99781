//! Leaving out several sites together.
//!
//! With P the precision of the residuals from the trend, the errors of predicting the sites B from
//! the rest are P_BB^-1 w_B, and their covariance over sigma^2 is P_BB^-1 (Ginsbourger and Schaerer
//! 2021).

use super::{Exact, Factored};
use crate::data::shared::Partition;
use crate::error::Result;
use crate::gp::Problem;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, add_square};
use crate::numeric::matrix::{Matrix, padded};
use std::ops::Range;

/// The error and the variance at each site of a group.
type LeftOut = Option<Vec<(f64, f64)>>;

/// The results of leaving out sites in one way.
#[derive(Debug)]
pub struct Test {
    /// The sites that were predicted.
    pub sites: Vec<usize>,
    /// The error at each of them, and the function's variance there over sigma^2.
    pub left_out: Vec<(f64, f64)>,
    /// The number of groups that they were left out in.
    pub groups: usize,
}

impl Test {
    /// That of leaving out each of some sites by itself.
    pub fn of_single_sites(sites: Range<usize>, left_out: Vec<(f64, f64)>) -> Self {
        Self { groups: sites.len(), sites: sites.collect(), left_out }
    }

    /// The mean of the squared errors.
    pub fn mean_square(&self) -> f64 {
        self.left_out.iter().map(|(error, _)| error * error).sum::<f64>()
            / self.sites.len().max(1) as f64
    }
}

impl Exact {
    /// A test for each way of cutting the sites into groups, if any of its groups can be left out.
    pub fn test_partitions(
        &self,
        exec: &Exec,
        problem: &Problem,
        partitions: &[Partition],
    ) -> Result<Vec<Test>> {
        let groups: Vec<&[usize]> = partitions.iter().flatten().map(Vec::as_slice).collect();
        let (mut results, mut tests) =
            (self.leave_groups_out(exec, problem, &groups)?.into_iter(), Vec::new());
        for partition in partitions {
            let mut test =
                Test { sites: Vec::new(), left_out: Vec::new(), groups: partition.len() };
            for (group, left_out) in partition.iter().zip(&mut results) {
                test.sites.extend(group.iter().filter(|_| left_out.is_some()));
                test.left_out.extend(left_out.into_iter().flatten());
            }
            tests.extend((!test.sites.is_empty()).then_some(test));
        }
        Ok(tests)
    }

    /// For each group, what [`Self::leave_one_out`] gives at each of its sites when all of them are
    /// left out. It is `None` where the other sites do not settle the trend.
    fn leave_groups_out(
        &self,
        exec: &Exec,
        problem: &Problem,
        groups: &[&[usize]],
    ) -> Result<Vec<LeftOut>> {
        if groups.is_empty() {
            return Ok(Vec::new());
        }
        let (Factored { cholesky, gls }, n) = (&*self.factored(exec, problem)?, problem.size());
        let (mut inverse, trend) =
            (Matrix::zeros(padded(n), padded(n))?, gls.trend_directions(cholesky)?);
        cholesky.inverse_transpose(exec, &mut inverse)?;
        let work = groups.iter().map(|group| (group.len().pow(2) * n) as f64).sum();
        exec.map(work, groups, |&group| {
            let mut precision = Cholesky::new(group.len())?;
            for (sign, matrix, count) in [(1.0, &inverse, n), (-1.0, &trend, trend.cols())] {
                let rows = Matrix::from_fn(group.len(), count, |i, j| matrix[(group[i], j)])?;
                add_square(exec, precision.matrix_mut(), sign, &rows)?;
            }
            if !precision.factorize(exec)? {
                return Ok(None);
            }
            let mut errors: Vec<f64> = group.iter().map(|&site| self.weights[(site, 0)]).collect();
            precision.solve(&mut errors);
            let variances = precision.inverse_diagonal(exec, 0)?.into_iter().zip(group);
            let variances = variances.map(|(whole, &site)| {
                (whole - self.hyper.diagonal(&problem.pooled[site])).max(0.0)
            });
            Ok(Some(errors.into_iter().zip(variances).collect()))
        })
    }
}
