//! Quantiles, tails and dependent inputs against independent answers.

mod common;

use common::{Table, assert_close, fit, latin, random, run, with};
use gpemu::analysis::propagate::{Estimate, Propagated};
use gpemu::analysis::suggest::Goal;
use gpemu::inputs::Distribution;
use gpemu::inputs::normal::{normal_cdf, normal_quantile};
use gpemu::ndarray::{ArrayView1, Axis, arr2};
use gpemu::{ErrorKind, Model, Options};
use statrs::distribution::{ContinuousCDF, Exp, Gamma, Gumbel, Weibull};

fn normals(sds: &[f64], change: impl FnOnce(&mut Options)) -> Options {
    let law = |&sd: &f64| Distribution::new("normal", &[0.0, sd]).unwrap();
    let mut options = with(change);
    options.sensitivity.distributions = sds.iter().map(law).enumerate().collect();
    options
}

/// A model of the sum of its inputs, each from -8 to 8.
fn sum_of(inputs: usize) -> Model {
    let x = latin(10 * inputs, inputs, 1) * 16.0 - 8.0;
    fit(&x, &run(&x, |x| x.sum()), &Options::default())
}

fn first(model: &Model, options: &Options) -> Propagated {
    model.propagate(options).unwrap().outputs.remove(0).1
}

fn holds(estimate: Estimate, truth: f64) -> bool {
    (estimate.lower..=estimate.upper).contains(&truth)
}

fn tied() -> Table {
    arr2(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.9], [0.0, 0.9, 1.0]])
}

#[test]
fn the_new_kinds_have_their_tails_and_their_moments() {
    fn check(kind: &str, parameters: &[f64], peer: impl ContinuousCDF<f64, f64>, mean: f64) {
        let law = Distribution::new(kind, parameters).unwrap();
        for z in [-5.5, -2.0, -0.1, 0.0, 0.7, 3.0, 6.0_f64] {
            let x = law.at_score(z);
            let tail = if z > 0.0 { peer.sf(x) } else { peer.cdf(x) };
            assert!(
                x < 1e-14 && x > 0.0 || (tail / normal_cdf(-z.abs()) - 1.0).abs() < 1e-6,
                "{kind} {z}"
            );
            assert!((law.cdf(x) - normal_cdf(z)).abs() < 1e-9, "{kind} {z}");
        }
        let rule = law.rule(&[law.quantile(0.4)], |_, _| 8).unwrap();
        assert_close(&[rule.pairs().map(|(x, weight)| x * weight).sum()], &[mean], 1e-7);
    }
    check("gumbel", &[1.0, 2.0], Gumbel::new(1.0, 2.0).unwrap(), 2.154_431_329_803);
    check("weibull", &[0.5, 3.0], Weibull::new(0.5, 3.0).unwrap(), 6.0);
    check("exponential", &[4.0], Exp::new(4.0).unwrap(), 0.25);
    for shape in [0.1, 1.0, 2.5, 9000.0] {
        check("gamma", &[shape, 2.0], Gamma::new(shape, 0.5).unwrap(), 2.0 * shape);
    }
    let whole = Distribution::new("integer", &[-1.0, 2.0]).unwrap();
    assert_eq!([0.1, 0.3, 0.6, 0.9].map(|p| whole.quantile(p)), [-1.0, 0.0, 1.0, 2.0]);
    assert_eq!(whole.to_string(), "integer(-1, 2)");
    for (kind, bad) in [("integer", [0.5, 2.0]), ("integer", [0.0, 1e12]), ("gamma", [1.0, 0.0])] {
        assert_eq!(Distribution::new(kind, &bad).unwrap_err().kind, ErrorKind::Option);
    }
}

#[test]
fn a_correlated_sum_is_normal_out_to_one_in_a_hundred_million_on_any_threads() {
    let (model, sd, wanted) = (sum_of(3), 9.6_f64.sqrt(), [1e-6, 0.3, 0.99]);
    let mut options = normals(&[1.0, 1.0, 2.0], |o| {
        o.sensitivity.correlation = Some(tied());
        o.suggest.threshold = Some(-sd * normal_quantile(1e-8));
        o.propagate.probabilities = Some(arr2(&[wanted]));
    });
    let found = first(&model, &options);
    assert_close(&[found.tail.unwrap().above.value / 1e-8], &[1.0], 0.02);
    assert_close(&[found.mean.value, found.sd.value], &[0.0, sd], 0.005);
    let quantiles = Vec::from_iter(found.quantiles.iter().map(|one| one.value));
    assert_close(&quantiles, &wanted.map(|p| sd * normal_quantile(p)), 0.005);
    let bins =
        found.histogram.edges.windows(2).map(|x| normal_cdf(x[1] / sd) - normal_cdf(x[0] / sd));
    let shares = Vec::from_iter(found.histogram.shares.iter().map(|one| one.value));
    assert_close(&shares, &Vec::from_iter(bins), 0.004);
    assert!(
        found
            .curve
            .iter()
            .all(|(y, [_, above])| (above.value / normal_cdf(-y / sd) - 1.0).abs() < 0.25)
    );
    options.threads = Some(1);
    let alone = first(&model, &options);
    assert_eq!((alone.quantiles, alone.curve), (found.quantiles, found.curve));
}

