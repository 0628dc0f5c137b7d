//! What a build finds on the machine by itself counts as an input.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::project::{Project, Run, prefix, succeed, with_status};

/// `top` runs these CMake lines, in which `${SYS}` stands for `/usr/local`.
fn project_with(steps: &str) -> Project {
    let project = Project::new();
    project.quick_package("top", "");
    let sys = project.path("sys");
    project.write("top/steps.cmake", &format!("set(SYS \"{}\")\n{steps}", sys.display()));
    project
}

fn is_rebuilt(project: &Project) -> bool {
    with_status(&project.json(&["build", "top"], 0), "built").contains(&"top".to_owned())
}

#[test]
fn a_header_and_libraries_that_a_compiler_finds() {
    let project = project_with(
        r#"enable_language(C)
        add_executable(sum sum.c)
        target_include_directories(sum SYSTEM PRIVATE "${SYS}/first" "${SYS}/include")
        target_link_directories(sum PRIVATE "${SYS}/lib")
        target_link_libraries(sum fixed loaded)
        install(TARGETS sum)"#,
    );
    let code = "#include <v.h>\nint fixed(void), loaded(void);\nint main(void) { return V + fixed() + loaded(); }";
    project.write("top/sum.c", code);
    let library = |name: &str, value: u8, script: &str| {
        project.write("sys/lib/a.c", &format!("int {name}(void) {{ return {value}; }}"));
        succeed(Command::new("sh").args(["-c", script]).current_dir(project.path("sys/lib")));
    };
    let fixed = |value| library("fixed", value, "cc -c a.c && ar rc libfixed.a a.o");
    let loaded = |value| library("loaded", value, "cc -shared a.c -o libloaded.so");
    let names = |file: &str, sum: i32| {
        project.run(&["explain"]).expect(0).says(&["will be built", file]);
        project.run(&["run", "top", "--", "sum"]).expect(sum);
        project.run(&["explain"]).expect(0).says(&["is up to date", file]);
    };
    project.write("sys/include/v.h", "#define V 1");
    fixed(0);
    loaded(0);
    project.run(&["run", "top", "--", "sum"]).expect(1);
    project.write("sys/include/v.h", "#define V 1");
    project.write("sys/include/unread.h", "");
    assert!(!is_rebuilt(&project), "the same content, and a file that it never looked for");

    project.write("sys/include/v.h", "#define V 2");
    names("sys/include/v.h changed", 2);
    project.write("sys/first/v.h", "#define V 3");
    names("sys/first is new", 3);
    fixed(10);
    names("libfixed.a changed", 13);
    loaded(20);
    project.run(&["explain"]).expect(0).says(&["libloaded.so changed"]);
}

#[test]
fn modules_programs_listings_and_links() {
    let project = project_with(
        r#"include("${SYS}/module.cmake")
        execute_process(COMMAND "${SYS}/fortran")
        execute_process(COMMAND sh -c "cat <>\"$0\"" "${SYS}/table")
        file(GLOB plugins "${SYS}/plugins/*")
        file(REAL_PATH "${SYS}/current" sdk)"#,
    );
    for file in ["module.cmake", "table", "plugins/one", "1.0/notes", "2.0/notes"] {
        project.write(&format!("sys/{file}"), "");
    }
    project.script("sys/fortran", "true");
    let point = |to: &str| {
        let _ = fs::remove_file(project.path("sys/current"));
        symlink(to, project.path("sys/current")).unwrap();
    };
    point("1.0");
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false]);

    project.write("sys/module.cmake", "#");
    project.script("sys/fortran", "exit 0");
    project.write("sys/table", "opened for writing too");
    project.write("sys/plugins/two", "");
    point("2.0");
    let changed = ["module.cmake", "fortran", "table", "plugins", "current"];
    project
        .run(&["explain"])
        .expect(0)
        .says(&changed.map(|name| format!("sys/{name} changed")).each_ref().map(String::as_str));
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false]);
}

#[test]
fn a_scripts_interpreter_and_what_a_link_says() {
    // A `#!` line has no room for the space in a project's path.
    let tools = tempfile::tempdir().unwrap();
    let interpreter = tools.path().join("interpreter");
    let install = |program: &str| succeed(Command::new("cp").arg(program).arg(&interpreter));
    let project = project_with(
        r#"execute_process(COMMAND "${SYS}/script")
        file(READ_SYMLINK "${SYS}/release" release)
        file(REAL_PATH "${SYS}/libsame.so" library)"#,
    );
    let script = project.script("sys/script", "");
    succeed(
        Command::new("sed").arg("-i").arg(format!("1c#! {} -x", interpreter.display())).arg(script),
    );
    let point = |link: &str, to: &str| {
        let _ = fs::remove_file(project.path(link));
        symlink(to, project.path(link)).unwrap();
    };
    for version in ["1", "2"] {
        project.write(&format!("sys/libsame.so.{version}"), "the same");
    }
    install("/bin/true");
    point("sys/release", "1.0");
    point("sys/libsame.so", "libsame.so.1");
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false]);

    install("/bin/false");
    point("sys/release", "2.0");
    point("sys/libsame.so", "libsame.so.2");
    let changed = ["interpreter changed", "sys/release changed", "sys/libsame.so changed"];
    project.run(&["explain"]).expect(0).says(&changed);
}

