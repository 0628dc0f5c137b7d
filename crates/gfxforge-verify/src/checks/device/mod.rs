//! Device code against one GPU: which code runs on which device, and what a file lacks.

mod assessment;
pub(crate) mod code;
mod embedded;
pub(crate) mod gpu;
pub(crate) mod hollow;
mod loose;
mod needs;
mod service;

pub(crate) use assessment::{Assessment, refusals};
pub(crate) use loose::{LooseSet, named_for};
pub(crate) use needs::Needs;
pub(crate) use service::might_run;
