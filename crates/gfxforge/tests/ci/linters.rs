use std::process::Command;

use crate::project::succeed;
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
    for (project, is_large) in [(three_cells(settings), false), (thousand_cells(), true)] {
        for (engine, linter) in linters {
            let file =
                project.write("pipeline.yml", &project.run(&["ci", engine]).expect(0).stdout);
            // Starting shellcheck for each of a thousand like steps would show nothing new.
            let quicker = (engine == "github" && is_large).then_some("-shellcheck=");
            succeed(Command::new(linter[0]).args(&linter[1..]).args(quicker).arg(file));
        }
    }
}
