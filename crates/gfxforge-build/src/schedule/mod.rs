//! Makes the prefixes of any number of plans: each package once, independent ones in parallel.

mod jobs;
mod memory;
mod outcome;
mod settings;
mod task;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::Instant;

use gfxforge_store::PackageId;

use self::jobs::Jobs;
pub use self::outcome::{Event, Observer, Outcome, Span, Status, TestOutcome, UnusedDefine};
pub use self::settings::Settings;
use self::task::Task;
use crate::{Error, Package, Result};

/// Builds `wanted` and all under them. A failure skips what depends on it, and the rest goes on.
pub fn run(
    wanted: &[Package<'_>],
    settings: &Settings<'_>,
    observer: &dyn Observer,
) -> Result<BTreeMap<PackageId, Outcome>> {
    let mut waiting = Vec::new();
    let mut seen = BTreeSet::new();
    wanted.iter().for_each(|package| add_in_order(*package, &mut seen, &mut waiting));
    observer.planned(waiting.len());

    let jobs = Jobs::new(settings.jobs, settings.memory)?;
    let began = Instant::now();
    let mut outcomes: BTreeMap<PackageId, Outcome> = BTreeMap::new();
    std::thread::scope(|scope| {
        let (finish, finished) = mpsc::channel();
        let mut running = 0;
        loop {
            // The spare one can take a job slot while another waits for memory or a lock.
            let is_ready = |package: &Package<'_>| {
                package.direct_dependencies().all(|each| outcomes.contains_key(each.id()))
            };
            let next =
                if running <= settings.jobs { waiting.iter().position(is_ready) } else { None };
            let (package, outcome) = if let Some(package) = next.map(|at| waiting.remove(at)) {
                let is_there = |each: Package<'_>| outcomes[each.id()].status.has_prefix();
                if package.direct_dependencies().all(is_there) && !settings.supervisor.is_stopped()
                {
                    let (finish, jobs) = (finish.clone(), &jobs);
                    scope.spawn(move || {
                        let outcome = Task::run(package, settings, jobs, observer, began);
                        let _ = finish.send((package, outcome));
                    });
                    running += 1;
                    continue;
                }
                (package, Outcome::default())
            } else if running > 0
                && let Ok(done) = finished.recv()
            {
                running -= 1;
                done
            } else {
                break;
            };
            observer.event(package, Event::Finished(&outcome));
            outcomes.insert(package.id().clone(), outcome);
        }
    });
    settings.supervisor.sweep();
    if settings.supervisor.is_stopped() {
        return Err(Error::Interrupted);
    }
    Ok(outcomes)
}

fn add_in_order<'a>(
    package: Package<'a>,
    seen: &mut BTreeSet<&'a PackageId>,
    order: &mut Vec<Package<'a>>,
) {
    if seen.insert(package.id()) {
        package.direct_dependencies().for_each(|each| add_in_order(each, seen, order));
        order.push(package);
    }
}
