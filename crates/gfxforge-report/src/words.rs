//! Numbers, lists and names as a reader wants them.

use std::collections::HashMap;

pub(crate) use gfxforge_verify::names::{printable, shorten};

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

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// For each path, the fewest last parts that tell it from the others.
pub(crate) fn distinct_tails<'a>(paths: &[&'a str]) -> Vec<&'a str> {
    let tails = |path: &'a str| path.rmatch_indices('/').map(move |(slash, _)| &path[slash + 1..]);
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for tail in paths.iter().flat_map(|&path| tails(path).chain([path])) {
        *uses.entry(tail).or_default() += 1;
    }
    // A folder of kernel files is called `library`, which alone says nothing.
    let is_vague = |tail: &str| {
        let first = tail.split('/').next().unwrap_or_default();
        matches!(first, "" | "library" | "*") || first.starts_with(|c: char| c.is_ascii_digit())
    };
    let shortest =
        |&path| tails(path).find(|tail| uses[tail] == 1 && !is_vague(tail)).unwrap_or(path);
    paths.iter().map(shortest).collect()
}

/// The first few items, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>, shown: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > shown + 1 {
        let more = format!("{} more", number(items.len() - shown));
        items.splice(shown.., [more]);
    }
    list(items)
}

/// Sorts gfx900 before gfx1030, and both before other vendors' targets.
pub(crate) fn target_order(target: &str) -> (bool, bool, usize, String) {
    let processor = target.split(':').next().unwrap_or(target);
    (!target.starts_with("gfx"), target.contains("generic"), processor.len(), target.to_owned())
}
