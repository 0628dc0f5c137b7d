//! A recipe with every `when` decided for one build.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_spec::Spec;

use crate::targets::is_target_list;
use crate::{
    Conditional, Consumes, Contains, Contract, InstallFile, InstallLink, Patch, Prerequisite,
    Recipe, Resource, Settings, System, Template,
};

/// What a recipe says about one build. Nothing in it has a condition.
#[derive(Debug)]
pub struct Resolved {
    /// What it must install.
    pub contains: Contains,
    /// Its extra sources.
    pub resources: Vec<Resource>,
    /// Its patches, in the order in which they apply.
    pub patches: Vec<Patch>,
    /// What it needs the machine to have.
    pub prerequisites: Vec<Prerequisite>,
    /// Its build system; `None` for a package that is only ever an external.
    pub system: Option<System>,
    /// The peak memory of one compile job, in bytes.
    pub memory: Option<u64>,
    /// What its build is handed.
    pub settings: Settings,
    /// The files that are added to its install.
    pub files: Vec<InstallFile>,
    /// The links that are added to its install.
    pub links: Vec<InstallLink>,
    /// Its test command, if it has one.
    pub test: Option<Vec<Template>>,
    /// Whether that needs a GPU.
    pub test_needs_gpu: bool,
    /// What to rehearse in its place, for an AMD GPU that the machine lacks.
    pub rehearsal: Option<Vec<Template>>,
    /// The symbols that it must export.
    pub contracts: Vec<Contract>,
    /// The symbols that it must import or look up.
    pub consumes: Vec<Consumes>,
    /// The variants that do nothing but steer some defines, with the names of those.
    pub variants_of_defines: BTreeMap<String, BTreeSet<String>>,
}

impl Recipe {
    /// The recipe for a build of which `holds` says whether it satisfies a condition.
    pub fn resolve(&self, has_gpu_targets: bool, holds: impl Fn(&Spec) -> bool) -> Resolved {
        let (build, test) = (self.build.as_ref(), self.test.as_ref());
        let usual = match build.map(|build| &build.system) {
            _ if has_gpu_targets => Contains::DeviceCode,
            Some(System::Plain("python")) => Contains::Files,
            _ => Contains::HostCode,
        };
        let variants = self.variants.iter().map(|variant| &variant.name);
        Resolved {
            contains: self.contains.unwrap_or(usual),
            resources: holding(&self.resources, &holds),
            patches: holding(&self.patches, &holds),
            prerequisites: holding(&self.prerequisites, &holds),
            system: build.map(|build| build.system.clone()),
            memory: build.and_then(|build| build.memory),
            settings: build.map(|build| build.settings(&holds)).unwrap_or_default(),
            files: holding(&self.install.files, &holds),
            links: holding(&self.install.links, &holds),
            test: test.map(|test| test.command.clone()),
            test_needs_gpu: test.and_then(|test| test.gpu.as_ref()).is_some_and(|when| holds(when)),
            rehearsal: test.and_then(|test| test.rehearsal.clone()),
            contracts: holding(&self.contracts, &holds),
            consumes: holding(&self.consumes, &holds),
            variants_of_defines: variants
                .filter_map(|name| Some((name.clone(), self.defines_steered_by(name)?)))
                .collect(),
        }
    }

    /// The defines that `variant` steers, if there are some and it changes nothing else that is built.
    fn defines_steered_by(&self, variant: &str) -> Option<BTreeSet<String>> {
        let is_tested = |when: &Spec| when.variants.contains_key(variant);
        let is_used = |template: &Template| {
            template.placeholders().any(|used| used.variant() == Some(variant))
        };
        let mut other_conditions = (self.variants.iter().map(|each| &each.when))
            .chain(self.dependencies.iter().map(|each| &each.when))
            .chain(self.resources.iter().map(|each| &each.when))
            .chain(self.patches.iter().map(|each| &each.when))
            .chain(self.install.files.iter().map(|each| &each.when))
            .chain(self.install.links.iter().map(|each| &each.when));
        if is_target_list(variant)
            || self.forward.iter().any(|name| name.value == variant)
            || self.install.links.iter().any(|link| is_used(&link.to))
            || other_conditions.any(|when| is_tested(when))
        {
            return None;
        }
        let mut defines = BTreeSet::new();
        for (when, settings) in &self.build.as_ref()?.cases {
            let is_steered = |template: &Template| is_tested(when) || is_used(template);
            let steered = settings.defines.iter().filter(|(_, value)| is_steered(value));
            if settings.templates().filter(|each| is_steered(each)).count()
                > steered.clone().count()
            {
                return None;
            }
            defines.extend(steered.map(|(name, _)| name.clone()));
        }
        (!defines.is_empty()).then_some(defines)
    }
}

fn holding<T: Clone>(tables: &[Conditional<T>], holds: impl Fn(&Spec) -> bool) -> Vec<T> {
    tables.iter().filter(|table| holds(&table.when)).map(|table| table.value.clone()).collect()
}
