//! The commands that only compute a value: `list`, `string`, `file` and the like.

use super::files::{Files, joined};
use super::variables::{PERHAPS, UNKNOWN, Variables, is_known, items};

/// How the commands start that set no variable.
const SET_NOTHING: [&str; 9] =
    ["add_", "target_", "set_", "install", "include_", "link_", "message", "configure_", "mark_"];

/// Sets what `command` sets. What cannot be worked out is marked as unknown.
pub(super) fn compute(command: &str, words: &[&str], variables: &mut Variables, files: &mut Files) {
    let folder = variables.peek("CMAKE_CURRENT_SOURCE_DIR").unwrap_or_default().to_owned();
    let mut old = |name: &str| variables.get(name).unwrap_or_default();
    let (name, value): (&str, Option<String>) = match (command, words) {
        ("list", ["APPEND" | "PREPEND", name, more @ ..]) => (
            name,
            Some(items(&old(name)).chain(more.iter().copied()).collect::<Vec<_>>().join(";")),
        ),
        ("list", ["INSERT", name, _, more @ ..]) => {
            (name, Some(format!("{};{}", more.join(";"), old(name))))
        }
        ("list", ["REMOVE_ITEM", name, gone @ ..]) => {
            let list = old(name);
            (name, Some(items(&list).filter(|i| !gone.contains(i)).collect::<Vec<_>>().join(";")))
        }
        ("list", ["REMOVE_DUPLICATES" | "SORT" | "REVERSE", ..]) => return,
        ("list", ["GET", list, index, name]) => {
            let list = Some(old(list)).filter(|list| is_known(list));
            (name, list.and_then(|list| Some(items(&list).nth(index.parse().ok()?)?.to_owned())))
        }
        ("list", ["LENGTH" | "FIND" | "JOIN" | "SUBLIST" | "GET", list, .., name]) => {
            old(list);
            (name, None)
        }
        ("list", [_, name, ..]) => (name, Some(format!("{PERHAPS};{}", old(name)))),
        ("string", ["TOUPPER", text, name]) => (name, Some(text.to_ascii_uppercase())),
        ("string", ["TOLOWER", text, name]) => (name, Some(text.to_ascii_lowercase())),
        ("string", ["STRIP", text, name]) => (name, Some(text.trim().to_owned())),
        ("string", ["APPEND", name, more @ ..]) => (name, Some(old(name) + &more.concat())),
        ("string", ["CONCAT", name, parts @ ..]) => (name, Some(parts.concat())),
        ("string", ["REPLACE", from, to, name, parts @ ..]) => {
            let is_modest = !from.is_empty() && is_known(from) && to.len() < 64;
            (name, is_modest.then(|| parts.concat().replace(from, to)))
        }
        ("string", ["REGEX", "REPLACE", _, _, name, ..] | ["REGEX", _, _, name, ..]) => {
            (name, None)
        }
        ("file", ["READ", file, name]) => (name, files.text(&joined(&folder, file))),
        ("file", ["STRINGS", file, name] | ["STRINGS", file, name, "LIMIT_COUNT", _]) => {
            let lines = |text: String| text.lines().collect::<Vec<_>>().join(";");
            (name, files.text(&joined(&folder, file)).map(lines))
        }
        ("file", [kind @ ("GLOB" | "GLOB_RECURSE"), name, patterns @ ..]) => {
            let found = |pattern: &&str| {
                let found = files.glob(&joined(&folder, pattern), *kind != "GLOB");
                found.map_or(UNKNOWN.to_owned(), |found| found.join(";"))
            };
            let patterns = patterns.iter().filter(|word| **word != "CONFIGURE_DEPENDS");
            (name, Some(patterns.map(found).collect::<Vec<_>>().join(";")))
        }
        ("get_filename_component", [name, path, part, ..]) => {
            (name, path_part(&folder, path, part))
        }
        ("math", [_, name, ..]) => (name, None),
        ("cmake_parse_arguments", ["PARSE_ARGV", _, start, ..] | [start, ..]) => {
            variables.foreign_starts.insert(start.to_lowercase());
            return;
        }
        _ => return forget_outputs(command, words, variables),
    };
    variables.assign(name, value.or_else(|| Some(UNKNOWN.to_owned())));
}

fn path_part(folder: &str, path: &str, part: &str) -> Option<String> {
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    match part {
        _ if !is_known(path) => None,
        "ABSOLUTE" | "REALPATH" => Some(joined(folder, path)),
        "DIRECTORY" | "PATH" => Some(parent.to_owned()),
        "NAME" => Some(name.to_owned()),
        "NAME_WE" => name.split('.').next().map(str::to_owned),
        _ => None,
    }
}

/// A command that is not understood may set any variable that it names.
fn forget_outputs(command: &str, words: &[&str], variables: &mut Variables) {
    if SET_NOTHING.iter().any(|start| command.starts_with(start)) {
        return;
    }
    for (before, name) in [""].iter().chain(words).zip(words) {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if before.ends_with("_VARIABLE") || (is_name && variables.peek(name).is_none()) {
            variables.set(name, UNKNOWN);
        }
    }
}
