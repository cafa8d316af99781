//! The distributions of loads, strengths and lifetimes, which keep their digits in both tails.

use super::normal::{normal_cdf, normal_quantile};
use statrs::function::gamma::{gamma_lr, gamma_ur, ln_gamma};

/// A distribution whose upper tail is unbounded.
#[derive(Clone, Copy, Debug)]
pub(super) enum Skewed {
    Gumbel { location: f64, scale: f64 },
    Weibull { shape: f64, scale: f64 },
    Gamma { shape: f64, scale: f64 },
    Exponential { rate: f64 },
}

/// Scores beyond this have a tail that underflows.
const FARTHEST: f64 = 37.0;

/// -ln of the probability that a standard normal variable is above `z`.
fn hazard(z: f64) -> f64 {
    if z > 0.0 { -normal_cdf(-z).ln() } else { -(-normal_cdf(z)).ln_1p() }
}

/// The probabilities below and above `x` of a gamma variable with a scale of 1.
fn gamma_tails(shape: f64, x: f64) -> (f64, f64) {
    match x {
        // The first term of the series is exact here, and the library's function gives 0.
        ..1e-14 => {
            let below = (shape * x.ln() - ln_gamma(shape + 1.0)).exp();
            (below, 1.0 - below)
        }
        f64::INFINITY => (1.0, 0.0),
        _ if x < shape => {
            let below = gamma_lr(shape, x);
            (below, 1.0 - below)
        }
        _ => {
            let above = gamma_ur(shape, x);
            (1.0 - above, above)
        }
    }
}

/// The gamma variable at a normal score. The log of either tail is concave in ln x, so Newton's
/// method converges on it. It starts from Wilson and Hilferty's cube, or from the series.
fn gamma_at(shape: f64, z: f64) -> f64 {
    let (target, log_scale) = (normal_cdf(-z.abs()).ln(), ln_gamma(shape));
    let cube = shape * (1.0 - 1.0 / (9.0 * shape) + z / (3.0 * shape.sqrt())).max(0.0).powi(3);
    let series = (normal_cdf(z).ln() + log_scale + shape.ln()) / shape;
    let mut log_x = cube.ln().max(series);
    for _ in 0..60 {
        let (below, above) = gamma_tails(shape, log_x.exp());
        let (tail, sign) = if z > 0.0 { (above, -1.0) } else { (below, 1.0) };
        let slope = sign * (shape * log_x - log_x.exp() - log_scale - tail.ln()).exp();
        let step = (tail.ln() - target) / slope;
        if !step.is_finite() {
            break;
        }
        log_x -= step.clamp(-1.0, 1.0);
        if step.abs() < 1e-8 {
            break;
        }
    }
    log_x.exp()
}

impl Skewed {
    /// The distribution of a kind, if it is one of these and has the right number of parameters.
    pub fn new(kind: &str, parameters: &[f64]) -> Option<Self> {
        match (kind, parameters) {
            ("gumbel", &[location, scale]) => Some(Self::Gumbel { location, scale }),
            ("weibull", &[shape, scale]) => Some(Self::Weibull { shape, scale }),
            ("gamma", &[shape, scale]) => Some(Self::Gamma { shape, scale }),
            ("exponential", &[rate]) => Some(Self::Exponential { rate }),
            _ => None,
        }
    }

    /// The arguments of [`Self::new`].
    pub fn parts(self) -> (&'static str, Vec<f64>) {
        match self {
            Self::Gumbel { location, scale } => ("gumbel", vec![location, scale]),
            Self::Weibull { shape, scale } => ("weibull", vec![shape, scale]),
            Self::Gamma { shape, scale } => ("gamma", vec![shape, scale]),
            Self::Exponential { rate } => ("exponential", vec![rate]),
        }
    }

    pub fn least(self) -> f64 {
        if matches!(self, Self::Gumbel { .. }) { f64::NEG_INFINITY } else { 0.0 }
    }

    pub fn unmet_need(self) -> Option<&'static str> {
        let is_scale = |scale: f64| (1e-100..=1e100).contains(&scale);
        match self {
            Self::Exponential { rate } => (!is_scale(rate)).then_some("rate > 0 (1e-100 to 1e100)"),
            Self::Gumbel { scale, .. }
            | Self::Weibull { scale, .. }
            | Self::Gamma { scale, .. }
                if !is_scale(scale) =>
            {
                Some("scale > 0 (1e-100 to 1e100)")
            }
            Self::Weibull { shape, .. } | Self::Gamma { shape, .. } => {
                (!(0.1..=1e4).contains(&shape)).then_some("a shape from 0.1 to 10000")
            }
            Self::Gumbel { .. } => None,
        }
    }

    /// The probabilities below and above `x`, which is not under the least value.
    pub fn tails(self, x: f64) -> (f64, f64) {
        let survive = |hazard: f64| (-(-hazard).exp_m1(), (-hazard).exp());
        match self {
            Self::Gumbel { location, scale } => {
                let (above, below) = survive(((location - x) / scale).exp());
                (below, above)
            }
            Self::Weibull { shape, scale } => survive((x / scale).powf(shape)),
            Self::Gamma { shape, scale } => gamma_tails(shape, x / scale),
            Self::Exponential { rate } => survive(rate * x),
        }
    }

    /// The value that has as much probability below it as a standard normal variable has below `z`.
    pub fn at_score(self, z: f64) -> f64 {
        let z = z.clamp(-FARTHEST, FARTHEST);
        match self {
            Self::Gumbel { location, scale } => location - scale * hazard(-z).ln(),
            Self::Weibull { shape, scale } => scale * hazard(z).powf(1.0 / shape),
            Self::Gamma { shape, scale } => scale * gamma_at(shape, z),
            Self::Exponential { rate } => hazard(z) / rate,
        }
    }

    /// The inverse of [`Self::at_score`].
    pub fn score(self, x: f64) -> f64 {
        let (below, above) = self.tails(x.max(self.least()));
        if below < above { normal_quantile(below) } else { -normal_quantile(above) }
    }
}
