//! Checks specs against the recipes: every package, variant and value must exist.

use gfxforge_spec::{RESERVED_KEYS, Setting, Spec};
use gfxforge_util::suggest;

use crate::variant::MAX_CHOICES;
use crate::{Error, Located, Recipe, Repository, Result, canonical_toolchain};

/// What Spack names a compiler for, as in `%cxx=gcc`.
const LANGUAGES: [&str; 5] = ["c", "cxx", "fortran", "hip-lang", "cuda-lang"];

impl Repository {
    /// The first mistake in each recipe, and each one in the site files.
    pub(crate) fn cross_check(&self) -> Vec<Error> {
        let recipes = self.recipes().map(|recipe| self.check_recipe(recipe));
        let externals = self.site.externals.iter().map(|e| self.check_written(&e.spec, None));
        let preferences = self.site.providers.iter().flat_map(|(name, preferred)| {
            preferred.iter().map(move |provider| self.check_provider(name, provider))
        });
        recipes.chain(externals).chain(preferences).filter_map(Result::err).collect()
    }

    fn check_provider(&self, name: &str, provider: &Located<String>) -> Result<()> {
        let help = match self.providers(name) {
            known if known.contains(provider) => return Ok(()),
            [] => suggest(name, self.virtuals()),
            known => suggest(provider, known.iter().map(String::as_str)),
        };
        Err(provider.place.error(format!("`{provider}` does not provide `{name}`")).help(help))
    }

    fn check_recipe(&self, recipe: &Recipe) -> Result<()> {
        if recipe.versions.len() + self.site.externals_of(&recipe.name).count() > MAX_CHOICES {
            let message = format!("a package has at most {MAX_CHOICES} versions and externals");
            return Err(recipe.place.error(message));
        }
        for spec in recipe.provides.iter().flat_map(|provides| &provides.specs) {
            let name = spec.name.as_deref().unwrap_or_default();
            if self.get(name).is_some() {
                return Err(spec
                    .place
                    .error(format!("`{name}` is a package, so it cannot be a virtual")));
            }
            if self.providers(name).len() > MAX_CHOICES {
                return Err(spec
                    .place
                    .error(format!("a virtual has at most {MAX_CHOICES} providers")));
            }
        }
        for condition in recipe.conditions() {
            if let Some(other) = condition.name.as_ref().filter(|name| **name != recipe.name) {
                let error = condition
                    .place
                    .error(format!("this spec is about {}, not `{other}`", recipe.name));
                return Err(error.help(format!(
                    "write `+{other}` for a variant, or `^{other}` for a dependency"
                )));
            }
            self.check_written(condition, Some(recipe))?;
        }
        if let Some(condition) = recipe.graph_conditions().find(|when| self.names_toolchain(when)) {
            let error = condition.place.error("this condition cannot depend on the toolchain");
            return Err(error.hint("toolchains are chosen once the graph is known; use a variant"));
        }
        recipe.dependencies.iter().try_for_each(|d| self.check_written(&d.spec, None))
    }

    /// Whether a `%` entry of `spec` is a toolchain, rather than a package.
    pub fn names_toolchain(&self, spec: &Spec) -> bool {
        let mut entries = spec.direct.iter().chain(spec.below.iter().flat_map(|node| &node.direct));
        entries.any(|entry| self.is_toolchain(entry))
    }

    /// Whether a `%` entry is a toolchain, rather than a package.
    pub fn is_toolchain(&self, entry: &Spec) -> bool {
        entry.name.as_ref().is_some_and(|name| !self.has(name))
    }

    fn check_written(&self, spec: &Located<Spec>, subject: Option<&Recipe>) -> Result<()> {
        if spec.nodes().iter().any(|node| node.hash.is_some()) {
            return Err(spec
                .place
                .error("a `/hash` belongs to one store, and cannot stand in a recipe"));
        }
        self.check_spec(spec, subject).map_err(|error| error.at(&spec.place))
    }

