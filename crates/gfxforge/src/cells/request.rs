//! The part of a command line that says what to build.

use anyhow::{Context, Result, bail};
use gfxforge_concretize::Concretizer;
use gfxforge_recipe::{AMDGPU_TARGET, Request};
use gfxforge_target::Target;

use crate::global::Global;
use crate::targets::{TargetArgs, Targets};

const AUTO: &str = "backend=rocm amdgpu_target:=auto";

/// One cell.
#[derive(clap::Args)]
pub(crate) struct RequestArgs {
    /// What to build, as in `forgesolver ^forgeblas~tensile` [default: the recipes' default roots]
    #[arg(value_name = "SPEC")]
    pub specs: Vec<String>,
    /// Leaves out the kernel library: `~tensile` on every package that has the variant
    #[arg(long)]
    no_tensile: bool,
    #[command(flatten)]
    targets: TargetArgs,
}

impl RequestArgs {
    pub(crate) fn request(&self, global: &Global) -> Result<Request> {
        let mut request = Request::from_arguments(&self.specs)?;
        if self.no_tensile {
            request.set_everywhere("~tensile")?;
        }
        match self.targets.parse()? {
            Targets::Auto => request.set_everywhere(AUTO)?,
            Targets::All => request.set_everywhere(&settings(&listed(&request, global)?)?)?,
            Targets::Named(targets) if targets.is_empty() => {}
            Targets::Named(targets) => request.set_everywhere(&settings(&targets)?)?,
        }
        Ok(request)
    }
}

/// What `auto` would mean for a request on a machine with no GPU.
fn listed(request: &Request, global: &Global) -> Result<Vec<Target>> {
    let (repository, mut request) = (global.repository()?, request.clone());
    request.set_everywhere(AUTO)?;
    let meaning = "--target: `all` means the GPUs in a recipe's `auto` list";
    let graph = Concretizer::new(&repository, &[]).concretize(&request).context(meaning)?;
    let roots = graph.roots.iter().map(|&root| &graph.nodes[root]);
    let mut lists = roots.chain(&graph.nodes).map(|node| node.values(AMDGPU_TARGET));
    Ok(gfxforge_target::parse_list(lists.find(|list| !list.is_empty()).context(meaning)?)?)
}

/// The variants that `--target` stands for.
fn settings(targets: &[Target]) -> Result<String> {
    let first = targets[0];
    if let Some(other) = targets.iter().find(|other| other.backend() != first.backend()) {
        bail!(
            "--target: {first} and {other} need different backends, and one build has one; use `matrix` for both"
        );
    }
    let value = |target: &Target| match target {
        Target::Cuda(architecture) => architecture.value(),
        _ => target.to_string(),
    };
    let values = targets.iter().map(value).collect::<Vec<_>>().join(",");
    Ok(match first {
        Target::Amd(_) => format!("backend=rocm amdgpu_target:={values}"),
        Target::Cuda(_) => format!("backend=cuda cuda_arch:={values}"),
        Target::Cpu => "backend=cpu".to_owned(),
    })
}
