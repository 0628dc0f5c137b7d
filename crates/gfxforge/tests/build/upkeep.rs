//! `find`, `gc`, `explain` and `run`.

use std::fs;

use crate::project::{Project, items, package, prefix};

fn two_packages() -> Project {
    let project = Project::new();
    project.quick_package("base", "[variants.fast]\ndefault = true");
    project.quick_package("top", "[[dependency]]\nspec = 'base'");
    project
}

#[test]
fn find_matches_specs_and_a_hash_names_a_build() {
    let project = two_packages();
    project.json(&["build"], 0);
    let slow = project.json(&["build", "top ^base~fast"], 0);
    let hash = |name: &str| package(&slow, name)["hash"].as_str().unwrap();
    let found = |spec: &str| {
        let report = project.json(&["find", spec], 0);
        items(&report["packages"])
            .iter()
            .map(|each| each["hash"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(found("top").len(), 2);
    assert_eq!(found("top ^base~fast"), [hash("top")]);
    assert_eq!(found(&format!("/{}", &hash("base")[..6])), [hash("base")]);
    project.run(&["find", "top@2"]).expect(1);

    let by_hash = format!("top ^/{}", &hash("base")[..6]);
    assert_eq!(package(&project.json(&["build", &by_hash], 0), "top")["hash"], hash("top"));
    let by_root_hash = format!("/{}", &hash("top")[..6]);
    assert_eq!(package(&project.json(&["build", &by_root_hash], 0), "top")["hash"], hash("top"));
    project.write("base/notes", "");
    project.run(&["build", &by_hash]).expect(2).says(&["other inputs"]);
    project.run(&["build", "/zzzzz"]).expect(2).says(&["no build in the store"]);
}

#[test]
fn gc_removes_what_an_edit_superseded_and_explain_says_what_that_was() {
    let project = two_packages();
    let old = project.json(&["build"], 0);
    project.write("top/notes", "");
    let new = project.json(&["build"], 0);
    project.run(&["explain"]).expect(0).says(&["was built because", "source notes is new"]);

    assert_eq!(package(&new, "base")["seconds"].to_string(), "0.0");

    project.run(&["gc", "--dry-run"]).expect(0);
    assert!(prefix(&old, "top").exists());
    project.run(&["gc"]).expect(0);
    assert!(!prefix(&old, "top").exists() && prefix(&new, "top").exists());
    assert_eq!(project.prefixes(), ["base", "top"]);
    project.run(&["gc", "--all"]).expect(0);
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn explain_compares_with_the_build_on_the_same_dependencies() {
    let project = two_packages();
    project.json(&["build"], 0);
    let slow = project.json(&["build", "top ^base~fast"], 0);
    // Two builds within one second would tie.
    let record = prefix(&slow, "top").join(".gfxforge/record.json");
    let mut later: serde_json::Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
    later["built"] = (later["built"].as_u64().unwrap() + 60).into();
    fs::write(record, later.to_string()).unwrap();

    project.write("top/notes", "");
    let run = project.run(&["explain"]).expect(0).says(&["source notes is new"]);
    assert!(!run.stdout.contains("dependency base"), "{}", run.stdout);
}

#[test]
fn run_builds_then_gives_the_commands_own_output_and_status() {
    let project = two_packages();
    project.script("base/greet", "echo \"$1\"; ls \"$TOP_PREFIX/lib\"; exit 7");
    project.write("base/steps.cmake", "install(PROGRAMS greet DESTINATION bin)");
    let run = project.run(&["run", "top", "--", "greet", "--format $HOME"]).expect(7);
    assert_eq!(run.stdout, "--format $HOME\nlibtop.so\n");
    project.run(&["run", "top", "--", "no-such-program"]).expect(2).says(&["no-such-program"]);
    project.write("top/steps.cmake", "message(FATAL_ERROR broken)");
    assert_eq!(project.run(&["run", "top", "--", "greet"]).expect(1).stdout, "");
    let report = project.run(&["run", "--format=json", "top", "--", "greet"]).expect(1).json();
    assert!(report["error"].as_str().unwrap().contains("broken"));
}

#[test]
fn a_command_under_run_can_link_to_the_prefixes() {
    let project = Project::new();
    project.c_package("base", "int answer(void) { return 7; }", None, "");
    project.write("main.c", "int answer(void); int main(void) { return answer(); }");
    project.run(&["run", "base", "--", "sh", "-c", "cc main.c -lbase && ./a.out"]).expect(7);
}
