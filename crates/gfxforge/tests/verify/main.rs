//! `gfxforge verify` and `inspect`, on small installs that each test makes.

mod audit;
mod conflicts;
mod contracts;
mod damage;
mod dev_files;
mod device_code;
mod embedded;
mod gpu_data;
mod grid;
mod images;
mod inputs;
mod kpack;
mod loader;
mod nvidia;
mod process;
mod progress;
mod real_loader;
mod registration;
mod runtime;
mod tensile;
mod wheels;

use gfxforge_fixtures::Folder;
use serde_json::Value;

/// Runs gfxforge in the folder, and checks that its exit status agrees with its verdict.
fn json(folder: &Folder, arguments: &str) -> Value {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gfxforge"));
    command
        .current_dir(folder.path("."))
        .args(arguments.split_whitespace())
        .args(["--format", "json"]);
    let done = command.output().unwrap();
    let report: Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    if let Some(verdict) = report["verdict"].as_str() {
        let status =
            ["complete", "incomplete", "unchecked"].iter().position(|&name| name == verdict);
        assert_eq!(done.status.code(), status.map(|status| status as i32), "{report:#}");
    }
    report
}

/// Each finding as `code file target library-or-symbol`, with `?` after a warning's code, sorted.
fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let text = |key: &str| finding[key].as_str();
        let code = format!(
            "{}{}",
            text("code").unwrap(),
            if text("severity") == Some("warning") { "?" } else { "" }
        );
        let file = text("file").and_then(|path| path.rsplit('/').next());
        let detail = text("symbol").or(text("library").filter(|_| text("target").is_none()));
        [Some(&*code), file, text("target"), detail]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let all = report["findings"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    let mut lines: Vec<_> = all.iter().map(line).collect();
    lines.sort();
    lines
}

/// Checks that `verify ARGUMENTS` finds just this, leaving `extra-target` aside.
#[track_caller]
fn expect(folder: &Folder, arguments: &str, expected: &[&str]) -> Value {
    let report = json(folder, &format!("verify {arguments}"));
    let mut found = findings(&report);
    found.retain(|line| !line.starts_with("extra-target?"));
    assert_eq!(found, expected, "verify {arguments}: {:#}", report["findings"]);
    report
}

/// Checks that `verify ARGUMENTS` is refused with an error that says this.
#[track_caller]
fn refused(folder: &Folder, arguments: &str, says: &str) {
    let report = json(folder, &format!("verify {arguments}"));
    assert!(report["error"].as_str().is_some_and(|error| error.contains(says)), "{report:#}");
}

const BLAS: &str = "int sgemm(void) { return 0; }";
const SOLVER: &str = "int sgemm(void); int solve(void) { return sgemm(); }";
