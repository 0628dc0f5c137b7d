//! The version of a project whose build files do not state it.

use super::model::Project;
use super::names::version_in;
use super::sources;

/// How deep in a project its version header is looked for.
const HEADER_DEPTH: usize = 4;

/// From a file of its own, or from macros such as `NAME_VERSION_MAJOR`.
pub(super) fn find(project: &Project<'_>, name: &str) -> Option<String> {
    let (folder, name) = (project.folder(), name.to_lowercase());
    let start = format!("{}_", name.to_uppercase().replace('-', "_"));
    let mut headers = sources::files(&folder, HEADER_DEPTH).filter(|file| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        (stem == name || stem.contains("version")) && !sources::is_aside(&folder, file)
    });
    version_in(&project.text(&["VERSION", "VERSION.txt", "version.txt"]))
        .or_else(|| headers.find_map(|file| in_header(&sources::read_code(&file), &start)))
}

fn in_header(text: &str, start: &str) -> Option<String> {
    let defined = |end: &str| {
        text.lines().find_map(|line| {
            let mut words = line.trim_start().strip_prefix("#define")?.split_whitespace();
            (words.next()?.strip_prefix(start)? == end).then(|| words.next())?
        })
    };
    let part = |part| defined(&format!("VERSION_{part}")).or(defined(&format!("{part}_VERSION")));
    let parts: Vec<&str> = ["MAJOR", "MINOR", "PATCH"].into_iter().map_while(part).collect();
    let quoted = |end: &str| defined(end)?.strip_prefix('"')?.strip_suffix('"');
    version_in(&parts.join("."))
        .or_else(|| version_in(quoted("VERSION").or(quoted("VERSION_STRING"))?))
}
