//! The distribution of one input: its quantiles, and quadrature rules for its expectations.

use super::normal::{normal_cdf, normal_quantile};
use super::skewed::Skewed;
use crate::error::{Result, brief, did_you_mean, ensure, error};
use crate::numeric::quadrature::{Rule, even_edges};
use statrs::function::beta::{beta_reg, ln_beta};
use std::fmt;

/// Each kind of distribution with its parameters.
const KINDS: [(&str, &str); 15] = [
    ("uniform", "low, high"),
    ("normal", "mean, sd"),
    ("truncated_normal", "mean, sd, low, high"),
    ("log_normal", "the mean and the sd of the logarithm"),
    ("log_uniform", "low, high"),
    ("triangular", "low, mode, high"),
    ("beta", "alpha, beta and optionally low, high"),
    ("gumbel", "location, scale"),
    ("weibull", "shape, scale"),
    ("gamma", "shape, scale"),
    ("exponential", "one rate"),
    ("integer", "low, high"),
    ("fixed", "one value"),
    ("sample", "one or more values"),
    ("weighted", "all the values, then as many weights"),
];

/// Rules leave out the tails where the density is below e^-TAIL of its peak.
const TAIL: f64 = 36.0;
/// The shapes for which the incomplete beta function keeps its accuracy.
const BETA_SHAPES: std::ops::RangeInclusive<f64> = 0.01..=1e4;
/// The most values of an integer distribution.
pub(super) const MAX_INTEGERS: f64 = 1e6;

/// A kind of distribution, with its parameters other than its bounds.
#[derive(Clone, Debug)]
enum Family {
    Uniform,
    Normal { mean: f64, sd: f64 },
    LogNormal { mean: f64, sd: f64 },
    LogUniform,
    Triangular { mode: f64 },
    Beta { alpha: f64, beta: f64 },
    Skewed(Skewed),
    Discrete { rule: Rule, cumulative: Vec<f64>, is_range: bool },
}

/// A probability distribution on the real line, with checked parameters.
#[derive(Clone, Debug)]
pub struct Distribution {
    family: Family,
    low: f64,
    high: f64,
}

/// ln(1 / (1 + e^-z)), without overflow.
fn log_logistic(z: f64) -> f64 {
    z.min(0.0) - (-z.abs()).exp().ln_1p()
}

/// The logarithm of the density of the logit of a beta variable, times B(alpha, beta).
fn log_logit_density(alpha: f64, beta: f64, z: f64) -> f64 {
    alpha * log_logistic(z) + beta * log_logistic(-z)
}

/// The logit of a beta quantile that lies below the logit's mode. The distribution function is
/// convex there, so Newton's method descends to it from the mode without overshooting.
fn lower_beta_logit(alpha: f64, beta: f64, p: f64) -> f64 {
    let (mut z, log_scale) = ((alpha / beta).ln(), ln_beta(alpha, beta));
    for _ in 0..100 {
        let excess = beta_reg(alpha, beta, log_logistic(z).exp()) - p;
        if excess <= 1e-13 * p {
            break;
        }
        z -= excess / (log_logit_density(alpha, beta, z) - log_scale).exp();
    }
    z
}

impl fmt::Display for Distribution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.in_words(&[]))
    }
}

