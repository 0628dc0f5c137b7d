//! Other people's solver crates.

use std::process::Command;

use crate::project::{Project, Run, findings, items, prefix, succeed, with_status};

const CONSUMES: &str =
    "[[dependency]]\nspec = 'blas'\n[[consumes]]\nfrom = 'blas'\nsymbols = ['*gemm']";

fn write_crate(project: &Project, folder: &str, manifest: &str, code: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let package =
        format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n{manifest}");
    project.write(&format!("{folder}/Cargo.toml"), &package);
    project.write(&format!("{folder}/src/lib.rs"), code);
}

#[test]
fn a_gemm_that_only_a_generic_function_reaches_is_checked() {
    let project = Project::new();
    project.blas_and_solver();
    let code = r#"
        #[link(name = "blas")]
        extern "C" { fn sgemm(x: i32) -> i32; }
        pub fn solve<T: Into<i32>>(x: T) -> i32 { unsafe { sgemm(x.into()) } }
    "#;
    write_crate(&project, "lu", "", code);
    project.recipe("lu", "cargo", CONSUMES);
    assert_eq!(findings(&project.json(&["build", "lu"], 1), "no-imports", "severity"), ["error"]);

    project.write(
        "lu/tests/solve.rs",
        "#[allow(dead_code)]\nfn never_called() -> i32 { lu::solve(1u8) }",
    );
    let run = project.run(&["build", "lu", "--format=json"]).expect(0);
    assert!(!run.stderr.contains("path of the store"), "{}", run.stderr);
    let whole = run.json();
    assert!(prefix(&whole, "lu").join("lib/liblu.rlib").exists());
    assert!(whole["cells"][0]["consumers"].to_string().contains("sgemm"));
    assert!(!project.path("lu/Cargo.lock").exists(), "the source tree was written to");

    let broken = project.json(&["build", "lu ^blas~gemm"], 1);
    assert_eq!(findings(&broken, "unresolved-symbol", "symbol"), ["sgemm"]);
}

#[test]
fn gemm_from_anywhere_but_the_provider_fails_the_cell() {
    let project = Project::new();
    project.blas_and_solver();
    project.c_package("rival", "int sgemm(int x) { return x + x; }", None, "");
    let code = r#"
        #[link(name = "rival")]
        extern "C" { fn sgemm(x: i32) -> i32; }
        #[no_mangle]
        pub extern "C" fn solve(x: i32) -> i32 { unsafe { sgemm(x) } }
    "#;
    write_crate(&project, "lu", "[lib]\ncrate-type = ['cdylib']", code);
    project.recipe("lu", "cargo", &format!("{CONSUMES}\n[[dependency]]\nspec = 'rival'"));
    let report = project.json(&["build", "lu"], 1);
    let errors: Vec<_> = items(&report["cells"][0]["findings"])
        .iter()
        .filter(|each| each["severity"] == "error")
        .collect();
    assert!(
        errors.iter().all(|each| each["code"] == "outside-provider" && each["symbol"] == "sgemm"),
        "{errors:?}"
    );
}

#[test]
fn a_package_is_keyed_on_its_own_closure() {
    let project = Project::new();
    let root = "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n[workspace.dependencies]\nunder = { path = 'crates/under' }\n";
    project.write("tree/Cargo.toml", root);
    let manifest = "[features]\nloud = []\n[dependencies]\nunder.workspace = true\noutside = { path = '../../../outside' }";
    write_crate(&project, "tree/crates/app", manifest, "");
    let main = r#"fn main() { print!("{} {} {}", under::N, outside::N, cfg!(feature = "loud")) }"#;
    project.write("tree/crates/app/src/main.rs", main);
    write_crate(&project, "tree/crates/under", "", "pub const N: u8 = 1;");
    write_crate(&project, "tree/crates/unrelated", "", "");
    write_crate(&project, "outside", "", "pub const N: u8 = 2;");
    let build = "targets = ['bin:app']\n[variants.loud]\ndefault = false\n[[build.case]]\nwhen = '+loud'\nfeatures = ['loud']";
    project.recipe_from("app", "path = '../tree'", "cargo", build);

    let lock = || {
        succeed(
            Command::new("cargo")
                .current_dir(project.path("tree"))
                .args(["generate-lockfile", "--offline"]),
        )
    };
    let build = |spec: &str| {
        let report = project.json(&["build", spec], 0);
        let output = succeed(&mut Command::new(prefix(&report, "app").join("bin/app")));
        (with_status(&report, "built").len(), output)
    };
    lock();
    assert_eq!(build("app"), (1, "1 2 false".into()));

    write_crate(&project, "tree/crates/unrelated", "", "pub fn changed() {}");
    write_crate(&project, "tree/crates/newcomer", "", "");
    project.append("tree/Cargo.toml", "newcomer = { path = 'crates/newcomer' }\n");
    lock();
    assert_eq!(build("app").0, 0, "other members, and their part of the lock file");

    project.write("tree/crates/under/src/lib.rs", "pub const N: u8 = 3;");
    assert_eq!(build("app"), (1, "3 2 false".into()));
    project.write("outside/src/lib.rs", "pub const N: u8 = 4;");
    assert_eq!(build("app+loud"), (1, "3 4 true".into()));
    project.append("tree/Cargo.toml", "[profile.release]\nopt-level = 1\n");
    project.run(&["explain", "app+loud"]).expect(0).says(&["source Cargo.toml changed"]);
}

