//! Which losses are waived, and which of the others fail.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::Serialize;

use super::change::Change;
use crate::policy::{Matcher, Waivers};
use crate::{Code, Finding, Waived};

/// A kind of loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// A library, program or folder of code objects.
    Files,
    /// A name by which a library is loaded.
    Sonames,
    /// An export, its version, or its body.
    Exports,
    /// A GPU, or one of its modes.
    Targets,
    /// A kernel.
    Kernels,
    /// Anything that a consumer uses.
    Consumers,
    /// No kind of its own: it makes weak template instances count as exports, and private kernels
    /// as kernels.
    Internals,
}

const NAMES: [(&str, Loss); 7] = [
    ("files", Loss::Files),
    ("sonames", Loss::Sonames),
    ("exports", Loss::Exports),
    ("targets", Loss::Targets),
    ("kernels", Loss::Kernels),
    ("consumers", Loss::Consumers),
    ("internals", Loss::Internals),
];

impl FromStr for Loss {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = NAMES.iter().find(|(name, _)| text.trim().eq_ignore_ascii_case(name));
        let advice = || format!("write one of {}", NAMES.map(|(name, _)| name).join(", "));
        found.map(|&(_, loss)| loss).ok_or_else(advice)
    }
}

pub(super) struct Gate<'a> {
    waivers: &'a Waivers,
    matcher: Matcher<'a>,
    used: BTreeSet<usize>,
    waived: Vec<Waived>,
    lost: BTreeSet<Loss>,
}

impl<'a> Gate<'a> {
    pub(super) fn new(waivers: &'a Waivers) -> Self {
        let (used, waived, lost) = Default::default();
        Self { waivers, matcher: waivers.matcher(), used, waived, lost }
    }

    /// False if a waiver accepts the loss.
    pub(super) fn counts(&mut self, kind: Loss, finding: Finding) -> bool {
        let reason = self.matcher.reason(&finding, &mut self.used);
        match reason {
            Some(reason) => self.waived.push(Waived { finding, reason: reason.to_owned() }),
            None => _ = self.lost.insert(kind),
        }
        reason.is_none()
    }

    /// A change less its waived losses. The waiver of a file takes all that was in it.
    pub(super) fn sift(&mut self, mut change: Change) -> Option<Change> {
        let Some(file) = change.old.clone() else { return Some(change) };
        let loss = |code, what: String| Finding::new(code, format!("{file} {what}")).file(&file);
        if change.new.is_none()
            && !self.counts(Loss::Files, loss(Code::MissingFile, "is gone".into()))
        {
            return None;
        }
        change.sonames.lost.retain(|name| {
            let finding = loss(Code::MissingLibrary, format!("is no longer found as {name}"));
            self.counts(Loss::Sonames, finding.library(name))
        });
        change.exports.lost.retain(|export| {
            let finding = loss(Code::MissingExport, format!("no longer exports {export}"));
            self.counts(Loss::Exports, finding.symbol(export.split('@').next().unwrap_or_default()))
        });
        change.stubbed.retain(|name| {
            let finding = loss(Code::StubExport, format!("has turned {name} into a stub"));
            self.counts(Loss::Exports, finding.symbol(name))
        });
        change.targets.lost.retain(|target| {
            let finding = loss(Code::MissingTarget, format!("no longer serves {target}"));
            self.counts(Loss::Targets, finding.target(target.clone()))
        });
        for (target, kernels) in &mut change.kernels {
            kernels.lost.retain(|name| {
                let finding =
                    loss(Code::MissingKernel, format!("no longer has {name} for {target}"));
                self.counts(Loss::Kernels, finding.symbol(name).target(target.clone()))
            });
        }
        change.tidy();
        Some(change)
    }

    /// The kinds that fail, what was waived, and a sentence for each waiver that was not used.
    pub(super) fn close(self, fail_on: &[Loss]) -> (Vec<Loss>, Vec<Waived>, Vec<String>) {
        let is_all = fail_on.iter().all(|&kind| kind == Loss::Internals);
        let failed = self.lost.into_iter().filter(|kind| is_all || fail_on.contains(kind));
        let unused = self.waivers.unused(&self.used).map(|finding| finding.message);
        (failed.collect(), self.waived, unused.collect())
    }
}
