//! Man pages and shell completions, made from the command line's own definition.

use std::path::Path;

use anyhow::Result;
use clap_complete::Shell::{Bash, Fish, Zsh};
use xshell::Shell;

/// Writes them where `man` and each shell look under a `share` folder.
pub(super) fn write(shell: &Shell, share: &Path) -> Result<()> {
    clap_mangen::generate_to(gfxforge::command_line(), shell.create_dir(share.join("man/man1"))?)?;
    for (kind, file) in [
        (Bash, "bash-completion/completions/gfxforge"),
        (Fish, "fish/vendor_completions.d/gfxforge.fish"),
        (Zsh, "zsh/site-functions/_gfxforge"),
    ] {
        let mut script = Vec::new();
        clap_complete::generate(kind, &mut gfxforge::command_line(), "gfxforge", &mut script);
        shell.write_file(share.join(file), script)?;
    }
    Ok(())
}
