//! Calibration against closed forms and known truths.

mod common;

use common::*;
use gpemu::analysis::calibrate::{Calibrated, Discrepancy};
use gpemu::inputs::Distribution;
use gpemu::inputs::normal::normal_quantile;
use gpemu::ndarray::{Axis, arr2, s};
use gpemu::{ErrorKind, Model, Options, plot, report};
use std::sync::{Arc, LazyLock};

fn table(x: &Table, outputs: usize, simulator: impl Fn(&[f64], usize) -> f64) -> Table {
    Table::from_shape_fn((x.nrows(), outputs), |(i, j)| simulator(&x.row(i).to_vec(), j))
}

fn noise(rows: usize, cols: usize, sd: f64, seed: u64) -> Table {
    random(rows, cols, seed).mapv(|u| sd * normal_quantile(u))
}

fn unset() -> Table {
    Table::zeros((0, 0))
}

fn known(sd: f64) -> Options {
    with(|o| o.calibrate.measurement_sd = Some(arr2(&[[sd]])))
}

/// Options under which x holds the first input.
fn set_first(mut options: Options) -> Options {
    options.columns.input_names = Some(vec!["x1".into()]);
    options
}

fn calibrate(model: &Model, x: &Table, y: &Table, options: &Options) -> Calibrated {
    model.calibrate(x.view(), y.view(), options).unwrap().found
}

fn says(found: &Calibrated, text: &str) -> bool {
    found.warnings.iter().any(|warning| warning.contains(text))
}

fn holds(found: &Calibrated, truth: &[f64]) -> usize {
    let each = found.inferred.iter().zip(truth);
    each.filter(|(own, x)| (own.interval[0]..=own.interval[1]).contains(x)).count()
}

/// x2 + x3 x1 on [-4, 4]^3.
static LINE: LazyLock<Model> = LazyLock::new(|| {
    let x = 8.0 * latin(30, 3, 1) - 4.0;
    fit(&x, &run(&x, |x| x[1] + x[2] * x[0]), &Options::default())
});

/// x1 itself on [0, 1].
static SAME: LazyLock<Model> = LazyLock::new(|| {
    let x = Table::from_shape_fn((8, 1), |(i, _)| i as f64 / 7.0);
    fit(&x, &x, &Options::default())
});

/// A pulse whose height and width are the inputs.
fn pulse(x: &[f64], time: f64) -> f64 {
    (1.0 + x[0]) * (-((time - 0.3 - 0.2 * x[1]) / (0.15 + 0.1 * x[1])).powi(2)).exp()
}

static PULSE: LazyLock<Model> = LazyLock::new(|| {
    let (x, grid) = (latin(14, 2, 2), Table::from_shape_fn((41, 1), |(j, _)| j as f64 / 40.0));
    let y = table(&x, 41, |x, j| pulse(x, grid[(j, 0)]));
    fit(&x, &y, &with(|o| o.fit.output_grid = Some(grid)))
});

#[test]
fn a_linear_simulator_has_the_closed_form_posterior_and_prediction() {
    let (x, y, sd) =
        (arr2(&[[-1.0], [0.5], [0.5], [2.0]]), arr2(&[[0.1], [0.8], [0.5], [1.4]]), 0.4);
    let mut options = set_first(known(sd));
    let normal = || Distribution::new("normal", &[0.0, 1.0]).unwrap();
    options.sensitivity.distributions = vec![(1, normal()), (2, normal())];
    options.sensitivity.correlation =
        Some(arr2(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.6], [0.0, 0.6, 1.0]]));
    (options.sensitivity.samples, options.calibrate.points) = (Some(8000), Some(arr2(&[[3.0]])));
    let found = calibrate(&LINE, &x, &y, &options);
    let sum = |values: Table| values.sum() / (sd * sd);
    let [a, b, c] =
        [1.0 / 0.64 + sum(&x * 0.0 + 1.0), sum(x.clone()) - 0.6 / 0.64, 1.0 / 0.64 + sum(&x * &x)];
    let covariance = arr2(&[[c, -b], [-b, a]]) / (a * c - b * b);
    let mean =
        [0, 1].map(|k| covariance[(k, 0)] * sum(y.clone()) + covariance[(k, 1)] * sum(&x * &y));
    for (k, own) in found.inferred.iter().enumerate() {
        let sd = covariance[(k, k)].sqrt();
        assert!(
            (own.mean - mean[k]).abs() < 0.05 * sd && (own.sd / sd - 1.0).abs() < 0.035,
            "{own:?}"
        );
        assert!((own.interval[1] - mean[k] - 1.645 * sd).abs() < 0.1 * sd);
    }
    let (band, centre) = (found.prediction.unwrap(), mean[0] + 3.0 * mean[1]);
    let sd = (covariance[(0, 0)] + 6.0 * covariance[(0, 1)] + 9.0 * covariance[(1, 1)]).sqrt();
    assert!((band.mean[(0, 0)] - centre).abs() < 0.1 * sd);
    assert!((band.lower[(0, 0)] - centre + 1.645 * sd).abs() < 0.15 * sd);
    assert!(found.discrepancy_sd.is_none() && found.warnings.is_empty(), "{:?}", found.warnings);
}

