//! Remembers what tools answered, so that an up-to-date build starts none of them.
//!
//! An answer is kept with its witnesses, the files that it depends on, and holds while their
//! content does. Their timestamps only save reading them again.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{from_json, read_json, write_json};
use crate::{Cache, digest_bytes, digest_file};

/// A folder of remembered answers.
#[derive(Debug)]
pub struct Memo<'cache> {
    pub(crate) folder: PathBuf,
    cache: Option<&'cache Cache>,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    answer: T,
    witnesses: BTreeMap<PathBuf, Witness>,
}

#[derive(Serialize, Deserialize)]
struct Witness {
    stamp: String,
    /// Empty for a file that must stay absent.
    digest: String,
}

impl Witness {
    fn of(path: &Path) -> Self {
        Self { stamp: stamp(path), digest: digest_file(path).unwrap_or_default() }
    }
}

/// The change time is part of it because a program can set the other times back.
fn stamp(path: &Path) -> String {
    let describe =
        |m: std::fs::Metadata| format!("{} {} {}.{}", m.ino(), m.len(), m.ctime(), m.ctime_nsec());
    path.metadata().map(describe).unwrap_or_default()
}

impl<T> Entry<T> {
    /// One digest of the witnesses' content, wherever they lie.
    fn fingerprint(&self) -> String {
        let mut digests: Vec<&str> = self.witnesses.values().map(|w| w.digest.as_str()).collect();
        digests.retain(|digest| !digest.is_empty());
        digests.sort_unstable();
        digests.dedup();
        digest_bytes(digests.concat())
    }

    /// None if a witness changed; else whether any has a new stamp.
    fn recheck(&mut self) -> Option<bool> {
        let mut restamped = false;
        for (path, witness) in &mut self.witnesses {
            if stamp(path) != witness.stamp {
                let now = Witness::of(path);
                if now.digest != witness.digest {
                    return None;
                }
                *witness = now;
                restamped = true;
            }
        }
        Some(restamped)
    }
}

impl Memo<'_> {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, cache: None }
    }

    /// Also accepts answers that another machine left in `cache`, where the files here are the same.
    pub fn backed_by(self, cache: Option<&Cache>) -> Memo<'_> {
        Memo { folder: self.folder, cache }
    }

    /// The answer to `question` and the fingerprint of its witnesses. `ask` gives the answer and
    /// names the witnesses, and is called only if no earlier answer still holds.
    pub fn recall<T: Serialize + DeserializeOwned, E>(
        &self,
        question: &str,
        ask: impl FnOnce() -> Result<(T, Vec<PathBuf>), E>,
    ) -> Result<(T, String), E> {
        let name = format!("{}.json", &digest_bytes(question)[..32]);
        let path = self.folder.join(&name);
        let still_true = |mut entry: Entry<T>| Some((entry.recheck()?, entry));
        let shared = || {
            let bytes = self.cache?.fact(&name)?;
            still_true(from_json(&bytes, &path).ok()?).map(|(_, entry)| (true, entry))
        };
        let known = read_json(&path).ok().flatten().and_then(still_true).or_else(shared);
        let (is_new, entry) = match known {
            Some(known) => known,
            None => {
                let (answer, files) = ask()?;
                let witnesses = files.into_iter().map(|file| (file.clone(), Witness::of(&file)));
                (true, Entry { answer, witnesses: witnesses.collect() })
            }
        };
        if is_new && entry.witnesses.keys().all(|file| file.to_str().is_some()) {
            // In a store that is read-only or full, the question is asked again next time.
            let _ = write_json(&path, &entry);
        }
        let fingerprint = entry.fingerprint();
        Ok((entry.answer, fingerprint))
    }
}
