//! The records of the present format, and their conversion to and from a model.
//!
//! Each kind of response and surrogate has a tag, and no record takes an unknown field, so that a
//! later kind of model is never half read.

use super::curves::CurvesRecord;
use super::enhanced::EnhancedRecord;
use super::linked::LinkedRecord;
use super::process::{MAX_TERMS_OF_A_SUM, ProcessRecord, ShapeRecord, is_rising, within};
use crate::data::{Columns, Layout, MAX_RUNS, Runs};
use crate::emulator::{Emulator, Omitted};
use crate::error::{Result, ensure, error};
use crate::fit::FitSettings;
use crate::gp::noise::Noise;
use crate::gp::{Assumptions, Exact, MAX_EXACT_SITES, Observed, check_exact_size};
use crate::model::{MAX_LEVELS, Model, check_memory};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::response::Response;
use crate::surrogate::{
    Cells, Cutting, Guarded, Kind, Locality, Member, Mixture, Narrowing, Process, Surrogate,
};
use crate::warning::Warning;
use ndarray::ArrayView2;
use serde::ser::Serializer;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

/// A model, given the forms of its outputs and warnings.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelRecord<'a, Outputs = Vec<OutputRecord<'a>>, Warnings = Vec<Warning>> {
    pub inputs: Vec<InputRecord>,
    /// One run after another.
    pub x: Cow<'a, [f64]>,
    pub y: Cow<'a, [f64]>,
    /// The places in `y` of runs that failed, which hold 0 since JSON has no NaN.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<usize>,
    pub site_of_run: Cow<'a, [usize]>,
    pub outputs: Outputs,
    /// In place of `y` and `outputs`, if the outputs share a basis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curves: Option<CurvesRecord<'a>>,
    pub settings: Cow<'a, FitSettings>,
    pub warnings: Warnings,
    #[serde(default)]
    pub index_base: u8,
    /// The model of the level of fidelity below this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coarser: Option<Box<ModelRecord<'a, Outputs, Warnings>>>,
    /// The row of each run in the table of all the levels.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub rows: Cow<'a, [usize]>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputRecord {
    name: String,
    levels: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputRecord<'a> {
    pub name: String,
    pub response: ResponseRecord,
    pub noise: Cow<'a, Noise>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise_shape: Option<ShapeRecord>,
    pub variance: Option<f64>,
    pub restricted: bool,
    pub searched: usize,
    pub expected_error: Option<f64>,
    /// The slopes that size what the design cannot show, if that is allowed for.
    pub unseen: Option<Cow<'a, [f64]>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrowing: Option<Narrowing>,
    pub surrogate: SurrogateRecord<'a>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<SelectionRecord<'a>>,
}

/// The runs that a surrogate lacks, and the sites of the others.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SelectionRecord<'a> {
    omitted: Cow<'a, Omitted>,
    site_of_run: Cow<'a, [usize]>,
}

