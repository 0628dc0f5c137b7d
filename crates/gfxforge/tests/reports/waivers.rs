use gfxforge_fixtures::Folder;

use crate::{Run, broken_install, gfxforge};

const ALL: &str = r#"format = 1

[[waiver]]
code = "unresolved-symbol"
file = "libsolver.so*"
symbol = ["rocblas_?gemm*", "ger<*"]
reason = "The application supplies them"

[[waiver]]
code = "missing-target"
target = "gfx1030"
reason = "No RDNA2 yet"
"#;

fn verify(folder: &Folder, waivers: &str, options: &str) -> Run {
    folder.write("w.toml", waivers);
    gfxforge(folder, &format!("verify p --target gfx90a,gfx1030 --waivers w.toml {options}"))
}

#[test]
fn waived_findings_do_not_count_but_are_shown_with_their_reason() {
    let folder = broken_install();
    let run = verify(&folder, ALL, "--format json");
    assert_eq!((run.status, run.codes("findings").len(), run.codes("waived").len()), (0, 0, 221));
    assert_eq!(run.json()["waived"][220]["reason"], "No RDNA2 yet");
    let text = verify(&folder, ALL, "").stdout;
    assert!(text.starts_with("complete: nothing to mend (221 waived)"), "{text}");
    assert!(text.contains("unresolved-symbol (220): The application supplies them"), "{text}");
}

#[test]
fn a_waiver_accepts_only_what_fits_all_its_keys_and_warns_once_stale() {
    let folder = broken_install();
    for (from, to, line) in
        [("gfx1030", "gfx1100", 10), ("libsolver", "libblas", 4), ("target =", "symbol =", 10)]
    {
        let run = verify(&folder, &ALL.replace(from, to), "");
        assert!(
            run.status == 1 && run.stdout.contains(&format!("w.toml:{line}: this waiver")),
            "{}",
            run.stdout
        );
    }
    let stale = format!("{ALL}[[waiver]]\ncode = 'stub-export'\nreason = 'Mended since'");
    assert_eq!(verify(&folder, &stale, "--format json").codes("findings"), ["unused-waiver"]);
    assert_eq!(verify(&folder, &stale, "").status, 0);
    assert_eq!(verify(&folder, &stale, "--deny unused-waiver").status, 1);
}

#[test]
fn a_file_as_editors_save_it_gives_the_same_result() {
    let folder = broken_install();
    let saved = format!(
        "\u{feff}{}",
        ALL.replace('\n', "\r\n").replace("gfx1030", "GFX1030").replace("missing-", "Missing-")
    );
    assert_eq!(verify(&folder, &saved, "").stdout, verify(&folder, ALL, "").stdout);
}

#[test]
fn a_wrong_file_is_refused_with_the_place() {
    let folder = broken_install();
    for (from, to, message) in [
        ("format = 1", "format = 2\nnew = 1", "w.toml: it has format 2"),
        ("reason = \"No RDNA2 yet\"", "", "w.toml:9: missing field `reason`"),
        ("No RDNA2 yet", " ", "w.toml:12: the `reason` is empty"),
        (
            "missing-target",
            "mising-target",
            "w.toml:10: unknown finding code `mising-target`; did you mean",
        ),
        (
            "missing-target",
            "not-checked",
            "w.toml:10: a waiver of not-checked must name its `file`",
        ),
        ("target =", "gpu =", "w.toml:11: unknown field `gpu`"),
        ("target = ", "target =\u{a0}", "\n  | target =\\u{a0}\"gfx1030\""),
        ("gfx1030", "gfx130", "w.toml:11: unknown"),
        ("libsolver.so*", "lib[", "w.toml:5: the glob `lib[` has a `[` with no `]`"),
        ("\"libsolver.so*\"", "7", "w.toml:5: expected a string or a list"),
    ] {
        let run = verify(&folder, &ALL.replace(from, to), "");
        assert!(run.status == 2 && run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn waivers_cannot_make_nothing_a_pass() {
    let folder = Folder::default();
    folder.write("p/libx.so", b"\x7fELF\x02\x01\x01");
    let waiver = |code| format!("[[waiver]]\ncode = '{code}'\nfile = '*'\nreason = 'Hush'\n");
    assert_eq!(verify(&folder, &(waiver("damaged-file") + &waiver("not-checked")), "").status, 2);
}
