//! The installed CMake package, as another project uses it.

use std::fs;
use std::process::Command;

use crate::{native, program, run, scratch};

#[test]
fn a_project_elsewhere_finds_a_moved_install_by_name_and_runs_a_kernel() {
    let folder = scratch();
    let path = |name: &str| folder.path().join(name);
    let cmake = || Command::new("cmake");
    run(cmake().args(["-GNinja", "-S"]).arg(native("")).arg("-B").arg(path("package")));
    run(cmake().arg("--install").arg(path("package")).arg("--prefix").arg(path("first")));
    fs::rename(path("first"), path("moved préfix")).unwrap();

    let mut configure = cmake();
    configure.args(["-GNinja", "-DCMAKE_BUILD_TYPE=Debug", "-S"]).arg(program("user"));
    run(configure.arg("-B").arg(path("user")).env("CMAKE_PREFIX_PATH", path("moved préfix")));
    run(cmake().arg("--build").arg(path("user")));
    assert_eq!(run(&mut Command::new(path("user/scale"))), "cpu: 3 6 9 12\n");
}
