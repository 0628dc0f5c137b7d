//! `gfxforge spec` and `gfxforge recipe`.

#![cfg(feature = "builtin-recipes")]

#[allow(dead_code)]
#[path = "../build/project.rs"]
mod project;
mod recipe;
mod spec;
mod targets;
