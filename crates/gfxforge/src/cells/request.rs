//! The part of a command line that says what to build.

use anyhow::{Result, bail};
use gfxforge_recipe::Request;
use gfxforge_target::Target;

use crate::targets::{TargetArgs, Targets};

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
    pub(crate) fn request(&self) -> Result<Request> {
        let mut request = Request::from_arguments(&self.specs)?;
        if self.no_tensile {
            request.set_everywhere("~tensile")?;
        }
        match self.targets.parse()? {
            Targets::Auto => request.set_everywhere("backend=rocm amdgpu_target:=auto")?,
            Targets::Named(targets) if targets.is_empty() => {}
            Targets::Named(targets) => request.set_everywhere(&settings(&targets)?)?,
        }
        Ok(request)
    }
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
