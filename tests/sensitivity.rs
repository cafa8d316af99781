//! Sensitivity indices, intervals and effects against independent answers.

use gpemu::analysis::sensitivity::{Indices, Route, pairs};
use gpemu::error::ErrorKind;
use gpemu::fit::{Degree, Method, NoiseChoice, Solver};
use gpemu::inputs::Distribution;
use gpemu::kernel::{Form, Profile};
use gpemu::ndarray::{Array2, ArrayView1, Axis, aview1};
use gpemu::numeric::quadrature::Rule;
use gpemu::surrogate::Kind;
use gpemu::{Model, Options, report};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

type Law<'a> = (&'a str, &'a [f64]);

#[track_caller]
fn assert_near(ours: &[f64], theirs: &[f64], tolerance: f64) {
    let near = ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && ours.len() == theirs.len(), "{ours:?} is not within {tolerance} of {theirs:?}");
}

fn hypercube(runs: usize, inputs: usize, seed: u64) -> Array2<f64> {
    let (mut random, mut x) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), Array2::zeros((runs, inputs)));
    for mut column in x.columns_mut() {
        let mut cells: Vec<f64> =
            (0..runs).map(|i| (i as f64 + random.random::<f64>()) / runs as f64).collect();
        cells.shuffle(&mut random);
        column.assign(&aview1(&cells));
    }
    x
}

fn fit(x: &Array2<f64>, f: impl FnMut(ArrayView1<f64>) -> f64, options: &Options) -> Model {
    Model::fit(x.view(), x.map_axis(Axis(1), f).insert_axis(Axis(1)).view(), options).unwrap()
}

/// Asks for every index, with a distribution for each of the first inputs.
fn under(laws: &[Law]) -> Options {
    let mut options = Options::default();
    let laws = laws.iter().map(|(kind, parameters)| Distribution::new(kind, parameters).unwrap());
    options.sensitivity.distributions = laws.enumerate().collect();
    (options.sensitivity.second_order, options.sensitivity.shapley) = (true, true);
    options
}

fn unit_cube(inputs: usize) -> Options {
    under(&vec![("uniform", &[0.0, 1.0][..]); inputs])
}

fn indices(model: &Model, options: &Options) -> Indices {
    model.sensitivity(options).unwrap().outputs.remove(0).indices
}

fn shares(indices: &Indices) -> Vec<f64> {
    let Indices { main, total, shapley, second_order, group_main, group_total, .. } =
        indices.clone();
    [main, total, shapley, second_order, group_main, group_total].concat()
}

fn wave(x: ArrayView1<f64>) -> f64 {
    (4.0 * x[0]).sin() + x[1] * x[1] + x[0] * x[x.len() - 1]
}

#[derive(Deserialize)]
struct Case {
    kernel: String,
    trend: String,
    length_scales: Vec<f64>,
    nugget: f64,
    #[serde(rename = "X")]
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
    distributions: Vec<serde_json::Value>,
    weights: Vec<f64>,
    output_mean: f64,
    output_variance: f64,
    sobol_main: Vec<f64>,
    sobol_total: Vec<f64>,
    sobol_second_order: Vec<Vec<f64>>,
    shapley: Vec<f64>,
}

