//! Whether the HIP runtime that was found can load the code. The releases are inferred from
//! Clang's diagnostics and the runtime's source, which is why the finding is only a warning.

use gfxforge_inspect::device::{Bundle, CodeObject};

use crate::install::File;
use crate::names::file_name;
use crate::{Code, Finding};

type Release = (u32, u32);

/// The newest formats that some code uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    object_version: u8,
    compression_version: u16,
}

impl Needs {
    pub(crate) fn of(bundle: &Bundle, object: &CodeObject) -> Self {
        Self {
            object_version: object.version,
            compression_version: bundle.compression.unwrap_or(0),
        }
    }

    /// Whether there is any AMD code to load.
    pub(crate) fn is_any(self) -> bool {
        self.object_version > 0
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.object_version = self.object_version.max(other.object_version);
        self.compression_version = self.compression_version.max(other.compression_version);
    }

    pub(crate) fn check(self, name: &str, runtime: &File) -> Option<Finding> {
        let (_, (major, minor), what) = [
            (self.compression_version >= 3, (7, 0), "version 3 of bundle compression"),
            (self.object_version >= 6, (6, 3), "code object version 6"),
            (self.compression_version >= 1, (6, 1), "compressed bundles"),
            (self.object_version >= 5, (5, 3), "code object version 5"),
        ]
        .into_iter()
        .find(|format| format.0)?;
        (release(runtime)? < (major, minor)).then(|| {
            let found = file_name(&runtime.entry.path);
            let message = format!(
                "{name} uses {what}, which needs HIP {major}.{minor}, and the runtime found is {found}"
            );
            Finding::new(Code::RuntimeTooOld, message).file(name).library(runtime.soname())
        })
    }
}

pub(crate) fn is_hip_runtime(file: &File) -> bool {
    file.soname().starts_with("libamdhip64")
}

/// From a name like `libamdhip64.so.6.4.43484`. A copy named by its major version alone is taken
/// for the latest release that its symbol versions allow, since not every release adds one.
fn release(runtime: &File) -> Option<Release> {
    let numbers =
        |text: &str| text.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    let of_name =
        |name: String| Some(numbers(name.split_once(".so.")?.1)).filter(|found| !found.is_empty());
    let versions = runtime.binary.iter().flat_map(|binary| binary.linkage.versions.values());
    let newest = versions
        .filter_map(|name| name.strip_prefix("hip_").map(numbers))
        .max()
        .unwrap_or_default();
    match (
        &of_name(file_name(&runtime.entry.path)).or_else(|| of_name(runtime.soname()))?[..],
        &newest[..],
    ) {
        (&[major, minor, ..], _) => Some((major, minor)),
        (&[major], &[same, minor, ..]) if same == major => Some((major, minor.saturating_add(1))),
        (found, _) => Some((*found.first()?, u32::MAX)),
    }
}
