//! `gfxforge audit`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use gfxforge_collection::{Collection, Member, Request};
use gfxforge_report::{Cell, CellVerdict, Cells, Package, PackageStatus};
use gfxforge_target::Target;
use gfxforge_verify::policy::{Policy, Scope};
use gfxforge_verify::{Code, Error, Examiner, Finding, Options, Severity};

use crate::global::Global;
use crate::output::{self, Status};
use crate::patience::with_details;
use crate::policy::PolicyArgs;
use crate::reports::Reports;
use crate::targets::{TargetArgs, Targets};

/// Checks each member of a collection with its own dependencies, ending in a grid
///
/// A member is a root of a Spack environment, install tree or build cache, or one of a folder of
/// packages. Needs no Spack or package manager, and loads nothing.
/// Exits 0 if all are complete, 1 if one is not, and else 2 if one could not be checked.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A Spack environment, lock file, install tree or build cache; or packages (.deb, .rpm,
    /// .conda, .whl) and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The install tree of a Spack environment, or the Spack that holds it; repeat it for upstream
    /// trees [default: $SPACK_ROOT]
    #[arg(long, value_name = "DIR")]
    spack_root: Vec<PathBuf>,
    #[command(flatten)]
    targets: TargetArgs,
    /// Imports that the program which loads a plug-in supplies
    #[arg(long, value_name = "GLOB")]
    allow_undefined: Vec<String>,
    /// Libraries that the user's machine is to supply: rocm, cuda or a glob; may repeat or hold a list
    #[arg(long, value_name = "rocm|cuda|GLOB", value_delimiter = ',')]
    assume: Vec<String>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Looks for libraries here, after a member's dependencies and before the system
    #[arg(long, value_name = "DIR")]
    search: Vec<PathBuf>,
    /// A folder that stands in for the system's /
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

pub(crate) fn run(args: &Args, global: &Global) -> Result<Status> {
    args.reports.guard(|| {
        let Targets::Named(targets) = args.targets.parse()? else {
            bail!("--target: `auto` is for builds; name a GPU, or leave it out");
        };
        let own_spack = std::env::var_os("SPACK_ROOT").filter(|path| !path.is_empty());
        let request = Request {
            paths: args.paths.clone(),
            spack_roots: args.spack_root.clone(),
            own_spack: own_spack.map(PathBuf::from),
            targets,
        };
        let options = Options {
            search: args.search.clone(),
            root: args.root.clone(),
            exclude: args.exclude.clone(),
            allow_undefined: args.allow_undefined.clone(),
            assume: args.assume.clone(),
            ..Options::default()
        };
        let latest = Mutex::new("reading the collection".to_owned());
        let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = |line: &str| {
            let line = gfxforge_verify::names::printable(line);
            if std::io::stderr().is_terminal() {
                output::note(&line);
            }
            *latest() = line.into_owned();
        };
        let cells = with_details(&|| latest().clone(), &|| None, || {
            let policy = args.policy.load()?;
            judge(&Collection::open(&request, &progress)?, &options, &policy, &progress)
        })?;
        let has_no_code = |cell: &Cell| cell.as_expected() && cell.checked.code_objects == 0;
        if request.targets.iter().any(|&target| target != Target::Cpu) && cells.cells.iter().all(has_no_code) {
            bail!("--target: no member has or loads device code; were they built with the GPU backend off?");
        }
        args.reports.emit(&cells, global)?;
        Ok(cells.outcome().into())
    })
}

fn judge(
    collection: &Collection,
    options: &Options,
    policy: &Policy,
    progress: &dyn Fn(&str),
) -> Result<Cells> {
    let (examiner, members) = (Examiner::default(), &collection.members);
    let mut cells: Vec<Cell> = members.iter().map(cell_of).collect();
    let (mut places, mut examinations) = (Vec::new(), Vec::new());
    let is_of_an_option =
        |path: &PathBuf| options.root.iter().chain(&options.search).any(|given| given == path);
    for (at, member) in members.iter().enumerate() {
        progress(&format!("({}/{}) checking {}", at + 1, members.len(), member.name));
        let cause = match member.examine(&examiner, options) {
            Ok(Ok(examination)) => {
                places.push(at);
                examinations.push(examination);
                continue;
            }
            Ok(Err(Error::Read { path, cause })) if !is_of_an_option(&path) => {
                format!("cannot read {}: {cause}", path.display())
            }
            Ok(Err(error)) => return Err(error.into()),
            Err(cause) => cause.to_owned(),
        };
        cells[at].findings.push(Finding::new(Code::NotChecked, &cause));
        cells[at].error = Some(cause);
    }
    let scope = if places.len() == cells.len() { Scope::Whole } else { Scope::Part };
    for (at, report) in places.into_iter().zip(policy.judge_together(examinations, scope)) {
        cells[at].record(report);
    }
    let sound: Vec<&Member> = (members.iter().zip(&cells))
        .filter_map(|(member, cell)| (cell.verdict == CellVerdict::Complete).then_some(member))
        .collect();
    for (member, cell) in members.iter().zip(&mut cells) {
        if cell.verdict == CellVerdict::Incomplete {
            let mut errors = cell.findings.iter().filter(|f| f.severity == Severity::Error);
            let lacks_gpu = errors.clone().any(|finding| finding.target.is_some());
            cell.advice.extend(errors.find_map(|finding| {
                let is_of_linking =
                    matches!(finding.code, Code::MissingLibrary | Code::UnresolvedSymbol);
                member.where_to_find(finding.library.as_ref().filter(|_| is_of_linking)?)
            }));
            cell.advice.extend(member.difference_from(&sound, lacks_gpu));
        }
    }
    let mut cells = Cells::new(cells);
    cells.is_audit = true;
    Ok(cells)
}

fn cell_of(member: &Member) -> Cell {
    let package = |part: &gfxforge_collection::Part| Package {
        name: part.name.clone(),
        version: part.version.clone(),
        hash: part.hash.clone(),
        prefix: part.place.clone(),
        status: PackageStatus::External,
        ..Package::default()
    };
    Cell {
        name: member.name.clone(),
        spec: member.spec.clone(),
        hash: member.hash.clone(),
        row: member.row.clone(),
        column: member.column.clone(),
        packages: member.parts.iter().map(package).collect(),
        ..Cell::default()
    }
}
