//! What was fitted, in plain words.

use super::FEW_OUTPUTS;
use super::words::{listed, rough, round};
use crate::emulator::Emulator;
use crate::error::counted;
use crate::fit::Method;
use crate::gp::kernel::{Form, Part};
use crate::gp::noise::Noise;
use crate::model::Model;
use crate::surrogate::{Kind, Process};
use statrs::statistics::Statistics;

/// Whether the fit left a nugget.
pub fn has_noise(emulator: &Emulator) -> bool {
    emulator.surrogate.processes().iter().any(|process| process.hyper.nugget > 0.0)
}

/// `none`, `known`, `estimated` or `varying`.
pub fn noise_kind(emulator: &Emulator) -> &'static str {
    let assumed = &emulator.surrogate.observed().assumed;
    match has_noise(emulator) {
        false => "none",
        true if assumed.noise.is_given() => "known",
        true if assumed.shape.is_some() => "varying",
        true => "estimated",
    }
}

fn part_in_words(part: &Part) -> String {
    let radial = if part.form == Form::Radial { "radial " } else { "" };
    let shared = part.factors.iter().any(|factor| factor.share != 1.0);
    format!(
        "{radial}{}{}",
        part.profile.in_words(),
        if shared { " with additive shares" } else { "" }
    )
}

fn process_in_words(process: &Process) -> String {
    let (parts, trend) = (&process.hyper.kernel.parts, process.trend);
    let degree =
        trend.terms.iter().map(|term| term.iter().map(|&(_, power)| power).sum::<u32>()).max();
    let shape = match degree {
        None => "zero".into(),
        Some(0) => "constant".into(),
        Some(1) => "linear".into(),
        Some(2) => "quadratic".into(),
        Some(degree) => format!("degree {degree}"),
    };
    let known = if degree.is_some() && trend.estimated.is_empty() { "known " } else { "" };
    let warped = parts[0].factors.iter().any(|factor| factor.warp != 0.0);
    format!(
        "kernel {}{}; {known}{shape} trend",
        parts.iter().map(part_in_words).collect::<Vec<_>>().join(" plus "),
        if warped {
            ", on warped inputs"
        } else if parts[0].rotation.is_some() {
            ", on rotated inputs"
        } else {
            ""
        }
    )
}

/// The expected error over the sd of the runs that the model rests on.
fn error_share(emulator: &Emulator) -> Option<f64> {
    let (error, values) = (emulator.expected_error?, &emulator.surrogate.observed().values);
    let outputs = values.iter().map(|&value| emulator.response.output(value) / error.max(1e-300));
    Some(outputs.population_std_dev().recip()).filter(|share| share.is_finite()).or(Some(0.0))
}

/// A share to two digits.
pub fn rough_percent(share: f64) -> String {
    if share < 1e-5 { "under 0.001%".into() } else { format!("{}%", rough(100.0 * share)) }
}

/// Whether much of the expected error is noise.
fn is_noise(emulator: &Emulator) -> bool {
    emulator.expected_error.is_some_and(|error| 2.0 * emulator.noise_sd() > error)
}

/// What to do about an error that is such a share of the output's sd.
pub fn advice(is_noise: bool, share: f64) -> &'static str {
    match share {
        0.1.. if is_noise => {
            "Much of that is noise, which more runs average out but do not remove."
        }
        0.1.. => "That is rough: add the runs that a suggestion gives, and update the model.",
        _ => "Cross-validate, or validate on fresh runs, to confirm it.",
    }
}

/// Lines about too many outputs to list, which name the worst.
fn outputs_in_brief(model: &Model, lines: &mut Vec<String>) {
    let mut shares =
        Vec::from_iter(model.emulators.iter().filter_map(|one| Some((error_share(one)?, one))));
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = model.emulators.len();
    if let Some(&(middle, _)) = shares.get(shares.len() / 2) {
        lines.push(format!(
            "{count} outputs: expect errors of {} of an output's sd at the median. The worst:",
            rough_percent(middle)
        ));
        let line = |(share, one): &(f64, &Emulator)| {
            format!("  {}: {} of its sd.", one.name(), rough_percent(*share))
        };
        lines.extend(shares.iter().take(FEW_OUTPUTS).map(line));
        lines.push(advice(is_noise(shares[0].1), shares[0].0).into());
    } else {
        lines.push(format!("{count} outputs, each with a model of its own. The first:"));
        output_in_words(model, &model.emulators[0], lines);
    }
}

