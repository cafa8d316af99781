//! What a user would notice if the cells of the solver for many runs showed through.

mod common;

use common::{Table, assert_close, fit, interval, keep, latin, random, run, score, stack, with};
use gpemu::analysis::suggest::Goal;
use gpemu::error::ErrorKind;
use gpemu::fit::{Method, NoiseChoice, Solver};
use gpemu::kernel::Profile;
use gpemu::ndarray::{ArrayView1, Axis, arr2, s};
use gpemu::numeric::exec::Exec;
use gpemu::numeric::linalg::symmetric_eigen;
use gpemu::numeric::matrix::Matrix;
use gpemu::surrogate::{Cells, Kind};
use gpemu::{Model, Options, Predictions};

fn wavy(x: ArrayView1<f64>) -> f64 {
    (7.0 * x[0]).sin() * (5.0 * x[1]).cos() + x.sum().powi(2) / 4.0
}

fn small(neighbours: usize) -> Options {
    with(|o| {
        o.fit.solver = Solver::Vecchia;
        (o.fit.neighbours, o.fit.prediction_neighbours) = (Some(30), Some(neighbours));
    })
}

/// A textbook model with nothing to search for, so that both solvers have the same process.
fn held(x: &Table, solver: Solver, (length, nugget): (f64, f64)) -> Model {
    let mut options = if solver == Solver::Exact { Options::default() } else { small(120) };
    (options.fit.method, options.fit.kernel) = (Method::Ml, Some(Profile::Matern52));
    options.fit.length_scales = Some(Table::from_elem((1, x.ncols()), length));
    options.fit.variance = Some(arr2(&[[1.0]]));
    match nugget > 0.0 {
        true => options.fit.nugget = Some(nugget),
        false => options.fit.noise = NoiseChoice::None,
    }
    fit(x, &run(x, wavy), &options)
}

fn cells(model: &Model) -> &Cells {
    let Kind::Cells(cells) = model.emulators[0].surrogate.kind() else { panic!("it is exact") };
    cells
}

fn latent() -> Options {
    with(|o| o.include_noise = false)
}

/// So many even steps along a line that crosses the cube aslant.
fn line(count: usize, inputs: usize) -> Table {
    Table::from_shape_fn((count + 1, inputs), |(i, k)| {
        let t = i as f64 / count as f64;
        if k % 2 == 0 { 0.05 + 0.9 * t } else { 0.8 - 0.5 * t }
    })
}

/// The means and the sds along a line, and their changes in one step as their gradients have them.
fn along(model: &Model, line: &Table) -> [Vec<f64>; 4] {
    let [mut mean, mut sd] = [(); 2].map(|()| vec![0.0; line.nrows()]);
    let [mut of_mean, mut of_sd] = [(); 2].map(|()| vec![0.0; line.len()]);
    let out = Predictions {
        mean: Some(&mut mean),
        sd: Some(&mut sd),
        mean_gradient: Some(&mut of_mean),
        sd_gradient: Some(&mut of_sd),
    };
    model.predict(line.view(), &Options::default(), out).unwrap();
    let step = &line.row(1) - &line.row(0);
    let changes = |all| step.dot(&Table::from_shape_vec(line.t().dim(), all).unwrap()).to_vec();
    [mean, sd, changes(of_mean), changes(of_sd)]
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |most, value| value.abs().max(most))
}

fn largest_step(values: &[f64]) -> f64 {
    largest(values.windows(2).map(|pair| pair[1] - pair[0]))
}

#[test]
fn the_mean_the_sd_and_their_gradients_are_continuous() {
    for inputs in [2, 6] {
        let x = latin(600, inputs, 1);
        let model = fit(&x, &(run(&x, wavy) + 0.05 * random(600, 1, 2)), &small(60));
        let [coarse, fine] = [10_000, 40_000].map(|count| along(&model, &line(count, inputs)));
        assert!(cells(&model).solved_count() >= 5);
        for (values, changes) in [(0, 2), (1, 3)] {
            // A jump in a gradient would not shrink with the step: its change would fall fourfold.
            assert!(largest_step(&fine[changes]) < largest_step(&coarse[changes]) / 12.0);
            let pairs = fine[values].windows(2).zip(fine[changes].windows(2));
            let gaps =
                pairs.map(|(value, change)| value[1] - value[0] - change[0].midpoint(change[1]));
            assert!(largest(gaps) < 1e-3 * largest(fine[changes].iter().copied()));
        }
    }
}

