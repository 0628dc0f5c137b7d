//! Which writer gives each form of each report.

use gfxforge_verify::Inspection;

use crate::cells::{self, Cells};
use crate::install::{self, Verification};
use crate::render::{Detail, Error, Format, Render, json};
use crate::{junit, page, sarif};

impl Render for Cells {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => self.json(),
            Format::Junit => junit::cells(&self.cells),
            Format::Sarif => sarif::cells(&self.cells),
            _ => page::render(format, detail, |depth| cells::page(self, depth)),
        }
    }
}

impl Render for Verification {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => json(self),
            Format::Junit => junit::install(&self.report),
            Format::Sarif => sarif::install(&self.report, &self.paths),
            _ => page::render(format, detail, |depth| {
                install::verdict_page(&self.report, &self.paths, depth)
            }),
        }
    }
}

impl Render for Inspection {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => json(self),
            _ => page::render(format, detail, |depth| install::contents_page(self, depth)),
        }
    }
}
