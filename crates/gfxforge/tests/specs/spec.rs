//! `gfxforge spec`.

use serde_json::json;

use crate::project::{Project, items};

#[test]
fn abstract_only_parses_and_compares() {
    let project = Project::new();
    let dependency = json!({ "name": "c", "versions": ":", "variants": {}, "hash": null, "deps": [], "direct": true });
    let variants = json!({ "k": { "value": ["a", "b"], "exact": true, "propagate": false } });
    assert_eq!(
        project.json(&["spec", "--abstract", "x@2,1", "k:=b,a", "%c"], 0),
        json!({ "name": "x", "versions": "1:2", "variants": variants, "hash": null, "deps": [dependency] })
    );
    assert_eq!(
        project.json(&["spec", "--abstract", "x@1.2", "--satisfies=@1"], 0)["satisfies"],
        true
    );
    assert_eq!(project.json(&["spec", "--abstract", "x", "--satisfies=-v"], 1)["satisfies"], false);
    assert!(project.json(&["spec", "--abstract", "x y"], 2)["error"].is_string());
    project.run(&["spec", "--abstract", "x k=a~b"]).expect(0).says(&["`k=a ~b`"]);
    project.run(&["spec", "x amdgpu_target=gfx90a~tensile"]).expect(2).says(&["gfx90a ~tensile"]);
    assert!(!project.path("store").join("builtin").exists());
}

#[test]
fn the_graph_shows_what_is_built() {
    let project = Project::new();
    project.quick_package("low", "[variants.x]\ndefault = true");
    project.quick_package("top", "[[dependency]]\nspec = 'low'\ntypes = ['build']");
    let statuses = |spec: &str| {
        let report = project.json(&["spec", spec], 0);
        items(&report["packages"])
            .iter()
            .map(|p| p["status"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    project.run(&["build", "low~x"]).expect(0);
    assert_eq!(statuses("top"), ["missing", "missing"]);
    assert_eq!(statuses("top ^low~x"), ["built", "missing"]);

    let hash = project.json(&["spec", "low~x"], 0)["packages"][0]["hash"].as_str().unwrap()[..7]
        .to_owned();
    project
        .run(&["spec", &format!("top ^/{hash}")])
        .expect(0)
        .says(&[&format!("built     {hash}    ^low@1.0~x"), "[build]"]);
    project
        .run(&["spec", "--dot"])
        .expect(0)
        .says(&["digraph", "\"top\" -> \"low\" [label=\"build\", style=dashed]"]);
    project.run(&["spec", "top", "--satisfies=^low+x"]).expect(0);
    project.run(&["spec", "top", "--satisfies=^low~x"]).expect(1);
}
