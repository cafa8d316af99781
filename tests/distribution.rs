//! Distributions against their textbook moments.

use gpemu::inputs::Distribution;

fn law(kind: &str, parameters: &[f64]) -> Distribution {
    Distribution::new(kind, parameters).unwrap()
}

/// Each continuous kind, with its mean and variance from the textbook formulas.
fn continuous_laws() -> Vec<(Distribution, f64, f64)> {
    let half_normal = (2.0 / std::f64::consts::PI).sqrt();
    let log_mean = 9.9 / 100.0_f64.ln();
    let mut laws = vec![
        (law("uniform", &[1.0, 4.0]), 2.5, 0.75),
        (law("normal", &[3.0, 2.0]), 3.0, 4.0),
        (
            law("truncated_normal", &[0.0, 1.0, 0.0, f64::INFINITY]),
            half_normal,
            1.0 - half_normal.powi(2),
        ),
        (
            law("truncated_normal", &[0.0, 1.0, 10.0, 99.0]),
            10.098_093_233_962_5,
            0.009_445_377_825_6,
        ),
        (law("log_normal", &[0.0, 1.0]), 0.5_f64.exp(), 2.0_f64.exp() - 1.0_f64.exp()),
        (law("log_uniform", &[0.1, 10.0]), log_mean, 5.05 * log_mean - log_mean * log_mean),
        (law("triangular", &[0.0, 1.0, 4.0]), 5.0 / 3.0, 13.0 / 18.0),
        (law("triangular", &[0.0, 0.0, 3.0]), 1.0, 0.5),
    ];
    for (a, b) in [(2.0, 5.0), (0.5, 0.5), (0.3, 40.0), (3000.0, 1e4), (1.0, 1.0)] {
        let variance = a * b / ((a + b) * (a + b) * (a + b + 1.0));
        laws.push((law("beta", &[a, b, 0.0, 2.0]), 2.0 * a / (a + b), 4.0 * variance));
    }
    laws
}

#[test]
fn rules_have_the_mean_and_variance_of_their_distribution() {
    let mut laws = continuous_laws();
    laws.push((law("beta", &[0.01, 0.01]), 0.5, 0.25 / 1.02));
    laws.push((law("weighted", &[3.0, 1.0, 3.0, 9.0, 1.0, 2.0, 1.0, 0.0]), 2.0, 1.0));
    laws.push((law("sample", &(0..10_001).map(f64::from).collect::<Vec<_>>()), 5e3, 8.335e6));
    for (law, mean, variance) in laws {
        for (cuts, order) in [(vec![], 4), (vec![], 32), (vec![law.quantile(0.3), mean], 3)] {
            let rule = law.rule(&cuts, |_, _| order).unwrap();
            let moment = |p| rule.pairs().map(|(x, w)| w * (x - mean).powi(p)).sum::<f64>();
            let scaled = [moment(1) / variance.sqrt(), moment(2) / variance];
            assert!(scaled[0].hypot(scaled[1] - 1.0) < 1e-9, "mean {mean}, order {order}");
        }
    }
}

#[test]
fn quantiles_invert_the_distribution_function_and_average_to_the_mean() {
    for (law, mean, variance) in continuous_laws() {
        let levels: Vec<f64> = (0..4000).map(|i| (f64::from(i) + 0.5) / 4000.0).collect();
        let values: Vec<f64> = levels.iter().map(|&p| law.quantile(p)).collect();
        assert!(values.iter().zip(&levels).all(|(&x, p)| (law.cdf(x) - p).abs() < 1e-8), "{law:?}");
        let average = values.iter().sum::<f64>() / 4000.0;
        assert!((average - mean).abs() < 2e-3 * variance.sqrt(), "{law:?}");
        assert!(law.quantile(0.0).is_finite() && law.quantile(1.0).is_finite());
    }
    let levels = law("weighted", &[2.0, 0.0, 1.0, 1.0, 2.0, 1.0]);
    assert_eq!([0.0, 0.49, 0.6, 0.8, 1.0].map(|p| levels.quantile(p)), [0.0, 0.0, 1.0, 2.0, 2.0]);
    assert_eq!([-1.0, 0.0, 1.5, 2.0].map(|x| levels.cdf(x)), [0.0, 0.5, 0.75, 1.0]);
}

#[test]
fn bad_distributions_name_the_cause() {
    let cases: [(&str, &[f64], &str); 11] = [
        ("lognormal", &[0.0, 1.0], "Did you mean 'log_normal'"),
        ("uniform", &[1.0], "takes low, high"),
        ("uniform", &[2.0, 1.0], "low < high"),
        ("normal", &[0.0, f64::NAN], "finite"),
        ("normal", &[0.0, 0.0], "sd > 0"),
        ("truncated_normal", &[0.0, 1.0, 50.0, 60.0], "mass"),
        ("log_normal", &[2000.0, 100.0], "logarithm"),
        ("log_uniform", &[0.0, 1.0], "low > 0"),
        ("triangular", &[0.0, 2.0, 1.0], "mode <= high"),
        ("beta", &[0.0, 1.0], "alpha and beta"),
        ("weighted", &[1.0, 2.0, 1.0, -1.0], "negative"),
    ];
    for (kind, parameters, cause) in cases {
        let message = Distribution::new(kind, parameters).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}
