//! What every pair of a surrogate and a response must do.

mod common;

use common::{
    Table, assert_close, fit, interval, keep, latin, random, run, score, smooth, stack, with,
};
use gpemu::fit::{Method, NoiseChoice, Solver, Transform};
use gpemu::kernel::Profile;
use gpemu::ndarray::{Axis, s};
use gpemu::numeric::exec::Exec;
use gpemu::numeric::matrix::Matrix;
use gpemu::surrogate::Kind;
use gpemu::{Model, Options, Predictions};
use std::sync::LazyLock;

/// Rough enough for errors and variances to stand well above rounding.
fn outputs(x: &Table, noise: f64) -> Table {
    run(x, |x| 50.0 + 10.0 * (smooth(x) + (x[0] - x[1]).abs().powf(1.5)))
        + noise * random(x.nrows(), 1, 9)
}

/// Each kind of model with its name, and whether its runs are noisy.
static MODELS: LazyLock<Vec<(String, Model, bool)>> = LazyLock::new(|| {
    let mut models = Vec::new();
    for (solver, count) in [(Solver::Exact, 40), (Solver::Vecchia, 300)] {
        let plain = [Method::Ml, Method::Auto]
            .into_iter()
            .flat_map(|m| [(m, false, false), (m, true, false)]);
        // The last are on a log scale, with any noise let vary.
        for (method, noisy, is_log) in
            plain.chain([false, true].map(|noisy| (Method::Auto, noisy, true)))
        {
            let options = with(|o| {
                (o.fit.solver, o.fit.method) = (solver, method);
                o.fit.kernel = (method == Method::Ml).then_some(Profile::Matern52);
                o.fit.transform = if is_log { Transform::Log } else { Transform::None };
                o.fit.noise =
                    if is_log && noisy { NoiseChoice::Varying } else { NoiseChoice::Auto };
                if solver == Solver::Vecchia {
                    (o.fit.neighbours, o.fit.prediction_neighbours) = (Some(40), Some(90));
                }
            });
            let x = latin(count, 2, 1);
            let x = if noisy { stack(&x, &x.slice(s![..20, ..]).to_owned()) } else { x };
            let model = fit(&x, &outputs(&x, f64::from(noisy)), &options);
            models.push((
                format!("{solver:?}, {method:?}, noisy {noisy}, log {is_log}"),
                model,
                noisy,
            ));
        }
    }
    for noisy in [false, true] {
        let x = latin(40, 2, 1);
        let x = if noisy { stack(&x, &x.slice(s![..20, ..]).to_owned()) } else { x };
        let model = fit(&x, &outputs(&x, f64::from(noisy)), &with(|o| o.fit.components = Some(1)));
        assert!(model.curves.is_some());
        models.push((format!("a basis, noisy {noisy}"), model, noisy));
    }
    for (noisy, is_log) in [(false, false), (true, false), (false, true)] {
        let (x, noise) = (latin(40, 2, 1), f64::from(noisy));
        let x = if noisy { stack(&x, &x.slice(s![..20, ..]).to_owned()) } else { x };
        let (y, plain) = (
            outputs(&x, noise),
            with(|o| o.fit.transform = if is_log { Transform::Log } else { Transform::None }),
        );
        let mut options = plain.clone();
        let slope = |(i, k): (usize, usize)| {
            let moved = |step| {
                Table::from_shape_fn((1, 2), |(_, j)| x[(i, j)] + if j == k { step } else { 0.0 })
            };
            (outputs(&moved(1e-6), 0.0) - outputs(&moved(-1e-6), 0.0))[(0, 0)] / 2e-6
        };
        options.fit.gradients = Some(Table::from_shape_fn(x.dim(), slope).into());
        let enhanced = fit(&x, &y, &options);
        assert!(matches!(enhanced.emulators[0].surrogate.kind(), Kind::Enhanced(_)));
        models.push((format!("gradients, noisy {noisy}, log {is_log}"), enhanced, noisy));

        // Only under a log are the fine runs among the coarse ones.
        let low = stack(&latin(40, 2, if is_log { 1 } else { 2 }), &latin(30, 2, 3));
        let coarse = 0.8 * outputs(&low, 0.0) + run(&low, |x| (3.0 * x[1]).sin());
        let levels = Table::from_shape_fn((70 + x.nrows(), 1), |(i, _)| f64::from(i >= 70));
        let linked = fit(
            &stack(&low, &x),
            &stack(&coarse, &y),
            &Options { fidelity: Some(levels), ..plain },
        );
        assert!(matches!(linked.emulators[0].surrogate.kind(), Kind::Linked(_)));
        models.push((format!("two levels, noisy {noisy}, log {is_log}"), linked, noisy));
    }
    models
});

