//! Summaries of lists of numbers.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The least and the greatest of the values that are finite. With none, the first is the greater.
pub fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], v| [low.min(v), high.max(v)])
}

/// The root of the sum of squares, without overflow or underflow.
pub fn norm(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(squares, extreme): (f64, f64), value: f64| match value.abs() {
        0.0 | 1e-140..1e140 => (squares + value * value, extreme),
        _ => (squares, extreme.hypot(value)),
    };
    let (squares, extreme) = values.into_iter().fold((0.0, 0.0), add);
    squares.sqrt().hypot(extreme)
}

/// The root of the mean square, without overflow or underflow. That of no values is NaN.
pub fn root_mean_square(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut count = 0.0_f64;
    norm(values.into_iter().inspect(|_| count += 1.0)) / count.sqrt()
}

/// The places of some values, from the greatest down. Equal values keep their order.
pub fn ranking(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// The ends of the central interval that holds a share `level` of some values, which it reorders.
pub fn central_interval(values: &mut [f64], level: f64) -> [f64; 2] {
    let outside = ((1.0 - level) / 2.0 * values.len() as f64) as usize;
    [outside, values.len() - 1 - outside]
        .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// Half the width of the central interval of Student's t that holds a probability `level`.
pub fn student_bound(freedom: f64, level: f64) -> f64 {
    let law = StudentsT::new(0.0, 1.0, freedom).expect("the degrees of freedom are positive");
    law.inverse_cdf((0.5 + 0.5 * level).min(1.0 - f64::EPSILON))
}

/// The probability that has these log odds.
pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The places that systematic resampling draws `count` times, given a uniform variate.
pub fn resample(weights: &[f64], count: usize, uniform: f64) -> Vec<usize> {
    let (each, mut due, mut drawn) =
        (count as f64 / weights.iter().sum::<f64>(), uniform, Vec::new());
    for (place, weight) in weights.iter().enumerate() {
        due += weight * each;
        drawn.resize((due as usize).min(count), place);
    }
    drawn
}
