//! What the names in a project say, and what they become in a recipe.

use gfxforge_spec::Version;

const MAX_NAME_BYTES: usize = 64;
/// How CMake's own variables start.
const OWNED_BY_CMAKE: [&str; 6] =
    ["CMAKE_", "CPACK_", "CTEST_", "FETCHCONTENT_", "BUILD_SHARED_LIBS", "BUILD_TESTING"];
/// Words in the options that serve a project's own developers.
const FOR_DEVELOPERS: [&str; 22] = [
    "asan",
    "ccache",
    "codecov",
    "coverage",
    "cppcheck",
    "doc",
    "docs",
    "documentation",
    "doxygen",
    "gcov",
    "gprof",
    "iwyu",
    "lint",
    "sanitize",
    "sanitizer",
    "sanitizers",
    "tidy",
    "tsan",
    "ubsan",
    "verbose",
    "warnings",
    "werror",
];

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(['_', '-']).any(|word| words.contains(&word))
}

/// Whether an option is best left at the project's default, with no variant.
pub(super) fn is_noise(option: &str) -> bool {
    // Some projects declare a folder as if it were a switch.
    ["_DIR", "_PATH", "_ROOT"].iter().any(|end| option.ends_with(end))
        || OWNED_BY_CMAKE.iter().any(|start| option.starts_with(start))
        || has_word(option, &FOR_DEVELOPERS)
}

/// Whether an option builds for the CPU at hand, which a stored package must not count on.
pub(super) fn is_for_this_cpu(option: &str) -> bool {
    let lower = option.to_lowercase();
    let stem =
        ["_arch", "_cpu", "_opt"].iter().fold(&*lower, |name, end| name.trim_end_matches(end));
    stem.rsplit(['_', '-']).next() == Some("native") && !has_word(option, &["no", "disable"])
}

/// Whether a variable seems to list AMD GPUs.
pub(super) fn is_target_variable(name: &str) -> bool {
    let name = name.to_uppercase();
    let ends = ["TARGET", "TARGETS", "ARCH", "ARCHS", "ARCHITECTURE", "ARCHITECTURES"];
    (name.contains("GPU") || has_word(&name, &["hip", "offload", "rocm", "gfx", "amd"]))
        && !name.contains("CUDA")
        && ends.iter().any(|end| name.ends_with(end))
}

/// Whether a spec can have `text` as a value, with no quotes.
pub(super) fn is_value(text: &str) -> bool {
    let is_bool = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text));
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !is_bool
}

pub(crate) fn package_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(MAX_NAME_BYTES);
    if name.is_empty() { "project".to_owned() } else { name.to_lowercase() }
}

/// `MYBLAS_WITH_TENSILE` in the project `myblas` is `tensile`.
pub(super) fn short_name(option: &str, project: &str) -> String {
    let own = format!("{}_", package_name(project).replace('-', "_"));
    let fillers = [own.as_str(), "build_", "enable_", "use_", "with_", "enable-", "with-"];
    let lower = package_name(option);
    let mut short = lower.as_str();
    while let Some(rest) = fillers.iter().find_map(|filler| short.strip_prefix(filler)) {
        short = rest;
    }
    package_name(if short.is_empty() { option } else { short })
}

/// `text` as a version, if it is one such as `1.2` or `v1.2-rc1`.
pub(super) fn version_in(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches(['v', 'V']).replace('+', "-");
    let is_version =
        text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<Version>().is_ok();
    is_version.then_some(text)
}

/// The name and version in a tag or a file name, such as `fmt-10.2.1`.
pub(super) fn split_release(text: &str) -> (&str, Option<String>) {
    let starts = text.match_indices(['-', '_', '/']).map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut ways = [("", text)].into_iter().chain(starts).filter(|(_, rest)| rest.contains('.'));
    ways.find_map(|(name, rest)| Some((name, Some(version_in(rest)?)))).unwrap_or((text, None))
}
