//! One prefix made of many.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, contents, succeed};

/// A recipe whose shell `script` fills the folder that it runs in. `$S` is the source and `$P` the prefix.
pub(crate) fn scripted(project: &Project, name: &str, script: &str, more: &str) {
    project.write(
        &format!("{name}/script"),
        &format!("set -e; S=$PWD P=$1; cd \"$DESTDIR$P\"; mkdir bin lib share\n{script}"),
    );
    project.recipe(
        name,
        "commands",
        &format!("commands = [['sh', 'script', '{{prefix}}']]\n{more}"),
    );
    let recipe = format!("recipes/{name}.toml");
    project.write(&recipe, &format!("contains = 'files'\n{}", project.read(&recipe)));
}

/// `app` prints 42 through `libmid.so`, which needs `libbase.so` of the package `base`.
fn app_on_base(project: &Project) {
    let base = r#"echo 'int base(void) { return 41; }' | cc -xc - -shared -fPIC -o lib/libbase.so
        mkdir lib/pkgconfig share/data; echo same >share/LICENSE; echo kernel >share/data/k
        printf 'Name: base\nDescription: b\nVersion: 1\nlibdir=%s/lib\n' "$P" >lib/pkgconfig/base.pc"#;
    scripted(project, "base", base, "");
    let app = r#"echo 'int base(void); int mid(void) { return base() + 1; }' | cc -xc - -shared -fPIC -lbase -o lib/libmid.so
        echo 'int mid(void), printf(const char*, ...); int main(void) { printf("%d", mid()); }' | cc -xc - -Llib -lmid -o bin/app
        echo same >share/LICENSE"#;
    let links = "{ path = 'share/data', to = '{prefix.base}/share/data' }, { path = 'lib/data', to = '{prefix.base}/share/data' }";
    scripted(
        project,
        "app",
        app,
        &format!("[[dependency]]\nspec = 'base'\n[install]\nlinks = [{links}]"),
    );
}

#[track_caller]
fn assert_works(view: &Path) {
    assert_eq!(succeed(Command::new(view.join("bin/app")).env_clear()), "42");
    assert_eq!(fs::read_to_string(view.join("lib/data/k")).unwrap(), "kernel\n");
    let mut ask = Command::new("pkg-config");
    let folder = succeed(
        ask.args(["--variable=libdir", "base"]).env("PKG_CONFIG_PATH", view.join("lib/pkgconfig")),
    );
    assert_eq!(
        Path::new(&folder.trim().replace("\\", "")).canonicalize().unwrap(),
        view.join("lib")
    );
}

#[test]
fn links_outlive_gc_and_a_copy_outlives_the_store() {
    let project = Project::named("plain");
    app_on_base(&project);
    project.run(&["view", "linked", "app"]).expect(0).says(&["linked has base, app"]);
    assert!(project.path("linked/lib/libbase.so").is_symlink());
    assert_eq!(
        project.json(&["view", "copied", "--copy"], 0)["tied_to_store"],
        serde_json::json!([])
    );

    project.append("base/script", "\n# Another build.");
    project.run(&["build", "app"]).expect(0);
    project.run(&["build"]).expect(0);
    project.run(&["gc"]).expect(0);
    assert_works(&project.path("linked"));
    project.run(&["verify", "linked", "--target=cpu"]).expect(0);

    fs::remove_dir_all(project.path("store")).unwrap();
    fs::rename(project.path("copied"), project.path("shipped")).unwrap();
    assert_works(&project.path("shipped"));
    project.run(&["verify", "shipped", "--target=cpu"]).expect(0);
}

#[test]
fn a_library_whose_runpath_has_only_its_dependency_loads_from_a_view_of_links() {
    let project = Project::plain();
    app_on_base(&project);
    let mid = r#"echo 'int base(void); int mid(void) { return base(); }' |
        cc -xc - -shared -fPIC -lbase -Wl,-rpath,"$LIBRARY_PATH" -o lib/libmid.so"#;
    scripted(&project, "mid", mid, "[[dependency]]\nspec = 'base'");
    for (root, is_link) in [("app", true), ("mid", false)] {
        project.run(&["view", "out", root]).expect(0);
        let library = project.path("out/lib/libmid.so");
        let loaded = succeed(Command::new("ldd").arg(&library).env_remove("LD_LIBRARY_PATH"));
        assert!(loaded.contains("libbase.so => /"), "{root}: {loaded}");
        assert_eq!(library.is_symlink(), is_link);
    }
}

