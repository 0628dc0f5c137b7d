//! Toolchains, the scheduler, and the CMake and Cargo drivers.
//!
//! A [`Planner`] gives each node of a concrete graph its tools and its key. [`run`] then makes the
//! prefixes that the store lacks. Nothing here prints; progress goes to an [`Observer`].

mod drivers;
mod environment;
mod error;
mod machine;
mod plan;
mod process;
mod schedule;
mod source;
mod supervisor;
mod system;
mod toolchain;
mod tools;

pub use environment::search_paths;
pub use error::{Error, Result};
pub use machine::{amd_gpus, available_memory};
pub use plan::{Package, Plan, Planner};
pub use schedule::{
    Event, Observer, Outcome, Phase, Settings, Span, Status, TestOutcome, UnusedDefine, run,
};
pub use supervisor::Supervisor;
pub use system::{Need, Needs, installed_nvcc, user_cache};
pub use toolchain::Toolchain;
