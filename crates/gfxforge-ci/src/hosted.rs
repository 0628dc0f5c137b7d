//! What the pipelines of GitHub and GitLab have in common: the commands, and the folders that
//! travel between jobs.

use crate::invocation::{Invocation, arguments, quote, tag_as_output};

/// GitLab takes artifacts only from inside the checkout, so all that a job makes lies here.
const FOLDER: &str = "gfxforge-ci";
/// A binary cache: the prefixes that travel.
pub(crate) const PREFIXES: &str = "gfxforge-ci/prefixes";
pub(crate) const STORE: &str = "gfxforge-ci/store";
pub(crate) const COMPILE_CACHE: &str = "gfxforge-ci/store/cc";
/// A JSON and a JUnit report from each cell job.
pub(crate) const REPORTS: &str = "gfxforge-ci/reports";
/// The merged reports.
pub(crate) const GRID: &str = "gfxforge-ci/grid";

/// How jobs run on machines that share no folder.
#[derive(Debug, Clone, Default)]
pub struct Hosted {
    /// The labels or tags that choose a runner.
    pub runner: Vec<String>,
    /// The image in which jobs run.
    pub container: Option<String>,
    /// Shell lines that each job runs first.
    pub setup: Vec<String>,
    /// How long a job may take.
    pub timeout_minutes: Option<u32>,
    /// The version of gfxforge that jobs install.
    pub version: String,
    /// The shell line that installs it, in place of `cargo install`.
    pub install: Option<String>,
    /// How jobs call it.
    pub invocation: Invocation,
}

impl Hosted {
    pub(crate) fn header(&self, engine: &str) -> String {
        format!(
            "# Written by `gfxforge ci {engine}`. Change the matrix file, and run that again.\n"
        )
    }

    pub(crate) fn prepare(&self) -> String {
        format!("mkdir -p {PREFIXES} {REPORTS} && {}", tag_as_output(FOLDER))
    }

    pub(crate) fn install(&self) -> String {
        let pinned = quote(&format!("gfxforge@{}", self.version));
        self.install.clone().unwrap_or_else(|| format!("cargo install --locked {pinned}"))
    }

    /// `selection` is shell text.
    pub(crate) fn matrix(&self, selection: &str) -> String {
        let Invocation { common, matrix } = &self.invocation;
        let options = arguments(common) + &arguments(matrix);
        format!("gfxforge matrix{options} --store {STORE} --cache {PREFIXES}{selection}")
    }

    /// `job` is shell text.
    pub(crate) fn reports(&self, job: &str) -> String {
        format!(" --report json={REPORTS}/{job}.json --report junit={REPORTS}/{job}.xml")
    }

    /// Packs only what this job used, or the prefixes of every earlier commit would pile up.
    /// Having nothing to pack is no reason to fail a job.
    pub(crate) fn repack(&self) -> String {
        format!("rm -rf {PREFIXES}; gfxforge cache push --store {STORE} --cache {PREFIXES} || true")
    }

    pub(crate) fn merge(&self) -> String {
        let files = [("json", "json"), ("junit", "xml"), ("markdown", "md"), ("html", "html")];
        let files =
            files.map(|(format, suffix)| format!(" --report {format}={GRID}/grid.{suffix}"));
        format!(
            "gfxforge ci merge {REPORTS}{}{}",
            arguments(&self.invocation.common),
            files.concat()
        )
    }
}

/// A YAML string. JSON's quoting is a subset of YAML's.
pub(crate) fn text(value: &str) -> String {
    gfxforge_report::json(&value).unwrap_or_default().trim_end().to_owned()
}

/// A YAML list of strings, on one line.
pub(crate) fn texts(values: &[String]) -> String {
    format!("[{}]", values.iter().map(|value| text(value)).collect::<Vec<_>>().join(", "))
}
