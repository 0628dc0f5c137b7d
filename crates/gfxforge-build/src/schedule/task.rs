//! One package's way to a prefix: reused, fetched from the cache, or built.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use gfxforge_recipe::Test;
use gfxforge_store::{Claim, Installed, Record};
use gfxforge_target::Target;

use super::{
    Event, Jobs, Observer, Outcome, Phase, Settings, Span, Status, TestOutcome, UnusedDefine,
};
use crate::drivers::{Build, Job};
use crate::plan::Work;
use crate::process::Log;
use crate::{Package, Result, machine};

pub(super) struct Task<'a> {
    package: Package<'a>,
    settings: &'a Settings<'a>,
    jobs: &'a Jobs,
    observer: &'a dyn Observer,
    began: Instant,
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
        let task = Self { package, settings, jobs, observer, began, outcome: RefCell::default() };
        // The scheduler would wait for ever on a thread that died without an answer.
        let status = match catch_unwind(AssertUnwindSafe(|| task.obtain(work))) {
            Ok(obtained) => obtained.unwrap_or_else(|error| Status::Failed(error.to_string())),
            Err(_) => {
                Status::Failed("gfxforge has a bug; please report the message above".to_owned())
            }
        };
        task.leave_phase();
        Outcome { status, ..task.outcome.into_inner() }
    }

    fn obtain(&self, work: &Work) -> Result<Status> {
        let (store, id) = (self.settings.store, self.package.id());
        let test = self.test_to_run();
        if test.is_none()
            && let Installed::Yes(record) = store.installed(id)?
        {
            self.note_record(&record);
            self.share(&record, false);
            return Ok(Status::Reused);
        }

        let mut claim = store.claim(id, || self.enter(Phase::Wait))?;
        self.leave_phase();
        let found = match store.installed(id)? {
            Installed::Yes(record) => Some((Status::Reused, record)),
            Installed::No => self.fetch(&claim),
            Installed::Altered(how) => {
                self.warn(&format!("its prefix is not as it was installed ({how}); replacing it"));
                self.fetch(&claim)
            }
        };
        let (status, record) = match (found, test) {
            (Some(found), None) => found,
            // A test runs in the build folder, which an installed package no longer has.
            (Some(found), Some(test)) => {
                let tested = self.in_build(work, &mut claim, |build, _| {
                    build.compile().and_then(|_| build.test(&test.command))
                });
                self.note_test(tested);
                found
            }
            (None, test) => self.in_build(work, &mut claim, |build, claim| {
                let record = self.install(build, claim)?;
                test.inspect(|test| self.note_test(build.test(&test.command)));
                Ok((Status::Built, record))
            })?,
        };
        drop(claim);
        self.note_record(&record);
        if status != Status::Reused && !record.unmovable.is_empty() {
            self.warn(&format!(
                "the path of the store that built it is written into {}, which may not work in another",
                record.unmovable.join(", ")
            ));
        }
        if status != Status::Fetched {
            self.share(&record, status == Status::Built);
        }
        Ok(status)
    }

    fn in_build<T>(
        &self,
        work: &Work,
        claim: &mut Claim<'_>,
        steps: impl FnOnce(&Build<'_>, &Claim<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.settings.keep_work {
            claim.keep_work();
        }
        let (package, run) = (self.package, self.settings);
        let memory = package.node().recipe.build.as_ref().and_then(|build| build.memory);
        self.leave_phase();
        self.jobs.run(memory.unwrap_or(0), |jobserver| {
            let log = Log::create(run.store.log(package.id()), run.supervisor)?;
            self.outcome.borrow_mut().log = Some(run.store.log(package.id()));
            log.note(&package.node().to_string())?;
            let enter = |phase| self.enter(phase);
            let job = Job {
                package,
                work,
                run,
                private: claim.work(),
                log: &log,
                jobserver,
                enter: &enter,
            };
            Build::prepare(job).and_then(|build| steps(&build, claim)).inspect_err(|error| {
                let _ = log.note(error.to_string().lines().next().unwrap_or_default());
            })
        })
    }

    fn install(&self, build: &Build<'_>, claim: &Claim<'_>) -> Result<Record> {
        let package = self.package;
        let staged = build.compile()?;
        let is_keyed =
            |each: &Package<'_>| package.key().inputs().any(|(_, value)| value == each.id().hash());
        let dependencies =
            package.direct_dependencies().filter(is_keyed).map(|each| each.id().clone());
        let mut record = Record::new(
            package.id().name(),
            package.node().spec().to_string(),
            package.key().clone(),
            dependencies.collect(),
        );
        record.linked = package.linked().iter().map(|each| each.id().clone()).collect();
        record.unused_defines = build.unused_defines.take();
        Ok(claim.install(&staged, record)?)
    }

    fn fetch(&self, claim: &Claim<'_>) -> Option<(Status, Record)> {
        let cache = self.settings.cache?;
        if matches!(cache.record(claim.id()), Ok(None)) {
            return None;
        }
        self.enter(Phase::Fetch);
        let pulled = cache
            .pull(claim)
            .inspect_err(|error| self.warn(&format!("{error}; building it instead")));
        Some((Status::Fetched, pulled.ok()??))
    }

    /// A cache that cannot be written is still of use for reading, so this only warns.
    fn share(&self, record: &Record, is_new: bool) {
        if let Some(cache) = self.settings.cache
            && (is_new || matches!(cache.record(&record.id), Ok(None)))
            && let Err(error) = cache.push(self.settings.store, record)
        {
            self.warn(&format!("it was not added to the cache: {error}"));
        }
    }

    fn test_to_run(&self) -> Option<&'a Test> {
        let test = self.package.node().recipe.test.as_ref().filter(|_| self.settings.test)?;
        let targets = self.package.targets();
        let is_here = |target: &Target| match target {
            Target::Amd(id) => machine::amd_gpus().into_iter().any(|gpu| id.processor.runs_on(gpu)),
            Target::Cuda(_) => machine::has_nvidia_gpu(),
            Target::Cpu => true,
        };
        let needs_gpu = self.package.recipe().test_needs_gpu;
        // A package with a backend that has no GPU targets runs anywhere.
        let runs_on_host = targets.is_empty() && self.package.node().values("backend") == ["cpu"];
        let any_gpu =
            targets.is_empty() && (!machine::amd_gpus().is_empty() || machine::has_nvidia_gpu());
        if !needs_gpu || runs_on_host || any_gpu || targets.iter().any(is_here) {
            return Some(test);
        }
        let names: Vec<String> = targets.iter().map(|target| format!("{target} ")).collect();
        let reason = format!("this machine has no {}GPU", names.join("or "));
        self.outcome.borrow_mut().test = Some(TestOutcome::Skipped(reason));
        None
    }

    fn note_record(&self, record: &Record) {
        self.outcome.borrow_mut().unused_defines =
            UnusedDefine::list(&record.unused_defines, self.package.recipe());
    }

    fn note_test(&self, result: Result<()>) {
        let outcome = result
            .map_or_else(|error| TestOutcome::Failed(error.to_string()), |()| TestOutcome::Passed);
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
