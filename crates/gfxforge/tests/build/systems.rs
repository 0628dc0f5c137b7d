//! Builds by argument lists, Make, Autotools and Meson, and the placeholders that they need.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::project::{
    Project, Run, commit_all, contents, findings, items, prefix, succeed, with_status,
};

const KERNEL: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void scale(float* x) { *x *= 2; }
"#;
const TARGETS: &str = "[variants.amdgpu_target]\nauto = ['gfx906']";
const ON_BASE: &str = "[[dependency]]\nspec = 'base'";
const USES_BASE: &str =
    "#include <base.h>\n#include <stdio.h>\nint main(void) { printf(\"%d\", base() + EXTRA); }\n";

fn device_code(report: &Value) -> Vec<&str> {
    let code =
        items(&report["cells"][0]["files"]).iter().flat_map(|file| items(&file["device_code"]));
    code.map(|code| code["target"].as_str().unwrap()).collect()
}

/// A package that holds only files, made by these commands.
fn files_package(project: &Project, build: &str) {
    project.write("notes/note", "text");
    project.recipe("notes", "commands", build);
    project.write(
        "recipes/notes.toml",
        &format!("contains = 'files'\n{}", project.read("recipes/notes.toml")),
    );
}

/// A library `base`, and the source of a program `app` that prints 40 plus its macro `EXTRA`.
fn base_and_app() -> Project {
    let project = Project::plain();
    project.write("base/base.c", "int base(void) { return 40; }");
    project.write("base/base.h", "int base(void);");
    project.write(
        "base/Makefile",
        "DESTDIR =\nPREFIX = /usr/local\nlibbase.so: base.c\n\t$(CC) $(CFLAGS) -shared -fPIC $< -o $@\n\
         install:\n\tinstall -D libbase.so $(DESTDIR)$(PREFIX)/lib/libbase.so\n\
         \tinstall -D base.h $(DESTDIR)$(PREFIX)/include/base.h\n",
    );
    project.recipe("base", "make", "");
    project.write("app/app.c", USES_BASE);
    project
}

/// Builds `app`, and runs it from a store that was moved.
#[track_caller]
fn output_of_app(project: &Project) -> String {
    let report = project.json(&["build", "app"], 0);
    let (app, store) = (prefix(&report, "app"), project.path("store"));
    let record = fs::read(app.join(".gfxforge/record.json")).unwrap();
    assert!(items(&serde_json::from_slice::<Value>(&record).unwrap()["unmovable"]).is_empty());
    fs::rename(&store, project.path("moved")).unwrap();
    let program = project.path("moved").join(app.file_name().unwrap()).join("bin/app");
    let output = succeed(&mut Command::new(program));
    fs::rename(project.path("moved"), store).unwrap();
    output
}

#[test]
fn placeholders_are_filled_in_and_the_job_count_is_no_input() {
    let project = Project::plain();
    files_package(
        &project,
        r#"commands = [
            ['mkdir', '{destdir}{prefix}/share'],
            ['sh', '-c', 'printf "<%s>" "$@" >"$DESTDIR$0/share/said"', '{prefix}', '{jobs}', '{gpu.flags}',
             'A={gpu.flags}', '{variant.kinds:,}', '{variant.kinds: }', '{variant.kinds::}', '{variant.kinds:}',
             '{variant.kinds}', '{variant.fast:,}', '$(touch x); *'],
        ]
        [variants]
        kinds.default = ['a', 'b']
        fast.default = true
        amdgpu_target.auto = ['gfx906']"#,
    );
    let build = |jobs| project.json(&["build", "-j", jobs, "--target=gfx1030,gfx90a:xnack-"], 0);
    let said = fs::read_to_string(prefix(&build("3"), "notes").join("share/said")).unwrap();
    let [one, other] = ["--offload-arch=gfx1030", "--offload-arch=gfx90a:xnack-"];
    assert_eq!(
        said,
        format!("<3><{one}><{other}><A={one} {other}><a,b><a b><a:b><ab><a;b><ON><$(touch x); *>")
    );
    assert_eq!(with_status(&build("2"), "reused"), ["notes"]);
}

