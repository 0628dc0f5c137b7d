//! `gfxforge rustc`, which only Cargo calls.

use std::ffi::OsString;

use anyhow::Result;

use crate::output::Status;

/// Runs rustc for a Cargo build, or reuses what it made for another
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<Status> {
    Ok(if gfxforge_build::launch_rustc(&args.words)? { Status::Whole } else { Status::NotWhole })
}
