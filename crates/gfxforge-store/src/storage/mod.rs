//! Where a cache keeps its bytes: one module for each kind of place.

mod folder;
mod http;
mod interface;
mod oci;
mod payload;
mod s3;

use std::ffi::OsStr;

pub use folder::Folder;
pub(crate) use interface::{INDEX, read_small, read_small_while};
pub use interface::{Object, Storage};
pub use payload::Payload;

use crate::web::Url;
use crate::{Error, Result};

type Open = fn(Url) -> Result<Box<dyn Storage>>;

const SCHEMES: [(&str, Open); 6] = [
    ("http", http::open),
    ("https", http::open),
    ("s3", s3::open),
    ("oci", oci::open),
    ("oci+http", oci::open),
    ("oci+https", oci::open),
];

/// The storage at a URL, or in a folder. No server is asked yet.
pub(crate) fn open(address: &OsStr) -> Result<Box<dyn Storage>> {
    let text = address.to_string_lossy();
    let bad = |reason: &str| Error::Setting(format!("a cache's address is wrong: {reason}"));
    let find = |name: &str| SCHEMES.iter().find(|known| known.0.eq_ignore_ascii_case(name.trim()));
    let Some((scheme, rest)) = text.split_once("://") else {
        return match text.split_once(':').and_then(|(scheme, _)| find(scheme)) {
            Some((scheme, _)) => Err(bad(&format!("`{scheme}:` must be followed by `//`"))),
            None => Ok(Box::new(Folder(address.into()))),
        };
    };
    if scheme.eq_ignore_ascii_case("file") && rest.starts_with('/') {
        let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
        return Ok(Box::new(Folder(path.into_owned().into())));
    }
    let Some((_, open)) = find(scheme) else {
        return Err(bad(
            "give a folder, or a URL that starts with https://, http://, s3:// or oci://",
        ));
    };
    let url = Url::parse(&text).map_err(bad)?;
    // What stands before it may be the end of a password, and paths are shown.
    if url.path.contains('@') {
        return Err(bad("in a password, write `/` as %2F; in a path, write `@` as %40"));
    }
    open(url)
}
