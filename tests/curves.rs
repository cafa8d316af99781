//! Curves and fields: outputs that share a basis.

mod common;

use common::{Table, assert_close, fit, keep, latin, random, stack, warns, with};
use gpemu::analysis::sensitivity::Route;
use gpemu::fit::{Method, Transform};
use gpemu::inputs::Distribution;
use gpemu::kernel::Form;
use gpemu::ndarray::{Array1, Array3, ArrayView1, Axis, ShapeBuilder, s};
use gpemu::{Model, Options, Predictions, report};

fn table(x: &Table, outputs: usize, value: impl Fn(ArrayView1<f64>, f64) -> f64) -> Table {
    Table::from_shape_fn((x.nrows(), outputs), |(i, j)| value(x.row(i), j as f64 / outputs as f64))
}

/// The share infected in an SIR model on each of 200 days.
fn epidemic(x: &Table) -> Table {
    let mut y = Table::zeros((x.nrows(), 200));
    for (x, mut days) in x.outer_iter().zip(y.outer_iter_mut()) {
        let (contact, recovery, mut ill) =
            (0.2 + 0.2 * x[0], 0.05 + 0.07 * x[1], 0.001 + 0.009 * x[2]);
        let mut well = 1.0 - ill;
        for day in &mut days {
            for _ in 0..10 {
                let caught = 0.1 * contact * well * ill;
                (well, ill) = (well - caught, ill + caught - 0.1 * recovery * ill);
            }
            *day = ill;
        }
    }
    y
}

fn swing(x: &Table) -> Table {
    table(x, 60, |x, t| (1.0 + x[0]) * (-t * x[1]).exp() * ((5.0 + 3.0 * x[2]) * t).cos())
}

/// The mean, the sd and the ends of the interval, as points by outputs.
fn predicted(model: &Model, points: &Table, options: &Options) -> [Table; 4] {
    let shape = (points.nrows(), model.emulators.len());
    let mut all = [(); 4].map(|()| vec![0.0; shape.0 * shape.1]);
    model.predict_interval(points.view(), options, all.each_mut().map(|out| &mut out[..])).unwrap();
    all.map(|values| Table::from_shape_vec(shape.f(), values).unwrap())
}

fn error(model: &Model, points: &Table, truth: &Table) -> f64 {
    let [mean, ..] = predicted(model, points, &Options::default());
    ((mean - truth).powi(2).mean().unwrap() / truth.var_axis(Axis(0), 0.0).mean().unwrap()).sqrt()
}

/// Points by paths by outputs.
fn paths(model: &Model, points: &Table, count: usize, options: &Options) -> Array3<f64> {
    let shape = (points.nrows(), count, model.emulators.len());
    let mut all = vec![0.0; shape.0 * shape.1 * shape.2];
    model.simulate(points.view(), count, options, &mut all).unwrap();
    Array3::from_shape_vec(shape.f(), all).unwrap()
}

fn size(model: &Model) -> usize {
    report::describe(model).get_array("components").unwrap()[(0, 0)] as usize
}

fn apart() -> Options {
    with(|o| o.fit.components = Some(0))
}

fn on_unit_cube(inputs: usize, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = with(change);
    let uniform = |k| (k, Distribution::new("uniform", &[0.0, 1.0]).unwrap());
    options.sensitivity.distributions = (0..inputs).map(uniform).collect();
    options
}

