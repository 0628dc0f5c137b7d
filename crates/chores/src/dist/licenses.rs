//! The licences of all that is linked into the binary.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::checkout;

const FILE_STEMS: [&str; 6] = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"];

const HEADING: &str = "# Third-party code

The binary holds these crates, unchanged. Each one's source is on crates.io and in the source
tarball, and its licence texts are in the folder of its name. `rust/` covers the standard library.

| Crate | Licence | Repository |
|---|---|---|
";

/// Fills `folder` with an index, and the texts that each crate ships.
pub(super) fn write(shell: &Shell, folder: &Path) -> Result<()> {
    let metadata = MetadataCommand::new().current_dir(checkout::top()).exec()?;
    let mut index = HEADING.to_owned();
    for package in linked(shell, &metadata)? {
        let name = format!("{}-{}", package.name, package.version);
        let license = package.license.as_ref().with_context(|| format!("{name} has no licence"))?;
        let repository = package.repository.as_deref().unwrap_or_default();
        index += &format!("| {name} | {license} | {repository} |\n");

        let source = package.manifest_path.as_std_path().with_file_name("");
        let texts = copy_texts(shell, &source, license, &folder.join(&name))?;
        if texts == 0 && license == "MIT" {
            let text =
                mit_text(shell, &source).with_context(|| format!("{name} ships no text of MIT"))?;
            shell.write_file(folder.join(name).join("LICENSE-MIT"), text)?;
        } else if texts == 0 {
            // Its terms for this one are the same words as ours.
            let offers_apache = license.split([' ', '/']).any(|word| word == "Apache-2.0");
            ensure!(offers_apache && !license.contains("AND"), "{name} ships no text of {license}");
            checkout::copy(shell, "LICENSE-APACHE", &folder.join(name).join("LICENSE-APACHE"))?;
        }
    }
    let sysroot = cmd!(shell, "rustc --print=sysroot").quiet().read()?;
    let notices = Path::new(&sysroot).join("share/doc/rust/COPYRIGHT-library.html");
    checkout::copy(shell, notices, &folder.join("rust/COPYRIGHT-library.html"))
        .context("the standard library's notices are missing; use a toolchain from rustup")?;
    Ok(shell.write_file(folder.join("README.md"), index)?)
}

/// The licence's terms, under the copyright notice that heads a crate's source.
fn mit_text(shell: &Shell, source: &Path) -> Result<String> {
    let (code, ours) =
        (shell.read_file(source.join("src/lib.rs"))?, shell.read_file("LICENSE-MIT")?);
    let notice = |text: &str| {
        let mut lines = text.lines().map(|line| line.trim_start_matches(['/', ' ']));
        lines
            .find(|line| line.starts_with("Copyright"))
            .map(str::to_owned)
            .context("no copyright notice")
    };
    Ok(ours.replace(&notice(&ours)?, &notice(&code)?))
}

/// `cargo metadata` resolves features for the whole workspace, so it alone would list too many.
fn linked<'a>(shell: &Shell, metadata: &'a Metadata) -> Result<Vec<&'a Package>> {
    let tree = cmd!(shell, "cargo tree --locked --package gfxforge --edges normal,no-proc-macro --prefix none --color never").quiet().read()?;
    let names: BTreeSet<Vec<&str>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let is_linked = |package: &&Package| {
        package.source.is_some()
            && names.contains(&vec![package.name.as_str(), &format!("v{}", package.version)])
    };
    Ok(metadata.packages.iter().filter(is_linked).collect())
}

/// Copies the texts at any depth, as a crate may carry a C library with terms of its own.
fn copy_texts(shell: &Shell, source: &Path, license: &str, to: &Path) -> Result<usize> {
    // Some crates name the file after the licence, as in `MPL-2.0.txt`.
    let own_names: Vec<_> = license.split(' ').map(|word| format!("{word}.txt")).collect();
    let mut count = 0;
    for entry in WalkDir::new(source) {
        let entry = entry?;
        let relative = entry.path().strip_prefix(source)?;
        let is_named = |part: &std::ffi::OsStr| {
            FILE_STEMS.iter().any(|stem| part.to_string_lossy().to_uppercase().starts_with(stem))
                || own_names.iter().any(|name| part == name.as_str())
        };
        if entry.file_type().is_file() && relative.iter().any(is_named) {
            checkout::copy(shell, entry.path(), &to.join(relative))?;
            count += 1;
        }
    }
    Ok(count)
}
