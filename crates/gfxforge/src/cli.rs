//! Parses the command line and dispatches.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::output::{self, Format, Status};

/// Builds every variant of a GPU library stack and proves, without a GPU, that each is whole
#[derive(Parser)]
#[command(name = "gfxforge", version)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

/// Options that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub(crate) struct Global {
    /// The form of the results; every command has text and json
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "text")]
    pub format: Format,
    /// Where built packages and caches are kept [default: ~/.cache/gfxforge/store]
    #[arg(long, global = true, env = "GFXFORGE_STORE", value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Adds a folder of recipes, which win over those of the same name
    #[arg(long, global = true, value_name = "DIR")]
    pub recipes: Vec<PathBuf>,
}

/// Runs one command line, program name first.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = Cli::parse_from(arguments);
    let status = cli.command.run(&cli.global).unwrap_or_else(|error| {
        let message = format!("{error:#}");
        if cli.global.format == Format::Json {
            let _ = output::print_json(
                &serde_json::json!({ "format": 1, "verdict": "unchecked", "error": message }),
            );
        }
        output::note(&format!("error: {message}"));
        Status::Unchecked
    });
    ExitCode::from(status as u8)
}
