//! Files as format 1 wrote them still open, and those of a newer format are refused untouched.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, contents, items, succeed};

const LONG: &str = "notes-53d393b01fdf291fa4565381edcda64d";
const VERIFY: [&str; 6] =
    ["verify", "any.so", "--require", "symbols.txt", "--waivers", "waivers.toml"];

fn samples() -> Project {
    let project = Project::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/format-1/.");
    succeed(Command::new("cp").args(["-R", "--no-preserve=mode"]).arg(samples).arg(&project.root));
    project.quick_source("any", "any");
    project
}

#[test]
fn recipes_a_matrix_and_its_lock_open() {
    let project = samples();
    project.run(&["recipe", "check"]).expect(0).says(&["recipes: 4, errors: 0"]);
    let cells = project.json(&["matrix", "--locked", "--list"], 0);
    let names: Vec<_> = items(&cells["cells"]).iter().map(|cell| &cell["name"]).collect();
    assert_eq!(names, ["notes-long", "notes-no-long", "pinned"]);
    project.run(&["ci", "slurm"]).expect(0).says(&["gpu-libs", "--mem=65536M"]);
}

#[test]
fn a_store_keeps_its_builds_and_counters() {
    let project = samples();
    project.run(&["gc"]).expect(0).says(&["freed 0 B"]);
    project.run(&["find", "notes+long"]).expect(0).says(&["53d393b"]);
    let stats = project.json(&["cc", "--stats"], 0);
    assert_eq!(stats["single"]["compiled"], 1);
    assert_eq!(stats["max_bytes"], 1 << 30);
}

#[test]
fn a_binary_cache_fills_a_store() {
    let project = samples();
    project.run(&["cache", "pull", "--cache", "cache", "--store", "second"]).expect(0);
    assert_eq!(project.read(&format!("second/{LONG}/share/notes.txt")), "kept since format 1\n");
}

#[test]
fn reports_merge_and_waivers_apply() {
    let project = samples();
    let merged = project.json(&["ci", "merge", "reports"], 0);
    let verdicts: Vec<_> = items(&merged["cells"]).iter().map(|cell| &cell["verdict"]).collect();
    assert_eq!(verdicts, ["incomplete", "complete", "complete"]);
    assert_eq!(project.json(&VERIFY, 0)["waived"][0]["reason"], "They come in a later release");
}

#[test]
fn a_newer_file_is_named_and_left_as_it_is() {
    let record = format!("store/{LONG}/.gfxforge/record.json");
    let entry = format!("cache/entries/{LONG}.json");
    let cases: [(&str, &[&str]); 14] = [
        ("recipes/notes.toml", &["spec", "notes"]),
        ("recipes/site.toml", &["spec", "notes"]),
        ("recipes/matrix.toml", &["matrix", "--list"]),
        ("recipes/matrix.lock", &["matrix", "--locked", "--list"]),
        ("recipes/matrix.lock", &["matrix", "--lock"]),
        ("waivers.toml", &VERIFY),
        ("reports/report.json", &["ci", "merge", "reports"]),
        ("store/store.json", &["gc", "--all"]),
        ("store/roots/843f8c0c065940f08582f7c2ee6c74c4.json", &["gc", "--all"]),
        (&record, &["gc", "--all"]),
        (&entry, &["cache", "pull", "--cache", "cache", "--store", "second"]),
        (&entry, &["cache", "push", "--cache", "cache"]),
        ("store/cc/settings.json", &["cc", "--max-size", "2G"]),
        ("store/cc/stats.json", &["cc", "--zero-stats"]),
    ];
    for (file, arguments) in cases {
        let project = samples();
        let newer = project.read(file).replacen("format = 1", "format = 2", 1);
        let newer = newer.replacen("\"format\": 1", "\"format\": 2", 1);
        project.write(file, &newer);
        let run = project.run(arguments);
        assert!(matches!(run.status, Some(1 | 2)), "{file}: {run:?}");
        run.says(&[file.rsplit('/').next().unwrap(), "format 2"]);
        assert_eq!(project.read(file), newer, "{file}");
        assert_eq!(project.prefixes(), ["notes", "notes"], "{file}");
    }
}

/// All that the binary of release 0.1 left after two builds and `matrix --lock`, less its logs.
fn of_release_0_1() -> Project {
    let project = Project::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/release-0.1/.");
    succeed(Command::new("cp").arg("-R").arg(samples).arg(&project.root));
    // Git keeps no empty folder.
    std::fs::create_dir_all(project.path("base/empty")).unwrap();
    project
}

fn prefixes_in(project: &Project, store: &str) -> BTreeMap<String, BTreeMap<String, Vec<u8>>> {
    let found = project.json(&["find", "--store", store], 0);
    let files = |each: &serde_json::Value| {
        (each["hash"].to_string(), contents(Path::new(each["prefix"].as_str().unwrap())))
    };
    items(&found["packages"]).iter().map(files).collect()
}

#[test]
fn the_store_and_cache_of_release_0_1_open_whole() {
    let project = of_release_0_1();
    let stored = prefixes_in(&project, "store");
    assert_eq!(stored.values().map(BTreeMap::len).sum::<usize>(), 12);
    project.run(&["find", "top ^base~fast"]).expect(0).says(&["be94daf"]);
    project.run(&["gc"]).expect(0).says(&["freed 0 B"]);

    project.run(&["cache", "pull", "--cache=cache", "--store=pulled"]).expect(0);
    project.run(&["cache", "push", "--cache=new-cache"]).expect(0);
    project.run(&["cache", "pull", "--cache=new-cache", "--store=passed-on"]).expect(0);
    for store in ["pulled", "passed-on"] {
        assert_eq!(prefixes_in(&project, store), stored);
        let link = format!("{store}/top-be94daff1d687d862dc792068dd75c60/share/notes");
        assert_eq!(project.read(&link), "kept since 0.1\n");
    }

    // Nothing says what those builds read, so new ones are made beside them.
    project.run(&["run", "top", "--cache=cache", "--", "greet"]).expect(0).says(&["built top"]);
    let after = prefixes_in(&project, "store");
    assert!(after.len() == 6 && stored.iter().all(|(hash, files)| after[hash] == *files));
}

#[test]
fn the_lock_file_of_release_0_1_pins_the_same() {
    let project = of_release_0_1();
    let locked = project.read("recipes/matrix.lock");
    project.run(&["matrix", "--locked", "--list"]).expect(0);
    project.run(&["matrix", "--lock"]).expect(0);
    assert_eq!(project.read("recipes/matrix.lock"), locked);

    project.append("recipes/base.toml", "[[version]]\nnumber = '2.0'\npath = '../base'\n");
    project.run(&["matrix", "--package=base"]).expect(0).says(&["built base@1.0+fast"]);
}
