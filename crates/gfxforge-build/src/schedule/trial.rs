//! How a recipe's test is run: on this machine, through the site's wrapper, or as a rehearsal.

use std::fs;
use std::path::Path;

use gfxforge_recipe::Template;
use gfxforge_target::{Target, TargetId};
use serde_json::Value;

use super::{Settings, TestOutcome};
use crate::drivers::Steps;
use crate::shell::quoted;
use crate::{Package, Result, machine};

pub(super) struct Trial<'a> {
    command: &'a [Template],
    way: Way<'a>,
}

enum Way<'a> {
    Here,
    /// Once behind each of these.
    Wrapped(Vec<Vec<String>>),
    /// Once for each GPU, by these words.
    Rehearsed(Vec<Target>, &'a [String]),
}

impl<'a> Trial<'a> {
    /// The way to test `package` that tells the most, or why there is none.
    pub(super) fn of(
        command: &'a [Template],
        package: Package<'a>,
        settings: &'a Settings<'a>,
    ) -> Result<Self, String> {
        let targets = package.targets();
        if !package.recipe().test_needs_gpu || runs_here(package, &targets) {
            return Ok(Self { command, way: Way::Here });
        }
        let gpus = || targets.iter().flat_map(|&target| devices(target));
        let wrapped = gpus().filter_map(|gpu| settings.test_wrapper?.words_for(gpu));
        let mut wrappers: Vec<_> = wrapped.collect();
        wrappers.dedup();
        if !wrappers.is_empty() {
            return Ok(Self { command, way: Way::Wrapped(wrappers) });
        }
        let amd: Vec<_> = gpus().filter(|gpu| matches!(gpu, Target::Amd(_))).collect();
        if let Some(command) = package.recipe().rehearsal.as_deref().filter(|_| !amd.is_empty()) {
            return Ok(Self { command, way: Way::Rehearsed(amd, &settings.rehearser) });
        }
        let names: Vec<String> = targets.iter().map(|target| format!("{target} ")).collect();
        Err(format!("this machine has no {}GPU", names.join("or ")))
    }

    /// An error is a failed test. `scratch` is a folder of this build's own.
    pub(super) fn run(&self, steps: &Steps<'_>, scratch: &Path) -> Result<TestOutcome> {
        let run_behind = |words: &[String]| {
            let words = words.iter().cloned().map(Template::literal);
            steps.test(&Vec::from_iter(words.chain(self.command.iter().cloned())))
        };
        match &self.way {
            Way::Here => run_behind(&[]).map(|()| TestOutcome::Passed(None)),
            Way::Wrapped(wrappers) => {
                wrappers.iter().try_for_each(|words| run_behind(words))?;
                let lines = wrappers.iter().map(|words| format!("through {}", quoted(words)));
                Ok(TestOutcome::Passed(Some(Vec::from_iter(lines).join("\n"))))
            }
            Way::Rehearsed(gpus, rehearser) => {
                let (mut lines, mut doubts) = (Vec::new(), Vec::new());
                for gpu in gpus {
                    let file = scratch.join(format!("rehearsal-{gpu}.json"));
                    let options =
                        [format!("--target={gpu}"), format!("--report=json={}", file.display())];
                    let ran = run_behind(&[rehearser, &options[..], &["--".to_owned()]].concat());
                    let text = fs::read(&file).unwrap_or_default();
                    let report: Value = serde_json::from_slice(&text).unwrap_or_default();
                    match (ran, report["error"].as_str()) {
                        (Ok(()), _) => lines.push(summary(*gpu, &report)),
                        // A command that cannot be started is a failed test, as on a GPU.
                        (Err(_), Some(why)) if report["launches"].is_array() => {
                            doubts.push(format!("{gpu}: {why}"));
                        }
                        (Err(error), _) => return Err(error),
                    }
                }
                Ok(if doubts.is_empty() {
                    TestOutcome::Rehearsed(lines.join("\n"))
                } else {
                    TestOutcome::Unchecked(doubts.join("\n"))
                })
            }
        }
    }
}

fn runs_here(package: Package<'_>, targets: &[Target]) -> bool {
    let is_here = |target: &Target| match target {
        Target::Amd(id) => machine::amd_gpus().into_iter().any(|gpu| id.processor.runs_on(gpu)),
        Target::Cuda(_) => machine::has_nvidia_gpu(),
        Target::Cpu => true,
    };
    if !targets.is_empty() {
        return targets.iter().any(is_here);
    }
    // A package with a backend that has no GPU targets runs anywhere.
    package.node().values("backend") == ["cpu"]
        || !machine::amd_gpus().is_empty()
        || machine::has_nvidia_gpu()
}

/// The GPUs that a target stands for: a generic family's members, or itself.
fn devices(target: Target) -> Vec<Target> {
    let Target::Amd(id) = target else { return vec![target] };
    id.processor.members().map(|processor| Target::Amd(TargetId { processor, ..id })).collect()
}

fn summary(gpu: Target, report: &Value) -> String {
    let kernels = report["kernels"].as_array().map_or(&[][..], Vec::as_slice);
    let launches: u64 = kernels.iter().filter_map(|kernel| kernel["launches"].as_u64()).sum();
    format!(
        "rehearsed on {gpu} (kernels: {}, launches: {launches}); no result was computed",
        kernels.len()
    )
}
