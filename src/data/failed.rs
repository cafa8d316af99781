//! Runs that failed, which NaN in y marks.

use super::{Columns, Runs};
use crate::error::{Result, ensure};
use ndarray::ArrayView2;

impl Columns {
    /// Refuses the first run of y that lacks an output.
    pub fn check_gaps(&self, y: ArrayView2<f64>, names: &[String]) -> Result<()> {
        const REMEDY: &str = "fit with failed_runs=1 if NaN marks a run that failed";
        for (row, run) in y.rows().into_iter().enumerate() {
            let gaps = Vec::from_iter((0..y.ncols()).filter(|&k| run[k].is_nan()));
            let (Some(&first), Some(&last)) = (gaps.first(), gaps.last()) else { continue };
            let place = self.place("y", row, first, &names[first]);
            ensure!(first < last, Input, "{place} is missing or NaN: fill it in, or {REMEDY}");
            return Err(crate::error::error!(
                Input,
                "row {} of y is missing or NaN in {} of its {} outputs, from '{}' to '{}': fill \
                 them in, or {REMEDY}",
                row + self.index_base,
                gaps.len(),
                y.ncols(),
                names[first],
                names[last]
            ));
        }
        Ok(())
    }
}

impl Runs {
    /// The rising rows that failed in any of some outputs.
    pub fn failed(&self, outputs: impl IntoIterator<Item = usize> + Clone) -> Vec<usize> {
        let fails = |&row: &usize| outputs.clone().into_iter().any(|j| self.y[(row, j)].is_nan());
        (0..self.y.nrows()).filter(fails).collect()
    }

    /// Refuses an output that failed in every run.
    pub fn check_successes(&self) -> Result<()> {
        for (name, y) in self.outputs.iter().zip(self.y.columns()) {
            ensure!(
                y.iter().any(|y| !y.is_nan()),
                Input,
                "every run failed in '{name}', so there is nothing to fit: add runs elsewhere"
            );
        }
        Ok(())
    }
}
