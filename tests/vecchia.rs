//! The solver for many runs, against the exact solver and against finite differences.

mod common;

use common::assert_close;
use gpemu::emulator::Emulator;
use gpemu::fit::{Degree, FitSettings, Method, NoiseChoice, Solver};
use gpemu::gp::exact::ExactLikelihood;
use gpemu::gp::likelihood::{Direction, Likelihood};
use gpemu::gp::vecchia::{Axis as Coordinate, Extent, ORDER, Sample, Tree, VecchiaLikelihood};
use gpemu::gp::{Hyper, Problem};
use gpemu::kernel::{Parameter, Profile};
use gpemu::ndarray::{Array2, Axis, arr2, s};
use gpemu::numeric::exec::Exec;
use gpemu::surrogate::Kind;
use gpemu::{Model, Options, Predictions};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Random runs of three inputs with noise. Every tenth run repeats the point before it.
fn runs(count: usize, seed: u64) -> (Array2<f64>, Array2<f64>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut x = Array2::from_shape_fn((count, 3), |_| random.random::<f64>());
    for run in (9..count).step_by(10) {
        (0..3).for_each(|k| x[(run, k)] = x[(run - 1, k)]);
    }
    let y =
        x.map_axis(Axis(1), |x| (4.0 * x[0]).sin() + x[1] * x[2] + 0.1 * random.random::<f64>());
    (x, y.insert_axis(Axis(1)))
}

fn fit(count: usize, settings: FitSettings) -> Model {
    let (x, y) = runs(count, 1);
    Model::fit(x.view(), y.view(), &Options { fit: settings, ..Options::default() }).unwrap()
}

/// One of each way to treat the trend, the variance and the noise.
fn variants() -> [FitSettings; 4] {
    let plain = FitSettings {
        method: Method::Ml,
        kernel: Some(Profile::Matern52),
        ..FitSettings::default()
    };
    [
        FitSettings { method: Method::Reml, trend: Some(Degree::Quadratic), ..plain.clone() },
        FitSettings { variance: Some(arr2(&[[0.7]])), trend: Some(Degree::None), ..plain.clone() },
        FitSettings { noise_variance: Some(arr2(&[[1e-3]])), ..plain.clone() },
        FitSettings { noise: NoiseChoice::Estimate, ..plain },
    ]
}

/// The means, the sds and the gradients of both, one after another.
fn predictions(model: &Model, points: &Array2<f64>) -> Vec<f64> {
    let mut all = vec![0.0; 8 * points.nrows()];
    let (values, gradients) = all.split_at_mut(2 * points.nrows());
    let ((mean, sd), (mean_gradient, sd_gradient)) =
        (values.split_at_mut(points.nrows()), gradients.split_at_mut(points.len()));
    let out = Predictions {
        mean: Some(mean),
        sd: Some(sd),
        mean_gradient: Some(mean_gradient),
        sd_gradient: Some(sd_gradient),
    };
    model.predict(points.view(), &Options::default(), out).unwrap();
    all
}

fn problem(emulator: &Emulator) -> Problem<'_> {
    emulator.surrogate.observed().problem(emulator.surrogate.heaviest().trend)
}

fn sample(emulator: &Emulator, neighbours: usize, sites: usize) -> Sample {
    let (kernel, extent) = (
        &emulator.surrogate.heaviest().hyper.kernel,
        Extent { neighbours, sites, finest: false, order: ORDER },
    );
    Sample::new(&Exec::default(), &emulator.runs, &problem(emulator), kernel, extent).unwrap()
}

fn directions() -> Vec<Direction> {
    let kernel = [Parameter::Length(0, 0), Parameter::Length(0, 2), Parameter::Warp(0, 1)];
    kernel
        .map(|parameter| Direction::Kernel(vec![parameter]))
        .into_iter()
        .chain([Direction::Nugget])
        .collect()
}

fn moved(hyper: &Hyper, direction: &Direction, step: f64) -> Hyper {
    let mut hyper = hyper.clone();
    match direction {
        Direction::Nugget => hyper.nugget *= step.exp(),
        Direction::Kernel(moved) => hyper.kernel.set(moved[0], hyper.kernel.get(moved[0]) + step),
    }
    hyper
}

/// Hyperparameters away from the optimum, at which rounding does not spoil a difference.
fn elsewhere(emulator: &Emulator) -> Hyper {
    let mut fitted = Hyper { nugget: 0.01, ..emulator.surrogate.heaviest().hyper.clone() };
    (0..3).for_each(|k| fitted.kernel.set(Parameter::Length(0, k), 0.0));
    directions().iter().fold(fitted, |hyper, direction| moved(&hyper, direction, -0.4))
}

#[test]
fn with_every_earlier_run_as_a_neighbour_the_likelihood_and_its_gradient_are_exact() {
    for settings in variants() {
        let (model, exec) = (fit(200, settings), Exec::default());
        let emulator = &model.emulators[0];
        let (problem, hyper) = (problem(emulator), elsewhere(emulator));
        let sample = sample(emulator, problem.size() - 1, problem.size());
        assert!(sample.blocks.len() > 1);
        let results = |likelihood: &mut dyn Likelihood| {
            let at = likelihood.value(&hyper).unwrap().unwrap();
            [vec![at.value, at.variance], likelihood.slopes(&directions()).unwrap().gradient]
                .concat()
        };
        let exact = results(&mut ExactLikelihood::new(&exec, problem).unwrap());
        assert_close(&results(&mut VecchiaLikelihood::new(&exec, problem, &sample)), &exact, 1e-7);
    }
}

