//! Gathers a split library's code from its kpack archives, so that it is judged like any other.

use std::path::{Path, PathBuf};

use gfxforge_inspect::Problem;
use gfxforge_inspect::device::kpack::{Archive, Reference};
use gfxforge_inspect::device::{Bundle, CodeObject, CodeTarget, Query};
use gfxforge_inspect::host::SplitUnit;
use gfxforge_target::{Processor, TargetId};
use rayon::prelude::*;

use super::layout::Layout;
use super::mapping::map;
use crate::names::file_name;

const PLACEHOLDER: &str = "@GFXARCH@";

/// What a split library's archives hold.
pub(super) struct Gathered {
    /// One for each of its units.
    pub(super) bundles: Vec<Bundle>,
    /// What is wrong with the archives.
    pub(super) problems: Vec<(PathBuf, Problem)>,
}

/// `folders` are those that the library may be loaded from.
pub(super) fn gather(
    folders: &[PathBuf],
    layout: &Layout,
    reference: &Reference,
    units: &[SplitUnit<'_>],
    keep_names: bool,
) -> Gathered {
    let queries: Vec<_> =
        units.iter().map(|unit| Query::new(&unit.registered, keep_names)).collect();
    let read = |path: &Path| {
        let data = map(path)?;
        let archive = Archive::parse(&data)?;
        let objects = units.par_iter().zip(&queries).map(|(unit, query)| {
            archive.objects(format!("{}#{}", reference.name, unit.number).as_bytes(), query)
        });
        objects.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()
    };
    let mut problems = Vec::new();
    let mut bundles = vec![Bundle::default(); units.len()];
    for (path, id) in archives(folders, layout, reference) {
        let found = read(&path).unwrap_or_else(|problem| {
            // What an archive of a later format holds is unknown, which is not the same as absent.
            let target = id.map_or_else(|| CodeTarget::Other(file_name(&path)), CodeTarget::Amd);
            let unknown = matches!(problem, Problem::Unsupported(_));
            let stand_in = unknown.then(|| CodeObject::unreadable(target, 0, problem.clone()));
            problems.push((path, problem));
            vec![Vec::from_iter(stand_in); units.len()]
        });
        for (bundle, mut objects) in bundles.iter_mut().zip(found) {
            objects.iter_mut().for_each(|object| object.labels.extend(id));
            bundle.objects.append(&mut objects);
        }
    }
    Gathered { bundles, problems }
}

/// Bundle `number` of a split library on this machine. `reference` starts where its record points.
pub fn split_bundle(library: &Path, reference: &[u8], number: u32, query: &Query<'_>) -> Bundle {
    let read = || {
        let (reference, mut bundle) = (Reference::read(reference)?, Bundle::default());
        let key = format!("{}#{number}", reference.name);
        let folders = Vec::from_iter(library.parent().map(Path::to_owned));
        for (path, id) in archives(&folders, &Layout::default(), &reference) {
            // Another GPU's archive is never opened, so it may be damaged.
            let found =
                map(&path).and_then(|data| Archive::parse(&data)?.objects(key.as_bytes(), query));
            let mut objects = found.unwrap_or_else(|problem| {
                let target =
                    id.map_or_else(|| CodeTarget::Other(file_name(&path)), CodeTarget::Amd);
                vec![CodeObject::unreadable(target, 0, problem.within(path.display()))]
            });
            objects.iter_mut().for_each(|object| object.labels.extend(id));
            bundle.objects.append(&mut objects);
        }
        Ok(bundle)
    };
    read().unwrap_or_else(Bundle::unreadable)
}

/// The archives that some GPU would find, each with the target ID that its path holds.
fn archives(
    folders: &[PathBuf],
    layout: &Layout,
    reference: &Reference,
) -> Vec<(PathBuf, Option<TargetId>)> {
    let mut found = Vec::new();
    for (folder, pattern) in
        folders.iter().flat_map(|f| reference.search_paths.iter().map(move |p| (f, p)))
    {
        let ids: Vec<_> = if pattern.contains(PLACEHOLDER) {
            spellings().map(Some).collect()
        } else {
            vec![None]
        };
        for id in ids {
            let path = PathBuf::from(
                pattern.replace(PLACEHOLDER, &id.map(|id| id.to_string()).unwrap_or_default()),
            );
            let real = if path.is_absolute() {
                layout.anchor(&path).into_iter().next()
            } else {
                layout.resolve(folder, path).ok()
            };
            if let Some(archive) = real.filter(|real| real.is_file()).map(|real| (real, id))
                && !found.contains(&archive)
            {
                found.push(archive);
            }
        }
    }
    found
}

/// Every target ID, with each subset of its features.
fn spellings() -> impl Iterator<Item = TargetId> {
    let states =
        |exists| [None, Some(false), Some(true)].into_iter().take(if exists { 3 } else { 1 });
    Processor::all().flat_map(move |processor| {
        states(processor.has_xnack()).flat_map(move |xnack| {
            states(processor.has_sramecc()).map(move |sramecc| TargetId {
                processor,
                sramecc,
                xnack,
            })
        })
    })
}
