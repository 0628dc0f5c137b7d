//! Names the result of a pass by its inputs.
//!
//! How much of a build's circumstances a result depends on shows only once it is compiled, so a
//! pass has three keys. It is stored under the widest that is safe, and looked up under each.

use std::collections::HashMap;
use std::io;

use gfxforge_scan::bytes::{Word, as_path, contains, contains_any, file_name, to_word};
use gfxforge_scan::digest::{Digest, Hasher};

use crate::bypass::Attempt;
use crate::cache::{Cache, Entry};
use crate::diagnostics;
use crate::flags::{Family, Flags};
use crate::inputs::Inputs;
use crate::pass::Pass;
use crate::tools;

/// Changes whenever keys or entries change their meaning.
const SCHEME: &str = "gfxforge cc 2";

/// What the jobs themselves read from the environment, the preprocessor aside.
const CLANG_VARIABLES: &[&str] = &["LLD_VERSION", "LLVM_OVERRIDE_PRODUCER"];
const GCC_VARIABLES: &[&str] = &[
    "COLUMNS",
    "GCC_COLORS",
    "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
    "GCC_URLS",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "LC_MESSAGES",
    "TERM_URLS",
];
/// These turn into a path after preprocessing. The name of a lambda's type holds one.
const PATH_BUILTINS: &[&str] = &[
    "__builtin_FILE",
    "__builtin_source_location",
    "__builtin_dump_struct",
    "__PRETTY_FUNCTION__",
    "FUNCSIG",
];
const MACRO_NOTES: &[&str] = &["expanded from", "of macro"];
const COMMAND_LINE_NOTES: &[&str] = &["<command line>", "<command-line>", "<built-in>"];

/// Digests that the passes of one compile share.
#[derive(Default)]
pub(crate) struct Digests {
    files: HashMap<Word, Digest>,
    tools: HashMap<Word, Digest>,
}

impl Digests {
    fn files<'a>(&mut self, paths: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<Digest>> {
        paths
            .map(|path| {
                remember(&mut self.files, path, || gfxforge_util::digest_file(as_path(path)))
            })
            .collect()
    }

    fn tool(&mut self, program: &[u8], cache: &Cache) -> io::Result<Digest> {
        remember(&mut self.tools, program, || tools::identify(as_path(program), cache))
    }
}

fn remember(
    known: &mut HashMap<Word, Digest>,
    path: &[u8],
    compute: impl FnOnce() -> io::Result<Digest>,
) -> io::Result<Digest> {
    if !known.contains_key(path) {
        known.insert(path.to_vec(), compute()?);
    }
    Ok(known[path])
}

/// The keys of one pass, widest first.
pub(crate) struct Keys {
    /// The tools, the options, the tokens with their positions, and the bytes of each file read.
    pub anywhere: Digest,
    /// Also the macros that the files define, which a warning's notes point at.
    same_macros: Digest,
    /// Also every path and every option, as they stand.
    same_place: Digest,
    /// Folders that the wider keys do not cover, and that a shared result must thus not name.
    uncovered: Vec<Word>,
}

impl Keys {
    pub(crate) fn new(
        pass: &Pass,
        inputs: &Inputs,
        digests: &mut Digests,
        cache: &Cache,
    ) -> Attempt<Self> {
        let (flags, unit) = (&pass.flags, &inputs.unit);
        let source = &unit.origins[0].name;
        let folder = working_folder()?;
        let written_paths = written_paths(flags, inputs, &folder);

        let mut key = Hasher::default();
        key.field(SCHEME).field([pass.role as u8]);
        for job in pass.jobs() {
            key.field(digests.tool(&job.program, cache)?);
        }
        let variables = if flags.family == Family::Gcc { GCC_VARIABLES } else { CLANG_VARIABLES };
        for name in variables {
            key.list(std::env::var_os(name).map(to_word));
        }
        key.list(flags.keyed.iter().filter(|word| *word != source))
            .list(digests.files(flags.libraries.iter().map(Vec::as_slice))?)
            .list(digests.files(flags.named_files())?)
            .list(digests.files(inputs.files.iter().map(Vec::as_slice))?)
            .field(file_name(source))
            .field(&unit.tokens)
            .field(&inputs.warnings)
            .field(inputs.macros_in_code)
            .list(&written_paths);
        if flags.tied_to_place {
            key.field("tied");
        }
        let anywhere = key.digest();
        let same_macros = key.field(unit.macros).digest();
        let same_place = key
            .field(&folder)
            .list(&flags.compilation_dir)
            .list(&flags.preprocessor)
            .list(unit.origins.iter().map(|origin| &origin.name))
            .digest();

        let source_folder = source[..source.len() - file_name(source).len()].to_vec();
        let uncovered = (flags.maps.old_prefixes().cloned().chain([folder, source_folder]))
            // Names as short as `../` occur in any object by chance.
            .filter(|folder| folder.len() > 3 && !contains(&unit.tokens, folder))
            .filter(|folder| !written_paths.iter().any(|path| contains(path, folder)))
            .collect();
        Ok(Self { anywhere, same_macros, same_place, uncovered })
    }

    pub(crate) fn all(&self) -> [&Digest; 3] {
        [&self.anywhere, &self.same_macros, &self.same_place]
    }

    /// The key to store a result under.
    pub(crate) fn widest_for(&self, entry: &Entry, flags: &Flags, inputs: &Inputs) -> &Digest {
        let names_a_folder = |text| self.uncovered.iter().any(|folder| contains(text, folder));
        if flags.tied_to_place
            || names_a_folder(&entry.object)
            || names_a_folder(&entry.diagnostics)
            || contains_any(&entry.diagnostics, COMMAND_LINE_NOTES)
            || diagnostics::mentioned(&entry.diagnostics, &inputs.unit.origins).next().is_some()
        {
            &self.same_place
        } else if contains_any(&entry.diagnostics, MACRO_NOTES) {
            &self.same_macros
        } else {
            &self.anywhere
        }
    }
}

/// The paths that the compiler may write into the object, as it would write them. Those that
/// `__FILE__` gives are among the tokens already.
fn written_paths(flags: &Flags, inputs: &Inputs, folder: &Word) -> Vec<Word> {
    let origins = inputs.unit.origins.iter().filter(|origin| origin.has_tokens);
    let names = origins.map(|origin| &origin.name);
    let mut paths = Vec::new();
    if flags.debug_info {
        let folder = flags.compilation_dir.as_ref().unwrap_or(folder);
        paths.extend(names.clone().chain([folder]).map(|name| flags.maps.debug.apply(name)));
    }
    if contains_any(&inputs.unit.tokens, PATH_BUILTINS) {
        paths.extend(names.map(|name| flags.maps.macros.apply(name)));
    }
    paths
}

/// Compilers prefer `$PWD`, with its links, where it leads to the current folder.
fn working_folder() -> io::Result<Word> {
    let real = std::env::current_dir()?;
    let logical = std::env::var_os("PWD").map(to_word).filter(|path| {
        path.starts_with(b"/") && as_path(path).canonicalize().is_ok_and(|path| path == real)
    });
    Ok(logical.unwrap_or_else(|| to_word(real)))
}
