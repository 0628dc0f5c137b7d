//! The nearest valid name.

/// How many names a message lists.
const MAX_LISTED: usize = 24;

/// The advice for an unknown `word`: the nearest of `valid` if one is near, else the list.
pub(crate) fn suggest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut valid: Vec<&str> = valid.into_iter().collect();
    valid.sort_unstable();
    valid.dedup();
    let word: String = word.chars().take(100).flat_map(char::to_lowercase).collect();
    let distance = |name: &str| strsim::damerau_levenshtein(&word, &name.to_lowercase());
    let shares_stem = |name: &str| {
        let shared = name.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
        shared >= 4 && shared + 1 >= name.len().min(word.len())
    };
    let is_near = |name: &&&str| distance(name) <= (word.len() + 1) / 3 || shares_stem(name);
    if let Some(nearest) = valid.iter().filter(is_near).min_by_key(|name| distance(name)) {
        return Some(format!("did you mean `{nearest}`?"));
    }
    let more = if valid.len() > MAX_LISTED { ", ..." } else { "" };
    valid.truncate(MAX_LISTED);
    (!valid.is_empty()).then(|| format!("choose from `{}`{more}", valid.join("`, `")))
}
