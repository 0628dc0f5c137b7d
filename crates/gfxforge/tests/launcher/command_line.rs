//! Which words are the launcher's, and what it prints.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::project::{Project, stderr, succeed};

#[test]
fn everything_after_the_compiler_is_the_compilers() {
    let project = Project::new("");
    let mut command = project.launcher("printf [%s] --format json --help -- --stats --store '' -h");
    let output = command.arg(OsStr::from_bytes(b"\xff")).output().unwrap();
    assert_eq!(output.stdout, b"[--format][json][--help][--][--stats][--store][][-h][\xff]");
    for option in ["--help", "--version"] {
        assert_eq!(project.launch(&format!("g++ {option}")), project.run(&format!("g++ {option}")));
    }
    assert_eq!(project.launch("echo -- x"), "-- x\n");
    assert_eq!(project.launcher("sh -c 'exit 7'").status().unwrap().code(), Some(7));
}

#[test]
fn names_need_not_be_utf8() {
    let project = Project::new("");
    let name = OsStr::from_bytes(b"caf\xe9 \"1\".cpp");
    project.write(name, "int x;\n");
    for compiler in ["clang++", "g++"] {
        for passes in [(1, 0), (0, 1)] {
            let mut command = project.launcher(&format!("{compiler} -MD -o a.o -c"));
            command.arg(name);
            succeed(command);
            assert_eq!(project.passes(), passes);
        }
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let project = Project::new("");
    for (line, message) in [
        ("", "<COMPILER>"),
        ("--stat", "--stats"),
        ("--stats g++", "cannot be used with"),
        ("--max-size 5X", "such as 500M"),
        ("no-such-compiler -c a.cpp", "cannot start the compiler `no-such-compiler`"),
    ] {
        let output = project.launcher(line).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(stderr(&output).contains(message), "{line}: {}", stderr(&output));
    }
}

#[test]
fn statistics_as_text() {
    let mut project = Project::new("");
    project.store = project.top().join("new");
    assert!(project.launch("--stats").contains("(0 B of 5.0 GiB)"));
    assert!(!project.store.exists(), "looking creates nothing");
    for line in ["g++ -c a.cpp", "g++ -c a.cpp", "g++ -c a.cpp", "g++ --version"] {
        project.launch(line);
    }
    let text = project.launch("--stats");
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    for row in [&["single", "2", "1"][..], &["Compiles", "3"], &["not-a-compile", "1"]] {
        assert!(rows.iter().any(|found| found == row), "{text}");
    }
}
