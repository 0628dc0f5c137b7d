//! Debian sid's rocBLAS 6.4, unpacked with the C library that it needs, for the tests of `rehearse`.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use gfxforge_build::user_cache;
use xshell::{Shell, cmd};

use crate::checkout;

/// Names the folder that the packages were unpacked into.
pub(crate) const VARIABLE: &str = "DEBIAN_ROCBLAS";

/// The HIP runtime is not among them, as a rehearsal needs none.
const PACKAGES: [&str; 5] = ["librocblas4", "libroctx64-4", "libc6", "libstdc++6", "libgcc-s1"];

/// Downloads them if it must and may. The system's own packages and lists stay as they are.
pub(crate) fn provide(shell: &Shell, install: bool) -> Result<PathBuf> {
    if let Some(named) = env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
        return Ok(named.into());
    }
    let folder = user_cache().unwrap_or_else(checkout::target_dir).join("tools/debian-rocblas");
    if folder.exists() {
        return Ok(folder);
    }
    if !install {
        bail!(
            "not installed: Debian sid's rocBLAS\n\
             add --install-deps to download it (290 MB, and 4 GB unpacked), or set {VARIABLE} to a folder with the files of {}",
            PACKAGES.join(", ")
        );
    }
    let work = shell.create_dir(folder.with_extension("partial"))?;
    let _inside = shell.push_dir(&work);
    shell.create_dir("lists/partial")?;
    let mirrors =
        cmd!(shell, "apt-get indextargets --no-release-info --format $(REPO_URI)").read()?;
    let mirror = mirrors.lines().find(|address| address.ends_with("/debian/"));
    let mirror = mirror.context("apt knows no Debian mirror")?;
    let keys = "/usr/share/keyrings/debian-archive-keyring.gpg";
    shell.write_file("sid.list", format!("deb [signed-by={keys}] {mirror} sid main\n"))?;
    let places = [
        ("Etc::SourceList", "sid.list"),
        ("Etc::SourceParts", "none"),
        ("State::Lists", "lists"),
        ("Cache", "."),
    ];
    let options =
        &places.map(|(name, place)| format!("-oDir::{name}={}", work.join(place).display()));
    cmd!(shell, "apt-get -qq {options...} update").run()?;
    let wanted = PACKAGES.map(|name| format!("{name}/sid"));
    cmd!(shell, "apt-get -qq {options...} download {wanted...}").run()?;
    for package in shell.read_dir(".")? {
        if package.extension().is_some_and(|end| end == "deb") {
            cmd!(shell, "dpkg-deb --extract {package} root").run()?;
        }
    }
    std::fs::rename(work.join("root"), &folder)?;
    shell.remove_path(&work)?;
    Ok(folder)
}