fn output_in_words(model: &Model, emulator: &Emulator, lines: &mut Vec<String>) {
    let (name, processes, kind) =
        (emulator.name(), emulator.surrogate.processes(), emulator.surrogate.kind());
    if emulator.is_constant() && processes[0].estimates.variance() == 0.0 {
        return lines.push(format!("{name}: the same in every run."));
    }
    let linked = super::levels::make_up(model, emulator.output);
    let is_listed = processes.len() > 1 && linked.is_none();
    let make_up = linked.unwrap_or_else(|| match &processes[..] {
        [only] => process_in_words(only),
        all => format!("an average of {} models", all.len()),
    });
    match emulator.expected_error.zip(error_share(emulator)) {
        Some((error, share)) => {
            lines.push(format!(
                "{name}: expect errors of about {} at new points, {} of its sd.",
                rough(error),
                rough_percent(share)
            ));
            lines.push(format!("  {}", advice(is_noise(emulator), share)));
            lines.push(format!("  Model: {make_up}."));
        }
        None => lines.push(format!("{name}: {make_up}.")),
    }
    let line =
        |p: &Process| format!("    {:.0}%: {}.", 100.0 * p.estimates.weight, process_in_words(p));
    lines.extend(processes.iter().filter(|_| is_listed).map(line));
    let factors = &processes[0].hyper.kernel.parts[0].factors;
    let logs = factors.iter().filter(|factor| factor.scale.knee().is_some());
    let logs = logs.map(|factor| model.runs.inputs[factor.input].name.clone());
    let logs = Vec::from_iter(emulator.response.log.then(|| name.into()).into_iter().chain(logs));
    lines.extend(listed("  On a log scale:", logs, 2));
    lines.push(if has_noise(emulator) {
        let typically = if emulator.response.log || noise_kind(emulator) == "varying" {
            " on average"
        } else {
            ""
        };
        let is_inferred = emulator.surrogate.observed().assumed.noise == Noise::Possible;
        let doubt = if is_inferred { ", but may be detail too fine for the runs" } else { "" };
        format!(
            "  Noise is {}, with sd {}{typically}{doubt}.",
            noise_kind(emulator),
            round(emulator.noise_sd())
        )
    } else if matches!(kind, Kind::Mixture(own) if own.members[0].miss(&own.observed).is_some()) {
        "  No noise was allowed, but the model misses the runs.".into()
    } else {
        "  No noise: the model passes through the runs.".into()
    });
    lines.extend(super::gradients::summary(emulator));
    if let Kind::Cells(cells) = kind {
        let (count, neighbours) = (counted(cells.count(), "cell"), cells.neighbours);
        lines.push(format!(
            "  Vecchia's solver, with {count} of nearby runs; each predicts from up to \
             {neighbours} runs."
        ));
    }
    for (end, sign) in [("low", 1.0), ("high", -1.0)] {
        let warped = factors.iter().filter(|factor| sign * factor.warp > 1.0);
        let names: Vec<&str> =
            warped.map(|factor| model.runs.inputs[factor.input].name.as_str()).collect();
        if !names.is_empty() {
            lines.push(format!("  It changes fastest at {end} values of {}.", names.join(", ")));
        }
    }
}

/// A few lines about the runs, then about each output.
pub fn summary(model: &Model) -> Vec<String> {
    let (runs, settings) = (&model.runs, &model.settings);
    let (count, sites) = (runs.x.nrows(), runs.sites.nrows());
    let repeats = if sites < count {
        format!(" at {}", counted(sites, "distinct point"))
    } else {
        String::new()
    };
    let how = match settings.method {
        Method::Reml => "fitted by restricted maximum likelihood",
        _ if settings.is_textbook() => "fitted by maximum likelihood",
        _ => "chosen and calibrated automatically",
    };
    let (inputs, count) = (counted(runs.inputs.len(), "input"), counted(count, "run"));
    let mut lines =
        vec![format!("Gaussian-process emulator of {count}{repeats} with {inputs}, {how}.")];
    let failed = runs.failed(0..runs.outputs.len()).len();
    if failed > 0 {
        lines.push(format!("{} failed in some or all outputs.", counted(failed, "run")));
    }
    lines.extend(super::levels::summary(model));
    if let Some(curves) = &model.curves {
        super::curves::summary(curves, &mut lines);
    } else if model.emulators.len() > FEW_OUTPUTS {
        outputs_in_brief(model, &mut lines);
    } else {
        model.emulators.iter().for_each(|emulator| output_in_words(model, emulator, &mut lines));
    }
    lines
}
