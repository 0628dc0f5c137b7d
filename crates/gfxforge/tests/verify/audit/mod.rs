//! `gfxforge audit`, on collections that each test makes.

mod packages;
mod site;
mod spack;

use gfxforge_fixtures::Folder;
use serde_json::Value;

use crate::{findings, json};

/// Checks that `audit ARGUMENTS` gives just these lines of `member: verdict, finding, ...`.
#[track_caller]
fn audit(folder: &Folder, arguments: &str, expected: &[&str]) -> Value {
    let report = json(folder, &format!("audit {arguments}"));
    let line = |cell: &Value| {
        let start = [&cell["name"], &cell["verdict"]].map(|text| text.as_str().unwrap()).join(": ");
        [vec![start], findings(cell)].concat().join(", ")
    };
    let cells = report["cells"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    assert_eq!(Vec::from_iter(cells.iter().map(line)), expected, "audit {arguments}: {report:#}");
    report
}

/// The exit status of `audit ARGUMENTS`, and all that it printed.
fn text(folder: &Folder, arguments: &str) -> (i32, String) {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gfxforge"));
    command.current_dir(folder.path(".")).env_remove("SPACK_ROOT");
    let done = command.arg("audit").args(arguments.split_whitespace()).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
}

#[track_caller]
fn says(folder: &Folder, arguments: &str, status: i32, words: &str) {
    let (found, printed) = text(folder, arguments);
    assert!(found == status && printed.contains(words), "exit {found}: {printed}");
}

#[test]
fn what_is_no_collection_is_refused_with_the_way_out() {
    let folder = Folder::default();
    folder.write("plain/readme", "");
    says(&folder, "plain", 2, "for a single install, use `verify`");
    says(&folder, "absent", 2, "cannot audit absent");
    folder.write("env/spack.yaml", "");
    says(&folder, "env", 2, "run `spack install`");
    folder.write("env/spack.lock", r#"{"_meta": {"lockfile-version": 6}}"#);
    says(&folder, "env", 2, "--spack-root");
    says(&folder, "env --spack-root plain", 2, "it has no Spack database");
    says(&folder, "env plain", 2, "audit it by itself");
    folder.write("tree/.spack-db/index.json", r#"{"database": {"version": "8"}}"#);
    says(&folder, "tree", 2, "it has no root");
}
