//! Compilers: which are here, what each can build, and which one a package gets.

mod compiler;
mod detect;
mod find;
mod probe;
mod runtime;
mod tree;

pub use self::detect::loaded_variables;
pub(crate) use self::find::Toolchains;

pub use self::compiler::Toolchain;
pub(crate) use self::compiler::{Candidate, Compilers, Facts, Kind};
