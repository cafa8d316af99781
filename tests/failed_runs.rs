//! Runs that fail: fits, updates, files, checks, and the chance of failure.

mod common;

use common::{Table, assert_close, fit, interval, keep, latin, random, run, smooth, stack, with};
use gpemu::fit::{Method, Solver};
use gpemu::model::Predictions;
use gpemu::ndarray::{ArrayView1, Axis, arr2, concatenate};
use gpemu::{Model, Options, report};

fn allowed() -> Options {
    with(|o| o.fit.failed_runs = Some(true))
}

fn crashes(x: ArrayView1<f64>) -> bool {
    x[0] + x[1] > 1.35
}

fn crashing(x: ArrayView1<f64>) -> f64 {
    if crashes(x) { f64::NAN } else { smooth(x) }
}

fn chances(model: &Model, points: &Table) -> Vec<f64> {
    let mut all = vec![0.0; points.nrows() * model.emulators.len()];
    let out = Predictions { mean: Some(&mut all), ..Predictions::default() };
    model.predict(points.view(), &with(|o| o.failure_chance = true), out).unwrap();
    all
}

fn means(model: &Model, points: &Table) -> Vec<f64> {
    interval(model, points, &Options::default())[0].clone()
}

#[test]
fn nan_is_an_error_that_names_the_option() {
    let x = latin(30, 2, 1);
    let (y, plain) = (run(&x, crashing), Options::default());
    let model = fit(&x, &run(&x, smooth), &plain);
    let both = concatenate![Axis(1), y, y];
    for refusal in [
        Model::fit(x.view(), y.view(), &plain),
        Model::fit(x.view(), both.view(), &plain),
        model.update(x.view(), y.view(), &plain),
    ] {
        assert!(refusal.unwrap_err().message.contains("failed_runs=1"));
    }
    assert!(model.update(x.view(), y.view(), &allowed()).is_ok());
    let mut y = f64::NAN * y;
    assert!(Model::fit(x.view(), y.view(), &allowed()).unwrap_err().message.contains("every run"));
    y[(3, 0)] = 1.0;
    assert!(Model::fit(x.view(), y.view(), &allowed()).unwrap_err().message.contains("failed"));
}

#[test]
fn each_output_rests_on_the_runs_that_gave_it() {
    let (x, points) = (latin(60, 2, 2), 0.6 * random(50, 2, 3));
    let y = concatenate![Axis(1), run(&x, crashing), run(&x, |x| x[0] * x[1].exp())];
    let cases = [(Method::Auto, Solver::Auto), (Method::Ml, Solver::Auto)];
    for (method, solver) in cases.into_iter().chain([(Method::Auto, Solver::Vecchia)]) {
        let mut options = allowed();
        (options.fit.method, options.fit.solver) = (method, solver);
        let model = fit(&x, &y, &options);
        assert_close(&means(&model, &points), run(&points, smooth).as_slice().unwrap(), 0.01);
        let failed = y.iter().filter(|y| y.is_nan()).count();
        let sizes = model.emulators.iter().map(|one| one.surrogate.observed().size());
        assert!(failed > 5 && sizes.eq([60 - failed, 60]));
        assert_eq!(chances(&model, &arr2(&[[0.95, 0.95]]))[1], 0.0);
        for checks in [report::leave_one_out, report::cross_validate] {
            let checks = checks(&model, &Options::default()).unwrap();
            assert!(checks.get_array("q2").unwrap().iter().all(|&q2| q2 > 0.99));
        }
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(means(&loaded, &points), means(&model, &points));
        assert_eq!(chances(&loaded, &points), chances(&model, &points));
    }
}

#[test]
fn an_output_that_mostly_failed_keeps_its_column_beside_one_of_many_runs() {
    let (x, mut options) = (random(2100, 2, 1), allowed());
    let rare = run(&x, |x| if x[0] < 0.01 { smooth(x) } else { f64::NAN });
    (options.fit.length_scales, options.fit.nugget) = (Some(arr2(&[[0.5, 0.5]])), Some(1e-6));
    (options.fit.neighbours, options.fit.prediction_neighbours) = (Some(20), Some(60));
    let model = fit(&x, &concatenate![Axis(1), rare, run(&x, smooth)], &options);
    let described = report::describe(&model);
    let neighbours = described.get_array("prediction_neighbours").unwrap();
    assert!(neighbours[(0, 0)].is_nan() && neighbours[(0, 1)] == 60.0);
}