#[test]
fn with_every_run_as_a_neighbour_the_model_is_the_exact_one() {
    let points = runs(40, 2).0;
    for settings in variants() {
        let length_scales = Some(arr2(&[[0.6, 1.5, 2.0]]));
        let nugget = settings.noise_variance.is_none().then_some(1e-3);
        let variance =
            if nugget.is_none() { Some(arr2(&[[0.7]])) } else { settings.variance.clone() };
        let fixed =
            FitSettings { length_scales, nugget, variance, noise: NoiseChoice::Auto, ..settings };
        let all = FitSettings {
            solver: Solver::Vecchia,
            neighbours: Some(200),
            prediction_neighbours: Some(200),
            ..fixed.clone()
        };
        let results = |model: Model| {
            let left_out = model.leave_one_out(&Options::default()).unwrap().remove(0);
            let (value, gradient) = model.likelihood(&Options::default()).unwrap().remove(0);
            let reported =
                model.emulators[0].surrogate.heaviest().estimates.minus_two_log_likelihood;
            [
                predictions(&model, &points),
                left_out.mean,
                left_out.sd,
                vec![value, reported],
                gradient,
            ]
            .concat()
        };
        let many = fit(200, all);
        assert!(matches!(many.emulators[0].surrogate.kind(), Kind::Cells(_)));
        assert_close(&results(many), &results(fit(200, fixed)), 1e-8);
    }
}

#[test]
fn with_few_neighbours_the_gradient_matches_central_differences() {
    for settings in variants() {
        let (model, exec) = (fit(300, settings), Exec::default());
        let emulator = &model.emulators[0];
        let (sample, hyper) = (sample(emulator, 15, 150), elsewhere(emulator));
        let mut likelihood = VecchiaLikelihood::new(&exec, problem(emulator), &sample);
        let mut value = |direction: &Direction, step| {
            likelihood.value(&moved(&hyper, direction, step)).unwrap().unwrap().value
        };
        let differences: Vec<f64> =
            directions().iter().map(|d| (value(d, 1e-4) - value(d, -1e-4)) / 2e-4).collect();
        likelihood.value(&hyper).unwrap();
        assert_close(&likelihood.slopes(&directions()).unwrap().gradient, &differences, 1e-5);
    }
}

#[test]
fn each_site_lies_in_its_own_leaf_and_pruning_misses_no_neighbour() {
    let (x, y) = runs(2000, 3);
    // A coarse grid in two inputs puts many sites on the cuts.
    let x =
        Array2::from_shape_fn(
            x.dim(),
            |(i, k)| if k < 2 { (4.0 * x[(i, k)]).floor() } else { x[(i, k)] },
        );
    let settings = FitSettings {
        solver: Solver::Vecchia,
        length_scales: Some(arr2(&[[3.0, 2.0, 1.0]])),
        nugget: Some(0.01),
        ..variants()[0].clone()
    };
    let model =
        Model::fit(x.view(), y.view(), &Options { fit: settings, ..Options::default() }).unwrap();
    let (runs, kernel) = (&model.runs, &model.emulators[0].surrogate.heaviest().hyper.kernel);
    let axes = Coordinate::all(kernel, &runs.inputs, ORDER);
    let tree = Tree::new(&Exec::default(), runs.sites.view(), axes, 25).unwrap();
    let mut seen = 0;
    for leaf in tree.cover(0) {
        let sites = tree.sites(leaf);
        assert!(
            sites.len() <= 25 && sites.iter().all(|&site| tree.leaf(runs.sites.row(site)) == leaf)
        );
        // Asked for every site, the search can prune nothing.
        let (all, mut few) = (
            tree.nearest(leaf, runs.sites.nrows(), |_, _| true),
            tree.nearest(leaf, 70, |_, _| true),
        );
        assert_eq!(few, all[..70]);
        few.truncate(sites.len());
        assert!(sites.iter().all(|site| few.contains(site)));
        seen += sites.len();
    }
    assert_eq!(seen, runs.sites.nrows());
}

#[test]
fn a_prediction_does_not_depend_on_the_other_points() {
    let settings = FitSettings {
        solver: Solver::Vecchia,
        neighbours: Some(30),
        prediction_neighbours: Some(60),
        ..FitSettings::default()
    };
    let (model, points) = (fit(600, settings), runs(50, 4).0);
    let together = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let together = predictions(&together, &points);
    for i in 0..points.nrows() {
        let alone = predictions(&model, &points.slice(s![i..=i, ..]).to_owned());
        assert_eq!(alone[0], together[i]);
        assert_eq!(model.emulators[0].mean(points.row(i)), together[i]);
        assert_close(&alone, &together[i..].iter().step_by(50).copied().collect::<Vec<_>>(), 1e-8);
    }
}
