//! The variants that a recipe declares.

use std::collections::BTreeSet;

use gfxforge_spec::{RESERVED_KEYS, Spec, Value, swallowed_sigil_hint};
use gfxforge_util::suggest;

use crate::reader::{Item, Table};
use crate::targets::{canonical_value, check_target_mix, is_target_list};
use crate::{AMDGPU_TARGET, AUTO, Error, Located, Place, Result};

/// The concretizer holds a variant's values, or a package's versions, in one 128-bit set.
pub(crate) const MAX_CHOICES: usize = 128;

/// How many values a variant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariantKind {
    /// On or off.
    Bool,
    /// One value.
    Single,
    /// A set of values.
    Multi,
}

/// One of the values that a variant lists.
#[derive(Debug)]
pub struct Choice {
    /// The value.
    pub name: String,
    /// The builds that may take it.
    pub when: Located<Spec>,
}

/// A `[variants.NAME]` table.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: Option<String>,
    /// How many values it holds.
    pub kind: VariantKind,
    /// Its value when nothing asks for another.
    pub default: Value,
    /// What `auto` means on a machine with no GPU.
    pub auto: BTreeSet<String>,
    /// Its values; empty for a bool, and when any value will do.
    pub choices: Vec<Choice>,
    /// If any are given, all chosen values come from one of these.
    pub sets: Vec<BTreeSet<String>>,
    /// Whether only a spec, and never the concretizer, may move it from its default.
    pub sticky: bool,
    /// The builds that have it.
    pub when: Located<Spec>,
    /// Where its name is written.
    pub place: Place,
}

impl Variant {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let name = item.key();
        check_name(item)?;
        let keys = ["default", "description", "values", "sets", "multi", "sticky", "when", "auto"];
        let table = item.table(&keys)?;
        if name != AMDGPU_TARGET {
            table.forbid(&["auto"], "`amdgpu_target`")?;
        }
        let (kind, default) = read_default(name, &table)?;
        let mut variant = Self {
            description: table.optional("description", Item::string)?,
            auto: table.optional("auto", |list| read_values(name, list))?.unwrap_or_default(),
            choices: table.list("values", |choice| Choice::read(name, choice))?,
            sets: table.list("sets", |set| read_values(name, set))?,
            sticky: table.optional("sticky", Item::boolean)?.unwrap_or(is_target_list(name)),
            when: table.when()?,
            ..Self::open(name, kind, default, item.key_place())
        };
        variant.check_choices(&table)?;
        Ok(variant)
    }

    /// A variant that every build has, and that takes any value.
    pub(crate) fn open(name: &str, kind: VariantKind, default: Value, place: Place) -> Self {
        Self {
            name: name.to_owned(),
            description: None,
            kind,
            default,
            auto: BTreeSet::new(),
            choices: Vec::new(),
            sets: Vec::new(),
            sticky: false,
            when: place.clone().hold(Spec::default()),
            place,
        }
    }

    fn check_choices(&mut self, table: &Table<'_>) -> Result<()> {
        for name in self.sets.iter().flatten() {
            if !self.choices.iter().any(|choice| choice.name == *name) {
                let when = self.place.clone().hold(Spec::default());
                self.choices.push(Choice { name: name.clone(), when });
            }
        }
        if self.choices.len() > MAX_CHOICES {
            return Err(self.place.error(format!("a variant has at most {MAX_CHOICES} values")));
        }
        for (index, choice) in self.choices.iter().enumerate() {
            if self.choices[..index].iter().any(|earlier| earlier.name == choice.name) {
                let message = format!("the value `{}` is listed twice", choice.name);
                return Err(table.require("values")?.error(message));
            }
        }
        if self.auto.contains(AUTO) {
            return Err(table.require("auto")?.error("`auto` lists real targets"));
        }
        if let Some(item) = table.get("default") {
            self.default
                .words()
                .try_for_each(|w| self.check_word(w).map_err(|e| e.at(&item.place())))?;
            let in_set = |set: &BTreeSet<String>| self.default.words().all(|w| set.contains(w));
            if !self.sets.is_empty() && !self.sets.iter().any(in_set) {
                return Err(item.error("the default must come from one of the `sets`"));
            }
        }
        self.auto.iter().try_for_each(|word| self.check_word(word).map_err(|e| e.at(&self.place)))
    }

    /// Whether this variant can take the value `word`.
    pub fn allows(&self, word: &str) -> bool {
        self.choices.is_empty()
            || self.choices.iter().any(|choice| choice.name == word)
            || (self.name == AMDGPU_TARGET && word == AUTO)
    }

    fn check_word(&self, word: &str) -> Result<()> {
        if !word.is_empty() && self.allows(word) {
            return Ok(());
        }
        let listed = self.choices.iter().map(|choice| choice.name.as_str());
        let help = swallowed_sigil_hint(&self.name, word).or_else(|| suggest(word, listed));
        Err(Error::new(format!("`{}` has no value `{word}`", self.name)).about(word).help(help))
    }

    /// Checks a value that a spec asks for.
    pub(crate) fn check_value(&self, value: &Value) -> Result<()> {
        let name = &self.name;
        let error = |message: String| Err(Error::new(message).about(name));
        match (self.kind, value) {
            (VariantKind::Bool, Value::Bool(_)) => Ok(()),
            (VariantKind::Bool, Value::Set(set)) if !set.is_empty() => {
                error(format!("`{name}` is on or off: write `+{name}` or `~{name}`"))
            }
            (_, Value::Bool(_)) => {
                let example = self.default.words().next().unwrap_or("VALUE");
                error(format!("`{name}` takes a value, as in `{name}={example}`"))
            }
            (VariantKind::Single, Value::Set(set)) if set.len() > 1 => {
                let values = value.words().collect::<Vec<_>>().join("` and `");
                error(format!("`{name}` takes one value, not `{values}`"))
            }
            (_, Value::Set(set)) => set.iter().try_for_each(|word| self.check_word(word)),
        }
    }
}

