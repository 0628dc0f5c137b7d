//! `gfxforge find`.

use anyhow::Result;
use gfxforge_spec::Spec;
use gfxforge_store::{Store, Summary};
use serde_json::json;

use crate::global::Global;
use crate::installed::Builds;
use crate::output::{self, Status};

/// Lists the builds in the store
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Lists only those that satisfy one of these, and exits 1 if none does
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Shows each build's prefix
    #[arg(short, long)]
    paths: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let specs = Spec::parse_arguments(&args.specs)?;
    let store = Store::open_existing(&global.store_root()?)?;
    let builds = Builds::new(store.builds()?);
    let mut found = builds.matching(&specs)?;
    found.sort_by_key(|record| (record.id.name(), &record.spec, record.built));

    if global.format.is_json()? {
        let entry = |record: &&Summary| {
            let Summary { id, spec, built, dependencies, .. } = record;
            json!({ "name": id.name(), "hash": id.hash(), "spec": spec, "prefix": store.prefix(id),
                    "built": built.0, "dependencies": dependencies })
        };
        output::print_json(
            &json!({ "format": 1, "packages": found.iter().map(entry).collect::<Vec<_>>() }),
        )?;
    } else {
        let row = |record: &&Summary| {
            let prefix = args.paths.then(|| store.prefix(&record.id).display().to_string());
            let spec = record.spec.replace(":=", "=").replace("@=", "@");
            vec![record.id.hash()[..7].to_owned(), spec, prefix.unwrap_or_default()]
        };
        output::print(&output::columns(&found.iter().map(row).collect::<Vec<_>>()))?;
    }
    if found.is_empty() {
        let lack = if specs.is_empty() { "no builds" } else { "no such build" };
        output::note(&format!("{} has {lack}", store.root().display()));
    }
    Ok(if found.is_empty() && !specs.is_empty() { Status::NotWhole } else { Status::Whole })
}