#[test]
fn history_matching_keeps_three_sds_even_of_a_sliver() {
    for sd in [0.05, 0.0005] {
        let found = calibrate(&SAME, &unset(), &arr2(&[[0.4]]), &known(sd));
        assert!((found.not_ruled_out / (6.0 * sd) - 1.0).abs() < 0.15, "{}", found.not_ruled_out);
    }
}

#[test]
fn intervals_hold_the_inputs_of_a_curve_that_the_emulator_knows_less_well_than_it_is_measured() {
    let (truths, mut held) = (0.1 + 0.8 * random(20, 2, 5), 0);
    for (seed, truth) in (0..).zip(truths.axis_chunks_iter(Axis(0), 1)) {
        let y = table(&truth.to_owned(), 41, |x, j| pulse(x, j as f64 / 40.0))
            + noise(1, 41, 1e-4, seed);
        let mut options = known(1e-4);
        options.calibrate.discrepancy = Discrepancy::None;
        let found = calibrate(&PULSE, &unset(), &y, &options);
        assert!(found.inferred.iter().all(|own| own.narrowing < 0.1));
        held += holds(&found, truth.as_slice().unwrap());
    }
    assert!(held >= 32, "{held} of 40");
}

#[test]
fn a_curve_is_measured_at_other_times_with_gaps_and_an_unknown_error() {
    let times = random(1, 60, 3);
    let mut y = times.mapv(|time| pulse(&[0.3, 0.6], time)) + noise(1, 60, 0.01, 4);
    y.slice_mut(s![.., ..;7]).fill(f64::NAN);
    let found = calibrate(&PULSE, &unset(), &y, &with(|o| o.fit.output_grid = Some(times)));
    for (own, truth) in found.inferred.iter().zip([0.3, 0.6]) {
        assert!((own.mean - truth).abs() < 3.5 * own.sd && own.sd < 0.01, "{own:?}");
    }
    assert!((0.007..0.014).contains(&found.measurement_sd[1]), "{}", found.measurement_sd[1]);
    assert!(found.discrepancy_sd.is_none());
    assert_eq!(found.prediction.unwrap().mean.dim(), (1, 41));
}

#[test]
fn a_bias_earns_a_discrepancy_which_predicts_the_real_system() {
    let real = |x: f64| 0.5 + x + 0.4 * (1.2 * x).sin();
    let (x, points) = (6.0 * latin(15, 1, 6) - 3.0, 5.0 * latin(10, 1, 7) - 2.5);
    let y = x.mapv(real) + noise(15, 1, 0.02, 8);
    let mut options = set_first(known(0.02));
    options.calibrate.points = Some(points.clone());
    let found = calibrate(&LINE, &x, &y, &options);
    let (band, truth) = (found.prediction.as_ref().unwrap(), points.mapv(real));
    assert!(found.discrepancy_sd.is_some() && found.is_explained);
    assert!((&band.mean - &truth).iter().all(|error| error.abs() < 0.07));
    let inside = |i: &usize| (band.lower[(*i, 0)]..band.upper[(*i, 0)]).contains(&truth[(*i, 0)]);
    assert!((0..10).filter(inside).count() >= 7);
    options.calibrate.discrepancy = Discrepancy::None;
    assert!(says(&calibrate(&LINE, &x, &y, &options), "nothing in the prior explains"));
}

#[test]
fn a_bias_along_a_curve_earns_one_too() {
    let real = Table::from_shape_fn((1, 41), |(_, j)| {
        pulse(&[0.5, 0.5], j as f64 / 40.0) + 0.1 * (j as f64 / 6.0).sin()
    });
    let found = calibrate(&PULSE, &unset(), &(&real + noise(1, 41, 0.01, 9)), &Options::default());
    assert!(found.discrepancy_sd.is_some());
    assert!((found.prediction.unwrap().mean - real).iter().all(|error| error.abs() < 0.03));
}

