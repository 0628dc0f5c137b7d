//! Container images, as `docker save` writes them or in the OCI layout.

mod blobs;
mod digest;
mod manifest;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) use blobs::Blobs;
use digest::Digest;
use manifest::{Candidate, Layer};

use crate::content::Wanted;
use crate::folder::Folder;
use crate::stored::{Progress, Stored};
use crate::{Error, compression, tarball};

/// The other limits count for each layer.
const MAX_LAYERS: usize = 256;
/// The platform that ROCm is made for.
const USUAL_PLATFORM: &str = "linux/amd64";

/// What an image says beside its files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Image {
    /// Its environment, as `NAME=VALUE`.
    pub environment: Vec<String>,
    /// The folder in which its programs start.
    pub working_folder: PathBuf,
    /// The platform that was unpacked, such as `linux/amd64`, if it states one.
    pub platform: String,
    /// The other platforms in the archive.
    pub other_platforms: Vec<String>,
    /// The names of the other images for the same platform.
    pub other_images: Vec<String>,
}

impl Image {
    /// The value of one of its environment variables.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().rev().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
    }
}

/// Whether a folder holds an image's manifest and layers.
pub fn is_image_folder(folder: &Path) -> bool {
    manifest::is_present(&Blobs::Folder(folder.to_owned()))
}

/// The blobs of an image in a tar file that is not compressed, which can be read where they lie.
pub(crate) fn in_place(archive: &Stored) -> Option<Blobs> {
    Blobs::in_tar(archive).filter(manifest::is_present)
}

pub(crate) fn unpack(
    blobs: &Blobs,
    words: &[String],
    into: &Path,
    is_wanted: Wanted<'_>,
    progress: &Progress,
) -> Result<Image, Error> {
    let mut all = matching(manifest::candidates(blobs)?, words)?;
    let usual = all.iter().position(|each| each.matches(USUAL_PLATFORM) && each.is_saved(blobs));
    let chosen = all.remove(usual.unwrap_or(0));
    let (layers, config) = chosen.open(blobs)?;
    if layers.len() > MAX_LAYERS {
        return Err(Error::OverLimit(format!("it has more than {MAX_LAYERS} layers")));
    }
    let open = |layer: &Layer| Ok(blobs.open(&layer.name)?.counted_in(progress));
    let stored = layers.iter().map(open).collect::<Result<Vec<_>, Error>>()?;
    for (layer, stored) in layers.iter().zip(stored) {
        let folder = Folder::new(into, stored.length, is_wanted)?;
        apply(layer, stored, &mut folder.for_layer()).map_err(|error| match error {
            Error::Damaged(why) => Error::Image(format!("{} is damaged: {why}", layer.name)),
            other => other,
        })?;
    }
    let (same, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|other| other.platform == chosen.platform);
    let mut other_platforms: Vec<_> = others.into_iter().map(|other| other.platform).collect();
    other_platforms.sort();
    other_platforms.dedup();
    Ok(Image {
        environment: config.environment.unwrap_or_default(),
        working_folder: Path::new("/").join(config.working_folder.unwrap_or_default()),
        platform: chosen.platform,
        other_platforms,
        other_images: same.iter().map(Candidate::name).collect(),
    })
}

/// At least one image, and only those that go by each of `words`.
fn matching(mut all: Vec<Candidate>, words: &[String]) -> Result<Vec<Candidate>, Error> {
    let held: Vec<_> =
        all.iter().map(|each| format!("{} {}", each.name(), each.platform)).collect();
    all.retain(|each| words.iter().all(|word| each.matches(word)));
    match (all.is_empty(), held.is_empty()) {
        (false, _) => Ok(all),
        (true, true) => Err(Error::Image("it lists no image".into())),
        (true, false) => {
            Err(Error::Image(format!("it has no {}, but {}", words.join(" "), held.join(", "))))
        }
    }
}

/// An altered layer is said to be altered, whatever else went wrong in it.
fn apply(layer: &Layer, stored: Stored, folder: &mut Folder<'_>) -> Result<(), Error> {
    let Some(digest) = &layer.digest else { return tarball::unpack(stored, folder) };
    if layer.is_digest_of_tar {
        return compression::expand(stored, |tar, ratio| {
            let mut tar = digest.watch(tar);
            let outcome = tarball::unpack_expanded(&mut tar, ratio, folder);
            confirm(layer, digest, tar, outcome)
        });
    }
    let mut stored = digest.watch(stored);
    let outcome = tarball::unpack(&mut stored, folder);
    confirm(layer, digest, stored, outcome)
}

fn confirm(
    layer: &Layer,
    digest: &Digest,
    mut rest: digest::Watched<impl Read>,
    outcome: Result<(), Error>,
) -> Result<(), Error> {
    if outcome.as_ref().is_err_and(|error| !error.is_damage()) {
        return outcome;
    }
    let mut limited = (&mut rest).take(crate::MAX_EXPANDED_BYTES);
    io::copy(&mut limited, &mut io::sink()).map_err(Error::reading)?;
    digest.check(&layer.name, rest).and(outcome)
}
