//! Drafts of CMake projects.

use super::{draft_of, drafted, expect};
use crate::project::Project;

#[test]
fn new_drafts_a_cmake_project() {
    let project = Project::new();
    project.quick_package("base", "");
    project.write(
        "src dir/CMakeLists.txt",
        r#"# option(IGNORED "" ON)
        PROJECT(MyBlas VERSION 2.1 DESCRIPTION "A \"fast\" (really) BLAS" LANGUAGES CXX HIP)
        #[[ option(ALSO_IGNORED "" ON)
        ]]
        option(MYBLAS_WITH_TENSILE "Kernel library" ON)
        option(BUILD_TESTS "Tests")
        set(MYBLAS_GPU_ARCHS gfx906 CACHE STRING "")
        find_package(hip REQUIRED)
        find_package(Base)
        find_package(rocprim)"#,
    );
    project.run(&["recipe", "new", "src dir"]).expect(0).says(&["recipes/myblas.toml"]);
    let recipe = project.read("recipes/myblas.toml");
    for part in [
        "path = \"../src dir\"",
        "language = \"hip\"",
        "target_variable = \"MYBLAS_GPU_ARCHS\"",
        "# spec = \"rocprim\"",
    ] {
        assert!(recipe.contains(part), "no {part} in:\n{recipe}");
    }
    project.run(&["recipe", "check"]).expect(0).says(&["warnings: 0"]);
    project
        .run(&["spec", "myblas"])
        .expect(0)
        .says(&["myblas@2.1+tensile~tests amdgpu_target=gfx90a", "^base"]);

    project.run(&["recipe", "new", "src dir"]).expect(2).says(&["cannot write", "--print"]);
    assert_eq!(project.read("recipes/myblas.toml"), recipe);
    project
        .run(&["recipe", "new", "recipes"])
        .expect(2)
        .says(&["no CMakeLists.txt, no Cargo.toml"]);
}

fn draft(code: &str) -> String {
    draft_of(&[("CMakeLists.txt", &format!("project(lib CXX)\n{code}"))])
}

#[test]
fn an_option_is_on_only_where_cmake_takes_it_so() {
    let recipe = draft(
        "set(OUTER ON)\noption(SWAPPED OFF \"Help\")\noption(NAMED x OUTER)\noption(TWO x 2)\n\
         option(EXPANDED x ${OUTER})\noption(SHORT x y)",
    );
    for (names, default) in
        [(&["swapped", "named", "two"][..], false), (&["expanded", "short"], true)]
    {
        for name in names {
            expect(&recipe, &[&format!("[variants.{name}]\ndefault = {default}")], &[]);
        }
    }
}

#[test]
fn included_files_and_subfolders_are_followed() {
    let recipe = draft_of(&[
        (
            "CMakeLists.txt",
            "\u{feff}project(lib CXX)\r\nlist(APPEND CMAKE_MODULE_PATH \"${PROJECT_SOURCE_DIR}/cmake\")\r\n\
             include(switches)\r\ninclude(GNUInstallDirs)\r\nadd_subdirectory(src)\r\n\
             if(WIN32)\r\nadd_subdirectory(windows)\r\nendif()\r\n",
        ),
        (
            "cmake/switches.cmake",
            "option(A \"\" ON)\ninclude(${CMAKE_CURRENT_LIST_DIR}/more.cmake)",
        ),
        ("cmake/more.cmake", "set(B ON CACHE BOOL \"The second\")\nreturn()\noption(LATE \"\")"),
        ("src/CMakeLists.txt", "project(inner VERSION 9)\noption(C \"\")"),
        ("windows/CMakeLists.txt", "option(DIRECTX \"\")"),
        ("unused/CMakeLists.txt", "option(UNUSED \"\")"),
    ]);
    let present = ["name = \"lib\"", "\"develop\"", "[variants.a]", "[variants.b]", "[variants.c]"];
    expect(&recipe, &present, &["LATE", "DIRECTX", "UNUSED", "amdgpu_target"]);
}

#[test]
fn the_version_is_found_wherever_it_is_kept() {
    for code in [
        "set(V 4.2.1)\nproject(lib VERSION ${V})",
        "file(READ release V)\nstring(STRIP \"${V}\" V)\nproject(lib VERSION ${V})",
        "project(lib)\nset(N \"4.2.1\")\nvendor_setup_version(VERSION ${N})",
        "project(lib)\nmacro(own_version)\nendmacro()\nown_version(VERSION 4.2.1)",
        "project(lib)\nset(VERSION_STRING 4.2.1)\nset(OTHER_VERSION 7.0)",
        "project(lib)\nset(LIB_VERSION_MAJOR 4)\nset(LIB_VERSION_MINOR 2)\nset(LIB_VERSION_PATCH 1)",
    ] {
        let code = format!("cmake_minimum_required(VERSION 3.21)\n{code}");
        let recipe = draft_of(&[("CMakeLists.txt", &code), ("release", "4.2.1\n")]);
        expect(&recipe, &["number = \"4.2.1\""], &[]);
    }
    let recipe = draft_of(&[("CMakeLists.txt", "project(lib)"), ("VERSION", "v1.5\r\n")]);
    expect(&recipe, &["number = \"1.5\""], &[]);
    let header =
        "#define OTHER_VERSION_MAJOR 9\n#define LIB_VERSION_MAJOR 2\n#define LIB_VERSION_MINOR 7";
    let recipe = draft_of(&[("CMakeLists.txt", "project(lib)"), ("include/lib/version.h", header)]);
    expect(&recipe, &["number = \"2.7\""], &[]);
}

