//! The links to libraries that a `.deb` or `.rpm` has `update-alternatives` make. Its script is
//! read, and never run.

use std::path::Path;

use crate::Error;
use crate::folder::Folder;

/// Where the link that chooses among the alternatives lies.
pub const ALTERNATIVES: &str = "etc/alternatives";

/// Makes each link to a library that the package has, unless it ships that name itself.
pub(crate) fn link(script: &[u8], folder: &mut Folder<'_>) -> Result<(), Error> {
    let script = String::from_utf8_lossy(script).replace("\\\n", " ");
    let commands = script.split(['\n', '\0', ';']).filter(|line| line.contains("alternatives"));
    for words in commands.filter_map(shlex::split) {
        for [option, link, name, target] in words.array_windows() {
            let (Some(link), Some(inside)) = (link.strip_prefix('/'), target.strip_prefix('/'))
            else {
                continue;
            };
            let is_install = ["--install", "--slave", "--follower"].contains(&&**option);
            let is_plain = !link.contains('$') && !name.contains(['$', '/']);
            if !is_install || !is_plain || !link.contains(".so") {
                continue;
            }
            let has = |name: &str| {
                folder.locate(name.as_ref()).map(|path| path.symlink_metadata().is_ok()).ok()
            };
            if has(inside) == Some(true) && has(link) == Some(false) {
                let choice = Path::new(ALTERNATIVES).join(name);
                folder.symlink(&choice, target.as_ref())?;
                folder.symlink(link.as_ref(), &Path::new("/").join(choice))?;
            }
        }
    }
    Ok(())
}
