//! Shows a run's progress on stderr: a line for each package, and on a terminal what is running.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gfxforge_build::{Event, Observer, Outcome, Package, Phase, Status, TestOutcome};
use gfxforge_concretize::Node;
use gfxforge_recipe::VariantKind;
use gfxforge_store::PackageId;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::output;

const MAX_SHOWN_VARIANTS: usize = 8;

#[derive(Default)]
pub(super) struct Progress {
    spinners: MultiProgress,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    total: usize,
    finished: usize,
    running: BTreeMap<PackageId, ProgressBar>,
}

impl Observer for Progress {
    fn planned(&self, packages: usize) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).total = packages;
    }

    fn event(&self, package: Package<'_>, event: Event<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let node = shortened(package.node());
        match event {
            Event::Entered(phase) if std::io::stderr().is_terminal() => {
                let spinner =
                    state.running.entry(package.id().clone()).or_insert_with(|| self.spinner());
                spinner.set_message(format!("{:9} {node}", phase.name()));
            }
            Event::Entered(Phase::Wait) => {
                self.say(&format!("waiting for another process that builds {node}"))
            }
            Event::Entered(Phase::Source) => self.say(&format!("building {node}")),
            Event::Entered(_) => {}
            Event::Warning(text) => self.say(&format!("warning: {}: {text}", node.name)),
            Event::Finished(outcome) => {
                if let Some(spinner) = state.running.remove(package.id()) {
                    spinner.finish_and_clear();
                }
                state.finished += 1;
                if let Some((what, how)) = ending(outcome) {
                    self.say(&format!("({}/{}) {what} {node}{how}", state.finished, state.total));
                }
            }
        }
    }
}

/// A package with many variants is shown without the switches that have their defaults.
fn shortened(node: &Node) -> Node {
    let mut node = node.clone();
    if node.variants.len() > MAX_SHOWN_VARIANTS {
        let switches = node.recipe.variants.iter().filter(|each| each.kind == VariantKind::Bool);
        for switch in switches {
            if node.variants.get(&switch.name) == Some(&switch.default) {
                node.variants.remove(&switch.name);
            }
        }
    }
    node
}

impl Progress {
    fn spinner(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}");
        let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        let spinner = self.spinners.add(spinner);
        spinner.enable_steady_tick(Duration::from_millis(200));
        spinner
    }

    fn say(&self, line: &str) {
        self.spinners.suspend(|| output::note(line));
    }
}

/// None where there is nothing to tell.
fn ending(outcome: &Outcome) -> Option<(&'static str, String)> {
    let what = match (&outcome.status, &outcome.test) {
        (Status::Failed(_), _) => "failed to build",
        (Status::Skipped, _) => return Some(("skipped", String::new())),
        (_, Some(TestOutcome::Failed(_))) => "failed the test of",
        (Status::Built, _) => "built",
        (Status::Fetched, _) => "fetched",
        (Status::Reused, Some(TestOutcome::Passed(_))) => "tested",
        (Status::Reused, Some(TestOutcome::Rehearsed(_))) => "rehearsed",
        (Status::Reused, _) => return None,
    };
    Some((what, format!(" in {:.1} s", outcome.seconds())))
}