#[test]
fn both_roots_of_a_square_are_found() {
    let x = 2.0 * latin(12, 1, 1) - 1.0;
    let model = fit(&x, &(&x * &x), &Options::default());
    let draws = calibrate(&model, &unset(), &arr2(&[[0.25]]), &known(0.002)).draws;
    assert!(draws.iter().all(|x| (x.abs() - 0.5).abs() < 0.02));
    assert!((900..1100).contains(&draws.iter().filter(|x| **x > 0.0).count()));
}

#[test]
fn an_emulator_of_few_runs_widens_the_posterior_and_repeating_settings_does_not_narrow_it() {
    let x = latin(7, 2, 3);
    let model =
        fit(&x, &run(&x, |x| (5.0 * x[1]).sin() + 4.0 * x[1] + 0.1 * x[0]), &Options::default());
    let mut options = set_first(known(1e-5));
    options.calibrate.discrepancy = Discrepancy::None;
    let sd = |count: usize| {
        let near = 0.5 + 1e-7 * latin(count, 1, 1);
        calibrate(&model, &near, &(&near * 0.1 + (0.2 + 0.25_f64.sin() + 1.0)), &options).inferred
            [0]
        .sd
    };
    let (one, many) = (sd(1), sd(16));
    assert!(one > 1e-3 && many > 0.5 * one, "{one} and {many}");
}

#[test]
fn edges_and_impossible_measurements_earn_warnings() {
    let found = calibrate(&SAME, &unset(), &arr2(&[[1.02]]), &known(0.02));
    assert!(says(&found, "presses on the high edge") && found.is_explained);
    for options in [known(0.02), Options::default()] {
        let found = calibrate(&SAME, &unset(), &arr2(&[[5.0]]), &options);
        assert!(says(&found, "nothing in the prior explains") && found.not_ruled_out == 0.0);
    }
    assert!(says(
        &calibrate(&SAME, &unset(), &arr2(&[[0.5]]), &Options::default()),
        "give measurement_sd"
    ));
    let scattered = arr2(&[[0.4], [0.5], [0.6]]);
    assert!(says(&calibrate(&SAME, &unset(), &scattered, &known(0.01)), "scatter 10 times"));
    let far = calibrate(&LINE, &arr2(&[[9.0]]), &arr2(&[[1.0]]), &set_first(known(0.1)));
    assert!(says(&far, "x sets 'x1' to 9"));
}

#[test]
fn threads_the_order_of_rows_and_units_change_nothing() {
    let (x, y) = (arr2(&[[-1.0], [0.5], [0.5], [2.0]]), arr2(&[[0.1], [0.8], [0.5], [1.4]]));
    let on = |threads| set_first(with(|o| o.threads = Some(threads)));
    let found = calibrate(&LINE, &x, &y, &on(1));
    let [turned_x, turned_y] = [&x, &y].map(|table| table.slice(s![..;-1, ..]).to_owned());
    let other = calibrate(&LINE, &turned_x, &turned_y, &on(3));
    assert!(found.draws == other.draws && found.fit.upper == other.fit.upper);
    let large = fit(&LINE.runs.x, &(&LINE.runs.y * 1e12), &Options::default());
    let scaled = calibrate(&large, &x, &(&y * 1e12), &on(1));
    for (own, other) in found.inferred.iter().zip(&scaled.inferred) {
        assert!(
            (own.mean - other.mean).abs() < 0.25 * own.sd && (own.sd / other.sd - 1.0).abs() < 0.3
        );
    }
}

#[test]
fn several_outputs_are_matched_by_name_and_each_has_its_own_error() {
    let x = latin(20, 2, 1);
    let outputs = |x: &[f64], j: usize| [x[0] + x[1], (6.0 * x[0]).exp(), 1e3 * x[1]][j];
    let model = fit(&x, &table(&x, 3, outputs), &Options::default());
    let y = noise(30, 2, 1.0, 2) * arr2(&[[20.0, 0.3]]) + arr2(&[[700.0, 2.4_f64.exp()]]);
    let options = with(|o| o.columns.output_names = Some(vec!["y3".into(), "y2".into()]));
    let found = calibrate(&model, &unset(), &y, &options);
    assert_close(&[found.inferred[0].mean, found.inferred[1].mean], &[0.4, 0.7], 0.01);
    assert_close(&[found.measurement_sd[0] / 20.0, found.measurement_sd[1] / 0.3], &[1.0; 2], 0.2);
    assert_close(&[found.prediction.unwrap().mean[(0, 0)]], &[1.1], 0.01);
}

