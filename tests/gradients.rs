//! Runs with gradients, against simulators whose answers are known.

mod common;

use common::{Table, assert_close, fit, interval, latin, random, run, score, warns, with};
use gpemu::fit::{Method, Transform};
use gpemu::gp::Variance;
use gpemu::gp::derivatives::{Coordinate, Observations, SMOOTH};
use gpemu::kernel::{Form, Profile};
use gpemu::ndarray::{ArrayView1, Axis, arr2, concatenate, s};
use gpemu::numeric::exec::Exec;
use gpemu::surrogate::{Kind, Surrogate};
use gpemu::{Model, Options, Predictions};
use std::sync::LazyLock;

fn simulator(x: ArrayView1<f64>) -> f64 {
    4.0 + (4.0 * x[0]).sin() * (1.0 + x[1]) + (3.0 * x[1] + 2.0 * x[2]).cos()
}

fn slopes(x: &Table) -> Table {
    Table::from_shape_fn(x.dim(), |(i, k)| {
        let (a, b, turn) = (4.0 * x[(i, 0)], x[(i, 1)], (3.0 * x[(i, 1)] + 2.0 * x[(i, 2)]).sin());
        [4.0 * a.cos() * (1.0 + b), a.sin() - 3.0 * turn, -2.0 * turn][k]
    })
}

fn given(gradients: Table) -> Options {
    with(|o| o.fit.gradients = Some(gradients.into()))
}

fn scores(model: &Model) -> (f64, f64) {
    let points = random(300, 3, 99);
    score(model, &points, &run(&points, simulator))
}

static X: LazyLock<Table> = LazyLock::new(|| latin(18, 3, 1));
static MODEL: LazyLock<Model> = LazyLock::new(|| with_slopes(|_| {}));
static ALONE: LazyLock<f64> =
    LazyLock::new(|| scores(&fit(&X, &run(&X, simulator), &Options::default())).0);

fn with_slopes(spoil: impl FnOnce(&mut Table)) -> Model {
    let mut gradients = slopes(&X);
    spoil(&mut gradients);
    fit(&X, &run(&X, simulator), &given(gradients))
}

#[test]
fn gradients_cut_the_error_and_are_passed_through_under_any_transform() {
    let mut logs = given(slopes(&X));
    logs.fit.transform = Transform::Log;
    for model in [&*MODEL, &fit(&X, &run(&X, simulator), &logs)] {
        let (error, coverage) = scores(model);
        assert!(error < 0.5 * *ALONE && coverage > 0.85, "{error}, {coverage}");
        let mut own = vec![0.0; X.len()];
        let out = Predictions { mean_gradient: Some(&mut own), ..Predictions::default() };
        model.predict(X.view(), &Options::default(), out).unwrap();
        assert_close(&own, &Vec::from_iter(slopes(&X).t().iter().copied()), 0.05);
    }
    assert!(MODEL.warnings.is_empty() && scores(&MODEL).0 < 0.1 * *ALONE);
}

#[test]
fn the_slopes_of_the_likelihood_match_its_differences() {
    let Kind::Enhanced(enhanced) = MODEL.emulators[0].surrogate.kind() else { panic!() };
    let (mut process, exec) = (enhanced.members().remove(0).0, Exec::default());
    let mut gradients = enhanced.derivatives.at_sites.clone();
    gradients.slice_mut(s![..;3, 1]).fill(f64::NAN);
    let all = Observations::new(enhanced.observed(), gradients.view(), &process.part().factors, 12)
        .unwrap();
    for (profile, form) in
        SMOOTH.into_iter().flat_map(|one| [(one, Form::Product), (one, Form::Radial)])
    {
        let part = &mut process.hyper.kernel.parts[0];
        (part.profile, part.form) = (profile, form);
        let of_input = |m| [Coordinate::Length(m), Coordinate::Share(m), Coordinate::Noise(m)];
        let along = Vec::from_iter((0..3).flat_map(of_input).chain([Coordinate::Nugget]));
        along.iter().enumerate().for_each(|(c, &one)| process.set(one, -0.3 * c as f64));
        let at = |process: &_| all.evaluate(&exec, process, Variance::Profiled).unwrap().unwrap();
        let found =
            all.slopes(&exec, (&process, Variance::Profiled), at(&process), &along).unwrap();
        let difference = |&one: &Coordinate| {
            let [up, down] = [1e-5, -1e-5].map(|step| {
                let mut moved = process.clone();
                moved.set(one, process.get(one) + step);
                at(&moved).profiled.value
            });
            (up - down) / 2e-5
        };
        assert_close(&found.gradient, &Vec::from_iter(along.iter().map(difference)), 1e-5);
    }
}