#[test]
fn updates_inherit_the_option_and_take_failures_with_or_without_a_refit() {
    let (x, points) = (0.6 * latin(20, 2, 1), 0.6 * random(20, 2, 2));
    let positive = |x: ArrayView1<f64>| (5.0 * crashing(x)).exp();
    for refit in [false, true] {
        let mut model = fit(&x, &run(&x, positive), &allowed());
        for more in [arr2(&[[0.9, 0.9]]), arr2(&[[0.8, 0.9], [0.7, 0.3]]), arr2(&[[0.9, 0.9]])] {
            let options = with(|o| o.refit = refit);
            model = model.update(more.view(), run(&more, positive).view(), &options).unwrap();
            model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        }
        assert_eq!(model.emulators[0].omitted.failed, [20, 21, 23]);
        assert_close(&means(&model, &points), run(&points, positive).as_slice().unwrap(), 0.05);
    }
}

#[test]
fn curves_leave_out_a_run_that_stopped_early() {
    let curve = |x: &Table| {
        Table::from_shape_fn((x.nrows(), 24), |(i, j)| match j > 10 && crashes(x.row(i)) {
            true => f64::NAN,
            false => x[(i, 0)] * (j as f64 / 8.0).sin() + x[(i, 1)].exp() * j as f64 / 24.0,
        })
    };
    let (x, corner) = (latin(40, 2, 1), arr2(&[[0.9, 0.95]]));
    let model = keep(&fit(&x, &curve(&x), &allowed()), &corner, &curve(&corner)).unwrap();
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert!(model.curves.is_some() && model.warnings.is_empty(), "{:?}", model.warnings);
    let checks = report::leave_one_out(&model, &Options::default()).unwrap();
    assert!(checks.get_array("overall_q2").unwrap()[(0, 0)] > 0.999);
    let figure = gpemu::plot::plot(&checks, &Options::default()).unwrap();
    let titles = figure.get_strings("panel_title").unwrap();
    assert!(titles[0].contains("the worst") && !titles.concat().contains("NaN"), "{titles:?}");
    let chances = chances(&model, &corner);
    assert!(chances[10] == 0.0 && chances[11] > 0.9, "{chances:?}");
}

#[test]
fn the_chance_of_failure_finds_an_edge_among_idle_inputs() {
    for (count, inputs, most) in [(40, 2, 0.05), (100, 6, 0.04), (900, 3, 0.015)] {
        let (x, points) = (latin(count, inputs, 4), random(1000, inputs, 5));
        let y = run(&x, |x| if crashes(x) { f64::NAN } else { 1.0 });
        let model = fit(&x, &y, &allowed());
        let each = chances(&model, &points).into_iter().zip(points.rows());
        let brier: f64 = each.map(|(p, x)| (p - f64::from(crashes(x))).powi(2) / 1000.0).sum();
        // The share that fails, given everywhere, scores 0.17.
        assert!(brier < most, "{count} runs: {brier}");
    }
}

#[test]
fn failures_by_chance_give_their_rate_everywhere() {
    for count in [200, 1500] {
        let x = latin(count, 2, 6);
        let y = random(count, 1, 7).mapv(|luck| if luck < 0.15 { f64::NAN } else { 1.0 });
        let found = chances(&fit(&x, &y, &allowed()), &random(200, 2, 8));
        let error = found.iter().map(|p| (p - 0.15).abs()).sum::<f64>() / 200.0;
        assert!(error < 0.05, "{count} runs: {error}");
    }
}

#[test]
fn the_gradient_of_the_chance_matches_central_differences() {
    let x = latin(25, 2, 1);
    let (model, point) = (fit(&x, &run(&x, crashing), &allowed()), arr2(&[[0.7, 0.6]]));
    let mut gradient = [0.0; 2];
    let out = Predictions { mean_gradient: Some(&mut gradient), ..Predictions::default() };
    model.predict(point.view(), &with(|o| o.failure_chance = true), out).unwrap();
    let changes = [[1e-5, 0.0], [0.0, 1e-5]].map(|step| {
        let ends = chances(&model, &stack(&(&point + arr2(&[step])), &(&point - arr2(&[step]))));
        (ends[0] - ends[1]) / 2e-5
    });
    assert!(gradient[0] > 0.1);
    assert_close(&gradient, &changes, 1e-4);
}
