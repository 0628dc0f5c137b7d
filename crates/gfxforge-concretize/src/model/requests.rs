//! The clauses that come from a request.

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH};
use gfxforge_spec::{Setting, Value};

use super::conditions::{Role, meets};
use super::{Cause, Model};
use crate::ask::Ask;
use crate::logic::{FALSE, TRUE};

impl Model<'_> {
    /// Completes the model. `backend` is the one that the request's target list implies.
    pub(crate) fn add_request(&mut self, asks: &[Ask], backend: Option<&str>) {
        let layout = self.layout.clone();
        let mut everywhere = Vec::new();
        for (index, ask) in asks.iter().enumerate() {
            self.formula.cause = Cause::Ask(index);
            if let Some(root) = ask.root {
                self.demand(&[], layout.roots[root], &ask.spec);
            } else if let Some((key, setting)) = ask.spec.variants.first_key_value() {
                everywhere.push((index, key, setting));
            } else if let Some(entry) = ask.spec.below.first() {
                for part in
                    self.some_vertex(entry, Role::Demand, |_, to| layout.vertices[to].present)
                {
                    self.formula.require(&[], &[part]);
                }
                self.note_writes(layout.roots[0], &ask.spec, TRUE, true);
            } else {
                layout.roots.iter().for_each(|root| self.demand(&[], *root, &ask.spec));
            }
        }

        let mut conditional = Vec::new();
        for (ask, key, setting) in everywhere {
            for (vertex, package) in layout.vertices.iter().enumerate() {
                match package.slot(key) {
                    Some((slot, found)) if found.exists == TRUE => {
                        self.set(ask, vertex, slot, setting)
                    }
                    Some((slot, _)) => conditional.push((ask, vertex, slot, setting)),
                    None => {}
                }
                if let Some(backend) = backend.filter(|_| key == AMDGPU_TARGET || key == CUDA_ARCH)
                    && let Some((slot, found)) = package.slot(BACKEND)
                    && found.has(backend) != FALSE
                {
                    self.set(ask, vertex, slot, &Setting::new(Value::one(backend)));
                }
            }
        }

        // A package must have a conditional variant unless the rest of the request rules that out.
        // Otherwise it could dodge a value that it cannot take by dropping the variant.
        let certain = (!conditional.is_empty()).then(|| self.formula.consequences()).flatten();
        for (ask, vertex, slot, setting) in conditional {
            let package = &layout.vertices[vertex];
            let exists = package.slots[slot].exists;
            if !certain.as_ref().is_some_and(|certain| certain.holds(!exists)) {
                self.formula.cause = Cause::Ask(ask);
                self.formula.require(&[package.present, package.built], &[exists]);
            }
            self.set(ask, vertex, slot, setting);
        }
        self.add_defaults();
    }

    /// Gives a variant this setting wherever it exists.
    fn set(&mut self, ask: usize, vertex: usize, slot: usize, setting: &Setting) {
        let package = &self.layout.vertices[vertex];
        let exists = package.slots[slot].exists;
        let parts = meets(&package.slots[slot], setting, Role::Demand);
        if parts.contains(&FALSE) {
            self.formula.cause = Cause::Unoffered { ask, vertex, slot };
            return self.formula.require(&[package.present, exists], &[]);
        }
        self.formula.cause = Cause::Ask(ask);
        parts.iter().for_each(|part| self.formula.require(&[exists], &[*part]));
        self.note_write(vertex, slot, setting, TRUE, true);
    }
}
