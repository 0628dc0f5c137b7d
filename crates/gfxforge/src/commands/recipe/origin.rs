//! Where the project for a draft comes from: a folder, an archive or a git repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_archive::is_archive;
use gfxforge_build::{Pinned, detach_from_outer_workspace};
use gfxforge_recipe::{Source, hide_credentials};

use crate::draft::quoted;
use crate::global::Global;

/// The parameters with which hosts of source code choose a file. Any other may be a token.
const PUBLIC_PARAMETERS: [&str; 11] =
    ["at", "dl", "download", "format", "inline", "path", "prefix", "raw", "ref", "ref_type", "sha"];

pub(super) struct Origin {
    /// The top of the source, on this machine.
    pub folder: PathBuf,
    /// How messages name it.
    pub shown: String,
    /// The name of its folder, archive or repository, and then its tags.
    pub labels: Vec<String>,
    pub remark: Option<String>,
    pinned: Option<Pinned>,
}

impl Origin {
    pub(super) fn open(source: &Path, reference: Option<&str>, global: &Global) -> Result<Self> {
        let text = source.to_string_lossy();
        let shown = hide_credentials(&text).into_owned();
        // Git also takes `host:path`.
        let has_host = text.split_once(':').is_some_and(|(host, _)| !host.contains('/'));
        let (address, is_download) = if has_host && !source.exists() {
            (text.to_string(), is_archive(Path::new(without_query(&text))))
        } else {
            let path = source.canonicalize().with_context(|| format!("cannot read {shown}"))?;
            let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
            if path.is_dir() && reference.is_none() && !is_bare_repository {
                let labels = vec![label(&path.to_string_lossy())];
                return Ok(Self { folder: path, shown, labels, remark: None, pinned: None });
            }
            if !path.is_dir() && !is_archive(&path) {
                bail!("{shown} is neither a folder nor an archive; name the project's folder");
            }
            let address =
                if path.is_dir() { path.to_string_lossy().into() } else { file_url(&path) };
            (address, !path.is_dir())
        };
        if is_download && reference.is_some() {
            bail!("--ref is for a git repository, and {shown} is an archive");
        }
        let store = global.open_store()?;
        let pinned = match is_download {
            true => Pinned::archive(&store, &address),
            false => Pinned::git(&store, &address, reference),
        };
        let pinned = pinned.with_context(|| format!("cannot fetch {shown}"))?;
        let named =
            [label(without_query(&address))].into_iter().chain(reference.map(str::to_owned));
        let remark = (without_secrets(&address) != address).then(|| {
            "a login or query was left out of the address, as it may be secret; \
             if the server needs one, give it to git or curl in their own files"
                .into()
        });
        let (folder, labels) =
            (pinned.folder.canonicalize()?, named.chain(pinned.tags.clone()).collect());
        Ok(Self { folder, shown, labels, remark, pinned: Some(pinned) })
    }

    /// Keeps Cargo from taking a fetched project for a part of a workspace around the store.
    pub(super) fn detach(&self, subdir: &Path) -> Result<()> {
        // Through a link, the manifest might be no file of the copy.
        let manifest = self.folder.join(subdir).join("Cargo.toml").canonicalize().ok();
        if let Some(project) =
            manifest.as_deref().and_then(Path::parent).filter(|_| self.is_pinned())
        {
            detach_from_outer_workspace(project, &self.folder)?;
        }
        Ok(())
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.pinned.is_some()
    }

    /// Its keys for a recipe in `recipes`. A local folder is widened to its `workspace`.
    pub(super) fn keys(
        &self,
        recipes: &Path,
        workspace: Option<&Path>,
    ) -> Vec<(&'static str, String)> {
        match self.pinned.as_ref().map(|pinned| &pinned.source) {
            Some(Source::Url { url, sha256 }) => {
                vec![("url", quoted(&without_secrets(url))), ("sha256", quoted(sha256))]
            }
            Some(Source::Git { url, commit, submodules }) => {
                let mut keys =
                    vec![("git", quoted(&without_secrets(url))), ("commit", quoted(commit))];
                keys.extend(submodules.then(|| ("submodules", "true".to_owned())));
                keys
            }
            _ => {
                let path =
                    gfxforge_store::relative_path(recipes, workspace.unwrap_or(&self.folder));
                let path = if path == Path::new("") { ".".into() } else { path.to_string_lossy() };
                vec![("path", quoted(&path))]
            }
        }
    }
}

fn without_query(address: &str) -> &str {
    address.split(['?', '#']).next().unwrap_or_default()
}

/// A recipe is for sharing.
fn without_secrets(address: &str) -> String {
    let address = gfxforge_recipe::hide_logins(address).replace("://***@", "://");
    let Some((place, query)) = address.split_once('?').filter(|_| address.contains("://")) else {
        return address;
    };
    let is_public =
        |pair: &&str| pair.split('=').next().is_some_and(|name| PUBLIC_PARAMETERS.contains(&name));
    let kept: Vec<&str> = query.split('&').filter(is_public).collect();
    if kept.is_empty() { place.to_owned() } else { format!("{place}?{}", kept.join("&")) }
}

/// The last name in an address, less endings such as `.tar.gz`.
fn label(address: &str) -> String {
    let name = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    let stem = if is_archive(Path::new(name)) {
        name.rsplit_once('.').unwrap_or_default().0
    } else {
        name
    };
    stem.trim_end_matches(".tar").trim_end_matches(".git").to_owned()
}

fn file_url(path: &Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| match *byte as char {
        c if c.is_ascii_alphanumeric() || "/-_.".contains(c) => c.to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("file://{}", escaped.collect::<String>())
}
