//! The cache under crowds, kills, damage, copying and its size limit.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::Duration;

use walkdir::WalkDir;

use crate::project::{CLANG, KERNELS, ONE_TARGET, Project, stderr};

/// Takes a few tenths of a second to compile and no time to preprocess.
const SLOW: &str = "constexpr int sum(int n) { int s = 0; while (n--) s += n & 1; return s; }\n\
                    static_assert(sum(150000) == 75000);\n";

fn files(project: &Project, folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(project.store.join("cc").join(folder)).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// Starts a slow compile in a process group of its own, and returns once it holds its lock.
fn start_slow_compile(project: &Project) -> std::process::Child {
    // Identifying the compiler takes a lock too, so get that done.
    project.write("empty.cpp", "");
    project.launch("clang++ -c empty.cpp");
    project.stats();
    let mut command = project.launcher("clang++ -fconstexpr-steps=9999999 -c a.cpp");
    let mut child = command.env("TMPDIR", project.top()).process_group(0).spawn().unwrap();
    while files(project, "locks").is_empty() {
        assert!(child.try_wait().unwrap().is_none(), "the compile ended too soon");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn compiles_that_need_the_same_pass_run_it_once() {
    let project = Project::new(&format!("{KERNELS}{SLOW}"));
    let children: Vec<_> = (0..4)
        .map(|index| {
            let targets = ["gfx906", "gfx90a", "gfx906,gfx90a", "gfx90a,gfx906"][index];
            let line = format!("{CLANG} --offload-arch={targets} -c a.cpp -o {index}.o");
            project.launcher(&line).spawn().unwrap()
        })
        .collect();
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(project.passes(), (3, 7));
    assert!(project.read("2.o") == project.read("3.o"));
    assert!(files(&project, "locks").is_empty());
}

#[test]
fn a_killed_compile_holds_nobody_up() {
    let project = Project::new(&SLOW.replace("150000) == 75000", "400000) == 200000"));
    let mut child = start_slow_compile(&project);
    project.run(&format!("sh -c 'kill -9 -{}'", child.id()));
    child.wait().unwrap();
    assert!(!project.current.join("a.o").exists());
    project.launch("clang++ -fconstexpr-steps=9999999 -c a.cpp");
    assert_eq!(project.passes(), (1, 0));
    assert!(files(&project, "locks").is_empty());
}

#[test]
fn a_source_edited_during_its_compile_is_not_stored() {
    let project = Project::new(&format!("#include \"gpu.h\"\n{SLOW}"));
    let mut child = start_slow_compile(&project);
    project.write("new.h", "int edited;\n");
    fs::rename(project.current.join("new.h"), project.current.join("gpu.h")).unwrap();
    assert!(child.wait().unwrap().success());
    let stats = project.stats();
    assert_eq!((&stats["not_stored"], &stats["entries"]), (&1.into(), &1.into()));
}

#[test]
fn damaged_files_are_counted_and_replaced() {
    let mut project = Project::new(KERNELS);
    project.store = project.top().join("with its own tools");
    let line = format!("{CLANG} {ONE_TARGET}");
    project.check(&line);
    let [first, second] = &files(&project, "passes")[..] else { panic!("expected two passes") };
    fs::copy(first, second).unwrap();
    File::options().write(true).open(first).unwrap().set_len(100).unwrap();
    for file in files(&project, "tools").into_iter().chain([project.store.join("cc/stats.json")]) {
        fs::write(file, "garbage").unwrap();
    }
    project.compare(&line);
    assert_eq!(project.stats()["damaged"], 2);
    assert_eq!(project.check(&line), (0, 2));
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_compile() {
    let mut project = Project::new("int x;\n");
    project.write(project.store.join("cc/passes"), "in the way");
    assert!(project.compare("g++ -c a.cpp -o a.o").status.success());
    assert_eq!(project.stats()["not_stored"], 1);

    // Every write of the counters now finds a full disk.
    let ledger = project.store.join("cc/stats.json");
    fs::remove_file(&ledger).unwrap();
    std::os::unix::fs::symlink("/dev/full", ledger).unwrap();
    assert!(project.compare("g++ -c a.cpp -o a.o").status.success());

    project.store = project.current.join("a.cpp/store");
    assert!(project.compare("g++ -c a.cpp -o a.o").status.success());
}

#[test]
fn copies_merge_at_another_path() {
    let mut project = Project::new("int x = X;\n");
    for value in [1, 2] {
        project.store = project.top().join(format!("store-{value}"));
        project.launch(&format!("g++ -DX={value} -c a.cpp"));
        project.run(&format!("cp -r ../store-{value}/. ../merged"));
        fs::remove_dir_all(&project.store).unwrap();
    }
    project.store = project.top().join("merged");
    assert_eq!(project.stats()["entries"], 2);
    for value in [1, 2] {
        assert_eq!(project.check(&format!("g++ -DX={value} -c a.cpp -o a.o")), (0, 1));
    }
}

#[test]
fn the_limit_evicts_what_was_used_longest_ago() {
    let project = Project::new("int x = X;\n");
    let launch = |value: u32| {
        project.launch(&format!("g++ -DX={value} -c a.cpp"));
        project.stats()
    };
    let limit = launch(1)["bytes"].as_u64().unwrap() * 5 / 2;
    project.launch(&format!("--max-size {limit}"));
    launch(2);
    launch(1);
    let stats = launch(3);
    assert_eq!((&stats["evicted"], &stats["entries"]), (&1.into(), &2.into()));
    assert_eq!(stats["max_bytes"], limit);
    assert_eq!(launch(1)["single"]["reused"], 1);
    assert_eq!(launch(2)["single"]["compiled"], 1);
    project.launch("--clear");
    assert!(files(&project, "passes").is_empty());
}

#[test]
fn files_of_a_newer_format_are_left_alone() {
    for name in ["cc/stats.json", "cc/settings.json"] {
        let project = Project::new("");
        let (path, text) = (project.store.join(name), r#"{"format": 2}"#);
        project.write(&path, text);
        project.launch("g++ -c a.cpp");
        let output = project.launcher("--max-size 1G --zero-stats").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains("needs a newer gfxforge"));
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}
