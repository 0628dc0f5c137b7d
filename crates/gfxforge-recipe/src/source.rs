//! Versions, and where their sources come from.

use std::path::PathBuf;

use gfxforge_spec::Version;

use crate::reader::{Item, Table, read_name};
use crate::{Place, Result};

const SOURCE_KEYS: [&str; 7] = ["path", "include", "url", "sha256", "git", "commit", "submodules"];

/// Where files come from. Whatever is fetched is pinned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A local folder.
    Path {
        /// The folder.
        path: PathBuf,
        /// The only parts of it to key and copy; empty for all of it.
        include: Vec<PathBuf>,
    },
    /// A download.
    Url {
        /// Its address.
        url: String,
        /// Its checksum, in lower-case hex.
        sha256: String,
    },
    /// A commit of a git repository.
    Git {
        /// The repository.
        url: String,
        /// The full commit ID, in lower-case hex.
        commit: String,
        /// Whether to check out submodules too.
        submodules: bool,
    },
}

/// A `[[version]]`.
#[derive(Clone, Debug)]
pub struct Release {
    /// The version.
    pub number: Version,
    /// Its source; `None` only in a recipe that builds nothing.
    pub source: Option<Source>,
    /// Where the project is inside the source.
    pub subdir: Option<PathBuf>,
    /// Whether it is chosen before newer versions.
    pub preferred: bool,
    /// Whether it is chosen only when no other will do.
    pub deprecated: bool,
    /// Where its number is written.
    pub place: Place,
}

/// A `[[resource]]`: an extra pinned source.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its name in `{resource.NAME}`.
    pub name: String,
    /// Where it comes from.
    pub source: Source,
    /// Where it goes inside the main source.
    pub destination: Option<PathBuf>,
    /// The name under which CMake's FetchContent asks for it.
    pub fetch_content: Option<String>,
    /// Where its name is written.
    pub place: Place,
}

/// A `[[patch]]`.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The patch file.
    pub file: PathBuf,
    /// How many leading folders to drop from its paths.
    pub strip: u32,
    /// Where its file is named.
    pub place: Place,
}

fn hex_digits(item: Item<'_>, lengths: &[usize], help: &str) -> Result<String> {
    let text = item.text()?.trim();
    if lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(text.to_ascii_lowercase());
    }
    Err(item.error(format!("`{}` must be {} hex digits", item.key(), lengths[0])).hint(help))
}

impl Source {
    fn read(table: &Table<'_>) -> Result<Option<Self>> {
        let item = table.one_of(&["path", "url", "git"])?;
        let owned =
            [("path", &["include"][..]), ("url", &["sha256"]), ("git", &["commit", "submodules"])];
        for (owner, keys) in owned {
            if item.is_none_or(|item| item.key() != owner) {
                table.forbid(keys, &format!("`{owner}`"))?;
            }
        }
        let Some(item) = item else { return Ok(None) };
        let text = item.text()?;
        Ok(Some(match item.key() {
            "path" => Self::Path {
                path: item.disk_path()?,
                include: table.list("include", Item::inner_path)?,
            },
            _ if text.starts_with('-') => {
                return Err(item.error("an address cannot start with `-`"));
            }
            "url" if !text.contains("://") => {
                let error =
                    item.error("a `url` starts with a scheme, such as `https://` or `file://`");
                return Err(error.hint("for a local folder use `path`"));
            }
            "url" => {
                let sha256 =
                    hex_digits(table.require("sha256")?, &[64], "`sha256sum FILE` prints it")?;
                Self::Url { url: text.to_owned(), sha256 }
            }
            _ => {
                let help = "a branch or tag can move; `git rev-parse NAME` prints its commit";
                let is_local = !text.contains(':');
                Self::Git {
                    url: if is_local {
                        item.disk_path()?.display().to_string()
                    } else {
                        text.to_owned()
                    },
                    commit: hex_digits(table.require("commit")?, &[40, 64], help)?,
                    submodules: table.flag("submodules")?,
                }
            }
        }))
    }
}

pub(crate) fn read_version(item: Item<'_>) -> Result<Version> {
    item.word()?.parse().map_err(|error| item.error(error))
}

impl Release {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let own = ["number", "subdir", "preferred", "deprecated"];
        let table = item.table(&[&own[..], &SOURCE_KEYS].concat())?;
        let number = table.require("number")?;
        Ok(Self {
            number: read_version(number)?,
            source: Source::read(&table)?,
            subdir: table.optional("subdir", Item::inner_path)?,
            preferred: table.flag("preferred")?,
            deprecated: table.flag("deprecated")?,
            place: number.place(),
        })
    }
}

impl Resource {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let own = ["name", "when", "destination", "fetch_content"];
        let table = item.table(&[&own[..], &SOURCE_KEYS].concat())?;
        let name = table.require("name")?;
        let missing = || item.error("a resource needs a `path`, a `url` or a `git` repository");
        Ok(Self {
            name: read_name(name)?,
            source: Source::read(&table)?.ok_or_else(missing)?,
            destination: table.optional("destination", Item::inner_path)?,
            fetch_content: table.optional("fetch_content", Item::string)?,
            place: name.place(),
        })
    }
}

impl Patch {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["file", "when", "strip"])?;
        let file = table.require("file")?;
        Ok(Self {
            file: file.disk_path()?,
            strip: table.optional("strip", Item::number)?.unwrap_or(1),
            place: file.place(),
        })
    }
}