#[test]
fn progress_names_only_the_changed_switches_of_a_package_with_many() {
    let project = Project::new();
    let options: String = (0..9).map(|number| format!("option(S{number} \"\")\n")).collect();
    let install = "install(FILES CMakeLists.txt DESTINATION share)";
    project.write(
        "p/CMakeLists.txt",
        &format!("cmake_minimum_required(VERSION 3.20)\nproject(many VERSION 1 LANGUAGES NONE)\n{options}{install}"),
    );
    project.run(&["recipe", "new", "p"]).expect(0);
    project.run(&["build", "many+s4"]).expect(0).says(&["building many@1+s4 %"]);
}

#[test]
fn noise_is_left_out() {
    let recipe = draft(
        "option(CMAKE_VERBOSE_MAKEFILE \"\" ON)\noption(BUILD_DOCS \"\")\noption(LIB_WERROR \"\")
        option(BUILD_CODE_COVERAGE \"\")\nfind_package(Threads)\nfind_package(Doxygen)\nfind_package(Git)
        option(LIB_FAST \"\" ON)\noption(LIB_NATIVE \"\" ON)
        if(LIB_NATIVE)\nset(GUESS OFF)\nelse()\nset(GUESS ON)\nendif()\noption(LIB_AVX \"\" ${GUESS})",
    );
    let present = ["[variants.fast]\ndefault = true", "[variants.native]\ndefault = false"];
    expect(&recipe, &present, &["VERBOSE", "DOCS", "WERROR", "COVERAGE", "dependency", "AVX"]);
}

#[test]
fn contains_says_what_is_installed() {
    let (library, program) = ("add_library(lib a.cpp)\n", "add_executable(check check.hip)\n");
    let install = "install(TARGETS lib)\ninstall(DIRECTORY include DESTINATION .)";
    for (code, contents, has_targets) in [
        (String::new(), "files", false),
        (library.to_owned(), "host-code", false),
        (format!("{library}find_package(hip)\n{program}"), "host-code", true),
        (format!("{library}target_link_libraries(lib hip::device)\n"), "device-code", true),
        (format!("add_library(lib INTERFACE)\nfind_package(hip)\n{program}"), "files", true),
    ] {
        let recipe = draft_of(&[
            ("CMakeLists.txt", &format!("project(lib CXX)\n{code}{install}")),
            ("check.hip", "__global__ void kernel() {}"),
        ]);
        expect(&recipe, &[&format!("contains = \"{contents}\"")], &["gpu.flags", "Note"]);
        assert_eq!(recipe.contains("forward = [\"amdgpu_target\"]"), has_targets, "{recipe}");
    }
}

#[test]
fn kernels_count_if_a_source_that_may_be_compiled_reaches_them() {
    let cmake = "project(lib CXX)\nif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)\nset(S amd.cpp)\n\
                 else()\nset(S other.cpp)\nendif()\nadd_library(lib ${S})\ninstall(TARGETS lib)";
    for (source, contents) in [
        ("#include \"lib/kernels.hpp\"", "device-code"),
        ("#include <hip/hip_runtime_api.h>\n// no __global__ here", "host-code"),
    ] {
        let recipe = draft_of(&[
            ("CMakeLists.txt", cmake),
            ("amd.cpp", source),
            ("include/lib/kernels.hpp", "#include <hip/hip_runtime.h>\n__global__ void k() {}"),
        ]);
        expect(&recipe, &[contents, "amdgpu_target"], &[]);
    }
}

#[test]
fn hip_that_only_a_macro_turns_on_gives_no_targets() {
    let cmake =
        ("CMakeLists.txt", "project(lib CXX)\nadd_library(lib a.cpp)\ninstall(TARGETS lib)");
    let header = "#ifndef HIP_H\n#include <hip/hip_runtime.h>\n__global__ void k() {}\n#endif";
    let guarded = "#if defined(OMP)\n#elif defined(HIP)\n#if 1\n#endif\n#include \"k.h\"\n#endif\n";
    expect(&draft_of(&[cmake, ("a.cpp", guarded), ("k.h", header)]), &["host-code"], &["amdgpu"]);
    let otherwise = |test: &str| format!("{guarded}#{test}\n#else\n#include \"k.h\"\n#endif");
    for (test, contents) in [("ifdef __NVCC__", "device-code"), ("ifndef USE_HIP", "host-code")] {
        expect(&draft_of(&[cmake, ("a.cpp", &otherwise(test)), ("k.h", header)]), &[contents], &[]);
    }
}

#[test]
fn a_library_that_an_unread_module_adds_is_code() {
    expect(&draft("vendor_add_library(NAME lib SOURCES a.cpp)"), &["host-code"], &["Note"]);
}

#[test]
fn what_an_option_brings_in_gets_its_condition() {
    let project = Project::new();
    for name in ["blas", "solver", "comm", "plain"] {
        project.quick_package(name, "");
    }
    project.write(
        "p/CMakeLists.txt",
        r#"project(nn C)
        option(NN_HIP "" OFF)
        option(NN_HIP_COMM "" OFF)
        option(NN_SOLVER "" ON)
        set(NN_MATH own CACHE STRING "")
        set_property(CACHE NN_MATH PROPERTY STRINGS own plain)
        function(add_backend name)
          string(TOUPPER "NN_${name}" id)
          if(${id})
            add_subdirectory(${name})
          endif()
        endfunction()
        foreach(name IN ITEMS hip metal)
          add_backend(${name})
        endforeach()
        if(NN_SOLVER AND NOT (APPLE OR WIN32))
          find_package(Solver REQUIRED)
        endif()
        if(NN_MATH STREQUAL "plain")
          find_package(plain)
        endif()
        add_library(nn nn.c)
        install(TARGETS nn)"#,
    );
    project.write(
        "p/hip/CMakeLists.txt",
        "enable_language(HIP)\nfind_package(BLAS)\noption(NN_GRAPHS \"\" ON)\n\
         if(NN_HIP_COMM)\nfind_package(comm)\nendif()",
    );
    project.run(&["recipe", "new", "p"]).expect(0);
    project.run(&["recipe", "check"]).expect(0).says(&["warnings: 0"]);
    let graph = |spec: &str| project.run(&["spec", spec]).expect(0).stdout;
    expect(&graph("nn"), &["^solver"], &["amdgpu_target", "^blas", "^plain", "graphs"]);
    expect(&graph("nn~solver math=plain"), &["^plain"], &["^solver"]);
    expect(&graph("nn+hip"), &["amdgpu_target=gfx90a", "^blas", "+graphs"], &["^comm"]);
    expect(&graph("nn+hip+hip_comm"), &["^comm"], &[]);
    expect(&graph("nn~hip+hip_comm"), &[], &["^comm"]);
}

#[test]
fn a_package_is_found_by_its_config_file_and_passes_its_targets_up() {
    let project = Project::new();
    project.write("helpers/CMakeLists.txt", "project(helpers NONE)\ninstall(DIRECTORY share)");
    project.write("helpers/share/tools/cmake/VendorToolsConfig.cmake", "");
    project.run(&["recipe", "new", "helpers"]).expect(0);
    project.quick_package("fast-blas", "[variants.amdgpu_target]\nauto = ['gfx90a']");
    project.write(
        "p/CMakeLists.txt",
        "project(app)\nfind_package(VendorTools)\nfind_package(FastBLAS)\nadd_executable(app a.c)\n\
         if(NOT VendorTools_FOUND)\nFetchContent_MakeAvailable(tools)\nendif()\n\
         FetchContent_MakeAvailable(fmt)",
    );
    let present = [
        "\nspec = \"helpers\"\ntypes = [\"build\"]",
        "\nspec = \"fast-blas\"\n\n",
        "contains = \"host-code\"\nforward = [\"amdgpu_target\"]",
        "# fetch_content = \"fmt\"",
    ];
    expect(&drafted(&project, &[]), &present, &["fetch_content = \"tools\""]);
}

#[test]
fn a_first_draft_does_not_depend_on_the_built_in_recipes_that_it_hides() {
    let project = Project::new();
    std::fs::remove_dir(project.path("recipes")).unwrap();
    project.write("p/CMakeLists.txt", "project(app)\nfind_package(rocblas)");
    expect(&drafted(&project, &[]), &["# spec = \"rocblas\""], &[]);
}

#[test]
fn a_setting_that_the_project_demands_is_named_and_can_be_given() {
    let project = Project::new();
    project.write(
        "p/CMakeLists.txt",
        "project(bench CXX)\nif(NOT DEFINED MODEL)\nmessage(FATAL_ERROR \"Set\n MODEL\")\nendif()\n\
         option(FAST \"\")\nfile(GLOB all ${MODEL}/*.cpp)\nadd_executable(bench ${all})\ninstall(TARGETS bench)",
    );
    project.write("p/gpu/a.cpp", "#include <hip/hip_runtime.h>\n__global__ void kernel() {}");
    project.write("p/cpu/a.cpp", "int main() {}");
    let flags = "CMAKE_CXX_FLAGS = \"{gpu.flags}\"";
    expect(&drafted(&project, &[]), &["the project stops: Set MODEL", flags], &[]);
    let recipe = drafted(&project, &["-DMODEL=gpu", "-D", "FAST:BOOL=yes"]);
    expect(&recipe, &["MODEL = \"gpu\"", "default = true", "device-code", flags], &["stops"]);
    expect(&drafted(&project, &["-DMODEL=cpu"]), &["host-code"], &["amdgpu_target"]);
}

#[test]
fn a_project_below_the_top_of_its_source_is_told_to_use_subdir() {
    let project = Project::new();
    project.write("p/shared.cmake", "option(SHARED_SWITCH \"\")");
    project.write("p/lib/CMakeLists.txt", "project(lib)\ninclude(../shared.cmake)");
    project
        .run(&["recipe", "new", "p/lib", "--print"])
        .expect(0)
        .says(&["shared.cmake", "--subdir"]);
    let present = ["path = \"../p\"\nsubdir = \"lib\"", "shared_switch"];
    expect(&drafted(&project, &["--subdir", "lib"]), &present, &["outside"]);
    project.run(&["recipe", "new", "p/lib", "--subdir", ".."]).expect(2).says(&["no `..`"]);
}

#[test]
fn what_follows_a_cycle_is_still_read() {
    for cycle in [
        "if(NOT TARGET a)\ninclude(a.cmake)\ninclude(a.cmake)\nendif()",
        "if(NOT TARGET a)\nadd_subdirectory(. x)\nadd_subdirectory(. y)\nendif()",
        "function(f)\nif(TARGET a)\nf()\nf()\nendif()\nendfunction()\nf()",
    ] {
        let top = "project(lib)\ninclude(a.cmake)\noption(LATER \"\")";
        let recipe = draft_of(&[("CMakeLists.txt", top), ("a.cmake", cycle)]);
        expect(&recipe, &["[variants.later]"], &["too long or deep"]);
    }
}

#[test]
fn the_same_module_in_a_deeper_folder_is_no_cycle() {
    let module =
        "macro(descend)\nadd_subdirectory(sub)\nendmacro()\nif(TARGET a)\ndescend()\nendif()";
    let files = [
        ("CMakeLists.txt", "project(lib)\ninclude(descend.cmake)"),
        ("descend.cmake", module),
        ("sub/CMakeLists.txt", "include(../descend.cmake)"),
        ("sub/sub/CMakeLists.txt", "find_package(deepest)"),
    ];
    expect(&draft_of(&files), &["spec = \"deepest\""], &[]);
}

#[test]
fn a_guarded_file_is_read_once() {
    let top = "project(lib)\ninclude(a.cmake)\ninclude(a.cmake)\nfind_package(${NAME})";
    for (guard, spec) in [("include_guard(GLOBAL)", "spec = \"x\""), ("", "spec = \"xx\"")] {
        let module = format!("{guard}\nstring(APPEND NAME x)");
        expect(&draft_of(&[("CMakeLists.txt", top), ("a.cmake", &module)]), &[spec], &[]);
    }
}

#[test]
fn an_empty_name_is_no_option_and_no_package() {
    let recipe = draft("option(\"${UNSET}\" \"\" ON)\nfind_package(\"${UNSET}\")");
    expect(&recipe, &[], &["[variants", "dependency"]);
}

#[test]
fn code_without_end_gives_a_draft_that_says_so() {
    for code in [
        "function(f)\nf()\nendfunction()\nf()".to_owned(),
        "if(1)\n".repeat(5000),
        format!(
            "set(A {})\nmacro(m)\nset(B ${{A}}${{A}})\nm()\nm()\nendmacro()\nm()",
            "a".repeat(20_000)
        ),
    ] {
        expect(&draft(&code), &["too long or deep"], &[]);
    }
}

#[test]
fn any_text_gives_a_recipe_that_loads() {
    let pieces = [
        "if(",
        "else()",
        "elseif(",
        "endif()",
        "option(",
        "set(",
        "foreach(",
        "endforeach()",
        ")",
        ")\n",
        ")\n",
        "(",
        "\"",
        "${",
        "}",
        "A ",
        "B ",
        "ON ",
        "NOT ",
        "AND ",
        "é",
        "\\",
        "#",
        "[[",
        "]]",
        ";",
        "find_package(",
        "macro(",
        "endmacro()",
        "a()",
        "project(",
        "VERSION ",
        "backend ",
        "\u{7f}",
        "-",
    ];
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..60 {
        draft(&(0..60).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
    }
}