#[test]
fn reference_cases_hold_to_seven_digits() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("data/cases.json")).unwrap();
    assert_eq!(cases.len(), 14);
    for case in cases {
        let (d, mut options) = (case.length_scales.len(), under(&[]));
        (options.fit.kernel, options.fit.trend) =
            (case.kernel.parse().ok(), case.trend.parse().ok());
        options.fit.length_scales = Array2::from_shape_vec((d, 1), case.length_scales).ok();
        options.fit.nugget = Some(case.nugget);
        for (k, law) in case.distributions.iter().enumerate() {
            let fields = ["mean", "sd", "low", "mode", "high"];
            let parameters: Vec<f64> = fields.iter().filter_map(|f| law[f].as_f64()).collect();
            let law = Distribution::new(law["kind"].as_str().unwrap(), &parameters).unwrap();
            options.sensitivity.distributions.push((k, law));
        }
        options.sensitivity.groups = vec![("later".into(), (d.min(2) - 1..d).collect())];
        let x = Array2::from_shape_vec((case.y.len(), d), case.x.concat()).unwrap();
        let model = Model::fit(x.view(), aview1(&case.y).insert_axis(Axis(1)), &options).unwrap();
        let ours = indices(&model, &options);

        let (main, total) = (case.sobol_main, case.sobol_total);
        let group = if d == 1 { vec![1.0; 2] } else { vec![1.0 - total[0], 1.0 - main[0]] };
        let second = pairs(d).map(|(j, k)| case.sobol_second_order[j][k]).collect();
        assert_near(&shares(&ours), &[main, total, case.shapley, second, group].concat(), 1e-7);
        // The moments are in the output's units, where a weight's last bit counts.
        let rounding = f64::EPSILON * case.weights.iter().map(|w| w.abs()).sum::<f64>();
        let moments = [case.output_mean, case.output_variance];
        assert_near(&[ours.mean, ours.variance], &moments, 1e-8 + 2.0 * rounding);
    }
}

#[test]
fn random_models_obey_the_inequalities_and_both_routes_agree() {
    let laws: [Law; 10] = [
        ("uniform", &[-0.2, 1.1]),
        ("normal", &[0.5, 0.2]),
        ("truncated_normal", &[0.2, 0.5, 0.0, 1.0]),
        ("log_normal", &[-1.0, 0.4]),
        ("log_uniform", &[0.01, 1.0]),
        ("triangular", &[0.0, 0.9, 1.0]),
        ("beta", &[0.5, 2.0]),
        ("fixed", &[0.3]),
        ("sample", &(0..3000).map(|i| f64::from(i).sin().abs()).collect::<Vec<_>>()),
        ("weighted", &[0.1, 0.5, 0.8, 1.0, 2.0, 5.0]),
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for trial in 0..25 {
        let d = 2 + trial % 4;
        let mut options = under(&(0..d).map(|k| laws[(trial + 3 * k) % 10]).collect::<Vec<_>>());
        options.sensitivity.groups = vec![("ends".into(), vec![0, d - 1])];
        options.sensitivity.samples = Some(16_384);
        let x = hypercube(30, d, trial as u64);
        let model = if trial < 5 {
            fit(&x, wave, &options)
        } else {
            options.fit.kernel = Some(Profile::TEXTBOOK[trial % 5]);
            options.fit.trend =
                Some([Degree::Constant, Degree::Linear, Degree::Quadratic][trial % 3]);
            options.fit.length_scales =
                Some(Array2::from_shape_simple_fn((d, 1), || random.random_range(0.2..1.5)));
            options.fit.nugget = Some(1e-3);
            fit(&x, |_| random.random(), &options)
        };
        let exact = indices(&model, &options);
        options.sensitivity.route = Route::Sampling;
        let sampled = indices(&model, &options);
        for Indices { main, shapley, total, .. } in [&exact, &sampled] {
            assert!((0..d).all(|k| [0.0, main[k], shapley[k], total[k], 1.0].is_sorted()));
            assert_near(&[shapley.iter().sum()], &[1.0], 1e-12);
        }
        // The estimates keep that order by themselves, to within their error.
        assert!(exact.adjustment < 1e-7, "{}", exact.adjustment);
        assert!(sampled.adjustment < 2.0 * sampled.error + 5e-3, "{}", sampled.adjustment);
        assert!(exact.error < 1e-6 && sampled.error < 0.05, "{} {}", exact.error, sampled.error);
        assert_near(&shares(&sampled), &shares(&exact), 2.0 * sampled.error + 1e-9);
        assert_near(&[sampled.mean], &[exact.mean], 0.01 * exact.variance.sqrt());
        assert_near(&[sampled.variance / exact.variance], &[1.0], 0.03);
    }
}

/// The main indices of two inputs by a product rule over the model's own predictions.
fn brute_force(model: &Model, cuts: &[f64]) -> [f64; 2] {
    let mut rule = Rule::default();
    cuts.windows(2).for_each(|ends| rule.extend(Rule::panel(40, ends[0], ends[1])));
    let Rule { nodes, weights } = rule.normalized();
    let at = |(i, j): (usize, usize)| model.emulators[0].mean(aview1(&[nodes[i], nodes[j]]));
    let values = Array2::from_shape_fn((nodes.len(), nodes.len()), at);
    let average =
        |line: ArrayView1<f64>| line.iter().zip(&weights).map(|(v, w)| v * w).sum::<f64>();
    let centred = &values - average(values.map_axis(Axis(0), average).view());
    let variance = average(centred.pow2().map_axis(Axis(0), average).view());
    [1, 0].map(|axis| average(centred.map_axis(Axis(axis), average).pow2().view()) / variance)
}

#[test]
fn indices_are_those_of_the_models_own_predictions() {
    let cuts = [-0.1, 0.0, 0.25, 0.5, 0.75, 1.0, 1.1];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    // Noise that is interpolated makes the weights enormous.
    for (method, kernel, noise) in
        [(Method::Ml, Some(Profile::Gaussian), NoiseChoice::None), Default::default()]
    {
        let mut options = under(&[("uniform", &[-0.1, 1.1][..]); 2]);
        (options.fit.method, options.fit.kernel, options.fit.noise) = (method, kernel, noise);
        let model =
            fit(&hypercube(60, 2, 3), |x| wave(x) + 0.04 * random.random::<f64>(), &options);
        // Each prediction carries this much rounding, most of which averages out.
        let Kind::Mixture(mixture) = model.emulators[0].surrogate.kind() else {
            panic!("not exact")
        };
        let weights = mixture.members[0].posterior.weights.column(0);
        let rounding = f64::EPSILON * weights.iter().map(|w| w * w).sum::<f64>().sqrt();
        let (ours, [first, second]) = (indices(&model, &options), brute_force(&model, &cuts));
        assert_near(
            &[ours.main, ours.total].concat(),
            &[first, second, 1.0 - second, 1.0 - first],
            1e-7 + 0.1 * rounding,
        );
    }
}

#[test]
fn narrow_peaks_keep_their_variance_among_many_terms() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    for lengths in [[0.01, 0.01], [0.01, 0.8], [0.3, 0.8]] {
        let mut options = unit_cube(2);
        (options.fit.kernel, options.fit.nugget) = (Some(Profile::Gaussian), Some(1e-3));
        options.fit.length_scales = Array2::from_shape_vec((2, 1), lengths.to_vec()).ok();
        let model = fit(&hypercube(160, 2, 3), |x| wave(x) + random.random::<f64>(), &options);
        let cuts: Vec<f64> = (0..=8).map(|i| f64::from(i) / 8.0).collect();
        let (ours, [first, second]) = (indices(&model, &options), brute_force(&model, &cuts));
        assert_near(&ours.main, &[first, second], 1e-7);
        assert_near(&ours.second_order, &[1.0 - first - second], 1e-7);
    }
}

