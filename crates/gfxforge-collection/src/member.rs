//! One member of a collection, with all that it depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use gfxforge_target::Target;
use gfxforge_verify::{Error, Examination, Examiner, Options, Promise, Setting};

/// How many sound members one that fails is compared with.
const MAX_COMPARED: usize = 64;
const DIFFERENCES_SHOWN: usize = 4;

/// A Spack root or a package.
#[derive(Debug)]
pub struct Member {
    /// Unique in its collection.
    pub name: String,
    /// What it is, in the collection's own words.
    pub spec: String,
    /// A Spack root's hash.
    pub hash: Option<String>,
    /// Its row in a grid.
    pub row: String,
    /// Its column there.
    pub column: String,
    /// The packages worth listing, itself last.
    pub parts: Vec<Part>,
    pub(crate) plan: Result<Plan, String>,
    /// Says which of its dependencies are not at hand.
    pub(crate) absent: Option<String>,
    /// The package that it is a build of.
    pub(crate) package: String,
    /// How each package under it, and it, was built.
    pub(crate) choices: BTreeMap<String, Arc<Choices>>,
}

/// A package of a member.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Spack's hash of it.
    pub hash: String,
    /// Its prefix, or the name that its files start with in reports.
    pub place: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) promises: Vec<Promise>,
    pub(crate) setting: Setting,
    /// The collection's own records inside each package.
    pub(crate) exclude: Vec<String>,
}

/// The version and each variant of a build, by name, as a spec spells them: `@1.0`, `~tensile`.
pub(crate) type Choices = BTreeMap<String, String>;

impl Member {
    pub(crate) fn new(name: String, plan: Result<Plan, String>) -> Self {
        let (hash, column, parts, package, choices, absent) = Default::default();
        Self {
            spec: name.clone(),
            row: name.clone(),
            name,
            hash,
            column,
            parts,
            plan,
            absent,
            package,
            choices,
        }
    }

    /// Runs the checks, or gives the reason why its files cannot be had.
    pub fn examine(
        &self,
        examiner: &Examiner,
        options: &Options,
    ) -> Result<Result<Examination, Error>, &str> {
        let plan = self.plan.as_ref().map_err(String::as_str)?;
        let exclude = [&options.exclude[..], &plan.exclude].concat();
        let options = Options { setting: plan.setting.clone(), exclude, ..options.clone() };
        Ok(examiner.examine(&plan.promises, &options))
    }

    /// Says which of its dependencies may have a library that none of the collection has.
    pub fn where_to_find(&self, library: &str) -> Option<String> {
        let is_shipped = self.plan.as_ref().ok()?.setting.shipped.contains_key(library);
        let absent = self.absent.as_ref().filter(|_| !is_shipped)?;
        Some(format!("add the dependency that has {library}; {absent}"))
    }

    /// Says how it was built otherwise than the most alike of the `sound` builds of its package.
    /// Those for other GPUs explain only a lack of GPU code.
    pub fn difference_from(&self, sound: &[&Self], lacks_gpu: bool) -> Option<String> {
        let kin =
            || sound.iter().filter(|other| other.package == self.package && other.hash.is_some());
        let (near, far) = (
            kin().filter(|o| o.column == self.column),
            kin().filter(|o| lacks_gpu && o.column != self.column),
        );
        let compared =
            near.chain(far).take(MAX_COMPARED).map(|other| (self.differences(other), other));
        let (differences, other) = compared.min_by_key(|(all, _)| all.len())?;
        if differences.is_empty() {
            return Some(format!(
                "install it again, or compare their compilers: it has the same versions and variants as {}, which is complete",
                other.name
            ));
        }
        let more = match differences.len().saturating_sub(DIFFERENCES_SHOWN) {
            0 => String::new(),
            more => format!("; and {more} more"),
        };
        let shown = differences[..differences.len().min(DIFFERENCES_SHOWN)].join("; ");
        Some(format!("it differs from {}, which is complete: {shown}{more}", other.name))
    }

    fn differences(&self, other: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.choices.keys().chain(other.choices.keys()).collect();
        let difference = |name: &String| match (self.choices.get(name), other.choices.get(name)) {
            (Some(own), Some(sound)) => {
                let apart = |a: &Choices, b: &Choices| -> String {
                    a.iter()
                        .filter(|(key, value)| b.get(*key) != Some(value))
                        .map(|(_, v)| &**v)
                        .collect()
                };
                (own != sound).then(|| {
                    format!(
                        "it has {name}{} in place of {name}{}",
                        apart(own, sound),
                        apart(sound, own)
                    )
                })
            }
            (Some(_), None) => Some(format!("it has {name}")),
            (None, _) => Some(format!("it lacks {name}")),
        };
        names.into_iter().filter_map(difference).collect()
    }
}

/// The heading of the column for these targets.
pub(crate) fn column_of(targets: &[Target]) -> String {
    Vec::from_iter(targets.iter().map(Target::to_string)).join(",")
}
