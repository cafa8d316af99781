//! The record of outputs that share a basis. Its large arrays are packed, since a number takes
//! two and a half times its own bytes as text.

use super::process::{is_rising, within};
use super::record::OutputRecord;
use crate::curves::{Basis, Curves, Errors, MAX_COMPONENTS, rows_without, score_table};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::fit::FitSettings;
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::response::Response;
use base64::{Engine, display::Base64Display, engine::general_purpose::STANDARD};
use ndarray::Array2;
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;
use std::sync::Arc;

const _: () = assert!(cfg!(target_endian = "little"), "packed doubles are little-endian");

/// Doubles, as the Base64 of their bytes.
pub struct Packed<'a>(pub Cow<'a, [f64]>);

impl Serialize for Packed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(bytemuck::cast_slice(&self.0), &STANDARD))
    }
}

impl<'de> Deserialize<'de> for Packed<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        let mut values: Vec<f64> =
            try_zeros(3 * text.len() / 32 + 1, 1).map_err(de::Error::custom)?;
        let bytes = STANDARD.decode_slice(text, bytemuck::cast_slice_mut(&mut values));
        values.truncate(bytes.map_err(de::Error::custom)? / size_of::<f64>());
        Ok(Self(values.into()))
    }
}

impl FromIterator<f64> for Packed<'_> {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Packed<'_> {
    /// The values, which must be `count` in number and within a range.
    fn checked(&self, name: &str, count: usize, (low, high): (f64, f64)) -> Result<&[f64]> {
        ensure!(self.0.len() == count, Format, "the basis has the wrong number of {name}");
        self.0.iter().try_for_each(|&value| within(name, value, low, high).map(drop))?;
        Ok(&self.0)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CurvesRecord<'a> {
    pub names: Cow<'a, [String]>,
    /// One run after another.
    pub y: Packed<'a>,
    outliers: Cow<'a, [usize]>,
    /// 1 for each output whose log is modelled, and otherwise 0.
    logs: String,
    centres: Packed<'a>,
    scales: Packed<'a>,
    /// One component after another.
    loadings: Packed<'a>,
    /// One run after another, without the outliers.
    scores: Packed<'a>,
    remainders: Packed<'a>,
    widenings: Packed<'a>,
    expected_errors: Packed<'a>,
    noise_share: f64,
    correlation_root: Packed<'a>,
    components: Vec<OutputRecord<'a>>,
    #[serde(default)]
    inherited: usize,
}

impl<'a> CurvesRecord<'a> {
    pub fn new(curves: &'a Curves) -> Self {
        let (Basis { responses, loadings }, errors) = (&curves.basis, &curves.errors);
        let borrowed = |values: &'a [f64]| Packed(values.into());
        Self {
            names: curves.runs.outputs.as_slice().into(),
            y: borrowed(curves.runs.y.as_slice().expect("the runs are stored by rows")),
            outliers: curves.outliers.as_slice().into(),
            logs: responses.iter().map(|one| if one.log { '1' } else { '0' }).collect(),
            centres: responses.iter().map(|one| one.centre).collect(),
            scales: responses.iter().map(|one| one.scale).collect(),
            loadings: loadings.view().t().iter().copied().collect(),
            scores: curves.scores().iter().copied().collect(),
            remainders: borrowed(&errors.remainders),
            widenings: borrowed(&errors.widenings),
            expected_errors: borrowed(&errors.expected),
            noise_share: errors.noise_share,
            correlation_root: errors.root.view().t().iter().copied().collect(),
            components: curves.components.iter().map(OutputRecord::new).collect(),
            inherited: curves.inherited,
        }
    }

    pub fn restore(self, runs: Arc<Runs>, context: (&FitSettings, &[Emulator])) -> Result<Curves> {
        let ((count, outputs), size) = (runs.y.dim(), self.components.len());
        ensure!((1..=MAX_COMPONENTS).contains(&size), Format, "the basis has {size} components");
        ensure!(
            is_rising(self.outliers.iter().copied(), count) && self.outliers.len() < count,
            Format,
            "the rows that are omitted do not match the runs"
        );
        ensure!(self.logs.len() == outputs, Format, "the basis has the wrong number of logs");
        let centres = self.centres.checked("centres", outputs, (f64::MIN, f64::MAX))?;
        let scales = self.scales.checked("scales", outputs, (1e-290, 1e290))?;
        let response =
            |(j, log)| Response { log: log == b'1', centre: centres[j], scale: scales[j] };
        let responses = Vec::from_iter(self.logs.bytes().enumerate().map(response));
        let rows = rows_without(&self.outliers, count);
        for &row in &rows {
            let mut each = responses.iter().zip(runs.y.row(row));
            ensure!(
                each.all(|(one, &y)| one.latent(y).abs() < 1e100),
                Format,
                "a run is out of the basis's reach"
            );
        }
        let loadings = self.loadings.checked("loadings", outputs * size, (-2.0, 2.0))?;
        let loadings = Matrix::from_fn(outputs, size, |j, k| loadings[j + outputs * k])?;
        let scores = self.scores.checked("scores", rows.len() * size, (-1e100, 1e100))?.to_vec();
        let scores =
            Array2::from_shape_vec((rows.len(), size), scores).expect("the size has been checked");
        let table = score_table(&runs, &rows, scores)?;
        let root = self.correlation_root.checked("correlations", size * size, (-2.0, 2.0))?;
        let errors = Errors {
            root: Matrix::from_fn(size, size, |j, k| root[j + size * k])?,
            remainders: self.remainders.checked("remainders", outputs, (0.0, 1e200))?.into(),
            widenings: self.widenings.checked("widenings", outputs, (0.0, 1e50))?.into(),
            expected: self.expected_errors.checked("errors", outputs, (0.0, f64::MAX))?.into(),
            noise_share: within("the share of noise", self.noise_share, 0.0, 1.0)?,
        };
        let each = self.components.into_iter().enumerate();
        let components: Arc<[_]> =
            each.map(|(k, record)| record.restore((&table, k), context)).collect::<Result<_>>()?;
        let is_plain = |one: &Emulator| !one.response.log && one.omitted.outliers.is_empty();
        ensure!(
            components.iter().all(is_plain),
            Format,
            "a component has a log or outliers of its own"
        );
        let basis = Basis { responses, loadings };
        Ok(Curves {
            runs,
            outliers: self.outliers.into_owned(),
            basis,
            components,
            errors,
            inherited: self.inherited.min(size),
            sds: Default::default(),
        })
    }
}