#[test]
fn simple_functions_get_their_known_indices() {
    let mut expected = [0.0; 10];
    (expected[0], expected[1]) = (0.2, 0.8);
    for offset in [0.0, 1e8] {
        let model = fit(&hypercube(60, 10, 4), |x| offset + x[0] + 2.0 * x[1], &Options::default());
        let ours = indices(&model, &unit_cube(10));
        assert_near(&[ours.main, ours.total].concat(), &[expected; 2].concat(), 1e-4);
    }
    let mut options = unit_cube(2);
    for (form, route) in [(Form::Product, Route::Exact), (Form::Radial, Route::Sampling)] {
        options.fit.kernel_form = Some(form);
        let model = fit(&hypercube(30, 2, 5), |x| (x[0] - 0.5) * (x[1] - 0.5), &options);
        let ours = model.sensitivity(&options).unwrap().outputs.remove(0);
        assert_eq!(ours.route, route);
        assert_near(
            &shares(&ours.indices),
            &[0.0, 0.0, 1.0, 1.0, 0.5, 0.5, 1.0],
            1e-3 + ours.indices.error,
        );
    }
}

#[test]
fn the_levels_of_a_categorical_input_carry_their_weights() {
    let mut x = hypercube(45, 2, 6);
    x.column_mut(0).mapv_inplace(|u| [0.0, 1.0, 3.0][(3.0 * u) as usize]);
    let mut options = under(&[("weighted", &[0.0, 3.0, 1.0, 3.0]), ("uniform", &[0.0, 1.0])]);
    options.columns.levels = vec![(0, ["a", "b", "unused", "d"].map(String::from).to_vec())];
    let model = fit(&x, |x| [0.0, 2.0, 0.0, 1.0][x[0] as usize] + x[1], &options);
    assert_near(&[indices(&model, &options).main[0]], &[9.0 / 13.0], 1e-3);
    options.sensitivity.distributions.remove(0);
    assert_near(&[indices(&model, &options).main[0]], &[8.0 / 9.0], 1e-3);
    let curves = report::effects(&model, &options).unwrap();
    assert_eq!(curves.get_strings("level").unwrap()[..4], ["a", "b", "d", ""]);
    for (law, cause) in
        [(("uniform", &[0.0, 3.0][..]), "has levels"), (("fixed", &[2.0]), "'unused'")]
    {
        assert!(model.sensitivity(&under(&[law])).unwrap_err().message.contains(cause));
    }
}

