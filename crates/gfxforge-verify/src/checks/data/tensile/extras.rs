//! The files that a library loads although no Tensile index names them.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_inspect::{Problem, tensile};

use super::convention::{Extra, Role};
use super::kernels::{Job, Outcome, Wanted};
use super::signs::Naming;
use crate::checks::device::gpu;
use crate::install::kernel_files::HELPER_STEM;
use crate::names::file_name;
use crate::{Code, Coverage, Finding};

/// `indexed` is what the indexes led to.
pub(super) fn check(job: &Job<'_>, indexed: &Outcome) -> Outcome {
    let mut outcome = Outcome::new(job.device);
    // Tensile always builds helper kernels. A library that only borrows its layout has none.
    if indexed.has_source_kernels
        || job.library.signs.names_helper_kernels
        || job.folder.names.iter().any(|name| name.starts_with(HELPER_STEM))
    {
        let stem = format!("{HELPER_STEM}-{}", job.processor);
        let helpers = indexed.helpers.iter().map(String::as_bytes).collect();
        outcome.merge(job.meet(&Wanted::named(&stem, ".hsaco", helpers)));
    }
    for (extra, naming) in job.library.signs.extras() {
        let is_needed = naming != Naming::Unknown && (extra.role != Role::Mapping || job.is_lazy);
        let own = extra.name_for(&job.processor);
        match look_at(job, extra, naming, &own) {
            Some(found) => outcome.merge(found),
            None if is_needed && naming == Naming::Own => outcome.merge(job.absent(&own)),
            None if is_needed => outcome.merge(job.absent(extra.shared_name)),
            None => {}
        }
    }
    outcome
}

/// `None` if it is absent. A file for all GPUs may also lie above the GPU's own folder.
fn look_at(job: &Job<'_>, extra: &Extra, naming: Naming, own: &str) -> Option<Outcome> {
    let (layout, library) = (&job.install.layout, job.library);
    let own_place = (naming != Naming::Shared).then_some((&job.folder, own));
    let folders = [&job.folder].into_iter().chain(&library.folders);
    let shared = folders.filter(|_| naming != Naming::Own).map(|at| (at, extra.shared_name));
    let (folder, name, path) = own_place.into_iter().chain(shared).find_map(|(folder, name)| {
        Some((folder, name, folder.index(layout, &library.signs, name)?))
    })?;
    let found = match extra.role {
        Role::Mapping => job.with_index(&path, |data| mapping(job, data)),
        Role::Operations => {
            let beside = Job { folder: folder.clone(), processor: job.processor.clone(), ..*job };
            job.with_index(&path, |data| operations(&beside, name, data))
        }
        Role::Code if name == own => Ok(job.meet(&Wanted::file(own, Vec::new()))),
        // The file for all GPUs is judged as any loose file is.
        Role::Code => Ok(Outcome::new(job.device)),
    };
    Some(found.unwrap_or_else(|problem| job.unreadable(&path, &problem)))
}

fn mapping(job: &Job<'_>, data: &[u8]) -> Result<Outcome, Problem> {
    let mut outcome = Outcome::new(job.device);
    for name in tensile::mapped_stems(data)?.iter().map(|stem| format!("{stem}.dat")) {
        let is_ours =
            gpu::named_in(&name).is_some_and(|named| gpu::overlap(named.1, job.device.target));
        if is_ours && job.index(&name).is_none() {
            outcome.merge(job.absent(&name));
        }
    }
    Ok(outcome)
}

fn operations(job: &Job<'_>, name: &str, data: &[u8]) -> Result<Outcome, Problem> {
    let mut by_file = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, kernel) in tensile::extension_kernels(data, &job.processor)? {
        by_file.entry(file_name(file.as_ref())).or_default().insert(kernel);
    }
    let mut outcome = Outcome::new(job.device);
    if by_file.is_empty() {
        let message = format!("{name} has no operations for {}", job.processor);
        let finding = Finding::new(Code::MissingKernelLibrary, message).file(&job.library.owner);
        outcome.assessment.add(Coverage::Missing, finding.target(job.device.target));
    }
    for (file, kernels) in by_file {
        outcome.merge(job.meet(&Wanted::file(&file, Vec::from_iter(kernels))));
    }
    Ok(outcome)
}
