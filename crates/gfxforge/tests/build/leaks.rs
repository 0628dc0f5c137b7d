//! Secrets reach no output and no file, and a cache learns only of what is pushed.

use gfxforge_store::digest_bytes;

use crate::project::{Project, Run, contents, package, with_status};

#[track_caller]
fn assert_nowhere(project: &Project, run: &Run, folders: &[&str], secrets: &[&str]) {
    let files = folders.iter().flat_map(|folder| contents(&project.path(folder)));
    let output = ("the output".to_owned(), format!("{}{}", run.stdout, run.stderr).into_bytes());
    for (name, bytes) in files.chain([output]) {
        let text = String::from_utf8_lossy(&bytes);
        for secret in secrets {
            assert!(
                !text.contains(secret) && !text.contains(&digest_bytes(secret)),
                "{secret} is in {name}"
            );
        }
    }
}

#[test]
fn the_credentials_of_a_url() {
    let project = Project::new();
    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'top'");
    let reports = ["json", "html", "junit", "markdown", "sarif"]
        .map(|kind| format!("--report={kind}=out/{kind}"));
    // No program knows this scheme, so nothing is ever contacted.
    let url = "none://ci:PASSWORD@host.invalid/top.tar.gz?token=SIGNATURE";
    for (source, status) in [
        (format!("url = '{url}'\nsha256 = '{}'", "0".repeat(64)), 1),
        (format!("git = '{url}'\ncommit = '{}'", "0".repeat(40)), 1),
        (format!("url = '{url}'\nsha256 = 'too short'"), 2),
        (format!("url = '{url}' broken"), 2),
    ] {
        project.recipe_from("top", &source, "cmake", "");
        let run = Run::of(project.command(&["matrix"]).args(&reports)).expect(status);
        assert_nowhere(&project, &run, &["store", "out"], &["PASSWORD", "SIGNATURE"]);
        for words in [["explain", "-v"], ["spec", "--format=json"], ["recipe", "check"]] {
            assert_nowhere(&project, &project.run(&words), &[], &["PASSWORD", "SIGNATURE"]);
        }
    }
}

#[test]
fn the_values_of_a_toolchains_a_recipes_and_the_users_variables() {
    let project = Project::new();
    let site = "pass_env = ['PASSED']\n[[toolchain]]\nname = 'mine'\ncompiler = 'g++'\nenv = { SERVER = 'of-the-site' }";
    project.write("recipes/site.toml", site);
    let secrets = ["of-the-site", "of-the-user", "of-the-recipe"];
    for (ending, status) in [("true", 0), ("false", 1)] {
        let build = format!(
            "generate = [['sh', '-c', 'env; {ending}']]\nenv = {{ OWN = 'of-the-recipe' }}"
        );
        project.quick_package("top", &build);
        let run = |words: &[&str]| Run::of(project.command(words).env("PASSED", "of-the-user"));
        let built = run(&["build", "--cache=cache", "--report=json=out/json"]).expect(status);
        assert_nowhere(&project, &built, &["store", "cache", "out"], &secrets);
        assert_nowhere(&project, &run(&["explain", "-v"]), &[], &secrets);
        let logs = contents(&project.path("store/logs"));
        assert!(logs.values().all(|log| String::from_utf8_lossy(log).contains("OWN=${OWN}")));
    }
}

#[test]
fn only_those_who_share_a_salt_can_match_a_secrets_digest() {
    let project = Project::new();
    project.write("recipes/site.toml", "pass_env = ['CODE']");
    project.quick_package("top", "");
    let build = |user: &str, salt: &str, code: &str| {
        let mut command =
            project.command(&["build", "--format=json", "--cache=cache", "--store", user]);
        command.env("XDG_CACHE_HOME", project.path("homes").join(user)).env("GFXFORGE_SALT", salt);
        Run::of(command.env("CODE", code)).expect(0).json()
    };
    let hash = |user: &str, code: &str| package(&build(user, "", code), "top")["hash"].clone();
    assert_eq!(hash("one", "1234"), hash("one", "1234"));
    assert_ne!(hash("one", "1234"), hash("other", "1234"));
    assert_eq!(hash("one", "ON"), hash("other", "ON"));
    build("one", "of the team", "1234");
    assert_eq!(with_status(&build("other", "of the team", "1234"), "fetched"), ["top"]);
}

#[test]
fn a_cache_learns_nothing_of_a_project_that_is_not_pushed() {
    let project = Project::new();
    project.write("unannounced/Cargo.toml", "[package]\nname = 'unannounced'\nversion = '1.0.0'");
    project.write("unannounced/src/lib.rs", "");
    project.recipe("unannounced", "cargo", "");
    project.run(&["explain", "unannounced"]).expect(0);
    project.quick_package("top", "");
    for words in [["build", "top"], ["cache", "push"]] {
        let run = Run::of(project.command(&words).arg("--cache=cache")).expect(0);
        assert_nowhere(&project, &run, &["cache"], &["unannounced"]);
    }
    assert!(!contents(&project.path("cache/facts")).is_empty());
}

#[test]
fn a_value_in_a_path_that_the_build_looks_at() {
    let project = Project::new();
    project.write("recipes/site.toml", "pass_env = ['ACCOUNT']");
    std::os::unix::fs::symlink("of-the/user", project.path("link")).unwrap();
    let script = format!("cd \"{}\"; cat $ACCOUNT link; true", project.root.display());
    let generate = format!("generate = [['sh', '-c', '{script}']]");
    project.quick_package("base", &generate);
    project.quick_package("top", &format!("{generate}\n[[dependency]]\nspec = 'base'"));
    let is_built = || {
        let mut command = project.command(&["build", "--cache=cache", "--format=json"]);
        let run = Run::of(command.env("ACCOUNT", "of-the/user")).expect(0);
        assert_nowhere(&project, &run, &["store", "cache"], &["of-the"]);
        with_status(&run.json(), "built").contains(&"top".to_owned())
    };
    assert_eq!([is_built(), is_built()], [true, false]);
    project.write("of-the/user", "");
    assert_eq!([is_built(), is_built()], [true, false]);
}

#[test]
fn what_a_compilers_wrapper_says() {
    let project = Project::new();
    let wrapper = project.script("bin/wrapper", "echo \"using $SERVER\" >&2\nexec g++ \"$@\"");
    let toolchain = format!("name = 'mine'\ncompiler = '{}'", wrapper.display());
    let site = format!("[[toolchain]]\n{toolchain}\nenv = {{ SERVER = 'of-the-site' }}");
    project.write("recipes/site.toml", &site);
    project.quick_package("top", "");
    let run = project.run(&["build", "%mine", "--cache=cache"]).expect(0);
    assert_nowhere(&project, &run, &["store", "cache"], &["of-the-site"]);
}

#[test]
fn a_short_word_in_a_recipe_whatever_its_variable_is_called() {
    let project = Project::new();
    let hashes = |value: &str| {
        project.quick_package("top", &format!("generate = [['env']]\nenv = {{ DB = '{value}' }}"));
        ["one", "other"].map(|salt| {
            let mut command = project.command(&["build", "--format=json"]);
            let run = Run::of(command.env("GFXFORGE_SALT", salt)).expect(0);
            assert_nowhere(&project, &run, &["store"], &["s3!x"]);
            package(&run.json(), "top")["hash"].clone()
        })
    };
    let ([one, other], [open, same]) = (hashes("s3!x"), hashes("ON"));
    assert!(one != other && open == same);
}
