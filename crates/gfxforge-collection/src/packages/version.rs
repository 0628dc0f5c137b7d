//! Versions and bounds on them.

use std::cmp::Ordering;

/// How versions are spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    /// Debian's, with which RPM agrees on all but odd ones.
    System,
    /// Python's, with which conda does.
    Python,
}

/// A bound such as `>= 1.2`.
#[derive(Debug, Clone)]
pub(super) struct Bound {
    sign: String,
    version: String,
    scheme: Scheme,
    /// Whether 1.2 stands for 1.2.1 too.
    is_open: bool,
}

impl Bound {
    /// Reads `>= 1.2`, `<<2`, `==1.2.*`, a bare `1.2`, or `~=1.2`, which is two bounds.
    pub(super) fn parse(text: &str, scheme: Scheme) -> Vec<Self> {
        let text = text.trim();
        let (sign, version) = text.split_at(text.find(|c| !"<>=!~".contains(c)).unwrap_or(0));
        let bound = |sign: &str, version: &str| Self {
            is_open: version.ends_with('*')
                || (scheme == Scheme::Python && ["", "="].contains(&sign)),
            sign: if sign.is_empty() { "=" } else { sign }.to_owned(),
            version: version.trim().trim_end_matches(['*', '.']).to_owned(),
            scheme,
        };
        match version.rsplit_once('.') {
            Some((series, _)) if sign == "~=" => vec![bound(">=", version), bound("=", series)],
            _ if version == "*" => Vec::new(),
            _ => vec![bound(sign, version)],
        }
    }

    pub(super) fn allows(&self, version: &str) -> bool {
        // With no release, `= 1.2` takes in 1.2-3.
        let is_within = version.strip_prefix(&self.version).is_some_and(|rest| {
            rest.starts_with('-')
                || (self.is_open && !rest.starts_with(|c: char| c.is_ascii_digit()))
        });
        match self.scheme.compare(version, &self.version) {
            order if order.is_eq() || is_within => self.sign.contains('=') && self.sign != "!=",
            Ordering::Less => self.sign.contains(['<', '!']),
            _ => self.sign.contains(['>', '!']),
        }
    }
}

impl Scheme {
    pub(super) fn compare(self, a: &str, b: &str) -> Ordering {
        key(&self.as_debian(a)).cmp(&key(&self.as_debian(b)))
    }

    pub(super) fn is_final(self, version: &str) -> bool {
        self == Self::System || !self.as_debian(version).contains('~')
    }

    /// A version with an epoch, that sorts by Debian's rules as this one does by its own.
    fn as_debian(self, version: &str) -> String {
        let separator = if self == Self::System { ':' } else { '!' };
        let (epoch, version) = version.split_once(separator).unwrap_or(("0", version));
        if self == Self::System {
            return format!("{epoch}:{version}");
        }
        let public = version.split('+').next().unwrap_or(version).to_lowercase();
        let stage = public.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let release =
            public[..public.len() - stage.len()].trim_end_matches('.').trim_end_matches(".0");
        let stage = stage.replace(['.', '-', '_'], "").replace("dev", "~~").replace("post", "+");
        let mark = if stage.starts_with(char::is_alphabetic) { "~" } else { "" };
        format!("{epoch}:{release}{mark}{stage}")
    }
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
    fn versions_are_in_their_schemes_order() {
        for (scheme, rising, same) in [
            (
                Scheme::System,
                "1.0~rc1-1 1.0-1 1.0-2 1.0+dfsg-1 1.0.1-1 1.9 1.10 1:0.1",
                ["1.01", "0:1.1"],
            ),
            (
                Scheme::Python,
                "1.0.dev1 1.0a2 1.0b1 1.0rc1 1.0 1.0.post1 1.0.1 1.10 1!0.1",
                ["1.0.0+rocm", "1"],
            ),
        ] {
            for pair in Vec::from_iter(rising.split(' ')).windows(2) {
                assert_eq!(scheme.compare(pair[0], pair[1]), Ordering::Less, "{pair:?}");
            }
            assert_eq!(scheme.compare(same[0], same[1]), Ordering::Equal);
        }
    }

    #[test]
    fn bounds_are_read_in_each_spelling() {
        for (scheme, bound, inside, outside) in [
            (Scheme::System, ">= 1.2", "1.10", "1.1"),
            (Scheme::System, "<<2", "1.9", "2"),
            (Scheme::System, "=6.4", "6.4-1", "6.4.1-1"),
            (Scheme::Python, "==1.2.*", "1.2.7", "1.20"),
            (Scheme::Python, "==1.0", "1.0+rocm6.4", "1.0.1"),
            (Scheme::Python, "!=1.2.*", "1.3", "1.2.1"),
            (Scheme::Python, "~=1.2", "1.4", "2.0"),
            (Scheme::Python, "~=7.0.0", "7.0.2", "7.1.0"),
            (Scheme::Python, "<2.0a0", "1.9", "2.0"),
        ] {
            let allows =
                |version| Bound::parse(bound, scheme).iter().all(|one| one.allows(version));
            assert!(allows(inside) && !allows(outside), "{bound}");
        }
    }
}
