//! Zip files: wheels, plain ones, and the two tarballs of a `.conda` package.

use std::io::{Read, Seek};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::compression::DEFLATE_RATIO;
use crate::folder::{Folder, Header, path_of};
use crate::{Error, tarball};

pub(crate) fn unpack(input: impl Read + Seek, folder: &mut Folder) -> Result<(), Error> {
    let mut archive = ZipArchive::new(input).map_err(explain)?;
    if let Some(index) = conda_payload(&archive) {
        return tarball::unpack(archive.by_index(index).map_err(explain)?, folder);
    }
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(explain)?;
        let name = path_of(entry.name_raw());
        if entry.is_dir() {
            folder.directory(&name)?;
        } else if entry.is_symlink() {
            folder.symlink_from(&name, entry)?;
        } else {
            let mode = entry.unix_mode().unwrap_or(0);
            let header = Header { size: entry.size(), mode, modified: None, ratio: DEFLATE_RATIO };
            folder.file(&name, &header, entry)?;
        }
    }
    Ok(())
}

fn conda_payload(archive: &ZipArchive<impl Read + Seek>) -> Option<usize> {
    archive.index_for_name("metadata.json")?;
    let is_payload = |name: &[u8]| name.starts_with(b"pkg-") && name.ends_with(b".tar.zst");
    archive.file_names_raw().position(is_payload)
}

pub(crate) fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(cause) => Error::reading(cause),
        ZipError::InvalidArchive(_) | ZipError::FileNotFound => Error::Damaged(error.to_string()),
        _ => Error::Unsupported(error.to_string()),
    }
}
