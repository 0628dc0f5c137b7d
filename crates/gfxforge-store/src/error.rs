//! What can go wrong with a store or a cache.

use std::io;
use std::path::{Path, PathBuf};

/// Why an object in a cache is not accepted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Distrust {
    /// It has no signature.
    #[error("it is not signed")]
    Unsigned,
    /// Its signature is by the key with this fingerprint.
    #[error("it is signed by {0}, which is not a trusted key")]
    Stranger(String),
    /// Its signature is not for this content under this name.
    #[error("its signature does not match, so it was altered or made for another name")]
    Altered,
}

/// The version of every file that this crate writes.
pub(crate) const FORMAT: u32 = 1;

/// The result of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the file at fault.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused.
    #[error("cannot {action} {}: {cause}{}", path.display(), advice(cause))]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// A file is not what it should be.
    #[error("{} is damaged: {reason}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// No trusted key vouches for something in a cache.
    #[error("{} is refused: {reason}", path.display())]
    Untrusted {
        /// Its address.
        path: PathBuf,
        /// What is wrong with its signature.
        reason: Distrust,
    },
    /// A cache as a whole is out of reach, or may not be used so.
    #[error("cannot use the cache {cache}: {cause}")]
    Remote {
        /// Its address, less any secret.
        cache: String,
        /// What happened.
        cause: String,
    },
    /// An address, a key file or a variable is not what it should be.
    #[error("{0}")]
    Setting(String),
    /// A later release wrote the file.
    #[error(
        "{} has format {found}, and this gfxforge reads up to {}; upgrade gfxforge, or use another folder",
        path.display(), FORMAT
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        found: u32,
    },
    /// A prefix only works in the store that built it.
    #[error("{file} names the store {store}, which cannot be rewritten to this one")]
    Unmovable {
        /// The file, inside the prefix.
        file: String,
        /// The store that it names.
        store: String,
    },
    /// The folder was expected to be a store already.
    #[error("{} is not a store, as it has no store.json; check --store and GFXFORGE_STORE", .0.display())]
    NoStore(PathBuf),
    /// Files cannot be put where they were asked for.
    #[error("{0}")]
    Placement(String),
    /// The folder cannot serve as a store.
    #[error("{} cannot be a store: {reason}; choose another folder with --store", path.display())]
    Unsuitable {
        /// The folder.
        path: PathBuf,
        /// Why not.
        reason: &'static str,
    },
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; free some space, for example with `gfxforge gc`"
        }
        _ => "",
    }
}

/// Adds the action and the path to an I/O error.
pub trait At<T> {
    /// `action` is a verb: "cannot `action` `path`".
    fn at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        // A download fails with an error of ours inside.
        self.map_err(|cause| {
            let ours = cause.into().downcast::<Error>();
            ours.unwrap_or_else(|cause| Error::Io { action, path: path.to_owned(), cause })
        })
    }
}
