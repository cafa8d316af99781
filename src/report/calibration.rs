//! The report of a calibration.

use super::law::add_law;
use super::words::{align, interval_name, listed, rough};
use super::{FEW_OUTPUTS, INPUTS, OUTPUTS, Report};
use crate::analysis::calibrate::{Band, Discrepancy, Inferred};
use crate::data::{Input, zeros};
use crate::error::{Result, brief, counted};
use crate::model::{Calibration, Model, Options};
use crate::numeric::statistics::range;
use ndarray::{ArrayView1, ArrayView2, Axis};

const INFERRED: Option<&str> = Some("inferred_names");
const SET: Option<&str> = Some("setting_names");
const MEASURED: Option<&str> = Some("measured_names");

/// The probability of each level of a categorical input, the likeliest first.
fn levels(input: &Input, draws: ArrayView1<f64>) -> String {
    let mut counts = Vec::from_iter(input.levels.iter().map(|level| (0, level)));
    draws.for_each(|&code| counts[code as usize].0 += 1);
    counts.sort_by_key(|one| std::cmp::Reverse(one.0));
    let share = |(count, level): &(usize, &String)| {
        format!("{level} {:.0}%", 100.0 * *count as f64 / draws.len() as f64)
    };
    Vec::from_iter(counts.iter().filter(|one| one.0 > 0).take(3).map(share)).join(", ")
}

fn row(input: &Input, own: &Inferred, draws: ArrayView1<f64>) -> Vec<String> {
    if input.is_categorical() {
        return vec![
            input.name.clone(),
            String::new(),
            levels(input, draws),
            String::new(),
            String::new(),
        ];
    }
    let ends = |[low, high]: [f64; 2]| {
        let spread = if high > low { 10.0 * (high - low) } else { low };
        format!("{} to {}", brief(low, spread), brief(high, spread))
    };
    let narrowed = match own.narrowing {
        ratio if ratio > 0.9 => "no".into(),
        ratio if ratio > 0.0 => format!("{} times", rough(1.0 / ratio)),
        _ => "to one value".into(),
    };
    let mean = brief(own.mean, if own.sd > 0.0 { 30.0 * own.sd } else { own.mean });
    vec![input.name.clone(), mean, ends(own.interval), ends(own.prior), narrowed]
}

/// An sd for each measured column, or their range if they are many.
fn sds(values: &[f64], names: &[String]) -> String {
    let own = Vec::from_iter(names.iter().zip(values).filter(|one| one.1.is_finite()));
    let [low, high] = range(values.iter().copied()).map(rough);
    match own.len() {
        _ if low == high => low,
        ..=FEW_OUTPUTS => {
            Vec::from_iter(own.iter().map(|(name, sd)| format!("{} in {name}", rough(**sd))))
                .join(", ")
        }
        _ => format!("{low} to {high}"),
    }
}

fn table(inputs: &[&Input], result: &Calibration, names: &[String], options: &Options) -> String {
    let Calibration { data, prior, found } = result;
    let interval = interval_name(options.sensitivity.level);
    let heading = ["", "mean", &interval, "before", "narrowed"].map(String::from);
    let each = inputs.iter().zip(&found.inferred).zip(found.draws.columns());
    let rows = each.map(|((input, own), draws)| row(input, own, draws));
    let count = data.y.iter().filter(|y| !y.is_nan()).count();
    let discrepancy = match (&found.discrepancy_sd, options.calibrate.discrepancy) {
        (Some(all), Discrepancy::Auto) => format!(
            "The misfit needs a discrepancy between simulator and reality, so one was added: sd {}",
            sds(all, names)
        ),
        (Some(all), _) => {
            format!("The discrepancy between simulator and reality has sd {}", sds(all, names))
        }
        (None, Discrepancy::Auto) => {
            "The misfit needs no discrepancy between simulator and reality".into()
        }
        (None, _) => "No discrepancy between simulator and reality is allowed for".into(),
    };
    let laws = inputs.iter().zip(prior.iter());
    let mut laws = Vec::from_iter(
        laws.map(|(one, law)| format!("{} ~ {}", one.name, law.in_words(&one.levels))),
    );
    laws.extend(
        prior.dependence_in_words(&Vec::from_iter(inputs.iter().map(|one| one.name.as_str()))),
    );
    format!(
        "Calibration to {} at {}\n{}\nThe measurement error is {}: sd {}.\n{discrepancy}.\n\
         History matching leaves {}% of the prior.\nThe {} draws are worth about {} independent ones.\n{}.\n",
        counted(count, "measurement"),
        counted(data.sites.nrows(), "setting"),
        align(&Vec::from_iter(std::iter::once(heading.to_vec()).chain(rows))),
        if data.has_sds() { "given" } else { "estimated" },
        sds(&found.measurement_sd, names),
        rough(100.0 * found.not_ruled_out),
        found.draws.nrows(),
        rough(found.effective_draws),
        listed("Assumes", laws, usize::MAX).join("\n  ")
    )
}

