//! The spec language.

mod grammar;
mod properties;
mod relations;

use gfxforge_spec::Spec;

#[track_caller]
fn spec(text: &str) -> Spec {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}
