//! Cross-validation: what its folds keep together, and that each is a fresh fit.

mod common;

use common::{Table, assert_close, fit, latin, random, run, score, smooth, stack, with};
use gpemu::analysis::folds::{Folds, Together, Together::*};
use gpemu::data::{Columns, Runs};
use gpemu::fit::{Degree, Method};
use gpemu::ndarray::{ArrayView1, Axis, arr2, concatenate, s};
use gpemu::{ErrorKind, Options, report};
use std::sync::{Arc, Mutex};

/// Each row of `left` beside each row of `right`.
fn crossed(left: &Table, right: &Table) -> Table {
    let (count, width) = (right.nrows(), left.ncols());
    Table::from_shape_fn((left.nrows() * count, width + right.ncols()), |(i, k)| {
        if k < width { left[(i / count, k)] } else { right[(i % count, k - width)] }
    })
}

fn grid(levels: &[usize]) -> Table {
    let line = |&count: &usize| Table::from_shape_fn((count, 1), |(i, _)| i as f64 / count as f64);
    levels.iter().map(line).reduce(|left, right| crossed(&left, &right)).unwrap()
}

fn folds_of(x: &Table) -> Folds {
    let runs = Runs::new(x.view(), x.slice(s![.., ..1]), &Columns::default()).unwrap();
    Folds::new(&Options::default().exec(), &runs, None).unwrap()
}

/// Designs, each with what it must keep together and the number of such groups.
fn designs() -> Vec<(Table, Together, usize)> {
    let (cases, time) = (latin(12, 3, 1), grid(&[20]));
    let sweeps = crossed(&cases, &time);
    let own_steps = |cases: &Table| {
        let mut x = crossed(cases, &time);
        let steps = random(x.nrows(), 1, 3);
        x.slice_mut(s![.., -1..]).assign(&steps);
        x
    };
    let one_at_a_time =
        Table::from_shape_fn(
            (17, 4),
            |(i, k)| {
                if i / 4 == k { [-2.0, -1.0, 1.0, 2.0][i % 4] } else { 0.0 }
            },
        );
    let axial =
        Table::from_shape_fn((9, 4), |(i, k)| if i / 2 == k { [-0.25, 0.75][i % 2] } else { 0.25 });
    let composite = stack(&grid(&[2, 2, 2, 2]), &axial);
    let most = Vec::from_iter((0..240).filter(|i| i % 20 < 8 + i / 20));
    vec![
        (latin(40, 3, 1), Points, 40),
        (stack(&cases, &cases), Points, 12),
        (grid(&[30]), Points, 30),
        (one_at_a_time.clone(), Points, 17),
        (sweeps.clone(), Sweeps(vec![3]), 12),
        (sweeps.select(Axis(0), &most), Sweeps(vec![3]), 12),
        (stack(&sweeps, &latin(100, 4, 2)), Sweeps(vec![3]), 112),
        (crossed(&grid(&[2]), &cases), Sweeps(vec![0]), 12),
        (own_steps(&cases), Sweeps(vec![3]), 12),
        (crossed(&cases, &grid(&[3, 4, 5])), Sweeps(vec![3, 4, 5]), 12),
        (crossed(&cases, &latin(15, 2, 2)), Sweeps(vec![3, 4]), 12),
        (crossed(&one_at_a_time, &time), Sweeps(vec![4]), 17),
        (grid(&[3, 3, 20]), Sweeps(vec![2]), 9),
        (crossed(&latin(30, 1, 1), &time), Levels(0), 30),
        (crossed(&latin(30, 1, 1), &grid(&[5])), Levels(0), 30),
        (own_steps(&grid(&[9])), Levels(0), 9),
        (grid(&[20, 10]), Levels(1), 10),
        (grid(&[3, 5, 4]), Levels(1), 5),
        (grid(&[3, 3, 3]), GridPoints, 27),
        (crossed(&composite, &time), Sweeps(vec![4]), 25),
        (composite, GridPoints, 25),
    ]
}

