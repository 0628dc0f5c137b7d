//! One package's way to a prefix: reused, fetched from the cache, or built.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use gfxforge_store::{
    Cache, Change, Claim, Discovered, Distrust, Error as CacheError, Installed, Record,
};

use super::jobs::Jobs;
use super::trial::Trial;
use super::{Event, Observer, Outcome, Settings, Span, Status, TestOutcome, UnusedDefine};
use crate::drivers::{Job, Neighbour, Steps};
use crate::plan::Work;
use crate::process::Log;
use crate::secrets::{is_open, may_hold_secret};
use crate::{Error, Package, Phase, Result};

pub(super) struct Task<'a> {
    package: Package<'a>,
    work: &'a Work,
    settings: &'a Settings<'a>,
    jobs: &'a Jobs,
    observer: &'a dyn Observer,
    began: Instant,
    log: OnceCell<Log<'a>>,
    outcome: RefCell<Outcome>,
}

impl<'a> Task<'a> {
    pub(super) fn run(
        package: Package<'a>,
        settings: &'a Settings<'a>,
        jobs: &'a Jobs,
        observer: &'a dyn Observer,
        began: Instant,
    ) -> Outcome {
        let Some(work) = &package.step().work else {
            return Outcome { status: Status::Reused, ..Outcome::default() };
        };
        let task = Self {
            package,
            work,
            log: OnceCell::new(),
            settings,
            jobs,
            observer,
            began,
            outcome: RefCell::default(),
        };
        // The scheduler would wait for ever on a thread that died without an answer.
        let status = match catch_unwind(AssertUnwindSafe(|| task.obtain())) {
            Ok(obtained) => obtained.unwrap_or_else(|error| Status::Failed(error.to_string())),
            Err(_) => {
                Status::Failed("gfxforge has a bug; please report the message above".to_owned())
            }
        };
        task.leave_phase();
        Outcome { status, ..task.outcome.into_inner() }
    }

    fn obtain(&self) -> Result<Status> {
        let (store, id) = (self.settings.store, self.package.id());
        let mut test = self.test_to_run();
        if test.is_none()
            && let Installed::Yes(record) = store.installed(id)?
            && !store.was_moved(&record)
            && self.changes_since(&record).is_empty()
        {
            return Ok(self.finish(Status::Reused, &record));
        }

        let mut claim = store.claim(id, || self.enter(Phase::Wait))?;
        self.leave_phase();
        if self.settings.keep_work && test.is_some() {
            claim.keep_work();
        }
        let mut changes = Vec::new();
        let found = self.reuse(&claim, &mut changes)?.or_else(|| self.fetch(&claim));
        if self.settings.keep_work && found.is_none() {
            claim.keep_work();
        }
        let mut build = || {
            self.in_build(claim.work(), false, |steps| {
                let record = self.install(steps, &claim, changes.clone())?;
                let sees_all =
                    self.package.visible(true).len() == self.package.visible(false).len();
                test.take_if(|_| sees_all)
                    .inspect(|test| self.note_test(test.run(steps, claim.work())));
                Ok((Status::Built, record))
            })
        };
        // A prefix that is out of date stays until it is replaced, as programs may be using it.
        let (status, record) = match found.map_or_else(&mut build, Ok) {
            Err(Error::MetOldPrefix) => {
                claim.start_afresh()?;
                build()?
            }
            obtained => obtained?,
        };
        // An installed package no longer has its build folder, and never saw its test dependencies.
        if let Some(test) = test {
            let tested = self.in_build(&claim.work().join("test"), true, |steps| {
                steps.compile().and_then(|_| test.run(steps, claim.work()))
            });
            self.note_test(tested);
        }
        drop(claim);
        Ok(self.finish(status, &record))
    }

    fn finish(&self, status: Status, record: &Record) -> Status {
        self.outcome.borrow_mut().unused_defines =
            UnusedDefine::list(&record.unused_defines, self.package.recipe());
        if status != Status::Fetched
            && (record.discovered.is_some() || self.settings.trust_unwatched)
        {
            self.share(record, status == Status::Built);
        }
        status
    }

    fn changes_since(&self, record: &Record) -> Vec<Change> {
        let is_trusted = record.discovered.is_none() && self.settings.trust_unwatched;
        if is_trusted { Vec::new() } else { self.settings.store.changes_since(record) }
    }

