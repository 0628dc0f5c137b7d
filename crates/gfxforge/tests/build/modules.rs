//! Modulefiles, loaded by Debian's Lmod and Environment Modules.

use std::path::Path;
use std::process::Command;

use crate::project::{Project, Run};
use crate::view::scripted;

/// Each tool as a shell calls it, in the folder that `cargo xtask test --install-deps` unpacks them to.
const TOOLS: [&str; 2] =
    [r#""$TOOLS"/usr/share/lmod/lmod/libexec/lmod"#, r#"tclsh "$TOOLS"/usr/lib/modulecmd.tcl"#];
const ODD: &str = r#"[exec touch a] $env(HOME) {\" ") os.execute("touch b") --]]"#;

fn in_shell(project: &Project, tool: &str, script: &str) -> Run {
    let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools/modules");
    assert!(tools.exists(), "run `cargo xtask test --install-deps`");
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(format!("module() {{ eval \"$({tool} bash \"$@\")\"; }}\n{script}"));
    shell.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C.UTF-8").env("TOOLS", tools);
    Run::of(
        shell
            .env("HOME", project.path("home"))
            .env("LMOD_TERM_WIDTH", "500")
            .current_dir(&project.root),
    )
}

#[test]
fn both_tools_load_a_module_with_its_dependencies_and_unload_it() {
    let project = Project::named("my [pro]jé $x");
    scripted(&project, "base", "echo 'echo 42' >bin/base; chmod +x bin/base", "");
    let more = "[[dependency]]\nspec = 'base'\n[variants.fast]\ndefault = true";
    scripted(&project, "my-app", "echo base >bin/app; chmod +x bin/app", more);
    let recipe = project
        .read("recipes/my-app.toml")
        .replace("'A test package'", &format!("'''{ODD}\nmore'''"));
    project.write("recipes/my-app.toml", &recipe);
    // A script is not run in a store with such a path, but what it made can move there.
    for spec in ["my-app", "my-app~fast"] {
        project.run(&["build", spec, "--store=../plain"]).expect(0);
    }
    std::fs::rename(project.path("../plain"), project.path("store")).unwrap();
    let lines = project.run(&["modules", "../modules"]).expect(0).stdout;
    let (name, report) = (lines.trim().rsplit(' ').next().unwrap(), project.json(&["build"], 0));
    let other = project.json(&["modules", "../modules", "my-app~fast"], 0)["roots"][0].clone();
    let other = other.as_str().unwrap();
    assert_ne!(other, name);

    let prefix = crate::project::prefix(&report, "my-app").display();
    for tool in TOOLS {
        let script = format!(
            "{lines}app; echo \"$MY_APP_PREFIX\"; module whatis {name}\n\
             module load {other}; grep -o my-app <<<\"$LOADEDMODULES\"\n\
             module unload my-app; echo \"$PATH|$LOADEDMODULES|$BASE_PREFIX\""
        );
        let run = in_shell(&project, tool, &script);
        assert_eq!(
            run.stdout,
            format!("42\n{prefix}\nmy-app\n/usr/bin:/bin||\n"),
            "{tool}: {}",
            run.stderr
        );
        run.says(&[&format!("{ODD} more")]);
        assert!(!project.path("a").exists() && !project.path("b").exists());
    }

    project.append(&format!("../modules/{name}.lua"), "-- Mine.\n");
    project.run(&["modules", "../modules"]).expect(2).says(&[&format!("{name}.lua")]);
    assert!(project.read(&format!("../modules/{name}.lua")).ends_with("-- Mine.\n"));
}
