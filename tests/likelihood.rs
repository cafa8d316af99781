//! The tuned kernels and the likelihood's derivatives, on random models of every kind, against
//! the plain formulas and against differences.

mod common;

use common::formula::kernel_at;
use gpemu::data::{Columns, Runs};
use gpemu::gp::exact::ExactLikelihood;
use gpemu::gp::likelihood::{Direction, Likelihood};
use gpemu::gp::noise::Noise;
use gpemu::gp::trend::{Trend, terms_up_to};
use gpemu::gp::{Assumptions, Hyper, Observed};
use gpemu::kernel::{Correlations, Factor, Form, Kernel, Parameter, Part, Profile};
use gpemu::ndarray::{Array2, Axis};
use gpemu::numeric::exec::Exec;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};
use std::sync::Arc;

const PROFILES: [Profile; 6] = [
    Profile::Gaussian,
    Profile::Matern72,
    Profile::Matern52,
    Profile::Matern32,
    Profile::Exponential,
    Profile::RationalQuadratic,
];

/// Three numeric inputs and one of three levels, with the first five runs made twice.
fn random_runs(random: &mut Random, count: usize) -> Arc<Runs> {
    let mut x = Array2::from_shape_fn((count, 4), |(_, k)| match k {
        3 => f64::from(random.random_range(0..3)),
        _ => 10.0 * k as f64 + random.random_range(0.0..2.0),
    });
    x.append(Axis(0), x.clone().slice(gpemu::ndarray::s![..5, ..])).unwrap();
    let y = x.map_axis(Axis(1), |x| {
        (2.0 * x[0]).sin() + x[1] * x[3] / 10.0 + random.random_range(0.0..0.1)
    });
    let columns = Columns {
        levels: vec![(3, ["a", "b", "c"].map(String::from).into())],
        ..Columns::default()
    };
    Arc::new(Runs::new(x.view(), y.insert_axis(Axis(1)).view(), &columns).unwrap())
}

/// A radial, a plain, a two-part kernel with shares and warps, and a rotated one, by `kind`. One
/// input may be on a log scale.
fn random_kernel(
    random: &mut Random,
    runs: &Runs,
    profile: Profile,
    kind: usize,
) -> (Kernel, Vec<Parameter>) {
    let mut factors: Vec<Factor> =
        runs.inputs.iter().enumerate().map(|(k, input)| Factor::new(k, input)).collect();
    if random.random() {
        factors[1] = Factor::logarithmic(1, &runs.inputs[1]);
    }
    factors.truncate(if kind == 3 { 3 } else { 4 });
    let mut kernel = Kernel::single(
        profile,
        if kind == 0 || kind == 3 && profile != Profile::Gaussian {
            Form::Radial
        } else {
            Form::Product
        },
        factors.clone(),
    );
    let mut parameters: Vec<Parameter> =
        (0..factors.len()).map(|k| Parameter::Length(0, k)).collect();
    if kind == 3 {
        let rotation =
            gpemu::ndarray::arr2(&[[2.0, -1.0, 2.0], [2.0, 2.0, -1.0], [-1.0, 2.0, 2.0]]) / 3.0;
        kernel.parts[0].rotation = Some(Arc::new(rotation));
    }
    if kind == 2 {
        kernel.parts.push(Part {
            weight: 1.0,
            profile: Profile::Matern52,
            form: Form::Product,
            factors,
            rotation: None,
        });
        parameters.push(Parameter::Balance);
        parameters.extend((0..4).flat_map(|k| [Parameter::Share(0, k), Parameter::Length(1, k)]));
        parameters.extend((0..3).flat_map(|k| [Parameter::Warp(0, k), Parameter::Warp(1, k)]));
    }
    parameters.iter().for_each(|&parameter| kernel.set(parameter, random.random_range(-1.2..1.0)));
    (kernel, parameters)
}

