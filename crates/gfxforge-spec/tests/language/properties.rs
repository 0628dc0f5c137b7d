//! Laws that hold for random specs.

use gfxforge_spec::{Spec, Version};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VERSION: &str = r"([1-3](\.[0-2]){0,2}(rc[12]|beta|-x)?|develop)";

/// Text from the grammar. Some of it repeats a variant or holds an empty range.
fn spec_text() -> impl Strategy<Value = String> {
    let item = format!("(={VERSION}|{VERSION}|{VERSION}:|:{VERSION}|{VERSION}:{VERSION})");
    let value = r#"([a-c]|gfx90a:xnack[-+]|a,b|\*|'[a ",=^é]{0,4}'|"[a ']{0,3}")"#;
    let variant = format!(r"( (\+|~|-|\+\+|~~)[u-x]| [k-n]:?==?{value})");
    let node = format!(r"([a-c]|\*)(@{item}(,{item}){{0,2}})?{variant}{{0,3}}( /[a-f]{{1,3}})?");
    proptest::string::string_regex(&format!(r"{node}( [%^]{node}){{0,3}}")).unwrap()
}

fn specs() -> impl Strategy<Value = Spec> {
    spec_text().prop_filter_map("not a spec", |text| text.parse().ok())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printing_then_parsing_is_the_identity(spec in specs()) {
        let printed = spec.to_string();
        let parsed: Spec = printed.parse().unwrap();
        prop_assert_eq!(parsed.to_string(), printed);
        prop_assert_eq!(parsed, spec);
    }

    #[test]
    fn version_lists_behave_as_sets(a in specs(), b in specs(), version in VERSION) {
        let (a, b, version) = (a.versions, b.versions, version.parse::<Version>().unwrap());
        let both = a.intersection(&b);
        prop_assert_eq!(both.as_ref().is_some_and(|both| both.contains(&version)), a.contains(&version) && b.contains(&version));
        prop_assert_eq!(a.satisfies(&b), both == Some(a));
    }

    #[test]
    fn intersects_is_symmetric(a in specs(), b in specs()) {
        prop_assert_eq!(a.clone().constrain(&b).is_ok(), b.clone().constrain(&a).is_ok());
    }

    #[test]
    fn no_text_makes_the_parser_panic(text in r#"[ab1 @:,=+~^%/*'"\\.\[é\n-]{0,12}"#) {
        if let Err(error) = text.parse::<Spec>() {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}
