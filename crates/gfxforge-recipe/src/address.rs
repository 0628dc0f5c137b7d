//! How much of a URL may be published.

const SCHEMES: [&str; 6] = ["http", "https", "ftp", "git", "sftp", "ssh"];
/// A run of letters and digits this long may be a token.
const SHORTEST_TOKEN: usize = 12;

/// `url` less its login, and cut short with `***` where the rest may hold a secret: at a query, or
/// at a folder that looks like a token. `None` if it names no server, or if a login's end is unclear.
pub fn public_address(url: &str) -> Option<String> {
    let (scheme, rest) = match url.split_once("://") {
        Some((scheme, rest)) => (scheme.to_ascii_lowercase(), rest.to_owned()),
        // Git's `user@host:path`.
        None => ("ssh".to_owned(), url.rsplit_once('@')?.1.split_once(':').map(join)?),
    };
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next()?.to_ascii_lowercase();
    let is_host = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    if !SCHEMES.contains(&&*scheme) || host.is_empty() || !host.chars().all(is_host) {
        return None;
    }
    // An `@` further on may end a password in which nobody escaped a `/`.
    if tail.contains('@') {
        return None;
    }
    let tail = tail.split('#').next()?;
    let path = tail.split(['?', ';']).next()?;
    let mut shown = format!("{scheme}://{host}");
    for part in path.split_inclusive('/') {
        if part.ends_with('/') && part.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token) {
            return Some(shown + "***");
        }
        shown += &part.replace(' ', "%20");
    }
    Some(if path == tail { shown } else { shown + "?***" })
}

fn join((host, path): (&str, &str)) -> String {
    format!("{host}/{}", path.trim_start_matches('/'))
}

fn is_token(word: &str) -> bool {
    let capitals = word.split(char::is_lowercase).filter(|run| !run.is_empty()).count();
    // A name such as `RadeonOpenCompute` changes case less often than random letters do.
    word.len() >= SHORTEST_TOKEN && (word.contains(char::is_numeric) || capitals > 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_may_be_secret_is_kept() {
        for (url, shown) in [
            ("https://example.org/RadeonOpenCompute/a-1.0.tgz", Some("=")),
            ("http://127.0.0.1:8080/0123456789abcdef.tgz", Some("=")),
            ("HTTPS://ci:p@ss@Example.org/a b.tgz#x", Some("https://example.org/a%20b.tgz")),
            ("git@example.org:group/a.git", Some("ssh://example.org/group/a.git")),
            ("https://example.org/a.tgz?sig=x", Some("https://example.org/a.tgz?***")),
            ("https://example.org/a.tgz;session=x", Some("https://example.org/a.tgz?***")),
            ("https://example.org/t/ab-1c2d3e4f5a6b/a.tgz", Some("https://example.org/t/***")),
            ("https://example.org/qWeRtyUioPasDf/a.tgz", Some("https://example.org/***")),
            ("https://ci:12/cd@example.org/a", None),
            ("https://to?ken@example.org/a", None),
            ("ci:p@ss:x@example.org:a", Some("ssh://example.org/a")),
            ("file:///home/me/a.tgz", None),
            ("../a.git", None),
        ] {
            let shown = shown.map(|shown| if shown == "=" { url } else { shown });
            assert_eq!(public_address(url).as_deref(), shown, "{url}");
        }
    }
}
