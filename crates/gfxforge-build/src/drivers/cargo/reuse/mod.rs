//! Lets Cargo builds share what rustc makes of their dependencies.
//!
//! Each build has a target folder of its own, so every build script runs anew and sees that build's
//! variables. Only rustc's runs are shared, as rustc tells which files and variables it read.

mod call;
mod entry;
mod macros;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use gfxforge_store::{At, Stamp, digest_bytes};
use jobserver::Client;
use walkdir::WalkDir;

use self::call::Call;
use self::entry::{Entries, Made};
use super::tools::{self, Rust};
use crate::Result;
use crate::drivers::environment::Environment;
use crate::drivers::job::Job;
use crate::drivers::relay;
use crate::error::refuse;

/// What stands for a build's private folder in the results.
const MAPPED: &str = "/gfxforge/cargo";
const WRAPPER_VARIABLES: [&str; 2] = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];

/// What became of one of Cargo's calls of rustc.
#[derive(Clone, Copy, Debug)]
pub enum RustcRun {
    /// The crate has errors.
    Failed,
    /// An earlier run's files were put in place.
    Reused,
    /// It was compiled, and this many bytes were kept for other builds.
    Compiled(u64),
}

/// Makes `gfxforge rustc` the build's wrapper of rustc, unless Cargo's settings name another.
pub(super) fn add_wrapper(job: &Job<'_>, rust: &Rust, environment: &mut Environment) -> Result<()> {
    let Some([program, ..]) = job.launcher else { return Ok(()) };
    let is_set =
        |name: &str| environment.contains_key(name) || job.recipe.settings.env.contains_key(name);
    if WRAPPER_VARIABLES.into_iter().any(is_set) || has_own_wrapper(job) {
        return Ok(());
    }
    // A distribution may patch its Rust and keep the version.
    let parts = WalkDir::new(rust.sysroot.join("lib")).max_depth(1).sort_by_file_name();
    let parts = parts.into_iter().flatten().map(|entry| entry.into_path());
    let parts = parts.filter(|part| part.to_string_lossy().contains("rustc_driver"));
    let times = parts.chain([rust.rustc.clone()]).flat_map(|part| part.metadata());
    let times: Vec<SystemTime> = times.map(|metadata| Stamp::of(&metadata).changed()).collect();
    let linker = &job.equipment.compilers.host.fingerprint;
    let tools = digest_bytes(format!("1 {} {times:?} {linker}", rust.version));

    let (store, folder) = (job.store.root(), job.private.join("wrapper"));
    let words = [
        program.clone(),
        "rustc".into(),
        store.into(),
        job.private.into(),
        tools.into(),
        rust.rustc.clone().into(),
    ];
    relay::write(job, &folder, [("gfxforge-rustc".into(), words.into())])?;
    environment.insert("RUSTC_WRAPPER".into(), folder.join("gfxforge-rustc").into());
    Ok(())
}

fn has_own_wrapper(job: &Job<'_>) -> bool {
    let inside = WalkDir::new(job.private.join("source")).into_iter().flatten();
    let inside =
        inside.filter(|entry| entry.file_name() == ".cargo").map(|entry| entry.into_path());
    let outside = job.store.root().ancestors().map(|folder| folder.join(".cargo"));
    let folders = inside.chain(outside).chain(tools::home());
    let files = folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]);
    let mut tables = files.flat_map(|file| tools::read_table(&file));
    // An included file may name one too.
    tables.any(|table| {
        table.contains_key("include")
            || table.get("build").is_some_and(|build| build.get("rustc-wrapper").is_some())
    })
}

/// Runs rustc for Cargo, or puts an earlier run's files from the folder `crates` in place. `words`
/// are those of the wrapper's script after the store, then rustc and its arguments.
pub fn launch_rustc(crates: &Path, words: &[OsString]) -> Result<RustcRun> {
    let [private, tools, keyed, rustc, arguments @ ..] = words else {
        refuse!("this command is only for gfxforge's own Cargo builds");
    };
    let private = private.to_string_lossy();
    // A recipe's `RUSTC`, or a workspace's wrapper, is not what `tools` stands for.
    let Some(call) = Call::parse(arguments, &private)
        .filter(|_| rustc == keyed)
        .filter(|call| call.externs.iter().all(|each| macros::is_contained(each)))
    else {
        return Ok(Err(Command::new(rustc).args(arguments).exec()).at("start", Path::new(rustc))?);
    };
    // SAFETY: nothing in this process has closed or taken the descriptors that Cargo passed on.
    let jobserver = unsafe { Client::from_env() };
    let key = call.key(&tools.to_string_lossy())?;
    let entries = Entries { folder: crates.join(key), call: &call };
    let _lock = take_turn(&entries.folder, jobserver.as_ref());
    if let Some(messages) = entries.restore() {
        let _ = io::stderr().write_all(messages.as_bytes());
        return Ok(RustcRun::Reused);
    }

    let began = SystemTime::now();
    // First, so that a project's own mapping wins.
    let mut mapped = Command::new(rustc);
    mapped.arg(format!("--remap-path-prefix={private}={MAPPED}")).args(arguments);
    jobserver.iter().for_each(|client| client.configure(&mut mapped));
    let mut is_listed_whole = false;
    // Cargo starts a dependent as soon as it hears of the metadata, which comes after the list.
    let on_message = |message: &str| {
        if let Some(Made::List(list)) = Made::announced(message) {
            is_listed_whole = entry::is_whole(&list);
            if is_listed_whole && !call.links {
                // Without the mark, its dependents are only not shared.
                let _ = macros::mark_contained(&call.stem());
            }
        }
    };
    mapped.args(macros::questions(&call));
    let Some(messages) = compile(&mut mapped, on_message).at("run", Path::new(rustc))? else {
        return Ok(RustcRun::Failed);
    };
    let can_serve = is_listed_whole && (!call.links || macros::examine_link(&call)?);
    // A cache that cannot be written fails no compile.
    Ok(RustcRun::Compiled(can_serve.then(|| entries.add(&messages, began)).flatten().unwrap_or(0)))
}

/// Passes rustc's messages on as they come, each after `on_message`, and gives them all if it succeeds.
fn compile(command: &mut Command, mut on_message: impl FnMut(&str)) -> io::Result<Option<String>> {
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let mut messages = Vec::new();
    for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
        let line = [&line?[..], b"\n"].concat();
        on_message(&String::from_utf8_lossy(&line));
        io::stderr().write_all(&line)?;
        messages.extend(line);
    }
    let status = child.wait()?;
    if status.code().is_none() {
        return Err(io::Error::other(format!(
            "it ended with {status}, perhaps for lack of memory"
        )));
    }
    Ok(status.success().then(|| String::from_utf8_lossy(&messages).into_owned()))
}

/// Waits for another build that is compiling the same, and lends its job slot out meanwhile.
fn take_turn(folder: &Path, jobserver: Option<&Client>) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("lock"))?;
    while let Err(refusal) = lock.try_lock() {
        if let fs::TryLockError::Error(error) = refusal {
            return Err(error);
        }
        jobserver.map(Client::release_raw).transpose()?;
        // It is not held while a slot is waited for, as every slot's owner might be waiting for it.
        let waited = lock.lock().and_then(|()| lock.unlock());
        jobserver.map(Client::acquire_raw).transpose()?;
        waited?;
    }
    Ok(lock)
}
