//! `xtask` hands over exactly the commands that it lists, so the list must be whole.

use std::collections::BTreeSet;

use anyhow::Result;
use xshell::{Shell, cmd};

fn commands(help: &str) -> BTreeSet<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = lines.take_while(|line| !line.is_empty());
    rows.filter_map(|row| row.split_whitespace().next()).collect()
}

#[test]
fn cargo_xtask_reaches_every_command() -> Result<()> {
    let (shell, chores) = (Shell::new()?, env!("CARGO_BIN_EXE_chores"));
    let (all, front) = (cmd!(shell, "{chores} -h").read()?, cmd!(shell, "cargo xtask -h").read()?);
    let more = front.lines().last().unwrap().split_whitespace();
    assert_eq!(commands(&all), commands(&front).into_iter().chain(more).collect());

    // Cargo repeats the compiler's warnings, and nothing else compiles with so few features.
    assert_eq!(cmd!(shell, "cargo xtask -h").read_stderr()?, "");
    let queued = cmd!(shell, "cargo xtask matrix --slurm --waivers=absent.toml");
    assert!(queued.ignore_status().read_stderr()?.contains("absent.toml"));

    assert!(cmd!(shell, "cargo xtask help audit").read()?.contains("--spack-root"));
    let misuse = cmd!(shell, "cargo xtask --format json audit").ignore_status().output()?;
    assert_eq!(misuse.status.code(), Some(2));
    assert!(String::from_utf8(misuse.stdout)?.contains("required arguments"));
    Ok(())
}
