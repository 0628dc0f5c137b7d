//! Tells what kind of archive a file is, and hands it to that format's reader.

use std::fs;
use std::io::{BufReader, Read};
use std::path::Path;

use crate::content::Wanted;
use crate::folder::Folder;
use crate::image::{self, Image, is_image_folder};
use crate::stored::{Progress, Stored};
use crate::{Error, alternatives, compression, metadata, rpm, tarball, zipped};

const SUFFIXES: [&str; 17] = [
    ".deb", ".udeb", ".ddeb", ".rpm", ".whl", ".zip", ".conda", ".tar", ".tar.gz", ".tar.xz",
    ".tar.zst", ".tar.bz2", ".tgz", ".txz", ".tzst", ".tbz2", ".tbz",
];

/// Whether the name ends as an archive's does, in either letter case. Reads nothing.
pub fn is_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether a file starts as a tar, `.deb` or `.rpm` file does. Too many other things are zip files.
pub fn starts_as_archive(path: &Path) -> bool {
    const TAR_MAGIC_AT: usize = 257;
    let Ok(stored) = Stored::open(path) else { return false };
    let mut start = Vec::new();
    let _ = compression::expand(stored, |stream, _| Ok(stream.take(512).read_to_end(&mut start)));
    let tar_magic = start.get(TAR_MAGIC_AT..).unwrap_or_default();
    [&b"ustar\0"[..], b"ustar  \0"].iter().any(|magic| tar_magic.starts_with(magic))
        || start.starts_with(b"!<arch>\ndebian-binary")
        || start.starts_with(&[0xed, 0xab, 0xee, 0xdb])
}

/// Whether the name ends as a Python wheel's does.
pub fn is_wheel(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("whl"))
}

/// Unpacks `archive` into the folder `into`, which is made if need be and may hold files already.
///
/// The content decides the format. Of a `.deb`, `.rpm` or `.conda`, only what it installs is
/// unpacked, and a `.whl` is laid out as in `site-packages`. After an error, whole entries remain.
pub fn unpack(archive: &Path, into: &Path) -> Result<(), Error> {
    extract(archive, Stored::open(archive)?, into, &|_, _| true).map(drop)
}

/// Unpacks archives and images whose files are to be examined.
pub struct Unpacker<'a> {
    /// A file that is not wanted is made all the same, and holds only its size and checksum.
    pub is_wanted: Wanted<'a>,
    /// The names and platforms that the image to unpack must go by, where there are several.
    pub image: &'a [String],
    /// Counts what is read.
    pub progress: Progress,
}

/// What an archive turned out to be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// A `.deb`, `.rpm`, `.conda`, wheel or zip file.
    Package,
    /// A tar file.
    Tarball,
    /// A container image.
    Image(Image),
}

impl Unpacker<'_> {
    /// As [`unpack`], but of an image, in an archive or a folder, it gives the file system.
    ///
    /// `into` must be new, and lie in a [`Scratch`](crate::Scratch). An image that fails
    /// leaves it empty, as some of its layers say nothing about the whole.
    pub fn unpack(&self, source: &Path, into: &Path) -> Result<Kind, Error> {
        if source.is_dir() {
            return self.unpack_image(&image::Blobs::Folder(source.to_owned()), into);
        }
        let stored = Stored::open(source)?;
        if let Some(blobs) = image::in_place(&stored) {
            return self.unpack_image(&blobs, into);
        }
        let is_wanted = |name: &Path, start: &[u8]| {
            let may_be_layer = name.iter().take(2).any(|top| top == "blobs") || is_archive(name);
            may_be_layer || (self.is_wanted)(name, start)
        };
        let kind = extract(source, stored.counted_in(&self.progress), into, &is_wanted)?;
        if kind != Kind::Tarball || !is_image_folder(into) {
            return Ok(kind);
        }
        let aside = into.with_extension("blobs");
        fs::rename(into, &aside).map_err(Error::at(into))?;
        let outcome = self.unpack_image(&image::Blobs::Folder(aside.clone()), into);
        let _ = fs::remove_dir_all(aside);
        outcome
    }

    /// Unpacks a tar file as `/`, to which its absolute names and links then lead.
    pub fn unpack_system(&self, source: &Path, into: &Path) -> Result<(), Error> {
        let stored = Stored::open(source)?.counted_in(&self.progress);
        let folder = Folder::new(into, stored.length, self.is_wanted)?;
        tarball::unpack(stored, &mut folder.for_root())
    }

    fn unpack_image(&self, blobs: &image::Blobs, into: &Path) -> Result<Kind, Error> {
        let outcome = image::unpack(blobs, self.image, into, self.is_wanted, &self.progress);
        if outcome.is_err() {
            let _ = fs::remove_dir_all(into);
        }
        Folder::new(into, 0, self.is_wanted)?;
        outcome.map(Kind::Image)
    }
}

fn extract(path: &Path, stored: Stored, into: &Path, is_wanted: Wanted<'_>) -> Result<Kind, Error> {
    let mut magic = Vec::new();
    stored.part(0, 8).read_to_end(&mut magic).map_err(Error::at(path))?;
    let folder = &mut Folder::new(into, stored.length, is_wanted)?;
    match magic[..] {
        [] => return Err(Error::Damaged("it is empty".into())),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => {
            tarball::unpack_deb(BufReader::new(stored), folder)?;
            alternatives::link(&metadata::deb_script(Stored::open(path)?), folder)?;
        }
        [0xed, 0xab, 0xee, 0xdb, ..] => {
            rpm::unpack(stored, folder)?;
            alternatives::link(&metadata::rpm_scripts(Stored::open(path)?), folder)?;
        }
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            zipped::unpack(stored, is_wheel(path), folder)?
        }
        _ => return tarball::unpack(stored, folder).map(|()| Kind::Tarball),
    }
    Ok(Kind::Package)
}
