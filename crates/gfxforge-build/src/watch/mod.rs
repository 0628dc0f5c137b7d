//! Learns which paths the programs of a build look at.
//!
//! A seccomp filter stops each program at the system calls that take a path, and a thread of ours
//! reads the path through `ptrace`. That sees static programs and failed look-ups too, and needs
//! nothing from the build system or the compiler.

mod calls;
mod reads;
mod route;
mod sight;
mod tracer;

pub(crate) use self::reads::Reads;
pub(crate) use self::tracer::{Gate, wait_for_end};
