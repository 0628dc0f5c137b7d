//! What is refused before a build: a profiler for another backend, and one that is not installed.

use std::fs;

use crate::project::{Project, Run, prefix, with_status};
use crate::stack::empty_folder;

#[test]
fn a_profiler_that_does_not_suit_the_backend_is_a_conflict() {
    let project = empty_folder();
    let profilers = [
        ("events", None),
        ("cupti", Some(("sm_90", "CUPTI traces NVIDIA GPUs"))),
        ("roctracer", Some(("gfx90a", "roctracer traces AMD GPUs"))),
        ("rocprofiler-sdk", Some(("gfx90a", "rocprofiler-sdk traces AMD GPUs"))),
    ];
    for package in ["forgeblas", "forgestream", "forgesolver", "forgesolver-mixed"] {
        for (profiler, limit) in profilers {
            for target in ["cpu", "sm_90", "gfx90a"] {
                let spec = format!("{package} profiler={profiler}");
                let run = project.run(&["spec", &spec, "--target", target]);
                match limit.filter(|(only, _)| *only != target) {
                    Some((_, why)) => run.expect(2).says(&[why]),
                    None => run.expect(0).says(&[&format!("profiler={profiler}")]),
                };
            }
        }
    }
}

#[test]
fn a_profiler_that_is_not_installed_stops_everything_before_the_build() {
    let project = empty_folder();
    for (profiler, variable) in
        [("roctracer", "ROCTRACER_ROOT"), ("rocprofiler-sdk", "ROCPROFILER_SDK_ROOT")]
    {
        for package in ["forgestream", "forgesolver"] {
            let spec = format!("{package} profiler={profiler}");
            let mut build = project.command(&["build", &spec, "--target", "gfx90a"]);
            let missing = format!("not installed: {profiler}");
            let run = Run::of(build.env(variable, &project.root));
            run.expect(2).says(&[&missing, "has no include/", variable, "profiler=events"]);
        }
    }
    assert!(project.prefixes().is_empty());
}

#[test]
fn a_prerequisite_is_found_handed_to_the_build_and_keyed() {
    let project = Project::new();
    project.quick_package(
        "user",
        "[variants.extra]\ndefault = true\n[[prerequisite]]\nname = 'my-kit'\nwhen = '+extra'\n\
         headers = ['kit/kit.h']\nlibraries = ['kit']\nmessage = 'ask your vendor'",
    );
    project.write(
        "user/steps.cmake",
        r#"install(FILES "$ENV{MY_KIT_ROOT}/include/kit/kit.h" DESTINATION share OPTIONAL)"#,
    );
    let build = |spec| {
        let mut command = project.command(&["build", spec, "--format=json"]);
        Run::of(command.env("MY_KIT_ROOT", "kit"))
    };
    build("user~extra").expect(0);
    build("user").expect(2).says(&[
        "not installed: my-kit",
        "include/kit/kit.h",
        "ask your vendor",
    ]);
    project.write("kit/include/kit/kit.h", "first");
    build("user").expect(2).says(&["has no lib/libkit.so"]);

    project.write("kit/lib64/libkit.so.3", "");
    let report = build("user").expect(0).json();
    assert_eq!(fs::read(prefix(&report, "user").join("share/kit.h")).unwrap(), b"first");
    assert_eq!(with_status(&build("user").expect(0).json(), "reused"), ["user"]);
    project.write("kit/include/kit/kit.h", "second");
    assert_eq!(with_status(&build("user").expect(0).json(), "built"), ["user"]);

    project.quick_package("user", "[[prerequisite]]\nname = 'my-kit'");
    build("user").expect(2).says(&["needs `headers` or `libraries`", "user.toml"]);
}