#[test]
fn a_blend_passes_through_the_runs_even_beside_a_dense_cluster() {
    let x = stack(&latin(300, 3, 1), &(0.45 + 0.1 * random(300, 3, 2)));
    let y = random(600, 1, 3);
    let mut options = small(24);
    (options.fit.noise, options.fit.kernel) = (NoiseChoice::None, Some(Profile::Exponential));
    options.fit.length_scales = Some(arr2(&[[0.3; 3]]));
    let [mean, sd, ..] = interval(&fit(&x, &y, &options), &x, &options);
    assert_close(&mean, y.as_slice().unwrap(), 1e-9);
    assert!(largest(sd.into_iter()) < 1e-5);
}

fn covariance(model: &Model, points: &Table) -> Table {
    let mut covariance = Table::zeros((points.nrows(), points.nrows()));
    model.covariance(points.view(), &latent(), covariance.as_slice_mut().unwrap()).unwrap();
    covariance
}

#[test]
fn the_covariance_is_positive_and_near_the_exact_one_and_paths_do_not_jump() {
    for (inputs, kernel) in [(2, (0.3, 0.0)), (2, (0.5, 0.01)), (5, (1.0, 0.0))] {
        let (x, points) = (latin(700, inputs, 1), line(200, inputs));
        let [exact, many] = [Solver::Exact, Solver::Vecchia].map(|one| held(&x, one, kernel));
        let [theirs, ours] = [&exact, &many].map(|model| covariance(model, &points));
        let sd = &interval(&many, &points, &latent())[1];
        assert_close(
            &Vec::from_iter((0..201).map(|i| ours[(i, i)].sqrt() / sd[i])),
            &[1.0; 201],
            1e-6,
        );
        let spectrum = symmetric_eigen(ours.view()).unwrap().0;
        assert!(spectrum[0] > -1e-8 * spectrum[200]);
        let correlation = |c: &Table, i, j| c[(i, j)] / f64::sqrt(c[(i, i)] * c[(j, j)]);
        for lag in [1, 4, 16] {
            let gaps = (lag..201)
                .map(|i| correlation(&ours, i, i - lag) - correlation(&theirs, i, i - lag));
            let gap = gaps.map(f64::abs).sum::<f64>() / (201 - lag) as f64;
            assert!(gap < 0.12, "{gap} at a lag of {lag}");
        }

        // The variance of a step shrinks with its square, where that of a jump would stay.
        let roughness = |count: usize| {
            let c = covariance(&many, &line(count, inputs));
            largest((0..count).map(|i| c[(i, i)] + c[(i + 1, i + 1)] - 2.0 * c[(i, i + 1)]))
        };
        assert!(roughness(1600) < roughness(400) / 8.0);
    }
}

#[test]
fn averages_over_many_cells_are_no_surer_than_the_exact_solver_has_them() {
    let exec = Exec::default();
    for (inputs, kernel) in [(2, (0.3, 0.0)), (2, (0.2, 0.1)), (2, (3.0, 0.1)), (5, (1.0, 0.0))] {
        let (x, points) = (latin(1000, inputs, 1), latin(2000, inputs, 2));
        let weights =
            Matrix::from_fn(2000, 2, |i, c| (points[(i, 0)] - 0.5).powi(c as i32)).unwrap();
        let [exact, many] = [Solver::Exact, Solver::Vecchia].map(|solver| {
            let surrogate = &held(&x, solver, kernel).emulators[0].surrogate;
            surrogate.sum_variances_of_each(&exec, &[(points.view(), &weights)]).unwrap().remove(0)
        });
        for (exact, many) in exact.iter().zip(many) {
            let ratio = (many / exact).sqrt();
            assert!((1.0..3.0).contains(&ratio), "{ratio} with {inputs} inputs and {kernel:?}");
        }
    }
}

