//! Places in files, and errors that show them.

use std::fmt;
use std::io::Read;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gfxforge_spec::Spec;

/// Larger files are refused unread.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The result of reading or checking a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A file as it was read.
#[derive(Debug)]
pub struct SourceFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// Its text, without a byte order mark and with `\n` line ends.
    pub text: String,
    /// Its path in messages: relative when it is under the working folder.
    pub shown: String,
}

impl SourceFile {
    pub(crate) fn read(path: &Path) -> Result<Arc<Self>> {
        let unreadable = |error| Error::new(format!("cannot read {}: {error}", path.display()));
        let mut text = String::new();
        let file = std::fs::File::open(path).map_err(unreadable)?;
        file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text).map_err(unreadable)?;
        if text.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::new(format!("{} is larger than {limit} MiB", path.display())));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let path = std::path::absolute(path).map_err(unreadable)?;
        let here = std::env::current_dir().unwrap_or_default();
        let shown = path.strip_prefix(here).unwrap_or(&path).display().to_string();
        Ok(Arc::new(Self { path, text, shown }))
    }

    /// A path written in this file, which is relative to its folder.
    pub(crate) fn resolve(&self, written: &str) -> PathBuf {
        self.path.parent().unwrap_or(&self.path).join(written)
    }
}

/// Some bytes of a file. It displays as `file:line`.
#[derive(Clone)]
pub struct Place {
    /// The file.
    pub file: Arc<SourceFile>,
    pub(crate) span: Range<usize>,
}

impl Place {
    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> usize {
        1 + self.file.text.bytes().take(self.span.start).filter(|byte| *byte == b'\n').count()
    }

    /// An error that points here.
    pub fn error(&self, message: impl ToString) -> Error {
        Error { place: Some(self.clone()), ..Error::new(message) }
    }

    /// The part `within` of `text`, if `text` is written here without escapes; else all of this.
    pub(crate) fn narrow(&self, text: &str, within: Range<usize>) -> Self {
        let found = self.file.text.get(self.span.clone()).and_then(|here| here.find(text));
        let Some(start) = found.map(|offset| self.span.start + offset) else { return self.clone() };
        Self { file: self.file.clone(), span: start + within.start..start + within.end }
    }

    pub(crate) fn hold<T>(self, value: T) -> Located<T> {
        Located { value, place: self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.shown, self.line())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Where it was written; for one left out, the table that could have held it.
    pub place: Place,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// What is wrong, where, and what to try.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// Where, if it is in a file.
    pub place: Option<Place>,
    /// What to try.
    pub help: Option<String>,
    /// The word at fault, for an error that does not know its place yet.
    culprit: Option<String>,
    /// The spec in which it stands, shown when there is no file to show.
    spec: Option<String>,
}

impl Error {
    /// An error with no place.
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), place: None, help: None, culprit: None, spec: None }
    }

    /// Adds what to try.
    pub fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub(crate) fn hint(self, help: &str) -> Self {
        self.help(help.to_owned())
    }

    pub(crate) fn about(self, word: &str) -> Self {
        Self { culprit: Some(word.to_owned()), ..self }
    }

    pub(crate) fn in_spec(self, spec: &Spec) -> Self {
        Self { spec: Some(spec.to_string()), ..self }
    }

    /// Points at `place`, or at the word at fault inside it.
    pub(crate) fn at(self, place: &Place) -> Self {
        let word = self.culprit.as_deref().filter(|word| !word.is_empty());
        let place = word.map_or_else(|| place.clone(), |word| place.narrow(word, 0..word.len()));
        Self { place: Some(place), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(Place { file, span }) => {
                let text = crate::secret::starred(&file.text);
                let snippet = Snippet::source(&text)
                    .path(&file.shown)
                    .annotation(AnnotationKind::Primary.span(span.clone()));
                let report = Level::ERROR.no_name().primary_title(&self.message).element(snippet);
                f.write_str(&Renderer::plain().render(&[report]))?;
            }
            None => {
                f.write_str(&self.message)?;
                if let (Some(spec), Some(word)) = (&self.spec, &self.culprit)
                    && let Some((before, _)) = spec.rsplit_once(word)
                {
                    let indent = " ".repeat(before.chars().count());
                    write!(f, "\n    {spec}\n    {indent}{}", "^".repeat(word.chars().count()))?;
                }
            }
        }
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}
