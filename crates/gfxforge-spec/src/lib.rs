//! Spack's spec language: parse, print, satisfy, constrain.
//!
//! A [`Spec`] stands for a set of builds. Nothing here reads a recipe, so nothing here knows
//! which packages or variants exist.

mod parse;
mod print;
mod setting;
mod spec;
mod traps;
mod version;
mod version_list;

pub use parse::ParseError;
pub use setting::{RESERVED_KEYS, Setting, Value};
pub use spec::{Clash, Spec};
pub use traps::swallowed_sigil_hint;
pub use version::{InvalidVersion, Version};
pub use version_list::VersionList;
