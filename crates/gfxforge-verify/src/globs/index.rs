//! Matches a name against thousands of globs at once.

use std::collections::{BTreeSet, HashMap};
use std::ffi::CString;

use super::Glob;

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Patterns, each with a number. Where there are many,
/// each is filed under its rarest run of plain characters, and tried only on names that have it.
#[derive(Debug, Default)]
pub(crate) struct GlobIndex {
    /// Each distinct pattern, and the numbers that share it.
    patterns: Vec<(Glob, Vec<usize>)>,
    exact: HashMap<Vec<u8>, usize>,
    by_run: HashMap<Vec<u8>, Vec<usize>>,
    /// The patterns with no such run, which every name must try.
    unfiled: Vec<usize>,
    /// Whether each pattern starts as a mangled name does, so that demangling could add no match.
    pub(crate) is_all_mangled: bool,
}

impl GlobIndex {
    const RUN: usize = 4;
    /// So few are tried sooner than they are looked up.
    const FEW: usize = 8;

    pub(crate) fn new(globs: impl Iterator<Item = (Glob, usize)>) -> Self {
        let (mut patterns, mut places) = (Vec::new(), HashMap::new());
        for (glob, number) in globs {
            let at = *places.entry(glob.text().to_owned()).or_insert(patterns.len());
            if at == patterns.len() {
                patterns.push((glob, Vec::new()));
            }
            patterns[at].1.push(number);
        }
        let (wild, plain): (Vec<_>, Vec<_>) =
            places.into_iter().partition(|(pattern, _)| pattern.contains(WILDCARDS));
        let mut uses = HashMap::<&[u8], usize>::new();
        for run in wild.iter().flat_map(|(pattern, _)| Self::runs(pattern)) {
            *uses.entry(run).or_default() += 1;
        }
        let (mut by_run, mut unfiled) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (pattern, at) in &wild {
            match Self::runs(pattern).min_by_key(|run| uses[run]).filter(|_| wild.len() > Self::FEW)
            {
                Some(run) => by_run.entry(run.to_vec()).or_default().push(*at),
                None => unfiled.push(*at),
            }
        }
        let exact = plain.into_iter().map(|(name, at)| (name.into_bytes(), at)).collect();
        let is_all_mangled = patterns.iter().all(|(glob, ..)| glob.text().starts_with("_Z"));
        Self { patterns, exact, by_run, unfiled, is_all_mangled }
    }

    /// The runs that every match must hold. `**/` may match nothing, so a slash ends one.
    fn runs(pattern: &str) -> impl Iterator<Item = &[u8]> {
        let certain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
        certain.split(['*', '?', '/']).flat_map(|part| part.as_bytes().windows(Self::RUN))
    }

    fn to_try(&self, name: &[u8]) -> impl Iterator<Item = &usize> {
        let runs = if self.by_run.is_empty() { &[] } else { name }.windows(Self::RUN);
        runs.filter_map(|run| self.by_run.get(run)).flatten().chain(&self.unfiled)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The numbers of the patterns that match any of `names`, sorted.
    pub(crate) fn matching<'a>(&self, names: impl Iterator<Item = &'a [u8]>) -> Vec<usize> {
        let mut found = BTreeSet::new();
        for name in names {
            let Ok(terminated) = CString::new(name) else { continue };
            let wild = self
                .to_try(name)
                .filter(|&&at| self.patterns[at].0.matches_terminated(&terminated));
            found.extend(wild.chain(self.exact.get(name)).flat_map(|&at| &self.patterns[at].1));
        }
        found.into_iter().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_tried_on_few_of_many_globs_and_misses_none() {
        let numbered = (0..2000).map(|number| format!("*kernel_{number:04}_*"));
        let others = ["*", "**/_Z6kernel*", "_Z6kernel_0042_v", "_Z[67]kernel*", "{a,_Z6}k*", "b*"];
        let patterns = numbered.chain(others.map(String::from));
        let index = GlobIndex::new(patterns.map(|text| Glob::new(&text).unwrap()).zip(0..));
        let found = index.matching([&b"_Z6kernel_0042_v"[..]].into_iter());
        assert_eq!(found, [42, 2000, 2001, 2002, 2003, 2004]);
        let tried = index.to_try(b"_Z6kernel_0042_v").count();
        assert!(tried < 20, "{tried}");
    }
}