#[test]
fn repeats_sweeps_and_levels_are_kept_together() {
    for (case, (x, together, groups)) in designs().into_iter().enumerate() {
        let folds = folds_of(&x);
        assert_eq!((&folds.together, folds.groups), (&together, groups), "design {case}");
        let is_held = |k: &usize| match &together {
            Sweeps(steps) => !steps.contains(k),
            Levels(input) => k == input,
            Points | GridPoints => true,
        };
        for (a, b) in (0..x.nrows()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let are_mates = (0..x.ncols()).filter(is_held).all(|k| x[(a, k)] == x[(b, k)]);
            assert!(!are_mates || folds.of_run[a] == folds.of_run[b], "design {case}");
        }
        assert!((0..folds.count).all(|fold| folds.of_run.contains(&fold)), "design {case}");
    }
}

#[test]
fn folds_depend_neither_on_the_order_of_the_runs_nor_on_their_units() {
    for (x, ..) in designs() {
        let mut folds = folds_of(&x.slice(s![..;-1, ..]).mapv(|x| 273.15 + 1e3 * x)).of_run;
        folds.reverse();
        assert_eq!(folds, folds_of(&x).of_run);
    }
}

#[test]
fn there_are_fewer_folds_of_many_runs_or_few_groups() {
    let counts = [7, 300, 301].map(|runs| folds_of(&latin(runs, 2, 1)).count);
    assert_eq!(counts, [7, 10, 5]);
}

#[test]
fn each_fold_is_a_fresh_fit_with_its_own_runs_noise_on_any_number_of_threads() {
    let x = latin(24, 2, 1);
    let y = concatenate![Axis(1), run(&x, smooth), run(&x, |x| x[0] * x[1].exp())];
    let noise = random(24, 2, 2) * 1e-3;
    let settings =
        |noise: Table| with(|o| (o.fit.method, o.fit.noise_variance) = (Method::Reml, Some(noise)));
    let model = fit(&x, &y, &settings(noise.clone()));
    let [found, threaded] = [1, 3].map(|threads| {
        model.cross_validate(&with(|o| (o.folds, o.threads) = (Some(3), Some(threads)))).unwrap()
    });
    assert_eq!(found.outputs[1].standardized, threaded.outputs[1].standardized);
    for fold in 0..3 {
        let (out, kept) = found.folds.split(fold);
        let [own, rest] =
            [&out, &kept].map(|rows| [&x, &y, &noise].map(|t| t.select(Axis(0), rows)));
        let part = fit(&rest[0], &rest[1], &settings(rest[2].clone()));
        let expected =
            part.validate(own[0].view(), own[1].view(), &with(|o| o.include_noise = false));
        for (output, expected) in expected.unwrap().into_iter().enumerate() {
            for (i, &row) in out.iter().enumerate() {
                let sd = (expected.sd[i].powi(2) + noise[(row, output)]).sqrt();
                let (mean, all) = (expected.mean[i], &found.outputs[output]);
                assert_close(
                    &[all.mean[row], all.sd[row], all.standardized[row]],
                    &[mean, sd, (y[(row, output)] - mean) / sd],
                    1e-12,
                );
            }
        }
    }
}

#[test]
fn levels_are_spread_over_the_folds_and_a_lone_one_is_named() {
    let mut x = latin(25, 2, 1);
    x.column_mut(1).indexed_iter_mut().for_each(|(i, code)| {
        *code = if i < 22 { 0.0 } else { [1.0, 1.0, 2.0][i - 22] };
    });
    let check = |x: &Table, levels: [&str; 3]| {
        let options = with(|o| o.columns.levels = vec![(1, levels.map(String::from).into())]);
        fit(x, &run(x, smooth), &options).cross_validate(&with(|o| o.folds = Some(2))).unwrap()
    };
    let found = check(&x, ["steel", "brass", "tin"]);
    assert_ne!(found.folds.of_run[22], found.folds.of_run[23]);
    assert_eq!(found.warnings.len(), 1);
    assert!(found.warnings[0].contains("level 'tin' of 'x2'"), "{:?}", found.warnings);
    let sds = &found.outputs[0].sd;
    assert!(sds[24].is_finite() && sds[24] > 10.0 * sds[0], "{sds:?}");
    x.column_mut(1).mapv_inplace(|code| 2.0 - code);
    assert_eq!(check(&x, ["tin", "brass", "steel"]).folds.of_run, found.folds.of_run);
}

