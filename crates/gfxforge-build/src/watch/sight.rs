//! What a build saw at one path, and whether that held until its end.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_store::{Look, PYTHON_CACHE, Stamp, digest_file};

use super::calls::Access;

#[derive(Clone, Copy, PartialEq)]
enum Thing {
    Nothing,
    File(Stamp),
    Folder,
    Special,
}

/// What is at a path at one moment.
#[derive(PartialEq)]
struct Glimpse {
    link: Option<PathBuf>,
    thing: Thing,
}

impl Glimpse {
    fn of(path: &Path) -> Self {
        let own = path.symlink_metadata();
        let link = own.as_ref().is_ok_and(|own| own.is_symlink()).then(|| path.read_link().ok());
        let thing = match if link.is_some() { path.metadata() } else { own } {
            Ok(metadata) if metadata.is_file() => Thing::File(Stamp::of(&metadata)),
            Ok(metadata) if metadata.is_dir() => Thing::Folder,
            Ok(_) => Thing::Special,
            Err(_) => Thing::Nothing,
        };
        Self { link: link.flatten(), thing }
    }
}

/// The names in a folder, and its stamp when they were read.
struct Listing(Option<Stamp>, BTreeSet<OsString>);

impl Listing {
    fn of(folder: &Path) -> Self {
        let stamp = folder.metadata().ok().as_ref().map(Stamp::of);
        let names = folder.read_dir().into_iter().flatten().flatten().map(|each| each.file_name());
        Self(stamp, names.filter(|name| name != PYTHON_CACHE).collect())
    }

    fn holds_in(&self, folder: &Path) -> bool {
        folder.metadata().ok().as_ref().map(Stamp::of) == self.0 || Self::of(folder).1 == self.1
    }
}

pub(super) struct Sight {
    /// None while the build has only written there.
    look: Option<Look>,
    first: Glimpse,
    listing: Option<Listing>,
    /// The digest of the file from before the build did what changes its stamp.
    content: Option<String>,
    /// Whether the build has met it in another state than the first.
    has_wavered: bool,
    was_written: bool,
    /// Whether the build put it there before reading it.
    pub is_own: bool,
}

impl Sight {
    pub(super) fn first(path: &Path, access: Access) -> Self {
        let mut sight = Self {
            look: None,
            first: Glimpse::of(path),
            listing: None,
            content: None,
            has_wavered: false,
            was_written: false,
            is_own: false,
        };
        sight.take_in(path, access);
        sight
    }

    pub(super) fn again(&mut self, path: &Path, access: Access) {
        // A file's stamp tells of each change, also of one that was undone.
        let tells_later = matches!(self.first.thing, Thing::File(_)) && !touches(access);
        if !(tells_later || self.was_written || self.is_own || self.content.is_some()) {
            self.has_wavered |= self.has_changed(path);
        }
        self.take_in(path, access);
    }

    fn take_in(&mut self, path: &Path, access: Access) {
        let is_file = matches!(self.first.thing, Thing::File(_));
        self.is_own |= match access {
            // One that it makes only if there is none is read by the next build.
            Access::Replace | Access::Name => {
                self.look.is_none() || is_file && self.look == Some(Look::Probed)
            }
            Access::MakeFolder => self.first.thing == Thing::Nothing && !self.has_wavered,
            _ => false,
        };
        if is_file && touches(access) && !self.is_own && self.content.is_none() {
            self.content = digest_file(path).ok();
        }
        self.was_written |= access.writes();
        self.look = self.look.max(match access {
            Access::Replace | Access::Name | Access::Append | Access::MakeFolder => None,
            Access::List => {
                let listing = self.listing.get_or_insert_with(|| Listing::of(path));
                self.has_wavered |= !listing.holds_in(path);
                Some(Look::Opened)
            }
            Access::Probe => Some(Look::Probed),
            _ if self.first.thing == Thing::Folder => Some(Look::Probed),
            Access::Read | Access::Run | Access::Link | Access::Update => Some(Look::Opened),
        });
    }

    pub(super) fn has_changed(&self, path: &Path) -> bool {
        Glimpse::of(path) != self.first
    }

    /// How the path counts as an input, if it does.
    pub(super) fn verdict(&self, path: &Path, is_cached: impl FnOnce() -> bool) -> Option<Look> {
        let (look, now) = (self.look?, Glimpse::of(path));
        let has_same_content = || {
            self.content.is_some()
                && now.link == self.first.link
                && digest_file(path).ok() == self.content
        };
        let is_same = now == self.first || has_same_content();
        // What was to be replaced and is as it was has been read as it was.
        let is_output = self.is_own && (now != self.first || now.thing == Thing::Nothing)
            || self.was_written && !is_same && (look == Look::Probed || is_cached());
        let is_steady = is_same
            && !self.has_wavered
            && self.listing.as_ref().is_none_or(|listing| listing.holds_in(path));
        (!is_output).then_some(if is_steady { look } else { Look::Unsteady })
    }
}

/// Whether it may change a file's stamp.
fn touches(access: Access) -> bool {
    access.writes() || access == Access::Link
}
