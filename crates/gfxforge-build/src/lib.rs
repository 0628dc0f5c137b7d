//! Toolchains, the scheduler, and a driver for each build system.
//!
//! A [`Planner`] gives each node of a concrete graph its tools and its key. [`run`] then makes the
//! prefixes that the store lacks. Nothing here prints; progress goes to an [`Observer`].

mod debian;
mod drivers;
mod error;
mod machine;
mod paths;
mod phase;
mod plan;
mod process;
mod schedule;
mod secrets;
mod shell;
mod source;
mod supervisor;
mod system;
mod tally;
mod toolchain;
mod watch;

pub use debian::{Need, Needs, installed_nvcc};
pub use drivers::{RustcRun, detach_from_outer_workspace, launch_rustc};
pub use error::{Error, Result};
pub use gfxforge_store::user_cache;
pub use machine::{amd_gpus, available_memory};
pub use paths::search_paths;
pub use phase::Phase;
pub use plan::{Package, Plan, Planner, Reading};
pub use schedule::{
    Event, Observer, Outcome, Settings, Span, Status, TestOutcome, UnusedDefine, run,
};
pub use source::Pinned;
pub use supervisor::Supervisor;
pub use toolchain::{Toolchain, loaded_variables};
