//! Tables and fits that several tests use.
#![allow(dead_code, reason = "each test program uses some")]

pub mod formula;

use gpemu::ndarray::{Array2, ArrayView1, Axis, concatenate};
use gpemu::{Model, Options};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

pub type Table = Array2<f64>;

pub fn random(rows: usize, cols: usize, seed: u64) -> Table {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Table::from_shape_simple_fn((rows, cols), || random.random())
}

pub fn run(x: &Table, simulator: impl Fn(ArrayView1<f64>) -> f64) -> Table {
    x.map_axis(Axis(1), simulator).insert_axis(Axis(1))
}

pub fn smooth(x: ArrayView1<f64>) -> f64 {
    (4.0 * x[0]).sin() + x[1] * x[1]
}

pub fn stack(top: &Table, bottom: &Table) -> Table {
    concatenate![Axis(0), top.view(), bottom.view()]
}

pub fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

pub fn fit(x: &Table, y: &Table, options: &Options) -> Model {
    Model::fit(x.view(), y.view(), options).unwrap()
}

pub fn keep(model: &Model, x: &Table, y: &Table) -> gpemu::Result<Model> {
    model.update(x.view(), y.view(), &with(|o| o.refit = false))
}

/// A Latin hypercube on the unit cube.
pub fn latin(rows: usize, cols: usize, seed: u64) -> Table {
    let (mut table, mut shuffler) =
        (random(rows, cols, seed), Xoshiro256PlusPlus::seed_from_u64(!seed));
    for mut column in table.columns_mut() {
        let mut cells: Vec<usize> = (0..rows).collect();
        cells.shuffle(&mut shuffler);
        column.iter_mut().zip(cells).for_each(|(u, cell)| *u = (cell as f64 + *u) / rows as f64);
    }
    table
}

/// The first output's mean, sd, and the two ends of its interval at each point.
pub fn interval(model: &Model, points: &Table, options: &Options) -> [Vec<f64>; 4] {
    let mut results = [(); 4].map(|()| vec![0.0; points.nrows() * model.emulators.len()]);
    model
        .predict_interval(points.view(), options, results.each_mut().map(|out| &mut out[..]))
        .unwrap();
    results.map(|values| values[..points.nrows()].to_vec())
}

/// The RMSE over the sd of the truth, and the coverage of the 95% intervals.
pub fn score(model: &Model, points: &Table, truth: &Table) -> (f64, f64) {
    let ([mean, _, lower, upper], count) =
        (interval(model, points, &Options::default()), points.nrows());
    let squares: f64 = (0..count).map(|i| (mean[i] - truth[(i, 0)]).powi(2)).sum();
    let inside = (0..count).filter(|&i| (lower[i]..=upper[i]).contains(&truth[(i, 0)])).count();
    ((squares / count as f64).sqrt() / truth.column(0).std(0.0), inside as f64 / count as f64)
}

/// Whether one of a model's warnings holds the text.
pub fn warns(model: &Model, text: &str) -> bool {
    model.warnings.iter().any(|warning| warning.message.contains(text))
}

#[track_caller]
pub fn assert_close(values: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(values.len(), expected.len());
    for (value, expected) in values.iter().zip(expected) {
        assert!(
            (value - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{value} is not {expected}"
        );
    }
}
