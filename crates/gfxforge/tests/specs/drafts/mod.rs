//! `gfxforge recipe new`.

mod cmake;
mod pinned;
mod systems;

use crate::project::Project;

/// Drafts the project in the folder `p`, and checks that `recipe check` has nothing against it.
fn drafted(project: &Project, options: &[&str]) -> String {
    let report = project.json(&[&["recipe", "new", "p"], options].concat(), 0);
    project.run(&["recipe", "check"]).expect(0).says(&["errors: 0, warnings: 0"]);
    std::fs::remove_file(project.path(report["file"].as_str().unwrap())).unwrap();
    report["recipe"].as_str().unwrap().to_owned()
}

/// The draft for a project of these files.
fn draft_of(files: &[(&str, &str)]) -> String {
    let project = Project::new();
    for (name, text) in files {
        project.write(&format!("p/{name}"), text);
    }
    drafted(&project, &[])
}

#[track_caller]
fn expect(recipe: &str, present: &[&str], absent: &[&str]) {
    for part in present {
        assert!(recipe.contains(part), "no {part} in:\n{recipe}");
    }
    for part in absent {
        assert!(!recipe.contains(part), "{part} is in:\n{recipe}");
    }
}
