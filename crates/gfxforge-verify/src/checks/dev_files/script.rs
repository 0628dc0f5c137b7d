//! Splits a CMake script into commands and their words.

pub(super) struct Command<'a> {
    /// In lower case.
    pub(super) name: String,
    /// As written, less their quotes.
    pub(super) words: Vec<&'a str>,
}

pub(super) fn commands(mut text: &str) -> Vec<Command<'_>> {
    let (mut commands, mut words, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    while let Some((token, rest)) = next_token(text.trim_start()) {
        text = rest;
        match token {
            "(" => depth += 1,
            ")" if depth > 1 => depth -= 1,
            ")" => {
                depth = 0;
                let mut all = std::mem::take(&mut words).into_iter();
                let name = all.next().map(str::to_lowercase);
                commands.extend(name.map(|name| Command { name, words: all.collect() }));
            }
            comment if comment.starts_with('#') => {}
            word => words.push(word.trim_matches('"')),
        }
    }
    commands
}

fn next_token(text: &str) -> Option<(&str, &str)> {
    let length = match text.bytes().next()? {
        b'(' | b')' => Some(1),
        b'#' => bracket_length(&text[1..]).map(|length| length + 1).or_else(|| text.find('\n')),
        b'"' => {
            let mut is_escaped = false;
            let closes = |byte| {
                let closes = byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                closes
            };
            text[1..].bytes().position(closes).map(|at| at + 2)
        }
        _ => bracket_length(text)
            .or_else(|| text.find(|c: char| c.is_whitespace() || c == '(' || c == ')')),
    };
    Some(text.split_at(length.unwrap_or(text.len())))
}

/// The length of a `[=[...]=]` at the start. One that is never closed takes the rest.
fn bracket_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?.trim_start_matches('=').strip_prefix('[')?;
    let opening = text.len() - inside.len();
    let closing = text[..opening].replace('[', "]");
    Some(inside.find(&closing).map_or(text.len(), |at| at + 2 * opening))
}
