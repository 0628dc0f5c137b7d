//! Libraries, as the dynamic loader would find them.

mod assumed;
mod cache;
mod declared;
mod libraries;
mod load;
mod process;
mod search;

pub(crate) use assumed::Assumed;
pub(crate) use declared::{Declared, Opener};
pub(crate) use libraries::{executable_stack, missing_libraries};
pub(crate) use load::Loader;
pub(crate) use process::{Binding, Process};
pub(crate) use search::prefix_folders;
