//! Command lines, variables, folders and users as they really come.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::project::{Project, Run, prefix, succeed, with_status};

#[test]
fn a_scripts_command_line_and_empty_variables_are_taken() {
    let project = Project::new();
    project.quick_package("blas", "");
    let words = ["build", "--format=json", "--format=text", "-j100000", "--timings=new/chart.html"];
    let mut command = project.command(&words);
    command
        .env("GFXFORGE_STORE", "")
        .env("GFXFORGE_CACHE", "")
        .env("XDG_CACHE_HOME", &project.root);
    Run::of(&mut command).expect(0).says(&["complete: blas"]);
    assert!(project.path("gfxforge/store/store.json").exists());
    assert!(project.path("new/chart.html").exists() && !project.path("blobs").exists());
}

#[test]
fn the_target_auto_is_the_default_one() {
    let project = Project::new();
    project.quick_package("blas", "[variants.amdgpu_target]\nauto = ['gfx908']");
    project.run(&["spec", "--target", "AUTO"]).expect(0).says(&["amdgpu_target=gfx908"]);
}

#[test]
fn a_store_path_that_builds_would_misread_is_refused_however_it_is_written() {
    let project = Project::new();
    fs::create_dir(project.path("a,b")).unwrap();
    std::os::unix::fs::symlink("a,b", project.path("link")).unwrap();
    project.run(&["find", "--store", "link/store"]).expect(2).says(&["cannot be a store"]);
    project.run(&["find", "--store", "a\\b"]).expect(2).says(&["cannot be a store"]);
    let mut inside = project.command(&["find", "--store", "relative"]);
    Run::of(inside.current_dir(project.path("a,b"))).expect(2).says(&["cannot be a store"]);
    assert!(!project.path("a,b/relative").exists());
}

#[test]
fn clang_builds_c_too_and_in_a_store_with_a_percent_sign() {
    let project = Project::new();
    // Compiling and linking at once goes through a temporary file.
    let build = "generate = [['{toolchain.compiler}', '-shared', '-xc', 'code.c', '-o', 'unused']]";
    project.c_package("blas", "int major(void) { return __clang_major__; }", None, build);
    project.run(&["build", "%clang", "--store", "topic%2Fbranch"]).expect(0);
}

#[test]
fn a_compiler_that_does_not_work_is_named_and_tried_again() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.script("bin/g++", "echo out of order; exit 3");
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let spec = || Run::of(project.command(&["spec"]).env("PATH", &path)).expect(0);
    spec().says(&["bin/g++ is passed over", "out of order", "%clang"]);
    fs::remove_file(project.path("bin/g++")).unwrap();
    spec().says(&["%gcc"]);
}

#[test]
fn a_store_that_is_read_only_can_be_used() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.json(&["build"], 0);
    fs::remove_dir_all(project.path("store/facts")).unwrap();
    succeed(Command::new("cp").arg(env!("CARGO_BIN_EXE_gfxforge")).arg(project.path("gfxforge")));
    let top = project.root.parent().unwrap();
    let permit = |mode: &str| succeed(Command::new("chmod").args(["-R", mode]).arg(top));
    permit("a=rX");
    let run = |arguments: &[&str]| {
        let mut command = Command::new(project.path("gfxforge"));
        command.args(["--store", "store"]).args(arguments).current_dir(&project.root);
        // Permissions do not hold for root.
        if top.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        Run::of(command.env_remove("GFXFORGE_CACHE"))
    };
    let (found, built) = (run(&["find", "blas"]), run(&["build"]));
    let (ran, cleaned) = (run(&["run", "--", "true"]), run(&["gc", "--all"]));
    let cache = tempfile::tempdir().unwrap();
    succeed(Command::new("chmod").arg("a=rwx").arg(cache.path()));
    let pushed = run(&["cache", "push", "--cache", cache.path().to_str().unwrap()]);
    permit("u+w");
    pushed.expect(0);
    found.expect(0);
    built.expect(0).says(&["reused"]);
    ran.expect(0);
    cleaned.expect(2).says(&["Permission denied"]);
}

