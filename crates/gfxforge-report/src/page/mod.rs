//! A report for people, laid out but not yet written in any format.

mod chart;
mod html;
mod markdown;
mod markup;
mod model;
mod text;

pub(crate) use model::{
    Align, Bar, Block, Chart, Depth, Fold, Page, Phrase, Segment, Table, Tone, limit,
};
pub(crate) use text::plain;

use crate::{Detail, Error, Format};

/// Lays a page out for `format`, and writes it.
pub(crate) fn render(
    format: Format,
    detail: Detail,
    lay_out: impl FnOnce(Depth) -> Page,
) -> Result<String, Error> {
    let depth = if detail == Detail::Full { Depth::Full } else { Depth::Brief };
    match format {
        Format::Text => Ok(lay_out(depth).text(detail)),
        Format::Markdown => Ok(lay_out(depth).markdown(detail)),
        Format::Html => Ok(lay_out(Depth::Browser).html()),
        Format::Json | Format::Junit | Format::Sarif => Err(Error::NoSuchFormat),
    }
}
