//! Designs, suggestions and updates, against fresh fits and brute force.

mod common;

use common::{Table, fit, keep, random, run, smooth, stack, with};
use gpemu::analysis::suggest::Goal;
use gpemu::fit::{Method, NoiseChoice, Solver};
use gpemu::inputs::Distribution;
use gpemu::kernel::Profile;
use gpemu::ndarray::{ArrayView1, ArrayView2, Axis, arr2, concatenate, s};
use gpemu::surrogate::Kind;
use gpemu::{Model, Options};

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

fn law(kind: &str, parameters: &[f64]) -> Distribution {
    Distribution::new(kind, parameters).unwrap()
}

/// Options for a goal over the unit square.
fn aim(goal: Goal, change: impl FnOnce(&mut Options)) -> Options {
    with(|o| {
        o.suggest.goal = Some(goal);
        o.suggest.threshold = (goal == Goal::Threshold).then_some(0.9);
        o.sensitivity.distributions = (0..2).map(|k| (k, law("uniform", &[0.0, 1.0]))).collect();
        change(o);
    })
}

const GOALS: [Goal; 4] = [Goal::Accuracy, Goal::Minimum, Goal::Maximum, Goal::Threshold];

/// Options that hold every hyperparameter of a model of two inputs.
fn held(change: impl FnOnce(&mut Options)) -> Options {
    with(|o| {
        (o.fit.method, o.fit.kernel) = (Method::Ml, Some(Profile::Matern52));
        (o.fit.length_scales, o.fit.variance) = (Some(arr2(&[[0.3, 0.5]])), Some(arr2(&[[2.0]])));
        o.fit.noise = NoiseChoice::None;
        change(o);
    })
}

fn moments(model: &Model, points: &Table) -> (Vec<f64>, Vec<f64>) {
    model.emulators[0].means_and_sds(&Default::default(), points.view(), false).unwrap()
}

fn assert_same(a: &Model, b: &Model) {
    let points = random(50, 2, 99);
    let [a, b] = [a, b].map(|model| <[_; 2]>::from(moments(model, &points)).concat());
    let gap = a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(gap < 1e-8, "{gap}");
}

