//! Where pip puts the parts of a wheel that go outside `site-packages`.

use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_archive::is_wheel;

use crate::Error;

/// The subfolders of `NAME.data`, each with its place in the prefix.
const PLACES: [(&str, &str); 2] = [("data", ""), ("scripts", "bin")];

/// A Python environment.
pub(super) struct Prefix {
    pub(super) site_packages: PathBuf,
}

impl Prefix {
    /// `None` if all that the wheels hold goes into `site-packages`. Each package is its file's
    /// name, and the folder that it was unpacked into.
    pub(super) fn for_wheels<'a>(
        packages: impl Iterator<Item = (&'a str, &'a Path)>,
    ) -> Option<Self> {
        let wheels: Vec<_> = packages.filter(|(name, _)| is_wheel(name.as_ref())).collect();
        wheels.iter().find(|(_, folder)| !outer_parts(folder).is_empty())?;
        let minor = wheels.iter().filter_map(|(name, _)| python_minor(name)).max();
        let python = minor.map_or("python3".to_owned(), |minor| format!("python3.{minor}"));
        Some(Self { site_packages: ["lib", &python, "site-packages"].iter().collect() })
    }

    /// Splits an unpacked package into folders, each with its place in the prefix.
    pub(super) fn parts(
        &self,
        name: &str,
        folder: &Path,
    ) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        if !is_wheel(name.as_ref()) {
            return Ok(vec![(folder.to_owned(), PathBuf::new())]);
        }
        let mut parts = vec![(folder.to_owned(), self.site_packages.clone())];
        for (path, place) in outer_parts(folder) {
            let aside = folder.with_extension(parts.len().to_string());
            fs::rename(&path, &aside).map_err(|cause| Error::Read { path, cause })?;
            parts.push((aside, place.into()));
        }
        Ok(parts)
    }
}

/// Makes each wheel's folder a prefix, if any of them installs outside `site-packages`. Each
/// package is its file's name and its folder, and gets its own outcome.
pub fn lay_out_wheels(packages: &[(&str, &Path)]) -> Vec<Result<(), String>> {
    let prefix = Prefix::for_wheels(packages.iter().copied());
    let lay_out = |&(name, folder): &(&str, &Path)| {
        let Some(prefix) = prefix.as_ref().filter(|_| is_wheel(name.as_ref())) else {
            return Ok(());
        };
        let aside = folder.with_file_name(".wheel");
        fs::rename(folder, &aside).map_err(|cause| cause.to_string())?;
        let parts = prefix.parts(name, &aside).map_err(|cause| cause.to_string())?;
        gfxforge_archive::merge(&parts, folder).map(drop).map_err(|cause| cause.to_string())
    };
    packages.iter().map(lay_out).collect()
}

fn outer_parts(wheel: &Path) -> Vec<(PathBuf, &'static str)> {
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    let tops = fs::read_dir(wheel).into_iter().flatten().flatten().map(|entry| entry.path());
    let data = tops.filter(|top| top.extension() == Some("data".as_ref()) && is_folder(top));
    let parts = data.flat_map(|top| PLACES.map(|(key, place)| (top.join(key), place)));
    parts.filter(|(path, _)| is_folder(path)).collect()
}

/// The 11 of `p-1.0-cp311-cp311-linux_x86_64.whl`.
fn python_minor(wheel: &str) -> Option<u32> {
    wheel.rsplit('-').nth(2)?.strip_prefix("cp3")?.parse().ok()
}
