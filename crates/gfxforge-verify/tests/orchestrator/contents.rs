use gfxforge_verify::{Code, UnusedDefine};

use super::*;

#[test]
fn a_package_must_install_what_it_says() {
    let folder = Folder::default();
    let holding =
        |contains| errors(&[Promise { contains: Some(contains), ..built(&folder, "prim", "") }]);
    folder.path("prim/include/prim.h");
    assert_eq!(holding(Contains::Files), ["missing-contents prim"]);
    folder.write("prim/include/prim.h", "#pragma once");
    assert_eq!(holding(Contains::Files), NONE);
    assert_eq!(holding(Contains::HostCode), ["missing-contents prim"]);
    folder.library("prim/lib/libprim.so", "", "");
    assert_eq!(holding(Contains::HostCode), NONE);
    assert_eq!(holding(Contains::DeviceCode), ["missing-contents prim"]);
}

#[test]
fn a_sound_neighbour_does_not_cover_for_an_empty_package() {
    let (folder, promises) = stack();
    folder.remove("solver/lib/libsolver.so");
    assert_eq!(errors(&promises), ["missing-contents solver"]);
}

#[test]
fn an_unused_define_is_an_error_when_it_was_all_that_a_variant_did() {
    let (_folder, mut promises) = stack();
    promises[0].unused_defines =
        vec![UnusedDefine { name: "WITH_TENSIL".into(), variants: vec![] }];
    assert_eq!(errors(&promises), NONE);
    assert_eq!(verify(&promises).findings[0].code, Code::UnusedDefine);
    promises[0].unused_defines[0].variants.push("tensile".into());
    assert_eq!(errors(&promises), ["unused-define WITH_TENSIL"]);
}
