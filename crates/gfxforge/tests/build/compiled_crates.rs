//! Rust dependencies are compiled once, and never served to a build that would have made others.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use walkdir::WalkDir;

use crate::project::{Project, prefix, succeed};

/// `app` prints `V` of each dependency. Its variant `word` is only in its build's environment.
fn app(dependencies: &[&str]) -> Project {
    let project = Project::new();
    let lines: String =
        dependencies.iter().map(|name| format!("{name}.path = '{name}'\n")).collect();
    write_crate(&project, "", &format!("[dependencies]\n{lines}[workspace]"), "");
    let values: String =
        dependencies.iter().map(|name| format!("{name}::V.to_string(),")).collect();
    project.write(
        "app/src/main.rs",
        &format!("fn main() {{ print!(\"{{}}\", [{values}].join(\" \")) }}"),
    );
    let build =
        "targets = ['bin:app']\nenv.WORD = '{variant.word}'\n[variants.word]\ndefault = 'one'";
    project.recipe("app", "cargo", build);
    project
}

fn write_crate(project: &Project, folder: &str, manifest: &str, code: &str) {
    let name = if folder.is_empty() { "app" } else { folder };
    let package =
        format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n{manifest}");
    project.write(&format!("app/{folder}/Cargo.toml"), &package);
    project.write(&format!("app/{folder}/src/lib.rs"), code);
}

#[track_caller]
fn output(project: &Project, word: &str) -> String {
    let report = project.json(&["build", &format!("app word={word}"), "--offline"], 0);
    succeed(&mut Command::new(prefix(&report, "app").join("bin/app")))
}

/// The stored files of a crate. One that is compiled again replaces its file, or adds one.
fn stored(project: &Project, name: &str) -> Vec<(PathBuf, std::time::SystemTime)> {
    let entries =
        WalkDir::new(project.path("store/cc/rust")).sort_by_file_name().into_iter().flatten();
    let is_it = |file: &str| {
        file.starts_with(&format!("lib{name}-"))
            && [".rlib", ".so"].iter().any(|end| file.ends_with(end))
    };
    let files = entries.filter(|entry| is_it(&entry.file_name().to_string_lossy()));
    files
        .map(|entry| (entry.path().to_owned(), entry.metadata().unwrap().modified().unwrap()))
        .collect()
}

#[test]
fn a_crate_is_compiled_once_also_after_a_failure_and_again_if_it_is_damaged_or_changed() {
    let project = app(&["table"]);
    let outside = project.write("outside", "first");
    write_crate(&project, "table", "", &format!("pub const V: &str = include_str!({outside:?});"));
    project.write("app/src/lib.rs", "pub use table::V; no Rust");
    project.run(&["build", "--offline"]).expect(1);
    project.write("app/src/lib.rs", "");
    let first = stored(&project, "table");
    assert_eq!((first.len(), output(&project, "two")), (1, "first".into()));
    assert_eq!(stored(&project, "table"), first);

    // The build that was served knows what the crate read.
    project.write("outside", "second");
    assert_eq!(output(&project, "two"), "second");
    stored(&project, "table").iter().for_each(|(file, _)| fs::write(file, "damaged").unwrap());
    assert_eq!(output(&project, "three"), "second");

    project.run(&["gc"]).expect(0);
    assert_eq!(stored(&project, "table").len(), 2);
    project.run(&["gc", "--all"]).expect(0);
    assert_eq!(stored(&project, "table"), []);
}

#[test]
fn crates_are_counted_cleared_and_kept_within_the_compile_caches_limit() {
    let project = app(&["table"]);
    write_crate(&project, "table", "", "pub const V: u8 = 1;");
    let upkeep = |flag| project.json(&["cc", flag], 0);
    output(&project, "one");
    output(&project, "two");
    let stats = upkeep("--stats");
    assert_eq!(stats["crates"], serde_json::json!({ "reused": 2, "compiled": 2 }));
    let file = stored(&project, "table")[0].0.metadata().unwrap();
    assert!(stats["entries"] == 2 && stats["bytes"].as_u64() > Some(file.len()), "{stats}");

    assert_eq!(upkeep("--clear")["entries"], 0);
    assert_eq!(project.path("store/cc/rust").read_dir().unwrap().count(), 0);
    upkeep("--max-size=1K");
    assert_eq!((output(&project, "three"), stored(&project, "table")), ("1".into(), vec![]));
}

