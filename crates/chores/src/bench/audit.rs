//! The `audit` suite: Spack trees whose roots share one closure.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};
use xshell::{Shell, cmd};

use super::measure::median_seconds;
use crate::checkout;

const SHARED_NODES: usize = 40;
const FUNCTIONS: usize = 100;

/// Times `audit` on 100 and on 1,000 Spack roots
#[derive(clap::Args)]
pub(super) struct Args {
    /// Times this gfxforge instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let gfxforge = args.binary.map_or_else(|| checkout::release_binary(shell), Ok)?;
    let scratch = shell.create_temp_dir()?;
    let top = scratch.path();
    let mut installs = Map::new();
    for level in 0..SHARED_NODES {
        compile(shell, top, level)?;
        installs.insert(shared(level), record(top, &shared(level), level));
    }
    let library = compile(shell, top, SHARED_NODES)?;
    let mut first = None;
    for roots in [100, 1000] {
        for hash in (0..roots).map(|number| format!("root{number}")) {
            checkout::copy(shell, &library, &top.join(&hash).join("lib/libroot.so"))?;
            installs.insert(hash.clone(), record(top, &hash, SHARED_NODES));
        }
        let index = json!({"database": {"version": "8", "installs": installs}});
        shell.write_file(top.join(".spack-db/index.json"), index.to_string())?;
        let audit = cmd!(shell, "{gfxforge} audit {top}").quiet().ignore_stdout();
        let seconds = median_seconds(3, || Ok(audit.run()?))?;
        let ratio = seconds / *first.get_or_insert(seconds);
        println!("{roots:5} roots  {seconds:7.3} s  {ratio:5.1} times as long as the first");
    }
    Ok(())
}

fn shared(level: usize) -> String {
    format!("shared{level}")
}

/// Each function of a level's library calls one of the level below.
fn compile(shell: &Shell, top: &Path, level: usize) -> Result<PathBuf> {
    let below = level.checked_sub(1);
    let function = |n: usize| match below {
        Some(below) => format!(
            "int f{below}_{n}(int); int f{level}_{n}(int x) {{ return f{below}_{n}(x); }}\n"
        ),
        None => format!("int f0_{n}(int x) {{ return x; }}\n"),
    };
    let folder = |level: usize| top.join(shared(level)).join("lib");
    let link = below.into_iter().flat_map(|below| {
        let (name, folder) = (shared(below), folder(below).display().to_string());
        [format!("-L{folder}"), format!("-l{name}"), format!("-Wl,-rpath,{folder}")]
    });
    let library = shell.create_dir(folder(level))?.join(format!("lib{}.so", shared(level)));
    let source: String = (0..FUNCTIONS).map(function).collect();
    cmd!(shell, "gcc -shared -fPIC -x c - -o {library} {link...}").stdin(source).quiet().run()?;
    Ok(library)
}

fn record(top: &Path, hash: &str, level: usize) -> Value {
    let edge = |below: usize| json!({"name": shared(below), "hash": shared(below), "parameters": {"deptypes": ["link"]}});
    let dependencies = Vec::from_iter(level.checked_sub(1).map(edge));
    let spec = json!({"name": hash, "version": "1", "dependencies": dependencies});
    json!({"spec": spec, "path": top.join(hash), "installed": true, "explicit": level == SHARED_NODES})
}
