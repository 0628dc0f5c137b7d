//! Rewrites the jobs of clang's new offload driver in the shape of the old one's.
//!
//! The new driver compiles each target to bitcode, packs all of it into one file, and leaves code
//! generation and bundling to `clang-linker-wrapper`. That one job covers every target, so nothing
//! of it could be shared. The wrapper is therefore asked what it would run, and those commands take
//! its place: a link for each target, and the bundler.

use std::fs;
use std::path::Path;

use gfxforge_scan::bytes::{Word, as_path, file_name, split_once, to_word};
use gfxforge_scan::digest::{Digest, Hasher};

use crate::bypass::{Attempt, Bypass};
use crate::cache::Cache;
use crate::driver::{self, Job, Listing};
use crate::tools;

/// In a dry run, the wrapper looks no further into bitcode than this.
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// The wrapper prints its commands unquoted, so it is run in the scratch folder on plain names.
const PACKED: &str = "images.out";
/// What decides the programs and options of the wrapper's commands.
const VARIABLES: [&str; 3] = ["CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "PATH"];

/// The two jobs that are taken apart, with no path of any one compile in them.
struct Question {
    packager: Job,
    wrapper: Job,
    targets: Vec<Word>,
}

/// A link for each target and then the bundler, as their words; and the drivers' warnings.
type Answer = (Vec<(Word, Vec<Word>)>, Vec<u8>);

/// With this ending, a driver hands the file straight to the linker.
fn bitcode(number: usize) -> String {
    format!("device-{number}.o")
}

fn code_object(number: usize) -> String {
    format!("device-{number}.out")
}

/// Jobs that have no such wrapper stay as they are.
pub(crate) fn unfold(listing: &mut Listing, scratch: &Path, cache: &Cache) -> Attempt<()> {
    let Some(at) = listing.jobs.iter().position(|job| job.has("--emit-fatbin-only")) else {
        return Ok(());
    };
    let ([compiles @ .., packager], [wrapper, host @ ..]) = listing.jobs.split_at(at) else {
        return Err(Bypass::UnknownJobs);
    };
    let question = Question::new(compiles, packager, wrapper)?;
    let (commands, warnings) = question.recall_or_ask(scratch, cache)?;
    let mut commands = commands.into_iter().map(|(program, arguments)| Job { program, arguments });
    let mut bundler = commands.next_back().ok_or(Bypass::UnknownJobs)?;

    let mut jobs = Vec::new();
    for (number, (mut compile, mut link)) in compiles.iter().cloned().zip(commands).enumerate() {
        let [input, output] =
            [bitcode, code_object].map(|name| to_word(scratch.join(name(number))));
        compile.set_value("-o", &input);
        replace(&mut link, |word| word == bitcode(number).as_bytes(), input)?;
        link.set_value("-o", &output);
        let bundled = format!("-input={}", code_object(number));
        replace(
            &mut bundler,
            |word| word == bundled.as_bytes(),
            [b"-input=", &output[..]].concat(),
        )?;
        jobs.extend([compile, link]);
    }
    let bundle = [b"-output=", &wrapper.value("-o").ok_or(Bypass::UnknownJobs)?[..]].concat();
    replace(&mut bundler, |word| word.starts_with(b"-output="), bundle)?;
    listing.jobs = jobs.into_iter().chain([bundler]).chain(host.iter().cloned()).collect();
    listing.warnings.extend(warnings);
    Ok(())
}

impl Question {
    fn new(compiles: &[Job], packager: &Job, wrapper: &Job) -> Attempt<Self> {
        let (packed, images) = match &packager.arguments[..] {
            [_, packed, images @ ..] if images.len() == compiles.len() => (packed, images),
            _ => return Err(Bypass::UnknownJobs),
        };
        let (mut arguments, mut targets) = (vec![to_word("-o"), to_word(PACKED)], Vec::new());
        for (number, (compile, image)) in compiles.iter().zip(images).enumerate() {
            let (keys, target) = image_keys(compile, image).ok_or(Bypass::UnknownJobs)?;
            arguments.push([b"--image=file=", bitcode(number).as_bytes(), keys].concat());
            targets.push(target.to_vec());
        }

        let mut wrapper = wrapper.clone();
        replace(&mut wrapper, |word| word == packed, to_word(PACKED))?;
        wrapper.set_value("-o", b"bundle");
        // An option with a space in it would be read back as two.
        let mut handed_on = wrapper.arguments.iter().filter(|w| !w.starts_with(b"--linker-path="));
        if handed_on.any(|word| word.iter().any(u8::is_ascii_whitespace)) {
            return Err(Bypass::UnsupportedOption);
        }
        wrapper.arguments.push(to_word("--dry-run"));
        Ok(Self {
            packager: Job { program: packager.program.clone(), arguments },
            wrapper,
            targets,
        })
    }

    /// Asking starts three large programs, which is a third of what a reused compile costs.
    fn recall_or_ask(&self, scratch: &Path, cache: &Cache) -> Attempt<Answer> {
        let stamp = self.stamp(cache)?;
        let known = cache.tool_answer(&stamp).and_then(|text| serde_json::from_slice(&text).ok());
        if let Some(answer) = known {
            return Ok(answer);
        }
        let answer = self.ask(scratch)?;
        cache.save_tool_answer(&stamp, serde_json::to_vec(&answer).map_err(|_| Bypass::IoError)?);
        Ok(answer)
    }

    /// The wrapper's folder counts since it takes clang, the linker and the bundler from there.
    fn stamp(&self, cache: &Cache) -> Attempt<Digest> {
        let wrapper = as_path(&self.wrapper.program);
        let folder = wrapper.parent().ok_or(Bypass::UnknownJobs)?.to_owned();
        let mut stamp = Hasher::default();
        stamp.field(tools::identify(wrapper, cache).map_err(|_| Bypass::UnknownJobs)?);
        stamp.field(tools::stamp("wrapper 1", &[folder])?);
        stamp.list(&self.packager.arguments).list(&self.wrapper.arguments);
        for name in VARIABLES {
            stamp.list(std::env::var_os(name).map(to_word));
        }
        Ok(stamp.digest())
    }

    fn ask(&self, scratch: &Path) -> Attempt<Answer> {
        let ask = |job: &Job| {
            let listing = driver::ask(job.command().current_dir(scratch).env("TMPDIR", "."));
            listing.map_err(|_| Bypass::UnknownJobs)
        };
        for number in 0..self.targets.len() {
            fs::write(scratch.join(bitcode(number)), BITCODE_MAGIC)?;
        }
        ask(&self.packager)?;
        let Listing { jobs: mut commands, mut warnings } = ask(&self.wrapper)?;
        let mut bundler = commands.pop().ok_or(Bypass::UnknownJobs)?;
        if commands.len() != self.targets.len() || !warnings.is_empty() {
            return Err(Bypass::UnknownJobs);
        }

        let mut jobs = Vec::new();
        for (number, target) in self.targets.iter().enumerate() {
            let processor = [b"-mcpu=", &target[..]].concat();
            let command = commands.iter().find(|command| command.arguments.contains(&processor));
            let mut command = command.ok_or(Bypass::UnknownJobs)?.clone();
            let linked =
                [b"-input=", &command.value("-o").ok_or(Bypass::UnknownJobs)?[..]].concat();
            let output = code_object(number);
            replace(&mut bundler, |word| word == linked, to_word(format!("-input={output}")))?;
            command.set_value("-o", output.as_bytes());
            let is_input = |word: &[u8]| file_name(word).starts_with(b"images-");
            replace(&mut command, is_input, to_word(bitcode(number)))?;

            // That command is a driver's in turn. Its job shows the linker, and all that it reads.
            command.arguments.push(to_word("-###"));
            let inner = ask(&command)?;
            jobs.extend(<[Job; 1]>::try_from(inner.jobs).map_err(|_| Bypass::UnknownJobs)?);
            warnings.extend(inner.warnings);
        }
        let words = jobs.into_iter().chain([bundler]).map(|job| (job.program, job.arguments));
        Ok((words.collect(), warnings))
    }
}

/// What follows the path in `--image=file=PATH,KEY=VALUE...`, and the target among that.
fn image_keys<'a>(compile: &Job, image: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let keys = image.strip_prefix(b"--image=file=")?.strip_prefix(&compile.value("-o")?[..])?;
    let mut pairs = keys.split(|&byte| byte == b',').filter_map(|pair| split_once(pair, b'='));
    Some((keys, pairs.find(|(key, _)| key == b"arch")?.1))
}

/// Changes the one word that `is_it`.
fn replace(job: &mut Job, is_it: impl Fn(&[u8]) -> bool, new: Word) -> Attempt<()> {
    let mut found = job.arguments.iter_mut().filter(|word| is_it(word));
    let (Some(word), None) = (found.next(), found.next()) else { return Err(Bypass::UnknownJobs) };
    *word = new;
    Ok(())
}
