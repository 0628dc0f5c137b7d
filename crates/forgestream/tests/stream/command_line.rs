//! Options, formats and refusals.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::{ON_CPU, assert_fails, forgestream, succeed};

fn table_rows(arguments: &str) -> Vec<String> {
    let table = succeed(&mut forgestream(arguments));
    let mut lines = table.lines().skip_while(|line| !line.starts_with("Function"));
    let heading: Vec<_> = lines.next().unwrap().split_whitespace().collect();
    assert_eq!(heading, ["Function", "MBytes/sec", "Min", "(sec)", "Max", "Average"]);
    lines.map(|line| line.split_whitespace().next().unwrap().to_owned()).collect()
}

#[test]
fn the_table_has_five_rows_and_others_on_request() {
    assert_eq!(table_rows("-s 65536 -n 4"), ["Copy", "Mul", "Add", "Triad", "Dot"]);
    assert_eq!(table_rows("-s 99 -n 1 --memcpy --nstream")[4..], ["Dot", "Nstream", "Memcpy"]);
    assert_eq!(table_rows("-s 99 -n 1 --only TRIAD --memcpy"), ["Triad", "Memcpy"]);
    for name in ["Copy", "Mul", "Add", "Triad", "Dot", "Nstream", "Memcpy"] {
        assert_eq!(table_rows(&format!("--arraysize=99 --numtimes 2 --only {name}")), [name]);
    }
}

#[test]
fn a_rate_is_the_bytes_read_and_written_over_the_least_time() {
    for (flag, size) in [("", 8), ("--float", 4)] {
        let arguments = format!("-s 5001 -n 3 --nstream --memcpy --json {flag}");
        let report: Value = serde_json::from_str(&succeed(&mut forgestream(&arguments))).unwrap();
        let facts =
            ["format", "backend", "num_times", "n_elements", "sizeof"].map(|key| &report[key]);
        assert_eq!(json!(facts), json!([1, "cpu", 3, 5001, size]));
        let results = report["results"].as_array().unwrap();
        assert_eq!(results.len(), 7);
        for (result, passes) in results.iter().zip([2, 2, 3, 3, 2, 4, 2]) {
            let [rate, min, average, max] =
                ["max_mbytes_per_sec", "min_runtime", "avg_runtime", "max_runtime"]
                    .map(|key| result[key].as_f64().unwrap());
            assert!(0.0 < min && min <= average && average <= max, "{result}");
            assert!((rate * 1e6 * min - f64::from(passes * 5001 * size)).abs() < 0.5, "{result}");
        }
    }
}

#[test]
fn csv_has_babelstreams_columns() {
    let csv = succeed(&mut forgestream("-s 100 -n 2 --float --csv"));
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(
        lines[0],
        "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime"
    );
    assert!(lines[4].starts_with("Triad,2,100,4,"), "{csv}");
    assert_eq!(lines.iter().map(|line| line.split(',').count()).collect::<Vec<_>>(), [8; 6]);
}

#[test]
fn help_and_the_devices_are_printed() {
    assert!(succeed(&mut forgestream("--help")).contains("--arraysize N"));
    assert!(succeed(&mut forgestream("--list")).starts_with("0: host (cpu), "));
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, message) in [
        ("-s 0", "-s takes a whole number from 1"),
        ("-s -5", "not '-5'"),
        ("-s 1e6", "not '1e6'"),
        ("--arraysize=", "not ''"),
        ("-s 99999999999999999999", "not '99999999999999999999'"),
        ("-n 0", "-n takes a whole number from 1"),
        ("-n", "requires an argument"),
        ("--device 1", "there is no device 1; --list"),
        ("--only sum", "Nstream or Memcpy, not 'sum'"),
        ("--only add --nstream", "exclude each other"),
        ("--double", "--double"),
        ("4096", "unexpected argument '4096'"),
    ] {
        assert_fails(forgestream(arguments).env("LC_ALL", "C"), 2, message);
    }
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    assert_fails(
        &mut forgestream("-s 1000000000000"),
        2,
        "take 24000.0 GB, which is more than the",
    );
    // Their size in bytes wraps to 0.
    assert_fails(&mut forgestream("-s 2305843009213693952"), 2, "lower -s");

    let mut limited = Command::new("prlimit");
    limited.arg("--as=300000000").arg(&ON_CPU.0).args(["-s", "20000000"]);
    assert_fails(&mut limited, 2, "take 0.5 GB, which is more than is free");
}

#[test]
fn results_that_cannot_be_written_are_an_error() {
    let full = File::create("/dev/full").unwrap();
    assert_fails(forgestream("-s 9 -n 1").stdout(full), 2, "cannot write the output");
}
