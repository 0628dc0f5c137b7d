//! How one thing serves one GPU.

use gfxforge_inspect::Problem;
use gfxforge_inspect::device::{Bundle, CodeObject};
use gfxforge_target::Target;

use super::needs::Needs;
use crate::install::File;
use crate::{Code, Coverage, Finding, Severity};

#[derive(Clone)]
pub(crate) struct Assessment {
    pub(crate) coverage: Coverage,
    pub(crate) findings: Vec<Finding>,
    pub(crate) needs: Needs,
}

impl Assessment {
    pub(crate) fn new(needs: Needs) -> Self {
        Self { coverage: Coverage::Full, findings: Vec::new(), needs }
    }

    pub(crate) fn add(&mut self, coverage: Coverage, finding: Finding) {
        self.coverage = self.coverage.max(coverage);
        self.findings.push(finding);
    }

    /// Takes in an object of `file` that the runtime would load on `target`, or would refuse to.
    pub(crate) fn load(
        &mut self,
        file: &File,
        bundle: &Bundle,
        object: &CodeObject,
        target: Target,
    ) {
        self.needs.add(Needs::of(bundle, object));
        for finding in refusals(file.name(), object, target) {
            self.add(Coverage::Missing, finding);
        }
    }

    /// Makes warnings of its findings, for code that may never be loaded.
    pub(super) fn soften(&mut self) {
        self.coverage = self.coverage.min(Coverage::Partial);
        self.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.coverage = self.coverage.max(other.coverage);
        self.findings.extend(other.findings);
        self.needs.add(other.needs);
    }

    /// A file's problems are reported once, and not for each GPU, but they show in each cell.
    pub(super) fn note_problems(&mut self, file: &File) {
        self.coverage = file.problems().map(Coverage::from).fold(self.coverage, Coverage::max);
    }
}

/// Why the runtime refuses an object of the file `name`, though it is for the right GPU.
pub(crate) fn refusals(name: &str, object: &CodeObject, target: Target) -> Vec<Finding> {
    let refusal = |why: &str| {
        let message = format!("the runtime refuses the code of {name} for {target}, as {why}");
        Finding::new(Code::UnloadableCode, message).file(name).target(target)
    };
    let stripped = object.is_stripped.then(|| refusal("its string table was stripped"));
    let undefined = object
        .undefined
        .iter()
        .map(|symbol| refusal(&format!("it uses {symbol} and does not define it")).symbol(symbol));
    stripped.into_iter().chain(undefined).collect()
}

impl From<&Problem> for Coverage {
    fn from(problem: &Problem) -> Self {
        match problem {
            Problem::Damaged(_) => Self::Missing,
            Problem::Unsupported(_) => Self::Unchecked,
        }
    }
}
