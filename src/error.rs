//! The one error type: a kind for programs and a message for people.

use std::fmt;

/// What went wrong, broadly. The C interface gives each kind a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The runs, points or arguments cannot be used.
    Input,
    /// An option is unknown, has a bad value or conflicts with another.
    Option,
    /// The arithmetic broke down.
    Numerical,
    /// The job is past a limit of size, or memory ran out.
    TooLarge,
    /// The progress callback asked to stop.
    Cancelled,
    /// A file could not be read or written.
    Io,
    /// The bytes are not a model that this version can read.
    Format,
    /// This kind of model cannot serve the call.
    Unsupported,
    /// A fault in gpemu itself.
    Internal,
}

/// An error whose message names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of error.
    pub kind: ErrorKind,
    /// The cause, and where possible the remedy.
    pub message: String,
}

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The same error, after some words that say where it arose. A cancellation takes none.
    pub fn under(self, context: &str) -> Self {
        match self.kind {
            ErrorKind::Cancelled => self,
            kind => Self { kind, message: format!("{context}: {self}") },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// An [`Error`] of the named kind with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error {
            kind: $crate::error::ErrorKind::$kind,
            message: format!($($message)+),
        }
    };
}

/// Returns an [`Error`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};

/// The end of a message about an unknown name, which offers a known one if it is near: within a
/// slip in every three letters, or the same as far as the shorter of the two goes.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let plain =
        |name: &str| name.chars().take(64).collect::<String>().to_lowercase().replace('_', "");
    let name = plain(name);
    let near = |known: &'a str| {
        let other = plain(known);
        let slips = strsim::osa_distance(&name, &other);
        let shorter = name.chars().count().min(other.chars().count());
        let cut_short = shorter > 3 && (other.starts_with(&name) || name.starts_with(&other));
        (slips <= (shorter + 1) / 3 || cut_short).then_some((slips, known))
    };
    let nearest = known.into_iter().filter_map(near).min_by_key(|near| near.0);
    nearest.map(|(_, nearest)| format!(". Did you mean '{nearest}'?")).unwrap_or_default()
}

/// A number in few characters: four significant digits, or more if it is large beside the `spread`
/// of the values that it must be told from. No digit before the point is rounded to 0.
pub fn brief(value: f64, spread: f64) -> String {
    let more = (value / spread).abs().max(1.0).log10().min(11.0) as usize;
    let whole = if value.abs() < 1e7 { value.abs().log10() as usize } else { 0 };
    let rounded: f64 = format!("{value:.*e}", whole.max(3 + more)).parse().unwrap_or(value);
    let plain = rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs());
    if plain { rounded.to_string() } else { format!("{rounded:e}") }
}

/// A number with its noun, in the plural where that is due.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
