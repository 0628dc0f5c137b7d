//! Long work says what it is doing, also in a log.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[test]
#[ignore = "full tier: a log gets its first line after ten seconds"]
fn verify_and_audit_say_what_they_wait_for() {
    let folder = tempfile::tempdir().unwrap();
    // Nothing writes to it, so reading it never ends.
    assert!(Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
    let started =
        [&["verify", "/bin/true", "--require=pipe"][..], &["audit", ".", "--waivers=pipe"]].map(
            |words| {
                let mut command = Command::new("timeout");
                command
                    .args(["40", env!("CARGO_BIN_EXE_gfxforge")])
                    .args(words)
                    .current_dir(folder.path());
                command.stderr(Stdio::piped()).spawn().unwrap()
            },
        );
    for (mut run, start) in started.into_iter().zip(["verifying (", "reading the collection ("]) {
        let line = BufReader::new(run.stderr.take().unwrap()).lines().next();
        let _ = Command::new("sh").args(["-c", "kill $0"]).arg(run.id().to_string()).status();
        run.wait().unwrap();
        assert!(line.expect("it said nothing").unwrap().starts_with(start), "{start}");
    }
}
