//! The default fit on designs other than Latin hypercubes, and on runs with mistakes in them.

mod common;

use common::{Table, fit, interval, keep, latin, random, run, score, smooth, stack, warns, with};
use gpemu::analysis::sensitivity::{Interval, Intervals};
use gpemu::fit::{Method, Outliers};
use gpemu::ndarray::{ArrayView1, Axis, arr2, concatenate, s};
use gpemu::numeric::{exec::Exec, matrix::Matrix};
use gpemu::{Model, Options, Predictions, report};
use std::f64::consts::PI;

/// All the combinations of so many levels of each input, over the unit cube.
fn grid(levels: usize, inputs: usize) -> Table {
    let level = |(i, k): (usize, usize)| (i / levels.pow(k as u32) % levels) as f64;
    Table::from_shape_fn((levels.pow(inputs as u32), inputs), level) / (levels - 1) as f64
}

/// The default model of a simulator on a design, its error and its coverage.
fn tried(x: &Table, simulator: impl Fn(ArrayView1<f64>) -> f64 + Copy) -> (Model, f64, f64) {
    let (model, points) =
        (fit(x, &run(x, simulator), &Options::default()), random(400, x.ncols(), 99));
    let (error, coverage) = score(&model, &points, &run(&points, simulator));
    (model, error, coverage)
}

fn index_intervals(model: &Model) -> Intervals {
    let analysis = model.sensitivity(&with(|o| o.sensitivity.intervals = true));
    analysis.unwrap().outputs.remove(0).intervals.unwrap()
}

#[track_caller]
fn assert_holds(interval: Interval, truth: f64) {
    assert!((interval.lower..=interval.upper).contains(&truth), "{interval:?} misses {truth}");
}

fn interval_at(model: &Model, point: &[f64]) -> Interval {
    let point = Table::from_shape_vec((1, point.len()), point.to_vec()).unwrap();
    let [.., lower, upper] = interval(model, &point, &Options::default());
    Interval { lower: lower[0], upper: upper[0] }
}

fn outliers(model: &Model) -> &[usize] {
    &model.emulators[0].omitted.outliers
}

#[test]
fn intervals_on_a_coarse_grid_hold_the_truth() {
    let (model, _, coverage) = tried(&grid(4, 2), smooth);
    assert!(coverage > 0.9);
    assert_holds(interval_at(&model, &[0.5, 0.5]), 1.1593);
    assert_holds(index_intervals(&model).main[0], 0.751);
}

/// The rows of a table that `is_out` picks, and the others.
fn hold_out(all: &Table, is_out: impl Fn(usize) -> bool) -> [Table; 2] {
    let (out, kept): (Vec<usize>, Vec<usize>) = (0..all.nrows()).partition(|&row| is_out(row));
    [out, kept].map(|rows| all.select(Axis(0), &rows))
}

/// Four levels say little of what lies between them.
fn jagged(x: ArrayView1<f64>) -> f64 {
    (9.0 * x[0]).sin() * (1.0 + x[1])
        + (8.0 * x[2]).cos() * (2.0 + x[3] * x[0]).ln()
        + 0.1 * (x.sum() - 1.9).abs()
}

#[test]
fn the_missing_cells_of_a_grid_get_narrower_intervals_than_new_levels_do() {
    let [holes, x] = hold_out(&grid(4, 4), |row| row * 7 % 11 < 2);
    let (model, _, between) = tried(&x, jagged);
    let (error, coverage) = score(&model, &holes, &run(&holes, jagged));
    assert!(between > 0.9 && coverage > 0.9, "{between}, {coverage}");
    let sds = |model: &Model, points: &Table| {
        Table::from_shape_vec(
            (points.nrows(), 1),
            interval(model, points, &Options::default())[1].clone(),
        )
        .unwrap()
    };
    let (own, beside) = (sds(&model, &holes), sds(&model, &(&holes * (1.0 - 1e-6) + 1e-7)));
    assert!(own.mean().unwrap() < 3.0 * error * run(&holes, jagged).std(0.0), "{error}: {own}");
    assert!(own.iter().zip(&beside).all(|(own, beside)| *own < 0.2 * beside));

    // A file, the covariance and the sums agree, at old and new values together.
    let points = stack(&holes.slice(s![..3, ..]).to_owned(), &random(2, 4, 5));
    let expected = sds(&model, &points);
    assert_eq!(sds(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), &points), expected);
    let (mut covariance, latent) = ([0.0; 25], with(|o| o.include_noise = false));
    model.covariance(points.view(), &Options::default(), &mut covariance).unwrap();
    assert!((0..5).all(|i| (covariance[6 * i].sqrt() / expected[(i, 0)] - 1.0).abs() < 1e-6));
    model.covariance(points.view(), &latent, &mut covariance).unwrap();
    let ones = Matrix::from_fn(5, 1, |_, _| 1.0).unwrap();
    let sum =
        model.emulators[0].sum_variances(&Exec::default(), &[(points.view(), &ones)]).unwrap();
    assert!((sum[0][0] / covariance.iter().sum::<f64>() - 1.0).abs() < 1e-4);

    // One run at a new level does not make that level an old one.
    let new = arr2(&[
        [0.5, 0.5, 0.5, 0.5],
        [0.5, 0.5, 0.5, 0.0],
        [0.5, 0.5, 0.0, 1.0],
        [0.5, 0.0, 0.5, 1.0],
        [0.0, 0.5, 0.5, 1.0],
    ]);
    let updated = keep(&model, &new, &run(&new, jagged)).unwrap();
    let both = sds(&updated, &arr2(&[[0.5, 0.5, 0.5, 1.0], [0.5, 0.5, 0.5, 1.0 - 1e-6]]));
    assert!((both[(0, 0)] / both[(1, 0)] - 1.0).abs() < 0.01);
}