fn each(check: impl Fn(&Model, bool)) {
    for (name, model, noisy) in &*MODELS {
        println!("{name}");
        check(model, *noisy);
    }
}

fn latent() -> Options {
    with(|o| o.include_noise = false)
}

#[test]
fn it_predicts_the_simulator_and_passes_through_runs_that_have_no_noise() {
    each(|model, noisy| {
        let points = random(500, 2, 2);
        assert!(score(model, &points, &(outputs(&points, 0.0) + 0.5 * f64::from(noisy))).0 < 0.06);
        let [mean, sd, ..] = interval(model, &model.runs.x, &Options::default());
        for ((mean, sd), y) in mean.iter().zip(sd).zip(&model.runs.y) {
            assert!((mean - y).abs() < 4.0 * sd + 1e-4, "{mean} and {sd} for {y}");
        }
    });
}

#[test]
fn one_point_and_many_points_agree() {
    each(|model, _| {
        let points = random(30, 2, 3);
        let [mean, sd, ..] = interval(model, &points, &Options::default());
        for (i, x) in points.rows().into_iter().enumerate() {
            let alone = interval(model, &x.insert_axis(Axis(0)).to_owned(), &Options::default());
            // Over runs that are not nested, a mean goes through a triangular solve, as an sd does.
            let is_solved = model.fidelity() > 0 && model.emulators[0].quick_mean(x).is_none();
            let tolerance = if is_solved { 1e-8 } else { 1e-12 };
            assert_close(&[model.emulators[0].mean(x), alone[0][0]], &[mean[i]; 2], tolerance);
            assert_close(&[alone[1][0] / sd[i]], &[1.0], 1e-3);
        }
    });
}

#[test]
fn gradients_match_differences() {
    each(|model, _| {
        let points = random(12, 2, 4);
        let (mut of_mean, mut of_sd) = ([0.0; 24], [0.0; 24]);
        let out = Predictions {
            mean_gradient: Some(&mut of_mean),
            sd_gradient: Some(&mut of_sd),
            ..Predictions::default()
        };
        model.predict(points.view(), &Options::default(), out).unwrap();
        for k in 0..2 {
            let [above, below] = [1e-4, -1e-4].map(|step| {
                let mut moved = points.clone();
                moved.column_mut(k).mapv_inplace(|x| x + step);
                interval(model, &moved, &Options::default())
            });
            for (result, slopes) in [of_mean, of_sd].iter().enumerate() {
                let differences =
                    Vec::from_iter((0..12).map(|i| (above[result][i] - below[result][i]) / 2e-4));
                assert_close(&slopes[12 * k..][..12], &differences, 2e-3);
            }
        }
    });
}

#[test]
fn the_noise_is_the_difference_between_a_run_and_the_function() {
    each(|model, noisy| {
        let (points, emulator) = (random(10, 2, 5), &model.emulators[0]);
        let [with, without] =
            [Options::default(), latent()].map(|o| interval(model, &points, &o)[1].clone());
        for (with, without) in with.iter().zip(without).filter(|_| noisy) {
            // Uniform noise of width 1 has an sd of 0.29.
            assert!((0.15..0.5).contains(&(with * with - without * without).sqrt()));
        }
        assert!(if noisy { emulator.noise_sd() > 0.15 } else { emulator.noise_sd() < 0.1 });
    });
}

#[test]
fn conditioning_on_a_run_undoes_leaving_it_out() {
    each(|model, _| {
        let (point, options) = (random(1, 2, 6), Options::default());
        let [mean, sd, ..] = interval(model, &point, &options);
        let more = keep(model, &point, &Table::from_elem((1, 1), mean[0] + sd[0])).unwrap();
        let left_out = more.leave_one_out(&options).unwrap().remove(0);
        let last = model.runs.x.nrows();
        // A run is left out of one cell, and a prediction blends several: they agree to their sd.
        let tolerance =
            if matches!(more.emulators[0].surrogate.kind(), Kind::Cells(_)) { 1.0 } else { 1e-3 };
        assert_close(&[(left_out.mean[last] - mean[0]) / sd[0]], &[0.0], tolerance);
        assert_close(&[left_out.sd[last] / sd[0]], &[1.0], tolerance / 2.0);
        assert!(
            interval(&more, &point, &latent())[1][0] < interval(model, &point, &latent())[1][0]
        );
    });
}

