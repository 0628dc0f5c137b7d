//! The installable `gfxforge` binary.

use gfxforge::OwnRecipes;

static BUILTIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/builtin.tar"));

fn main() -> std::process::ExitCode {
    gfxforge::main(OwnRecipes::Archive(BUILTIN))
}