#[test]
fn locked_crates_are_keyed_as_far_as_the_package_uses_them() {
    let project = Project::new();
    write_crate(
        &project,
        "app",
        "[dependencies]\nused = '1'\n[dev-dependencies]\ntesting = '1'",
        "",
    );
    project.recipe("app", "cargo", "");
    let hash = |under: &str, testing: &str| {
        let published = |name: &str, checksum: &str, needs: &str| {
            format!(
                "[[package]]\nname = '{name}'\nversion = '1.0.0'\nsource = 'registry+x'\nchecksum = '{checksum}'\ndependencies = [{needs}]\n"
            )
        };
        let lock =
            "[[package]]\nname = 'app'\nversion = '1.0.0'\ndependencies = ['testing', 'used']\n"
                .to_owned()
                + &published("used", "0", "'under 1.0.0'")
                + &published("under", under, "")
                + &published("testing", testing, "");
        project.write("app/Cargo.lock", &lock);
        project.json(&["explain"], 0)["packages"][0]["hash"].clone()
    };
    assert_eq!(hash("a", "a"), hash("a", "b"));
    assert_ne!(hash("a", "a"), hash("b", "a"));
}

#[test]
fn a_crate_may_hold_its_own_recipes_store_and_cache() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n");
    project.write("src/main.rs", "fn main() {}");
    project.recipe_from("app", "path = '..'", "cargo", "");
    assert_eq!(with_status(&project.json(&["build", "--cache", "cache"], 0), "built"), ["app"]);
    project.write("recipes/matrix.toml", "format = 1\n[[cell]]\nspec = 'app'\n");
    assert_eq!(with_status(&project.json(&["matrix", "--cache", "cache"], 0), "reused"), ["app"]);
}

#[test]
fn a_file_outside_the_closure_is_missing_rather_than_empty() {
    let project = Project::new();
    project.write("tree/Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['app', 'other']\n");
    write_crate(
        &project,
        "tree/app",
        "",
        r#"pub const T: &str = include_str!("../../other/table");"#,
    );
    write_crate(&project, "tree/other", "", "");
    project.write("tree/other/table", "1 2 3");
    project.recipe_from("app", "path = '../tree'", "cargo", "");
    project.run(&["build"]).expect(1).says(&["other/table"]);
}

#[test]
fn crates_that_are_vendored_outside_the_source() {
    let project = Project::new();
    write_crate(&project, "app", "[dependencies]\nused = '1'", "");
    project.write("app/src/main.rs", "fn main() { std::process::exit(used::V) }");
    project.recipe("app", "cargo", "targets = ['bin:app']");
    let vendor = |folder: &str, value: u8, default: &str| {
        let code = format!("pub const V: i32 = {value} + cfg!(feature = \"more\") as i32;");
        let features = format!("[features]\nmore = []\ndefault = [{default}]");
        write_crate(&project, &format!("{folder}/used"), &features, &code);
        project.write(&format!("{folder}/used/.cargo-checksum.json"), r#"{"files": {}}"#);
        let source = format!("crates-io.replace-with = 'own'\nown.directory = '{folder}'");
        project.write(".cargo/config.toml", &format!("[source]\n{source}"));
        let mut command = project.command(&["run", "app", "--offline", "--", "app"]);
        Run::of(command.env("CARGO_HOME", project.path("cargo")))
    };
    vendor("first", 10, "").expect(10);
    assert!(!vendor("first", 10, "").expect(10).stderr.contains("built app"));
    vendor("second", 20, "").expect(20);
    vendor("second", 20, "'more'").expect(21);
}
