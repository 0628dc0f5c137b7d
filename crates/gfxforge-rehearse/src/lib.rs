//! Runs a program's host code as if an AMD GPU were present.
//!
//! Each of the program's processes is given a stand-in HIP runtime, built from `native/`, which
//! executes no kernel. The stand-in asks this process about every fat binary, module and launch,
//! and the answers come from the code that `verify` uses.

mod code;
mod ending;
mod gpu;
mod interrupt;
mod launch;
mod misses;
mod protocol;
mod record;
mod run;
mod session;
mod source;
mod stand_in;

pub use interrupt::pass_on_interrupt;
pub use run::rehearse;