/// Paths of the posterior, on a grid of midpoints: a row per point and a column per path.
fn posterior_paths(model: &Model, side: usize) -> Array2<f64> {
    let place = |(i, k): (usize, usize)| ([i / side, i % side][k] as f64 + 0.5) / side as f64;
    let (points, mut paths) =
        (Array2::from_shape_fn((side * side, 2), place), Array2::zeros((side * side, 2000)));
    let (options, mut random) = (Options::default(), Xoshiro256PlusPlus::seed_from_u64(7));
    model.emulators[0]
        .simulate(&options.exec(), points.view(), false, &mut random, paths.view_mut())
        .unwrap();
    paths
}

#[test]
fn intervals_and_bands_match_those_of_sample_paths() {
    const SIDE: usize = 25;
    let mut options = unit_cube(2);
    (options.fit.method, options.fit.kernel) = (Method::Ml, Some(Profile::Matern32));
    options.fit.length_scales = Some(Array2::from_elem((2, 1), 0.6));
    (options.sensitivity.intervals, options.sensitivity.grid) = (true, Some(3));
    let model = fit(&hypercube(16, 2, 8), wave, &options);
    // The paths take the hyperparameters as known, so this level matches their middle 90%.
    options.sensitivity.level = 0.8247;
    assert_near(&[options.sensitivity.critical_value()], &[1.645], 1e-3);
    let paths = posterior_paths(&model, SIDE);
    let check = |ours: [f64; 2], of_path: &dyn Fn(Array2<f64>) -> f64| {
        let grid = |path: ArrayView1<f64>| of_path(path.to_shape((SIDE, SIDE)).unwrap().to_owned());
        let mut values = paths.map_axis(Axis(0), grid).to_vec();
        values.sort_by(f64::total_cmp);
        assert_near(&ours, &[values[100], values[1900]], 0.1 * (values[1900] - values[100]));
    };
    let intervals = model.sensitivity(&options).unwrap().outputs.remove(0).intervals.unwrap();
    let main =
        |path: Array2<f64>, k: usize| path.mean_axis(Axis(1 - k)).unwrap().var(0.0) / path.var(0.0);
    for k in 0..2 {
        check([intervals.main[k].lower, intervals.main[k].upper], &|path| main(path, k));
        check([intervals.total[k].lower, intervals.total[k].upper], &|path| {
            1.0 - main(path, 1 - k)
        });
    }
    for route in [Route::Exact, Route::Sampling] {
        options.sensitivity.route = route;
        let curve = &model.effects(&options).unwrap().outputs[0].curves[0];
        check([-1.0, 1.0].map(|side| curve.effect[1] + side * curve.reach[1]), &|path| {
            path.row(SIDE / 2).mean().unwrap()
        });
    }

    let missed =
        paths.var_axis(Axis(1), 0.0).mean().unwrap() - paths.mean_axis(Axis(0)).unwrap().var(0.0);
    let unresolved = missed / paths.var_axis(Axis(0), 0.0).mean().unwrap();
    assert_near(&[intervals.unresolved], &[unresolved], 0.1 * unresolved);
}

