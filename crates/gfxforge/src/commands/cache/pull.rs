//! `gfxforge cache pull`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use gfxforge_spec::Spec;
use gfxforge_store::{
    Cache, Error, Installed, PackageId, REQUESTS, Store, Summary, TRANSFERS, in_parallel,
};

use super::transfer::{Report, Tally, Transfer, supersedes};
use crate::global::Global;
use crate::installed::Builds;
use crate::output::{self, Status};

/// Installs the caches' builds into the store, checking each on arrival
#[derive(clap::Args)]
pub(super) struct Args {
    /// Takes only the builds that satisfy one of these, with all under them
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
}

/// The caches that list each build.
type Offers<'a> = BTreeMap<PackageId, Vec<&'a Cache>>;

pub(super) fn run(
    args: &Args,
    global: &Global,
    caches: &[&Cache],
    is_json: bool,
) -> Result<Status> {
    let (store, specs) = (global.open_store()?, Spec::parse_arguments(&args.specs)?);
    let (mut report, mut offers) = (Report::default(), Offers::new());
    for &cache in caches {
        match cache.list() {
            Ok(ids) => ids.into_iter().for_each(|id| offers.entry(id).or_default().push(cache)),
            Err(error) => report.errors.push(error.to_string()),
        }
    }
    if report.errors.len() == caches.len() {
        bail!("{}", report.errors.join("\n"));
    }
    if offers.is_empty() && report.errors.is_empty() {
        let names: Vec<String> = caches.iter().map(ToString::to_string).collect();
        bail!("there are no builds in {}; check the address", names.join(" or "));
    }
    let builds = Builds::new(summaries(&offers, &specs, &mut report.packages));
    let mut chosen = builds.with_dependencies(&builds.matching(&specs)?);
    if chosen.is_empty() && report.packages.is_empty() && report.errors.is_empty() {
        bail!("the cache has no such build, so nothing was copied");
    }
    // Whether a build replaces the store's own depends on its dependencies, so those go first.
    chosen.sort_by_cached_key(|each| builds.with_dependencies(&[each]).len());
    let ids: Vec<PackageId> = chosen.iter().map(|each| each.id.clone()).collect();
    let (own, new): (Vec<_>, Vec<_>) = ids.iter().partition(|id| store.prefix(id).exists());
    let tally = Tally::of(ids.len());
    let pull = |id: &&PackageId| {
        let (cache, pulled) = from_first(id, &offers, |cache| pull(&store, cache, id));
        let lost =
            || Error::Remote { cache: cache.to_string(), cause: format!("it has lost {id}") };
        tally.count(Transfer::new(id, cache, pulled.and_then(|status| status.ok_or_else(lost))))
    };
    report.packages.extend(in_parallel(&new, TRANSFERS, pull));
    report.packages.extend(own.iter().map(pull));
    if !ids.is_empty() {
        let specs: Vec<String> = specs.iter().map(Spec::to_string).collect();
        store.keep(&format!("cache pull {}", specs.join(" ")), ids)?;
    }
    report.emit(is_json)
}

/// Reads the entries that `specs` may mean and those under them, and no others.
fn summaries(offers: &Offers<'_>, specs: &[Spec], failures: &mut Vec<Transfer>) -> Vec<Summary> {
    let may_match = |id: &&PackageId| {
        let names_it = |spec: &Spec| spec.name.as_ref().is_none_or(|name| name == id.name());
        specs.is_empty() || specs.iter().any(names_it)
    };
    let mut wanted: Vec<&PackageId> = offers.keys().filter(may_match).collect();
    let (mut seen, mut found) = (BTreeSet::from_iter(wanted.clone()), Vec::new());
    while !wanted.is_empty() {
        let read = |id: &&PackageId| {
            let summary = |cache: &Cache| Ok(cache.entry(id)?.map(|it| Summary::from(it.record)));
            let (cache, summary) = from_first(id, offers, summary);
            summary.map_err(|error| Box::new(Transfer::new(id, cache, Err(error))))
        };
        for summary in in_parallel(&std::mem::take(&mut wanted), REQUESTS, read) {
            match summary {
                Ok(None) => {}
                Ok(Some(summary)) => {
                    let below =
                        summary.dependencies.iter().filter_map(|id| offers.get_key_value(id));
                    wanted.extend(below.map(|(id, _)| id).filter(|id| seen.insert(*id)));
                    found.push(summary);
                }
                Err(failure) => failures.push(*failure),
            }
        }
    }
    found
}

/// What `attempt` gives for the first cache where it finds the build sound, or else for the last.
/// A list may be out of date.
fn from_first<'a, T>(
    id: &PackageId,
    offers: &Offers<'a>,
    attempt: impl Fn(&Cache) -> Result<Option<T>, Error>,
) -> (&'a Cache, Result<Option<T>, Error>) {
    let (last, earlier) = offers[id].split_last().expect("some cache listed it");
    let works = |cache: &&'a Cache| {
        let result = attempt(cache).inspect_err(|error| output::note(&format!("warning: {error}")));
        matches!(result, Ok(Some(_))).then_some((*cache, result))
    };
    earlier.iter().find_map(works).unwrap_or_else(|| (last, attempt(last)))
}

fn pull(store: &Store, cache: &Cache, id: &PackageId) -> Result<Option<&'static str>, Error> {
    let claim = store
        .claim(id, || output::note(&format!("waiting for another process that builds {id}")))?;
    let Some(entry) = cache.entry(id)? else { return Ok(None) };
    if matches!(store.installed(id)?, Installed::Yes(own) if !supersedes(store, &entry.record, &own))
    {
        return Ok(Some("present"));
    }
    match cache.pull(&entry, &claim) {
        Err(unmovable @ Error::Unmovable { .. }) => {
            output::note(&format!("warning: {id} must be built here: {unmovable}"));
            Ok(Some("skipped"))
        }
        pulled => cache.pull_facts(store, &pulled?).map(|()| Some("fetched")),
    }
}
