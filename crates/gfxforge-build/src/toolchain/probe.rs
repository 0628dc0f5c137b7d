//! Asks a compiler what it is, what it can build, and which files it is made of.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_store::{At, Memo, Store};
use gfxforge_target::Processor;
use walkdir::WalkDir;

use super::runtime::Pairing;
use super::tree::{self, RUNTIME};
use super::{Candidate, Facts, Kind, Toolchain};
use crate::paths::{SYSTEM_PATH, is_system, library_places};
use crate::process::{ask, overhear};
use crate::secrets::{Secrets, disguised};
use crate::{Error, Result};

/// Any processor that every HIP compiler knows will do. Without one, hipcc looks for a GPU.
const PROBE_PROCESSOR: &str = "gfx900";
const ROCM_FLAGS: [&str; 5] = [
    "--rocm-path=",
    "--hip-path=",
    "--hip-version=",
    "--hip-device-lib-path=",
    "--rocm-device-lib-path=",
];

pub(super) fn probe(memo: &Memo<'_>, store: &Store, candidate: Candidate) -> Result<Toolchain> {
    let Candidate { compiler, flags, env, .. } = &candidate;
    // The digest of the question names a file in the cache.
    let mut question = format!("toolchain 7 {}", compiler.display());
    let mut secrets = Secrets::default();
    for (name, value) in env {
        question += &format!(" {name}={}", disguised(value, store)?);
        secrets.add(name, value);
    }
    for flag in flags {
        let is_plain = gfxforge_recipe::hide_credentials(flag) == *flag;
        question += &format!(" {:?}", if is_plain { flag.clone() } else { store.salted(flag)? });
    }
    let (facts, fingerprint): (Facts, _) = memo.recall_shareable(&question, || {
        let mut probe = Probe {
            candidate: &candidate,
            variables: BTreeMap::new(),
            files: vec![compiler.clone()],
        };
        let facts = probe.facts().map_err(|error| Error::Refused(secrets.hide(&error.to_string())));
        Ok::<_, Error>((facts?, probe.files))
    })?;
    let Candidate { name, compiler, version, flags, env } = candidate;
    let version = version.unwrap_or_else(|| facts.version.clone());
    let compiler = facts.behind_script.clone().unwrap_or(compiler);
    Ok(Toolchain { name, version, compiler, flags, env, facts, fingerprint })
}

struct Probe<'a> {
    candidate: &'a Candidate,
    /// What holds the compiler to its own ROCm, once that is known.
    variables: BTreeMap<String, String>,
    /// Those that the answers, or the code built, depend on.
    files: Vec<PathBuf>,
}

