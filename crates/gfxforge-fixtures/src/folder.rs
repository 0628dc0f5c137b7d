//! A temporary folder in which files and libraries are made.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

/// Runs a command that must succeed, and returns what it printed.
pub fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8_lossy(&done.stdout).into_owned()
}

/// A temporary folder with a space and a non-ASCII letter in its name. Paths are relative to it.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(tempfile::Builder::new().prefix("fixture é ").tempdir().unwrap())
    }
}

impl Folder {
    /// The absolute path of `name`, whose folder is made.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Writes a file.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Changes a file's bytes.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = self.read(name);
        change(&mut bytes);
        self.write(name, bytes);
    }

    /// Removes a file.
    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Moves a file or folder.
    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Makes a symbolic link.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// A command to run in the folder, from a line that is split at white space.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.0.path()).env_remove("LD_LIBRARY_PATH");
        command
    }

    /// Runs such a command, which must succeed.
    pub fn run(&self, line: &str) -> String {
        output(&mut self.command(line))
    }

    /// Compiles C source to `name`, with more arguments for gcc.
    pub fn compile(&self, name: &str, source: &str, arguments: &str) {
        self.path(name);
        self.write("source.c", source);
        self.run(&format!(
            "gcc -w -o {name} source.c -Wl,--no-as-needed,--allow-shlib-undefined {arguments}"
        ));
    }

    /// Compiles a shared library whose SONAME is its file name.
    pub fn library(&self, name: &str, source: &str, arguments: &str) {
        let soname = name.rsplit('/').next().unwrap();
        self.compile(name, source, &format!("-shared -fPIC -Wl,-soname,{soname} {arguments}"));
    }

    /// A library that holds these bundles, as HIP's would.
    pub fn gpu_library(&self, name: &str, bundles: &[Vec<u8>], source: &str, arguments: &str) {
        let mut assembly = String::new();
        for (n, bundle) in bundles.iter().enumerate() {
            self.write(&format!("bundle{n}"), bundle);
            writeln!(
                assembly,
                ".section .hip_fatbin,\"a\"\n.p2align 12\n.Lbundle{n}: .incbin \"bundle{n}\"\n\
                 .section .hipFatBinSegment,\"aw\"\n.long 0x48495046, 1\n.quad .Lbundle{n}, 0"
            )
            .unwrap();
        }
        self.with_assembly(name, &assembly, source, arguments);
    }

    /// A split library called `split` in its archives, with this many bundle records.
    pub fn split_library(&self, name: &str, records: usize, search_path: &str) {
        let reference = json!({ "kernel_name": "split", "kpack_search_paths": [search_path] });
        self.write("reference", crate::msgpack(&reference));
        let mut assembly =
            ".section .rocm_kpack_ref,\"a\"\n.Lreference: .incbin \"reference\"\n".to_owned();
        assembly += ".section .hipFatBinSegment,\"aw\"\n";
        (0..records).for_each(|n| {
            writeln!(assembly, ".ascii \"HIPK\"\n.long 1\n.quad .Lreference, {n}").unwrap()
        });
        let registers = "__attribute__((weak)) void __hipRegisterFatBinary(); void *use = __hipRegisterFatBinary;";
        self.with_assembly(name, &assembly, registers, "");
    }

    fn with_assembly(&self, name: &str, assembly: &str, source: &str, arguments: &str) {
        self.write("data.s", assembly);
        self.library(name, source, &format!("data.s -Wl,-z,noexecstack {arguments}"));
    }
}
