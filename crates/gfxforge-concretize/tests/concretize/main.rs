//! The concretizer, on recipes that each test writes.

mod brute_force;
mod explanations;
mod lock;
mod rules;
mod shards;
mod targets;

use gfxforge_concretize::{Concretizer, Graph, Request};
use gfxforge_recipe::Repository;

/// A GPU package that forwards its backend and targets.
const GPU: &str = "forward = ['backend', 'amdgpu_target']
variants.backend = { default = 'rocm', values = ['rocm', 'cpu'], sticky = true }
variants.amdgpu_target = { when = 'backend=rocm', auto = ['gfx90a'] }
";

struct Stack {
    folder: tempfile::TempDir,
    repository: Repository,
}

impl Stack {
    /// Each entry is `name` and its rules, which start on line 1. It gets versions 1 and 2 and a
    /// `[build]`, unless it is `site` or starts with its own `name`.
    fn new<T: AsRef<str>>(recipes: &[(&str, T)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, rules) in recipes {
            let mut text = rules.as_ref().to_owned();
            if *name != "site" && !text.starts_with("name") {
                text += &format!(
                    "\nname = '{name}'\nbuild.system = 'cmake'\n\
                     version = [{{ number = 1, path = '.' }}, {{ number = 2, path = '.' }}]"
                );
            }
            std::fs::write(folder.path().join(format!("{name}.toml")), text).unwrap();
        }
        let repository =
            Repository::load(&[folder.path().to_owned()]).unwrap_or_else(|e| panic!("{e}"));
        Self { folder, repository }
    }

    fn concretizer(&self) -> Concretizer<'_> {
        Concretizer::new(&self.repository, &[])
    }

    #[track_caller]
    fn graph(&self, text: &str) -> Graph {
        self.concretizer().concretize(&request(text)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The nodes, roots first.
    #[track_caller]
    fn solve(&self, text: &str) -> String {
        shown(&self.graph(text))
    }

    #[track_caller]
    fn failure(&self, text: &str) -> String {
        let error =
            self.concretizer().concretize(&request(text)).map(|graph| shown(&graph)).unwrap_err();
        error.to_string().replace(&format!("{}/", self.folder.path().display()), "")
    }

    #[track_caller]
    fn fails_with(&self, text: &str, parts: &[&str]) {
        let failure = self.failure(text);
        assert!(
            parts.iter().all(|part| failure.contains(part)),
            "{parts:?} not all in:\n{failure}"
        );
    }
}

fn request(text: &str) -> Request {
    Request::from_arguments(&[text.to_owned()]).unwrap()
}

fn shown(graph: &Graph) -> String {
    graph.nodes.iter().rev().map(ToString::to_string).collect::<Vec<_>>().join(" | ")
}