#[test]
fn an_epidemic_has_smooth_paths_whose_peak_and_area_are_honest() {
    let (points, options) = (random(200, 3, 9), Options::default());
    let truth = epidemic(&points);
    for seed in 1..=3 {
        let x = latin(60, 3, seed);
        let model = fit(&x, &epidemic(&x), &options);
        let (count, missed) = (size(&model), error(&model, &points, &truth));
        assert!((4..=24).contains(&count), "seed {seed}: {count} components, {missed}");
        assert!(missed < 0.03, "seed {seed}: {missed}");
        let [_, _, lower, upper] = predicted(&model, &points, &options);
        let inside = truth.indexed_iter().filter(|&(at, y)| (lower[at]..=upper[at]).contains(y));
        assert!(inside.count() * 100 >= 90 * truth.len());
        let paths = paths(&model, &points, 200, &options);
        assert!(paths.iter().all(|&ill| ill > 0.0));
        let features: [fn(ArrayView1<f64>) -> f64; 2] =
            [|y| y.fold(0.0, |a, &b| b.max(a)), |y| y.sum()];
        for feature in features {
            let drawn = paths.map_axis(Axis(2), feature);
            let is_held = |&i: &usize| {
                let below = drawn.row(i).iter().filter(|&&one| one < feature(truth.row(i))).count();
                (5..=195).contains(&below)
            };
            assert!((0..200).filter(is_held).count() >= 176, "seed {seed}");
        }
        // White noise would change from day to day by more than its own size.
        let gaps = &paths.slice(s![.., 0, ..]) - &paths.slice(s![.., 1, ..]);
        let steps = &gaps.slice(s![.., 1..]) - &gaps.slice(s![.., ..-1]);
        assert!(steps.powi(2).sum() < 0.1 * gaps.powi(2).sum());
        assert!(report::describe(&model).get_strings("summary").unwrap().len() < 12);
    }
}

#[test]
fn unrelated_outputs_and_other_units_are_none_the_worse() {
    let (x, points, options) = (latin(40, 3, 1), random(100, 3, 2), Options::default());
    let turns = random(24, 4, 3);
    let waves = |x: &Table| {
        Table::from_shape_fn((x.nrows(), 24), |(i, j)| {
            (6.0 * (x.row(i).dot(&(&turns.slice(s![j, ..3]) - 0.5)) + turns[(j, 3)])).sin()
                * 3_f64.powi(j as i32)
        })
    };
    assert_eq!(size(&fit(&x, &waves(&x), &options)), 0);

    let mixed = |x: &Table| {
        let mut y = swing(x);
        y.slice_mut(s![.., 40..])
            .assign(&table(x, 20, |x, t| 1e-9 * (3.0 * x[1] + t * x[0]).sin()));
        y
    };
    let small = |options: &Options| {
        let [mean, ..] = predicted(&fit(&x, &mixed(&x), options), &points, &Options::default());
        (mean - mixed(&points)).slice(s![.., 40..]).powi(2).mean().unwrap().sqrt()
    };
    assert!(small(&options) < (2.0 * small(&apart())).max(1e-12), "{}", small(&options));
}

#[test]
fn the_options_say_whether_there_is_a_basis() {
    let x = latin(30, 3, 1);
    let y = swing(&x);
    assert_eq!(size(&fit(&x, &y, &with(|o| o.fit.method = Method::Ml))), 0);
    assert_eq!(size(&fit(&x, &y, &with(|o| o.fit.components = Some(3)))), 3);
    let few = fit(&x, &y.slice(s![.., 10..12]).to_owned(), &with(|o| o.fit.components = Some(5)));
    assert!(size(&few) == 2 && warns(&few, "span only 2 components"));
    let refusal =
        |y: &Table, options: Options| Model::fit(x.view(), y.view(), &options).unwrap_err().message;
    let known =
        with(|o| (o.fit.components, o.fit.noise_variance) = (Some(2), Some(Table::ones((1, 1)))));
    assert!(refusal(&y, known).contains("components=0"));
    assert!(
        refusal(&y, with(|o| o.fit.output_grid = Some(Table::ones((3, 1))))).contains("60 outputs")
    );
    assert!(refusal(&y, with(|o| o.fit.transform = Transform::Log)).contains("positive outputs"));
    let mut gaps = y.clone();
    gaps.slice_mut(s![7, 50..]).fill(f64::NAN);
    let message = refusal(&gaps, Options::default());
    assert!(message.contains("row 7") && message.contains("from 'y51' to 'y60'"), "{message}");
}

