//! Choosing the next runs, in latent units.

mod batch;
mod chooser;
mod criterion;
mod integrated;
mod optimum;
mod reference;
mod rounds;
mod space;
mod taken;

pub use batch::{Basis, MAX_TARGETS, Suggestion, named_outputs, suggest};
use ndarray::Array2;
pub use optimum::{Aim, Outlook, Record};
pub use rounds::Meter;

/// What the next runs are for.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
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
    /// The best trade-offs among several outputs.
    Pareto,
}

impl Goal {
    /// Whether it seeks the best runs, and not a better model.
    pub fn is_optimum(self) -> bool {
        matches!(self, Self::Minimum | Self::Maximum | Self::Pareto)
    }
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
    /// For each output, -1 if it is to be low, 1 if high, and 0 if neither.
    pub directions: Option<Array2<f64>>,
    /// A row of low and high for each output.
    pub output_bounds: Option<Array2<f64>>,
    /// Rows of a coefficient for each input, then low and high. A design takes them too.
    pub input_constraints: Option<Array2<f64>>,
    /// Whether exact linear relations among the inputs of the runs are kept. By default they are.
    pub keep_relations: Option<bool>,
}

impl Settings {
    /// The goal that is stated, or else that which the other settings imply.
    pub fn implied_goal(&self) -> Goal {
        self.goal.unwrap_or(match self {
            Self { threshold: Some(_), .. } => Goal::Threshold,
            Self { directions: Some(_), .. } => Goal::Pareto,
            _ => Goal::Accuracy,
        })
    }
}
