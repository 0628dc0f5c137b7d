//! Folders of recipes, read as one set.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_spec::{Value, Version};

use crate::reader::read_document;
use crate::targets::is_target_list;
use crate::{Error, External, Recipe, Result, Site, SourceFile, Variant, VariantKind};

/// Every recipe that a command can use, and the site's settings.
#[derive(Debug, Default)]
pub struct Repository {
    recipes: BTreeMap<String, Arc<Recipe>>,
    /// The providers of each virtual, in the order in which they are tried.
    providers: BTreeMap<String, Vec<String>>,
    /// For each name, the last folder that has it: a recipe that replaces another takes its place.
    homes: BTreeMap<String, usize>,
    /// The site files.
    pub site: Site,
}

impl Repository {
    /// Reads and checks `folders`. Of two recipes with one name, the earlier folder's is used.
    pub fn load(folders: &[PathBuf]) -> Result<Self> {
        Self::load_reporting_all(folders).map_err(|mut errors| errors.swap_remove(0))
    }

    /// Reads the site files of `folders`, and no recipe.
    pub fn load_site(folders: &[PathBuf]) -> Result<Site> {
        let mut site = Site::default();
        for file in folders.iter().map(|folder| folder.join("site.toml")).filter(|it| it.exists()) {
            read_document(&SourceFile::read(&file)?, |table| site.add(table))?;
        }
        Ok(site)
    }

    /// Like [`Self::load`], but goes on to find an error in each file that has one.
    pub(crate) fn load_reporting_all(folders: &[PathBuf]) -> std::result::Result<Self, Vec<Error>> {
        let mut repository = Self::default();
        let mut errors = Vec::new();
        for (home, folder) in folders.iter().enumerate() {
            match toml_files(folder) {
                Ok(files) => {
                    errors.extend(files.iter().filter_map(|f| repository.add(f, home).err()))
                }
                Err(error) => errors.push(error),
            }
        }
        // With a recipe unread, every mention of it would look like a mistake too.
        if errors.is_empty() {
            repository.add_recipes_for_externals();
            repository.index_providers();
            errors = repository.cross_check();
        }
        if errors.is_empty() { Ok(repository) } else { Err(errors) }
    }

    fn add(&mut self, path: &Path, home: usize) -> Result<()> {
        if path.ends_with("matrix.toml") || path.ends_with("waivers.toml") {
            return Ok(());
        }
        read_document(&SourceFile::read(path)?, |table| {
            if path.ends_with("site.toml") {
                return self.site.add(table);
            }
            let is_other_kind =
                ["matrix", "cell", "waiver"].iter().any(|key| table.get(key).is_some());
            if table.get("name").is_none() && is_other_kind {
                return Ok(());
            }
            let recipe = Recipe::read(table)?;
            self.homes.insert(recipe.name.clone(), home);
            let first = self.recipes.get(&recipe.name).map(|first| &first.file);
            match first {
                Some(first)
                    if first.path != recipe.file.path
                        && first.path.parent() == recipe.file.path.parent() =>
                {
                    Err(recipe
                        .place
                        .error(format!("{} is also the name in {}", recipe.name, first.shown)))
                }
                Some(_) => Ok(()),
                None => {
                    self.recipes.insert(recipe.name.clone(), Arc::new(recipe));
                    Ok(())
                }
            }
        })
    }

    /// An external needs no recipe: its spec says which variants the package has.
    fn add_recipes_for_externals(&mut self) {
        for External { name, spec, .. } in &self.site.externals {
            if self.recipes.contains_key(name) {
                continue;
            }
            let mut recipe = Recipe::empty(name.clone(), spec.place.clone());
            for (key, setting) in self.site.externals_of(name).flat_map(|e| &e.spec.variants) {
                let kind = match &setting.value {
                    Value::Bool(_) => VariantKind::Bool,
                    Value::Set(set) if set.len() == 1 && !is_target_list(key) => {
                        VariantKind::Single
                    }
                    Value::Set(_) => VariantKind::Multi,
                };
                if recipe.variant(key).is_none() {
                    let default = setting.value.clone();
                    recipe.variants.push(Variant::open(key, kind, default, spec.place.clone()));
                }
            }
            self.recipes.insert(name.clone(), Arc::new(recipe));
        }
    }

    fn index_providers(&mut self) {
        for recipe in self.recipes.values() {
            let specs = recipe.provides.iter().flat_map(|provides| &provides.specs);
            for name in specs.filter_map(|spec| spec.name.as_ref()).collect::<BTreeSet<_>>() {
                self.providers.entry(name.clone()).or_default().push(recipe.name.clone());
            }
        }
        for (name, providers) in &mut self.providers {
            let preferred = self.site.providers.get(name).map_or(&[][..], Vec::as_slice);
            providers.sort_by_key(|provider| {
                let rank = preferred.iter().position(|first| first.value == *provider);
                let is_installed = self.site.externals_of(provider).next().is_some();
                (rank.unwrap_or(usize::MAX), !is_installed)
            });
        }
    }

    /// The recipe of the package `name`.
    pub fn get(&self, name: &str) -> Option<&Arc<Recipe>> {
        self.recipes.get(name)
    }

    /// Every recipe, by name.
    pub fn recipes(&self) -> impl Iterator<Item = &Arc<Recipe>> {
        self.recipes.values()
    }

    /// The packages that can stand in for `name`, best first; none unless it is a virtual.
    pub fn providers(&self, name: &str) -> &[String] {
        self.providers.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether `name` is a package or a virtual. After `%`, any other name is a toolchain.
    pub fn has(&self, name: &str) -> bool {
        self.recipes.contains_key(name) || self.providers.contains_key(name)
    }

    /// The repository's own copy of the name of a package or a virtual.
    pub fn name(&self, name: &str) -> Option<&str> {
        let package = self.recipes.get_key_value(name).map(|(name, _)| name.as_str());
        package.or_else(|| self.providers.get_key_value(name).map(|(name, _)| name.as_str()))
    }

    pub(crate) fn virtuals(&self) -> impl Iterator<Item = &str> {
        self.providers.keys().map(String::as_str)
    }

    /// The packages that are built when none is named. They come from the first folder that has
    /// any: those marked `default_root`, or else those that nothing depends on.
    pub fn default_roots(&self) -> Vec<&str> {
        let needed = self.recipes().flat_map(|recipe| &recipe.dependencies);
        let needed: BTreeSet<&String> =
            needed.flat_map(|d| self.providers(&d.name).iter().chain([&d.name])).collect();
        let rank = |recipe: &Recipe| {
            let is_top = recipe.build.is_some() && !needed.contains(&recipe.name);
            let home = self.homes.get(&recipe.name)?;
            (recipe.default_root || is_top).then_some((home, !recipe.default_root))
        };
        let Some(best) = self.recipes().filter_map(|recipe| rank(recipe)).min() else {
            return Vec::new();
        };
        let roots = self.recipes().filter(|recipe| rank(recipe) == Some(best));
        roots.map(|recipe| recipe.name.as_str()).collect()
    }

    /// Every version of a package that its recipe or an external offers, newest first.
    pub fn versions<'a>(&'a self, recipe: &'a Recipe) -> Vec<&'a Version> {
        let installed = self.site.externals_of(&recipe.name).map(|external| &external.version);
        let all: BTreeSet<_> = recipe.versions.iter().map(|r| &r.number).chain(installed).collect();
        all.into_iter().rev().collect()
    }
}

fn toml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable =
        |error| Error::new(format!("cannot read the recipe folder {}: {error}", folder.display()));
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let path = entry.path();
        if !is_hidden && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
