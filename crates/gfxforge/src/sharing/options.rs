//! The options that name caches and keys.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use gfxforge_recipe::{Site, hide_credentials};
use gfxforge_store::{Cache, Caches, Trust, patience};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct CacheOptions {
    /// A binary cache to fetch from and add to: a folder, or an https://, s3:// or oci:// URL; may repeat [default: $GFXFORGE_CACHE, else site.toml's]
    #[arg(long = "cache", global = true, value_name = "URL")]
    addresses: Vec<PathBuf>,
    /// Signs what is added to a cache with this secret key [default: $GFXFORGE_SIGN_KEY]
    #[arg(long, global = true, value_name = "FILE")]
    sign_key: Option<PathBuf>,
    /// Takes from caches only what this key, or another trusted one, signed; may repeat [default: $GFXFORGE_TRUST_KEY]
    #[arg(long = "trust-key", global = true, value_name = "FILE.pub")]
    trust_keys: Vec<PathBuf>,
}

impl CacheOptions {
    /// Whether the command line or the environment names a cache, so that no site file does.
    pub(crate) fn names_caches(&self) -> bool {
        !self.addresses().is_empty()
    }

    pub(crate) fn sign_key(&self) -> Option<PathBuf> {
        self.sign_key.clone().or_else(|| variable("GFXFORGE_SIGN_KEY").map(PathBuf::from))
    }

    /// The keys that the command line or the environment trusts, beside those of site files.
    pub(crate) fn trust_keys(&self) -> Vec<PathBuf> {
        let inherited = variable("GFXFORGE_TRUST_KEY").filter(|_| self.trust_keys.is_empty());
        self.trust_keys.iter().cloned().chain(inherited.map(PathBuf::from)).collect()
    }

    pub(crate) fn addresses(&self) -> Vec<PathBuf> {
        match variable("GFXFORGE_CACHE").filter(|_| self.addresses.is_empty()) {
            None => self.addresses.clone(),
            // A folder's name may hold spaces, so only a value with a URL is a list.
            Some(value) => match value.to_str().filter(|text| text.contains("://")) {
                Some(list) => list.split_whitespace().map(PathBuf::from).collect(),
                None => vec![value.into()],
            },
        }
    }

    /// No server is asked yet.
    pub(crate) fn open(&self, site: &Site) -> Result<Caches> {
        let mut wanted: Vec<_> = self.addresses().into_iter().map(|each| (each, true)).collect();
        if wanted.is_empty() {
            wanted.extend(site.caches.iter().map(|cache| (cache.address.clone(), cache.push)));
        }
        let mut caches = Caches::default();
        if wanted.is_empty() {
            return Ok(caches);
        }
        patience()?;
        let mut keys = self.trust_keys();
        keys.extend(site.trust_keys.iter().cloned());
        let trust = Trust::load(self.sign_key().as_deref(), &keys)?;
        for (at, (address, push)) in wanted.iter().enumerate() {
            if wanted[..at].iter().all(|(earlier, _)| earlier != address) {
                let mut cache = Cache::open(address.as_os_str(), trust.clone())?;
                (cache.may_push, cache.tell) = (*push, output::note);
                caches.all.push(cache);
            }
        }
        Ok(caches)
    }

    /// The same options, for a script that runs in another folder.
    pub(crate) fn words(&self) -> Result<Vec<String>> {
        let caches = self.addresses.iter().map(|address| ("cache", address));
        let keys = self.trust_keys.iter().map(|file| ("trust-key", file));
        let all = caches.chain(keys).chain(self.sign_key.iter().map(|file| ("sign-key", file)));
        let word = |(name, value): (&str, &PathBuf)| match value.to_str() {
            Some(url) if url.contains("://") => {
                ensure!(
                    hide_credentials(url) == url,
                    "--cache holds a login, which must not go into a script; put it in GFXFORGE_CACHE"
                );
                Ok(format!("--{name}={url}"))
            }
            Some(_) => Ok(format!("--{name}={}", path::absolute(value)?.display())),
            None => anyhow::bail!("--{name}: {} is not UTF-8", value.display()),
        };
        all.map(word).collect()
    }
}

/// CI engines turn a setting that is left out into an empty variable.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
