//! Zip files: wheels, plain ones, and the two tarballs of a `.conda` package.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::compression::DEFLATE_RATIO;
use crate::content::{Blank, Header};
use crate::folder::{Folder, path_of};
use crate::stored::Stored;
use crate::{Error, tarball};

/// Files of this size are put by, and then decoded on every core.
const LARGE_BYTES: u64 = 1 << 20;
/// Each file that is put by is open.
const MOST_PUT_BY: usize = 64;

type Archive = ZipArchive<Stored>;

pub(crate) fn unpack(input: Stored, is_wheel: bool, folder: &mut Folder<'_>) -> Result<(), Error> {
    let mut archive = ZipArchive::new(input).map_err(explain)?;
    if let Some(index) = conda_payload(&archive) {
        return tarball::unpack(archive.by_index(index).map_err(explain)?, folder);
    }
    let mut large = Vec::new();
    let outcome = (0..archive.len()).try_for_each(|index| {
        if large.len() == MOST_PUT_BY {
            fill(&archive, std::mem::take(&mut large))?;
        }
        let entry = archive.by_index(index).map_err(explain)?;
        let name = path_of(entry.name_raw());
        let name = if is_wheel { as_pip_installs(name) } else { name };
        if entry.is_dir() {
            return folder.directory(&name);
        } else if entry.is_symlink() && !is_wheel {
            // pip makes no links: it writes a link's target as a file's text.
            return folder.symlink_from(&name, entry);
        }
        let (size, mode) = (entry.size(), entry.unix_mode().unwrap_or(0));
        let header = Header { size, mode, modified: None, ratio: DEFLATE_RATIO };
        let blank = folder.blank(&name, header)?;
        if size < LARGE_BYTES {
            return blank.fill(Ok(entry));
        }
        large.push((index, blank));
        Ok(())
    });
    fill(&archive, large).and(outcome)
}

fn fill(archive: &Archive, files: Vec<(usize, Blank<'_>)>) -> Result<(), Error> {
    let fill = |(index, blank): (usize, Blank<'_>)| {
        blank.fill(archive.clone().by_index(index).map_err(explain))
    };
    let outcomes: Vec<_> = files.into_par_iter().with_max_len(1).map(fill).collect();
    outcomes.into_iter().collect()
}

/// What lies in `NAME.data/platlib` or `NAME.data/purelib` goes to the top of `site-packages`.
fn as_pip_installs(name: PathBuf) -> PathBuf {
    let mut parts = name.iter();
    let is_data =
        parts.next().is_some_and(|top| Path::new(top).extension() == Some("data".as_ref()));
    let is_moved = is_data && parts.next().is_some_and(|key| key == "platlib" || key == "purelib");
    if is_moved { parts.as_path().to_owned() } else { name }
}

fn conda_payload(archive: &Archive) -> Option<usize> {
    archive.index_for_name("metadata.json")?;
    let is_payload = |name: &str| name.starts_with("pkg-") && name.ends_with(".tar.zst");
    archive.file_names().position(is_payload)
}

pub(crate) fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(cause) => Error::reading(cause),
        ZipError::InvalidArchive(_) | ZipError::FileNotFound => Error::Damaged(error.to_string()),
        _ => Error::Unsupported(error.to_string()),
    }
}
