//! Chooses the linear-algebra provider and sets the shared library's link options.

use std::{env, fs, path::Path, process::Command};

/// The version of the C interface. It changes only when a compiled program would break.
const ABI_VERSION: u32 = 1;

/// Checks that intel-mkl-src links the MKL in MKLROOT, which is the one that the notices describe.
/// That crate prefers any that pkg-config knows, and downloads an old one if it finds none.
fn check_mkl(wanted: bool) -> Result<(), String> {
    let holds_mkl = |root: &Path| {
        let has = |file| root.join(file).is_file();
        has("include/mkl.h") && (has("lib/libmkl_core.a") || has("lib/intel64/libmkl_core.a"))
    };
    let root = env::var_os("MKLROOT").and_then(|root| fs::canonicalize(root).ok());
    let root = root.filter(|root| wanted && holds_mkl(root)).ok_or(
        "gpemu needs Intel's MKL: run `pip install --no-deps --prefix DIR mkl-static mkl-include` \
         and set MKLROOT=DIR",
    )?;
    let query = ["--variable=prefix", "mkl-static-lp64-seq"];
    let answer = Command::new("pkg-config").args(query).output().map(|found| found.stdout);
    match fs::canonicalize(String::from_utf8_lossy(&answer.unwrap_or_default()).trim()) {
        Ok(other) if other != root => Err(format!(
            "pkg-config would link the MKL in {} and not that in MKLROOT: set MKLROOT to it, or \
             empty PKG_CONFIG_PATH and PKG_CONFIG_LIBDIR and run `cargo clean -p intel-mkl-src`",
            other.display()
        )),
        _ => Ok(()),
    }
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=MKLROOT");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();

    if target("ARCH") == "x86_64" && target("OS") == "linux" && !feature("FAER") {
        match check_mkl(feature("MKL")) {
            Ok(()) => println!("cargo::rustc-cfg=mkl"),
            Err(fault) => println!(
                "cargo::error={fault}. Or build without MKL: `--no-default-features --features faer`."
            ),
        }
    }
    match target("OS").as_str() {
        // A sanitizer's run time is linked into the program, so `-z defs` would refuse the library.
        "linux" if env::var_os("CARGO_CFG_FUZZING").is_none() => println!(
            "cargo::rustc-link-arg-cdylib=-Wl,-z,defs,-z,nodelete,-soname,libgpemu.so.{ABI_VERSION}"
        ),
        "macos" => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libgpemu.dylib");
        }
        _ => {}
    }
}
