//! What a failure says.

use crate::Stack;

fn stack() -> Stack {
    Stack::new(&[
        ("solver", "dependency = [{ spec = 'blas+tensile', when = '@2' }, { spec = 'blas' }]"),
        (
            "blas",
            "variants = { tensile.default = true, fallback.default = true, debug.default = false }
             conflict = [{ spec = '~fallback', when = '+tensile', message = 'odd sizes need it' }]",
        ),
    ])
}

#[test]
fn a_failure_names_only_the_rules_at_fault_and_a_request_that_works() {
    let expected = "\
cannot concretize `solver@2 ^blas+debug~fallback`
  the request asks for `solver@2`
  the request asks for `solver ^blas~fallback`
  solver.toml:1: solver depends on `blas+tensile` when `@2`
  blas.toml:2: blas conflicts with `~fallback` when `+tensile`: odd sizes need it
help: the nearest request that works is `solver@2 ^blas+debug+fallback`";
    assert_eq!(stack().failure("solver@2 ^blas+debug~fallback"), expected);
    assert_eq!(stack().solve("solver ^blas~fallback"), "solver@1 | blas@2~debug~fallback~tensile");
}

#[test]
fn each_trap_has_its_hint() {
    let stack = stack();
    for (typed, hint) in [
        ("blas-tensile", "write `blas~tensile`"),
        ("blas@2-tensile", "write `@2~tensile`"),
        ("blas+debug-tensile", "write `+debug~tensile`"),
        ("blas --no-tensile", "write `~tensile`"),
        ("blas %gcc ~tensile", "write `~tensile %gcc`"),
        ("blas target=gfx90a", "write `amdgpu_target=gfx90a`"),
        ("blas tensile=off", "write `+tensile` or `~tensile`"),
        ("blas %clang-22", "`%clang@22`"),
        ("sovler", "did you mean `solver`?"),
        ("solver ^blas~tensil", "^^^^^^\nhelp: did you mean `tensile`?"),
        ("blas@3", "it has 2, 1"),
    ] {
        stack.fails_with(typed, &[hint]);
    }
}
