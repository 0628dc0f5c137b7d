//! `gfxforge doctor`.

use std::path::PathBuf;

use anyhow::Result;
use gfxforge_build::{Planner, Toolchain};
use serde::Serialize;

use crate::cells::Workshop;
use crate::global::Global;
use crate::output::{self, Status};

const NAMES_TO_A_LINE: usize = 10;

/// Lists the toolchains found, best first, and the targets that each can build
#[derive(clap::Args)]
pub(crate) struct Args {}

#[derive(Serialize)]
struct Examination {
    format: u32,
    toolchains: Vec<Tool>,
    tools: Vec<Tool>,
    gpus: Vec<String>,
    store: PathBuf,
}

#[derive(Default, Serialize)]
struct Tool {
    name: String,
    version: String,
    path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    targets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    without_device_libraries: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl From<&Toolchain> for Tool {
    fn from(toolchain: &Toolchain) -> Self {
        Self {
            name: toolchain.name.clone(),
            version: toolchain.version.clone(),
            path: toolchain.compiler.display().to_string(),
            targets: toolchain.targets(),
            without_device_libraries: toolchain.without_device_libraries(),
            root: Some(toolchain.root().display().to_string()),
            problem: toolchain
                .lacks()
                .map(|part| format!("it builds no device code, as it lacks {part}")),
        }
    }
}

pub(crate) fn run(_args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let workshop = Workshop::open(global)?;
    let memo = workshop.store.memo();
    let planner = Planner::new(&workshop.store, &memo, &workshop.repository.site, true);
    let toolchains = planner.toolchains().into_iter().map(|(path, probed)| match probed {
        Ok(toolchain) => Tool::from(&*toolchain),
        Err(problem) => Tool {
            name: "broken".into(),
            path: path.display().to_string(),
            problem: Some(problem),
            ..Tool::default()
        },
    });
    let tools = planner.tools().into_iter().map(|(name, found)| match found {
        Ok((path, version)) => {
            Tool { name: name.into(), version, path: path.display().to_string(), ..Tool::default() }
        }
        Err(problem) => {
            Tool { name: name.into(), problem: Some(problem.to_string()), ..Tool::default() }
        }
    });
    let examination = Examination {
        format: 1,
        toolchains: toolchains.collect(),
        tools: tools.collect(),
        gpus: gfxforge_build::amd_gpus().iter().map(ToString::to_string).collect(),
        store: workshop.store.root().to_owned(),
    };
    if is_json {
        output::print_json(&examination)?;
    } else {
        output::print(&text(&examination))?;
    }
    Ok(Status::Whole)
}

fn text(examination: &Examination) -> String {
    let entry = |tool: &Tool| {
        let bare = &tool.without_device_libraries;
        let whole: Vec<String> =
            tool.targets.iter().filter(|t| !bare.contains(t)).cloned().collect();
        let lines = |names: &[String]| -> Vec<String> {
            names.chunks(NAMES_TO_A_LINE).map(|names| names.join(" ")).collect()
        };
        let heading = (!bare.is_empty()).then(|| "and without device libraries:".to_owned());
        let targets = lines(&whole).into_iter().chain(heading).chain(lines(bare));
        let details =
            targets.chain(tool.problem.iter().flat_map(|text| text.lines().map(str::to_owned)));
        let details: String = details.map(|line| format!("      {line}\n")).collect();
        let version = tool.version.trim_start_matches(char::is_alphabetic).trim_start();
        format!("  {}\n{details}", format!("{} {version}  {}", tool.name, tool.path).trim_end())
    };
    let or_none = |text: String, none: &str| if text.is_empty() { none.to_owned() } else { text };
    format!(
        "Toolchains, best first\n{}Build tools\n{}AMD GPUs  {}\nStore     {}\n",
        or_none(
            examination.toolchains.iter().map(entry).collect(),
            "  none; `build --install-deps` installs one\n"
        ),
        examination.tools.iter().map(entry).collect::<String>(),
        or_none(examination.gpus.join(" "), "none"),
        examination.store.display()
    )
}
