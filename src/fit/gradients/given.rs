//! The gradients as the user gives them, and in latent units.

use crate::data::{Layout, Runs, zeros};
use crate::error::{Result, ensure};
use crate::response::Response;
use ndarray::{Array2, Axis, s};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A row for each run, and a column for each input of one output after another; NaN where unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Array2<Option<f64>>", into = "Array2<Option<f64>>")]
pub struct Gradients(pub Arc<Array2<f64>>);

impl From<Array2<f64>> for Gradients {
    fn from(table: Array2<f64>) -> Self {
        Self(Arc::new(table))
    }
}

impl From<Array2<Option<f64>>> for Gradients {
    fn from(table: Array2<Option<f64>>) -> Self {
        table.mapv(|value| value.unwrap_or(f64::NAN)).into()
    }
}

impl From<Gradients> for Array2<Option<f64>> {
    fn from(Gradients(table): Gradients) -> Self {
        table.mapv(|value| Some(value).filter(|value| !value.is_nan()))
    }
}

impl Gradients {
    /// The gradients of so many runs with so many inputs and outputs, from any shape that the option
    /// takes: the outputs side by side, or one under another, or that as a vector of rows.
    pub fn checked(
        &self,
        (count, inputs, outputs): (usize, usize, usize),
        index_base: usize,
    ) -> Result<Self> {
        let (given, (rows, columns)) = (&*self.0, self.0.dim());
        let is_beside = (rows, columns) == (count, inputs * outputs);
        let is_under = (rows, columns) == (count * outputs, inputs)
            || (rows.min(columns) == 1 && given.len() == count * inputs * outputs);
        ensure!(
            is_beside || is_under,
            Option,
            "gradients is {rows} by {columns}, but needs a row for each of the {count} runs and a \
             column for each of the {inputs} inputs{}",
            if outputs > 1 {
                format!(", for each of the {outputs} outputs in turn")
            } else {
                String::new()
            }
        );
        let mut table = zeros(count, inputs * outputs)?;
        for (place, &value) in given.iter().enumerate() {
            let (row, k) = (place / inputs, place % inputs);
            let cell = if is_beside {
                (row / outputs, row % outputs * inputs + k)
            } else {
                (row % count, row / count * inputs + k)
            };
            ensure!(
                !value.is_infinite(),
                Option,
                "row {}, column {} of gradients is infinite: give NaN where a derivative is unknown",
                cell.0 + index_base,
                cell.1 + index_base
            );
            table[cell] = value;
        }
        Ok(table.into())
    }

    /// Those of some rows, if any is known.
    pub fn of_rows(&self, rows: &[usize]) -> Option<Self> {
        let own = self.0.select(Axis(0), rows);
        own.iter().any(|value| !value.is_nan()).then(|| own.into())
    }

    /// Those of some old runs and then of so many more, where either may have none.
    pub fn stacked(
        old: (Option<&Self>, usize),
        new: (Option<&Self>, usize),
    ) -> Result<Option<Self>> {
        let Some(any) = old.0.or(new.0) else { return Ok(None) };
        let mut all = zeros(old.1 + new.1, any.0.ncols())? + f64::NAN;
        for (given, rows) in [(old.0, 0..old.1), (new.0, old.1..old.1 + new.1)] {
            given
                .into_iter()
                .for_each(|given| all.slice_mut(s![rows.clone(), ..]).assign(&given.0));
        }
        Ok(Some(all.into()))
    }

    /// One output's latent gradient at each site of some rows: the mean of those that are known.
    pub fn latent(
        &self,
        (runs, output): (&Runs, usize),
        (rows, layout): (&[usize], &Layout),
        response: Response,
    ) -> Result<Array2<f64>> {
        let (sites, inputs) = layout.sites.dim();
        let (mut sums, mut counts) = (zeros(sites, inputs)?, zeros(sites, inputs)?);
        for (&row, &site) in rows.iter().zip(&layout.site_of_run) {
            let (given, slope) =
                (self.0.slice(s![row, output * inputs..]), response.slope(runs.y[(row, output)]));
            for k in (0..inputs).filter(|&k| !given[k].is_nan() && !runs.inputs[k].is_categorical())
            {
                sums[(site, k)] += given[k] / slope;
                counts[(site, k)] += 1.0;
            }
        }
        Ok(sums / counts)
    }
}
