//! The `[test_wrapper]` of `site.toml`: a way to run tests on GPUs that the machine lacks.

use gfxforge_target::Target;

use crate::Result;
use crate::reader::Item;

/// A program, such as an emulator, that is put before the command of a test that needs a GPU.
#[derive(Debug)]
pub struct TestWrapper {
    command: Vec<String>,
    /// `None` is every GPU.
    targets: Option<Vec<Target>>,
}

impl TestWrapper {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["command", "targets"])?;
        let words = table.require("command")?;
        if words.value().as_array().is_none_or(|words| words.is_empty()) {
            let error = words.error("a command is a list: the program, then its arguments");
            return Err(error.hint("for example [\"emulate\", \"{target}\"]; no shell reads it"));
        }
        let mut command = table.list("command", Item::string)?;
        if command[0].contains('/') {
            command[0] = words.elements()[0].disk_path()?.display().to_string();
        }
        let read_target = |name: Item<'_>| {
            gfxforge_target::parse_list([name.text()?]).map_err(|error| name.error(error))
        };
        let targets = table.get("targets").map(|_| table.list("targets", read_target));
        Ok(Self { command, targets: targets.transpose()?.map(|lists| lists.concat()) })
    }

    /// The words that run a test on `gpu`, if the wrapper serves it.
    pub fn words_for(&self, gpu: Target) -> Option<Vec<String>> {
        let is_it = |served: &Target| match (*served, gpu) {
            (Target::Amd(served), Target::Amd(gpu)) => served.processor.runs_on(gpu.processor),
            (served, _) => served == gpu,
        };
        let fill_in = |word: &String| word.replace("{target}", &gpu.to_string());
        let is_served = self.targets.as_ref().is_none_or(|targets| targets.iter().any(is_it));
        is_served.then(|| self.command.iter().map(fill_in).collect())
    }
}
