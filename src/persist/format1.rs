//! The migration of format 1.

use super::process::{PartRecord, ProcessRecord, TrendRecord};
use super::record::{MemberRecord, ModelRecord, OutputRecord, ResponseRecord, SurrogateRecord};
use crate::error::{Result, ensure};
use crate::fit::{FitSettings, NoiseChoice};
use crate::gp::Exact;
use crate::gp::kernel::Form;
use crate::gp::noise::Noise;
use crate::gp::trend::Trend;
use crate::model::Model;
use crate::numeric::exec::Exec;
use crate::surrogate::{Family, Kind, Member, Mixture};
use crate::warning::{Concern, Warning};
use serde::Deserialize;
use std::borrow::Cow;

/// Format 1 had other outputs, and warnings as plain text.
pub type Model1<'a> = ModelRecord<'a, Vec<Output1>, Vec<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output1 {
    name: String,
    centre: f64,
    scale: f64,
    noise: Noise1,
    variance: Variance1,
    restricted: bool,
    searched: usize,
    members: Vec<Member1>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Noise1 {
    Copies,
    Replicates,
    /// In the output's units.
    Known(Vec<f64>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Variance1 {
    Profiled,
    Known(f64),
    InverseNugget,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Member1 {
    weight: f64,
    variance: f64,
    noise: f64,
    minus_two_log_likelihood: Option<f64>,
    nugget: f64,
    floor: f64,
    kernel: Vec<PartRecord>,
    #[serde(with = "TrendRecord")]
    trend: Trend,
    weights: Vec<f64>,
    cells: Option<Cells1>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cells1 {
    neighbours: usize,
    calibrated: bool,
}

impl Member1 {
    /// The family, which format 1 left to be told from the kernel.
    fn family(&self) -> Family {
        let is_calibrated = self.cells.map_or(self.kernel.len() > 1, |cells| cells.calibrated);
        match &self.kernel[..] {
            _ if !is_calibrated => Family::Textbook,
            [first, _] if first.factors.iter().all(|factor| factor.share == 1.0) => Family::Rough,
            [first, _] if first.factors.iter().all(|factor| factor.warp == 0.0) => Family::Unwarped,
            [_, _] => Family::Smooth,
            _ => Family::Radial,
        }
    }

    /// Its variance has any calibration in it already.
    fn migrate<'a>(self) -> MemberRecord<'a> {
        let family = self.family();
        let Self {
            weight,
            variance,
            noise,
            minus_two_log_likelihood,
            nugget,
            floor,
            kernel,
            trend,
            ..
        } = self;
        let process = ProcessRecord {
            family,
            weight,
            variance,
            widening: 1.0,
            noise,
            minus_two_log_likelihood,
            nugget,
            floor,
            kernel,
            trend,
        };
        MemberRecord { process, weights: self.weights.into() }
    }
}

impl Output1 {
    fn migrate<'a>(self, settings: &FitSettings, sites: usize) -> Result<OutputRecord<'a>> {
        let Self { name, centre, scale, restricted, searched, .. } = self;
        let noise = match (self.noise, settings.noise) {
            (Noise1::Known(all), _) => {
                Noise::Known(all.iter().map(|v| v / scale / scale).collect())
            }
            (Noise1::Replicates, _) => settings.nugget.map_or(Noise::Replicated, Noise::Share),
            (Noise1::Copies, NoiseChoice::Estimate) => Noise::Declared,
            _ if self.members.iter().all(|member| member.nugget == 0.0) => Noise::None,
            _ => Noise::Possible,
        };
        let cells = self.members.iter().find_map(|member| member.cells);
        let mut members: Vec<MemberRecord> =
            self.members.into_iter().map(Member1::migrate).collect();
        let surrogate = if let Some(Cells1 { neighbours, .. }) = cells {
            ensure!(members.len() == 1, Format, "a member with cells is not alone");
            let process = Box::new(members.remove(0).process);
            SurrogateRecord::Cells {
                process,
                neighbours,
                blend: 0.0,
                order: 1,
                founders: sites,
                by_groups: false,
            }
        } else {
            SurrogateRecord::Mixture { members }
        };
        Ok(OutputRecord {
            name,
            response: ResponseRecord::Affine { centre, scale },
            noise: Cow::Owned(noise),
            variance: if let Variance1::Known(variance) = self.variance {
                Some(variance)
            } else {
                None
            },
            restricted,
            searched,
            surrogate,
            selection: None,
            noise_shape: None,
            expected_error: None,
            unseen: None,
            narrowing: None,
        })
    }
}

fn migrate_warning(message: String) -> Warning {
    let concern = if message.starts_with("the runs do not resolve") {
        Concern::Unresolved
    } else if message.starts_with("the model cannot") || message.starts_with("the new runs") {
        Concern::Misfit
    } else {
        Concern::Setup
    };
    Warning { concern, message }
}

/// Format 1 was written with a kernel that was wrong at sites over 700 length scales from the
/// centre of a shared Matern factor. Weights that were solved with it are solved again.
fn solved_again(mixture: &Mixture) -> Result<Option<Mixture>> {
    let observed = &mixture.observed;
    if !mixture.members.iter().any(|member| member.posterior.correlations.is_steep()) {
        return Ok(None);
    }
    let solve = |Member { estimates, posterior: Exact { hyper, trend, .. } }: &Member| {
        let exec = Exec::new(Some(1), None);
        let (posterior, _) = Exact::condition(&exec, &observed.problem(trend), hyper.clone())?;
        Ok(Member { estimates: *estimates, posterior })
    };
    let members = mixture.members.iter().map(solve).collect::<Result<_>>()?;
    Ok(Some(Mixture { observed: observed.clone(), members }))
}

/// The model that a file of format 1 holds.
pub fn restore(old: Model1) -> Result<Model> {
    let ModelRecord {
        inputs,
        x,
        y,
        site_of_run,
        outputs,
        mut settings,
        warnings,
        index_base,
        curves,
        failed,
        ..
    } = old;
    // It wrote the default form as `product`.
    settings.to_mut().kernel_form.take_if(|form| *form == Form::Product);
    let sites = site_of_run.iter().max().map_or(0, |last| last.saturating_add(1));
    let outputs = outputs
        .into_iter()
        .map(|output| output.migrate(&settings, sites))
        .collect::<Result<_>>()?;
    let warnings = warnings.into_iter().map(migrate_warning).collect();
    let mut model = ModelRecord {
        inputs,
        x,
        y,
        failed,
        site_of_run,
        outputs,
        curves,
        settings,
        warnings,
        index_base,
        coarser: None,
        rows: Default::default(),
    }
    .restore()?;
    for emulator in &mut model.emulators {
        if let Kind::Mixture(mixture) = emulator.surrogate.kind()
            && let Some(mixture) = solved_again(mixture)?
        {
            emulator.surrogate = std::sync::Arc::new(mixture);
        }
    }
    Ok(model)
}
