//! Nothing that was built or stored is lost, and no damage is passed on.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::project::{Project, commit_all, contents, items, prefix, with_status};

fn overwrite_keeping_the_time(file: &Path, text: &str) {
    let time = file.metadata().unwrap().modified().unwrap();
    fs::write(file, text).unwrap();
    fs::File::open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_changed_prefix_is_never_pushed_and_is_built_again() {
    let project = Project::new();
    project.quick_package("top", "");
    project.write("top/notes", "good");
    fs::create_dir(project.path("top/notes.d")).unwrap();
    let top = prefix(&project.json(&["build"], 0), "top").to_owned();
    let whole = contents(&top);
    let harms: [fn(&Path); 5] = [
        |notes| fs::remove_dir(notes.with_extension("d")).unwrap(),
        |notes| fs::set_permissions(notes, fs::Permissions::from_mode(0o000)).unwrap(),
        |notes| overwrite_keeping_the_time(notes, "evil"),
        |notes| fs::set_permissions(notes, fs::Permissions::from_mode(0o755)).unwrap(),
        |notes| fs::write(notes.with_extension("added"), "").unwrap(),
    ];
    for harm in harms {
        harm(&top.join("share/notes"));
        project.run(&["cache", "push", "--cache=cache"]).expect(1).says(&["share/notes"]);
        assert!(!project.path("cache/entries").exists());
        project.run(&["build"]).expect(0).says(&["share/notes", "replacing it"]);
        assert_eq!(contents(&top), whole);
    }
}

#[test]
fn a_changed_download_is_fetched_again() {
    let project = Project::new();
    project.quick_source("upstream", "top");
    project.write("upstream/notes", "good");
    let commit = commit_all(&project.path("upstream"));
    let source = format!("git = '{}'\ncommit = '{commit}'", project.path("upstream").display());
    project.recipe_from("top", &source, "cmake", "[variants.fast]\ndefault = true");
    project.json(&["build"], 0);
    let downloads = project.path("store/downloads");
    let notes = contents(&downloads).into_keys().find(|name| name.ends_with("/notes")).unwrap();
    overwrite_keeping_the_time(&downloads.join(notes), "evil");
    project.run(&["build", "top~fast", "--offline"]).expect(1).says(&["was changed there"]);
    let report = project.json(&["build", "top~fast"], 0);
    assert_eq!(contents(prefix(&report, "top"))["share/notes"], b"good");
}

#[test]
fn gc_keeps_the_builds_of_each_machines_gpus() {
    let project = Project::new();
    project.quick_package("top", "[variants.amdgpu_target]\nauto = ['gfx90a']");
    for gpu in [90008, 100300] {
        project.write("topology/nodes/1/properties", &format!("gfx_target_version {gpu}\n"));
        project.run(&["run", "top", "--", "true"]).expect(0);
    }
    project.run(&["gc"]).expect(0);
    project.run(&["find"]).expect(0).says(&["gfx908", "gfx1030"]);
}

#[test]
fn gc_removes_only_what_gfxforge_made() {
    let project = Project::new();
    project.quick_package("top", "");
    let like_ours = format!("results-{}", "0".repeat(32));
    let theirs = [
        format!("{like_ours}/table"),
        format!("work/{like_ours}/table"),
        format!("logs/{like_ours}.log"),
    ]
    .map(|name| project.write(&format!("store/{name}"), "data"));
    for words in [&["find"][..], &["cache", "push", "--cache=cache"], &["gc"]] {
        project.run(words).expect(2).says(&["is not a store"]);
    }
    assert!(!project.path("store/store.json").exists());

    let top = prefix(&project.json(&["build"], 0), "top").to_owned();
    project.run(&["gc", "--all"]).expect(0);
    assert!(!top.exists() && theirs.iter().all(|file| file.exists()));
}

#[test]
fn gc_under_run_ends_and_keeps_what_is_running() {
    let project = Project::new();
    project.quick_package("top", "");
    project.run(&["run", "top", "--", env!("CARGO_BIN_EXE_gfxforge"), "gc", "--all"]).expect(0);
    assert_eq!(project.prefixes(), ["top"]);
    project.run(&["gc", "--all"]).expect(0);
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn a_file_installed_outside_the_prefix_fails_the_build_by_name() {
    let project = Project::new();
    project.quick_package("top", "");
    project.write("top/plugin", "");
    let outside = project.root.display();
    for (step, name) in [
        (format!("install(FILES plugin DESTINATION \"{outside}/opt\")"), "opt/plugin"),
        ("install(FILES plugin DESTINATION ../beside)".to_owned(), "beside/plugin"),
        (format!("install(CODE [[file(WRITE \"{outside}/written\" 1)]])"), "written"),
        ("install(CODE [[file(WRITE \"${CMAKE_INSTALL_PREFIX}/direct\" 1)]])".to_owned(), "direct"),
    ] {
        project.write("top/steps.cmake", &step);
        project.run(&["build"]).expect(1).says(&["outside its prefix", name]);
        assert_eq!(project.prefixes(), [""; 0]);
    }
}

/// `base` names its prefix in a script, in a CMake function that `top` calls, and as `more` says.
fn naming_its_prefix(more: &str) -> Project {
    let project = Project::new();
    project.quick_package("base", "");
    project.write("base/table", "1 2 3");
    project.write("base/show.in", "#!/bin/sh\ncat '@CMAKE_INSTALL_PREFIX@/share/table'");
    project.write("base/config.in", "function(read_table)\n  file(READ \"@CMAKE_INSTALL_PREFIX@/share/table\" text)\nendfunction()");
    let steps = r#"configure_file(show.in show @ONLY)
        configure_file(config.in baseConfig.cmake @ONLY)
        install(PROGRAMS "${CMAKE_BINARY_DIR}/show" DESTINATION bin)
        install(FILES "${CMAKE_BINARY_DIR}/baseConfig.cmake" DESTINATION lib/cmake/base)"#;
    project.write("base/steps.cmake", &format!("{steps}\n{more}"));
    project.quick_package("top", "[[dependency]]\nspec = 'base'");
    project.write("top/steps.cmake", "find_package(base REQUIRED)\nread_table()");
    project.json(&["build", "base", "--cache=cache"], 0);
    fs::rename(project.path("store"), project.path("moved")).unwrap();
    project
}

fn works_in(project: &Project, store: &[&str], status: &str) {
    let report = project.json(&[&["build", "top"], store].concat(), 0);
    assert!(with_status(&report, status).contains(&"base".to_owned()), "{report}");
    let run = project.run(&[store, &["run", "top", "--", "show"]].concat());
    assert_eq!(run.expect(0).stdout, "1 2 3");
}

#[test]
fn the_later_of_two_rules_for_one_name_wins() {
    let project = Project::new();
    project.quick_package("top", "");
    project.write("top/steps.cmake", "install(FILES general/table special/table DESTINATION etc)");
    project.write("top/general/table", "general");
    project.write("top/special/table", "special");
    let run = project.run(&["run", "top", "--", "sh", "-c", "cat \"$TOP_PREFIX/etc/table\""]);
    assert_eq!(run.expect(0).stdout, "special");
}

#[test]
fn scripts_and_cmake_functions_follow_a_prefix_that_is_fetched_or_moved() {
    let project = naming_its_prefix("");
    works_in(&project, &["--store=second", "--cache=cache"], "fetched");
    works_in(&project, &["--store=moved"], "reused");
}

#[test]
fn a_prefix_that_cannot_be_rewritten_is_built_again() {
    let project = naming_its_prefix(
        r#"execute_process(COMMAND printf "\\0%s" "${CMAKE_INSTALL_PREFIX}" OUTPUT_FILE "${CMAKE_SOURCE_DIR}/binary")"#,
    );
    let pulled = project.json(&["cache", "pull", "--cache=cache", "--store=second"], 0);
    assert_eq!(items(&pulled["packages"])[0]["status"], "skipped");
    works_in(&project, &["--store=second", "--cache=cache"], "built");
    works_in(&project, &["--store=moved"], "built");
}

#[test]
fn a_step_that_hangs_ends_at_the_timeout() {
    let project = Project::new();
    project.quick_package("top", "generate = [['sh', '-c', 'sleep 600 & sleep 600']]");
    project
        .run(&["build", "--timeout=1"])
        .expect(1)
        .says(&["sh was stopped at the timeout of 1 s"]);
}

#[test]
#[ignore = "full tier: mounts a small file system, which needs user namespaces"]
fn what_is_built_can_be_used_on_a_full_disk() {
    let project = Project::new();
    project.quick_package("top", "");
    project.json(&["build", "--store=first"], 0);
    fs::create_dir(project.path("store")).unwrap();
    let script = r#"mount -t tmpfs -o size=2m tmpfs store && cp -a first/. store || exit 9
        cat /dev/zero >store/filler
        "$0" build && "$0" run top -- true && "$0" find top && "$0" explain && "$0" gc"#;
    project.with_own_mounts(script).expect(0).says(&["reused"]);
}

#[test]
fn any_way_to_leave_a_file_outside_fails_also_beside_a_store_in_a_cache_folder() {
    let project = Project::new();
    project.quick_package("top", "");
    let build = |step: &str, script: &str| {
        let script = format!(
            "cd \"$(dirname \"$0\")\"; out='{}'; {script}",
            project.path(".cache").display()
        );
        project.write("top/step.sh", &script);
        project.write("top/steps.cmake", step);
        project.run(&["build", "--store=.cache/store"])
    };
    let installing =
        r#"install(CODE "execute_process(COMMAND sh \"${CMAKE_SOURCE_DIR}/step.sh\")")"#;
    let compiling = r#"add_custom_target(step ALL sh "${CMAKE_SOURCE_DIR}/step.sh" VERBATIM)"#;
    for (step, script, name) in [
        (installing, r#"touch "$out/empty""#, ".cache/empty"),
        (installing, r#"ln step.sh "$out/linked""#, ".cache/linked"),
        (installing, r#"mkdir d; cp step.sh d; mv d "$out/moved""#, ".cache/moved"),
        (compiling, r#"cp step.sh "$out/copied""#, ".cache/copied"),
    ] {
        build(step, script).expect(1).says(&["outside its prefix", name]);
    }
    let harmless = r#"echo >>"$out/log"; mkdir "$out/__pycache__"; cp step.sh "$out/__pycache__""#;
    build(compiling, harmless).expect(0);
}

#[test]
fn gc_keeps_what_a_lock_file_pins_and_what_tests_need() {
    let project = Project::new();
    project.quick_package("reference", "");
    let needs = "[test]\ncommand = ['true']\n[[dependency]]\nspec = 'reference'\ntypes = ['test']";
    project.quick_package("top", needs);
    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'top'");
    for words in [&["matrix", "--lock"][..], &["matrix", "--test"], &["matrix"], &["gc"]] {
        project.run(words).expect(0);
    }
    assert_eq!(project.prefixes(), ["reference", "top"]);

    project.append("recipes/top.toml", "[[version]]\nnumber = '2.0'\npath = '../top'");
    for words in [&["matrix"][..], &["build", "top"], &["gc"]] {
        project.run(&[words, &["--store=second"]].concat()).expect(0);
    }
    project.run(&["find", "--store=second"]).expect(0).says(&["top@1.0", "top@2.0"]);
}
