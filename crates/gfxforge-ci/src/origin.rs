//! Where the running gfxforge came from, so that a pipeline can get the same one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::public_address;

const PACKAGE: &str = "crates/gfxforge";

/// A place from which a hosted job can get gfxforge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Origin {
    /// A commit that a server has.
    Git {
        /// The repository, with no login.
        url: String,
        /// The commit's ID.
        commit: String,
    },
    /// This folder of the job's own checkout.
    Checkout(String),
    /// None that is known, as for a release tarball.
    #[default]
    Unknown,
}

impl Origin {
    /// That of `program`, for jobs that start in their own copy of the folder `here`.
    pub fn of(program: &Path, here: &Path) -> Self {
        let origin = match installed_from(program) {
            Some(source) => match source.strip_prefix("git+") {
                Some(pin) => pin.split_once('#').and_then(|(url, commit)| {
                    // Cargo notes the branch or tag as a query.
                    Self::on_server(url.split('?').next()?, commit)
                }),
                None => (source.strip_prefix("path+file://")).and_then(|path| {
                    Self::of_source(&PathBuf::from(path.replace("%20", " ")), here)
                }),
            },
            None => Self::of_source(program, here),
        };
        origin.unwrap_or_default()
    }

    /// `inside` lies in a checkout of gfxforge.
    fn of_source(inside: &Path, here: &Path) -> Option<Self> {
        let top = inside.ancestors().find(|top| top.join(PACKAGE).join("Cargo.toml").exists())?;
        if let Ok(folder) = top.strip_prefix(here) {
            let folder = Path::new(".").join(folder).to_str()?.trim_end_matches('/').to_owned();
            if git(here, &["ls-files", "--", &folder]).is_some() {
                return Some(Self::Checkout(folder));
            }
        }
        // It may lie in some other project's repository, or hold a commit that was never pushed.
        git(top, &["rev-parse", "--show-prefix"]).is_none().then_some(())?;
        git(top, &["for-each-ref", "--contains=HEAD", "refs/remotes/origin"])?;
        let url = git(top, &["config", "remote.origin.url"])?;
        Self::on_server(&url, &git(top, &["rev-parse", "HEAD"])?)
    }

    fn on_server(url: &str, commit: &str) -> Option<Self> {
        let mut url = public_address(url).filter(|url| !url.ends_with("***"))?;
        // A runner has no SSH key, and forges serve the same path over HTTPS.
        if let Some((server, path)) = url.strip_prefix("ssh://").and_then(|it| it.split_once('/')) {
            url = format!("https://{}/{path}", server.split(':').next()?);
        }
        let is_id = commit.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_id.then(|| Self::Git { url, commit: commit.to_owned() })
    }
}

/// The source that `cargo install` noted beside the program's `bin` folder.
fn installed_from(program: &Path) -> Option<String> {
    let notes = fs::read_to_string(program.parent()?.with_file_name(".crates.toml")).ok()?;
    let package = notes.lines().find_map(|line| line.strip_prefix("\"gfxforge "))?;
    Some(package.split_once('(')?.1.split_once(")\"")?.0.to_owned())
}

/// What git says, unless it fails or says nothing.
fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let done = Command::new("git").current_dir(folder).args(arguments).output().ok()?;
    let said = String::from_utf8(done.stdout).ok()?.trim().to_owned();
    (done.status.success() && !said.is_empty()).then_some(said)
}
