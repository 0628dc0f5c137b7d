//! Parsing and printing.

use gfxforge_spec::{Spec, Version};

use crate::spec;

#[test]
fn specs_print_in_canonical_form() {
    for (typed, printed) in [
        ("blas  mode=b,a,b -fast @ 2 + debug", "blas@2+debug~fast mode=a,b"),
        ("blas fast=TRUE slow==False", "blas+fast~~slow"),
        ("blas ^z %y ^a %x+v %w", "blas ^a %w %x+v ^z %y"),
        ("blas ^a@1:3 ^a@2:+v", "blas ^a@2:3+v"),
        ("blas@7:gpu:=gfx90a:xnack+", "blas@7: gpu:='gfx90a:xnack+'"),
        (r#"k='it\'s' e="" any=*"#, r#"any=* e='' k="it's""#),
        ("k=true,true m=*,*", "+k m=*"),
        (r"k='z\,a b'", r"k='z\,a b'"),
        ("blas/ab12 ^/cd", "blas /ab12 ^* /cd"),
        ("@5:6 , 1:2,3,=2.5,=9,9.1", "@1:3,5:6,=9,9.1"),
        ("app %cxx=gcc@12", "app %cxx=gcc@12"),
        ("app % fortran,c=gcc %cxx=gcc@12", "app %c,cxx,fortran=gcc@12"),
        ("app ^[virtuals=gemm] blas+a %[virtuals=c]gcc", "app ^gemm=blas+a %c=gcc"),
        ("app ^* k=v ^k:=v", "app ^* k=v ^* k:=v"),
        ("@:3,2:", "*"),
        ("@1_0:1.0", "@1_0"),
        ("@1.99,1.100,1.z,1.zA", "@1.z:1.zA,1.99:1.100"),
    ] {
        assert_eq!(spec(typed).to_string(), printed);
    }
}

#[test]
fn a_name_before_a_package_is_what_it_provides_and_no_variant() {
    let app = spec("app %cxx=gcc@12");
    assert_eq!(app.direct[0].name.as_deref(), Some("gcc"));
    assert!(app.direct[0].variants.is_empty());
    assert!(app.satisfies(&spec("%gcc@12")) && app.satisfies(&spec("%cxx=gcc")));
    assert!(!app.satisfies(&spec("%c=gcc")) && !spec("app %gcc").satisfies(&app));
}

#[test]
fn an_error_points_at_the_fault() {
    for (typed, culprit) in [
        ("blas@1 +a @2", "@2"),
        ("blas+a a=false", "a=false"),
        ("blas@3:1", "3:1"),
        ("blas@=1:", "=1:"),
        ("blas solver+a", "solver+a"),
        ("blas ^", "^"),
        ("blas %[when=+a] gcc", "["),
        ("blas %c,=gcc", ","),
        ("blas ^a+v ^a~v", "^a~v"),
        ("blas k='open", "'"),
        ("blas k=a,*", "k=a,*"),
        ("blas os==linux", "os==linux"),
        ("blas target=a arch=b-c-d", "arch=b-c-d"),
        ("blas /home/tensile", "/home/tensile"),
        ("blås", "å"),
    ] {
        let error = typed.parse::<Spec>().unwrap_err();
        assert_eq!(&typed[error.span], culprit, "{typed}");
    }
    assert!("+a".repeat(1 << 20).parse::<Spec>().unwrap_err().message.contains("longer than"));
}

#[test]
fn an_argument_that_begins_with_a_key_is_one_setting() {
    let parse = |words: &[&str]| {
        Spec::parse_arguments(&words.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
    };
    assert_eq!(parse(&["a", "flags=-O2 -g", "b +x"]), [spec("a flags='-O2 -g'"), spec("b+x")]);
    assert_eq!(parse(&["gpu=gfx90a ~tensile"]), [spec("~tensile gpu=gfx90a")]);
}

#[test]
fn a_value_that_swallowed_a_flag_gets_a_hint() {
    for (typed, meant) in [
        ("k=gfx90a~tensile", "k=gfx90a ~tensile"),
        ("k=gfx90a^blas", "k=gfx90a ^blas"),
        ("k=gfx90a:xnack+~tensile", "k=gfx90a:xnack+ ~tensile"),
        ("k=gfx90a:xnack++tensile", "k=gfx90a:xnack+ +tensile"),
        ("k=gfx90a:xnack-+tensile", "k=gfx90a:xnack- +tensile"),
    ] {
        assert!(spec(typed).trap_hints()[0].contains(meant), "{typed}");
    }
    assert!(spec("k=gfx90a:sramecc+:xnack+ lang=c++").trap_hints().is_empty());
}

#[test]
fn versions_sort_as_in_spack() {
    let sorted = "nightly 0 3.b 3.0alpha 3.0alpha0 3.0beta7 3.0rc1 3.0 3.0-site 3.0.0 3.0.1 3.0.1a 3.9 3.010 \
                  3.main 1000000000000000000000000000000000000000 stable trunk head master main develop";
    let versions: Vec<Version> =
        sorted.split_whitespace().map(|text| text.parse().unwrap()).collect();
    for pair in versions.windows(2) {
        assert!(pair[0] < pair[1], "{} < {}", pair[0], pair[1]);
    }
}
