//! Files of device code that lie by themselves, for a program to load by name.

use std::collections::BTreeMap;
use std::path::Path;

use gfxforge_target::Target;

use super::assessment::Assessment;
use super::code::judge;
use super::gpu::{self, Device};
use super::needs::Needs;
use super::service::Service;
use crate::Coverage;
use crate::install::File;

/// Loose files that are judged together. Those named for a GPU, by themselves or by a folder above
/// them, are alternatives, of which a program picks its own. Any other must serve every GPU alone.
pub(crate) struct LooseSet<'a> {
    pub(crate) name: String,
    pub(crate) files: Vec<&'a File>,
}

impl<'a> LooseSet<'a> {
    pub(crate) fn gather(files: impl Iterator<Item = &'a File>) -> Vec<Self> {
        let mut sets = BTreeMap::<String, Vec<_>>::new();
        for file in files {
            sets.entry(set_name(file)).or_default().push(file);
        }
        let set = |(name, files): (String, Vec<&'a File>)| Self {
            name: if let [only] = files[..] { only.name().to_owned() } else { name },
            files,
        };
        sets.into_iter().map(set).collect()
    }

    pub(crate) fn judge(&self, device: &Device, must_be_native: bool) -> Assessment {
        let is_meant = |file: &&File| {
            named_for(file).is_none_or(|named| gpu::overlap(named, device.target))
                || file.objects().any(|object| device.can_run(object))
        };
        // The files of one name, such as one for each xnack mode, serve a device together.
        let mut alternatives = BTreeMap::<Vec<String>, Vec<&File>>::new();
        for file in self.files.iter().copied().filter(is_meant) {
            let name = file.name().split('/').map(|part| with_target_as(part, "")).collect();
            alternatives.entry(name).or_default().push(file);
        }
        if alternatives.is_empty() {
            return judge(self.files[0], device, must_be_native);
        }
        let mut assessment = Assessment::new(Needs::default());
        for files in alternatives.values() {
            let modes =
                files.iter().fold(0, |modes, file| modes | Service::of(&file.units, device).modes);
            let each = files.iter().map(|file| judge(file, device, must_be_native));
            let best = each.min_by_key(|assessment| assessment.coverage);
            let is_shared = |best: &Assessment| {
                files.len() > 1 && modes == device.all_modes() && best.coverage == Coverage::Partial
            };
            best.filter(|best| !is_shared(best))
                .into_iter()
                .for_each(|best| assessment.merge(best));
        }
        assessment
    }
}

/// The path down to the outermost folder that is named for a GPU, or else to such a file.
fn set_name(file: &File) -> String {
    let parts: Vec<&str> = file.name().split('/').collect();
    let folders = &parts[..parts.len() - 1];
    match folders.iter().position(|folder| gpu::named_in(folder).is_some()) {
        Some(at) => {
            let named = with_target_as(folders[at], "*");
            folders[..at].iter().copied().chain([&*named, "*"]).collect::<Vec<_>>().join("/")
        }
        None if named_for(file).is_some() => {
            Path::new(file.name()).with_file_name("*").to_string_lossy().into_owned()
        }
        None => file.name().to_owned(),
    }
}

fn with_target_as(name: &str, replacement: &str) -> String {
    let mut name = name.to_owned();
    if let Some((place, _)) = gpu::named_in(&name) {
        name.replace_range(place, replacement);
    }
    name
}

/// The target in a file's name, or in that of the nearest folder above it that has one.
pub(crate) fn named_for(file: &File) -> Option<Target> {
    file.name().rsplit('/').find_map(gpu::named_in).map(|named| named.1)
}
