//! `gfxforge explain`.

use std::cmp::Reverse;

use anyhow::Result;
use gfxforge_build::Package;
use gfxforge_store::{Change, Record};
use serde::Serialize;

use crate::cells::{RequestArgs, Workshop};
use crate::global::Global;
use crate::output::{self, Status};

const SHOWN_CHANGES: usize = 12;

/// Says which changed input will rebuild each package, or caused its last build
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// Lists every change, and every input of a package that has nothing to be compared with
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Serialize)]
struct Explanation<'a> {
    name: &'a str,
    hash: &'a str,
    installed: bool,
    /// The hash of the nearest other build of the package.
    compared_with: Option<&'a str>,
    changes: Vec<Change>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let request = args.request.request()?;
    let workshop = Workshop::open(global)?;
    let plan = workshop.plan(&[workshop.order(request)?], false)?.remove(0);
    let records = workshop.store.records()?;
    let built = plan.packages().filter(|package| package.node().external.is_none());
    let explanations: Vec<_> =
        built.map(|package| explain(package, &records, args.verbose)).collect();
    if is_json {
        output::print_json(&serde_json::json!({ "format": 1, "packages": explanations }))?;
    } else {
        output::print(
            &explanations.iter().map(|each| text(each, args.verbose)).collect::<String>(),
        )?;
    }
    Ok(Status::Whole)
}

fn explain<'a>(package: Package<'a>, records: &'a [Record], verbose: bool) -> Explanation<'a> {
    let (id, key) = (package.id(), package.key());
    let own = records.iter().find(|record| record.id == *id);
    let is_earlier = |other: &&Record| {
        other.id.name() == id.name()
            && other.id != *id
            && own.is_none_or(|own| other.built_at() <= own.built_at())
    };
    // The same variant before an edit says more than another variant, of it or of a dependency.
    let distance = |other: &&Record| {
        let changes = key.changes_since(&other.key);
        let count = |kind| changes.iter().filter(|change| change.input.starts_with(kind)).count();
        (count("variant "), count("dependency "), Reverse(other.built_at()), changes.len())
    };
    let nearest = records.iter().filter(is_earlier).min_by_key(distance);
    let changes = match nearest {
        Some(other) => key.changes_since(&other.key),
        None if verbose => key.changes_since(&Default::default()),
        None => Vec::new(),
    };
    Explanation {
        name: id.name(),
        hash: id.hash(),
        installed: own.is_some(),
        compared_with: nearest.map(|other| other.id.hash()),
        changes,
    }
}

fn text(explanation: &Explanation<'_>, verbose: bool) -> String {
    let Explanation { name, hash, installed, compared_with, changes } = explanation;
    let state = match (installed, compared_with.map(|other| &other[..7])) {
        (true, None) => "is up to date".to_owned(),
        (true, Some(other)) => format!("is up to date; it was built because, since /{other}:"),
        (false, None) => "will be built: the store has no build of it".to_owned(),
        (false, Some(other)) => format!("will be built because, since /{other}:"),
    };
    let shown = if verbose { changes.len() } else { SHOWN_CHANGES };
    let lines: String =
        changes.iter().take(shown).map(|change| format!("  {}\n", describe(change))).collect();
    let more = changes.len().checked_sub(shown).filter(|more| *more > 0);
    let more = more.map(|more| format!("  and {more} more; --verbose lists them\n"));
    format!("{name}/{} {state}\n{lines}{}", &hash[..7], more.unwrap_or_default())
}

fn describe(Change { input, old, new }: &Change) -> String {
    let is_digest =
        |text: &str| text.len() >= 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    match (old.as_deref(), new.as_deref()) {
        (Some(old), Some(new)) if is_digest(old) && is_digest(new) => format!("{input} changed"),
        (Some(old), Some(new)) => format!("{input} changed from {old} to {new}"),
        (None, Some(new)) if !is_digest(new) => format!("{input} is new: {new}"),
        (None, _) => format!("{input} is new"),
        (Some(_), None) => format!("{input} is gone"),
    }
}
