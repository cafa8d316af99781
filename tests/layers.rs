//! The source keeps to the layers that `docs/architecture.md` lists.

use std::fs;
use std::path::Path;

/// The modules in the first column of the table of layers, from the top.
fn listed_modules() -> Vec<String> {
    let page = fs::read_to_string("docs/architecture.md").unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let cells = section.lines().filter(|line| line.starts_with("| `"));
    let cells = cells.map(|line| line.split('|').nth(1).unwrap());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2).map(String::from)).collect()
}

/// The text of a file, or of all the files under a folder.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The first name of each path that starts at the crate, those in `crate::{..}` included.
fn imports(text: &str) -> Vec<&str> {
    let name = |text: &'_ str| {
        text.len() - text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').len()
    };
    let mut names = Vec::new();
    for path in text.split("crate::").skip(1) {
        names.push(&path[..name(path)]);
        let mut depth = 0;
        for (place, letter) in path.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            if depth <= 0 {
                break;
            } else if depth == 1 && "{,".contains(letter) {
                let item = path[place + 1..].trim_start();
                names.push(&item[..name(item)]);
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn imports_are_seen_in_every_form() {
    let text = "use crate::{fit::{a, b}, \n gp, ffi::c,}; crate::data::zeros(model, 1)";
    assert_eq!(imports(text), ["fit", "gp", "ffi", "data"]);
}

#[test]
fn no_analysis_asks_which_solver_it_has() {
    let text = source(Path::new("src/analysis")) + &source(Path::new("src/emulator"));
    for word in ["Mixture", "Cells", ".kind()", "gp::exact", "gp::vecchia"] {
        assert!(!text.contains(word), "{word}");
    }
}

#[test]
fn each_module_imports_only_from_those_before_it() {
    let order = listed_modules();
    for path in fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "lib" {
            continue;
        }
        let place = order.iter().position(|module| module == name);
        let place = place.unwrap_or_else(|| panic!("{name} is in no layer"));
        let text = source(&path);
        for imported in imports(&text) {
            // A name that the crate exports at its root would hide its layer.
            assert!(
                order[..=place].iter().any(|module| module == imported),
                "{name} imports from {imported}"
            );
        }
    }
}
