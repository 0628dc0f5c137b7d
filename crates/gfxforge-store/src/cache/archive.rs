//! A prefix as one compressed archive, which is never held in memory.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::meter::Meter;
use crate::{At, Record, Result, digest_stream};

const CHUNK_BYTES: usize = 1 << 18;

/// Fills `archive`, rewinds it, and gives its size and digest. It is sorted, with fixed times and
/// owners, so one prefix always gives the same. Empty folders count: CMake files may name them.
pub(super) fn pack(
    prefix: &Path,
    record: &Record,
    archive: &mut File,
) -> io::Result<(u64, String)> {
    let mut builder = tar::Builder::new(zstd::Encoder::new(&*archive, 3)?);
    builder.mode(tar::HeaderMode::Deterministic);
    builder.follow_symlinks(false);
    builder.sparse(false);
    for entry in WalkDir::new(prefix).min_depth(1).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(prefix).unwrap_or(&path);
        if !record.is_litter(&name.to_string_lossy()) {
            builder.append_path_with_name(&path, name)?;
        }
    }
    builder.into_inner()?.finish()?;
    archive.rewind()?;
    let digest = digest_stream(&*archive)?;
    archive.rewind()?;
    Ok((archive.metadata()?.len(), digest))
}

/// Copies an archive from the address `from` to the file `to`, and gives its digest.
pub(super) fn receive(
    archive: &mut dyn Read,
    from: &Path,
    to: &Path,
    meter: &Meter,
) -> Result<String> {
    let mut file = File::create(to).at("create", to)?;
    let (mut hasher, mut chunk) = (Sha256::new(), vec![0; CHUNK_BYTES]);
    loop {
        let count = archive.read(&mut chunk).at("fetch", from)?;
        if count == 0 {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(&chunk[..count]);
        file.write_all(&chunk[..count]).at("write", to)?;
        meter.add(count as u64);
    }
}

/// One thread decompresses while another writes the files.
pub(super) fn unpack(archive: &Path, into: &Path) -> io::Result<()> {
    let (file, (reader, writer)) = (File::open(archive)?, io::pipe()?);
    let _ = rustix::pipe::fcntl_setpipe_size(&reader, 4 * CHUNK_BYTES);
    std::thread::scope(|scope| {
        let decoder = scope.spawn(move || {
            let mut writer = BufWriter::with_capacity(CHUNK_BYTES, writer);
            zstd::stream::copy_decode(file, &mut writer).and_then(|()| writer.flush())
        });
        let unpacked =
            tar::Archive::new(BufReader::with_capacity(CHUNK_BYTES, reader)).unpack(into);
        match decoder.join().expect("decoding does not panic") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => unpacked,
        }
    })
}
