//! The search of the likelihood reaches its best optimum when there are many inputs.

mod common;

use common::{Table, fit, latin, random, run, score, with};
use gpemu::fit::{Method, NoiseChoice};
use gpemu::kernel::Profile;
use gpemu::ndarray::{ArrayView1, s};
use gpemu::{Model, Options};

/// Four strong inputs and many weak ones. The strong wave and the weak bowl have no overall slope.
fn hidden_curves(x: ArrayView1<f64>) -> f64 {
    let z = x.mapv(|x| x - 0.5);
    let strong = 5.0 * z[0] / (1.0 + z[1]) + 40.0 * z[2].powi(3) - 6.0 * z[2] + 3.0 * z[3] * z[3];
    strong + 0.3 * z[4] * z[4] + 0.04 * z.slice(s![5..]).sum()
}

/// Each input matters less than the one before.
fn fading(x: ArrayView1<f64>) -> f64 {
    x[0] * x[1] + x.iter().zip(0..).map(|(x, k)| (2.0 * x).sin() * 0.7_f64.powi(k)).sum::<f64>()
}

fn gaussian(method: Method, noise: NoiseChoice, starts: usize) -> Options {
    with(|o| {
        (o.fit.method, o.fit.kernel) = (method, Some(Profile::Gaussian));
        (o.fit.noise, o.fit.starts) = (noise, Some(starts));
    })
}

fn criterion(model: &Model) -> f64 {
    model.emulators[0].surrogate.heaviest().estimates.minus_two_log_likelihood
}

fn error(model: &Model, simulator: fn(ArrayView1<f64>) -> f64) -> f64 {
    let points = random(300, model.runs.inputs.len(), 99);
    score(model, &points, &run(&points, simulator)).0
}

#[test]
fn curves_with_no_overall_slope_are_found_among_twenty_inputs() {
    for seed in 0..8 {
        let method = [Method::Ml, Method::Reml][seed as usize % 2];
        let noise = [NoiseChoice::Auto, NoiseChoice::None][seed as usize / 4];
        let x = latin(150, 20, seed);
        let y = run(&x, hidden_curves);
        let [own, best] = [1, 10].map(|starts| fit(&x, &y, &gaussian(method, noise, starts)));
        let (behind, error) = (criterion(&own) - criterion(&best), error(&own, hidden_curves));
        // Without the bowl, the error is 0.01.
        assert!(behind < 2.0 && error < 0.006, "design {seed}: {behind}, {error}");
    }
}

#[test]
fn a_curve_is_found_on_a_ladder_of_subsets() {
    let x = latin(400, 20, 1);
    let model = fit(&x, &run(&x, hidden_curves), &gaussian(Method::Ml, NoiseChoice::Auto, 1));
    assert!(error(&model, hidden_curves) < 1e-3);
}

#[test]
fn a_length_scale_that_would_fit_a_curve_keeps_to_its_bounds() {
    let x = latin(150, 20, 1);
    let mut options = gaussian(Method::Ml, NoiseChoice::Auto, 1);
    let bounds = |(k, end)| [if k == 2 { 50.0 } else { 0.01 }, 1e4][end];
    options.fit.length_scale_bounds = Some(Table::from_shape_fn((20, 2), bounds));
    let model = fit(&x, &run(&x, hidden_curves), &options);
    let process = model.emulators[0].surrogate.heaviest();
    let factor = &process.hyper.kernel.parts[0].factors[2];
    assert!(factor.length * factor.unit > 49.999);
}

#[test]
fn a_few_runs_of_many_inputs_seldom_miss_the_best_of_twenty_starts() {
    let misses = (0..36).filter(|&seed| {
        let x = latin([14, 22, 30][seed % 3], [20, 50][seed % 2], seed as u64);
        let y = run(&x, fading);
        let search =
            |starts| criterion(&fit(&x, &y, &gaussian(Method::Ml, NoiseChoice::Auto, starts)));
        search(1) > search(20) + 2.0
    });
    let count = misses.count();
    assert!(count <= 2, "{count} of 36");
}