#[test]
fn a_library_that_links_to_a_build_dependency_is_named() {
    let project = Project::plain();
    app_on_base(&project);
    let mid = r#"L=${CMAKE_PREFIX_PATH%%:*}/lib; echo 'int base(void); int mid(void) { return base(); }' |
        cc -xc - -shared -fPIC -L"$L" -lbase -Wl,-rpath,"$L" -o lib/libmid.so"#;
    for (kind, is_named) in [("build", true), ("link", false)] {
        scripted(
            &project,
            "mid",
            mid,
            &format!("[[dependency]]\nspec = 'base'\ntypes = ['{kind}']"),
        );
        for words in [&["view", "linked", "mid"][..], &["view", "copied", "mid", "--copy"]] {
            let run = project.run(words).expect(0);
            let says = run.stderr.contains("lib/libmid.so looks for libraries in base");
            assert_eq!(says, is_named, "{run:?}");
        }
    }
}

#[test]
fn a_way_to_a_build_dependency_still_leads_there_and_ties_a_copy_to_the_store() {
    let project = Project::plain();
    scripted(&project, "headers", "mkdir include; touch include/h.h", "");
    let app =
        r#"printf 'Name: a\nDescription: a\nVersion: 1\nheaders=%s\n' "$CPATH" >share/app.pc"#;
    scripted(&project, "app", app, "[[dependency]]\nspec = 'headers'\ntypes = ['build']");
    project.run(&["view", "linked"]).expect(0);
    project.run(&["view", "deep/copy", "--copy"]).expect(0).says(&["share/app.pc names the store"]);
    for view in ["linked", "deep/copy"] {
        let mut ask = Command::new("pkg-config");
        ask.args(["--variable=headers", "app"]).env("PKG_CONFIG_PATH", format!("{view}/share"));
        let folder = succeed(ask.current_dir(&project.root));
        assert!(project.path(folder.trim()).join("h.h").exists(), "{folder}");
    }
}

#[test]
fn a_program_compiles_against_a_prefix_as_the_manual_says() {
    let project = Project::plain();
    app_on_base(&project);
    project.append("base/script", "\nmkdir include; echo 'int base(void);' >include/base.h");
    project.write("own.c", "#include <base.h>\nint main(void) { return base(); }");
    let script = r#"cc -I"$BASE_PREFIX/include" own.c -lbase -o own && ./own"#;
    project.run(&["run", "base", "--", "sh", "-c", script]).expect(41);
}

