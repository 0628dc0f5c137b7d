//! The gfxforge command line, shared by the installable binary and `cargo xtask`.

mod cells;
mod cli;
mod commands;
mod installed;
mod output;
mod places;

pub use cli::{command_line, main};
pub use places::OwnRecipes;
