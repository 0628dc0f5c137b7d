//! GPU targets: forwarding, `auto`, and settings for every package.

use gfxforge_concretize::{AutoTargets, Concretizer, Graph};

use crate::{GPU, Stack, request};

fn stack(site: &str) -> Stack {
    let conflict = "conflict = [{ spec = 'amdgpu_target=gfx803', message = 'no fp16' }]";
    Stack::new(&[
        (
            "solver",
            format!(
                "{GPU}dependency = [{{ spec = 'blas' }}, {{ spec = 'tool', types = 'build' }}]"
            ),
        ),
        (
            "blas",
            format!(
                "{}{conflict}\nvariants.tensile.default = true",
                GPU.replace("gfx90a", "gfx906")
            ),
        ),
        ("tool", GPU.to_owned()),
        ("site", site.to_owned()),
    ])
}

fn targets(graph: &Graph) -> [String; 3] {
    ["solver", "blas", "tool"]
        .map(|name| graph.nodes[graph.find(name).unwrap()].variant_text("amdgpu_target"))
}

#[test]
fn targets_are_forwarded_both_ways_but_not_to_build_tools() {
    let stack = stack("");
    assert_eq!(targets(&stack.graph("solver")), ["gfx90a"; 3]);
    for asked in ["solver amdgpu_target=GFX908", "solver ^blas amdgpu_target=gfx908"] {
        assert_eq!(targets(&stack.graph(asked)), ["gfx908", "gfx908", "gfx90a"]);
    }
    let both = stack.graph("solver amdgpu_target=gfx908 ^blas amdgpu_target=gfx942:xnack-");
    assert_eq!(targets(&both)[..2], ["gfx908;gfx942:xnack-"; 2]);
    assert_eq!(targets(&stack.graph("amdgpu_target:=gfx1100")), ["gfx1100"; 3]);
    assert_eq!(targets(&stack.graph("solver ^blas backend=cpu")), ["", "", "gfx90a"]);
    stack.fails_with(
        "solver amdgpu_target:=gfx908 ^blas amdgpu_target:=gfx906",
        &["solver.toml:1: solver forwards `amdgpu_target` to blas"],
    );
}

#[test]
fn auto_is_the_machine_and_else_the_recipe() {
    let stack = stack("");
    let source = |graph: &Graph| graph.nodes[graph.roots[0]].auto_targets;
    assert_eq!(source(&stack.graph("solver amdgpu_target=auto")), Some(AutoTargets::Recipe));
    assert_eq!(source(&stack.graph("solver ^blas amdgpu_target=gfx90a")), None);

    let on = |gpu: &str| {
        Concretizer::new(&stack.repository, &[gpu.to_owned()]).concretize(&request("solver"))
    };
    let graph = on("gfx1030").unwrap();
    assert_eq!(
        (source(&graph), targets(&graph)),
        (Some(AutoTargets::Machine), ["gfx1030"; 3].map(String::from))
    );
    let failure = on("gfx803").unwrap_err().to_string();
    assert!(
        failure.contains("no fp16") && failure.contains("`gfx803` (this machine)"),
        "{failure}"
    );

    let unlisted = Stack::new(&[("a", "variants.amdgpu_target = {}")]);
    unlisted.fails_with("a", &["found no GPU", "--target"]);
    assert_eq!(unlisted.solve("backend=rocm amdgpu_target:=gfx908"), "a@2 amdgpu_target=gfx908");
}

#[test]
fn a_target_is_never_dodged_by_changing_the_backend() {
    let loose =
        GPU.replace(", sticky = true", "") + "conflict = [{ spec = 'amdgpu_target=gfx803' }]";
    Stack::new(&[("a", loose)]).fails_with("amdgpu_target=gfx803", &["a conflicts with"]);
    stack("").fails_with("amdgpu_target=gfx90a solver backend=cpu", &["so for `backend=rocm`"]);
}

#[test]
fn a_setting_that_does_nothing_is_reported() {
    let stack = stack("");
    assert!(stack.graph("~tensile tool").warnings[0].starts_with("`~tensile` has no effect"));
    assert!(stack.graph("backend=cpu amdgpu_target=gfx90a").warnings[0].contains("has no effect"));
    stack.fails_with("~tensil", &["no package has a variant `tensil`", "did you mean `tensile`?"]);
}

#[test]
fn an_external_serves_any_of_its_targets() {
    let stack =
        stack("external = [{ spec = 'blas@9 amdgpu_target=gfx906,gfx908', prefix = '/b' }]");
    let is_external = |asked| {
        let graph = stack.graph(asked);
        graph.nodes[graph.find("blas").unwrap()].external.is_some()
    };
    assert!(is_external("amdgpu_target=gfx908") && !is_external("amdgpu_target=gfx908,gfx942"));
}
