//! The records of format 1, and their conversion to and from a model.

use crate::data::{Columns, Runs};
use crate::error::{Result, ensure, error};
use crate::fit::FitSettings;
use crate::gp::kernel::{Factor, Form, Kernel, Part, Profile};
use crate::gp::trend::{MAX_POWER, MAX_TERMS, Term, Trend};
use crate::gp::{Exact, Hyper, MAX_EXACT_SITES, Variance, check_exact_size};
use crate::model::{Model, check_memory};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::surrogate::{Emulator, Locality, Member, Noise, Observed};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

/// The most members of an average, and parts of a kernel, that a file may hold.
const MAX_TERMS_OF_A_SUM: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct ModelRecord<'a> {
    inputs: Vec<InputRecord>,
    /// One run after another.
    x: Cow<'a, [f64]>,
    y: Cow<'a, [f64]>,
    site_of_run: Cow<'a, [usize]>,
    outputs: Vec<OutputRecord<'a>>,
    settings: Cow<'a, FitSettings>,
    warnings: Cow<'a, [String]>,
}

#[derive(Serialize, Deserialize)]
struct InputRecord {
    name: String,
    levels: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct OutputRecord<'a> {
    name: String,
    centre: f64,
    scale: f64,
    #[serde(with = "NoiseRecord")]
    noise: Noise,
    #[serde(with = "VarianceRecord")]
    variance: Variance,
    restricted: bool,
    searched: usize,
    members: Vec<MemberRecord<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Noise", rename_all = "snake_case")]
enum NoiseRecord {
    Copies,
    Replicates,
    Known(Vec<f64>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Variance", rename_all = "snake_case")]
enum VarianceRecord {
    Profiled,
    Known(f64),
    InverseNugget,
}

#[derive(Serialize, Deserialize)]
struct MemberRecord<'a> {
    weight: f64,
    variance: f64,
    noise: f64,
    /// Null where the trend fits exactly, and the likelihood is unbounded.
    minus_two_log_likelihood: Option<f64>,
    nugget: f64,
    floor: f64,
    kernel: Vec<PartRecord>,
    #[serde(with = "TrendRecord")]
    trend: Trend,
    /// Empty where there are `cells`.
    weights: Cow<'a, [f64]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cells: Option<CellsRecord>,
}

#[derive(Serialize, Deserialize)]
struct CellsRecord {
    neighbours: usize,
    calibrated: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trend")]
struct TrendRecord {
    terms: Vec<Term>,
    coefficients: Vec<f64>,
    estimated: Vec<usize>,
    origin: Vec<f64>,
    unit: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct PartRecord {
    weight: f64,
    profile: Profile,
    form: Form,
    factors: Vec<FactorRecord>,
}

#[derive(Serialize, Deserialize)]
struct FactorRecord {
    input: usize,
    centre: f64,
    unit: f64,
    length: f64,
    share: f64,
    warp: f64,
}

/// Checks that a field is in a range wide enough for any fit and narrow enough not to overflow.
fn within(name: &str, value: f64, low: f64, high: f64) -> Result<f64> {
    ensure!((low..=high).contains(&value), Format, "{name} is {value:e}");
    Ok(value)
}

fn check_neighbours(count: usize) -> Result<()> {
    within("a number of neighbours", count as f64, 1.0, MAX_EXACT_SITES as f64).map(drop)
}

fn is_rising(mut values: impl Iterator<Item = usize>, end: usize) -> bool {
    values.try_fold(0, |least, value| (least..end).contains(&value).then(|| value + 1)).is_some()
}

impl PartRecord {
    fn new(part: &Part) -> Self {
        let factor = |&Factor { input, centre, unit, length, share, warp, .. }: &Factor| {
            FactorRecord { input, centre, unit, length, share, warp }
        };
        Self {
            weight: part.weight,
            profile: part.profile,
            form: part.form,
            factors: part.factors.iter().map(factor).collect(),
        }
    }

