//! Any bytes must give an error or a model, and such a model must answer without a panic.
//! `docs/file-format.md` has the command.
#![no_main]

use gpemu::{Model, Options, Predictions, ndarray::s};

/// The bytes with the checksum made right, so that a mutation reaches the checks behind it.
fn with_checksum(bytes: &[u8]) -> Option<String> {
    let (head, rest) = str::from_utf8(bytes).ok()?.split_once(r#""model":"#)?;
    let body = rest.trim_end().strip_suffix('}')?.trim();
    let checksum = crc32fast::hash(body.as_bytes());
    let version = if head.contains(r#""version":1"#) { 1 } else { 2 };
    Some(format!(
        r#"{{"format":"gpemu model","version":{version},"checksum":{checksum},"model":{body}}}"#
    ))
}

fn exercise(model: &Model) {
    let options = Options { threads: Some(1), ..Options::default() };
    let (inputs, outputs) = (model.runs.inputs.len(), model.emulators.len());
    let [mut mean, mut sd, mut slope] = [1, 1, inputs].map(|count| vec![0.0; count * outputs]);
    let out = Predictions {
        mean: Some(&mut mean),
        sd: Some(&mut sd),
        mean_gradient: Some(&mut slope),
        sd_gradient: None,
    };
    let _ = model.predict(model.runs.x.slice(s![..1, ..]), &options, out);
    let _ = model.leave_one_out(&options);
    let _ = model.likelihood(&options);
    gpemu::report::describe(model);
    let bytes = model.to_bytes().expect("a model can be saved");
    Model::from_bytes(&bytes).expect("what was saved can be loaded");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Model::from_bytes(bytes);
    if let Some(Ok(model)) = with_checksum(bytes).map(|text| Model::from_bytes(text.as_bytes())) {
        exercise(&model);
    }
});
