//! `gfxforge rustc`, which only Cargo calls.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use gfxforge_build::{RustcRun, launch_rustc};
use gfxforge_launcher::Cache;

use crate::output::Status;

/// Runs rustc for a Cargo build, or reuses what it made for another
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The store of the build, whatever its recipe has done to the variables
    own_store: PathBuf,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<Status> {
    let cache = Cache::in_store(&args.own_store);
    match launch_rustc(&cache.crates_folder(), &args.words)? {
        RustcRun::Failed => return Ok(Status::NotWhole),
        RustcRun::Reused => cache.record_crate(None),
        RustcRun::Compiled(bytes) => cache.record_crate(Some(bytes)),
    }
    Ok(Status::Whole)
}
