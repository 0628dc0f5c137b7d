//! `recipe check`: every error in some folders, and what is allowed but probably not meant.

use std::path::{Path, PathBuf};

use gfxforge_spec::Spec;

use crate::targets::is_target_list;
use crate::{
    AMDGPU_TARGET, AUTO, BACKEND, ContractSymbols, Error, Place, Recipe, Repository, Source,
    Variant,
};

/// What was found in some recipe folders.
#[derive(Debug, Default)]
pub struct Review {
    /// The recipes, if they could all be read.
    pub repository: Option<Repository>,
    /// What stops a command or a build.
    pub errors: Vec<Error>,
    /// What is probably not meant.
    pub warnings: Vec<Error>,
}

impl Review {
    /// Reads `folders`, and looks closely at each recipe that is `wanted`.
    pub fn new(folders: &[PathBuf], wanted: impl Fn(&Recipe) -> bool) -> Self {
        let repository = match Repository::load_reporting_all(folders) {
            Ok(repository) => repository,
            Err(errors) => return Self { errors, ..Self::default() },
        };
        let mut review = Self::default();
        for recipe in repository.recipes().filter(|recipe| wanted(recipe)) {
            review.check_files(recipe);
            review.check_specs(&repository, recipe);
            for variant in &recipe.variants {
                review.check_variant(&repository, recipe, variant);
            }
        }
        for external in repository.site.externals.iter().filter(|e| !e.prefix.is_dir()) {
            let message = format!("{} is not a folder on this machine", external.prefix.display());
            review.warnings.push(external.spec.place.error(message));
        }
        Self { repository: Some(repository), ..review }
    }

    fn expect_path(&mut self, path: &Path, place: &Place) {
        if !path.exists() {
            self.errors.push(place.error(format!("{} does not exist", path.display())));
        }
    }

    fn check_files(&mut self, recipe: &Recipe) {
        let main = recipe.versions.iter().map(|r| (r.source.as_ref(), r.subdir.as_ref(), &r.place));
        let extra = recipe.resources.iter().map(|r| (Some(&r.source), None, &r.place));
        for (source, subdir, place) in main.chain(extra) {
            let Some(Source::Path { path, include }) = source else { continue };
            self.expect_path(path, place);
            for part in include.iter().chain(subdir).filter(|_| path.exists()) {
                self.expect_path(&path.join(part), place);
            }
        }
        for patch in &recipe.patches {
            self.expect_path(&patch.file, &patch.place);
        }
        for contract in &recipe.contracts {
            if let ContractSymbols::File(file) = &contract.symbols {
                self.expect_path(file, &contract.place);
            }
        }
    }

    fn check_specs(&mut self, repository: &Repository, recipe: &Recipe) {
        for spec in recipe.conditions().chain(recipe.dependencies.iter().map(|d| &d.spec)) {
            let name = spec.name.clone().or_else(|| Some(recipe.name.clone()));
            // A recipe for externals alone covers releases that this machine does not have.
            if recipe.versions.is_empty() && name.as_ref() == Some(&recipe.name) {
                continue;
            }
            if let Err(error) = repository.check_versions(&Spec { name, ..spec.value.clone() }) {
                self.warnings.push(error.at(&spec.place));
            }
        }
        for condition in recipe.conditions() {
            let mut settings =
                condition.nodes().into_iter().flat_map(|n| n.variants.get(AMDGPU_TARGET));
            if settings.any(|setting| setting.value.words().any(|word| word == AUTO)) {
                let message = "this never holds: `auto` is replaced by real targets first";
                self.warnings.push(condition.place.error(message));
            }
        }
    }

    fn check_variant(&mut self, repository: &Repository, recipe: &Recipe, variant: &Variant) {
        let name = &variant.name;
        let is_forwarded = recipe.forward.iter().any(|forwarded| forwarded.value == *name);
        if is_target_list(name) || name == BACKEND {
            let left_out = recipe.dependencies.iter().find(|dependency| {
                let mut packages =
                    repository.providers(&dependency.name).iter().chain([&dependency.name]);
                dependency.types.is_linked()
                    && !dependency.spec.variants.contains_key(name)
                    && packages
                        .any(|p| repository.get(p).is_some_and(|r| r.variant(name).is_some()))
            });
            if let Some(dependency) = left_out.filter(|_| !is_forwarded) {
                let message = format!("`{name}` does not reach {}", dependency.name);
                let help = format!("add `forward = [\"{name}\"]` at the top of the recipe");
                self.warnings.push(dependency.spec.place.error(message).help(help));
            }
            return;
        }
        let is_used = is_forwarded
            || recipe.conditions().any(|condition| condition.variants.contains_key(name))
            || recipe.placeholders().any(|used| used.variant() == Some(name));
        if recipe.build.is_some() && !is_used {
            let warning = variant.place.error(format!("the variant `{name}` changes nothing"));
            let help = format!("use `{{variant.{name}}}` in `[build]`, or test it in a `when`");
            self.warnings.push(warning.help(help));
        }
    }
}
