//! Files that were saved earlier must go on loading, and predict what they did.

use gpemu::data::Columns;
use gpemu::fit::{Degree, FitSettings, Method, NoiseChoice, Solver};
use gpemu::kernel::{Form, Profile};
use gpemu::ndarray::{Array2, arr2, s};
use gpemu::surrogate::Kind;
use gpemu::{Model, Options, Predictions};
use std::fs;
use std::path::{Path, PathBuf};

/// Each kind of model, and the format of its file.
const KINDS: [(&str, u32); 16] = [
    ("ml", 1),
    ("reml_radial", 1),
    ("default", 1),
    ("known_noise_and_mean", 1),
    ("levels_and_outputs", 1),
    ("vecchia", 1),
    ("logs_and_outlier", 2),
    ("rotated", 2),
    ("varying_noise", 2),
    ("vecchia_blended", 2),
    ("curves", 2),
    ("failed_runs", 2),
    ("fidelities", 2),
    ("gradients", 2),
    ("own_law", 2),
    ("shared_values", 2),
];

fn path(kind: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/models/{kind}.{extension}"))
}

/// A row for each point: the means of the outputs, then their sds.
fn predictions(model: &Model, points: &Array2<f64>) -> Array2<f64> {
    let mut results = Array2::zeros((2 * model.emulators.len(), points.nrows()));
    let (mean, sd) =
        results.as_slice_mut().unwrap().split_at_mut(model.emulators.len() * points.nrows());
    let out = Predictions { mean: Some(mean), sd: Some(sd), ..Predictions::default() };
    model.predict(points.view(), &Options::default(), out).unwrap();
    results.reversed_axes()
}

#[test]
fn each_saved_model_predicts_what_it_did() {
    for (kind, format) in KINDS {
        assert!(
            fs::read_to_string(path(kind, "json"))
                .unwrap()
                .contains(&format!("\"version\":{format},"))
        );
        let (model, text) = (
            Model::load(&path(kind, "json")).unwrap(),
            fs::read_to_string(path(kind, "csv")).unwrap(),
        );
        let values = text
            .lines()
            .skip(1)
            .flat_map(|line| line.split(','))
            .map(|value| value.parse().unwrap());
        let (inputs, rows) = (model.runs.inputs.len(), text.lines().count() - 1);
        let table = Array2::<f64>::from_shape_vec(
            (rows, inputs + 2 * model.emulators.len()),
            values.collect(),
        )
        .unwrap();
        let points = table.slice(s![.., ..inputs]).to_owned();
        let rewritten = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(predictions(&rewritten, &points), predictions(&model, &points), "{kind}");
        let gaps = predictions(&model, &points) - table.slice(s![.., inputs..]);
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-7), "{kind}: {gaps}");
        assert_eq!(model.curves.is_some(), kind == "curves");
        assert_eq!(model.fitted()[0].surrogate.narrowing().is_some(), kind == "shared_values");
        let FitSettings { distributions, correlation, .. } = &model.settings;
        assert_eq!(distributions.len() == 1 && correlation.is_some(), kind == "own_law");
        assert_eq!(
            matches!(model.fitted()[0].surrogate.kind(), Kind::Cells(_)),
            kind.starts_with("vecchia")
        );
    }
}

/// Points of a lattice in the unit square, with a level if there are three inputs.
fn lattice(first: usize, count: usize, inputs: usize) -> Array2<f64> {
    Array2::from_shape_fn((count, inputs), |(i, k)| match [0.7549, 0.5698].get(k) {
        Some(step) => (1e4 * ((first + i) as f64 * step).fract()).round() / 1e4,
        None => (i % 3) as f64,
    })
}