#[test]
fn what_only_the_install_step_reads() {
    let rules = [
        r#"install(FILES "${SYS}/table" DESTINATION etc)"#,
        r#"install(FILES "${CMAKE_BINARY_DIR}/link/table" DESTINATION etc)
        execute_process(COMMAND ln -s "${SYS}" "${CMAKE_BINARY_DIR}/link")"#,
        r#"install(CODE "include(\"${SYS}/table\")")"#,
        r#"add_custom_target(any)
        set_target_properties(any PROPERTIES POST_INSTALL_SCRIPT "${SYS}/table")"#,
    ];
    for rule in rules {
        let project = project_with("add_subdirectory(part)");
        project.write("top/part/CMakeLists.txt", rule);
        project.write("sys/table", "# 1");
        assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false], "{rule}");
        project.write("sys/table", "# 2");
        assert!(is_rebuilt(&project), "{rule}");
    }
}

#[test]
fn no_program_reads_past_the_watch_through_a_ring() {
    let project = project_with(
        r#"execute_process(COMMAND cc ring.c -o ring WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")
        execute_process(COMMAND "${CMAKE_SOURCE_DIR}/ring" COMMAND_ERROR_IS_FATAL ANY)"#,
    );
    let code = "#include <errno.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n\
                int main(void) { syscall(SYS_io_uring_setup, 1, 0); return errno != ENOSYS; }";
    project.write("top/ring.c", code);
    assert!(is_rebuilt(&project));
}

#[test]
fn a_dependencys_inputs_rebuild_its_users_and_keep_both_from_being_fetched() {
    let project = project_with("");
    project.quick_package("top", "[[dependency]]\nspec = 'base'");
    let script = project.write("sys/generate.sh", "echo 1 >made");
    project.quick_package("base", &format!("generate = [['sh', '{}']]", script.display()));
    let build = |store: &str, status: &str| {
        with_status(&project.json(&["build", "--cache=cache", "--store", store], 0), status).len()
    };
    assert_eq!([build("a", "built"), build("b", "fetched")], [2, 2]);
    project.write("sys/generate.sh", "echo 2 >made");
    assert_eq!([build("c", "built"), build("a", "fetched")], [2, 2]);
    project.run(&["cache", "pull", "--cache=cache", "--store=b"]).expect(0).says(&["fetched"]);
    assert_eq!(build("b", "reused"), 2);

    project.write("sys/generate.sh", "echo 3 >made");
    project.json(&["build", "--store=a"], 0);
    project.run(&["cache", "push", "--cache=cache", "--store=a"]).expect(0).says(&["pushed"]);
    assert_eq!(build("d", "fetched"), 2);
}

#[test]
fn an_externals_file_of_any_name() {
    let project = Project::new();
    project.write("rocm/.info/version", "6.4.0");
    project.write("rocm/share/kernels/table.txt", "1");
    project.quick_package("blas", "");
    let external = format!(
        "[[external]]\nspec = 'blas@1.0'\nprefix = '{}'\nbuildable = false",
        project.path("rocm").display()
    );
    project.write("recipes/site.toml", &external);
    let generate = "generate = [['cp', '{prefix.blas}/share/kernels/table.txt', '.']]";
    project.quick_package(
        "top",
        &format!("{generate}\n[[dependency]]\nspec = 'blas'\ntypes = ['build']"),
    );
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false]);
    project.write("rocm/share/kernels/table.txt", "2");
    assert!(is_rebuilt(&project));
}

#[test]
fn a_file_that_changes_or_appears_during_the_build_is_not_trusted() {
    for before in [Some("old"), None] {
        let project = project_with(&format!(
            "include(\"${{SYS}}/module.cmake\" OPTIONAL)\n{}",
            Project::PAUSE
        ));
        before.map(|text| project.write("sys/module.cmake", &format!("# {text}")));
        project.while_paused(|| drop(project.write("sys/module.cmake", "# new"))).expect(0);
        assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false], "{before:?}");
    }
}

