//! A folder of sources with a store beside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const GFXFORGE: &str = env!("CARGO_BIN_EXE_gfxforge");

// Without HIP's headers a pass takes a few hundredths of a second.
pub(crate) const HIPCC: &str = "hipcc -nogpuinc -nogpulib";
pub(crate) const CLANG_19: &str = "clang++-19 -x hip -nogpuinc -nogpulib";
pub(crate) const CLANG: &str = "clang++ -x hip -nogpuinc -nogpulib";
pub(crate) const NEW_DRIVER: &str = "clang++ --offload-new-driver -x hip -nogpuinc -nogpulib";
/// The options that most tests end with. The ID is given so that objects can be compared.
pub(crate) const ONE_TARGET: &str = "--offload-arch=gfx90a -cuid=test -O1 -c a.cpp -o a.o";

const HEADER: &str = r#"#pragma once
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
"#;

/// Each kind of kernel and variable that is registered by name. `NAME` tells two copies apart.
pub(crate) const KERNELS: &str = r#"#include "gpu.h"
static __device__ int counter;
__constant__ int NAME_scale = 3;
static __global__ void NAME_static(int* x) { *x = ++counter; }
namespace { __global__ void NAME_anonymous(int* x) { *x *= NAME_scale; } }
template <class T> __global__ void NAME_template(T* x) { *x += 1; }
void* NAME_all[] = {(void*)NAME_static, (void*)NAME_anonymous, (void*)NAME_template<float>, &counter};
"#;

pub(crate) struct Project {
    folder: TempDir,
    pub store: PathBuf,
    /// Where commands run and files are written.
    pub current: PathBuf,
    pub environment: Vec<(&'static str, String)>,
}

impl Project {
    /// With `source` as `a.cpp`.
    pub(crate) fn new(source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let store = folder.path().join("the störe");
        // Sharing the tools' digests spares each test from hashing the compilers.
        let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launcher-tools");
        fs::create_dir_all(&tools).unwrap();
        fs::create_dir_all(store.join("cc")).unwrap();
        std::os::unix::fs::symlink(tools, store.join("cc/tools")).unwrap();
        let mut project = Self { folder, store, current: PathBuf::new(), environment: Vec::new() };
        project.enter("first");
        project.write("a.cpp", source);
        project
    }

    /// With one kernel, whose parameter is `int* x`, after `prelude` on the second line.
    pub(crate) fn with_kernel(prelude: &str, body: &str) -> Self {
        Self::new(&kernel(prelude, body))
    }

    pub(crate) fn top(&self) -> &Path {
        self.folder.path()
    }

    /// Moves to another folder, which gets its own `gpu.h`.
    pub(crate) fn enter(&mut self, folder: &str) {
        self.current = self.top().join(folder);
        self.write("gpu.h", HEADER);
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.current.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.current.join(path)).unwrap()
    }

    pub(crate) fn read_text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    /// `line` is split as a shell would, and `{here}` stands for the current folder.
    pub(crate) fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut words =
            words.iter().map(|word| word.replace("{here}", self.current.to_str().unwrap()));
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.current).env("GFXFORGE_STORE", &self.store);
        command.env("PATH", path_with_clang());
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        command
    }

    pub(crate) fn launcher(&self, line: &str) -> Command {
        self.command(&format!("{} cc {line}", shlex::try_quote(GFXFORGE).unwrap()))
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> String {
        succeed(self.command(line))
    }

    /// The same, through the launcher.
    #[track_caller]
    pub(crate) fn launch(&self, line: &str) -> String {
        succeed(self.launcher(line))
    }

    /// Runs a compile that writes `a.o`, alone and then through the launcher. The status, the
    /// messages and the object must be the same.
    #[track_caller]
    pub(crate) fn compare(&self, line: &str) -> Output {
        let object = self.current.join("a.o");
        let plain = self.command(line).output().unwrap();
        let expected = fs::read(&object).ok();
        assert_eq!(plain.status.success(), expected.is_some(), "{}", stderr(&plain));
        self.write("a.o", "stale");
        let ours = self.launcher(line).output().unwrap();
        // After clang's errors, hipcc 6 and later repeat the command. The launcher does not.
        let messages = |output| -> String {
            let text = stderr(output);
            text.split_inclusive('\n')
                .filter(|line| !line.starts_with("failed to execute:"))
                .collect()
        };
        assert_eq!(messages(&ours), messages(&plain), "{line}");
        assert_eq!((ours.status, &ours.stdout), (plain.status, &plain.stdout), "{line}");
        let actual = fs::read(&object).ok().filter(|bytes| bytes != b"stale");
        assert!(actual == expected, "the objects differ: {line}");
        let _ = fs::remove_file(object);
        ours
    }

    /// The statistics since the last call.
    pub(crate) fn stats(&self) -> Value {
        serde_json::from_str(&self.launch("--stats --zero-stats --format json")).unwrap()
    }

    /// The passes compiled and reused since the last call. Nothing may have been passed through.
    #[track_caller]
    pub(crate) fn passes(&self) -> (u64, u64) {
        let stats = self.stats();
        assert_eq!(stats["passed_through"], serde_json::json!({}));
        let sum = |count| {
            ["device", "host", "single"]
                .iter()
                .map(|kind| stats[kind][count].as_u64().unwrap())
                .sum()
        };
        (sum("compiled"), sum("reused"))
    }

    /// Compares a compile that must succeed, and returns the passes compiled and reused.
    #[track_caller]
    pub(crate) fn check(&self, line: &str) -> (u64, u64) {
        let output = self.compare(line);
        assert!(output.status.success(), "{}", stderr(&output));
        self.passes()
    }

    /// Lists the kernels and variables that `library` registers. Each must be in every code object
    /// of the bundle that it is registered with.
    #[track_caller]
    pub(crate) fn registrations(&self, library: &str) -> Output {
        if !self.current.join("registrations").exists() {
            self.write("registrations.cpp", include_str!("registrations.cpp"));
            self.run("g++ -rdynamic registrations.cpp -o registrations");
        }
        self.command(&format!("{{here}}/registrations {{here}}/{library}")).output().unwrap()
    }
}

/// Plain `clang++` is that of Debian's LLVM 22, or of the one that `TEST_CLANG_VERSION` names.
fn path_with_clang() -> String {
    let version = std::env::var("TEST_CLANG_VERSION").unwrap_or_else(|_| "22".into());
    let folder = format!("/usr/lib/llvm-{version}/bin");
    assert!(Path::new(&folder).join("clang++").exists(), "clang {version} is not installed");
    format!("{folder}:{}", std::env::var("PATH").unwrap())
}

pub(crate) fn kernel(prelude: &str, body: &str) -> String {
    format!("#include \"gpu.h\"\n{prelude}\n__global__ void kernel(int* x) {{\n{body}\n}}\n")
}

pub(crate) fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
pub(crate) fn succeed(mut command: Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{command:?}\n{stdout}{}", stderr(&output));
    stdout
}
