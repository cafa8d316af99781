//! Ordinary inputs and files that are easily mishandled.

mod common;

use common::formula::kernel_at;
use common::{Table, assert_close, fit, interval, latin, random, run, score, smooth, stack, with};
use gpemu::fit::{Degree, Method};
use gpemu::kernel::Profile;
use gpemu::ndarray::{Axis, arr2, concatenate};
use gpemu::options::{NamedOptions, Value};
use gpemu::surrogate::{Kind, Member};
use gpemu::{ErrorKind, Model, Options, Predictions};
use std::fs;

fn line(count: usize, high: f64) -> Table {
    Table::from_shape_fn((count, 1), |(i, _)| high * i as f64 / (count - 1) as f64)
}

fn base() -> Model {
    let x = latin(10, 2, 1);
    fit(&x, &run(&x, smooth), &Options::default())
}

/// What each call that takes options makes of these.
fn errors_of_every_call(model: &Model, options: &Options) -> Vec<Option<gpemu::Error>> {
    let (point, y) = (arr2(&[[0.5, 0.5]]), arr2(&[[1.0]]));
    let (x, y, mut room) = (point.view(), y.view(), [[0.0]; 4]);
    let mean = Predictions { mean: Some(&mut room[0]), ..Predictions::default() };
    vec![
        model.predict(x, options, mean).err(),
        model.predict_interval(x, options, room.each_mut().map(|out| &mut out[..])).err(),
        model.covariance(x, options, &mut [0.0]).err(),
        model.simulate(x, 1, options, &mut [0.0]).err(),
        model.outside(x, options).err(),
        Model::fit(model.runs.x.view(), model.runs.y.view(), options).err(),
        Model::design(4, 2, options).err(),
        model.leave_one_out(options).err(),
        model.cross_validate(options).err(),
        model.validate(x, y, options).err(),
        model.likelihood(options).err(),
        model.sensitivity(options).err(),
        model.effects(options).err(),
        model.suggest(1, options).err(),
        model.update(x, y, options).err(),
        gpemu::plot::slice(model, options).err(),
    ]
}

#[test]
fn typed_options_out_of_range_get_the_errors_of_options_by_name() {
    type Change = fn(&mut Options, f64);
    let cases: &[(&str, f64, Change)] = &[
        ("grid", 0.0, |o, v| o.sensitivity.grid = Some(v as usize)),
        ("grid", 1001.0, |o, v| o.plot.grid = Some(v as usize)),
        ("samples", 1.0, |o, v| o.sensitivity.samples = Some(v as usize)),
        ("level", 1.0, |o, v| o.level = v),
        ("level", f64::NAN, |o, v| o.sensitivity.level = v),
        ("threads", 0.0, |o, v| o.threads = Some(v as usize)),
        ("neighbours", 0.0, |o, v| o.fit.neighbours = Some(v as usize)),
        ("prediction_neighbours", 0.0, |o, v| o.fit.prediction_neighbours = Some(v as usize)),
        ("starts", 0.0, |o, v| o.fit.starts = Some(v as usize)),
        ("folds", 1.0, |o, v| o.folds = Some(v as usize)),
        ("top", 0.0, |o, v| o.plot.top = Some(v as usize)),
        ("index_base", 2.0, |o, v| o.columns.index_base = v as usize),
        ("nugget", -1.0, |o, v| o.fit.nugget = Some(v)),
        ("threshold", f64::INFINITY, |o, v| o.suggest.threshold = Some(v)),
        ("length_scales", 0.0, |o, v| o.fit.length_scales = Some(arr2(&[[1.0, v]]))),
        ("length_scale_bounds", -1.0, |o, v| o.fit.length_scale_bounds = Some(arr2(&[[v, 1.0]]))),
        ("noise_variance", f64::NAN, |o, v| o.fit.noise_variance = Some(arr2(&[[v]]))),
        ("variance", 0.0, |o, v| o.fit.variance = Some(arr2(&[[v]]))),
        ("trend_powers", -1.0, |o, v| o.fit.trend_powers = Some(arr2(&[[0.0, v]]))),
        ("trend_coefficients", f64::NAN, |o, v| o.fit.trend_coefficients = Some(arr2(&[[v]]))),
    ];
    let model = base();
    for &(name, value, change) in cases {
        let by_name = NamedOptions::default().set(name, Value::Numbers(arr2(&[[value]])));
        let expected = by_name.unwrap_err();
        for error in errors_of_every_call(&model, &with(|o| change(o, value))) {
            assert_eq!(error.as_ref(), Some(&expected));
        }
    }
}

