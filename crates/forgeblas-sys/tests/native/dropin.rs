//! `+dropin`: programs that know only rocBLAS or hipBLAS, on the cpu backend.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::builds::{exports_of, install};
use crate::{gcc, program, run, scratch, source};

/// It is moved after its install, and built without optimization to keep the test short.
static DROPIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dropin");
    let moved = folder.join("moved");
    if moved.exists() {
        fs::remove_dir_all(&moved).unwrap();
    }
    let installed = install(&folder, &["FORGEBLAS_DROPIN=ON", "CMAKE_BUILD_TYPE=None"]);
    fs::rename(installed, &moved).unwrap();
    moved
});

const PRODUCT_AND_SOLUTION: &str = "2 9 6 19\n1 2 3 4\n";

/// What `hipblas_user.c` prints. hipBLAS itself gives the same statuses.
fn hipblas_answers(is_second_interface: bool) -> String {
    let last = if is_second_interface { "NOT_SUPPORTED" } else { "INVALID_ENUM" };
    format!(
        "372 right answers\n\
         nowhere to put a handle: HANDLE_IS_NULLPTR\n\
         null handle: NOT_INITIALIZED\n\
         null matrix: INVALID_VALUE\n\
         short columns: INVALID_VALUE\n\
         both sides: INVALID_VALUE\n\
         cuBLAS's transpose: INVALID_ENUM\n\
         cuBLAS's math: NOT_SUPPORTED\n\
         third pointer mode: INVALID_ENUM\n\
         rocBLAS's algorithm: INVALID_ENUM\n\
         unknown flag: INVALID_ENUM\n\
         types that do not go together: NOT_SUPPORTED\n\
         the other interface's type: {last}\n"
    )
}

/// The flags for ROCm 7's side of an install whose default is ROCm 6.
const ROCM_7: [&str; 3] =
    ["-DFORGEBLAS_ROCM_RELEASE=7", "-l:libhipblas.so.3", "-l:librocblas.so.5"];

/// Compiles a C file with the headers in `include`, and runs it on the drop-in.
fn output_of(file: &Path, include: &Path, flags: &[&str]) -> String {
    let (folder, lib) = (scratch(), DROPIN.join("lib"));
    let executable = folder.path().join("program");
    let rpath = format!("-Wl,-rpath,{}", lib.display());
    run(gcc(&executable)
        .arg(file)
        .arg("-isystem")
        .arg(include)
        .arg("-L")
        .arg(lib)
        .arg(rpath)
        .args(flags));
    run(&mut Command::new(executable))
}

/// The values of one kind of entry in a file's dynamic section.
fn dynamic(file: &Path, tag: &str) -> Vec<String> {
    let listing = run(Command::new("objdump").arg("-p").arg(file));
    listing.lines().filter_map(|line| Some(line.trim().strip_prefix(tag)?.trim().into())).collect()
}

#[test]
fn a_cmake_project_that_knows_only_rocblas_and_hipblas_gets_right_answers() {
    let build = scratch();
    run(Command::new("cmake")
        .arg("-S")
        .arg(program("rocblas_project"))
        .arg("-B")
        .arg(build.path())
        .env("CMAKE_PREFIX_PATH", &*DROPIN));
    run(Command::new("cmake").arg("--build").arg(build.path()));
    for (name, library, answers) in [
        ("rocblas_user", "librocblas.so.4", PRODUCT_AND_SOLUTION),
        ("hipblas_user", "libhipblas.so.2", &hipblas_answers(false)),
    ] {
        let executable = build.path().join(name);
        assert_eq!(run(&mut Command::new(&executable)), answers);
        // So the same program can run on AMD's libraries.
        let mut needed = dynamic(&executable, "NEEDED");
        needed.retain(|name| name.contains("blas"));
        assert_eq!(needed, [library]);
    }
}

#[test]
fn a_crate_that_knows_only_rocblas_gets_right_answers() {
    let folder = scratch();
    let manifest = "package = { name = 'user', edition = '2024' }\n\
        bin = [{ name = 'user', path = 'main.rs' }]\n[workspace]\n";
    let script = r#"fn main() {
        let rocm = std::env::var("ROCM_PATH").unwrap_or("/opt/rocm".into());
        println!("cargo::rustc-link-search={rocm}/lib\ncargo::rustc-link-arg=-Wl,-rpath,{rocm}/lib");
    }"#;
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("build.rs"), script).unwrap();
    fs::copy(program("rocblas_user.rs"), folder.path().join("main.rs")).unwrap();
    let printed = run(Command::new(env!("CARGO"))
        .args(["run", "--offline", "--target-dir", "target"])
        .current_dir(folder.path())
        .env("ROCM_PATH", &*DROPIN));
    assert_eq!(printed, PRODUCT_AND_SOLUTION);
}

#[test]
fn the_second_interface_is_right_in_both_releases() {
    for flags in [&["-DHIPBLAS_V2", "-lhipblas"][..], &ROCM_7] {
        let printed = output_of(&program("hipblas_user.c"), &DROPIN.join("include"), flags);
        assert_eq!(printed, hipblas_answers(true), "{flags:?}");
    }
}

