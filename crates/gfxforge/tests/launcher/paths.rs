//! Passes are shared between folders exactly when the folders leave no trace in the object.

use crate::project::{CLANG, HIPCC, Project, kernel};

on_each_compiler!(debug_information_is_shared_once_paths_are_mapped);

const MAPS: &str = "-ffile-prefix-map={here}=/source";

/// Compiles copies of `source` in two folders, and returns how many passes the second compiled.
fn compiled_again(compiler: &str, options: &str, source: &str) -> u64 {
    let mut project = Project::new("");
    let compiled = ["one", "thé other"].map(|folder| {
        project.enter(folder);
        project.write("a.cpp", format!("#include <helper.h>\n{source}"));
        project.write("include/helper.h", "inline int helper() { return 1; }\n");
        let line = format!("{compiler} {options} -I{{here}}/include -O1 -c {{here}}/a.cpp -o a.o");
        project.check(&line).0
    });
    compiled[1]
}

fn debug_information_is_shared_once_paths_are_mapped(compiler: &str) {
    let compiler = format!("{compiler} --offload-arch=gfx90a -cuid=1");
    let source = kernel("int host() { return helper(); }", "*x = 1;");
    assert_eq!(compiled_again(&compiler, "", &source), 0);
    assert_eq!(compiled_again(&compiler, "-g", &source), 2);
    assert_eq!(compiled_again(&compiler, &format!("-g {MAPS}"), &source), 0);
}

#[test]
fn gcc_debug_information() {
    let source = "int host() { return helper(); }";
    assert_eq!(compiled_again("g++", "-g", source), 1);
    assert_eq!(compiled_again("g++", &format!("-g {MAPS}"), source), 0);
}

#[test]
#[ignore = "full tier: many compiles"]
fn every_way_of_asking_for_the_file_name() {
    for source in [
        "const char* name = __FILE__;",
        "const char* name = __builtin_FILE();",
        // The path leaves a trace, but not its text.
        "int length = __builtin_strlen(__builtin_FILE());",
    ] {
        for compiler in ["clang++", "g++"] {
            assert_eq!(compiled_again(compiler, "", source), 1, "{compiler}: {source}");
            assert_eq!(compiled_again(compiler, MAPS, source), 0, "{compiler}: {source}");
        }
    }
}

#[test]
fn paths_that_a_compiler_does_not_map() {
    let lambda = "template <class T> const char* of(T) { return __PRETTY_FUNCTION__; }\n\
                  const char* name() { return of([] {}); }";
    // Clang 15 leaves this path as it is. Later ones map it, and then share the pass.
    let is_unmapped = Project::new("").run("hipcc --version").contains("clang version 15.");
    assert_eq!(compiled_again(&format!("{HIPCC} -x c++ -w"), MAPS, lambda), u64::from(is_unmapped));
    let overflow = "int add(int a, int b) { return a + b; }";
    assert_eq!(compiled_again("clang++ -fsanitize=undefined", MAPS, overflow), 1);
}

#[test]
fn build_folders_with_generated_headers_share_one_source() {
    let mut project = Project::with_kernel("#include <config.h>\nauto name = __FILE__;", "*x = 1;");
    let source = project.current.join("a.cpp");
    let options = "--offload-arch=gfx90a -cuid=1 -I{here} -o a.o";
    for (folder, passes) in [("build-1", (2, 0)), ("build-2", (0, 2))] {
        project.enter(folder);
        project.write("config.h", "extern int version;\n");
        assert_eq!(project.check(&format!("{CLANG} {options} -c {}", source.display())), passes);
    }
}
