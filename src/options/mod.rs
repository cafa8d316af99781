//! The typed [`Options`], and options by name. One table gives the range of each value for both.

mod table;
mod typed;

use crate::error::{Error, Result, did_you_mean, ensure, error};
use crate::inputs::{Distribution, Spelled};
use ndarray::{Array2, arr2};
use std::ops::RangeInclusive;
pub use table::{Spec, TABLE};
pub use typed::{Options, ProgressCallback};

/// The calls that take options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "each is the name of a call")]
pub enum Call {
    Fit,
    Predict,
    Simulate,
    LeaveOneOut,
    CrossValidate,
    Validate,
    Likelihood,
    Sensitivity,
    Effects,
    Propagate,
    Calibrate,
    Design,
    Suggest,
    Update,
    Plot,
    PlotSlice,
}

/// The real numbers that an option takes.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "`check` says each in words")]
pub enum Range {
    Finite,
    Number,
    NotNegative,
    Positive,
    NotNegativeOrInfinite,
    PositiveOrInfinite,
    Share,
    Probability,
}

impl Range {
    fn check(self, name: &str, value: f64) -> Result<()> {
        let (holds, words) = match self {
            Self::Finite => (value.is_finite(), "finite"),
            Self::Number => (!value.is_nan(), "numbers, with infinity where there is no bound"),
            Self::NotNegative => (value.is_finite() && value >= 0.0, "finite and not negative"),
            Self::Positive => (value.is_finite() && value > 0.0, "finite and above 0"),
            Self::NotNegativeOrInfinite => (value >= 0.0, "0 or more"),
            Self::PositiveOrInfinite => (value > 0.0, "above 0"),
            Self::Share => ((0.0..=1e30).contains(&value), "from 0 to 1e30"),
            Self::Probability => (value > 0.0 && value < 1.0, "between 0 and 1"),
        };
        ensure!(holds, Option, "{name} must be {words}, not {value}");
        Ok(())
    }
}

/// Reads a number back from each field that an option is stored in.
type Readers<T> = &'static [fn(&Options) -> Option<T>];

/// The type of an option, with the function that stores a checked value. Where the field's own
/// type allows values out of range, it is followed by a way to read the field back.
pub enum Setter {
    /// 0 or 1.
    Flag(fn(&mut Options, bool)),
    /// A whole number in a range.
    Integer(RangeInclusive<i64>, fn(&mut Options, u64), Readers<usize>),
    /// One number.
    Real(Range, fn(&mut Options, f64), Readers<f64>),
    /// A number, a vector or a matrix.
    Reals(Range, fn(&mut Options, Array2<f64>), fn(&Options) -> Option<&Array2<f64>>),
    /// Points, whose faults the call reports by row and column.
    Points(fn(&mut Options, Array2<f64>)),
    /// One of some names, the default first.
    Choice(&'static [&'static str], fn(&mut Options, &str)),
    /// A list of strings.
    Strings(fn(&mut Options, Vec<String>)),
    /// Set by the C function of this name.
    Special(&'static str),
}

impl Setter {
    /// What the option takes.
    pub fn type_in_words(&self) -> String {
        match self {
            Self::Flag(_) => "0 or 1".into(),
            Self::Integer(range, ..) if *range.end() == i64::MAX => {
                format!("a whole number from {}", range.start())
            }
            Self::Integer(range, ..) => {
                format!("a whole number from {} to {}", range.start(), range.end())
            }
            Self::Real(..) => "a number".into(),
            Self::Reals(..) | Self::Points(_) => "numbers".into(),
            Self::Choice(choices, _) => format!("one of {}", choices.join(", ")),
            Self::Strings(_) => "strings".into(),
            Self::Special(function) => format!("set with {function}"),
        }
    }
}

/// A value as a host passes it.
#[derive(Clone, Debug)]
pub enum Value {
    /// An integer, which may have more digits than a double holds.
    Integer(i64),
    /// A scalar, a column or a matrix.
    Numbers(Array2<f64>),
    /// One string or several.
    Strings(Vec<String>),
}

impl Value {
    fn scalar(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(*value as f64),
            Self::Numbers(values) if values.len() == 1 => values.first().copied(),
            _ => None,
        }
    }

    fn numbers(&self) -> Option<Array2<f64>> {
        match self {
            Self::Integer(value) => Some(arr2(&[[*value as f64]])),
            Self::Numbers(values) => Some(values.clone()),
            Self::Strings(_) => None,
        }
    }

    fn whole(&self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(*value),
            _ => self
                .scalar()
                .filter(|value| value.fract() == 0.0 && value.abs() < 9e18)
                .map(|value| value as i64),
        }
    }

    fn in_words(&self) -> String {
        match (self, self.scalar()) {
            (_, Some(value)) => value.to_string(),
            (Self::Strings(strings), _) if strings.len() == 1 => format!("'{}'", strings[0]),
            (Self::Strings(strings), _) => format!("{} strings", strings.len()),
            (Self::Numbers(values), _) => format!("{} numbers", values.len()),
            (Self::Integer(value), _) => value.to_string(),
        }
    }
}

fn find(name: &str) -> Result<&'static Spec> {
    let names = TABLE.iter().map(|spec| spec.name);
    TABLE
        .iter()
        .find(|spec| spec.name == name)
        .ok_or_else(|| error!(Option, "there is no option '{name}'{}", did_you_mean(name, names)))
}

/// Options that were set by name, and so can be checked against the call that gets them.
#[derive(Clone, Default)]
pub struct NamedOptions {
    options: Options,
    given: Vec<&'static Spec>,
}

