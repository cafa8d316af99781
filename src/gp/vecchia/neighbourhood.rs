//! A block of sites with the sites that it is conditioned on, as a small exact problem.

use crate::data::zeros;
use crate::error::Result;
use crate::gp::Problem;
use crate::gp::noise::Pooled;
use ndarray::Array2;
use std::ops::Range;

/// Copies of some sites: first the neighbours, then the block's own.
#[derive(Debug)]
pub struct Neighbourhood {
    /// A row for each site.
    pub table: Array2<f64>,
    /// The runs at each site.
    pub pooled: Vec<Pooled>,
    /// The rows of the block's own sites.
    pub own: Range<usize>,
}

impl Neighbourhood {
    /// Copies the given sites of a problem, of which the last `own` are the block's.
    pub fn new(whole: &Problem, sites: &[usize], own: usize) -> Result<Self> {
        let mut table = zeros(sites.len(), whole.table.ncols())?;
        for (mut row, &site) in table.rows_mut().into_iter().zip(sites) {
            row.assign(&whole.table.row(site));
        }
        let pooled = sites.iter().map(|&site| whole.pooled[site]).collect();
        Ok(Self { table, pooled, own: sites.len() - own..sites.len() })
    }

    /// The part of a problem that lies at these sites.
    pub fn problem<'a>(&'a self, whole: Problem<'a>) -> Problem<'a> {
        Problem { table: &self.table, pooled: &self.pooled, ..whole }
    }
}
