//! Points that only combine values which the runs have, such as the missing cells of a grid.
//!
//! Where runs share values, a model's variance is sized for new ones. These points are easier.

use crate::data::Layout;
use crate::data::shared::Values;
use ndarray::{ArrayView1, s};
use serde::{Deserialize, Serialize};

/// What a fit found of such points.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Narrowing {
    /// The leading sites that it saw. A value that only later ones have is still new.
    pub sites: usize,
    /// The factor on the sd, which is at most 1.
    pub factor: f64,
}

/// A narrowing, and where it holds.
#[derive(Debug)]
pub struct Familiar {
    /// The narrowing.
    pub narrowing: Narrowing,
    values: Values,
}

impl Familiar {
    /// That of a layout.
    pub fn new(layout: &Layout, narrowing: Narrowing) -> Self {
        let sites = layout.sites.slice(s![..narrowing.sites, ..]);
        Self { narrowing, values: Values::new(sites, &layout.inputs) }
    }

    /// The factor on the sd at a point, which may be that of a site that is left out.
    pub fn factor(&self, layout: &Layout, x: ArrayView1<f64>, left_out: Option<usize>) -> f64 {
        if self.values.cover(layout.sites.view(), x, left_out) {
            self.narrowing.factor
        } else {
            1.0
        }
    }
}
