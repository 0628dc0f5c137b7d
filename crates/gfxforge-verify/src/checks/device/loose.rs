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
use crate::install::{File, map};

/// Loose files that are judged together. Those named for a GPU, by themselves or by a folder above
/// them, are alternatives, of which a program picks its own. Any other must serve every GPU alone.
pub(crate) struct LooseSet<'a> {
    pub(crate) name: String,
    pub(crate) files: Vec<&'a File>,
    /// Whether they only save a compile, so that a GPU with none of them is served too.
    is_cache: bool,
}

impl<'a> LooseSet<'a> {
    /// Triton's kernels are a cache only beside other code, lest a GPU pass with no code at all.
    pub(crate) fn gather(files: &[&'a File], has_libraries_with_code: bool) -> Vec<Self> {
        let of_triton: Vec<bool> = files.iter().map(|file| is_tritons(file)).collect();
        let has_other_code = has_libraries_with_code || of_triton.contains(&false);
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for (&file, of_triton) in files.iter().zip(of_triton) {
            let is_cache = of_triton && has_other_code;
            let name = if is_cache { cache_name(file) } else { set_name(file) };
            sets.entry((name, is_cache)).or_default().push(file);
        }
        let set = |((name, is_cache), files): (_, Vec<&'a File>)| Self {
            name: if let [only] = files[..] { only.name().to_owned() } else { name },
            files,
            is_cache,
        };
        sets.into_iter().map(set).collect()
    }

    pub(crate) fn judge(&self, device: &Device, must_be_native: bool) -> Assessment {
        let is_meant = |file: &&File| {
            named_for(file).map_or(!self.is_cache, |named| gpu::overlap(named, device.target))
                || file.objects().any(|object| device.can_run(object))
        };
        // The files of one name, such as one for each xnack mode, serve a device together.
        let mut alternatives = BTreeMap::<Vec<String>, Vec<&File>>::new();
        for file in self.files.iter().copied().filter(is_meant) {
            let name = file.name().split('/').map(|part| with_target_as(part, "")).collect();
            alternatives.entry(name).or_default().push(file);
        }
        if alternatives.is_empty() && !self.is_cache {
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

/// Triton keeps a kernel that it compiled for one GPU with a JSON file of the same name.
fn is_tritons(file: &File) -> bool {
    let path = Some(file.entry.path.with_extension("json")).filter(|path| path.is_file());
    let Some(metadata) = path.and_then(|path| map(&path).ok()) else { return false };
    let text = String::from_utf8_lossy(&metadata[..metadata.len().min(1 << 16)]);
    ["\"num_warps\"", "\"backend\""].iter().all(|key| text.contains(key))
}

/// Each kernel of a cache has a folder of its own.
fn cache_name(file: &File) -> String {
    let top = Path::new(file.name()).ancestors().nth(2).unwrap_or(Path::new(""));
    top.join("*/*").to_string_lossy().into_owned()
}

/// The path down to the outermost folder that is named for a GPU, or else to such a file.
fn set_name(file: &File) -> String {
    let parts: Vec<&str> = file.name().split('/').collect();
    let folders = &parts[..parts.len() - 1];
    let mut inside = parts.len().saturating_sub(file.entry.depth)..folders.len();
    match inside.find(|&at| gpu::named_in(folders[at]).is_some()) {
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

/// The target in a file's name, or in that of the nearest folder inside its input that has one.
pub(crate) fn named_for(file: &File) -> Option<Target> {
    file.name().rsplit('/').take(file.entry.depth).find_map(gpu::named_in).map(|named| named.1)
}
