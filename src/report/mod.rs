//! Results as named arrays and lists of strings, which any language can take over in one loop.

mod calibration;
mod curves;
mod describe;
mod effects;
mod gradients;
pub mod law;
mod levels;
mod options;
mod propagation;
pub mod sensitivity;
pub mod study;
mod summary;
mod validation;
pub mod words;

use crate::data::Runs;
pub use calibration::calibrate;
pub use describe::{describe, likelihood, outline, runs};
pub use effects::effects;
use ndarray::{Array2, ShapeBuilder};
pub use options::options;
pub use propagation::propagate;
pub use sensitivity::sensitivity;
pub use validation::{cross_validate, leave_one_out, validate};

/// The name of the entry that labels an axis over the inputs.
pub const INPUTS: Option<&str> = Some("input_names");
/// The name of the entry that labels an axis over the outputs.
pub const OUTPUTS: Option<&str> = Some("output_names");

/// The most outputs that a print-out gives one by one.
const FEW_OUTPUTS: usize = 5;

/// The contents of an entry.
#[derive(Clone, Debug)]
pub enum Value {
    /// Numbers, and the entries, if any, whose strings label the rows and the columns.
    Array(Array2<f64>, [Option<&'static str>; 2]),
    /// Text.
    Strings(Vec<String>),
}

/// Named results, in a fixed order.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Each name with its contents.
    pub entries: Vec<(String, Value)>,
}

impl Report {
    /// A report about a model's runs, which starts with `input_names`, `output_names` and
    /// `warnings`.
    pub fn about(runs: &Runs, warnings: Vec<String>) -> Self {
        let mut report = Self::default();
        report.strings("input_names", runs.inputs.iter().map(|input| &input.name));
        report.strings("output_names", &runs.outputs);
        report.strings("warnings", warnings);
        report
    }

    /// Adds an array.
    pub fn array(
        &mut self,
        name: &'static str,
        values: Array2<f64>,
        labels: [Option<&'static str>; 2],
    ) {
        self.entries.push((name.into(), Value::Array(values, labels)));
    }

    /// Adds an array with a column for each output. Short columns are filled out with zeros.
    pub fn by_output<C: AsRef<[f64]>>(
        &mut self,
        name: &'static str,
        row_labels: Option<&'static str>,
        columns: impl IntoIterator<Item = C>,
    ) {
        let columns = Vec::from_iter(columns);
        let rows = columns.iter().map(|own| own.as_ref().len()).max().unwrap_or(0);
        let mut values = Array2::zeros((rows, columns.len()).f());
        for (mut column, own) in values.columns_mut().into_iter().zip(&columns) {
            column.iter_mut().zip(own.as_ref()).for_each(|(place, &value)| *place = value);
        }
        self.array(name, values, [row_labels, OUTPUTS]);
    }

    /// Adds a single row with a value for each output.
    pub fn scalars(&mut self, name: &'static str, values: impl IntoIterator<Item = f64>) {
        self.by_output(name, None, values.into_iter().map(|value| [value]));
    }

    /// Adds a single column.
    pub fn column(
        &mut self,
        name: &'static str,
        row_labels: Option<&'static str>,
        values: impl IntoIterator<Item = f64>,
    ) {
        self.array(
            name,
            ndarray::Array1::from_iter(values).insert_axis(ndarray::Axis(1)),
            [row_labels, None],
        );
    }

    /// Adds the time or place of each output, if they have any.
    pub fn output_grid(&mut self, grid: Option<Vec<f64>>) {
        if let Some(grid) = grid {
            self.scalars("output_grid", grid);
        }
    }

    /// Adds a list of strings.
    pub fn strings<S: ToString>(
        &mut self,
        name: &'static str,
        values: impl IntoIterator<Item = S>,
    ) {
        self.entries.push((
            name.into(),
            Value::Strings(values.into_iter().map(|value| value.to_string()).collect()),
        ));
    }

    /// The array of the given name.
    pub fn get_array(&self, name: &str) -> Option<&Array2<f64>> {
        self.entries.iter().find_map(|entry| match entry {
            (own, Value::Array(values, _)) if *own == name => Some(values),
            _ => None,
        })
    }

    /// The strings of the given name.
    pub fn get_strings(&self, name: &str) -> Option<&[String]> {
        self.entries.iter().find_map(|entry| match entry {
            (own, Value::Strings(values)) if *own == name => Some(values.as_slice()),
            _ => None,
        })
    }
}
