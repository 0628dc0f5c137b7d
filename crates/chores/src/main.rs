//! The rest of `cargo xtask`: every gfxforge command on this checkout's recipes, plus the chores.

mod amd_headers;
mod bench;
mod checkout;
mod current;
mod debian_rocblas;
mod dist;
mod fuzz;
mod lint;
mod module_tools;
mod pack;
mod test;
mod tools;

use std::process::ExitCode;

use clap::{FromArgMatches, Subcommand};
use gfxforge::OwnRecipes;

#[derive(Subcommand)]
enum Chore {
    Test(test::Args),
    Lint(lint::Args),
    Bench(bench::Args),
    Fuzz(fuzz::Args),
    Dist(dist::Args),
    Pack(pack::Args),
}

fn main() -> ExitCode {
    // With the alias's flags, each `cargo` that a chore starts would undo the user's own compiles.
    if std::env::var("HOST_CFLAGS").is_ok_and(|flags| flags.starts_with("-DZSTD_EXCLUDE")) {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::remove_var("HOST_CFLAGS") };
    }
    let first = std::env::args_os().nth(1).unwrap_or_else(|| "help".into());
    let is_ours =
        |word: &str| Chore::has_subcommand(word) || ["help", "--help", "-h"].contains(&word);
    if !first.to_str().is_some_and(is_ours) {
        return gfxforge::main(OwnRecipes::Folder(checkout::top().join("recipes")));
    }
    let command = Chore::augment_subcommands(gfxforge::command_line().bin_name("cargo xtask"));
    let chore =
        Chore::from_arg_matches(&command.get_matches()).unwrap_or_else(|usage| usage.exit());
    let done = match chore {
        Chore::Test(args) => test::run(&args),
        Chore::Lint(args) => lint::run(&args),
        Chore::Bench(args) => bench::run(args),
        Chore::Fuzz(args) => fuzz::run(&args),
        Chore::Dist(args) => dist::run(args),
        Chore::Pack(args) => pack::run(args),
    };
    done.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<gfxforge_build::Error>() { 2 } else { 1 })
        },
        |()| ExitCode::SUCCESS,
    )
}
