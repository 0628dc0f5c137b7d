//! Finds calls such as `project('blas', version: '1.0')` in Meson, Python and M4 files.

/// How a language writes text that is to stand as it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quotes {
    /// `'text'` and `"text"`.
    Marks,
    /// `[text]`.
    Brackets,
}

/// A call is not followed further than this.
const MAX_CALL_BYTES: usize = 16 << 10;

/// The arguments of one call, as written.
pub(super) struct Call<'a>(pub Vec<&'a str>);

/// `text` less its lines that start with one of the `marks`.
pub(super) fn without_comments(text: &str, marks: &[&str]) -> String {
    let is_code = |line: &&str| !marks.iter().any(|mark| line.trim_start().starts_with(mark));
    text.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

pub(super) fn calls<'a>(text: &'a str, name: &str, quotes: Quotes) -> Vec<Call<'a>> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (at, _) in text.match_indices(name) {
        let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        if at >= done
            && is_whole
            && let Some(inside) = text[at + name.len()..].trim_start_matches(' ').strip_prefix('(')
        {
            let words = arguments(&inside[..inside.floor_char_boundary(MAX_CALL_BYTES)], quotes);
            done = at + words.iter().map(|word| word.len() + 1).sum::<usize>();
            found.push(Call(words.into_iter().map(str::trim).collect()));
        }
    }
    found
}

fn arguments(text: &str, quotes: Quotes) -> Vec<&str> {
    let (mut words, mut start, mut depth, mut mark) = (Vec::new(), 0, 0usize, None);
    for (at, c) in text.char_indices() {
        match (mark, c) {
            (Some(open), _) => mark = mark.filter(|_| c != open || text[..at].ends_with('\\')),
            (_, '\'' | '"') if quotes == Quotes::Marks => mark = Some(c),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')') if depth == 0 => return [words, vec![&text[start..at]]].concat(),
            (_, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (_, ',') if depth == 0 => words.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    [words, vec![&text[start..]]].concat()
}

/// Each text in quotation marks.
pub(super) fn strings(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(at) = text.find(['\'', '"'])
        && let Some((inside, rest)) = text[at + 1..].split_once(&text[at..=at])
    {
        found.push(inside);
        text = rest;
    }
    found
}

/// The text of an argument that is nothing but one string.
pub(super) fn literal(argument: &str) -> Option<&str> {
    strings(argument).first().copied().filter(|text| text.len() + 2 == argument.len())
}

impl<'a> Call<'a> {
    /// The value of `keyword: value` or `keyword=value`.
    pub(super) fn keyword(&self, keyword: &str) -> Option<&'a str> {
        let value =
            |word: &&'a str| word.strip_prefix(keyword)?.trim_start().strip_prefix([':', '=']);
        self.0.iter().find_map(value).map(str::trim)
    }

    pub(super) fn text(&self, keyword: &str) -> Option<&'a str> {
        self.keyword(keyword).and_then(literal)
    }

    pub(super) fn first_text(&self) -> Option<&'a str> {
        self.0.first().copied().and_then(literal)
    }
}
