//! Whatever changes, a store that reuses and fetches what it can ends with what a fresh one builds.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::project::{Project, Run, contents, prefix, succeed, with_status};

/// Gives one kind of input one of a few values, so that earlier states come back.
type Change = (&'static str, fn(&Project, u8));

const CHANGES: [Change; 19] = [
    ("source", |p, v| drop(p.write("base/notes", &v.to_string()))),
    ("empty folder", |p, v| {
        let _ = fs::remove_dir_all(p.path("top/folders"));
        fs::create_dir_all(p.path(&format!("top/folders/{v}"))).unwrap();
    }),
    ("recipe", |p, v| p.quick_package("base", &base_recipe(p, v))),
    ("variant", |p, v| drop(p.write("spec", &format!("top ^base level={v}")))),
    ("patch", |p, v| {
        p.write("recipes/fix.patch", &format!("--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+{v}\n"));
    }),
    ("resource", |p, v| drop(p.write("extra/table", &v.to_string()))),
    ("variable", |p, v| drop(p.write("flavour", &format!("flavour {v}")))),
    ("compiler", |p, v| drop(p.script("bin/my-g++", &format!("exec g++ -DCOMPILER={v} \"$@\"")))),
    ("script", |p, v| drop(p.write("sys/generate.sh", &format!("echo {v} >generated")))),
    ("program", |p, v| drop(p.script("sys/program", &format!("echo {v}")))),
    ("header", |p, v| drop(p.write("sys/include/v.h", &format!("#define V {v}")))),
    ("header that hides it", |p, v| {
        let header = p.write("sys/first/v.h", "#define V 9");
        (v != 1).then(|| fs::remove_file(header).unwrap());
    }),
    ("static library", |p, v| {
        p.write("sys/lib/a.c", &format!("int fixed = {v};"));
        let archive = "cc -fPIC -c a.c && ar rcD libfixed.a a.o";
        succeed(Command::new("sh").args(["-c", archive]).current_dir(p.path("sys/lib")));
    }),
    ("module", |p, v| drop(p.write("sys/module.cmake", &format!("set(module {v})")))),
    ("listing", |p, v| {
        let _ = fs::remove_dir_all(p.path("sys/plugins"));
        p.write(&format!("sys/plugins/{v}"), "");
    }),
    ("link", |p, v| {
        p.write(&format!("sys/{v}/notes"), "");
        let _ = fs::remove_file(p.path("sys/current"));
        symlink(v.to_string(), p.path("sys/current")).unwrap();
    }),
    ("external", |p, v| drop(p.write("rocm/share/other/table", &v.to_string()))),
    ("prefix", |p, v| harm(p, "store", "share/notes", v)),
    ("cache", |p, v| harm(p, "cache", ".tar.zst", v)),
];

/// Changes the first byte of each file in `folder` whose name has this ending.
fn harm(project: &Project, folder: &str, ending: &str, value: u8) {
    let files = contents(&project.path(folder)).into_iter();
    for (name, mut bytes) in files.filter(|(name, _)| name.ends_with(ending)) {
        bytes[0] = b'a' + value;
        fs::write(project.path(folder).join(name), bytes).unwrap();
    }
}

fn base_recipe(project: &Project, define: u8) -> String {
    format!(
        "generate = [['sh', '{sys}/generate.sh'], ['cp', '{{prefix.rocm}}/share/other/table', 'external']]
        defines = {{ SYS = '{sys}', DEFINE = '{define}', LEVEL = '{{variant.level}}' }}
        [variants.level]\ndefault = '0'\nvalues = ['0', '1', '2']
        [[patch]]\nfile = 'fix.patch'
        [[resource]]\nname = 'extra'\npath = '../extra'\ndestination = 'extra'
        [[dependency]]\nspec = 'rocm'\ntypes = ['build']",
        sys = project.path("sys").display()
    )
}

const BASE: &str = r#"
include("${SYS}/module.cmake")
execute_process(COMMAND "${SYS}/program" OUTPUT_VARIABLE program)
file(GLOB plugins "${SYS}/plugins/*")
file(REAL_PATH "${SYS}/current" sdk)
file(WRITE "${CMAKE_SOURCE_DIR}/seen" "${module} ${program} ${plugins} ${sdk} ${DEFINE} ${LEVEL} $ENV{FLAVOUR}")
execute_process(
    COMMAND "$ENV{CXX}" -shared -fPIC -nostdlib code.cpp "-I${SYS}/first" "-I${SYS}/include" "-L${SYS}/lib" -lfixed -o libcode.so
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
"#;

fn stack() -> Project {
    let project = Project::new();
    let (compiler, rocm) = (project.path("bin/my-g++"), project.path("rocm"));
    let site = format!(
        "pass_env = ['FLAVOUR']\n[[toolchain]]\nname = 'mine'\ncompiler = '{}'
        [[external]]\nspec = 'rocm@1.0'\nprefix = '{}'\nbuildable = false",
        compiler.display(),
        rocm.display()
    );
    project.write("recipes/site.toml", &site);
    project.write("rocm/.info/version", "6.4.0");
    project.quick_package("rocm", "");
    project.write("base/steps.cmake", BASE);
    project.write(
        "base/code.cpp",
        "#include <v.h>\nextern int fixed;\nint all() { return fixed + V + 10 * COMPILER; }",
    );
    let copy = "generate = [['cp', '-R', '{prefix.base}/share', 'of-base'], ['sh', '-c', 'ls folders >listed']]";
    project.quick_package("top", &format!("{copy}\n[[dependency]]\nspec = 'base'"));
    CHANGES.iter().for_each(|(_, change)| change(&project, 0));
    project
}

/// The installed files, and how many packages were built for them.
fn build(project: &Project, more: &[&str]) -> ([BTreeMap<String, Vec<u8>>; 2], usize) {
    let mut command = project.command(&["build", "--format=json", &project.read("spec")]);
    let report =
        Run::of(command.args(more).env("FLAVOUR", project.read("flavour"))).expect(0).json();
    (
        ["base", "top"].map(|name| contents(prefix(&report, name))),
        with_status(&report, "built").len(),
    )
}

fn changes_every_kind(seed: u64, rounds: usize) {
    let (project, mut random) = (stack(), fastrand::Rng::with_seed(seed));
    let mut values = [0; CHANGES.len()];
    let mut kept = build(&project, &["--cache=cache"]).0;
    for round in 0..rounds {
        let mut order: Vec<usize> = (0..CHANGES.len()).collect();
        random.shuffle(&mut order);
        for at in order {
            let (kind, change) = CHANGES[at];
            values[at] = if values[at] == 1 { 2 * random.u8(0..2) } else { 1 };
            change(&project, values[at]);
            // A store with no history of its own has only the cache to be misled by.
            if kind == "cache" || random.u8(0..5) == 0 {
                fs::remove_dir_all(project.path("store")).unwrap();
            }
            let before = std::mem::replace(&mut kept, build(&project, &["--cache=cache"]).0);
            let (fresh, built) = build(&project, &["--store=fresh"]);
            fs::remove_dir_all(project.path("fresh")).unwrap();
            assert!(
                built == 2 && kept == fresh,
                "seed {seed}, round {round}: stale after a change of {kind}"
            );
            let is_idle = ["prefix", "cache"].contains(&kind)
                || kind == "header" && project.path("sys/first/v.h").exists();
            assert_eq!(kept == before, is_idle, "whether a change of {kind} shows");
        }
    }
    assert_eq!(build(&project, &[]).1, 0, "with no change, all is reused");
}

#[test]
fn what_is_reused_equals_a_fresh_build() {
    changes_every_kind(1, 1);
}

#[test]
#[ignore = "full tier: hundreds of builds"]
fn what_is_reused_equals_a_fresh_build_as_earlier_states_come_back() {
    changes_every_kind(2, 5);
}
