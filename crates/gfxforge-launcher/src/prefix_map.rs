//! Paths as `-ffile-prefix-map` and its relatives make the compiler write them.

use crate::bytes::{Word, split_once};

/// The maps of one pass, as old and new prefixes in command-line order.
#[derive(Default)]
pub(crate) struct PrefixMaps {
    pub debug: PrefixMap,
    pub macros: PrefixMap,
}

#[derive(Default)]
pub(crate) struct PrefixMap(Vec<(Word, Word)>);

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
            map.0.push((old.to_vec(), new.to_vec()));
        }
        // With a second `=`, clang splits at the first and GCC at the last.
        !new.contains(&b'=')
    }

    pub(crate) fn old_prefixes(&self) -> impl Iterator<Item = &Word> {
        self.debug.0.iter().chain(&self.macros.0).map(|(old, _)| old)
    }
}

impl PrefixMap {
    /// Text that is equal for two paths only if the compiler writes them alike.
    pub(crate) fn apply(&self, path: &[u8]) -> Word {
        let matching: Vec<_> = self.0.iter().filter(|(old, _)| path.starts_with(old)).collect();
        let Some((last, earlier)) = matching.split_last() else { return path.to_vec() };
        let mapped = |(old, new): &(Word, Word)| [new, &path[old.len()..]].concat();
        // Some compilers take the last match and some the longest.
        if earlier.iter().all(|entry| entry.0.len() < last.0.len() || entry == last) {
            return mapped(last);
        }
        let choices = matching.iter().map(|(old, new)| [new, &path[old.len()..]].join(&0));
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
