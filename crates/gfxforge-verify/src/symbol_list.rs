//! Lists of symbol names and globs: users' files, and the built-in GEMM contracts.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::globs::Globs;

/// A list of symbol names and globs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SymbolSource {
    /// A file with one name or glob a line, and `#` comments.
    File(PathBuf),
    /// A list that ships in the binary, such as `gemm@6.4`.
    Builtin(String),
    /// The names and globs themselves.
    Globs(Vec<String>),
}

impl SymbolSource {
    /// The names of the lists that ship in the binary.
    pub const BUILTIN: &[&str] = &["gemm@5.5", "gemm@6.4"];

    /// Reads a `--require` argument: a built-in name if it looks like one and no such file exists.
    pub fn from_argument(argument: impl Into<PathBuf>) -> Self {
        let path = argument.into();
        match path.to_str() {
            Some(name) if name.split('@').next() == Some("gemm") && !path.is_file() => {
                Self::Builtin(name.to_owned())
            }
            _ => Self::File(path),
        }
    }
}

pub(crate) struct SymbolList {
    /// The globs, then the plain names.
    patterns: Vec<String>,
    globs: Globs,
    names: HashMap<Vec<u8>, usize>,
}

impl SymbolList {
    pub(crate) fn read(source: &SymbolSource) -> Result<Self, Error> {
        let (patterns, origin) = match source {
            SymbolSource::File(path) => (read_file(path)?, path.display().to_string()),
            SymbolSource::Builtin(name) => (builtin(name)?, name.clone()),
            SymbolSource::Globs(globs) => {
                (globs.iter().cloned().collect(), "a list of symbols".to_owned())
            }
        };
        if patterns.is_empty() {
            return Err(Error::Usage(format!(
                "{origin} names no symbol; write one name or glob a line"
            )));
        }
        // A plain name is a C name: a C++ function of that name would not serve its callers.
        let (globs, names): (Vec<_>, Vec<_>) =
            patterns.into_iter().partition(|p| p.contains(['*', '?', '[', '{', ':', '<', '(']));
        Ok(Self {
            globs: Globs::new(&globs, &origin)?,
            names: names.iter().map(|name| name.clone().into_bytes()).zip(globs.len()..).collect(),
            patterns: [globs, names].concat(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.patterns.len()
    }

    /// The positions of the names and globs that a symbol matches.
    pub(crate) fn matching(&self, name: &[u8]) -> impl Iterator<Item = usize> {
        self.globs.matching_symbol(name).into_iter().chain(self.names.get(name).copied())
    }

    pub(crate) fn matches(&self, name: &[u8]) -> bool {
        self.names.contains_key(name) || self.globs.matches_symbol(name)
    }

    /// The names and globs that none of `symbols` matches.
    pub(crate) fn unmatched<'a>(
        &self,
        symbols: impl Iterator<Item = &'a [u8]>,
    ) -> impl Iterator<Item = &str> {
        let matched: BTreeSet<_> = symbols.flat_map(|symbol| self.matching(symbol)).collect();
        let patterns = self.patterns.iter().enumerate();
        patterns.filter(move |(at, _)| !matched.contains(at)).map(|(_, pattern)| pattern.as_str())
    }
}

fn read_file(path: &Path) -> Result<BTreeSet<String>, Error> {
    let bytes = fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    if bytes.contains(&0) {
        return Err(Error::Usage(format!(
            "{} is not UTF-8 text; it may be saved as UTF-16",
            path.display()
        )));
    }
    let mut patterns = BTreeSet::new();
    let text = crate::names::text(&bytes).replace("\r\n", "\n");
    for (line, number) in text.trim_start_matches('\u{feff}').split(['\n', '\r']).zip(1..) {
        let entry = line.split('#').next().unwrap_or_default().trim();
        // A list made with `nm -D` has versions.
        let pattern = entry.split('@').next().unwrap_or_default();
        let is_list = pattern.contains([',', ';']) && !pattern.contains('{');
        if is_list || !entry.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"') {
            let place = format!("{}:{number}", path.display());
            return Err(Error::Usage(format!(
                "{place}: `{}` is not one symbol; write one mangled name or glob a line",
                entry.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
            )));
        }
        patterns.extend((!pattern.is_empty()).then(|| pattern.to_owned()));
    }
    Ok(patterns)
}

/// The GEMM functions of a rocBLAS release, less those that AMD has since retired.
fn builtin(name: &str) -> Result<BTreeSet<String>, Error> {
    if !SymbolSource::BUILTIN.contains(&name) {
        let known = SymbolSource::BUILTIN.join(" and ");
        return Err(Error::Usage(format!(
            "there is no built-in contract `{name}`; there are {known}"
        )));
    }
    let is_6_4 = name == "gemm@6.4";
    let mut names = BTreeSet::new();
    for batching in ["", "_batched", "_strided_batched"] {
        let mut functions = vec![format!("rocblas_gemm{batching}_ex")];
        functions
            .extend(["h", "s", "d", "c", "z"].map(|kind| format!("rocblas_{kind}gemm{batching}")));
        names.insert(format!("rocblas_gemm{batching}_ex_get_solutions"));
        if is_6_4 {
            functions
                .extend(["s", "d", "c", "z"].map(|kind| format!("rocblas_{kind}gemmt{batching}")));
            names.extend(functions.iter().map(|function| format!("{function}_64")));
            if batching != "_strided_batched" {
                names.insert(format!("rocblas_gemm{batching}_ex_get_solutions_by_type"));
            }
        }
        names.extend(functions);
    }
    Ok(names)
}
