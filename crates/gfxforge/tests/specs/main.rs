//! `gfxforge spec` and `gfxforge recipe`.

#[allow(dead_code)]
#[path = "../build/project.rs"]
mod project;
mod recipe;
mod spec;
