//! A storage under the rule of trust. All but archives go through here; an entry vouches for those.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;

use crate::files::from_json;
use crate::signing::is_sealed;
use crate::storage::{self, read_small, read_small_while};
use crate::{Error, PackageId, Payload, Result, Storage, Trust, patience};

/// What a healthy server gives or takes.
pub(super) const BYTES_PER_SECOND: f64 = 1e6;
pub(super) const TOO_SLOW: &str = "it answers too slowly";

/// A place where stores exchange what they built.
pub struct Cache {
    pub(super) storage: Box<dyn Storage>,
    pub(super) trust: Trust,
    /// Whether the user lets it be added to.
    pub may_push: bool,
    /// Is given a line now and then during a long transfer.
    pub tell: fn(&str),
    pub(super) pushed_facts: Mutex<BTreeSet<String>>,
    pub(super) waited_for_facts: Mutex<Duration>,
    pub(super) has_new_entries: AtomicBool,
    /// The builds that it could not be given, or not be asked about, and why.
    pub(super) missed: Mutex<BTreeMap<PackageId, String>>,
}

impl Cache {
    /// A cache in `storage`, which may be empty, with no keys.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self::on(Box::new(storage), Trust::default())
    }

    /// The cache at a URL or in a folder.
    pub fn open(address: &OsStr, trust: Trust) -> Result<Self> {
        Ok(Self::on(storage::open(address)?, trust))
    }

    fn on(storage: Box<dyn Storage>, trust: Trust) -> Self {
        let (pushed_facts, waited_for_facts, has_new_entries, missed) = Default::default();
        Self {
            storage,
            trust,
            may_push: true,
            tell: |_| (),
            pushed_facts,
            waited_for_facts,
            has_new_entries,
            missed,
        }
    }

    /// Whether it is reached over a network.
    pub fn is_remote(&self) -> bool {
        self.storage.is_remote()
    }

    /// Why nothing may be taken from it, if that is so.
    pub fn check_readable(&self) -> Result<()> {
        if self.storage.is_remote() && !self.trust.has_keys() {
            return Err(
                self.refusal("no key is trusted; name its signer's with --trust-key FILE.pub")
            );
        }
        Ok(())
    }

    /// Why nothing may be added to it, if that is so.
    pub fn check_writable(&self) -> Result<()> {
        self.check_changeable()?;
        // An unsigned entry could replace one that others rely on.
        if !self.trust.signs() && (self.storage.is_remote() || self.trust.has_keys()) {
            return Err(self.refusal("it takes only signed entries; give --sign-key FILE"));
        }
        Ok(())
    }

    /// Whether it is a folder that is not there, and that no push of this run will make.
    pub fn is_missing(&self) -> bool {
        !self.storage.is_remote()
            && !self.storage.address("").exists()
            && self.check_writable().is_err()
    }

    /// Why nothing may be removed from it, if that is so.
    pub fn check_changeable(&self) -> Result<()> {
        if !self.storage.is_writable() {
            Err(self.refusal("a web server is only read; name the folder or bucket that it serves"))
        } else if !self.may_push {
            Err(self.refusal("site.toml gives it `push = false`"))
        } else {
            Ok(())
        }
    }

    pub(super) fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_while(name, &|_| Ok(()))
    }

    /// For what is sooner made here than waited for. It gives up on a server that falls behind.
    pub(super) fn read_promptly(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let (began, patience) = (Instant::now(), patience()?);
        self.read_while(name, &|bytes| {
            let allowed = patience + Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
            if began.elapsed() > allowed { Err(self.refusal(TOO_SLOW)) } else { Ok(()) }
        })
    }

    fn read_while(
        &self,
        name: &str,
        may_go_on: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Option<Vec<u8>>> {
        self.check_readable()?;
        let Some(object) = read_small_while(&*self.storage, name, may_go_on)? else {
            return Ok(None);
        };
        self.trust.unseal(name, &object).map(Some).map_err(|reason| {
            let path = self.storage.address(name);
            // A later release may sign in another way, and its entries are not ours to replace.
            match from_json::<IgnoredAny>(&object, &path) {
                Err(newer @ Error::Newer { .. }) => newer,
                _ => Error::Untrusted { path, reason },
            }
        })
    }

    /// Whether writing `name` would put an unsigned object where others rely on a signed one.
    pub(super) fn would_unsign(&self, name: &str) -> bool {
        !self.trust.signs()
            && read_small(&*self.storage, name).ok().flatten().is_some_and(|old| is_sealed(&old))
    }

    /// With no key to sign with, a signed object stays as it is.
    pub(super) fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        self.check_writable()?;
        if self.would_unsign(name) {
            return Ok(());
        }
        self.storage.put(name, &Payload::Bytes(&self.trust.seal(name, content)))
    }

    pub(super) fn refusal(&self, cause: &str) -> Error {
        Error::Remote { cache: self.to_string(), cause: cause.to_owned() }
    }

    pub(super) fn damaged(&self, name: &str, reason: &str) -> Error {
        Error::Damaged { path: self.storage.address(name), reason: reason.to_owned() }
    }
}

/// Its address, less any secret.
impl fmt::Display for Cache {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.storage.address("").display())
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Cache({self})")
    }
}