#[test]
fn failed_runs_and_a_sentinel_do_no_harm() {
    let x = latin(30, 2, 1);
    let mut y = run(&x, smooth);
    (y[(3, 0)], y[(8, 0)]) = (f64::NAN, -9999.0);
    let model = fit(&x, &y, &with(|o| o.fit.failed_runs = Some(true)));
    let settings = latin(12, 1, 2);
    let y = settings.mapv(|x| (4.0 * x).sin() + 0.36) + noise(12, 1, 0.02, 3);
    let found = calibrate(
        &model,
        &settings,
        &y,
        &set_first(with(|o| o.calibrate.discrepancy = Discrepancy::None)),
    );
    assert!((found.inferred[0].mean - 0.6).abs() < 0.02 && found.measurement_sd[0] < 0.04);
}

#[test]
fn a_model_of_many_runs_serves_too() {
    let x = latin(60, 2, 1);
    let model = fit(&x, &run(&x, smooth), &with(|o| o.fit.solver = gpemu::fit::Solver::Vecchia));
    let settings = arr2(&[[0.2], [0.7]]);
    let y = settings.mapv(|x: f64| (4.0 * x).sin() + 0.36);
    let found = calibrate(&model, &settings, &y, &set_first(known(0.01)));
    assert!((found.inferred[0].mean - 0.6).abs() < 0.005);
}

#[test]
fn the_draws_choose_the_next_runs_and_are_plotted() {
    let y = table(&arr2(&[[0.3, 0.6]]), 41, |x, j| pulse(x, j as f64 / 40.0));
    let found = report::calibrate(&PULSE, unset().view(), y.view(), &known(0.05)).unwrap();
    let options = with(|o| o.propagate.input_sample = found.get_array("draws").cloned());
    let next = report::study::suggestion(&PULSE, 2, &options).unwrap();
    assert!(
        (next.get_array("points").unwrap() - arr2(&[[0.3, 0.6]])).iter().all(|gap| gap.abs() < 0.1)
    );
    for (name, panels) in [(None, 4), (Some("fit".to_string()), 1)] {
        let figure = plot::plot(&found, &with(|o| o.plot.name = name)).unwrap();
        assert_eq!(figure.get_strings("panel_title").unwrap().len(), panels);
    }
}

#[test]
fn faults_are_named_and_the_call_can_be_cancelled() {
    let refused = |model: &Model, x: Table, y: Table, options: Options, text: &str| {
        let fault = model.calibrate(x.view(), y.view(), &options).err().expect(text);
        assert!(fault.message.contains(text), "{}", fault.message);
        fault.kind
    };
    let (one, first) = (|| arr2(&[[0.5]]), || set_first(Options::default()));
    refused(&LINE, one(), one(), Options::default(), "input_names");
    refused(
        &LINE,
        one(),
        one(),
        with(|o| o.columns.input_names = Some(vec!["X1".into()])),
        "Did you mean 'x1'",
    );
    refused(&SAME, one(), one(), first(), "none is left to infer");
    refused(&LINE, one() * f64::NAN, one(), first(), "('x1') of x is missing");
    refused(&LINE, one(), one() * f64::INFINITY, first(), "of y is infinite");
    refused(&LINE, one(), one() * f64::NAN, first(), "no measurements");
    refused(&LINE, random(3, 1, 1), random(2, 1, 1), first(), "one row for each experiment");
    refused(&PULSE, unset(), random(2, 5, 1), Options::default(), "the model has 41 outputs");
    refused(
        &PULSE,
        unset(),
        one(),
        with(|o| o.fit.output_grid = Some(one() * 3.0)),
        "outside the model's output_grid",
    );
    refused(
        &SAME,
        unset(),
        one(),
        with(|o| o.fit.output_grid = Some(one())),
        "need a fit with output_grid",
    );
    refused(
        &SAME,
        unset(),
        one(),
        with(|o| o.calibrate.measurement_sd = Some(random(3, 1, 1))),
        "measurement_sd is 3 x 1",
    );
    refused(
        &SAME,
        unset(),
        one(),
        with(|o| o.calibrate.points = Some(one())),
        "points has 1 column",
    );
    assert_eq!(
        refused(&LINE, random(3000, 1, 1), random(3000, 1, 2), first(), "round the settings"),
        ErrorKind::TooLarge
    );
    let cancelling = with(|o| o.progress = Some(Arc::new(|_| true)));
    assert_eq!(refused(&SAME, unset(), one(), cancelling, "cancelled"), ErrorKind::Cancelled);
}
