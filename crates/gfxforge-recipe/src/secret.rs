//! Finds the parts of a text that may be secret.

use std::borrow::Cow;
use std::ops::Range;

use toml::de::{DeTable, DeValue};

const SECRET_WORDS: [&str; 11] =
    ["AUTH", "CRED", "KEY", "LICENSE", "PASS", "PIN", "PRIVATE", "PSK", "PWD", "SECRET", "TOKEN"];

/// Whether an environment variable's name says that its value is a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_telling =
        |part: &str| SECRET_WORDS.iter().any(|w| part.starts_with(w) || part.ends_with(w));
    name.split('_').any(is_telling)
}

/// `text` with `***` for the user, password and query of each URL in it.
pub fn hide_credentials(text: &str) -> Cow<'_, str> {
    hide(text, urls(text).flatten().flatten())
}

/// `text` with `***` for the user and password of each URL in it.
pub fn hide_logins(text: &str) -> Cow<'_, str> {
    hide(text, urls(text).filter_map(|[login, _]| login))
}

fn hide(text: &str, spans: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let (mut shown, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            shown.extend([&text[done..span.start], "***"]);
            done = span.end;
        }
    }
    if done == 0 { text.into() } else { (shown + &text[done..]).into() }
}

/// Where each URL has its login and its query.
fn urls(text: &str) -> impl Iterator<Item = [Option<Range<usize>>; 2]> {
    text.match_indices("://").map(|(at, mark)| {
        let start = at + mark.len();
        let url = text[start..].split(|c: char| c.is_whitespace() || c == '"').next();
        let url = url.unwrap_or_default().trim_end_matches(['\'', '`', ')', ',', ':', ';']);
        let authority = url.split('/').next().unwrap_or_default();
        let is_port = |end: &str| end.ends_with(']') || end.bytes().all(|c| c.is_ascii_digit());
        // A password may hold a `/` that nobody escaped.
        let is_cut = authority.rsplit_once(':').is_some_and(|(_, end)| !is_port(end));
        let login = authority.rfind('@').or_else(|| url.rfind('@').filter(|_| is_cut));
        let host = login.unwrap_or(0);
        let query = url[host..].find('?').map(|at| start + host + at + 1..start + url.len());
        // SSH takes its secret from elsewhere, and its user is part of the address.
        let is_ssh = text[..at].ends_with("ssh");
        let login = login.filter(|end| !is_ssh || url[..*end].contains(':'));
        [login.map(|end| start..start + end), query]
    })
}

/// A TOML file with stars for its credentials and its `env` values, each byte where it was.
pub(crate) fn starred(text: &str) -> String {
    let mut spans: Vec<Range<usize>> = urls(text).flatten().flatten().collect();
    let (document, _) = DeTable::parse_recoverable(text);
    let mut pending: Vec<_> = document.get_ref().values().map(|value| (value, false)).collect();
    while let Some((value, is_env)) = pending.pop() {
        match value.get_ref() {
            DeValue::Table(table) => {
                pending.extend(table.iter().map(|(key, v)| (v, is_env || key.get_ref() == "env")));
            }
            DeValue::Array(array) => pending.extend(array.iter().map(|value| (value, is_env))),
            _ => spans.extend(is_env.then(|| value.span())),
        }
    }
    let mut bytes = text.as_bytes().to_vec();
    for span in spans {
        let hidden = bytes.get_mut(span).into_iter().flatten();
        hidden.filter(|byte| !b"\n\"'".contains(byte)).for_each(|byte| *byte = b'*');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_and_queries_are_hidden_and_the_rest_stays() {
        for (text, shown) in [
            ("get 'https://ci:p@ss@host/a.tgz' failed", "get 'https://***@host/a.tgz' failed"),
            ("https://token@host:8080/a@b", "https://***@host:8080/a@b"),
            ("https://ci:ab/cd@host/a", "https://***@host/a"),
            ("s3://bucket/a?sig=x&to=https://u:p@h: no", "s3://bucket/a?***: no"),
            ("git+ssh://git@host/a ssh://u:p@host", "git+ssh://git@host/a ssh://***@host"),
            ("http://host:80/a@b file:///x@y", "http://host:80/a@b file:///x@y"),
        ] {
            assert_eq!(hide_credentials(text), shown);
        }
    }

    #[test]
    fn stars_keep_every_place_in_a_file() {
        let text = "a = 'x'\n[[t]]\nenv = { K = 'é1' }\nu = 'a://b:c@d'\nbad = ";
        assert_eq!(starred(text), "a = 'x'\n[[t]]\nenv = { K = '***' }\nu = 'a://***@d'\nbad = ");
    }
}
