//! `cargo xtask dist`: the binary tarball, and the source tarball with vendored crates.

mod licenses;
mod manuals;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Message;
use xshell::{Shell, cmd};

use crate::checkout::{self, copy};
use crate::tools::{self, Tool};

const NAME: &str = concat!("gfxforge-", env!("CARGO_PKG_VERSION"));
const TOOLS: &[Tool] = &["git", "tar", "gzip"];

const USE_VENDORED: &str = r#"
[source.crates-io]
replace-with = "vendored"

[source.vendored]
directory = "vendor"
"#;

/// Makes the binary tarball, the source tarball with vendored crates, and their checksums
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to put them in [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The Cargo profile of the binary
    #[arg(long, default_value = "release", value_name = "NAME")]
    profile: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    tools::provide(tools::lacking(TOOLS), false)?;
    let shell = checkout::shell()?;
    let out = std::path::absolute(args.out.unwrap_or_else(|| checkout::target_dir().join("dist")))?;
    shell.create_dir(&out)?;
    let files = checkout::tracked(&shell, &[]).context("dist packs the files that git tracks")?;
    if !cmd!(shell, "git status --porcelain").quiet().read()?.is_empty() {
        eprintln!(
            "warning: there are uncommitted changes; files that git does not track are left out"
        );
    }
    let time = shell
        .var("SOURCE_DATE_EPOCH")
        .or_else(|_| cmd!(shell, "git log -1 --no-show-signature --format=%ct").quiet().read())?;
    let time: u64 = time.parse().context("SOURCE_DATE_EPOCH must be a number of seconds")?;
    let host = cmd!(shell, "rustc --print=host-tuple").quiet().read()?;

    let stage = tempfile::tempdir_in(&out)?;
    let folders = [format!("{NAME}-{host}"), NAME.to_owned()];
    stage_binary(&shell, &args.profile, &files, &stage.path().join(&folders[0]))?;
    stage_source(&shell, &files, &stage.path().join(&folders[1]))?;

    shell.change_dir(stage.path());
    let tarballs = folders.iter().map(|folder| archive(&shell, folder, time));
    let tarballs = tarballs.collect::<Result<Vec<String>>>()?;
    let sums = cmd!(shell, "sha256sum").args(&tarballs).quiet().read()?;
    shell.write_file("SHA256SUMS", sums + "\n")?;
    for name in tarballs.iter().map(String::as_str).chain(["SHA256SUMS"]) {
        std::fs::rename(stage.path().join(name), out.join(name))?;
        println!("{}", out.join(name).display());
    }
    Ok(())
}

/// Laid out as a prefix, so that it can be unpacked over `~/.local` or `/usr/local`.
fn stage_binary(shell: &Shell, profile: &str, files: &[String], prefix: &Path) -> Result<()> {
    let messages = cmd!(shell, "cargo build --locked --package gfxforge --profile {profile} --message-format json-render-diagnostics").read()?;
    let binary = Message::parse_stream(messages.as_bytes()).find_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => artifact.executable,
        _ => None,
    });
    copy(shell, binary.context("Cargo built no program")?, &prefix.join("bin/gfxforge"))?;

    manuals::write(shell, &prefix.join("share"))?;
    let documents = prefix.join("share/doc/gfxforge");
    for file in files {
        if ["README", "CHANGELOG", "LICENSE-", "docs/"].iter().any(|start| file.starts_with(start))
        {
            copy(shell, file, &documents.join(file))?;
        } else if file.starts_with("spack-gfxforge/") {
            copy(shell, file, &prefix.join("share/gfxforge").join(file))?;
        }
    }
    licenses::write(shell, &documents.join("third-party"))
}

fn stage_source(shell: &Shell, files: &[String], folder: &Path) -> Result<()> {
    files.iter().try_for_each(|file| copy(shell, file, &folder.join(file)))?;
    let (vendor, config) = (folder.join("vendor"), folder.join(".cargo/config.toml"));
    cmd!(shell, "cargo vendor --locked --quiet --versioned-dirs {vendor}").run()?;
    Ok(shell.write_file(&config, shell.read_file(&config)? + USE_VENDORED)?)
}

/// Packs `folder` with nothing of this machine in it: no order, owner, umask or time.
fn archive(shell: &Shell, folder: &str, time: u64) -> Result<String> {
    let (tarball, time) = (format!("{folder}.tar.gz"), format!("--mtime=@{time}"));
    cmd!(shell, "tar --create --format=gnu --sort=name --owner=0 --group=0 --numeric-owner --mode=a-s,u=rwX,go=rX {time} --use-compress-program 'gzip --no-name' --file {tarball} {folder}")
        .env_remove("TAR_OPTIONS")
        .env_remove("GZIP")
        .quiet()
        .run()?;
    Ok(tarball)
}
