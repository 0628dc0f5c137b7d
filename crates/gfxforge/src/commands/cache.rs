//! `gfxforge cache`.

use anyhow::{Context, Result, bail};
use gfxforge_spec::Spec;
use gfxforge_store::{Cache, Error, Installed, PackageId, Record, Store, Summary};
use serde::Serialize;

use crate::global::Global;
use crate::installed::Builds;
use crate::output::{self, Status};

/// Copies builds between the store and the binary cache that --cache names
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    direction: Direction,
}

#[derive(clap::Subcommand)]
enum Direction {
    /// Adds the store's builds to the cache, and mends damaged entries of them
    Push(Selection),
    /// Installs the cache's builds into the store, checking each on arrival
    Pull(Selection),
}

#[derive(clap::Args)]
struct Selection {
    /// Takes only the builds that satisfy one of these, with all under them
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
}

#[derive(Serialize)]
struct Transfer {
    name: String,
    hash: String,
    /// `pushed`, `fetched`, `present`, `skipped` or `failed`.
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Transfer {
    fn new(id: &PackageId, result: gfxforge_store::Result<&'static str>) -> Self {
        let (status, error) = result
            .map_or_else(|error| ("failed", Some(error.to_string())), |status| (status, None));
        Self { name: id.name().to_owned(), hash: id.hash().to_owned(), status, error }
    }
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let cache = global
        .open_cache()?
        .context("name the cache's folder with --cache DIR, or set GFXFORGE_CACHE")?;
    let store = match args.direction {
        Direction::Push(_) => Store::open_existing(&global.store_root()?)?,
        Direction::Pull(_) => global.open_store()?,
    };
    let transfers = match &args.direction {
        Direction::Push(selection) => {
            push(&store, &cache, &Spec::parse_arguments(&selection.specs)?)?
        }
        Direction::Pull(selection) => {
            pull(&store, &cache, &Spec::parse_arguments(&selection.specs)?)?
        }
    };
    if transfers.is_empty() {
        let source = if matches!(args.direction, Direction::Push(_)) { "store" } else { "cache" };
        bail!("the {source} has no such build, so nothing was copied");
    }
    if is_json {
        output::print_json(&serde_json::json!({ "format": 1, "packages": transfers }))?;
    } else {
        let row = |each: &Transfer| {
            vec![
                each.status.to_owned(),
                format!("{}/{}", each.name, &each.hash[..7]),
                each.error.clone().unwrap_or_default(),
            ]
        };
        output::print(&output::columns(&transfers.iter().map(row).collect::<Vec<_>>()))?;
    }
    Ok(if transfers.iter().any(|each| each.error.is_some()) {
        Status::NotWhole
    } else {
        Status::Whole
    })
}

/// Of two builds with one key, whether only `new` was made from what this machine has now.
fn supersedes(store: &Store, new: &Record, old: Option<&Record>) -> bool {
    let is_current = |record: &Record| store.changes_since(record).is_empty();
    old.is_none_or(|old| old != new && !is_current(old) && is_current(new))
}

fn push(store: &Store, cache: &Cache, specs: &[Spec]) -> Result<Vec<Transfer>> {
    let read = |id: &PackageId| Record::read(&store.prefix(id));
    let push_one = |id: &PackageId| match read(id)? {
        Some(record)
            if !cache.holds_whole(id)?
                || supersedes(store, &record, cache.record(id)?.as_ref()) =>
        {
            cache.push(store, &record).map(|()| "pushed")
        }
        _ => Ok("present"),
    };
    // A prefix that has changed is among them, so that its refusal is shown.
    let mut summaries = Vec::new();
    for id in store.ids()? {
        match read(&id) {
            Err(Error::Damaged { .. }) => {}
            record => summaries.extend(record?.filter(|record| record.id == id).map(Summary::from)),
        }
    }
    let builds = Builds::new(summaries);
    let chosen = builds.with_dependencies(&builds.matching(specs)?);
    Ok(chosen.into_iter().map(|build| Transfer::new(&build.id, push_one(&build.id))).collect())
}

fn pull(store: &Store, cache: &Cache, specs: &[Spec]) -> Result<Vec<Transfer>> {
    let (mut records, mut transfers) = (Vec::new(), Vec::new());
    for id in cache.list()? {
        match cache.record(&id) {
            Ok(record) => records.extend(record.map(Summary::from)),
            Err(error) => transfers.push(Transfer::new(&id, Err(error))),
        }
    }
    let pull_one = |id: &PackageId| {
        let claim = store
            .claim(id, || output::note(&format!("waiting for another process that builds {id}")))?;
        match store.installed(id)? {
            Installed::Yes(own)
                if !cache.record(id)?.is_some_and(|new| supersedes(store, &new, Some(&own))) =>
            {
                Ok("present")
            }
            _ => match cache.pull(&claim) {
                Err(unmovable @ Error::Unmovable { .. }) => {
                    output::note(&format!("warning: {id} must be built here: {unmovable}"));
                    Ok("skipped")
                }
                pulled => {
                    pulled?.iter().try_for_each(|record| cache.pull_facts(store, record))?;
                    Ok("fetched")
                }
            },
        }
    };
    let builds = Builds::new(records);
    let mut chosen = builds.with_dependencies(&builds.matching(specs)?);
    // Dependencies go first, as a build is judged by those that the store has.
    chosen.sort_by_cached_key(|each| builds.with_dependencies(&[each]).len());
    let ids: Vec<PackageId> = chosen.iter().map(|each| each.id.clone()).collect();
    transfers.extend(ids.iter().map(|id| Transfer::new(id, pull_one(id))));
    store.keep(
        &format!("cache pull {}", specs.iter().map(Spec::to_string).collect::<Vec<_>>().join(" ")),
        ids,
    )?;
    Ok(transfers)
}