#[test]
fn a_missing_sweep_of_a_grid_is_not_taken_for_a_missing_step() {
    let cells = grid(3, 3);
    let entry = |(i, k): (usize, usize)| {
        if k == 0 { (i % 12) as f64 / 11.0 } else { cells[(i / 12, k - 1)] }
    };
    let [missing, x] =
        hold_out(&Table::from_shape_fn((27 * 12, 4), entry), |row| row / 12 % 5 == 1);
    let model = fit(&x, &run(&x, ringing), &Options::default());
    assert!(score(&model, &missing, &run(&missing, ringing)).1 > 0.9);
}

#[test]
fn three_levels_show_a_bowl() {
    let (_, error, coverage) =
        tried(&grid(3, 4), |x| x.iter().map(|u| (20.0 * u - 10.0).powi(2)).sum());
    assert!(error < 0.05 && coverage > 0.9, "{error}, {coverage}");
}

#[test]
fn two_levels_leave_the_centre_open_and_say_so() {
    let (model, ..) = tried(&grid(2, 4), |x| {
        x.iter().zip([0.3, 0.4, 0.6, 0.7]).map(|(u, at)| (u - at).powi(2)).sum::<f64>() + 2.0 * x[0]
    });
    assert_holds(interval_at(&model, &[0.5; 4]), 1.1);
    assert!(warns(&model, "two levels show no curvature"));
}

#[test]
fn one_input_at_a_time_leaves_interactions_open_and_says_so() {
    let steps =
        |(i, k): (usize, usize)| if i / 4 == k { [0.0, 0.25, 0.75, 1.0][i % 4] } else { 0.5 };
    let simulator =
        |x: ArrayView1<f64>| x[0] + x[1] + 0.3 * (x[2] + x[3]) + 5.0 * (x[2] - 0.5) * (x[3] - 0.5);
    let (model, _, coverage) = tried(&Table::from_shape_fn((17, 4), steps), simulator);
    assert!(coverage > 0.9 && warns(&model, "no run moves two inputs"));
    assert!(model.emulators[0].expected_error.unwrap() > 0.2);
    let (own, shared) = (0.09 / 12.0, 25.0 / 144.0);
    let intervals = index_intervals(&model);
    assert_holds(intervals.total[2], (own + shared) / (2.0 / 12.0 + 2.0 * own + shared));
    assert!(intervals.unresolved > 0.3);
}

/// So many simulations, with time as the first column.
fn sweeps(count: usize, steps: usize, others: usize) -> Table {
    let settings = latin(count, others, 3);
    Table::from_shape_fn((count * steps, others + 1), |(i, k)| match k {
        0 => (i % steps) as f64 / (steps - 1) as f64,
        _ => settings[(i / steps, k - 1)],
    })
}

fn ringing(x: ArrayView1<f64>) -> f64 {
    (1.0 + x[1]) * (-2.0 * (0.2 + x[2]) * x[0]).exp() * ((3.0 + 3.0 * x[3]) * x[0] + x[1]).sin()
}

#[test]
fn more_steps_of_a_sweep_do_no_harm() {
    let results = [40, 41, 100, 400].map(|steps| tried(&sweeps(50, steps, 3), ringing));
    for (_, error, coverage) in &results {
        assert!(*coverage > 0.88 && *error < 1.3 * results[0].1, "{error}, {coverage}");
    }
}

