//! What a spec says about one variant.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Keys that Spack keeps for itself. They cannot propagate, and no variant may take their names.
pub const RESERVED_KEYS: [&str; 9] = [
    "arch",
    "architecture",
    "dev_path",
    "namespace",
    "operating_system",
    "os",
    "patches",
    "platform",
    "target",
];

/// A variant's value. One text value is a set of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// On or off.
    Bool(bool),
    /// Text values. In a spec, the empty set is `*`: the variant exists.
    Set(BTreeSet<String>),
}

/// A constraint on one variant, such as `+tensile` or `amdgpu_target:=gfx90a`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// The values asked for.
    pub value: Value,
    /// Exactly these values, rather than at least these. Bools are always exact.
    pub exact: bool,
    /// Whether the value is handed to dependencies.
    pub propagate: bool,
}

impl Value {
    /// The set that holds only `text`.
    pub fn one(text: &str) -> Self {
        Self::Set(BTreeSet::from([text.to_owned()]))
    }

    /// Each value as text, with a bool as `true` or `false`.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let (flag, set) = match self {
            Self::Bool(on) => (Some(if *on { "true" } else { "false" }), None),
            Self::Set(set) => (None, Some(set)),
        };
        flag.into_iter().chain(set.into_iter().flatten().map(String::as_str))
    }

    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Set(outer), Self::Set(inner)) => inner.is_subset(outer),
            (Self::Bool(_), Self::Set(inner)) => inner.is_empty(),
            (_, Self::Bool(_)) => self == other,
        }
    }
}

impl Setting {
    /// `key=value`, or `+key` or `~key` for a bool.
    pub fn new(value: Value) -> Self {
        Self { exact: matches!(value, Value::Bool(_)), value, propagate: false }
    }

    /// Whether a build whose variant has exactly `value` meets this constraint.
    pub fn admits(&self, value: &Value) -> bool {
        if self.exact { *value == self.value } else { value.includes(&self.value) }
    }

    /// Whether every build that meets this constraint meets `other`, propagation aside.
    pub fn satisfies(&self, other: &Self) -> bool {
        (self.exact || !other.exact) && other.admits(&self.value)
    }

    /// The constraint that means both, unless no build meets both.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let value = match (&self.value, &other.value) {
            (Value::Set(a), Value::Set(b)) if !self.exact && !other.exact => Value::Set(a | b),
            _ if self.exact && other.admits(&self.value) => self.value.clone(),
            _ if other.exact && self.admits(&other.value) => other.value.clone(),
            _ => return None,
        };
        let propagate = self.propagate && other.propagate;
        Some(Self { value, exact: self.exact || other.exact, propagate })
    }
}

/// Which of platform, operating system and CPU a reserved key sets, as bits.
pub(crate) fn host_parts(key: &str, setting: &Setting) -> u8 {
    match key {
        "platform" => 0b100,
        "os" | "operating_system" => 0b010,
        "arch" | "architecture" if setting.value.words().any(|w| w.split('-').count() == 3) => {
            0b111
        }
        "arch" | "architecture" | "target" => 0b001,
        _ => 0,
    }
}