impl Probe<'_> {
    fn facts(&mut self) -> Result<Facts> {
        let compiler = &self.candidate.compiler;
        let banner = overhear(self.command(compiler).arg("--version"))?;
        let (kind, version) = match () {
            () if banner.contains("HIP version:") => {
                (Kind::Hipcc, version_after(&banner, "HIP version:"))
            }
            () if banner.contains("Cuda compilation") => {
                (Kind::Nvcc, version_after(&banner, ", V"))
            }
            () if self.is_like_clang()? => (Kind::Clang, version_after(&banner, "clang version")),
            () => (
                Kind::Gcc,
                version_after(&ask(self.command(compiler).arg("-dumpfullversion"))?, ""),
            ),
        };
        let real = compiler.canonicalize().at("resolve", compiler)?;
        let mut facts = Facts {
            kind,
            version,
            root: real.ancestors().nth(2).unwrap_or(&real).to_owned(),
            variables: BTreeMap::new(),
            behind_script: None,
            runtime_folder: None,
            clang: compiler.clone(),
            c_compiler: None,
            rocm_flags: Vec::new(),
            llvm_folder: None,
            devices: Vec::new(),
            with_device_libraries: Vec::new(),
            pairing: None,
            lacks: None,
        };
        match kind {
            Kind::Hipcc | Kind::Clang => self.learn_hip(&mut facts, &banner)?,
            Kind::Nvcc => self.learn_cuda(&mut facts)?,
            Kind::Gcc => self.learn_gcc()?,
        }
        if matches!(kind, Kind::Gcc | Kind::Clang) {
            facts.c_compiler =
                self.learn_c_compiler(facts.behind_script.as_ref().unwrap_or(compiler));
        }
        // Such as the header of `-include`, or a configuration file.
        let named = self.candidate.flags.iter().filter_map(|flag| flag.rsplit('=').next());
        self.files
            .extend(named.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file()));
        Ok(facts)
    }

    /// The C compiler that lies beside the C++ one, if its name tells.
    fn learn_c_compiler(&mut self, compiler: &Path) -> Option<PathBuf> {
        // Where there is none, CMake takes `cc`, and Cargo always links through it.
        for folder in std::env::split_paths(SYSTEM_PATH) {
            self.files.extend(["cc", "ld"].map(|name| folder.join(name)));
        }
        let name = compiler.file_name()?.to_str()?;
        let pairs = [("clang++", "clang"), ("g++", "gcc"), ("c++", "cc")];
        let (cxx, c) = pairs.into_iter().find(|(cxx, _)| name.contains(cxx))?;
        let beside = compiler.with_file_name(name.replace(cxx, c));
        self.files.push(beside.clone());
        beside.is_file().then_some(beside)
    }

    fn learn_gcc(&mut self) -> Result<()> {
        for name in ["cc1", "cc1plus", "as", "ld"] {
            let answer = ask(self.compiler().arg(format!("-print-prog-name={name}")))?;
            if let Ok(program) = which::which_in(last_line(&answer), Some(SYSTEM_PATH), "/") {
                self.add_program(program);
            }
        }
        let library = ask(self.compiler().arg("-print-file-name=libstdc++.so"))?;
        self.files.push(last_line(&library).into());
        Ok(())
    }

    fn learn_cuda(&mut self, facts: &mut Facts) -> Result<()> {
        let steps = overhear(self.compiler().args(["--dryrun", "-x", "cu", "-c", "/dev/null"]))?;
        if let Some(bin) = steps.lines().find_map(|line| line.strip_prefix("#$ _HERE_=")) {
            facts.root = Path::new(bin).parent().unwrap_or(Path::new(bin)).to_owned();
        }
        let folders = ["lib64", "lib"].map(|name| facts.root.join(name));
        facts.runtime_folder = folders.into_iter().find(|folder| folder.is_dir());
        let parts = ["bin/nvcc", "bin/ptxas", "nvvm/bin/cicc", "include/cuda_runtime_api.h"];
        self.files.extend(parts.map(|part| facts.root.join(part)));
        self.files.extend(facts.runtime_folder.iter().map(|lib| lib.join("libcudart_static.a")));
        let codes = ask(self.command(&self.candidate.compiler).arg("--list-gpu-code"))?;
        facts.devices = codes
            .split_whitespace()
            .filter(|code| code.starts_with("sm_"))
            .map(str::to_owned)
            .collect();
        Ok(())
    }

    /// What the compiler prints of the jobs of a HIP compile.
    fn hip_steps(&self, kind: Kind) -> Result<String> {
        let dry_run = |more: &[&str]| {
            let mut command = self.compiler();
            command.args(["-###", "-v", "-x", "hip", &format!("--offload-arch={PROBE_PROCESSOR}")]);
            let text =
                overhear(command.args(more).args(["-c", "/dev/null"]).env("HIPCC_VERBOSE", "1"))?;
            // With -###, a clang that cannot find ROCm may say so and still succeed.
            if text.contains("error: ") { Err(Error::Refused(text)) } else { Ok(text) }
        };
        dry_run(&[]).or_else(|error| match dry_run(&["-nogpuinc", "-nogpulib"]) {
            Err(_) if kind == Kind::Hipcc => Err(error),
            steps => steps,
        })
    }

    fn learn_hip(&mut self, facts: &mut Facts, banner: &str) -> Result<()> {
        let mut steps = self.hip_steps(facts.kind)?;
        self.learn_hipcc(facts, &steps);
        if let Some(root) = self.own_rocm(facts, &steps) {
            if tree::is_trampoline(&self.candidate.compiler) {
                let name = self.candidate.compiler.file_name().unwrap_or_default();
                let places = ["bin", "lib/llvm/bin"].map(|folder| root.join(folder).join(name));
                facts.behind_script = places.into_iter().find(|place| place.exists());
                self.files.extend(facts.behind_script.clone());
            }
            let clang = jobs(&steps).concat().into_iter().next().unwrap_or_default();
            self.variables = tree::variables(&root, Path::new(&clang));
            (facts.root, facts.variables) = (root, self.variables.clone());
            steps = self.hip_steps(facts.kind)?;
            self.learn_hipcc(facts, &steps);
        }
        if facts.kind == Kind::Clang {
            facts.clang = facts.behind_script.as_ref().unwrap_or(&self.candidate.compiler).clone();
        }

        let jobs = jobs(&steps);
        let mut programs: Vec<String> =
            jobs.iter().filter_map(|job| job.first()).cloned().collect();
        let clang = programs.first().and_then(|program| Path::new(program).canonicalize().ok());
        facts.llvm_folder = clang.and_then(|clang| Some(clang.parent()?.to_owned()));
        // The new offload driver's last step starts these by itself.
        if let Some(wrapper) = programs.iter().find(|name| name.ends_with("clang-linker-wrapper")) {
            let beside = |name| Path::new(wrapper).with_file_name(name).display().to_string();
            programs.extend(["ld.lld", "clang-offload-bundler"].map(beside));
        }
        for program in &programs {
            match which::which_in(program, Some(SYSTEM_PATH), "/") {
                Ok(program) => self.add_program(program),
                Err(_) => {
                    let real = facts.clang.canonicalize().at("resolve", &facts.clang)?;
                    self.files.push(real.with_file_name(program));
                    facts.lacks.get_or_insert(program.clone());
                }
            }
        }
        self.learn_hip_runtime(facts)?;
        if facts.lacks.is_none() {
            self.learn_processors(facts, &jobs.concat(), &version_after(banner, "clang version"))?;
        }
        Ok(())
    }

    /// The clang that hipcc starts, and where either is told to find ROCm.
    fn learn_hipcc(&mut self, facts: &mut Facts, steps: &str) {
        if let Some(line) = steps.lines().find_map(|line| line.strip_prefix("hipcc-cmd:")) {
            let mut words = shlex::split(line).unwrap_or_default().into_iter();
            facts.clang = words.next().unwrap_or_default().into();
            facts.rocm_flags =
                words.filter(|w| ROCM_FLAGS.iter().any(|f| w.starts_with(f))).collect();
            let folder = self.candidate.compiler.parent().unwrap_or(Path::new("/"));
            self.files
                .extend(["hipcc.pl", "hipcc.bin", "hipvars.pm"].map(|name| folder.join(name)));
        }
        let mut flags = facts.rocm_flags.iter().chain(&self.candidate.flags);
        let named = flags.find_map(|flag| flag.strip_prefix("--rocm-path="));
        if let Some(root) = named.filter(|_| facts.variables.is_empty()) {
            facts.root = root.into();
        }
    }

    /// The compiler's ROCm, unless that is the system's: the one that it was given, or that it is
    /// part of, or else that it came upon.
    fn own_rocm(&self, facts: &Facts, steps: &str) -> Option<PathBuf> {
        let Candidate { compiler, flags, env, .. } = self.candidate;
        let flag = |start: &str| flags.iter().rev().find_map(|flag| flag.strip_prefix(start));
        let variable = |name: &str| env.get(name).map(String::as_str);
        let given = [
            flag("--hip-path="),
            flag("--rocm-path="),
            variable("HIP_PATH"),
            variable("ROCM_PATH"),
        ];
        let found = steps.lines().find_map(|line| {
            Some(line.strip_prefix("Found HIP installation: ")?.rsplit_once(", version")?.0)
        });
        let started = jobs(steps).concat().into_iter().next().map(PathBuf::from);
        (given.into_iter().flatten().find_map(|folder| tree::at(Path::new(folder))))
            .or_else(|| {
                [compiler, &facts.clang].into_iter().chain(&started).find_map(|p| tree::around(p))
            })
            .or_else(|| tree::at(Path::new(found?)))
            .filter(|root| !is_system(root))
    }

    fn learn_hip_runtime(&mut self, facts: &mut Facts) -> Result<()> {
        let is_own = !facts.variables.is_empty();
        let named = self.candidate.flags.iter().filter_map(|flag| flag.strip_prefix("-L"));
        let mut folders: Vec<PathBuf> = named.map(PathBuf::from).collect();
        if is_own {
            folders.extend(library_places(&facts.root));
        } else {
            let known = ask(self.command(&facts.clang).arg(format!("-print-file-name={RUNTIME}")))?;
            folders.extend(Path::new(last_line(&known)).parent().map(Path::to_owned));
            folders.extend(library_places(Path::new("/usr")));
        }
        folders.retain(|folder| folder.is_absolute());
        self.files.extend(folders.iter().map(|folder| folder.join(RUNTIME)));
        let found = folders.iter().find(|folder| folder.join(RUNTIME).exists());
        facts.runtime_folder = found.and_then(|folder| folder.canonicalize().ok());

        let headers = if is_own { &facts.root } else { Path::new("/usr") }.join("include/hip");
        let headers = WalkDir::new(headers).into_iter().flatten();
        self.files.extend(headers.map(|entry| entry.path().to_owned()));
        if is_own && let Some(part) = tree::lacks(&facts.root, found.is_some()) {
            // Clang still serves for the CPU. Such a hipcc is of no use, and the user must hear of it.
            if facts.kind == Kind::Hipcc {
                return Err(Error::Refused(format!("it lacks {part}")));
            }
            self.files.push(facts.root.join("include/hip/hip_runtime_api.h"));
            facts.lacks = Some(part);
        } else if let Some(folder) = &facts.runtime_folder {
            self.link_to_runtime(&facts.clang, folder)?;
        } else {
            facts.lacks = Some(format!("the HIP runtime ({RUNTIME})"));
        }
        Ok(())
    }

    /// Links a program that calls the HIP runtime in `folder`. A failure is an error, and so is not
    /// remembered: a full disk or a missing C++ library leaves no trace in the compiler's files.
    fn link_to_runtime(&self, clang: &Path, folder: &Path) -> Result<()> {
        let scratch = tempfile::tempdir().at("create a folder in", &std::env::temp_dir())?;
        let source = scratch.path().join("probe.cpp");
        let text = "extern \"C\" int hipInit(unsigned);\nint main() { return hipInit(0); }\n";
        fs::write(&source, text).at("write", &source)?;
        let mut command = self.command(clang);
        command
            .arg(&source)
            .arg("-L")
            .arg(folder)
            .args(["-lamdhip64", "-Wl,--allow-shlib-undefined"]);
        ask(command.arg("-o").arg(scratch.path().join("probe"))).map(drop)
    }

    fn learn_processors(
        &mut self,
        facts: &mut Facts,
        words: &[String],
        clang_version: &str,
    ) -> Result<()> {
        let flags = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"];
        let listed = overhear(self.command(&facts.clang).args(flags))?;
        let major: u32 = clang_version.split('.').next().and_then(|n| n.parse().ok()).unwrap_or(0);
        let is_usable = |processor: &Processor| {
            listed.split_whitespace().any(|name| name == processor.name())
                // Clang 15 names gfx11, but its backend fails on the matrix instructions.
                && (major >= 16 || !processor.name().starts_with("gfx11"))
                // Generic code needs code object version 6, the default from Clang 20.
                && (major >= 20 || !processor.is_generic())
        };
        facts.devices = Processor::all().filter(is_usable).map(|p| p.name().to_owned()).collect();

        let runtime =
            facts.runtime_folder.as_ref().and_then(|f| f.join(RUNTIME).canonicalize().ok());
        facts.pairing = runtime.and_then(|file| Pairing::of(major, &file));

        if let Some(folder) =
            words.iter().find(|w| w.ends_with(".bc")).and_then(|w| Path::new(w).parent())
        {
            self.files.extend(files_in(folder));
            let has_library = |name: &&String| {
                folder
                    .join(format!("oclc_isa_version_{}.bc", name.trim_start_matches("gfx")))
                    .exists()
            };
            facts.with_device_libraries =
                facts.devices.iter().filter(has_library).cloned().collect();
        }
        Ok(())
    }

    /// Clang is a small program in front of large libraries, so those count too.
    fn add_program(&mut self, program: PathBuf) {
        if !self.files.contains(&program) {
            let needed = ask(self.command(Path::new("ldd")).arg(&program)).unwrap_or_default();
            let paths =
                needed.lines().filter_map(|line| line.split_once("=> ")?.1.rsplit_once(" ("));
            self.files.extend(paths.map(|(path, _)| PathBuf::from(path)));
            self.files.push(program);
        }
    }

    /// Vendors rename clang in its banner, but keep its macro.
    fn is_like_clang(&self) -> Result<bool> {
        let mut command = self.command(&self.candidate.compiler);
        Ok(ask(command.args(["-dM", "-E", "-x", "c++", "/dev/null"]))?.contains("__clang__"))
    }

    fn compiler(&self) -> Command {
        let mut command = self.command(&self.candidate.compiler);
        command.args(&self.candidate.flags);
        command
    }

    /// Probes see what builds will: nothing of the user's environment.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", SYSTEM_PATH).env("HCC_AMDGPU_TARGET", PROBE_PROCESSOR);
        command.envs(&self.variables).envs(&self.candidate.env).current_dir("/");
        command
    }
}

