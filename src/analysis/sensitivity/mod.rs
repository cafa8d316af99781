//! Variance-based sensitivity analysis of a prediction.

mod analysis;
mod bands;
mod conditional;
mod control;
mod curves;
mod dependent;
mod effects;
mod exact;
mod extension;
mod factors;
mod indices;
mod inputs;
mod intervals;
mod overall;
mod reduction;
mod sampling;

use crate::inputs::sequence::MAX_POINTS;
use crate::inputs::{Distribution, Stated};
use crate::numeric::statistics::student_bound;
pub use analysis::{Analysis, OutputAnalysis, analyse};
pub use curves::{analyse_curves, curve_effects};
pub use effects::{Curve, Effects, OutputEffects, effects};
pub use indices::{Indices, pairs};
pub use inputs::doubts_about;
pub use intervals::{Interval, Intervals};
pub use overall::Overall;

/// How the integrals are computed.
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
pub enum Route {
    /// Exactly if the model allows it, and otherwise by sampling.
    #[default]
    Auto,
    /// By quadrature over each input, which needs a product kernel and the exact solver.
    Exact,
    /// By scrambled quasi-Monte Carlo.
    Sampling,
}

/// What to compute, and under which distributions.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Inputs with their distributions. A later entry for an input replaces an earlier one.
    pub distributions: Vec<(usize, Distribution)>,
    /// The correlations of a Gaussian copula, if the inputs are dependent.
    pub correlation: Option<ndarray::Array2<f64>>,
    /// Named sets of inputs that get main and total indices of their own.
    pub groups: Vec<(String, Vec<usize>)>,
    /// Whether to compute the index of each pair of inputs.
    pub second_order: bool,
    /// Whether to compute Shapley effects.
    pub shapley: bool,
    /// Whether to compute intervals from the emulator's own uncertainty.
    pub intervals: bool,
    /// How the integrals are computed.
    pub route: Route,
    /// The base points of the sampling route, over all replicates.
    pub samples: Option<usize>,
    /// Seeds the scrambling of sampled points.
    pub seed: u64,
    /// The points along each effect curve.
    pub grid: Option<usize>,
    /// The probability that an interval or a band holds the truth.
    pub level: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            distributions: Vec::new(),
            correlation: None,
            groups: Vec::new(),
            second_order: false,
            shapley: false,
            intervals: false,
            route: Route::Auto,
            samples: None,
            seed: 0,
            grid: None,
            level: 0.9,
        }
    }
}

impl Settings {
    /// What they say of the inputs' law.
    pub fn stated(&self) -> Stated<'_> {
        Stated {
            distributions: &self.distributions,
            correlation: self.correlation.as_ref(),
            rows: None,
        }
    }

    /// Each of `inputs` inputs on its own, and then each group.
    fn sets(&self, inputs: usize) -> Vec<Vec<usize>> {
        let groups = self.groups.iter().map(|(_, members)| members.clone());
        (0..inputs).map(|k| vec![k]).chain(groups).collect()
    }

    /// The Sobol points in each of so many replicates, if `samples` says.
    fn stated_points(&self, replicates: usize) -> Option<usize> {
        self.samples.map(|samples| samples.div_ceil(replicates).next_power_of_two().min(MAX_POINTS))
    }

    /// The posterior standard deviations on each side of an interval. The posterior takes the
    /// hyperparameters as known, but the runs fix its scale for any one integral only loosely, so
    /// errors follow Student's t with few degrees of freedom.
    pub fn critical_value(&self) -> f64 {
        student_bound(4.0, self.level)
    }
}
