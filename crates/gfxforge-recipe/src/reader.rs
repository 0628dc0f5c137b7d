//! Typed reading of TOML that remembers where each value stood.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::path::{Component, PathBuf};
use std::sync::Arc;

use gfxforge_spec::{ParseError, Spec};
use gfxforge_util::suggest;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::targets::canonicalise_targets;
use crate::{Error, Located, Place, Result, SourceFile};

/// The newest format of recipe, site and matrix files.
const FORMAT: u32 = 1;

/// Names go into folder names, with a version and a hash after them.
const MAX_NAME_BYTES: usize = 100;

/// Parses `file`, checks its `format`, and hands its top table to `read`.
pub(crate) fn read_document<T>(
    file: &Arc<SourceFile>,
    read: impl FnOnce(Table<'_>) -> Result<T>,
) -> Result<T> {
    let document = DeTable::parse(&file.text).map_err(|error| syntax_error(file, &error))?;
    let top = Table { file, span: 0..0, entries: document.get_ref() };
    if let Some(item) = top.get("format") {
        match item.number()? {
            FORMAT => {}
            0 => return Err(item.error(format!("the format is {FORMAT}"))),
            newer => {
                let message =
                    format!("this file has format {newer}, and {FORMAT} is the newest known");
                return Err(item.error(message).hint("update gfxforge"));
            }
        }
    }
    read(top)
}

pub(crate) fn read_name(item: Item<'_>) -> Result<String> {
    let name = item.text()?;
    if name.len() <= MAX_NAME_BYTES && name.parse().is_ok_and(|s: Spec| s == Spec::named(name)) {
        return Ok(name.to_owned());
    }
    Err(item.error(format!("a name is up to {MAX_NAME_BYTES} letters, digits, `_` and `-`")))
}

fn syntax_error(file: &Arc<SourceFile>, error: &toml::de::Error) -> Error {
    let span = error.span().unwrap_or_default();
    let rest = file.text.get(span.start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
    let error = Place { file: file.clone(), span }.error(error.message());
    // Text from a web page or a word processor has these, and they look right.
    if rest.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        error.hint("this line has a no-break or other special space; type a plain one")
    } else if rest.contains(['“', '”', '‘', '’']) {
        error.hint("this line has typographic quotes; type plain ones")
    } else {
        error
    }
}

/// A table of a recipe that holds only for some builds.
#[derive(Debug)]
pub struct Conditional<T> {
    /// Those builds.
    pub when: Located<Spec>,
    /// What it says.
    pub value: T,
}

impl<T> Deref for Conditional<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Makes a reader of a table that takes `when` out of a reader of its other keys.
pub(crate) fn conditional<T>(
    read: impl Fn(Item<'_>) -> Result<T>,
) -> impl Fn(Item<'_>) -> Result<Conditional<T>> {
    move |item| Ok(Conditional { value: read(item)?, when: item.open_table()?.when()? })
}

pub(crate) struct Table<'a> {
    file: &'a Arc<SourceFile>,
    span: Range<usize>,
    entries: &'a DeTable<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    file: &'a Arc<SourceFile>,
    key: &'a Spanned<std::borrow::Cow<'a, str>>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Table<'a> {
    pub(crate) fn place(&self) -> Place {
        Place { file: self.file.clone(), span: self.span.clone() }
    }

    /// Every entry, in the order written.
    pub(crate) fn items(&self) -> Vec<Item<'a>> {
        let mut items: Vec<Item<'a>> =
            self.entries.iter().map(|(key, value)| Item { file: self.file, key, value }).collect();
        items.sort_by_key(|item| item.key.span().start);
        items
    }

    /// Text that is the same for two tables only if they hold the same, the keys `left_out` aside.
    pub(crate) fn canonical(&self, left_out: &[&str]) -> String {
        let mut items = self.items();
        items.retain(|item| !left_out.contains(&item.key()));
        items.sort_by_key(|item| item.key());
        items.into_iter().map(|item| format!("{:?}={},", item.key(), item.canonical())).collect()
    }

    /// Refuses any key but `known`.
    pub(crate) fn only(self, known: &[&str]) -> Result<Self> {
        let Some(item) = self.items().into_iter().find(|item| !known.contains(&item.key())) else {
            return Ok(self);
        };
        let error = item.key_place().error(format!("unknown key `{}`", item.key()));
        Err(error.help(suggest(item.key(), known.iter().copied())))
    }

    pub(crate) fn get(&self, key: &str) -> Option<Item<'a>> {
        let (key, value) = self.entries.get_key_value(key)?;
        Some(Item { file: self.file, key, value })
    }

    pub(crate) fn require(&self, key: &str) -> Result<Item<'a>> {
        self.get(key).ok_or_else(|| self.place().error(format!("`{key}` is missing")))
    }

    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The list under `key`: empty when it is left out.
    pub(crate) fn list<T>(
        &self,
        key: &str,
        read: impl FnMut(Item<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.get(key).into_iter().flat_map(Item::elements).map(read).collect()
    }

    /// The table of freely named entries under `key`: empty when it is left out.
    pub(crate) fn map<T>(
        &self,
        key: &str,
        mut read: impl FnMut(Item<'a>) -> Result<T>,
    ) -> Result<BTreeMap<String, T>> {
        let items = self.optional(key, Item::open_table)?.into_iter().flat_map(|t| t.items());
        items.map(|item| Ok((item.key().to_owned(), read(item)?))).collect()
    }

    pub(crate) fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.optional(key, Item::boolean)?.unwrap_or(false))
    }

    /// The condition `when`, which always holds when it is left out.
    pub(crate) fn when(&self) -> Result<Located<Spec>> {
        Ok(self.optional("when", Item::spec)?.unwrap_or_else(|| self.place().hold(Spec::default())))
    }

    /// The entry of the one key among `keys` that is present.
    pub(crate) fn one_of(&self, keys: &[&str]) -> Result<Option<Item<'a>>> {
        let mut present = self.items().into_iter().filter(|item| keys.contains(&item.key()));
        match (present.next(), present.next()) {
            (Some(first), Some(second)) => Err(second.key_place().error(format!(
                "`{}` cannot go with `{}`",
                second.key(),
                first.key()
            ))),
            (first, _) => Ok(first),
        }
    }

    /// Refuses each of `keys`, which only go with `owner`.
    pub(crate) fn forbid(&self, keys: &[&str], owner: &str) -> Result<()> {
        let Some(item) = keys.iter().find_map(|key| self.get(key)) else { return Ok(()) };
        Err(item.key_place().error(format!("`{}` only goes with {owner}", item.key())))
    }
}

