//! What the pipelines of GitHub and GitLab have in common: the commands, and the folders that
//! travel between jobs.

use std::collections::BTreeMap;

use crate::invocation::{Invocation, arguments, quote, tag_as_output};
use crate::origin::Origin;
use crate::plan::Job;
use crate::remote::Remote;

/// The job that gets gfxforge for all the others.
pub(crate) const INSTALL_JOB: &str = "get-gfxforge";
/// Where a project may commit a gfxforge for its pipeline.
pub const COMMITTED_PROGRAMS: &str = ".ci/bin";
/// It has Cargo, and a C library old enough that what is built there runs in most other images.
const BUILDING_IMAGE: &str = concat!("rust:", env!("CARGO_PKG_RUST_VERSION"), "-bookworm");

/// GitLab takes artifacts only from inside the checkout, so all that a job makes lies here.
const FOLDER: &str = "gfxforge-ci";
/// The gfxforge that jobs run.
pub(crate) const PROGRAMS: &str = "gfxforge-ci/bin";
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
    /// The shell line that installs it, in place of getting it from `origin`.
    pub install: Option<String>,
    /// Where the gfxforge that prints the pipeline came from.
    pub origin: Origin,
    /// The variables of every job.
    pub env: BTreeMap<String, String>,
    /// With none, prefixes travel as the engine's artifacts.
    pub remote: Option<Remote>,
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

    /// Whether gfxforge is built in an image of its own, as the jobs' own may have no Cargo. A
    /// runner that is named without an image may not take one.
    fn builds_apart(&self) -> bool {
        let takes_images = self.container.is_some() || self.runner.is_empty();
        self.install.is_none() && self.origin != Origin::Unknown && takes_images
    }

    /// The image and the set-up lines of the job that gets gfxforge.
    pub(crate) fn install_setting(&self) -> (Option<&str>, &[String]) {
        match self.builds_apart() {
            true => (Some(BUILDING_IMAGE), &[]),
            false => (self.container.as_deref(), &self.setup),
        }
    }

    /// What an engine may keep gfxforge under between runs, if the same always comes.
    pub(crate) fn install_key(&self) -> Option<String> {
        match &self.origin {
            Origin::Git { commit, .. } if self.builds_apart() && self.is_own_version() => {
                Some(format!("gfxforge.{commit}"))
            }
            _ => None,
        }
    }

    fn is_own_version(&self) -> bool {
        self.version == env!("CARGO_PKG_VERSION")
    }

    pub(crate) fn install(&self) -> String {
        let cargo = format!("cargo install --locked --root {FOLDER}");
        match (&self.install, &self.origin) {
            (Some(line), _) => line.clone(),
            (None, Origin::Git { url, commit }) => {
                let pin = match self.is_own_version() {
                    true => format!("--rev={commit}"),
                    false => quote(&format!("--tag=v{}", self.version)),
                };
                format!("[ -x {PROGRAMS}/gfxforge ] || {cargo} --git {} {pin} gfxforge", quote(url))
            }
            (None, Origin::Checkout(folder)) => {
                let folder = quote(folder);
                format!(
                    "[ -f {folder}/Cargo.toml ] || git submodule update --init -- {folder}; \
                     {cargo} --path {folder}/crates/gfxforge"
                )
            }
            (None, Origin::Unknown) => format!(
                "found=$(PATH=\"{COMMITTED_PROGRAMS}:$PATH\" command -v gfxforge || echo false); \
                 [ \"$(\"$found\" --version)\" = \"gfxforge $GFXFORGE_VERSION\" ] || \
                 {{ echo \"error: no gfxforge $GFXFORGE_VERSION is in {COMMITTED_PROGRAMS} or on PATH; \
                 put it there, or set install under [ci] in the matrix file\" >&2; exit 2; }}; \
                 install -D \"$found\" {PROGRAMS}/gfxforge"
            ),
        }
    }

    /// Takes what the user's own `install` has put on PATH.
    pub(crate) fn keep_program(&self) -> Option<String> {
        let copy = format!("install -D \"$(command -v gfxforge)\" {PROGRAMS}/gfxforge");
        self.install.as_ref().map(|_| copy)
    }

    /// `selection` is shell text.
    pub(crate) fn matrix(&self, selection: &str) -> String {
        let Invocation { common, matrix } = &self.invocation;
        let options = arguments(common) + &arguments(matrix);
        let cache = self.remote.as_ref().map_or(format!(" --cache {PREFIXES}"), Remote::arguments);
        format!("gfxforge matrix{options} --store {STORE}{cache}{selection}")
    }

    /// The commands of a shared job. One that cannot sign has no way to hand on what it builds.
    pub(crate) fn shared_runs(&self, job: &Job) -> Vec<String> {
        let guard =
            if self.remote.is_some() { r#"[ -z "${GFXFORGE_SIGN_KEY:-}" ] || "# } else { "" };
        job.runs.iter().map(|run| format!("{guard}{}", self.matrix(&arguments(run)))).collect()
    }

    /// The variables of every job.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = self.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let own = own.filter(|(name, _)| *name != "GFXFORGE_VERSION");
        [("GFXFORGE_VERSION", self.version.as_str())].into_iter().chain(own)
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
