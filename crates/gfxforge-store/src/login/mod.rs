//! Credentials: where each service's own tools keep them, and how they are presented.

pub(crate) mod aws;
mod docker;
pub(crate) mod registry;
mod settings;
pub(crate) mod sigv4;
