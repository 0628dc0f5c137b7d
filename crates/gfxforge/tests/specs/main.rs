//! `gfxforge spec` and `gfxforge recipe`.

#![cfg(feature = "builtin-recipes")]

mod drafts;
#[allow(dead_code)]
#[path = "../build/project.rs"]
mod project;
mod recipe;
mod spec;
mod targets;
