//! The nearest valid name.

use std::cmp::Reverse;

/// How many names a message lists.
const MAX_LISTED: usize = 24;
/// Comparing costs the product of two lengths.
const MAX_COMPARED: usize = 100;

/// The one of `valid` that `word` is most likely a slip for, if any is near.
pub fn nearest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(MAX_COMPARED).flat_map(char::to_lowercase).collect();
    let rank = |name: &'a str| {
        let distance = strsim::damerau_levenshtein(&word, &name.to_lowercase());
        let shared = name.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
        let shares_stem = shared >= 4 && shared + 1 >= name.len().min(word.len());
        (distance <= (word.len() + 1) / 3 || shares_stem).then_some((
            distance,
            Reverse(shared),
            name,
        ))
    };
    valid.into_iter().filter_map(rank).min().map(|(.., name)| name)
}

/// The advice for an unknown `word`: the nearest of `valid` if one is near, else the list.
pub fn suggest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut valid: Vec<&str> = valid.into_iter().collect();
    if let Some(nearest) = nearest(word, valid.iter().copied()) {
        return Some(format!("did you mean `{nearest}`?"));
    }
    valid.sort_unstable();
    valid.dedup();
    let more = if valid.len() > MAX_LISTED { ", ..." } else { "" };
    valid.truncate(MAX_LISTED);
    (!valid.is_empty()).then(|| format!("choose from `{}`{more}", valid.join("`, `")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_offered() {
        let advice = |word| suggest(word, ["tensile", "backend"]).unwrap();
        assert_eq!(advice("Tensle"), "did you mean `tensile`?");
        assert_eq!(advice("back"), "did you mean `backend`?");
        assert_eq!(advice("shared"), "choose from `backend`, `tensile`");
    }
}
