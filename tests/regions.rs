//! Constraints on the inputs and whole numbers, in designs and suggestions.

mod common;

use common::{Table, fit, latin, random, run, with};
use gpemu::analysis::suggest::Goal;
use gpemu::inputs::Distribution;
use gpemu::ndarray::{ArrayView1, Axis, arr2, s};
use gpemu::{Model, Options};

const INF: f64 = f64::INFINITY;
const GOALS: [Goal; 4] = [Goal::Accuracy, Goal::Minimum, Goal::Maximum, Goal::Threshold];

fn law(kind: &str, parameters: &[f64]) -> Distribution {
    Distribution::new(kind, parameters).unwrap()
}

fn within(constraints: Table, laws: &[Distribution]) -> Options {
    with(|o| {
        o.suggest.input_constraints = Some(constraints);
        o.sensitivity.distributions = laws.iter().cloned().enumerate().collect();
    })
}

fn towards(goal: Goal, y: &Table, mut options: Options) -> Options {
    options.suggest.goal = Some(goal);
    options.suggest.threshold = y.mean().filter(|_| goal == Goal::Threshold);
    options
}

fn blend(x: ArrayView1<f64>) -> f64 {
    x.indexed_iter().map(|(k, x)| ((k + 1) as f64 * x).sin()).sum::<f64>() + x[0] * x[1]
}

#[track_caller]
fn assert_meets(points: &Table, constraints: &Table) {
    let inputs = points.ncols();
    for (x, row) in
        points.outer_iter().flat_map(|x| constraints.outer_iter().map(move |row| (x, row)))
    {
        let sum = x.dot(&row.slice(s![..inputs]));
        assert!((row[inputs] - 1e-10..=row[inputs + 1] + 1e-10).contains(&sum), "{x} and {row}");
    }
}

