//! Pinned sources from elsewhere, kept in the store's download cache.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::hide_logins;
use gfxforge_store::{At, Store, digest_bytes, digest_file, remove_tree, write_atomically};
use walkdir::WalkDir;

use super::tree::copy_all;
use crate::error::refuse;
use crate::process::Log;
use crate::system::program;
use crate::{Error, Result};

pub(crate) struct Fetcher<'a> {
    pub store: &'a Store,
    pub log: &'a Log<'a>,
    pub offline: bool,
    /// A private folder.
    pub scratch: &'a Path,
}

/// What a download that is no archive is called.
pub(super) fn file_name(url: &str) -> &Path {
    let name = url.split(['?', '#']).next().and_then(|path| Path::new(path).file_name());
    Path::new(name.unwrap_or("download".as_ref()))
}

impl Fetcher<'_> {
    /// Unpacks the archive at `url` into `into`, less its one top folder if it has only that.
    /// A file that is no archive is put there as it is.
    pub(crate) fn url(&self, url: &str, sha256: &str, into: &Path) -> Result<()> {
        let file = self.download(url, &sha256.to_ascii_lowercase())?;
        let shown = hide_logins(url);
        let name = file_name(&shown);
        let unpacked = self.scratch.join("unpacked");
        match gfxforge_archive::unpack(&file, &unpacked) {
            Ok(()) => {
                let tops: Vec<_> =
                    fs::read_dir(&unpacked).at("list", &unpacked)?.flatten().collect();
                match tops.as_slice() {
                    [top] if top.file_type().is_ok_and(|kind| kind.is_dir()) => {
                        copy_all(&top.path(), into)?
                    }
                    _ => copy_all(&unpacked, into)?,
                }
            }
            Err(_) if name.extension().is_some() && !gfxforge_archive::is_archive(name) => {
                copy_all(&file, &into.join(name))?;
            }
            Err(error) => refuse!("cannot unpack {url}: {error}"),
        }
        Ok(remove_tree(&unpacked)?)
    }

    fn download(&self, url: &str, sha256: &str) -> Result<PathBuf> {
        let file = self.store.downloads().join(sha256);
        let _lock = self.store.lock_named(&format!("download.{sha256}"), || ())?;
        if digest_file(&file).is_ok_and(|digest| digest == sha256) {
            return Ok(file);
        }
        self.require_network(url)?;
        let folder = self.partial()?;
        let partial = folder.path().join("download");
        let digest = self.curl(url, &partial)?;
        if digest != sha256 {
            refuse!(
                "checksum mismatch: {url} has sha256 {digest}, and the recipe says {sha256}; \
                 change the recipe only if you trust the new file"
            );
        }
        fs::rename(&partial, &file).at("write", &file)?;
        Ok(file)
    }

    /// Downloads `url` as `file`, and gives its checksum.
    pub(super) fn curl(&self, url: &str, file: &Path) -> Result<String> {
        let mut curl = Command::new(program("curl")?);
        curl.args(["--fail", "--silent", "--show-error", "--location", "--globoff"]);
        // A server that stalls would otherwise be waited for without end.
        curl.args(["--retry", "2", "--connect-timeout", "60", "--speed-time", "120"]);
        self.log.run(curl.arg("--output").arg(file).args(["--url", url]))?;
        Ok(digest_file(file)?)
    }

    /// Copies the files of one commit into `into`.
    pub(crate) fn git(&self, url: &str, commit: &str, submodules: bool, into: &Path) -> Result<()> {
        let name = format!("git.{}", &digest_bytes(format!("{commit} {submodules}"))[..32]);
        let kept = self.store.downloads().join(&name);
        let _lock = self.store.lock_named(&name, || ())?;
        let noted = kept.with_added_extension("sha256");
        let is_whole = match fs::read_to_string(&noted) {
            Ok(digest) => digest_tree(&kept).is_ok_and(|now| now == digest),
            // Release 0.1 noted no digest, and offline there is no other copy to be had.
            Err(_) => self.offline && kept.exists(),
        };
        if !is_whole {
            self.require_network(url)?;
            let folder = self.partial()?;
            let clone = folder.path().join("clone");
            self.check_out(url, commit, submodules, &clone)?;
            remove_tree(&kept)?;
            write_atomically(&noted, digest_tree(&clone)?.as_bytes())?;
            fs::rename(&clone, &kept).at("write", &kept)?;
        }
        copy_all(&kept, into)
    }

    fn check_out(&self, url: &str, commit: &str, submodules: bool, clone: &Path) -> Result<()> {
        fs::create_dir_all(clone).at("create", clone)?;
        let program = program("git")?;
        // Git lets submodules reach local files only if told to. One that is local itself may.
        let is_local = url.starts_with("file://") || Path::new(url).is_absolute();
        let git = |words: &[&str]| {
            let mut command = Command::new(&program);
            command.current_dir(clone).env("GIT_TERMINAL_PROMPT", "0");
            // A hook that runs gfxforge has these set for another repository.
            command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
            command.args(["-c", "core.autocrlf=false", "-c", "advice.detachedHead=false"]);
            if is_local {
                command.args(["-c", "protocol.file.allow=always"]);
            }
            self.log.run(command.args(words))
        };
        git(&["init", "--quiet"])?;
        git(&["remote", "add", "--", "origin", url])?;
        // Not every server hands out a commit by its ID.
        git(&["fetch", "--quiet", "--depth=1", "--", "origin", commit])
            .or_else(|_| git(&["fetch", "--quiet", "--tags", "origin"]))?;
        git(&["checkout", "--quiet", "--detach", &format!("{commit}^{{commit}}")]).map_err(
            |error| match error {
                Error::Command { .. } => Error::Refused(format!("{url} has no commit {commit}")),
                other => other,
            },
        )?;
        if submodules {
            git(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
        }
        let entries = WalkDir::new(clone).min_depth(2).into_iter().flatten();
        let pointers: Vec<_> = entries.filter(|entry| entry.file_name() == ".git").collect();
        for pointer in pointers {
            fs::remove_file(pointer.path()).at("remove", pointer.path())?;
        }
        Ok(remove_tree(&clone.join(".git"))?)
    }

    fn require_network(&self, url: &str) -> Result<()> {
        if self.offline {
            refuse!(
                "{url} is not in the download cache, or was changed there; run once without --offline"
            );
        }
        Ok(())
    }

    /// Where a download goes until it is whole, on the store's file system.
    fn partial(&self) -> Result<tempfile::TempDir> {
        let downloads = self.store.downloads();
        fs::create_dir_all(&downloads).at("create", &downloads)?;
        Ok(tempfile::tempdir_in(&downloads).at("write to", &downloads)?)
    }
}

fn digest_tree(folder: &Path) -> Result<String> {
    let mut text = String::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry.at("list", folder)?.into_path();
        let content = match fs::read_link(&path) {
            Ok(target) => format!("{target:?}"),
            Err(_) if path.is_dir() => String::new(),
            Err(_) => format!(
                "{} {}",
                digest_file(&path)?,
                path.metadata().at("read", &path)?.mode() & 0o100
            ),
        };
        text += &format!("{:?} {content}\n", path.strip_prefix(folder).unwrap_or(&path));
    }
    Ok(digest_bytes(text))
}
