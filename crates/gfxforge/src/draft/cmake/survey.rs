//! Reads a project again with each option changed, to learn what hangs on which.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::rc::Rc;

use super::condition::constant;
use super::files::Files;
use super::outcome::{Fact, Knob, Outcome};
use super::reader::{Defines, read};

/// How many options are changed at once.
const MAX_CHANGES: usize = 3;
/// The work for all readings, in bytes of expanded text. It comes to a few seconds.
const ALLOWANCE: usize = 200 << 20;

#[derive(Default)]
pub(super) struct Survey {
    /// With no option changed.
    pub plain: Rc<Outcome>,
    /// For each fact, the settings of which any one makes it hold.
    pub facts: BTreeMap<Fact, Vec<Defines>>,
    /// The first reading in which each of the facts about HIP held.
    pub with_hip: BTreeMap<Fact, Rc<Outcome>>,
    pub knobs: Vec<Knob>,
    /// The options whose defaults hang on others.
    pub unsteady: BTreeSet<String>,
    pub is_cut_short: bool,
}

/// `ON` or `OFF` for a switch.
pub(super) fn value_of(knob: &Knob, defines: &Defines) -> String {
    let value = defines.get(&knob.name).unwrap_or(&knob.default);
    match constant(value).filter(|_| knob.values.is_empty()) {
        Some(is_on) => if is_on { "ON" } else { "OFF" }.to_owned(),
        None => value.clone(),
    }
}

impl Survey {
    /// Only the options that are `changeable` are tried.
    pub(super) fn of(
        top: &Path,
        subdir: &Path,
        defines: &Defines,
        changeable: &dyn Fn(&str) -> bool,
    ) -> Self {
        let (mut files, mut allowance) = (Files::new(top), ALLOWANCE);
        let mut read_with = |changes: &Defines| {
            let all = defines.clone().into_iter().chain(changes.clone()).collect();
            Rc::new(read(&mut files, &subdir.to_string_lossy(), &all, &mut allowance))
        };
        let mut survey = Self { plain: read_with(&Defines::new()), ..Self::default() };
        let mut pending = VecDeque::from([(Defines::new(), survey.plain.clone(), Rc::default())]);
        while let Some((changes, outcome, parent)) = pending.pop_front() {
            let parent: Rc<Outcome> = parent;
            let mut conditions: BTreeMap<&Fact, Vec<Defines>> = (outcome.facts)
                .difference(&parent.facts)
                .map(|fact| (fact, vec![changes.clone()]))
                .collect();
            // An option that was used before this change has been tried already.
            let is_new = |name| outcome.used.contains(name) && !parent.used.contains(name);
            let new = outcome.knobs.iter().filter(|k| is_new(&k.name) && changeable(&k.name));
            for knob in new.filter(|_| changes.len() < MAX_CHANGES) {
                let (usual, mut tried) = (value_of(knob, defines), Vec::new());
                for value in other_values(knob, &usual) {
                    let changes = with(&changes, knob, &value);
                    let other = read_with(&changes);
                    survey.is_cut_short |= other.is_cut_short;
                    if !other.is_cut_short {
                        tried.push((value, other.clone()));
                        pending.push_back((changes, other, outcome.clone()));
                    }
                }
                for (fact, settings) in &mut conditions {
                    let keeping = tried.iter().filter(|(_, other)| other.facts.contains(fact));
                    let values: Vec<_> = keeping.map(|(value, _)| value).chain([&usual]).collect();
                    if values.len() <= tried.len() && settings.len() < 64 {
                        let each = |old| values.iter().map(move |value| with(old, knob, value));
                        *settings = settings.iter().flat_map(each).collect();
                    }
                }
            }
            for (fact, settings) in conditions {
                survey.facts.entry(fact.clone()).or_default().extend(settings);
            }
            survey.note(&outcome);
        }
        survey
    }

    fn note(&mut self, outcome: &Rc<Outcome>) {
        self.is_cut_short |= outcome.is_cut_short;
        for fact in [Fact::Hip, Fact::HipSource].into_iter().filter(|f| outcome.facts.contains(f)) {
            self.with_hip.entry(fact).or_insert(outcome.clone());
        }
        let known: BTreeMap<&str, &str> =
            self.knobs.iter().map(|knob| (&*knob.name, &*knob.default)).collect();
        let mut new = Vec::new();
        for knob in &outcome.knobs {
            match known.get(&*knob.name) {
                None => new.push(knob.clone()),
                Some(default) if *default == knob.default => {}
                Some(_) => drop(self.unsteady.insert(knob.name.clone())),
            }
        }
        self.knobs.extend(new);
        self.unsteady.extend(outcome.unknown_defaults.iter().cloned());
    }

    /// The settings for which `fact` holds, less each that only narrows another.
    pub(super) fn conditions(&self, fact: &Fact) -> Vec<&Defines> {
        let all = self.facts.get(fact).map_or(&[][..], Vec::as_slice);
        let narrows = |one: &Defines, other: &Defines| {
            one.len() > other.len()
                && other.iter().all(|(name, value)| one.get(name) == Some(value))
        };
        all.iter().filter(|one| !all.iter().any(|other| narrows(one, other))).collect()
    }
}

fn other_values(knob: &Knob, usual: &str) -> Vec<String> {
    let switch = ["ON", "OFF"].map(str::to_owned);
    let all = if knob.values.is_empty() { &switch[..] } else { &knob.values };
    all.iter().filter(|value| *value != usual).cloned().collect()
}

fn with(settings: &Defines, knob: &Knob, value: &str) -> Defines {
    let mut settings = settings.clone();
    settings.insert(knob.name.clone(), value.to_owned());
    settings
}
