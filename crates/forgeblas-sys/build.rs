//! Finds `libforgeblas.so` in `FORGEBLAS_PREFIX`, or else builds it from `native/`.
//!
//! Dependents' build scripts get `DEP_FORGEBLAS_ROOT`, `_INCLUDE`, `_LIB`, `_BACKEND`, `_PROFILER` and
//! `_SOURCE_INCLUDE`: the headers in this crate, whose path is the same for every install.

use std::env;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

fn main() {
    if let Err(message) = run() {
        println!("cargo::error={message}");
    }
}

fn run() -> Result<(), String> {
    let native = cargo_path("CARGO_MANIFEST_DIR").join("native");
    let out = cargo_path("OUT_DIR");
    let wanted = match (cfg!(feature = "rocm"), cfg!(feature = "cuda")) {
        (true, true) => return Err("the features `rocm` and `cuda` exclude each other".into()),
        (true, false) => Some("rocm"),
        (false, true) => Some("cuda"),
        (false, false) => None,
    };

    println!("cargo::rerun-if-env-changed=FORGEBLAS_PREFIX");
    let prefix = match env::var_os("FORGEBLAS_PREFIX").filter(|prefix| !prefix.is_empty()) {
        Some(prefix) => PathBuf::from(prefix),
        None => build(&native, &out, wanted.unwrap_or("cpu")),
    };
    let backend = setting_of(&prefix, "backend")?;
    let profiler = setting_of(&prefix, "profiler")?;
    if let Some(wanted) = wanted.filter(|wanted| *wanted != backend) {
        return Err(format!(
            "the feature `{wanted}` is on, but the forgeblas in {} is for {backend}",
            prefix.display()
        ));
    }

    // `cargo run` and `cargo test` give the loader only those folders that lie under `target/`.
    let lib = prefix.join("lib");
    let link = out.join("prefix-lib");
    relink(&lib, &link).map_err(|error| format!("cannot link {}: {error}", link.display()))?;
    println!("cargo::rustc-link-search=native={}", link.display());
    println!("cargo::rustc-link-lib=dylib=forgeblas");
    println!("cargo::rustc-env=FORGEBLAS_ROOT={}", prefix.display());
    println!("cargo::metadata=root={}", prefix.display());
    println!("cargo::metadata=include={}", prefix.join("include").display());
    println!("cargo::metadata=lib={}", lib.display());
    println!("cargo::metadata=backend={backend}");
    println!("cargo::metadata=profiler={profiler}");
    println!("cargo::metadata=source_include={}", native.join("include").display());
    Ok(())
}

fn cargo_path(name: &str) -> PathBuf {
    env::var_os(name).expect("Cargo sets it for every build script").into()
}

fn build(native: &Path, out: &Path, backend: &str) -> PathBuf {
    println!("cargo::rerun-if-changed={}", native.display());
    let mut config = cmake::Config::new(native);
    config.profile("Release").define("FORGE_BACKEND", backend);
    config.define("ForgeRuntime_ROOT", forge_runtime::ROOT);
    if let Some(profiler) = env::var_os("FORGE_PROFILER").filter(|name| !name.is_empty()) {
        config.define("FORGE_PROFILER", profiler);
    }
    if backend == "rocm" {
        config.define("CMAKE_CXX_COMPILER", env::var_os("CXX").unwrap_or("hipcc".into()));
    }
    config.out_dir(out.join(forge_runtime::track_toolchain())).build()
}

/// How an install was built, which its pkg-config file states.
fn setting_of(prefix: &Path, name: &str) -> Result<String, String> {
    let file = prefix.join("lib/pkgconfig/forgeblas.pc");
    let text = fs::read_to_string(&file).ok().filter(|_| prefix.is_absolute());
    let value = text
        .as_deref()
        .and_then(|text| text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')));
    value.map(str::to_owned).ok_or_else(|| {
        format!(
            "FORGEBLAS_PREFIX is {}, which is not the absolute path of a forgeblas install; \
             unset it to build one",
            prefix.display()
        )
    })
}

fn relink(target: &Path, link: &Path) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    symlink(target, link)
}
