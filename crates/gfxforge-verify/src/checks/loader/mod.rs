//! Libraries, as the dynamic loader would find them.

mod declared;
mod libraries;
mod load;
mod process;
mod search;

pub(crate) use declared::{Declared, Opener};
pub(crate) use libraries::{executable_stack, missing_libraries};
pub(crate) use load::Loader;
pub(crate) use process::{Binding, Process};
pub(crate) use search::prefix_folders;
