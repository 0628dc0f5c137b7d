//! Addresses, which show without their secrets.

use std::fmt;
use std::net::IpAddr;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

#[derive(Clone)]
pub(crate) struct Url {
    pub scheme: String,
    /// `user:password`, or empty.
    pub login: String,
    /// With its port, unless that is the usual one.
    pub host: String,
    /// Empty, or starting with `/`.
    pub path: String,
    pub query: String,
}

impl Url {
    /// The error quotes nothing, as any part of a mistyped address may be a password.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let (scheme, rest) = text.trim().split_once("://").ok_or("it has no `://`")?;
        let scheme = scheme.to_ascii_lowercase();
        let rest = rest.split('#').next().unwrap_or_default();
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, port) =
            host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "0"));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._[]:".contains(c);
        if name.is_empty() || !name.chars().all(is_plain) || port.parse::<u16>().is_err() {
            return Err("it has no valid host and port; in a password, write `/` as %2F");
        }
        let is_usual = matches!((&*scheme, port), ("http", "80") | ("https", "443"));
        Ok(Self {
            login: login.to_owned(),
            host: if is_usual { name } else { host }.to_ascii_lowercase(),
            path: path.to_owned(),
            query: query.to_owned(),
            scheme,
        })
    }

    /// What lies at `name` under this folder.
    pub(crate) fn child(&self, name: &str) -> Self {
        Self { path: format!("{}/{name}", self.path.trim_end_matches('/')), ..self.clone() }
    }

    pub(crate) fn with_query(mut self, more: &str) -> Self {
        if !self.query.is_empty() && !more.is_empty() {
            self.query.push('&');
        }
        self.query.push_str(more);
        self
    }

    /// Where a `Location` or `Link` header leads from here.
    pub(crate) fn follow(&self, reference: &str) -> Result<Self, &'static str> {
        let Self { scheme, host, path, .. } = self;
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let has_scheme = reference.split_once("://").is_some_and(|(s, _)| !s.contains(['/', '?']));
        let mut next = Self::parse(&match reference.as_bytes() {
            _ if has_scheme => reference.to_owned(),
            [b'/', b'/', ..] => format!("{scheme}:{reference}"),
            [b'/', ..] => format!("{scheme}://{host}{reference}"),
            [b'?', ..] => format!("{scheme}://{host}{path}{reference}"),
            _ => format!("{scheme}://{host}{folder}/{reference}"),
        })?;
        if next.is_same_server(self) {
            next.login.clone_from(&self.login);
        }
        Ok(next)
    }

    pub(crate) fn is_same_server(&self, other: &Self) -> bool {
        (&self.scheme, &self.host) == (&other.scheme, &other.host)
    }

    /// Whether its server is on this machine.
    pub(crate) fn is_loopback(&self) -> bool {
        let host = &*self.host;
        let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |it| it.0);
        name == "localhost"
            || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// All of it, secrets included.
    pub(super) fn in_full(&self) -> String {
        let Self { scheme, login, host, path, query } = self;
        let at = if login.is_empty() { "" } else { "@" };
        let mark = if query.is_empty() { "" } else { "?" };
        let text = format!("{scheme}://{login}{at}{host}{path}{mark}{query}");
        utf8_percent_encode(&text, UNSENDABLE).to_string()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let login = if self.login.is_empty() { "" } else { "***@" };
        write!(out, "{}://{login}{}{}", self.scheme, self.host, self.path.trim_end_matches('/'))
    }
}

/// `text` as one part of a path or a query.
pub(crate) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Sorted, as AWS's signatures want it.
pub(crate) fn query(pairs: &[(&str, &str)]) -> String {
    let mut pairs = pairs.to_vec();
    pairs.sort_unstable();
    let pairs = pairs.iter().map(|(name, value)| format!("{name}={}", escaped(value)));
    pairs.collect::<Vec<_>>().join("&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_sent_and_never_shown() {
        let url = Url::parse("HTTPS://me:p@ss@Host.test:443/a b/?sig=1#x").unwrap().child("c");
        assert_eq!(url.to_string(), "https://***@host.test/a b/c");
        assert_eq!(url.in_full(), "https://me:p@ss@host.test/a%20b/c?sig=1");
        for bad in ["http://", "http://me:pa/ss@host.test", "http://a b", "http://[::1]:x"] {
            assert!(Url::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_login_follows_a_redirect_only_on_its_own_server() {
        let url = Url::parse("https://me:pw@[::1]:8/a/b?q").unwrap();
        for (reference, full) in [
            ("c?to=x://y", "https://me:pw@[::1]:8/a/c?to=x://y"),
            ("/c", "https://me:pw@[::1]:8/c"),
            ("?n=2", "https://me:pw@[::1]:8/a/b?n=2"),
            ("//other.test/c", "https://other.test/c"),
            ("http://[::1]:8/c", "http://[::1]:8/c"),
        ] {
            assert_eq!(url.follow(reference).unwrap().in_full(), full);
        }
    }
}
