//! What per-GPU files came to, kept for the next examination that meets the same ones.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gfxforge_target::Target;

use super::kind::{Followed, GpuData};
use crate::checks::device::gpu::Device;
use crate::install::Install;

/// The library, each folder's name with all that packages lay there, and the devices.
type Key = ((String, Option<PathBuf>), Vec<(String, Vec<PathBuf>)>, Vec<Target>);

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
        let folders = folders.map(|path| (layout.name(path), layout.layers(path)));
        let targets = devices.iter().map(|device| device.target).collect();
        let host = data.host().map(|id| install.files[id].entry.path.clone());
        let key = ((data.name().to_owned(), host), folders.collect(), targets);
        if let Some(known) = memo().get(&key) {
            return known.clone();
        }
        let followed = data.follow(install, devices);
        memo().insert(key, followed.clone());
        followed
    }
}
