//! Where a cache keeps its bytes: one module for each kind of place.

mod folder;
mod http;
mod interface;
mod oci;
mod payload;
mod s3;

use std::ffi::OsStr;
use std::path::Path;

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
            None => match mistake_in(Path::new(address)) {
                Some(reason) => Err(bad(&format!("{reason}, or create that folder first"))),
                None => Ok(Box::new(Folder(address.into()))),
            },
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

/// Why a folder that would have to be made is likely not what was meant. A push to it would
/// succeed, and reach no other machine.
fn mistake_in(folder: &Path) -> Option<String> {
    let is_missing = |each: &&Path| !each.as_os_str().is_empty() && !each.exists();
    let first_missing = folder.ancestors().take_while(is_missing).last()?;
    let name = first_missing.file_name()?.to_str()?;
    let starts_a_name = |c: char| c.is_ascii_alphabetic() || c == '{';
    if name == "~" || name.strip_prefix('$').is_some_and(|rest| rest.starts_with(starts_a_name)) {
        return Some(format!("`{name}` is not expanded here; write the path in full"));
    }
    let has_port = name.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let has_domain = [".io", ".com", ".org", ".net"].iter().any(|end| name.ends_with(end));
    ((has_port || has_domain) && first_missing != folder)
        .then(|| format!("`{name}` looks like a server; start with oci:// or https://"))
}
