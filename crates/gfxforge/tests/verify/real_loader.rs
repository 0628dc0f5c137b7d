//! A seeded property test: on generated link graphs, verify finds what glibc's loader finds.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use gfxforge_fixtures::Folder;

use crate::{findings, json};

/// None of these is a standard library folder, where verify would look and the loader would not.
const FOLDERS: [&str; 3] = ["one", "two", "three"];
const LIBRARIES: usize = 4;
const SYMBOLS: usize = 6;

struct Graph {
    folder: Folder,
    rng: Rng,
}

impl Graph {
    /// Definitions of some symbols, each plain, weak, hidden, or at an old or a default version.
    fn definitions(&mut self, is_versioned: bool, share: f32) -> String {
        let mut source = String::new();
        for n in 0..SYMBOLS {
            let version = self.rng.u8(1..3);
            let attribute = match self.rng.u8(0..if is_versioned { 12 } else { 5 }) {
                _ if self.rng.f32() > share => continue,
                0 => "weak".to_owned(),
                1 => "visibility(\"hidden\")".to_owned(),
                2..5 => "used".to_owned(),
                kind => {
                    let at = if kind < 7 { "@" } else { "@@" };
                    writeln!(
                        source,
                        "__attribute__((symver(\"s{n}{at}V{version}\"))) void own{n}(void) {{}}"
                    )
                    .unwrap();
                    continue;
                }
            };
            writeln!(source, "__attribute__(({attribute})) void s{n}(void) {{}}").unwrap();
        }
        source
    }

    /// Uses of some symbols that `source` does not define, weak and strong.
    fn uses(&mut self, source: &str) -> String {
        let mut uses = String::new();
        for n in (0..SYMBOLS).filter(|n| !source.contains(&format!("s{n}"))) {
            if let Some(weak) = ["", "", "__attribute__((weak))"].get(self.rng.usize(0..5)) {
                writeln!(uses, "{weak} void s{n}(void); static void *const use{n} __attribute__((used)) = s{n};").unwrap();
            }
        }
        uses
    }

    /// Some of the libraries from `first` on, as they were at link time, and a search path.
    fn links(&mut self, first: usize) -> String {
        let mut flags = format!("-Wl,--hash-style={} ", self.rng.choice(["gnu", "sysv"]).unwrap());
        for n in (first..LIBRARIES).filter(|&n| n == first || self.rng.bool()) {
            write!(flags, "linked/lib{n}.so ").unwrap();
        }
        let mut folders = FOLDERS;
        self.rng.shuffle(&mut folders);
        let count = if first == 0 { self.rng.usize(2..4) } else { self.rng.usize(0..4) };
        for folder in &folders[..count] {
            write!(flags, "-Wl,-rpath,$ORIGIN/../{folder} ").unwrap();
        }
        flags + self.rng.choice(["-Wl,--enable-new-dtags", "-Wl,--disable-new-dtags"]).unwrap()
    }

    fn library(&mut self, place: &str, n: usize) {
        let is_versioned = self.rng.u8(0..4) > 0;
        let source = self.definitions(is_versioned, 0.5);
        let script = if is_versioned { "-Wl,--version-script=versions" } else { "" };
        let rest = if place == "linked" {
            (String::new(), String::new())
        } else {
            (self.uses(&source), self.links(n + 1))
        };
        self.folder.library(
            &format!("{place}/lib{n}.so"),
            &(source + &rest.0),
            &format!("{script} {}", rest.1),
        );
    }

    /// Installs other builds of the libraries than those that were linked against, some twice.
    fn generate(seed: u64) -> Folder {
        let mut graph = Self { folder: Folder::default(), rng: Rng::with_seed(seed) };
        graph.folder.write("versions", "V1 {}; V2 {} V1;");
        graph.folder.path("environment/x");
        (0..LIBRARIES).for_each(|n| graph.library("linked", n));
        for n in 0..LIBRARIES {
            for _ in 0..graph.rng.usize(1..3) {
                let place =
                    graph.rng.choice(["one", "two", "three", "one", "two", "environment"]).unwrap();
                graph.library(place, n);
            }
        }
        let (uses, links) = (graph.uses(""), graph.links(0));
        graph.folder.compile(
            "bin/app",
            &(uses + "int main() {}"),
            &format!("{links} -Wl,--unresolved-symbols=ignore-all,-z,dynamic-undefined-weak"),
        );
        graph.folder
    }
}

