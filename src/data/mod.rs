//! The runs of a simulator: checked, named, and grouped into distinct sites.

mod columns;
mod extend;
mod failed;
mod layout;
pub mod shared;
pub mod sites;
mod slips;

use crate::error::{Result, counted, ensure};
use crate::numeric::matrix::try_zeros;
pub use columns::{Columns, check_name_count};
pub use layout::Layout;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, CowArray, Ix2};
use std::ops::Deref;
use std::sync::Arc;

/// The most inputs that a model takes.
pub const MAX_INPUTS: usize = 1_000;
/// The most outputs that a model takes.
pub const MAX_OUTPUTS: usize = 100_000;
/// The most runs that a model takes.
pub const MAX_RUNS: usize = 20_000_000;

/// Whether two values differ by no more than a few roundings, as 0.1 + 0.2 and 0.3 do.
pub fn is_rounding(a: f64, b: f64) -> bool {
    (a - b).abs() <= 4.0 * f64::EPSILON * a.abs().max(b.abs())
}

/// One input of the simulator, and what the runs show of it.
#[derive(Clone, Debug)]
pub struct Input {
    /// The user's name, or x1, x2 and so on.
    pub name: String,
    /// The smallest value in the runs.
    pub low: f64,
    /// The largest value in the runs.
    pub high: f64,
    /// The names of the codes 0, 1, ... of a categorical input; empty for a numeric one.
    pub levels: Vec<String>,
    /// Whether each level occurs in the runs.
    pub seen: Vec<bool>,
}

impl Input {
    fn observe(name: String, levels: Vec<String>, values: ArrayView1<f64>) -> Result<Self> {
        let low = values.fold(f64::INFINITY, |low, &value| low.min(value));
        let high = values.fold(f64::NEG_INFINITY, |high, &value| high.max(value));
        ensure!(
            low == high || (1e-290..1e290).contains(&(high - low)),
            Input,
            "input '{name}' runs from {low:.1e} to {high:.1e}, which is past double precision: \
             rescale it"
        );
        let mut seen = vec![false; levels.len()];
        if !levels.is_empty() {
            values.for_each(|&code| seen[code as usize] = true);
        }
        Ok(Self { name, low, high, levels, seen })
    }

    /// An input before any run: from 0 to 1, or with all its levels.
    pub fn unseen(name: &str, levels: &[String]) -> Self {
        let (high, seen) = (levels.len().max(2) as f64 - 1.0, vec![true; levels.len()]);
        Self { name: name.into(), low: 0.0, high, levels: levels.into(), seen }
    }

    /// Takes in what other runs show of it.
    pub fn cover(&mut self, other: &Self) {
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
        self.seen.iter_mut().zip(&other.seen).for_each(|(seen, other)| *seen |= other);
    }

    /// Whether the values are codes of levels.
    pub fn is_categorical(&self) -> bool {
        !self.levels.is_empty()
    }

    /// Whether every run has the same value, but for rounding.
    pub fn is_constant(&self) -> bool {
        is_rounding(self.low, self.high)
    }

    /// The middle of the runs' range.
    pub fn centre(&self) -> f64 {
        self.low + (self.high - self.low) / 2.0
    }

    /// The unit in which lengths are searched: the runs' range, or 1 where that means nothing.
    pub fn unit(&self) -> f64 {
        if self.is_categorical() || self.is_constant() { 1.0 } else { self.high - self.low }
    }
}

/// A table of runs, in the user's units and order. It has the fields of its [`Layout`] too.
#[derive(Clone, Debug)]
pub struct Runs {
    /// Where the runs were made.
    pub layout: Arc<Layout>,
    /// The names of the columns of `y`.
    pub outputs: Vec<String>,
    /// A row for each run, with NaN where it failed.
    pub y: Array2<f64>,
}

impl Deref for Runs {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl Runs {
    /// Checks and copies a table. `y` may also be a single row with a value for each run.
    pub fn new(x: ArrayView2<f64>, y: ArrayView2<f64>, columns: &Columns) -> Result<Self> {
        Self::with_sites(x, y, columns, sites::group)
    }