fn fit(kind: &str) -> Model {
    let mut options = Options::default();
    let names = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<String>>();
    options.fit = match kind {
        "ml" => FitSettings { method: Method::Ml, kernel: Some(Profile::Matern32), ..options.fit },
        "reml_radial" => FitSettings {
            method: Method::Reml,
            kernel_form: Some(Form::Radial),
            trend: Some(Degree::Linear),
            ..options.fit
        },
        "known_noise_and_mean" => FitSettings {
            noise_variance: Some(arr2(&[[0.001]])),
            trend_coefficients: Some(arr2(&[[0.5]])),
            ..options.fit
        },
        "failed_runs" => FitSettings { failed_runs: Some(true), ..options.fit },
        "own_law" => FitSettings {
            distributions: vec![gpemu::inputs::Spelled::new(0, "normal", &[0.5, 0.1])],
            correlation: Some(arr2(&[[1.0, 0.4], [0.4, 1.0]])),
            ..options.fit
        },
        "varying_noise" => FitSettings { noise: NoiseChoice::Varying, ..options.fit },
        "vecchia" | "vecchia_blended" => FitSettings {
            solver: Solver::Vecchia,
            neighbours: Some(10),
            prediction_neighbours: Some(30),
            ..options.fit
        },
        _ => options.fit,
    };
    let (mut inputs, mut outputs) = (2, 1);
    if kind == "levels_and_outputs" {
        (inputs, outputs) = (3, 2);
        options.columns = Columns {
            input_names: Some(names(&["speed", "load", "alloy"])),
            output_names: Some(names(&["wear", "heat"])),
            levels: vec![(2, names(&["brass", "steel", "zinc"]))],
            index_base: 0,
        };
    }
    if kind == "curves" {
        outputs = 16;
    }
    let mut x = lattice(1, if kind.starts_with("vecchia") { 90 } else { 24 }, inputs);
    if kind == "shared_values" {
        x.column_mut(0).mapv_inplace(|value| (3.0 * value).round() / 3.0);
    }
    let mut y = Array2::from_shape_fn((x.nrows(), outputs), |(i, j)| {
        let (level, wobble) = (x.get((i, 2)).unwrap_or(&0.0), ((i * i) as f64).sin());
        let (a, b) = (x[(i, 0)], x[(i, 1)]);
        match kind {
            "logs_and_outlier" => a.powf(1.5) * b.sqrt() * (1.0 + 0.2 * a * b),
            "curves" => (1.0 + b) * (a * j as f64 / 5.0).cos(),
            "failed_runs" if a + b > 1.4 => f64::NAN,
            "fidelities" => {
                (4.0 * a).sin() + b * b + 0.1 * wobble + f64::from(i >= 16) * (7.0 * b).cos() / 4.0
            }
            "rotated" => (5.0 * (a - b)).tanh(),
            "varying_noise" => a + b * b * wobble,
            _ => ((4.0 - j as f64) * a).sin() + b * b + 0.3 * level + 0.04 * wobble,
        }
    });
    if kind == "logs_and_outlier" {
        y[(5, 0)] = -9999.0;
    }
    if kind == "fidelities" {
        options.fidelity = Some(Array2::from_shape_fn(y.dim(), |(i, _)| f64::from(i >= 16)));
    } else if kind == "gradients" {
        let slope = |(i, k)| {
            [4.0 * f64::cos(4.0 * x[(i, 0)]), 2.0 * x[(i, 1)]][k] + 0.1 * ((i * i + k) as f64).cos()
        };
        options.fit.gradients = Some(Array2::from_shape_fn(x.dim(), slope).into());
    }
    Model::fit(x.view(), y.view(), &options).unwrap()
}

#[test]
#[ignore = "writes the files of any kind that has none"]
fn write_missing_models() {
    for kind in KINDS.into_iter().map(|(kind, _)| kind).filter(|kind| !path(kind, "json").exists())
    {
        let model = fit(kind);
        let (runs, mut points) = (&model.runs, lattice(200, 6, model.runs.inputs.len()));
        points[(0, 0)] = runs.x[(0, 0)];
        let results = ["mean", "sd"]
            .iter()
            .flat_map(|what| runs.outputs.iter().map(move |name| format!("{what}_{name}")));
        let mut lines = vec![
            runs.inputs
                .iter()
                .map(|input| input.name.clone())
                .chain(results)
                .collect::<Vec<_>>()
                .join(","),
        ];
        for (point, results) in points.rows().into_iter().zip(predictions(&model, &points).rows()) {
            lines.push(
                point.iter().chain(results).map(f64::to_string).collect::<Vec<_>>().join(","),
            );
        }
        model.save(&path(kind, "json")).unwrap();
        fs::write(path(kind, "csv"), lines.join("\n") + "\n").unwrap();
    }
}
