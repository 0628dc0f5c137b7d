//! The GPU runtime: whether it can load the code, which release that takes, and that there is one.

mod age;
mod copies;
mod hip;
mod release;

pub(crate) use age::{Runtimes, outgrown};
pub(crate) use copies::second_copy;
pub(crate) use release::Minimum;