#[test]
fn pending_runs_lower_the_variance_and_leave_the_mean() {
    each(|model, _| {
        let (surrogate, exec, points) =
            (&model.emulators[0].surrogate, Exec::default(), random(3, 2, 7));
        let told = surrogate.with_pending(&exec, points.view()).unwrap();
        let [before, after] =
            [&**surrogate, &*told].map(|one| one.means(&exec, points.view()).unwrap());
        assert_close(&after, &before, 1e-2);
        assert_eq!(told.observed().size(), surrogate.observed().size() + 3);
    });
}

#[test]
fn the_joint_distribution_agrees_with_the_moments_and_with_itself() {
    each(|model, _| {
        let (surrogate, exec, points) =
            (&model.emulators[0].surrogate, Exec::default(), random(9, 2, 8));
        let joint = surrogate.joint(&exec, points.view()).unwrap();
        assert_close(joint.means(), &surrogate.means(&exec, points.view()).unwrap(), 1e-10);
        let (lower, part) =
            (joint.covariance(&exec).unwrap(), joint.between(&exec, 4..9, 1..4).unwrap());
        let size = joint.variances().iter().sum::<f64>();
        let near = |a: f64, b: f64| assert_close(&[a / size], &[b / size], 1e-3);
        (0..9).for_each(|i| near(lower[(i, i)], joint.variances()[i]));
        part.view().indexed_iter().for_each(|((i, j), &value)| near(value, lower[(4 + i, 1 + j)]));
        let weights = Matrix::from_fn(9, 1, |i, _| (i as f64).sin()).unwrap();
        let pairs = (0..9).flat_map(|i| (0..9).map(move |j| (i, j)));
        let sum = pairs
            .map(|(i, j)| weights[(i, 0)] * weights[(j, 0)] * lower[(i.max(j), i.min(j))])
            .sum();
        near(
            surrogate.sum_variances_of_each(&exec, &[(points.view(), &weights)]).unwrap()[0][0],
            sum,
        );

        let mut covariance = [0.0; 81];
        model.covariance(points.view(), &Options::default(), &mut covariance).unwrap();
        let mut paths = vec![0.0; 9 * 4000];
        model.simulate(points.view(), 4000, &Options::default(), &mut paths).unwrap();
        let [mean, sd, ..] = interval(model, &points, &Options::default());
        for i in 0..9 {
            let squares = paths[i..].iter().step_by(9).map(|value| (value - mean[i]).powi(2));
            assert_close(&[covariance[10 * i].sqrt() / sd[i]], &[1.0], 1e-3);
            assert_close(&[(squares.sum::<f64>() / 4000.0).sqrt() / sd[i]], &[1.0], 0.04);
        }
    });
}

#[test]
fn an_expansion_is_the_mean() {
    each(|model, _| {
        let Some(form) = model.emulators[0].expansion().unwrap() else { return };
        let factors = [0, 1].map(|k| form.factors(k, &[[0.3, 0.8][k]]).unwrap());
        let terms = form
            .coefficients()
            .iter()
            .enumerate()
            .map(|(a, c)| c * factors[0][(a, 0)] * factors[1][(a, 0)]);
        let mean = model.emulators[0].mean(gpemu::ndarray::aview1(&[0.3, 0.8]));
        assert_close(&[form.offset() + terms.sum::<f64>()], &[mean], 1e-7);
    });
}

#[test]
fn its_file_predicts_the_same_bits_and_reports_the_same_likelihood() {
    each(|model, _| {
        let (loaded, points) =
            (Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), random(20, 2, 9));
        assert_eq!(interval(&loaded, &points, &latent()), interval(model, &points, &latent()));
        let reported = loaded.emulators[0].surrogate.heaviest().estimates.minus_two_log_likelihood;
        assert_close(&[loaded.likelihood(&latent()).unwrap()[0].0], &[reported], 1e-4);
    });
}
