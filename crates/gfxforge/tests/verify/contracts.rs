//! `--require`: absent exports and stubs.

use gfxforge_fixtures::Folder;

use crate::{BLAS, SOLVER, expect, refused};

const FUNCTIONS: &str = "
    #define ARGUMENTS void *handle, int m, long n, float alpha, double beta, char flag, float *c, long ldc, short last
    int stub_plain(ARGUMENTS) { return 14; }
    int stub_local(ARGUMENTS) { int status = -1; return status; }
    static __attribute__((noinline)) int excluded(void) { return 2; }
    int stub_calling(ARGUMENTS) { return excluded(); }
    int stub_forwarding(ARGUMENTS) { return stub_plain(handle, m, n, alpha, beta, flag, c, ldc, last); }
    int stub_checking(ARGUMENTS) { if (!handle) return 1; return 14; }
    int real_choosing(ARGUMENTS) { return handle ? 0 : 14; }
    int real_choosing_too(ARGUMENTS) { return m > 3 ? 14 : 0; }
    int real_success(ARGUMENTS) { return 0; }
    int real_checking(ARGUMENTS) { if (!handle) return 1; *c = alpha; return 0; }
    int real_storing(ARGUMENTS) { *c = alpha; return 5; }
    int real_argument(ARGUMENTS) { return m; }
    int real_computing(ARGUMENTS) { int sum = 3; while (m--) sum += n; return sum; }
    int getpid(void), state = 7;
    int real_calling(ARGUMENTS) { getpid(); return 3; }
    int real_global(ARGUMENTS) { return state; }";

#[test]
fn stubs_are_found_under_any_hardening_and_real_functions_are_not() {
    let folder = Folder::default();
    folder.write("all.txt", "stub_*\nreal_*\n");
    folder.write("f.c", FUNCTIONS);
    let hardening = "-fcf-protection -fstack-protector-all -fstack-clash-protection -fno-omit-frame-pointer -fno-plt";
    for compiler in ["gcc", "clang-22"] {
        for flags in [
            "-O0",
            "-O2",
            "-Oz",
            if compiler == "gcc" {
                "-O2 -mfunction-return=thunk -fcf-protection=none"
            } else {
                "-O1"
            },
            "-O2 -fzero-call-used-regs=all",
            &format!("-O0 {hardening}"),
            &format!("-O2 -mavx2 {hardening}"),
        ] {
            println!("{compiler} {flags}");
            folder.run(&format!("{compiler} {flags} -shared -fPIC -s f.c -o libf.so"));
            let stubs = ["calling", "checking", "forwarding", "local", "plain"]
                .map(|kind| format!("stub-export libf.so stub_{kind}"));
            expect(&folder, "libf.so --require all.txt", &stubs.each_ref().map(String::as_str));
        }
    }
}

#[test]
fn stubs_are_found_in_arm_code() {
    let folder = Folder::default();
    folder.write("all.txt", "stub_plain\nreal_success\nreal_storing\nreal_argument\n");
    folder.write("f.c", FUNCTIONS);
    for flags in ["-O0", "-O2 -mbranch-protection=pac-ret+leaf+bti -mno-omit-leaf-frame-pointer"] {
        folder.run(&format!("clang-22 --target=aarch64-linux-gnu {flags} -fuse-ld=lld -nostdlib -shared -fPIC f.c -o libf.so"));
        expect(
            &folder,
            "libf.so --require all.txt --allow-undefined getpid",
            &["stub-export libf.so stub_plain"],
        );
    }
}

#[test]
fn a_stub_gemm_that_is_only_imported_is_a_warning() {
    let folder = Folder::default();
    folder.library(
        "p/libblas.so",
        "int sgemm(void) { return 14; } int version(void) { return 6; }",
        "",
    );
    folder.library(
        "p/libsolver.so",
        &format!("{SOLVER} int version(void); void *use = version;"),
        "p/libblas.so",
    );
    expect(&folder, "p", &["stub-export? libblas.so sgemm"]);
    folder.write("gemm.txt", "sgemm");
    expect(&folder, "p --require gemm.txt", &["stub-export libblas.so sgemm"]);
}

#[test]
fn only_what_a_new_link_can_use_counts_as_exported() {
    let folder = Folder::default();
    folder.write("versions", "V1 {};");
    let source = r#"
        __attribute__((weak)) int weak(void) { return 0; }
        __attribute__((visibility("hidden"))) int hidden(void) { return 0; }
        __attribute__((symver("retired@V1"))) int old(void) { return 0; }
        int puts(); void *use = puts;"#;
    folder.library("p/libx.so", source, "-Wl,--version-script=versions");
    folder.write("list.txt", "weak\nhidden\nretired\nputs\nnone*\nw*\n");
    let absent =
        ["hidden", "none*", "puts", "retired"].map(|name| format!("missing-export libx.so {name}"));
    let report = expect(&folder, "p --require list.txt", &absent.each_ref().map(String::as_str));
    assert_eq!([&report["checked"]["required"], &report["checked"]["required_found"]], [5, 1]);
}

#[test]
fn the_built_in_contracts_name_each_releases_functions() {
    let folder = Folder::default();
    folder.library("p/libblas.so", "int rocblas_sgemm(void) { return 0; }", "");
    for (name, count) in [("gemm@5.5", 21), ("gemm@6.4", 65)] {
        let report = crate::json(&folder, &format!("verify p --require {name}"));
        assert_eq!(
            [&report["checked"]["required"], &report["checked"]["required_found"]],
            [count, 1]
        );
    }
    refused(&folder, "p --require gemm@9", "gemm@6.4");
}

#[test]
fn a_list_is_read_as_editors_save_it_or_refused_with_the_cause() {
    let folder = Folder::default();
    folder.library("p/libblas.so", BLAS, "");
    for text in
        ["\u{feff}sgemm\r\n\r\n dgemm # why\r\n", "# é\rsgemm@@V1\rdgemm", "sgemm\t\ndgemm\ndgemm"]
    {
        folder.write("list.txt", text);
        expect(&folder, "p --require list.txt", &["missing-export libblas.so dgemm"]);
    }
    for (text, says) in [
        ("# none\n", "names no symbol"),
        ("s\0g\0", "UTF-16"),
        ("\nsgemm, dgemm", "list.txt:2"),
        ("s[", "list.txt"),
    ] {
        folder.write("list.txt", text);
        refused(&folder, "p --require list.txt", says);
    }
    refused(&folder, "p --require absent.txt", "absent.txt");
}
