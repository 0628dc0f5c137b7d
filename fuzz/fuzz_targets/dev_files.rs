//! The text files that `verify` follows: CMake's and pkg-config's, and TheRock's manifests.

#![no_main]

use std::sync::LazyLock;

use gfxforge_fixtures::Folder;
use gfxforge_verify::{Options, Promise, examine};

const FILES: [&str; 3] =
    ["artifact_manifest.txt", "stage/lib/cmake/x/x-config.cmake", "stage/lib/pkgconfig/x.pc"];

static FOLDER: LazyLock<Folder> = LazyLock::new(Folder::default);

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("dev_files", seeds), |data: &[u8]| {
    FILES.iter().for_each(|name| FOLDER.write(&format!("install/{name}"), data));
    FOLDER.write("root/empty", "");
    let promise = Promise { files: vec![FOLDER.path("install")], ..Promise::default() };
    // The root keeps an input's absolute paths away from this machine's files.
    let options = Options { root: Some(FOLDER.path("root")), ..Options::default() };
    examine(&[promise], &options).unwrap();
});

fn seeds() -> Vec<Vec<u8>> {
    let cmake = r#"#[=[ A comment ]=]
        get_filename_component(_IMPORT_PREFIX "${CMAKE_CURRENT_LIST_FILE}" PATH)
        set_and_check(X_INCLUDE "${_IMPORT_PREFIX}/../include")
        if(NOT TARGET x)
          include("${CMAKE_CURRENT_LIST_DIR}/x-targets.cmake")
        endif()
        file(GLOB CONFIG_FILES "${CMAKE_CURRENT_LIST_DIR}/x-*.cmake")
        list(APPEND _IMPORT_CHECK_FILES_FOR_x "${_IMPORT_PREFIX}/lib/libx.so")"#;
    let pkg_config = "prefix=/opt/x\nlibdir=${prefix}/lib # a comment\n\
        Libs: -L${libdir} -lx -l:liby.a\nCflags: -I\"${pcfiledir}/../../include\"\n";
    [cmake, pkg_config, "\u{feff}stage\r\nstage/lib\r\n"].map(Vec::from).into()
}
