//! How one thing serves one GPU.

use gfxforge_inspect::Problem;

use crate::checks::runtime::Needs;
use crate::install::File;
use crate::{Coverage, Finding};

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

impl From<&Problem> for Coverage {
    fn from(problem: &Problem) -> Self {
        match problem {
            Problem::Damaged(_) => Self::Missing,
            Problem::Unsupported(_) => Self::Unchecked,
        }
    }
}