#[test]
fn intervals_of_probabilities_and_quantiles_hold_the_truth_over_designs() {
    let simulator = |x: ArrayView1<f64>| (5.0 * x[0]).sin() * (1.0 + x[1]) + (x[1] - 0.4).abs();
    let mut truth = run(&random(400_000, 2, 0), simulator).into_raw_vec_and_offset().0;
    truth.sort_by(f64::total_cmp);
    let unit = Distribution::new("uniform", &[0.0, 1.0]).unwrap();
    let mut held = 0;
    for seed in 0..20 {
        let x = latin(14 + seed as usize, 2, seed);
        let options = with(|o| {
            o.sensitivity.distributions = vec![(0, unit.clone()), (1, unit.clone())];
            (o.suggest.threshold, o.seed) = (Some(truth[392_000]), seed);
            o.propagate.probabilities = Some(arr2(&[[0.1, 0.5]]));
        });
        let found = first(&fit(&x, &run(&x, simulator), &Options::default()), &options);
        let estimates = [found.tail.unwrap().above, found.quantiles[0], found.quantiles[1]];
        let truths = [0.02, truth[40_000], truth[200_000]];
        held += estimates.into_iter().zip(truths).filter(|&(own, truth)| holds(own, truth)).count();
    }
    assert!((48..60).contains(&held), "{held} of 60");
}

#[test]
fn runs_for_a_probability_find_four_branches_and_say_when_to_stop() {
    let margin = |x: ArrayView1<f64>| {
        let (along, across) = ((x[0] + x[1]).abs() / 2_f64.sqrt(), (x[0] - x[1]).abs());
        (3.0 + 0.1 * across * across - along).min(6.0 / 2_f64.sqrt() - across)
    };
    let x = Model::design(12, 2, &normals(&[1.0; 2], |_| ())).unwrap().points;
    let mut model = fit(&x, &run(&x, margin), &Options::default());
    let options = normals(&[1.0; 2], |o| {
        (o.suggest.goal, o.suggest.threshold) = (Some(Goal::Probability), Some(0.0))
    });
    let tail = loop {
        let next = model.suggest(4, &options).unwrap();
        if let Some(tail) = next.tail.filter(|tail| tail.settled) {
            break tail;
        }
        assert!(model.runs.x.nrows() < 100);
        model = model
            .update(next.points.view(), run(&next.points, margin).view(), &Options::default())
            .unwrap();
    };
    assert!((tail.below.value / 4.457331e-3 - 1.0).abs() < 0.05, "{tail:?}");
}

#[test]
fn runs_for_a_probability_lie_on_the_threshold_even_if_the_model_has_no_doubt() {
    let options = normals(&[1.0; 2], |o| {
        (o.suggest.goal, o.suggest.threshold) = (Some(Goal::Probability), Some(6.0))
    });
    let points = sum_of(2).suggest(3, &options).unwrap().points;
    assert_close(&points.sum_axis(Axis(1)).to_vec(), &[6.0; 3], 0.04);
}

#[test]
fn shapley_effects_of_a_correlated_sum_are_the_exact_ones() {
    let options = normals(&[1.0, 1.0, 2.0], |o| o.sensitivity.correlation = Some(tied()));
    let found = sum_of(3).sensitivity(&options).unwrap().outputs.remove(0).indices;
    assert_close(&found.shapley, &[0.104167, 0.418229, 0.477604], 0.002);
    assert_close(&found.main, &[1.0, 7.84, 8.41].map(|part| part / 9.6), 0.002);
    assert_close(&found.total, &[1.0, 0.19, 0.76].map(|part| part / 9.6), 0.002);

    // E[x1 + x2 + x3 | x2] is 2.8 x2.
    let effects = sum_of(3).effects(&options).unwrap();
    let line = Vec::from_iter(effects.grids[1].iter().map(|x| 2.8 * x));
    assert_close(&effects.outputs[0].curves[1].effect, &line, 0.01);

    // More inputs are taken in random orders. Two that are one have equal shares, and no total.
    let mut matrix = Table::eye(7);
    (matrix[(0, 6)], matrix[(6, 0)]) = (1.0, 1.0);
    let options = normals(&[1.0; 7], |o| o.sensitivity.correlation = Some(matrix));
    let found = sum_of(7).sensitivity(&options).unwrap().outputs.remove(0).indices;
    assert_close(&found.shapley, &[2.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0].map(|part| part / 9.0), 0.01);
    assert!(found.total[0] < 1e-9);
}

