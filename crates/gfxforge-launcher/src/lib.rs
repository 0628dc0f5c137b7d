//! The compile-once compiler launcher.
//!
//! A compile goes through these steps. Each may give up with a reason (`bypass`), and then the
//! compiler runs as if there were no launcher.
//!
//! 1. `request` looks at the command line, and `driver` asks the compiler which jobs it would run.
//!    `new_driver` takes apart the one job that clang 23 has for all targets.
//! 2. `plan` groups the jobs into passes, and `flags` sorts each pass's options.
//! 3. `inputs` preprocesses each pass, and `key` names its result.
//! 4. `pass` takes the result from the `cache`, or compiles it.
//! 5. `launch` bundles the device code, `embed`s it in the host object, and writes the `depfile`.

mod bypass;
mod cache;
mod depfile;
mod diagnostics;
mod driver;
mod embed;
mod flags;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod inputs;
mod key;
mod keyed;
mod launch;
mod new_driver;
mod pass;
mod plan;
mod prefix_map;
mod request;
mod role;
mod tally;
mod tools;

pub use cache::{Cache, Counters, Error, PassCounts, Shared, Size, Stats, Trimmed};
pub use launch::{Outcome, launch};
