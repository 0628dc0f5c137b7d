//! `gfxforge run`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use gfxforge_build::Package;

use crate::cells::{BuildOptions, Extent, RequestArgs, Workshop};
use crate::global::Global;
use crate::output::{self, Status};

/// Builds what is missing, then runs a command with the prefixes in its environment
///
/// The prefixes extend PATH, LD_LIBRARY_PATH, LIBRARY_PATH, PKG_CONFIG_PATH, CMAKE_PREFIX_PATH and
/// PYTHONPATH, and each is named by a variable such as FORGEBLAS_PREFIX. The output and exit status
/// are the command's own.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    options: BuildOptions,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let request = args.request.request(global)?;
    let workshop = Workshop::open(global)?;
    let orders = [workshop.order(request)?];
    let plans = workshop.plan(&orders, Some(&args.options))?;
    let outcomes = workshop.build(&orders, &plans, &args.options, Extent::All)?;
    let plan = &plans[0];
    let failures: Vec<String> =
        plan.packages().filter_map(|each| outcomes[each.id()].failure(each)).collect();
    if !failures.is_empty() {
        let error = failures.join("\n");
        if global.format.is_json()? {
            output::print_json(
                &serde_json::json!({ "format": 1, "verdict": "failed", "error": error }),
            )?;
        }
        output::note(&format!("error: {error}"));
        return Ok(Status::NotWhole);
    }

    let mut command = Command::new(&args.command[0]);
    let packages: Vec<Package<'_>> = plan.runtime_packages().into_iter().rev().collect();
    let prefixes: Vec<&Path> = packages.iter().map(|package| package.prefix()).collect();
    for (name, mut folders) in gfxforge_build::search_paths(&prefixes) {
        if !folders.is_empty() {
            let inherited = env::var_os(name).filter(|value| !value.is_empty());
            folders.extend(inherited.iter().flat_map(env::split_paths));
            command.env(name, env::join_paths(folders)?);
        }
    }
    for package in packages {
        command.env(prefix_variable(package), package.prefix());
    }
    // The program inherits these, so `gc` keeps its prefixes and need not wait for it.
    let built = plan.runtime_packages().into_iter().filter(|each| each.node().external.is_none());
    let _held = built.map(|each| workshop.store.hold(each.id())).collect::<Result<Vec<_>, _>>()?;
    Err(command.args(&args.command[1..]).exec())
        .with_context(|| format!("cannot run `{}`", args.command[0].display()))
}

/// The variable that names a package's prefix.
pub(super) fn prefix_variable(package: Package<'_>) -> String {
    format!("{}_PREFIX", package.id().name().to_uppercase().replace('-', "_"))
}
