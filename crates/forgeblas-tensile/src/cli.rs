//! The command line.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lexopt::{Arg, Parser, ValueExt};

use crate::files::write_file;
use crate::probe::Probe;
use crate::problem::{Kind, Transposes, Type};
use crate::target::Target;
use crate::{candidates, check, library, model, plot, report, tune};

const HELP: &str = include_str!("help.txt");

/// The options of a command. Each has a value, and may be repeated.
struct Options {
    values: BTreeMap<String, Vec<OsString>>,
    /// What follows `--`.
    rest: Vec<OsString>,
}

impl Options {
    fn all<T: FromStr<Err: ToString>>(&mut self, name: &str) -> Result<Vec<T>> {
        let mut parsed = Vec::new();
        for value in self.values.remove(name).unwrap_or_default() {
            for item in value.string()?.split([',', ';', ' ']).filter(|item| !item.is_empty()) {
                parsed.push(
                    item.parse()
                        .map_err(|error: T::Err| anyhow!("--{name}: {}", error.to_string()))?,
                );
            }
        }
        Ok(parsed)
    }

    fn optional<T: FromStr<Err: ToString>>(&mut self, name: &str) -> Result<Option<T>> {
        let mut all = self.all(name)?;
        ensure!(all.len() <= 1, "--{name} takes one value");
        Ok(all.pop())
    }

    /// The values given, or else `default`.
    fn all_or<T: FromStr<Err: ToString> + Clone>(
        &mut self,
        name: &str,
        default: &[T],
    ) -> Result<Vec<T>> {
        let given = self.all(name)?;
        Ok(if given.is_empty() { default.to_vec() } else { given })
    }

    fn milliseconds(&mut self, default: f64) -> Result<f64> {
        let milliseconds = self.optional("milliseconds")?.unwrap_or(default);
        ensure!(milliseconds > 0.0 && milliseconds.is_finite(), "--milliseconds must be above 0");
        Ok(milliseconds)
    }

    fn optional_path(&mut self, name: &str) -> Option<PathBuf> {
        self.values.remove(name)?.pop().map(PathBuf::from)
    }

    fn path(&mut self, name: &str) -> Result<PathBuf> {
        self.optional_path(name).with_context(|| format!("--{name} is required"))
    }

    fn finish(self) -> Result<()> {
        if let Some(name) = self.values.keys().next() {
            bail!("this command has no option --{name}: see --help");
        }
        match self.rest.first() {
            Some(value) => bail!("unexpected argument {}: see --help", value.display()),
            None => Ok(()),
        }
    }
}

fn print(text: impl AsRef<str>) -> Result<bool> {
    std::io::stdout().write_all(text.as_ref().as_bytes()).context("cannot write the output")?;
    Ok(true)
}

/// Runs the command, and says whether all that it checked was right.
pub(crate) fn run() -> Result<bool> {
    let mut parser = Parser::from_env();
    let mut command = None;
    let mut options = Options { values: BTreeMap::new(), rest: Vec::new() };
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("help") | Arg::Short('h') => return print(HELP),
            Arg::Long("version") => {
                return print(concat!("forgeblas-generator ", env!("CARGO_PKG_VERSION"), "\n"));
            }
            Arg::Long(name) => {
                options.values.entry(name.to_owned()).or_default().push(parser.value()?)
            }
            Arg::Value(value) if command.is_none() => command = Some(value.string()?),
            Arg::Value(value) => options.rest.push(value),
            Arg::Short(_) => return Err(argument.unexpected().into()),
        }
    }
    match command.as_deref() {
        Some("generate") => generate(options),
        Some("check") => check(options),
        Some("tune") => tune(options),
        Some("report") => report(options),
        Some("model") => print(model::logic(&only_target(options)?).to_string()),
        Some("candidates") => print(candidates::listing(&only_target(options)?).to_string()),
        Some(other) => bail!("there is no command `{other}`: see --help"),
        None => bail!("a command is required: see --help"),
    }
}

fn only_target(mut options: Options) -> Result<Target> {
    let target = options.optional("target")?.context("--target is required")?;
    options.finish().map(|()| target)
}

fn generate(mut options: Options) -> Result<bool> {
    let request = library::Options {
        targets: options.all("target")?,
        output: options.path("output")?,
        logic: options.optional_path("logic"),
        emulate: options.optional("emulate")?,
        kernels_per_file: options.optional("kernels-per-file")?.unwrap_or(usize::MAX),
    };
    options.finish()?;
    ensure!(!request.targets.is_empty(), "--target is required");
    ensure!(request.kernels_per_file > 0, "--kernels-per-file must be at least 1");
    if let Some(folder) = &request.logic {
        ensure!(folder.is_dir(), "--logic: {} is not a folder", folder.display());
    }
    library::generate(&request).map(|()| true)
}

fn check(mut options: Options) -> Result<bool> {
    let (program, library) = (options.path("probe")?, options.optional_path("library"));
    let types = options.all_or("type", &Type::ALL)?;
    options.finish()?;
    let (text, passed) = check::check(&mut Probe::start(&program, library.as_deref())?, &types)?;
    print(text).map(|_| passed)
}

fn tune(mut options: Options) -> Result<bool> {
    let types = options.all_or("type", &Type::ALL)?;
    let transposes = options.all_or("transposes", &Transposes::ALL)?;
    let is_wanted =
        |kind: &Kind| types.contains(&kind.input) && transposes.contains(&kind.transposes);
    let request = tune::Options {
        probe: options.path("probe")?,
        project: options.path("project")?,
        work: options.path("work")?,
        output: options.path("output")?,
        kinds: Kind::all().filter(is_wanted).collect(),
        sizes: options.all_or("size", &tune::SIZES)?,
        candidates: options.optional_path("candidates"),
        milliseconds: options.milliseconds(2.0)?,
        most_kernels: options.optional("most-kernels")?.unwrap_or(6),
        cmake: std::mem::take(&mut options.rest),
    };
    options.finish()?;
    tune::tune(&request)
}

fn report(mut options: Options) -> Result<bool> {
    let (library, plot) = (options.optional_path("library"), options.optional_path("plot"));
    let request = report::Options {
        program: &options.path("probe")?,
        work: &options.path("work")?,
        types: &options.all_or("type", &[Type::F32, Type::F64, Type::F16])?,
        sizes: &options.all_or("size", &report::SIZES)?,
        milliseconds: options.milliseconds(20.0)?,
    };
    options.finish()?;
    let mut probe = Probe::start(request.program, library.as_deref())?;
    let rates = report::measure(&mut probe, &request)?;
    print(report::table(&probe.device, &rates))?;
    plot.map_or(Ok(()), |path| write_file(&path, plot::svg(&probe.device, &rates))).map(|()| true)
}