#[test]
fn many_sweeps_are_calibrated_by_whole_sweeps() {
    let rough = |x: ArrayView1<f64>| ringing(x) + (x[1] - x[2]).abs().powf(1.5);
    let (x, points) = (sweeps(60, 12, 3), random(400, 4, 99));
    let options = with(|o| {
        (o.fit.solver, o.fit.prediction_neighbours) = (gpemu::fit::Solver::Vecchia, Some(300))
    });
    let (model, truth) = (fit(&x, &run(&x, rough), &options), run(&points, rough));
    let (error, coverage) = score(&model, &points, &truth);
    let expected = model.emulators[0].expected_error.unwrap() / truth.std(0.0);
    assert!(
        coverage > 0.88 && (0.4..2.5).contains(&(expected / error)),
        "{coverage}, {expected}, {error}"
    );
}

fn branin(x: ArrayView1<f64>) -> f64 {
    let (a, b) = (15.0 * x[0] - 5.0, 15.0 * x[1]);
    (b - 5.1 * a * a / (4.0 * PI * PI) + 5.0 * a / PI - 6.0).powi(2)
        + 10.0 * (1.0 - 0.125 / PI) * a.cos()
        + 10.0
}

#[test]
fn a_cluster_of_right_runs_makes_no_fit_worse() {
    let (spread, points) = (latin(40, 2, 1), random(400, 2, 99));
    let cluster = 2e-3 * (random(100, 2, 2) - 0.5) + arr2(&[[0.5428, 0.1517]]);
    for method in [Method::Auto, Method::Ml] {
        let error = |x: &Table| {
            let model = fit(x, &run(x, branin), &with(|o| o.fit.method = method));
            score(&model, &points, &run(&points, branin)).0
        };
        let (before, after) = (error(&spread), error(&stack(&spread, &cluster)));
        assert!(after < 1.2 * before, "{method:?}: {after} for {before}");
    }
}

#[test]
fn nor_does_a_cluster_of_thousands() {
    let simulator = |x: ArrayView1<f64>| (9.0 * x[0] * x[1]).sin() + (x[2] - 0.3).abs().powf(2.5);
    let spread = latin(300, 3, 1);
    let (before, after) = (
        tried(&spread, simulator),
        tried(&stack(&spread, &(0.01 * random(20_000, 3, 2) + 0.4)), simulator),
    );
    assert!(
        after.1 < 1.2 * before.1 && after.2 > 0.88,
        "{} for {}; {}",
        after.1,
        before.1,
        after.2
    );
}

#[test]
fn a_sentinel_or_a_slip_is_set_aside_and_named() {
    for (count, is_sentinel) in [(40, true), (200, false)] {
        let (x, points) = (latin(count, 2, 1), random(400, 2, 99));
        let mut y = run(&x, smooth);
        let largest = (0..count).max_by(|&a, &b| y[(a, 0)].total_cmp(&y[(b, 0)])).unwrap();
        let (row, value) = if is_sentinel { (7, -9999.0) } else { (largest, 0.0) };
        y[(row, 0)] = value;
        let model = fit(&x, &y, &with(|o| o.columns.index_base = 1));
        assert_eq!(outliers(&model), [row]);
        assert!(warns(&model, &format!("row {} ", row + 1)));

        let others = Vec::from_iter((0..count).filter(|&i| i != row));
        let clean =
            fit(&x.select(Axis(0), &others), &y.select(Axis(0), &others), &Options::default());
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let means = |model: &Model| interval(model, &points, &Options::default())[0].clone();
        common::assert_close(&means(&loaded), &means(&clean), 1e-5);
        assert_eq!(loaded.runs.y, y);
        assert_eq!(
            report::describe(&loaded).get_array("outlier_rows").unwrap(),
            arr2(&[[row as f64 + 1.0]])
        );
        let validation = report::leave_one_out(&loaded, &Options::default()).unwrap();
        assert_eq!(validation.get_array("outlier_rows").unwrap(), arr2(&[[row as f64]]));
        assert!(validation.get_array("q2").unwrap()[(0, 0)] > 0.9999);

        let more = random(2, 2, 5);
        assert_eq!(outliers(&keep(&model, &more, &run(&more, smooth)).unwrap()), [row]);
        assert!(outliers(&fit(&x, &y, &with(|o| o.fit.outliers = Outliers::Keep))).is_empty());
    }
}

fn spiked(x: ArrayView1<f64>) -> f64 {
    smooth(x) - 1.5 * (-((x[0] - 0.4).powi(2) + (x[1] - 0.6).powi(2)) / 2e-4).exp()
}

