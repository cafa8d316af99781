//! What a caller says about the columns of a table, and matching those columns to a model's.

use super::{Input, Runs, as_rows, zeros};
use crate::error::{Result, counted, ensure, error};
use ndarray::{Array2, ArrayView1, ArrayView2, CowArray, Ix2};
use std::collections::{HashMap, HashSet};

/// Describes the columns of the `x` and `y` of one call.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// A name for each column of `x`. After the fit, columns are matched by these.
    pub input_names: Option<Vec<String>>,
    /// A name for each column of `y`. After the fit, columns are matched by these.
    pub output_names: Option<Vec<String>>,
    /// The categorical columns of `x`, each with the names of its codes 0, 1, ...
    pub levels: Vec<(usize, Vec<String>)>,
    /// The number of the first row and column in messages and reports: 0 or 1.
    pub index_base: usize,
}

fn default_name(prefix: char, index: usize, count: usize) -> String {
    if prefix == 'y' && count == 1 { "y".into() } else { format!("{prefix}{}", index + 1) }
}

fn first_repeat(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(*name))
}

/// Refuses names that are not as many as the columns of table `x` or `y`.
pub fn check_name_count(names: &[String], count: usize, table: char) -> Result<()> {
    let given = names.len();
    ensure!(given == count, Input, "there are {given} names for the {count} columns of {table}");
    Ok(())
}

/// A name for each column of a table: the one that is given, unless it is missing or empty.
fn or_defaults(given: Option<&[String]>, count: usize, table: char) -> Result<Vec<String>> {
    given.map_or(Ok(()), |names| check_name_count(names, count, table))?;
    let name = |k: usize| match given.map(|names| &names[k]) {
        Some(name) if !name.is_empty() => name.clone(),
        _ => default_name(table, k, count),
    };
    Ok((0..count).map(name).collect())
}

/// A distinct name for each column of table `x` or `y`; a missing one gets its default.
pub fn complete_names(given: Option<&[String]>, count: usize, table: char) -> Result<Vec<String>> {
    let names = or_defaults(given, count, table)?;
    match first_repeat(&names) {
        Some(name) => Err(error!(Input, "two columns of {table} are named '{name}'")),
        None => Ok(names),
    }
}

/// The column of a table that holds each of the `wanted` names. Columns are taken in order if
/// they have no names, or if the model has none and they do not use its default ones.
fn locate(
    wanted: &[&str],
    given: Option<&[String]>,
    count: usize,
    table: char,
) -> Result<Vec<usize>> {
    if given.is_some() {
        let given = or_defaults(given, count, table)?;
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        given.iter().enumerate().for_each(|(k, name)| places.entry(name).or_default().push(k));
        let find = |name: &&str| match places.get(name).map(Vec::as_slice) {
            Some(&[column]) => Ok(column),
            Some(_) => Err(error!(Input, "two columns of {table} are named '{name}'")),
            None => Err(error!(Input, "{table} has no column named '{name}'")),
        };
        let found: Result<Vec<usize>> = wanted.iter().map(find).collect();
        let unnamed = (0..wanted.len()).all(|k| wanted[k] == default_name(table, k, wanted.len()));
        if !unnamed || wanted.iter().any(|name| places.contains_key(name)) {
            return found;
        }
    }
    check_width(count, wanted.len(), table)?;
    Ok((0..count).collect())
}

fn check_width(count: usize, wanted: usize, table: char) -> Result<()> {
    ensure!(
        count == wanted,
        Input,
        "{table} has {} but the model has {}",
        counted(count, "column"),
        counted(wanted, if table == 'x' { "input" } else { "output" })
    );
    Ok(())
}

impl Columns {
    /// A distinct name for each of the `count` columns of a new table of inputs.
    pub fn names_of_inputs(&self, count: usize) -> Result<Vec<String>> {
        complete_names(self.input_names.as_deref(), count, 'x')
    }

    /// The levels of each of `count` columns, empty where it is numeric.
    pub fn levels_by_column(&self, count: usize) -> Result<Vec<&[String]>> {
        let mut by_column = vec![&[][..]; count];
        for (column, levels) in &self.levels {
            let number = column.saturating_add(self.index_base);
            ensure!(
                *column < count,
                Option,
                "levels are given for column {number}, but x has {count} columns"
            );
            if let Some(level) = first_repeat(levels) {
                return Err(error!(Option, "column {number} has two levels named '{level}'"));
            }
            by_column[*column] = levels;
        }
        Ok(by_column)
    }

    pub(super) fn place(&self, table: &str, row: usize, column: usize, name: &str) -> String {
        let (row, column) = (row + self.index_base, column + self.index_base);
        format!("row {row}, column {column} ('{name}') of {table}")
    }

    /// Checks that a column is finite and, if it has `levels`, that it holds their codes. NaN in y
    /// is left to [`Self::check_gaps`].
    pub fn check_values(
        &self,
        table: &str,
        column: usize,
        name: &str,
        values: ArrayView1<f64>,
        levels: usize,
    ) -> Result<()> {
        for (row, &value) in values.iter().enumerate() {
            let fault = if value.is_nan() { "missing or NaN" } else { "infinite" };
            ensure!(
                value.is_finite() || (value.is_nan() && table == "y"),
                Input,
                "{} is {fault}",
                self.place(table, row, column, name)
            );
            ensure!(
                levels == 0 || (value.fract() == 0.0 && (0.0..levels as f64).contains(&value)),
                Input,
                "{} is {value}, but the codes of its levels are 0 to {}",
                self.place(table, row, column, name),
                levels - 1
            );
        }
        Ok(())
    }
}