#[test]
fn commands_that_fail_or_miss_the_prefix_leave_none() {
    let project = Project::plain();
    for (commands, message) in [
        ("[['false'], ['cp', 'note', '{destdir}{prefix}']]", "false exited with status 1"),
        ("[['no-such-tool']]", "the recipe runs `no-such-tool`"),
        ("[['true']]", "installed nothing"),
        ("[['install', '-D', 'note', '{prefix}/note'], ['true']]", "past DESTDIR"),
        ("[['install', '-D', 'note', '{destdir}/usr/note']]", "/usr/note"),
    ] {
        files_package(&project, &format!("commands = {commands}"));
        project.run(&["build"]).expect(1).says(&[message]);
        assert!(project.prefixes().is_empty(), "{commands}");
    }
    for (build, message) in
        [("", "needs `commands`"), ("commands = ['make install']", "a command is a list")]
    {
        files_package(&project, build);
        project.run(&["build"]).expect(2).says(&[message]);
    }
}

#[test]
fn the_programs_of_commands_are_inputs_and_the_users_variables_are_not() {
    let project = Project::plain();
    let helper = project.script("tools/helper", "echo one");
    let tool = |more| {
        project.script("tools/tool", &format!("'{}' >\"$1/made\"; {more}", helper.display()))
    };
    tool("");
    files_package(&project, "commands = [['tool', '{destdir}{prefix}']]");
    let build = || {
        let mut command = project.command(&["build", "--format=json"]);
        let path =
            format!("{}:{}", project.path("tools").display(), std::env::var("PATH").unwrap());
        let report = Run::of(command.env("PATH", path).env("FC", "mine")).expect(0).json();
        let made = prefix(&report, "notes").join("made");
        (fs::read_to_string(&made).unwrap(), made)
    };
    let (text, first) = build();
    assert_eq!(text, "one\n");
    project.script("tools/helper", "echo two $FC");
    assert_eq!(build(), ("two\n".to_owned(), first.clone()));
    tool("true");
    assert_ne!(build().1, first);
}

#[test]
fn make_finds_its_dependencies_and_needs_no_install_rule() {
    let project = base_and_app();
    project.write("app/Makefile", "app: app.c\n\tcc -DEXTRA=$(EXTRA) app.c -lbase -o app\n");
    project.recipe("app", "make", &format!("defines.EXTRA = 2\n{ON_BASE}"));
    project.run(&["build"]).expect(1).says(&["no `install` rule", "[install]"]);
    project.append("recipes/app.toml", "[install]\nfiles = [{ from = 'app', to = 'bin/app' }]");
    assert_eq!(output_of_app(&project), "42");
}

#[test]
fn make_is_not_run_where_an_unquoted_path_would_be_another() {
    let project = Project::new();
    let beside = project.write("../my/keep", "");
    project.write("app/Makefile", "all:\n\trm -rf $(PREFIX)\n");
    for (system, build) in [("make", ""), ("commands", "commands = [['make', 'PREFIX={prefix}']]")]
    {
        project.recipe("app", system, build);
        let run = project.run(&["build"]);
        assert!(beside.exists(), "{system}");
        run.expect(1).says(&["the store's path has ' '"]);
    }
}

#[test]
fn a_makefile_may_install_a_bundled_project_into_its_own_folder() {
    let project = Project::plain();
    project.write(
        "app/bundled/Makefile",
        "install:\n\tinstall -D Makefile $(DESTDIR)$(prefix)/made\n",
    );
    project.write(
        "app/Makefile",
        "app: deps/made\n\techo 'int main(void) {}' | cc -xc - -o app\n\
         deps/made:\n\t$(MAKE) -C bundled install prefix=$(CURDIR)/deps\n\ttest -f $@\n\
         install: app\n\tinstall -D app $(DESTDIR)$(prefix)/bin/app\n",
    );
    project.recipe("app", "make", "");
    assert!(prefix(&project.json(&["build"], 0), "app").join("bin/app").exists());
}

