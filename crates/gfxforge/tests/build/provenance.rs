use std::fs;
use std::path::Path;
use std::process::Command;

use gfxforge_store::digest_file;
use serde_json::Value;

use crate::project::{Project, Run, commit_all, contents, items, prefix, succeed};

const PATCH: &str = "--- a/notes\n+++ b/notes\n@@ -1 +1 @@\n-old\n+new\n";

/// `top` is a patched download with a resource from git. It links `base`, which links an external,
/// and is built with `tool`. Both addresses hold secrets, and neither server is asked.
fn stack() -> (Project, Value) {
    let project = Project::new();
    project.quick_package("tool", "");
    project.quick_package("base", "[[dependency]]\nspec = 'vendor_lib'");
    project.quick_package("vendor_lib", "");
    project.write("opt/share/notes", "");
    let external = format!("spec = 'vendor_lib@1.0'\nprefix = '{}'", project.path("opt").display());
    project.write("recipes/site.toml", &format!("format = 1\n[[external]]\n{external}\n"));

    project.quick_source("top-1.0", "top");
    project.write("top-1.0/notes", "old\n");
    project.write("recipes/fix me.patch", PATCH);
    succeed(Command::new("tar").current_dir(&project.root).args(["czf", "top.tgz", "top-1.0"]));
    project.write("tables/table", "1");
    let commit = commit_all(&project.path("tables"));
    let sha256 = digest_file(&project.path("top.tgz")).unwrap();
    project.recipe_from(
        "top",
        &format!("url = 'https://me:hunter2@example.org/top.tgz'\nsha256 = '{sha256}'"),
        "cmake",
        &format!(
            "[[dependency]]\nspec = 'base'\n[[dependency]]\nspec = 'tool'\ntypes = ['build']\n\
             [[patch]]\nfile = 'fix me.patch'\n\
             [[resource]]\nname = 'tables'\ngit = 'https://hunter3@example.org/tables.git'\ncommit = '{commit}'"
        ),
    );
    for (name, about) in [
        ("top", "license = 'mit OR Apache-2.0'\nhomepage = 'https://example.org/top'"),
        ("base", "license = 'Ask us first'\nhomepage = 'https://example.org/?key=hunter4'"),
    ] {
        let file = format!("recipes/{name}.toml");
        project.write(&file, &format!("{about}\n{}", project.read(&file)));
    }

    project.run(&["build", "tool"]).expect(0);
    fs::create_dir_all(project.path("store/downloads")).unwrap();
    fs::copy(project.path("top.tgz"), project.path("store/downloads").join(sha256)).unwrap();
    let mut build = project.command(&["build", "top", "--format=json"]);
    let mirror = format!("url.{}.insteadOf", project.path("tables").display());
    build.envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", &mirror)]);
    build.env("GIT_CONFIG_VALUE_0", "https://hunter3@example.org/tables.git");
    let report = Run::of(build.env("GIT_ALLOW_PROTOCOL", "file")).expect(0).json();
    (project, report)
}

fn of_release_0_1() -> Project {
    let project = Project::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/release-0.1/.");
    succeed(Command::new("cp").arg("-R").arg(samples).arg(&project.root));
    project
}

fn named<'a>(document: &'a Value, name: &str) -> &'a Value {
    items(&document["packages"]).iter().find(|each| each["name"] == name).expect(name)
}

/// Expects each relationship, written with the packages' names.
#[track_caller]
fn assert_relates(document: &Value, expected: &[&str]) {
    let name = |id: &Value| {
        let package = items(&document["packages"]).iter().find(|each| each["SPDXID"] == *id);
        package.map_or("document", |package| package["name"].as_str().unwrap())
    };
    let all = Vec::from_iter(items(&document["relationships"]).iter().map(|each| {
        let (from, to) = (name(&each["spdxElementId"]), name(&each["relatedSpdxElement"]));
        format!("{from} {} {to}", each["relationshipType"].as_str().unwrap())
    }));
    assert!(expected.iter().all(|line| all.iter().any(|each| each == line)), "{all:#?}");
}