/// The commands that a driver lists, each as its words.
fn jobs(steps: &str) -> Vec<Vec<String>> {
    steps.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect()
}

/// The files directly in `folder`; none if there is no such folder.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|p| p.is_file()).collect();
    files.sort();
    files
}

/// A wrapper has its say before the compiler does.
fn last_line(answer: &str) -> &str {
    answer.trim().lines().next_back().unwrap_or_default()
}

/// The digits and dots that follow `label`.
fn version_after(text: &str, label: &str) -> String {
    let rest = text.split_once(label).map_or("", |(_, rest)| rest.trim_start());
    rest.chars().take_while(|c| c.is_ascii_digit() || *c == '.').collect()
}

#[cfg(test)]
mod tests {
    use super::version_after;

    #[test]
    fn reads_the_banners_of_each_vendor() {
        let rocm = "HIP version: 6.4.43483-a187df25c\nAMD clang version 19.0.0git (roc-6.4.1)";
        assert_eq!(version_after(rocm, "HIP version:"), "6.4.43483");
        assert_eq!(version_after(rocm, "clang version"), "19.0.0");
        assert_eq!(
            version_after("Cuda compilation tools, release 13.0, V13.0.88", ", V"),
            "13.0.88"
        );
        assert_eq!(version_after("12.2.0\n", ""), "12.2.0");
    }
}
