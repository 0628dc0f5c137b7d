//! `gfxforge verify`.

mod reports;

use std::path::PathBuf;

use anyhow::{Context, Result};
use gfxforge_report::{Verification, Waivers};
use gfxforge_verify::{Code, Contract, Options, RuntimeLibrary, Severity, SymbolSource};

pub(crate) use reports::Reports;

use crate::cli::Global;
use crate::output::Status;

/// Checks that an install is whole, whoever built it
///
/// Resolves every symbol as the loader would, and follows each GPU's device code and Tensile
/// files down to the last kernel. Needs no ROCm, compiler or GPU, and loads nothing.
/// Exits 0 if it is complete, 1 if it is not, and 2 if it could not be checked.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, files and archives (.deb, .rpm, .whl, .conda, .tar.*) that together are one install
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A GPU that must be served, such as gfx90a or sm_90, or cpu; may repeat or be a list
    #[arg(long, value_name = "TARGET")]
    target: Vec<String>,
    /// Symbols that must be exported and real: a file of names and globs, gemm@6.4 or gemm@5.5
    #[arg(long, value_name = "FILE")]
    require: Vec<PathBuf>,
    /// Checks only the imports that match
    #[arg(long, value_name = "GLOB")]
    symbols: Vec<String>,
    /// Imports that the program which loads a plug-in supplies
    #[arg(long, value_name = "GLOB")]
    allow_undefined: Vec<String>,
    /// A library that another opens at run time, and a file of the symbols that it looks up
    #[arg(long, value_name = "OPENER=LIBRARY[:FILE]", value_parser = runtime_library)]
    opens: Vec<RuntimeLibrary>,
    /// Makes a warning an error
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<Code>,
    /// A TOML file of accepted findings, each with a reason
    #[arg(long, value_name = "FILE")]
    waivers: Vec<PathBuf>,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Looks for libraries here, after the given paths and before the system
    #[arg(long, value_name = "DIR")]
    search: Vec<PathBuf>,
    /// Looks for libraries here as if it were in LD_LIBRARY_PATH
    #[arg(long, value_name = "DIR")]
    library_path: Vec<PathBuf>,
    /// Looks for Tensile files here as if it were ROCBLAS_TENSILE_LIBPATH
    #[arg(long, value_name = "DIR")]
    tensile_dir: Vec<PathBuf>,
    /// A folder that stands in for the system's /
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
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
    let paths: Vec<String> = args.paths.iter().map(|path| path.display().to_string()).collect();
    match check(&args, paths.clone()) {
        Ok(verification) => {
            args.reports.emit(&verification, global)?;
            Ok(verification.report.verdict.into())
        }
        Err(error) => {
            // A report left over from an earlier run would pass for this one's.
            args.reports.write_files(&Verification::refused(paths, &format!("{error:#}")))?;
            Err(error)
        }
    }
}

fn check(args: &Args, paths: Vec<String>) -> Result<Verification> {
    let mut waivers = Waivers::default();
    for file in &args.waivers {
        let name = file.display().to_string();
        let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {name}"))?;
        waivers.read(&name, &text)?;
    }
    let contract = |list| Contract { symbols: SymbolSource::from_argument(list), prefix: None };
    let mut report = gfxforge_verify::verify(&Options {
        paths: args.paths.clone(),
        targets: gfxforge_target::parse_list(&args.target)?,
        search: args.search.clone(),
        root: args.root.clone(),
        library_path: args.library_path.clone(),
        tensile_dir: args.tensile_dir.clone(),
        exclude: args.exclude.clone(),
        require: args.require.iter().map(contract).collect(),
        symbols: args.symbols.clone(),
        deny: args.deny.clone(),
        allow_undefined: args.allow_undefined.clone(),
        runtime_libraries: args.opens.clone(),
        ..Options::default()
    })?;
    let denied = args.deny.contains(&Code::UnusedWaiver);
    let waived =
        waivers.apply(&mut report, if denied { Severity::Error } else { Severity::Warning });
    Ok(Verification::new(paths, report, waived))
}
