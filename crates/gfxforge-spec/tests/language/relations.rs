//! Satisfies, intersects and constrain.

use crate::spec;

#[test]
fn satisfies_means_lies_inside() {
    for (left, right, expected) in [
        ("@=7.2.5", "@:7.2", true),
        ("@=7.2.5", "@:7.2.0", false),
        ("@7.2", "@=7.2", false),
        ("@=7.3rc1", "@:7.2", true),
        ("@=7.3rc1", "@7.3:", false),
        ("a", "+v", false),
        ("+v", "a", false),
        ("a+v", "v=*", true),
        ("a", "++v", true),
        ("a ^b~v", "++v", false),
        ("a++v", "+v", false),
        ("a/abc", "/ab", true),
        ("a/ab", "/abc", false),
        ("a %b", "^b", true),
        ("a ^b", "%b", false),
        ("a ^b %c", "%c", false),
        ("a ^b+v", "^*+v", true),
        ("a %clang@22", "%llvm@20:", true),
    ] {
        assert_eq!(spec(left).satisfies(&spec(right)), expected, "{left} in {right}");
    }
}

#[test]
fn constrain_gives_the_shared_part() {
    for (left, right, shared) in [
        ("k=a", "k=b", Some("k=a,b")),
        ("k:=a,b", "k=a", Some("k:=a,b")),
        ("k:=a", "k=b", None),
        ("k:=a,b", "k:=a", None),
        ("k=*", "~k", Some("~k")),
        ("++k", "+k", Some("+k")),
        ("+k", "~k", None),
        ("a@1:4,7", "@3:", Some("a@3:4,7")),
        ("@1", "@2", None),
        ("a", "b", None),
        ("/ab", "/abc ^x", Some("/abc ^x")),
        ("^x@1", "^x@2", None),
        ("arch=a", "target=b", None),
        ("arch=a os=b", "arch=c-d-e", None),
        ("^x os=a", "^x operating_system=b", None),
        ("target=a", "target=a os=b", Some("os=b target=a")),
    ] {
        for (first, second) in [(left, right), (right, left)] {
            let mut both = spec(first);
            assert_eq!(
                both.constrain(&spec(second)).is_ok(),
                shared.is_some(),
                "{first} with {second}"
            );
            assert_eq!(both, spec(shared.unwrap_or(first)));
        }
    }
}
