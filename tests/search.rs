//! Whole searches on problems with known answers: local minima, bounds, crashes and fronts.

mod common;

use common::{Table, fit, latin, random, run, smooth, with};
use gpemu::analysis::suggest::{Goal, Outlook};
use gpemu::fit::{Method, NoiseChoice};
use gpemu::inputs::Distribution;
use gpemu::kernel::Profile;
use gpemu::ndarray::{ArrayView1, Axis, arr2, concatenate, s};
use gpemu::{Model, Options, plot, report};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;
use std::f64::consts::{PI, TAU};
use std::sync::{Arc, Mutex};

const INF: f64 = f64::INFINITY;

/// Options for a goal over the unit cube.
fn aim(goal: Goal, inputs: usize, change: impl FnOnce(&mut Options)) -> Options {
    let unit = Distribution::new("uniform", &[0.0, 1.0]).unwrap();
    with(|o| {
        o.suggest.goal = Some(goal);
        o.sensitivity.distributions = (0..inputs).map(|k| (k, unit.clone())).collect();
        change(o);
    })
}

fn runs<const N: usize>(x: &Table, simulator: impl Fn(ArrayView1<f64>) -> [f64; N]) -> Table {
    arr2(&Vec::from_iter(x.outer_iter().map(simulator)))
}

/// The model after `rounds` batches, or as soon as it `is_done`.
fn search(
    x: Table,
    mut simulator: impl FnMut(&Table) -> Table,
    (options, rounds, batch): (&Options, usize, usize),
    is_done: impl Fn(&Model) -> bool,
) -> Model {
    let mut model = fit(&x, &simulator(&x), &with(|o| o.fit.failed_runs = Some(true)));
    for _ in 0..rounds {
        let x = model.suggest(batch, options).unwrap().points;
        model = model.update(x.view(), simulator(&x).view(), &Options::default()).unwrap();
        if is_done(&model) {
            break;
        }
    }
    model
}

fn outlook(model: &Model, count: usize, options: &Options) -> Outlook {
    model.suggest(count, options).unwrap().outlook.unwrap()
}

/// The least first output among the runs whose others are 0 or less.
fn least(model: &Model) -> f64 {
    let feasible = model.runs.y.outer_iter().filter(|y| y.iter().skip(1).all(|&y| y <= 0.0));
    feasible.map(|y| y[0]).fold(INF, f64::min)
}

/// Asserts that a search of two inputs from 10 runs gets under `target` within `rounds` more.
#[track_caller]
fn assert_reaches<const N: usize>(
    simulator: impl Fn(ArrayView1<f64>) -> [f64; N],
    target: f64,
    rounds: usize,
) {
    let bounds =
        Table::from_shape_fn((N, 2), |(j, end)| [-INF, if j > 0 { 0.0 } else { INF }][end]);
    let options = aim(Goal::Minimum, 2, |o| o.suggest.output_bounds = Some(bounds));
    for seed in 1..=2 {
        let (start, plan) = (latin(10, 2, seed), (&options, rounds, 1));
        let model = search(start, |x| runs(x, &simulator), plan, |model| least(model) < target);
        assert!(least(&model) < target, "seed {seed}: {}", least(&model));
        let best = outlook(&model, 0, &options).record.best_rows;
        assert_eq!(Vec::from_iter(model.runs.values(0, &best)), [least(&model)]);
    }
}

#[test]
fn a_noisy_search_from_three_misleading_runs_finds_forresters_minimum() {
    let options = aim(Goal::Minimum, 1, |_| {});
    for seed in 0..3 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut noisy = |x: f64| {
            (6.0 * x - 2.0).powi(2) * (12.0 * x - 4.0).sin()
                + 0.1 * random.sample::<f64, _>(StandardNormal)
        };
        let start = arr2(&[[0.0], [0.5], [1.0]]);
        let model = search(start, |x| x.mapv(&mut noisy), (&options, 40, 1), |_| false);
        let mean = model.emulators[0].mean(gpemu::ndarray::aview1(&[0.757]));
        assert!((mean + 6.02).abs() < 0.15, "seed {seed}: {mean}");
    }
}

#[test]
fn a_search_leaves_a_wide_well_for_a_narrow_deep_one() {
    let well = |x: ArrayView1<f64>, [a, b]: [f64; 2], width: f64| {
        (-0.5 * ((x[0] - a).hypot(x[1] - b) / width).powi(2)).exp()
    };
    assert_reaches(|x| [-well(x, [0.3, 0.3], 0.25) - 2.0 * well(x, [0.83, 0.78], 0.04)], -2.0, 150);
}

