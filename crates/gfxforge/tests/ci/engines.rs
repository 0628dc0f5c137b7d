//! Runs a pipeline's jobs in order, as its engine would: each in a new folder that has only the
//! checkout, its declared artifacts and its cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use yaml_rust2::{Yaml, YamlLoader};

use crate::project::{Project, succeed};

pub(crate) fn parse(pipeline: &str) -> Yaml {
    YamlLoader::load_from_str(pipeline).unwrap().remove(0)
}

pub(crate) fn list(value: &Yaml) -> &[Yaml] {
    value.as_vec().map_or(&[], Vec::as_slice)
}

pub(crate) fn strings(value: &Yaml) -> Vec<&str> {
    list(value).iter().map(|item| item.as_str().unwrap()).collect()
}

pub(crate) fn entries(value: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    value.as_hash().unwrap().iter().map(|(key, value)| (key.as_str().unwrap(), value))
}

/// Copies what is in `from`, if it exists, into `to`.
fn copy(from: &Path, to: &Path) {
    if from.exists() {
        fs::create_dir_all(to).unwrap();
        succeed(Command::new("cp").arg("-a").arg(from.join(".")).arg(to));
    }
}

type Variables = Vec<(String, String)>;

pub(crate) struct Engine<'a> {
    project: &'a Project,
    /// Holds a folder for each job of each run, and the caches, which outlast a run.
    top: tempfile::TempDir,
    run: usize,
    /// A job that never starts, as when its runner is lost.
    pub lost: &'a str,
    /// The project's secrets.
    pub secrets: Vec<(&'static str, String)>,
    /// Whether the run is for a pull request from a fork, to which the engine would give the secrets.
    pub is_fork: bool,
    /// Whether each job of the last run passed.
    pub passed: BTreeMap<String, bool>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        Self {
            project,
            top: tempfile::tempdir().unwrap(),
            run: 0,
            lost: "",
            secrets: Vec::new(),
            is_fork: false,
            passed: BTreeMap::new(),
        }
    }

    /// A file that a job of the last run left in its folder.
    pub(crate) fn read(&self, job: &str, file: &str) -> String {
        fs::read_to_string(self.place("jobs", job).join(file)).unwrap()
    }

    /// The names of the last run's artifacts.
    pub(crate) fn artifacts(&self) -> Vec<String> {
        let all = fs::read_dir(self.place("artifacts", "")).unwrap();
        let mut names =
            Vec::from_iter(all.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub(crate) fn place(&self, kind: &str, name: &str) -> PathBuf {
        self.top.path().join(format!("run {}", self.run)).join(kind).join(name)
    }

    fn cache(&self, key: &str) -> PathBuf {
        self.top.path().join("caches").join(key)
    }

    /// The programs of the runner's image are in `image`, beside the checkout.
    fn shell(&self, job: &str, script: &str, variables: &Variables) -> bool {
        let folder = self.place("jobs", job);
        let added = fs::read_to_string(folder.with_extension("path")).unwrap_or_default();
        let own = [folder.join("bin"), self.project.path("../image")];
        let own = added.lines().map(PathBuf::from).chain(own);
        let inherited = std::env::var("PATH").unwrap();
        let inherited =
            std::env::split_paths(&inherited).filter(|it| !it.join("gfxforge").exists());
        let mut command = Command::new("bash");
        // None of this machine's own logins, keys or servers.
        let is_own = |name: &String| {
            ["AWS_", "DOCKER_", "CI_", "GFXFORGE_"].iter().any(|it| name.starts_with(it))
        };
        for name in
            std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_own)
        {
            command.env_remove(name);
        }
        let done = command
            .args(["-eo", "pipefail", "-c", script])
            .current_dir(&folder)
            .envs(variables.iter().cloned())
            .env("PATH", std::env::join_paths(own.chain(inherited)).unwrap())
            .env("GITHUB_PATH", folder.with_extension("path"))
            .env("no_proxy", "127.0.0.1")
            .env("GITHUB_STEP_SUMMARY", folder.join("summary.md"))
            .envs(
                ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|name| (name, "/dev/null")),
            )
            .output()
            .unwrap();
        println!(
            "{job}: {script}\n{}",
            String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
        );
        done.status.success()
    }

    pub(crate) fn github(&mut self, workflow: &str) {
        (self.run, self.passed) = (self.run + 1, BTreeMap::new());
        let workflow = parse(workflow);
        let mut done = Vec::new();
        for (id, job) in entries(&workflow["jobs"]) {
            assert!(strings(&job["needs"]).iter().all(|needed| done.contains(needed)));
            assert!(
                job["needs"].is_badvalue() || job["if"].as_str() == Some("${{ !cancelled() }}")
            );
            let rows = list(&job["strategy"]["matrix"]["include"]).iter();
            let rows =
                rows.map(|row| (row["job"].as_str().unwrap(), row["cells"].as_str().unwrap()));
            for (name, cells) in rows.chain(job["strategy"].is_badvalue().then_some((id, ""))) {
                if name != self.lost {
                    let passed = self.github_job(name, cells, list(&job["steps"]), &workflow);
                    self.passed.insert(name.to_owned(), passed);
                }
            }
            done.push(id);
        }
    }

    fn github_variables(&self, env: &Yaml) -> Variables {
        let guard = "${{ (github.event_name != 'pull_request' || \
                     github.event.pull_request.head.repo.full_name == github.repository) && secrets.";
        let value = |text: &str| match text.strip_prefix(guard) {
            Some(rest) => {
                let name = rest.strip_suffix(" || '' }}").unwrap();
                let secret = self.secrets.iter().find(|each| each.0 == name && !self.is_fork);
                secret.map(|each| each.1.clone()).unwrap_or_default()
            }
            None => text.replace("${{ '${{' }}", "${{"),
        };
        let all = env.as_hash().into_iter().flat_map(|_| entries(env));
        all.map(|(name, text)| (name.to_owned(), value(text.as_str().unwrap()))).collect()
    }

    fn github_job(&self, name: &str, cells: &str, steps: &[Yaml], workflow: &Yaml) -> bool {
        let folder = self.place("jobs", name);
        let (mut passing, mut saved_last) = (true, None);
        for step in steps {
            if !passing && step["if"].is_badvalue() {
                continue;
            }
            let text = |value: &Yaml| {
                let text = value.as_str().unwrap().replace("${{ matrix.job }}", name);
                text.replace("${{ matrix.cells }}", cells)
            };
            let input = |key: &str| text(&step["with"][key]);
            let variables = [workflow, step].map(|it| self.github_variables(&it["env"])).concat();
            match step["uses"].as_str().map(|action| action.split('@').next().unwrap()) {
                None => passing &= self.shell(name, &text(&step["run"]), &variables),
                Some("actions/checkout") => copy(&self.project.root, &folder),
                Some("actions/upload-artifact") => {
                    copy(&folder.join(input("path")), &self.place("artifacts", &input("name")));
                }
                Some("actions/download-artifact") if step["with"]["pattern"].is_badvalue() => {
                    let from = format!("../../artifacts/{}/.", input("name"));
                    let script = format!("cp -R --no-preserve=mode {from} {}", input("path"));
                    passing &= self.shell(name, &script, &variables);
                }
                Some("actions/download-artifact") => {
                    // Bash expands braces and stars as the action does.
                    let script = format!(
                        "for each in ../../artifacts/{}; do [ ! -e \"$each\" ] || cp -a \"$each/.\" {}; done",
                        input("pattern"),
                        input("path")
                    );
                    assert!(self.shell(name, &script, &variables));
                }
                Some("actions/cache") => {
                    let (cache, path) = (self.cache(&input("key")), folder.join(input("path")));
                    copy(&cache, &path);
                    saved_last = Some((path, cache));
                }
                Some("actions/cache/restore") => copy(&self.cache(&input("restore-keys")), &folder),
                Some("actions/cache/save") => {
                    let cache = self.cache(input("key").split('$').next().unwrap());
                    input("path")
                        .lines()
                        .for_each(|path| copy(&folder.join(path), &cache.join(path)));
                }
                Some(other) => panic!("unknown action {other}"),
            }
        }
        if let Some((path, cache)) = saved_last {
            copy(&path, &cache);
        }
        passing
    }

    pub(crate) fn gitlab(&mut self, pipeline: &str) {
        (self.run, self.passed) = (self.run + 1, BTreeMap::new());
        let pipeline = parse(pipeline);
        let jobs = entries(&pipeline)
            .filter(|(name, job)| *name != self.lost && !job["script"].is_badvalue());
        for (name, job) in Vec::from_iter(jobs) {
            let setting = |key: &str| {
                let templates = std::iter::successors(Some(job), |job| {
                    Some(&pipeline[job["extends"].as_str()?])
                });
                templates
                    .map(|job| &job[key])
                    .find(|value| !value.is_badvalue())
                    .unwrap_or(&Yaml::BadValue)
            };
            assert_eq!(setting("when").as_str(), Some("always"));
            let (folder, cache) = (self.place("jobs", name), self.cache(name));
            copy(&self.project.root, &folder);
            copy(&cache, &folder);
            for earlier in [strings(setting("needs")), strings(setting("dependencies"))].concat() {
                assert!(earlier == self.lost || self.passed.contains_key(earlier));
                copy(&self.place("artifacts", earlier), &folder);
            }
            let script = [strings(setting("before_script")), strings(setting("script"))].concat();
            let stated = entries(setting("variables"));
            let stated = stated.map(|(name, it)| (name, it.as_str().unwrap().replace("$$", "$")));
            let source = self.is_fork.then(|| ("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "2".into()));
            let all = stated.chain(self.secrets.clone()).chain([("CI_PROJECT_ID", "1".into())]);
            let variables = all.chain(source).map(|(name, value)| (name.to_owned(), value));
            let passed = self.shell(name, &script.join("\n"), &variables.collect());
            self.passed.insert(name.to_owned(), passed);
            for (key, to) in [("cache", cache), ("artifacts", self.place("artifacts", name))] {
                for path in strings(&setting(key)["paths"]) {
                    copy(&folder.join(path), &to.join(path));
                }
            }
        }
    }
}
