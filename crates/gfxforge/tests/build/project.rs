//! A folder with recipes, sources and a store, and the real binary run in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use walkdir::WalkDir;

pub(crate) struct Project {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Installs its own source as `share/NAME`, beside a library that is only copied: no compiler runs.
const COPYING_PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(copying LANGUAGES NONE)
include(steps.cmake OPTIONAL)
install(DIRECTORY ./ DESTINATION share)
install(FILES "${ANY_LIBRARY}" DESTINATION lib RENAME "lib${NAME}.so")
"#;

impl Project {
    /// A CMake line that holds a build up for [`Project::while_paused`]. It waits for a file
    /// among the store's own, which is no input.
    pub(crate) const PAUSE: &str = r#"execute_process(WORKING_DIRECTORY "$ENV{GFXFORGE_STORE}/.."
        COMMAND sh -c "touch paused; until [ -e store/locks/resumed ]; do sleep 0.01; done")"#;

    /// Most tests meet a space and a non-ASCII letter in its paths.
    pub(crate) fn new() -> Self {
        Self::named("my projé")
    }

    /// One whose store may be handed to a Makefile or a script.
    pub(crate) fn plain() -> Self {
        Self::named("projé")
    }

    pub(crate) fn named(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join(name);
        fs::create_dir_all(root.join("recipes")).unwrap();
        Self { _folder: folder, root }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }

    pub(crate) fn script(&self, name: &str, body: &str) -> PathBuf {
        // Written by another process: a file that any thread here has open for writing cannot run.
        let text = self.write(&format!("{name}.text"), &format!("#!/bin/sh\n{body}\n"));
        succeed(Command::new("cp").arg(&text).arg(self.path(name)));
        fs::remove_file(text).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name)
    }

    /// A recipe for the folder `name`. `build` goes into its `[build]` table, and may open others.
    pub(crate) fn recipe(&self, name: &str, system: &str, build: &str) {
        self.recipe_from(name, &format!("path = '../{name}'"), system, build);
    }

    pub(crate) fn recipe_from(&self, name: &str, source: &str, system: &str, build: &str) {
        let text = format!(
            "format = 1\nname = '{name}'\ndescription = 'A test package'\n\
             [[version]]\nnumber = '1.0'\n{source}\n[build]\nsystem = '{system}'\n{build}\n"
        );
        self.write(&format!("recipes/{name}.toml"), &text);
    }

    /// A package that builds in a blink, for tests of everything but compiling.
    pub(crate) fn quick_package(&self, name: &str, build: &str) {
        self.quick_source(name, name);
        self.recipe(name, "cmake", build);
    }

    pub(crate) fn quick_source(&self, folder: &str, name: &str) {
        let library = self.path("any.so");
        if !library.exists() {
            let source = self.write("any.c", "int any(void) { return 0; }");
            succeed(Command::new("cc").arg("-shared").arg(source).arg("-o").arg(&library));
        }
        let project = COPYING_PROJECT.replace("${ANY_LIBRARY}", library.to_str().unwrap());
        self.write(&format!("{folder}/CMakeLists.txt"), &project.replace("${NAME}", name));
    }

    /// A shared library from one C file, linked to the library of `dependency` if there is one.
    pub(crate) fn c_package(&self, name: &str, code: &str, dependency: Option<&str>, build: &str) {
        let link = dependency.map(|other| {
            format!(
                "find_library(other {other} REQUIRED)\ntarget_link_libraries({name} ${{other}})\n"
            )
        });
        let project = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject({name} C)\nadd_library({name} SHARED code.c)\n\
             target_compile_definitions({name} PRIVATE ${{DEFINITIONS}})\n{}install(TARGETS {name})\n",
            link.unwrap_or_default()
        );
        self.write(&format!("{name}/CMakeLists.txt"), &project);
        self.write(&format!("{name}/code.c"), code);
        self.recipe(name, "cmake", build);
    }

    /// `blas`, which has `sgemm` only under `+gemm`, and `solver`, which calls it.
    pub(crate) fn blas_and_solver(&self) {
        self.c_package(
            "blas",
            "int sger(int x) { return x + 1; }\n#ifdef GEMM\nint sgemm(int x) { return 2 * x; }\n#endif\n",
            None,
            "[variants.gemm]\ndefault = true\n[[build.case]]\nwhen = '+gemm'\ndefines = { DEFINITIONS = 'GEMM' }",
        );
        self.c_package(
            "solver",
            "int sger(int); int sgemm(int); int solve(int x) { return sgemm(sger(x)); }",
            Some("blas"),
            "[[dependency]]\nspec = 'blas'\n[[consumes]]\nfrom = 'blas'\nsymbols = ['*gemm']",
        );
    }

    /// Declares a g++ that notes each start in the file `compiler-starts`.
    pub(crate) fn watched_compiler(&self) {
        let starts = self.path("compiler-starts");
        let compiler = self.script(
            "bin/watched",
            &format!("echo \"$@\" >>'{}'\nexec g++ \"$@\"", starts.display()),
        );
        let site = format!(
            "format = 1\n[[toolchain]]\nname = 'watched'\ncompiler = '{}'\n",
            compiler.display()
        );
        self.write("recipes/site.toml", &site);
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxforge"));
        command.args(arguments).current_dir(&self.root).env("GFXFORGE_STORE", self.path("store"));
        command.env_remove("GFXFORGE_CACHE").env("GFXFORGE_KFD_TOPOLOGY", self.path("topology"));
        command.env_remove("GFXFORGE_SIGN_KEY").env_remove("GFXFORGE_TRUST_KEY");
        command.env("GFXFORGE_SALT", "of the tests");
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs a shell script that may mount file systems. Its `$0` is the binary.
    pub(crate) fn with_own_mounts(&self, script: &str) -> Run {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script]);
        command.arg(env!("CARGO_BIN_EXE_gfxforge"));
        Run::of(command.current_dir(&self.root).env("GFXFORGE_STORE", "store"))
    }

    /// Builds with `--format json`, and calls `meanwhile` when the build is at [`Project::PAUSE`].
    pub(crate) fn while_paused(&self, meanwhile: impl FnOnce()) -> Run {
        let mut command = self.command(&["build", "--format=json"]);
        let build = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| self.path("paused").exists());
        meanwhile();
        self.write("store/locks/resumed", "");
        build.wait_with_output().unwrap().into()
    }

    /// Runs with `--format json`, and expects `status`.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str], status: i32) -> Value {
        Run::of(self.command(arguments).args(["--format", "json"])).expect(status).json()
    }

    /// The names of the prefixes in the store, less their hashes.
    pub(crate) fn prefixes(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("store")).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> =
            names.filter_map(|name| Some(name.rsplit_once('-')?.0.to_owned())).collect();
        names.sort();
        names
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Expects each of `parts` somewhere in the output.
    #[track_caller]
    pub(crate) fn says(self, parts: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        for part in parts {
            assert!(all.contains(part), "no `{part}` in:\n{all}");
        }
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    Run::of(command).expect(0).stdout
}

