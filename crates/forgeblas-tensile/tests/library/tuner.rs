//! `tune`, `report` and `survey`, on the cpu backend.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{
    Output, PROBE, generator, logic, output, sample, scratch, source, succeed, write_script,
};

const CANDIDATES: [&str; 2] = [
    "type=f32 transposes=NN instruction=fma block=32x32 wave=32x32 thread=4x8 depth=8 vector=1 stages=1",
    "type=f32 transposes=NN instruction=fma block=32x32 wave=32x32 thread=4x8 depth=16 vector=1 stages=1",
];

fn tune(folder: &Path, probe: &Path, sizes: &str) -> Output {
    logic(folder, "cpu", &CANDIDATES);
    let mut command = generator("tune --milliseconds 0.1 --size");
    command.args(sizes.split(' ')).arg("--probe").arg(probe).arg("--project").arg(source("native"));
    for (option, name) in
        [("--candidates", "cpu.logic"), ("--work", "work"), ("--output", "tuned.logic")]
    {
        command.arg(option).arg(folder.join(name));
    }
    output(&mut command)
}

fn rows(path: &Path) -> Vec<String> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("type="))
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_tuner_times_every_candidate_and_carries_on_after_an_interruption() {
    let folder = scratch();
    let (journal, tuned) =
        (folder.path().join("work/journal.logic"), folder.path().join("tuned.logic"));
    let result = tune(folder.path(), &PROBE, "32x32x32,64x48x40x2");
    assert_eq!(result.code, Some(0), "{result:?}");
    assert!(result.stderr.contains("(2/2) type=f32 transposes=NN size=64x48x40x2"), "{result:?}");
    assert!(
        fs::read_to_string(&tuned).unwrap().starts_with("format = 2\ntarget = cpu\ntuned = host\n")
    );
    let first = rows(&journal);
    assert_eq!((first.len(), rows(&tuned).len()), (6, 2));

    let text = fs::read_to_string(&journal).unwrap();
    fs::write(&journal, &text[..text.len() - 20]).unwrap();
    let result = tune(folder.path(), &PROBE, "32x32x32,64x48x40x2");
    assert!(result.stderr.contains("6 trials, 5 of them in the journal"), "{result:?}");
    assert_eq!((&rows(&journal)[..5], rows(&journal).len()), (&first[..5], 6));

    // Another size adds to the logic file.
    assert_eq!(tune(folder.path(), &PROBE, "16x16x16").code, Some(0));
    assert_eq!(rows(&tuned).len(), 3);

    let newer = "format = 7\n";
    fs::write(&tuned, newer).unwrap();
    assert!(tune(folder.path(), &PROBE, "16x16x16").stderr.contains("format 7 is newer"));
    assert_eq!(fs::read_to_string(&tuned).unwrap(), newer);
}

/// A work folder whose journal has every trial of 32x32x32, so that nothing is built.
fn finished_work(folder: &Path) -> PathBuf {
    let journal = folder.join("work/journal.logic");
    fs::create_dir(folder.join("work")).unwrap();
    fs::copy(sample("journal.logic"), &journal).unwrap();
    journal
}

#[test]
fn a_journal_of_format_1_is_resumed_and_one_that_is_refused_is_left_alone() {
    let folder = scratch();
    let journal = finished_work(folder.path());
    let result = tune(folder.path(), &PROBE, "32x32x32");
    assert!(result.stderr.contains("3 trials, 3 of them in the journal"), "{result:?}");
    assert_eq!(result.code, Some(1), "one of its trials failed");
    assert_eq!(rows(&folder.path().join("tuned.logic")), rows(&journal)[1..2]);

    let refusals: [(&[u8], &str); 4] = [
        (b"format = 3", "format 3 is newer"),
        (b"format = 3\n\xff\x00 and no end of line", "format 3 is newer"),
        (b"format = 1\ntarget = cpu\ntuned = other\ntype=f3", "another GPU"),
        (b"my notes\non tuning", "begins with `format = 2`"),
    ];
    for (text, reason) in refusals {
        fs::write(&journal, text).unwrap();
        let result = tune(folder.path(), &PROBE, "32x32x32");
        assert!(result.code == Some(2) && result.stderr.contains(reason), "{result:?}");
        assert_eq!(fs::read(&journal).unwrap(), text);
    }
}

#[test]
fn tuning_keeps_the_solutions_that_have_no_size() {
    let folder = scratch();
    finished_work(folder.path());
    let tuned = folder.path().join("tuned.logic");
    fs::write(&tuned, format!("format = 1\ntarget = cpu\n{}", CANDIDATES.join("\n"))).unwrap();
    tune(folder.path(), &PROBE, "32x32x32");
    let rows = rows(&tuned);
    assert!(
        rows.len() == 3 && rows.iter().zip(CANDIDATES).all(|(row, old)| row.starts_with(old)),
        "{rows:?}"
    );
}

#[test]
fn the_fastest_right_candidate_wins_and_a_crash_costs_one_trial() {
    let folder = scratch();
    let probe = folder.path().join("probe");
    let script = r#"echo cpu stand-in
while read -r _ solution _ _ _ _ m _; do
    case $solution,$m in
    0,8) echo right fallback 1 ;;
    0,*) echo right fallback 9 ;;
    100,16) echo wrong first ;;
    100,*) echo right first 2 ;;
    101,32) exit 1 ;;
    101,*) echo right second 3 ;;
    esac
