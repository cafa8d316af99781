//! Log scales, the families of models, and noise that varies.

mod common;

use common::{Table, assert_close, fit, interval, keep, latin, random, run, score, smooth, with};
use gpemu::analysis::sensitivity::Route;
use gpemu::fit::{Method, NoiseChoice, Solver, Transform};
use gpemu::inputs::Distribution;
use gpemu::kernel::{Form, Profile};
use gpemu::ndarray::{ArrayView1, arr2};
use gpemu::{ErrorKind, Model, Options, report};
use statrs::distribution::{ContinuousCDF, Normal};

fn normal(table: Table) -> Table {
    table.mapv(|u| Normal::standard().inverse_cdf(u))
}

fn described(model: &Model, name: &str) -> String {
    report::describe(model).get_strings(name).unwrap().join("\n")
}

fn growth(x: ArrayView1<f64>) -> f64 {
    (8.0 * x[0] + 4.0 * x[1] * x[2] - 6.0).exp()
}

fn unit_cube(inputs: usize) -> Options {
    let uniform = |k| (k, Distribution::new("uniform", &[0.0, 1.0]).unwrap());
    with(|o| o.sensitivity.distributions = (0..inputs).map(uniform).collect())
}

#[test]
fn an_output_that_spans_decades_has_a_small_relative_error_and_its_own_indices() {
    let (x, points) = (latin(40, 3, 1), random(400, 3, 2));
    let model = fit(&x, &run(&x, growth), &Options::default());
    assert_eq!(described(&model, "transform"), "log");
    let [mean, _, lower, _] = interval(&model, &points, &Options::default());
    assert!(lower.iter().all(|&end| end > 0.0));
    let ratios = Vec::from_iter(mean.iter().zip(&run(&points, growth)).map(|(mean, y)| mean / y));
    assert_close(&ratios, &[1.0; 400], 5e-4);

    // The output is a product of a function of x1 and one of the rest, whose moments are series.
    let first = |a: f64| a.exp_m1() / a;
    let rest = |a: f64| {
        (0..60)
            .map(|n| (1..=n).map(|i| a / i as f64).product::<f64>() / ((n + 1) as f64).powi(2))
            .sum::<f64>()
    };
    let variance = first(16.0) * rest(8.0) - (first(8.0) * rest(4.0)).powi(2);
    let main = (first(16.0) - first(8.0).powi(2)) * rest(4.0).powi(2) / variance;
    let mut options = unit_cube(3);
    options.sensitivity.intervals = true;
    let found = model.sensitivity(&options).unwrap().outputs.remove(0);
    assert_close(&[found.indices.main[0]], &[main], 3e-3);
    let around = found.intervals.unwrap().main[0];
    assert!((around.lower..around.upper).contains(&main));

    options.sensitivity.route = Route::Exact;
    assert!(model.sensitivity(&options).unwrap_err().message.contains("transform=none"));
    (options.fit.transform, options.fit.kernel_form) = (Transform::None, Some(Form::Product));
    assert!(fit(&x, &run(&x, growth), &options).sensitivity(&options).is_ok());
}

#[test]
fn a_log_never_stands_in_the_way_of_zero() {
    let margin = |x: ArrayView1<f64>| (4.0 * x[0] + x[1]).exp() - 1.0;
    let x = 0.3 + 0.7 * latin(30, 2, 1);
    let model = fit(&x, &run(&x, margin), &Options::default());
    assert_eq!(described(&model, "transform"), "log");
    let below = arr2(&[[-0.1, 0.0]]);
    let refitted = model.update(below.view(), run(&below, margin).view(), &Options::default());
    for updated in [refitted, keep(&model, &below, &run(&below, margin))] {
        assert!(updated.unwrap().emulators[0].mean(below.row(0)) < 0.0);
    }
    let mut options = with(|o| o.suggest.threshold = Some(0.0));
    options.sensitivity.distributions =
        (0..2).map(|k| (k, Distribution::new("uniform", &[-0.3, 1.0]).unwrap())).collect();
    assert!(margin(model.suggest(1, &options).unwrap().points.row(0)).abs() < 3.0);

    let told = with(|o| o.fit.transform = Transform::Log);
    assert_eq!(
        fit(&x, &run(&x, margin), &told).suggest(1, &options).unwrap_err().kind,
        ErrorKind::Option
    );
    let refusal = Model::fit(x.view(), (run(&x, margin) - 10.0).view(), &told).unwrap_err();
    assert!(refusal.message.contains("transform=log needs positive outputs"));
    let textbook = fit(&x, &run(&x, margin), &with(|o| o.fit.method = Method::Ml));
    assert_eq!(described(&textbook, "transform"), "none");
}

#[test]
fn an_input_that_spans_decades_keeps_exact_indices_and_is_sane_below_the_runs() {
    let decades = |mut x: Table| {
        x.column_mut(0).mapv_inplace(|u| 10_f64.powf(4.0 * u - 4.0));
        x
    };
    let (cube, points) = (latin(40, 2, 1), random(400, 2, 2));
    let model = fit(&decades(cube.clone()), &run(&cube, smooth), &Options::default());
    assert!(score(&model, &decades(points.clone()), &run(&points, smooth)).0 < 1e-3);
    assert!(described(&model, "summary").contains("On a log scale: x1"));

    let mut options = unit_cube(2);
    options.sensitivity.distributions[0].1 =
        Distribution::new("log_uniform", &[1e-4, 1.0]).unwrap();
    options.sensitivity.route = Route::Exact;
    let wave = 0.5 - 8_f64.sin() / 16.0 - ((1.0 - 4_f64.cos()) / 4.0).powi(2);
    let indices = model.sensitivity(&options).unwrap().outputs.remove(0).indices;
    assert_close(&[indices.main[0]], &[wave / (wave + 4.0 / 45.0)], 1e-5);
    let [mean, sd, ..] = interval(&model, &arr2(&[[0.0, 0.5], [-1.0, 0.5]]), &Options::default());
    assert!(mean.iter().zip(sd).all(|(mean, sd)| mean.is_finite() && sd.is_finite() && sd > 0.01));
}