#[test]
fn a_prefix_is_described_with_all_that_went_into_it_and_no_secret() {
    let (project, report) = stack();
    let top = prefix(&report, "top");
    // The recipes are not needed, and may have changed since.
    let patch = digest_file(&project.path("recipes/fix me.patch")).unwrap();
    fs::remove_dir_all(project.path("recipes")).unwrap();
    let run = project.run(&["spdx", "top"]).expect(0);
    assert_eq!(run.stdout, project.run(&["spdx", top.to_str().unwrap()]).expect(0).stdout);
    let records = [top, prefix(&report, "base")].map(|each| contents(&each.join(".gfxforge")));
    let records = records.iter().map(|files| String::from_utf8_lossy(&files["record.json"]));
    assert!(records.chain([(&run.stdout).into()]).all(|text| !text.contains("hunter")));

    let document = run.json();
    assert_relates(
        &document,
        &[
            "document DESCRIBES top",
            "top GENERATED_FROM top source",
            "top GENERATED_FROM top resource tables",
            "fix me.patch PATCH_APPLIED top",
            "cmake BUILD_TOOL_OF top",
            "tool BUILD_DEPENDENCY_OF top",
            "top DEPENDS_ON base",
            "base GENERATED_FROM base source",
            "base DEPENDS_ON vendor_lib",
        ],
    );
    let checksum = |name| &named(&document, name)["checksums"][0]["checksumValue"];
    assert_eq!(*checksum("top source"), digest_file(&project.path("top.tgz")).unwrap());
    assert_eq!(*checksum("fix me.patch"), patch);
    let commit = named(&document, "top resource tables")["versionInfo"].as_str().unwrap();
    let repository = format!("git+https://example.org/tables.git@{commit}");
    for (name, key, value) in [
        ("top source", "downloadLocation", "https://example.org/top.tgz"),
        ("top resource tables", "downloadLocation", &repository),
        ("top", "licenseDeclared", "MIT OR Apache-2.0"),
        ("top", "homepage", "https://example.org/top"),
        ("vendor_lib", "versionInfo", "1.0"),
    ] {
        assert_eq!(named(&document, name)[key], value);
    }
    assert_eq!(document["hasExtractedLicensingInfos"][0]["extractedText"], "Ask us first");
}

#[test]
fn a_prefix_of_release_0_1_is_described() {
    let project = of_release_0_1();
    let document = project.json(&["spdx", "/be94daf"], 0);
    let base = ["base GENERATED_FROM base resource extra", "fix.patch PATCH_APPLIED base"];
    assert_relates(
        &document,
        &[&["top DEPENDS_ON base", "own BUILD_TOOL_OF top"], &base[..]].concat(),
    );
    assert_eq!(document["creationInfo"]["created"], "2026-12-29T21:26:01Z");
}

#[test]
fn targets_and_crates_are_listed_and_a_toolchains_settings_are_not() {
    let project = of_release_0_1();
    let record = project.read("store/top-be94daff1d687d862dc792068dd75c60/.gfxforge/record.json");
    let more = format!(
        r#"3bf30b8892b3f620 -DKEY=hunter2 TOKEN=hunter3", "variant amdgpu_target": "gfx90a:xnack+;gfx1030",
        "variant cuda_arch": "90a", "crate libc 0.2.1": "{}", "resource one": "me:hunter4@host with sha256 00",
        "resolved crate own 1.0.0": "git+https://me:hunter5@example.org/own?rev=1#abc123"#,
        "ab".repeat(32)
    );
    project.write("copy/.gfxforge/record.json", &record.replace("3bf30b8892b3f620", &more));
    let run =
        project.run(&["spdx", "copy"]).expect(0).says(&["pkg:cargo/libc@0.2.1", "commit abc123"]);
    assert!(!run.stdout.contains("hunter"));
    let document = run.json();
    let references = items(&named(&document, "top")["externalRefs"]).iter();
    let targets = references.filter(|each| each["referenceType"] == "target");
    let targets = Vec::from_iter(targets.map(|each| &each["referenceLocator"]));
    assert_eq!(targets, ["gfx90a:xnack+", "gfx1030", "sm_90a"]);
    assert_relates(&document, &["top DEPENDS_ON base", "top DEPENDS_ON libc"]);
}

#[test]
fn what_cannot_be_described_truly_is_refused() {
    let project = of_release_0_1();
    project.run(&["spdx", "top"]).expect(2).says(&["several builds", "/be94daf", "/fb99de4"]);
    project.run(&["spdx", "other"]).expect(2).says(&["no whole build"]);
    project.run(&["spdx", "./top"]).expect(2).says(&["not a prefix"]);
    project.append("store/base-0488596e7abc96185014dd24dd4c794a/share/notes", "more");
    project.run(&["spdx", "/be94daf"]).expect(2).says(&["share/notes was changed"]);
}

#[test]
#[ignore = "full tier: needs spdx-tools"]
fn the_documents_pass_spdxs_own_validator() {
    let validate = |project: &Project, text: &str| {
        Run::of(Command::new("pyspdxtools").arg("-i").arg(project.write("a.spdx.json", text)))
    };
    for (project, build) in [(stack().0, "top"), (of_release_0_1(), "/be94daf")] {
        let text = project.run(&["spdx", build]).expect(0).stdout;
        validate(&project, &text).expect(0);
        validate(&project, &text.replacen("\"SPDXRef-top-", "\"SPDXRef-other-", 1)).expect(1);
    }
}