#[test]
fn too_few_runs_are_refused_with_the_fold_and_the_cause() {
    let x = latin(3, 2, 1);
    let model = fit(&x, &run(&x, smooth), &Options::default());
    let error = model.cross_validate(&with(|o| o.columns.index_base = 1)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Input);
    assert!(error.message.contains("2 runs outside fold 1 failed: too few runs"), "{error}");

    let one = arr2(&[[1.0]]);
    let known = with(|o| {
        (o.fit.length_scales, o.fit.variance) = (Some(one.clone()), Some(one.clone()));
        o.fit.trend = Some(Degree::None);
    });
    let error = fit(&one, &one, &known).cross_validate(&Options::default()).unwrap_err();
    assert!(error.message.contains("all at one point"), "{error}");
}

#[test]
fn progress_never_falls_and_can_cancel() {
    let x = latin(60, 2, 1);
    let model = fit(&x, &run(&x, smooth), &Options::default());
    let shares = Arc::new(Mutex::new(Vec::new()));
    let seen = shares.clone();
    let watch = move |share| {
        seen.lock().unwrap().push(share);
        false
    };
    model.cross_validate(&with(|o| o.progress = Some(Arc::new(watch)))).unwrap();
    let shares = shares.lock().unwrap();
    assert!(shares.is_sorted() && shares[0] >= 0.0 && shares[shares.len() - 1] <= 1.0);
    let error = model.cross_validate(&with(|o| o.progress = Some(Arc::new(|_| true))));
    assert_eq!(error.unwrap_err().kind, ErrorKind::Cancelled);
}

/// The median, over some designs and simulators, of the RMSE at fresh points over that of
/// cross-validation. The first is of a fit that lacks a fold, which is what the second estimates.
fn median_ratio(design: impl Fn(u64) -> Table) -> f64 {
    let simulators: [fn(ArrayView1<f64>) -> f64; 3] = [
        |x| (5.0 * x[0] * x[1]).sin() + (x[2] - x[3]).exp(),
        |x| (x[0] - 0.4).abs() * (1.0 + x[1]) + x[2] * x[3],
        |x| (1.0 + 3.0 * x[0] * x[2]).sqrt() / (0.3 + x[1] * x[1] + x[3]),
    ];
    let (points, options) = (random(500, 4, 99), Options::default());
    let mut ratios = Vec::new();
    for seed in 0..15 {
        let (x, simulator) = (design(seed), simulators[seed as usize % 3]);
        let fit_to = |x: &Table| fit(x, &run(x, simulator), &options);
        let (found, truth) =
            (fit_to(&x).cross_validate(&options).unwrap(), run(&points, simulator));
        let part = fit_to(&x.select(Axis(0), &found.folds.split(0).1));
        ratios.push(score(&part, &points, &truth).0 * truth.std(0.0) / found.outputs[0].rmse());
    }
    *ratios.select_nth_unstable_by(7, f64::total_cmp).1
}

#[test]
fn the_error_is_near_that_at_fresh_points_with_or_without_sweeps() {
    let scattered = median_ratio(|seed| latin(30, 4, seed));
    let swept = median_ratio(|seed| crossed(&latin(20, 3, seed), &(grid(&[5]) * 1.25)));
    assert!([scattered, swept].iter().all(|r| (0.5..2.0).contains(r)), "{scattered}, {swept}");
}

#[test]
fn the_report_says_what_was_kept_together_and_can_be_plotted() {
    let x = crossed(&latin(8, 2, 1), &grid(&[4]));
    let options =
        with(|o| o.columns.input_names = Some(["a", "b", "time"].map(String::from).into()));
    let model = fit(&x, &run(&x, |x| smooth(x) * x[2]), &options);
    let found = report::cross_validate(&model, &Options::default()).unwrap();
    let note = "Each of the 8 sweeps is in one fold: the runs that differ only in 'time'.";
    assert_eq!(found.get_strings("kept_together").unwrap(), [note]);
    assert!(found.get_strings("table").unwrap()[0].ends_with(&format!("{note}\n")));
    assert_eq!(found.get_array("fold").unwrap().dim(), (32, 1));
    let figure = gpemu::plot::plot(&found, &Options::default()).unwrap();
    assert_eq!(figure.get_strings("panel_title").unwrap()[0], "8-fold cross-validation");
}
