//! A reused pass says what the compiler would say.

use crate::project::{CLANG, ONE_TARGET, Project, kernel, stderr};

on_each_compiler!(warnings_are_replayed_with_this_builds_paths, errors_end_the_compile);

fn warnings_are_replayed_with_this_builds_paths(compiler: &str) {
    let compiler = format!("{compiler} --offload-arch=gfx90a -cuid=1 -Lunused");
    assert_eq!(replay_elsewhere(&compiler), (0, 2));
}

#[test]
#[ignore = "full tier: many compiles"]
fn coloured_and_gcc_warnings_are_replayed_too() {
    assert_eq!(replay_elsewhere("clang++ -fdiagnostics-color=always"), (0, 1));
    assert_eq!(replay_elsewhere("g++"), (0, 1));
    assert_eq!(replay_elsewhere("g++ -fdiagnostics-color=always"), (0, 1));
    assert_eq!(replay_elsewhere("clang++ -fdiagnostics-absolute-paths"), (1, 0));
}

/// Returns the passes of a second compile, in another folder.
fn replay_elsewhere(compiler: &str) -> (u64, u64) {
    let mut project = Project::new("");
    let passes = ["one", "thé other"].map(|folder| {
        project.enter(folder);
        project.write("a.cpp", "#include \"noisy.h\"\n#warning of the preprocessor\n");
        project.write("noisy.h", "#define DECLARE int unused;\nvoid noisy() { DECLARE }\n");
        let output = project.compare(&format!("{compiler} -Wall -c {{here}}/a.cpp -o a.o"));
        assert!(stderr(&output).contains(&format!("{folder}/noisy.h:2:")));
        project.passes()
    });
    passes[1]
}

fn errors_end_the_compile(compiler: &str) {
    let project = Project::with_kernel("", "int unused;");
    assert_eq!(project.check(&format!("{compiler} -Wall {ONE_TARGET}")), (2, 0));
    let output = project.compare(&format!("{compiler} -Wall -Werror {ONE_TARGET}"));
    assert_eq!(output.status.code(), Some(1));
    assert!(!project.current.join("a.o").exists());
    assert_eq!(project.stats()["failed"], 1);
}

#[test]
fn warnings_that_depend_on_comments_and_layout() {
    let project = Project::new("");
    let line = "g++ -Wall -Wextra -c a.cpp -o a.o";
    let switch =
        "int f(int x) { switch (x) { case 0: ++x; /* COMMENT */ case 1: ++x; } return x; }";
    for (source, warns) in [
        (switch.replace("COMMENT", "fall through"), false),
        (switch.to_owned(), true),
        (format!("\n\n{switch}"), true),
    ] {
        project.write("a.cpp", source);
        assert_eq!(stderr(&project.compare(line)).contains("may fall through"), warns);
    }
    assert_eq!(project.passes(), (3, 0));
}

#[test]
fn warnings_that_depend_on_macros_which_leave_no_token() {
    let project = Project::new(&kernel("#if LEVEL\n#endif\n#define MINE 1", "*x = MINE;"));
    let compile =
        |options| stderr(&project.compare(&format!("{CLANG} -Wundef {options} {ONE_TARGET}")));
    assert_eq!(compile("-DLEVEL=0"), "");
    assert!(compile("").contains("'LEVEL' is not defined"));
    assert!(compile("-DLEVEL=0 -DMINE=2").contains("'MINE' macro redefined"));
    assert_eq!(compile("-Werror -DLEVEL=0"), "");
    assert!(compile("-Werror").contains("error: 'LEVEL' is not defined"));
}

#[test]
fn warnings_that_a_macro_holds_back_though_it_changes_no_token() {
    let project = Project::new("#ifdef OWN\n#define n n\n#endif\nint f(int n) { return n == n; }");
    let status = |defines| {
        project.compare(&format!("clang++ -Wall -Werror {defines} -c a.cpp -o a.o")).status.code()
    };
    assert_eq!(["-Dn=n", "", "-DOWN", "-DUNUSED"].map(status), [0, 1, 0, 1].map(Some));

    project.write("a.cpp", "#if 0\n#else\n#line 70\nint f(int n) { return\nn == n; }\n#endif");
    assert_eq!(["-Dn=m -Dm=n", ""].map(status), [0, 1].map(Some));
}

#[test]
fn notes_point_at_the_definition_in_force() {
    let source =
        "#ifdef A\n#define BIG 300\n#elif !defined BIG\n#define BIG 300\n#endif\nchar c = BIG;";
    let project = Project::new(source);
    for defines in ["-DA", "", "-DBIG=300", "-DFIRST -DBIG=300"] {
        let output = project.compare(&format!("clang++ {defines} -c a.cpp -o a.o"));
        assert!(stderr(&output).contains("expanded from"));
    }
    assert_eq!(project.passes(), (4, 0));
    assert_eq!(project.check("clang++ -DA -DUNUSED -c a.cpp -o a.o"), (0, 1));
}

#[test]
fn a_system_header_is_quiet_and_the_same_header_is_not() {
    let project = Project::new("#include <noisy.h>\n");
    project.write("include/noisy.h", "void noisy() { int unused; }\n");
    for (option, warns) in [("-isystem", false), ("-I", true)] {
        let output = project.compare(&format!("clang++ -Wall {option} include -c a.cpp -o a.o"));
        assert_eq!(stderr(&output).contains("unused variable"), warns);
    }
}
