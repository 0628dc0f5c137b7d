//! Runs one compile from start to end.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use gfxforge_scan::bytes::as_path;
use gfxforge_util::write_atomically;

use crate::bypass::{Attempt, Bypass};
use crate::cache::{Cache, Counters};
use crate::key::Digests;
use crate::keyed::{Context, KeyedPass, Product};
use crate::plan::Plan;
use crate::request::Request;
use crate::role::Role;
use crate::{driver, embed, new_driver, tally};

/// How a command ended.
#[derive(Debug)]
pub enum Outcome {
    /// The outputs are written.
    Compiled {
        /// What the compiler would have written to stderr.
        diagnostics: Vec<u8>,
    },
    /// The source has errors, and the compiler would have exited with 1.
    Failed {
        /// What the compiler would have written to stderr.
        diagnostics: Vec<u8>,
    },
    /// The caller must run the command as it stands.
    PassThrough,
}

/// Does what `compiler` would do with `arguments`, reusing passes from `cache`.
///
/// No trouble with the cache is an error: at worst the command is passed through.
pub fn launch(cache: &Cache, compiler: &OsStr, arguments: &[OsString]) -> Outcome {
    let mut counters = Counters::default();
    let attempt = Request::screen(compiler, arguments)
        .and_then(|request| compile(&request, cache, &mut counters));
    match &attempt {
        Ok(Outcome::Failed { .. }) => counters.failed += 1,
        Ok(_) => counters.compiles += 1,
        Err(reason) => *counters.passed_through.entry(reason.name().to_owned()).or_default() += 1,
    }
    cache.record(&counters);
    tally::add(attempt.as_ref().err().copied());
    attempt.unwrap_or(Outcome::PassThrough)
}

fn compile(request: &Request, cache: &Cache, counters: &mut Counters) -> Attempt<Outcome> {
    let folder = tempfile::Builder::new().prefix("gfxforge-cc-").tempdir()?;
    let scratch = folder.path();
    let mut listing = driver::list_jobs(request, scratch)?;
    new_driver::unfold(&mut listing, scratch, cache)?;
    let plan = Plan::new(listing.jobs, request, scratch)?;
    prepare_scratch(&plan, scratch)?;

    let context = Context { cache, scratch, started: SystemTime::now() };
    let mut digests = Digests::default();
    let passes = plan.passes.iter().map(|pass| KeyedPass::new(pass, &mut digests, &context));
    let passes = passes.collect::<Attempt<Vec<_>>>()?;

    let mut diagnostics = listing.warnings;
    let mut objects = Vec::new();
    for product in obtain_all(&passes, cache, counters)?.into_iter().flatten() {
        diagnostics.extend(product.diagnostics);
        let Some(object) = product.object else {
            // As the driver does, so that no build takes an old object for the new one.
            let _ = fs::remove_file(as_path(&plan.output));
            write_depfile(&plan, &passes)?;
            return Ok(Outcome::Failed { diagnostics });
        };
        objects.push(object);
    }
    let output = assemble(&plan, objects, &mut diagnostics)?;
    write_depfile(&plan, &passes)?;
    write_atomically(as_path(&plan.output), &output[..])?;
    Ok(Outcome::Compiled { diagnostics })
}

fn prepare_scratch(plan: &Plan, scratch: &Path) -> Attempt<()> {
    let bundle = plan.bundler.as_ref().map(|bundler| &bundler.output);
    for output in plan.passes.iter().flat_map(|pass| pass.outputs()).chain(bundle) {
        let folder = as_path(output).parent().filter(|folder| folder.starts_with(scratch));
        fs::create_dir_all(folder.ok_or(Bypass::UnknownJobs)?)?;
    }
    if let Some(bundle) = bundle {
        fs::write(as_path(bundle), embed::PLACEHOLDER)?;
    }
    Ok(())
}

/// Gets each pass's product, stopping at the first that fails.
///
/// A pass that another process is compiling is put off until nothing else is left to do. Only
/// one lock is held at a time, so no two processes can wait for each other.
fn obtain_all(
    passes: &[KeyedPass],
    cache: &Cache,
    counters: &mut Counters,
) -> Attempt<Vec<Option<Product>>> {
    let mut products: Vec<_> = passes.iter().map(|pass| pass.reuse(counters)).collect();
    for wait in [false, true] {
        for (pass, slot) in passes.iter().zip(&mut products).filter(|(_, slot)| slot.is_none()) {
            let key = &pass.keys.anywhere;
            let lock = if wait { Some(cache.lock(key)) } else { cache.try_lock(key) };
            let Some(_lock) = lock else { continue };
            let product = match pass.reuse(counters) {
                Some(product) => product,
                None => pass.compile(counters)?,
            };
            if slot.insert(product).object.is_none() {
                return Ok(products);
            }
        }
    }
    Ok(products)
}

/// Makes the output from each pass's object.
fn assemble(plan: &Plan, mut objects: Vec<Vec<u8>>, diagnostics: &mut Vec<u8>) -> Attempt<Vec<u8>> {
    let mut host = None;
    if plan.passes.last().is_some_and(|pass| pass.role != Role::Device) {
        host = objects.pop();
    }
    if let Some(host) = host.as_mut().filter(|_| plan.pinned_cuid) {
        embed::weaken_cuid(host).ok_or(Bypass::UnknownJobs)?;
    }
    let Some(bundler) = &plan.bundler else {
        return host.or(objects.pop()).ok_or(Bypass::UnknownJobs);
    };
    for (pass, object) in plan.passes.iter().zip(objects) {
        fs::write(as_path(&pass.output), object)?;
    }
    let output = bundler.job.command().output()?;
    if !output.status.success() {
        return Err(Bypass::CompilerError);
    }
    diagnostics.extend(output.stderr);
    let bundle = fs::read(as_path(&bundler.output))?;
    match host {
        Some(host) => embed::replace_placeholder(&host, &bundle).ok_or(Bypass::UnknownJobs),
        None => Ok(bundle),
    }
}

/// The compiler's own depfile covers one pass. This one covers them all, the host pass first.
fn write_depfile(plan: &Plan, passes: &[KeyedPass]) -> Attempt<()> {
    let Some(depfile) = &plan.depfile else { return Ok(()) };
    let mut seen = BTreeSet::new();
    let files =
        passes.iter().rev().flat_map(|pass| pass.inputs.dependencies(depfile.system_headers));
    let files: Vec<_> = files.filter(|file| seen.insert(*file)).collect();
    Ok(write_atomically(as_path(&depfile.path), &depfile.render(&plan.output, &files)[..])?)
}
