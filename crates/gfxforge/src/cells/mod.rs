//! The way from a request to a verdict, which `build`, `matrix`, `run` and `explain` share.

mod interrupt;
mod judge;
mod lock;
pub(crate) mod matrix;
mod options;
mod order;
mod progress;
mod promises;
mod request;
mod timings;
mod whole;
mod workshop;

pub(crate) use self::judge::{Judge, package_row};
pub(crate) use self::options::BuildOptions;
pub(crate) use self::order::Order;
pub(crate) use self::request::RequestArgs;
pub(crate) use self::whole::WholeCell;
pub(crate) use self::workshop::{Extent, Workshop};
#[cfg(feature = "orchestrator")]
pub(crate) use self::workshop::{FAILED_PUSH, after_pushes};
