//! The default fit's 95% intervals, judged fit by fit on seeded designs.

mod common;

use common::{fit, latin, random, run, score, smooth};
use gpemu::Options;
use gpemu::ndarray::ArrayView1;

type Simulator = fn(ArrayView1<f64>) -> f64;

const SIMULATORS: [(usize, Simulator); 5] = [
    (2, smooth),
    (2, |x| 1.0 / (1.0 + 9.0 * (x[0] - 0.4).powi(2) + 4.0 * (x[1] - 0.7).powi(2))),
    (3, |x| (x[0] - 0.3).abs() + (5.0 * x[1]).cos() * x[2]),
    (4, |x| (1.0 + x[0]) * (-2.0 * x[1] * x[2]).exp() * (5.0 * x[3] + x[0]).sin()),
    (5, |x| {
        10.0 * (3.0 * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4]
    }),
];

#[test]
fn few_fits_cover_too_little_and_the_intervals_are_not_needlessly_wide() {
    let (mut coverages, mut widths) = (Vec::new(), Vec::new());
    for (inputs, simulator) in SIMULATORS {
        let points = random(500, inputs, 0);
        let truth = run(&points, simulator);
        for (seed, each) in (1..=8).zip([8, 20].into_iter().cycle()) {
            let x = latin(each * inputs, inputs, seed);
            let model = fit(&x, &run(&x, simulator), &Options::default());
            let (error, coverage) = score(&model, &points, &truth);
            let sds = &common::interval(&model, &points, &Options::default())[1];
            coverages.push(coverage);
            widths.push(sds.iter().sum::<f64>() / 500.0 / (error * truth.std(0.0)));
        }
    }
    coverages.sort_by(f64::total_cmp);
    widths.sort_by(f64::total_cmp);
    assert!(coverages[0] > 0.6 && coverages[2] > 0.8 && coverages[20] > 0.93, "{coverages:?}");
    assert!(widths[20] < 2.0, "{widths:?}");
}
