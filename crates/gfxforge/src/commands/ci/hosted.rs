//! The settings of `gfxforge ci github` and `gfxforge ci gitlab`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gfxforge_ci::{COMMITTED_PROGRAMS, Hosted, Invocation, Origin, Remote, portable_option};
use gfxforge_recipe::{Ci, Site, SiteCache, hide_credentials};
use gfxforge_store::Trust;

use crate::global::Global;
use crate::output;

pub(super) fn settings(
    global: &Global,
    site: &Site,
    ci: Ci,
    invocation: Invocation,
) -> Result<Hosted> {
    let remote = remote(global, site, &ci)?;
    let is_outside = |path: &str| path.starts_with('/') || path.starts_with("../");
    for option in invocation.common.iter().chain(remote.iter().flat_map(|each| &each.options)) {
        if option.split_once('=').is_some_and(|(_, path)| is_outside(path)) {
            output::note(&format!("warning: jobs get {option}, and have only the checkout"));
        }
    }
    let origin = if ci.install.is_none() { origin()? } else { Origin::Unknown };
    Ok(Hosted {
        runner: ci.runner,
        container: ci.container,
        setup: ci.setup,
        timeout_minutes: ci.timeout_minutes,
        version: ci.version.unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned()),
        install: ci.install,
        origin,
        env: ci.env,
        remote,
        invocation,
    })
}

fn origin() -> Result<Origin> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    let origin = Origin::of(&program, &here);
    if origin == Origin::Unknown && !here.join(COMMITTED_PROGRAMS).join("gfxforge").exists() {
        output::note(&format!(
            "note: this gfxforge came from no repository that a runner can reach, so the pipeline \
             takes the one on the runner's PATH. If there is none, commit a copy of {} as \
             {COMMITTED_PROGRAMS}/gfxforge, or set `install` under [ci]",
            program.display()
        ));
    }
    Ok(origin)
}

/// The remote caches of the `[ci]` table, or else those that a build here would use.
fn remote(global: &Global, site: &Site, ci: &Ci) -> Result<Option<Remote>> {
    let url = |address: &PathBuf| {
        let text = address.to_str()?;
        (text.contains("://") && !text.starts_with("file:")).then(|| text.to_owned())
    };
    let mut named = ci.cache.clone();
    if named.is_empty() {
        named.extend(global.caches.addresses().iter().filter_map(url));
    }
    // Jobs read the site files themselves.
    let of_site = site.caches.iter().filter_map(|cache| url(&cache.address));
    let caches = if named.is_empty() { of_site.collect() } else { named.clone() };
    if caches.is_empty() {
        if !site.trust_keys.is_empty() {
            output::note(
                "warning: site.toml trusts keys, so jobs refuse each other's unsigned artifacts and \
                 build shared packages again; name a remote `cache` under [ci]",
            );
        }
        return Ok(None);
    }
    for cache in &caches {
        let shown = hide_credentials(cache);
        ensure!(
            shown == *cache,
            "the pipeline would publish the login or query of {shown}; leave it out"
        );
    }
    let is_only_read = |cache: &String| {
        let is_closed = |each: &SiteCache| !each.push && each.address.to_str() == Some(cache);
        cache.to_lowercase().starts_with("http")
            || named.is_empty() && site.caches.iter().any(is_closed)
    };
    if caches.iter().all(is_only_read) {
        output::note(
            "warning: jobs can add to none of their caches, so each builds the shared packages again; \
             list an s3:// or oci:// `cache` under [ci]",
        );
    }
    let keys =
        if ci.trust_key.is_empty() { global.caches.trust_keys() } else { ci.trust_key.clone() };
    if keys.is_empty() && site.trust_keys.is_empty() {
        output::note(
            "warning: a job with no private key, as for a fork, will fetch nothing; name the public \
             key as `trust_key` under [ci]",
        );
    }
    for key in keys.iter().chain(&site.trust_keys) {
        // A runner of one's own may have a key that this machine lacks.
        if key.exists() {
            Trust::load(None, std::slice::from_ref(key))?;
        } else {
            let key = key.display();
            output::note(&format!("warning: there is no key {key} here, and jobs fail without it"));
        }
    }
    let options = named.iter().map(|cache| Ok(format!("--cache={cache}")));
    let options = options.chain(keys.iter().map(|key| portable_option("trust-key", key)));
    Ok(Some(Remote { options: options.collect::<Result<_>>()?, caches }))
}
