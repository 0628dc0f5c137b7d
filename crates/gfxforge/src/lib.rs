//! The gfxforge command line, shared by the installable binary and `cargo xtask`.

mod cli;
mod commands;
mod output;

pub use cli::main;
