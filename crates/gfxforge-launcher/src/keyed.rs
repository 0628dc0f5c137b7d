//! A pass whose inputs are known: taken from the cache, or compiled.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use gfxforge_scan::bytes::{as_path, contains, to_word};

use crate::bypass::{Attempt, Bypass};
use crate::cache::{Cache, Counters, Entry, Lookup};
use crate::diagnostics;
use crate::inputs::Inputs;
use crate::key::{Digests, Keys};
use crate::pass::Pass;

/// What a pass gave.
pub(crate) struct Product {
    /// `None` if the source has errors.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<u8>,
}

/// What the passes of one compile share.
pub(crate) struct Context<'a> {
    pub cache: &'a Cache,
    pub scratch: &'a Path,
    /// A time before any input was read.
    pub started: SystemTime,
}

/// A pass whose inputs are known.
pub(crate) struct KeyedPass<'a> {
    pub pass: &'a Pass,
    pub inputs: Inputs,
    pub keys: Keys,
    context: &'a Context<'a>,
}

impl<'a> KeyedPass<'a> {
    pub(crate) fn new(
        pass: &'a Pass,
        digests: &mut Digests,
        context: &'a Context,
    ) -> Attempt<Self> {
        let inputs = Inputs::scan(&pass.flags, context.scratch)?;
        let keys = Keys::new(pass, &inputs, digests, context.cache)?;
        Ok(Self { pass, inputs, keys, context })
    }

    pub(crate) fn reuse(&self, counters: &mut Counters) -> Option<Product> {
        for key in self.keys.all() {
            match self.context.cache.load(key) {
                Lookup::Missing => {}
                Lookup::Damaged => counters.damaged += 1,
                Lookup::Found(entry) => {
                    let origins = &self.inputs.unit.origins;
                    let diagnostics = diagnostics::restore_paths(&entry.diagnostics, origins)?;
                    counters.of(self.pass.role).reused += 1;
                    return Some(Product { object: Some(entry.object), diagnostics });
                }
            }
        }
        None
    }

    /// Runs the jobs and stores the result, unless another machine has done so.
    pub(crate) fn compile(&self, counters: &mut Counters) -> Attempt<Product> {
        if self.context.cache.fetch(self.keys.all())
            && let Some(product) = self.reuse(counters)
        {
            counters.fetched += 1;
            return Ok(product);
        }
        let mut diagnostics = Vec::new();
        for (index, job) in self.pass.jobs().enumerate() {
            let output = job.command().output()?;
            diagnostics.extend(output.stderr);
            match output.status.code() {
                Some(0) if output.stdout.is_empty() => {}
                Some(0) => return Err(Bypass::ExtraOutput),
                Some(1) if index == 0 => return Ok(Product { object: None, diagnostics }),
                // The driver has more to say about a crash or a failed link.
                _ => return Err(Bypass::CompilerError),
            }
        }
        counters.of(self.pass.role).compiled += 1;
        let entry = Entry {
            object: fs::read(as_path(&self.pass.output))?,
            diagnostics: diagnostics::abstract_paths(&diagnostics, &self.inputs.unit.origins),
        };
        let repeatable = !diagnostics.contains(&0)
            && !contains(&diagnostics, to_word(self.context.scratch))
            && !self.inputs.changed_since(self.context.started, &self.pass.flags);
        let key = self.keys.widest_for(&entry, &self.pass.flags, &self.inputs);
        if !repeatable || self.context.cache.store(key, &entry).is_err() {
            counters.not_stored += 1;
        }
        Ok(Product { object: Some(entry.object), diagnostics })
    }
}
