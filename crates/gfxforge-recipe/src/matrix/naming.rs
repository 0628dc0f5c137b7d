//! Names for cells, and their rows and columns in the grid.

use std::collections::{HashMap, HashSet};

use gfxforge_spec::{Setting, Spec, Value};
use sha2::{Digest, Sha256};

use super::cell::Cell;
use crate::reader::Item;
use crate::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, Located, Request, Result};

/// Leaves room for a prefix in a CI job's name, which GitLab's `needs` caps at 128 characters.
const MAX_NAME: usize = 60;
const DIGEST_BYTES: usize = 4;

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

pub(super) fn read_name(item: Item<'_>) -> Result<Located<String>> {
    let name = item.located_string()?;
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if starts_well && name.len() <= MAX_NAME && name.chars().all(is_name_char) {
        return Ok(name);
    }
    Err(item.error(format!("a cell's name is up to {MAX_NAME} letters, digits, `.`, `_` and `-`")))
}

/// Takes the settings that choose a device out of `request`, and gives their label.
fn take_target(request: &mut Request) -> Option<String> {
    let take = |spec: &mut Spec| {
        let [amd, nvidia, backend] = [AMDGPU_TARGET, CUDA_ARCH, BACKEND].map(|key| {
            let setting = spec.variants.remove(key);
            setting.iter().flat_map(|s| s.value.words()).map(str::to_owned).collect::<Vec<_>>()
        });
        let usual = if amd.is_empty() { "cuda" } else { "rocm" };
        let gpus: Vec<_> =
            amd.into_iter().chain(nvidia.iter().map(|n| format!("sm_{n}"))).collect();
        let backend = backend.into_iter().filter(|backend| gpus.is_empty() || backend != usual);
        let words: Vec<String> = backend.chain(gpus.iter().cloned()).collect();
        (!words.is_empty()).then(|| words.join(","))
    };
    match request.roots.as_mut_slice() {
        [root] => take(&mut request.everywhere).or_else(|| take(root)),
        _ => take(&mut request.everywhere),
    }
}

/// The row and the column of a cell.
pub(super) fn labels(request: &Request) -> (String, String) {
    let mut rest = request.clone();
    let column = take_target(&mut rest).unwrap_or_else(|| "default".to_owned());
    let specs = rest.roots.iter().chain([&rest.everywhere]).filter(|spec| !spec.is_any());
    let row = specs.map(Spec::to_string).collect::<Vec<_>>().join(" ");
    (if row.is_empty() { "default".to_owned() } else { row }, column)
}

fn setting_words(key: &str, setting: &Setting) -> String {
    match setting.value {
        Value::Bool(true) => key.to_owned(),
        Value::Bool(false) => format!("no-{key}"),
        Value::Set(_) => format!("{key}-{}", setting.value.words().collect::<Vec<_>>().join("-")),
    }
}

fn readable_name(request: &Request) -> String {
    let mut rest = request.clone();
    let target = take_target(&mut rest);
    let mut words = Vec::new();
    for node in rest.roots.iter().chain([&rest.everywhere]).flat_map(Spec::nodes) {
        words.extend(node.name.clone());
        words.extend((!node.versions.is_any()).then(|| node.versions.to_string()));
        words.extend(node.variants.iter().map(|(key, setting)| setting_words(key, setting)));
        words.extend(node.hash.clone());
    }
    words.extend(target.map(|label| {
        let on = label.replace('+', "-on");
        on.replace("xnack-on", "xnack_on")
            .replace("sramecc-on", "sramecc_on")
            .replace("xnack-", "xnack_off")
            .replace("sramecc-", "sramecc_off")
    }));
    let pieces = words.iter().flat_map(|word| word.split(|c| c == '-' || !is_name_char(c)));
    let name = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-");
    if name.is_empty() { "default".to_owned() } else { name }
}

/// Names each cell that has no name. A long or shared name gets a digest of the request, so a
/// name never depends on the cell's position.
pub(super) fn name_cells(cells: &mut [Cell]) -> Result<()> {
    let wanted = |cell: &Cell| {
        if cell.name.is_empty() { readable_name(&cell.request) } else { cell.name.clone() }
    };
    let names: Vec<String> = cells.iter().map(wanted).collect();
    // Artifact names and some file systems ignore letter case.
    let mut uses: HashMap<String, usize> = HashMap::new();
    for name in &names {
        *uses.entry(name.to_lowercase()).or_default() += 1;
    }
    let mut taken = HashSet::new();
    let mut squares = HashSet::new();
    for (cell, mut name) in cells.iter_mut().zip(names) {
        if cell.name.is_empty() && (name.len() > MAX_NAME || uses[&name.to_lowercase()] > 1) {
            let digest = hex::encode(&Sha256::digest(cell.request.to_string())[..DIGEST_BYTES]);
            name.truncate(MAX_NAME - digest.len() - 1);
            name = format!("{}-{digest}", name.trim_end_matches('-'));
        }
        if !taken.insert(name.to_lowercase()) {
            return Err(cell.place.error(format!("two cells are named `{name}`")));
        }
        if !squares.insert((cell.row.clone(), cell.column.clone())) {
            cell.row = format!("{} ({name})", cell.row);
        }
        cell.name = name;
    }
    Ok(())
}

impl Request {
    /// A name for this request as a cell of its own, fit for a folder, job or artifact.
    pub fn cell_name(&self) -> String {
        let mut name = readable_name(self);
        name.truncate(MAX_NAME);
        name.trim_end_matches('-').to_owned()
    }
}