impl<'a> Item<'a> {
    pub(crate) fn key(self) -> &'a str {
        self.key.get_ref()
    }

    pub(crate) fn key_place(self) -> Place {
        Place { file: self.file.clone(), span: self.key.span() }
    }

    pub(crate) fn place(self) -> Place {
        Place { file: self.file.clone(), span: self.value.span() }
    }

    pub(crate) fn error(self, message: impl ToString) -> Error {
        self.place().error(message)
    }

    pub(crate) fn value(self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    fn canonical(self) -> String {
        match self.value() {
            DeValue::String(text) => format!("{text:?}"),
            DeValue::Array(_) => {
                let elements: Vec<_> = self.elements().into_iter().map(Self::canonical).collect();
                format!("[{}]", elements.join(","))
            }
            DeValue::Table(entries) => {
                let table = Table { file: self.file, span: self.value.span(), entries };
                format!("{{{}}}", table.canonical(&[]))
            }
            // A number is passed on as it is written: 1.10 is not 1.1.
            _ => self.file.text[self.value.span()].to_owned(),
        }
    }

    fn expected(self, wanted: &str) -> Error {
        self.error(format!("`{}` takes {wanted}, not this {}", self.key(), self.value().type_str()))
    }

    /// The elements of a list. Any other value is a list of one.
    pub(crate) fn elements(self) -> Vec<Self> {
        match self.value() {
            DeValue::Array(array) => array.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    pub(crate) fn open_table(self) -> Result<Table<'a>> {
        let entries = self.value().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table { file: self.file, span: self.value.span(), entries })
    }

    pub(crate) fn table(self, known: &[&str]) -> Result<Table<'a>> {
        self.open_table()?.only(known)
    }

    pub(crate) fn text(self) -> Result<&'a str> {
        let text = self.value().as_str().ok_or_else(|| self.expected("a quoted string"))?;
        if text.contains('\0') { Err(self.error("a string cannot hold NUL")) } else { Ok(text) }
    }

    pub(crate) fn string(self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    pub(crate) fn located_string(self) -> Result<Located<String>> {
        Ok(self.place().hold(self.string()?))
    }

    /// A string, or a number as it was written.
    pub(crate) fn word(self) -> Result<&'a str> {
        match self.value() {
            DeValue::Integer(_) | DeValue::Float(_) => Ok(&self.file.text[self.value.span()]),
            _ => self.text(),
        }
    }

    pub(crate) fn boolean(self) -> Result<bool> {
        self.value().as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub(crate) fn number(self) -> Result<u32> {
        let integer = self.value().as_integer().ok_or_else(|| self.expected("a whole number"))?;
        u32::from_str_radix(integer.as_str(), integer.radix())
            .map_err(|_| self.error(format!("`{}` is out of range", self.key())))
    }

    /// The value that `choices` pairs with this string, in either letter case.
    pub(crate) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(_, value)| *value).ok_or_else(|| {
            self.error(format!("`{}` cannot be `{text}`", self.key()))
                .help(suggest(text, choices.iter().map(|(name, _)| *name)))
        })
    }

    /// A size such as `512M` or `1.5G`, in bytes.
    pub(crate) fn size(self) -> Result<u64> {
        let text = self.word()?;
        let size = parse_size::Config::new().with_binary().parse_size(text).ok();
        let size = size.filter(|size| *size > 0 && text.ends_with(char::is_alphabetic));
        size.ok_or_else(|| self.error("expected a size with a unit, such as \"512M\" or \"2G\""))
    }

    /// A path on disk, relative to this file.
    pub(crate) fn disk_path(self) -> Result<PathBuf> {
        Ok(self.file.resolve(self.text()?))
    }

    /// A path that stays inside a source or a prefix.
    pub(crate) fn inner_path(self) -> Result<PathBuf> {
        let path = PathBuf::from(self.text()?);
        if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Ok(path);
        }
        Err(self.error(format!("`{}` must be a relative path without `..`", self.key())))
    }

    pub(crate) fn spec(self) -> Result<Located<Spec>> {
        let mut spec: Spec = self.text()?.parse().map_err(|error| self.spec_error(error))?;
        canonicalise_targets(&mut spec).map_err(|error| error.at(&self.place()))?;
        Ok(self.place().hold(spec))
    }

    pub(crate) fn spec_error(self, error: ParseError) -> Error {
        let place = self.place().narrow(&error.text, error.span);
        place.error(error.message).help(error.hint.map(str::to_owned))
    }

    /// Checks that the key can name an environment variable.
    pub(crate) fn environment_key(self) -> Result<Self> {
        if self.key().is_empty() || self.key().contains(['=', '\0']) {
            return Err(self.key_place().error("this cannot name an environment variable"));
        }
        Ok(self)
    }
}
