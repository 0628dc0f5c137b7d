//! Spack's JSON files, each of which states a version.

use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::de::DeserializeOwned;

/// The database of a site with 100,000 builds is a third of this.
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn read(path: &Path) -> Result<String, String> {
    let file = path.is_file().then(|| File::open(path));
    let file = file.ok_or_else(|| format!("{} is absent", path.display()))?;
    text(file.map_err(|cause| format!("cannot read {}: {cause}", path.display()))?, path)
}

pub(super) fn text(content: impl Read, path: &Path) -> Result<String, String> {
    let mut text = String::new();
    let read = content.take(MAX_BYTES + 1).read_to_string(&mut text);
    match read.map_err(|cause| format!("cannot read {}: {cause}", path.display()))? as u64 {
        ..=MAX_BYTES => Ok(text),
        _ => Err(format!("{} is over {} MiB", path.display(), MAX_BYTES >> 20)),
    }
}

pub(super) fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, String> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| format!("{} is not as Spack writes it: {cause}", path.display()))
}

pub(super) fn check_version(
    path: &Path,
    found: u64,
    known: RangeInclusive<u64>,
) -> Result<(), String> {
    let advice =
        if found > *known.end() { "use a newer gfxforge" } else { "have a newer Spack write it" };
    known.contains(&found).then_some(()).ok_or_else(|| {
        let (first, last) = known.into_inner();
        let known = if first == last { first.to_string() } else { format!("{first} to {last}") };
        format!("{} has version {found}, and this gfxforge reads {known}; {advice}", path.display())
    })
}