    /// The build in the store, if it will do. If what it read has changed, `changes` says how.
    fn reuse(
        &self,
        claim: &Claim<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<Option<(Status, Record)>> {
        let store = self.settings.store;
        let mut record = match store.installed(claim.id())? {
            Installed::Yes(record) => *record,
            Installed::No => return Ok(None),
            Installed::Altered(how) => {
                self.warn(&format!("its prefix is not as it was installed ({how}); replacing it"));
                return Ok(None);
            }
        };
        *changes = self.changes_since(&record);
        if !changes.is_empty() {
            return Ok(None);
        }
        if store.was_moved(&record) {
            match claim.relocate(record) {
                Ok(moved) => record = moved,
                Err(error) => {
                    self.warn(&format!("{error}; replacing it"));
                    return Ok(None);
                }
            }
        }
        Ok(Some((Status::Reused, record)))
    }

    fn fetch(&self, claim: &Claim<'_>) -> Option<(Status, Record)> {
        let mut faults = Vec::new();
        let fetched = self.settings.caches.all.iter().find_map(|cache| {
            self.fetch_from(cache, claim).map_err(|error| faults.push(error)).ok()?
        });
        let outcome =
            if fetched.is_some() { "another cache had it" } else { "building it instead" };
        for error in faults.iter().filter(|error| self.settings.caches.is_news(error)) {
            self.warn(&format!("{error}; {outcome}"));
        }
        Some((Status::Fetched, fetched?))
    }

    fn fetch_from(&self, cache: &Cache, claim: &Claim<'_>) -> Result<Option<Record>, CacheError> {
        let entry = cache.entry(claim.id())?;
        let pull = |entry| {
            self.enter(Phase::Fetch);
            cache.pull(&entry, claim)
        };
        entry.filter(|entry| self.changes_since(&entry.record).is_empty()).map(pull).transpose()
    }

    /// A pass is named by a plain digest and keeps its warnings, and either could give a secret away.
    fn launcher(&self) -> Option<Vec<OsString>> {
        let equipment = &self.work.equipment;
        let (main, host) = (equipment.compilers.main(), &equipment.compilers.host);
        let passed = equipment.passed_env.iter().map(|(_, value)| value);
        let mut values = passed.chain(main.env.values()).chain(host.env.values());
        let is_open = !may_hold_secret(&self.package.node().recipe) && values.all(|v| is_open(v));
        let relay = self.settings.relay.iter().filter(|_| is_open);
        Some(self.settings.launcher.as_ref()?.iter().chain(relay).cloned().collect())
    }

    fn in_build<T>(
        &self,
        private: &Path,
        for_tests: bool,
        work: impl FnOnce(&Steps<'_>) -> Result<T>,
    ) -> Result<T> {
        let (package, settings) = (self.package, self.settings);
        let (node, recipe, visible) =
            (package.node(), package.recipe(), package.visible(for_tests));
        let is_visible =
            |each: &Package<'_>| visible.iter().any(|other| other.index() == each.index());
        let names = node.recipe.dependencies.iter().map(|dependency| dependency.name.as_str());
        let prefixes = names
            .filter_map(|name| Some((name, package.dependency(name).filter(is_visible)?.prefix())));
        let neighbour = |each: &Package<'a>| Neighbour {
            name: each.id().name(),
            prefix: each.prefix(),
            is_external: each.node().external.is_some(),
        };
        self.leave_phase();
        self.jobs.run(recipe.memory.unwrap_or(0), |jobserver, most_jobs| {
            let (log, launcher) = (self.log()?, self.launcher());
            let job = Job {
                node,
                recipe,
                equipment: &self.work.equipment,
                prefix: package.prefix(),
                replaces: !for_tests && package.prefix().exists(),
                targets: package.targets(),
                linked: package.linked().into_iter().map(Package::prefix).collect(),
                visible: visible.iter().map(neighbour).collect(),
                prefixes: prefixes.collect(),
                store: settings.store,
                offline: settings.offline,
                launcher: launcher.as_deref(),
                private,
                log,
                jobserver,
                most_jobs,
                enter: &|phase| {
                    if phase == Phase::Compile {
                        crate::tally::restart(private);
                    }
                    self.enter(phase)
                },
            };
            let done = Steps::prepare(&*self.work.driver, job).and_then(|steps| work(&steps));
            let warning = crate::tally::warning(private).filter(|_| done.is_ok());
            warning.inspect(|warning| self.warn(warning));
            let (toolchain, log_file) =
                (self.work.equipment.compilers.main(), settings.store.log(package.id()));
            done.map_err(|error| toolchain.explain(error, &package.targets(), &log_file))
                .inspect_err(|error| {
                    let _ = log.note(error.to_string().lines().next().unwrap_or_default());
                })
        })
    }

    fn log(&self) -> Result<&Log<'a>> {
        if let Some(log) = self.log.get() {
            return Ok(log);
        }
        let path = self.settings.store.log(self.package.id());
        let mut log = Log::create(path.clone(), self.settings.supervisor)?;
        (log.secrets, log.timeout) = (self.work.equipment.secrets.clone(), self.settings.timeout);
        self.outcome.borrow_mut().log = Some(path);
        log.note(&self.package.node().to_string())?;
        Ok(self.log.get_or_init(|| log))
    }