#[test]
fn new_runs_leave_the_other_cells_alone_and_the_file_predicts_the_same_bits() {
    let (x, points) = (latin(1500, 2, 1), random(400, 2, 2));
    let model = held(&x, Solver::Vecchia, (0.3, 0.01));
    interval(&model, &points, &latent());
    let (fresh, repeat) = (0.3 + 0.02 * random(3, 2, 3), x.slice(s![..1, ..]).to_owned());
    for (added, stays) in [(fresh, true), (repeat, true), (0.3 + 0.02 * random(60, 2, 4), false)] {
        let updated = keep(&model, &added, &(run(&added, wavy) + 0.1)).unwrap();
        let [before, after] = [&model, &updated].map(|model| cells(model).solved_count());
        assert_eq!((before - 8..before).contains(&after), stays, "{after} of {before}");
        assert_eq!(cells(&updated).cutting.founders == 1500, stays);
        let loaded = Model::from_bytes(&updated.to_bytes().unwrap()).unwrap();
        assert_eq!(interval(&loaded, &points, &latent()), interval(&updated, &points, &latent()));
    }
}

#[test]
fn a_suggested_minimum_is_polished_and_a_batch_keeps_clear_of_pending_runs() {
    let bowl = |x: ArrayView1<f64>| x.iter().map(|x| (2.0 * (x - 0.37)).cosh()).sum();
    for count in [500, 9000] {
        let x = latin(count, 4, 1);
        let model = fit(&x, &run(&x, bowl), &small(120));
        let mut options = with(|o| o.suggest.goal = Some(Goal::Minimum));
        let first = model.suggest(1, &options).unwrap().points;
        assert_close(first.as_slice().unwrap(), &[0.37; 4], 3e-3);
        options.suggest.pending = Some(first.clone());
        let batch = stack(&first, &model.suggest(3, &options).unwrap().points);
        for (i, j) in (0..4).flat_map(|i| (0..i).map(move |j| (i, j))) {
            assert!(largest((&batch.row(i) - &batch.row(j)).into_iter()) > 1e-4, "{batch}");
        }
    }
}

#[test]
fn an_update_carries_on_from_the_earlier_fit_even_across_the_changeover() {
    let (x, points) = (latin(2002, 4, 1), random(1000, 4, 2));
    let (y, truth) = (run(&x, wavy), run(&points, wavy));
    let [start, values] = [&x, &y].map(|all| all.slice(s![..2000, ..]).to_owned());
    let mut model = fit(&start, &values, &Options::default());
    let (error, coverage) = score(&model, &points, &truth);
    for next in 2000..2002 {
        let [x, y] = [&x, &y].map(|all| all.row(next).insert_axis(Axis(0)));
        model = model.update(x, y, &Options::default()).unwrap();
        assert_eq!((model.emulators[0].searched, cells(&model).neighbours), (2000, 2000));
        let now = score(&model, &points, &truth);
        assert!(
            now.0 < 1.25 * error && (now.1 - coverage).abs() < 0.05,
            "{now:?} from {error}, {coverage}"
        );
    }
}

#[test]
fn the_error_falls_with_more_runs_where_a_weak_input_has_a_steep_edge() {
    let edge = |x: ArrayView1<f64>| {
        (3.0 * x[0]).sin() * (2.0 * x[2]).cos() * (1.0 + 1e-3 * (x[1] + 0.005).ln())
    };
    let points = random(4000, 3, 2);
    let [few, many] = [1500, 15_000].map(|count| {
        let x = latin(count, 3, 1);
        score(&fit(&x, &run(&x, edge), &small(200)), &points, &run(&points, edge)).0
    });
    assert!(many < few / 3.0, "{many} after {few}");
}

#[test]
fn a_file_whose_cutting_is_out_of_range_is_refused() {
    let model = held(&latin(200, 2, 1), Solver::Vecchia, (0.3, 0.0));
    let text = String::from_utf8(model.to_bytes().unwrap()).unwrap();
    let body = text.split_once(r#""model":"#).unwrap().1.trim_end().strip_suffix('}').unwrap();
    for (name, good, bad) in [
        ("blend", 0.4, -0.1),
        ("order", 4.0, 0.0),
        ("founders", 200.0, 0.0),
        ("founders", 200.0, 201.0),
    ] {
        let body = body.replace(&format!(r#""{name}":{good}"#), &format!(r#""{name}":{bad}"#));
        let checksum = crc32fast::hash(body.as_bytes());
        let file = format!(
            r#"{{"format":"gpemu model","version":2,"checksum":{checksum},"model":{body}}}"#
        );
        let fault = Model::from_bytes(file.as_bytes()).unwrap_err();
        assert!(fault.kind == ErrorKind::Format && fault.message.contains(name), "{fault}");
    }
}
