//! ELF files: code objects, cubins, and the host libraries and archives that carry them.

#![no_main]

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{bundle, cubin, object, object_of_version};
use gfxforge_fuzz::{WANTED, check_kernels};
use gfxforge_inspect::Result;
use gfxforge_inspect::device::{Query, read_file};
use gfxforge_inspect::elf::{Elf, Linkage, members};
use gfxforge_inspect::host::{HostCode, Image, embedded_code};

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("code_object", seeds), |data: &[u8]| {
    for bundle in read_file(data, &Query::new(&WANTED, true)) {
        bundle.objects.iter().for_each(|object| check_kernels(object, &WANTED));
    }
    for member in members(data).unwrap_or_default() {
        check_units(&HostCode::of_object(&member, true));
    }
    let _ = (read_library(data), gfxforge_inspect::foreign_format(data));
});

fn read_library(data: &[u8]) -> Result<()> {
    let file = Elf::parse(data)?;
    let _ = (file.architecture(), file.is_loadable(), file.is_debug_file());
    file.strings_from("ROCBLAS_").for_each(|string| assert!(string.starts_with(b"ROCBLAS_")));
    file.strings_with("/bin/").for_each(|string| assert!(!string.contains(&0)));
    let linkage = Linkage::read(&file)?;
    let (image, symbols) = (Image::new(&file, &linkage), linkage.symbols(data));
    for export in symbols.exports() {
        image.stub_status(&export);
        // A damaged hash table may hide a symbol, but never gives another.
        assert!(symbols.export(export.name()).is_none_or(|found| found.name() == export.name()));
    }
    let mut imports: Vec<_> = symbols.imports().collect();
    imports.iter().for_each(|import| _ = symbols.resolve(import));
    symbols.retain_used(&mut imports);
    symbols.interposable(&file).iter().for_each(|symbol| _ = symbols.overrides(symbol));
    for bundle in embedded_code(&image, true) {
        bundle.objects.iter().for_each(|object| check_kernels(object, &[]));
    }
    check_units(&HostCode::of_image(&image, true)?);
    Ok(())
}

fn check_units(code: &HostCode<'_>) {
    for unit in &code.units {
        unit.bundle.objects.iter().for_each(|object| check_kernels(object, &unit.registered));
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> =
        (3..=6).map(|version| object_of_version(version, "gfx90a:xnack+", &["a", "b"])).collect();
    seeds.extend([object("gfx11-generic", &["a"]), cubin(90, &["a"])]);

    let folder = Folder::default();
    let unpadded = "-s -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16";
    folder.write("versions", "V1 { stub; };");
    let source = "void __hipRegisterFatBinary(void *); int stub(int x) { return 14; }
        char *variable = \"ROCBLAS_TENSILE_LIBPATH\";
        __attribute__((constructor)) static void start(void) { __hipRegisterFatBinary(stub); }";
    for flags in
        ["-Wl,--hash-style=sysv -fstack-protector-all", "-O2 -Wl,--version-script=versions"]
    {
        let flags = format!("{unpadded} {flags}");
        folder.gpu_library("libx.so", &[bundle("gfx90a", &["a"])], source, &flags);
        seeds.push(folder.read("libx.so"));
    }
    folder.write("blob", [bundle("gfx90a", &["a"]), object("gfx1100", &["b"])].concat());
    let among_data = r#"__asm__(".pushsection .rodata; .incbin \"blob\"; .popsection");"#;
    folder.library("libdata.so", among_data, unpadded);
    folder.split_library("libsplit.so", 2, "k_@GFXARCH@.kpack");
    folder.run("gcc -c data.s");
    folder.run("ar rc libx.a data.o");
    seeds.extend(["libdata.so", "libsplit.so", "libx.a"].map(|name| folder.read(name)));

    // Only a real compiler writes the code that registers kernels.
    folder.write(
        "a.hip",
        "struct dim3 { unsigned x, y, z; };
        extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
        extern \"C\" __attribute__((global)) void a(int *x) { *x = 1; }",
    );
    let hip = "-nogpuinc -nogpulib -no-hip-rt --offload-arch=gfx90a -fPIC";
    for flags in ["-O2 -fno-plt -Wl,-z,pack-relative-relocs", "-O0 --offload-compress"] {
        folder.run(&format!("clang++-22 {hip} -shared {unpadded} {flags} a.hip -o libk.so"));
        seeds.push(folder.read("libk.so"));
    }
    for driver in ["--offload-new-driver", "--no-offload-new-driver"] {
        folder.run(&format!("clang++-22 {hip} -fgpu-rdc {driver} -c a.hip -o k.o"));
        seeds.push(folder.read("k.o"));
    }
    seeds
}