/// What the loader says is not found, and what is undefined in which file.
fn ask_loader(folder: &Folder) -> BTreeSet<String> {
    let mut app = std::process::Command::new(folder.path("bin/app"));
    app.envs(["LD_TRACE_LOADED_OBJECTS", "LD_WARN", "LD_BIND_NOW"].map(|name| (name, "1")));
    let done = app.env("LD_LIBRARY_PATH", folder.path("environment")).output().unwrap();
    let printed = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
    let fault = |line: &str| {
        if let Some(library) = line.strip_suffix(" => not found") {
            return Some(library.trim().to_owned());
        }
        let symbol = line.strip_prefix("undefined symbol: ")?.split([',', '\t']).next()?;
        Some(format!("{} {symbol}", line.rsplit('/').next()?.trim_end_matches(')')))
    };
    assert!(done.status.success(), "{printed}");
    printed.lines().filter_map(fault).collect()
}

fn agree(seeds: std::ops::Range<u64>) {
    let mut kinds = BTreeSet::new();
    for seed in seeds {
        let folder = Graph::generate(seed);
        let report = json(&folder, "verify bin/app --library-path environment");
        let ours: BTreeSet<_> = (findings(&report).iter())
            .filter_map(|line| match line.split_once(' ')? {
                ("missing-library", rest) => rest.rsplit(' ').next().map(str::to_owned),
                ("unresolved-symbol", rest) => Some(rest.to_owned()),
                _ => None,
            })
            .collect();
        let theirs = ask_loader(&folder);
        // What a library that is not found might have defined is not counted again.
        let lost_a_library = theirs.iter().any(|fault| !fault.contains(' '));
        let is_excused = |fault: &String| fault.contains(' ') && lost_a_library;
        let differ: Vec<_> = ours.symmetric_difference(&theirs).collect();
        let agree = differ.iter().all(|fault| theirs.contains(*fault) && is_excused(fault));
        assert!(agree, "seed {seed}: {differ:?} in {:#}", report["findings"]);
        kinds.extend(ours.iter().map(|fault| fault.contains(' ')));
    }
    assert_eq!(kinds.len(), 2, "the graphs should lose both libraries and symbols");
}

#[test]
fn agrees_with_the_real_loader() {
    agree(0..16);
}

#[test]
#[ignore = "full tier: links 700 libraries"]
fn agrees_with_the_real_loader_on_many_graphs() {
    agree(16..80);
}

#[test]
fn a_version_that_is_gone_stops_the_loader_and_verify_alike() {
    let folder = Folder::default();
    let build = |script: &str, flags: &str| {
        folder.write("versions", script);
        folder.library("p/libblas.so", crate::BLAS, flags);
    };
    build("V2 { sgemm; };", "-Wl,--version-script=versions");
    folder.compile(
        "p/app",
        "int sgemm(void); int main() { return sgemm(); }",
        "p/libblas.so -Wl,-rpath,$ORIGIN",
    );
    for (script, flags, runs) in [
        ("V1 {}; V2 { sgemm; };", "-Wl,--version-script=versions", true),
        ("V1 {};", "-Wl,--version-script=versions", false),
        ("V1 { sgemm; }; V2 {};", "-Wl,--version-script=versions", false),
        ("", "", true),
    ] {
        build(script, flags);
        assert_eq!(
            std::process::Command::new(folder.path("p/app")).output().unwrap().status.success(),
            runs
        );
        crate::expect(&folder, "p", if runs { &[] } else { &["unresolved-symbol app sgemm"] });
    }
}
