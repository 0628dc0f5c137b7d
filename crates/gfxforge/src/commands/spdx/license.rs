//! A recipe's `license` is free text, and SPDX takes only an expression of the names on its list.

/// Those of SPDX's list that GPU stacks use.
const LICENSES: &str = "0BSD AGPL-3.0-only AGPL-3.0-or-later Apache-2.0 Artistic-2.0 BSD-2-Clause \
    BSD-2-Clause-Patent BSD-3-Clause BSD-3-Clause-Clear BSD-3-Clause-LBNL BSD-3-Clause-Open-MPI \
    BSD-4-Clause BSL-1.0 CC-BY-4.0 CC0-1.0 CECILL-B CECILL-C EPL-2.0 GPL-2.0-only GPL-2.0-or-later \
    GPL-3.0-only GPL-3.0-or-later ISC LGPL-2.0-only LGPL-2.0-or-later LGPL-2.1-only \
    LGPL-2.1-or-later LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MPL-2.0 NCSA PSF-2.0 Unicode-3.0 \
    Unlicense Zlib";
const EXCEPTIONS: &str = "GCC-exception-3.1 LLVM-exception";

/// `text` as SPDX spells it, if it is an expression of known names.
pub(super) fn expression(text: &str) -> Option<String> {
    let known = |list: &'static str, word: &str| {
        list.split(' ').find(|name| name.eq_ignore_ascii_case(word))
    };
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let mut words = spaced.split_whitespace().peekable();
    let (mut spelt, mut depth) = (String::new(), 0_usize);
    loop {
        while words.next_if_eq(&"(").is_some() {
            (spelt, depth) = (spelt + "(", depth + 1);
        }
        spelt += known(LICENSES, words.next()?)?;
        if words.next_if(|word| word.eq_ignore_ascii_case("WITH")).is_some() {
            spelt.extend([" WITH ", known(EXCEPTIONS, words.next()?)?]);
        }
        while words.next_if_eq(&")").is_some() {
            (spelt, depth) = (spelt + ")", depth.checked_sub(1)?);
        }
        match words.next() {
            Some(word) => spelt.extend([" ", known("AND OR", word)?, " "]),
            None => return (depth == 0).then_some(spelt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_expression_of_known_names_passes() {
        let spelt = expression("( mit or NCSA ) and Apache-2.0 with LLVM-exception");
        assert_eq!(spelt.as_deref(), Some("(MIT OR NCSA) AND Apache-2.0 WITH LLVM-exception"));
        for text in ["", "MIT OR", "(MIT", "MIT)", "MIT ISC", "MIT WITH ISC", "BSD", "MIT/ISC"] {
            assert_eq!(expression(text), None, "{text}");
        }
    }
}