pub(crate) fn git(folder: &Path, arguments: &[&str]) -> String {
    let settings = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "protocol.file.allow=always",
    ];
    succeed(Command::new("git").current_dir(folder).args(settings).args(arguments))
        .trim()
        .to_owned()
}

pub(crate) fn commit_all(folder: &Path) -> String {
    git(folder, &["init", "--quiet"]);
    git(folder, &["add", "."]);
    git(folder, &["commit", "--quiet", "--message", "Files"]);
    git(folder, &["rev-parse", "HEAD"])
}

#[track_caller]
pub(crate) fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        sleep(Duration::from_millis(10));
    }
    panic!("it did not happen in a minute");
}

/// The content of each file under `folder` by its path from there, less the record of a prefix.
pub(crate) fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries =
        WalkDir::new(folder).into_iter().flatten().filter(|each| each.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().display().to_string();
        (name, fs::read(entry.path()).unwrap())
    };
    entries.map(read).filter(|(name, _)| name != ".gfxforge/record.json").collect()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The sorted names of the first cell's packages that have `status`.
pub(crate) fn with_status(report: &Value, status: &str) -> Vec<String> {
    let packages =
        items(&report["cells"][0]["packages"]).iter().filter(|each| each["status"] == status);
    let mut names: Vec<_> =
        packages.map(|each| each["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

pub(crate) fn package<'a>(report: &'a Value, name: &str) -> &'a Value {
    items(&report["cells"][0]["packages"]).iter().find(|each| each["name"] == name).unwrap()
}

pub(crate) fn prefix<'a>(report: &'a Value, name: &str) -> &'a Path {
    Path::new(package(report, name)["prefix"].as_str().unwrap())
}

/// The `field` of each finding of the first cell that has `code`, sorted and without repeats.
pub(crate) fn findings(report: &Value, code: &str, field: &str) -> Vec<String> {
    let found = items(&report["cells"][0]["findings"]).iter().filter(|each| each["code"] == code);
    let mut values: Vec<_> = found.map(|each| each[field].as_str().unwrap().to_owned()).collect();
    values.sort();
    values.dedup();
    values
}