#[test]
fn each_release_has_its_sonames_and_states_its_versions() {
    let own = env!("CARGO_PKG_VERSION");
    for (flags, rocblas, hipblas, number) in [
        (&["-lhipblas", "-lrocblas"][..], "4.4.1", "2.4.0", 20400),
        (&ROCM_7, "5.0.0", "3.0.0", 30000),
    ] {
        let printed = output_of(&program("versions.c"), &DROPIN.join("include"), flags);
        let (abi, fork) = printed.split_once(".forgeblas-").unwrap();
        assert_eq!(abi, format!("{rocblas} {rocblas}"));
        assert_eq!(fork, format!("{own}\n{hipblas} {number}\n"));

        let file = |name, version| DROPIN.join(format!("lib/lib{name}.so.{version}"));
        let soname = |name, version: &str| format!("lib{name}.so.{}", &version[..1]);
        assert_eq!(dynamic(&file("rocblas", rocblas), "SONAME"), [soname("rocblas", rocblas)]);
        assert_eq!(dynamic(&file("hipblas", hipblas), "SONAME"), [soname("hipblas", hipblas)]);
        assert!(dynamic(&file("hipblas", hipblas), "NEEDED").contains(&soname("rocblas", rocblas)));
    }
}

/// The functions that a header declares, once it is preprocessed with `flags`.
fn declared(header: &Path, flags: &[OsString]) -> BTreeSet<String> {
    let text = run(Command::new("gcc").args(["-E", "-P"]).args(flags).arg(header));
    let declarations = text.split(r#"visibility("default")))"#).skip(1);
    let name = |text: &str| Some(text.split('(').next()?.split_whitespace().last()?.to_owned());
    declarations.filter_map(name).collect()
}

fn exported(library: &str) -> BTreeSet<String> {
    exports_of(&DROPIN.join("lib").join(library)).into_iter().collect()
}

#[test]
fn each_library_exports_what_its_header_declares_and_nothing_else() {
    let include = DROPIN.join("include");
    for (release, rocblas, hipblas, computing) in [
        (6, "librocblas.so.4", "libhipblas.so.2", 108),
        (7, "librocblas.so.5", "libhipblas.so.3", 69),
    ] {
        let release = format!("-DFORGEBLAS_ROCM_RELEASE={release}");
        let flags = ["-I".into(), include.clone().into(), release.into()];
        let mut names = declared(&include.join("rocblas/rocblas.h"), &flags);
        names.extend(exported("libforgeblas.so"));
        assert_eq!(exported(rocblas), names);
        let names = declared(&include.join("hipblas/hipblas.h"), &flags);
        assert_eq!(exported(hipblas), names);
        assert_eq!(names.iter().filter(|name| computes(name)).count(), computing);
    }
}

fn computes(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("gemm") || name.contains("trsm")
}

#[test]
fn the_headers_serve_cpp_and_go_with_forgeblass_own() {
    let folder = scratch();
    let file = folder.path().join("all.cpp");
    let text = "#include <hipblas/hipblas.h>\n#include <rocblas/rocblas.h>\n\
        #include <forgeblas/forgeblas.h>\n\
        float imaginary() { return hipblasComplex(1, 2).imag(); }\n";
    fs::write(&file, text).unwrap();
    for define in ["-DNOTHING", "-DHIPBLAS_V2", "-D__HIP_PLATFORM_AMD__"] {
        run(Command::new("g++")
            .args(["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", define, "-I"])
            .args([&DROPIN.join("include"), &file]));
    }
}

#[test]
#[ignore = "full tier: needs hipBLAS's own headers"]
fn hipblas_headers_agree_with_ours_and_a_program_built_on_them_is_right() {
    let theirs: PathBuf = env::var_os("HIPBLAS_INCLUDE_DIR")
        .expect("set HIPBLAS_INCLUDE_DIR to the folder that holds hipblas/hipblas.h of ROCm 6.4")
        .into();
    let amd = "-D__HIP_PLATFORM_AMD__";
    for (define, is_second) in [("-DNOTHING", false), ("-DHIPBLAS_V2", true)] {
        let printed = output_of(&program("hipblas_user.c"), &theirs, &[amd, define, "-lhipblas"]);
        assert_eq!(printed, hipblas_answers(is_second));
    }

    let flags = ["-I".into(), theirs.clone().into(), amd.into()];
    let mut wanted = declared(&theirs.join("hipblas/hipblas.h"), &flags);
    wanted.retain(|name| computes(name));
    assert!(wanted.len() > 100 && wanted.is_subset(&exported("libhipblas.so.2")), "{wanted:?}");

    // C refuses a second declaration whose type differs, so this checks every prototype.
    let ours = source("native/dropin/include");
    let mut text = format!(
        "#include <hipblas/hipblas.h>\n#include <stdio.h>\n\
         #ifndef FORGEBLAS_HIPBLAS_TYPES_H\n#define FORGEBLAS_HIPBLAS_TYPES_H\n\
         #undef HIPBLAS_H\n#undef HIPBLAS_EXPORT\ntypedef int hipblasLibraryProperty_t;\n\
         #include {:?}\n#endif\nint main(void) {{\n",
        ours.join("hipblas/hipblas.h")
    );
    for header in ["hipblas/hipblas-types.h", "hipblas-common/hipblas-common.h"] {
        let header = fs::read_to_string(ours.join(header)).unwrap();
        // ROCm 6.4 has no hipblasLibraryProperty_t, which comes last.
        let words: Vec<_> =
            header.split_whitespace().take_while(|word| *word != "HIPBLAS_MAJOR_VERSION").collect();
        for pair in words.windows(2).filter(|pair| pair[0].starts_with("HIP") && pair[1] == "=") {
            text += &format!("printf(\"{0} %d\\n\", (int){0});\n", pair[0]);
        }
    }
    let folder = scratch();
    let file = folder.path().join("values.c");
    fs::write(&file, text + "}\n").unwrap();
    let values = output_of(&file, &DROPIN.join("include"), &[]);
    assert!(values.contains("HIP_R_16BF 14") && values.contains("HIPBLAS_COMPUTE_64F 7"));
    assert_eq!(values, output_of(&file, &theirs, &[amd]));
}
