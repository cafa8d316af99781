//! What reports and figures tell their reader.

mod common;

use common::{Table, assert_close, fit, latin, random, run, smooth, stack, with};
use gpemu::analysis::sensitivity::Route;
use gpemu::analysis::suggest::Goal;
use gpemu::inputs::Distribution;
use gpemu::ndarray::arr2;
use gpemu::report::{self, Report};
use gpemu::{Model, Options, plot};

fn text(report: &Report, name: &str) -> String {
    report.get_strings(name).unwrap().join("\n")
}

fn model_of(x: &Table) -> Model {
    fit(x, &run(x, |x| (3.0 * x[0]).sin() + x[1] * x[1]), &Options::default())
}

/// One part of the marks in the first layer of a kind.
fn marks(figure: &Report, kind: &str, part: &str) -> Vec<f64> {
    let layer = figure.get_strings("layer_kind").unwrap().iter().position(|own| own == kind);
    let all = figure.get_array("mark_layer").unwrap().iter().zip(figure.get_array(part).unwrap());
    all.filter(|mark| Some(*mark.0 as usize) == layer).map(|mark| *mark.1).collect()
}

#[test]
fn noise_may_be_fine_detail_unless_repeats_show_it() {
    let sites = latin(60, 3, 1);
    for (x, is_shown) in [(stack(&sites, &sites), true), (sites, false)] {
        let y = run(&x, smooth) + 0.3 * random(x.nrows(), 1, 2);
        let summary = text(&report::describe(&fit(&x, &y, &Options::default())), "summary");
        assert!(summary.contains("Noise is estimated"), "{summary}");
        assert_eq!(summary.contains("may be detail too fine"), !is_shown, "{summary}");
    }
}

#[test]
fn no_digit_is_printed_as_a_false_zero() {
    let law = Distribution::new("uniform", &[9855.0, 12045.0]).unwrap();
    assert_eq!(law.in_words(&[]), "uniform(9855, 12045)");
    let options = with(|o| {
        (o.sensitivity.route, o.sensitivity.samples) = (Route::Sampling, Some(1 << 16));
    });
    let found = report::sensitivity(&model_of(&latin(20, 2, 1)), &options).unwrap();
    assert!(text(&found, "table").contains("an error of under 0.0001"), "{found:?}");
}

#[test]
fn a_search_prints_its_runs_and_says_when_the_best_is_outside_the_region() {
    let x = latin(15, 2, 1);
    let model = model_of(&x);
    for (held, is_outside) in [(x[(3, 1)], false), (0.123456, true)] {
        let options = with(|o| {
            o.suggest.goal = Some(Goal::Maximum);
            o.sensitivity.distributions = vec![(1, Distribution::new("fixed", &[held]).unwrap())];
        });
        let found = report::study::suggestion(&model, 2, &options).unwrap();
        let (advice, table) = (text(&found, "advice"), text(&found, "table"));
        assert_eq!(advice.contains("No run lies in the region"), is_outside, "{advice}");
        let lines = Vec::from_iter(table.lines());
        assert_eq!(Vec::from_iter(lines[0].split_whitespace()), ["x1", "x2", "y"]);
        assert_eq!(lines[3..], [advice]);
        let [points, mean] = ["points", "mean"].map(|name| found.get_array(name).unwrap());
        let shown = Vec::from_iter(lines[2].split_whitespace().flat_map(str::parse::<f64>));
        assert_close(&shown[..3], &[points[(1, 0)], held, mean[(1, 0)]], 1e-4);
    }
}

#[test]
fn a_calibration_is_drawn_against_the_setting_that_varies_or_else_in_order() {
    let x = latin(30, 3, 1);
    let model = fit(&x, &run(&x, |x| x[0] + x[1] + x[2]), &Options::default());
    let options = with(|o| {
        o.columns.input_names = Some(vec!["x1".into(), "x2".into()]);
        o.calibrate.measurement_sd = Some(arr2(&[[0.05]]));
    });
    let second = [0.9, 0.1, 0.9, 0.4, 0.6];
    for (first, label, places) in [
        ([0.5; 5], "x2", second),
        ([0.3, 0.7, 0.3, 0.2, 0.5], "Setting", [0.0, 1.0, 0.0, 2.0, 3.0]),
    ] {
        let set = arr2(&[first, second]).reversed_axes();
        let y = run(&set, |x| x[0] + x[1] + 0.5);
        let found = report::calibrate(&model, set.view(), y.view(), &options).unwrap();
        let figure = plot::plot(&found, &with(|o| o.plot.name = Some("fit".into()))).unwrap();
        assert!(text(&figure, "axis_label").starts_with(label));
        assert_eq!(marks(&figure, "crosses", "x"), places);
    }
}

#[test]
fn a_slice_of_one_output_of_a_curve_shows_what_the_model_predicts() {
    let (x, noise) = (latin(25, 1, 1), random(25, 20, 2));
    let y = Table::from_shape_fn((25, 20), |(i, j)| {
        (3.0 * x[(i, 0)] + 0.1 * j as f64).sin() + 0.05 * noise[(i, j)]
    });
    let model = fit(&x, &y, &with(|o| o.fit.components = Some(2)));
    for noise_only in [false, true] {
        let options =
            with(|o| (o.plot.output, o.noise_only) = (Some(vec!["y8".into()]), noise_only));
        let figure = plot::slice(&model, &options).unwrap();
        let along = marks(&figure, "line", "x");
        let points = Table::from_shape_vec((along.len(), 1), along).unwrap();
        let mut all = [(); 4].map(|()| vec![0.0; 20 * points.nrows()]);
        let room = all.each_mut().map(Vec::as_mut_slice);
        model.predict_interval(points.view(), &options, room).unwrap();
        let [mean, sd, lower, _] =
            all.map(|all| all[7 * points.nrows()..][..points.nrows()].to_vec());
        assert!(sd[0] > 1e-3);
        assert_close(&marks(&figure, "line", "y"), if noise_only { &sd } else { &mean }, 1e-9);
        if !noise_only {
            assert_close(&marks(&figure, "band", "y"), &lower, 1e-9);
        }
    }
}
