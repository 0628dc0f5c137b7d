//! The list of build systems.

use super::driver::BuildSystem;
use super::environment::{Environment, plumbing};
use super::{autotools, cargo, cmake, commands, make, meson, python};

pub(crate) const SYSTEMS: &[BuildSystem] = &[
    cmake::SYSTEM,
    cargo::SYSTEM,
    commands::SYSTEM,
    make::SYSTEM,
    autotools::SYSTEM,
    meson::SYSTEM,
    python::SYSTEM,
];

/// The user's variables that reach every build.
pub(crate) fn inherited() -> Environment {
    plumbing(&SYSTEMS.iter().flat_map(|system| system.plumbing).copied().collect::<Vec<_>>())
}
