//! Builds a Python package with its own backend, and lets other builds use it from the store.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_store::{At, Memo, relative_path};
use serde_json::json;

use super::build::Build;
use super::driver::{BuildSystem, Staged};
use super::environment::Environment;
use super::job::Job;
use super::plain::{Procedure, Tool, defines};
use super::{conventions, stage};
use crate::error::refuse;
use crate::paths::{find_outside, python_folders};
use crate::process::ask;
use crate::system::program;
use crate::{Phase, Result};

pub(super) const SYSTEM: BuildSystem = BuildSystem {
    tool: Some(("python", |memo| interpreter(memo).map(Tool::surveyed))),
    add_variables,
    driver: |memo, recipe| {
        PROCEDURE.is_for(recipe).then(|| Ok(PROCEDURE.with(vec![interpreter(memo)?]))).transpose()
    },
    ..BuildSystem::BARE
};

static PROCEDURE: Procedure = Procedure {
    name: "python",
    tools: &[],
    prepare: |job, environment| {
        conventions::pass_targets(job, environment);
        Ok(())
    },
    build,
};

/// The folder of a prefix whose `python3` is the one that its modules were installed for.
const INTERPRETER_FOLDER: &str = ".gfxforge/python";

/// Prints the real program behind a shim, its version, and whether setuptools can make a wheel.
const QUESTION: &str = "import sys; from importlib.util import find_spec as has
print(sys.executable, sys.version.split()[0], sep='\\n')
print(bool(has('setuptools') and (has('wheel') or has('setuptools.command.bdist_wheel'))))";

/// The user's `python3`, unless only the system's can build a package.
fn interpreter(memo: &Memo<'_>) -> Result<Tool> {
    let examine = |named: &Path| {
        // A shim's answer depends on more than files, so it is not kept between runs.
        let answer = memo.once(&format!("python behind {}", named.display()), || {
            ask(Command::new(named).args(["-I", "-c", QUESTION])).map_err(|error| error.to_string())
        });
        let answer = answer.map_err(crate::Error::Refused)?;
        let [path, version, can_build] = answer.lines().collect::<Vec<_>>()[..] else {
            refuse!("{} does not answer as Python 3 does", named.display());
        };
        Ok((
            Tool { name: "python3", path: path.into(), version: version.into() },
            can_build == "True",
        ))
    };
    let (own, can_build) = examine(&program("python3")?)?;
    let system =
        find_outside("python3").filter(|_| !can_build).and_then(|path| examine(&path).ok());
    Ok(system.filter(|(_, can_build)| *can_build).map_or(own, |(tool, _)| tool))
}

/// Any build that depends on a Python package runs it with the interpreter that it was built for.
fn add_variables(job: &Job<'_>, environment: &mut Environment) {
    let folders = job.visible.iter().map(|each| each.prefix.join(INTERPRETER_FOLDER));
    conventions::put_first(
        environment,
        "PATH",
        folders.filter(|each| each.is_dir()).take(1).collect(),
    );
    if environment.contains_key("PYTHONPATH") {
        // A prefix is never written again.
        environment.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
    }
}

fn build(build: &Build<'_>, tools: &[Tool]) -> Result<Staged> {
    let (job, project) = (&build.job, &build.layout.project);
    let file = project.join("pyproject.toml");
    let declared: toml::Table = match fs::read_to_string(&file) {
        Ok(text) => match text.parse() {
            Ok(table) => table,
            Err(error) => refuse!("cannot read the source's pyproject.toml: {error}"),
        },
        Err(_) if project.join("setup.py").exists() => toml::Table::new(),
        Err(_) => refuse!(
            "the source has no pyproject.toml or setup.py; check `system` and `subdir` in the recipe"
        ),
    };
    let backend = |key: &str| declared.get("build-system")?.get(key);
    let neighbours: Vec<PathBuf> =
        job.linked.iter().flat_map(|prefix| python_folders(prefix)).collect();
    let from_scripts = |folder: &PathBuf| {
        let is_in_store = folder.starts_with(job.store.root());
        if is_in_store { relative_path(&job.prefix.join("bin"), folder) } else { folder.clone() }
    };
    let settings: serde_json::Map<_, _> =
        defines(build)?.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
    let order = json!({
        "backend": backend("build-backend"),
        "backend_path": backend("backend-path"),
        "settings": settings,
        "wheels": build.folder("wheels").to_string_lossy(),
        "staged": stage::staged_prefix(build).to_string_lossy(),
        "interpreter_folder": INTERPRETER_FOLDER,
        "neighbours": neighbours.iter().map(|each| from_scripts(each).display().to_string()).collect::<Vec<_>>(),
    });
    let script = build.folder("gfxforge_install.py");
    fs::write(&script, include_str!("install.py")).at("write", &script)?;

    (job.enter)(Phase::Compile);
    let mut command = build.command(&tools[0].path);
    // Else setuptools_scm finds no version in a source without its history.
    if !build.environment.contains_key("SETUPTOOLS_SCM_PRETEND_VERSION") {
        command.env("SETUPTOOLS_SCM_PRETEND_VERSION", job.node.version.to_string());
    }
    Ok(stage::install(build, command.arg(script).arg(order.to_string()), false)?.into())
}