#[test]
fn a_build_never_sees_the_prefix_that_it_replaces() {
    let project = project_with(
        r#"find_file(table table PATHS "${CMAKE_INSTALL_PREFIX}/etc" "${SYS}" NO_DEFAULT_PATH)
        install(FILES "${table}" DESTINATION etc)"#,
    );
    for value in ["1", "2"] {
        project.write("sys/table", value);
        let run = project.run(&["run", "top", "--", "sh", "-c", "cat \"$TOP_PREFIX/etc/table\""]);
        assert_eq!(run.expect(0).stdout, value);
    }
}

#[test]
fn a_build_that_cannot_be_watched_is_reused_only_on_request() {
    let project = Project::new();
    project.quick_package("inner", "");
    // A process has only one watcher, so a gfxforge inside a build can watch nothing.
    let script = format!(
        "cd '{}'\nfor more in '' '' --trust-unwatched; do '{}' build inner --store=inner-store $more; done >said 2>&1",
        project.root.display(),
        env!("CARGO_BIN_EXE_gfxforge")
    );
    let script = project.script("nested", &script);
    project.quick_package("top", &format!("generate = [['{}']]", script.display()));
    Run::of(&mut project.command(&["build", "top"])).expect(0);
    let said = project.read("said");
    assert_eq!(said.matches("will not be reused").count(), 2, "{said}");
    assert!(said.contains("inner@1.0  reused"), "{said}");
}

#[test]
fn a_listing_or_an_answer_that_changes_during_the_build_is_not_trusted() {
    let looks = [
        r#"file(GLOB plugins "${SYS}/plugins/*")"#,
        "if(EXISTS \"${SYS}/plugins/new\")\nendif()",
        "if(EXISTS \"${SYS}/plugins/new/file\")\nendif()",
    ];
    for look in looks {
        let project = project_with(&format!("{look}\n{}\n{look}", Project::PAUSE));
        project.write("sys/plugins/old", "");
        project.while_paused(|| drop(project.write("sys/plugins/new/file", ""))).expect(0);
        assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false], "{look}");
    }
}

/// Expects that a build that runs `script` is reused until `file` is written. `$0` is the project.
#[track_caller]
fn depends_on(script: &str, file: &str) {
    let project = project_with("");
    let words = format!("['sh', '-c', '{script}', '{}']", project.root.display());
    project.quick_package("top", &format!("generate = [{words}]"));
    project.write("sys/table", "1");
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false], "{script}");
    project.write(file, "2");
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false], "{script}");
}

#[test]
fn the_listing_of_a_folder_above_the_store() {
    depends_on(r#"ls "$0""#, "beside-the-store");
}

#[test]
fn what_is_looked_up_through_a_link_in_the_store() {
    depends_on(r#"ln -s "$0/sys" link; test -e link/new; rm link"#, "sys/new");
    depends_on(r#"ln -s "$0/sys" link; cat link/table; rm link"#, "sys/table");
    depends_on("test -e ../../../../sys/new; true", "sys/new");
}

#[test]
fn a_prefix_that_is_no_dependency() {
    let other = format!("store/other-{}/table", "0".repeat(32));
    depends_on(&format!(r#"cat "$0/{other}"; true"#), &other);
}

#[test]
fn an_input_that_is_also_written_or_linked() {
    depends_on(r#"touch "$0/sys/table"; cat "$0/sys/table""#, "sys/table");
    depends_on(r#"cp "$0/sys/table" copy; cp copy "$0/sys/table""#, "sys/table");
    depends_on(r#"ln "$0/sys/table" linked"#, "sys/table");
    let scratch =
        r#"test -d "$0/t" || mkdir "$0/t"; cp "$0/sys/table" "$0/t"; cat "$0"/t/*; rm -r "$0/t""#;
    depends_on(scratch, "sys/table");
}

#[test]
fn a_dependency_that_comes_out_differently_under_the_same_name() {
    let project = project_with("");
    project.quick_package("top", "[[dependency]]\nspec = 'base'");
    project.quick_package("base", "generate = [['sh', '-c', 'head -c16 /dev/urandom >drawn']]");
    let first = project.json(&["build", "top"], 0);
    assert!(!is_rebuilt(&project));
    fs::remove_dir_all(prefix(&first, "base")).unwrap();
    project.json(&["build", "base"], 0);
    project.run(&["explain", "top"]).expect(0).says(&["the content of dependency base changed"]);
    assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, false]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_call_of_another_kind_of_machine_leaves_the_build_unwatched() {
    let project = project_with("");
    project.quick_package("top", "generate = [['sh', '-c', 'cc x32.c && ./a.out']]");
    for (number, is_unwatched) in [("39", false), ("39 | 1 << 30", true)] {
        let code = format!("#include <unistd.h>\nint main(void) {{ syscall({number}); }}");
        project.write("top/x32.c", &code);
        assert_eq!([is_rebuilt(&project), is_rebuilt(&project)], [true, is_unwatched]);
    }
}