    /// [`Self::new`], with the site of each run as `group` gives it from the checked `x`.
    pub fn with_sites(
        x: ArrayView2<f64>,
        y: ArrayView2<f64>,
        columns: &Columns,
        group: impl FnOnce(ArrayView2<f64>) -> Vec<usize>,
    ) -> Result<Self> {
        let y = check_shapes(x, y)?;
        let names = columns::complete_names(columns.input_names.as_deref(), x.ncols(), 'x')?;
        let outputs = columns::complete_names(columns.output_names.as_deref(), y.ncols(), 'y')?;
        let levels = columns.levels_by_column(x.ncols())?;
        let (mut x, y) = (copy(x)?, copy(y)?);
        let mut inputs = Vec::new();
        for (k, (name, levels)) in names.into_iter().zip(levels).enumerate() {
            columns.check_values("x", k, &name, x.column(k), levels.len())?;
            let input = Input::observe(name, levels.to_vec(), x.column(k))?;
            // Rounding must not make one site into several.
            if input.is_constant() {
                x.column_mut(k).fill(input.low);
            }
            inputs.push(input);
        }
        for (k, name) in outputs.iter().enumerate() {
            columns.check_values("y", k, name, y.column(k), 0)?;
        }
        let site_of_run = group(x.view());
        Ok(Self { layout: Arc::new(Layout::new(inputs, x, site_of_run)?), outputs, y })
    }

    /// The values of an output in some rows.
    pub fn values(&self, output: usize, rows: &[usize]) -> Array1<f64> {
        rows.iter().map(|&row| self.y[(row, output)]).collect()
    }

    /// Whether every run has the same value of an output, but for rounding.
    pub fn is_constant(&self, output: usize) -> bool {
        let mut y = self.y.column(output).into_iter().filter(|y| !y.is_nan());
        y.next().is_none_or(|&first| y.all(|&value| is_rounding(value, first)))
    }
}

/// Returns `y` with a row for each row of `x`.
pub fn check_shapes<'a>(x: ArrayView2<f64>, y: ArrayView2<'a, f64>) -> Result<ArrayView2<'a, f64>> {
    let (runs, inputs) = x.dim();
    let y = if y.dim() == (1, runs) { y.reversed_axes() } else { y };
    ensure!(runs > 0, Input, "x has no rows: there are no runs");
    ensure!(inputs > 0, Input, "x has no columns: there are no inputs");
    ensure!(y.ncols() > 0, Input, "y has no columns: there are no outputs");
    ensure!(
        y.nrows() == runs,
        Input,
        "x has {} but y has {}: each needs one row for each run{}",
        counted(runs, "row"),
        y.nrows(),
        if [y.nrows(), y.ncols()].contains(&inputs) && inputs > runs {
            ". Is x transposed?"
        } else {
            ""
        }
    );
    for (count, limit, what) in [
        (runs, MAX_RUNS, "runs"),
        (inputs, MAX_INPUTS, "inputs"),
        (y.ncols(), MAX_OUTPUTS, "outputs"),
    ] {
        ensure!(count <= limit, TooLarge, "{count} {what} are more than the limit of {limit}");
    }
    Ok(y)
}

/// A row-major array of zeros, or an error if there is no memory for it.
pub fn zeros(rows: usize, cols: usize) -> Result<Array2<f64>> {
    Ok(Array2::from_shape_vec((rows, cols), try_zeros(rows, cols)?).expect("the sizes agree"))
}

/// A row-major copy in which -0 is 0, so that equal values have equal bits.
pub fn copy(view: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut array = zeros(view.nrows(), view.ncols())?;
    array.zip_mut_with(&view, |to, from| *to += from);
    Ok(array)
}

/// A vector that holds one row of `width` values after another, as a table. Anything else stays as
/// it is, for the caller to judge by its columns.
pub fn as_rows(given: &Array2<f64>, width: usize) -> CowArray<'_, f64, Ix2> {
    let is_vector = given.nrows() == 1 || given.ncols() == 1;
    let shape = match given.len().checked_rem(width) {
        Some(0) if is_vector => (given.len() / width, width),
        _ => given.dim(),
    };
    given.to_shape(shape).expect("the sizes agree")
}
