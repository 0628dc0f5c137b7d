//! What per-GPU files came to, kept for the next examination that meets the same ones.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gfxforge_target::Target;

use super::kind::{Followed, GpuData};
use crate::checks::device::gpu::Device;
use crate::install::Install;

/// The row's name, each folder with its name and listing, and the devices.
type Key = (String, Vec<(PathBuf, String, BTreeSet<String>)>, Vec<Target>);

/// The default one keeps nothing.
#[derive(Default)]
pub(crate) struct Memo(Option<Mutex<HashMap<Key, Vec<Followed>>>>);

impl Memo {
    pub(crate) fn that_keeps() -> Self {
        Self(Some(Mutex::default()))
    }

    pub(crate) fn follow(
        &self,
        data: &dyn GpuData,
        install: &Install,
        devices: &[Device],
    ) -> Vec<Followed> {
        let Some(memo) = &self.0 else { return data.follow(install, devices) };
        let memo = || memo.lock().unwrap_or_else(PoisonError::into_inner);
        let layout = &install.layout;
        let folders = data.folders().into_iter();
        let folders = folders.map(|path| (path.to_owned(), layout.name(path), layout.list(path)));
        let targets = devices.iter().map(|device| device.target).collect();
        let key = (data.name().to_owned(), folders.collect(), targets);
        if let Some(known) = memo().get(&key) {
            return known.clone();
        }
        let followed = data.follow(install, devices);
        memo().insert(key, followed.clone());
        followed
    }
}
