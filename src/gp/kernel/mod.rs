//! Correlation functions: what they are here, and their tuned loops in the modules below.
//!
//! A kernel is a weighted sum of parts, and a part has one factor for each input that it uses.
//! The textbook kernels have one part, no warps, and every share equal to 1.

mod correlations;
mod correlator;
mod pairs;
mod placing;
mod profile;
mod ranges;
mod scale;
mod slopes;
pub mod warp;

use crate::data::Input;
use crate::numeric::simd::EXP_LIMIT;
use crate::numeric::statistics::{logistic, norm};
pub use correlations::Correlations;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
pub use profile::Profile;
pub use ranges::Batch;
pub use scale::Scale;
use serde::{Deserialize, Serialize};
pub use slopes::triangle_bands;
use std::sync::Arc;

/// How a part combines its inputs.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    /// The product over the inputs of (1 - share) + share * profile(distance in that input).
    #[default]
    Product,
    /// The profile of the Euclidean distance over all inputs. Shares play no part.
    Radial,
}

/// How one input enters a part.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// The column of x.
    pub input: usize,
    /// Whether any two different values are a distance of 1 apart.
    pub categorical: bool,
    /// The scale of the input, on which the centre and the unit are measured.
    pub scale: Scale,
    /// The middle of the range over which the warp acts.
    pub centre: f64,
    /// The width of that range.
    pub unit: f64,
    /// The length scale, as a multiple of `unit`.
    pub length: f64,
    /// The part of the variance that depends on this input, in (0, 1].
    pub share: f64,
    /// log(stretch at the low end of the range / stretch at the high end); 0 for no warp.
    pub warp: f64,
}

impl Factor {
    /// The textbook factor of an input, with a length scale of one range.
    pub fn new(index: usize, input: &Input) -> Self {
        let categorical = input.is_categorical();
        let centre = if categorical { 0.0 } else { input.centre() };
        Self {
            input: index,
            categorical,
            scale: Scale::default(),
            centre,
            unit: input.unit(),
            length: 1.0,
            share: 1.0,
            warp: 0.0,
        }
    }

    /// [`Self::new`] on the log scale, for an input that is positive and varies.
    pub fn logarithmic(index: usize, input: &Input) -> Self {
        let (low, high) = (input.low.ln(), input.high.ln());
        let (centre, unit) = (low.midpoint(high), high - low);
        Self { scale: Scale::log_above(input.low), centre, unit, ..Self::new(index, input) }
    }

    /// The coordinate of a value in which the range runs from -1/2 to 1/2, before any warp.
    #[inline]
    pub fn in_ranges(&self, x: f64) -> f64 {
        (self.scale.coordinate(x) - self.centre) / self.unit
    }

    /// A length scale over which nothing changes.
    pub const ENDLESS: f64 = 1e50;

    /// Whether it is 1 at any distance.
    pub fn is_idle(&self) -> bool {
        self.share == 0.0 || self.length >= Self::ENDLESS
    }

    /// The derivative of [`Self::in_ranges`], which a categorical input lacks.
    #[inline]
    pub fn slope(&self, x: f64) -> f64 {
        if self.categorical { 0.0 } else { self.scale.slope(x) / self.unit }
    }

    /// A function's derivative in [`Self::in_ranges`] at each point, given a row with its gradient there.
    pub fn slopes_of(
        &self,
        gradients: ArrayView2<f64>,
        points: ArrayView2<f64>,
    ) -> impl Iterator<Item = f64> {
        let each = gradients
            .index_axis_move(Axis(1), self.input)
            .into_iter()
            .zip(points.index_axis_move(Axis(1), self.input));
        each.map(|(slope, &x)| slope * self.unit / self.scale.slope(x))
    }

    /// Where a warp straightens out, in the input's units. Its second derivative jumps there.
    pub fn curved_range(&self) -> [f64; 2] {
        warp::curved_range(warp::bend(self.warp))
            .map(|u| self.scale.value(self.centre + u * self.unit))
    }

    /// Whether some of the values lie so many length scales from the centre that the exponential
    /// of that distance is close to overflow.
    pub fn is_steep(&self, profile: Profile, values: ArrayView1<f64>) -> bool {
        let reach = values.fold(0.0_f64, |reach, &x| reach.max(self.in_ranges(x).abs()));
        let beyond = (reach - 0.5).max(0.0) * self.unit;
        let lengths = 0.5 / self.length + 2.0 * beyond / self.shortest_length();
        !self.categorical && profile.rate() * lengths > 0.9 * EXP_LIMIT
    }

