//! Checked reading of the report that a plot is made from, for the output that it shows.

use crate::error::{Result, did_you_mean, ensure, error};
use crate::model::Options;
use crate::report::words::interval_name;
use crate::report::{Report, law::assumptions};

/// The most lines that a list takes under a figure.
pub const NOTE_LINES: usize = 3;

/// The place of `name` among the `names` of the inputs or the outputs.
pub fn locate(name: &str, names: &[String], what: &str) -> Result<usize> {
    names.iter().position(|known| known == name).ok_or_else(|| {
        let hint = did_you_mean(name, names.iter().map(String::as_str));
        error!(Option, "there is no {what} '{name}'{hint}")
    })
}

/// A report that may have come from anywhere, with one of its outputs chosen.
pub struct Source<'a> {
    pub report: &'a Report,
    pub options: &'a Options,
    pub output: usize,
    outputs: &'a [String],
}

impl<'a> Source<'a> {
    pub fn new(report: &'a Report, options: &'a Options) -> Result<Self> {
        let outputs = report.get_strings("output_names").unwrap_or_default();
        ensure!(!outputs.is_empty(), Input, "the report has no output_names");
        let output = match options.plot.output.as_deref() {
            None => 0,
            Some([name]) => locate(name, outputs, "output")?,
            Some(_) => return Err(error!(Option, "a plot shows one output")),
        };
        Ok(Self { report, options, output, outputs })
    }

    /// The name of the output.
    pub fn name(&self) -> &str {
        &self.outputs[self.output]
    }

    /// The first lines under a figure: which output it shows, and which distributions it assumes.
    pub fn notes(&self) -> Vec<String> {
        let (number, count) = (self.output + 1, self.outputs.len());
        let which = (count > 1).then(|| format!("Output {number} of {count}: {}", self.name()));
        which.into_iter().chain(assumptions(self.report, NOTE_LINES)).collect()
    }

    pub fn strings(&self, name: &str) -> Result<&'a [String]> {
        let strings = self.report.get_strings(name).filter(|strings| !strings.is_empty());
        strings.ok_or_else(|| error!(Input, "the report has no strings '{name}'"))
    }

    /// One of `count` equal parts of an array, read column after column. Its shape is ignored,
    /// because hosts drop the axes that have one value.
    fn part(&self, name: &str, place: usize, count: usize) -> Result<Vec<f64>> {
        let array = self.report.get_array(name);
        let array = array.ok_or_else(|| error!(Input, "the report has no array '{name}'"))?;
        let rows = array.len() / count;
        ensure!(rows * count == array.len(), Input, "'{name}' lacks a column for each output");
        Ok(array.t().iter().skip(place * rows).take(rows).copied().collect())
    }

    /// An array that all the outputs share.
    pub fn shared(&self, name: &str) -> Result<Vec<f64>> {
        self.part(name, 0, 1)
    }

    /// [`Self::shared`], which must have `count` values.
    pub fn shared_sized(&self, name: &str, count: usize) -> Result<Vec<f64>> {
        let all = self.shared(name)?;
        let found = all.len();
        ensure!(
            found == count && count > 0,
            Input,
            "'{name}' has {found} values in the report, but needs {count}"
        );
        Ok(all)
    }

    /// The name of the report's intervals.
    pub fn interval_name(&self) -> Result<String> {
        Ok(interval_name(self.shared_sized("level", 1)?[0]))
    }

    /// The output's column of an array.
    pub fn column(&self, name: &str) -> Result<Vec<f64>> {
        self.part(name, self.output, self.outputs.len())
    }

    /// [`Self::column`], which must have `rows` values.
    pub fn sized(&self, name: &str, rows: usize) -> Result<Vec<f64>> {
        let column = self.column(name)?;
        let found = column.len();
        ensure!(found == rows, Input, "'{name}' has {found} rows in the report, but needs {rows}");
        Ok(column)
    }

    /// [`Self::sized`], or NaN throughout if the report has no such array.
    pub fn optional(&self, name: &str, rows: usize) -> Result<Vec<f64>> {
        self.report.get_array(name).map_or(Ok(vec![f64::NAN; rows]), |_| self.sized(name, rows))
    }

    /// The number of the first row or input in the report.
    pub fn index_base(&self) -> f64 {
        let base = self.report.get_array("index_base").and_then(|base| base.first().copied());
        base.unwrap_or(self.options.columns.index_base as f64)
    }

    /// Numbers of rows or inputs as places among `count`, without the NaN that pads them.
    pub fn places(&self, name: &str, numbers: Vec<f64>, count: usize) -> Result<Vec<usize>> {
        let base = self.index_base();
        let place = |number: f64| {
            let known = (0.0..count as f64).contains(&(number - base));
            ensure!(known, Input, "'{name}' holds {number}, which is out of range");
            Ok((number - base) as usize)
        };
        numbers.into_iter().filter(|number| !number.is_nan()).map(place).collect()
    }

    /// Whether the output's fit set aside each of `count` runs.
    pub fn set_aside(&self, count: usize) -> Result<Vec<bool>> {
        let (name, mut aside) = ("outlier_rows", vec![false; count]);
        if self.report.get_array(name).is_some() {
            self.places(name, self.column(name)?, count)?.into_iter().for_each(|i| aside[i] = true);
        }
        Ok(aside)
    }
}
