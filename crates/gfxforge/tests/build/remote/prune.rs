//! `cache prune`.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::fleet::{Fleet, SIGN, TRUST};
use super::mock::{Mock, answer};
use crate::project::{Project, Run, contents};

fn age(file: &Path, days: u64) {
    let then = SystemTime::now() - Duration::from_hours(24 * days);
    File::open(file).unwrap().set_modified(then).unwrap();
}

#[test]
fn the_oldest_go_first_but_never_from_under_a_newer_build() {
    let fleet = Fleet::new(Project::new());
    fleet.quick_package("blas", "");
    fleet.quick_package("fft", "");
    fleet.quick_package("solver", "[[dependency]]\nspec = 'blas'");
    fleet.run(&["build", "--cache=www", SIGN]).expect(0);
    let entries = fleet.files("www/entries");
    entries.iter().zip([90, 40, 10]).for_each(|(entry, days)| age(entry, days));
    let digest = |digit: &str| digit.repeat(64);
    let [cut, cut_entry, old_pass, orphan, notes, arriving] = [
        "blobs/.gfxforge-1f".to_owned(),
        "entries/.gfxforge-2f".to_owned(),
        format!("passes/{}", digest("1")),
        format!("blobs/{}.tar.zst", digest("2")),
        "blobs/notes.tar.zst".to_owned(),
        format!("blobs/{}.tar.zst", digest("3")),
    ]
    .map(|name| fleet.write(&format!("www/{name}"), ""));
    [&cut, &cut_entry, &old_pass, &orphan, &notes].iter().for_each(|file| age(file, 50));
    let prune =
        |options: &[&str]| fleet.run(&[&["cache", "prune", "--cache=www"], options].concat());

    let before = contents(&fleet.path("www"));
    prune(&[]).expect(2);
    prune(&["--older-than=30", "--dry-run"]).expect(0).says(&["fft-", "would free", "1 compiled"]);
    assert_eq!(contents(&fleet.path("www")), before);

    let report = prune(&["--older-than=30", "--format=json"]).expect(0).json();
    assert!(
        !cut.exists()
            && !cut_entry.exists()
            && !old_pass.exists()
            && !orphan.exists()
            && notes.exists()
            && arriving.exists()
    );
    assert_eq!(
        (fleet.files("www/blobs").len(), fleet.read("www/index.txt").lines().count()),
        (4, 2)
    );
    fleet.fetches(&["--cache=www", TRUST], &["blas", "solver"]);

    let kept = report["caches"][0]["kept_bytes"].as_u64().unwrap();
    prune(&["--max-size=200"]).expect(2).says(&["give a unit, as in 200G"]);
    prune(&[&format!("--max-size={kept}B")]).expect(0).says(&["freed 0 B"]);
    prune(&[&format!("--max-size={}B", kept - 1)]).expect(0).says(&["solver-"]);
    fleet.fetches(&["--cache=www", TRUST], &["blas"]);

    let newer = fs::read_to_string(&entries[0]).unwrap().replace("\"format\": 1", "\"format\": 2");
    fs::write(&entries[0], newer).unwrap();
    let before = contents(&fleet.path("www"));
    prune(&["--max-size=0"]).expect(2).says(&["format 2"]);
    fleet.run(&["cache", "push", "blas", "--cache=www", SIGN]).expect(1).says(&["format 2"]);
    assert_eq!(contents(&fleet.path("www")), before);
}

#[test]
fn files_that_only_look_like_a_caches_stay() {
    let fleet = Fleet::with(&["blas"]);
    let archive = format!("other/blobs/{}.tar.zst", "a".repeat(64));
    let fact = format!("other/facts/{}.json", "b".repeat(32));
    let checksum = format!("other/passes/{}", "c".repeat(40));
    for name in [&*archive, &fact, &checksum, "other/index.txt"] {
        age(&fleet.write(name, "mine"), 50);
    }
    let before = contents(&fleet.path("other"));
    fleet.run(&["cache", "prune", "--cache=other", "--max-size=0"]).expect(0).says(&["freed 0 B"]);
    assert_eq!(contents(&fleet.path("other")), before);
    fleet.run(&["cache", "push", "--cache=other"]).expect(0).says(&["no list of entries"]);
    assert_eq!(fleet.read("other/index.txt"), "mine");
}

#[test]
fn a_wrong_address_is_an_error_and_an_emptied_cache_is_none() {
    let mut fleet = Fleet::with(&["blas"]);
    let server = Mock::new(|asked| match &*asked.path {
        path if path.contains("list-type") => answer(200, &[], "<ListBucketResult/>"),
        path if path.starts_with("/v2/emptied/") => answer(200, &[], r#"{"tags": null}"#),
        _ => answer(404, &[], ""),
    });
    fleet.set("AWS_ENDPOINT_URL", &format!("http://{}", server.host));
    let prune = |caches: &[&str]| {
        let caches: Vec<String> = caches.iter().map(|each| format!("--cache={each}")).collect();
        Run::of(fleet.command(&["cache", "prune", "--max-size=0", "--format=json"]).args(caches))
    };
    for wrong in ["wwww", ".", "store", "s3://fleet/typo", &format!("oci://{}/typo", server.host)] {
        prune(&[wrong]).expect(2).says(&["check the address"]);
    }
    let report = prune(&["wwww", "www"]).expect(1).says(&["blas-"]).json();
    assert!(report["errors"][0].as_str().unwrap().contains("wwww"), "{report}");
    assert!(fleet.files("www/entries").is_empty() && !fleet.path("wwww").exists());
    prune(&["www", &format!("oci://{}/emptied", server.host)]).expect(0);
}
