//! The gfxforge command line, shared by the installable binary and `cargo xtask`.

// Some helpers and fields serve only the orchestrator's commands.
#![cfg_attr(not(feature = "orchestrator"), allow(dead_code, unused_imports))]

#[cfg(feature = "building")]
mod cells;
mod checks;
mod cli;
#[cfg(feature = "building")]
mod commands;
#[cfg(feature = "orchestrator")]
mod draft;
mod global;
#[cfg(feature = "building")]
mod installed;
mod output;
mod patience;
#[cfg(feature = "building")]
mod places;
mod policy;
mod reports;
#[cfg(feature = "building")]
mod sharing;
mod targets;

pub use cli::{command_line, main};
pub use global::OwnRecipes;
