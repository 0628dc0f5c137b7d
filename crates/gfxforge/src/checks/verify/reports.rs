//! Sends one result to stdout and to any number of report files.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use gfxforge_report::{Detail, Render};
use gfxforge_verify::Verdict;

use crate::cli::Global;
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
    /// Writes the report files, then prints the result in the form that `--format` asks for.
    pub(crate) fn emit(&self, result: &impl Render, global: &Global) -> Result<()> {
        self.write_files(result)?;
        output::print(&self.render(result, global.format)?)
    }

    pub(crate) fn write_files(&self, result: &impl Render) -> Result<()> {
        for (format, file) in &self.files {
            let text = anstream::adapter::strip_str(&self.render(result, *format)?).to_string();
            let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
            folder
                .and_then(|()| fs::write(file, text))
                .with_context(|| format!("cannot write the report {}", file.display()))?;
        }
        Ok(())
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
