//! Remembers what tools answered, so that an up-to-date build starts none of them.
//!
//! An answer is kept with its witnesses, the files that it depends on, and holds while their
//! content does. Their timestamps only save reading them again.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{from_json, read_json, write_json};
use crate::stamps::Digests;
use crate::{Stamp, digest_bytes};

/// Where other machines leave their answers.
pub trait SharedFacts: std::fmt::Debug + Sync {
    /// Each trusted copy of the file `name`.
    fn versions<'a>(&'a self, name: &'a str) -> Box<dyn Iterator<Item = Vec<u8>> + 'a>;
}

/// A folder of remembered answers.
#[derive(Debug)]
pub struct Memo<'a> {
    folder: PathBuf,
    digests: &'a Digests,
    cache: Option<&'a dyn SharedFacts>,
    shareable: Mutex<BTreeSet<String>>,
    of_this_run: Mutex<BTreeMap<String, Box<dyn Any + Send>>>,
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
    fn of(path: &Path, digests: &Digests) -> Self {
        let Ok(metadata) = path.metadata() else {
            return Self { stamp: String::new(), digest: String::new() };
        };
        let is_settled = Stamp::of(&metadata).is_settled_at(SystemTime::now());
        Self {
            stamp: if is_settled { stamp(&metadata) } else { "too new to tell".to_owned() },
            digest: digests.of(path, &metadata).unwrap_or_default(),
        }
    }
}

fn stamp(metadata: &std::fs::Metadata) -> String {
    hex::encode(Stamp::of(metadata).to_bytes().as_flattened())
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
    fn recheck(&mut self, digests: &Digests) -> Option<bool> {
        let mut restamped = false;
        for (path, witness) in &mut self.witnesses {
            if path.metadata().as_ref().map(stamp).unwrap_or_default() != witness.stamp {
                let now = Witness::of(path, digests);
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

impl<'a> Memo<'a> {
    pub(crate) fn new(folder: PathBuf, digests: &'a Digests) -> Self {
        Self {
            folder,
            digests,
            cache: None,
            shareable: Mutex::default(),
            of_this_run: Mutex::default(),
        }
    }

    /// Also accepts answers that another machine left in `cache`, where the files here are the same.
    pub fn backed_by(self, cache: &'a dyn SharedFacts) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The digest of a file, which is read again only after a change.
    pub fn digest(&self, path: &Path) -> crate::Result<String> {
        self.digests.of(path, &crate::At::at(path.metadata(), "read", path)?)
    }

    /// Keeps the digests for later runs.
    pub fn save_digests(&self) {
        self.digests.save();
    }

    /// Like [`Memo::recall`], for an answer that tells of no project, and may go into a cache.
    pub fn recall_shareable<T: Serialize + DeserializeOwned, E>(
        &self,
        question: &str,
        ask: impl FnOnce() -> Result<(T, Vec<PathBuf>), E>,
    ) -> Result<(T, String), E> {
        let answer = self.recall(question, ask)?;
        self.shareable.lock().unwrap_or_else(PoisonError::into_inner).insert(name_of(question));
        Ok(answer)
    }

    /// Asks a question whose answer may change at any time, once for each run.
    pub fn once<T: Clone + Send + 'static>(&self, question: &str, ask: impl FnOnce() -> T) -> T {
        let answers = || self.of_this_run.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(question).and_then(|answer| answer.downcast_ref().cloned());
        known.unwrap_or_else(|| {
            let answer = ask();
            answers().insert(question.to_owned(), Box::new(answer.clone()));
            answer
        })
    }

    /// Keeps `answer`. If there is none to be had now, gives the last one that was kept.
    pub fn or_latest<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        answer: Option<T>,
    ) -> Option<T> {
        let path = self.folder.join(name_of(question));
        let entry = match answer {
            Some(answer) => Entry { answer, witnesses: BTreeMap::new() },
            None => return Some(read_json::<Entry<T>>(&path).ok()??.answer),
        };
        let _ = write_json(&path, &entry);
        Some(entry.answer)
    }

    /// The names of the shareable answers that were used so far.
    pub fn shareable(&self) -> Vec<String> {
        self.shareable.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// The answer to `question` and the fingerprint of its witnesses. `ask` gives the answer and
    /// names the witnesses, and is called only if no earlier answer still holds.
    pub fn recall<T: Serialize + DeserializeOwned, E>(
        &self,
        question: &str,
        ask: impl FnOnce() -> Result<(T, Vec<PathBuf>), E>,
    ) -> Result<(T, String), E> {
        let name = name_of(question);
        let path = self.folder.join(&name);
        let still_true = |mut entry: Entry<T>| Some((entry.recheck(self.digests)?, entry));
        let shared = || {
            let mut versions = self.cache?.versions(&name);
            let found = versions.find_map(|bytes| still_true(from_json(&bytes, &path).ok()?));
            found.map(|(_, entry)| (true, entry))
        };
        let known = read_json(&path).ok().flatten().and_then(still_true).or_else(shared);
        let (is_new, entry) = match known {
            Some(known) => known,
            None => {
                let (answer, files) = ask()?;
                let witnesses =
                    files.into_iter().map(|file| (file.clone(), Witness::of(&file, self.digests)));
                (true, Entry { answer, witnesses: witnesses.collect() })
            }
        };
        if is_new && entry.witnesses.keys().all(|file| file.to_str().is_some()) {
            // In a store that is read-only or full, the question is asked again next time.
            let _ = write_json(&path, &entry);
            self.digests.save();
        }
        let fingerprint = entry.fingerprint();
        Ok((entry.answer, fingerprint))
    }
}

fn name_of(question: &str) -> String {
    format!("{}.json", &digest_bytes(question)[..32])
}
