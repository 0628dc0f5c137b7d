//! `cargo xtask`: every gfxforge command on this checkout's recipes, plus the chores.

mod bench;
mod pack;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Chores of this checkout
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Bench(bench::Args),
    Pack(pack::Args),
}

/// The top of the checkout.
fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the checkout")
}

fn main() -> ExitCode {
    if !matches!(std::env::args().nth(1).as_deref(), Some("bench" | "pack")) {
        return gfxforge::main(std::env::args_os());
    }
    let done = match Chore::parse() {
        Chore::Bench(args) => bench::run(args),
        Chore::Pack(args) => pack::run(args),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
