//! `gfxforge explain`.

use std::cmp::Reverse;

use anyhow::Result;
use gfxforge_build::Package;
use gfxforge_store::{Change, Installed, Store};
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
    /// The hash of the nearest other build of the package, which may be one with the same key.
    compared_with: Option<String>,
    changes: Vec<Change>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let request = args.request.request(global)?;
    let workshop = Workshop::open(global)?;
    let plan = workshop.plan(&[workshop.order(request)?], None)?.remove(0);
    let built = plan.packages().filter(|package| package.node().external.is_none());
    let explanations = built
        .map(|package| explain(package, &workshop.store, args.verbose))
        .collect::<Result<Vec<_>>>()?;
    if is_json {
        output::print_json(&serde_json::json!({ "format": 1, "packages": explanations }))?;
    } else {
        output::print(
            &explanations.iter().map(|each| text(each, args.verbose)).collect::<String>(),
        )?;
    }
    Ok(Status::Whole)
}

fn explain<'a>(package: Package<'a>, store: &Store, verbose: bool) -> Result<Explanation<'a>> {
    let (id, key) = (package.id(), package.key());
    let since = |other: Option<&str>, installed, changes| {
        let compared_with = other.map(str::to_owned);
        Ok(Explanation { name: id.name(), hash: id.hash(), installed, compared_with, changes })
    };
    let built = match store.installed(id)? {
        Installed::No => None,
        Installed::Altered(how) => {
            let change =
                Change { input: "damage to its prefix".to_owned(), old: None, new: Some(how) };
            return since(Some(id.hash()), false, vec![change]);
        }
        Installed::Yes(own) => match store.changes_since(&own) {
            changes if !changes.is_empty() => return since(Some(id.hash()), false, changes),
            _ if !own.rebuilt_for.is_empty() => {
                return since(Some(id.hash()), true, own.rebuilt_for);
            }
            _ => Some(own.built_at()),
        },
    };
    let mut nearest = None;
    for other in store.ids()?.into_iter().filter(|other| other.name() == id.name() && other != id) {
        if let Installed::Yes(record) = store.installed(&other)?
            && built.is_none_or(|built| record.built_at() <= built)
        {
            // The same variant before an edit says more than another variant, of it or of a dependency.
            let changes = key.changes_since(&record.key);
            let count =
                |kind| changes.iter().filter(|change| change.input.starts_with(kind)).count();
            let distance = (
                count("variant "),
                count("dependency "),
                Reverse(record.built_at()),
                changes.len(),
            );
            if nearest.as_ref().is_none_or(|(least, _, _)| distance < *least) {
                nearest = Some((distance, other, changes));
            }
        }
    }
    match nearest {
        Some((_, other, changes)) => since(Some(other.hash()), built.is_some(), changes),
        None if verbose => since(None, built.is_some(), key.changes_since(&Default::default())),
        None => since(None, built.is_some(), Vec::new()),
    }
}

fn text(explanation: &Explanation<'_>, verbose: bool) -> String {
    let Explanation { name, hash, installed, compared_with, changes } = explanation;
    let state = match (installed, compared_with.as_ref().map(|other| &other[..7])) {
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
    let is_digest = |text: &str| {
        let text = text.trim_end_matches(" executable");
        text.len() >= 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    match (old.as_deref(), new.as_deref()) {
        (Some(old), Some(new)) if is_digest(old) || is_digest(new) => format!("{input} changed"),
        (Some(old), Some(new)) => format!("{input} changed from {old} to {new}"),
        (None, Some(new)) if !is_digest(new) => format!("{input} is new: {new}"),
        (None, _) => format!("{input} is new"),
        (Some(_), None) => format!("{input} is gone"),
    }
}
