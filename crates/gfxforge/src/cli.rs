//! Parses the command line and dispatches.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[cfg(not(feature = "orchestrator"))]
use crate::checks::Command;
#[cfg(feature = "orchestrator")]
use crate::commands::Command;
use crate::output::{self, Format, Status};

/// Builds every variant of a GPU library stack and proves, without a GPU, that each is whole
#[derive(Parser)]
#[command(name = "gfxforge", version, args_override_self = true)]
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
    /// Where built packages and caches are kept [default: $GFXFORGE_STORE, else ~/.cache/gfxforge/store]
    #[cfg(feature = "orchestrator")]
    #[arg(long, global = true, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Adds a folder of recipes, which win over those of the same name
    #[cfg(feature = "orchestrator")]
    #[arg(long, global = true, value_name = "DIR")]
    pub recipes: Vec<PathBuf>,
    /// A binary cache: prefixes are fetched from it, and those that are built are added to it [default: $GFXFORGE_CACHE]
    #[cfg(feature = "orchestrator")]
    #[arg(long, global = true, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    #[arg(skip)]
    pub own_recipes: Option<OwnRecipes>,
}

/// The recipes that come with the program.
#[derive(Clone, Debug)]
pub enum OwnRecipes {
    /// Those of a checkout, wherever the command is run.
    Folder(PathBuf),
    /// A tar archive with `recipes/` and their sources, used where there is no `./recipes`.
    Archive(&'static [u8]),
}

/// The commands and their options, for a program that offers more beside them.
pub fn command_line() -> clap::Command {
    Cli::command()
}

/// Runs this process's command line.
pub fn main(own_recipes: OwnRecipes) -> ExitCode {
    let status = match Cli::try_parse() {
        Ok(mut cli) => {
            cli.global.own_recipes = Some(own_recipes);
            cli.command.run(&cli.global).unwrap_or_else(|error| {
                let message = format!("{error:#}");
                if cli.global.format == Format::Json {
                    print_json_error(&message);
                }
                output::note(&format!("error: {message}"));
                Status::Unchecked
            })
        }
        Err(usage) => {
            if usage.use_stderr() && asks_for_json() {
                print_json_error(usage.to_string().trim_start_matches("error: ").trim_end());
            }
            usage.exit()
        }
    };
    ExitCode::from(status as u8)
}

/// A script that asked for JSON gets it even when the rest of its command line is wrong.
fn asks_for_json() -> bool {
    let words: Vec<OsString> = std::env::args_os().map(|word| word.to_ascii_lowercase()).collect();
    words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair == ["--format", "json"])
}

fn print_json_error(message: &str) {
    // With stdout gone, the message on stderr and the exit status still tell.
    let _ = output::print_json(
        &serde_json::json!({ "format": 1, "verdict": "unchecked", "error": message }),
    );
}
