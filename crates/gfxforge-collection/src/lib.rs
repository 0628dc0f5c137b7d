//! Turns a collection that somebody else built into promises: a list of them for each member.
//!
//! A fault in one member's records leaves that member unchecked, and never stops the others.

mod member;
mod packages;
mod request;
mod spack;

use gfxforge_archive::Scratch;

pub use member::{Member, Part};
pub use request::{Error, Progress, Request};

/// The members of a collection, and the folder that any archives of theirs are unpacked in.
pub struct Collection {
    /// In the collection's own order, or else by name.
    pub members: Vec<Member>,
    _unpacked: Option<Scratch>,
}

impl Collection {
    /// Tells from its content what kind of collection is named, and reads it.
    pub fn open(request: &Request, progress: Progress<'_>) -> Result<Self, Error> {
        for path in &request.paths {
            std::fs::metadata(path).map_err(|cause| Error::at(path, cause))?;
        }
        let spack = request.paths.iter().find_map(|path| Some((path, spack::Source::at(path)?)));
        let (members, _unpacked) = match spack {
            Some((_, source)) if request.paths.len() == 1 => source.read(request, progress)?,
            Some((path, _)) => return Err(Error::at(path, "it is Spack's, so audit it by itself")),
            None => packages::read(request, progress)?,
        };
        Ok(Self { members, _unpacked })
    }
}