done"#;
    write_script(&probe, script);
    let result = tune(folder.path(), &probe, "8x8x8,16x16x16,32x32x32,48x48x48");
    assert_eq!(result.code, Some(1), "{result:?}");
    assert!(
        result.stderr.contains("wrong result: ") && result.stderr.contains("crashed: "),
        "{result:?}"
    );
    let chosen = rows(&folder.path().join("tuned.logic"));
    for (row, expected) in chosen.iter().zip(["use=fallback", "depth=16", "depth=8", "depth=8"]) {
        assert!(row.contains(expected), "{chosen:?}");
    }
    assert_eq!(chosen.len(), 4);
}

#[test]
fn random_sizes_give_the_kept_kernel_a_cost_that_replaces_the_earlier_ones() {
    let folder = scratch();
    let (probe, tuned) = (folder.path().join("probe"), folder.path().join("tuned.logic"));
    let script = r#"echo cpu stand-in
while read -r _ solution _; do
    case $solution in
    100) echo right first 2 ;;
    *) echo right other 9 ;;
    esac
done"#;
    write_script(&probe, script);
    let stale = format!("{} cost=1{}", CANDIDATES[1], ",1".repeat(18));
    fs::write(&tuned, format!("format = 2\ntarget = cpu\n{stale}\n")).unwrap();

    assert_eq!(tune(folder.path(), &probe, "32x32x32").code, Some(0));
    let with_cost = || Vec::from_iter(rows(&tuned).into_iter().filter(|row| row.contains("cost=")));
    assert!(with_cost().len() == 1 && with_cost()[0].contains("depth=16"), "{:?}", with_cost());
    assert_eq!(tune(folder.path(), &probe, "32x32x32 --draws 4").code, Some(0));
    assert!(with_cost().len() == 1 && with_cost()[0].contains("depth=8"), "{:?}", with_cost());
}

#[test]
fn the_survey_draws_its_shapes_from_the_seed_and_stops_at_a_wrong_result() {
    let folder = scratch();
    let (probe, plot) = (folder.path().join("probe"), folder.path().join("plot.svg"));
    let survey = |seed: &str, for_c64: &str| {
        let script = format!(
            r#"echo sm_90 stand-in
while read -r _ solution _ type _; do
    case $solution,$type,$ROCBLAS_TENSILE_LIBPATH in
    vendor,*) echo right vendor 40 ;;
    *no-kernels) echo right fallback 200 ;;
    0,c64,*) echo {for_c64} ;;
    *) echo right tuned 40 ;;
    esac
done"#
        );
        write_script(&probe, &script);
        let mut command = generator("survey --count 2 --seed");
        command.arg(seed).arg("--probe").arg(&probe).arg("--work").arg(folder.path());
        output(command.arg("--plot").arg(&plot))
    };
    let first = survey("1", "right tuned 80");
    // One group of the eleven runs at half speed.
    for row in ["| complex f64, square | 2 | 0.50 | 0.50 |", "| **all** | 22 | 0.94 | 0.50 |"] {
        assert!(first.stdout.contains(row) && first.stdout.ends_with(" 0.20 |\n"), "{first:?}");
    }
    assert_eq!(fs::read_to_string(&plot).unwrap().matches("h0").count(), 2 * 22);
    assert_eq!(survey("1", "right tuned 80").stderr, first.stderr);
    assert_ne!(survey("2", "right tuned 80").stderr, first.stderr);

    let wrong = survey("1", "wrong tuned");
    assert!(wrong.code == Some(2) && wrong.stderr.contains("wrong result on c64"), "{wrong:?}");
}

#[test]
fn the_report_compares_the_three_libraries() {
    let folder = scratch();
    let probe = folder.path().join("probe");
    let script = r#"echo 'sm_90 A <GPU>'
while read -r _ solution _; do
    case $solution,$ROCBLAS_TENSILE_LIBPATH in
    vendor,*) echo right vendor 40 ;;
    *no-kernels) echo right fallback 200 ;;
    *) echo right tuned 50 ;;
    esac
done"#;
    write_script(&probe, script);
    let plot = folder.path().join("plot.svg");
    let report = |probe: &Path, size: &str| {
        let mut command = generator("report --type f32 --milliseconds 0.1 --size");
        succeed(
            command
                .arg(size)
                .arg("--probe")
                .arg(probe)
                .arg("--work")
                .arg(folder.path())
                .arg("--plot")
                .arg(&plot),
        )
    };
    let table = report(&probe, "1000x1000x1000");
    assert!(
        table.ends_with("| f32 | TT | 1000x1000x1000 | 40.0 | 10.0 | 50.0 | 0.80 | 4.00 |\n"),
        "{table}"
    );
    let svg = fs::read_to_string(&plot).unwrap();
    assert!(svg.contains("A &lt;GPU>") && svg.matches(">0.80<").count() == 4, "{svg}");

    // The real probe has no vendor's library on this backend.
    assert_eq!(report(&PROBE, "32x32x32").matches("| - | - |").count(), 4);
}