#[test]
fn a_narrow_peak_comes_back_when_more_runs_see_it() {
    let x = stack(&latin(60, 2, 2), &arr2(&[[0.4, 0.6]]));
    let model = fit(&x, &run(&x, spiked), &Options::default());
    assert_eq!(outliers(&model), [60]);
    let near = arr2(&[[0.405, 0.6], [0.4, 0.592], [0.39, 0.607], [0.412, 0.611]]);
    let all = stack(&x, &near);
    let updated =
        model.update(near.view(), run(&near, spiked).view(), &Options::default()).unwrap();
    for model in [updated, fit(&all, &run(&all, spiked), &Options::default())] {
        assert!(outliers(&model).is_empty());
        let peak = gpemu::ndarray::aview1(&[0.4, 0.6]);
        assert!((model.emulators[0].mean(peak) - spiked(peak)).abs() < 0.2);
    }
}

#[test]
fn a_search_checks_a_best_run_that_was_set_aside() {
    let x = stack(&latin(60, 2, 2), &arr2(&[[0.4, 0.6]]));
    let deep = |x: ArrayView1<f64>| {
        smooth(x) - 150.0 * (-((x[0] - 0.4).powi(2) + (x[1] - 0.6).powi(2)) / 2e-5).exp()
    };
    let model = fit(&x, &run(&x, deep), &Options::default());
    assert_eq!(outliers(&model), [60]);
    let options = with(|o| o.suggest.goal = Some(gpemu::analysis::suggest::Goal::Minimum));
    let next = model.suggest(2, &options).unwrap().points;
    assert!((&next.row(0) - &x.row(60)).iter().all(|gap| gap.abs() < 2e-3));
    let first = next.slice(s![..1, ..]).to_owned();
    let updated =
        model.update(first.view(), run(&first, deep).view(), &Options::default()).unwrap();
    assert!(outliers(&updated).is_empty());
}

#[test]
fn clean_runs_with_long_tails_or_steps_all_stay() {
    let simulators: [fn(ArrayView1<f64>) -> f64; 4] = [
        |x| (9.0 * x[0] * x[1]).exp() - 5.0,
        |x| f64::from(x[0] + x[1] > 1.3) + 0.1 * x[0],
        |x| x[1] / (1.02 - x[0]),
        |x| (-30.0 * ((x[0] - 0.5).powi(2) + (x[1] - 0.5).powi(2))).exp() - 0.1,
    ];
    for (simulator, seed) in
        simulators.into_iter().flat_map(|one| (0..6).map(move |seed| (one, seed)))
    {
        assert!(outliers(&tried(&latin(20 + 10 * seed, 2, seed as u64), simulator).0).is_empty());
    }
}

#[test]
fn five_inputs_are_found_among_two_hundred() {
    let simulator =
        |x: ArrayView1<f64>| (3.0 * x[7]).sin() + x[50] * x[120] + (x[121] - x[199]).exp();
    let (_, error, coverage) = tried(&latin(400, 200, 1), simulator);
    assert!(error < 1e-3 && coverage > 0.88, "{error}, {coverage}");
}

#[test]
fn noise_is_not_put_down_to_an_inert_input() {
    for seed in 0..5 {
        let (x, points) = (latin(120, 6, seed), random(100, 6, 99));
        let y = run(&x, smooth) + 0.2 * random(120, 1, seed + 10);
        let mut slopes = vec![0.0; 600];
        let out = Predictions { mean_gradient: Some(&mut slopes), ..Predictions::default() };
        fit(&x, &y, &Options::default()).predict(points.view(), &Options::default(), out).unwrap();
        let size =
            |slopes: &[f64]| (slopes.iter().map(|slope| slope * slope).sum::<f64>() / 100.0).sqrt();
        assert!(slopes[200..].chunks(100).all(|inert| size(inert) < 0.1 * size(&slopes[..100])));
    }
}

#[test]
fn the_error_falls_with_more_runs_of_a_rough_simulator() {
    let simulator = |x: ArrayView1<f64>| smooth(x) + 4.0 * (x[2] + x[3] - 1.4).max(0.0);
    let x = random(1000, 5, 1);
    let errors =
        [300, 600, 1000].map(|count| tried(&x.slice(s![..count, ..]).to_owned(), simulator).1);
    assert!(errors[1] < 1.1 * errors[0] && errors[2] < 1.1 * errors[1], "{errors:?}");
}

#[test]
fn intervals_widen_enough_beyond_the_runs() {
    let x = latin(30, 1, 1) + 1.0;
    let wider = concatenate![Axis(1), x, latin(30, 1, 2)];
    for (x, simulator) in
        [(&x, f64::ln as fn(f64) -> f64), (&x, f64::sqrt), (&wider, f64::ln), (&wider, f64::atan)]
    {
        let model = fit(x, &run(x, |x| simulator(x[0])), &Options::default());
        assert_holds(interval_at(&model, &[5.0, 0.5][..x.ncols()]), simulator(5.0));
    }
}
