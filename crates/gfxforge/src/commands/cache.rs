//! `gfxforge cache`.

mod prune;
mod pull;
mod push;
mod transfer;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use gfxforge_recipe::{Repository, Site};
use gfxforge_store::{Cache, Caches};

use crate::global::Global;
use crate::output::{self, Status};

/// Copies builds between the store and binary caches, prunes those, and makes keys for them
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Push(push::Args),
    Pull(pull::Args),
    Prune(prune::Args),
    /// Makes a secret key for --sign-key, and FILE.pub for --trust-key
    Keygen {
        /// Where the secret key goes
        file: PathBuf,
    },
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    match &args.action {
        Action::Push(args) => {
            let caches = open(global)?;
            let caches = usable(&caches, Cache::check_changeable)?;
            caches.iter().try_for_each(|cache| cache.check_writable())?;
            push::run(args, global, &caches, is_json)
        }
        Action::Pull(args) => {
            let caches = open(global)?;
            pull::run(args, global, &usable(&caches, Cache::check_readable)?, is_json)
        }
        Action::Prune(args) => {
            prune::run(args, &usable(&open(global)?, Cache::check_changeable)?, is_json)
        }
        Action::Keygen { file } => keygen(file, is_json),
    }
}

fn open(global: &Global) -> Result<Caches> {
    // Only the site files are read, so that a faulty recipe keeps no build from being copied.
    let site: Site = Repository::load_site(&global.folders_on_disk())?;
    let caches = global.caches.open(&site)?;
    ensure!(
        !caches.all.is_empty(),
        "name the cache with --cache, with GFXFORGE_CACHE, or as a [[cache]] in site.toml"
    );
    Ok(caches)
}

/// Those that pass `check`. The others are noted, or are an error if there is no other.
fn usable(caches: &Caches, check: fn(&Cache) -> gfxforge_store::Result<()>) -> Result<Vec<&Cache>> {
    let refusals: Vec<String> =
        caches.all.iter().filter_map(|cache| Some(check(cache).err()?.to_string())).collect();
    if refusals.len() == caches.all.len() {
        bail!("{}", refusals.join("\n"));
    }
    refusals.iter().for_each(|refusal| output::note(&format!("note: {refusal}")));
    Ok(caches.all.iter().filter(|cache| check(cache).is_ok()).collect())
}

fn keygen(file: &Path, is_json: bool) -> Result<Status> {
    let (public, fingerprint) = gfxforge_store::generate_key(file)?;
    let (secret, public) = (file.to_string_lossy(), public.to_string_lossy());
    if is_json {
        output::print_json(
            &serde_json::json!({ "format": 1, "sign_key": secret, "trust_key": public, "fingerprint": fingerprint }),
        )?;
    } else {
        output::print(&format!(
            "wrote {secret}, for --sign-key; keep it secret\nwrote {public}, for --trust-key ({fingerprint})\n"
        ))?;
    }
    Ok(Status::Whole)
}
