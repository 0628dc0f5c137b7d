//! Versions, ordered as Debian orders them. RPM, conda and Python agree on all but odd ones, and a
//! version here only chooses among packages of one name.

use std::cmp::Ordering;

/// A bound such as `>= 1.2`.
#[derive(Debug, Clone)]
pub(super) struct Bound {
    allowed: Vec<Ordering>,
    version: String,
}

impl Bound {
    /// Reads `>= 1.2`, `<<2`, `==1.2.*`, `~=1.2` or a bare `1.2`.
    pub(super) fn parse(text: &str) -> Self {
        let version = text.trim().trim_start_matches(['<', '>', '=', '!', '~']);
        let sign = &text.trim()[..text.trim().len() - version.len()];
        let allows = |order: &Ordering| match order {
            Ordering::Less => sign.contains(['<', '!']),
            Ordering::Equal => sign.is_empty() || (sign.contains('=') && !sign.contains('!')),
            Ordering::Greater => sign.contains(['>', '!', '~']),
        };
        let allowed =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter().filter(allows);
        Self {
            allowed: allowed.collect(),
            version: version.trim().trim_end_matches(['*', '.']).into(),
        }
    }

    pub(super) fn allows(&self, version: &str) -> bool {
        // `= 1.2` takes in 1.2-3 and 1.2.1, as RPM and conda mean it.
        let is_within =
            version.strip_prefix(&self.version).is_some_and(|rest| rest.starts_with(['-', '.']));
        self.allowed.contains(&compare(version, &self.version))
            || (is_within && self.allowed == [Ordering::Equal])
    }
}

pub(super) fn compare(a: &str, b: &str) -> Ordering {
    let with_epoch = |version: &str| {
        if version.contains(':') { version.to_owned() } else { format!("0:{version}") }
    };
    key(&with_epoch(a)).cmp(&key(&with_epoch(b)))
}

/// `~` comes before the end, the end before letters, and those before all else. A number counts
/// by its length and then its digits.
fn key(mut version: &str) -> Vec<i64> {
    let weight = |byte: u8| match byte {
        b'~' => -1,
        b'-' => 1,
        _ if byte.is_ascii_alphabetic() => i64::from(byte),
        _ => i64::from(byte) + 256,
    };
    let mut key = Vec::new();
    while !version.is_empty() {
        let (text, rest) =
            version.split_at(version.find(|c: char| c.is_ascii_digit()).unwrap_or(version.len()));
        version = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = rest[..rest.len() - version.len()].trim_start_matches('0');
        key.extend(
            text.bytes()
                .map(weight)
                .chain([0, digits.len() as i64])
                .chain(digits.bytes().map(i64::from)),
        );
    }
    key.push(0);
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_debians_order() {
        let rising =
            ["1.0~rc1-1", "1.0-1", "1.0-2", "1.0+dfsg-1", "1.0.1-1", "1.9", "1.10", "1:0.1"];
        for pair in rising.windows(2) {
            assert_eq!(compare(pair[0], pair[1]), Ordering::Less, "{pair:?}");
        }
        assert_eq!(compare("1.01", "0:1.1"), Ordering::Equal);
    }

    #[test]
    fn bounds_are_read_in_each_spelling() {
        for (bound, inside, outside) in [
            (">= 1.2", "1.10", "1.1"),
            ("<<2", "1.9", "2"),
            ("==1.2.*", "1.2.7", "1.20"),
            ("!=1.2", "1.3", "1.2"),
            ("~=1.2", "1.4", "1.1"),
            ("6.4", "6.4-1", "6.5"),
        ] {
            assert!(
                Bound::parse(bound).allows(inside) && !Bound::parse(bound).allows(outside),
                "{bound}"
            );
        }
    }
}