#[test]
fn builds_with_two_fortran_compilers_have_two_names_and_share_one_cache() {
    let project = Project::plain();
    let compiler = project.script("tools/fortran", "echo one");
    files_package(
        &project,
        &format!(
            "commands = [['sh', '-c', '$FC >$DESTDIR$0/made', '{{prefix}}']]\nenv.FC = {compiler:?}"
        ),
    );
    let build = |version: &str, status| {
        project.script("tools/fortran", &format!("echo {version}"));
        let _ = fs::remove_dir_all(project.path("store"));
        let report = project.json(&["build", "--cache=shared"], 0);
        assert_eq!(with_status(&report, status), ["notes"], "{version}");
        contents(prefix(&report, "notes"))["made"].clone()
    };
    assert_eq!([build("one", "built"), build("two", "built")], [b"one\n", b"two\n"]);
    assert_eq!(build("one", "fetched"), b"one\n");
}

#[test]
fn the_machines_fortran_compiler_is_keyed_only_for_a_source_with_fortran() {
    let project = Project::plain();
    files_package(&project, "commands = [['cp', 'note', '{destdir}{prefix}']]");
    let is_keyed = || {
        let record = prefix(&project.json(&["build"], 0), "notes").join(".gfxforge/record.json");
        fs::read_to_string(record).unwrap().contains("\"tool gfortran\"")
    };
    assert!(!is_keyed());
    project.write("notes/bindings.F90", "");
    assert!(is_keyed());
}

#[test]
fn a_makefile_gets_the_targets_and_shares_its_compiles() {
    let project = Project::plain();
    project.write("blas/k.cpp", KERNEL);
    project.write(
        "blas/Makefile",
        "libblas.so:\n\t$(CXX) $(CXXFLAGS) -xhip -nogpuinc -nogpulib -fPIC -c k.cpp -o k.o\n\
         \tc++ -shared k.o -lamdhip64 -o $@\n\
         install:\n\tinstall -D libblas.so $(DESTDIR)$(prefix)/lib/libblas.so\n",
    );
    project.recipe("blas", "make", TARGETS);
    let build = |spec| device_code(&project.json(&["build", spec], 0)).join(" ");
    assert_eq!(build("blas amdgpu_target=gfx90a %hipcc"), "gfx90a");
    assert_eq!(build("blas amdgpu_target=gfx90a,gfx1030 %hipcc"), "gfx90a gfx1030");
    let passes = &project.json(&["cc", "--stats"], 0)["device"];
    assert_eq!((&passes["compiled"], &passes["reused"]), (&2.into(), &1.into()));
    assert_eq!(build("blas amdgpu_target=gfx90a %clang"), "gfx90a");
}

#[test]
fn commands_that_leave_the_targets_out_are_caught() {
    let project = Project::plain();
    project.write("blas/k.cpp", KERNEL);
    for (flags, status) in [("'{gpu.flags}'", 0), ("'-O1'", 1)] {
        let commands = format!(
            "commands = [['{{toolchain.compiler}}', {flags}, '-nogpuinc', '-fPIC', '-c', 'k.cpp', '-o', 'k.o'],\n\
             ['c++', '-shared', 'k.o', '-lamdhip64', '-o', '{{destdir}}{{prefix}}/libblas.so']]\n{TARGETS}"
        );
        project.recipe("blas", "commands", &commands);
        let report = project.json(&["build", "--target=gfx90a"], status);
        assert_eq!(findings(&report, "missing-target", "target").len(), status as usize);
    }
    assert_eq!(project.json(&["cc", "--stats"], 0)["compiles"], 2);
}