impl Distribution {
    /// The kind and its parameters, as in `uniform(0, 1)`. Codes of `levels` are given by name.
    pub fn in_words(&self, levels: &[String]) -> String {
        let (low, high, spread) = (self.low, self.high, self.quantile(0.99) - self.quantile(0.01));
        let word = |&x: &f64| levels.get(x as usize).cloned().unwrap_or_else(|| brief(x, spread));
        let list = |values: &[f64]| values.iter().map(word).collect::<Vec<_>>().join(", ");
        let (kind, parameters) = match self.family {
            Family::Uniform => ("uniform", list(&[low, high])),
            Family::Normal { mean, sd } if low.is_finite() || high.is_finite() => {
                ("truncated_normal", list(&[mean, sd, low, high]))
            }
            Family::Normal { mean, sd } => ("normal", list(&[mean, sd])),
            Family::LogNormal { mean, sd } => {
                ("log_normal", format!("{}, {}", brief(mean, sd), brief(sd, sd)))
            }
            Family::LogUniform => ("log_uniform", list(&[low, high])),
            Family::Triangular { mode } => ("triangular", list(&[low, mode, high])),
            Family::Beta { alpha, beta } => ("beta", list(&[alpha, beta, low, high])),
            Family::Skewed(law) => {
                let (kind, parameters) = law.parts();
                (kind, list(&parameters))
            }
            Family::Discrete { is_range: true, .. } => ("integer", list(&[low, high])),
            Family::Discrete { rule: Rule { ref nodes, ref weights }, .. } => {
                let even = weights.iter().all(|&weight| weight == weights[0]);
                let kind = if even { "sample" } else { "weighted" };
                let weighed = |(x, &p)| format!("{} {}%", word(x), brief(100.0 * p, 100.0));
                match nodes.len() {
                    1 => ("fixed", list(nodes)),
                    count @ 6.. => {
                        (kind, format!("{count} values, {} to {}", word(&low), word(&high)))
                    }
                    _ if even => (kind, list(nodes)),
                    _ => (
                        kind,
                        nodes.iter().zip(weights).map(weighed).collect::<Vec<_>>().join(", "),
                    ),
                }
            }
        };
        format!("{kind}({parameters})")
    }

    /// A distribution of one of the kinds that `docs/sensitivity.md` lists.
    pub fn new(kind: &str, parameters: &[f64]) -> Result<Self> {
        let Some((_, expected)) = KINDS.iter().find(|(name, _)| *name == kind) else {
            let names = KINDS.map(|(name, _)| name);
            let (all, hint) = (names.join(", "), did_you_mean(kind, names));
            return Err(error!(Option, "the distribution '{kind}' is not one of {all}{hint}"));
        };
        let may_be_infinite = |i: usize| kind == "truncated_normal" && i >= 2;
        for (i, value) in parameters.iter().enumerate() {
            ensure!(
                value.abs() < 1e300 || (value.is_infinite() && may_be_infinite(i)),
                Option,
                "the parameters of a {kind} distribution must be finite, but one is {value:e}"
            );
        }
        let (family, low, high) = match (kind, parameters) {
            ("uniform", &[low, high]) => (Family::Uniform, low, high),
            ("normal", &[mean, sd]) => {
                (Family::Normal { mean, sd }, f64::NEG_INFINITY, f64::INFINITY)
            }
            ("truncated_normal", &[mean, sd, low, high]) => {
                (Family::Normal { mean, sd }, low, high)
            }
            ("log_normal", &[mean, sd]) => (Family::LogNormal { mean, sd }, 0.0, f64::INFINITY),
            ("log_uniform", &[low, high]) => (Family::LogUniform, low, high),
            ("triangular", &[low, mode, high]) => (Family::Triangular { mode }, low, high),
            ("beta", &[alpha, beta]) => (Family::Beta { alpha, beta }, 0.0, 1.0),
            ("beta", &[alpha, beta, low, high]) => (Family::Beta { alpha, beta }, low, high),
            ("integer", &[low, high]) => return Self::integers(low, high),
            ("fixed", [_]) | ("sample", [_, ..]) => {
                return Self::discrete(parameters.iter().map(|&value| (value, 1.0)).collect());
            }
            ("weighted", [_, ..]) if parameters.len().is_multiple_of(2) => {
                let (values, weights) = parameters.split_at(parameters.len() / 2);
                return Self::discrete(
                    values.iter().copied().zip(weights.iter().copied()).collect(),
                );
            }
            _ => {
                let count = parameters.len();
                let law = Skewed::new(kind, parameters).ok_or_else(|| {
                    error!(
                        Option,
                        "a {kind} distribution takes {expected}, but the number of parameters is \
                     {count}"
                    )
                })?;
                (Family::Skewed(law), law.least(), f64::INFINITY)
            }
        };
        let distribution = Self { family, low, high };
        match distribution.unmet_need() {
            None => Ok(distribution),
            Some(need) => {
                Err(error!(Option, "a {kind} distribution needs {need}, but got {parameters:?}"))
            }
        }
    }