#[test]
fn what_only_the_assembler_or_the_archiver_reads_is_each_builds_own() {
    let project = app(&["embedded", "by_macro", "sometimes"]);
    let script = |folder: &str, line: &str, more: &str| {
        let code = format!(
            r#"fn main() {{ let out = std::env::var("OUT_DIR").unwrap();
            std::process::Command::new("sh").args(["-c", {line:?}]).current_dir(&out).status().unwrap(); {more} }}"#
        );
        project.write(&format!("app/{folder}/build.rs"), &code);
    };
    let shown = |value: &str| {
        format!(
            "pub struct V; impl V {{ pub fn to_string(&self) -> String {{ unsafe {{ {value} }}.to_string() }} }}"
        )
    };
    let embed = r#"std::arch::global_asm!(concat!(".data\n.globl ", NAME, "\n", NAME, ": .incbin \"", FILE, "\""));"#;
    let used = |name: &str| {
        format!("extern \"C\" {{ static {name}: u8; }} {}", shown(&format!("{name} as char")))
    };
    for name in ["embedded", "by_macro"] {
        script(name, "echo $WORD >\"$CARGO_MANIFEST_DIR/word\"", "");
    }
    let own = embed.replace("NAME", "\"FIRST\"").replace("FILE", "\"embedded/word\"");
    write_crate(&project, "embedded", "", &(own + &used("FIRST")));
    let body = embed.replace("NAME", "$name").replace("FILE", "$file");
    let rules = format!(
        "#[macro_export] macro_rules! embed {{ ($name:literal, $file:literal) => {{ {body} }} }}"
    );
    write_crate(&project, "embedder", "", &rules);
    let code = format!("embedder::embed!(\"SECOND\", \"by_macro/word\"); {}", used("SECOND"));
    write_crate(&project, "by_macro", "[dependencies]\nembedder.path = '../embedder'", &code);

    // The first build's archive is empty.
    script(
        "sometimes",
        "ar rc libl.a; test $WORD = one && exit
        echo 'int length(void) { return 7; }' | cc -xc -c - -o l.o && ar rc libl.a l.o",
        r#"println!("cargo::rustc-link-lib=static=l\ncargo::rustc-link-search=native={out}")"#,
    );
    let code = "extern \"C\" { pub fn length() -> i32; } pub const V: u8 = 0;";
    write_crate(&project, "sometimes", "", code);
    project.write(
        "app/src/main.rs",
        r#"fn main() { let length = if env!("WORD").len() == 3 { 0 } else { unsafe { sometimes::length() } };
        print!("{} {} {length}", embedded::V.to_string(), by_macro::V.to_string()) }"#,
    );
    assert_eq!([output(&project, "one"), output(&project, "seven")], ["o o 0", "s s 7"]);
}