    fn restore(self, runs: &Runs) -> Result<Part> {
        let inputs = self.factors.iter().map(|factor| factor.input);
        ensure!(
            is_rising(inputs, runs.inputs.len()),
            Format,
            "a kernel's inputs are out of order or range"
        );
        let factor = |record: FactorRecord| {
            Ok(Factor {
                input: record.input,
                categorical: runs.inputs[record.input].is_categorical(),
                centre: record.centre,
                unit: within("the unit of an input", record.unit, 1e-290, 1e290)?,
                length: within("a length scale", record.length, 1e-40, 1e100)?,
                share: within("a share", record.share, 0.0, 1.0)?,
                warp: within("a warp", record.warp, -20.0, 20.0)?,
            })
        };
        let factors = self.factors.into_iter().map(factor).collect::<Result<_>>()?;
        Ok(Part {
            weight: within("a kernel's weight", self.weight, 0.0, 1e30)?,
            profile: self.profile,
            form: self.form,
            factors,
        })
    }
}

fn check_trend(trend: &Trend, runs: &Runs) -> Result<()> {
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

impl<'a> MemberRecord<'a> {
    fn new(member: &'a Member) -> Self {
        let Exact { hyper, trend, weights, .. } = &member.posterior;
        Self {
            weight: member.weight,
            variance: member.variance,
            noise: member.noise,
            minus_two_log_likelihood: Some(member.minus_two_log_likelihood)
                .filter(|value| value.is_finite()),
            nugget: hyper.nugget,
            floor: hyper.floor,
            kernel: hyper.kernel.parts.iter().map(PartRecord::new).collect(),
            trend: trend.clone(),
            weights: weights.column(0).into(),
            cells: member.cells.as_ref().map(|cells| {
                let Locality { neighbours, calibrated } = cells.locality;
                CellsRecord { neighbours, calibrated }
            }),
        }
    }

    fn restore(self, observed: &Observed) -> Result<Member> {
        let runs = &*observed.runs;
        let sites = if self.cells.is_some() { 0 } else { runs.sites.nrows() };
        check_exact_size(sites)?;
        check_trend(&self.trend, runs)?;
        ensure!(self.weights.len() == sites, Format, "the weights do not match the runs");
        ensure!(
            (1..=MAX_TERMS_OF_A_SUM).contains(&self.kernel.len()),
            Format,
            "a kernel has {} parts",
            self.kernel.len()
        );
        let parts: Vec<Part> =
            self.kernel.into_iter().map(|part| part.restore(runs)).collect::<Result<_>>()?;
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
        let (posterior, cells) = if let Some(CellsRecord { neighbours, calibrated }) = self.cells {
            check_neighbours(neighbours)?;
            let locality = Locality { neighbours, calibrated };
            let (prior, cells) = Member::local_parts(
                &Exec::new(Some(1), None),
                observed,
                (hyper, self.trend),
                locality,
            )?;
            (prior, Some(cells))
        } else {
            let weights = Matrix::from_fn(sites, 1, |i, _| self.weights[i])?;
            (Exact::restore(runs.sites.view(), hyper, self.trend, weights)?, None)
        };
        Ok(Member {
            weight: within("a member's weight", self.weight, 0.0, 1.0)?,
            variance: within("the variance", self.variance, 0.0, f64::MAX)?,
            noise: within("the noise", self.noise, 0.0, f64::MAX)?,
            minus_two_log_likelihood: self.minus_two_log_likelihood.unwrap_or(f64::NEG_INFINITY),
            posterior,
            cells,
        })
    }
}

impl<'a> OutputRecord<'a> {
    fn new(emulator: &'a Emulator) -> Self {
        let Observed { centre, scale, variance, restricted, .. } = emulator.observed;
        let (name, noise) = (emulator.observed.name().into(), emulator.observed.noise.clone());
        Self {
            name,
            centre,
            scale,
            noise,
            variance,
            restricted,
            searched: emulator.searched,
            members: emulator.members.iter().map(MemberRecord::new).collect(),
        }
    }

    fn restore(self, runs: &Arc<Runs>, output: usize) -> Result<Emulator> {
        let scale = within("the scale of an output", self.scale, 1e-290, 1e290)?;
        runs.y.column(output).iter().try_for_each(|y| {
            within("a scaled output", (y - self.centre) / scale, -1e150, 1e150).map(drop)
        })?;
        if let Noise::Known(variances) = &self.noise {
            ensure!(
                variances.len() == runs.x.nrows(),
                Format,
                "the noise variances do not match the runs"
            );
            variances.iter().try_for_each(|v| {
                within("a noise variance", v / scale / scale, 0.0, 1e100).map(drop)
            })?;
        }
        if let Variance::Known(variance) = self.variance {
            within("the known variance", variance, 1e-100, 1e100)?;
        }
        ensure!(
            self.members.len() <= MAX_TERMS_OF_A_SUM,
            Format,
            "an output has {} members",
            self.members.len()
        );
        within(
            "the sum of the members' weights",
            self.members.iter().map(|member| member.weight).sum(),
            1.0 - 1e-9,
            1.0 + 1e-9,
        )?;
        ensure!(
            self.members.len() == 1 || self.members.iter().all(|member| member.cells.is_none()),
            Format,
            "a member with cells is not alone"
        );
        let observed = Observed::new(
            runs.clone(),
            output,
            (self.centre, scale),
            self.noise,
            self.variance,
            self.restricted,
        );
        let members = self
            .members
            .into_iter()
            .map(|member| member.restore(&observed))
            .collect::<Result<_>>()?;
        Ok(Emulator { observed, members, searched: self.searched.min(runs.sites.nrows()) })
    }
}

impl<'a> ModelRecord<'a> {
    pub fn new(model: &'a Model) -> Self {
        let runs = &*model.runs;
        let [x, y] = [&runs.x, &runs.y]
            .map(|table| table.as_slice().expect("the runs are stored by rows").into());
        Self {
            inputs: runs
                .inputs
                .iter()
                .map(|input| InputRecord { name: input.name.clone(), levels: input.levels.clone() })
                .collect(),
            x,
            y,
            site_of_run: runs.site_of_run.as_slice().into(),
            outputs: model.emulators.iter().map(OutputRecord::new).collect(),
            settings: Cow::Borrowed(&model.settings),
            warnings: model.warnings.as_slice().into(),
        }
    }

    pub fn restore(self) -> Result<Model> {
        let FitSettings { neighbours, prediction_neighbours, .. } = *self.settings;
        [neighbours, prediction_neighbours].into_iter().flatten().try_for_each(check_neighbours)?;
        let table = |values, cols: usize| {
            let (values, rows): (&[f64], _) = (values, self.site_of_run.len());
            let whole = rows.checked_mul(cols) == Some(values.len());
            ArrayView2::from_shape((rows, cols), values)
                .ok()
                .filter(|_| whole)
                .ok_or_else(|| error!(Format, "the runs are not a table"))
        };
        let (x, y) = (table(&self.x, self.inputs.len())?, table(&self.y, self.outputs.len())?);
        check_memory(x.dim(), y.ncols())?;
        let columns = Columns {
            input_names: Some(self.inputs.iter().map(|input| input.name.clone()).collect()),
            output_names: Some(self.outputs.iter().map(|output| output.name.clone()).collect()),
            levels: self.inputs.into_iter().map(|input| input.levels).enumerate().collect(),
            index_base: 0,
        };
        let runs = Arc::new(Runs::with_sites(x, y, &columns, |_| self.site_of_run.to_vec())?);
        let emulators = self
            .outputs
            .into_iter()
            .enumerate()
            .map(|(output, record)| record.restore(&runs, output));
        let emulators: Vec<Emulator> = emulators.collect::<Result<_>>()?;
        let alike = emulators.iter().all(|e| e.is_exact() == emulators[0].is_exact());
        ensure!(alike, Format, "the outputs have different solvers");
        Ok(Model {
            runs,
            emulators,
            settings: self.settings.into_owned(),
            warnings: self.warnings.into_owned(),
        })
    }
}
