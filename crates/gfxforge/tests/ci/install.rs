//! Where a pipeline gets its gfxforge when the matrix file does not say.

use std::fs;
use std::process::Command;

use crate::engines::Engine;
use crate::hosted::{ENGINES, offer_gfxforge};
use crate::project::{Project, Run, commit_all, git, succeed};

/// One cell that needs no compiler, and runners whose `cargo` only notes what it is asked.
fn project() -> Project {
    let project = Project::new();
    project.quick_package("app", "");
    project.write("recipes/matrix.toml", "format = 1\n[[cell]]\nspec = 'app'\n");
    offer_gfxforge(&project);
    project.script("../image/cargo", r#"exec get-it "$4/bin" "$@""#);
    project
}

/// Prints a pipeline with a gfxforge that lies at `place`.
fn print(project: &Project, place: &str, engine: &str) -> Run {
    let (built, program) = (env!("CARGO_BIN_EXE_gfxforge"), project.path(place));
    if !program.exists() {
        fs::create_dir_all(program.parent().unwrap()).unwrap();
        // Another process copies it, as a file that a thread here has open for writing cannot run.
        succeed(Command::new("cp").arg(built).arg(&program));
    }
    let mut command = Command::new(program);
    command.args(["ci", engine]).current_dir(&project.root).env_remove("GFXFORGE_CACHE");
    Run::of(&mut command).expect(0)
}

fn all_pass(engine: &Engine) -> bool {
    engine.passed.len() == 3 && engine.passed.values().all(|passed| *passed)
}

#[test]
fn one_that_cargo_installed_from_git_is_built_once_from_the_same_commit() {
    let project = project();
    let source = "git+https://me:hunter2@example.org/gfxforge?branch=main#0123abcd";
    project.write("../home/.crates.toml", &format!("[v1]\n\"gfxforge 0.1.0 ({source})\" = []\n"));
    for (name, run) in ENGINES {
        project.write("../installs", "");
        let printed = print(&project, "../home/bin/gfxforge", name);
        assert_eq!(printed.stderr, "");
        let mut engine = Engine::new(&project);
        for _ in 0..2 {
            run(&mut engine, &printed.stdout);
            assert!(all_pass(&engine));
        }
        let asked =
            "install --locked --root gfxforge-ci --git https://example.org/gfxforge --rev=0123abcd";
        assert_eq!(project.read("../installs"), format!("gfxforge-ci/bin {asked} gfxforge\n"));
    }
    project.append("recipes/matrix.toml", "[ci]\nversion = '7.1'\ncontainer = 'no-cargo'");
    print(&project, "../home/bin/gfxforge", "gitlab").says(&["--tag=v7.1", "-bookworm"]);
}

#[test]
fn one_from_a_clone_comes_from_its_server_or_from_the_projects_own_copy() {
    let project = project();
    let (clone, program) = (project.path("tool"), "tool/target/debug/gfxforge");
    project.write("tool/crates/gfxforge/Cargo.toml", "");
    project.write("tool/Cargo.toml", "");
    let commit = commit_all(&clone);
    git(&clone, &["remote", "add", "origin", "git@example.org:group/gfxforge.git"]);
    assert!(!print(&project, program, "github").stdout.contains("example.org"), "it is not pushed");
    git(&clone, &["update-ref", "refs/remotes/origin/main", "HEAD"]);
    let pin = format!("--git https://example.org/group/gfxforge.git --rev={commit}");
    print(&project, program, "github").says(&[&pin]);

    commit_all(&project.root);
    let pipeline = print(&project, program, "github").stdout;
    fs::remove_dir_all(clone.join("target")).unwrap();
    let mut engine = Engine::new(&project);
    engine.github(&pipeline);
    assert!(all_pass(&engine));
    assert!(project.read("../installs").ends_with("--path ./tool/crates/gfxforge\n"));
}

#[test]
fn one_from_a_tarball_is_taken_from_the_checkout_or_the_runner() {
    let project = project();
    for (name, run) in ENGINES {
        let printed = print(&project, "../opt/gfxforge", name).says(&["set `install`"]).stdout;
        let mut engine = Engine::new(&project);
        for place in [".ci/bin/gfxforge", "../image/gfxforge"] {
            fs::create_dir_all(project.path(place).parent().unwrap()).unwrap();
            fs::rename(project.path("../built"), project.path(place)).unwrap();
            run(&mut engine, &printed);
            assert!(all_pass(&engine), "{place}");
            fs::rename(project.path(place), project.path("../built")).unwrap();
        }
        let other_version = project.script("../image/gfxforge", "echo gfxforge 0.0.1");
        run(&mut engine, &printed);
        assert!(engine.passed.values().all(|passed| !passed));
        fs::remove_file(other_version).unwrap();
    }
    assert_eq!(project.read("../installs"), "");
}
