//! Packs the recipes and their sources for the installable binary to carry.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "builtin-recipes")]
    builtin::pack()?;
    Ok(())
}

#[cfg(feature = "builtin-recipes")]
mod builtin {
    use std::fs::{self, File};
    use std::path::{Path, PathBuf};
    use std::{env, io};

    use walkdir::WalkDir;

    const WORKSPACE: &str = "../..";

    type Archive = tar::Builder<File>;

    pub(super) fn pack() -> io::Result<()> {
        env::set_current_dir(WORKSPACE)?;
        let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
        let mut archive = Archive::new(File::create(out.join("builtin.tar"))?);
        archive.mode(tar::HeaderMode::Deterministic);
        for path in ["Cargo.toml", "Cargo.lock", "recipes"] {
            add(&mut archive, Path::new(path))?;
        }
        let mut members: Vec<PathBuf> =
            fs::read_dir("crates")?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        members.push("xtask".into());
        members.sort();
        let whole = needed_by_the_stack(&members)?;
        for member in members {
            if whole.contains(&member) {
                add(&mut archive, &member)?;
            } else {
                add_outline(&mut archive, &member)?;
            }
        }
        archive.finish()
    }

    /// The `forge*` crates, and the members that they depend on.
    fn needed_by_the_stack(members: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let name = |member: &Path| member.file_name().unwrap_or_default().display().to_string();
        let mut pending: Vec<_> = members.iter().filter(|m| name(m).starts_with("forge")).collect();
        let mut needed = Vec::new();
        while let Some(member) = pending.pop() {
            if !needed.contains(member) {
                let manifest = fs::read_to_string(member.join("Cargo.toml"))?;
                let keys: Vec<_> =
                    manifest.lines().filter_map(|line| line.split(['.', ' ']).next()).collect();
                pending.extend(members.iter().filter(|other| keys.contains(&&*name(other))));
                needed.push(member.clone());
            }
        }
        Ok(needed)
    }

    fn add(archive: &mut Archive, path: &Path) -> io::Result<()> {
        // Cargo reads a relative path from this package's folder, and reruns for one that is absent.
        println!("cargo::rerun-if-changed={}", Path::new(WORKSPACE).join(path).display());
        let entries = WalkDir::new(path).into_iter();
        let is_source = |path: &Path| {
            ["CACHEDIR.TAG", "CMakeCache.txt"].iter().all(|tag| !path.join(tag).exists())
        };
        let mut files = Vec::new();
        for entry in entries.filter_entry(|entry| is_source(entry.path())) {
            files.push(entry?.path().to_owned());
        }
        files.sort();
        files.iter().filter(|file| file.is_file()).try_for_each(|file| archive.append_path(file))
    }

    /// The lock file is valid only for the whole workspace, so the tool's own crates keep a shell.
    fn add_outline(archive: &mut Archive, member: &Path) -> io::Result<()> {
        add(archive, &member.join("Cargo.toml"))?;
        for root in ["src/lib.rs", "src/main.rs"].map(|root| member.join(root)) {
            if root.exists() {
                let mut header = tar::Header::new_gnu();
                header.set_size(0);
                header.set_mode(0o644);
                archive.append_data(&mut header, root, io::empty())?;
            }
        }
        Ok(())
    }
}