impl Choice {
    fn read(key: &str, item: Item<'_>) -> Result<Self> {
        if !item.value().is_table() {
            let when = item.place().hold(Spec::default());
            return Ok(Self { name: read_value(key, item)?, when });
        }
        let table = item.table(&["name", "when"])?;
        Ok(Self { name: read_value(key, table.require("name")?)?, when: table.when()? })
    }
}

fn check_name(item: Item<'_>) -> Result<()> {
    let name = item.key();
    if RESERVED_KEYS.contains(&name) {
        return Err(item
            .key_place()
            .error(format!("`{name}` is reserved, and cannot name a variant")));
    }
    if format!("+{name}").parse::<Spec>().is_ok_and(|spec| spec.variants.contains_key(name)) {
        return Ok(());
    }
    Err(item.key_place().error("a variant's name holds only letters, digits, `_`, `-` and `.`"))
}

fn read_value(key: &str, item: Item<'_>) -> Result<String> {
    let word = item.word()?;
    if word.contains(',') || ["", "*", "true", "false"].contains(&word.to_lowercase().as_str()) {
        let error = item.error(format!("a spec could not ask for the value `{word}`"));
        return Err(error.hint("write several values as a list, and a bool without quotes"));
    }
    canonical_value(key, word).map_err(|error| error.at(&item.place()))
}

fn read_values(key: &str, list: Item<'_>) -> Result<BTreeSet<String>> {
    let values = list.elements().into_iter().map(|v| read_value(key, v)).collect::<Result<_>>()?;
    if key == AMDGPU_TARGET && list.key() != "sets" {
        check_target_mix(&values).map_err(|error| error.at(&list.place()))?;
    }
    Ok(values)
}

fn read_default(name: &str, table: &Table<'_>) -> Result<(VariantKind, Value)> {
    if name == AMDGPU_TARGET && table.get("default").is_none() {
        return Ok((VariantKind::Multi, Value::one(AUTO)));
    }
    let item = table.require("default")?;
    if let Some(on) = item.value().as_bool().filter(|_| !is_target_list(name)) {
        table.forbid(&["values", "sets", "multi"], "a default that is not a bool")?;
        return Ok((VariantKind::Bool, Value::Bool(on)));
    }
    let implied = is_target_list(name) || item.value().is_array() || table.get("sets").is_some();
    let multi = table.optional("multi", Item::boolean)?.unwrap_or(implied);
    let values = read_values(name, item)?;
    if !multi && values.len() != 1 {
        return Err(item.error("the default is one value, unless `multi = true`"));
    }
    Ok((if multi { VariantKind::Multi } else { VariantKind::Single }, Value::Set(values)))
}
