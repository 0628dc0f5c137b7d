//! A fat binary or a module, and what the runtime makes of it on one GPU.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_inspect::device::{Contents, Query};
use gfxforge_target::Target;
use gfxforge_verify::{Code, Finding, loading};

use crate::gpu::Gpu;
use crate::protocol::HipError;
use crate::source::Source;

pub(crate) struct DeviceCode {
    /// The file that it is in.
    pub(crate) name: String,
    pub(crate) gpu: Gpu,
    pub(crate) is_module: bool,
    hip_major: Option<u32>,
    state: State,
}

enum State {
    /// The runtime reads a fat binary only when something in it is used.
    Unread(Source),
    Loaded(Loaded),
    Refused(Vec<Finding>),
    Unloaded,
}

pub(crate) struct Loaded {
    pub(crate) contents: Contents,
    /// The kernels that do nothing on this GPU, and work on another.
    pub(crate) hollow: BTreeSet<String>,
    /// The handles that were given out for its kernels and variables.
    pub(crate) handles: BTreeMap<String, u64>,
}

impl DeviceCode {
    pub(crate) fn new(
        name: String,
        source: Source,
        is_module: bool,
        gpu: Gpu,
        hip_major: Option<u32>,
    ) -> Self {
        Self { name, gpu, is_module, hip_major, state: State::Unread(source) }
    }

    /// Its code for the GPU, or why the runtime refuses it. No reason means that it was unloaded.
    pub(crate) fn load(&mut self) -> Result<&mut Loaded, Vec<Finding>> {
        if let State::Unread(source) = &self.state {
            self.state = self.read(source).map_or_else(State::Refused, State::Loaded);
        }
        match &mut self.state {
            State::Loaded(loaded) => Ok(loaded),
            State::Refused(findings) => Err(findings.clone()),
            State::Unread(_) | State::Unloaded => Err(Vec::new()),
        }
    }

    fn read(&self, source: &Source) -> Result<Loaded, Vec<Finding>> {
        let target = self.gpu.target;
        let bundle = source.read(&Query::contents_for(target.processor));
        let object = loading::load(&bundle, &self.name, target, self.hip_major)?;
        let contents = *object.contents.clone().unwrap_or_default();
        let mut hollow = BTreeSet::new();
        if !contents.hollow.is_empty() {
            let names: Vec<_> = contents.hollow.iter().map(String::as_bytes).collect();
            let forgotten = loading::forgotten(&source.read(&Query::new(&names, false)), target);
            hollow.extend(forgotten.into_iter().map(|at| contents.hollow[at as usize].clone()));
        }
        Ok(Loaded { contents, hollow, handles: BTreeMap::new() })
    }

    pub(crate) fn unload(&mut self) {
        self.state = State::Unloaded;
    }

    pub(crate) fn is_unloaded(&self) -> bool {
        matches!(self.state, State::Unloaded)
    }

    /// Why the runtime would refuse a fat binary that nothing has used.
    pub(crate) fn faults_if_unused(&self) -> Vec<Finding> {
        match &self.state {
            State::Unread(source) if !source.is_stale() => {
                let bundle = source.read(&Query::default());
                let loaded = loading::load(&bundle, &self.name, self.gpu.target, self.hip_major);
                loaded.err().unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn finding(&self, code: Code, message: String) -> Finding {
        Finding::new(code, message).file(&self.name).target(Target::Amd(self.gpu.target))
    }
}

/// What a call returns for code that was refused for these reasons.
pub(crate) fn error_for(refusal: &[Finding]) -> HipError {
    match refusal.first().map(|finding| finding.code) {
        None => HipError::InvalidHandle,
        Some(Code::MissingTarget) => HipError::NoBinaryForGpu,
        Some(Code::NotChecked) => HipError::NotSupported,
        Some(_) => HipError::InvalidImage,
    }
}
