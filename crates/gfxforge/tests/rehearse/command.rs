//! The options and the reports.

use crate::{gfxforge, programs, report_of};

#[test]
fn the_programs_output_comes_before_the_report_and_each_file_is_written() {
    let folder = programs();
    let reports = ["json=r.json", "junit=r.xml", "sarif=r.sarif", "html=r.html"];
    let mut command = gfxforge(&folder);
    command.args(reports.map(|report| format!("--report={report}"))).env("TMPDIR", "/absent");
    let steps = ["variable", "once", "once", "guarded"];
    let done =
        command.args(["--target", "RX 6800", "--", "./kernels"]).args(steps).output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap();
    assert!(done.status.code() == Some(1) && text.starts_with("counter 7\n"), "{text}");
    for words in ["would fail on gfx1030", "1 kernel, 2 times", "guarded", "no result was computed"]
    {
        assert!(text.contains(words), "{text}");
    }
    for file in ["r.json", "r.xml", "r.sarif", "r.html"] {
        assert!(String::from_utf8(folder.read(file)).unwrap().contains("missing-kernel"), "{file}");
    }
}

#[test]
fn a_warning_can_be_denied_and_an_error_waived() {
    let folder = programs();
    folder
        .write("waivers.toml", "format = 1\n[[waiver]]\ncode = 'missing-kernel'\nreason = 'known'");
    for (option, step, verdict) in [
        ("--verbose", "forgotten", "complete"),
        ("--deny=hollow-kernel", "forgotten", "incomplete"),
        ("--waivers=waivers.toml", "guarded", "complete"),
    ] {
        let words = ["--format=json", "--target=gfx1030", option, "--", "./kernels", "once", step];
        assert_eq!(report_of(gfxforge(&folder).args(words))["verdict"], verdict, "{option}");
    }
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    let folder = programs();
    for (options, program, why) in [
        ("--verbose", "true", "--target"),
        ("--target=sm_90", "true", "only an AMD GPU"),
        ("--target=gfx90a,gfx942", "true", "once for each"),
        ("--target=gfx12-generic", "true", "gfx1200, gfx1201"),
        ("--target=gfx90a", "./absent", "cannot run `./absent`"),
    ] {
        let report = report_of(gfxforge(&folder).args(["--format=json", options, "--", program]));
        assert!(report["error"].as_str().unwrap().contains(why), "{report:#}");
    }
}
