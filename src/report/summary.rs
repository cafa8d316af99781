//! What was fitted, in plain words.

use super::round;
use crate::emulator::Emulator;
use crate::error::counted;
use crate::fit::Method;
use crate::gp::kernel::{Form, Part};
use crate::model::Model;
use crate::surrogate::{Kind, Process};

/// Whether the fit left a nugget.
pub fn has_noise(emulator: &Emulator) -> bool {
    emulator.surrogate.processes().iter().any(|process| process.hyper.nugget > 0.0)
}

/// `none`, `known` or `estimated`.
pub fn noise_kind(emulator: &Emulator) -> &'static str {
    match (has_noise(emulator), emulator.surrogate.observed().assumed.noise.is_given()) {
        (false, _) => "none",
        (true, true) => "known",
        (true, false) => "estimated",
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
        if warped { ", on warped inputs" } else { "" }
    )
}

fn output_in_words(model: &Model, emulator: &Emulator, lines: &mut Vec<String>) {
    let (name, processes, kind) =
        (emulator.name(), emulator.surrogate.processes(), emulator.surrogate.kind());
    if emulator.is_constant() && processes[0].estimates.variance() == 0.0 {
        return lines.push(format!("{name}: the same in every run."));
    }
    if let [only] = &processes[..] {
        lines.push(format!("{name}: {}.", process_in_words(only)));
    } else {
        lines.push(format!("{name}: an average of {} models.", processes.len()));
        let line =
            |p: &Process| format!("  {:.0}%: {}.", 100.0 * p.estimates.weight, process_in_words(p));
        lines.extend(processes.iter().map(line));
    }
    lines.push(if has_noise(emulator) {
        format!("  Noise is {}, with sd {}.", noise_kind(emulator), round(emulator.noise_sd()))
    } else if matches!(kind, Kind::Mixture(own) if own.members[0].miss(&own.observed).is_some()) {
        "  No noise was allowed, but the model misses the runs.".into()
    } else {
        "  No noise: the model passes through the runs.".into()
    });
    if let Kind::Cells(cells) = kind {
        let (count, neighbours) = (counted(cells.count(), "cell"), cells.neighbours);
        lines.push(format!(
            "  Vecchia's solver, with {count} of nearby runs; each predicts from up to \
             {neighbours} runs."
        ));
    }
    let factors = &processes[0].hyper.kernel.parts[0].factors;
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
    model.emulators.iter().for_each(|emulator| output_in_words(model, emulator, &mut lines));
    lines
}
