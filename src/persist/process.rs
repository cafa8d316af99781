//! The record of one Gaussian process.

use crate::data::{Input, Layout};
use crate::error::{Result, ensure, error};
use crate::gp::kernel::{Factor, Form, Kernel, Part, Profile, Scale};
use crate::gp::trend::{MAX_POWER, MAX_TERMS, Term, Trend};
use crate::gp::{Hyper, NoiseShape};
use crate::numeric::matrix::Matrix;
use crate::surrogate::{Estimates, Family, Process};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most members of an average, and parts of a kernel, that a file may hold.
pub const MAX_TERMS_OF_A_SUM: usize = 8;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProcessRecord {
    pub family: Family,
    pub weight: f64,
    pub variance: f64,
    pub widening: f64,
    pub noise: f64,
    /// Null where the trend fits exactly, and the likelihood is unbounded.
    pub minus_two_log_likelihood: Option<f64>,
    pub nugget: f64,
    pub floor: f64,
    pub kernel: Vec<PartRecord>,
    #[serde(with = "TrendRecord")]
    pub trend: Trend,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trend", deny_unknown_fields)]
pub struct TrendRecord {
    terms: Vec<Term>,
    coefficients: Vec<f64>,
    estimated: Vec<usize>,
    origin: Vec<f64>,
    unit: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartRecord {
    weight: f64,
    profile: Profile,
    form: Form,
    pub factors: Vec<FactorRecord>,
    /// One row after another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rotation: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FactorRecord {
    input: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    knee: Option<f64>,
    centre: f64,
    unit: f64,
    length: f64,
    pub share: f64,
    pub warp: f64,
}

/// Checks that a field is in a range wide enough for any fit and narrow enough not to overflow.
pub fn within(name: &str, value: f64, low: f64, high: f64) -> Result<f64> {
    ensure!((low..=high).contains(&value), Format, "{name} is {value:e}");
    Ok(value)
}

pub fn is_rising(mut values: impl Iterator<Item = usize>, end: usize) -> bool {
    values.try_fold(0, |least, value| (least..end).contains(&value).then(|| value + 1)).is_some()
}

impl PartRecord {
    pub fn new(part: &Part) -> Self {
        let factor = |&Factor { input, scale, centre, unit, length, share, warp, .. }: &Factor| {
            FactorRecord { input, knee: scale.knee(), centre, unit, length, share, warp }
        };
        Self {
            weight: part.weight,
            profile: part.profile,
            form: part.form,
            factors: part.factors.iter().map(factor).collect(),
            rotation: part.rotation.as_ref().map(|rotation| rotation.iter().copied().collect()),
        }
    }

    pub fn restore(self, columns: &[Input]) -> Result<Part> {
        let inputs = self.factors.iter().map(|factor| factor.input);
        ensure!(
            is_rising(inputs, columns.len()),
            Format,
            "a kernel's inputs are out of order or range"
        );
        let factor = |record: FactorRecord| {
            Ok(Factor {
                input: record.input,
                categorical: columns[record.input].is_categorical(),
                scale: Scale::with_knee(
                    record.knee.map(|knee| within("a knee", knee, 1e-300, 1e300)).transpose()?,
                ),
                centre: record.centre,
                unit: within("the unit of an input", record.unit, 1e-290, 1e290)?,
                length: within("a length scale", record.length, 1e-40, 1e100)?,
                share: within("a share", record.share, 0.0, 1.0)?,
                warp: within("a warp", record.warp, -20.0, 20.0)?,
            })
        };
        let factors: Vec<Factor> = self.factors.into_iter().map(factor).collect::<Result<_>>()?;
        let restore = |entries: Vec<f64>| {
            let is_plain = |f: &Factor| !f.categorical && f.share == 1.0 && f.warp == 0.0;
            let is_sound =
                factors.iter().all(is_plain) && entries.iter().all(|entry| entry.abs() < 1.001);
            let rotation = Array2::from_shape_vec((factors.len(), factors.len()), entries).ok();
            rotation
                .filter(|_| is_sound)
                .ok_or_else(|| error!(Format, "a rotation does not suit its kernel"))
        };
        let rotation = self.rotation.map(restore).transpose()?.map(Arc::new);
        Ok(Part {
            weight: within("a kernel's weight", self.weight, 0.0, 1e30)?,
            profile: self.profile,
            form: self.form,
            rotation,
            factors,
        })
    }
}

fn check_trend(trend: &Trend, runs: &Layout) -> Result<()> {
    let (terms, inputs) = (trend.terms.len(), runs.inputs.len());
    let is_term = |term: &Term| {
        is_rising(term.iter().map(|&(k, _)| k), inputs)
            && term.iter().all(|(_, power)| (1..=MAX_POWER).contains(power))
    };
    let sound = terms <= MAX_TERMS
        && trend.coefficients.len() == terms
        && trend.terms.iter().all(is_term)
        && is_rising(trend.estimated.iter().copied(), terms)
        && trend.estimated.len() <= runs.sites.nrows()
        && (trend.origin.len(), trend.unit.len()) == (inputs, inputs)
        && trend.unit.iter().all(|&unit| unit > 0.0)
        && crate::gp::trend::unshiftable(&trend.terms).all(|k| trend.origin[k] == 0.0);
    ensure!(sound, Format, "a trend does not match the runs");
    Ok(())
}

/// The shape of noise that varies.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShapeRecord {
    /// One point after another.
    points: Vec<f64>,
    kernel: PartRecord,
    weights: Vec<f64>,
    level: f64,
}

impl ShapeRecord {
    pub fn new(shape: &NoiseShape) -> Self {
        Self {
            points: shape.points.iter().copied().collect(),
            kernel: PartRecord::new(&shape.kernel.parts[0]),
            weights: shape.weights.column(0).to_vec(),
            level: shape.level,
        }
    }

    pub fn restore(self, runs: &Layout) -> Result<Arc<NoiseShape>> {
        let count = self.weights.len();
        let points = Array2::from_shape_vec((count, runs.inputs.len()), self.points).ok();
        let is_inside = |points: &Array2<f64>| {
            count > 0 && !points.rows().into_iter().any(|x| runs.excludes(x))
        };
        let points = points
            .filter(is_inside)
            .ok_or_else(|| error!(Format, "the shape of the noise does not match the runs"))?;
        self.weights.iter().try_for_each(|&weight| {
            within("a weight of the noise", weight, -1e100, 1e100).map(drop)
        })?;
        let (kernel, weights) = (
            Kernel { parts: vec![self.kernel.restore(&runs.inputs)?] },
            Matrix::from_fn(count, 1, |i, _| self.weights[i])?,
        );
        Ok(Arc::new(NoiseShape::new(points, kernel, weights, self.level)?))
    }
}

impl ProcessRecord {
    pub fn new(Process { hyper, trend, estimates }: Process) -> Self {
        Self {
            family: estimates.family,
            weight: estimates.weight,
            variance: estimates.fitted_variance,
            widening: estimates.widening,
            noise: estimates.noise,
            minus_two_log_likelihood: Some(estimates.minus_two_log_likelihood)
                .filter(|value| value.is_finite()),
            nugget: hyper.nugget,
            floor: hyper.floor,
            kernel: hyper.kernel.parts.iter().map(PartRecord::new).collect(),
            trend: trend.clone(),
        }
    }

    pub fn restore(self, runs: &Layout) -> Result<(Hyper, Trend, Estimates)> {
        check_trend(&self.trend, runs)?;
        let count = self.kernel.len();
        ensure!((1..=MAX_TERMS_OF_A_SUM).contains(&count), Format, "a kernel has {count} parts");
        let parts: Vec<Part> = self
            .kernel
            .into_iter()
            .map(|part| part.restore(&runs.inputs))
            .collect::<Result<_>>()?;
        let inputs =
            |part: &Part| part.factors.iter().map(|factor| factor.input).collect::<Vec<_>>();
        ensure!(
            parts.iter().all(|part| inputs(part) == inputs(&parts[0])),
            Format,
            "a kernel's parts have different inputs"
        );
        let hyper = Hyper {
            kernel: Kernel { parts },
            nugget: within("the nugget", self.nugget, 0.0, 1e101)?,
            floor: within("the jitter", self.floor, 0.0, 1.0)?,
        };
        let estimates = Estimates {
            family: self.family,
            weight: within("a member's weight", self.weight, 0.0, 1.0)?,
            fitted_variance: within("the variance", self.variance, 0.0, f64::MAX)?,
            widening: within("the widening", self.widening, 0.0, f64::MAX)?,
            noise: within("the noise", self.noise, 0.0, f64::MAX)?,
            minus_two_log_likelihood: self.minus_two_log_likelihood.unwrap_or(f64::NEG_INFINITY),
        };
        within("the widened variance", estimates.variance(), 0.0, f64::MAX)?;
        Ok((hyper, self.trend, estimates))
    }
}
