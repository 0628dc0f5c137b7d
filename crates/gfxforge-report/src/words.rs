//! Numbers, lists and names as a reader wants them.

use std::borrow::Cow;

/// Whether the character moves the cursor, starts an escape or reorders the text around it.
pub(crate) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with each hidden character spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let spell = |c: char| if is_hidden(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// `13525` as `13,525`.
pub(crate) fn number(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// `1 library`, `2 libraries`.
pub(crate) fn count(value: usize, noun: &str) -> String {
    match (value, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", number(value)),
        (_, None) => format!("{} {noun}s", number(value)),
    }
}

/// The counts that are not zero, as a list.
pub(crate) fn counts(all: &[(usize, &str)]) -> Vec<String> {
    all.iter().filter(|(value, _)| *value > 0).map(|&(value, noun)| count(value, noun)).collect()
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// A size in decimal units.
pub(crate) fn size(bytes: u64) -> String {
    let value = bytes as f64;
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..999_950 => format!("{:.1} kB", value / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", value / 1e6),
        _ => format!("{:.2} GB", value / 1e9),
    }
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..60 => format!("{seconds:.1} s"),
        whole @ 60..3600 => format!("{} min {:02} s", whole / 60, whole % 60),
        whole => format!("{} h {:02} min", whole / 3600, whole / 60 % 60),
    }
}

/// The text, or its start and an ellipsis.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The fewest last parts of `path` that tell it from the others.
pub(crate) fn distinct_tail<'a>(path: &'a str, all: &[&str]) -> &'a str {
    let is_shared = |slash: usize| {
        let tail = &path[slash..];
        all.iter().any(|&other| other != path && (other.ends_with(tail) || other == &tail[1..]))
    };
    // A folder of kernel files is called `library`, which alone says nothing.
    let is_vague = |slash: usize| {
        let first = path[slash + 1..].split('/').next().unwrap_or_default();
        matches!(first, "" | "library") || first.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut slashes = path.rmatch_indices('/').map(|(slash, _)| slash);
    slashes.find(|&slash| !is_shared(slash) && !is_vague(slash)).map_or(path, |at| &path[at + 1..])
}

/// Sorts gfx900 before gfx1030, and both before other vendors' targets.
pub(crate) fn target_order(target: &str) -> (bool, bool, usize, String) {
    let processor = target.split(':').next().unwrap_or(target);
    (!target.starts_with("gfx"), target.contains("generic"), processor.len(), target.to_owned())
}
