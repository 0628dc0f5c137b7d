//! Rewrites the jobs of clang's new offload driver in the shape of the old one's.
//!
//! The new driver compiles each target to bitcode, packs all of it into one file, and leaves code
//! generation and bundling to `clang-linker-wrapper`. That one job covers every target, so nothing
//! of it could be shared. The wrapper is therefore asked what it would run, and those commands take
//! its place: a link for each target, and the bundler.

use std::fs;
use std::path::Path;

use crate::bypass::{Attempt, Bypass};
use crate::bytes::{Word, file_name, split_once, to_word};
use crate::driver::{self, Job, Listing};

/// In a dry run, the wrapper looks no further into bitcode than this.
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// The wrapper prints its commands unquoted, so it is run in the scratch folder on plain names.
const PACKED: &str = "images.out";

/// One target's compile, and how the packager is told of it.
struct Image {
    compile: Job,
    target: Word,
    option: Word,
}

/// Jobs that have no such wrapper stay as they are.
pub(crate) fn unfold(listing: &mut Listing, scratch: &Path) -> Attempt<()> {
    let Some(at) = listing.jobs.iter().position(|job| job.has("--emit-fatbin-only")) else {
        return Ok(());
    };
    let ([compiles @ .., packager], [wrapper, host @ ..]) = listing.jobs.split_at(at) else {
        return Err(Bypass::UnknownJobs);
    };
    let images = images(compiles, packager, scratch)?;
    let mut commands = dry_run(packager, wrapper, &images, scratch)?;
    let mut bundler = commands.pop().ok_or(Bypass::UnknownJobs)?;
    if commands.len() != images.len() {
        return Err(Bypass::UnknownJobs);
    }

    let mut jobs = Vec::new();
    for (number, Image { compile, target, .. }) in images.into_iter().enumerate() {
        let processor = [b"-mcpu=", &target[..]].concat();
        let command = commands.iter().find(|command| command.arguments.contains(&processor));
        let mut command = command.ok_or(Bypass::UnknownJobs)?.clone();
        let code_object = to_word(scratch.join(format!("device-{number}.out")));
        let linked = command.value("-o").ok_or(Bypass::UnknownJobs)?;
        let input = |path: &Word| [b"-input=", &path[..]].concat();
        replace(&mut bundler, |word| word == input(linked), input(&code_object))?;
        command.set_value("-o", &code_object);
        let bitcode = compile.value("-o").ok_or(Bypass::UnknownJobs)?.clone();
        replace(&mut command, |word| file_name(word).starts_with(b"images-"), bitcode)?;

        // That command is a driver's in turn. Its job shows the linker, and all that the link reads.
        let inner = driver::ask(command.command().arg("-###"))?;
        let [link] = <[Job; 1]>::try_from(inner.jobs).map_err(|_| Bypass::UnknownJobs)?;
        listing.warnings.extend(inner.warnings);
        jobs.extend([compile, link]);
    }
    let bundle = [b"-output=", &wrapper.value("-o").ok_or(Bypass::UnknownJobs)?[..]].concat();
    replace(&mut bundler, |word| word.starts_with(b"-output="), bundle)?;
    listing.jobs = jobs.into_iter().chain([bundler]).chain(host.iter().cloned()).collect();
    Ok(())
}

/// Pairs each compile with its `--image=file=PATH,KEY=VALUE...`, and leaves a stand-in for its output.
fn images(compiles: &[Job], packager: &Job, scratch: &Path) -> Attempt<Vec<Image>> {
    let [_, _, options @ ..] = &packager.arguments[..] else { return Err(Bypass::UnknownJobs) };
    if options.len() != compiles.len() {
        return Err(Bypass::UnknownJobs);
    }
    let image = |(number, (compile, option)): (usize, (&Job, &Word))| {
        let file = option.strip_prefix(b"--image=file=")?;
        let keys = file.strip_prefix(&compile.value("-o")?[..])?;
        let mut pairs = keys.split(|&byte| byte == b',').filter_map(|pair| split_once(pair, b'='));
        let target = pairs.find(|(key, _)| key == b"arch")?.1.to_vec();
        // With this ending, a driver hands the file straight to the linker.
        let name = format!("device-{number}.o");
        let mut compile = compile.clone();
        compile.set_value("-o", &to_word(scratch.join(&name)));
        fs::write(scratch.join(&name), BITCODE_MAGIC).ok()?;
        Some(Image { compile, target, option: [b"--image=file=", name.as_bytes(), keys].concat() })
    };
    let images = compiles.iter().zip(options).enumerate().map(image);
    images.collect::<Option<_>>().ok_or(Bypass::UnknownJobs)
}

/// The commands that the wrapper would run.
fn dry_run(packager: &Job, wrapper: &Job, images: &[Image], scratch: &Path) -> Attempt<Vec<Job>> {
    let mut wrapper = wrapper.clone();
    let packed = packager.value("-o").ok_or(Bypass::UnknownJobs)?;
    replace(&mut wrapper, |word| word == packed, to_word(PACKED))?;
    wrapper.set_value("-o", b"bundle");
    // An option with a space in it would be read back as two.
    let mut handed_on = wrapper.arguments.iter().filter(|w| !w.starts_with(b"--linker-path="));
    if handed_on.any(|word| word.iter().any(u8::is_ascii_whitespace)) {
        return Err(Bypass::UnsupportedOption);
    }
    wrapper.arguments.push(to_word("--dry-run"));

    let options = images.iter().map(|image| image.option.clone());
    let arguments = ["-o", PACKED].map(to_word).into_iter().chain(options).collect();
    let packager = Job { program: packager.program.clone(), arguments };
    let ask = |job: Job| driver::ask(job.command().current_dir(scratch).env("TMPDIR", "."));
    let listing = ask(packager).and_then(|_| ask(wrapper)).map_err(|_| Bypass::UnknownJobs)?;
    if listing.warnings.is_empty() { Ok(listing.jobs) } else { Err(Bypass::UnknownJobs) }
}

/// Changes the one word that `is_it`.
fn replace(job: &mut Job, is_it: impl Fn(&[u8]) -> bool, new: Word) -> Attempt<()> {
    let mut found = job.arguments.iter_mut().filter(|word| is_it(word));
    let (Some(word), None) = (found.next(), found.next()) else { return Err(Bypass::UnknownJobs) };
    *word = new;
    Ok(())
}
