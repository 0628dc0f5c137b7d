//! The part of a command line that says what to build.

use anyhow::{Result, bail};
use gfxforge_recipe::{AUTO, Request};
use gfxforge_target::Target;

/// One cell.
#[derive(clap::Args)]
pub(crate) struct RequestArgs {
    /// What to build, as in `forgesolver ^forgeblas~tensile` [default: the recipes' default roots]
    #[arg(value_name = "SPEC")]
    pub specs: Vec<String>,
    /// Leaves out the kernel library: `~tensile` on every package that has the variant
    #[arg(long)]
    no_tensile: bool,
    /// The GPUs to build for, such as gfx90a or sm_90, or cpu, or auto; may repeat or hold a list
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
}

impl RequestArgs {
    pub(crate) fn request(&self) -> Result<Request> {
        let mut request = Request::from_arguments(&self.specs)?;
        if self.no_tensile {
            request.set_everywhere("~tensile")?;
        }
        if matches!(&self.targets[..], [only] if only.eq_ignore_ascii_case(AUTO)) {
            request.set_everywhere("backend=rocm amdgpu_target:=auto")?;
        } else if !self.targets.is_empty() {
            let targets = gfxforge_target::parse_list(&self.targets);
            request.set_everywhere(&settings(
                &targets.map_err(|error| anyhow::anyhow!("--target: {error}"))?,
            )?)?;
        }
        Ok(request)
    }
}

/// The variants that `--target` stands for.
fn settings(targets: &[Target]) -> Result<String> {
    let Some(first) = targets.first() else { bail!("--target is empty; name one, such as gfx90a") };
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
