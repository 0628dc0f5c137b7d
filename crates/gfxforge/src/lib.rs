//! The gfxforge command line, shared by the installable binary and `cargo xtask`.

// Some helpers and fields serve only the orchestrator's commands.
#![cfg_attr(not(feature = "orchestrator"), allow(dead_code))]

#[cfg(feature = "orchestrator")]
mod cells;
mod checks;
mod cli;
#[cfg(feature = "orchestrator")]
mod commands;
#[cfg(feature = "orchestrator")]
mod draft;
mod global;
#[cfg(feature = "orchestrator")]
mod installed;
mod output;
#[cfg(feature = "orchestrator")]
mod places;
mod policy;
mod reports;
#[cfg(feature = "orchestrator")]
mod sharing;
mod targets;

pub use cli::{command_line, main};
pub use global::OwnRecipes;
