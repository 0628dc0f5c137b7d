//! The GitHub action and the GitLab component, each run as its engine would.

use std::process::Command;

use yaml_rust2::{Yaml, YamlLoader};

use crate::engines::{entries, list, parse, strings};
use crate::project::{Project, Run, commit_all};

pub(crate) const ACTION: &str = include_str!("../../../../action.yml");
pub(crate) const COMPONENT: &str = include_str!("../../../../templates/check.yml");
const SCRIPT: &str = include_str!("../../../../.ci/check.sh");

type Inputs<'a> = &'a [(&'a str, &'a str)];

/// A packager's files, beside a server with gfxforge's source and a `cargo` that compiles nothing.
fn packager() -> (Project, String) {
    let project = Project::new();
    project.quick_source("source", "any");
    for folder in ["out/a $(touch run) 'b'/lib", "out/plain/lib"] {
        std::fs::create_dir_all(project.path(folder)).unwrap();
        std::fs::copy(project.path("any.so"), project.path(folder).join("libany.so")).unwrap();
    }
    project.write("has it.txt", "any\n");
    project.write("lacks.txt", "sgemm\n");
    project.write("../server/gfxforge.git/.ci/check.sh", SCRIPT);
    crate::hosted::offer_gfxforge(&project);
    project.script("../image/cargo", r#"for root; do :; done; exec get-it "$root/bin""#);
    let commit = commit_all(&project.path("../server/gfxforge.git"));
    (project, commit)
}

/// Puts the value of each declared input in the place of `OPEN inputs.NAME CLOSE`.
fn fill(text: &Yaml, declared: &Yaml, given: Inputs, [open, close]: [&str; 2]) -> String {
    entries(declared).fold(text.as_str().unwrap().to_owned(), |text, (name, input)| {
        let value = given.iter().find(|each| each.0 == name).map(|each| each.1);
        let value = value.or(input["default"].as_str()).unwrap_or_default();
        text.replace(&format!("{open} inputs.{name} {close}"), value)
    })
}

fn shell(project: &Project, script: &str) -> Command {
    assert!(!script.contains("${{") && !script.contains("$[["), "an input would be run: {script}");
    let path = format!("{}:{}", project.path("../image").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", script]).current_dir(&project.root).env("PATH", path);
    command.env_remove("GITHUB_STEP_SUMMARY").env("TMPDIR", project.path(".."));
    command
}

fn action(project: &Project, _commit: &str, given: Inputs) -> Run {
    let action = parse(ACTION);
    let step = list(&action["runs"]["steps"]).iter().find(|it| !it["env"].is_badvalue()).unwrap();
    let mut command = shell(project, step["run"].as_str().unwrap());
    for (name, value) in entries(&step["env"]) {
        command.env(name, fill(value, &action["inputs"], given, ["${{", "}}"]));
    }
    command.env("GITHUB_ACTION_PATH", project.path("../server/gfxforge.git"));
    command.env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    Run::of(command.env("RUNNER_TEMP", project.path("..")))
}

fn component(project: &Project, commit: &str, given: Inputs) -> Run {
    let documents = YamlLoader::load_from_str(COMPONENT).unwrap();
    let (declared, job) = (&documents[0]["spec"]["inputs"], &documents[1]["$[[ inputs.name ]]"]);
    let given = [given, &[("project", "gfxforge")]].concat();
    let mut command = shell(project, &strings(&job["script"]).join("\n"));
    for (name, variable) in entries(&job["variables"]) {
        match variable.as_str() {
            Some(text) => command.env(name, text.replace("$[[ component.sha ]]", commit)),
            None => {
                assert_eq!(variable["expand"].as_bool(), Some(false));
                command.env(name, fill(&variable["value"], declared, &given, ["$[[", "]]"]))
            }
        };
    }
    Run::of(command.env("CI_SERVER_URL", project.path("../server")))
}

#[test]
fn both_give_the_verdict_and_keep_their_inputs_as_text() {
    for check in [action, component] {
        let (project, commit) = packager();
        let check = |given: Inputs| check(&project, &commit, given);
        let paths = ("paths", "out/a $(touch run) 'b'\r\n\n  out/pl*/lib/*.so\n");
        check(&[paths, ("require", "has it.txt")]).expect(0);
        assert!(project.read("gfxforge-report/report.json").contains("a $(touch run) 'b'"));
        check(&[paths, ("arguments", "--require 'has it.txt'")]).expect(0);
        check(&[paths, ("arguments", "--require lacks.txt")]).expect(1).says(&["sgemm"]);
        assert!(project.read("gfxforge-report/report.xml").contains("sgemm"));

        for (wrong, complaint) in [
            (("target", "gfx90a; touch run"), "--target"),
            (("arguments", "--waivers `touch${IFS}run`"), "cannot read `touch${IFS}run`"),
            (("arguments", "--exclude 'a"), "not closed"),
            (("command", "gc"), "verify or audit"),
            (("paths", "debs/*.deb"), "no file matches"),
            (("paths", " "), "is empty"),
        ] {
            check(&[wrong, paths]).expect(2).says(&[complaint]);
            assert!(!project.read("gfxforge-report/report.xml").contains("sgemm"));
        }
        assert!(!project.path("run").exists());
        assert_eq!(project.read("../installs").lines().count(), 1);

        let echo = project.script("echo", r#"printf '[%s]' "$@""#);
        let audit = [("command", "audit"), ("program", echo.to_str().unwrap()), ("assume", "rocm")];
        check(&[&audit[..], &[("paths", "out")]].concat())
            .says(&["[audit][--assume=rocm]", "[--][out]"]);
        check(&[&audit[..], &[("paths", "out/**/*.so")]].concat())
            .says(&["'b'/lib/libany.so][out/plain/lib/libany.so]"]);
    }
}
