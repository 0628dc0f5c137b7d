//! Web servers that are busy, slow, cut off or closed.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::fleet::{Fleet, SIGN, TRUST, hides, warnings};
use super::mock::{Mock, answer, file};
use crate::project::Project;

#[test]
fn a_web_server_is_never_written_to() {
    let fleet = Fleet::with(&["blas"]);
    let server = Mock::serving(fleet.path("nothing"));
    fleet.run(&["cache", "push", &server.option(), SIGN]).expect(2).says(&["only read"]);
    assert_eq!(warnings(&fleet.fetches(&[&server.option(), SIGN], &[])), 0);
    assert!(server.asked("").iter().all(|asked| asked.method == "GET"));
    assert!(!fleet.path("http:").exists());
}

#[test]
fn a_cut_download_goes_on_where_it_was_and_one_that_stays_cut_is_built() {
    const PIECE: usize = 1_100_000;
    let fleet = Fleet::new(Project::new());
    fleet.quick_package("blas", "");
    fleet.pad("blas", 5 * PIECE + 1000);
    fleet.run(&["build", "--cache=www", SIGN]).expect(0);
    // It sends as much of the archive as `limit` says for that request.
    let cutting = |knows_ranges: bool, limit: fn(usize) -> usize| {
        let (www, count) = (fleet.path("www"), AtomicUsize::new(0));
        Mock::new(move |asked| {
            if !asked.path.contains("blobs") {
                return file(&www, asked);
            }
            let blob = fs::read(www.join(&asked.path[1..])).unwrap();
            let from = asked.header("range").trim_matches(|c: char| !c.is_ascii_digit()).parse();
            let mut bytes = match from {
                Ok(from) if knows_ranges => {
                    let range =
                        format!("Content-Range: bytes {from}-{}/{}", blob.len() - 1, blob.len());
                    answer(206, &[&range], &blob[from..])
                }
                _ => answer(200, &[], blob),
            };
            bytes.truncate(limit(count.fetch_add(1, Ordering::SeqCst)));
            bytes
        })
    };
    let server = cutting(true, |_| PIECE);
    assert_eq!(warnings(&fleet.fetches(&[&server.option(), TRUST], &["blas"])), 0);
    assert_eq!(server.asked("blobs").len(), 6);
    let server = cutting(false, |count| if count == 0 { PIECE } else { usize::MAX });
    fleet.fetches(&[&server.option(), TRUST], &["blas"]);
    let server = cutting(false, |_| PIECE);
    fleet.fetches(&[&server.option(), TRUST], &[]).says(&["the transfer was cut"]);
}

#[test]
fn a_busy_server_is_asked_again_and_a_dead_one_is_given_up_once() {
    let mut fleet = Fleet::with(&["blas", "fft", "rand"]);
    let (www, count) = (fleet.path("www"), AtomicUsize::new(0));
    let busy = Mock::new(move |asked| match count.fetch_add(1, Ordering::SeqCst) {
        0 => answer(429, &["Retry-After: 1"], ""),
        1 => answer(503, &[], ""),
        _ => file(&www, asked),
    });
    assert_eq!(warnings(&fleet.fetches(&[&busy.option(), TRUST], &["blas", "fft", "rand"])), 0);

    let broken = Mock::new(|_| answer(502, &[], ""));
    let run = fleet.fetches(&[&broken.option(), TRUST], &[]).says(&["HTTP 502"]);
    assert_eq!((warnings(&run), broken.asked("").len()), (1, 4));

    fleet.set("GFXFORGE_CACHE_TIMEOUT", "1");
    let silent = Mock::new(|_| Vec::new());
    let run = fleet.fetches(&[&silent.option(), TRUST], &[]).says(&["does not answer"]);
    assert_eq!((warnings(&run), silent.asked("").len()), (1, 1));
    fleet.elsewhere(&["cache", "pull", &silent.option(), TRUST]).expect(2);
}

#[test]
fn a_login_reaches_its_own_server_alone_and_is_never_shown() {
    let fleet = Fleet::with(&["blas"]);
    let mirror = Mock::serving(fleet.path("www"));
    let target = mirror.host.clone();
    let server = Mock::new(move |asked| match asked.header("authorization") {
        // This is `me:hunter2`.
        "Basic bWU6aHVudGVyMg==" => {
            answer(302, &[&format!("Location: http://{target}{}", asked.path)], "")
        }
        _ => answer(401, &[], ""),
    });
    let option =
        |password: &str| format!("--cache=http://me:{password}@{}?sig=hunter4", server.host);
    fleet.fetches(&[&option("hunter2"), TRUST], &["blas"]);
    assert!(mirror.asked("").iter().all(|asked| asked.header("authorization").is_empty()));
    assert_eq!(server.asked("?sig=hunter4").len(), server.asked("").len());
    let run = fleet.elsewhere(&["cache", "pull", &option("hunter2"), TRUST, "--format=json"]);
    hides(&run.expect(0), &["hunter"]);
    let run =
        fleet.fetches(&[&option("hunter3"), TRUST], &[]).says(&["access was refused (HTTP 401)"]);
    hides(&run, &["hunter"]);
}

#[test]
fn a_server_on_this_machine_is_not_asked_through_a_proxy() {
    let mut fleet = Fleet::with(&["blas"]);
    let (server, proxy) = (Mock::serving(fleet.path("www")), Mock::new(|_| answer(404, &[], "")));
    fleet.set("http_proxy", &format!("http://{}", proxy.host));
    fleet.set("no_proxy", "other.test");
    fleet.fetches(&[&server.option(), TRUST], &["blas"]);
    assert_eq!(proxy.asked("").len(), 0);
}

#[test]
fn a_build_that_one_index_only_lists_is_pulled_from_the_next_cache() {
    let fleet = Fleet::with(&["blas"]);
    fleet.write("stale/index.txt", &fleet.read("www/index.txt"));
    let server = Mock::serving(fleet.path("stale"));
    let pull = ["cache", "pull", &server.option(), "--cache=www", TRUST];
    fleet.elsewhere(&pull).expect(0).says(&["fetched"]);
}
