//! Which files of an archive the checks will read. The others are not written to disk.

use std::path::Path;

use gfxforge_inspect::{Format, foreign_format};

use super::device::gpu;
use crate::install::kernel_files::is_kernel_file;
use crate::names::file_name;
use crate::{Code, Finding, Promise};

/// Leaving out a file that is shorter saves nothing.
const SMALL_BYTES: usize = 1 << 16;
const DATA: &str = "dat yaml zlib zst co hsaco cubin kpack aks2 so cmake pc conf cache json";

/// Goes by a file's name and first bytes.
pub(super) fn is_likely(promises: &[Promise], path: &Path, start: &[u8]) -> bool {
    let name = file_name(path);
    let is_asked = |(_, named)| {
        promises.iter().any(|promise| {
            promise.targets.is_empty()
                || promise.targets.iter().any(|&target| gpu::overlap(named, target))
        })
    };
    if start.len() < SMALL_BYTES {
        true
    } else if is_kernel_file(&name) {
        gpu::named_in(&name).is_none_or(is_asked)
    } else {
        let is_data = path.extension().is_some_and(|end| DATA.split(' ').any(|known| end == known));
        is_data || Format::of(start).is_some() || foreign_format(start).is_some()
    }
}

/// Whether a finding may only mean that a link or an index led to a file that was left out.
pub(super) fn may_be_of_an_omission(finding: &Finding) -> bool {
    finding.file.is_some()
        && matches!(finding.code, Code::DamagedFile | Code::NotChecked | Code::ConflictingFiles)
}