#[test]
fn a_heavy_tail_does_not_blind_a_search() {
    let goldstein_price = |x: ArrayView1<f64>| {
        let (a, b) = (4.0 * x[0] - 2.0, 4.0 * x[1] - 2.0);
        let first = 19.0 - 14.0 * a + 3.0 * a * a - 14.0 * b + 6.0 * a * b + 3.0 * b * b;
        let second = 18.0 - 32.0 * a + 12.0 * a * a + 48.0 * b - 36.0 * a * b + 27.0 * b * b;
        (1.0 + (a + b + 1.0).powi(2) * first) * (30.0 + (2.0 * a - 3.0 * b).powi(2) * second)
    };
    assert_reaches(|x| [goldstein_price(x)], 3.05, 60);
    // With no log to be had, as the values have both signs.
    assert_reaches(|x| [goldstein_price(x) - 1000.0], -996.95, 60);
}

#[test]
fn a_penalty_does_not_blind_a_search() {
    let bowl = |x: ArrayView1<f64>| (x[0] - 0.6).powi(2) + (x[1] - 0.55).powi(2);
    for penalty in [|_| 99.0, |excess: f64| 1e6 * (1.0 + excess)] {
        let penalised = |x: ArrayView1<f64>| match x[0] + x[1] - 1.3 {
            excess if excess > 0.0 => [penalty(excess)],
            _ => [bowl(x)],
        };
        assert_reaches(penalised, 1e-4, 30);
    }
}

fn gramacy(x: ArrayView1<f64>) -> [f64; 3] {
    let (a, b) = (x[0], x[1]);
    [a + b, 1.5 - a - 2.0 * b - 0.5 * (TAU * (a * a - 2.0 * b)).sin(), a * a + b * b - 1.5]
}

#[test]
fn bounds_on_outputs_lead_to_the_known_optima() {
    let g24 = |x: ArrayView1<f64>| {
        let (a, b) = (3.0 * x[0], 4.0 * x[1]);
        let second = b - 36.0 + a * (96.0 + a * (-88.0 + a * (32.0 - 4.0 * a)));
        [-a - b, b - 2.0 - 2.0 * (a * (a - 2.0)).powi(2), second]
    };
    assert_reaches(g24, -5.5080 * 0.999, 15);
    assert_reaches(gramacy, 0.5998 * 1.001, 40);
}

#[test]
fn a_search_finds_a_feasible_run_when_a_positive_margin_hides_it() {
    let island =
        |x: ArrayView1<f64>| [x[0], (12.0 * (x[0] - 0.8).hypot(x[1] - 0.7).powi(2)).exp() - 1.03];
    let x = latin(10, 2, 1);
    assert!(runs(&x, island).column(1).iter().all(|&margin| margin > 0.0));
    assert_reaches(island, 0.8 - (1.03_f64.ln() / 12.0).sqrt() + 2e-3, 45);
}

fn crashing(x: ArrayView1<f64>) -> f64 {
    let bowl =
        (x[0] - 0.65).powi(2) + (4.0 * (x[1] - 0.65)).sin().powi(2) + 0.1 * (x[1] - 0.65).powi(2);
    if x[0] + x[1] > 1.37 { f64::NAN } else { bowl }
}

#[test]
fn few_suggestions_crash_beside_the_optimum() {
    // The second is least along the edge, at (0.685, 0.685).
    let beyond =
        |x: ArrayView1<f64>| crashing(x) * 0.0 + (x[0] - 0.8).powi(2) + (x[1] - 0.8).powi(2);
    for (simulator, target) in [crashing, beyond].into_iter().zip([1e-5, 0.033]) {
        let plan = (&aim(Goal::Minimum, 2, |_| {}), 30, 1);
        let model = search(latin(10, 2, 1), |x| run(x, simulator), plan, |_| false);
        let crashes = model.runs.failed([0]).iter().filter(|&&row| row >= 10).count();
        assert!(crashes < 8 && least(&model) < target, "{crashes} crashes, and {}", least(&model));
    }
}

