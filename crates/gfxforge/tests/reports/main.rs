//! `verify`, `inspect` and `diff` as a packager meets them: options, reports and waivers.

mod archives;
mod browser;
mod diff;
mod formats;
mod gate;
mod hostile;
mod text;
mod waivers;

use gfxforge_fixtures::{Folder, device};
use serde_json::Value;

/// What a run of gfxforge left.
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    /// The code of each finding under `key`.
    fn codes(&self, key: &str) -> Vec<String> {
        let findings = self.json()[key].as_array().cloned().unwrap_or_default();
        findings.iter().map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
    }
}

/// Runs gfxforge in `folder`, with arguments that are split at white space.
fn gfxforge(folder: &Folder, arguments: &str) -> Run {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gfxforge"));
    command.args(arguments.split_whitespace()).current_dir(folder.path("."));
    let done = command.env_remove("CLICOLOR_FORCE").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: done.status.code().unwrap(),
        stdout: text(done.stdout),
        stderr: text(done.stderr),
    }
}

/// C source that calls each of `names`, however they are spelled.
fn importer(names: &[String]) -> String {
    let declare = |(n, name): (usize, &String)| format!("void f{n}(void) __asm__(\"{name}\");\n");
    let calls: String = (0..names.len()).map(|n| format!("f{n}();")).collect();
    format!(
        "{}void solve(void) {{ {calls} }}",
        names.iter().enumerate().map(declare).collect::<String>()
    )
}

/// `p/`: a BLAS for gfx90a alone, and a solver for gfx1030 too that imports 220 symbols in vain.
fn broken_install() -> Folder {
    let folder = Folder::default();
    let forms = ["", "_batched", "_strided_batched", "_64"];
    let gemms = "hsdcz".chars().flat_map(|p| forms.map(|form| format!("rocblas_{p}gemm{form}")));
    let templates = (1..=200).map(|n| format!("_Z3gerILi{n}EEvPf"));
    folder.gpu_library("p/lib/libblas.so.1", &[device::bundle("gfx90a", &["axpy"])], "", "");
    let source = importer(&gemms.chain(templates).collect::<Vec<_>>());
    let bundles = [device::bundle("gfx90a gfx1030", &["lu"])];
    folder.gpu_library("p/lib/libsolver.so.1", &bundles, &source, "p/lib/libblas.so.1");
    folder
}
