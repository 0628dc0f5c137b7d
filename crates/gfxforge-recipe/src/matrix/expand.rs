//! Rows, excludes and named lists, as in Spack.

use std::cell::Cell;
use std::collections::BTreeMap;

use gfxforge_spec::Spec;
use gfxforge_util::suggest;

use crate::reader::{Item, Table};
use crate::{Place, Repository, Request, Result};

const MAX_CELLS: usize = 100_000;
const MAX_NESTING: usize = 16;

/// One entry of a row, or one combination of entries.
#[derive(Clone)]
pub(super) struct Entry {
    pub request: Request,
    pub place: Place,
}

impl Entry {
    /// Whether the cell `request` satisfies this entry as it is written, defaults aside.
    pub(super) fn selects(&self, request: &Request) -> bool {
        self.request.specs().all(|wanted| {
            request.everywhere.satisfies(wanted)
                || request.roots.iter().any(|root| {
                    let mut root = root.clone();
                    root.constrain(&request.everywhere).is_ok() && root.satisfies(wanted)
                })
        })
    }

    fn joined(&self, next: &Self) -> Result<Self> {
        let mut request = self.request.clone();
        for spec in next.request.specs().filter(|spec| !spec.is_any()) {
            request.add(spec).map_err(|error| {
                let help = format!("every entry of a row is joined with `{}`", self.request);
                error.at(&next.place).help(help)
            })?;
        }
        Ok(Self { request, place: next.place.clone() })
    }
}

pub(super) fn check_size(cells: usize, place: &Place) -> Result<()> {
    if cells > MAX_CELLS {
        return Err(place.error(format!("a matrix has at most {MAX_CELLS} cells")));
    }
    Ok(())
}

pub(super) struct Expander<'a> {
    repository: &'a Repository,
    lists: BTreeMap<String, Item<'a>>,
    /// Entries visited so far: lists that splice each other can multiply without making a cell.
    visited: Cell<usize>,
}

impl<'a> Expander<'a> {
    pub(super) fn new(repository: &'a Repository, lists: BTreeMap<String, Item<'a>>) -> Self {
        Self { repository, lists, visited: Cell::new(0) }
    }

    /// One entry from each of `rows`, the last row varying fastest, less those in `exclude`.
    pub(super) fn product(&self, table: &Table<'a>, depth: usize) -> Result<Vec<Entry>> {
        let list = table.require("rows")?;
        let rows = table.list("rows", |row| {
            if row.value().as_str().is_some_and(|text| !text.starts_with('$')) {
                let error = row.error("a row is a list of specs");
                return Err(error.hint("for example `rows = [[\"+a\", \"~a\"], [\"+b\", \"~b\"]]`"));
            }
            let entries = self.entries(row, "", depth)?;
            if entries.is_empty() { Err(row.error("this row is empty")) } else { Ok(entries) }
        })?;
        if rows.is_empty() {
            return Err(list.error("a matrix needs at least one row"));
        }
        check_size(rows.iter().map(Vec::len).fold(1, usize::saturating_mul), &list.place())?;
        let mut cells = vec![Entry { request: Request::default(), place: list.place() }];
        for row in &rows {
            let pairs = cells.iter().flat_map(|cell| row.iter().map(|entry| cell.joined(entry)));
            cells = pairs.collect::<Result<_>>()?;
        }
        let excluded = table.optional("exclude", |list| self.entries(list, "", depth))?;
        cells.retain(|cell| !excluded.iter().flatten().any(|entry| entry.selects(&cell.request)));
        Ok(cells)
    }

    fn entries(&self, list: Item<'a>, sigil: &str, depth: usize) -> Result<Vec<Entry>> {
        if depth > MAX_NESTING {
            let error = list.error(format!("lists and matrices nest at most {MAX_NESTING} deep"));
            return Err(error.hint("does a list splice in itself?"));
        }
        let mut entries = Vec::new();
        for item in list.elements() {
            check_size(self.visited.replace(self.visited.get() + 1), &item.place())?;
            if item.value().is_table() && sigil.is_empty() {
                entries.extend(self.product(&item.table(&["rows", "exclude"])?, depth + 1)?);
            } else if let Some(reference) = item.text()?.strip_prefix('$') {
                let (own, name) =
                    reference.split_at(usize::from(reference.starts_with(['^', '%'])));
                let named = self.lists.get(name).ok_or_else(|| {
                    let help = suggest(name, self.lists.keys().map(String::as_str));
                    item.error(format!("`[lists]` has no list `{name}`")).help(help)
                })?;
                entries.extend(self.entries(*named, &format!("{sigil}{own}"), depth + 1)?);
            } else {
                entries.push(self.parse(item, sigil)?);
            }
            check_size(entries.len(), &item.place())?;
        }
        Ok(entries)
    }

    pub(super) fn single(&self, item: Item<'_>) -> Result<Entry> {
        self.parse(item, "")
    }

    fn parse(&self, item: Item<'_>, sigil: &str) -> Result<Entry> {
        let text = format!("{sigil}{}", item.text()?);
        let specs = Spec::parse_all(&text).map_err(|error| item.spec_error(error))?;
        if specs.is_empty() {
            return Err(item.error("the spec is empty").hint("`*` asks for nothing"));
        }
        let mut request = Request::default();
        let added = specs.iter().try_for_each(|spec| request.add(spec));
        added.and_then(|()| request.checked(self.repository)).map_err(|e| e.at(&item.place()))?;
        Ok(Entry { request, place: item.place() })
    }
}
