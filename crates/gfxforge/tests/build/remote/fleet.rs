//! A project with keys, whose commands see none of this machine's logins or proxies.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use crate::project::{Project, Run, with_status};

pub(super) const SIGN: &str = "--sign-key=ours";
pub(super) const TRUST: &str = "--trust-key=ours.pub";

pub(super) struct Fleet {
    project: Project,
    pub variables: Vec<(&'static str, String)>,
}

impl Deref for Fleet {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Fleet {
    pub(super) fn new(project: Project) -> Self {
        for key in ["ours", "theirs"] {
            project.run(&["cache", "keygen", key]).expect(0);
        }
        Self { project, variables: Vec::new() }
    }

    /// With packages that build in a blink, built and signed into the folder `www`.
    pub(super) fn with(packages: &[&str]) -> Self {
        let fleet = Self::new(Project::new());
        packages.iter().for_each(|name| fleet.quick_package(name, ""));
        fleet.run(&["build", "--cache=www", SIGN]).expect(0);
        fleet
    }

    pub(super) fn set(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.to_owned()));
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(arguments);
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("AWS_") || name.starts_with("DOCKER_")) {
            command.env_remove(name);
        }
        command.env("AWS_CONFIG_FILE", self.path("aws/config"));
        command.env("AWS_SHARED_CREDENTIALS_FILE", self.path("aws/credentials"));
        // No address at all, so that a test that forgets its server reaches nobody's.
        command.env("AWS_ENDPOINT_URL", "none");
        command.env("DOCKER_CONFIG", self.path("docker")).env("no_proxy", "127.0.0.1");
        command.envs(self.variables.iter().cloned());
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs on a machine whose store is empty.
    pub(super) fn elsewhere(&self, arguments: &[&str]) -> Run {
        let store = tempfile::tempdir_in(&self.root).unwrap().keep();
        Run::of(self.command(arguments).env("GFXFORGE_STORE", store))
    }

    /// Builds on such a machine, and expects exactly `packages` to be fetched.
    #[track_caller]
    pub(super) fn fetches(&self, options: &[&str], packages: &[&str]) -> Run {
        let run = self.elsewhere(&[&["build", "--format=json"], options].concat()).expect(0);
        assert_eq!(with_status(&run.json(), "fetched"), packages, "{}", run.stderr);
        run
    }

    /// The files of a folder, sorted.
    pub(super) fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    /// Makes a package so much larger, also once it is compressed.
    pub(super) fn pad(&self, package: &str, bytes: usize) {
        let mut noise = vec![0; bytes];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        fs::write(self.path(package).join("noise"), noise).unwrap();
    }
}

#[track_caller]
pub(super) fn hides(run: &Run, secrets: &[&str]) {
    for secret in secrets {
        assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret), "{run:?}");
    }
}

pub(super) fn warnings(run: &Run) -> usize {
    run.stderr.matches("warning:").count()
}
