//! Each kind of input rebuilds exactly the packages that it affects.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::project::{Project, Run, prefix, with_status};

const ALL: [&str; 4] = ["aside", "base", "middle", "top"];
const FROM_MIDDLE: [&str; 2] = ["middle", "top"];
const NONE: [&str; 0] = [];

/// `top` needs `middle` and `aside`; `middle` needs `base`. All are built.
fn built_stack() -> Project {
    let project = Project::new();
    project.quick_package("base", "");
    project.quick_package("aside", "");
    project
        .quick_package("middle", "[variants.fast]\ndefault = true\n[[dependency]]\nspec = 'base'");
    project.quick_package("top", "[[dependency]]\nspec = 'middle'\n[[dependency]]\nspec = 'aside'");
    assert_eq!(rebuilt(&project, &[]), ALL);
    project
}

#[track_caller]
fn rebuilt(project: &Project, more: &[&str]) -> Vec<String> {
    with_status(&project.json(&[&["build", "top"], more].concat(), 0), "built")
}

#[test]
fn sources() {
    let project = built_stack();
    let file = project.write("middle/notes", "one");
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "a new file");

    let time = file.metadata().unwrap().modified().unwrap();
    project.write("middle/notes", "two");
    fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    project
        .run(&["explain", "top"])
        .expect(0)
        .says(&["source notes changed", "dependency middle changed"]);
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "other content, with the same size and time");

    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "the executable bit");

    symlink(project.write("elsewhere", "one"), project.path("middle/link")).unwrap();
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "a link");
    project.write("elsewhere", "two");
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "what a link leads to");

    project.write("middle/notes", "two");
    project.write("middle/.git/HEAD", "");
    project.write("middle/build/CMakeCache.txt", "");
    assert_eq!(rebuilt(&project, &[]), NONE, "a new time, version control and a build folder");
}

#[test]
fn recipes_variants_patches_and_resources() {
    let project = built_stack();
    assert_eq!(rebuilt(&project, &["^middle~fast"]), FROM_MIDDLE, "a variant");
    assert_eq!(rebuilt(&project, &[]), NONE, "the first variant again");

    project.append("recipes/aside.toml", "[build.defines]\nFLAVOUR = 'mild'\n");
    assert_eq!(rebuilt(&project, &[]), ["aside", "top"], "a recipe");
    let retyped = project.read("recipes/aside.toml").replace('\n', "  # note\r\n\r\n");
    let retyped = retyped.replace("'mild'", "\"mild\"").replace("A test", "Another");
    project.write("recipes/aside.toml", &(retyped + "[[version]]\nnumber = '0.9'\npath = 'old'\n"));
    assert_eq!(rebuilt(&project, &[]), NONE, "a recipe's layout, words and other versions");

    let patch = |line: &str| {
        project.write(
            "recipes/fix.patch",
            &format!("--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+{line}\n"),
        )
    };
    patch("one");
    project.write("extra/table", "one");
    let additions = "[[patch]]\nfile = 'fix.patch'\n[[resource]]\nname = 'extra'\npath = '../extra'\ndestination = 'extra'\n";
    project.append("recipes/middle.toml", additions);
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE);
    patch("two");
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "a patch");
    project.write("extra/table", "two");
    assert_eq!(rebuilt(&project, &[]), FROM_MIDDLE, "a resource");
}

#[test]
fn toolchains() {
    let project = built_stack();
    project.watched_compiler();
    assert_eq!(rebuilt(&project, &[]), ALL, "another compiler");
    project.script("bin/watched", "exec g++ -O1 \"$@\"");
    assert_eq!(rebuilt(&project, &[]), ALL, "other bytes under the same path and version");
    project.append("recipes/site.toml", "flags = ['-DX']\n");
    assert_eq!(rebuilt(&project, &[]), ALL, "its flags");
    assert_eq!(rebuilt(&project, &["%gcc"]), NONE, "the first compiler again");
}

