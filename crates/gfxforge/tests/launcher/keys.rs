//! A change to anything that a pass reads makes it run again, and no other pass.

use crate::project::{CLANG, ONE_TARGET, Project};

on_each_compiler!(
    macros_and_headers_of_one_side,
    macros_that_only_a_pragma_expands,
    response_files_and_forced_includes,
);

fn macros_and_headers_of_one_side(compiler: &str) {
    let prelude = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device.h\"\n#else\nint host = HOST;\n\
                   #define VALUE 0\n#endif";
    let project = Project::with_kernel(prelude, "*x = VALUE;");
    let check = |defines| project.check(&format!("{compiler} {defines} {ONE_TARGET}"));
    project.write("device.h", "#define VALUE DEVICE\n");
    assert_eq!(check("-DHOST=1 -DDEVICE=1"), (2, 0));
    assert_eq!(check("-DHOST=2 -DDEVICE=1"), (1, 1));
    assert_eq!(check("-DHOST=2 -DDEVICE=2"), (1, 1));
    project.write("device.h", "#define VALUE -DEVICE\n");
    assert_eq!(check("-DHOST=2 -DDEVICE=2"), (1, 1));
}

fn macros_that_only_a_pragma_expands(compiler: &str) {
    let body = "#pragma unroll FACTOR\nfor (int i = 0; i < x[0]; ++i) x[i + 1] *= i;";
    let project = Project::with_kernel("#define FACTOR (2 * HALF)", body);
    let check = |defines| project.check(&format!("{compiler} {defines} {ONE_TARGET}"));
    assert_eq!(check("-DHALF=1"), (2, 0));
    assert_eq!(check("-DHALF=4"), (2, 0));
    assert_eq!(check("-DHALF=4 -DUNUSED"), (0, 2));
}

fn response_files_and_forced_includes(compiler: &str) {
    let project = Project::with_kernel("", "*x = A + B;");
    let line = format!("{compiler} @outer.rsp {ONE_TARGET}");
    project.write("outer.rsp", "-include \"forced one.h\"\n@inner.rsp\n");
    project.write("inner.rsp", "-DA=1");
    project.write("forced one.h", "#define B 1\n");
    assert_eq!(project.check(&line), (2, 0));
    assert_eq!(project.check(&line), (0, 2));
    project.write("inner.rsp", "-DA=2");
    assert_eq!(project.check(&line), (2, 0));
    project.write("forced one.h", "#define B 2\n");
    assert_eq!(project.check(&line), (2, 0));
}

#[test]
fn the_whole_command_may_be_in_a_response_file() {
    let project = Project::with_kernel("", "*x = 1;");
    project.write("all.rsp", ONE_TARGET);
    assert_eq!(project.check(&format!("{CLANG} @all.rsp")), (2, 0));
}

#[test]
fn headers_that_appear_later() {
    let prelude = "#include <value.h>\n#if __has_include(<extra.h>)\nint extra;\n#endif";
    let project = Project::with_kernel(prelude, "*x = VALUE;");
    let line = format!("{CLANG} -Iearly -Ilate {ONE_TARGET}");
    project.write("late/value.h", "#define VALUE 1\n");
    assert_eq!(project.check(&line), (2, 0));
    project.write("early/value.h", "#define VALUE 2\n");
    assert_eq!(project.check(&line), (2, 0));
    project.write("late/extra.h", "");
    assert_eq!(project.check(&line), (2, 0));
}

#[test]
fn columns_and_raw_strings_that_the_preprocessor_would_hide() {
    let project = Project::new("");
    for source in [
        "int column = __builtin_COLUMN();",
        "int column =    __builtin_COLUMN();",
        "auto text = R\"(\n#define A 1\n)\";",
        "auto text = R\"(\n#define A 2\n)\";",
    ] {
        project.write("a.cpp", source);
        assert_eq!(project.check("clang++ -c a.cpp -o a.o"), (1, 0));
    }
}

#[test]
fn options_and_the_files_that_they_name() {
    let project = Project::new("int add(int a, int b) { return a + b; }\n");
    assert_eq!(project.check("clang++ -O1 -c a.cpp -o a.o"), (1, 0));
    assert_eq!(project.check("clang++ -O0 -c a.cpp -o a.o"), (1, 0));
    let line = "clang++ -fsanitize=undefined -fsanitize-ignorelist=list.txt -c a.cpp -o a.o";
    for (list, passes) in [("fun:other", (1, 0)), ("fun:other", (0, 1)), ("fun:*add*", (1, 0))] {
        project.write("list.txt", list);
        assert_eq!(project.check(line), passes);
    }
}

#[test]
fn a_fixed_date_is_an_input_like_any_other() {
    let mut project = Project::new("const char* built = __DATE__ __TIME__;\n");
    for (epoch, passes) in [("1000", (1, 0)), ("1000", (0, 1)), ("2000", (1, 0))] {
        project.environment = vec![("SOURCE_DATE_EPOCH", epoch.into())];
        assert_eq!(project.check("clang++ -c a.cpp -o a.o"), passes);
    }
}
