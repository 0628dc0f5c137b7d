//! Builds one package in its private folder. Each build system has a module, which owns its
//! tools, its inputs and its environment.

mod autotools;
mod build;
mod cargo;
mod cmake;
mod commands;
mod conventions;
mod driver;
mod environment;
mod job;
mod make;
mod meson;
mod plain;
mod python;
mod relay;
mod stage;
mod steps;
mod systems;

pub use self::cargo::{RustcRun, detach_from_outer_workspace, launch_rustc};
pub(crate) use self::driver::{Driver, PROBE_FOLDER, Planning};
pub(crate) use self::job::{Equipment, Job, Neighbour};
pub(crate) use self::steps::Steps;
pub(crate) use self::systems::{SYSTEMS, inherited};
