//! `cargo xtask pack`, for the CPU backend, which this machine can run.

use anyhow::Result;
use xshell::{Shell, cmd};

const XTASK: &str = env!("CARGO_BIN_EXE_chores");

#[test]
fn a_folder_that_holds_something_is_refused() -> Result<()> {
    let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(&folder);
    shell.write_file("used/notes", "")?;
    let refusal = cmd!(shell, "{XTASK} pack used").ignore_status().read_stderr()?;
    assert!(refusal.contains("is not an empty folder"), "{refusal}");
    Ok(())
}

#[test]
#[ignore = "full tier: builds the stack's tests with optimization"]
fn a_pack_runs_once_it_is_moved_and_says_what_failed() -> Result<()> {
    let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(&folder);
    cmd!(shell, "{XTASK} pack first --target cpu")
        .env("GFXFORGE_STORE", folder.path().join("store"))
        .run()?;
    cmd!(shell, "mv first 'mové pack'").run()?;
    shell.remove_path("store")?;

    let script = folder.path().join("mové pack/run");
    let run = |arguments: &str| {
        let arguments = arguments.split(' ');
        cmd!(shell, "{script} {arguments...}").env_remove("LD_LIBRARY_PATH").ignore_status()
    };
    for (arguments, part) in [
        ("test graphs", "4 passed"),
        ("bench 64", "  gemm_f32_NN"),
        ("stream -s 999 -n 1", "\nMemcpy"),
        ("trace 128", "3 launches, each with all"),
    ] {
        let report = run(arguments).read()?;
        assert!(report.contains(part) && report.ends_with("all passed"), "{report}");
    }
    let failed = run("stream -s 0").output()?;
    assert_eq!(failed.status.code(), Some(1));
    assert!(failed.stdout.ends_with(b"failed: forgestream\n"));
    Ok(())
}