#[test]
fn a_run_is_left_out_with_its_gradient() {
    let held = |rows: &Table| {
        let mut options = given(slopes(rows));
        (options.fit.method, options.fit.kernel) = (Method::Ml, Some(Profile::Matern52));
        (options.fit.length_scales, options.refit) = (Some(arr2(&[[0.5, 0.7, 0.9]])), false);
        options
    };
    let (first, last) = (X.slice(s![..17, ..]).to_owned(), X.slice(s![17.., ..]).to_owned());
    let fewer = fit(&first, &run(&first, simulator), &held(&first));
    let all = fewer.update(last.view(), run(&last, simulator).view(), &held(&last)).unwrap();
    let (left_out, [mean, sd, ..]) =
        (all.leave_one_out(&held(&X)).unwrap().remove(0), interval(&fewer, &last, &held(&X)));
    assert_close(&[left_out.mean[17], left_out.sd[17]], &[mean[0], sd[0]], 1e-6);
}

#[test]
fn other_units_give_the_same_model() {
    let units = arr2(&[[1e3, -1e-4, 1.0]]);
    let model =
        fit(&(&*X * &units), &(1e5 * run(&X, simulator)), &given(1e5 * slopes(&X) / &units));
    let points = random(300, 3, 99);
    assert!(
        score(&model, &(&points * &units), &(1e5 * run(&points, simulator))).0
            < 2.0 * scores(&MODEL).0
    );
}

#[test]
fn some_may_be_missing_or_noisy() {
    let sparse = with_slopes(|all| all.iter_mut().step_by(2).for_each(|own| *own = f64::NAN));
    let noisy = with_slopes(|all| *all += &(random(18, 3, 5) * 0.3 - 0.15));
    for (error, coverage) in [&sparse, &noisy].map(scores) {
        assert!(error < 0.5 * *ALONE && coverage > 0.8, "{error}, {coverage}");
    }
    assert_eq!(scores(&with_slopes(|all| all.fill(f64::NAN))).0, *ALONE);
}

#[test]
fn a_wrong_sign_or_unit_is_named_and_does_no_harm() {
    for (factor, fault) in [
        (-1.0, "'x2' (the wrong sign"),
        (57.3, "'x2' (about"),
        (1e-3, "'x2' (about"),
        (0.0, "'x2' (about 0 "),
    ] {
        let model = with_slopes(|all| all.column_mut(1).mapv_inplace(|own| factor * own));
        assert!(warns(&model, fault) && !warns(&model, "'x1'"), "{:?}", model.warnings);
        assert!(scores(&model).0 < 0.5 * *ALONE);
    }
    let negated = with_slopes(|all| *all *= -1.0);
    assert!(
        warns(&negated, "wrong sign") && scores(&negated).0 <= *ALONE,
        "{:?}",
        negated.warnings
    );
    let one_run = with_slopes(|all| all.row_mut(7).mapv_inplace(|own| -own));
    assert!(
        warns(&one_run, "gradients in row 7,") && scores(&one_run).0 < 0.1 * *ALONE,
        "{:?}",
        one_run.warnings
    );
}