#[test]
fn every_goal_keeps_away_from_failures_in_its_own_outputs() {
    let x = latin(30, 2, 3);
    let y = runs(&x, |x| [crashing(x) * 0.0 + smooth(x), smooth(x)]);
    let model = fit(&x, &y, &with(|o| o.fit.failed_runs = Some(true)));
    for goal in [Goal::Accuracy, Goal::Threshold, Goal::Probability, Goal::Maximum] {
        let crashes = |name: &str| {
            let options = aim(goal, 2, |o| {
                o.suggest.outputs = Some(vec![name.into()]);
                o.suggest.threshold =
                    matches!(goal, Goal::Threshold | Goal::Probability).then_some(0.7);
            });
            let points = model.suggest(20, &options).unwrap().points;
            points.outer_iter().filter(|&x| crashing(x).is_nan()).count()
        };
        // The maximum itself lies where runs crash.
        let most = if goal == Goal::Maximum { 4 } else { 2 };
        assert!(crashes("y1") <= most, "{goal:?}: {}", crashes("y1"));
        assert!(goal == Goal::Maximum || crashes("y2") > 2, "{goal:?}");
    }
}

/// The area that some points dominate, under a reference point.
fn area(points: impl IntoIterator<Item = [f64; 2]>, [right, mut top]: [f64; 2]) -> f64 {
    let (mut points, mut sum) = (Vec::from_iter(points), 0.0);
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    for [a, b] in points {
        sum += (right - a).max(0.0) * (top - b).max(0.0);
        top = top.min(b);
    }
    sum
}

fn branin_currin(x: ArrayView1<f64>) -> [f64; 3] {
    let (a, b, u) = (15.0 * x[0] - 5.0, 15.0 * x[1], x[0]);
    let valley = b - 5.1 / (4.0 * PI * PI) * a * a + 5.0 / PI * a - 6.0;
    let ratio = (60.0 + u * (2092.0 + u * (1900.0 + 2300.0 * u)))
        / (20.0 + u * (4.0 + u * (500.0 + 100.0 * u)));
    let branin = valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * a.cos() + 10.0;
    [branin, (1.0 - (-0.5 / x[1]).exp()) * ratio, (a - 2.5).powi(2) + (b - 7.5).powi(2) - 50.0]
}

#[test]
fn the_front_of_branin_currin_is_found_with_or_without_a_bound_and_in_batches() {
    for (reference, disc, best, batch) in
        [([18.0, 6.0], INF, 59.3601, 1), ([80.0, 12.0], 0.0, 608.4004, 5)]
    {
        let options = aim(Goal::Pareto, 2, |o| {
            o.suggest.directions = Some(arr2(&[[-1.0, -1.0, 0.0]]));
            o.suggest.output_bounds =
                Some(arr2(&[[-INF, reference[0]], [-INF, reference[1]], [-INF, disc]]));
        });
        let plan = (&options, 30 / batch, batch);
        let model = search(latin(10, 2, 1), |x| runs(x, branin_currin), plan, |_| false);
        let (y, front) = (&model.runs.y, outlook(&model, 0, &options).record.best_rows);
        let pair = |row: usize| [y[(row, 0)], y[(row, 1)]];
        let found = area(front.iter().map(|&row| pair(row)), reference);
        let all = area((0..40).filter(|&row| y[(row, 2)] <= disc).map(pair), reference);
        assert!(found == all && found > 0.95 * best, "{found} of {best}");
        assert!(
            front.windows(2).all(|w| y[(w[0], 0)] < y[(w[1], 0)] && y[(w[0], 1)] > y[(w[1], 1)])
        );
    }
}

#[test]
fn the_expected_gain_in_hypervolume_matches_simulation() {
    let x = latin(12, 2, 2);
    let y = runs(&x, |x| {
        [(5.0 * x[0]).sin() + x[1], (4.0 * x[1]).cos() - x[0], (6.0 * x[0] * x[1]).sin()]
    });
    let textbook = with(|o| {
        (o.fit.method, o.fit.kernel, o.fit.noise) =
            (Method::Ml, Some(Profile::Matern32), NoiseChoice::None)
    });
    let model = fit(&x, &y, &textbook);
    let options = aim(Goal::Pareto, 2, |o| {
        o.suggest.directions = Some(arr2(&[[-1.0, 1.0, 0.0]]));
        o.suggest.output_bounds = Some(arr2(&[[-INF, 2.0], [-2.0, INF], [0.1, INF]]));
    });
    let found = model.suggest(1, &options).unwrap();
    let moments = model.means_and_sds(&Default::default(), found.points.view(), false).unwrap();
    let old = Vec::from_iter(y.outer_iter().filter(|y| y[2] >= 0.1).map(|y| [y[0], -y[1]]));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let gain = |_| {
        let [a, b, c] = [0, 1, 2]
            .map(|j| moments[j].0[0] + moments[j].1[0] * random.sample::<f64, _>(StandardNormal));
        let new = (c >= 0.1).then_some([a, -b]);
        area(old.iter().copied().chain(new), [2.0; 2]) - area(old.clone(), [2.0; 2])
    };
    let (simulated, own) = ((0..200_000).map(gain).sum::<f64>() / 2e5, found.outlook.unwrap().gain);
    assert!((own / simulated - 1.0).abs() < 0.02, "{own} and {simulated}");
}

