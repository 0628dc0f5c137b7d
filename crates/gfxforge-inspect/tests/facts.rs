//! Facts that decide whether code loads, each on a file that has the fault and on its sound twin.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle, bundle_of, compress, object, stripped};
use gfxforge_fixtures::tensile::{index, index_of_format, matching, solution};
use gfxforge_inspect::device::{Bundle, Query, read_file};
use gfxforge_inspect::elf::{Elf, Linkage};
use gfxforge_inspect::host::{Image, embedded_code};
use gfxforge_inspect::tensile::{self, Index};
use gfxforge_inspect::{Problem, foreign_format};

const HIP: &str = "clang++-22 -x hip -O2 -nogpuinc -nogpulib --cuda-device-only";
const PRELUDE: &str = r#"
    #define KERNEL extern "C" __attribute__((global)) void
    struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"#;

fn only_bundle(bytes: &[u8], wanted: &[&[u8]]) -> Bundle {
    read_file(bytes, &Query::new(wanted, false)).remove(0)
}

#[test]
fn a_kernel_is_hollow_where_it_ends_or_traps_at_once_and_works_elsewhere() {
    let folder = Folder::default();
    let kernels = "
        #ifdef __gfx908__
        #define ELSE(body) *x = 1
        #else
        #define ELSE(body) body
        #endif
        KERNEL empty(int *x) { ELSE(); }
        KERNEL marker() {}
        KERNEL small(int *x) { *x = 1; }
        KERNEL trapping(int *x) { ELSE(__builtin_trap()); }";
    folder.write("k.hip", format!("{PRELUDE}{kernels}"));
    let gpus = "gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1201,gfx1250";
    folder.run(&format!("{HIP} --offload-arch={gpus} k.hip -o k.co"));
    let bundle = only_bundle(&folder.read("k.co"), &[b"empty", b"marker", b"small", b"trapping"]);
    assert_eq!(bundle.objects.len(), 7);
    for object in &bundle.objects {
        let expected: &[u32] = if object.target.to_string() == "gfx908" { &[] } else { &[0, 3] };
        assert_eq!(bundle.hollow_only_in(object), expected, "{}", object.target);
    }
}

#[test]
fn stripping_and_undefined_symbols_are_seen() {
    let folder = Folder::default();
    let call = "extern \"C\" __attribute__((device)) int far(); KERNEL k(int *x) { *x = CALL; }";
    folder.write("k.hip", format!("{PRELUDE}{call}"));
    let facts = |name: &str| {
        let object = only_bundle(&folder.read(name), &[]).objects.remove(0);
        (object.is_stripped, object.undefined)
    };
    for (name, call) in [("whole", "1"), ("open", "far()")] {
        let flags = "--offload-arch=gfx90a -fvisibility=default -S";
        folder.run(&format!("{HIP} {flags} -DCALL={call} k.hip -o k.s"));
        folder.run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.s");
        folder.run(&format!("ld.lld-22 -shared k.o -o {name}"));
    }
    folder.run("llvm-strip-22 whole -o bare");
    assert_eq!(facts("whole"), (false, vec![]));
    assert_eq!(facts("bare"), (true, vec![]));
    assert_eq!(facts("open"), (false, vec!["far".to_owned()]));

    let is_stripped = |bytes: Vec<u8>| only_bundle(&bytes, &[]).objects[0].is_stripped;
    assert!(is_stripped(stripped(object("gfx90a", &["a"]))) && !is_stripped(object("gfx90a", &[])));
}