    fn install(
        &self,
        steps: &Steps<'_>,
        claim: &Claim<'_>,
        changes: Vec<Change>,
    ) -> Result<Record> {
        let package = self.package;
        let visible = package.visible(false);
        let against = self.settings.store.editions(visible.iter().map(|each| each.id()));
        let staged = steps.compile()?;
        let dependencies = package.build_dependencies().map(|each| each.id().clone()).collect();
        let spec = package.node().spec().to_string();
        let mut record =
            Record::new(package.id().name(), spec, package.key().clone(), dependencies);
        record.linked = package.linked().iter().map(|each| each.id().clone()).collect();
        record.provenance = package.provenance();
        record.built_against = against;
        record.discovered = self.discovered(steps)?;
        record.rebuilt_for = changes;
        record.facts.clone_from(&self.work.facts);
        record.unused_defines = staged.unused_defines;
        Ok(claim.install(&staged.folder, record)?)
    }

    /// What this build and those of its dependencies read.
    fn discovered(&self, steps: &Steps<'_>) -> Result<Option<Discovered>> {
        let Some(reads) = steps.reads() else {
            if !self.settings.trust_unwatched {
                self.warn(
                    "the system refuses ptrace or seccomp, or a program is 32-bit or may not be read, \
                     so what the build read is unknown, and it will not be reused; --trust-unwatched reuses it all the same",
                );
            }
            return Ok(None);
        };
        if reads.iter().any(|(path, _)| path == Path::new(gfxforge_store::PROCESSOR)) {
            self.warn(
                "a compiler was asked for this machine's processor, as with -march=native, so it may \
                 not run on another; there it is built again",
            );
        }
        let mut all = self.settings.store.discover(self.package.id(), &reads);
        for dependency in
            self.package.build_dependencies().filter(|each| each.node().external.is_none())
        {
            match Record::read(dependency.prefix())?.and_then(|record| record.discovered) {
                Some(theirs) => all.inherit(theirs),
                None => return Ok(None),
            }
        }
        Ok(Some(all))
    }

    /// A cache that cannot be written is still of use for reading, so this fails no package.
    fn share(&self, record: &Record, is_new: bool) {
        for cache in self.settings.caches.writable() {
            let pushed = match (!is_new).then(|| cache.entry(&record.id)) {
                Some(Err(error @ CacheError::Remote { .. })) => Err(error),
                Some(
                    Ok(Some(_))
                    | Err(
                        CacheError::Newer { .. }
                        | CacheError::Untrusted { reason: Distrust::Stranger(_), .. },
                    ),
                ) => Ok(()),
                _ => cache.push(self.settings.store, record),
            };
            if let Some(error) = pushed.err().filter(|error| self.settings.caches.is_news(error)) {
                self.warn(&format!("it was not added to the cache: {error}"));
            }
        }
    }

    fn test_to_run(&self) -> Option<Trial<'a>> {
        let test = self.package.recipe().test.as_deref().filter(|_| self.settings.test)?;
        let trial = Trial::of(test, self.package, self.settings);
        trial.map_err(|reason| self.note_test(Ok(TestOutcome::Skipped(reason)))).ok()
    }

    fn note_test(&self, result: Result<TestOutcome>) {
        let outcome = result.unwrap_or_else(|error| TestOutcome::Failed(error.to_string()));
        self.outcome.borrow_mut().test = Some(outcome);
    }

    fn enter(&self, phase: Phase) {
        self.leave_phase();
        let now = self.began.elapsed();
        self.outcome.borrow_mut().spans.push(Span { phase, start: now, end: now });
        self.observer.event(self.package, Event::Entered(phase));
    }

    fn leave_phase(&self) {
        let mut outcome = self.outcome.borrow_mut();
        if let Some(open) = outcome.spans.last_mut().filter(|span| span.end == span.start) {
            open.end = self.began.elapsed();
        }
    }

    fn warn(&self, text: &str) {
        self.observer.event(self.package, Event::Warning(text));
    }
}
