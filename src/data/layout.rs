//! Where runs were made, apart from what they gave.

use super::{Input, sites, zeros};
use crate::error::Result;
use ndarray::{Array2, ArrayView1, ArrayView2, s};

/// The inputs of some runs, grouped into distinct sites.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The columns of `x`.
    pub inputs: Vec<Input>,
    /// A row for each run.
    pub x: Array2<f64>,
    /// The distinct rows of `x`. Their order does not depend on that of the runs, and any leading
    /// part of them is a fair sample of the whole.
    pub sites: Array2<f64>,
    /// The row of `sites` at which each run was made.
    pub site_of_run: Vec<usize>,
}

/// The rows of `top`, then those of `bottom`.
pub(super) fn stack(top: ArrayView2<f64>, bottom: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut both = zeros(top.nrows() + bottom.nrows(), top.ncols())?;
    both.slice_mut(s![..top.nrows(), ..]).assign(&top);
    both.slice_mut(s![top.nrows().., ..]).assign(&bottom);
    Ok(both)
}

impl Layout {
    pub(super) fn new(inputs: Vec<Input>, x: Array2<f64>, site_of_run: Vec<usize>) -> Result<Self> {
        Ok(Self { sites: sites::gather(x.view(), &site_of_run)?, inputs, x, site_of_run })
    }

    /// Whether a point lies outside the range of the runs in any numeric input.
    pub fn excludes(&self, point: ArrayView1<f64>) -> bool {
        self.inputs.iter().zip(point).any(|(input, &x)| x < input.low || x > input.high)
    }

    /// Some of the runs, at the given sites. The inputs keep the ranges of all the runs.
    pub fn select(&self, rows: &[usize], site_of_run: Vec<usize>) -> Result<Self> {
        let mut x = zeros(rows.len(), self.inputs.len())?;
        x.rows_mut().into_iter().zip(rows).for_each(|(mut to, &row)| to.assign(&self.x.row(row)));
        Self::new(self.inputs.clone(), x, site_of_run)
    }

    /// Some of the runs, with their sites in the same order as here.
    pub fn subset(&self, rows: &[usize]) -> Result<Self> {
        let mut before = vec![0; self.sites.nrows() + 1];
        rows.iter().for_each(|&row| before[self.site_of_run[row] + 1] = 1);
        (1..before.len()).for_each(|site| before[site] += before[site - 1]);
        self.select(rows, rows.iter().map(|&row| before[self.site_of_run[row]]).collect())
    }

    /// The site of each of these runs, and then of a run at each point. New sites come last.
    pub fn sites_with(&self, points: ArrayView2<f64>) -> Result<Vec<usize>> {
        Ok(self.regroup(stack(self.x.view(), points)?.view()))
    }

    /// These runs, and then runs at checked points with the same columns.
    pub fn with_points(&self, points: ArrayView2<f64>) -> Result<Self> {
        let x = stack(self.x.view(), points)?;
        let observe = |(input, values): (&Input, _)| {
            Input::observe(input.name.clone(), input.levels.clone(), values)
        };
        let inputs = self.inputs.iter().zip(x.columns()).map(observe).collect::<Result<_>>()?;
        let site_of_run = self.regroup(x.view());
        Self::new(inputs, x, site_of_run)
    }

    /// The site of each row of `x`, which starts with these runs. New sites follow the old ones.
    pub(super) fn regroup(&self, x: ArrayView2<f64>) -> Vec<usize> {
        let groups = sites::group(x);
        let (mut site_of_group, mut count) = (vec![None; groups.len()], self.sites.nrows());
        for (&group, &site) in groups.iter().zip(&self.site_of_run) {
            site_of_group[group] = Some(site);
        }
        let site = |&group: &usize| {
            *site_of_group[group].get_or_insert_with(|| {
                count += 1;
                count - 1
            })
        };
        let added = groups[self.site_of_run.len()..].iter().map(site);
        self.site_of_run.iter().copied().chain(added).collect()
    }
}
