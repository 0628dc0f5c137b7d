//! `gfxforge rehearse`, on programs that hipcc and gcc build.

#![cfg(feature = "orchestrator")]

mod command;
mod debian_rocblas;
mod fat_binaries;
mod launches;
mod modules;
mod processes;
mod runtime;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gfxforge_fixtures::{Folder, output};
use serde_json::Value;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rehearse/programs");

/// Holds `kernels` for gfx90a and gfx1030, `host`, their object files, and `GPU.co` for two GPUs.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rehearsed programs");
    fs::create_dir_all(&folder).unwrap();
    let run = |line: &str, source: Option<&str>| {
        let words: Vec<_> = line.split(' ').collect();
        let source = source.map(|name| Path::new(SOURCES).join(name));
        output(Command::new(words[0]).args(&words[1..]).args(source).current_dir(&folder));
    };
    run(
        "hipcc -O1 -c --offload-arch=gfx90a --offload-arch=gfx1030 -o kernels.o",
        Some("kernels.hip"),
    );
    run("gcc -c -D_GNU_SOURCE -D__HIP_PLATFORM_AMD__ -o host.o", Some("host.c"));
    run("g++ -no-pie kernels.o -lamdhip64 -o kernels", None);
    run("gcc host.o -lamdhip64 -Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins -o host", None);
    for gpu in ["gfx90a", "gfx1030"] {
        let flags = "-O1 -nogpuinc -nogpulib -mcode-object-version=5 --cuda-device-only --no-gpu-bundle-output";
        run(&format!("clang++-22 {flags} --offload-arch={gpu} -o {gpu}.co"), Some("module.hip"));
    }
    folder
});

/// A folder with copies of what was built.
fn programs() -> Folder {
    let folder = Folder::default();
    // Another process copies: a file that any thread here has open for writing cannot run.
    output(Command::new("cp").arg("-r").arg(BUILT.join(".")).arg(folder.path(".")));
    folder
}

fn gfxforge(folder: &Folder) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxforge"));
    command.current_dir(folder.path(".")).arg("rehearse").env_remove("HSA_OVERRIDE_GFX_VERSION");
    command
}

/// The report, with what the program printed as `said`. The exit status must agree with the verdict.
fn report_of(command: &mut Command) -> Value {
    let done = command.output().unwrap();
    let mut report: Value =
        serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let status =
        ["complete", "incomplete", "unchecked"].iter().position(|v| report["verdict"] == *v);
    assert_eq!(done.status.code(), status.map(|status| status as i32), "{report:#}");
    report["said"] = String::from_utf8_lossy(&done.stderr).into();
    report
}

/// Each finding as `code symbol`, with `?` after a warning's code, sorted.
fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let mark = if finding["severity"] == "warning" { "?" } else { "" };
        let symbol = finding["symbol"].as_str().map(|name| format!(" {name}")).unwrap_or_default();
        format!("{}{mark}{symbol}", finding["code"].as_str().unwrap())
    };
    let all = report["findings"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    let mut lines: Vec<_> = all.iter().map(line).collect();
    lines.sort();
    lines
}

/// Checks that rehearsing a line of shell finds just this.
#[track_caller]
fn expect(folder: &Folder, target: &str, line: &str, expected: &[&str]) -> Value {
    let line = format!("ulimit -c 0; {line}");
    let report = report_of(gfxforge(folder).args([
        "--format=json",
        "--target",
        target,
        "--",
        "sh",
        "-c",
        &line,
    ]));
    assert_eq!(findings(&report), expected, "{line}: {:#} {}", report["findings"], report["said"]);
    report
}

#[track_caller]
fn mentions(report: &Value, words: &str) {
    assert!(report["findings"].to_string().contains(words), "{:#}", report["findings"]);
}

/// Links `inputs`, an object file and more, as `name` to a `libamdhip64.so.MAJOR` that is then gone, as on a machine with no ROCm.
fn link_to_hip(folder: &Folder, major: u32, inputs: &str, name: &str) {
    let object = inputs.split(' ').next().unwrap();
    let imports = folder.run(&format!("nm -u -j {object}"));
    let names = imports.lines().filter(|name| name.trim_start_matches('_').starts_with("hip"));
    let source: String = names.map(|name| format!("void {name}(void) {{}}\n")).collect();
    folder.write("versions", format!("hip_{major}.0 {{ global: *; }};"));
    let library = format!("libamdhip64.so.{major}");
    folder.library(&library, &source, "-Wl,--version-script=versions");
    folder.run(&format!("g++ -no-pie {inputs} {library} -Wl,-z,now -o {name}"));
    folder.remove(&library);
}