#[test]
fn each_output_by_itself_agrees_with_all_at_once() {
    let (x, points, options) = (latin(40, 3, 1), random(5, 3, 2), Options::default());
    for y in [swing(&x), epidemic(&x)] {
        let (model, exec, j) = (fit(&x, &y, &options), options.exec(), 37);
        let ([mean, sd, ..], one) = (predicted(&model, &points, &options), &model.emulators[j]);
        let (means, sds) = one.means_and_sds(&exec, points.view(), true).unwrap();
        assert_close(&means, &mean.column(j).to_vec(), 1e-9);
        assert_close(&sds, &sd.column(j).to_vec(), 1e-9);
        let mut quick = vec![0.0; mean.len()];
        let out = Predictions { mean: Some(&mut quick), ..Predictions::default() };
        model.predict(points.view(), &options, out).unwrap();
        assert_close(&quick[5 * j..][..5], &means, 1e-7);
        let mut covariance = Table::zeros((5, 5));
        one.covariance(&exec, points.view(), true, covariance.view_mut()).unwrap();
        assert_close(&covariance.diag().sqrt().to_vec(), &sds, 1e-9);
        let drawn =
            paths(&model, &points, 4000, &options).slice(s![.., .., j]).std_axis(Axis(1), 1.0);
        assert_close(&(drawn / Array1::from(sds)).to_vec(), &[1.0; 5], 0.03);
        let all = model.leave_one_out(&options).unwrap();
        assert_close(&all[j].sd, &one.leave_one_out(&exec, true, true).unwrap().sd, 1e-9);

        let [mut of_mean, mut of_sd] = [(); 2].map(|()| vec![0.0; 3 * mean.len()]);
        let out = Predictions {
            mean_gradient: Some(&mut of_mean),
            sd_gradient: Some(&mut of_sd),
            ..Predictions::default()
        };
        model.predict(points.view(), &options, out).unwrap();
        let [above, below] = [1e-3, -1e-3].map(|step| {
            predicted(&model, &(&points + &Array1::from(vec![0.0, step, 0.0])), &options)
        });
        for (part, gradients) in [of_mean, of_sd].iter().enumerate() {
            let slopes = (&above[part].column(j) - &below[part].column(j)) / 2e-3;
            let largest = slopes.fold(0.0, |a: f64, b| a.max(b.abs()));
            let found = Array1::from(gradients[5 * (1 + 3 * j)..][..5].to_vec());
            assert_close(&(found / largest).to_vec(), &(slopes / largest).to_vec(), 0.01);
        }
    }
}

#[test]
fn the_intervals_hold_what_a_small_basis_leaves_out() {
    let (x, points, options) = (latin(60, 3, 1), random(200, 3, 2), Options::default());
    let model = fit(&x, &swing(&x), &with(|o| o.fit.components = Some(2)));
    let (truth, folds) = (swing(&points), model.cross_validate(&options).unwrap().outputs);
    assert!(error(&model, &points, &truth) > 0.1);
    let held_out = model.validate(points.view(), truth.view(), &options).unwrap();
    for results in [held_out, model.leave_one_out(&options).unwrap(), folds] {
        let coverage = results.iter().map(|one| one.coverage(1.96)).sum::<f64>() / 60.0;
        assert!((0.9..0.99).contains(&coverage), "{coverage}");
    }
}

#[test]
fn the_indices_are_those_of_the_formula_by_either_route() {
    let x = latin(50, 2, 1);
    let y = table(&x, 30, |x, t| {
        (1.0 - t) * x[0] + t * (x[1] - 0.5).powi(2) + t * t * (x[0] - 0.5) * (x[1] - 0.5)
    });
    let model = fit(&x, &y, &with(|o| o.fit.kernel_form = Some(Form::Product)));
    assert_eq!(size(&model), 3);
    let parts = |j: usize| {
        let t = j as f64 / 30.0;
        Array1::from(vec![(1.0 - t).powi(2) / 12.0, t * t / 180.0, t.powi(4) / 144.0])
    };
    let whole = (0..30).fold(Array1::<f64>::zeros(3), |sum, j| sum + parts(j));
    for (route, tolerance) in [(Route::Exact, 1e-4), (Route::Sampling, 3e-3)] {
        let options =
            on_unit_cube(2, |o| (o.sensitivity.route, o.sensitivity.second_order) = (route, true));
        let analysis = model.sensitivity(&options).unwrap();
        for (j, output) in analysis.outputs.iter().enumerate() {
            let (due, found) = (parts(j) / parts(j).sum(), &output.indices);
            assert_close(
                &[found.main[0], found.main[1], found.second_order[0]],
                &due.to_vec(),
                tolerance,
            );
            assert_close(&found.total, &[due[0] + due[2], due[1] + due[2]], tolerance);
        }
        assert_close(
            &analysis.overall.main,
            &[whole[0] / whole.sum(), whole[1] / whole.sum()],
            tolerance,
        );
    }
    let effects = model.effects(&on_unit_cube(2, |_| ())).unwrap();
    let due = Vec::from_iter(effects.grids[1].iter().map(|x| 0.25 + 0.5 * (x - 0.5).powi(2)));
    assert_close(&effects.outputs[15].curves[1].effect, &due, 1e-3);
}

