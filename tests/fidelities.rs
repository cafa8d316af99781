//! Runs at several levels of fidelity, against simulators whose answers are known.

mod common;

use common::{Table, assert_close, fit, interval, latin, random, run, score, stack, warns, with};
use gpemu::ndarray::{ArrayView1, Axis, arr2, s};
use gpemu::{Model, Options, plot, report};
use std::sync::LazyLock;

fn coarse(x: ArrayView1<f64>) -> f64 {
    (5.0 * x[0]).sin() * (4.0 * x[1]).cos() + x[0]
}

fn fine(x: ArrayView1<f64>) -> f64 {
    2.0 * coarse(x) + 0.4 * (x[0] - x[1]).exp() - 3.0
}

fn leading(x: &Table, count: usize) -> Table {
    x.slice(s![..count, ..]).to_owned()
}

fn at(level: f64) -> Options {
    with(|o| o.fidelity = Some(arr2(&[[level]])))
}

/// The table of each level's runs in turn, and the options that say so.
fn table(levels: &[(&Table, Table)], mut options: Options) -> (Table, Table, Options) {
    let each = levels.iter().enumerate().flat_map(|(k, one)| vec![k as f64; one.0.nrows()]);
    options.fidelity = Some(gpemu::ndarray::Array1::from_iter(each).insert_axis(Axis(1)));
    let all = levels.iter().map(|one| (one.0.clone(), one.1.clone()));
    let (x, y) = all.reduce(|a, b| (stack(&a.0, &b.0), stack(&a.1, &b.1))).unwrap();
    (x, y, options)
}

fn fit_levels(levels: &[(&Table, Table)]) -> Model {
    let (x, y, options) = table(levels, Options::default());
    fit(&x, &y, &options)
}

fn scores(model: &Model, truth: fn(ArrayView1<f64>) -> f64) -> (f64, f64) {
    let points = random(400, 2, 99);
    score(model, &points, &run(&points, truth))
}

static LOW: LazyLock<Table> = LazyLock::new(|| latin(40, 2, 1));
static HIGH: LazyLock<Table> = LazyLock::new(|| latin(8, 2, 2));
static MODEL: LazyLock<Model> =
    LazyLock::new(|| fit_levels(&[(&LOW, run(&LOW, coarse)), (&HIGH, run(&HIGH, fine))]));

#[test]
fn coarse_runs_cut_the_error_whether_nested_or_not() {
    let nested = leading(&LOW, 8);
    for model in [&*MODEL, &fit_levels(&[(&LOW, run(&LOW, coarse)), (&nested, run(&nested, fine))])]
    {
        let alone = fit(&model.runs.x, &model.runs.y, &Options::default());
        let (error, coverage) = scores(model, fine);
        assert!(error < 0.1 * scores(&alone, fine).0 && coverage > 0.85, "{error}, {coverage}");
    }
}

#[test]
fn three_fine_runs_find_a_scale_and_a_shift() {
    let (high, scaled) = (latin(3, 2, 3), |x: ArrayView1<f64>| 1e6 - 300.0 * coarse(x));
    let (error, coverage) =
        scores(&fit_levels(&[(&LOW, run(&LOW, coarse)), (&high, run(&high, scaled))]), scaled);
    assert!(error < 0.1 && coverage > 0.9, "{error}, {coverage}");
}

#[test]
fn the_relation_need_not_be_linear() {
    let bent = |x: ArrayView1<f64>| (2.0 * coarse(x)).cos();
    let each = [3, 4, 5, 6].map(|seed| {
        let (low, high) = (latin(40, 2, 10 + seed), latin(14, 2, seed));
        scores(&fit_levels(&[(&low, run(&low, coarse)), (&high, run(&high, bent))]), bent)
    });
    let coverage = each.iter().map(|one| one.1).sum::<f64>() / 4.0;
    assert!(each.iter().all(|one| one.0 < 0.1) && coverage > 0.88, "{each:?}");
}

#[test]
fn the_intervals_carry_the_doubt_of_the_level_below() {
    let (low, twice) = (latin(14, 2, 4), |x: ArrayView1<f64>| 2.0 * coarse(x));
    let high = leading(&low, 7);
    let (model, points) =
        (fit_levels(&[(&low, run(&low, coarse)), (&high, run(&high, twice))]), random(20, 2, 5));
    let [own, below] = [&model, model.at_fidelity(&at(0.0)).unwrap()]
        .map(|one| interval(one, &points, &Options::default()));
    assert!(own[1].iter().zip(&below[1]).all(|(own, below)| (1.9..3.0).contains(&(own / below))));
    // The relation is exact, so only the coarse runs that go with the fine ones leave any error.
    let error = scores(&model, twice).0 * run(&points, twice).std(0.0);
    assert!(model.leave_one_out(&Options::default()).unwrap()[0].rmse() > 0.1 * error);
    assert!(
        model.cross_validate(&with(|o| o.folds = Some(3))).unwrap().outputs[0].rmse() > 0.1 * error
    );
}

