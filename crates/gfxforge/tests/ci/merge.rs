use crate::{three_cells, verdicts};

#[test]
fn shards_merge_into_one_grid_and_a_missing_or_foreign_report_is_no_pass() {
    let project = three_cells("");
    for shard in 1..=2 {
        let (part, report) = (format!("{shard}/2"), format!("json=out/{shard}/report.json"));
        project.run(&["matrix", "--shard", &part, "--report", &report]).expect(0);
    }
    let merge = |status| verdicts(&project.json(&["ci", "merge", "out"], status));
    assert_eq!(merge(0), ["fast complete", "plain complete", "broken incomplete"]);

    let report = project.read("out/2/report.json");
    for spoiled in [
        &report[..100],
        &report.replace("~gemm", "+gemm"),
        &report.replace("\"format\": 1", "\"format\": 2"),
    ] {
        project.write("out/2/report.json", spoiled);
        assert_eq!(merge(2), ["fast complete", "plain complete", "broken unchecked"]);
        project
            .run(&["ci", "merge", "out"])
            .says(&["report.json is left out", "unchecked: broken"]);
    }
}