#[test]
fn a_closed_pipe_keeps_the_exit_status_and_no_color_means_none() {
    let project = Project::new();
    project.quick_package("base", "");
    project.write("recipes/matrix.toml", "format = 1\ncell = [{ spec = 'base' }]");
    let built = project.json(&["build"], 0);
    project.write("symbols", "absent");
    std::os::unix::fs::symlink(prefix(&built, "base"), project.path("p")).unwrap();

    for (line, status) in [
        ("build", 0),
        ("matrix", 0),
        ("verify p --require symbols", 1),
        ("inspect p", 0),
        ("diff p p", 0),
        ("spec", 0),
        ("spec absent", 2),
        ("recipe check", 0),
        ("ci github", 0),
        ("cc --stats", 0),
        ("cache push --cache cache", 0),
        ("find", 0),
        ("explain", 0),
        ("gc", 0),
        ("--help", 0),
    ] {
        let command = || project.command(&line.split(' ').collect::<Vec<_>>());
        let (_, closed) = std::io::pipe().unwrap();
        let cut_off = command().stdout(closed.try_clone().unwrap()).stderr(closed).status();
        assert_eq!(cut_off.unwrap().code(), Some(status), "{line}");

        let shown = |no_color| {
            let run = Run::of(command().envs([("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)]));
            run.stdout + &run.stderr
        };
        assert!(!shown("1").contains('\x1b'), "{line}");
        assert!(line != "build" || shown("").contains('\x1b'));
    }
}

#[test]
fn a_user_meets_a_read_only_folder_and_a_program_that_may_only_be_run() {
    let project = Project::new();
    project.quick_package("blas", "");
    let steps = r#"file(WRITE "${CMAKE_BINARY_DIR}/sealed/blas.pc" "prefix=${CMAKE_INSTALL_PREFIX}")
        install(DIRECTORY "${CMAKE_BINARY_DIR}/sealed" DESTINATION lib)
        install(CODE [[file(CHMOD "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/sealed" PERMISSIONS OWNER_READ OWNER_EXECUTE)]])"#;
    project.write("blas/steps.cmake", steps);
    succeed(Command::new("cp").arg(env!("CARGO_BIN_EXE_gfxforge")).arg(project.path("gfxforge")));
    let top = project.root.parent().unwrap();
    succeed(Command::new("chmod").args(["-R", "a=rwX"]).arg(top));
    let build = || {
        let mut command = Command::new(project.path("gfxforge"));
        command.args(["--store", "store", "build"]).current_dir(&project.root);
        // Permissions do not hold for root.
        if top.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        Run::of(command.env_remove("GFXFORGE_CACHE").env("PATH", "/usr/local/bin:/usr/bin:/bin"))
            .expect(0)
    };
    assert!(!build().stderr.contains("will not be reused"));

    succeed(Command::new("install").args(["-m111", "/bin/true"]).arg(project.path("tool")));
    project.quick_package(
        "blas",
        &format!("generate = [['env', '{}']]", project.path("tool").display()),
    );
    build().says(&["will not be reused"]);
}

#[test]
fn a_build_for_this_processor_is_not_fetched_on_another() {
    let project = Project::new();
    let native = "defines.CMAKE_C_FLAGS = '-march=native'";
    project.c_package("tuned", "int tuned;", None, native);
    project.c_package("above", "int above;", None, "[[dependency]]\nspec = 'tuned'");
    project.c_package("portable", "int portable;", None, "");
    let first = project.run(&["build", "--cache=www"]).expect(0);
    assert_eq!(first.stderr.matches("this machine's processor").count(), 1, "{first:?}");
    let alike = project.json(&["build", "--cache=www", "--store=alike"], 0);
    assert_eq!(with_status(&alike, "fetched").len(), 3);

    project.write("cpuinfo", "flags\t: fpu sse2\n");
    let script = r#"mount --bind cpuinfo /proc/cpuinfo && "$0" explain tuned --store=alike >&2
        "$0" build --cache=www --store=other --format=json"#;
    let other = project.with_own_mounts(script).expect(0).says(&["the processor changed"]);
    assert_eq!(with_status(&other.json(), "fetched"), ["portable"]);
}

#[test]
fn an_error_is_shown_however_much_follows_it() {
    let project = Project::new();
    project.quick_package("blas", "");
    let steps =
        "message(SEND_ERROR cause)\nforeach(n RANGE 99)\nmessage(\"line ${n}.\")\nendforeach()";
    project.write("blas/steps.cmake", steps);
    let run = project.run(&["build"]).expect(1).says(&["|   cause", "line 99."]);
    assert!(!run.stdout.contains("line 50.") && !run.stdout.contains("[[resource]]"), "{run:?}");
}
