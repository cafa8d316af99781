//! The tuned kernels and the likelihood's derivatives, on random models of every kind, against
//! the plain formulas and against differences.

use gpemu::data::{Columns, Runs};
use gpemu::gp::likelihood::{Direction, ExactLikelihood, Likelihood};
use gpemu::gp::trend::{Trend, terms_up_to};
use gpemu::gp::{Hyper, Variance};
use gpemu::kernel::{Correlations, Factor, Form, Kernel, Parameter, Part, Profile};
use gpemu::ndarray::{Array2, ArrayView1, Axis};
use gpemu::numeric::exec::Exec;
use gpemu::surrogate::{Noise, Observed};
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

/// A radial, a plain, and a two-part kernel with shares and warps, by `kind`.
fn random_kernel(
    random: &mut Random,
    runs: &Runs,
    profile: Profile,
    kind: usize,
) -> (Kernel, Vec<Parameter>) {
    let factors: Vec<Factor> =
        runs.inputs.iter().enumerate().map(|(k, input)| Factor::new(k, input)).collect();
    let mut kernel = Kernel::single(
        profile,
        if kind == 0 { Form::Radial } else { Form::Product },
        factors.clone(),
    );
    let mut parameters: Vec<Parameter> = (0..4).map(|k| Parameter::Length(0, k)).collect();
    if kind == 2 {
        kernel.parts.push(Part {
            weight: 1.0,
            profile: Profile::Matern52,
            form: Form::Product,
            factors,
        });
        parameters.push(Parameter::Balance);
        parameters.extend((0..4).flat_map(|k| [Parameter::Share(0, k), Parameter::Length(1, k)]));
        parameters.extend((0..3).flat_map(|k| [Parameter::Warp(0, k), Parameter::Warp(1, k)]));
    }
    parameters.iter().for_each(|&parameter| kernel.set(parameter, random.random_range(-1.2..1.0)));
    (kernel, parameters)
}

fn profile_at(profile: Profile, h: f64) -> f64 {
    let [h3, h5, h7] = [3.0_f64, 5.0, 7.0].map(|twice_nu| twice_nu.sqrt() * h);
    match profile {
        Profile::Gaussian => (-h * h / 2.0).exp(),
        Profile::Matern72 => (1.0 + h7 + 0.4 * h7 * h7 + h7.powi(3) / 15.0) * (-h7).exp(),
        Profile::Matern52 => (1.0 + h5 + h5 * h5 / 3.0) * (-h5).exp(),
        Profile::Matern32 => (1.0 + h3) * (-h3).exp(),
        Profile::Exponential => (-h).exp(),
        Profile::RationalQuadratic => (1.0 + h * h / 32.0).powi(-16),
    }
}

fn kernel_at(kernel: &Kernel, a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let distance = |factor: &Factor| {
        let warped = |x: ArrayView1<f64>| {
            let u = (x[factor.input] - factor.centre) / factor.unit + 0.5;
            u / (u + (-factor.warp / 2.0).exp() * (1.0 - u))
        };
        let gap = if factor.categorical {
            f64::from(a[factor.input] != b[factor.input])
        } else {
            warped(a) - warped(b)
        };
        gap.abs() / factor.length
    };
    let part_at = |part: &Part| match part.form {
        Form::Radial => profile_at(
            part.profile,
            part.factors.iter().map(|f| distance(f).powi(2)).sum::<f64>().sqrt(),
        ),
        Form::Product => part
            .factors
            .iter()
            .map(|f| 1.0 - f.share + f.share * profile_at(part.profile, distance(f)))
            .product(),
    };
    kernel.parts.iter().map(|part| part.weight * part_at(part)).sum()
}

#[test]
fn tuned_kernels_equal_their_formulas() {
    let mut random = Random::seed_from_u64(1);
    for (profile, kind) in
        PROFILES.into_iter().flat_map(|profile| (0..3).map(move |kind| (profile, kind)))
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
fn gradients_equal_differences_under_every_noise_model_and_criterion() {
    let (mut random, exec) = (Random::seed_from_u64(2), Exec::default());
    for case in 0..36 {
        let runs = random_runs(&mut random, if case % 7 == 0 { 150 } else { 21 });
        let (kernel, parameters) =
            random_kernel(&mut random, &runs, PROFILES[case % 6], case / 6 % 3);
        let variances = (0..runs.x.nrows()).map(|_| random.random_range(0.001..0.01)).collect();
        let (noise, variance) = match random.random_range(0..4) {
            0 => (Noise::Copies, Variance::Profiled),
            1 => (Noise::Replicates, Variance::Profiled),
            2 => (Noise::Replicates, Variance::Known(0.7)),
            _ => (Noise::Known(variances), Variance::InverseNugget),
        };
        let observed = Observed::new(runs.clone(), 0, (0.0, 1.0), noise, variance, case >= 18);
        let trend =
            Trend::unknown(terms_up_to(random.random_range(0..2), &runs.inputs), &runs).unwrap();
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
