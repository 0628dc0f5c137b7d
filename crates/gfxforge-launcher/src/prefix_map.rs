//! Paths as `-ffile-prefix-map` and its relatives make the compiler write them.

use gfxforge_scan::bytes::{Word, split_once};

/// The maps of one pass, each in command-line order.
#[derive(Default)]
pub(crate) struct PrefixMaps {
    pub debug: PrefixMap,
    pub macros: PrefixMap,
}

#[derive(Default)]
pub(crate) struct PrefixMap(Vec<Rule>);

#[derive(PartialEq)]
struct Rule {
    option: Word,
    old: Word,
    new: Word,
}

impl PrefixMaps {
    /// Takes `option` if it is a prefix map that all compilers read alike.
    pub(crate) fn add(&mut self, option: &[u8]) -> bool {
        let Some((name, value)) = split_once(option, b'=') else { return false };
        let maps = match name {
            b"-fdebug-prefix-map" => vec![&mut self.debug],
            b"-fmacro-prefix-map" => vec![&mut self.macros],
            b"-ffile-prefix-map" => vec![&mut self.debug, &mut self.macros],
            _ => return false,
        };
        let Some((old, new)) = split_once(value, b'=') else { return false };
        for map in maps {
            map.0.push(Rule { option: name.to_vec(), old: old.to_vec(), new: new.to_vec() });
        }
        // With a second `=`, clang splits at the first and GCC at the last.
        !new.contains(&b'=')
    }

    pub(crate) fn old_prefixes(&self) -> impl Iterator<Item = &Word> {
        self.debug.0.iter().chain(&self.macros.0).map(|rule| &rule.old)
    }
}

impl PrefixMap {
    /// Text that is equal for two paths only if the compiler writes them alike.
    pub(crate) fn apply(&self, path: &[u8]) -> Word {
        let matching: Vec<_> = self.0.iter().filter(|rule| path.starts_with(&rule.old)).collect();
        let Some((last, earlier)) = matching.split_last() else { return path.to_vec() };
        // Some compilers take the last match, some the longest, and GCC ranks the options too.
        let loses = |rule: &Rule| rule.option == last.option && rule.old.len() < last.old.len();
        if earlier.iter().all(|rule| rule == last || loses(rule)) {
            return [&last.new, &path[last.old.len()..]].concat();
        }
        let choices =
            matching.iter().map(|rule| [&rule.option, &rule.new, &path[rule.old.len()..]].join(&0));
        choices.collect::<Vec<_>>().join(&0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(maps: &[&str], path: &str) -> Word {
        let mut all = PrefixMaps::default();
        for map in maps {
            assert!(all.add(format!("-ffile-prefix-map={map}").as_bytes()));
        }
        all.debug.apply(path.as_bytes())
    }

    #[test]
    fn the_last_match_wins_when_it_is_also_the_longest() {
        assert_eq!(apply(&["/s=/store", "/s/a-1=.", "/t=x"], "/s/a-1/k.h"), b"./k.h");
        assert_eq!(apply(&["/t=x"], "/s/k.h"), b"/s/k.h");
    }

    #[test]
    fn maps_that_compilers_rank_differently_all_count() {
        assert_ne!(apply(&["/s/a=.", "/s=x"], "/s/a/k.h"), apply(&["/s/b=.", "/s=x"], "/s/b/k.h"));
        assert_ne!(apply(&["/s/a=1", "/s=x"], "/s/a/k.h"), apply(&["/s/a=2", "/s=x"], "/s/a/k.h"));
    }
}