#[test]
fn exact_bands_match_the_covariance_of_a_fine_grid() {
    const SIDE: usize = 40;
    let mut options = unit_cube(3);
    (options.sensitivity.grid, options.include_noise) = (Some(3), false);
    let middle = |cell: usize| (cell as f64 + 0.5) / SIDE as f64;
    let points = |held: f64| {
        Array2::from_shape_fn((SIDE * SIDE, 3), |(i, k)| {
            [middle(i % SIDE), held, middle(i / SIDE)][k]
        })
    };
    // Twelve runs always keep two members, and a trend adds terms of its own.
    for (runs, trend) in [(12, None), (30, Some(Degree::Quadratic))] {
        (options.fit.trend, options.fit.kernel_form) = (trend, Some(Form::Product));
        // A crease keeps the variances well above rounding.
        let model = fit(&hypercube(runs, 3, 5), |x| wave(x) + (x[0] - x[2]).abs(), &options);
        let reach = &model.effects(&options).unwrap().outputs[0].curves[1].reach;
        for (held, reach) in [0.0, 0.5, 1.0].into_iter().zip(reach) {
            let mut covariance = vec![0.0; SIDE.pow(4)];
            model.covariance(points(held).view(), &options, &mut covariance).unwrap();
            let sd = (covariance.iter().sum::<f64>() / covariance.len() as f64).sqrt();
            assert_near(&[reach / options.sensitivity.critical_value()], &[sd], 0.01 * sd);
        }
    }
}

#[test]
fn effects_are_conditional_means_by_both_routes() {
    let model = fit(&hypercube(60, 3, 9), wave, &Options::default());
    let mut options = unit_cube(3);
    (options.sensitivity.grid, options.pair) = (Some(5), Some(vec!["x3".into(), "x1".into()]));
    let steps = [0.0_f64, 0.25, 0.5, 0.75, 1.0];
    let joint = |first: f64, third: f64| (4.0 * first).sin() + 1.0 / 3.0 + first * third;
    for route in [Route::Exact, Route::Sampling] {
        options.sensitivity.route = route;
        let effects = model.effects(&options).unwrap();
        let output = &effects.outputs[0];
        assert_eq!(effects.grids[0], steps);
        assert_near(&[output.mean], &[(1.0 - 4.0_f64.cos()) / 4.0 + 7.0 / 12.0], 1e-3);
        assert_near(&output.curves[0].effect, &steps.map(|x| joint(x, 0.5)), 5e-3);
        assert_near(&output.surface, &steps.map(|x| steps.map(|z| joint(x, z))).concat(), 1e-2);
    }
}

#[test]
fn a_model_of_many_runs_is_sampled_and_has_error_bars() {
    let mut options = unit_cube(2);
    (options.fit.solver, options.sensitivity.samples) = (Solver::Vecchia, Some(1024));
    let model = fit(&hypercube(600, 2, 14), |x| x[0] * x[1], &options);
    let ours = model.sensitivity(&options).unwrap().outputs.remove(0);
    assert_eq!(ours.route, Route::Sampling);
    let expected = [3.0, 3.0, 4.0, 4.0, 3.5, 3.5, 1.0].map(|sevenths| sevenths / 7.0);
    assert_near(&shares(&ours.indices), &expected, 1e-3 + ours.indices.error);
    let effects = model.effects(&options).unwrap();
    let curve = &effects.outputs[0].curves[0];
    assert_near(&[curve.effect[16]], &[0.25], 1e-3);
    assert!((0.0..1e-3).contains(&curve.reach[16]) && effects.warnings.is_empty());
    options.sensitivity.intervals = true;
    let intervals = model.sensitivity(&options).unwrap().outputs.remove(0).intervals.unwrap();
    for main in intervals.main {
        assert!((main.lower..main.upper).contains(&(3.0 / 7.0)) && main.upper - main.lower < 0.1);
    }
}

