//! Functions that can only fail, as compilers and their instrumentation shape them.

use gfxforge_fixtures::Folder;
use gfxforge_inspect::elf::{Elf, Linkage};
use gfxforge_inspect::host::Image;

const FUNCTIONS: &str = "
    #define APART static __attribute__((noinline))
    int state, getpid(void);
    APART int check(void *h) { return h ? 2 : 1; }

    int stub_plain(void *h) { return 14; }
    int stub_adjacent(void *h) { if (!h) return 1; return 2; }
    int stub_apart(void *h) { if (!h) return 1; return 14; }
    int stub_falling(void *h) { if (!h) return 9; return 5; }
    int stub_negative(void *h) { return h ? -1 : -2; }
    int stub_three(void *h, int n, void *p) { if (!h) return 1; if (n < 0) return 4; return 14; }
    int stub_calling(void *h) { return check(h) + 1; }

    int real_success(void *h) { if (!h) return 1; return 0; }
    int real_quick_return(void *h, int n) { if (!h) return 1; if (!n) return 0; return 14; }
    int real_shifted(void *h) { return check(h) - 1; }
    int real_argument(int n) { return n + 1; }
    int real_storing(int *out) { *out = 1; return 2; }
    int real_setting(int n) { state = n; return 2; }
    int real_reading(void) { return state; }
    int real_importing(void) { getpid(); return 2; }";

#[test]
fn several_failures_and_instrumentation_hide_no_stub_and_make_none() {
    let folder = Folder::default();
    folder.write("f.c", FUNCTIONS);
    let expected = "stub_adjacent 2, stub_apart 14, stub_calling 3, stub_falling 9, \
                    stub_negative -1, stub_plain 14, stub_three 14";
    let extras = ["", "-pg", "-pg -mfentry", "--coverage", "-finstrument-functions"];
    for compiler in ["gcc", "clang-22"] {
        for flags in
            ["-O0", "-O2", "-Os"].map(|level| extras.map(|e| format!("{level} {e}"))).concat()
        {
            folder.run(&format!("{compiler} {flags} -fPIC -c f.c"));
            folder.run("gcc -shared -s f.o -o libf.so");
            let bytes = folder.read("libf.so");
            let file = Elf::parse(&bytes).unwrap();
            let linkage = Linkage::read(&file).unwrap();
            let image = Image::new(&file, &linkage);
            let symbols = linkage.symbols(&bytes);
            let stubs = symbols.exports().filter_map(|symbol| {
                Some(format!("{} {}", symbol.name().escape_ascii(), image.stub_status(&symbol)?))
            });
            let mut stubs: Vec<_> = stubs.collect();
            stubs.sort();
            assert_eq!(stubs.join(", "), expected, "{compiler} {flags}");
        }
    }
}
