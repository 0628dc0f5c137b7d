//! The dynamic loader's rules beyond finding libraries and symbols.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::bundle;

use crate::expect;

#[test]
fn a_version_need_of_a_library_that_nothing_loads_aborts_the_loader() {
    let folder = Folder::default();
    folder.write("map", "V1 { global: *; };");
    folder.library("p/librt.so.4", "int sync_all(void) { return 0; }", "-Wl,--version-script=map");
    let calls = "int sync_all(void); int go(void) { return sync_all(); }";
    folder.library("p/libmodule.so", calls, "p/librt.so.4");
    // Turns the first entry of the dynamic section, which is that DT_NEEDED, into a DT_DEBUG.
    let listing = folder.run("readelf -d p/libmodule.so");
    let offset = listing.split_whitespace().find_map(|word| word.strip_prefix("0x")).unwrap();
    folder.edit("p/libmodule.so", |bytes| bytes[usize::from_str_radix(offset, 16).unwrap()] = 21);
    expect(&folder, "p --allow-undefined sync_*", &["missing-library libmodule.so librt.so.4"]);

    folder.library("p/libhost.so", "", "p/libmodule.so p/librt.so.4");
    expect(&folder, "p", &[]);
}

#[test]
fn a_library_with_an_executable_stack_is_named() {
    let folder = Folder::default();
    folder.library("p/libquiet.so", "", "-Wl,-z,noexecstack");
    folder.compile("p/program", "int main() {}", "-Wl,-z,execstack");
    expect(&folder, "p", &[]);
    folder.library("p/libloud.so", "", "-Wl,-z,execstack");
    expect(&folder, "p", &["executable-stack? libloud.so"]);
}

#[test]
fn a_strong_symbol_that_an_earlier_library_takes_over_is_named() {
    let folder = Folder::default();
    let check = |attribute: &str, flags: [&str; 2], expected: &[&str]| {
        for (name, flags) in ["old", "new"].into_iter().zip(flags) {
            let source =
                format!("{attribute} int table[4]; int {name}(void) {{ return table[0]++; }}");
            folder.library(&format!("p/lib{name}.so"), &source, flags);
        }
        folder.library("p/libboth.so", "", "p/libold.so p/libnew.so");
        expect(&folder, "p", expected);
    };
    check("", ["", ""], &["duplicate-symbol? libnew.so table"]);
    check("__attribute__((weak))", ["", ""], &[]);
    check("__attribute__((visibility(\"hidden\")))", ["", ""], &[]);
    check("", ["", "-Wl,-Bsymbolic"], &[]);
    check("", ["-Wl,--default-symver", "-Wl,--default-symver"], &[]);

    check("", ["", ""], &["duplicate-symbol? libnew.so table"]);
    folder.remove("p/libboth.so");
    expect(&folder, "p", &[]);
}

#[test]
fn a_constant_may_be_defined_twice_and_a_library_may_replace_the_presets_of_one_that_it_links() {
    let folder = Folder::default();
    let source = "const int number = 1; const char *const name = \"x\"; int preset = 1, zeroed;
        static __attribute__((used)) const void *own[] = { &number, &name, &preset, &zeroed };";
    let [preset, zeroed] =
        ["duplicate-symbol? libnew.so preset", "duplicate-symbol? libnew.so zeroed"];
    folder.library("p/libnew.so", source, "");
    for (links, expected) in [("", &[preset, zeroed][..]), ("p/libnew.so", &[zeroed])] {
        folder.library("p/libold.so", source, links);
        folder.library("p/libboth.so", "", "p/libold.so p/libnew.so");
        expect(&folder, "p", expected);
    }
}

#[test]
fn a_function_that_is_taken_over_matters_between_gpu_libraries() {
    let folder = Folder::default();
    let source = "int launch(void) { return 0; } static __attribute__((used)) void *own = launch;";
    for (code, expected) in [
        (vec![], vec![]),
        (vec![bundle("gfx90a", &["k"])], vec!["duplicate-symbol? libnew.so launch"]),
    ] {
        folder.gpu_library("p/libold.so", &code, source, "");
        folder.gpu_library("p/libnew.so", &code, source, "");
        folder.library("p/libboth.so", "", "p/libold.so p/libnew.so");
        expect(&folder, "p", &expected);
    }
}

#[test]
fn only_the_thread_debugging_library_may_leave_a_debuggers_functions_open() {
    let folder = Folder::default();
    let source =
        |name: &str| format!("int ps_getpid(void); int {name}(void) {{ return ps_getpid(); }}");
    folder.library("p/libthread_db.so.1", &source("td_ta_new"), "");
    folder.library("p/libother.so", &source("other"), "");
    expect(&folder, "p", &["unresolved-symbol libother.so ps_getpid"]);
}
