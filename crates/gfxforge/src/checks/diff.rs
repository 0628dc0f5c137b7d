//! `gfxforge diff`.

use std::path::PathBuf;

use anyhow::Result;
use gfxforge_verify::diff::{DiffOptions, Loss, diff};

use super::unpacking::UnpackArgs;
use crate::global::Global;
use crate::output::Status;
use crate::policy::PolicyArgs;
use crate::reports::Reports;

/// Shows what one variant or release loses and gains against another
///
/// Compares exports, targets, kernels, needed libraries and the size of each target's code.
/// Exits 0 if nothing is lost, 1 if something is, and 2 if they could not be compared.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder, file or archive to compare against
    #[arg(value_name = "OLD", required_unless_present = "old", requires = "second")]
    first: Option<PathBuf>,
    /// The one that would replace it
    #[arg(value_name = "NEW")]
    second: Option<PathBuf>,
    /// Several paths that together are the old install, in place of OLD
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "new", conflicts_with = "first")]
    old: Vec<PathBuf>,
    /// Several paths that together are the new install, in place of NEW
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "old", conflicts_with = "first")]
    new: Vec<PathBuf>,
    /// Fails only on these losses: files, sonames, exports, targets, kernels, consumers. With
    /// internals, weak template instances and private kernels count too
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    fail_on: Vec<Loss>,
    /// A TOML file of accepted losses, each with a reason; may repeat
    #[arg(long, value_name = "FILE")]
    waivers: Vec<PathBuf>,
    /// Says which losses break this library, program, rlib or install; may repeat
    #[arg(long, value_name = "PATH")]
    consumer: Vec<PathBuf>,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    reports: Reports,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let Args {
        first,
        second,
        mut old,
        mut new,
        fail_on,
        waivers,
        consumer,
        exclude,
        unpack,
        reports,
    } = args;
    old.extend(first);
    new.extend(second);
    reports.guard(|| {
        let waivers = PolicyArgs { waivers, deny: Vec::new() }.load()?.waivers;
        let diff = unpack.watch("comparing", |unpacking| {
            diff(&DiffOptions {
                old,
                new,
                consumers: consumer,
                exclude,
                fail_on,
                waivers,
                unpacking,
            })
        })?;
        reports.emit(&diff, global)?;
        Ok(diff.verdict.into())
    })
}
