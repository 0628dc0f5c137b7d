//! What a user asks to have built: a command line, or one cell of a matrix.

use std::fmt;

use gfxforge_spec::{Clash, ParseError, Spec, Value};

use crate::targets::canonicalise_targets;
use crate::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, Error, Repository, Result};

/// Packages to build, and settings for the whole graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The packages named; none stands for the default roots.
    pub roots: Vec<Spec>,
    /// An anonymous spec. Its variants reach every package that has them and its toolchain every
    /// package; its versions and `%` packages bind each root, and its `^` entries the graph.
    pub everywhere: Spec,
    /// Whether the roots' and their dependencies' test dependencies are wanted.
    pub tests: bool,
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::new(error)
    }
}

impl From<Clash> for Error {
    fn from(clash: Clash) -> Self {
        Self::new(clash)
    }
}

impl Request {
    /// Reads the specs of a command line.
    pub fn from_arguments(arguments: &[String]) -> Result<Self> {
        let mut request = Self::default();
        Spec::parse_arguments(arguments)?.iter().try_for_each(|spec| request.add(spec))?;
        Ok(request)
    }

    /// Adds an anonymous spec such as `~tensile`, to reach every package.
    pub fn set_everywhere(&mut self, settings: &str) -> Result<()> {
        self.add(&settings.parse()?)
    }

    /// Adds a spec: a new root, more about a root, or if it is anonymous, more for every package.
    pub fn add(&mut self, spec: &Spec) -> Result<()> {
        let mut spec = spec.clone();
        canonicalise_targets(&mut spec).map_err(|error| error.in_spec(&spec))?;
        if spec.name.is_none() && spec.hash.is_none() {
            return Ok(self.everywhere.constrain(&spec)?);
        }
        match self.roots.iter_mut().find(|root| root.name.is_some() && root.name == spec.name) {
            Some(root) => root.constrain(&spec)?,
            None => self.roots.push(spec),
        }
        Ok(())
    }

    /// The anonymous spec, then each root.
    pub fn specs(&self) -> impl Iterator<Item = &Spec> {
        std::iter::once(&self.everywhere).chain(&self.roots)
    }

    /// Narrows each node that has a `/hash` to the spec of the build that `lookup` finds for it.
    pub fn expand_hashes<E: From<Clash>>(
        &mut self,
        mut lookup: impl FnMut(&str) -> std::result::Result<Spec, E>,
    ) -> std::result::Result<(), E> {
        let mut expand = |node: &mut Spec| match &node.hash {
            Some(prefix) => Ok(node.constrain(&lookup(prefix)?)?),
            None => Ok(()),
        };
        let mut specs = self.roots.iter_mut().chain([&mut self.everywhere]);
        specs.try_for_each(|spec| spec.try_for_each_node(&mut expand))
    }

    /// The backend that goes with the list of targets given for every package, if there is one.
    ///
    /// It binds only the packages that have that backend, as a stack need not have the variant.
    pub fn implied_backend(&self) -> Option<&'static str> {
        let variants = &self.everywhere.variants;
        let backend = match (variants.contains_key(AMDGPU_TARGET), variants.contains_key(CUDA_ARCH))
        {
            (true, false) => "rocm",
            (false, true) => "cuda",
            _ => return None,
        };
        let stated = variants.get(BACKEND);
        stated.is_none_or(|stated| stated.value == Value::one(backend)).then_some(backend)
    }

    /// This request with its GPU names in canonical form and without its implied backend, once
    /// every name in it is found in `repository`.
    pub fn checked(&self, repository: &Repository) -> Result<Self> {
        let mut request = self.clone();
        if self.implied_backend().is_some() {
            request.everywhere.variants.remove(BACKEND);
        }
        for spec in request.roots.iter_mut().chain([&mut request.everywhere]) {
            canonicalise_targets(spec)
                .and_then(|()| repository.check_spec(spec, None))
                .and_then(|()| repository.check_versions(spec))
                .map_err(|error| error.in_spec(spec))?;
        }
        Ok(request)
    }
}

/// Prints specs that parse back to the same request, which is why the anonymous one is first.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let silent = usize::from(self.everywhere.is_any() && !self.roots.is_empty());
        let specs: Vec<String> = self.specs().skip(silent).map(Spec::to_string).collect();
        f.pad(&specs.join(" "))
    }
}
