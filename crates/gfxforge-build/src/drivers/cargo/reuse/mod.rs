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
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use gfxforge_store::{At, Stamp, digest_bytes, remove_tree};
use jobserver::Client;
use walkdir::WalkDir;

use self::call::Call;
use self::entry::Entries;
use super::tools::{self, Rust};
use crate::Result;
use crate::drivers::environment::Environment;
use crate::drivers::job::Job;
use crate::drivers::relay;
use crate::error::refuse;

/// Where the store keeps the results.
const FOLDER: &str = "cc/rust";
/// What stands for a build's private folder in them.
const MAPPED: &str = "/gfxforge/cargo";

/// Makes `gfxforge rustc` the build's wrapper of rustc, unless Cargo's settings name another.
pub(super) fn add_wrapper(job: &Job<'_>, rust: &Rust, environment: &mut Environment) -> Result<()> {
    let Some([program, ..]) = job.launcher else { return Ok(()) };
    if environment.contains_key("RUSTC_WRAPPER") || has_own_wrapper(job) {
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
    let words = [program.clone(), "rustc".into(), store.into(), job.private.into(), tools.into()];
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
    tables.any(|table| table.get("build").is_some_and(|build| build.get("rustc-wrapper").is_some()))
}

/// Runs rustc for Cargo, or puts an earlier run's files in place. `words` are those of the
/// wrapper's script, then rustc and its arguments. Returns whether it succeeded.
pub fn launch_rustc(words: &[OsString]) -> Result<bool> {
    let [store, private, tools, rustc, arguments @ ..] = words else {
        refuse!("this command is only for gfxforge's own Cargo builds");
    };
    let private = private.to_string_lossy();
    let Some(call) = Call::parse(arguments, &private)
        .filter(|call| call.externs.iter().all(|each| macros::is_contained(each)))
    else {
        return Ok(Err(Command::new(rustc).args(arguments).exec()).at("start", Path::new(rustc))?);
    };
    // SAFETY: nothing in this process has closed or taken the descriptors that Cargo passed on.
    let jobserver = unsafe { Client::from_env() };
    if !call.links {
        // Cargo starts a dependent as soon as the metadata is out.
        macros::mark_contained(&call.stem())?;
    }
    let key = call.key(&tools.to_string_lossy())?;
    let entries = Entries { folder: Path::new(store).join(FOLDER).join(key), call: &call };
    let _lock = take_turn(&entries.folder, jobserver.as_ref());
    if let Some(messages) = entries.restore() {
        let _ = io::stderr().write_all(messages.as_bytes());
        return Ok(true);
    }

    let began = SystemTime::now();
    // First, so that a project's own mapping wins.
    let mut mapped = Command::new(rustc);
    mapped.arg(format!("--remap-path-prefix={private}={MAPPED}")).args(arguments);
    jobserver.iter().for_each(|client| client.configure(&mut mapped));
    let Some(messages) =
        compile(mapped.args(macros::questions(&call))).at("run", Path::new(rustc))?
    else {
        return Ok(false);
    };
    if !call.links || macros::examine_link(&call)? {
        // A cache that cannot be written fails no compile.
        let _ = entries.add(&messages, began);
    }
    Ok(true)
}

/// Passes rustc's messages on as they come, and gives them all if it succeeds.
fn compile(command: &mut Command) -> io::Result<Option<String>> {
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let mut messages = Vec::new();
    for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
        let line = [&line?[..], b"\n"].concat();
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

/// Removes the compiled crates of a store that no build has used for this long.
pub fn trim_compiled_crates(store: &Path, unused_for: Duration) -> Result<()> {
    let folders = |parent: &Path| -> Vec<PathBuf> {
        let entries = parent.read_dir().into_iter().flatten().flatten();
        entries
            .filter(|each| each.file_type().is_ok_and(|kind| kind.is_dir()))
            .map(|each| each.path())
            .collect()
    };
    for key in folders(&store.join(FOLDER)) {
        for entry in folders(&key) {
            let used =
                entry.metadata().and_then(|metadata| metadata.modified()).at("read", &entry)?;
            if used.elapsed().unwrap_or_default() >= unused_for {
                remove_tree(&entry)?;
            }
        }
        if folders(&key).is_empty() {
            remove_tree(&key)?;
        }
    }
    Ok(())
}
