//! A real S3 server and a real registry.

use std::fs;
use std::process::{Command, Stdio};

use super::fleet::{Fleet, SIGN, TRUST, hides, warnings};
use super::passes::device_passes_travel;
use super::servers::{Kind, PASSWORD, Server};
use crate::project::{Project, Run, contents, items, prefix, succeed, with_status};
use crate::stack;

macro_rules! on_each_server {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            #[ignore = "full tier: needs MinIO"]
            fn s3() {
                super::$test(super::Kind::S3);
            }

            #[test]
            #[ignore = "full tier: needs a registry"]
            fn registry() {
                super::$test(super::Kind::Registry);
            }
        }
    )*};
}

on_each_server!(
    the_stack_arrives_with_no_compiler_started_and_runs,
    forged_entries_and_wrong_logins_are_refused,
    a_server_that_is_killed_in_mid_transfer_loses_nothing,
    two_pushers_leave_one_whole_entry_and_pruning_leaves_none,
    passes_travel
);

fn the_stack_arrives_with_no_compiler_started_and_runs(kind: Kind) {
    let mut fleet = Fleet::new(stack::empty_folder());
    let server = Server::new(kind, &mut fleet);
    let cache = &*server.option();
    let fetch = |target: &str| {
        let build = ["build", "--no-tensile", "--target", target, cache];
        fleet.run(&[&build[..], &["--store", stack::store(), SIGN]].concat()).expect(0);
        let inner = fleet.command(&[&build[..], &["--format=json", TRUST]].concat());
        let mut traced = Command::new("strace");
        traced.args(["-f", "--seccomp-bpf", "-e", "trace=execve", "-o", "started"]);
        traced.arg(inner.get_program()).args(inner.get_args()).current_dir(&fleet.root);
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => traced.env(name, value),
                None => traced.env_remove(name),
            };
        }
        let report = Run::of(&mut traced).expect(0).json();
        assert_eq!(with_status(&report, "built"), [""; 0]);
        assert!(with_status(&report, "fetched").contains(&"forgesolver-mixed".to_owned()));
        assert_eq!(items(&report["cells"][0]["findings"]).len(), 0);
        let started = fleet.read("started");
        let mut programs =
            started.lines().filter_map(|line| line.split('"').nth(1)?.rsplit('/').next());
        let is_compiler =
            |name: &str| ["cc", "++", "clang", "rustc"].iter().any(|it| name.contains(it));
        assert!(started.contains("curl") && !programs.any(is_compiler), "{started}");
        report
    };
    let library = prefix(&fetch("gfx90a"), "forgesolver").join("lib/libforgesolver.so");
    let loaded = succeed(Command::new("/usr/bin/ldd").arg("-r").arg(library).env_clear());
    assert!(
        loaded.contains("libforgeblas")
            && !loaded.contains("not found")
            && !loaded.contains("undefined")
    );

    // With no AMD GPU here, it is the same cell for the CPU that solves a system.
    fetch("cpu");
    fleet.write("solve.c", stack::SOLVE);
    let solve = "cc solve.c -I\"$FORGESOLVER_PREFIX/include\" -I\"$FORGEBLAS_PREFIX/include\" \
                 -lforgesolver -lforgeblas -o solve && ./solve";
    fleet.run(&["run", "--no-tensile", "--target=cpu", "--", "sh", "-c", solve]).expect(0);
}

fn forged_entries_and_wrong_logins_are_refused(kind: Kind) {
    let mut fleet = Fleet::with(&["blas", "fft"]);
    let server = Server::new(kind, &mut fleet);
    let cache = &*server.option().replace("our cache+", "cache");
    fleet.run(&["cache", "push", cache, SIGN]).expect(0);
    assert_eq!(warnings(&fleet.fetches(&[cache, TRUST], &["blas", "fft"])), 0);

    // The folder has the same objects, as packing and signing always give the same bytes.
    let files = fleet.files("www/entries");
    let [blas, fft] = [0, 1].map(|at| fs::read_to_string(&files[at]).unwrap());
    let entry = format!("entries/{}", files[0].file_name().unwrap().display());
    let blob_of = |entry: &str| {
        let entry: serde_json::Value = entry.parse().unwrap();
        format!("blobs/{}.tar.zst", entry["sha256"].as_str().unwrap())
    };
    let read = |entry: &str| fs::read(fleet.path("www").join(blob_of(entry))).unwrap();
    let mut flipped = read(&blas);
    flipped[100] ^= 1;
    for (name, content, reason) in [
        (
            &entry,
            blas.replace(&format!("{}\n", blas.lines().nth(1).unwrap()), "").into(),
            "not signed",
        ),
        (&entry, blas.replace(&blob_of(&blas)[6..70], &blob_of(&fft)[6..70]).into(), "altered"),
        (&entry, fft.clone().into(), "another name"),
        (&blob_of(&blas), flipped, "checksum"),
        (&blob_of(&blas), read(&fft), "checksum"),
    ] {
        server.overwrite(&fleet, "cache", name, &content);
        fleet.fetches(&[cache, TRUST], &["fft"]).says(&[reason, "building it instead"]);
        fleet.run(&["cache", "push", cache, SIGN, "--recheck"]).expect(0).says(&["pushed"]);
    }
    fleet.fetches(&[cache, TRUST], &["blas", "fft"]);

    server.log_in(&mut fleet, "not-the-password");
    let built = fleet.elsewhere(&["build", cache, SIGN]).expect(1);
    let built = built.says(&["complete: ", "cannot push blas, fft", "access was refused"]);
    assert_eq!(warnings(&built), 1, "{built:?}");
    let pushed = fleet.run(&["cache", "push", cache, SIGN]).expect(1).says(&["access was refused"]);
    [built, pushed].iter().for_each(|run| hides(run, &["not-the-password", PASSWORD]));
}