#[test]
fn three_levels_with_noise_on_the_coarsest() {
    let (low, middle, high) = (latin(120, 2, 5), latin(25, 2, 6), latin(5, 2, 7));
    let finest = |x: ArrayView1<f64>| 1.1 * fine(x) + 0.1 * x[0];
    let noisy = run(&low, coarse) + 0.2 * random(120, 1, 8);
    let model =
        fit_levels(&[(&low, noisy), (&middle, run(&middle, fine)), (&high, run(&high, finest))]);
    let (error, coverage) = scores(&model, finest);
    assert!(error < 0.06 && coverage > 0.85, "{error}, {coverage}");
    assert!(scores(model.at_fidelity(&at(1.0)).unwrap(), fine).0 < 0.06);
    assert_eq!(model.leave_one_out(&Options::default()).unwrap()[0].mean.len(), 5);
    let (loaded, points) =
        (Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), random(9, 2, 1));
    assert_eq!(interval(&loaded, &points, &at(2.0)), interval(&model, &points, &at(2.0)));
}

#[test]
fn a_useless_coarse_model_does_no_harm() {
    let high = latin(25, 2, 2);
    let model = fit_levels(&[(&LOW, random(40, 1, 3)), (&high, run(&high, fine))]);
    assert!(
        scores(&model, fine).0
            < 1.2 * scores(&fit(&high, &run(&high, fine), &Options::default()), fine).0
    );
    assert!(warns(&model, "ignores the coarser runs"));
    assert_eq!(
        model.suggest_levels(2, &with(|o| o.costs = Some(arr2(&[[1.0, 1e6]])))).unwrap().1,
        [1, 1]
    );
}

#[test]
fn the_order_of_the_rows_and_the_threads_change_no_bit() {
    let (x, y, mut options) = table(
        &[(&LOW, run(&LOW, coarse)), (&HIGH, run(&HIGH, fine))],
        with(|o| o.threads = Some(1)),
    );
    let reversed = |all: &Table| all.slice(s![..;-1, ..]).to_owned();
    options.fidelity = options.fidelity.as_ref().map(reversed);
    let (model, points) = (fit(&reversed(&x), &reversed(&y), &options), random(9, 2, 1));
    assert_eq!(interval(&model, &points, &options), interval(&MODEL, &points, &options));
}

#[test]
fn the_analyses_are_of_the_finest_level_over_the_region_of_all() {
    let (x, y) = (latin(150, 2, 3), |x| run(x, fine));
    let unit = |o: &mut Options| o.sensitivity.intervals = true;
    let [own, exact] = [&*MODEL, &fit(&x, &y(&x), &Options::default())]
        .map(|one| one.sensitivity(&with(unit)).unwrap());
    assert_close(&own.outputs[0].indices.total, &exact.outputs[0].indices.total, 0.03);
    assert!(MODEL.outside(LOW.view(), &Options::default()).unwrap().iter().all(|is_out| !is_out));
}

#[test]
fn updates_take_runs_at_any_level() {
    let (low, high, finer) = (latin(30, 2, 11), latin(6, 2, 12), latin(4, 2, 13));
    for refit in [false, true] {
        let (x, y, options) = table(
            &[(&low, run(&low, coarse)), (&high, run(&high, fine))],
            with(|o| o.refit = refit),
        );
        let more = MODEL.update(x.view(), y.view(), &options).unwrap();
        assert_eq!(
            Vec::from_iter(more.each_level().iter().map(|one| one.runs.x.nrows())),
            [70, 14]
        );
        assert!(scores(&more, fine).0 < 0.5 * scores(&MODEL, fine).0);
        assert_eq!(more.row_of(8), 78);
    }
    let shifted = |x: ArrayView1<f64>| fine(x) + 1.0;
    let top = MODEL.update(finer.view(), run(&finer, shifted).view(), &at(2.0)).unwrap();
    assert!(top.fidelity() == 2 && scores(&top, shifted).0 < 0.1);
}

#[test]
fn outliers_and_failures_keep_their_rows() {
    let (high, options) = (latin(12, 2, 2), with(|o| o.fit.failed_runs = Some(true)));
    let (x, mut y, options) =
        table(&[(&LOW, run(&LOW, coarse)), (&high, run(&high, fine))], options);
    (y[(3, 0)], y[(42, 0)], y[(45, 0)]) = (f64::NAN, f64::NAN, -9999.0);
    let model = fit(&x, &y, &options);
    assert!(warns(&model, "row 45") && scores(&model, fine).0 < 0.05);
    let described = report::describe(&model);
    let rows = ["failed_rows", "outlier_rows"].map(|name| described.get_array(name).unwrap().sum());
    assert_eq!(rows, [42.0, 45.0]);
    let surface = with(|o| o.plot.along = Some(vec!["x1".into(), "x2".into()]));
    let figure = plot::slice(&model, &surface).unwrap();
    assert!(figure.get_strings("layer_label").unwrap().contains(&"set aside".into()));
    let goal = with(|o| o.suggest.goal = Some(gpemu::analysis::suggest::Goal::Maximum));
    let found = report::study::suggestion(&model, 1, &goal).unwrap();
    let best = format!("row {},", 40.0 + found.get_array("best_rows").unwrap().sum());
    assert!(found.get_strings("advice").unwrap()[0].contains(&best));
    assert!(Model::from_bytes(&model.to_bytes().unwrap()).is_ok());
}

