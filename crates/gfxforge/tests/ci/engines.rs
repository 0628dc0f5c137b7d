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

fn list(value: &Yaml) -> &[Yaml] {
    value.as_vec().map_or(&[], Vec::as_slice)
}

fn strings(value: &Yaml) -> Vec<&str> {
    list(value).iter().map(|item| item.as_str().unwrap()).collect()
}

fn entries(value: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    value.as_hash().unwrap().iter().map(|(key, value)| (key.as_str().unwrap(), value))
}

/// Copies what is in `from`, if it exists, into `to`.
fn copy(from: &Path, to: &Path) {
    if from.exists() {
        fs::create_dir_all(to).unwrap();
        succeed(Command::new("cp").arg("-a").arg(from.join(".")).arg(to));
    }
}

pub(crate) struct Engine<'a> {
    project: &'a Project,
    /// Holds a folder for each job of each run, and the caches, which outlast a run.
    top: tempfile::TempDir,
    run: usize,
    /// A job that never starts, as when its runner is lost.
    pub lost: &'a str,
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
            passed: BTreeMap::new(),
        }
    }

    /// A file that a job of the last run left in its folder.
    pub(crate) fn read(&self, job: &str, file: &str) -> String {
        fs::read_to_string(self.place("jobs", job).join(file)).unwrap()
    }

    fn place(&self, kind: &str, name: &str) -> PathBuf {
        self.top.path().join(format!("run {}", self.run)).join(kind).join(name)
    }

    fn cache(&self, key: &str) -> PathBuf {
        self.top.path().join("caches").join(key)
    }

    fn shell(&self, job: &str, script: &str) -> bool {
        let folder = self.place("jobs", job);
        let installed = folder.join("bin");
        let done = Command::new("bash")
            .args(["-eo", "pipefail", "-c", script])
            .current_dir(&folder)
            .env("PATH", format!("{}:{}", installed.display(), std::env::var("PATH").unwrap()))
            .env("BUILT_GFXFORGE", env!("CARGO_BIN_EXE_gfxforge"))
            .env("GITHUB_STEP_SUMMARY", folder.join("summary.md"))
            .env_remove("GFXFORGE_STORE")
            .env_remove("GFXFORGE_CACHE")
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
                    let passed = self.github_job(name, cells, list(&job["steps"]));
                    self.passed.insert(name.to_owned(), passed);
                }
            }
            done.push(id);
        }
    }

    fn github_job(&self, name: &str, cells: &str, steps: &[Yaml]) -> bool {
        let folder = self.place("jobs", name);
        let mut passing = true;
        for step in steps {
            if !passing && step["if"].is_badvalue() {
                continue;
            }
            let text = |value: &Yaml| {
                let text = value.as_str().unwrap().replace("${{ matrix.job }}", name);
                text.replace("${{ matrix.cells }}", cells)
            };
            let input = |key: &str| text(&step["with"][key]);
            match step["uses"].as_str().map(|action| action.split('@').next().unwrap()) {
                None => passing &= self.shell(name, &text(&step["run"])),
                Some("actions/checkout") => copy(&self.project.root, &folder),
                Some("actions/upload-artifact") => {
                    copy(&folder.join(input("path")), &self.place("artifacts", &input("name")));
                }
                Some("actions/download-artifact") => {
                    // Bash expands braces and stars as the action does.
                    let script = format!(
                        "for each in ../../artifacts/{}; do [ ! -e \"$each\" ] || cp -a \"$each/.\" {}; done",
                        input("pattern"),
                        input("path")
                    );
                    assert!(self.shell(name, &script));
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
            let passed = self.shell(name, &script.join("\n"));
            self.passed.insert(name.to_owned(), passed);
            for (key, to) in [("cache", cache), ("artifacts", self.place("artifacts", name))] {
                for path in strings(&setting(key)["paths"]) {
                    copy(&folder.join(path), &to.join(path));
                }
            }
        }
    }
}
