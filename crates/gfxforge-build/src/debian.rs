//! All that is particular to Debian: which package has a tool, and how to install it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use gfxforge_store::user_cache;
use gfxforge_target::Processor;

use crate::shell::command_line;

/// The programs and files whose package has another name.
const PACKAGES: &[(&str, &str)] = &[
    ("/usr/include/hip/hip_runtime_api.h", "libamdhip64-dev"),
    ("/usr/sbin/slurmctld", "slurmctld"),
    ("/usr/sbin/slurmd", "slurmd"),
    ("/usr/share/doc/libblas-test", "libblas-test"),
    ("/usr/share/doc/python3-venv", "python3-venv"),
    ("/usr/bin/mypy", "mypy"),
    ("/usr/bin/time", "time"),
    ("/usr/share/doc/python3-setuptools", "python3-setuptools"),
    ("/usr/share/doc/python3-wheel", "python3-wheel"),
    ("/usr/share/doc/lua-filesystem", "lua-filesystem"),
    ("/usr/share/doc/lua-json", "lua-json"),
    ("/usr/share/doc/lua-posix", "lua-posix"),
    ("/usr/share/doc/lua-term", "lua-term"),
    ("bwrap", "bubblewrap"),
    ("clang++-19", "clang-19"),
    ("clang++-22", "clang-22"),
    ("clang-offload-bundler-19", "clang-tools-19"),
    ("clang-offload-bundler-22", "clang-tools-22"),
    ("ld.lld-19", "lld-19"),
    ("ld.lld-22", "lld-22"),
    ("libtoolize", "libtool"),
    ("llvm-readobj-22", "llvm-22"),
    ("ninja", "ninja-build"),
    ("pip3", "python3-pip"),
    ("rpmbuild", "rpm"),
    ("sbatch", "slurm-client"),
    ("ssh-keygen", "openssh-client"),
    ("tclsh", "tcl"),
    ("unshare", "util-linux"),
];

/// `apt-get update` cannot wait for its lock: it fails at once while another one runs.
pub(crate) const SECONDS_BETWEEN_UPDATES: [u64; 3] = [1, 5, 20];

/// A toolchain that can be installed.
pub(crate) struct Offer {
    pub name: &'static str,
    /// The oldest that a Debian release has.
    pub version: &'static str,
    pub needs: &'static [Need],
}

pub(crate) const GCC: Offer = Offer { name: "gcc", version: "12.2", needs: &[Need::Debian("g++")] };
pub(crate) const HIPCC: Offer = Offer {
    name: "hipcc",
    version: "5.2",
    needs: &[Need::Debian("hipcc"), Need::Debian("libamdhip64-dev")],
};
pub(crate) const CLANG: Offer = Offer {
    name: "clang",
    version: "22.1",
    needs: &[
        Need::Debian("clang-22"),
        Need::Debian("clang-tools-22"),
        Need::Debian("libamdhip64-dev"),
        Need::Debian("lld-22"),
    ],
};
pub(crate) const NVCC: Offer = Offer { name: "nvcc", version: "13.0", needs: &[Need::Nvcc] };

const NVCC_WHEELS: [&str; 7] = [
    "nvidia-cuda-nvcc==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-cuda-cccl==13.0.*",
    "nvidia-cuda-cupti==13.0.*",
    "nvidia-cuda-nvrtc==13.0.*",
    "nvidia-nvvm==13.0.*",
];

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

fn nvcc_folder() -> PathBuf {
    user_cache().unwrap_or_default().join("tools/cuda")
}

/// Where installing [`Need::Nvcc`] puts the compiler.
pub fn installed_nvcc() -> PathBuf {
    nvcc_folder().join("nvidia/cu13/bin/nvcc")
}

/// Whether one of the install commands only renews the list of packages.
pub(crate) fn is_update(command: &Command) -> bool {
    command.get_args().any(|word| word == "update")
}

/// Every release's hipcc builds the processors up to gfx90c, and gfx10.
pub(crate) fn hipcc_builds(processor: Processor) -> bool {
    let families = ["gfx6", "gfx7", "gfx8", "gfx90", "gfx10"];
    !processor.is_generic() && families.iter().any(|start| processor.name().starts_with(start))
}

impl Need {
    /// The package that has a program, or a file that is given by its absolute path.
    pub fn of(tool: &'static str) -> Self {
        Self::Debian(PACKAGES.iter().find(|(name, _)| *name == tool).map_or(tool, |known| known.1))
    }
}

impl Needs {
    /// The names of what is lacking, as a list for people.
    pub fn names(&self) -> String {
        let name = |need: &Need| match need {
            Need::Debian(package) => *package,
            Need::Nvcc => "nvcc",
        };
        self.0.iter().map(name).collect::<Vec<_>>().join(", ")
    }

    /// The package manager, if it is needed and this system has none.
    pub(crate) fn lacking_manager(&self) -> Option<&'static str> {
        let is_needed = !self.debian_packages().is_empty();
        (is_needed && which::which("apt-get").is_err()).then_some("apt-get")
    }

    fn debian_packages(&self) -> Vec<&'static str> {
        let package = |need: &Need| match need {
            Need::Debian(package) => Some(*package),
            Need::Nvcc => which::which("pip3").is_err().then_some("python3-pip"),
        };
        self.0.iter().filter_map(package).collect()
    }

    pub(crate) fn commands(&self) -> Vec<Command> {
        let as_root = |words: &[&str]| {
            let is_root = rustix::process::geteuid().is_root();
            let mut command = Command::new(if is_root { "apt-get" } else { "sudo" });
            command.args((!is_root).then_some("apt-get")).args(words);
            command.env("DEBIAN_FRONTEND", "noninteractive");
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
