//! Holds each library's code and per-GPU data to the devices that are asked of it.

mod demand;
mod grid;
mod rows;
mod runtimes;

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Target;

use super::data::{self, GpuData, Memo, Scene};
use super::device::LooseSet;
use super::device::gpu::{self, Device};
use super::loader::Process;
use crate::examination::Gap;
use crate::install::{FileId, Install};
use crate::{Code, Error, Examination, FileKind, Finding, Options, Promise};
use demand::{Asked, Demand, Links};
use grid::Grid;
use rows::Rows;

/// Adds the device findings, the damaged files and the grid. The findings about libraries and
/// symbols must be in already, as what cannot be loaded serves no GPU.
pub(crate) fn check(
    install: &mut Install,
    promises: &[Promise],
    processes: &[Process],
    options: &Options,
    memo: &Memo,
    found: &mut Examination,
) -> Result<(), Error> {
    let mut in_play: BTreeSet<FileId> = install.subjects().map(|(id, _)| id).collect();
    in_play.extend(processes.iter().flat_map(Process::files));
    let links = Links::of(processes);
    let mut demand = Demand::new(install, promises, &links);
    let scene = Scene { install, processes, in_play: &in_play, options };
    found.add(data::missing_aids(&scene, |id| demand.of_file(id).0));
    let all_data = data::find(&scene)?;
    let all_data: Vec<_> =
        all_data.into_iter().map(|data| (asked_of(&*data, install, &demand), data)).collect();
    for (asked, data) in &all_data {
        for id in data.loose_files(install).iter().filter_map(|path| install.load(path)) {
            in_play.insert(id);
            demand.add(id, asked);
        }
    }
    let install = &*install;

    let mut targets = Vec::new();
    for target in promises.iter().rev().flat_map(|promise| &promise.targets) {
        if !targets.contains(target) {
            targets.push(*target);
        }
    }
    found.report.targets.clone_from(&targets);
    let surveyed = in_play.iter().filter(|&&id| demand.of_file(id).is_survey());
    let of_code = surveyed.flat_map(|&id| install.files[id].objects());
    let of_data = all_data.iter().filter(|(asked, _)| asked.is_survey());
    let built = (of_code.filter_map(|object| gpu::built_for(&object.target)))
        .chain(of_data.flat_map(|(_, data)| data.targets()));
    let built: BTreeSet<Target> = built.map(gpu::without_features).collect();
    let gpus = built.into_iter().flat_map(|target| Device::new(target).members());
    let mut others: BTreeSet<Target> = gpus.map(|device| device.target).collect();
    others.retain(|target| !targets.contains(target));
    targets.extend(others);

    let mut rows = Rows::new(install, promises, Grid { targets, rows: BTreeMap::new() }, found);
    let mut loose = BTreeMap::<_, (Asked, Vec<_>)>::new();
    for &id in &in_play {
        let (file, asked) = (&install.files[id], demand.of_file(id));
        rows.report_problems(file, &asked);
        if file.kind == FileKind::DeviceCode {
            let (wanted, files) = loose.entry(install.owner(&file.entry)).or_default();
            wanted.absorb(&asked);
            files.push(file);
        } else if file.has_code() {
            rows.add_file(id, &asked);
        }
    }
    for (owner, (asked, files)) in loose {
        let mut own = install.subjects().filter(|(_, file)| install.owner(&file.entry) == owner);
        let has_libraries = own.any(|(_, file)| file.binary.is_some() && file.has_code());
        LooseSet::gather(&files, has_libraries).iter().for_each(|set| rows.add_loose(set, &asked));
    }
    all_data.iter().for_each(|(asked, data)| rows.add_data(&**data, asked, memo));
    let mut grid = rows.finish(&demand);

    runtimes::check(install, &mut grid, processes, found);
    note_nothing_to_judge(install, promises, &grid, found);
    grid.finish(install, &links, found);
    Ok(())
}

/// Data answers to its library, and to the package that it is in.
fn asked_of(data: &dyn GpuData, install: &Install, demand: &Demand) -> Asked {
    let mut asked = data.host().map(|id| demand.of_file(id)).unwrap_or_default();
    for folder in data.folders() {
        asked.absorb(&demand.of_path(install, &install.entry(folder)));
    }
    asked
}

/// A GPU that was asked for, of files that promise nothing more, must be met by some code.
fn note_nothing_to_judge(
    install: &Install,
    promises: &[Promise],
    grid: &Grid,
    found: &mut Examination,
) {
    if promises.iter().all(|promise| promise.targets.is_empty()) && !grid.rows.is_empty() {
        let why = "no target was asked for";
        found.gaps.push(Gap { code: Code::ExtraTarget, file: None, why });
    }
    if !grid.rows.is_empty() || install.files.is_empty() {
        return;
    }
    for promise in promises.iter().filter(|promise| promise.contains.is_none()) {
        // It may be in another package, so its lack is no fault.
        found.add(promise.gpus().map(|target| {
            let message = format!(
                "there is no device code to check for {target}, in the given paths or in what they load"
            );
            Finding::new(Code::NotChecked, message).target(target)
        }));
    }
}