#[test]
fn a_configure_script_is_given_the_prefix_and_its_ignored_options_are_found() {
    let project = base_and_app();
    project.script(
        "app/configure",
        r#"echo "configure: WARNING: unrecognized options: --enable-fsat" >&2; test "$2" = --enable-fsat=yes || exit
        printf 'app:\n\t$(CC) $(CFLAGS) -D%s app.c $(LDFLAGS) -lbase -o app\ninstall:\n\tinstall -D app $(DESTDIR)%s/bin/app\n' \
            "$3" "${1#--prefix=}" >Makefile"#,
    );
    project.recipe(
        "app",
        "autotools",
        &format!("defines.--enable-fsat = true\nargs = ['EXTRA=3']\n{ON_BASE}"),
    );
    assert_eq!(output_of_app(&project), "43");
    assert_eq!(
        findings(&project.json(&["build"], 0), "unused-define", "symbol"),
        ["--enable-fsat"]
    );
}

#[test]
#[ignore = "full tier: autoreconf and Libtool take many seconds"]
fn autotools_with_libtool_and_fortran() {
    let project = base_and_app();
    project.write(
        "app/configure.ac",
        "AC_INIT([app],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PROG_FC\nLT_INIT([disable-static])\n\
         AC_CHECK_LIB([base],[base],[],[AC_MSG_ERROR([no base])])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    );
    project.write(
        "app/Makefile.am",
        "lib_LTLIBRARIES = libextra.la\nlibextra_la_SOURCES = extra.f90\nbin_PROGRAMS = app\n\
         app_LDADD = libextra.la\napp_CPPFLAGS = '-DEXTRA=({ int extra_(void); extra_(); })'\n",
    );
    project.write("app/extra.f90", "integer function extra()\nextra = 4\nend\n");
    project.recipe("app", "autotools", &format!("args = ['--enable-fsat']\n{ON_BASE}"));
    assert_eq!(output_of_app(&project), "44");
    let report = project.json(&["build"], 0);
    assert_eq!(findings(&report, "unused-define", "symbol"), ["--enable-fsat"]);
    let record = fs::read_to_string(prefix(&report, "app").join(".gfxforge/record.json")).unwrap();
    assert!(record.contains("/f951"), "the Fortran compiler is an input");
}

#[test]
fn fetched_files_have_one_time() {
    let project = Project::plain();
    (0..200).for_each(|number| drop(project.write(&format!("upstream/{number}"), "text")));
    let source = format!(
        "git = '{}'\ncommit = '{}'",
        project.path("upstream").display(),
        commit_all(&project.path("upstream"))
    );
    let count = r#"commands = [['sh', '-c', 'stat -c %y * | sort -u | wc -l >"$DESTDIR$0/times"', '{prefix}']]"#;
    project.recipe_from("notes", &source, "commands", count);
    project.write(
        "recipes/notes.toml",
        &format!("contains = 'files'\n{}", project.read("recipes/notes.toml")),
    );
    assert_eq!(contents(prefix(&project.json(&["build"], 0), "notes"))["times"], b"1\n");
}

#[test]
fn meson_takes_variants_as_booleans_and_features() {
    let project = base_and_app();
    project.write(
        "app/meson_options.txt",
        "option('one', type: 'boolean', value: false)\noption('four',\n  type : 'feature', value: 'disabled')\n",
    );
    project.write(
        "app/meson.build",
        "project('app', 'c')\nextra = get_option('one').to_int() + 4 * get_option('four').enabled().to_int()\n\
         executable('app', 'app.c', c_args: '-DEXTRA=@0@'.format(extra), link_args: '-lbase', install: true)\n",
    );
    let build = "defines = { one = '{variant.more}', four = '{variant.more}' }\n[variants.more]\ndefault = true";
    project.recipe("app", "meson", &format!("{build}\n{ON_BASE}"));
    assert_eq!(output_of_app(&project), "45");
    assert_eq!(with_status(&project.json(&["build"], 0), "reused"), ["app", "base"]);
}
