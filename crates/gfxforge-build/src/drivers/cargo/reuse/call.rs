//! A command line of rustc whose every word is understood.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_store::{At, Key, digest_file};

use super::MAPPED;
use crate::Result;

/// Options with a value that name no file, and write none but those that rustc announces.
const OPTIONS: &[&str] = &[
    "--allow",
    "--cap-lints",
    "--cfg",
    "--check-cfg",
    "--crate-name",
    "--crate-type",
    "--deny",
    "--edition",
    "--emit",
    "--error-format",
    "--forbid",
    "--force-warn",
    "--json",
    "--remap-path-prefix",
    "--warn",
    "-A",
    "-D",
    "-F",
    "-W",
];
/// The same, among the options of `-C`.
const CODE_OPTIONS: &[&str] = &[
    "codegen-units",
    "debug-assertions",
    "debuginfo",
    "embed-bitcode",
    "extra-filename",
    "force-frame-pointers",
    "linker-plugin-lto",
    "lto",
    "metadata",
    "opt-level",
    "overflow-checks",
    "panic",
    "prefer-dynamic",
    "relocation-model",
    "strip",
    "symbol-mangling-version",
    "target-cpu",
    "target-feature",
];

#[derive(Debug, Default)]
pub(super) struct Call {
    /// The build's private folder.
    pub private: String,
    /// Where its files go.
    pub out: PathBuf,
    /// Its crate's name, with the suffix that Cargo gives the files.
    name: String,
    /// The files of the crates that it uses.
    pub externs: Vec<PathBuf>,
    /// The folders of this build in which it looks for native libraries.
    pub native_folders: Vec<PathBuf>,
    /// Whether it makes a build script or a macro, rather than a library.
    pub links: bool,
    pub is_macro: bool,
    /// The words that can change the result.
    words: Vec<String>,
}

impl Call {
    pub(super) fn parse(arguments: &[OsString], private: &str) -> Option<Self> {
        let mut call = Self { private: private.to_owned(), ..Self::default() };
        let (mut rest, mut kinds) = (arguments.iter().map(|word| word.to_str()), Vec::new());
        let (mut suffix, mut has_native, mut announces) = (None, false, false);
        while let Some(word) = rest.next() {
            let word = word?;
            let (option, value) = match word.split_once('=') {
                _ if word.starts_with('@') => return None,
                _ if !word.starts_with('-') => ("", word),
                Some(pair) if word.starts_with("--") => pair,
                _ if word.starts_with("--") || word.len() == 2 => (word, rest.next()??),
                _ => word.split_at_checked(2)?,
            };
            let (kind, detail) = value.split_once('=').unwrap_or((value, ""));
            match option {
                "--crate-name" => call.name = value.to_owned(),
                "--crate-type" => kinds.push(value),
                "--json" => announces = value.contains("artifacts"),
                "--out-dir" => call.out = value.into(),
                "--extern" => call.externs.extend((!detail.is_empty()).then(|| detail.into())),
                "-C" if kind == "extra-filename" => suffix = Some(detail),
                "-C" if CODE_OPTIONS.contains(&kind)
                    && detail != "native"
                    && !detail.contains('/') => {}
                "-L" if kind == "dependency" => {}
                // A library reads nothing there, unless it takes an archive in. That one is not kept.
                "-L" if kind == "native" => {
                    has_native = true;
                    call.native_folders.extend(detail.starts_with(private).then(|| detail.into()));
                    continue;
                }
                "-l" => has_native = true,
                "--target" if !value.contains(['.', '/']) => {}
                "--diagnostic-width" => continue,
                _ if option.is_empty() || OPTIONS.contains(&option) => {}
                _ => return None,
            }
            call.words.push(format!("{option} {value}"));
        }
        call.is_macro = kinds == ["proc-macro"];
        call.links = call.is_macro || kinds == ["bin"] && call.name.starts_with("build_script_");
        call.name += suffix?;
        let is_known = if call.links { !has_native } else { kinds == ["lib"] || kinds == ["rlib"] };
        (is_known && announces && call.out.starts_with(private)).then_some(call)
    }

    /// The path of its crate's file, less the ending.
    pub(super) fn stem(&self) -> PathBuf {
        self.out.join(format!("lib{}", self.name))
    }

    /// `text`, with nothing in it that tells one build from another.
    pub(super) fn mapped(&self, text: &str) -> String {
        text.replace(&self.private, MAPPED)
    }

    pub(super) fn unmapped(&self, text: &str) -> String {
        text.replace(MAPPED, &self.private)
    }

    /// A hash of all that is known before rustc has run.
    pub(super) fn key(&self, tools: &str) -> Result<String> {
        let mut key = Key::default();
        key.set("tools", tools);
        key.set("words", self.mapped(&self.words.join("\0")));
        key.set(
            "folder",
            self.mapped(&env::current_dir().at("read", Path::new("."))?.to_string_lossy()),
        );
        for (at, file) in self.externs.iter().enumerate() {
            key.set(format!("extern {at}"), digest_file(file)?);
        }
        for (name, value) in
            env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"RUSTC_"))
        {
            key.set(name.to_string_lossy(), self.mapped(&value.to_string_lossy()));
        }
        Ok(key.hash())
    }
}
