//! Adding runs to a table.

use super::layout::stack;
use super::{Columns, Runs, check_shapes, sites, zeros};
use crate::error::Result;
use ndarray::ArrayView2;
use std::collections::HashMap;

/// The code in `known` of each of the `given` levels that is `used`. New ones join the end.
fn merge_levels(known: &mut Vec<String>, given: &[String], used: &[bool]) -> Vec<f64> {
    let codes: HashMap<String, usize> = known.iter().cloned().zip(0..).collect();
    let code = |(level, &used): (&String, &bool)| {
        let next = known.len();
        if used && !codes.contains_key(level) {
            known.push(level.clone());
        }
        codes.get(level).copied().unwrap_or(next) as f64
    };
    given.iter().zip(used).map(code).collect()
}

impl Runs {
    /// The names and levels of this table's columns.
    pub fn columns(&self) -> Columns {
        Columns {
            input_names: Some(self.inputs.iter().map(|input| input.name.clone()).collect()),
            output_names: Some(self.outputs.clone()),
            levels: self.inputs.iter().map(|input| input.levels.clone()).enumerate().collect(),
            index_base: 0,
        }
    }

    /// This table, with inputs whose ranges take in those of another with the same columns.
    pub fn covering(mut self, other: &Self) -> Self {
        let inputs = &mut std::sync::Arc::make_mut(&mut self.layout).inputs;
        inputs.iter_mut().zip(&other.inputs).for_each(|(input, other)| input.cover(other));
        self
    }

    /// This table with more runs, whose columns are matched by name and may have new levels. With
    /// `keep_sites`, the old sites come first and in their old order.
    pub fn extended(
        &self,
        (x, y): (ArrayView2<f64>, ArrayView2<f64>),
        columns: &Columns,
        keep_sites: bool,
    ) -> Result<Self> {
        let y = self.conform_outputs(check_shapes(x, y)?, columns)?;
        let (mut all, mut added) = (self.columns(), zeros(x.nrows(), self.inputs.len())?);
        let matched = self.match_inputs(x, columns)?;
        for (k, (input, (column, given))) in self.inputs.iter().zip(matched).enumerate() {
            let values = x.column(column);
            added.column_mut(k).assign(&values);
            if input.is_categorical() {
                let mut used = vec![false; given.len()];
                values.for_each(|&code| used[code as usize] = true);
                let codes = merge_levels(&mut all.levels[k].1, given, &used);
                added.column_mut(k).mapv_inplace(|code| codes[code as usize]);
            }
        }
        let (x, y) = (stack(self.x.view(), added.view())?, stack(self.y.view(), y.view())?);
        let group = |x: ArrayView2<f64>| if keep_sites { self.regroup(x) } else { sites::group(x) };
        Self::with_sites(x.view(), y.view(), &all, group)
    }
}
