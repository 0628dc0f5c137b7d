//! Fetches a source that no recipe pins yet.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Source, hide_credentials};
use gfxforge_store::{At, Store, remove_tree};
use tempfile::TempDir;

use super::Fetcher;
use crate::error::refuse;
use crate::process::{Log, ask};
use crate::system::program;
use crate::{Result, Supervisor};

/// A source as it is now. It is also in the download cache, so a build need not fetch it again.
#[derive(Debug)]
pub struct Pinned {
    /// What a recipe would say of it.
    pub source: Source,
    /// The tags that its commit has.
    pub tags: Vec<String>,
    /// A copy of its files, which lasts as long as this value.
    pub folder: PathBuf,
    _scratch: TempDir,
}

impl Pinned {
    /// Downloads and unpacks an archive.
    pub fn archive(store: &Store, url: &str) -> Result<Self> {
        Self::fetch(store, Vec::new(), |fetcher, into| {
            let partial = fetcher.scratch.join("download");
            let sha256 = fetcher.curl(url, &partial)?;
            let kept = store.downloads().join(&sha256);
            fs::rename(&partial, &kept).at("write", &kept)?;
            fetcher.url(url, &sha256, into)?;
            Ok(Source::Url { url: url.to_owned(), sha256 })
        })
    }

    /// Checks out a branch, a tag or a full commit ID; by default, the repository's own choice.
    pub fn git(store: &Store, url: &str, reference: Option<&str>) -> Result<Self> {
        let mut git = Command::new(program("git")?);
        let listing = ask(git.env("GIT_TERMINAL_PROMPT", "0").args(["ls-remote", "--", url]))?;
        let listed: Vec<(&str, &str)> =
            listing.lines().filter_map(|l| l.split_once('\t')).collect();
        let wanted = reference.unwrap_or("HEAD");
        // An annotated tag is listed twice, and with `^{}` stands for its commit.
        let tag = format!("refs/tags/{wanted}");
        let names = [format!("{tag}^{{}}"), tag, format!("refs/heads/{wanted}"), wanted.to_owned()];
        let named = names.iter().find_map(|name| listed.iter().find(|(_, each)| each == name));
        let is_id =
            [40, 64].contains(&wanted.len()) && wanted.bytes().all(|c| c.is_ascii_hexdigit());
        let Some(commit) = named.map(|(id, _)| *id).or(is_id.then_some(wanted)) else {
            refuse!(
                "{} has no `{wanted}`; give --ref a branch, a tag or a full commit ID",
                hide_credentials(url)
            );
        };
        let commit = commit.to_ascii_lowercase();
        let own = listed.iter().filter(|(id, _)| *id == commit);
        let tags =
            own.filter_map(|(_, name)| name.trim_end_matches("^{}").strip_prefix("refs/tags/"));
        Self::fetch(store, tags.map(str::to_owned).collect(), |fetcher, into| {
            fetcher.git(url, &commit, false, into)?;
            let submodules = into.join(".gitmodules").metadata().is_ok_and(|file| file.len() > 0);
            if submodules {
                remove_tree(into)?;
                fetcher.git(url, &commit, true, into)?;
            }
            Ok(Source::Git { url: url.to_owned(), commit, submodules })
        })
    }

    fn fetch(
        store: &Store,
        tags: Vec<String>,
        work: impl FnOnce(&Fetcher<'_>, &Path) -> Result<Source>,
    ) -> Result<Self> {
        let downloads = store.downloads();
        fs::create_dir_all(&downloads).at("create", &downloads)?;
        let scratch = tempfile::tempdir_in(&downloads).at("write to", &downloads)?;
        let (supervisor, folder) = (Supervisor::default(), scratch.path().join("source"));
        let log = Log::create(scratch.path().join("log"), &supervisor)?;
        let fetcher = Fetcher { store, log: &log, offline: false, scratch: scratch.path() };
        let source = work(&fetcher, &folder);
        supervisor.sweep();
        Ok(Self { source: source?, tags, folder, _scratch: scratch })
    }
}
