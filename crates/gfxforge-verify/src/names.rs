//! Names from files, as text that is fit to match and to show.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use cpp_demangle::{DemangleOptions, Symbol};

/// Back references let a short mangled name stand for gigabytes.
const MAX_DEMANGLED_BYTES: usize = 1 << 14;

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a name is like `libx.so.1.2`.
pub(crate) fn is_versioned_library_name(name: &str) -> bool {
    let is_version = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());
    name.starts_with("lib") && name.rsplit_once(".so.").is_some_and(|split| is_version(split.1))
}

/// `rocblas`, of `librocblas.so.4`.
pub(crate) fn library_stem(name: &str) -> &str {
    let name = name.strip_prefix("lib").unwrap_or(name);
    name.split(".so").next().unwrap_or(name)
}

/// The same, less the hash that a wheel's copy has, as in `libamdhip64-2c5a1b07.so.6`.
pub(crate) fn library_family(name: &str) -> &str {
    let stem = library_stem(name);
    let is_hash = |text: &str| text.len() == 8 && text.bytes().all(|c| c.is_ascii_hexdigit());
    stem.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(stem, |(family, _)| family)
}

/// Whether the character moves the cursor, starts an escape or reorders the text around it.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with each hidden character spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let spell = |c: char| if is_hidden(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// The text, or its start and an ellipsis.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle_with(name: &[u8], options: DemangleOptions) -> Option<String> {
    let symbol = Symbol::new(name.starts_with(b"_Z").then_some(name)?).ok()?;
    let mut text = Capped(String::new());
    symbol.structured_demangle(&mut text, &options.no_return_type()).ok()?;
    Some(text.0)
}

/// A symbol as the source spells it, parameters included.
pub fn demangle(name: &str) -> String {
    demangle_with(name.as_bytes(), DemangleOptions::new()).unwrap_or_else(|| name.to_owned())
}

/// A C++ symbol with its scope and template arguments, and without its parameters.
pub fn without_parameters(name: &str) -> Option<String> {
    demangle_with(name.as_bytes(), DemangleOptions::new().no_params())
}

/// A C++ symbol's scope and name alone, so that a type among its arguments never passes for it.
pub(crate) fn function_name(name: &[u8]) -> Option<String> {
    demangle_with(name, DemangleOptions::new().no_params()).map(without_template_arguments)
}

pub(crate) fn without_template_arguments(mut name: String) -> String {
    let mut depth = 0_usize;
    name.retain(|c| {
        let was_inside = depth > 0;
        depth = (depth + usize::from(c == '<')).saturating_sub(usize::from(c == '>'));
        !was_inside && depth == 0
    });
    name
}
