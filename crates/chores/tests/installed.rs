//! Both ways of installing give a binary that needs nothing of the checkout.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;
use xshell::{Shell, cmd};

const NAME: &str = concat!("gfxforge-", env!("CARGO_PKG_VERSION"));

/// The folder that `variable` names, or else `default` in the real home folder.
fn tool_home(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(default), PathBuf::from)
}

/// Unpacks both tarballs, checks what lies beside the binary, and returns the binary.
fn from_tarball(shell: &Shell) -> Result<PathBuf> {
    let xtask = shell.current_dir().join("xtask");
    shell.copy_file(env!("CARGO_BIN_EXE_chores"), &xtask)?;
    cmd!(shell, "{xtask} dist --profile dev --out first").run()?;
    cmd!(shell, "sh -c 'umask 077; exec \"$0\" dist --profile dev --out second' {xtask}").run()?;
    assert_eq!(shell.read_file("first/SHA256SUMS")?, shell.read_file("second/SHA256SUMS")?);

    let host = cmd!(shell, "rustc --print=host-tuple").read()?;
    cmd!(shell, "tar -xf first/{NAME}-{host}.tar.gz").run()?;
    let prefix = shell.current_dir().join(format!("{NAME}-{host}"));
    for (file, holds) in [
        ("man/man1/gfxforge-verify.1", r"\-\-target"),
        ("bash-completion/completions/gfxforge", "--no-tensile"),
        ("doc/gfxforge/LICENSE-MIT", "Permission is hereby granted"),
        ("doc/gfxforge/third-party/README.md", "| pubgrub-"),
    ] {
        assert!(shell.read_file(prefix.join("share").join(file))?.contains(holds), "{file}");
    }

    cmd!(shell, "tar -xf first/{NAME}.tar.gz").run()?;
    let no_crates = shell.create_dir("empty-cargo-home")?;
    let _inside = shell.push_dir(NAME);
    cmd!(shell, "cargo tree --frozen --workspace").env("CARGO_HOME", no_crates).read()?;
    Ok(prefix.join("bin/gfxforge"))
}

/// Installs the last commit from a clone, then removes the clone and Cargo's checkout of it.
fn from_git(shell: &Shell) -> Result<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let name = format!("gfxforge-installed-test-{}", std::process::id());
    let clone = shell.current_dir().join(&name);
    cmd!(shell, "git init --quiet --initial-branch=main {clone}").run()?;
    cmd!(shell, "git -C {clone} pull --quiet --update-shallow {checkout} HEAD").run()?;
    // In the tests' own target folder, the dependencies are already built.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("");
    // Installing moves that folder's binary away, and the other crates' tests still need it.
    let (binary, kept) = (target.join("debug/gfxforge"), shell.current_dir().join("kept"));
    shell.copy_file(&binary, &kept)?;
    let installed = cmd!(shell, "cargo install --locked --debug --git file://{clone} gfxforge --root cargo-root --target-dir {target}").run();

    shell.remove_path(&binary)?;
    shell.copy_file(&kept, &binary)?;
    shell.remove_path(&clone)?;
    for kind in ["git/db", "git/checkouts"] {
        for folder in shell.read_dir(tool_home("CARGO_HOME", ".cargo").join(kind))? {
            if folder.file_name().unwrap().to_string_lossy().starts_with(&format!("{name}-")) {
                shell.remove_path(folder)?;
            }
        }
    }
    installed?;
    Ok(shell.current_dir().join("cargo-root/bin/gfxforge"))
}

#[test]
#[ignore = "full tier: installs the binary twice, and builds the stack in a new store"]
fn an_installed_binary_does_the_main_job_in_an_empty_folder() -> Result<()> {
    let shell = Shell::new()?;
    let scratch = tempfile::tempdir()?;
    shell.change_dir(scratch.path());
    let binaries = [from_tarball(&shell)?, from_git(&shell)?];

    let home = shell.create_dir("home é")?;
    let folder = shell.create_dir("empty")?;
    shell.change_dir(&folder);
    shell.set_var("CARGO_HOME", tool_home("CARGO_HOME", ".cargo"));
    shell.set_var("RUSTUP_HOME", tool_home("RUSTUP_HOME", ".rustup"));
    shell.set_var("HOME", &home);
    // With one store, the second binary only has to arrive at the same keys.
    for binary in binaries {
        let build = cmd!(shell, "{binary} build --no-tensile --target gfx90a --format json");
        let settings = ["XDG_CACHE_HOME", "GFXFORGE_STORE", "GFXFORGE_CACHE"];
        let report = settings.iter().fold(build, |build, name| build.env_remove(name)).read()?;
        let cell = &serde_json::from_str::<Value>(&report)?["cells"][0];
        assert_eq!(cell["verdict"], "complete", "{report}");

        let packages = cell["packages"].as_array().unwrap();
        let prefixes: Vec<&Path> =
            packages.iter().map(|package| Path::new(package["prefix"].as_str().unwrap())).collect();
        let store = fs::canonicalize(home.join(".cache/gfxforge/store"))?;
        assert!(prefixes.iter().all(|prefix| prefix.starts_with(&store)), "{report}");
        cmd!(shell, "{binary} verify {prefixes...} --target gfx90a --require gemm@6.4")
            .env("PATH", &folder)
            .run()?;
        assert_eq!(shell.read_dir(&folder)?, [] as [PathBuf; 0]);
    }
    Ok(())
}