#[test]
fn a_level_is_chosen_by_its_cost() {
    let (low, high) = (latin(15, 2, 4), latin(6, 2, 5));
    let model = fit_levels(&[(&low, run(&low, coarse)), (&high, run(&high, fine))]);
    let levels = |costs: [f64; 2]| {
        model.suggest_levels(4, &with(|o| o.costs = Some(arr2(&[costs])))).unwrap().1
    };
    assert_eq!((levels([1.0, 1000.0]), levels([1000.0, 1.0])), (vec![0; 4], vec![1; 4]));
    assert_eq!(model.suggest_levels(2, &Options::default()).unwrap().1, [1, 1]);
    let refusal = model.suggest_levels(1, &with(|o| o.costs = Some(arr2(&[[1.0]])))).unwrap_err();
    assert!(refusal.message.contains("2 levels"));
}

#[test]
fn curves_share_the_basis_of_the_level_below() {
    let curves = |x: &Table, level: f64| {
        Table::from_shape_fn((x.nrows(), 30), |(i, j)| {
            let t = j as f64 / 29.0;
            (1.0 + 0.3 * level * t) * (coarse(x.row(i)) * (3.0 * t).sin() + x[(i, 1)] * t * t)
                + 0.2 * level * (5.0 * t).cos()
        })
    };
    let (high, points) = (latin(5, 2, 2), random(50, 2, 3));
    let model = fit_levels(&[(&LOW, curves(&LOW, 0.0)), (&high, curves(&high, 1.0))]);
    let check = |model: &Model| {
        let all = model
            .validate(points.view(), curves(&points, 1.0).view(), &Options::default())
            .unwrap();
        assert!(model.curves.is_some() && all[1..].iter().all(|one| one.q2() > 0.99));
        assert!(all[1..].iter().map(|one| one.coverage(1.96)).sum::<f64>() > 0.85 * 29.0);
    };
    check(&model);
    check(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap());
    let more = latin(3, 2, 9);
    for level in [0.0, 1.0] {
        let options = Options { refit: false, ..at(level) };
        check(&model.update(more.view(), curves(&more, level).view(), &options).unwrap());
    }
    assert_eq!(model.leave_one_out(&Options::default()).unwrap()[7].mean.len(), 5);
    assert_eq!(
        model.suggest_levels(2, &with(|o| o.costs = Some(arr2(&[[1.0, 20.0]])))).unwrap().1.len(),
        2
    );
}

#[test]
fn bad_levels_are_refused() {
    let refusal = |level: fn(usize) -> f64, count| {
        let options =
            with(|o| o.fidelity = Some(Table::from_shape_fn((count, 1), |(i, _)| level(i))));
        Model::fit(LOW.view(), run(&LOW, coarse).view(), &options).unwrap_err().message
    };
    assert!(refusal(|i| (i % 2) as f64, 39).contains("each of the 40 runs"));
    assert!(refusal(|i| (1 + i % 2) as f64, 40).contains("no run has fidelity 0"));
    assert!(refusal(|i| 0.5 * (i % 2) as f64, 40).contains("whole numbers"));
    assert!(refusal(|i| f64::from(i < 2), 40).contains("at least 3"));
    assert!(MODEL.at_fidelity(&at(2.0)).unwrap_err().message.contains("from 0 to 1"));
}

#[test]
fn a_search_keeps_the_coarse_runs_when_a_fine_one_is_a_penalty() {
    let high = latin(12, 2, 2);
    let mut y = run(&high, fine);
    let worst = (0..12).max_by(|&a, &b| y[(a, 0)].total_cmp(&y[(b, 0)])).unwrap();
    y[(worst, 0)] = 1e4;
    let model = fit_levels(&[(&LOW, run(&LOW, coarse)), (&high, y)]);
    let goal = with(|o| o.suggest.goal = Some(gpemu::analysis::suggest::Goal::Minimum));
    let found = fine(model.suggest(1, &goal).unwrap().points.row(0));
    let least = run(&random(5000, 2, 3), fine).fold(f64::MAX, |a, &b| a.min(b));
    assert!(found < least + 0.1, "{found} against {least}");
}