#[test]
fn runs_with_a_modest_correlation_earn_a_warning_until_it_is_stated() {
    for (correlation, count) in [(0.7, 40), (0.35, 200)] {
        let matrix = arr2(&[[1.0, correlation, 0.0], [correlation, 1.0, 0.0], [0.0, 0.0, 1.0]]);
        let stated = normals(&[1.0; 3], |o| o.sensitivity.correlation = Some(matrix));
        let x = Model::design(count, 3, &stated).unwrap().points;
        assert!((x.column(0).dot(&x.column(1)) / count as f64 - correlation).abs() < 0.05);
        let textbook = with(|o| o.fit.method = gpemu::fit::Method::Ml);
        let model = fit(&x, &run(&x, |x| x[0] - x[1] + 0.7 * x[2]), &textbook);
        let warnings = |options: &Options| model.sensitivity(options).unwrap().warnings.join("\n");
        assert!(warnings(&Options::default()).contains("dependent inputs: 'x1', 'x2'. "));
        assert!(!warnings(&stated).contains("dependent"));
    }
}

#[test]
fn a_matrix_that_is_no_correlation_matrix_is_told_why() {
    let model = sum_of(3);
    for (matrix, reason) in [
        (Table::eye(2), "must be 3 x 3"),
        (Table::eye(3) * 2.0, "1 on its diagonal"),
        (arr2(&[[1.0, 1.5, 0.0], [1.5, 1.0, 0.0], [0.0, 0.0, 1.0]]), "from -1 to 1"),
        (arr2(&[[1.0, 0.5, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]), "symmetric"),
        (
            arr2(&[[1.0, 0.9, -0.9], [0.9, 1.0, 0.9], [-0.9, 0.9, 1.0]]),
            "'x1', 'x2', 'x3' contradict",
        ),
    ] {
        let options = with(|o| o.sensitivity.correlation = Some(matrix));
        assert!(model.propagate(&options).unwrap_err().message.contains(reason), "{reason}");
        assert!(model.suggest(1, &options).unwrap_err().message.contains(reason), "{reason}");
    }
}

#[test]
fn a_sample_stands_for_the_law_in_a_propagation_and_for_every_goal() {
    let (model, line) = (sum_of(2), random(400, 1, 3));
    let rows = Table::from_shape_fn((400, 2), |(i, _)| line[(i, 0)]);
    let given = |threshold, goal| {
        with(|o| {
            (o.propagate.input_sample, o.suggest.threshold, o.suggest.goal) =
                (Some(rows.clone()), threshold, goal)
        })
    };
    let share = line.iter().filter(|&&x| x > 0.75).count() as f64 / 400.0;
    let above = first(&model, &given(Some(1.5), None)).tail.unwrap().above;
    assert!((above.value - share).abs() < 0.003 && holds(above, 0.25), "{above:?}");
    // No row is beyond 3, which shows only that the probability is under about 3 in 400.
    let none = first(&model, &given(Some(3.0), None)).tail.unwrap();
    assert!(none.above.value == 0.0 && (0.005..0.01).contains(&none.above.upper) && !none.settled);
    for (threshold, goal) in [
        (None, Goal::Accuracy),
        (None, Goal::Maximum),
        (Some(1.0), Goal::Threshold),
        (Some(1.0), Goal::Probability),
    ] {
        let points = model.suggest(3, &given(threshold, Some(goal))).unwrap().points;
        assert!(points.axis_iter(Axis(0)).all(|x| x[0] == x[1] && (0.0..1.0).contains(&x[0])));
    }
}

#[test]
fn no_tail_rests_on_an_automatic_log() {
    let x = latin(30, 2, 1);
    let model = fit(&x, &run(&x, |x| (4.0 * x[0] + 2.0 * x[1] * x[0]).exp()), &Options::default());
    assert!(model.emulators[0].response.log);
    let options = normals(&[1.0; 2], |o| o.suggest.threshold = Some(0.0));
    let found = model.propagate(&options).unwrap();
    assert!(found.outputs[0].1.tail.unwrap().below.upper > 1e-3);
    assert!(found.warnings.iter().any(|warning| warning.contains("without the log")));
}

#[test]
fn noise_counts_unless_it_is_left_out_and_a_constant_has_no_spread() {
    let x = latin(40, 1, 1) * 10.0 - 5.0;
    let model = fit(&x, &x, &with(|o| o.fit.noise_variance = Some(arr2(&[[0.25]]))));
    let sd = |include| first(&model, &normals(&[1.0], |o| o.include_noise = include)).sd.value;
    assert_close(&[sd(true).powi(2) - sd(false).powi(2)], &[0.25], 0.03);
    let flat = fit(&x, &x.mapv(|_| 3.0), &Options::default());
    let found = first(&flat, &with(|o| o.suggest.threshold = Some(3.0)));
    assert_close(
        &[found.mean.value, found.sd.value, found.quantiles[0].value],
        &[3.0, 0.0, 3.0],
        1e-12,
    );
    assert_eq!(found.tail.unwrap().above.value, 0.0);
    let cancelled = with(|o| o.progress = Some(std::sync::Arc::new(|_| true)));
    assert_eq!(model.propagate(&cancelled).unwrap_err().kind, ErrorKind::Cancelled);
}
