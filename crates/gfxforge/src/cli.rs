//! Parses the command line and dispatches.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[cfg(not(feature = "building"))]
use crate::checks::Command;
#[cfg(feature = "building")]
use crate::commands::Command;
use crate::global::{Global, OwnRecipes};
use crate::output::{self, Format, Status};
use crate::reports::Reports;

/// Builds every variant of a GPU library stack and proves, without a GPU, that each is whole
#[derive(Parser)]
#[command(name = "gfxforge", version, args_override_self = true)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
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
            if usage.use_stderr() {
                let message = usage.to_string();
                let message = message.trim_start_matches("error: ").trim_end();
                // The usage error is what the user must see, whatever becomes of the files.
                let _ = Reports::named_in(std::env::args_os()).void(message);
                if asks_for_json() {
                    print_json_error(message);
                }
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
