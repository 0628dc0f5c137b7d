//! Debian's real rocBLAS 6.4 under rehearsal, as the truth for what `verify` says of Tensile files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use gfxforge_fixtures::{Folder, output};
use serde_json::Value;

use crate::{SOURCES, findings, gfxforge, link_to_hip, mentions, report_of};

struct Rocblas {
    folder: Folder,
    /// Holds rocBLAS and the C library that it needs, and no HIP.
    libraries: PathBuf,
}

impl Rocblas {
    fn new() -> Self {
        let root =
            env::var_os("DEBIAN_ROCBLAS").expect("`cargo xtask test --full` sets DEBIAN_ROCBLAS");
        let (folder, libraries) =
            (Folder::default(), Path::new(&root).join("usr/lib/x86_64-linux-gnu"));
        let compile = "gcc -c -D__HIP_PLATFORM_AMD__ -o gemm.o";
        output(folder.command(compile).arg(Path::new(SOURCES).join("gemm.c")));
        folder.link("librocblas.so", libraries.join("librocblas.so.4"));
        link_to_hip(&folder, 6, "gemm.o librocblas.so -Wl,--allow-shlib-undefined", "gemm");
        Self { folder, libraries }
    }

    fn rehearse(&self, target: &str, tensile: Option<&Path>) -> Value {
        let mut command = gfxforge(&self.folder);
        command.args(["--format=json", "--target", target, "--"]);
        command.args(["sh", "-c", "ulimit -c 0; exec \"$@\"", "-"]);
        command.arg(self.libraries.join("ld-linux-x86-64.so.2"));
        command.arg("--library-path").arg(&self.libraries).arg("./gemm");
        report_of(command.envs(tensile.map(|folder| ("ROCBLAS_TENSILE_LIBPATH", folder))))
    }

    fn verify(&self, target: &str, tensile: &Path) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxforge"));
        report_of(command.args(["verify", "--format=json", "--target", target]).arg(tensile))
    }
}

fn texts<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().unwrap().iter().map(move |item| item.get(key).unwrap_or(item).as_str().unwrap())
}

#[test]
#[ignore = "full tier: Debian's rocBLAS"]
fn it_reaches_a_tensile_kernel_only_on_the_gpus_that_it_was_built_for() {
    let rocblas = Rocblas::new();
    for target in ["gfx90a", "gfx1100"] {
        let report = rocblas.rehearse(target, None);
        assert_eq!(findings(&report), [""; 0]);
        let products =
            texts(&report["launches"], "kernel").filter(|name| name.starts_with("Cijk_A"));
        assert_eq!(products.count(), 5, "{:#}", report["launches"]);
    }
    let report = rocblas.rehearse("gfx942", None);
    assert_eq!(findings(&report), ["missing-kernel-library", "missing-target?", "program-failed"]);
    mentions(&report, "TensileLibrary_lazy_gfx942.dat");
}

const DAMAGES: [&str; 7] = ["removed", "cut", "zeros", "noise", "header", "exchanged", "byte"];

/// What is left of a file, if anything. `other` is one of the same kind.
fn damaged(how: &str, mut bytes: Vec<u8>, other: &Path, rng: &mut Rng) -> Option<Vec<u8>> {
    // A code object's tables come first, and nothing reads the instructions behind them.
    let reach = if bytes.starts_with(b"\x7fELF") { bytes.len() / 8 } else { bytes.len() };
    let at = rng.usize(..reach);
    let block = at..bytes.len().min(at + rng.usize(64..4096));
    match how {
        "removed" => return None,
        "cut" => bytes.truncate(rng.usize(..bytes.len())),
        "zeros" => bytes[block].fill(0),
        "noise" => rng.fill(&mut bytes[block]),
        "header" => bytes[rng.usize(..16)] ^= rng.u8(1..),
        "exchanged" => bytes = fs::read(other).unwrap(),
        _ => bytes[at] ^= rng.u8(1..),
    }
    Some(bytes)
}

#[test]
#[ignore = "full tier: Debian's rocBLAS"]
fn what_stops_it_is_an_error_in_verify() {
    let number = |name: &str| env::var(name).map_or(1, |value| value.parse().unwrap());
    let mut rng = Rng::with_seed(number("GFXFORGE_TEST_SEED"));
    let rocblas = Rocblas::new();
    let (mut stops, mut missed) = (BTreeMap::<_, usize>::new(), Vec::new());
    for target in ["gfx90a", "gfx1100"] {
        // With only the files that this run opens, `verify` is quick, and misses the same others each time.
        let sound = rocblas.rehearse(target, None);
        let used: Vec<&Path> = texts(&sound["files"], "").map(Path::new).collect();
        let tensile = rocblas.folder.path(target);
        fs::create_dir(&tensile).unwrap();
        let copy = |file: &Path| tensile.join(file.file_name().unwrap());
        used.iter().for_each(|file| _ = fs::copy(file, copy(file)).unwrap());
        assert_eq!(rocblas.rehearse(target, Some(&tensile))["verdict"], "complete");
        let before = rocblas.verify(target, &tensile);
        let before = before["findings"].as_array().unwrap();
        assert!(
            before
                .iter()
                .all(|each| each["code"] == "missing-kernel-file" || each["severity"] == "warning")
        );

        for how in DAMAGES.repeat(4 * number("GFXFORGE_TEST_ROUNDS") as usize) {
            let file = *rng.choice(&used).unwrap();
            let is_alike = |other: &&&Path| {
                **other != file
                    && (other.extension() == file.extension() || file.extension().unwrap() != "dat")
            };
            let other = *rng.choice(Vec::from_iter(used.iter().filter(is_alike))).unwrap();
            match damaged(how, fs::read(file).unwrap(), other, &mut rng) {
                Some(bytes) => fs::write(copy(file), bytes).unwrap(),
                None => fs::remove_file(copy(file)).unwrap(),
            }
            let rehearsal = rocblas.rehearse(target, Some(&tensile));
            if rehearsal["verdict"] == "incomplete" {
                *stops.entry(how).or_default() += 1;
                let after = rocblas.verify(target, &tensile);
                let mut all = after["findings"].as_array().unwrap().iter();
                if !all.any(|each| each["severity"] == "error" && !before.contains(each)) {
                    missed.push(format!("{how} {}: {}", file.display(), rehearsal["findings"]));
                }
            }
            fs::copy(file, copy(file)).unwrap();
        }
    }
    println!("stopped rocBLAS: {stops:?}; missed by verify: {}", missed.len());
    assert!(missed.is_empty(), "{missed:#?}");
    assert_eq!(stops.len(), DAMAGES.len(), "{stops:?}");
}
