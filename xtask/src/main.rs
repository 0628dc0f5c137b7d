//! `cargo xtask`: the commands that build and verify, on this checkout's recipes.
//!
//! The other commands are in `chores`, which is compiled when one of them is first asked for.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::error::ErrorKind;
use gfxforge::OwnRecipes;

const MORE: &str = include_str!("more.txt");

fn main() -> ExitCode {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let is_more = |word| MORE.split_whitespace().any(|name| word == name);
    let more = format!("More commands, which compile on first use:\n  {}", MORE.trim());
    match gfxforge::command_line().bin_name("cargo xtask").after_help(more).try_get_matches() {
        Err(usage)
            if usage.kind() == ErrorKind::InvalidSubcommand && arguments.iter().any(is_more) =>
        {
            hand_over(&checkout, &arguments)
        }
        Ok(line) if line.subcommand_matches("matrix").is_some_and(|its| its.get_flag("slurm")) => {
            hand_over(&checkout, &arguments)
        }
        Err(help) if !help.use_stderr() || arguments.is_empty() => help.exit(),
        _ => gfxforge::main(OwnRecipes::Folder(checkout.join("recipes"))),
    }
}

fn hand_over(checkout: &Path, arguments: &[OsString]) -> ExitCode {
    let error = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["run", "--quiet", "--profile=quick", "--package=chores", "--manifest-path"])
        .arg(checkout.join("Cargo.toml"))
        .arg("--")
        .args(arguments)
        .exec();
    eprintln!("error: cannot start cargo, which compiles this command: {error}");
    ExitCode::from(2)
}
