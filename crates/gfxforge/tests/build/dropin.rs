//! `forgeblas+dropin`, and the command of docs/dropin.md that says whether a program can run on it.

use std::process::Command;

use crate::project::{items, prefix, succeed};
use crate::stack::{empty_folder, store};

const AMDS_ROCBLAS: &str =
    "int rocblas_create_handle() { return 9; } int rocblas_saxpy() { return 0; }";

/// It gives 0 only on forgeblas.
const APP: &str = "int rocblas_create_handle(), rocblas_saxpy();
int main() { void* handle; return rocblas_create_handle(&handle) + MORE; }";

#[test]
#[ignore = "full tier: builds forgeblas once more"]
fn verify_says_whether_a_program_built_on_rocblas_can_run_on_it_and_what_it_lacks() {
    let project = empty_folder();
    let cell = ["forgeblas+dropin", "--target", "cpu", "--store", store()];
    let report = project.json(&[&["build"], &cell[..]].concat(), 0);
    let prefix = prefix(&report, "forgeblas").to_str().unwrap();
    let lib = format!("{prefix}/lib");

    let amds = project.path("librocblas.so.4");
    let source = project.write("rocblas.c", AMDS_ROCBLAS);
    succeed(
        Command::new("cc")
            .arg(source)
            .args(["-shared", "-Wl,-soname,librocblas.so.4", "-o"])
            .arg(&amds),
    );
    let check = |more: &str, tags: &str, status| {
        let mut cc = Command::new("cc");
        cc.arg(project.write("app.c", APP)).arg(&amds).arg("-o").arg(project.path("app"));
        succeed(
            cc.arg(format!("-DMORE={more}")).arg(format!("-Wl,-rpath,$ORIGIN,--{tags}-new-dtags")),
        );
        let deny = "outside-provider,duplicate-runtime";
        let options = ["--library-path", &lib, "--target", "cpu", "--deny", deny];
        let report = project.json(&[&["verify", "app", prefix], &options[..]].concat(), status);
        let cause = |finding: &serde_json::Value| {
            let name = finding["symbol"].as_str().or(finding["library"].as_str());
            format!("{} {}", finding["code"].as_str().unwrap(), name.unwrap_or_default())
        };
        items(&report["findings"]).iter().map(cause).collect::<Vec<_>>()
    };
    let run = || project.run(&[&["run"], &cell[..], &["--", "./app"]].concat());

    assert_eq!(check("0", "enable", 0), [""; 0]);
    run().expect(0);

    assert_eq!(check("rocblas_saxpy()", "enable", 1), ["unresolved-symbol rocblas_saxpy"]);
    run().expect(127);

    assert_eq!(check("0", "disable", 1), ["outside-provider librocblas.so.4"]);
    run().expect(9);
}
