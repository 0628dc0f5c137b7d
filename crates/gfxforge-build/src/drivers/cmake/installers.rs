//! Tells from CMake's file API whether installing does more than copy the build's own files.
//!
//! CMake makes some twenty system calls with a path for each file that it installs. Watching those
//! takes several times as long as the copying, and learns nothing if all lie in the private folder.

use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_store::write_atomically;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;

const API: &str = ".cmake/api/v1";
const SCRIPT: &str = "cmake_install.cmake";

#[derive(Deserialize)]
struct Model {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    directories: Vec<Directory>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Directory {
    build: PathBuf,
    /// CMake has this from 3.21.
    json_file: String,
}

#[derive(Deserialize)]
struct Rules {
    installers: Vec<Installer>,
}

/// A rule that runs a project's own code has none of these but `type`, and so is not read.
#[derive(Deserialize)]
struct Installer {
    r#type: String,
    destination: String,
    paths: Vec<Copied>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Copied {
    AsItIs(String),
    Renamed { from: String, to: String },
}

/// Has CMake describe the project when it configures `build`.
pub(super) fn ask_in(build: &Path) -> Result<()> {
    Ok(write_atomically(&build.join(API).join("query/codemodel-v2"), std::io::empty())?)
}

/// Whether each rule of the project in `source` is known to copy from `private`, and under `DESTDIR`.
pub(super) fn only_copy(source: &Path, build: &Path, private: &Path) -> bool {
    let replies = build.join(API).join("reply");
    let is_plain = |directory: &Directory| {
        let rules = read::<Rules>(&replies.join(&directory.json_file));
        let copies = |installer: &Installer| installer.only_copies(source, build, private);
        rules.is_some_and(|rules| rules.installers.iter().all(copies))
            && includes_nothing(&build.join(&directory.build).join(SCRIPT))
    };
    let mut files = fs::read_dir(&replies).into_iter().flatten().flatten();
    let model = files.find(|file| file.file_name().as_encoded_bytes().starts_with(b"codemodel-"));
    model.and_then(|file| read::<Model>(&file.path())).is_some_and(|model| {
        model.configurations.iter().flat_map(|each| &each.directories).all(is_plain)
    })
}

impl Installer {
    fn only_copies(&self, source: &Path, build: &Path, private: &Path) -> bool {
        let start = match self.r#type.as_str() {
            "directory" | "file" | "fileSet" => source,
            "export" | "target" => build,
            _ => return false,
        };
        // The install script expands variables in a destination.
        let stays = |place: &str| !place.contains(['$', '"']) && !place.contains("..");
        let is_own = |path: &str| {
            start.join(path).canonicalize().is_ok_and(|real| real.starts_with(private))
        };
        stays(&self.destination)
            && self.paths.iter().all(|copied| match copied {
                Copied::AsItIs(path) => is_own(path),
                Copied::Renamed { from, to } => is_own(from) && stays(to),
            })
    }
}

/// The API leaves out a target's `PRE_INSTALL_SCRIPT` and `POST_INSTALL_SCRIPT`.
fn includes_nothing(script: &Path) -> bool {
    let of_subfolder = format!("/{SCRIPT}\")");
    fs::read_to_string(script).is_ok_and(|text| {
        let mut includes = text.lines().filter(|line| line.trim_start().starts_with("include("));
        includes.all(|line| line.ends_with(&of_subfolder))
    })
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