fn add_band(
    report: &mut Report,
    names: [&'static str; 4],
    band: Band,
    columns: Option<&'static str>,
) {
    for (name, values) in names.into_iter().zip([band.mean, band.lower, band.upper, band.simulator])
    {
        report.array(name, values, [None, columns]);
    }
}

/// The report of `gp_calibrate`.
pub fn calibrate(
    model: &Model,
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
    options: &Options,
) -> Result<Report> {
    let (result, runs) = (model.calibrate(x, y, options)?, &model.runs);
    let inputs = Vec::from_iter(result.data.inferred.iter().map(|&k| &runs.inputs[k]));
    let names = Vec::from_iter(result.data.channels.iter().map(|one| match one.time {
        Some(time) if one.taps.len() > 1 => time.to_string(),
        _ => runs.outputs[one.output].clone(),
    }));
    let text = table(&inputs, &result, &names, options);
    let Calibration { data, prior, found } = result;
    let mut report = Report::about(runs, found.warnings);
    report.strings("inferred_names", inputs.iter().map(|input| &input.name));
    report.strings("setting_names", data.set.iter().map(|&k| &runs.inputs[k].name));
    report.strings("measured_names", names);
    add_law(&mut report, &prior, inputs.iter().map(|input| (&input.name, &input.levels)));
    let mut sample = zeros(found.draws.nrows(), runs.inputs.len())?;
    for (i, mut point) in sample.outer_iter_mut().enumerate() {
        point.assign(&data.sites.row(i % data.sites.nrows()));
        data.inferred.iter().zip(found.draws.row(i)).for_each(|(&k, &x)| point[k] = x);
    }
    report.array("draws", found.draws, [None, INFERRED]);
    report.array("input_sample", sample, [None, INPUTS]);
    let mut add = |name, part: fn(&Inferred) -> f64| {
        report.column(name, INFERRED, found.inferred.iter().map(part))
    };
    add("posterior_mean", |own| own.mean);
    add("posterior_sd", |own| own.sd);
    add("posterior_lower", |own| own.interval[0]);
    add("posterior_upper", |own| own.interval[1]);
    add("prior_lower", |own| own.prior[0]);
    add("prior_upper", |own| own.prior[1]);
    add("narrowing", |own| own.narrowing);
    report.column("not_ruled_out", None, [found.not_ruled_out]);
    report.column("effective_draws", None, [found.effective_draws]);
    report.column("level", None, [options.sensitivity.level]);
    report.column("discrepancy", None, [f64::from(found.discrepancy_sd.is_some())]);
    let none = || vec![0.0; data.channels.len()];
    report.column("discrepancy_sd", MEASURED, found.discrepancy_sd.unwrap_or_else(none));
    report.column("measurement_sd", MEASURED, found.measurement_sd);
    if let Some(band) = found.prediction {
        let names = ["prediction", "prediction_lower", "prediction_upper", "prediction_simulator"];
        add_band(&mut report, names, band, OUTPUTS);
    }
    report.array("settings", data.sites.select(Axis(1), &data.set), [None, SET]);
    let base = options.columns.index_base;
    report.column("index_base", None, [base as f64]);
    report.column(
        "measured_setting",
        None,
        data.site_of_row.iter().map(|site| (site + base) as f64),
    );
    if let Some(times) = data.channels.iter().map(|one| one.time).collect::<Option<Vec<f64>>>() {
        report.column("measured_grid", MEASURED, times);
    }
    report.array("measured", data.y, [None, MEASURED]);
    add_band(
        &mut report,
        ["fitted", "fitted_lower", "fitted_upper", "fitted_simulator"],
        found.fit,
        MEASURED,
    );
    report.strings("table", [text]);
    Ok(report)
}
