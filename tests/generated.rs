//! The header and the page of options are generated, and must be current.
//! `GPEMU_RENEW=1` rewrites them.

use std::{env, fs, path::Path};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn check(file: &str, expected: &str) {
    let path = Path::new(ROOT).join(file);
    if env::var_os("GPEMU_RENEW").is_some() {
        fs::write(&path, expected).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == expected,
        "{file} is stale: rerun with GPEMU_RENEW=1"
    );
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(Path::new(ROOT).join("src/ffi/mod.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    check("include/gpemu.h", &String::from_utf8(header).unwrap());
}

#[test]
fn the_page_of_options_is_current() {
    let mut page = String::from(
        "# Options\n\n\
         Every language takes the same options, and all values are in the user's units. An unknown \
         name, or one that a call does not take, is an error that suggests the nearest. `predict` \
         stands also for intervals, gradients, covariance and `outside`.\n\n\
         This page is generated from `src/options/table.rs`.\n\n\
         | Option | Calls | Value | Default | Meaning |\n|---|---|---|---|---|\n",
    );
    let table = gpemu::report::options();
    let [names, calls, types, defaults, help] =
        ["name", "calls", "type", "default", "help"].map(|name| table.get_strings(name).unwrap());
    for (i, name) in names.iter().enumerate() {
        page += &format!(
            "| `{name}` | {} | {} | {} | {} |\n",
            calls[i], types[i], defaults[i], help[i]
        );
    }
    check("docs/options.md", &page);
}
