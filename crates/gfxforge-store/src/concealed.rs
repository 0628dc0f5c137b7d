//! Keeps secrets out of the paths in a record, which can still be checked by a run that knows them.

use std::collections::BTreeMap;

use crate::PackageId;

pub(crate) const MARK: &str = "${hidden ";

/// For each build of this run, its secrets and what stands for each.
#[derive(Default)]
pub(crate) struct Concealed(BTreeMap<PackageId, Vec<(String, String)>>);

impl Concealed {
    pub(crate) fn add(&mut self, id: &PackageId, secrets: &[(String, String)]) {
        // The key covers the values, so one mark always means the same.
        let mark = |(at, (value, name)): (usize, &(String, String))| {
            let index = secrets[..at].iter().filter(|earlier| earlier.1 == *name).count();
            (value.clone(), format!("{MARK}{name} {}.{index}}}", &id.hash()[..7]))
        };
        self.0.insert(id.clone(), secrets.iter().enumerate().map(mark).collect());
    }

    /// `text` with a mark for each secret of one build.
    pub(crate) fn hide(&self, id: &PackageId, text: &str) -> String {
        let secrets = self.0.get(id).map_or(&[][..], Vec::as_slice);
        let (mut shown, mut rest) = (String::new(), text);
        // In one pass, as a short secret may turn up in a mark.
        while let Some((at, (value, mark))) = (secrets.iter())
            .filter_map(|secret| Some((rest.find(&secret.0)?, secret)))
            .min_by_key(|(at, _)| *at)
        {
            shown.extend([&rest[..at], mark]);
            rest = &rest[at + value.len()..];
        }
        shown + rest
    }

    pub(crate) fn is_any_in(&self, text: &str) -> bool {
        self.0.values().flatten().any(|(value, _)| text.contains(value))
    }

    /// `text` as it was; `None` if this run does not know one of its secrets.
    pub(crate) fn reveal(&self, text: &str) -> Option<String> {
        if !text.contains(MARK) {
            return Some(text.to_owned());
        }
        let secrets = self.0.values().flatten();
        let text = secrets.fold(text.to_owned(), |text, (value, mark)| text.replace(mark, value));
        (!text.contains(MARK)).then_some(text)
    }
}

impl std::fmt::Debug for Concealed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Concealed")
    }
}
