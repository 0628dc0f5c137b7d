//! Tensile kernel libraries: lazy, eager and hipBLASLt's.

use gfxforge_fixtures::device::{Method, bundle, compress, cubin, object};
use gfxforge_fixtures::tensile::{hardware, index, matching, placeholder, solution};
use gfxforge_fixtures::{Folder, msgpack};
use serde_json::json;

use crate::expect;

const FILES: &str = "p/lib/rocblas/library";
const BOTH: &str = "p --target gfx90a,gfx1030";
const NO_INDEX: &[&str] = &[
    "missing-kernel-library librocblas.so gfx1030",
    "missing-kernel-library librocblas.so gfx90a",
];

fn at(name: &str) -> String {
    format!("{FILES}/{name}")
}

fn rocblas(folder: &Folder, targets: &str, more: &str) {
    let bundles = Vec::from_iter((!targets.is_empty()).then(|| bundle(targets, &["k"])));
    folder.gpu_library(
        "p/lib/librocblas.so",
        &bundles,
        &format!("char *v[] = {{ \"ROCBLAS_TENSILE_LIBPATH\", {more} }};"),
        "",
    );
}

/// An index for `gpu` that leads to one shard of assembly kernels, and to the fallback's if asked.
fn add_indexes(folder: &Folder, gpu: &str, with_fallback: bool) {
    let rows = [
        (Some(gpu), placeholder(&format!("TensileLibrary_S_{gpu}"))),
        (None, placeholder("TensileLibrary_S_fallback")),
    ];
    folder.write(
        &at(&format!("TensileLibrary_lazy_{gpu}.dat")),
        index(&[], &hardware(&rows[..1 + usize::from(with_fallback)])),
    );
    let solutions = [
        solution(600_000_000, "small", false),
        solution(7, "large", false),
        solution(8, "unreached", false),
    ];
    let tree = json!({ "type": "DecisionTree", "trees": [{ "value": matching(&[7]) }], "nullValue": { "type": "Single", "index": 600_000_000 } });
    folder.write(&at(&format!("TensileLibrary_S_{gpu}.dat")), index(&solutions, &tree));
}

fn lazy() -> Folder {
    let folder = Folder::default();
    rocblas(&folder, "gfx90a gfx1030", "");
    folder.write(
        &at("TensileLibrary_S_fallback.dat"),
        index(&[solution(1, "plain", true)], &matching(&[1])),
    );
    for gpu in ["gfx90a", "gfx1030"] {
        add_indexes(&folder, gpu, true);
        folder.write(&at(&format!("TensileLibrary_S_{gpu}.co")), object(gpu, &["small", "large"]));
    }
    for target in ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1030"] {
        for stem in ["TensileLibrary_S_fallback_", "Kernels.so-000-"] {
            folder.write(
                &at(&format!("{stem}{}.hsaco", target.replace(':', "-"))),
                object(target, &["plain"]),
            );
        }
    }
    folder
}

#[test]
fn each_lost_file_is_found_for_its_own_gpu_only() {
    let folder = lazy();
    assert_eq!(expect(&folder, BOTH, &[])["checked"]["solutions"], 6);
    for name in [
        "TensileLibrary_S_gfx90a.dat",
        "TensileLibrary_S_gfx90a.co",
        "TensileLibrary_S_fallback_gfx90a-xnack-.hsaco",
        "Kernels.so-000-gfx90a-xnack-.hsaco",
    ] {
        folder.rename(&at(name), "aside");
        let finding = format!("missing-kernel-file {name} gfx90a");
        expect(&folder, BOTH, &[&finding]);
        assert_eq!(expect(&folder, "p", &[&finding])["served"], json!(["gfx1030"]));
        expect(&folder, "p --target gfx1030", &[]);
        folder.rename("aside", &at(name));
    }
    folder.remove(&at("Kernels.so-000-gfx90a-xnack+.hsaco"));
    expect(&folder, BOTH, &["partial-target? librocblas.so gfx90a"]);
    expect(
        &folder,
        "p --target gfx90a:xnack+",
        &["missing-kernel-file Kernels.so-000-gfx90a-xnack+.hsaco gfx90a:xnack+"],
    );
    folder.remove(&at("TensileLibrary_lazy_gfx90a.dat"));
    expect(&folder, "p", &NO_INDEX[1..]);
}