fn least_distance(points: ArrayView2<f64>) -> f64 {
    let pairs = (0..points.nrows()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let distance = |(i, j)| (&points.row(i) - &points.row(j)).pow2().sum().sqrt();
    pairs.map(distance).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_design_is_latin_seeded_and_spread_out() {
    for (count, inputs) in [(1, 1), (2, 3), (30, 2), (50, 6), (10, 1000), (70_000, 2)] {
        let points = Model::design(count, inputs, &Options::default()).unwrap().points;
        for column in points.columns() {
            let mut cells = column.mapv(|x| (x * count as f64) as usize).to_vec();
            cells.sort_unstable();
            assert!(cells.into_iter().eq(0..count), "{count} by {inputs}");
        }
    }
    let seeded = |seed| Model::design(40, 3, &with(|o| o.seed = seed)).unwrap().points;
    assert!(seeded(1) == seeded(1) && seeded(1) != seeded(2));
    let luckiest =
        (0..100).map(|seed| least_distance(random(40, 3, seed).view())).fold(0.0, f64::max);
    assert!(least_distance(seeded(1).view()) > 1.3 * luckiest);
}

#[test]
fn a_design_follows_distributions_and_crosses_levels() {
    let options = with(|o| {
        o.columns.levels = vec![(1, strings(&["a", "b", "c"])), (2, strings(&["on", "off"]))];
        o.sensitivity.distributions = vec![(0, law("log_uniform", &[1.0, 1e6]))];
    });
    let points = Model::design(36, 3, &options).unwrap().points;
    let (mut decades, mut pairs) = ([0; 6], [0; 6]);
    for x in points.rows() {
        decades[x[0].log10() as usize] += 1;
        pairs[(2.0 * x[1] + x[2]) as usize] += 1;
    }
    assert_eq!(decades, [6; 6]);
    assert!(pairs.iter().all(|count| (5..=7).contains(count)), "{pairs:?}");
}

#[test]
fn a_kept_model_reports_the_likelihood_that_is_worked_out_afresh() {
    let (x, more) = (random(20, 2, 1), random(5, 2, 2));
    for method in [Method::Auto, Method::Ml] {
        let options = with(|o| (o.fit.method, o.fit.kernel) = (method, Some(Profile::Matern32)));
        let model = keep(&fit(&x, &run(&x, smooth), &options), &more, &run(&more, smooth)).unwrap();
        let afresh = model.likelihood(&options).unwrap()[0].0;
        let reported = model.emulators[0].surrogate.heaviest().estimates.minus_two_log_likelihood;
        assert!((afresh - reported).abs() < 1e-4, "{method:?}: {afresh} and {reported}");
    }
}

#[test]
fn keeping_the_hyperparameters_equals_a_fresh_fit_at_them() {
    for (seed, (old, new)) in [(3, 1), (8, 1), (21, 30), (70, 2)].into_iter().enumerate() {
        let (x, wider) = (random(old, 2, seed as u64), 1.5 * random(new, 2, 50) - 0.2);
        let more = stack(&wider, &x.slice(s![..2, ..]).to_owned());
        let (y, more_y) = (run(&x, smooth), run(&more, smooth));
        let noisy_y = &more_y + 0.1 * random(new + 2, 1, 7);
        let (all, variances) = (stack(&x, &more), 0.01 * random(old + new + 2, 1, 8));

        let exact = held(|o| o.fit.trend = (old > 3).then_some(gpemu::fit::Degree::Linear));
        let (kept, fresh) = (
            keep(&fit(&x, &y, &exact), &more, &more_y).unwrap(),
            fit(&all, &stack(&y, &more_y), &exact),
        );
        assert_same(&kept, &fresh);
        let [a, b] = [kept, fresh]
            .map(|m| m.emulators[0].surrogate.heaviest().estimates.minus_two_log_likelihood);
        assert!((a - b).abs() < 1e-6);

        let nugget = held(|o| (o.fit.noise, o.fit.nugget) = (NoiseChoice::Auto, Some(0.01)));
        let kept = keep(&fit(&x, &y, &nugget), &more, &noisy_y).unwrap();
        assert_same(&kept, &fit(&all, &stack(&y, &noisy_y), &nugget));

        let known = |rows: ArrayView2<f64>| {
            held(|o| {
                (o.fit.noise, o.refit) = (NoiseChoice::Auto, false);
                o.fit.noise_variance = Some(rows.to_owned());
            })
        };
        let (before, after) = variances.view().split_at(Axis(0), old);
        let model = fit(&x, &y, &known(before));
        let kept = model.update(more.view(), noisy_y.view(), &known(after)).unwrap();
        assert_same(&kept, &fit(&all, &stack(&y, &noisy_y), &known(variances.view())));
        assert!(keep(&model, &more, &noisy_y).unwrap_err().message.contains("need noise_variance"));
    }
}

#[test]
fn new_runs_are_matched_by_name_and_may_have_new_levels() {
    let describe = |names: &[&str], column, levels: &[&str]| {
        held(|o| {
            o.columns.input_names = Some(strings(names));
            o.columns.levels = vec![(column, strings(levels))];
            o.refit = false;
        })
    };
    let mut x = random(12, 2, 1);
    x.column_mut(1).mapv_inplace(|u| (2.0 * u).floor());
    let (y, more_y) = (run(&x, smooth), arr2(&[[1.0], [2.0]]));
    let model = fit(&x, &y, &describe(&["load", "metal"], 1, &["iron", "tin"]));
    let more = arr2(&[[2.0, f64::NAN, 0.3], [1.0, f64::NAN, 0.6]]);
    let options = describe(&["metal", "note", "load"], 0, &["gold", "iron", "lead"]);
    let updated = model.update(more.view(), more_y.view(), &options).unwrap();
    assert_eq!(updated.runs.inputs[1].levels, ["iron", "tin", "lead"]);
    let all = stack(&x, &arr2(&[[0.3, 2.0], [0.6, 0.0]]));
    assert_eq!(updated.runs.x, all);
    let options = describe(&["load", "metal"], 1, &["iron", "tin", "lead"]);
    let (fresh, points) = (fit(&all, &stack(&y, &more_y), &options), arr2(&[[0.4, 2.0]]));
    assert!((moments(&updated, &points).0[0] - moments(&fresh, &points).0[0]).abs() < 1e-9);
}

#[test]
fn what_old_hyperparameters_cannot_hold_takes_a_refit() {
    let (x, more) = (random(20, 2, 1), random(6, 2, 2));
    let (mut flat_x, y) = (x.clone(), run(&x, smooth));
    flat_x.column_mut(1).fill(0.5);
    let cases = [
        (&x, y.clone(), &x, &y + 0.1 * random(20, 1, 3), "has no noise"),
        (&flat_x, run(&flat_x, smooth), &more, run(&more, smooth), "no length scale"),
        (&x, 0.0 * &y, &more, run(&more, smooth), "no variance"),
    ];
    for (x, y, more, more_y, fault) in cases {
        let model = fit(x, &y, &with(|o| o.fit.method = Method::Ml));
        assert!(keep(&model, more, &more_y).unwrap_err().message.contains(fault), "{fault}");
        let refitted = model.update(more.view(), more_y.view(), &Options::default()).unwrap();
        assert!(moments(&refitted, more).0.iter().zip(&more_y).all(|(m, y)| (m - y).abs() < 0.1));
    }
}

#[test]
fn each_run_of_a_batch_leaves_nearly_the_least_integrated_variance() {
    let (x, candidates) = (random(8, 2, 4), random(25, 2, 5));
    let grid = Table::from_shape_fn((1600, 2), |(i, k)| ([i / 40, i % 40][k] as f64 + 0.5) / 40.0);
    for nugget in [0.0, 0.1] {
        let options = held(|o| (o.fit.noise, o.fit.nugget) = (NoiseChoice::Auto, Some(nugget)));
        let model = |x: &Table| fit(x, &run(x, smooth), &options);
        let left = |x: &Table| moments(&model(x), &grid).1.iter().map(|sd| sd * sd).sum::<f64>();
        let pending = arr2(&[[0.5, 0.5]]);
        let request = aim(Goal::Accuracy, |o| {
            (o.suggest.candidates, o.suggest.pending) =
                (Some(candidates.clone()), Some(pending.clone()));
        });
        let mut made = stack(&x, &pending);
        for row in model(&x).suggest(4, &request).unwrap().rows.unwrap() {
            let after = |row: usize| stack(&made, &candidates.select(Axis(0), &[row]));
            let gain = |row: usize| left(&made) - left(&after(row));
            assert!(gain(row) > 0.93 * (0..25).map(gain).fold(0.0, f64::max), "nugget {nugget}");
            made = after(row);
        }
    }
}

#[test]
fn the_suggested_minimum_has_the_greatest_expected_improvement() {
    for seed in 0..5 {
        let x = random(12, 2, seed);
        let (y, rivals) = (run(&x, smooth), random(5000, 2, 9));
        let (model, best) = (fit(&x, &y, &held(|_| {})), y.fold(f64::INFINITY, |a, &b| a.min(b)));
        let improvements = |points: &Table| {
            let (means, sds) = moments(&model, points);
            let each = means.into_iter().zip(sds).map(|(mean, sd)| {
                let z = (best - mean) / sd;
                let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
                sd * (density + z * law("normal", &[0.0, 1.0]).cdf(z))
            });
            each.fold(0.0, f64::max)
        };
        let point = model.suggest(1, &aim(Goal::Minimum, |_| {})).unwrap().points;
        assert!(improvements(&point) > 0.9999 * improvements(&rivals), "seed {seed}");
    }
}

#[test]
fn runs_pile_up_at_an_optimum_without_a_repeat_or_a_broken_fit() {
    let hill = |x: ArrayView1<f64>| 1e6 - (x[0] - 0.3).powi(2) - (3.0 * (x[1] - 0.6)).sin().powi(2);
    for refit in [true, false] {
        let x = Model::design(12, 2, &Options::default()).unwrap().points;
        let mut model = fit(&x, &run(&x, hill), &Options::default());
        for _ in 0..25 {
            let x = model.suggest(2, &aim(Goal::Maximum, |_| {})).unwrap().points;
            model =
                model.update(x.view(), run(&x, hill).view(), &with(|o| o.refit = refit)).unwrap();
        }
        assert!(least_distance(model.runs.x.view()) > 1e-7);
        assert!(model.runs.y.iter().any(|&y| y > 1e6 - 1e-6), "refit {refit}");
        let points = random(100, 2, 1);
        let (means, truth) = (moments(&model, &points).0, run(&points, hill));
        assert!(means.iter().zip(&truth).all(|(mean, y)| (mean - y).abs() < 0.2), "refit {refit}");
    }
}

#[test]
fn runs_for_a_threshold_lie_along_its_contour() {
    let x = random(25, 2, 1);
    let model = fit(&x, &run(&x, smooth), &Options::default());
    let points = model.suggest(6, &aim(Goal::Threshold, |_| {})).unwrap().points;
    assert!(run(&points, smooth).iter().all(|y| (y - 0.9).abs() < 0.1));
    assert!(least_distance(points.view()) > 0.03);
}

#[test]
fn no_goal_repeats_a_run_unless_there_is_noise() {
    let (x, others) = (random(10, 2, 1), random(4, 2, 2));
    let (y, candidates) = (run(&x, smooth), stack(&stack(&(&x + 1e-12), &others), &others));
    let noisy = held(|o| (o.fit.noise, o.fit.nugget) = (NoiseChoice::Auto, Some(0.1)));
    for goal in GOALS {
        let request = aim(goal, |o| {
            o.suggest.candidates = Some(candidates.clone());
            o.suggest.pending = Some(others.slice(s![..1, ..]).to_owned());
        });
        let model = fit(&x, &y, &held(|_| {}));
        let rows = model.suggest(3, &request).unwrap().rows.unwrap();
        let mut rows: Vec<usize> = rows.iter().map(|row| (row - 10) % 4).collect();
        rows.sort_unstable();
        assert_eq!(rows, [1, 2, 3], "{goal:?}");
        assert!(model.suggest(4, &request).unwrap_err().message.contains("only 3 of"));
        assert_eq!(fit(&x, &y, &noisy).suggest(30, &request).unwrap().points.nrows(), 30);
    }
}

#[test]
fn suggestions_keep_to_levels_and_distributions_whatever_the_units_and_threads() {
    let levels = with(|o| o.columns.levels = vec![(2, strings(&["a", "b", "c"]))]);
    let x = Model::design(24, 3, &levels).unwrap().points;
    let y = run(&x, |x| smooth(x) + [0.0, -0.3, 0.2][x[2] as usize]);
    for goal in GOALS {
        let suggest = |unit: f64, threads| {
            let request = aim(goal, |o| {
                o.threads = Some(threads);
                o.suggest.threshold = o.suggest.threshold.map(|level| level / unit);
                o.sensitivity.distributions = vec![
                    (0, law("triangular", &[0.2 * unit, 0.3 * unit, unit])),
                    (1, law("fixed", &[0.4])),
                ];
            });
            let units = arr2(&[[unit, 1.0, 1.0]]);
            fit(&(&x * &units), &(&y / unit), &levels).suggest(3, &request).unwrap().points / units
        };
        let points = suggest(1.0, 1);
        for x in points.rows() {
            assert!((0.2..=1.0).contains(&x[0]) && x[1] == 0.4 && [0.0, 1.0, 2.0].contains(&x[2]));
        }
        assert!(goal != Goal::Minimum || points[(0, 2)] == 1.0);
        assert_eq!(points, suggest(0.5_f64.powi(30), 2), "{goal:?}");
    }
}

#[test]
fn a_goal_is_about_the_named_output() {
    let x = random(15, 2, 1);
    let y = concatenate![Axis(1), run(&x, |x| x[0] + x[1]), run(&x, |x| -x[0] - x[1])];
    let model = fit(&x, &y, &Options::default());
    for (name, corner) in [("y1", 0.0), ("y2", 1.0)] {
        let request = aim(Goal::Minimum, |o| o.suggest.outputs = Some(strings(&[name])));
        assert_eq!(model.suggest(1, &request).unwrap().points, arr2(&[[corner; 2]]));
    }
    assert!(model.suggest(1, &aim(Goal::Minimum, |_| {})).unwrap_err().message.contains("output"));
    assert_eq!(model.suggest(150, &aim(Goal::Accuracy, |_| {})).unwrap().points.nrows(), 150);
}

#[test]
fn a_model_of_many_runs_suggests_and_updates() {
    let mut x = random(700, 2, 1);
    x.column_mut(0).mapv_inplace(|u| 0.7 * u);
    // Under a smoother kernel, one run beyond the others would leave only rounding to choose by.
    let options =
        with(|o| (o.fit.solver, o.fit.kernel) = (Solver::Vecchia, Some(Profile::Matern32)));
    let model = fit(&x, &run(&x, smooth), &options);
    assert!(matches!(model.emulators[0].surrogate.kind(), Kind::Cells(_)));
    let points = model.suggest(4, &aim(Goal::Accuracy, |_| {})).unwrap().points;
    assert!(
        points.column(0).iter().all(|&x| x > 0.7) && least_distance(points.view()) > 0.1,
        "{points}"
    );
    let updated = keep(&model, &points, &run(&points, smooth)).unwrap();
    let [before, after] = [&model, &updated].map(|model| moments(model, &points).1);
    assert!(before.iter().zip(after).all(|(before, after)| after < 0.5 * before));
    let lowest = model.suggest(1, &aim(Goal::Minimum, |_| {})).unwrap().points;
    assert!(smooth(lowest.row(0)) < -0.6);
}

#[test]
fn a_batch_stays_apart_under_a_very_smooth_model() {
    let (gappy, square) = (arr2(&[[0.0], [0.1], [0.2], [0.3], [1.0]]), random(20, 2, 1));
    let wave = fit(&gappy, &run(&gappy, |x| (3.0 * x[0]).sin()), &Options::default());
    let plane = fit(&square, &run(&square, |x| x[0] + 2.0 * x[1]), &Options::default());
    for (model, goal) in [(wave, Goal::Accuracy), (plane, Goal::Minimum)] {
        let points = model.suggest(3, &with(|o| o.suggest.goal = Some(goal))).unwrap().points;
        assert!(least_distance(points.view()) > 0.05, "{points}");
    }
}
