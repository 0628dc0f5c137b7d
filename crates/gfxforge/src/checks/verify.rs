//! `gfxforge verify`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use gfxforge_report::Verification;
use gfxforge_verify::{Options, Promise, RuntimeLibrary, SymbolSource};

use super::unpacking::UnpackArgs;
use crate::global::Global;
use crate::output::Status;
use crate::policy::PolicyArgs;
use crate::reports::Reports;
use crate::targets::{TargetArgs, Targets};

/// Checks that an install is whole, whoever built it
///
/// Resolves every symbol as the loader would, and follows each GPU's device code and Tensile
/// files down to the last kernel. Needs no ROCm, compiler or GPU, and loads nothing.
/// Exits 0 if it is complete, 1 if it is not, and 2 if it could not be checked.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, files, container images and archives (.deb, .rpm, .whl, .conda, .tar.*) that together are one install
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    targets: TargetArgs,
    /// Symbols that must be exported and real: a file of names and globs, gemm@6.4 or gemm@5.5
    #[arg(long, value_name = "FILE")]
    require: Vec<PathBuf>,
    /// Checks only the imports that match, by their mangled or demangled name
    #[arg(long, value_name = "GLOB")]
    symbols: Vec<String>,
    /// Imports that the program which loads a plug-in supplies
    #[arg(long, value_name = "GLOB")]
    allow_undefined: Vec<String>,
    /// Libraries that the user's machine is to supply: rocm, cuda or a glob; may repeat or hold a list
    #[arg(long, value_name = "rocm|cuda|GLOB", value_delimiter = ',')]
    assume: Vec<String>,
    /// A library that another opens at run time, and a file of the symbols that it looks up
    #[arg(long, value_name = "OPENER=LIBRARY[:FILE]", value_parser = runtime_library)]
    opens: Vec<RuntimeLibrary>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Looks for libraries in this folder or archive, after the given paths and before the system
    #[arg(long, value_name = "PATH")]
    search: Vec<PathBuf>,
    /// Looks for libraries here as if it were in LD_LIBRARY_PATH
    #[arg(long, value_name = "DIR")]
    library_path: Vec<PathBuf>,
    /// Looks for Tensile files here as if it were ROCBLAS_TENSILE_LIBPATH
    #[arg(long, value_name = "DIR")]
    tensile_dir: Vec<PathBuf>,
    /// A folder, archive or container image that stands in for the system's /
    #[arg(long, value_name = "PATH")]
    root: Option<PathBuf>,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    reports: Reports,
}

fn runtime_library(argument: &str) -> Result<RuntimeLibrary, &'static str> {
    let (opener, opened) = argument.split_once('=').unwrap_or_default();
    let (library, file) = opened.split_once(':').map_or((opened, None), |(l, f)| (l, Some(f)));
    if opener.is_empty() || library.is_empty() {
        return Err("write it as in `libhipblas.so*=librocsolver.so.0:symbols.txt`");
    }
    let symbols = file.map(SymbolSource::from_argument);
    Ok(RuntimeLibrary { opener: opener.to_owned(), library: library.to_owned(), symbols })
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let Args { paths, targets, policy, reports, .. } = &args;
    reports.guard(|| {
        let Targets::Named(targets) = targets.parse()? else {
            bail!("--target: a recipe's list (`auto`, `all`) is for builds; name a GPU, or leave it out to see which are served");
        };
        let policy = policy.load()?;
        let promise = Promise {
            targets,
            exports: args.require.iter().map(SymbolSource::from_argument).collect(),
            opens: args.opens.clone(),
            ..Promise::of(paths.clone())
        };
        let options = Options {
            search: args.search.clone(),
            root: args.root.clone(),
            library_path: args.library_path.clone(),
            tensile_dir: args.tensile_dir.clone(),
            exclude: args.exclude.clone(),
            symbols: args.symbols.clone(),
            allow_undefined: args.allow_undefined.clone(),
            assume: args.assume.clone(),
            ..Options::default()
        };
        let examine = |unpacking| gfxforge_verify::examine(&[promise], &Options { unpacking, ..options });
        let report = policy.judge(args.unpack.watch("verifying", examine)?);
        let names = paths.iter().map(|path| path.display().to_string()).collect();
        let verification = Verification::new(names, report);
        reports.emit(&verification, global)?;
        Ok(verification.report.verdict.into())
    })
}