#[test]
fn tuned_kernels_equal_their_formulas() {
    let mut random = Random::seed_from_u64(1);
    for (profile, kind) in
        PROFILES.into_iter().flat_map(|profile| (0..4).map(move |kind| (profile, kind)))
    {
        let count = random.random_range(9..300);
        let runs = random_runs(&mut random, count);
        let (kernel, _) = random_kernel(&mut random, &runs, profile, kind);
        let (point, mut values) = (runs.sites.row(3), vec![[0.0; 8]; count.div_ceil(8)]);
        let correlations = Correlations::new(&kernel, runs.sites.view()).unwrap();
        correlations.at_point(point, &mut values);
        for (site, value) in runs.sites.rows().into_iter().zip(values.as_flattened()) {
            assert!(
                (value - kernel_at(&kernel, point, site)).abs() < 2e-14,
                "{profile:?}, kind {kind}"
            );
        }
        correlations.at_point(gpemu::ndarray::aview1(&[1e300, -1e300, 1e9, 0.0]), &mut values);
        assert!(values.as_flattened().iter().all(|value| (0.0..=kernel.at_zero()).contains(value)));
    }
}

#[test]
fn tuned_kernels_equal_their_formulas_at_any_length_scale() {
    let mut random = Random::seed_from_u64(3);
    let runs = random_runs(&mut random, 40);
    for (case, log_length) in (0..108).map(|case| (case, -12.0 + 3.0 * (case / 18) as f64)) {
        let (mut kernel, _) = random_kernel(&mut random, &runs, PROFILES[case % 6], case / 6 % 3);
        kernel.parts.iter_mut().for_each(|part| part.factors[0].length = f64::exp(log_length));
        // Sites a length scale or so apart, near one end of the range.
        let mut sites = runs.sites.clone();
        let (low, step) = (runs.inputs[0].low, log_length.exp().min(1.0) / 2.0);
        sites.column_mut(0).mapv_inplace(|x| low + step * (x - low));
        let (point, mut values) = (sites.row(3), vec![[0.0; 8]; 5]);
        Correlations::new(&kernel, sites.view()).unwrap().at_point(point, &mut values);
        for (site, value) in sites.rows().into_iter().zip(values.as_flattened()) {
            assert!((value - kernel_at(&kernel, point, site)).abs() < 1e-9, "case {case}");
        }
    }
}

#[test]
fn gradients_equal_differences_under_every_noise_model_and_criterion() {
    let (mut random, exec) = (Random::seed_from_u64(2), Exec::default());
    for case in 0..48 {
        let runs = random_runs(&mut random, if case % 7 == 0 { 150 } else { 21 });
        let (kernel, parameters) =
            random_kernel(&mut random, &runs, PROFILES[case % 6], case / 6 % 4);
        let variances = (0..runs.x.nrows()).map(|_| random.random_range(0.001..0.01)).collect();
        let (noise, variance) = match random.random_range(0..4) {
            0 => (Noise::Possible, None),
            1 => (Noise::Replicated, None),
            2 => (Noise::Replicated, Some(0.7)),
            _ => (Noise::Known(variances), None),
        };
        let assumed =
            Assumptions { noise, shape: None, variance, restricted: case >= 24, log_slope: 0.0 };
        let observed = Observed::new(runs.layout.clone(), runs.y.column(0).to_vec(), assumed);
        let trend =
            Trend::unknown(&exec, terms_up_to(random.random_range(0..2), &runs.inputs), &runs)
                .unwrap();
        let mut likelihood = ExactLikelihood::new(&exec, observed.problem(&trend)).unwrap();
        let hyper = Hyper { kernel, nugget: 0.3, floor: 0.0 };

        let mut directions: Vec<Direction> =
            parameters.iter().map(|&p| Direction::Kernel(vec![p])).collect();
        directions.extend([Direction::Kernel(parameters), Direction::Nugget]);
        likelihood.value(&hyper).unwrap();
        let slopes = likelihood.slopes(&directions).unwrap();
        for (direction, slope) in directions.iter().zip(slopes.gradient) {
            let mut at = |step: f64| {
                let mut moved = hyper.clone();
                match direction {
                    Direction::Nugget => moved.nugget *= step.exp(),
                    Direction::Kernel(all) => {
                        all.iter().for_each(|&p| moved.kernel.set(p, hyper.kernel.get(p) + step))
                    }
                }
                likelihood.value(&moved).unwrap().unwrap().value
            };
            let difference = (at(1e-5) - at(-1e-5)) / 2e-5;
            assert!(
                (slope - difference).abs() < 1e-6 * (1.0 + slope.abs()),
                "case {case}, {direction:?}: {slope} for {difference}"
            );
        }
        let (least, _) =
            gpemu::numeric::linalg::symmetric_eigen(slopes.information.view()).unwrap();
        assert!(
            least[0] > -1e-9 * least[least.len() - 1],
            "case {case}: the information is indefinite"
        );
    }
}