#[test]
fn another_rustc_than_the_keyed_one_shares_nothing() {
    let project = app(&["table"]);
    write_crate(&project, "table", "", "pub const V: bool = cfg!(wrapped);");
    assert_eq!(output(&project, "one"), "false");
    let recipe = project.read("recipes/app.toml");
    let wrapper = project.script("wrapper", r#"exec "$@" --cfg wrapped"#);
    let rustc = project.script("rustc", r#"exec rustc "$@" --cfg wrapped"#);
    for (name, program) in [
        ("RUSTC", &rustc),
        ("RUSTC_WORKSPACE_WRAPPER", &wrapper),
        ("CARGO_BUILD_RUSTC_WRAPPER", &wrapper),
    ] {
        let line = format!("env.{name} = {program:?}\nenv.WORD");
        project.write("recipes/app.toml", &recipe.replace("env.WORD", &line));
        assert_eq!(output(&project, "one"), "true", "{name}");
    }
}

#[test]
fn what_reads_the_environment_gets_each_builds_own() {
    let project =
        app(&["direct", "by_file", "by_setting", "by_archive", "by_macro", "by_nosy", "steady"]);
    let script = |folder: &str, body: &str| {
        let start = r#"let (word, out) = (std::env::var("WORD").unwrap(), std::env::var("OUT_DIR").unwrap());
            println!("cargo::rerun-if-changed=build.rs");"#;
        project.write(
            &format!("app/{folder}/build.rs"),
            &format!("#![allow(unused)] fn main() {{ {start} {body} }}"),
        );
    };
    let included = r#"pub const V: &str = include!(concat!(env!("OUT_DIR"), "/v.rs"));"#;
    write_crate(&project, "direct", "", r#"pub const V: &str = env!("WORD");"#);
    write_crate(&project, "by_file", "", included);
    script("by_file", r#"std::fs::write(out + "/v.rs", format!("{word:?}")).unwrap()"#);
    write_crate(&project, "by_setting", "", r#"pub const V: bool = cfg!(word = "one");"#);
    script("by_setting", r#"println!("cargo::rustc-cfg=word={word:?}")"#);
    write_crate(
        &project,
        "by_archive",
        "",
        r#"extern "C" { fn length() -> i32; } pub struct V;
        impl V { pub fn to_string(&self) -> String { unsafe { length() }.to_string() } }"#,
    );
    script(
        "by_archive",
        r#"let line = "echo \"int length(void) { return ${#WORD}; }\" | cc -xc -c - -o l.o && ar rc libl.a l.o";
        std::process::Command::new("sh").args(["-c", line]).current_dir(&out).status().unwrap();
        println!("cargo::rustc-link-lib=static=l\ncargo::rustc-link-search=native={out}")"#,
    );
    let write_macro = |name: &str, text: &str| {
        let code = format!(
            "use proc_macro::TokenStream;\n#[proc_macro]\n\
             pub fn v(_: TokenStream) -> TokenStream {{ format!(\"{{:?}}\", {text}).parse().unwrap() }}"
        );
        write_crate(
            &project,
            name,
            "[lib]\nproc-macro = true\n[dependencies]\nlook.path = '../look'",
            &code,
        );
    };
    write_crate(
        &project,
        "look",
        "",
        r#"pub fn word() -> String { std::env::var("WORD").unwrap() }"#,
    );
    write_macro("prying", "look::word()");
    write_macro("nosy", r#"std::env::var("WORD").unwrap()"#);
    write_crate(
        &project,
        "by_nosy",
        "[dependencies]\nnosy.path = '../nosy'",
        "pub const V: &str = nosy::v!();",
    );
    write_macro("plain", "\"same\"");
    write_crate(
        &project,
        "relay",
        "[dependencies]\nprying.path = '../prying'",
        "pub use prying::v;",
    );
    write_crate(
        &project,
        "by_macro",
        "[dependencies]\nrelay.path = '../relay'",
        "pub const V: &str = relay::v!();",
    );
    write_crate(
        &project,
        "steady",
        "[dependencies]\nplain.path = '../plain'",
        &format!("{included} const _: &str = plain::v!();"),
    );
    script("steady", r#"std::fs::write(out + "/v.rs", "\"same\"").unwrap()"#);

    assert_eq!(output(&project, "one"), "one one true 3 one one same");
    let shared = || ["look", "prying", "plain", "steady"].map(|name| stored(&project, name));
    let first = shared();
    assert_eq!(output(&project, "q7zx9w"), "q7zx9w q7zx9w false 6 q7zx9w q7zx9w same");
    assert_eq!((shared(), first.each_ref().map(Vec::len)), (first.clone(), [1; 4]));
    assert_eq!(stored(&project, "direct"), [], "the value of a variable is not kept");
}

#[test]
fn a_projects_own_wrapper_stays() {
    let project = app(&["table"]);
    write_crate(&project, "table", "", "pub const V: bool = cfg!(wrapped);");
    let wrapper = project.script("wrapper", r#"exec "$@" --cfg wrapped"#);
    project.write("app/.cargo/config.toml", &format!("build.rustc-wrapper = {wrapper:?}"));
    assert_eq!(output(&project, "one"), "true");
}
