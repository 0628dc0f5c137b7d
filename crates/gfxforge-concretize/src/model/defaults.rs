//! Sticky variants, and the defaults of multi-valued ones. Both turn on what specs have written.
//!
//! A value written for one variant counts for all that forwarding may tie to it, and a package's
//! default counts for those after it. That is how `^dep amdgpu_target=gfx908` moves the root too.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_recipe::VariantKind;

use super::clauses::{Cause, Model, Rule, Write};
use super::layout::Slot;
use crate::logic::{FALSE, Lit};

/// What is written for one group of variants.
struct Written<'a> {
    values: BTreeMap<&'a str, Lit>,
    anything: Lit,
    replaces_default: Lit,
}

impl Written<'_> {
    fn has(&self, word: &str) -> Lit {
        self.values.get(word).copied().unwrap_or(FALSE)
    }
}

/// With no list of values to choose from, the concretizer could only make one up.
fn is_sticky(slot: &Slot<'_>) -> bool {
    slot.variant.sticky
        || (slot.variant.kind != VariantKind::Bool && slot.variant.choices.is_empty())
}

impl Model<'_> {
    pub(super) fn add_defaults(&mut self) {
        let layout = self.layout.clone();
        let slot_at = |vertex: usize, slot: usize| &layout.vertices[vertex].slots[slot];
        let mut writes: Vec<Vec<Write>> = vec![Vec::new(); layout.groups.len()];
        for write in &self.writes {
            writes[slot_at(write.vertex, write.slot).group].push(*write);
        }
        self.replaced = vec![FALSE; layout.groups.len()];
        for (group, (members, writes)) in layout.groups.iter().zip(writes).enumerate() {
            let mut slots = members.iter().map(|&(vertex, slot)| slot_at(vertex, slot));
            if !slots.any(|slot| is_sticky(slot) || slot.variant.kind == VariantKind::Multi) {
                continue;
            }
            self.formula.cause = Cause::Definition;
            let mut by_value: BTreeMap<&str, Vec<Lit>> = BTreeMap::new();
            for write in &writes {
                let word = &slot_at(write.vertex, write.slot).values[write.value].0;
                by_value.entry(word).or_default().push(write.active);
            }
            let replacing: Vec<Lit> =
                writes.iter().filter(|w| w.replaces_default).map(|w| w.active).collect();
            let written = Written {
                values: by_value
                    .into_iter()
                    .map(|(word, by)| (word, self.formula.any(&by)))
                    .collect(),
                anything: self.formula.any(&writes.iter().map(|w| w.active).collect::<Vec<_>>()),
                replaces_default: self.formula.any(&replacing),
            };
            self.replaced[group] = written.replaces_default;
            let mut defaults: BTreeMap<&BTreeSet<String>, Lit> = BTreeMap::new();
            for &(vertex, slot) in members {
                self.formula.cause = Cause::Definition;
                let offered = defaults.entry(&slot_at(vertex, slot).default).or_insert(FALSE);
                *offered = self.formula.any(&[*offered, layout.vertices[vertex].present]);
                self.prefer_usual_values(slot_at(vertex, slot), &written);
                if is_sticky(slot_at(vertex, slot)) {
                    self.add_sticky(vertex, slot, &written, &defaults);
                }
            }
        }
    }

    fn prefer_usual_values(&mut self, slot: &Slot<'_>, written: &Written<'_>) {
        for (word, usual) in slot.default.iter().zip(&slot.usual) {
            self.formula
                .require(&[*usual, written.replaces_default, slot.has(word)], &[written.has(word)]);
            self.formula.require(&[*usual, !written.replaces_default], &[slot.has(word)]);
        }
    }

    fn add_sticky(
        &mut self,
        index: usize,
        number: usize,
        written: &Written<'_>,
        defaults: &BTreeMap<&BTreeSet<String>, Lit>,
    ) {
        self.because(index, Rule::Sticky(number));
        let layout = self.layout.clone();
        let vertex = &layout.vertices[index];
        let slot = &vertex.slots[number];
        let is_multi = slot.variant.kind == VariantKind::Multi;
        for (word, has) in &slot.values {
            let given = [vertex.present, vertex.built, slot.exists, *has, !written.has(word)];
            let offers = defaults.iter().filter(|(default, _)| default.contains(word));
            self.formula.require(&given, &offers.map(|(_, offered)| *offered).collect::<Vec<_>>());
            if is_multi {
                self.formula.require(&given, &[!written.replaces_default]);
            }
        }
        if is_multi && !written.anything != FALSE {
            let mut options = Vec::new();
            for (default, offered) in defaults {
                let others = slot.values.iter().filter(|(word, _)| !default.contains(word));
                let parts =
                    default.iter().map(|word| slot.has(word)).chain(others.map(|(_, has)| !*has));
                options.push(self.formula.all(&parts.chain([*offered]).collect::<Vec<_>>()));
            }
            self.formula
                .require(&[vertex.present, vertex.built, slot.exists, !written.anything], &options);
        }
    }
}
