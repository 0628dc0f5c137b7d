//! Sends one result to stdout and to any number of report files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use gfxforge_report::{Detail, Render, Verification};
use gfxforge_verify::Verdict;

use crate::global::Global;
use crate::output::{self, Format, Status};

/// Options of the commands that end in a report.
#[derive(clap::Args, Default)]
pub(crate) struct Reports {
    /// Also writes a report to a file, as in `junit=out.xml`; may repeat
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = report_file)]
    files: Vec<(Format, PathBuf)>,
    /// Lists every symbol, file and cell instead of grouping them
    #[arg(short, long)]
    verbose: bool,
}

fn report_file(argument: &str) -> Result<(Format, PathBuf), String> {
    let names: Vec<_> =
        Format::value_variants().iter().filter_map(Format::to_possible_value).collect();
    let names: Vec<_> = names.iter().map(|value| value.get_name()).collect();
    let advice = || format!("write FORMAT=FILE, where FORMAT is one of {}", names.join(", "));
    let (format, file) =
        argument.split_once('=').filter(|(_, f)| !f.is_empty()).ok_or_else(advice)?;
    Ok((Format::from_str(format, true).map_err(|_| advice())?, file.into()))
}

impl Reports {
    /// The report files on a command line that could not be parsed.
    pub(crate) fn named_in(words: impl Iterator<Item = OsString>) -> Self {
        let words = words.map(|word| word.to_string_lossy().into_owned());
        let words: Vec<String> = words.take_while(|word| word != "--").collect();
        let apart = words.windows(2).filter(|pair| pair[0] == "--report").map(|pair| &*pair[1]);
        let joined = words.iter().filter_map(|word| word.strip_prefix("--report="));
        Self { files: apart.chain(joined).flat_map(report_file).collect(), verbose: false }
    }

    /// Runs a command so that an earlier run's report never passes for its own: the old files are
    /// replaced before it starts, as a signal may leave no chance later, and an error goes in them.
    pub(crate) fn guard(&self, command: impl FnOnce() -> Result<Status>) -> Result<Status> {
        self.void("the run has not finished, or was stopped")?;
        command().inspect_err(|error| {
            // Should this fail too, the first error is still the one to tell.
            let _ = self.write_files(&Verification::unfinished(&format!("{error:#}")));
        })
    }

    /// Replaces the files that are there. A pipe or a terminal holds no earlier report.
    pub(crate) fn void(&self, why: &str) -> Result<()> {
        let is_old = |file: &Path| {
            file.is_file()
                && !["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
                    .iter()
                    .any(|top| file.starts_with(top))
        };
        let mut old = self.files.iter().filter(|(_, file)| is_old(file));
        old.try_for_each(|(format, file)| self.write(&Verification::unfinished(why), *format, file))
    }

    /// Writes the report files, then prints the result in the form that `--format` asks for.
    pub(crate) fn emit(&self, result: &impl Render, global: &Global) -> Result<()> {
        self.write_files(result)?;
        output::print(&self.render(result, global.format)?)
    }

    /// One file that cannot be written does not keep the others from it.
    fn write_files(&self, result: &impl Render) -> Result<()> {
        let written = self.files.iter().map(|(format, file)| self.write(result, *format, file));
        written.collect::<Vec<_>>().into_iter().collect()
    }

    fn write(&self, result: &impl Render, format: Format, file: &Path) -> Result<()> {
        let text = anstream::adapter::strip_str(&self.render(result, format)?).to_string();
        let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(file, text))
            .with_context(|| format!("cannot write the report {}", file.display()))
    }

    fn render(&self, result: &impl Render, format: Format) -> Result<String> {
        let format = match format {
            Format::Text => gfxforge_report::Format::Text,
            Format::Json => gfxforge_report::Format::Json,
            Format::Junit => gfxforge_report::Format::Junit,
            Format::Sarif => gfxforge_report::Format::Sarif,
            Format::Markdown => gfxforge_report::Format::Markdown,
            Format::Html => gfxforge_report::Format::Html,
        };
        Ok(result.render(format, if self.verbose { Detail::Full } else { Detail::Brief })?)
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Complete => Self::Whole,
            Verdict::Incomplete => Self::NotWhole,
            Verdict::Unchecked => Self::Unchecked,
        }
    }
}
