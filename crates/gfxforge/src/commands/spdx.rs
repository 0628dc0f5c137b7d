//! `gfxforge spdx`.

mod document;
mod inputs;
mod license;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_spec::Spec;
use gfxforge_store::{Installed, PackageId, Record, Store};

use crate::global::Global;
use crate::installed::Builds;
use crate::output::{self, Status};

/// Describes a build as SPDX: its sources, patches, toolchain, dependencies and targets
///
/// Prints an SPDX 2.3 document in JSON, made from what was recorded when the package was built.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The path of a prefix, or a spec or /HASH that one build in the store satisfies
    #[arg(required = true, value_name = "PREFIX|SPEC")]
    build: Vec<String>,
}

pub(crate) fn run(args: &Args, global: &Global) -> Result<Status> {
    // Both forms are the same JSON.
    global.format.is_json()?;
    let prefix = find_prefix(&args.build, global)?;
    let root = Record::read(&prefix)?.with_context(|| {
        format!(
            "{} is not a prefix that gfxforge built; `gfxforge find -p` lists those",
            prefix.display()
        )
    })?;
    let beside = prefix.parent().unwrap_or(&prefix);
    // A prefix that was copied elsewhere has no store to check it.
    let store = prefix.ends_with(root.id.to_string()).then(|| Store::open_existing(beside).ok());
    let store = store.flatten();

    let (id, mut pending, mut records) = (root.id.clone(), vec![root], BTreeMap::new());
    while let Some(record) = pending.pop() {
        if records.contains_key(&record.id) {
            continue;
        }
        if let Some(store) = &store
            && let Installed::Altered(how) = store.installed(&record.id)?
        {
            bail!("{} is no longer what was built, as {how}; build it again", record.id);
        }
        for used in record.dependencies.iter().chain(&record.linked) {
            if !records.contains_key(used) {
                pending.extend(record_of(used, beside)?);
            }
        }
        records.insert(record.id.clone(), record);
    }
    output::print_json(&document::describe(&records[&id], &records))?;
    Ok(Status::Whole)
}

fn record_of(id: &PackageId, folder: &Path) -> Result<Option<Record>> {
    Ok(Record::read(&folder.join(id.to_string()))?.filter(|record| record.id == *id))
}

fn find_prefix(words: &[String], global: &Global) -> Result<PathBuf> {
    // A package's name is often that of its source folder too.
    if let [word] = words
        && let Ok(path) = Path::new(word).canonicalize()
        && (word.contains('/') || path.join(gfxforge_store::PRIVATE_FOLDER).is_dir())
    {
        return Ok(path);
    }
    let specs = Spec::parse_arguments(words).context("that is neither a folder nor a spec")?;
    let store = Store::open_existing(&global.store_root()?)?;
    let builds = Builds::new(store.builds()?);
    let asked = words.join(" ");
    match builds.matching(&specs)?[..] {
        [build] => Ok(store.prefix(&build.id)),
        [] => bail!("no whole build in the store satisfies `{asked}`; `gfxforge find` lists them"),
        ref several => {
            let lines =
                several.iter().map(|each| format!("\n  /{} {}", &each.id.hash()[..7], each.spec));
            bail!(
                "several builds satisfy `{asked}`; name one by its hash:{}",
                String::from_iter(lines)
            )
        }
    }
}
