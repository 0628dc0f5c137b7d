use std::process::Command;

use crate::action::{ACTION, COMPONENT};
use crate::project::{Project, git, succeed};
use crate::{thousand_cells, three_cells};

#[test]
#[ignore = "full tier: needs actionlint, check-jsonschema and shellcheck"]
fn the_pipelines_pass_each_engines_linter() {
    let settings = "[ci]\nrunner = ['self-hosted', 'linux']\ncontainer = 'debian:12'\ntimeout_minutes = 5\nsetup = ['true']";
    let linters = [
        ("github", &["actionlint"][..]),
        ("gitlab", &["check-jsonschema", "--builtin-schema", "vendor.gitlab-ci"]),
        ("slurm", &["shellcheck", "--severity=warning"]),
    ];
    let remote = "[ci]\ncache = ['s3://a/b', 'oci://ghcr.io/a/b']\ntrust_key = 'a.pub'\nenv = { A = '${{ b' }";
    let small = [settings, remote].map(|settings| (three_cells(settings), false));
    for (project, is_large) in small.into_iter().chain([(thousand_cells(), true)]) {
        for (engine, linter) in linters {
            let file =
                project.write("pipeline.yml", &project.run(&["ci", engine]).expect(0).stdout);
            // Starting shellcheck for each of a thousand like steps would show nothing new.
            let quicker = (engine == "github" && is_large).then_some("-shellcheck=");
            succeed(Command::new(linter[0]).args(&linter[1..]).args(quicker).arg(file));
        }
    }
}

#[test]
#[ignore = "full tier: needs actionlint and check-jsonschema"]
fn the_action_and_the_component_pass_each_engines_linter() {
    let project = Project::new();
    let check = |schema: &str, text: &str| {
        let mut command = Command::new("check-jsonschema");
        succeed(command.args(["--builtin-schema", schema]).arg(project.write("part.yml", text)));
    };
    check("vendor.github-actions", ACTION);
    COMPONENT.split("---\n").for_each(|document| check("vendor.gitlab-ci", document));

    project.write("action.yml", ACTION);
    let job =
        "{ runs-on: ubuntu-latest, steps: [{ uses: ./, with: { paths: a, target: gfx90a } }] }";
    project.write(".github/workflows/a.yml", &format!("on: push\njobs:\n  a: {job}\n"));
    git(&project.root, &["init", "--quiet"]);
    succeed(Command::new("actionlint").current_dir(&project.root));
}
