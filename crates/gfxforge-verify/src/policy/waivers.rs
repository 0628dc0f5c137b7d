//! Findings that a packager has looked at and accepts, each with a reason.
//!
//! Each distinct name is matched once against all patterns, so the time goes with findings plus
//! waivers, and not with their product.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gfxforge_target::Target;

use super::waiver_file::{self, Waiver};
use crate::globs::GlobIndex;
use crate::names::{demangle, without_template_arguments};
use crate::{Code, Error, Finding, TargetName};

/// The place of `symbol` among a waiver's keys.
const SYMBOL: usize = 2;

/// The waivers of any number of files.
#[derive(Debug, Default)]
pub struct Waivers {
    all: Vec<Waiver>,
    groups: BTreeMap<Code, Vec<Group>>,
}

/// The waivers of one code that state the same keys.
#[derive(Debug)]
struct Group {
    members: Vec<usize>,
    /// For each stated key, its place and its patterns.
    keys: Vec<(usize, GlobIndex)>,
}

impl Waivers {
    /// Reads files, each given as its name and its text.
    pub fn read(files: &[(String, String)]) -> Result<Self, Error> {
        let mut all = Vec::new();
        for (source, text) in files {
            all.extend(waiver_file::read(source, text)?);
        }
        let mut kinds = BTreeMap::<_, Vec<usize>>::new();
        for (at, waiver) in all.iter().enumerate() {
            let stated = waiver.globs.each_ref().map(Option::is_some);
            kinds.entry((waiver.code, stated)).or_default().push(at);
        }
        let mut groups = BTreeMap::<_, Vec<Group>>::new();
        for ((code, stated), members) in kinds {
            let index = |key: usize| {
                let patterns = members.iter().flat_map(|&at| {
                    all[at].globs[key].iter().flatten().map(move |glob| (glob.clone(), at))
                });
                (key, GlobIndex::new(patterns))
            };
            let keys = (0..stated.len()).filter(|&key| stated[key]).map(index).collect();
            groups.entry(code).or_default().push(Group { members, keys });
        }
        Ok(Self { all, groups })
    }

    pub(crate) fn matcher(&self) -> Matcher<'_> {
        Matcher { waivers: self, known: HashMap::new() }
    }

    pub(crate) fn unused(&self, used: &BTreeSet<usize>) -> impl Iterator<Item = Finding> {
        let unused = self.all.iter().enumerate().filter(|(at, _)| !used.contains(at));
        unused.map(|(_, Waiver { source, line, code, .. })| {
            let message = format!("{source}:{line}: this waiver of {code} matches no finding");
            Finding::new(Code::UnusedWaiver, message).file(source)
        })
    }
}

pub(crate) struct Matcher<'a> {
    waivers: &'a Waivers,
    /// The waivers whose patterns fit a value, by the group's first member, the key and the value.
    known: HashMap<(usize, usize, String), Vec<usize>>,
}

impl<'a> Matcher<'a> {
    /// The reason of the first waiver that accepts a finding. All that do are added to `used`.
    pub(crate) fn reason(
        &mut self,
        finding: &Finding,
        used: &mut BTreeSet<usize>,
    ) -> Option<&'a str> {
        let Waivers { all, groups } = self.waivers;
        let groups = groups.get(&finding.code)?;
        let mut accepting: Vec<usize> =
            groups.iter().flat_map(|group| self.fitting(group, finding)).collect();
        accepting.retain(|&at| covers(all[at].targets.as_deref(), finding.target.as_ref()));
        used.extend(&accepting);
        accepting.into_iter().min().map(|at| all[at].reason.as_str())
    }

    /// A key that a waiver leaves out fits anything. One that it states needs a value to fit.
    fn fitting(&mut self, group: &Group, finding: &Finding) -> Vec<usize> {
        let values = [&finding.file, &finding.library, &finding.symbol];
        let mut questions = Vec::new();
        for (key, index) in &group.keys {
            let Some(value) = values[*key] else { return Vec::new() };
            let question = (group.members[0], *key, value.clone());
            let answer =
                || index.matching(spellings(*key, value, index).iter().map(String::as_bytes));
            self.known.entry(question.clone()).or_insert_with(answer);
            questions.push(question);
        }
        let lists: Vec<_> = questions.iter().map(|question| &self.known[question]).collect();
        let shortest = lists.iter().copied().min_by_key(|list| list.len());
        let is_in_all = |at: &usize| lists.iter().all(|list| list.binary_search(at).is_ok());
        shortest.unwrap_or(&group.members).iter().copied().filter(is_in_all).collect()
    }
}

/// A path also goes by its last part, and a symbol by its demangled forms.
fn spellings(key: usize, value: &str, index: &GlobIndex) -> Vec<String> {
    let mut all = vec![value.to_owned()];
    if key != SYMBOL {
        all.extend(value.rsplit_once('/').map(|(_, name)| name.to_owned()));
    } else if !index.is_all_mangled {
        let whole = demangle(value);
        let function = without_template_arguments(whole.clone());
        all.extend(function.rsplit_once('(').map(|(name, _)| name.to_owned()));
        all.push(whole);
    }
    all
}

/// `gfx90a` names each of its feature modes too.
fn covers(stated: Option<&[Target]>, found: Option<&TargetName>) -> bool {
    let Some(stated) = stated else { return true };
    let Some(found) = found.and_then(TargetName::device) else { return false };
    stated.iter().any(|&wanted| match (wanted, found) {
        (Target::Amd(wanted), Target::Amd(found)) => {
            wanted.processor == found.processor && wanted.runs_on(found)
        }
        _ => wanted == found,
    })
}
