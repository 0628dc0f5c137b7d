//! HTTP, through `curl`, which knows the user's proxies and certificates.

mod client;
mod curl;
mod download;
mod message;
mod url;

pub use client::patience;
pub(crate) use client::{Client, pause_after};
pub(crate) use download::download;
pub(crate) use message::{Body, Request, Response};
pub(crate) use url::{Url, escaped, query};