#[test]
fn the_overall_intervals_and_effects_of_an_epidemic_hold_the_truth() {
    let (x, a, b) = (latin(40, 3, 1), latin(8000, 3, 2), latin(8000, 3, 3));
    let (model, at_a) = (fit(&x, &epidemic(&x), &Options::default()), epidemic(&a));
    let options =
        on_unit_cube(3, |o| (o.sensitivity.intervals, o.sensitivity.grid) = (true, Some(3)));
    let intervals = model.sensitivity(&options).unwrap().overall.intervals.unwrap();
    let effects = model.effects(&options).unwrap();
    for k in 0..3 {
        let mut mixed = a.clone();
        mixed.column_mut(k).assign(&b.column(k));
        let total = 0.5 * (epidemic(&mixed) - &at_a).powi(2).sum()
            / 8000.0
            / at_a.var_axis(Axis(0), 0.0).sum();
        let found = intervals.total[k];
        // The truth is itself sampled.
        assert!(
            found.lower < 1.03 * total
                && 0.97 * total < found.upper
                && found.upper - found.lower < 0.2,
            "{found:?} {total}"
        );
        mixed.column_mut(k).fill(0.5);
        let due = epidemic(&mixed).column(30).mean().unwrap();
        assert_close(&[effects.outputs[30].curves[k].effect[1] / due], &[1.0], 0.02);
    }
}

#[test]
fn a_sentinel_or_a_slip_sets_its_run_aside() {
    let (x, points) = (latin(60, 3, 1), random(100, 3, 2));
    let (clean, truth) = (swing(&x), swing(&points));
    let due = error(&fit(&x, &clean, &Options::default()), &points, &truth);
    for (outputs, value) in [(20..21, -9999.0), (30..60, -9999.0), (0..60, 0.0)] {
        let mut y = clean.clone();
        y.slice_mut(s![7, outputs]).fill(value);
        let model = fit(&x, &y, &Options::default());
        assert!(size(&model) > 0 && warns(&model, "contradict row 7,"), "{:?}", model.warnings);
        assert!(error(&model, &points, &truth) < 2.0 * due);
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(keep(&loaded, &points, &truth).unwrap().emulators[0].omitted.outliers, [7]);
    }
}

#[test]
fn noise_is_told_from_the_curve() {
    let (x, points) = (latin(80, 3, 1), random(50, 3, 2));
    let y = swing(&x) + (random(80, 60, 3) - 0.5) * 0.05 * 12_f64.sqrt();
    let model = fit(&x, &y, &Options::default());
    let [_, noise, ..] = predicted(&model, &points, &with(|o| o.noise_only = true));
    assert!(size(&model) > 0 && (0.04..0.065).contains(&noise.mean().unwrap()), "{noise}");
    let [mean, sd, ..] = predicted(&model, &points, &with(|o| o.include_noise = false));
    let misses = ((mean - swing(&points)) / &sd).powi(2).mean().unwrap().sqrt();
    assert!(sd.mean().unwrap() < 0.04 && misses < 1.2, "{misses}");
}

