//! Keeps device code in the formats that the HIP runtime which it links can load.
//!
//! Clang's defaults follow the newest ROCm, and a distribution may pair it with a much older one.

use std::path::Path;

use gfxforge_target::{HipRelease, Target};
use serde::{Deserialize, Serialize};

/// Clang's driver applies these edits to its own command line, whatever flags a project passes on.
const EDITS: &str = "CCC_OVERRIDE_OPTIONS";
/// Code for a family of GPUs has no older form.
const GENERIC_CODE_OBJECT: u8 = 6;

/// The major version of a Clang, and the release of the HIP runtime that it links.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pairing {
    clang: u32,
    runtime: (u32, u32),
}

impl Pairing {
    /// `None` if the name of the runtime's real file has no version.
    pub(super) fn of(clang: u32, runtime: &Path) -> Option<Self> {
        let (_, version) = runtime.file_name()?.to_str()?.split_once(".so.")?;
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        Some(Self { clang, runtime: (numbers.next()??, numbers.next().flatten().unwrap_or(0)) })
    }

    fn runtime(self) -> HipRelease {
        HipRelease::new(self.runtime.0, self.runtime.1)
    }

    /// Why no runtime of this SONAME could load code for `target`, with the way out.
    pub(crate) fn objection(self, target: Target) -> Option<String> {
        let needed = HipRelease::for_code_object(GENERIC_CODE_OBJECT);
        let last = HipRelease::last_with_soname(self.runtime.0)?;
        (is_generic(target) && last < needed).then(|| {
            format!(
                "{target} needs HIP {needed}, and it links libamdhip64.so.{}; name the GPUs \
                 themselves, or declare a toolchain of a newer ROCm",
                last.major
            )
        })
    }

    /// The variables that make Clang's code for `targets` loadable.
    pub(crate) fn variables(self, targets: &[Target]) -> Vec<(&'static str, String)> {
        let runtime = self.runtime();
        let (mut variables, mut edits) = (Vec::new(), Vec::new());
        let made = match self.clang {
            ..18 => 4,
            18..20 => 5,
            20.. => 6,
        };
        let loaded = runtime.newest_code_object().max(4);
        if loaded < made && !targets.iter().copied().any(is_generic) {
            // Each `^` goes to the front, so a project's own choice wins. Plain C++ ignores it.
            edits.push(format!(
                "^--end-no-unused-arguments ^-mcode-object-version={loaded} ^--start-no-unused-arguments"
            ));
        }
        if self.clang >= 18 && runtime < HipRelease::for_compression(2) {
            edits.push("s/^--offload-compress.*$//".to_owned());
        } else if self.clang >= 20 && runtime < HipRelease::for_compression(3) {
            variables.push(("COMPRESSED_BUNDLE_FORMAT_VERSION", "2".to_owned()));
        }
        if !edits.is_empty() {
            // With `#`, it edits in silence.
            variables.push((EDITS, format!("# {}", edits.join(" "))));
        }
        variables
    }
}

fn is_generic(target: Target) -> bool {
    matches!(target, Target::Amd(id) if id.processor.is_generic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairing(clang: u32, version: &str) -> Pairing {
        Pairing::of(clang, Path::new(&format!("/lib/libamdhip64.so.{version}"))).unwrap()
    }

    fn target(name: &str) -> Target {
        Target::Amd(name.parse().unwrap())
    }

    #[test]
    fn code_is_no_newer_than_the_runtime_loads() {
        for (clang, runtime, gpu, wanted) in [
            (15, "5.2.21153", "gfx90a", [false; 4]),
            (22, "5.2.21153", "gfx942", [true, false, true, false]),
            (19, "5.7.1", "gfx942", [false, false, true, false]),
            (22, "6.2.4", "gfx942", [false, true, false, true]),
            (22, "6.2.4", "gfx11-generic", [false, false, false, true]),
            (21, "6.4.1", "gfx942", [false, false, false, true]),
            (22, "7", "gfx942", [false; 4]),
        ] {
            let set = format!("{:?}", pairing(clang, runtime).variables(&[target(gpu)]));
            let signs = ["version=4", "version=5", "--offload-compress", "FORMAT_VERSION"];
            assert_eq!(signs.map(|sign| set.contains(sign)), wanted, "{clang} with {runtime}");
        }
    }

    #[test]
    fn generic_code_needs_a_soname_that_can_load_it() {
        assert!(pairing(22, "5.7.1").objection(target("gfx11-generic")).is_some());
        assert!(pairing(22, "5.7.1").objection(target("gfx1100")).is_none());
        assert!(pairing(22, "6.2.4").objection(target("gfx11-generic")).is_none());
    }
}
