//! Builds one package in its private folder. Each build system has a module, which owns its
//! tools, its inputs and its environment.

mod build;
mod cargo;
mod cmake;
mod driver;
mod environment;
mod job;
mod stage;
mod steps;

pub(crate) use self::driver::{Driver, PROBE_FOLDER, Planning};
pub(crate) use self::job::{Equipment, Job, Neighbour};
pub(crate) use self::steps::Steps;

/// Every build system.
pub(crate) const SYSTEMS: &[driver::BuildSystem] = &[cmake::SYSTEM, cargo::SYSTEM];
