//! What a build makes of a cache that does not take its packages.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::fleet::{Fleet, SIGN, TRUST};
use super::mock::{Mock, answer};
use crate::project::{Project, with_status};

#[test]
fn a_failed_push_fails_the_command_after_its_work_if_a_key_asked_for_it() {
    let fleet = Fleet::new(Project::new());
    fleet.quick_package("blas", "");
    fleet.write("recipes/matrix.toml", "format = 1\n[[cell]]\nname = 'one'\nspec = 'blas'");
    let obstacle = fleet.write("www/blobs", "no folder");

    let run = fleet.run(&["build", "--cache=www", "--cache=sound", SIGN, "--report=json=out.json"]);
    let run = run.expect(1).says(&["complete: "]);
    let last = run.stderr.lines().last().unwrap();
    assert!(last.starts_with("error: cannot push blas: ") && last.contains("www/blobs"), "{last}");
    assert_eq!(with_status(&fleet.read("out.json").parse().unwrap(), "built"), ["blas"]);
    fleet.fetches(&["--cache=sound", TRUST], &["blas"]);
    for words in [&["build"][..], &["matrix"], &["matrix", "--package=blas"], &["view", "out"]] {
        fleet.run(&[words, &["--cache=www", SIGN]].concat()).expect(1).says(&["cannot push blas"]);
    }
    assert!(fleet.path("out/lib").is_dir());

    fleet.run(&["build", "--cache=www"]).expect(0).says(&["not added to the cache"]);
    fs::remove_file(obstacle).unwrap();
    fs::create_dir(fleet.path("www/index.txt")).unwrap();
    fleet.run(&["build", "--cache=www", SIGN]).expect(1).says(&["cannot push the index"]);
    fs::remove_dir(fleet.path("www/index.txt")).unwrap();
    fleet.run(&["build", "--cache=www", SIGN]).expect(0);
    assert!(fleet.read("www/index.txt").starts_with("entries/blas-"));
}

#[test]
fn a_build_that_is_reused_is_pushed_over_what_cannot_be_read() {
    let fleet = Fleet::with(&["blas"]);
    fleet.write("blocked/entries", "no folder");
    fleet.run(&["build", "--cache=blocked", SIGN]).expect(1).says(&["cannot push blas"]);

    let entry = fs::read_dir(fleet.path("www/entries")).unwrap().next().unwrap().unwrap().path();
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replacen("blas", "blat", 1)).unwrap();
    fleet.fetches(&["--cache=www", TRUST], &[]);
    fleet.run(&["build", "--cache=www", SIGN]).expect(0);
    fleet.fetches(&["--cache=www", TRUST], &["blas"]);
}

#[test]
fn a_server_that_refuses_fails_only_the_command_that_had_a_build_for_it() {
    let mut fleet = Fleet::with(&["blas"]);
    let server = Mock::new(|_| answer(403, &[], ""));
    fleet.set("AWS_ENDPOINT_URL", &format!("http://{}", server.host));
    let words = ["build", "--cache=s3://fleet", SIGN];
    for run in [fleet.run(&words), fleet.elsewhere(&words)] {
        run.expect(1).says(&["complete: ", "error: cannot push blas: ", "HTTP 403"]);
    }
    fleet.fetches(&["--cache=s3://fleet", "--cache=www", SIGN], &["blas"]);
    fleet.fetches(&["--cache=s3://fleet", TRUST], &[]);
}

#[test]
fn a_server_that_is_down_fails_no_build() {
    let mut fleet = Fleet::with(&["blas"]);
    let server = Mock::new(|_| answer(503, &[], ""));
    fleet.set("AWS_ENDPOINT_URL", &format!("http://{}", server.host));
    for cache in ["--cache=s3://fleet", &format!("--cache=oci://{}/fleet", server.host)] {
        fleet.elsewhere(&["build", cache, SIGN]).expect(0).says(&["complete: ", "HTTP 503"]);
        fleet.run(&["cache", "push", cache, SIGN]).expect(1).says(&["HTTP 503"]);
    }
}

#[test]
fn passes_that_cannot_be_shared_fail_nothing() {
    let fleet = Fleet::new(Project::new());
    fleet.c_package("blas", "int blas;", None, "");
    fleet.write("www/passes", "no folder");
    fleet.run(&["build", "--cache=www", SIGN]).expect(0).says(&["www/passes"]);
    assert_eq!(fleet.files("www/entries").len(), 1);
}

#[test]
fn a_manifest_that_a_registry_refuses_for_a_moment_is_sent_again() {
    let fleet = Fleet::with(&["blas"]);
    for (refusals, status) in [(2, 0), (usize::MAX, 1)] {
        let sent = AtomicUsize::new(0);
        let server = Mock::new(move |asked| match &*asked.method {
            "POST" => answer(202, &["Location: here"], ""),
            "PUT"
                if asked.path.contains("/manifests/")
                    && sent.fetch_add(1, Ordering::SeqCst) < refusals =>
            {
                answer(400, &[], "")
            }
            "PUT" => answer(201, &[], ""),
            _ => answer(404, &[], ""),
        });
        let cache = format!("--cache=oci://{}/fleet", server.host);
        fleet.run(&["cache", "push", &cache, SIGN]).expect(status);
    }
}