#[test]
fn a_file_with_the_wrong_content() {
    let folder = lazy();
    let name = "TensileLibrary_S_gfx90a.co";
    let whole = folder.read(&at(name));
    for (content, expected) in [
        (object("gfx90a", &["large"]), &["missing-solution-kernel NAME gfx90a small"][..]),
        (
            object("gfx908", &["small", "large"]),
            &["damaged-file NAME gfx90a", "missing-target NAME gfx90a"],
        ),
        (object("gfx90a:xnack+", &["small", "large"]), &["missing-target NAME gfx90a"]),
        (whole[..100].to_vec(), &["damaged-file NAME gfx90a"]),
        (Vec::new(), &["damaged-file NAME gfx90a"]),
    ] {
        folder.write(&at(name), content);
        let expected: Vec<_> = expected.iter().map(|line| line.replace("NAME", name)).collect();
        expect(&folder, BOTH, &expected.iter().map(String::as_str).collect::<Vec<_>>());
        expect(&folder, "p --target gfx1030", &[]);
    }
}

#[test]
fn an_index_with_the_wrong_content() {
    let folder = lazy();
    let name = "TensileLibrary_lazy_gfx90a.dat";
    let whole = folder.read(&at(name));
    let deep = (0..40).fold(matching(&[]), |node, _| hardware(&[(None, node)]));
    for (content, expected) in [
        (whole[..whole.len() - 1].to_vec(), "damaged-file NAME gfx90a"),
        (index(&[], &matching(&[5])), "damaged-file NAME gfx90a"),
        (index(&[], &json!({ "type": "Oracle" })), "not-checked? NAME gfx90a"),
        (index(&[], &deep), "not-checked? NAME gfx90a"),
        (index(&[], &hardware(&[])), NO_INDEX[1]),
    ] {
        folder.write(&at(name), content);
        expect(&folder, BOTH, &[&expected.replace("NAME", name)]);
    }
    folder.write(
        &at("TensileLibrary_S_gfx1030.dat"),
        index(&[], &placeholder("TensileLibrary_S_gfx1030")),
    );
    folder.rename(&at(name), &at("TensileLibrary_lazy_gfx90a.yaml"));
    expect(&folder, BOTH, &["not-checked? librocblas.so gfx90a"]);
}

#[test]
fn the_folder_is_found_as_rocblas_finds_it() {
    let folder = lazy();
    folder.rename(FILES, "p/lib/rocblas/4.4.1/library");
    expect(&folder, BOTH, NO_INDEX);
    expect(&folder, &format!("{BOTH} --tensile-dir p/lib/rocblas/4.4.1/library"), &[]);
    rocblas(&folder, "gfx90a gfx1030", "\"/rocblas/4.4.1/library\"");
    expect(&folder, BOTH, &[]);

    folder.rename("p/lib/rocblas/4.4.1/library", "sibling/library");
    folder.run("rmdir p/lib/rocblas/4.4.1");
    folder.link(FILES, "../../../sibling/library");
    expect(&folder, BOTH, &[]);
    expect(&folder, "p/lib/librocblas.so --target gfx90a", &[]);
    folder.path("sibling/library/gfx90a/x");
    expect(&folder, BOTH, &NO_INDEX[1..]);
    folder.path("p/lib/library/x");
    expect(&folder, BOTH, NO_INDEX);
}

#[test]
fn kernel_files_are_checked_with_no_library_and_from_another_package() {
    let folder = lazy();
    folder.rename("p/lib/librocblas.so", "host/lib/librocblas.so");
    expect(&folder, "host p --target gfx90a", &[]);
    expect(&folder, "p --target gfx90a,gfx908", &["missing-kernel-library library gfx908"]);
    folder.remove(&at("TensileLibrary_S_gfx90a.co"));
    expect(&folder, "p", &["missing-kernel-file TensileLibrary_S_gfx90a.co gfx90a"]);
}

#[test]
fn a_shard_can_have_any_name() {
    let folder = lazy();
    folder.write(&at("TensileLibrary_lazy_gfx90a.dat"), index(&[], &placeholder("shard")));
    for extension in ["dat", "co"] {
        folder.rename(
            &at(&format!("TensileLibrary_S_gfx90a.{extension}")),
            &at(&format!("shard.{extension}")),
        );
    }
    expect(&folder, BOTH, &[]);
}

#[test]
fn generic_host_code_does_not_give_a_gpu_an_index() {
    let folder = lazy();
    rocblas(&folder, "gfx10-3-generic", "");
    expect(
        &folder,
        "p --target gfx1030,gfx1031",
        &["missing-kernel-library librocblas.so gfx1031"],
    );
    assert_eq!(expect(&folder, "p", &[])["served"], json!(["gfx1030"]));
}

