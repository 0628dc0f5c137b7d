//! `gfxforge cc`.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gfxforge_launcher::{Cache, Outcome, Shared, Size};

use crate::global::Global;
use crate::output::{self, Status};
use crate::sharing::{Direct, Relayed};

/// Runs a compiler, and reuses each host and device pass that any build has compiled before
///
/// Name it as CMake's launcher: -DCMAKE_CXX_COMPILER_LAUNCHER='gfxforge;cc'
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("upkeep").multiple(true).conflicts_with("command"))]
pub(crate) struct Args {
    /// Prints what was reused, compiled and passed through, and the cache's size
    #[arg(long, group = "upkeep")]
    stats: bool,
    /// Sets the counters to zero
    #[arg(long, group = "upkeep")]
    zero_stats: bool,
    /// Saves a size limit for the cache, such as 500M or 20G [default: 5G]
    #[arg(long, group = "upkeep", value_name = "SIZE")]
    max_size: Option<Size>,
    /// Removes every cached pass and Rust crate
    #[arg(long, group = "upkeep")]
    clear: bool,
    /// The socket of the gfxforge that runs this build
    #[arg(long, hide = true)]
    relay: Option<PathBuf>,
    /// The compiler, then its arguments, which are handed over untouched
    #[arg(trailing_var_arg = true, required_unless_present = "upkeep", value_name = "COMPILER")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let store = global.store_root()?;
    let cache = Cache::in_store(&store);
    match args.command.split_first() {
        Some((compiler, arguments)) => {
            compile(&cache.sharing(shared(&args, global, &store)), compiler, arguments)
        }
        None => upkeep(&cache, &args, global.format.is_json()?),
    }
}

fn shared(args: &Args, global: &Global, store: &Path) -> Option<Box<dyn Shared>> {
    if let Some(socket) = &args.relay {
        return Some(Box::new(Relayed(socket.clone())));
    }
    let direct = global.caches.names_caches().then(|| Direct::open(&global.caches, store))?;
    let warn =
        |error: &anyhow::Error| output::note(&format!("warning: {error}; compiling without it"));
    Some(Box::new(direct.inspect_err(warn).ok()?))
}

fn compile(cache: &Cache, compiler: &OsStr, arguments: &[OsString]) -> Result<Status> {
    let (status, diagnostics) = match gfxforge_launcher::launch(cache, compiler, arguments) {
        Outcome::Compiled { diagnostics } => (Status::Whole, diagnostics),
        Outcome::Failed { diagnostics } => (Status::NotWhole, diagnostics),
        // Becoming the compiler keeps its streams, signals and exit status exact.
        Outcome::PassThrough => {
            return Err(Command::new(compiler).args(arguments).exec())
                .with_context(|| format!("cannot start the compiler `{}`", compiler.display()));
        }
    };
    // These are the compiler's bytes, colours included. With stderr closed there is nobody to tell.
    let _ = std::io::stderr().write_all(&diagnostics);
    Ok(status)
}

fn upkeep(cache: &Cache, args: &Args, json: bool) -> Result<Status> {
    if args.clear {
        cache.clear()?;
    }
    if let Some(Size(bytes)) = args.max_size {
        cache.set_max_bytes(bytes)?;
    }
    // `--stats --zero-stats` reports what it then forgets.
    let mut stats = cache.stats()?;
    if args.zero_stats {
        cache.zero_stats()?;
        if !args.stats {
            stats = cache.stats()?;
        }
    }
    if json {
        output::print_json(&stats)?;
    } else {
        output::print(&stats.to_string())?;
    }
    Ok(Status::Whole)
}