    /// Checks every name in `spec`. If it is anonymous it is about `subject`, or else any package.
    pub(crate) fn check_spec(&self, spec: &Spec, subject: Option<&Recipe>) -> Result<()> {
        self.check_is_no_setting(spec)?;
        let subject = match spec.name.as_deref() {
            None => subject,
            Some(name) if !self.has(name) => return Err(self.unknown_package(name)),
            Some(name) => self.get(name).map(|recipe| &**recipe),
        };
        let provides =
            |name: &&String| self.providers(name).iter().any(|p| spec.name.as_ref() == Some(p));
        if let Some(name) = spec.virtuals.iter().find(|name| !provides(name)) {
            let package = spec.name.as_deref().unwrap_or_default();
            return Err(Error::new(format!("`{package}` does not provide `{name}`")).about(name));
        }
        for (key, setting) in &spec.variants {
            match (subject, &spec.name) {
                (Some(recipe), _) if !setting.propagate => {
                    self.check_setting(recipe, key, setting)?
                }
                (None, Some(name)) if !setting.propagate => {
                    let providers = self.providers(name).join("`, `");
                    let error = Error::new(format!("`{name}` is a virtual, and has no variants"));
                    return Err(error.about(key).help(format!("name a provider: `{providers}`")));
                }
                _ => self.check_setting_anywhere(key, setting)?,
            }
        }
        for entry in &spec.direct {
            match entry.name.as_deref().filter(|name| !self.has(name)) {
                Some(name) => self.check_toolchain(name, entry)?,
                None => self.check_spec(entry, None)?,
            }
        }
        spec.below.iter().try_for_each(|entry| self.check_spec(entry, None))
    }

    /// Checks that each package in `spec` has a version that it allows.
    pub(crate) fn check_versions(&self, spec: &Spec) -> Result<()> {
        for node in spec.nodes().into_iter().filter(|node| !node.versions.is_any()) {
            let Some(recipe) = node.name.as_ref().and_then(|name| self.get(name)) else { continue };
            let known = self.versions(recipe);
            if known.is_empty() || known.iter().any(|version| node.versions.contains(version)) {
                continue;
            }
            let asked = node.versions.to_string();
            let known: Vec<String> = known.iter().map(ToString::to_string).collect();
            let help = match split_variant(recipe, &asked) {
                Some((version, variant)) => format!(
                    "`-` is part of a version; to turn the variant off write `@{version}~{variant}`"
                ),
                None => format!("it has {}", known.join(", ")),
            };
            let error = Error::new(format!("{} has no version `{asked}`", recipe.name));
            return Err(error.about(&asked).help(help));
        }
        Ok(())
    }

    /// `^tensile=false` looks like a setting, but names the provider of a virtual.
    fn check_is_no_setting(&self, entry: &Spec) -> Result<()> {
        let is_variant = |key: &&String| {
            !self.has(key)
                && !LANGUAGES.contains(&key.as_str())
                && self.recipes().any(|recipe| recipe.variant(key).is_some())
        };
        let Some(key) = entry.virtuals.iter().find(is_variant) else { return Ok(()) };
        let setting = format!("{key}={}", entry.name.as_deref().unwrap_or_default());
        let help = format!("name a package before it, or `*` for any, as in `^* {setting}`");
        Err(Error::new(format!("`{key}` is a variant, and no virtual")).about(key).help(help))
    }