impl NamedOptions {
    /// The typed options, if `call` takes all that were set. It allocates only to fail.
    pub fn for_call(&self, call: Call) -> Result<&Options> {
        let Some(spec) = self.given.iter().find(|spec| !spec.calls.contains(&call)) else {
            return Ok(&self.options);
        };
        let taken = TABLE.iter().filter(|spec| spec.calls.contains(&call)).map(|spec| spec.name);
        let (call, name, takers) = (<&str>::from(call), spec.name, spec.calls_in_words());
        Err(error!(
            Option,
            "{call} does not take the option '{name}', which is for {takers}{}",
            did_you_mean(name, taken)
        ))
    }

    /// The typed options, to store a value of the named option in.
    fn note(&mut self, name: &str) -> Result<&mut Options> {
        let spec = find(name)?;
        if !self.given.iter().any(|given| given.name == name) {
            self.given.push(spec);
        }
        Ok(&mut self.options)
    }

    /// Sets an option. A failure changes nothing.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let (spec, options) = (find(name)?, &mut self.options);
        let wrong = |more: &str| spec.refusal(&value.in_words(), more);
        match (&spec.setter, &value) {
            (Setter::Flag(store), _) => store(
                options,
                value.whole().filter(|v| (0..=1).contains(v)).ok_or_else(|| wrong(""))? == 1,
            ),
            (Setter::Integer(range, store, _), _) => {
                store(
                    options,
                    value.whole().filter(|v| range.contains(v)).ok_or_else(|| wrong(""))? as u64,
                );
            }
            (Setter::Real(range, store, _), _) => {
                let value = value.scalar().ok_or_else(|| wrong(""))?;
                range.check(name, value)?;
                store(options, value);
            }
            (Setter::Reals(range, store, _), _) => {
                let values = value.numbers().ok_or_else(|| wrong(""))?;
                values.iter().try_for_each(|&value| range.check(name, value))?;
                store(options, values);
            }
            (Setter::Points(store), _) => store(options, value.numbers().ok_or_else(|| wrong(""))?),
            (Setter::Choice(choices, store), Value::Strings(strings)) if strings.len() == 1 => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(&strings[0]));
                store(
                    options,
                    choice.ok_or_else(|| {
                        wrong(&did_you_mean(&strings[0], choices.iter().copied()))
                    })?,
                );
            }
            (Setter::Strings(store), Value::Strings(strings)) => store(options, strings.clone()),
            _ => return Err(wrong("")),
        }
        self.note(name).map(drop)
    }

    /// Sets the distribution of an input, counted from 0.
    pub fn set_distribution(&mut self, input: usize, kind: &str, parameters: &[f64]) -> Result<()> {
        let distribution = Distribution::new(kind, parameters).map_err(|cause| {
            let number = input.saturating_add(self.options.columns.index_base);
            cause.under(&format!("input {number}"))
        })?;
        let all = &mut self.note("distribution")?.sensitivity.distributions;
        all.retain(|(earlier, _)| *earlier != input);
        all.push((input, distribution));
        let kept = &mut self.options.fit.distributions;
        kept.retain(|earlier| earlier.input != input);
        kept.push(Spelled::new(input, kind, parameters));
        Ok(())
    }

    /// Names the codes of a column of x, counted from 0.
    pub fn set_levels(&mut self, column: usize, levels: Vec<String>) -> Result<()> {
        ensure!(!levels.is_empty(), Option, "a categorical column needs at least one level");
        let all = &mut self.note("levels")?.columns.levels;
        all.retain(|(earlier, _)| *earlier != column);
        all.push((column, levels));
        Ok(())
    }

    /// Adds a named group of inputs, counted from 0.
    pub fn add_group(&mut self, name: String, inputs: Vec<usize>) -> Result<()> {
        self.note("group")?.sensitivity.groups.push((name, inputs));
        Ok(())
    }

    /// Sets or clears the progress callback.
    pub fn set_progress(&mut self, progress: Option<ProgressCallback>) -> Result<()> {
        self.note("progress")?.progress = progress;
        Ok(())
    }
}

impl Options {
    /// Refuses a value that is out of range, as setting it by name would. It allocates only to fail.
    pub fn check(&self) -> Result<()> {
        TABLE.iter().try_for_each(|spec| spec.check(self))
    }
}

impl Spec {
    fn refusal(&self, value: &str, more: &str) -> Error {
        error!(Option, "{} must be {}, not {value}{more}", self.name, self.setter.type_in_words())
    }

    fn check(&self, options: &Options) -> Result<()> {
        match &self.setter {
            Setter::Integer(range, _, readers) => {
                let is_out =
                    |&value: &usize| !i64::try_from(value).is_ok_and(|v| range.contains(&v));
                let out = readers.iter().filter_map(|read| read(options)).find(is_out);
                out.map_or(Ok(()), |value| Err(self.refusal(&value.to_string(), "")))
            }
            Setter::Real(range, _, readers) => (readers.iter().filter_map(|read| read(options)))
                .try_for_each(|value| range.check(self.name, value)),
            Setter::Reals(range, _, read) => (read(options).into_iter().flatten())
                .try_for_each(|&value| range.check(self.name, value)),
            _ => Ok(()),
        }
    }

    /// The calls that take the option.
    pub fn calls_in_words(&self) -> String {
        if self.calls.len() == <Call as strum::VariantArray>::VARIANTS.len() {
            return "any call".into();
        }
        self.calls.iter().map(<&str>::from).collect::<Vec<_>>().join(", ")
    }
}
