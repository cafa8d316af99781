//! What was fitted, in plain words.

use super::round;
use crate::error::counted;
use crate::fit::Method;
use crate::gp::kernel::{Form, Part};
use crate::model::Model;
use crate::surrogate::{Emulator, Member};

/// `none`, `known` or `estimated`.
pub fn noise_kind(model: &Model, emulator: &Emulator) -> &'static str {
    if emulator.members.iter().all(|member| member.posterior.hyper.nugget == 0.0) {
        "none"
    } else if model.settings.nugget.is_some() || model.settings.noise_variance.is_some() {
        "known"
    } else {
        "estimated"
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

fn member_in_words(member: &Member) -> String {
    let (parts, trend) = (&member.posterior.hyper.kernel.parts, &member.posterior.trend);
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
    let name = emulator.observed.name();
    if emulator.observed.is_constant() && emulator.members[0].variance == 0.0 {
        return lines.push(format!("{name}: the same in every run."));
    }
    if let [only] = &emulator.members[..] {
        lines.push(format!("{name}: {}.", member_in_words(only)));
    } else {
        lines.push(format!("{name}: an average of {} models.", emulator.members.len()));
        lines.extend(
            emulator
                .members
                .iter()
                .map(|m| format!("  {:.0}%: {}.", 100.0 * m.weight, member_in_words(m))),
        );
    }
    lines.push(match noise_kind(model, emulator) {
        "none" if emulator.members[0].miss(&emulator.observed).is_some() => {
            "  No noise was allowed, but the model misses the runs.".into()
        }
        "none" => "  No noise: the model passes through the runs.".into(),
        kind => format!("  Noise is {kind}, with sd {}.", round(emulator.noise_sd())),
    });
    if let Some(cells) = emulator.cells() {
        let (count, neighbours) = (counted(cells.count(), "cell"), cells.neighbours);
        lines.push(format!(
            "  Vecchia's solver, with {count} of nearby runs; each predicts from up to \
             {neighbours} runs."
        ));
    }
    let factors = &emulator.members[0].posterior.hyper.kernel.parts[0].factors;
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