#[test]
fn warnings_name_the_inputs_at_fault() {
    let warnings = |x: &Array2<f64>, options: &Options| {
        fit(x, wave, &Options::default()).sensitivity(options).unwrap().warnings.join("\n")
    };
    let mut x = hypercube(40, 4, 10);
    assert_eq!(warnings(&x, &unit_cube(4)), "");
    assert!(
        warnings(&x, &under(&[("uniform", &[0.0, 2.0])])).contains("of input 'x1' lies outside")
    );
    x.rows_mut().into_iter().for_each(|mut row| row[3] = row[0] - 2.0 * row[1]);
    assert!(warnings(&x, &under(&[])).contains("('x1', 'x2', 'x4' obey an exact linear relation)"));
    x.rows_mut().into_iter().for_each(|mut row| row[3] = row[2].exp());
    assert!(warnings(&x, &under(&[])).contains("dependent inputs: 'x3', 'x4'. "));
    x.column_mut(3).fill(7.0);
    assert!(warnings(&x, &under(&[])).contains("'x4' is the same in every run"));
}

#[test]
fn a_constant_output_has_no_variance_to_share() {
    let x = hypercube(20, 2, 11);
    let y = Array2::from_shape_fn((20, 2), |(i, output)| [wave(x.row(i)), 0.1][output]);
    let model = Model::fit(x.view(), y.view(), &Options::default()).unwrap();
    for route in [Route::Exact, Route::Sampling] {
        let (mut options, mut held) = (under(&[]), under(&[("fixed", &[0.5][..]); 2]));
        (options.sensitivity.route, held.sensitivity.route) = (route, route);
        options.sensitivity.intervals = true;
        let analysis = model.sensitivity(&options).unwrap();
        assert!(shares(&analysis.outputs[0].indices).iter().all(|share| share.is_finite()));
        assert!(shares(&analysis.outputs[1].indices).iter().all(|share| share.is_nan()));
        assert!(analysis.warnings[0].contains("'y2' has no variance to share"));
        assert!(model.sensitivity(&held).unwrap_err().message.contains("no variance to share"));
    }
}

#[test]
fn bad_requests_are_refused() {
    let mut options = unit_cube(3);
    options.fit.kernel_form = Some(Form::Radial);
    let model = fit(&hypercube(20, 2, 12), wave, &options);
    assert!(model.sensitivity(&options).unwrap_err().message.contains("there are 2 inputs"));
    options = under(&[]);
    options.sensitivity.groups = vec![("far".into(), vec![usize::MAX])];
    assert!(model.sensitivity(&options).unwrap_err().message.contains("group 'far'"));
    options = Options { pair: Some(vec!["x1".into(), "X2".into()]), ..Options::default() };
    assert!(model.effects(&options).unwrap_err().message.contains("Did you mean 'x2'"));
    options.sensitivity.route = Route::Exact;
    assert_eq!(model.sensitivity(&options).unwrap_err().kind, ErrorKind::Unsupported);
}

#[test]
fn the_report_is_ranked_and_the_same_on_any_number_of_threads() {
    let mut options = under(&[]);
    options.columns.input_names =
        Some(["weak", "température %s", "middling"].map(String::from).to_vec());
    (options.sensitivity.intervals, options.sensitivity.groups) =
        (true, vec![("all".into(), vec![0, 1, 2])]);
    let model =
        fit(&hypercube(150, 3, 13), |x| x[0] + (6.0 * x[1]).sin() * (2.0 + 4.0 * x[2]), &options);
    for route in [Route::Exact, Route::Sampling] {
        let [one, three] = [1, 3].map(|threads| {
            (options.threads, options.sensitivity.route) = (Some(threads), route);
            report::sensitivity(&model, &options).unwrap()
        });
        assert_eq!(format!("{one:?}"), format!("{three:?}"));
        let table = &one.get_strings("table").unwrap()[0];
        let places =
            ["\ntempérature %s ", "\nmiddling ", "\nweak ", "\nall ", "\ntempérature %s:middling "];
        assert!(places.map(|name| table.find(name).unwrap()).is_sorted(), "{table}");
        assert_near(&[one.get_array("group_main_lower").unwrap()[(0, 0)]], &[1.0], 5e-3);
    }
}