    fn unmet_need(&self) -> Option<&'static str> {
        let (low, high) = (self.low, self.high);
        match self.family {
            _ if low >= high => Some("low < high (to hold an input at one value, use 'fixed')"),
            Family::Normal { sd, .. } | Family::LogNormal { sd, .. } if sd <= 0.0 => Some("sd > 0"),
            Family::Normal { mean, sd } => {
                let (_, from, to) = self.normal_span(mean, sd);
                ((to - from).abs() <= 1e-290 + 1e-8 * from.max(to))
                    .then_some("bounds that hold some of the normal's mass")
            }
            Family::LogNormal { mean, sd } if mean.abs() + 13.0 * sd > 150.0 => {
                Some("the mean and the sd of the logarithm, with |mean| + 13 sd at most 150")
            }
            Family::Skewed(law) => law.unmet_need(),
            Family::LogUniform if low <= 0.0 => Some("low > 0"),
            Family::Triangular { mode } if mode < low || mode > high => Some("low <= mode <= high"),
            Family::Beta { alpha, beta }
                if ![alpha, beta].iter().all(|s| BETA_SHAPES.contains(s)) =>
            {
                Some("alpha and beta from 0.01 to 10000")
            }
            _ => None,
        }
    }

    fn integers(low: f64, high: f64) -> Result<Self> {
        let is_whole = |end: f64| end.fract() == 0.0 && end.abs() < 1e15;
        ensure!(
            is_whole(low) && is_whole(high) && (0.0..MAX_INTEGERS).contains(&(high - low)),
            Option,
            "an integer distribution needs whole numbers with low <= high, and at most \
             {MAX_INTEGERS} values, but got {low} and {high}"
        );
        let values = (0..=(high - low) as usize).map(|step| (low + step as f64, 1.0));
        let mut all = Self::discrete(values.collect())?;
        if let Family::Discrete { is_range, .. } = &mut all.family {
            *is_range = true;
        }
        Ok(all)
    }

    fn discrete(mut pairs: Vec<(f64, f64)>) -> Result<Self> {
        let negative = pairs.iter().any(|&(_, weight)| weight < 0.0);
        pairs.retain(|&(_, weight)| weight > 0.0);
        ensure!(
            !negative && !pairs.is_empty(),
            Option,
            "the weights of a weighted distribution must not be negative, nor all zero"
        );
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut rule = Rule::default();
        let repeats = pairs.chunk_by(|a, b| a.0 == b.0);
        rule.extend(repeats.map(|same| (same[0].0, same.iter().map(|pair| pair.1).sum())));
        let rule = rule.normalized();
        let running_sum = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(sum.min(1.0))
        };
        let cumulative = rule.weights.iter().scan(0.0, running_sum).collect();
        let (low, high) = (pairs[0].0, pairs[pairs.len() - 1].0);
        Ok(Self { family: Family::Discrete { rule, cumulative, is_range: false }, low, high })
    }

    /// The distinct values and their probabilities, if the distribution is discrete.
    pub fn values(&self) -> Option<&Rule> {
        match &self.family {
            Family::Discrete { rule, .. } => Some(rule),
            _ => None,
        }
    }

    /// The least and the greatest possible value, which may be infinite.
    pub fn bounds(&self) -> (f64, f64) {
        (self.low, self.high)
    }

    /// The sd, negated if that brings the bounds into the lower tail, where probabilities keep
    /// their digits; and the normal distribution function at each bound.
    fn normal_span(&self, mean: f64, sd: f64) -> (f64, f64, f64) {
        let sd = if self.low > mean { -sd } else { sd };
        (sd, normal_cdf((self.low - mean) / sd), normal_cdf((self.high - mean) / sd))
    }

    /// The least value with probability `p` at or below it. An unbounded tail gives a finite
    /// value even at 0 or 1.
    pub fn quantile(&self, p: f64) -> f64 {
        let (low, high, p) = (self.low, self.high, p.clamp(0.0, 1.0));
        let inner = p.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        let x = match self.family {
            Family::Uniform => low + (high - low) * p,
            Family::Normal { .. } if p == 0.0 && low.is_finite() => low,
            Family::Normal { .. } if p == 1.0 && high.is_finite() => high,
            Family::Normal { mean, sd } => {
                let (sd, from, to) = self.normal_span(mean, sd);
                let level = from * (1.0 - inner) + to * inner;
                mean + sd * normal_quantile(level.min(1.0 - f64::EPSILON))
            }
            Family::LogNormal { mean, sd } => (mean + sd * normal_quantile(inner)).exp(),
            Family::LogUniform => (low.ln() * (1.0 - p) + high.ln() * p).exp(),
            Family::Triangular { mode } => {
                let peak = (mode - low) / (high - low);
                if p < peak {
                    low + (high - low) * (p * peak).sqrt()
                } else {
                    high - (high - low) * ((1.0 - p) * (1.0 - peak)).sqrt()
                }
            }
            Family::Beta { .. } if p == 0.0 || p == 1.0 => low + (high - low) * p,
            Family::Beta { alpha, beta } if p < beta_reg(alpha, beta, alpha / (alpha + beta)) => {
                self.value_at(lower_beta_logit(alpha, beta, p))
            }
            Family::Beta { alpha, beta } => self.value_at(-lower_beta_logit(beta, alpha, 1.0 - p)),
            Family::Skewed(law) => law.at_score(normal_quantile(inner)),
            Family::Discrete { ref rule, ref cumulative, .. } => {
                rule.nodes[cumulative.partition_point(|&sum| sum < p).min(cumulative.len() - 1)]
            }
        };
        x.clamp(low, high)
    }

    /// The quantile at the probability that a standard normal variable has below `z`. It keeps its
    /// digits far into an unbounded tail.
    pub fn at_score(&self, z: f64) -> f64 {
        match self.family {
            Family::Normal { .. } if self.low.is_infinite() && self.high.is_infinite() => {
                self.value_at(z)
            }
            Family::LogNormal { .. } | Family::Skewed(_) => self.value_at(z),
            _ => self.quantile(normal_cdf(z)),
        }
    }

    /// The probability of a value at or below `x`.
    pub fn cdf(&self, x: f64) -> f64 {
        let (low, high) = (self.low, self.high);
        let share = (x - low) / (high - low);
        match self.family {
            _ if x >= high => 1.0,
            Family::Discrete { ref rule, ref cumulative, .. } => {
                let count = rule.nodes.partition_point(|&node| node <= x);
                count.checked_sub(1).map_or(0.0, |last| cumulative[last])
            }
            _ if x <= low || x.is_nan() => 0.0,
            Family::Uniform => share,
            Family::Normal { mean, sd } => {
                let (sd, from, to) = self.normal_span(mean, sd);
                (normal_cdf((x - mean) / sd) - from) / (to - from)
            }
            Family::LogNormal { .. } => normal_cdf(self.latent_at(x)),
            Family::LogUniform => (x.ln() - low.ln()) / (high.ln() - low.ln()),
            Family::Triangular { mode } if x < mode => share * (x - low) / (mode - low),
            Family::Triangular { mode } => 1.0 - (1.0 - share) * (high - x) / (high - mode),
            Family::Beta { alpha, beta } => beta_reg(alpha, beta, share),
            Family::Skewed(law) => law.tails(x).0,
        }
    }

    /// The value at `z`, a latent variable whose density has no singularity and no heavy tail.
    fn value_at(&self, z: f64) -> f64 {
        let x = match self.family {
            Family::Normal { mean, sd } => mean + sd * z,
            Family::LogNormal { mean, sd } => (mean + sd * z).exp(),
            Family::LogUniform => z.exp(),
            Family::Beta { .. } => self.low + (self.high - self.low) * log_logistic(z).exp(),
            Family::Skewed(law) => law.at_score(z),
            _ => z,
        };
        x.clamp(self.low, self.high)
    }

    fn latent_at(&self, x: f64) -> f64 {
        match self.family {
            Family::Normal { mean, sd } => (x - mean) / sd,
            Family::LogNormal { mean, sd } => (x.ln() - mean) / sd,
            Family::LogUniform => x.ln(),
            Family::Beta { .. } => ((x - self.low) / (self.high - x)).ln(),
            Family::Skewed(law) => law.score(x),
            _ => x,
        }
    }

    /// The density of the latent variable, up to a constant factor.
    fn latent_density(&self, z: f64) -> f64 {
        match self.family {
            Family::Normal { .. } | Family::LogNormal { .. } | Family::Skewed(_) => {
                (-0.5 * z * z).exp()
            }
            Family::Triangular { mode } if z < mode => (z - self.low) / (mode - self.low),
            Family::Triangular { mode } if z > mode => (self.high - z) / (self.high - mode),
            Family::Beta { alpha, beta } => {
                let peak = log_logit_density(alpha, beta, (alpha / beta).ln());
                (log_logit_density(alpha, beta, z) - peak).exp()
            }
            _ => 1.0,
        }
    }

    /// Rising values of the latent variable that span its mass. Between two of them the density
    /// and the value are smooth and change slowly.
    fn knots(&self) -> Vec<f64> {
        let (low, high) = (self.latent_at(self.low), self.latent_at(self.high));
        match self.family {
            Family::Normal { .. } => {
                let reach = (0.0_f64.clamp(low, high).powi(2) + 2.0 * TAIL).sqrt();
                even_edges(low.max(-reach), high.min(reach), 16).collect()
            }
            Family::LogNormal { sd, .. } => {
                // The square of a quadratic trend moves the mass up by 4 sd.
                let reach = (2.0 * TAIL).sqrt();
                let pieces = (20.0 * sd.max(1.0)) as usize;
                even_edges(-reach, reach + 4.0 * sd.min(1.0), pieces).collect()
            }
            Family::Skewed(_) => {
                even_edges(-(2.0 * TAIL).sqrt(), (2.0 * TAIL).sqrt(), 32).collect()
            }
            Family::LogUniform => even_edges(low, high, 1 + (high - low) as usize).collect(),
            Family::Triangular { mode } => vec![low, mode, high],
            Family::Beta { alpha, beta } => {
                let scale = (1.0 / alpha + 1.0 / beta).sqrt().min(1.0);
                let outwards = |sign: f64| {
                    std::iter::successors(Some((alpha / beta).ln()), move |&z: &f64| {
                        let step = sign * scale * (z.abs() / 8.0).max(1.0);
                        (self.latent_density(z).ln() > -TAIL).then_some(z + step)
                    })
                };
                let mut knots: Vec<f64> = outwards(-1.0).skip(1).collect();
                knots.reverse();
                knots.extend(outwards(1.0));
                knots
            }
            Family::Uniform | Family::Discrete { .. } => vec![low, high],
        }
    }

    /// A finite interval that holds all but about 1e-16 of the mass.
    pub fn support(&self) -> (f64, f64) {
        let knots = self.knots();
        (self.value_at(knots[0]), self.value_at(knots[knots.len() - 1]))
    }

    /// Nodes and weights for expectations. The rising `cuts`, which lie inside the support, split
    /// it into panels, and each panel gets the Gauss rule of the distribution's own mass there,
    /// with at most `order(from, to)` nodes, which must be 32 or fewer.
    pub fn rule(&self, cuts: &[f64], order: impl Fn(f64, f64) -> usize) -> Result<Rule> {
        let knots = self.knots();
        let (first, last) = (knots[0], knots[knots.len() - 1]);
        let inner = cuts.iter().map(|&cut| self.latent_at(cut).clamp(first, last));
        let edges: Vec<f64> = [first].into_iter().chain(inner).chain([last]).collect();
        let (mut rule, mut taken) = (Rule::default(), 0);
        for (&from, &to) in edges.iter().zip(&edges[1..]) {
            let order = order(self.value_at(from), self.value_at(to));
            match &self.family {
                Family::Uniform => rule.extend(Rule::panel(order, from, to)),
                Family::Discrete { rule: all, .. } => {
                    let panel = taken..all.nodes.partition_point(|&node| node <= to);
                    taken = panel.end;
                    rule.extend_compressed(&all.nodes[panel.clone()], &all.weights[panel], order)?;
                }
                _ => {
                    let (mut fine, mut start) = (Rule::default(), from);
                    for end in knots.iter().copied().filter(|&z| from < z && z < to).chain([to]) {
                        let weigh = |(z, width)| (self.value_at(z), width * self.latent_density(z));
                        fine.extend(Rule::panel(order + 8, start, end).map(weigh));
                        start = end;
                    }
                    rule.extend_compressed(&fine.nodes, &fine.weights, order)?;
                }
            }
        }
        Ok(rule.normalized())
    }
}