    fn check_toolchain(&self, name: &str, entry: &Spec) -> Result<()> {
        self.check_is_no_setting(entry)?;
        if !self.site.toolchain_names().any(|known| known == canonical_toolchain(name)) {
            let dashed = name.rsplit_once('-').filter(|(toolchain, _)| {
                self.site.toolchain_names().any(|known| known == *toolchain)
            });
            let help = match dashed {
                Some((toolchain, version)) => {
                    Some(format!("did you mean `%{toolchain}@{version}`?"))
                }
                None => suggest(name, self.site.toolchain_names()),
            };
            return Err(Error::new(format!("unknown toolchain `{name}`")).about(name).help(help));
        }
        if let Some(other) = entry.virtuals.iter().find(|each| !LANGUAGES.contains(&each.as_str()))
        {
            let error = Error::new(format!("the toolchain `{name}` cannot provide `{other}`"));
            return Err(error
                .about(other)
                .help(format!("the languages are {}", LANGUAGES.join(", "))));
        }
        if entry.virtuals.iter().eq(["fortran"]) {
            let error = Error::new("a Fortran compiler cannot be chosen by itself");
            return Err(error
                .about("fortran")
                .help("set `FC` in the `env` of a [[toolchain]]".to_owned()));
        }
        let Some((key, setting)) = entry.variants.first_key_value() else { return Ok(()) };
        let written = setting.display(key);
        Err(Error::new(format!(
            "`{written}` belongs to the toolchain `%{name}`, which has no variants"
        ))
        .about(key)
        .help(format!(
            "a setting belongs to the nearest name on its left; write `{written} %{name}`"
        )))
    }

    fn unknown_package(&self, name: &str) -> Error {
        let glued = self.recipes().find_map(|recipe| {
            let (_, variant) =
                split_variant(recipe, name).filter(|(stem, _)| *stem == recipe.name)?;
            Some(format!(
                "`-` is part of a name; to turn the variant off write `{}~{variant}`",
                recipe.name
            ))
        });
        let known = self.recipes().map(|recipe| recipe.name.as_str()).chain(self.virtuals());
        let help = glued.or_else(|| suggest(name, known));
        Error::new(format!("unknown package `{name}`")).about(name).help(help)
    }

    fn check_setting(&self, recipe: &Recipe, key: &str, setting: &Setting) -> Result<()> {
        if let Some(variant) = recipe.variant(key) {
            return variant.check_value(&setting.value);
        }
        let owner = self.recipes().find(|other| other.variant(key).is_some());
        let help = match owner {
            Some(owner) => Some(format!(
                "{0} has it: write `^{0} {1}`, or `{2}` to reach every dependency",
                owner.name,
                setting.display(key),
                Setting { propagate: true, ..setting.clone() }.display(key),
            )),
            None => variant_help(key, setting, recipe.variants.iter().map(|v| v.name.as_str())),
        };
        Err(Error::new(format!("{} has no variant `{key}`", recipe.name)).about(key).help(help))
    }

    fn check_setting_anywhere(&self, key: &str, setting: &Setting) -> Result<()> {
        let mut first_error = None;
        for variant in self.recipes().filter_map(|recipe| recipe.variant(key)) {
            match variant.check_value(&setting.value) {
                Ok(()) => return Ok(()),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| {
            let known = self.recipes().flat_map(|recipe| &recipe.variants).map(|v| v.name.as_str());
            let error = Error::new(format!("no package has a variant `{key}`"));
            error.about(key).help(variant_help(key, setting, known))
        }))
    }
}

/// Cuts `text` at a dash that has a variant of `recipe` after it.
fn split_variant<'a>(recipe: &Recipe, text: &'a str) -> Option<(&'a str, &'a str)> {
    let mut halves = text.match_indices('-').map(|(at, _)| (&text[..at], &text[at + 1..]));
    halves.find(|(_, variant)| recipe.variant(variant).is_some())
}

fn variant_help<'a>(
    key: &str,
    setting: &Setting,
    known: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let known: Vec<&str> = known.collect();
    let mut halves = key.match_indices('-').map(|(at, _)| (&key[..at], &key[at + 1..]));
    let glued = halves.find(|(first, second)| known.contains(first) && known.contains(second));
    let glued = glued.map(|(first, second)| {
        format!("`-` is part of a name; for two flags write `{}~{second}`", setting.display(first))
    });
    let reserved = RESERVED_KEYS.contains(&key);
    let reserved =
        reserved.then(|| format!("`{key}` is reserved, and builds are for this machine's CPU"));
    setting.trap_hint(key).or(glued).or(reserved).or_else(|| suggest(key, known))
}