impl SelectionRecord<'_> {
    fn restore(self, runs: &Runs, output: usize) -> Result<(Omitted, Arc<Layout>)> {
        let (mut omitted, count) = (self.omitted.into_owned(), runs.x.nrows());
        omitted.failed = runs.failed([output]);
        let is_sound = |rows: &[usize]| is_rising(rows.iter().copied(), count);
        ensure!(
            is_sound(&omitted.outliers)
                && is_sound(&omitted.redundant)
                && !self.site_of_run.is_empty(),
            Format,
            "the rows that are omitted do not match the runs"
        );
        let layout = runs.select(&omitted.kept(count), self.site_of_run.into_owned())?;
        Ok((omitted, Arc::new(layout)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ResponseRecord {
    Affine { centre: f64, scale: f64 },
    Log { centre: f64, scale: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SurrogateRecord<'a> {
    Mixture {
        members: Vec<MemberRecord<'a>>,
    },
    Cells {
        process: Box<ProcessRecord>,
        neighbours: usize,
        blend: f64,
        order: u32,
        founders: usize,
        by_groups: bool,
    },
    Linked(LinkedRecord),
    Enhanced(EnhancedRecord<'a>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemberRecord<'a> {
    pub process: ProcessRecord,
    pub weights: Cow<'a, [f64]>,
}

/// Writes the record of each output in turn, so that they are never all in memory.
pub struct OutputRecords<'a>(&'a [Emulator]);

impl Serialize for OutputRecords<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(OutputRecord::new))
    }
}

fn check_neighbours(count: usize) -> Result<()> {
    within("a number of neighbours", count as f64, 1.0, MAX_EXACT_SITES as f64).map(drop)
}

impl<'a> MemberRecord<'a> {
    fn new(member: &'a Member) -> Self {
        let weights = member.posterior.weights.column(0).into();
        Self { process: ProcessRecord::new(member.process()), weights }
    }

    fn restore(self, observed: &Observed) -> Result<Member> {
        let (hyper, trend, estimates) = self.process.restore(&observed.layout)?;
        ensure!(self.weights.len() == observed.size(), Format, "the weights do not match the runs");
        let weights = Matrix::from_fn(observed.size(), 1, |i, _| self.weights[i])?;
        let posterior = Exact::restore(observed.layout.sites.view(), hyper, trend, weights)?;
        Ok(Member { estimates, posterior })
    }
}

impl<'a> SurrogateRecord<'a> {
    fn new(surrogate: &'a dyn Surrogate) -> Self {
        match surrogate.kind() {
            Kind::Mixture(mixture) => {
                Self::Mixture { members: mixture.members.iter().map(MemberRecord::new).collect() }
            }
            Kind::Cells(cells) => Self::Cells {
                process: Box::new(ProcessRecord::new(surrogate.heaviest())),
                neighbours: cells.locality.neighbours,
                blend: cells.cutting.blend,
                order: cells.cutting.order,
                founders: cells.cutting.founders,
                by_groups: cells.locality.by_groups,
            },
            Kind::Enhanced(enhanced) => Self::Enhanced(EnhancedRecord::new(enhanced)),
            Kind::Linked(linked) => Self::Linked(LinkedRecord::new(linked)),
        }
    }

    fn restore(
        self,
        observed: Observed,
        (settings, below): (&FitSettings, &[Emulator]),
        sharers: usize,
    ) -> Result<Box<dyn Surrogate>> {
        let surrogate: Box<dyn Surrogate> = match self {
            Self::Mixture { members } => {
                let count = members.len();
                ensure!(count <= MAX_TERMS_OF_A_SUM, Format, "an output has {count} members");
                check_exact_size(observed.size())?;
                let members = members.into_iter().map(|member| member.restore(&observed));
                Box::new(Mixture { members: members.collect::<Result<_>>()?, observed })
            }
            Self::Enhanced(record) => Box::new(record.restore(observed)?),
            Self::Linked(record) => Box::new(record.restore(observed, below)?),
            Self::Cells { process, neighbours, blend, order, founders, by_groups } => {
                check_neighbours(neighbours)?;
                within("the blend of the cells", blend, 0.0, 1.0)?;
                within("the order of the cells' coordinates", order.into(), 1.0, 8.0)?;
                within("the number of founders", founders as f64, 1.0, observed.size() as f64)?;
                let cutting = Cutting { blend, order, founders };
                let (hyper, trend, estimates) = &process.restore(&observed.layout)?;
                let process = Process { hyper, trend, estimates: *estimates };
                let locality = Locality {
                    neighbours,
                    block_neighbours: settings.neighbours,
                    sharers,
                    by_groups,
                };
                Box::new(Cells::new(
                    &Exec::new(Some(1), None),
                    observed,
                    process,
                    locality,
                    cutting,
                )?)
            }
        };
        let sum = surrogate.processes().iter().map(|process| process.estimates.weight).sum();
        within("the sum of the members' weights", sum, 1.0 - 1e-9, 1.0 + 1e-9)?;
        Ok(surrogate)
    }
}

impl<'a> OutputRecord<'a> {
    pub fn new(emulator: &'a Emulator) -> Self {
        let (Response { log, centre, scale }, observed) =
            (emulator.response, emulator.surrogate.observed());
        let (omitted, assumed) = (Cow::Borrowed(&emulator.omitted), &observed.assumed);
        let site_of_run = observed.layout.site_of_run.as_slice().into();
        Self {
            name: emulator.name().into(),
            response: if log {
                ResponseRecord::Log { centre, scale }
            } else {
                ResponseRecord::Affine { centre, scale }
            },
            selection: (!omitted.is_empty()).then_some(SelectionRecord { omitted, site_of_run }),
            noise: Cow::Borrowed(&assumed.noise),
            noise_shape: assumed.shape.as_deref().map(ShapeRecord::new),
            variance: assumed.variance,
            restricted: assumed.restricted,
            searched: emulator.searched,
            expected_error: emulator.expected_error,
            unseen: emulator.surrogate.unseen().map(|unseen| unseen.slopes.as_slice().into()),
            narrowing: emulator.surrogate.narrowing(),
            surrogate: SurrogateRecord::new(&*emulator.surrogate),
        }
    }

    /// The emulator, given the fitted ones of any level below.
    pub fn restore(
        self,
        (runs, output): (&Arc<Runs>, usize),
        context: (&FitSettings, &[Emulator]),
    ) -> Result<Emulator> {
        let (log, centre, scale) = match self.response {
            ResponseRecord::Affine { centre, scale } => (false, centre, scale),
            ResponseRecord::Log { centre, scale } => (true, centre, scale),
        };
        let response = Response {
            log,
            centre,
            scale: within("the scale of an output", scale, 1e-290, 1e290)?,
        };
        let whole = Ok((Omitted::default(), runs.layout.clone()));
        let (omitted, layout) =
            self.selection.map_or(whole, |selection| selection.restore(runs, output))?;
        let values = response.latents(runs.values(output, &omitted.kept(runs.x.nrows())).view());
        let all_within = |name, values: &[f64], low, high| {
            values.iter().try_for_each(|&value| within(name, value, low, high).map(drop))
        };
        all_within("a scaled output", &values, -1e150, 1e150)?;
        all_within("the known variance", self.variance.as_slice(), 1e-100, 1e100)?;
        if let Noise::Known(variances) = &*self.noise {
            ensure!(
                variances.len() == values.len(),
                Format,
                "the noise variances do not match the runs"
            );
            all_within("a noise variance", variances, 0.0, 1e100)?;
        }
        let Self { variance, restricted, searched, .. } = self;
        let assumed = Assumptions {
            noise: self.noise.into_owned(),
            shape: self.noise_shape.map(|shape| shape.restore(runs)).transpose()?,
            variance,
            restricted,
            log_slope: response.log_slope(&values),
        };
        let observed = Observed::new(layout, values, assumed);
        let mut surrogate = self.surrogate.restore(observed, context, runs.outputs.len())?;
        if let Some(slopes) = self.unseen {
            ensure!(
                slopes.len() == runs.inputs.len(),
                Format,
                "the slopes do not match the inputs"
            );
            all_within("a slope", &slopes, 0.0, 1e10)?;
            if let Some(Narrowing { sites, factor }) = self.narrowing {
                within(
                    "the sites of a narrowing",
                    sites as f64,
                    1.0,
                    surrogate.observed().size() as f64,
                )?;
                within("a narrowing", factor, 0.0, 1.0)?;
            }
            surrogate = Box::new(Guarded::new(surrogate, slopes.into_owned(), self.narrowing));
        }
        let emulator = Emulator::new(
            (runs, output),
            (response, surrogate),
            omitted,
            searched.min(runs.sites.nrows()),
        );
        Ok(Emulator { expected_error: self.expected_error, ..emulator })
    }
}

impl<'a> ModelRecord<'a, OutputRecords<'a>, &'a [Warning]> {
    pub fn new(model: &'a Model) -> Self {
        let runs = &*model.runs;
        let [x, y]: [Cow<[f64]>; 2] = [&runs.x, &runs.y]
            .map(|table| table.as_slice().expect("the runs are stored by rows").into());
        let mut y = if model.curves.is_some() { Cow::default() } else { y };
        let failed = Vec::from_iter((0..y.len()).filter(|&place| y[place].is_nan()));
        failed.iter().for_each(|&place| y.to_mut()[place] = 0.0);
        Self {
            inputs: runs
                .inputs
                .iter()
                .map(|input| InputRecord { name: input.name.clone(), levels: input.levels.clone() })
                .collect(),
            x,
            y,
            failed,
            site_of_run: runs.site_of_run.as_slice().into(),
            outputs: OutputRecords(if model.curves.is_some() { &[] } else { &model.emulators }),
            curves: model.curves.as_deref().map(CurvesRecord::new),
            settings: Cow::Borrowed(&model.settings),
            warnings: &model.warnings,
            index_base: model.index_base as u8,
            coarser: model.levels.coarser.as_ref().map(|coarser| Box::new(Self::new(coarser))),
            rows: model.levels.rows.as_slice().into(),
        }
    }
}

impl ModelRecord<'_> {
    pub fn restore(mut self) -> Result<Model> {
        let is_sound = is_rising(self.failed.iter().copied(), self.y.len());
        ensure!(is_sound, Format, "the failed runs do not match the runs");
        self.failed.iter().for_each(|&place| self.y.to_mut()[place] = f64::NAN);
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
        let (names, y) = match &self.curves {
            Some(curves) => (curves.names.to_vec(), &curves.y.0),
            None => (self.outputs.iter().map(|output| output.name.clone()).collect(), &self.y),
        };
        let (x, y) = (table(&self.x, self.inputs.len())?, table(y, names.len())?);
        check_memory(x.dim(), self.outputs.len())?;
        let gradients = self.settings.gradients.as_ref().map(|given| given.0.dim());
        let is_sound = gradients.is_none_or(|size| size == (x.nrows(), x.ncols() * names.len()));
        ensure!(is_sound, Format, "the gradients do not match the runs");
        let grid = self.settings.output_grid.as_ref();
        ensure!(
            grid.is_none_or(|grid| grid.len() == names.len()),
            Format,
            "output_grid does not match the outputs"
        );
        let columns = Columns {
            input_names: Some(self.inputs.iter().map(|input| input.name.clone()).collect()),
            output_names: Some(names),
            levels: self.inputs.into_iter().map(|input| input.levels).enumerate().collect(),
            index_base: 0,
        };
        let runs = Runs::with_sites(x, y, &columns, |_| self.site_of_run.to_vec())?;
        let coarser = self.coarser.map(|record| record.restore().map(Arc::new)).transpose()?;
        if let Some(below) = &coarser {
            let (own, theirs) = (runs.columns(), below.runs.columns());
            ensure!(
                (own.levels, own.output_names) == (theirs.levels, theirs.output_names)
                    && below.fidelity() + 1 < MAX_LEVELS,
                Format,
                "the levels of fidelity do not match"
            );
        }
        let is_row = |&row: &usize| row < MAX_LEVELS * MAX_RUNS;
        ensure!(self.rows.iter().all(is_row), Format, "the rows of a level are out of range");
        let (runs, settings) = (Arc::new(runs), self.settings.into_owned());
        let context = (&settings, coarser.as_ref().map_or(&[][..], |below| below.fitted()));
        let index_base = self.index_base.min(1).into();
        let model = if let Some(record) = self.curves {
            Model::of_curves(record.restore(runs, context)?, settings, self.warnings, index_base)
        } else {
            let each = self.outputs.into_iter().enumerate();
            let emulators = each.map(|(output, record)| record.restore((&runs, output), context));
            Model::of_emulators(
                emulators.collect::<Result<_>>()?,
                settings,
                self.warnings,
                index_base,
            )
        };
        let mut model = if let Some(below) = coarser { model.over(below)? } else { model };
        model.levels.rows = self.rows.into_owned();
        Ok(model)
    }
}