#[test]
fn a_file_is_never_put_under_another_name() {
    let project = Project::plain();
    scripted(&project, "app", r#"touch share/file "share/caf$(printf '\351')""#, "");
    let name = "app:share/caf\u{fffd}";
    project.run(&["view", "out"]).expect(2).says(&["not UTF-8", name]);
    project.run(&["view", "out", "--exclude", name]).expect(0);
    assert_eq!(fs::read_dir(project.path("out/share")).unwrap().count(), 1);
}

#[test]
fn conflicts_are_named_and_can_be_excluded() {
    let project = Project::plain();
    scripted(&project, "base", "echo base >share/README; echo file >share/doc", "");
    scripted(
        &project,
        "app",
        "echo app >share/README; mkdir share/doc; touch share/doc/a",
        "[[dependency]]\nspec = 'base'",
    );
    project
        .run(&["view", "out"])
        .expect(2)
        .says(&["share/README: base and app", "share/doc: base, and a folder of app"]);
    assert!(!project.path("out").exists());
    let excluded = ["--exclude=base:share/README", "--exclude=share/doc", "--exclude=share/docs"];
    let run = project.run(&[&["view", "out"][..], &excluded].concat()).expect(0);
    assert_eq!(
        run.says(&["--exclude share/docs matches nothing"]).stderr.matches("--exclude").count(),
        1
    );
    assert_eq!(
        (project.read("out/share/README"), project.path("out/share/doc").exists()),
        ("app\n".into(), false)
    );
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let project = Project::plain();
    scripted(&project, "app", "for f in gone edited kept; do echo 1 >share/$f; done", "");
    project.write("out/share/mine", "mine");
    let view = || project.run(&["view", "out", "--copy"]);
    view().expect(0);
    project.write("out/share/edited", "edited");

    let elsewhere = project.write("elsewhere/file", "");
    fs::create_dir_all(project.path("out/lib")).unwrap();
    symlink(elsewhere.with_file_name(""), project.path("out/lib/own")).unwrap();
    scripted(
        &project,
        "app",
        "mkdir lib/own; for f in edited kept mine ../lib/own/new; do echo 2 >share/$f; done",
        "",
    );
    let before = contents(&project.path("out"));
    view().expect(2).says(&["nothing was written", "\n  lib/own\n  share/edited\n  share/mine\n"]);
    assert_eq!(contents(&project.path("out")), before);
    assert!(!project.path("elsewhere/new").exists());

    scripted(&project, "app", "mkdir share/kept; echo 3 >share/kept/now-a-folder", "");
    view().expect(0);
    let names: Vec<String> = contents(&project.path("out/share")).into_keys().collect();
    assert_eq!(names, ["edited", "kept/now-a-folder", "mine"]);
    project.run(&["view", "store/view"]).expect(2).says(&["inside the store"]);
    project.run(&["view", "out/share/mine"]).expect(2).says(&["it is a file"]);
}

#[test]
fn a_copy_says_what_ties_it_to_a_place_and_takes_in_what_it_links_to() {
    let project = Project::plain();
    scripted(&project, "maker", "echo made >share/table", "");
    let more = "[[dependency]]\nspec = 'maker'\ntypes = ['build']\n[install]\nlinks = [{ path = 'share/made', to = '{prefix.maker}/share' }]";
    scripted(
        &project,
        "app",
        r#"echo "$P/share" >share/text; printf '\0%s/' "$P" >share/binary; gzip <share/text >share/packed"#,
        more,
    );
    let run = project.run(&["view", "out", "--copy"]).expect(0);
    run.says(&["share/text names this folder", "share/binary names the store"])
        .says(&["share/packed names the store"]);
    assert_eq!(
        project.read("out/share/text"),
        format!("{}\n", project.path("out/share").display())
    );
    assert_eq!(contents(&project.path("out"))["share/made/table"], b"made\n");
}

#[test]
fn a_cell_that_is_not_whole_gives_nothing_to_use() {
    let project = Project::plain();
    scripted(&project, "app", "touch share/file", "[[contract]]\nsymbols = ['sgemm']");
    for command in ["view", "modules"] {
        project.run(&[command, "out"]).expect(1).says(&["sgemm"]);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn empty_folders_come_and_go() {
    let project = Project::plain();
    let view = |script| {
        scripted(&project, "app", &format!("touch share/file; {script}"), "");
        project.run(&["view", "out"]).expect(0);
        ["include", "share/x"]
            .map(|name| project.path("out").join(name).metadata().ok().map(|each| each.is_dir()))
    };
    assert_eq!(view("mkdir include; touch share/x"), [Some(true), Some(false)]);
    assert_eq!(view("touch include; mkdir share/x"), [Some(false), Some(true)]);
    project.write("out/bin/mine", "mine");
    assert_eq!(view("rmdir bin"), [None, None]);
    assert_eq!(project.read("out/bin/mine"), "mine");
}

#[test]
fn links_that_run_in_a_circle_are_taken_in_once() {
    let project = Project::plain();
    let circle = "echo made >lib/table; ln -s ../lib share/there; ln -s ../share lib/back";
    scripted(&project, "maker", circle, "");
    let more = "[[dependency]]\nspec = 'maker'\ntypes = ['build']\n[install]\nlinks = [{ path = 'share/made', to = '{prefix.maker}/share' }]";
    scripted(&project, "app", "touch share/file", more);
    project.run(&["view", "out", "--copy"]).expect(0);
    fs::remove_dir_all(project.path("store")).unwrap();
    assert_eq!(project.read("out/share/made/there/back/there/table"), "made\n");
}

#[test]
fn a_package_is_not_taken_for_the_folder() {
    let project = Project::plain();
    scripted(&project, "app", "touch share/file", "");
    for command in ["view", "modules"] {
        for words in [&["app"][..], &["app@1"], &["app", "--target=cpu"]] {
            project.run(&[&[command], words].concat()).expect(2).says(&["is a package", "./app"]);
        }
    }
    assert_eq!(contents(&project.path("app")).len(), 1);
    project.run(&["view", "./app@1"]).expect(0);
    project.run(&["modules", "app@2", "app"]).expect(0);
}