#[test]
fn a_quadratic_of_normal_inputs_loses_no_digits() {
    let quadratic = |x: ArrayView1<f64>| 3.0 - (x[0] + x[1]) / 1.4 + 0.2 * (x[0] - x[1]).powi(2);
    let (x, points) = (normal(latin(40, 2, 1)), normal(random(400, 2, 2)));
    let plain = with(|o| (o.fit.method, o.fit.kernel) = (Method::Ml, Some(Profile::Gaussian)));
    let [default, plain] = [Options::default(), plain].map(|options| {
        score(&fit(&x, &run(&x, quadratic), &options), &points, &run(&points, quadratic)).0
    });
    assert!(default <= plain, "{default} against {plain}");
}

#[test]
fn a_ridge_is_fitted_along_its_axis_by_either_solver() {
    let ridge =
        |x: ArrayView1<f64>| (1.0 + 4.0 * x[0] + 3.0 * x[1] - 3.5 * x[2] + 2.0 * x[3]).cos();
    let (x, points) = (latin(150, 4, 1), random(400, 4, 2));
    let error =
        |options| score(&fit(&x, &run(&x, ridge), &options), &points, &run(&points, ridge)).0;
    let product = error(with(|o| o.fit.kernel_form = Some(Form::Product)));
    for solver in [Solver::Exact, Solver::Vecchia] {
        assert!(error(with(|o| o.fit.solver = solver)) < 0.1 * product);
    }
}

fn noise_sds(model: &Model, points: &Table) -> Vec<f64> {
    interval(model, points, &with(|o| o.noise_only = true))[1].clone()
}

fn uneven_noise(x: ArrayView1<f64>) -> f64 {
    0.02 + 0.5 * x[0] * x[0]
}

fn noisy(x: &Table, seed: u64) -> Table {
    run(x, |x| (4.0 * x[0]).sin()) + run(x, uneven_noise) * normal(random(x.nrows(), 1, seed))
}

#[test]
fn noise_that_varies_is_found_with_or_without_repeats() {
    let repeated = Table::from_shape_fn((120, 1), |(i, _)| (i / 10) as f64 / 11.0);
    let ends = arr2(&[[0.0], [1.0]]);
    for (x, seed) in
        [repeated, latin(300, 1, 1)].iter().flat_map(|x| (0..3).map(move |seed| (x, seed)))
    {
        let model = fit(x, &noisy(x, seed), &Options::default());
        assert_eq!(described(&model, "noise"), "varying");
        let sds = noise_sds(&model, &ends);
        assert!((0.01..0.04).contains(&sds[0]) && (0.33..0.8).contains(&sds[1]), "{sds:?}");
        for part in [0.2 * random(1000, 1, 7), 0.8 + 0.2 * random(1000, 1, 7)] {
            let coverage = score(&model, &part, &noisy(&part, 8)).1;
            assert!((0.86..0.998).contains(&coverage), "{coverage}");
        }
    }
}

#[test]
fn even_noise_is_not_taken_to_vary() {
    let varies = |seed: &u64| {
        let x = latin(150, 2, *seed);
        let y = run(&x, smooth) + 0.1 * normal(random(150, 1, seed + 50));
        described(&fit(&x, &y, &Options::default()), "noise") == "varying"
    };
    assert!((0..20).filter(varies).count() <= 1);
}

#[test]
fn varying_noise_reaches_paths_updates_suggestions_and_the_textbook_model() {
    let (x, ends) = (latin(200, 1, 1), arr2(&[[0.05], [0.95]]));
    for method in [Method::Auto, Method::Reml] {
        let model = fit(
            &x,
            &noisy(&x, 3),
            &with(|o| (o.fit.method, o.fit.noise) = (method, NoiseChoice::Varying)),
        );
        let mut paths = vec![0.0; 4000];
        model.simulate(ends.view(), 2000, &Options::default(), &mut paths).unwrap();
        let spread =
            Table::from_shape_vec((2000, 2), paths).unwrap().std_axis(gpemu::ndarray::Axis(0), 1.0);
        assert!(spread[1] > 8.0 * spread[0]);

        let more = random(5, 1, 4);
        let kept = keep(&model, &more, &noisy(&more, 5)).unwrap();
        assert_close(&noise_sds(&kept, &ends), &noise_sds(&model, &ends), 1e-12);
        let refitted =
            model.update(more.view(), noisy(&more, 5).view(), &Options::default()).unwrap();
        assert_close(&noise_sds(&refitted, &ends), &noise_sds(&model, &ends), 0.06);

        // The function is known least well where the runs are noisiest.
        let next = model.suggest(10, &Options::default()).unwrap().points;
        assert!(next.iter().filter(|&&x| x > 0.5).count() > 5, "{next}");
    }
}

#[test]
fn a_summary_leads_with_an_error_near_the_true_one() {
    let simulator = |x: ArrayView1<f64>| smooth(x) + (x[0] - x[1]).abs();
    let (x, points) = (latin(60, 2, 1), random(1000, 2, 2));
    let (model, truth) =
        (fit(&x, &run(&x, simulator), &Options::default()), run(&points, simulator));
    let ratio = model.emulators[0].expected_error.unwrap()
        / truth.std(0.0)
        / score(&model, &points, &truth).0;
    assert!((0.5..2.0).contains(&ratio), "{ratio}");
    assert!(
        described(&model, "summary")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("y: expect errors of about")
    );
}
