//! What a package asks for, in each format's own words.

use gfxforge_verify::Glob;

use super::version::{Bound, Scheme};

/// The Python that a wheel's markers are tried with.
const PYTHON: &str = "3.14";

#[derive(Debug, Clone, Default)]
pub(super) struct Dependency {
    pub(super) name: String,
    pub(super) bounds: Vec<Bound>,
    /// What a conda package's build string must match.
    pub(super) build: Option<Glob>,
}

/// Any one of these will do.
pub(super) type Alternatives = Vec<Dependency>;

impl Dependency {
    pub(super) fn on(name: &str, bounds: &str, scheme: Scheme) -> Self {
        let bounds = bounds.split(',').filter(|text| !text.trim().is_empty());
        let bounds = bounds.flat_map(|text| Bound::parse(text, scheme)).collect();
        Self { name: name.to_owned(), bounds, build: None }
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_at(
        text.find(|c: char| !c.is_alphanumeric() && !"+-._".contains(c)).unwrap_or(text.len()),
    )
}

/// Reads `a:any (>= 1) | b`.
pub(super) fn debian(text: &str) -> Alternatives {
    let one = |text: &str| {
        let bound = text.split(['(', ')']).nth(1).unwrap_or_default();
        Dependency::on(split_name(text).0, bound, Scheme::System)
    };
    text.split('|').map(one).collect()
}

/// Reads a name with its bound, or a rich dependency such as `(a >= 1 with a < 2)` or `(a or b)`.
pub(super) fn rpm(name: &str, bound: &str) -> Vec<Alternatives> {
    let Some(rich) = name.strip_prefix('(') else {
        return vec![vec![Dependency::on(name, bound, Scheme::System)]];
    };
    let one = |text: &str| {
        let text = text.trim_start_matches('(');
        let spare = text.matches(')').count().saturating_sub(text.matches('(').count());
        let text = (0..spare).fold(text, |text, _| text.strip_suffix(')').unwrap_or(text));
        let (name, bound) = text.split_once(' ').unwrap_or((text, ""));
        Dependency::on(name, bound, Scheme::System)
    };
    let wanted = [" if ", " unless ", " without "]
        .iter()
        .fold(rich, |text, word| text.split(word).next().unwrap_or(text));
    let all = wanted.split(" with ").flat_map(|part| part.split(" and "));
    all.map(|part| part.split(" or ").map(one).collect()).collect()
}

/// Reads `name >=1,<2|3.* build*`.
pub(super) fn conda(text: &str) -> Alternatives {
    let (name, rest) = split_name(text);
    let mut words = rest.split_whitespace();
    let versions = words.next().unwrap_or_default();
    let build = words.next().and_then(|glob| Glob::new(glob).ok());
    let one = |bounds| Dependency {
        build: build.clone(),
        ..Dependency::on(name, bounds, Scheme::Python)
    };
    versions.split('|').map(one).collect()
}

/// Reads `name[extra] (>=1,<2); marker`. `None` if it does not apply to a plain install on Linux.
pub(super) fn python(text: &str) -> Option<Alternatives> {
    let (wanted, marker) = text.split_once(';').unwrap_or((text, ""));
    let (name, rest) = split_name(wanted);
    let bounds = rest.rsplit([']', '(']).next().filter(|_| !rest.contains('@')).unwrap_or_default();
    let holds = marker.split(" or ").any(|all| all.split(" and ").all(holds));
    (holds && !marker.contains("extra"))
        .then(|| vec![Dependency::on(&python_name(name), &bounds.replace(')', ""), Scheme::Python)])
}

/// One comparison of a marker. What is not known here is taken to hold.
fn holds(comparison: &str) -> bool {
    let comparison = comparison.replace(['(', ')', '"', '\'', ' '], "");
    let (variable, test) = split_name(&comparison);
    let is = |own: &str| match test.split_at_checked(2) {
        Some(("==", value)) => value == own,
        Some(("!=", value)) => value != own,
        _ => true,
    };
    match variable {
        "python_version" | "python_full_version" => {
            Bound::parse(test, Scheme::Python).iter().all(|bound| bound.allows(PYTHON))
        }
        "sys_platform" => is("linux"),
        "platform_system" => is("Linux"),
        "os_name" => is("posix"),
        _ => true,
    }
}

pub(super) fn python_name(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_tried_for_linux_and_a_current_python() {
        for marker in
            ["", ";python_version>='3.9'", "; os_name == 'nt' or sys_platform != \"win32\""]
        {
            assert!(python(&format!("a{marker}")).is_some(), "{marker}");
        }
        for marker in ["python_version<\"3.9\"", "platform_system == 'Windows'", "extra == 'x'"] {
            assert!(python(&format!("a ; {marker}")).is_none(), "{marker}");
        }
    }

    #[test]
    fn rich_rpm_dependencies_keep_their_names_and_bounds() {
        let shape = |text| {
            let one = |each: &Dependency| format!("{}/{}", each.name, each.bounds.len());
            Vec::from_iter(
                rpm(text, "").iter().map(|all| Vec::from_iter(all.iter().map(one)).join("|")),
            )
        };
        assert_eq!(shape("(a >= 1 with a < 2)"), ["a/1", "a/1"]);
        assert_eq!(shape("((a(x86-64) or b(x86-64)) if c)"), ["a(x86-64)/0|b(x86-64)/0"]);
    }
}