impl Runs {
    /// For each of this model's inputs, the checked column of `x` that holds it, and the levels
    /// that its codes stand for there.
    pub(super) fn match_inputs<'a>(
        &'a self,
        x: ArrayView2<f64>,
        columns: &'a Columns,
    ) -> Result<Vec<(usize, &'a [String])>> {
        let names: Vec<&str> = self.inputs.iter().map(|input| input.name.as_str()).collect();
        let places = locate(&names, columns.input_names.as_deref(), x.ncols(), 'x')?;
        let levels = columns.levels_by_column(x.ncols())?;
        let check = |(input, column): (&'a Input, usize)| {
            let (name, given) = (&input.name, levels[column]);
            ensure!(
                given.is_empty() || input.is_categorical(),
                Input,
                "input '{name}' is numeric in the model but categorical here"
            );
            let given = if given.is_empty() { &input.levels } else { given };
            columns.check_values("x", column, name, x.column(column), given.len())?;
            Ok((column, given))
        };
        self.inputs.iter().zip(places).map(check).collect()
    }

    /// Checked points with this model's columns and level codes. Points that already have them
    /// are neither copied nor cause any allocation.
    pub fn conform<'a>(
        &self,
        x: ArrayView2<'a, f64>,
        columns: &Columns,
    ) -> Result<CowArray<'a, f64, Ix2>> {
        if columns.input_names.is_none() && columns.levels.is_empty() {
            check_width(x.ncols(), self.inputs.len(), 'x')?;
            let numeric = !self.inputs.iter().any(|input| input.is_categorical());
            if numeric && is_finite(x) {
                return Ok(x.into());
            }
        }
        let places = self.match_inputs(x, columns)?;
        let mut moved = x.ncols() != places.len();
        let mut recodings = Vec::new();
        for (k, (input, &(column, given))) in self.inputs.iter().zip(&places).enumerate() {
            let known: HashMap<&String, usize> =
                input.levels.iter().zip(0..).filter(|&(_, code)| input.seen[code]).collect();
            let codes: Vec<Option<usize>> =
                given.iter().map(|level| known.get(level).copied()).collect();
            if input.is_categorical()
                && let Some(row) =
                    x.column(column).iter().position(|&code| codes[code as usize].is_none())
            {
                let place = columns.place("x", row, column, &input.name);
                let level = &given[x[(row, column)] as usize];
                return Err(error!(Input, "{place} is the level '{level}', which no run has"));
            }
            moved |= column != k || given != input.levels;
            recodings.push(codes);
        }
        if !moved {
            return Ok(x.into());
        }
        let mut points = zeros(x.nrows(), places.len())?;
        for ((mut to, &(column, _)), codes) in
            points.columns_mut().into_iter().zip(&places).zip(&recodings)
        {
            let recode = |value: f64| {
                codes.get(value as usize).copied().flatten().map_or(value, |code| code as f64)
            };
            to.zip_mut_with(&x.column(column), |to, &from| *to = recode(from));
        }
        Ok(points.into())
    }

    /// [`Self::conform`] of the points in the option `name`, which may be [one vector](as_rows).
    pub fn conform_option(
        &self,
        name: &str,
        given: &Array2<f64>,
        columns: &Columns,
    ) -> Result<Array2<f64>> {
        let table =
            as_rows(given, columns.input_names.as_ref().map_or(self.inputs.len(), Vec::len));
        let points = self.conform(table.view(), columns);
        Ok(points.map_err(|cause| cause.under(&format!("in {name}")))?.into_owned())
    }

    /// Checked outputs with this model's columns.
    pub fn conform_outputs(&self, y: ArrayView2<f64>, columns: &Columns) -> Result<Array2<f64>> {
        let names: Vec<&str> = self.outputs.iter().map(String::as_str).collect();
        let places = locate(&names, columns.output_names.as_deref(), y.ncols(), 'y')?;
        let mut outputs = zeros(y.nrows(), places.len())?;
        for (k, &column) in places.iter().enumerate() {
            outputs.column_mut(k).assign(&y.column(column));
            columns.check_values("y", column, names[k], y.column(column), 0)?;
        }
        Ok(outputs)
    }
}

/// Whether every value is finite. It goes the way that they lie in memory, where it can use vectors.
fn is_finite(x: ArrayView2<f64>) -> bool {
    let all = |values: &[f64]| values.iter().fold(true, |finite, value| finite & value.is_finite());
    let lines = if x.strides()[0] == 1 && x.nrows() > 1 { x.reversed_axes() } else { x };
    let of_line = |line: ndarray::ArrayView1<f64>| {
        line.to_slice().map_or_else(|| line.iter().all(|value| value.is_finite()), all)
    };
    x.to_slice_memory_order().map_or_else(|| lines.rows().into_iter().all(of_line), all)
}
