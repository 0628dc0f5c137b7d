//! What sets one library's Tensile files apart from another's.

/// How a library finds and names its Tensile files.
pub(super) struct Convention {
    /// The name of its folder, as in `lib/rocblas/library`.
    pub(super) project: &'static str,
    /// The variable that overrides the folder. The library is known by this string.
    pub(super) variable: &'static str,
    /// A string that only a build without Tensile has, where that too reads the variable.
    pub(super) sign_of_no_tensile: Option<&'static str>,
    /// The folders that it tries in turn, from its own. `*` is a version, as Debian adds.
    pub(super) places: &'static [&'static str],
    /// Whether it tries `GFX-xnack+/`, `GFX-xnack-/` and `GFX-strict/` before `GFX/`.
    pub(super) enters_mode_folders: bool,
    /// The files that it loads beside the indexes.
    pub(super) extras: &'static [Extra],
}

/// A file that no index leads to. Older releases have one for all GPUs, and newer ones one for each.
pub(super) struct Extra {
    pub(super) role: Role,
    pub(super) shared_name: &'static str,
    /// What comes before and after the processor.
    pub(super) own_name: [&'static str; 2],
    /// The string by which a library shows that it asks for that.
    pub(super) sign_of_own_name: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It lists the shards of a lazy layout.
    Mapping,
    /// It names kernels and their files.
    Operations,
    /// It is code.
    Code,
}

/// TensileLite, which is hipBLASLt's own fork of Tensile, writes this.
pub(super) const SHARD_MAPPING: Extra = Extra {
    role: Role::Mapping,
    shared_name: "TensileLiteLibrary_lazy_Mapping.dat",
    own_name: ["TensileLiteLibrary_lazy_", "_Mapping.dat"],
    sign_of_own_name: "_Mapping.dat",
};

impl Extra {
    pub(super) fn name_for(&self, processor: &str) -> String {
        self.own_name.join(processor)
    }

    /// Whether a file has one of its names.
    pub(super) fn is_called(&self, name: &str) -> bool {
        name.starts_with(self.shared_name) || name.starts_with(self.own_name[0])
    }
}
