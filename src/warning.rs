//! What a user should know about a model: a kind for programs and a message for people.

use serde::{Deserialize, Serialize};

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// A column or a setting looks like a slip, or has no effect.
    Setup,
    /// The runs are too few to resolve an output.
    Unresolved,
    /// The design cannot show some behaviour, however many its runs.
    Unseen,
    /// Some runs have been set aside.
    Outlier,
    /// The model disagrees with some of its runs.
    Misfit,
}

/// A warning whose message names the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    /// What it is about.
    pub concern: Concern,
    /// The cause, and where possible the remedy.
    pub message: String,
}

/// A [`Warning`] of the named concern with a formatted message.
macro_rules! warning {
    ($concern:ident, $($message:tt)+) => {
        $crate::warning::Warning {
            concern: $crate::warning::Concern::$concern,
            message: format!($($message)+),
        }
    };
}
pub(crate) use warning;