#[test]
fn four_noisy_objectives_get_distinct_runs_near_their_front() {
    let corners = [[0.3, 0.3], [0.3, 0.7], [0.7, 0.3], [0.7, 0.7]];
    let x = latin(30, 2, 1);
    let y = runs(&x, |x| corners.map(|[a, b]| (x[0] - a).powi(2) + (x[1] - b).powi(2)))
        + 0.02 * random(30, 4, 2);
    let model = fit(&x, &y, &with(|o| o.fit.noise = NoiseChoice::Estimate));
    let mut options = aim(Goal::Pareto, 2, |o| o.suggest.directions = Some(arr2(&[[-1.0; 4]])));
    let first = model.suggest(4, &options).unwrap().points;
    assert!(first.iter().all(|x| (0.24..0.76).contains(x)), "{first}");
    options.suggest.pending = Some(first.clone());
    let next = model.suggest(1, &options).unwrap().points;
    assert!((&first - &next).pow2().sum_axis(Axis(1)).iter().all(|&square| square > 1e-3));
}

#[test]
fn a_search_goes_by_the_noise_where_it_runs() {
    // The two wells are alike, and a run in the quiet one tells far more.
    for side in [0.0, 1.0] {
        let x = Table::from_shape_fn((160, 1), |(i, _)| (i / 8) as f64 / 19.0);
        let sds = x.mapv(|x| 0.01 + 0.6 * (x - side).powi(4).sqrt());
        let mut luck = random(160, 1, 3) - 0.5;
        for mut site in luck.exact_chunks_mut((8, 1)) {
            site -= site.mean().unwrap();
        }
        let y = x.mapv(|x| (2.0 * TAU * x).cos()) + 3.5 * luck * sds;
        let model = fit(&x, &y, &with(|o| o.fit.noise = NoiseChoice::Varying));
        let gain_at = |x: f64| {
            let options = aim(Goal::Minimum, 1, |o| o.suggest.candidates = Some(arr2(&[[x]])));
            let (point, surrogate) = (arr2(&[[x]]), &model.emulators[0].surrogate);
            let sd = model.emulators[0]
                .means_and_sds(&Default::default(), point.view(), false)
                .unwrap()
                .1[0];
            let noise = model.emulators[0].response.scale * surrogate.noise_at(point.row(0)).sqrt();
            (outlook(&model, 1, &options).gain, 1.0 - noise / noise.hypot(sd))
        };
        // Beyond the best run by many sds, the gain is the lead times the share that is resolved.
        let best =
            model.runs.sites.outer_iter().map(|x| model.emulators[0].mean(x)).fold(INF, f64::min);
        let quiet = 0.25 + 0.5 * side;
        let (gain, resolved) = gain_at(quiet);
        let lead = best - model.emulators[0].mean(gpemu::ndarray::aview1(&[quiet]));
        assert!(lead > 0.0 && gain > 0.9 * lead * resolved, "{gain}, {lead}, {resolved}");
    }
}

#[test]
fn known_noise_makes_the_best_run_that_of_the_best_mean() {
    let x = Table::from_shape_fn((41, 1), |(i, _)| i as f64 / 40.0);
    let mut y = x.mapv(|x| (x - 0.3).powi(2)) + 0.02 * random(41, 1, 1);
    y[(22, 0)] = -0.001;
    let model = fit(&x, &y, &with(|o| o.fit.noise_variance = Some(arr2(&[[1e-3]]))));
    let best = outlook(&model, 0, &aim(Goal::Minimum, 1, |_| {})).record.best_rows;
    assert!(matches!(best[..], [10..=15]), "{best:?}");
}

