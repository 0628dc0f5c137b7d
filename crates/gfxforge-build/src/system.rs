//! Tools that are missing, and how to install them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, io, thread};

use gfxforge_store::At;

use crate::error::refuse;
use crate::process::command_line;
use crate::{Error, Result};

const NVCC_WHEELS: [&str; 7] = [
    "nvidia-cuda-nvcc==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-cuda-cccl==13.0.*",
    "nvidia-cuda-cupti==13.0.*",
    "nvidia-cuda-nvrtc==13.0.*",
    "nvidia-nvvm==13.0.*",
];

/// `apt-get update` cannot wait for its lock: it fails at once while another one runs.
const SECONDS_BETWEEN_UPDATES: [u64; 3] = [1, 5, 20];

/// Something to install.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// A Debian package.
    Debian(&'static str),
    /// NVIDIA's compilers, runtime and profiling interface, from its Python packages.
    Nvcc,
}

/// Everything that a request lacks. It prints as an error with the install commands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs(pub BTreeSet<Need>);

/// The folder for gfxforge under the user's cache folder.
pub fn user_cache() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|p| p.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gfxforge"))
}

fn nvcc_folder() -> PathBuf {
    user_cache().unwrap_or_default().join("tools/cuda")
}

/// Where installing [`Need::Nvcc`] puts the compiler.
pub fn installed_nvcc() -> PathBuf {
    nvcc_folder().join("nvidia/cu13/bin/nvcc")
}

/// Finds a program on PATH, or names the Debian package that has it.
pub(crate) fn program(name: &str, package: &'static str) -> Result<PathBuf> {
    which::which(name).map_err(|_| missing(&[Need::Debian(package)]))
}

pub(crate) fn missing(needs: &[Need]) -> Error {
    Error::Missing(Needs(needs.iter().copied().collect()))
}

impl Needs {
    /// Adds what `result` lacks, so that one error can name it all. Other errors pass.
    pub fn note<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Missing(more)) => {
                self.0.extend(more.0);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// The names of what is lacking, as a list for people.
    pub fn names(&self) -> String {
        let name = |need: &Need| match need {
            Need::Debian(package) => *package,
            Need::Nvcc => "nvcc",
        };
        self.0.iter().map(name).collect::<Vec<_>>().join(", ")
    }

    /// Runs the install commands, with their output on stderr.
    pub fn install(&self) -> Result<()> {
        if !self.debian_packages().is_empty() && which::which("apt-get").is_err() {
            refuse!("this system has no apt-get; install its own packages for {}", self.names());
        }
        for mut command in self.commands() {
            command.env("DEBIAN_FRONTEND", "noninteractive").stdout(io::stderr());
            let is_update = command.get_args().any(|word| word == "update");
            let mut run = || command.status().at("start", Path::new(command.get_program()));
            let mut status = run()?;
            for seconds in SECONDS_BETWEEN_UPDATES {
                if is_update && !status.success() {
                    thread::sleep(Duration::from_secs(seconds));
                    status = run()?;
                }
            }
            // One unreachable repository fails an update, and need not fail the install.
            if !status.success() && !is_update {
                refuse!("`{}` ended with {status}", command_line(&command));
            }
        }
        Ok(())
    }

    fn debian_packages(&self) -> Vec<&'static str> {
        let package = |need: &Need| match need {
            Need::Debian(package) => Some(*package),
            Need::Nvcc => which::which("pip3").is_err().then_some("python3-pip"),
        };
        self.0.iter().filter_map(package).collect()
    }

    fn commands(&self) -> Vec<Command> {
        let as_root = |words: &[&str]| {
            let is_root = rustix::process::geteuid().is_root();
            let mut command = Command::new(if is_root { "apt-get" } else { "sudo" });
            command.args((!is_root).then_some("apt-get")).args(words);
            command
        };
        let mut commands = Vec::new();
        let packages = self.debian_packages();
        if !packages.is_empty() {
            commands.push(as_root(&["update", "-qq"]));
            let install = ["install", "-y", "-qq", "--no-install-recommends"];
            // A machine that has just started is often installing its own updates.
            let wait_for_lock = ["-o", "DPkg::Lock::Timeout=600"];
            commands.push(as_root(&[install.as_slice(), &wait_for_lock, &packages].concat()));
        }
        if self.0.contains(&Need::Nvcc) {
            let mut pip = Command::new("pip3");
            pip.args(["install", "--upgrade", "--target"]).arg(nvcc_folder()).args(NVCC_WHEELS);
            commands.push(pip);
        }
        commands
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "not installed: {}\nadd --install-deps, or run:", self.names())?;
        self.commands().iter().try_for_each(|each| write!(formatter, "\n  {}", command_line(each)))
    }
}