    /// The shortest distance, on the input's scale, that the warp stretches to one length scale.
    pub fn shortest_length(&self) -> f64 {
        self.length * self.unit * (-self.warp.abs() / 2.0).exp()
    }
}

/// One term of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The part's value at zero distance.
    pub weight: f64,
    /// The correlation as a function of distance.
    pub profile: Profile,
    /// How the inputs combine.
    pub form: Form,
    /// The inputs that matter.
    pub factors: Vec<Factor>,
    /// An orthogonal matrix that turns the inputs, in ranges. Factor j's length scale is then along
    /// its row j. A turned part has no shares, warps or categorical inputs.
    pub rotation: Option<Arc<Array2<f64>>>,
}

impl Part {
    /// Whether it is a product of functions of one input each.
    pub fn is_separable(&self) -> bool {
        self.form == Form::Product && self.rotation.is_none()
    }

    /// The length scale along factor `k`'s input, in that factor's units.
    pub fn length_along(&self, k: usize) -> f64 {
        let turned = |rotation: &Arc<Array2<f64>>| {
            let rates =
                self.factors.iter().zip(rotation.column(k)).map(|(axis, part)| part / axis.length);
            norm(rates).recip()
        };
        self.rotation.as_ref().map_or(self.factors[k].length, turned)
    }

    /// The same at the middle of the input's range, in the input's units.
    pub fn natural_length(&self, k: usize) -> f64 {
        let factor = &self.factors[k];
        self.length_along(k) * factor.unit / factor.scale.slope(factor.scale.value(factor.centre))
    }
}

/// The covariance of the process between two points, as a multiple of its variance parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// The terms of the sum.
    pub parts: Vec<Part>,
}

/// A hyperparameter of a kernel, on the unbounded scale on which it is searched. The first index
/// is that of the part and the second that of its factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parameter {
    /// The logit of the second of two parts' weights, which sum to 1.
    Balance,
    /// The log of a length scale.
    Length(usize, usize),
    /// The logit of a share.
    Share(usize, usize),
    /// A warp.
    Warp(usize, usize),
}

impl Parameter {
    /// The last part that it moves.
    pub fn part(self) -> usize {
        match self {
            Self::Balance => 1,
            Self::Length(part, _) | Self::Share(part, _) | Self::Warp(part, _) => part,
        }
    }
}

impl Kernel {
    /// A kernel of one part.
    pub fn single(profile: Profile, form: Form, factors: Vec<Factor>) -> Self {
        Self { parts: vec![Part { weight: 1.0, profile, form, factors, rotation: None }] }
    }

    /// Its parts, each with so many times its weight.
    pub fn scaled_parts(&self, factor: f64) -> impl Iterator<Item = Part> {
        self.parts.iter().map(move |part| Part { weight: factor * part.weight, ..part.clone() })
    }

    /// The kernel between a point and itself.
    pub fn at_zero(&self) -> f64 {
        self.parts.iter().map(|part| part.weight).sum()
    }

    /// Sets a hyperparameter from its unbounded scale.
    pub fn set(&mut self, parameter: Parameter, value: f64) {
        match parameter {
            Parameter::Balance => {
                (self.parts[0].weight, self.parts[1].weight) = (logistic(-value), logistic(value))
            }
            Parameter::Length(part, k) => self.parts[part].factors[k].length = value.exp(),
            Parameter::Share(part, k) => self.parts[part].factors[k].share = logistic(value),
            Parameter::Warp(part, k) => self.parts[part].factors[k].warp = value,
        }
    }

    /// A hyperparameter on its unbounded scale.
    pub fn get(&self, parameter: Parameter) -> f64 {
        match parameter {
            Parameter::Balance => (self.parts[1].weight / self.parts[0].weight).ln(),
            Parameter::Length(part, k) => self.parts[part].factors[k].length.ln(),
            Parameter::Share(part, k) => -(1.0 / self.parts[part].factors[k].share - 1.0).ln(),
            Parameter::Warp(part, k) => self.parts[part].factors[k].warp,
        }
    }

    /// The time of one evaluation, in floating-point operations at the rate of a matrix product.
    pub fn work(&self) -> f64 {
        self.parts.iter().map(|part| 30.0 + 8.0 * part.factors.len() as f64).sum()
    }
}