#[test]
fn a_large_batch_is_distinct_and_reports_steady_progress() {
    let x = latin(20, 2, 1);
    let model = fit(&x, &run(&x, smooth), &Options::default());
    for goal in [Goal::Minimum, Goal::Accuracy] {
        let shares = Arc::new(Mutex::new(Vec::new()));
        let seen = shares.clone();
        let options = aim(goal, 2, |o| {
            o.progress = Some(Arc::new(move |share| {
                seen.lock().unwrap().push(share);
                false
            }));
        });
        let points = model.suggest(400, &options).unwrap().points;
        assert_eq!(
            fit(&points, &run(&points, |_| 0.0), &Options::default()).runs.sites.nrows(),
            400
        );
        let shares = shares.lock().unwrap();
        assert!(
            shares.is_sorted() && shares[0] < 0.1 && shares[shares.len() - 1] < 1.0,
            "{shares:?}"
        );
        let cancelled = aim(goal, 2, |o| o.progress = Some(Arc::new(|_| true)));
        assert_eq!(model.suggest(400, &cancelled).unwrap_err().kind, gpemu::ErrorKind::Cancelled);
    }
}

#[test]
fn the_report_of_a_search_is_drawn() {
    let x = latin(14, 2, 1);
    let mut y = runs(&x, gramacy);
    y.row_mut(2).fill(f64::NAN);
    let model = fit(&x, &y, &with(|o| o.fit.failed_runs = Some(true)));
    let options = aim(Goal::Minimum, 2, |o| {
        o.suggest.output_bounds = Some(arr2(&[[-INF, INF], [-INF, 0.0], [-INF, 0.0]]));
    });
    let marks = |figure: &report::Report, label: &str| {
        let layer = figure.get_strings("layer_label").unwrap().iter().position(|own| own == label);
        let [owners, y] = ["mark_layer", "y"].map(|name| figure.get_array(name).unwrap());
        Vec::from_iter(
            owners.iter().zip(y).filter(|one| Some(*one.0 as usize) == layer).map(|one| *one.1),
        )
    };
    let found = report::study::suggestion(&model, 2, &options).unwrap();
    let figure = plot::plot(&found, &Options::default()).unwrap();
    let steps = marks(&figure, "best so far");
    assert!(steps.is_sorted_by(|a, b| a >= b) && steps.last() == Some(&least(&model)));
    assert_eq!(marks(&figure, "failed").len(), 1);
    assert!(plot::plot(&found, &with(|o| o.plot.name = Some("front".into()))).is_err());

    let options = aim(Goal::Pareto, 2, |o| o.suggest.directions = Some(arr2(&[[-1.0, -1.0, 0.0]])));
    let found = report::study::suggestion(&model, 0, &options).unwrap();
    let front = found.get_array("best_rows").unwrap().iter().map(|&row| y[(row as usize, 1)]);
    assert_eq!(
        marks(&plot::plot(&found, &Options::default()).unwrap(), "front"),
        Vec::from_iter(front)
    );
}

#[test]
fn a_request_that_cannot_be_met_names_its_fault() {
    let x = latin(10, 2, 1);
    let model = fit(&x, &concatenate![Axis(1), x, x.slice(s![.., ..1]).exp()], &Options::default());
    let bounds = |rows: &[[f64; 2]]| (None, Some(arr2(rows)));
    let directions = |signs: [f64; 3]| (Some(arr2(&[signs])), None);
    for (goal, given, fault) in [
        (Goal::Pareto, (None, None), "needs the option directions"),
        (Goal::Pareto, directions([1.0, 2.0, 0.0]), "-1 (low)"),
        (Goal::Pareto, directions([1.0, 0.0, 0.0]), "2 to 4 objectives"),
        (Goal::Minimum, directions([1.0; 3]), "only for goal=pareto"),
        (Goal::Accuracy, bounds(&[[0.0, 1.0]; 3]), "only for goal=minimum"),
        (Goal::Minimum, bounds(&[[0.0, 1.0]; 2]), "each of the 3 outputs"),
        (Goal::Minimum, bounds(&[[1.0, 0.0]; 3]), "low < high"),
        (Goal::Minimum, bounds(&[[f64::NAN, 0.0]; 3]), "with infinity"),
        (Goal::Minimum, bounds(&[[0.0, 1.0]; 3]), "the option output"),
    ] {
        let options = aim(goal, 2, |o| (o.suggest.directions, o.suggest.output_bounds) = given);
        let message = model.suggest(1, &options).unwrap_err().message;
        assert!(message.contains(fault), "{message}");
    }
}
