//! `gfxforge cache push`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use gfxforge_spec::Spec;
use gfxforge_store::{
    Cache, Error, PackageId, REQUESTS, Record, Store, Summary, TRANSFERS, in_parallel,
};

use super::transfer::{Report, Tally, Transfer, supersedes};
use crate::global::Global;
use crate::installed::Builds;
use crate::output::Status;

/// Adds the store's builds to each cache, and mends damaged entries of them
#[derive(clap::Args)]
pub(super) struct Args {
    /// Takes only the builds that satisfy one of these, with all under them
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Also adds the store's whole compile cache, whichever projects it comes from
    #[arg(long)]
    passes: bool,
    /// Downloads the archives and passes that a remote cache has already, to check them
    #[arg(long)]
    recheck: bool,
}

pub(super) fn run(
    args: &Args,
    global: &Global,
    caches: &[&Cache],
    is_json: bool,
) -> Result<Status> {
    let store = Store::open_existing(&global.store_root()?)?;
    let ids = choose(&store, &Spec::parse_arguments(&args.specs)?)?;
    ensure!(
        !ids.is_empty() || args.passes && args.specs.is_empty(),
        "the store has no such build, so nothing was copied"
    );
    let (mut report, tally) = (Report::default(), Tally::of(ids.len() * caches.len()));
    for cache in caches {
        let push = |id: &PackageId| Transfer::new(id, cache, push(&store, cache, id, args.recheck));
        let transfers = in_parallel(&ids, TRANSFERS, |id| tally.count(push(id)));
        if transfers.iter().any(|each| each.error().is_none()) {
            report.errors.extend(cache.write_index().err().map(|error| error.to_string()));
        }
        report.packages.extend(transfers);
        if args.passes {
            let pushed = push_passes(&store, cache, args.recheck, report.passes.get_or_insert(0));
            report.errors.extend(pushed.err().map(|error| error.to_string()));
        }
    }
    report.emit(is_json)
}

/// A prefix that has changed is among them, and a needed one whose record is damaged, so that their
/// refusals are shown.
fn choose(store: &Store, specs: &[Spec]) -> Result<Vec<PackageId>> {
    let (mut summaries, mut damaged) = (Vec::new(), Vec::new());
    for id in store.ids()? {
        match Record::read(&store.prefix(&id)) {
            Err(Error::Damaged { .. }) => damaged.push(id),
            record => summaries.extend(record?.filter(|record| record.id == id).map(Summary::from)),
        }
    }
    let builds = Builds::new(summaries);
    let chosen = builds.with_dependencies(&builds.matching(specs)?);
    damaged.retain(|id| chosen.iter().any(|build| build.dependencies.contains(id)));
    Ok(chosen.into_iter().map(|build| build.id.clone()).chain(damaged).collect())
}

fn push(
    store: &Store,
    cache: &Cache,
    id: &PackageId,
    recheck: bool,
) -> Result<&'static str, Error> {
    let Some(record) = Record::read(&store.prefix(id))? else { return Ok("present") };
    let is_there = cache.entry(id).and_then(|entry| match entry {
        Some(entry) if !supersedes(store, &record, &entry.record) => {
            cache.holds_whole(&entry, recheck)
        }
        _ => Ok(false),
    });
    match is_there {
        Ok(true) => Ok("present"),
        Ok(false) | Err(Error::Damaged { .. } | Error::Untrusted { .. }) => {
            cache.push(store, &record).map(|()| "pushed")
        }
        Err(error) => Err(error),
    }
}

fn push_passes(
    store: &Store,
    cache: &Cache,
    recheck: bool,
    count: &mut usize,
) -> Result<(), Error> {
    let local = gfxforge_launcher::Cache::in_store(store.root());
    let there: BTreeSet<String> = cache.list_passes()?.into_iter().collect();
    let push = |key: &String| {
        if there.contains(key) && cache.holds_pass(key, recheck)? {
            return Ok(None);
        }
        local.export(key).map(|pass| cache.push_pass(key, &pass)).transpose()
    };
    // In batches, so that a refusal ends it soon.
    for batch in local.keys().chunks(8 * REQUESTS) {
        for pushed in in_parallel(batch, REQUESTS, push) {
            *count += usize::from(pushed?.is_some());
        }
    }
    Ok(())
}