#[test]
fn bounds_on_the_length_scales_replace_the_default_range() {
    let (x, points) = (stack(&line(30, 1.0), &arr2(&[[1e6]])), random(200, 1, 1));
    let options = with(|o| {
        (o.fit.method, o.fit.kernel) = (Method::Ml, Some(Profile::Gaussian));
        o.fit.length_scale_bounds = Some(arr2(&[[0.01, 10.0]]));
    });
    let wave = |x: &Table| x.mapv(|x| (20.0 * x).sin());
    assert!(score(&fit(&x, &wave(&x), &options), &points, &wave(&points)).0 < 0.01);
}

#[test]
fn the_function_is_known_at_a_run_at_least_as_well_as_its_noise_allows() {
    let x = latin(10, 2, 1);
    let model = fit(&x, &run(&x, smooth), &with(|o| o.fit.noise_variance = Some(arr2(&[[1e-4]]))));
    let [mean, sd, ..] = interval(&model, &x, &with(|o| o.include_noise = false));
    // The members' means differ a little, which adds to each one's own variance.
    let sds = sd.iter().zip(mean).zip(run(&x, smooth));
    assert!(
        sds.into_iter().all(|((&sd, mean), y)| sd <= 0.01 && (mean - y).abs() < 0.01),
        "{sd:?}"
    );
}

#[test]
fn a_row_of_noise_variances_is_for_the_outputs_however_many_runs_are_added() {
    let (x, noise) = (latin(12, 2, 1), arr2(&[[1e-4, 1.0]]));
    let both = |x: &Table| concatenate![Axis(1), run(x, smooth), run(x, smooth)];
    let options = with(|o| o.fit.noise_variance = Some(noise.clone()));
    for added in 1..=3 {
        let more = random(added, 2, 2);
        let model =
            fit(&x, &both(&x), &options).update(more.view(), both(&more).view(), &options).unwrap();
        assert_eq!(
            model.settings.noise_variance.unwrap(),
            noise.broadcast((12 + added, 2)).unwrap()
        );
    }
}

#[test]
fn rounding_is_no_variation() {
    let (x, y) = (arr2(&[[0.3], [0.1 + 0.2], [0.3_f64.next_down()]]), arr2(&[[1.0], [2.0], [3.0]]));
    let refusal = Model::fit(x.view(), y.view(), &Options::default()).unwrap_err();
    assert!(refusal.kind == ErrorKind::Input && refusal.message.contains("constant"), "{refusal}");

    let y = Table::from_shape_fn((20, 1), |(i, _)| [0.3, 0.1 + 0.2][i % 2]);
    let model = fit(&latin(20, 2, 1), &y, &Options::default());
    assert!(
        model
            .sensitivity(&Options::default())
            .unwrap_err()
            .message
            .contains("no variance to share")
    );
}

#[test]
fn a_matern_kernel_follows_a_cluster_far_from_the_centre() {
    let x = stack(&line(30, 0.001), &arr2(&[[0.5], [1.0]]));
    let y = x.mapv(|x| (6000.0 * x).sin().abs());
    let model = fit(&x, &y, &with(|o| o.fit.kernel = Some(Profile::Matern52)));
    let emulator = &model.emulators[0];
    let Kind::Mixture(mixture) = emulator.surrogate.kind() else { panic!("it is not exact") };
    for point in (0.001 * random(20, 1, 2)).rows() {
        let mean = |Member { estimates, posterior }: &Member| {
            let terms = model.runs.sites.rows().into_iter().zip(posterior.weights.column(0));
            let terms = terms.map(|(site, w)| w * kernel_at(&posterior.hyper.kernel, point, site));
            estimates.weight * (posterior.trend.at(point) + terms.sum::<f64>())
        };
        let documented = emulator.response.output(mixture.members.iter().map(mean).sum());
        assert_close(&[emulator.mean(point)], &[documented], 1e-7);
    }
}