fn a_server_that_is_killed_in_mid_transfer_loses_nothing(kind: Kind) {
    let mut fleet = Fleet::with(&["blas"]);
    let server = Server::new(kind, &mut fleet);
    let cache = &*server.option();
    fleet.run(&["cache", "push", cache, SIGN]).expect(0);
    fleet.quick_package("large", "");
    // It goes in several parts, and as several layers.
    fleet.pad("large", 70 << 20);
    let built = fleet.json(&["build"], 0);

    server.kill_after(40 << 20);
    fleet.run(&["cache", "push", "large", cache, SIGN]).expect(1).says(&["cannot use the cache"]);
    assert!(server.is_dead());
    server.start(&fleet);
    let pulled = fleet.elsewhere(&["cache", "pull", cache, TRUST]).expect(0).says(&["blas"]);
    assert!(!pulled.stdout.contains("large"));
    fleet.run(&["cache", "push", cache, SIGN]).expect(0).says(&["pushed"]);

    server.kill_after(40 << 20);
    let pull = ["cache", "pull", "large", cache, TRUST, "--store=second"];
    fleet.run(&pull).expect(1).says(&["the transfer was cut"]);
    fleet.run(&["find", "large", "--store=second"]).expect(1);
    server.start(&fleet);
    server.kill_after(40 << 20);
    fleet
        .fetches(&["large", cache, TRUST], &[])
        .says(&["the transfer was cut", "building it instead"]);

    server.start(&fleet);
    fleet.run(&pull).expect(0);
    let fetched = fleet.json(&["build", "large", "--store=second"], 0);
    assert_eq!(with_status(&fetched, "reused"), ["large"]);
    assert!(contents(prefix(&fetched, "large")) == contents(prefix(&built, "large")));
}

fn two_pushers_leave_one_whole_entry_and_pruning_leaves_none(kind: Kind) {
    let mut fleet = Fleet::new(Project::new());
    let server = Server::new(kind, &mut fleet);
    let cache = &*server.option();
    fleet.quick_package("blas", "");
    fleet.write(
        "blas/steps.cmake",
        "string(RANDOM word)\nfile(WRITE ${CMAKE_SOURCE_DIR}/word ${word})",
    );
    let stores = ["--store=a", "--store=b", "--store=c"];
    stores.iter().for_each(|store| drop(fleet.run(&["build", store]).expect(0)));
    let pushers = stores.map(|store| {
        let mut command = fleet.command(&["cache", "push", store, cache, SIGN]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for pusher in pushers {
        Run::from(pusher.wait_with_output().unwrap()).expect(0);
    }
    assert_eq!(warnings(&fleet.fetches(&[cache, TRUST], &["blas"])), 0);
    fleet.run(&["cache", "push", "--store=a", cache, SIGN]).expect(0).says(&["present"]);

    fleet
        .run(&["cache", "prune", cache, "--older-than=1", "--max-size=1G"])
        .expect(0)
        .says(&["freed 0 B"]);
    fleet.run(&["cache", "prune", cache, "--max-size=0"]).expect(0).says(&["blas-"]);
    fleet.run(&["cache", "prune", cache, "--max-size=0"]).expect(0).says(&["freed 0 B"]);
    fleet.run(&["cache", "prune", &format!("{cache}x/y"), "--max-size=0"]).expect(2);
    assert_eq!(warnings(&fleet.fetches(&[cache, TRUST], &[])), 0);
}

fn passes_travel(kind: Kind) {
    let mut fleet = Fleet::new(Project::new());
    let server = Server::new(kind, &mut fleet);
    device_passes_travel(&fleet, &server.option(), &server.option());
}

#[test]
#[ignore = "full tier: builds the stack twice"]
fn the_stack_is_built_for_another_target_list_from_the_passes_in_a_bucket() {
    let mut fleet = Fleet::new(stack::empty_folder());
    let server = Server::new(Kind::S3, &mut fleet);
    let build = ["build", "forgesolver", "--no-tensile", "--format=json", &server.option()];
    fleet.run(&[&build[..], &["--target=gfx906,gfx90a", "--store=first", SIGN]].concat()).expect(0);
    let report = fleet.run(&[&build[..], &["--target=gfx90a", TRUST]].concat()).expect(0).json();
    let built = with_status(&report, "built");
    assert!(["forgeblas", "forgesolver"].iter().all(|name| built.contains(&name.to_string())));
    let device = &fleet.json(&["cc", "--stats"], 0)["device"];
    assert!(device["compiled"] == 0 && device["reused"].as_u64() > Some(1), "{device}");
}

#[test]
#[ignore = "full tier: needs MinIO"]
fn a_bucket_is_listed_past_its_first_thousand_objects_and_a_missing_one_is_named() {
    let mut fleet = Fleet::with(&["blas"]);
    let server = Server::new(Kind::S3, &mut fleet);
    let names = format!("/passes/{}[1000-2004]", "0".repeat(60));
    succeed(server.s3_curl(&names).args(["--request", "PUT", "--data-binary", "x"]));
    let prune = ["cache", "prune", "--cache=s3://fleet", "--max-size=0", "--dry-run"];
    fleet.run(&prune).expect(0).says(&["1005 compiled passes"]);
    fleet.fetches(&["--cache=s3://absent", TRUST], &[]).says(&["NoSuchBucket"]);
}