#[test]
fn targets() {
    let project = built_stack();
    project.append("recipes/middle.toml", "[variants.amdgpu_target]\nauto = ['gfx90a']\n");
    // These packages have no device code, so only the statuses matter here.
    let rebuilt = |more: &[&str]| {
        with_status(
            &project.run(&[&["build", "top", "--format=json"], more].concat()).json(),
            "built",
        )
    };
    assert_eq!(rebuilt(&[]), FROM_MIDDLE);
    assert_eq!(rebuilt(&["--target", "GFX90A"]), NONE, "`auto` is resolved before hashing");
    assert_eq!(rebuilt(&["--target", "gfx908;gfx90a"]), FROM_MIDDLE);
    assert_eq!(rebuilt(&["--target", "gfx90a", "--target", "gfx908"]), NONE, "their order");

    project.write("topology/nodes/0/properties", "cpu_cores_count 64\ngfx_target_version 0\n");
    project.write("topology/nodes/1/properties", "simd_count 416\ngfx_target_version 90010\n");
    project.write("topology/nodes/2/properties", "gfx_target_version 90008\n");
    project.run(&["build", "top"]).says(&["gfx908,gfx90a: the GPUs in this machine"]);
    project.write("topology/nodes/2/properties", "gfx_target_version 100300\n");
    assert_eq!(rebuilt(&[]), FROM_MIDDLE, "another GPU");
}

#[test]
fn only_the_environment_that_is_passed_through() {
    let project = Project::new();
    project.quick_package("top", "");
    project.write("top/steps.cmake", "file(WRITE ${CMAKE_SOURCE_DIR}/seen \"<$ENV{FLAVOUR}>\")");
    let build = |flavour: &str| {
        let report = Run::of(project.command(&["build", "--format=json"]).env("FLAVOUR", flavour))
            .expect(0)
            .json();
        (
            with_status(&report, "built").len(),
            fs::read_to_string(prefix(&report, "top").join("share/seen")).unwrap(),
        )
    };
    assert_eq!(build("mild"), (1, "<>".into()));
    assert_eq!(build("hot"), (0, "<>".into()));
    project.write("recipes/site.toml", "format = 1\npass_env = ['FLAVOUR']\n");
    assert_eq!(build("mild"), (1, "<mild>".into()));
    assert_eq!(build("hot"), (1, "<hot>".into()));
}

#[test]
fn build_dependencies_and_generators() {
    let project = built_stack();
    let generator = project.script("bin/generator", "true");
    project.quick_package("tool", "");
    let build = format!(
        "generate = [['{}']]\n[[dependency]]\nspec = 'tool'\ntypes = ['build']",
        generator.display()
    );
    project.quick_package("aside", &build);
    assert_eq!(rebuilt(&project, &[]), ["aside", "tool", "top"]);
    project.write("tool/notes", "");
    assert_eq!(rebuilt(&project, &[]), ["aside", "tool", "top"], "a build dependency");
    project.script("bin/generator", "exit 0");
    assert_eq!(rebuilt(&project, &[]), ["aside", "top"], "a generating program");
}

#[test]
fn what_the_chosen_version_says_about_its_source() {
    let project = Project::new();
    project.write("top/one/notes", "");
    project.write("top/two/notes", "");
    let git = format!("git = 'nowhere'\ncommit = '{}'", "0".repeat(40));
    let url = |name: &str| format!("url = 'file:///{name}'\nsha256 = '{}'", "0".repeat(64));
    let hash = |source: &str| {
        project.recipe_from("top", source, "cmake", "");
        project.json(&["explain"], 0)["packages"][0]["hash"].clone()
    };
    assert_ne!(hash("path = '../top'\nsubdir = 'one'"), hash("path = '../top'\nsubdir = 'two'"));
    assert_ne!(hash(&git), hash(&format!("{git}\nsubmodules = true")));
    assert_ne!(hash(&url("a.h")), hash(&url("b.h")));
    assert_eq!(hash(&url("a.h")), hash(&url("mirror/a.h")));
}

#[test]
fn the_c_compiler_and_the_files_that_flags_name() {
    let project = Project::new();
    project.c_package("top", "#ifndef MINE\n#error\n#endif\nint one(void) { return 1; }", None, "");
    project.script("bin/my-g++", "exec g++ \"$@\"");
    project.script("bin/my-gcc", "exec gcc -DMINE \"$@\"");
    let header = project.write("first.h", "");
    let site = "[[toolchain]]\nname = 'mine'\ncompiler = 'my-g++'\nflags = ['-include', 'HEADER']";
    project.write("recipes/site.toml", &site.replace("HEADER", header.to_str().unwrap()));
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let run = |command: &str| Run::of(project.command(&[command]).env("PATH", &path)).expect(0);
    run("build");
    run("explain").says(&["is up to date"]);
    project.write("first.h", "#define FIRST");
    run("explain").says(&["toolchain changed"]);
    project.write("first.h", "");
    project.script("bin/my-gcc", "exec gcc -DMINE -O1 \"$@\"");
    run("explain").says(&["toolchain changed"]);
}
