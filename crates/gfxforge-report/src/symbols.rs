//! Folds long lists of symbols into families.

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use gfxforge_verify::names::demangle;
use gfxforge_verify::names::without_parameters;

use crate::words::{number, shorten};

/// A list this short is given name by name.
const LISTED_IN_FULL: usize = 12;
const FAMILIES_SHOWN: usize = 10;
const LONGEST_NAME: usize = 90;

/// The name without its parameters, short enough for a line.
pub(crate) fn brief(name: &str) -> String {
    shorten(&without_parameters(name).unwrap_or_else(|| name.to_owned()), LONGEST_NAME)
}

/// A few words for any number of symbols, the largest families first.
pub(crate) fn summarize(names: &[&str]) -> Vec<String> {
    let families = families(names);
    let no_templates = names.iter().all(|name| !name.starts_with("_Z"));
    if names.len() <= 3 || (no_templates && names.len() <= LISTED_IN_FULL) {
        return names.iter().map(|name| brief(name)).collect();
    }
    let (shown, hidden) = families.split_at(families.len().min(FAMILIES_SHOWN));
    let label = |(family, members): &(String, Vec<&str>)| match members[..] {
        [only] => brief(only),
        _ => format!("{} ({})", shorten(family, LONGEST_NAME), number(members.len())),
    };
    let rest: usize = hidden.iter().map(|(_, members)| members.len()).sum();
    let more = (rest > 0).then(|| format!("and {} more", number(rest)));
    shown.iter().map(label).chain(more).collect()
}

/// Instances of one template are a family, and so are the precisions and forms of one routine.
fn families<'a>(names: &[&'a str]) -> Vec<(String, Vec<&'a str>)> {
    let mut precisions: BTreeMap<_, BTreeSet<char>> = BTreeMap::new();
    for (letter, routine) in names.iter().filter_map(|name| precision_and_routine(name)) {
        precisions.entry(routine).or_default().insert(letter);
    }
    let mut families: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for &name in names {
        let routine = precision_and_routine(name).map(|(_, routine)| routine);
        let family = match (without_parameters(name), routine, prefix_and_word(name)) {
            (Some(plain), ..) => match plain.split_once('<') {
                Some((template, _)) => format!("{template}<…>"),
                None => plain,
            },
            (_, Some(routine), _) if precisions[&routine].len() > 1 => {
                format!("{}?{}*", routine.0, routine.1)
            }
            (.., Some((prefix, word))) => {
                format!("{prefix}{}*", word.trim_end_matches(|c: char| c.is_ascii_digit()))
            }
            _ => name.to_owned(),
        };
        families.entry(family).or_default().push(name);
    }
    let mut families: Vec<_> = families.into_iter().collect();
    families.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    families
}

/// `rocblas_` and `sgemm` of `rocblas_sgemm_batched`, or `hipblas` and `Sgemm` of `hipblasSgemmEx`.
fn prefix_and_word(name: &str) -> Option<(&str, &str)> {
    let word_end = |text: &str| {
        let mut later = text.char_indices().skip(1);
        later.find(|&(_, c)| c == '_' || c.is_ascii_uppercase()).map(|(at, _)| at)
    };
    let end = word_end(name)?;
    let (prefix, rest) = name.split_at(end + usize::from(name[end..].starts_with('_')));
    Some((prefix, &rest[..word_end(rest).unwrap_or(rest.len())]))
}

/// `s`, then `rocblas_` and `gemm`, of `rocblas_sgemm_batched`.
fn precision_and_routine(name: &str) -> Option<(char, (&str, &str))> {
    let (prefix, word) = prefix_and_word(name)?;
    let routine = word.strip_prefix(|c| "hsdczHSDCZ".contains(c)).filter(|rest| rest.len() > 1)?;
    Some((word.chars().next()?, (prefix, routine)))
}