#[test]
fn the_eager_layout_needs_a_gpus_own_rows_and_the_fallback() {
    let folder = Folder::default();
    rocblas(&folder, "gfx90a gfx1030", "");
    let solutions =
        [solution(1, "plain", true), solution(2, "tuned", false), solution(3, "other", false)];
    let rows = [
        (Some("gfx90a"), matching(&[2])),
        (Some("gfx908"), matching(&[3])),
        (None, matching(&[1])),
    ];
    folder.write(&at("TensileLibrary.dat"), index(&solutions, &hardware(&rows)));
    for gpu in ["gfx90a", "gfx1030"] {
        folder.write(&at(&format!("Kernels.so-000-{gpu}.hsaco")), object(gpu, &["plain"]));
    }
    folder.write(&at("TensileLibrary_Experimental_gfx90a.co"), object("gfx90a", &["tuned"]));
    expect(&folder, BOTH, &["missing-kernel-file TensileLibrary_gfx90a.co gfx90a"]);
    folder.write(&at("TensileLibrary_gfx90a.co"), object("gfx90a", &["other"]));
    expect(&folder, BOTH, &["missing-solution-kernel TensileLibrary_gfx90a.co gfx90a tuned"]);
    folder.write(&at("More_gfx90a.co"), object("gfx90a", &["tuned"]));
    expect(&folder, "p/lib/librocblas.so --target gfx90a,gfx1030", &[]);
}

#[test]
fn hipblaslt_has_kernel_names_compressed_shards_and_extra_files() {
    let folder = Folder::default();
    let at = |name: &str| format!("p/hipblaslt/library/{name}");
    folder.library(
        "p/libhipblaslt.so",
        r#"char *v[] = { "HIPBLASLT_TENSILE_LIBPATH", "hipblasltTransform.hsaco" };"#,
        "",
    );
    expect(&folder, "p", &["missing-kernel-library libhipblaslt.so"]);
    folder.write(
        &at("TensileLibrary_lazy_gfx90a.dat"),
        index(&[], &hardware(&[(Some("gfx90a"), placeholder("TensileLibrary_H_gfx90a"))])),
    );
    folder.write(
        &at("TensileLibrary_H_gfx90a.dat"),
        index(&[json!({ "index": 1, "name": "long", "kernelName": "short" })], &matching(&[1])),
    );
    folder.write(
        &at("TensileLibrary_H_gfx90a.co"),
        compress(2, Method::Zstd, &bundle("gfx90a", &["short"])),
    );
    folder.write(
        &at("TensileLiteLibrary_lazy_Mapping.dat"),
        msgpack(&json!({ "1": "TensileLibrary_H_gfx90a", "9": "TensileLibrary_H_gfx908" })),
    );
    folder.write(&at("hipblasltExtOpLibrary.dat"), msgpack(&json!({ "gfx90a": { "AMax": { "S": [{ "func_name": "amax", "co_path": "extop_gfx90a.co" }] } } })));
    expect(
        &folder,
        "p",
        &[
            "missing-kernel-file extop_gfx90a.co gfx90a",
            "missing-kernel-file hipblasltTransform.hsaco gfx90a",
        ],
    );

    folder.write(&at("extop_gfx90a.co"), object("gfx90a", &["softmax"]));
    folder.write(&at("hipblasltTransform.hsaco"), bundle("gfx908", &["transform"]));
    let expected = [
        "missing-solution-kernel extop_gfx90a.co gfx90a amax",
        "missing-target hipblasltTransform.hsaco gfx90a",
    ];
    expect(&folder, "p/libhipblaslt.so --target gfx90a", &expected);

    folder.write(&at("extop_gfx90a.co"), object("gfx90a", &["amax"]));
    folder.write(&at("hipblasltTransform.hsaco"), bundle("gfx90a", &["transform"]));
    expect(&folder, "p --target gfx90a", &[]);
    folder.write(
        &at("TensileLiteLibrary_lazy_Mapping.dat"),
        msgpack(&json!({ "1": "TensileLibrary_B_gfx90a" })),
    );
    expect(
        &folder,
        "p --target gfx90a",
        &["missing-kernel-file TensileLibrary_B_gfx90a.dat gfx90a"],
    );
}

#[test]
fn the_same_layout_serves_cuda_and_the_cpu() {
    let folder = Folder::default();
    rocblas(&folder, "", "");
    add_indexes(&folder, "sm_90", false);
    add_indexes(&folder, "cpu", false);
    folder.write(&at("TensileLibrary_S_sm_90.co"), cubin(90, &["small", "large"]));
    folder.library(
        &at("TensileLibrary_S_cpu.co"),
        "void barrier(); void small() { barrier(); } void large() {}",
        "",
    );
    expect(&folder, "p --target sm_90a,cpu", &[]);
    expect(&folder, "p", &[]);
    folder.library(&at("TensileLibrary_S_cpu.co"), "void small() {}", "");
    expect(
        &folder,
        "p --target sm_80,cpu",
        &[
            "missing-kernel-library librocblas.so sm_80",
            "missing-solution-kernel TensileLibrary_S_cpu.co cpu large",
        ],
    );
}

