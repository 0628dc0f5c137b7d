//! The `profiler` variant, built from the recipes that the binary carries, and `gfxforge trace`.

mod every_source;
mod mocks;
mod recipes;
mod session;
mod summary;
mod vendors;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::project::{Project, Run, items, prefix, succeed};
use crate::stack::{empty_folder, store};

/// `programs/workload.c`, linked to a traced forgeblas.
struct Workload {
    profiler: &'static str,
    forgeblas: PathBuf,
    program: PathBuf,
}

static ON_CPU: LazyLock<Workload> = LazyLock::new(|| {
    let forgeblas = install("forgeblas", "~tensile profiler=events", "cpu", &[]);
    Workload::link("events", forgeblas, &folder("cpu"), &[])
});

impl Workload {
    /// What `first` defines takes the place of the real thing.
    fn link(profiler: &'static str, forgeblas: PathBuf, folder: &Path, first: &[PathBuf]) -> Self {
        let program = folder.join(format!("workload-{profiler}"));
        succeed(compiler(&forgeblas, first).arg("-o").arg(&program));
        Self { profiler, forgeblas, program }
    }

    fn command(&self, steps: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(steps.split(' ')).env_clear();
        command
    }

    /// The trace of `steps`, which must be whole and come with no warning.
    #[track_caller]
    fn trace(&self, steps: &str) -> Trace {
        let (run, trace) = Trace::of(&mut self.command(steps));
        assert_eq!((run.stderr.as_str(), trace.missing()), ("", [0, 0]));
        assert_eq!(trace.other["profiler"], self.profiler);
        trace
    }
}

fn compiler(forgeblas: &Path, first: &[PathBuf]) -> Command {
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "-pthread", "-fPIC", "-Wl,--no-as-needed"]);
    cc.arg(source("workload.c")).arg("-I").arg(forgeblas.join("include")).args(first);
    cc.arg(forgeblas.join("lib/libforgeblas.so")).arg("-Xlinker").arg("-rpath");
    cc.arg("-Xlinker").arg(forgeblas.join("lib"));
    cc
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/build/trace/programs").join(name)
}

/// It has the same path in each run, so that the store can keep what was linked to its contents.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("trace").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Builds a package, in which `verify` must find nothing to remark on.
fn install(name: &str, variants: &str, target: &str, variables: &[(&str, &OsStr)]) -> PathBuf {
    let (project, spec) = (empty_folder(), format!("{name} {variants}"));
    let mut build = project.command(&["build", &spec, "--target", target, "--store", store()]);
    build.arg("--format=json").envs(variables.iter().copied());
    let report = Run::of(&mut build).expect(0).json();
    assert_eq!(report["cells"][0]["verdict"], "complete");
    assert_eq!(items(&report["cells"][0]["findings"]), [Value::Null; 0]);
    prefix(&report, name).to_owned()
}

struct Trace {
    /// The "X" events, in the order of the file.
    events: Vec<Value>,
    other: Value,
}

impl Trace {
    #[track_caller]
    fn of(command: &mut Command) -> (Run, Self) {
        let project = Project::new();
        let run = Run::of(command.env("FORGE_TRACE", project.path("trace.json"))).expect(0);
        (run, Self::read(&project.path("trace.json")))
    }

    #[track_caller]
    fn read(path: &Path) -> Self {
        let file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let timed = items(&file["traceEvents"]).iter().filter(|event| event["ph"] == "X");
        Self { events: timed.cloned().collect(), other: file["otherData"].clone() }
    }

    /// Those dropped at the cap, and those lost.
    fn missing(&self) -> [u64; 2] {
        ["dropped_events", "lost_events"].map(|key| self.other[key].as_u64().unwrap())
    }

    fn named(&self, name: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["name"] == name).collect()
    }

    /// One of the `args` of each event, with null for those that lack it.
    fn column(&self, key: &str) -> Value {
        self.events.iter().map(|event| event["args"][key].clone()).collect()
    }
}