#[test]
fn updates_extend_the_basis_only_when_they_need_to() {
    let shapes = |x: &Table| {
        table(x, 40, |x, t| x[1].sin() * t + (x[0] - 0.5).max(0.0).powi(3) * (9.0 * t).sin() + x[0])
    };
    let halve = |x: Table| x * Array1::from(vec![0.5, 1.0]);
    let (x, near, far) = (halve(latin(20, 2, 1)), halve(random(3, 2, 2)), latin(20, 2, 3));
    let model = fit(&x, &shapes(&x), &Options::default());
    let [same, grown] = [&near, &far].map(|more| keep(&model, more, &shapes(more)).unwrap());
    assert_eq!([&model, &same, &grown].map(size), [2, 2, 3]);
    assert!(error(&same, &near, &shapes(&near)) < 1e-4);
    let points = random(50, 2, 4);
    assert!(error(&grown, &points, &shapes(&points)) < 0.01);
}

#[test]
fn suggestions_serve_all_the_outputs_or_one() {
    let (x, points) = (latin(20, 3, 1) * 0.6, random(200, 3, 2));
    let model = fit(&x, &epidemic(&x), &with(|o| o.fit.components = Some(8)));
    let next = model
        .suggest(12, &on_unit_cube(3, |o| o.suggest.pending = Some(random(1, 3, 5))))
        .unwrap()
        .points;
    let [after, idle] = [next, latin(12, 3, 4) * 0.6].map(|more| {
        let x = stack(&x, &more);
        error(
            &fit(&x, &epidemic(&x), &with(|o| o.fit.components = Some(8))),
            &points,
            &epidemic(&points),
        )
    });
    assert!(after < 0.5 * idle, "{after} {idle}");
    let aim = on_unit_cube(3, |o| {
        (o.suggest.goal, o.suggest.outputs) =
            (Some(gpemu::analysis::suggest::Goal::Maximum), Some(vec!["y5".into()]));
    });
    let best = model.suggest(2, &aim).unwrap().points;
    assert!(best[(0, 0)] > 0.8 && best[(0, 2)] > 0.6, "{best}");
}

#[test]
fn the_file_is_small_and_threads_change_nothing() {
    let (x, points) = (latin(40, 2, 1), random(30, 2, 2));
    let y = table(&x, 5000, |x, t| t * (2.0 * x[0] + t * x[1]).sin());
    let [one, three] = [1, 3].map(|threads| with(|o| o.threads = Some(threads)));
    let (model, other) = (fit(&x, &y, &one), fit(&x, &y, &three));
    let bytes = model.to_bytes().unwrap();
    assert!(bytes == other.to_bytes().unwrap() && bytes.len() < 2 * 8 * y.len());
    let loaded = Model::from_bytes(&bytes).unwrap();
    assert_eq!(predicted(&model, &points, &one), predicted(&loaded, &points, &three));
    assert_eq!(paths(&model, &points, 3, &one), paths(&loaded, &points, 3, &three));
    assert!(paths(&model, &points, 3, &one).slice(s![.., .., 0]).iter().all(|&y| y == 0.0));
}

#[test]
fn errors_that_two_outputs_share_reach_their_paths() {
    let (x, points) = (latin(20, 2, 1), random(4, 2, 2));
    let y = table(&x, 2, |x, t| (7.0 * x[0] * x[1]).sin() * (1.0 - 4.0 * t) + 0.1 * t * x[0]);
    for (method, due) in [(Method::Auto, -1.0), (Method::Ml, 0.0)] {
        let model = fit(&x, &y, &with(|o| o.fit.method = method));
        let ([mean, sd, ..], drawn) = (
            predicted(&model, &points, &Options::default()),
            paths(&model, &points, 4000, &Options::default()),
        );
        let deviates = (drawn - mean.insert_axis(Axis(1))) / sd.insert_axis(Axis(1));
        let [first, second] = [0, 1].map(|j| deviates.index_axis(Axis(2), j));
        let moments =
            [&first * &first, &second * &second, &first * &second].map(|all| all.mean().unwrap());
        assert_close(&moments, &[1.0, 1.0, due], 0.05);
    }
}
