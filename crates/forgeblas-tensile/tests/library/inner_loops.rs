//! How well the inner loops of the AMD kernels suit their hardware, read from the code objects.

use std::fs;
use std::process::Command;

use crate::support::{build_library, generator, logic, names, scratch, source, succeed};

/// The instructions for each MFMA in the inner loops of rocBLAS 6.4 for gfx90a.
const ROCBLAS: [(&str, f64); 3] = [("f32_NN", 4.2), ("f16_NN", 4.0), ("f16_TN", 3.5)];

#[derive(Debug, PartialEq)]
struct Loop {
    instructions: usize,
    products: usize,
    /// The products between the last read of global memory and the first wait for one.
    covering: usize,
}

impl Loop {
    /// The loop with the most products in one kernel's disassembly.
    fn of(listing: &str) -> Self {
        let lines: Vec<_> = listing.lines().map(str::trim).collect();
        let count = |lines: &[&str]| lines.iter().filter(|line| line.starts_with("v_mfma")).count();
        let ending_at = |end: usize| {
            let mut words = lines[end].split_whitespace();
            words.next().filter(|word| word.starts_with("s_cbranch") || *word == "s_branch")?;
            let label = format!("<{}>:", words.next()?);
            let start = lines[..end].iter().position(|line| line.ends_with(&label))?;
            Some(&lines[start..=end])
        };
        let loops = (0..lines.len()).filter_map(ending_at);
        let body = loops.max_by_key(|body| (count(body), usize::MAX - body.len())).unwrap();

        let last_read = body.iter().rposition(|line| line.starts_with("global_load")).unwrap();
        let onwards = body.iter().cycle().skip(last_read).take(body.len()).copied();
        let until_wait: Vec<_> = onwards.take_while(|line| !line.contains("vmcnt")).collect();
        let is_instruction = |line: &&&str| !line.is_empty() && !line.ends_with(':');
        Self {
            instructions: body.iter().filter(is_instruction).count(),
            products: count(body),
            covering: count(&until_wait),
        }
    }
}

#[test]
fn a_read_that_sank_to_its_wait_is_told_from_one_that_is_covered() {
    let of = |body: &str| Loop::of(&format!("v_mfma\n<L0>:\n{body}\ns_cbranch_scc1 L0\ns_endpgm"));
    let early = of("global_load_dword\nv_mfma\nv_mfma\ns_waitcnt vmcnt(0)");
    let late = of("v_mfma\nv_mfma\nglobal_load_dword\ns_waitcnt vmcnt(0)");
    assert_eq!(early, Loop { instructions: 5, products: 2, covering: 2 });
    assert_eq!(late, Loop { covering: 0, ..early });
}

/// The number after the first `key`.
fn number(text: &str, key: &str) -> usize {
    let rest = text.split_once(key).expect(key).1.trim_start();
    rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap()
}

/// Builds the kernels that the model chooses for n = 4096 for these kinds, and judges each.
fn assert_fit(target: &str, compiler: &str, kinds: &[&str]) {
    let folder = scratch();
    let model = succeed(generator("model --target").arg(target));
    let row = |kind: &&str| {
        let start = format!("type={} size=4096x4096x4096 ", kind.replace('_', " transposes="));
        model.lines().find(|row| row.starts_with(&start)).expect(kind)
    };
    let defines = [
        "FORGE_BACKEND=rocm",
        &format!("CMAKE_CXX_COMPILER={compiler}"),
        &format!("GPU_TARGETS={target}"),
        &logic(folder.path(), target, &Vec::from_iter(kinds.iter().map(row))),
    ];
    let library = build_library(&source("native"), folder.path(), &defines);

    let (mut listing, mut notes, mut sources) = (String::new(), String::new(), String::new());
    for name in names(&library, ".co") {
        let (object, unit) =
            (library.join(&name), folder.path().join("build/generated").join(name));
        let mut disassemble = Command::new("llvm-objdump-22");
        listing += &succeed(disassemble.args(["-d", "--symbolize-operands"]).arg(&object));
        notes += &succeed(Command::new("llvm-readelf-22").arg("--notes").arg(&object));
        sources += &fs::read_to_string(unit.with_extension("cpp")).unwrap();
    }
    for kind in kinds {
        let name = format!("gemm_{kind}_mfma");
        let code = listing.split(" <gemm_").find(|code| code.starts_with(&name[5..])).unwrap();
        let note = notes.split("\n  - .").find(|note| note.contains(&name)).unwrap();
        let config = sources.split("struct Config").find(|text| text.contains(&name)).unwrap();

        // A compute unit has 64 KiB of shared memory, and four SIMDs with 512 registers a lane.
        let blocks = 65536 / number(config, "shared_bytes =");
        let by_registers = 512 / number(note, ".vgpr_count:").next_multiple_of(8);
        let waves = by_registers.min(blocks * number(config, "threads =") / 256);
        let found = Loop::of(code);
        let each = found.instructions as f64 / found.products as f64;
        let figures =
            format!("{target} {compiler} {kind}: {waves} waves, {each:.1} each, {found:?}");
        println!("{figures}");

        assert!(waves >= 2 && 2 * found.covering >= found.products, "{figures}");
        for key in [".vgpr_spill_count:", ".sgpr_spill_count:", ".private_segment_fixed_size:"] {
            assert_eq!(number(note, key), 0, "{key} {figures}");
        }
        let rival = ROCBLAS.iter().find(|(known, _)| target == "gfx90a" && known == kind);
        assert!(rival.is_none_or(|(_, theirs)| each <= 1.25 * theirs), "{figures}");
    }
}

#[test]
fn the_main_kernels_of_gfx90a_keep_their_matrix_cores_fed() {
    assert_fit("gfx90a", "hipcc", &ROCBLAS.map(|(kind, _)| kind));
}

#[test]
#[ignore = "full tier: compiles 80 kernels"]
fn so_do_all_transposes_on_both_gpus_under_each_compiler() {
    let kinds = ["f32", "f64", "f16", "bf16"]
        .map(|input| ["NN", "NT", "TN", "TT"].map(|transposes| format!("{input}_{transposes}")));
    let kinds = Vec::from_iter(kinds.iter().flatten().map(String::as_str));
    for (target, compiler) in [
        ("gfx90a", "hipcc"),
        ("gfx90a", "clang++-19"),
        ("gfx90a", "clang++-22"),
        ("gfx942", "clang++-19"),
        ("gfx942", "clang++-22"),
    ] {
        assert_fit(target, compiler, &kinds);
    }
}
