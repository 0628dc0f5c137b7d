//! The command line.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use clap::{Args, Parser};

use crate::files::write_file;
use crate::probe::Probe;
use crate::problem::{Kind, Size, Transposes, Type};
use crate::report::Rivals;
use crate::target::Target;
use crate::{candidates, check, library, model, plot, report, survey, tune};

/// Writes and tunes the kernel library of forgeblas
#[derive(Parser)]
#[command(name = "forgeblas-generator", version, args_override_self = true)]
#[command(after_help = "Exit status: 0 done, 1 a check failed, 2 bad usage or could not run.")]
enum Command {
    /// Writes the sources and index files that native/CMakeLists.txt builds
    Generate(Generate),
    /// Prints the untuned logic of a target
    Model {
        #[arg(long)]
        target: Target,
    },
    /// Prints every kernel that the model, the tuner or a plan may choose, as a logic file
    Candidates {
        #[arg(long)]
        target: Target,
    },
    /// Runs every solution of a kernel library on awkward problems
    Check(Check),
    /// Times candidates on the GPU present, and writes its logic file
    Tune(Tune),
    /// Times forgeblas with and without the kernel library, beside cuBLAS
    Report(Report),
    /// Does the same on random shapes of the kinds that users bring
    Survey(Survey),
}

#[derive(Args)]
struct Generate {
    /// gfx90a, gfx942:xnack-, sm_90, cpu, ...; may repeat or hold a list
    #[arg(long, required = true)]
    target: Vec<String>,
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// Holds PROCESSOR.logic files; the model serves the other targets
    #[arg(long, value_name = "DIR")]
    logic: Option<PathBuf>,
    /// With the target cpu: runs this GPU's solutions, lane by lane
    #[arg(long, value_name = "TARGET")]
    emulate: Option<Target>,
    /// Splits each type's code object, to compile on more cores
    #[arg(long, value_name = "N")]
    kernels_per_file: Option<NonZeroUsize>,
}

#[derive(Args)]
struct Check {
    /// forgeblas-probe, built from probe/
    #[arg(long, value_name = "PROGRAM")]
    probe: PathBuf,
    /// The kernel library [default: the one that forgeblas finds]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
    /// f32, f64, f16, bf16, i8, c32, c64 [default: all]
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<List<Type>>,
}

#[derive(Args)]
struct Tune {
    /// forgeblas-probe, built from probe/
    #[arg(long, value_name = "PROGRAM")]
    probe: PathBuf,
    /// This crate's native/ folder
    #[arg(long, value_name = "DIR")]
    project: PathBuf,
    /// For the build and the journal; give it again to resume
    #[arg(long, value_name = "DIR")]
    work: PathBuf,
    /// The logic file; its rows for other types and sizes are kept
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// f32, f64, f16, bf16, i8, c32, c64 [default: all]
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<List<Type>>,
    /// NN, NT, TN, TT [default: all]
    #[arg(long, value_name = "XX")]
    transposes: Vec<List<Transposes>>,
    /// The products to time [default: sizes of all shapes]
    #[arg(long = "size", value_name = "MxNxK[xB]")]
    sizes: Vec<List<Size>>,
    /// Random sizes to fit the cost model to [default: 120, or with --size none]
    #[arg(long, value_name = "N")]
    draws: Option<u16>,
    /// Tries the kernels of this logic file, not the usual ones
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
    /// For each measurement
    #[arg(long, value_name = "N", default_value = "2", value_parser = duration)]
    milliseconds: f64,
    /// To keep for each type and transposes
    #[arg(long, value_name = "N", default_value = "6")]
    most_kernels: usize,
    /// Passed on to CMake
    #[arg(value_name = "ARGUMENT")]
    cmake: Vec<OsString>,
}

