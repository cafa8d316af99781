//! What makes predictions fast must not change them.

mod common;

use common::*;
use gpemu::kernel::{Batch, Correlations};
use gpemu::numeric::matrix::Matrix;
use gpemu::surrogate::Kind;
use gpemu::{Model, Options};
use ndarray::{Array2, Axis};

/// A function of the first three inputs, which is positive and suits a rotation and logs.
fn ridge(x: &Table) -> Table {
    let value = |i: usize| (x[(i, 0)].ln() - 0.7 * x[(i, 1)].ln()).sin() + 2.0 * x[(i, 2)].sqrt();
    Array2::from_shape_fn((x.nrows(), 1), |(i, _)| value(i))
}

fn kinked(x: &Table) -> Table {
    Array2::from_shape_fn((x.nrows(), 1), |(i, _)| {
        (x[(i, 0)] - 0.6).abs() + (4.0 * x[(i, 1)]).sin()
    })
}

fn inputs_used(model: &Model) -> Vec<usize> {
    let process = model.emulators[0].surrogate.heaviest();
    process.hyper.kernel.parts[0].factors.iter().map(|factor| factor.input).collect()
}

#[test]
fn a_mean_has_the_same_bits_alone_and_among_many() {
    for (runs, inputs) in [(20, 3), (70, 9), (270, 3)] {
        for simulator in [ridge, kinked] {
            let (x, points) = (random(runs, inputs, 1) + 0.1, random(263, inputs, 2) * 1.4 - 0.1);
            let model = fit(&x, &simulator(&x), &Options::default());
            let [means, sds, ..] = interval(&model, &points, &Options::default());
            let exec = gpemu::numeric::exec::Exec::default();
            assert_eq!(model.emulators[0].means(&exec, points.view()).unwrap(), means);
            for (i, x) in points.rows().into_iter().enumerate() {
                let alone =
                    interval(&model, &x.insert_axis(Axis(0)).to_owned(), &Options::default());
                assert_eq!(alone[0][0], means[i]);
                assert!((alone[1][0] - sds[i]).abs() < 0.02 * sds[i], "{alone:?} and {}", sds[i]);
            }
        }
    }
}

#[test]
fn inert_inputs_are_dropped_and_weak_ones_are_kept() {
    let (x, points) = (random(120, 10, 3), random(500, 10, 4));
    let simulator = |x: &Table| {
        let value = |i| (7.0 * x[(i, 1)]).sin() * (1.0 + x[(i, 4)].powi(4)) + 0.02 * x[(i, 8)];
        Array2::from_shape_fn((x.nrows(), 1), |(i, _)| value(i))
    };
    let model = fit(&x, &simulator(&x), &Options::default());
    // Chance may give an inert input or two a slope that is not far under the error.
    let used = inputs_used(&model);
    assert!([1, 4, 8].iter().all(|k| used.contains(k)) && used.len() <= 5, "{used:?}");
    let (error, coverage) = score(&model, &points, &simulator(&points));
    assert!(error < 1e-3 && coverage > 0.88, "{error} and {coverage}");

    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let more = random(5, 10, 5);
    let updated = loaded.update(more.view(), simulator(&more).view(), &Options::default()).unwrap();
    assert!(score(&updated, &points, &simulator(&points)).0 < 1e-3);
}

#[test]
fn cells_take_fewer_neighbours_unless_more_would_average_out_noise() {
    let x = random(70_000, 2, 6);
    for (noise, neighbours) in [(0.0, 845), (0.1, 1000)] {
        let y = run(&x, smooth) + noise * random(x.nrows(), 1, 7);
        let model = fit(&x, &y, &with(|o| o.fit.outliers = gpemu::fit::Outliers::Keep));
        let Kind::Cells(cells) = model.emulators[0].surrogate.kind() else { panic!("no cells") };
        assert_eq!(cells.neighbours, neighbours);
    }
}

#[test]
fn a_wave_along_one_direction_leaves_the_other_axes_idle() {
    let wave = |x: ndarray::ArrayView1<f64>| {
        x.dot(&ndarray::aview1(&[1.5, 1.2, -0.9, 1.35, -1.65, 1.05])).sin()
    };
    let (points, mut idle) = (random(64, 6, 9), 0);
    for seed in 0..8 {
        let x = random(120, 6, seed);
        let model = fit(&x, &run(&x, wave), &Options::default());
        assert!(score(&model, &points, &run(&points, wave)).0 < 1e-3);
        // The loops that skip an idle axis agree with the formula, which does not.
        let kernel = &model.emulators[0].surrogate.heaviest().hyper.kernel;
        let (mut values, mut rows) = (vec![0.0; 64], Matrix::zeros(64, 120).unwrap());
        let (ones, batch) =
            (Matrix::from_fn(120, 1, |_, _| 1.0).unwrap(), &mut Batch::new(points.view()));
        Correlations::new(kernel, x.view())
            .unwrap()
            .sums(batch, &ones, (&mut values, Some(&mut rows)))
            .unwrap();
        for ((i, j), value) in rows.view().indexed_iter() {
            assert!((value - formula::kernel_at(kernel, points.row(i), x.row(j))).abs() < 1e-12);
        }
        idle += usize::from(kernel.parts[0].factors.iter().any(|factor| factor.is_idle()));
    }
    assert!(idle > 0);
}
