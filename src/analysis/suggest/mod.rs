//! Choosing the next runs, in latent units.

mod batch;
mod chooser;
mod climb;
mod criterion;
mod integrated;
mod pointwise;
mod reference;

pub use batch::{MAX_TARGETS, Suggestion, conform, named_outputs, suggest};
use ndarray::Array2;

/// What the next runs are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Goal {
    /// The least variance, on average over the region.
    #[default]
    Accuracy,
    /// The least output.
    Minimum,
    /// The greatest output.
    Maximum,
    /// The contour where the output crosses a value.
    Threshold,
    /// The probability that the output crosses a value.
    Probability,
}

/// What a user can say about a suggestion. `docs/options.md` describes each field.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// What the runs are for. By default it is the contour if there is a threshold.
    pub goal: Option<Goal>,
    /// The value of the output on the contour.
    pub threshold: Option<f64>,
    /// The only points that may be chosen.
    pub candidates: Option<Array2<f64>>,
    /// Runs that have been started, and whose results are not yet in the model.
    pub pending: Option<Array2<f64>>,
    /// The names of the outputs that the goal is about.
    pub outputs: Option<Vec<String>>,
}