#[test]
fn another_gpus_index_under_this_ones_name_is_mislabelled() {
    let folder = lazy();
    let name = "TensileLibrary_lazy_gfx90a.dat";
    folder.write(&at(name), folder.read(&at("TensileLibrary_lazy_gfx1030.dat")));
    expect(&folder, BOTH, &[&format!("damaged-file {name} gfx90a"), NO_INDEX[1]]);
    let fallback_alone = hardware(&[(None, placeholder("TensileLibrary_S_fallback"))]);
    folder.write(&at(name), index(&[], &fallback_alone));
    expect(&folder, BOTH, &[]);
}

#[test]
fn an_overwritten_word_of_an_index_is_damage_and_a_rare_one_is_not() {
    let folder = Folder::default();
    folder.write("p/TensileLibrary_gfx90a.co", object("gfx90a", &["k"]));
    let with_types = |types: &[&str]| {
        let typed = |(kind, number)| {
            let mut each = solution(number, "k", false);
            each["problemPredicate"] = json!({ "type": kind, "value": number });
            each
        };
        let all = ["StrideAEqual"; 4].into_iter().chain(types.iter().copied());
        let solutions: Vec<_> = all.zip(0..).map(typed).collect();
        index(&solutions, &hardware(&[(Some("gfx90a"), matching(&[0]))]))
    };
    let with = |from: &str, to: &[u8]| {
        let mut bytes = with_types(&[]);
        let at = bytes.windows(from.len()).position(|word| word == from.as_bytes()).unwrap();
        bytes[at..][..to.len()].copy_from_slice(to);
        bytes
    };
    for sound in
        [&[][..], &["StrideBEqual"], &["StrideAEquel"; 2], &["Größe"], &["TruePred", "64x64"]]
    {
        folder.write("p/TensileLibrary.dat", with_types(sound));
        expect(&folder, "p --target gfx90a", &[]);
    }
    for damaged in [
        with_types(&["StrideAEquel"]),
        with_types(&["TruePrad"]),
        with("key", b"kex"),
        with("properties", b"3"),
        with("problemPredicate", b"problem{"),
        with("problemPredicate", b"pro\0"),
        with("StrideAEqual", b"\x90"),
        with("properties", b"propp"),
        with("Matching", b"Mb"),
    ] {
        folder.write("p/TensileLibrary.dat", damaged);
        expect(&folder, "p --target gfx90a", &["damaged-file TensileLibrary.dat gfx90a"]);
    }
}

#[test]
fn a_solution_that_splits_its_sum_needs_its_helper_kernel() {
    let folder = Folder::default();
    folder.write("p/TensileLibrary_gfx90a.co", object("gfx90a", &["Cijk_A"]));
    folder.write("p/Kernels.so-000-gfx90a.hsaco", object("gfx90a", &["Cijk_H"]));
    let lacking = ["missing-solution-kernel Kernels.so-000-gfx90a.hsaco gfx90a Cijk_H_GA"];
    for (parts, accumulation, expected) in
        [(1, 1, &[][..]), (4, 0, &[]), (4, 2, &[]), (4, 1, &lacking)]
    {
        let mut split = solution(0, "Cijk_A", false);
        split["sizeMapping"] = json!({ "globalSplitU": parts, "globalAccumulation": accumulation });
        split["problemType"] = json!({ "dType": "Half" });
        folder.write("p/TensileLibrary.dat", index(&[split], &matching(&[0])));
        expect(&folder, "p --target gfx90a", expected);
    }
}

#[test]
fn a_root_index_and_a_shard_cannot_stand_for_each_other() {
    let folder = Folder::default();
    let names = ["TensileLibrary_lazy_gfx90a.dat", "TensileLibrary_Type_S_gfx90a.dat"];
    let root =
        index(&[], &hardware(&[(Some("gfx90a"), placeholder("TensileLibrary_Type_S_gfx90a"))]));
    let shard = index(&[solution(0, "k", false)], &matching(&[0]));
    folder.write("p/TensileLibrary_Type_S_gfx90a.co", object("gfx90a", &["k"]));
    folder.write("p/TensileLibrary_gfx90a.co", object("gfx90a", &["k"]));
    for (contents, damaged) in
        [([&root, &shard], None), ([&root; 2], Some(names[1])), ([&shard; 2], Some(names[0]))]
    {
        names
            .iter()
            .zip(contents)
            .for_each(|(name, bytes)| folder.write(&format!("p/{name}"), bytes));
        let finding = damaged.map(|name| format!("damaged-file {name} gfx90a"));
        expect(&folder, "p --target gfx90a", finding.as_deref().as_slice());
    }
}