#[test]
fn code_is_found_among_data_and_mere_magic_strings_are_not() {
    let folder = Folder::default();
    let zeroed = bundle_of(&[("gfx90a", vec![0; 300]), ("gfx908", object("gfx908", &["a"]))]);
    let parts = [
        b"__CLANG_OFFLOAD_BUNDLE__\0 CCOB\0 \x7fELF\x02\x01\x01\x40".to_vec(),
        bundle("gfx90a gfx942", &["a"]),
        object("gfx1100", &["a"]),
        object("gfx1030", &[]),
        bundle_of(&[("gfx906", b"BC\xc0\xde".to_vec())]),
        compress(2, Method::Zstd, &bundle("gfx1201", &["a"])),
        zeroed,
    ];
    folder.write("blob", parts.join(&b"odd"[..]));
    for (section, flags) in [(".rodata", ""), (".data", ""), (".rodata", "--strip-sections")] {
        let source =
            format!(r#"__asm__(".pushsection {section}; .incbin \"blob\"; .popsection");"#);
        folder.gpu_library("libx.so", &[bundle("gfx900", &["own"])], &source, "");
        folder.run(&format!("llvm-objcopy-22 {flags} libx.so"));
        let bytes = folder.read("libx.so");
        let file = Elf::parse(&bytes).unwrap();
        let linkage = Linkage::read(&file).unwrap();
        let describe = |code: &gfxforge_inspect::device::Bundle| {
            let targets: Vec<_> = code.objects.iter().map(|o| o.target.to_string()).collect();
            format!("{} {}", targets.join(","), code.problems().count())
        };
        let found = embedded_code(&Image::new(&file, &linkage), false);
        let found: Vec<_> = found.iter().map(describe).collect();
        let expected = ["gfx90a,gfx942 0", "gfx1100 0", "gfx1201 0", "gfx90a,gfx908 1"];
        // Without sections, only the runtime's records tell the library's own bundle from the rest.
        let others: Vec<_> =
            found.iter().filter(|f| flags.is_empty() || !f.contains("900")).collect();
        assert_eq!(others, expected, "{section} {flags}");
    }
}

#[test]
fn an_executable_stack_is_seen_whether_asked_for_or_left_unsaid() {
    let folder = Folder::default();
    let flags = [("-Wl,-z,noexecstack", false), ("-Wl,-z,execstack", true)];
    for (flag, expected) in flags.into_iter().chain([("-fuse-ld=lld -Wl,-z,nognustack", true)]) {
        folder.write("x.c", "int x;");
        folder.run(&format!("clang-22 -shared {flag} x.c -o libx.so"));
        let bytes = folder.read("libx.so");
        let linkage = Linkage::read(&Elf::parse(&bytes).unwrap()).unwrap();
        assert_eq!(linkage.needs_executable_stack, expected, "{flag}");
    }
}

fn kernels_in(file: &[u8]) -> Result<String, Problem> {
    let data = tensile::expand(file)?;
    let solutions = Index::parse(&data)?.reach("gfx90a")?.solutions;
    Ok(solutions.iter().map(|solution| String::from_utf8_lossy(solution.kernel)).collect())
}

#[test]
fn an_index_reads_the_same_in_each_format_and_compression() {
    let (solutions, library) =
        ([solution(4, "a", false), solution(9, "b", true)], matching(&[4, 9]));
    for plain in [index(&solutions, &library), index_of_format(2, &solutions, &library)] {
        for file in [Method::Zlib.compress(&plain), Method::Zstd.compress(&plain), plain] {
            assert_eq!(kernels_in(&file).as_deref(), Ok("ab"));
            let cut = kernels_in(&file[..file.len() - 3]);
            assert!(matches!(cut, Err(Problem::Damaged(_))), "{cut:?}");
        }
    }
}

#[test]
fn a_newer_index_format_is_unsupported_whatever_it_holds() {
    for library in [matching(&[4]), "a new kind of tree".into()] {
        let newer = kernels_in(&index_of_format(3, &[solution(4, "a", false)], &library));
        assert!(matches!(&newer, Err(Problem::Unsupported(why)) if why.contains("format 3")));
    }
}

#[test]
fn other_systems_binaries_are_foreign_and_damaged_ones_are_not() {
    let folder = Folder::default();
    folder.write("f.c", "int f(void) { return 0; }");
    folder.run("clang-22 --target=arm64-apple-macos11 -c f.c -o mac");
    folder.run("clang-22 --target=x86_64-windows-msvc -c f.c -o f.obj");
    folder.run("lld-link-22 -dll -noentry f.obj -out:windows");
    assert_eq!(foreign_format(&folder.read("mac")), Some("Mach-O"));
    assert_eq!(foreign_format(&folder.read("windows")), Some("PE"));
    for other in [&folder.read("windows")[..70], &[0; 200], b"MZ", &object("gfx90a", &[])] {
        assert_eq!(foreign_format(other), None);
    }
}
