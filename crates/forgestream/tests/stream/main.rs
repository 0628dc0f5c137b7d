//! Builds the benchmark with CMake, and runs it as a user would.

mod backends;
mod command_line;
mod validation;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};

/// A build of a private copy of the sources, which a test may damage.
struct Build {
    folder: PathBuf,
}

/// The program for the CPU backend, and the build that it was copied from.
static ON_CPU: LazyLock<(PathBuf, Mutex<Build>)> = LazyLock::new(|| {
    let build = Build::configure("cpu", &[]);
    let program = build.folder.join("intact");
    fs::copy(build.compile(), &program).unwrap();
    (program, Mutex::new(build))
});

impl Build {
    fn configure(name: &str, defines: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("forgestream").join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        let build = Self { folder };
        fs::create_dir_all(build.sources()).unwrap();
        succeed(Command::new("cp").arg("-R").arg(source("native/.")).arg(build.sources()));
        let mut cmake = Command::new("cmake");
        cmake.args(["-G", "Ninja", "-S"]).arg(build.sources());
        cmake
            .arg("-B")
            .arg(build.folder.join("build"))
            .env("ForgeRuntime_ROOT", forge_runtime::ROOT);
        succeed(cmake.args(defines.iter().map(|define| format!("-D{define}"))));
        build
    }

    fn sources(&self) -> PathBuf {
        self.folder.join("source")
    }

    fn compile(&self) -> PathBuf {
        succeed(Command::new("cmake").arg("--build").arg(self.folder.join("build")));
        self.folder.join("build/forgestream")
    }
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn command(program: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    command
}

fn forgestream(arguments: &str) -> Command {
    command(&ON_CPU.0, arguments)
}

/// What a command printed, which must end with `code`.
#[track_caller]
fn finish(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    finish(command, 0).0
}

/// The command must end with `code` and `message`, and print no results.
#[track_caller]
fn assert_fails(command: &mut Command, code: i32, message: &str) {
    let (stdout, stderr) = finish(command, code);
    assert!(stdout.is_empty() && stderr.contains(message), "{command:?}\n{stdout}{stderr}");
}
