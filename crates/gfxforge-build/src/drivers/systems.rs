//! The list of build systems.

use super::driver::BuildSystem;
use super::environment::{Environment, plumbing};
use super::{cargo, cmake};

pub(crate) const SYSTEMS: &[BuildSystem] = &[cmake::SYSTEM, cargo::SYSTEM];

/// The user's variables that reach every build.
pub(crate) fn inherited() -> Environment {
    plumbing(&SYSTEMS.iter().flat_map(|system| system.plumbing).copied().collect::<Vec<_>>())
}
