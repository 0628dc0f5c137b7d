//! Spack's environments, install trees and build caches, read from their JSON with no Spack.

mod cache;
mod graph;
mod json;
mod lock;
mod node;
mod roots;
mod tree;

use std::path::{Path, PathBuf};

use gfxforge_archive::Scratch;

use crate::member::Member;
use crate::request::{Error, Progress, Request};

pub(crate) enum Source {
    Lock(PathBuf),
    Tree(PathBuf),
    Cache(PathBuf),
}

impl Source {
    /// `None` if the path is nothing of Spack's.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let has = |name: &str| path.join(name).exists();
        if path.is_file() {
            let is_lock = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("lock"));
            let is_manifest = path.ends_with("spack.yaml");
            (is_lock || is_manifest).then(|| {
                Self::Lock(if is_lock { path.into() } else { path.with_extension("lock") })
            })
        } else if has("spack.lock") || has("spack.yaml") {
            Some(Self::Lock(path.join("spack.lock")))
        } else if let Some(tree) = tree::find(path) {
            Some(Self::Tree(tree))
        } else {
            (has("blobs/sha256") && !has("oci-layout") || has("v3/manifests") || has("build_cache"))
                .then(|| Self::Cache(path.into()))
        }
    }

    pub(crate) fn read(
        &self,
        request: &Request,
        progress: Progress<'_>,
    ) -> Result<(Vec<Member>, Option<Scratch>), Error> {
        let (graph, scratch, path) = match self {
            Self::Lock(file) => (lock::read(file, request)?, None, file),
            Self::Tree(top) => {
                let mut graph = tree::read(top).map_err(|cause| Error::at(top, cause))?;
                tree::add_all(&request.spack_roots, &mut graph)?;
                (graph, None, top)
            }
            Self::Cache(top) => {
                let scratch = Scratch::new().map_err(|cause| Error::at(top, cause))?;
                (cache::read(top, scratch.path(), progress)?, Some(scratch), top)
            }
        };
        if graph.roots.is_empty() {
            return Err(Error::at(path, "it has no root; install or push a package first"));
        }
        Ok((roots::members(&graph, &request.targets), scratch))
    }
}
