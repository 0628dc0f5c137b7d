//! CMake and pkg-config files that name what is absent.

use gfxforge_fixtures::Folder;

use crate::expect;

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.16)
project(math C)
add_library(math SHARED math.c)
install(TARGETS math EXPORT math-targets DESTINATION lib)
install(EXPORT math-targets DESTINATION lib/cmake/math)
include(CMakePackageConfigHelpers)
set(HEADERS include)
configure_package_config_file(config.in math-config.cmake INSTALL_DESTINATION lib/cmake/math PATH_VARS HEADERS)
install(FILES ${CMAKE_BINARY_DIR}/math-config.cmake DESTINATION lib/cmake/math)
install(FILES math.c DESTINATION include)
"#;

const CONFIG: &str = r#"@PACKAGE_INIT@
set_and_check(math_INCLUDE_DIR "@PACKAGE_HEADERS@")
# include("${CMAKE_CURRENT_LIST_DIR}/comment.cmake")
#[[
include("${CMAKE_CURRENT_LIST_DIR}/long-comment.cmake")
]]
include("${CMAKE_CURRENT_LIST_DIR}/extra.cmake" OPTIONAL)
if(WIN32)
  include("${CMAKE_CURRENT_LIST_DIR}/windows.cmake")
endif()
IF(NOT TARGET math)
  INCLUDE(${CMAKE_CURRENT_LIST_DIR}/math-targets.cmake)
ENDIF()
"#;

#[test]
fn what_find_package_stops_without_is_named() {
    let folder = Folder::default();
    folder.write("src/CMakeLists.txt", PROJECT);
    folder.write("src/config.in", CONFIG.replace('\n', "\r\n"));
    folder.write("src/math.c", "int axpy(void) { return 0; }");
    folder.run("cmake -S src -B build -DCMAKE_INSTALL_PREFIX=p");
    folder.run("cmake --build build --target install");
    folder.library("p/lib/libother.so", "", "");
    expect(&folder, "p", &[]);
    for lost in ["lib/cmake/math/math-targets.cmake", "lib/libmath.so", "include"] {
        folder.rename(&format!("p/{lost}"), "aside");
        expect(&folder, "p", &[&format!("missing-file? math-config.cmake {lost}")]);
        folder.rename("aside", &format!("p/{lost}"));
    }
}

#[test]
fn what_pkg_config_hands_to_a_compiler_must_be_there() {
    let folder = Folder::default();
    folder.library("p/lib/libmath.so", "", "");
    folder.write("p/include/math/math.h", "");
    let check = |libs: &str, cflags: &str, expected: &[&str]| {
        let variables =
            "\u{feff}prefix=/opt/staged\nlibdir=${prefix}/lib # a comment\n\nName: math";
        folder.write(
            "p/lib/pkgconfig/math.pc",
            format!("{variables}\nLibs: {libs}\r\nCflags: {cflags}\n"),
        );
        expect(&folder, "p", expected);
    };
    check("-L${libdir} -lmath -lm", "-I${prefix}/include/math -I${unknown}/x", &[]);
    check("-L${libdir} -lmaths", "", &["missing-file? math.pc libmaths.so"]);
    check("", "-I${prefix}/include/gpu", &["missing-file? math.pc /opt/staged/include/gpu"]);
}

#[test]
fn files_that_include_or_repeat_themselves_end() {
    let folder = Folder::default();
    folder.library("p/lib/libmath.so", "", "");
    let doubling = "set(a \"${a}${a}\")\n".repeat(200);
    let script =
        format!("set(a /x)\n{doubling}include(${{CMAKE_CURRENT_LIST_FILE}})\ninclude(\"${{a}}");
    folder.write("p/lib/cmake/math-config.cmake", script);
    folder.write("p/lib/pkgconfig/math.pc", format!("a=/x\n{}", "a=${a}${a}\n".repeat(200)));
    expect(&folder, "p", &[]);
}