fn mixtures(count: usize) -> Table {
    let parts = -random(count, 3, 1).ln();
    &parts / &parts.sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[test]
fn designs_are_uniform_over_a_simplex_an_ordering_and_a_thin_band() {
    // Each part of a uniform mixture of four is beta(1, 3), and the k-th least of four is beta(k, 5 - k).
    let order = arr2(&[
        [1.0, -1.0, 0.0, 0.0, -INF, 0.0],
        [0.0, 1.0, -1.0, 0.0, -INF, 0.0],
        [0.0, 0.0, 1.0, -1.0, -INF, 0.0],
    ]);
    let sum = |slack: f64| arr2(&[[1.0, 1.0, 1.0, 1.0, 1.0 - slack, 1.0 + slack]]);
    for (constraints, ranks) in
        [(sum(0.0), [1.0; 4]), (sum(0.002), [1.0; 4]), (order, [1.0, 2.0, 3.0, 4.0])]
    {
        let whole = if ranks[3] == 1.0 { 4.0 } else { 5.0 };
        for (count, tolerance) in [(60, 0.08), (5000, 0.04)] {
            let points = Model::design(count, 4, &within(constraints.clone(), &[])).unwrap().points;
            assert_meets(&points, &constraints);
            for (column, rank) in points.columns().into_iter().zip(ranks) {
                let mut places =
                    column.mapv(|x| law("beta", &[rank, whole - rank]).cdf(x)).to_vec();
                places.sort_by(f64::total_cmp);
                let gaps = places
                    .iter()
                    .enumerate()
                    .map(|(i, p)| (p - (i as f64 + 0.5) / count as f64).abs());
                let gap = gaps.fold(0.0, f64::max);
                assert!(gap < tolerance, "{count} runs under {constraints}: {gap}");
            }
        }
    }
}

#[test]
fn a_design_of_whole_numbers_takes_each_possible_point_before_a_repeat() {
    let constraints = arr2(&[[1.0, 1.0, 1.0, 4.0, 4.0]]);
    let options = within(constraints.clone(), &[(); 3].map(|()| law("integer", &[0.0, 4.0])));
    let points = Model::design(15, 3, &options).unwrap().points;
    assert_meets(&points, &constraints);
    let distinct = points.outer_iter().map(|x| x.mapv(|x| x as i64).to_vec());
    assert!(points.iter().all(|x| x.fract() == 0.0));
    assert_eq!(std::collections::BTreeSet::from_iter(distinct).len(), 15);
}

#[test]
fn random_constraints_hold_in_designs_and_under_every_goal() {
    let laws = [
        law("uniform", &[0.0, 1.0]),
        law("log_uniform", &[0.1, 2.0]),
        law("integer", &[0.0, 3.0]),
        law("normal", &[0.5, 0.2]),
    ];
    for seed in 0..4 {
        let (mut constraints, inside) = (random(3, 6, seed) - 0.5, arr2(&[[0.5, 0.6, 1.0, 0.5]]));
        for (mut row, [below, above]) in
            constraints.outer_iter_mut().zip([[0.0; 2], [INF, 0.05], [0.2, 0.1]])
        {
            let sum = row.slice(s![..4]).dot(&inside.row(0));
            (row[4], row[5]) = (sum - below, sum + above);
        }
        let options = within(constraints.clone(), &laws);
        let x = Model::design(20, 4, &options).unwrap().points;
        let y = run(&x, blend);
        let goal = towards(GOALS[seed as usize], &y, options);
        let next = fit(&x, &y, &Options::default()).suggest(3, &goal).unwrap();
        assert!(next.warnings.is_empty(), "{:?}", next.warnings);
        for points in [x, next.points] {
            assert_meets(&points, &constraints);
            assert!(
                points.outer_iter().all(|x| x[2].fract() == 0.0 && (0.1..=2.0).contains(&x[1]))
            );
        }
    }
}

#[test]
fn an_optimum_is_found_on_a_face_and_among_whole_numbers() {
    let bowl = |x: ArrayView1<f64>| {
        (x[0] - 0.7).powi(2) + (x[1] - 0.3).powi(2) + (x[2] / 100.0 - 0.372).powi(2)
    };
    let unit = law("uniform", &[0.0, 1.0]);
    let mut options = within(
        arr2(&[[1.0, -1.0, 0.0, -INF, 0.0]]),
        &[unit.clone(), unit, law("integer", &[0.0, 100.0])],
    );
    let x = Model::design(20, 3, &options).unwrap().points;
    options.suggest.goal = Some(Goal::Minimum);
    let best = fit(&x, &run(&x, bowl), &Options::default()).suggest(1, &options).unwrap().points;
    assert!(best[(0, 0)] <= best[(0, 1)] && best[(0, 2)] == 37.0, "{best}");
    assert!(bowl(best.row(0)) < 0.0801, "{best}");
}

#[test]
fn suggestions_keep_a_relation_of_the_runs_and_say_so() {
    for (x, goals) in
        [(mixtures(25), &GOALS[..]), ((1e4 * mixtures(25)).round() / 1e4, &GOALS[..1])]
    {
        let y = run(&x, blend);
        let model = fit(&x, &y, &Options::default());
        for &goal in goals {
            let next = model.suggest(4, &towards(goal, &y, Options::default())).unwrap();
            assert_meets(&next.points, &arr2(&[[1.0; 5]]));
            assert!(next.warnings[0].contains("x1 + x2 + x3 = 1,"), "{:?}", next.warnings);
        }
        let lifted = model.suggest(4, &with(|o| o.suggest.keep_relations = Some(false))).unwrap();
        assert!(lifted.points.sum_axis(Axis(1)).iter().any(|sum| (sum - 1.0).abs() > 0.1));
        let beyond = with(|o| o.sensitivity.distributions = vec![(0, law("fixed", &[2.0]))]);
        assert!(model.suggest(1, &beyond).unwrap_err().message.contains("keep_relations=0"));
    }
    for (count, inputs) in [(3, 2), (4, 3), (6, 8), (12, 10)] {
        let x = latin(count, inputs, 1);
        let next = fit(&x, &run(&x, blend), &Options::default()).suggest(1, &Options::default());
        assert!(next.unwrap().warnings.is_empty(), "{count} runs of {inputs} inputs");
    }
}

#[test]
fn inputs_that_are_whole_in_every_run_stay_whole_unless_that_is_in_doubt() {
    let stocks = (20.0 * latin(20, 2, 1)).floor();
    let grid = Table::from_shape_fn((9, 2), |(i, k)| [i / 3, i % 3][k] as f64);
    for (x, is_whole) in [(stocks, true), (grid, false)] {
        let y = run(&x, |x| blend((&x / 9.0).view()));
        let model = fit(&x, &y, &Options::default());
        for goal in GOALS {
            let next = model.suggest(3, &towards(goal, &y, Options::default())).unwrap();
            assert_eq!(next.points.iter().all(|x| x.fract() == 0.0), is_whole, "{goal:?}");
            assert!(next.warnings[0].contains("whole numbers for 'x1', 'x2'"));
        }
    }
}

#[test]
fn the_middles_of_a_designs_cells_are_no_sign_of_an_integer_input() {
    let stated =
        with(|o| o.sensitivity.distributions = vec![(0, law("uniform", &[1120.0, 1680.0]))]);
    let design = Model::design(40, 2, &stated).unwrap().points;
    assert!(design.column(0).iter().all(|x| x.fract() == 0.0));
    for kept in [40, 33] {
        let x = design.slice(s![..kept, ..]).to_owned();
        let y = run(&x, |x| (x[0] / 200.0).sin() + (3.0 * x[1]).sin());
        let model = fit(&x, &y, &Options::default());
        for options in [&stated, &Options::default()] {
            let next = model.suggest(4, options).unwrap();
            assert!(next.warnings.is_empty(), "{:?}", next.warnings);
            assert!(next.points.column(0).iter().any(|x| x.fract() != 0.0));
        }
    }
}

#[test]
fn candidates_and_dependent_inputs_meet_the_constraints_too() {
    let (x, constraints) = (latin(15, 2, 1), arr2(&[[1.0, 1.0, -INF, 0.7]]));
    let y = run(&x, blend);
    let model = fit(&x, &y, &Options::default());
    for goal in [Goal::Accuracy, Goal::Maximum] {
        let mut options = towards(goal, &y, within(constraints.clone(), &[]));
        options.sensitivity.correlation = Some(arr2(&[[1.0, 0.6], [0.6, 1.0]]));
        assert_meets(&model.suggest(3, &options).unwrap().points, &constraints);
        assert_meets(&Model::design(9, 2, &options).unwrap().points, &constraints);
        (options.sensitivity.correlation, options.suggest.candidates) =
            (None, Some(random(50, 2, 2)));
        assert_meets(&model.suggest(3, &options).unwrap().points, &constraints);
    }
}

#[test]
fn constraints_that_cannot_be_met_name_their_fault() {
    for (row, fault) in [
        (&[1.0, 1.0, 3.0, 4.0][..], "no point was found"),
        (&[1.0, 1.0, 1.0], "rows of 4 values"),
        (&[1.0, 1.0, 1.0, 0.0], "low <= high"),
        (&[0.0, 0.0, 0.0, 1.0], "no coefficient"),
        (&[INF, 0.0, 0.0, 1.0], "a coefficient of inf"),
    ] {
        let options = within(Table::from_shape_vec((1, row.len()), row.into()).unwrap(), &[]);
        let message = Model::design(5, 2, &options).unwrap_err().message;
        assert!(message.contains(fault), "{message}");
    }
}