#[test]
fn gradients_in_the_wrong_columns_are_left_out() {
    let x = latin(40, 3, 2);
    let (y, turned) = (run(&x, simulator), slopes(&x).select(Axis(1), &[1, 2, 0]));
    let (model, alone) = (fit(&x, &y, &given(turned)), fit(&x, &y, &Options::default()));
    assert!(
        warns(&model, "gradients") && scores(&model).0 <= scores(&alone).0,
        "{:?}",
        model.warnings
    );
}

#[test]
fn several_outputs_take_theirs_side_by_side_or_in_turn() {
    let (y, all) = (run(&X, simulator), slopes(&X));
    let both = concatenate![Axis(1), y, -2.0 * &y];
    let [beside, under] =
        [1, 0].map(|axis| fit(&X, &both, &given(concatenate![Axis(axis), all, -2.0 * &all])));
    assert_eq!(beside.to_bytes().unwrap(), under.to_bytes().unwrap());
    let point = X.row(0).mapv(|x| 0.9 * x);
    assert_close(
        &[beside.emulators[1].mean(point.view())],
        &[-2.0 * simulator(point.view())],
        0.01,
    );
}

#[test]
fn updates_folds_and_files_keep_the_gradients() {
    let (loaded, more) = (Model::from_bytes(&MODEL.to_bytes().unwrap()).unwrap(), latin(12, 3, 2));
    for refit in [false, true] {
        let options = Options { refit, ..given(slopes(&more)) };
        let [with, without] = [options, with(|o| o.refit = refit)].map(|options| {
            loaded.update(more.view(), run(&more, simulator).view(), &options).unwrap()
        });
        assert!(scores(&with).0 < scores(&without).0 && scores(&without).0 < scores(&MODEL).0);
    }
    let folds = MODEL.cross_validate(&with(|o| o.folds = Some(6))).unwrap();
    assert!(folds.outputs[0].rmse() < 0.5 * *ALONE * run(&X, simulator).std(0.0));
}

#[test]
fn bad_gradients_are_refused() {
    let refusal =
        |options| Model::fit(X.view(), run(&X, simulator).view(), &options).unwrap_err().message;
    assert!(refusal(given(slopes(&X).reversed_axes())).contains("a row for each of the 18 runs"));
    assert!(refusal(given(slopes(&X) / 0.0)).contains("row 0, column 0 of gradients is infinite"));
    let mut rough = given(slopes(&X));
    rough.fit.kernel = Some(Profile::Exponential);
    assert!(refusal(rough).contains("too rough"));
}

#[test]
fn a_search_of_a_long_tail_keeps_the_gradients_in_their_units() {
    let tailed = |x: ArrayView1<f64>| (6.0 * (&x - 0.3).powi(2).sum()).exp() - 2.0;
    let told = |x: &Table| given((run(x, tailed) + 2.0) * 12.0 * (x - 0.3));
    let goal = with(|o| o.suggest.goal = Some(gpemu::analysis::suggest::Goal::Minimum));
    let x = latin(14, 2, 4);
    let mut model = fit(&x, &run(&x, tailed), &told(&x));
    for _ in 0..8 {
        let x = model.suggest(1, &goal).unwrap().points;
        model = model.update(x.view(), run(&x, tailed).view(), &told(&x)).unwrap();
    }
    assert!(model.runs.y.iter().any(|&y| y < -0.99), "{}", model.runs.y);
}

#[test]
fn intervals_hold_beyond_the_runs() {
    let mut points = random(200, 3, 8);
    points.column_mut(0).mapv_inplace(|x| 1.0 + 0.5 * x);
    // A bend that starts past the last run, which neither values nor gradients can show.
    let truth = run(&points, |x| simulator(x) + 0.3 * (x[0] - 1.0).powi(2));
    assert!(MODEL.emulators[0].surrogate.unseen().is_some());
    assert!(score(&MODEL, &points, &truth).1 > 0.88);
}
