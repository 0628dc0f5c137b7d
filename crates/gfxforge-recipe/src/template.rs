//! Strings with `{placeholders}`. There are no expressions: conditions are specs.

use gfxforge_util::suggest;

use crate::reader::Item;
use crate::{Located, Result};

/// What a `{placeholder}` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// `{variant.NAME}`.
    Variant(String),
    /// `{variant.NAME:SEPARATOR}`.
    JoinedVariant(String, String),
    /// `{prefix}`: where this package is installed.
    Prefix,
    /// `{prefix.NAME}`: the prefix of a dependency, named as a package or a virtual.
    PrefixOf(String),
    /// `{source}`: the private copy of the source.
    Source,
    /// `{version}`.
    Version,
    /// `{resource.NAME}`: where an extra source was unpacked.
    Resource(String),
    /// `{toolchain.compiler}`.
    ToolchainCompiler,
    /// `{toolchain.root}`.
    ToolchainRoot,
    /// `{gpu.flags}`: the compiler's flags for the targets.
    GpuFlags,
    /// `{jobs}`: how many jobs the build may run at once.
    Jobs,
    /// `{destdir}`: the folder under which the build installs its prefix.
    Destdir,
}

/// A string from a recipe, to be filled in for one build.
#[derive(Clone, Debug)]
pub struct Template {
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Placeholder(Located<Placeholder>),
}

const FORMS: [&str; 12] = [
    "variant.NAME",
    "variant.NAME:SEPARATOR",
    "prefix",
    "prefix.NAME",
    "source",
    "version",
    "resource.NAME",
    "toolchain.compiler",
    "toolchain.root",
    "gpu.flags",
    "jobs",
    "destdir",
];

impl Placeholder {
    /// The variant that it shows, if any.
    pub fn variant(&self) -> Option<&str> {
        match self {
            Self::Variant(name) | Self::JoinedVariant(name, _) => Some(name),
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once('.').unwrap_or((text, "")) {
            ("prefix", "") => Self::Prefix,
            ("source", "") => Self::Source,
            ("version", "") => Self::Version,
            ("toolchain", "compiler") => Self::ToolchainCompiler,
            ("toolchain", "root") => Self::ToolchainRoot,
            ("gpu", "flags") => Self::GpuFlags,
            ("jobs", "") => Self::Jobs,
            ("destdir", "") => Self::Destdir,
            ("variant", name) => match name.split_once(':') {
                Some((name, separator)) => Self::JoinedVariant(name.into(), separator.into()),
                None => Self::Variant(name.to_owned()),
            },
            ("prefix", name) => Self::PrefixOf(name.to_owned()),
            ("resource", name) => Self::Resource(name.to_owned()),
            _ => return None,
        })
    }
}

impl Template {
    /// Reads a string, a number, or a bool, which becomes `ON` or `OFF`.
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let text = match item.value().as_bool() {
            Some(true) => "ON",
            Some(false) => "OFF",
            None => item.word()?,
        };
        let braces = "write `{{` and `}}` for the braces themselves";
        let mut parts = Vec::new();
        let mut done = 0;
        while let Some(at) = text[done..].find(['{', '}']).map(|offset| done + offset) {
            let rest = &text[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                parts.push(Part::Text(text[done..=at].to_owned()));
                done = at + 2;
                continue;
            }
            let Some((name, _)) = rest.strip_prefix('{').and_then(|r| r.split_once('}')) else {
                let place = item.place().narrow(text, at..at + 1);
                return Err(place.error("this brace has no partner").hint(braces));
            };
            let end = at + name.len() + 2;
            let place = item.place().narrow(text, at..end);
            let Some(placeholder) = Placeholder::parse(name) else {
                let help = format!("{}\nhelp: {braces}", suggest(name, FORMS).unwrap_or_default());
                return Err(place.error(format!("unknown placeholder `{{{name}}}`")).help(help));
            };
            parts.push(Part::Text(text[done..at].to_owned()));
            parts.push(Part::Placeholder(place.hold(placeholder)));
            done = end;
        }
        parts.push(Part::Text(text[done..].to_owned()));
        Ok(Self { parts })
    }

    /// One that stands for just this text.
    pub fn literal(text: String) -> Self {
        Self { parts: vec![Part::Text(text)] }
    }

    /// Reads an argument list, which names at least a program.
    pub(crate) fn read_command(item: Item<'_>) -> Result<Vec<Self>> {
        if item.value().as_array().is_none_or(|words| words.is_empty()) {
            let error = item.error("a command is a list: the program, then its arguments");
            return Err(error.hint("for example [\"python3\", \"generate.py\"]; no shell reads it"));
        }
        item.elements().into_iter().map(Self::read).collect()
    }

    /// The placeholders, in order.
    pub fn placeholders(&self) -> impl Iterator<Item = &Located<Placeholder>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Placeholder(placeholder) => Some(placeholder),
            Part::Text(_) => None,
        })
    }

    /// Whether it is this placeholder and nothing else.
    pub fn is_only(&self, wanted: &Placeholder) -> bool {
        let has_text = |part: &Part| matches!(part, Part::Text(text) if !text.is_empty());
        !self.parts.iter().any(has_text) && self.placeholders().map(|each| &each.value).eq([wanted])
    }

    /// The text, with each placeholder replaced by what `lookup` gives.
    pub fn expand<E>(
        &self,
        mut lookup: impl FnMut(&Placeholder) -> std::result::Result<String, E>,
    ) -> std::result::Result<String, E> {
        let expand = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Placeholder(placeholder) => lookup(placeholder),
        };
        self.parts.iter().map(expand).collect()
    }
}
