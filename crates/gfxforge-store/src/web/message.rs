//! Requests and their answers.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::time::Duration;

use super::curl::{Curl, Fault};
use super::url::Url;

/// A transfer that stays under this many bytes a second has stalled.
const SLOWEST: u32 = 32 << 10;
/// A server may take this many times longer to put a large upload in place.
const COMMIT_FACTOR: u32 = 8;
/// Listings, manifests and tokens are smaller.
const MAX_ANSWER_BYTES: u64 = 64 << 20;
const MAX_ERROR_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub(crate) enum Body<'a> {
    None,
    /// It may hold a secret, so it never touches the disk.
    Form(String),
    File(&'a File),
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: &'static str,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Body<'a>,
    /// If set, the answer's body is left to be read, and is wanted from this offset.
    pub stream_from: Option<u64>,
    /// Whether the server has much to do before it answers.
    pub is_heavy: bool,
}

pub(crate) struct Response {
    pub status: u16,
    /// Who gave it, after any redirects.
    pub url: Url,
    headers: Vec<(String, String)>,
    /// Empty if it is streamed.
    pub body: Vec<u8>,
    pub(super) stream: Option<Curl>,
}

impl Request<'_> {
    pub(crate) fn new(method: &'static str, url: Url) -> Self {
        let (headers, body) = (Vec::new(), Body::None);
        Self { method, url, headers, body, stream_from: None, is_heavy: false }
    }

    pub(crate) fn streamed(url: Url, offset: u64) -> Self {
        Self { stream_from: Some(offset), ..Self::new("GET", url) }
    }

    pub(crate) fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn only_reads(&self) -> bool {
        self.method == "GET"
    }

    pub(super) fn send_once(&self, patience: Duration) -> Result<Response, Fault> {
        let mut curl = Curl::start(&self.settings(patience))?;
        let (status, headers) = curl.head()?;
        let (body, stream) = match status {
            200..300 if self.stream_from.is_some() => (Vec::new(), Some(curl)),
            200..300 => (curl.body(MAX_ANSWER_BYTES)?, None),
            // A server that refuses an upload may hang up on the rest of it.
            _ => (curl.body(MAX_ERROR_BYTES).unwrap_or_default(), None),
        };
        Ok(Response { status, url: self.url.clone(), headers, body, stream })
    }

    fn settings(&self, patience: Duration) -> Vec<(&'static str, String)> {
        let stall = patience * if self.is_heavy { COMMIT_FACTOR } else { 1 };
        let mut settings = vec![
            ("url", self.url.in_full()),
            ("request", self.method.to_owned()),
            ("user-agent", concat!("gfxforge/", env!("CARGO_PKG_VERSION")).to_owned()),
            ("connect-timeout", patience.as_secs().to_string()),
            ("speed-time", stall.as_secs().to_string()),
            ("speed-limit", SLOWEST.to_string()),
        ];
        // A proxy cannot reach this machine's own servers, and would read the login meant for them.
        settings.extend(self.url.is_loopback().then(|| ("noproxy", "*".to_owned())));
        let offset = self.stream_from.filter(|offset| *offset > 0);
        settings.extend(offset.map(|offset| ("range", format!("{offset}-"))));
        let headers = self.headers.iter();
        settings.extend(headers.map(|(name, value)| ("header", format!("{name}: {value}"))));
        settings.extend(match &self.body {
            Body::None if self.method == "POST" => Some(("header", "Content-Length: 0".into())),
            Body::None => None,
            Body::Form(text) => Some(("data-raw", text.clone())),
            // The file has no name, so that a kill leaves nothing behind.
            Body::File(file) => Some((
                "upload-file",
                format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()),
            )),
        });
        settings
    }
}

impl Response {
    pub(crate) fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The values of the header `name`, which is given in lower case.
    pub(crate) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |header| header.0 == name).map(|header| &*header.1)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).next()
    }
}