/// A model's file with one change to its records, and a checksum to match.
fn edited(file: &[u8], old: &str, new: &str) -> Vec<u8> {
    let text = std::str::from_utf8(file).unwrap();
    let (head, body) =
        text.trim_end().strip_suffix('}').unwrap().split_once(r#""model":"#).unwrap();
    assert!(body.contains(old), "{old}");
    let (head, body) = (head.split_once(r#""checksum""#).unwrap().0, body.replacen(old, new, 1));
    format!(r#"{head}"checksum":{},"model":{body}}}"#, crc32fast::hash(body.as_bytes())).into()
}

#[test]
fn whatever_is_unknown_in_a_file_asks_for_an_upgrade() {
    let (new, old) =
        (base().to_bytes().unwrap(), fs::read("tests/data/models/default.json").unwrap());
    let fields =
        ["restricted", "method", "site_of_run", "floor", "profile", "warp", "origin", "levels"];
    let mut files = Vec::new();
    for (file, field) in [&new, &old].into_iter().flat_map(|file| fields.map(|field| (file, field)))
    {
        assert!(Model::from_bytes(&edited(file, field, field)).is_ok());
        files.push(edited(file, &format!(r#""{field}":"#), &format!(r#""later":1,"{field}":"#)));
    }
    files.extend([r#""affine""#, r#""mixture""#].map(|tag| edited(&new, tag, r#""later""#)));
    for file in files {
        let refusal = Model::from_bytes(&file).unwrap_err();
        assert!(
            refusal.kind == ErrorKind::Format && refusal.message.contains("upgrade"),
            "{refusal}"
        );
    }
}

#[test]
fn a_file_loads_after_a_byte_order_mark_or_a_blank_line() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), base().to_bytes().unwrap());
    for start in ["\u{feff}", "\n", "\u{feff}\r\n "] {
        let path = folder.path().join("model.json");
        fs::write(&path, [start.as_bytes(), &bytes].concat()).unwrap();
        assert_eq!(Model::load(&path).unwrap().to_bytes().unwrap(), bytes);
    }
}

#[test]
#[cfg(unix)]
fn saving_spares_a_read_only_file_and_follows_a_dangling_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, model) = (tempfile::tempdir().unwrap(), base());
    let [kept, link, target, circle] =
        ["kept", "link", "target", "circle"].map(|name| folder.path().join(name));
    fs::write(&kept, "mine").unwrap();
    fs::set_permissions(&kept, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(model.save(&kept).unwrap_err().message.contains("read-only"));
    assert_eq!(fs::read(&kept).unwrap(), b"mine");

    symlink("target", &link).unwrap();
    model.save(&link).unwrap();
    assert!(link.is_symlink() && Model::load(&target).is_ok());
    symlink("circle", &circle).unwrap();
    assert_eq!(model.save(&circle).unwrap_err().kind, ErrorKind::Io);
}

/// Each call would take many seconds before the first of its tasks ends, so it can report twice
/// only if it listens in between.
#[test]
fn long_single_steps_can_be_cancelled() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let impatient = |change: fn(&mut Options)| {
        let reports = AtomicUsize::new(0);
        with(|o| {
            o.progress = Some(Arc::new(move |done| {
                assert!(done < 0.01, "it had got as far as {done}");
                reports.fetch_add(1, Relaxed) >= 2
            }));
            change(o);
        })
    };
    let x = random(6000, 60, 1);
    let options = impatient(|o| o.fit.trend = Some(Degree::Quadratic));
    assert_eq!(
        Model::fit(x.view(), run(&x, smooth).view(), &options).unwrap_err().kind,
        ErrorKind::Cancelled
    );
    assert_eq!(
        Model::design(2000, 1000, &impatient(|_| {})).unwrap_err().kind,
        ErrorKind::Cancelled
    );
    let x = random(400, 1000, 2);
    let model = fit(
        &x,
        &run(&x, smooth),
        &with(|o| {
            (o.fit.kernel, o.fit.nugget) = (Some(Profile::Gaussian), Some(0.01));
            o.fit.length_scales = Some(arr2(&[[20.0]]));
        }),
    );
    let options = impatient(|o| o.sensitivity.shapley = true);
    assert_eq!(model.sensitivity(&options).unwrap_err().kind, ErrorKind::Cancelled);
}
