use std::collections::BTreeSet;

use gfxforge_fixtures::Folder;
use serde_json::Value;

use crate::{broken_install, gfxforge};

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn one_run_writes_each_format_as_stdout_would_have_it() {
    let folder = broken_install();
    let formats = ["text", "json", "junit", "sarif", "markdown", "html"];
    let files = formats.map(|format| format!("--report {format}=out/new/{format}")).join(" ");
    assert_eq!(gfxforge(&folder, &format!("verify p {files}")).status, 1);
    for format in formats {
        let alone = gfxforge(&folder, &format!("verify p --format {format}"));
        assert_eq!((alone.status, alone.stdout), (1, text(&folder, &format!("out/new/{format}"))));
    }
    assert!(gfxforge(&folder, "verify p --report pdf=x").stderr.contains("one of text, json"));
}

#[test]
fn a_run_that_cannot_check_replaces_an_earlier_report() {
    let folder = Folder::default();
    folder.write("out.xml", "an earlier pass");
    assert_eq!(gfxforge(&folder, "verify absent --report junit=out.xml").status, 2);
    assert!(text(&folder, "out.xml").contains(r#"errors="1""#));
    for command in
        ["verify . --deny nonsense", "diff absent absent", "inspect absent", "build absent"]
    {
        folder.write("out.json", r#"{"verdict": "complete"}"#);
        assert_eq!(
            gfxforge(&folder, &format!("{command} --store store --report json=out.json")).status,
            2
        );
        assert!(text(&folder, "out.json").contains(r#""verdict": "unchecked""#), "{command}");
    }
}

#[test]
fn junit_has_a_case_for_each_library_and_each_of_its_gpus() {
    let xml = gfxforge(&broken_install(), "verify p --target gfx90a,gfx1030 --format junit").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let failure = case.children().find(|node| node.has_tag_name("failure"));
        (case.attribute("name").unwrap(), failure.and_then(|failure| failure.attribute("type")))
    });
    let expected = [
        ("lib/libblas.so.1", None),
        ("lib/libblas.so.1 on gfx90a", None),
        ("lib/libblas.so.1 on gfx1030", Some("missing-target")),
        ("lib/libsolver.so.1", Some("unresolved-symbol")),
    ];
    assert_eq!(Vec::from_iter(cases), expected);
    assert!(xml.contains("ger&lt;200&gt;(float*)"));
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let folder = broken_install();
    folder.write("need.txt", "absent");
    let sarif = gfxforge(&folder, "verify p --require need.txt --format sarif").json();
    assert_eq!(sarif["version"], "2.1.0");
    let rules = sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    let has_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    for rule in rules {
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| has_text(&rule[key]["text"]))
        );
    }
    let mut fingerprints = BTreeSet::new();
    for result in sarif["runs"][0]["results"].as_array().unwrap() {
        let place = &result["locations"][0]["physicalLocation"];
        assert!(
            has_text(&result["message"]["text"]) && has_text(&place["artifactLocation"]["uri"])
        );
        assert!(
            place["region"]["startLine"] == 1
                && rules.iter().any(|rule| rule["id"] == result["ruleId"])
        );
        fingerprints
            .insert(result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap());
    }
    assert_eq!(fingerprints.len(), 221);
}

#[test]
fn markdown_has_the_verdict_the_grid_and_the_advice() {
    let markdown =
        gfxforge(&broken_install(), "verify p --target gfx1030 --format markdown").stdout;
    assert!(markdown.starts_with("## ❌ incomplete: 221 errors"), "{markdown}");
    for part in [
        "|  | gfx1030 |\n| :-- | :-- |\n| libblas.so.1 | ❌ missing |",
        "\n- rocblas\\_?gemm\\* (20)\n",
        "> **Fix:** ",
    ] {
        assert!(markdown.contains(part), "{markdown}");
    }
}
