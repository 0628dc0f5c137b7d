//! Debian's Lmod and Environment Modules, for the tests of `gfxforge modules`.

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use crate::checkout;

/// Unpacks both into the target folder. Installing one would remove the other.
pub(crate) fn provide(shell: &Shell, install: bool) -> Result<()> {
    let folder = checkout::target_dir().join("tools/modules");
    if folder.exists() {
        return Ok(());
    }
    if !install {
        bail!("not unpacked: lmod, environment-modules\nadd --install-deps");
    }
    let draft = shell.create_dir(folder.with_extension("partial"))?;
    let _inside = shell.push_dir(&draft);
    cmd!(shell, "apt-get download -qq lmod environment-modules").run()?;
    for package in shell.read_dir(".")?.iter().filter(|file| file.is_file()) {
        cmd!(shell, "dpkg-deb --extract {package} .").run()?;
    }
    Ok(std::fs::rename(draft, folder)?)
}
