//! Specs and target lists. An input is a command line, with a NUL between its arguments.

#![no_main]

use gfxforge_spec::Spec;
use gfxforge_target::parse_list;

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("spec", seeds), |text: &str| {
    let arguments: Vec<String> = text.split('\0').map(str::to_owned).collect();
    if let Err(error) = text.parse::<Spec>() {
        assert!(!error.to_string().is_empty());
    }
    match Spec::parse_arguments(&arguments) {
        Ok(specs) => {
            specs.iter().for_each(check_one);
            specs.windows(2).for_each(|pair| check_pair(&pair[0], &pair[1]));
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
    if let Ok(targets) = parse_list(&arguments) {
        assert_eq!(parse_list(targets.iter().map(ToString::to_string)).unwrap(), targets);
    }
});

fn check_one(spec: &Spec) {
    let printed = spec.to_string();
    let parsed: Spec = printed.parse().unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(parsed, *spec, "{printed}");
    assert!(spec.satisfies(&Spec::default()), "{printed}");
    assert!(intersect(spec, spec), "{printed}");
    spec.trap_hints();
}

fn check_pair(left: &Spec, right: &Spec) {
    assert_eq!(intersect(left, right), intersect(right, left), "`{left}` and `{right}`");
    left.satisfies(right);
    let mut both = left.clone();
    if both.constrain(right).is_ok() {
        assert!(both.versions.satisfies(&left.versions), "`{left}` and `{right}`");
        assert!(both.versions.satisfies(&right.versions), "`{left}` and `{right}`");
        check_one(&both);
    } else {
        assert_eq!(both, *left);
    }
}

/// Every string in the spec language's own tests, alone and beside the next.
fn seeds() -> Vec<Vec<u8>> {
    let tests = [
        include_str!("../../crates/gfxforge-spec/tests/language/grammar.rs"),
        include_str!("../../crates/gfxforge-spec/tests/language/relations.rs"),
        include_str!("../../crates/gfxforge-target/src/tests.rs"),
    ];
    let lines = tests.iter().flat_map(|source| source.lines());
    let strings: Vec<&str> = lines.flat_map(|line| line.split('"').skip(1).step_by(2)).collect();
    let pairs = strings.windows(2).map(|pair| pair.join("\0").into_bytes());
    strings.iter().map(|text| text.as_bytes().to_vec()).chain(pairs).collect()
}

fn intersect(left: &Spec, right: &Spec) -> bool {
    left.clone().constrain(right).is_ok()
}
