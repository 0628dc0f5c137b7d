//! What must hold for any command line and any answer of a driver. No program is started.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use gfxforge_scan::bytes::{Word, as_path};

use crate::depfile::{Depfile, prerequisites};
use crate::driver::{self, Job};
use crate::plan::Plan;
use crate::request::{Request, split_roughly};

/// The folder that stands for a compile's temporary one. It is never made.
pub const SCRATCH: &str = "/scratch";

/// Plans the compile that `line` asks for and `listing` lists, and panics if a rule is broken.
pub fn check(line: &[u8], listing: &[u8]) {
    // A response file's name would have this read whatever file the input names.
    let words = split_roughly(line).filter(|word| !word.starts_with(b"@"));
    let arguments: Vec<OsString> = words.map(|word| as_path(&word).into()).collect();
    let Some(listing) = driver::parse(listing) else { return };
    check_quoting(&listing.jobs);
    let Ok(request) = Request::screen(OsStr::new("/usr/bin/cc"), &arguments) else { return };
    if let Ok(plan) = Plan::new(listing.jobs, &request, Path::new(SCRATCH)) {
        check_plan(&plan);
    }
}

/// Jobs that are printed as clang prints them read back the same.
fn check_quoting(jobs: &[Job]) {
    let mut printed = Vec::new();
    for job in jobs {
        for word in [&job.program].into_iter().chain(&job.arguments) {
            printed.extend(b" \"");
            for byte in word {
                printed.extend(b"\"\\$".contains(byte).then_some(b'\\'));
                printed.push(*byte);
            }
            printed.push(b'"');
        }
        printed.push(b'\n');
    }
    assert_eq!(driver::parse(&printed).map(|listing| listing.jobs).as_deref(), Some(jobs));
}

fn check_plan(plan: &Plan) {
    assert!(!plan.passes.is_empty());
    for pass in &plan.passes {
        let flags = &pass.flags;
        assert!(
            pass.outputs().chain([&pass.output]).all(|path| as_path(path).starts_with(SCRATCH))
        );
        assert!(!flags.compile.has("-MD") && !flags.compile.has("-dependency-file"));
        for word in &flags.keyed {
            let is_mapped = flags.maps.old_prefixes().any(|old| word.starts_with(old));
            assert!(flags.maps.debug.apply(word) == *word || is_mapped);
        }
        // Make has no way to write a line end or a last backslash in a name.
        let can_be_written =
            |word: &&Word| !word.is_empty() && !word.contains(&b'\n') && !word.ends_with(b"\\");
        let files: Vec<&Word> = flags.keyed.iter().filter(can_be_written).collect();
        let text = Depfile::default().render(b"a.o", &files);
        assert!(prerequisites(&text).iter().eq(files.iter().copied()));
        plan.depfile.iter().for_each(|depfile| _ = depfile.render(&plan.output, &files));
    }
}
