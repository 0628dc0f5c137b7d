//! Groups a driver's jobs into passes. Any shape but the known ones is left to the compiler.

use std::collections::BTreeSet;
use std::path::Path;

use gfxforge_scan::bytes::{Word, as_path, file_name, to_word};
use gfxforge_scan::digest::Hasher;

use crate::bypass::{Attempt, Bypass};
use crate::depfile::Depfile;
use crate::driver::Job;
use crate::flags::{Family, Flags, GPU_BINARY_OPTION};
use crate::pass::Pass;
use crate::request::Request;
use crate::role::Role;

/// How to make one output file.
pub(crate) struct Plan {
    /// In the driver's order: device passes, then the host pass if there is one.
    pub passes: Vec<Pass>,
    pub bundler: Option<Bundler>,
    pub output: Word,
    pub depfile: Option<Depfile>,
    /// Whether the driver's compilation unit ID gave way to one that is the same in every build.
    pub pinned_cuid: bool,
}

/// The job that packs the code objects. It is quick, and reads the environment, so it always runs.
pub(crate) struct Bundler {
    pub job: Job,
    pub output: Word,
}

impl Plan {
    /// No job of the plan writes outside `scratch`.
    pub(crate) fn new(mut jobs: Vec<Job>, request: &Request, scratch: &Path) -> Attempt<Self> {
        if jobs.iter().any(|job| job.has("-fgpu-rdc")) {
            return Err(Bypass::RelocatableDeviceCode);
        }
        // A host pass alone finds its device code by the ID, which must then stay unique.
        let pinned_cuid = jobs.len() > 1 && pin_cuid(&mut jobs, request);
        let output = redirect_output(&mut jobs, &to_word(scratch.join("output")))?;
        let (mut passes, bundler) = group(&jobs)?;
        if !passes.iter().all(|pass| pass.outputs().all(|path| as_path(path).starts_with(scratch)))
        {
            return Err(Bypass::UnknownJobs);
        }
        let depfile = passes.iter_mut().rev().find_map(|pass| pass.flags.depfile.take());
        let files = depfile.iter().map(|depfile| &depfile.path).chain([&output]);
        if files.into_iter().any(|path| is_special(path)) {
            return Err(Bypass::UnsupportedOption);
        }
        Ok(Self { passes, bundler, output, depfile, pinned_cuid })
    }
}

/// Standard output, a device or a link: renaming a file over it is not what the compiler does.
fn is_special(path: &[u8]) -> bool {
    path == b"-" || as_path(path).symlink_metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// The driver derives the ID from the whole command line, targets and output included, and it
/// ends up in the code. Two objects of one link may get the same pinned ID: see `embed`.
fn pin_cuid(jobs: &mut [Job], request: &Request) -> bool {
    let mut pinned = false;
    for job in jobs {
        let Some(source) = job.value("-main-file-name") else { continue };
        let id = hex::encode(&Hasher::default().field(source).digest()[..8]);
        for word in &mut job.arguments {
            if word.starts_with(b"-cuid=") && !request.mentions(word) {
                *word = format!("-cuid={id}").into_bytes();
                pinned = true;
            }
        }
    }
    pinned
}

/// Points the last job at `temporary`, and returns where it would have written.
fn redirect_output(jobs: &mut [Job], temporary: &[u8]) -> Attempt<Word> {
    let last = jobs.last_mut().ok_or(Bypass::NotACompile)?;
    if let Some(output) = last.value("-o").cloned() {
        last.set_value("-o", temporary);
        return Ok(output);
    }
    let word = last.arguments.iter_mut().find(|word| word.starts_with(b"-output="));
    let word = word.ok_or(Bypass::UnknownJobs)?;
    let output = word.split_off(b"-output=".len());
    word.extend_from_slice(temporary);
    Ok(output)
}

fn group(jobs: &[Job]) -> Attempt<(Vec<Pass>, Option<Bundler>)> {
    let mut devices = Vec::new();
    let mut rest = jobs;
    while let [compile, link, after @ ..] = rest
        && is_clang(compile)
        && compile.has("-fcuda-is-device")
        && is_named(link, &["lld", "ld.lld"])
    {
        devices.push(pass(Role::Device, Family::Clang, compile, Some(link))?);
        rest = after;
    }
    match (devices.len(), rest) {
        (0, [compile]) if is_clang(compile) => {
            Ok((vec![pass(Role::Single, Family::Clang, compile, None)?], None))
        }
        (0, [compile, assemble]) if is_named(compile, &["cc1", "cc1plus"]) => {
            Ok((vec![pass(Role::Single, Family::Gcc, compile, Some(assemble))?], None))
        }
        (1, []) => Ok((devices, None)),
        (1.., [bundle]) => {
            let bundler = bundler(bundle, &devices)?;
            Ok((devices, Some(bundler)))
        }
        (1.., [bundle, host]) if is_clang(host) => {
            let bundler = bundler(bundle, &devices)?;
            if host.value(GPU_BINARY_OPTION) != Some(&bundler.output) {
                return Err(Bypass::UnknownJobs);
            }
            devices.push(pass(Role::Host, Family::Clang, host, None)?);
            Ok((devices, Some(bundler)))
        }
        _ => Err(Bypass::UnknownJobs),
    }
}

fn is_clang(job: &Job) -> bool {
    job.arguments.first().is_some_and(|word| word == b"-cc1")
}

fn is_named(job: &Job, names: &[&str]) -> bool {
    names.iter().any(|name| file_name(&job.program) == name.as_bytes())
}

fn pass(role: Role, family: Family, compile: &Job, finish: Option<&Job>) -> Attempt<Pass> {
    let flags = Flags::sort(role, family, compile, finish)?;
    let output = finish.unwrap_or(compile).value("-o").ok_or(Bypass::UnknownJobs)?.clone();
    Ok(Pass { role, flags, finish: finish.cloned(), output })
}

fn bundler(job: &Job, devices: &[Pass]) -> Attempt<Bundler> {
    let values = |option| job.arguments.iter().filter_map(move |word| word.strip_prefix(option));
    let inputs = values(b"-input=".as_slice()).filter(|input| *input != b"/dev/null");
    let inputs: BTreeSet<_> = inputs.collect();
    let outputs: Vec<_> = values(b"-output=".as_slice()).collect();
    match outputs[..] {
        [output]
            if file_name(&job.program).starts_with(b"clang-offload-bundler")
                && inputs == devices.iter().map(|pass| &pass.output[..]).collect() =>
        {
            Ok(Bundler { job: job.clone(), output: output.to_vec() })
        }
        _ => Err(Bypass::UnknownJobs),
    }
}
