//! Reading and checking recipes.

use gfxforge_recipe::{Placeholder, Repository, Review};

use crate::{HEAD, assert_says, folder, load};

#[test]
fn a_mistake_is_shown_at_its_column_with_what_to_try() {
    for (line, culprit, advice) in [
        ("dependancy = []", "dependancy", "did you mean `dependency`?"),
        ("format = 2", "2", "update gfxforge"),
        ("license =\u{a0}'MIT'", "\u{a0}", "no-break"),
        ("license = “MIT”", "“", "typographic quotes"),
        ("default_root = 'yes'", "'yes'", "`true` or `false`"),
        ("dependency = [{ spec = 'blaz' }]", "blaz", "did you mean `blas`?"),
        ("conflict = [{ spec = '@1 @2' }]", "@2", "only one `@`"),
        ("conflict = [{ spec = '+fast' }]", "fast", "blas has no variant `fast`"),
        ("conflict = [{ spec = 'amdgpu_target=gfx9oa' }]", "gfx9oa", "`gfx90a`"),
        ("dependency = [{ spec = 'blas', when = '%gcc' }]", "'%gcc'", "use a variant"),
        ("build.defines.A = 'x{prefx}'", "{prefx}", "did you mean `prefix`?"),
        ("build.env.A = '{prefix.hip}'", "{prefix.hip}", "has no dependency `hip`"),
        ("build.commands = [['x']]", "commands", "only goes with `system = \"commands\"`"),
        ("build.args = ['x']", "args", "`system = \"make\"` or `\"autotools\"` or `\"meson\"`"),
        ("build.env.A = '{variant.no:,}'", "{variant.no:,}", "has no variant `no`"),
        ("build.features = ['x']", "features", "only goes with `system = \"cargo\"`"),
        ("build.generate = ['make all']", "'make all'", "a command is a list"),
        ("build.toolchain_file = '../x'", "'../x'", "without `..`"),
        ("build.memory = 2", "2", "with a unit"),
        ("contains = 'host'", "'host'", "did you mean `host-code`?"),
        ("consumes = [{ from = 'a', opens = 'lib/a.so' }]", "'lib/", "with no folder"),
        ("forward = ['backend']", "'backend'", "has no variant"),
        ("variants.m = { default = 'rocn', values = ['rocm'] }", "rocn", "did you mean `rocm`?"),
        ("variants.target.default = true", "target", "reserved"),
        ("resource = [{ name = 'r', git = 'x', commit = 'main' }]", "'main'", "git rev-parse"),
        ("resource = [{ name = 'r', url = 'file:///x' }]", "{", "`sha256` is missing"),
        ("provides = [{ spec = 'gemm+x' }]", "'gemm+x'", "only a name and versions"),
    ] {
        let error = load(&[("blas.toml", &format!("{HEAD}{line}"))]).unwrap_err();
        assert_says(&error, &[&format!("blas.toml:4:{}", 1 + line.find(culprit).unwrap()), advice]);
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", HEAD.replace('\n', "\r\n"));
    assert_eq!(load(&[("blas.toml", &saved)]).unwrap().get("blas").unwrap().file.text, HEAD);
}

#[test]
fn deep_nesting_is_refused() {
    let text = format!("{HEAD}forward = {}", "[".repeat(100_000));
    assert_says(&load(&[("blas.toml", &text)]).unwrap_err(), &["blas.toml:4"]);
}

#[test]
fn an_earlier_folder_wins_and_one_folder_has_no_twins() {
    let folders =
        [folder(&[("b.toml", &HEAD.replace("1.0", "2.0"))]), folder(&[("blas.toml", HEAD)])];
    let repository = Repository::load(&folders.each_ref().map(|f| f.path().to_owned())).unwrap();
    assert_eq!(repository.get("blas").unwrap().versions[0].number.to_string(), "2.0");
    assert_says(&load(&[("a.toml", HEAD), ("b.toml", HEAD)]).unwrap_err(), &["also the name in"]);
}

#[test]
fn cases_add_to_the_settings_and_placeholders_expand() {
    let text = format!(
        "{HEAD}build.defines = {{ A = '{{{{{{version}}}}}}', B = true, C = 1.10 }}\n\
         build.case = [{{ when = '@1', defines.B = false }}, {{ when = '@2', defines.C = 0 }}]"
    );
    let repository = load(&[("blas.toml", &text)]).unwrap();
    let holds = |when: &gfxforge_spec::Spec| when.versions.contains(&"1.0".parse().unwrap());
    let settings = repository.get("blas").unwrap().resolve(false, holds).settings;
    let lookup = |placeholder: &Placeholder| Ok::<_, ()>(format!("{placeholder:?}"));
    let values: Vec<_> =
        settings.defines.values().map(|value| value.expand(lookup).unwrap()).collect();
    assert_eq!(values, ["{Version}", "OFF", "1.10"]);
}

#[test]
fn a_review_finds_what_loading_lets_pass() {
    let blas = format!("{HEAD}variants.amdgpu_target = {{}}");
    let solver = blas.replace("blas", "solver")
        + "\nvariants.idle.default = true\ndependency = [{ spec = 'blas@2' }]\npatch = [{ file = 'gone.patch' }]";
    let folder = folder(&[("blas.toml", &blas), ("solver.toml", &solver)]);
    let Review { errors, warnings, .. } = Review::new(&[folder.path().to_owned()], |_| true);
    assert_eq!(errors.len(), 1);
    assert_says(&errors[0], &["gone.patch does not exist"]);
    assert_eq!(
        warnings.iter().map(|warning| &warning.message).collect::<Vec<_>>(),
        [
            "blas has no version `2`",
            "`amdgpu_target` does not reach blas",
            "the variant `idle` changes nothing"
        ]
    );
}

#[test]
fn a_recipe_for_externals_may_speak_of_releases_that_are_not_installed() {
    let recipe = "format = 1\nname = 'blas'\nprovides = [{ spec = 'gemm', when = '@5' }]";
    let site = "format = 1\nexternal = [{ spec = 'blas@6', prefix = '/' }]";
    let folder = folder(&[("blas.toml", recipe), ("site.toml", site)]);
    let Review { errors, warnings, .. } = Review::new(&[folder.path().to_owned()], |_| true);
    assert!(errors.is_empty() && warnings.is_empty(), "{errors:?} {warnings:?}");
}

#[test]
fn default_roots_come_from_the_first_folder_that_has_any() {
    let recipe = |name: &str, more: &str| HEAD.replace("blas", name) + more;
    let user = "dependency = [{ spec = 'blas' }]\n";
    let marked = recipe("solver", &format!("{user}default_root = true"));
    let usual = folder(&[("a.toml", HEAD), ("b.toml", &marked), ("c.toml", &recipe("aside", ""))]);
    let roots = |added: &str| {
        let added = folder(&[("added.toml", added)]);
        let folders = [added.path().to_owned(), usual.path().to_owned()];
        Repository::load(&folders).unwrap().default_roots().join(" ")
    };
    assert_eq!(roots(&recipe("mine", user)), "mine");
    assert_eq!(roots(&recipe("aside", "")), "solver");
}

#[test]
fn instructions_follow_the_values_and_not_the_layout() {
    let instructions = |defines: &str| {
        let text = format!("{HEAD}build.defines = {{ {defines} }}");
        load(&[("blas.toml", &text)]).unwrap().get("blas").unwrap().instructions.clone()
    };
    assert_eq!(instructions("A = 'x', B = 1"), instructions("B=1, 'A'=\"\\u0078\""));
    assert_ne!(instructions("A = 1.10"), instructions("A = 1.1"));
    assert_ne!(instructions("A = true"), instructions("A = 'true'"));
    assert_ne!(instructions("description = 'a'"), instructions("description = 'b'"));
}
