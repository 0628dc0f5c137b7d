//! The oldest HIP release on which an install can run.

use gfxforge_target::{HipRelease, Target};

use super::hip::{release_of_symbols, version};
use crate::HipNeed;
use crate::checks::device::Needs;
use crate::install::{File, is_hip_runtime};

/// The newest release that anything was seen to need, and the first reason for it.
#[derive(Default, Clone)]
pub(crate) struct Minimum(Option<(HipRelease, String)>);

impl Minimum {
    fn raise(&mut self, release: HipRelease, reason: impl FnOnce() -> String) {
        if release > self.release() {
            self.0 = Some((release, reason()));
        }
    }

    pub(crate) fn release(&self) -> HipRelease {
        self.0.as_ref().map(|(release, _)| *release).unwrap_or_default()
    }

    /// Takes in the runtime's SONAME and the versions of its functions that a file links to.
    pub(crate) fn add_links(&mut self, file: &File) {
        let Some(binary) = &file.binary else { return };
        for library in binary.linkage.needed.iter().filter(|name| is_hip_runtime(name)) {
            if let Some(&major) = version(library).first() {
                self.raise(HipRelease::new(major, 0), || format!("{library} in {}", file.name()));
            }
        }
        for need in binary.linkage.version_needs.values().filter(|need| !need.weak) {
            if let Some(release) = release_of_symbols(&need.version) {
                self.raise(release, || format!("the functions that {} calls", file.name()));
            }
        }
    }

    /// Takes in one library's code for one GPU.
    pub(crate) fn add_code(&mut self, name: &str, target: Target, needs: Needs) {
        let Target::Amd(id) = target else { return };
        self.raise(id.processor.first_hip_release(), || id.processor.name().to_owned());
        let (release, format) = needs.release();
        self.raise(release, || format!("{format} in {name}"));
    }

    pub(crate) fn need(self) -> Option<HipNeed> {
        self.0.map(|(release, reason)| HipNeed { release: release.to_string(), reason })
    }
}
