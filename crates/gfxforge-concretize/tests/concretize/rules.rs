//! Each thing that a recipe or a site can declare.

use gfxforge_concretize::Request;
use gfxforge_spec::Spec;

use crate::{Stack, request, shown};

fn spec(text: &str) -> Spec {
    text.parse().unwrap()
}

#[test]
fn versions_go_preferred_then_newest_release_then_the_rest() {
    let recipe = "name = 'a'\nbuild.system = 'cmake'\nversion = [
        { number = 'develop', path = '.' }, { number = '4', path = '.', deprecated = true },
        { number = '3rc1', path = '.' }, { number = '2.10', path = '.' }, { number = '2.9', path = '.' },
        { number = '1', path = '.', preferred = true }]";
    let stack = Stack::new(&[("a", recipe)]);
    for (asked, chosen) in [("a", "a@1"), ("a@2:", "a@2.10"), ("a@4:", "a@develop"), ("a@4", "a@4")]
    {
        assert_eq!(stack.solve(asked), chosen);
    }
    assert_eq!(stack.graph("a@4").warnings, ["a@4 is deprecated"]);
}

#[test]
fn a_default_gives_way_to_a_conflict_unless_it_is_sticky() {
    let recipe = |sticky| {
        format!(
            "variants.x.default = true\nvariants.y = {{ default = true, sticky = {sticky} }}\nconflict = [{{ spec = '+y', when = '~x' }}]"
        )
    };
    assert_eq!(Stack::new(&[("a", recipe(false))]).solve("a~x"), "a@2~x~y");
    let stack = Stack::new(&[("a", recipe(true))]);
    stack.fails_with(
        "a~x",
        &["a.toml:2: `y` of a is sticky", "nearest request that works is `~y a~x`"],
    );
    assert_eq!(stack.solve("a~x~y"), "a@2~x~y");
}

#[test]
fn an_absent_variant_is_not_off() {
    let stack = Stack::new(&[(
        "a",
        "variants.old = { default = true, when = '@1' }
         variants.mode = { default = 'new', values = ['plain', { name = 'new', when = '@2' }] }",
    )]);
    assert_eq!(stack.solve("a"), "a@2 mode=new");
    assert_eq!(stack.solve("a~old"), "a@1~old mode=plain");
    stack.fails_with("a@2~old", &["a.toml:1: a has `old` only when `@1`"]);
    stack.fails_with("a@1 mode=new", &["a.toml:2: a has `mode=new` only when `@2`"]);
}

#[test]
fn written_values_replace_a_default_and_stay_in_one_set() {
    let stack = Stack::new(&[
        ("a", "variants.types = { default = ['none'], sets = [['none'], ['s', 'd', 'z']] }"),
        ("top", "dependency = [{ spec = 'a types=z' }]"),
    ]);
    assert_eq!(stack.solve("a"), "a@2 types=none");
    assert_eq!(stack.solve("top ^a types=s"), "top@2 | a@2 types=s,z");
    stack.fails_with("a types=none,s", &["from just one of"]);
    stack.fails_with("top ^a types:=s", &["top.toml:1: top depends on `a types=z`"]);
}

#[test]
fn requirements_count_their_alternatives() {
    let recipe = |policy| {
        format!(
            "variants = {{ x.default = false, y.default = false }}\nrequirement = [{{ specs = ['+x', '+y'], policy = '{policy}', message = 'pick' }}]"
        )
    };
    let one = Stack::new(&[("a", recipe("one_of"))]);
    assert_eq!(one.solve("a"), "a@2~x+y");
    one.fails_with("a+x+y", &["a.toml:2: a requires exactly one of `+x`, `+y`: pick"]);
    assert_eq!(Stack::new(&[("a", recipe("any_of"))]).solve("a+x+y"), "a@2+x+y");
}