#[derive(Args)]
struct Comparison {
    /// forgeblas-probe, built from probe/
    #[arg(long, value_name = "PROGRAM")]
    probe: PathBuf,
    /// For scratch files
    #[arg(long, value_name = "DIR")]
    work: PathBuf,
    /// The kernel library [default: the one that forgeblas finds]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
    /// For each measurement
    #[arg(long, value_name = "N", default_value = "20", value_parser = duration)]
    milliseconds: f64,
    /// Also writes an SVG chart
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Comparison {
    fn start(&self) -> Result<Rivals> {
        Rivals::start(&self.probe, self.library.as_deref(), &self.work, self.milliseconds)
    }

    fn finish(&self, table: String, chart: String) -> Result<bool> {
        print(table)?;
        self.plot.as_ref().map_or(Ok(()), |path| write_file(path, chart)).map(|()| true)
    }
}

#[derive(Args)]
struct Report {
    #[command(flatten)]
    comparison: Comparison,
    /// f32, f64, f16, bf16, i8, c32, c64 [default: f32, f64, f16]
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<List<Type>>,
    /// The products to time; the first is run with all four transposes
    #[arg(long = "size", value_name = "MxNxK[xB]")]
    sizes: Vec<List<Size>>,
}

#[derive(Args)]
struct Survey {
    #[command(flatten)]
    comparison: Comparison,
    /// Decides the shapes
    #[arg(long, value_name = "N")]
    seed: u64,
    /// The shapes of each kind
    #[arg(long, value_name = "N", default_value = "30")]
    count: NonZeroUsize,
}

/// One argument that holds several values, between commas, semicolons or spaces.
#[derive(Clone)]
struct List<T>(Vec<T>);

impl<T: FromStr<Err = Error>> FromStr for List<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let items = text.split([',', ';', ' ']).filter(|item| !item.is_empty());
        items.map(str::parse).collect::<Result<_>>().map(Self)
    }
}

fn given_or<T: Clone>(lists: Vec<List<T>>, default: &[T]) -> Vec<T> {
    let given: Vec<T> = lists.into_iter().flat_map(|list| list.0).collect();
    if given.is_empty() { default.to_vec() } else { given }
}

fn duration(text: &str) -> Result<f64> {
    let milliseconds: f64 = text.parse()?;
    ensure!(milliseconds > 0.0 && milliseconds.is_finite(), "it must be above 0");
    Ok(milliseconds)
}

fn print(text: impl AsRef<str>) -> Result<bool> {
    std::io::stdout().write_all(text.as_ref().as_bytes()).context("cannot write the output")?;
    Ok(true)
}

/// Runs the command, and says whether all that it checked was right.
pub(crate) fn run() -> Result<bool> {
    match Command::parse() {
        Command::Generate(args) => generate(args),
        Command::Model { target } => print(model::logic(&target).to_string()),
        Command::Candidates { target } => print(candidates::listing(&target).to_string()),
        Command::Check(args) => check(args),
        Command::Tune(args) => tune(args),
        Command::Report(args) => report(args),
        Command::Survey(args) => survey(args),
    }
}

fn generate(args: Generate) -> Result<bool> {
    if let Some(folder) = &args.logic {
        ensure!(folder.is_dir(), "--logic: {} is not a folder", folder.display());
    }
    let targets = gfxforge_target::parse_list(&args.target).context("--target")?;
    let options = library::Options {
        targets: targets.into_iter().map(Target::from).collect(),
        output: args.output,
        logic: args.logic,
        emulate: args.emulate,
        kernels_per_file: args.kernels_per_file.map_or(usize::MAX, NonZeroUsize::get),
    };
    library::generate(&options).map(|()| true)
}

fn check(args: Check) -> Result<bool> {
    let mut probe = Probe::start(&args.probe, args.library.as_deref())?;
    let (text, passed) = check::check(&mut probe, &given_or(args.types, &Type::ALL))?;
    print(text).map(|_| passed)
}

fn tune(args: Tune) -> Result<bool> {
    let types = given_or(args.types, &Type::ALL);
    let transposes = given_or(args.transposes, &Transposes::ALL);
    let is_wanted =
        |kind: &Kind| types.contains(&kind.input) && transposes.contains(&kind.transposes);
    tune::tune(&tune::Options {
        probe: args.probe,
        project: args.project,
        work: args.work,
        output: args.output,
        kinds: Kind::all().filter(is_wanted).collect(),
        draws: args.draws.unwrap_or(if args.sizes.is_empty() { 120 } else { 0 }).into(),
        sizes: given_or(args.sizes, &tune::SIZES),
        candidates: args.candidates,
        milliseconds: args.milliseconds,
        most_kernels: args.most_kernels,
        cmake: args.cmake,
    })
}

fn report(args: Report) -> Result<bool> {
    let mut rivals = args.comparison.start()?;
    let types = given_or(args.types, &[Type::F32, Type::F64, Type::F16]);
    let rates = report::measure(&mut rivals, &types, &given_or(args.sizes, &report::SIZES))?;
    let device = rivals.device();
    args.comparison.finish(report::table(device, &rates), plot::bars(device, &rates))
}

fn survey(args: Survey) -> Result<bool> {
    let mut rivals = args.comparison.start()?;
    let samples = survey::measure(&mut rivals, args.seed, args.count.get())?;
    let device = rivals.device();
    args.comparison.finish(survey::table(device, args.seed, &samples), plot::dots(device, &samples))
}