#[test]
fn dependencies_follow_their_conditions_and_types() {
    let stack = Stack::new(&[
        ("top", "variants.x.default = false
                 dependency = [{ spec = 'lib@1', when = '+x' }, { spec = 'check', types = 'test' }]"),
        ("lib", "dependency = [{ spec = 'tool', types = ['build'] }, { spec = 'base' }]"),
        ("tool", ""),
        ("base", ""),
        ("check", ""),
    ]);
    assert_eq!(stack.solve("top"), "top@2~x");
    let graph = stack.graph("top ^tool@1");
    assert_eq!(shown(&graph), "top@2+x | lib@1 | base@2 | tool@1");
    let (top, lib) = (graph.roots[0], graph.find("lib").unwrap());
    assert!(graph.satisfies(top, &spec("%lib ^base")) && graph.satisfies(lib, &spec("^tool")));
    assert!(!graph.satisfies(top, &spec("^tool")) && !graph.satisfies(top, &spec("%base")));
    let tested =
        stack.concretizer().concretize(&Request { tests: true, ..request("top") }).unwrap();
    assert_eq!(shown(&tested), "top@2~x | check@2");
    stack.fails_with("lib ^top", &["nothing here depends on top"]);
}

#[test]
fn propagation_passes_packages_that_lack_the_variant() {
    let stack = Stack::new(&[
        ("top", "dependency = [{ spec = 'mid' }]"),
        ("mid", "dependency = [{ spec = 'low' }]"),
        ("low", "variants.x.default = true"),
    ]);
    for asked in ["top~~x", "~x", "~x top", "^low~x"] {
        assert_eq!(stack.solve(asked), "top@2 | mid@2 | low@2~x");
    }
    stack.fails_with("top~~x ^low+x", &["`top~~x`", "`top ^low+x`"]);
    stack.fails_with("top~x", &["top has no variant `x`", "write `^low ~x`, or `~~x`"]);
}

#[test]
fn a_virtual_takes_a_provider_that_fits() {
    let recipes = |site| {
        Stack::new(&[
            ("top", "dependency = [{ spec = 'gemm@5:' }]"),
            (
                "own",
                "provides = [{ spec = 'gemm@:6', when = '@1' }, { spec = 'gemm@:4', when = '@2' }]",
            ),
            ("vendor", "name = 'vendor'\nprovides = [{ spec = 'gemm@7' }]"),
            ("site", site),
        ])
    };
    let alone = recipes("");
    assert_eq!(alone.solve("top"), "top@2 | own@1");
    assert_eq!(alone.solve("gemm"), "own@2");
    assert_eq!(alone.graph("top").nodes[1].dependencies[0].virtuals, ["gemm"]);
    alone.fails_with("top ^vendor", &["vendor has no `[build]`, and no `[[external]]`"]);
    alone.fails_with(
        "top ^own@2",
        &["top depends on `gemm@5:`", "own provides `gemm@:6` when `@1`"],
    );

    let installed = recipes("external = [{ spec = 'vendor@6.4', prefix = '/opt/v' }]");
    assert_eq!(installed.graph("top").nodes[0].external, Some("/opt/v".into()));
    assert_eq!(installed.solve("top ^gemm@6"), "top@2 | own@1");
    let preferring =
        recipes("external = [{ spec = 'vendor@6.4', prefix = '/v' }]\nproviders.gemm = ['own']");
    assert_eq!(preferring.solve("top"), "top@2 | own@1");
}

#[test]
fn virtuals_listed_together_are_provided_together() {
    let stack = Stack::new(&[
        ("top", "dependency = [{ spec = 'blas' }, { spec = 'lapack' }]"),
        ("both", "provides = [{ spec = ['blas', 'lapack'] }]"),
        ("another", "provides = [{ spec = 'lapack' }]"),
    ]);
    assert_eq!(stack.solve("top"), "top@2 | both@2");
    stack.fails_with("top ^another", &["both provides `blas`, `lapack` together"]);
}

#[test]
fn an_external_is_used_where_it_fits() {
    let stack = |buildable| {
        let site =
            format!("external = [{{ spec = 'a@0.9~x', prefix = '/a', buildable = {buildable} }}]");
        Stack::new(&[
            ("a", "variants.x.default = true\ndependency = [{ spec = 'b' }]"),
            ("b", ""),
            ("site", &site),
        ])
    };
    assert_eq!(stack(true).solve("a"), "a@0.9~x");
    assert_eq!(stack(true).solve("a+x"), "a@2+x | b@2");
    stack(false)
        .fails_with("a+x", &["site.toml:1: a is installed as `a@0.9~x`, and may not be built"]);
    stack(false).fails_with("a@2", &["a may not be built, and is installed only at `0.9`"]);
}

#[test]
fn a_variant_that_an_external_leaves_unstated_has_its_default() {
    let stack = Stack::new(&[
        ("a", "variants = { x.default = true, m = { default = 'p', values = ['p', 'q'] } }"),
        ("site", "external = [{ spec = 'a@0.9', prefix = '/a', buildable = false }]"),
    ]);
    assert_eq!(stack.solve("a+x"), "a@0.9+x m=p");
    stack.fails_with("a~x", &["is installed as `a@0.9`", "defaults"]);
    stack.fails_with("a m=q", &["is installed as `a@0.9`"]);
}

#[test]
fn a_cycle_is_avoided_or_refused() {
    let stack = Stack::new(&[
        ("a", "dependency = [{ spec = 'b' }]"),
        ("b", "variants.x.default = true\ndependency = [{ spec = 'a', when = '+x' }]"),
    ]);
    assert_eq!(stack.solve("a"), "a@2 | b@2~x");
    stack
        .fails_with("a ^b+x", &["cycle: a -> b -> a", "a.toml:1", "b.toml:2", "works is `a ^b~x`"]);
}

#[test]
fn toolchains_are_left_to_the_caller_with_the_rules_about_them() {
    let stack = Stack::new(&[(
        "a",
        "conflict = [{ spec = '%hipcc@:5', when = '@2', message = 'too old' }]
         requirement = [{ specs = ['%hipcc', '%rocmcc'] }]",
    )]);
    let objection = |text: &str, name: &str, version: &str| {
        stack
            .graph(text)
            .toolchain_objection(0, name, &version.parse().unwrap())
            .unwrap_or_default()
    };
    assert!(
        objection("a", "hipcc", "5.2").ends_with("a conflicts with `%hipcc@:5` when `@2`: too old")
    );
    assert!(objection("a", "gcc", "12").contains("requires exactly one of"));
    assert_eq!(objection("a@1", "hipcc", "5.2"), "");
    assert_eq!(objection("%llvm-amdgpu", "amdclang", "19"), "");
    assert_eq!(objection("a %rocmcc@19", "hipcc", "6"), "`%amdclang@19` was asked for");
}

#[test]
fn remedies_are_the_defaults_that_can_come_back() {
    let stack = Stack::new(&[
        ("top", "dependency = [{ spec = 'blas' }]"),
        (
            "blas",
            "variants = { fast.default = true, plain.default = true }\nconflict = [{ spec = '+fast~plain' }]",
        ),
    ]);
    let graph = stack.graph("top ^blas~fast~plain");
    let remedies = stack.concretizer().remedies(&graph, graph.roots[0]);
    let changes: Vec<_> = remedies.iter().map(|r| [&r.package, &r.from, &r.to]).collect();
    assert_eq!(changes, [["blas", "~plain", "+plain"]]);
}
