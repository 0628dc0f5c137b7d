//! Drafts a recipe from a CMake project, which is read and never run.

mod condition;
mod files;
mod notes;
mod outcome;
mod reader;
mod survey;
mod syntax;
mod text;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;
use gfxforge_recipe::Contains;

use self::outcome::{Fact, Outcome};
use self::reader::Defines;
use self::survey::{Survey, value_of};
use self::variables::UNKNOWN;
use super::model::{Draft, Project, Variant, quoted};
use super::names::{is_for_this_cpu, is_noise};
use super::sources::Code;

/// The variant of each option that has one.
type Names = BTreeMap<String, String>;

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    let survey = survey(project, &|name| !is_noise(name));
    let Outcome { name, version, about, .. } = (*survey.plain).clone();
    let mut draft = Draft { name, version, about, ..Draft::default() };
    let names = add_variants(&mut draft, &survey, project.defines);
    for (name, value) in project.defines.iter().filter(|(name, _)| !names.contains_key(*name)) {
        draft.define("", name, value);
    }
    for fact in survey.facts.keys() {
        for settings in survey.conditions(fact) {
            let when = spec(settings, &names, &draft);
            match fact {
                Fact::LooksFor(package) => draft.want(package, &when),
                Fact::Fetches(name) => drop(draft.downloads.insert((name.clone(), when))),
                _ => {}
            }
        }
    }
    add_gpus(&mut draft, &survey, &names, project);
    add_remarks(&mut draft, &survey);
    Ok(draft)
}

/// What the project may do with HIP, given its defines.
pub(super) fn hip_code(project: &Project<'_>) -> Code {
    let survey = survey(project, &|_| false);
    let has_kernels = |outcome: &Rc<Outcome>| outcome.has_kernels() && outcome.installs_code();
    let with_hip = survey.with_hip.values().next();
    Code { uses_hip: with_hip.is_some(), has_kernels: with_hip.is_some_and(has_kernels) }
}

fn survey(project: &Project<'_>, changeable: &dyn Fn(&str) -> bool) -> Survey {
    let literal = |(name, value): (&String, &String)| {
        (name.clone(), if value.contains('{') { UNKNOWN } else { value }.to_owned())
    };
    let defines = project.defines.iter().map(literal).collect();
    Survey::of(project.top, project.subdir, &defines, changeable)
}

fn spec(settings: &Defines, names: &Names, draft: &Draft) -> String {
    let (mut switches, mut choices) = (String::new(), String::new());
    for (variant, value) in settings.iter().filter_map(|(name, v)| Some((names.get(name)?, v))) {
        if draft.variants.get(variant).is_some_and(|variant| !variant.values.is_empty()) {
            choices += &format!(" {variant}={value}");
        } else {
            switches += &format!("{}{variant}", if value == "ON" { '+' } else { '~' });
        }
    }
    (switches + &choices).trim().to_owned()
}

/// What all of these settings have in common.
fn common(all: &[&Defines]) -> Defines {
    let mut shared = all.first().copied().cloned().unwrap_or_default();
    shared.retain(|name, value| all.iter().all(|each| each.get(name) == Some(value)));
    shared
}

fn add_variants(draft: &mut Draft, survey: &Survey, defines: &Defines) -> Names {
    let conditions = survey.facts.keys().flat_map(|fact| survey.conditions(fact));
    let deciding: BTreeSet<&String> = conditions.flat_map(Defines::keys).collect();
    let mut names = Names::new();
    for knob in survey.knobs.iter().filter(|knob| !is_noise(&knob.name)) {
        let (name, default) = (&knob.name, value_of(knob, defines));
        let is_listed = knob.values.contains(&default) || ["ON", "OFF"].contains(&&*default);
        // A variant would tie down a default that the project works out from the others.
        if !is_listed || (survey.unsteady.contains(name) && !deciding.contains(name)) {
            continue;
        }
        let is_switch = knob.values.is_empty();
        let variant = Variant {
            default: if is_switch { (default == "ON").to_string() } else { quoted(&default) },
            values: knob.values.clone(),
            description: knob.description.clone(),
            is_for_this_cpu: is_for_this_cpu(name) && default == "OFF",
            when: String::new(),
        };
        names.insert(name.clone(), draft.add_variant(name, variant));
    }
    for (option, variant) in &names {
        let mut needs = common(&survey.conditions(&Fact::HasOption(option.clone())));
        needs.remove(option);
        let when = spec(&needs, &names, draft);
        draft.define(&when, option, &format!("{{variant.{variant}}}"));
        draft.variants.entry(variant.clone()).and_modify(|variant| variant.when = when);
    }
    names
}

fn add_gpus(draft: &mut Draft, survey: &Survey, names: &Names, project: &Project<'_>) {
    let plain = &survey.plain;
    let when = |fact: &Fact, draft: &Draft| {
        let all = survey.conditions(fact);
        let shared = common(&all);
        // A variant has one condition. Of several that share nothing, the plainest is taken.
        let plainest = all.iter().copied().min_by_key(|each| each.len());
        plainest.map(|one| spec(if shared.is_empty() { one } else { &shared }, names, draft))
    };
    let is_blind = |outcome: &Outcome| outcome.has_gaps || outcome.is_cut_short;
    let in_tree = || Code::of_tree(&project.folder());
    let (outcome, has_kernels): (&Rc<Outcome>, bool) = match survey.with_hip.first_key_value() {
        Some((fact, outcome)) => {
            draft.amd = when(fact, draft);
            let is_declared = outcome.has_hip_language || outcome.target_variable.is_some();
            let is_hidden = || is_blind(outcome) && in_tree().has_kernels;
            (outcome, outcome.has_kernels() || is_declared || is_hidden())
        }
        // The sources may be chosen by a setting that is still to be made.
        None if plain.stop.is_some() && in_tree().is_hip_with_kernels() => {
            draft.amd = Some(String::new());
            (plain, true)
        }
        None => (plain, false),
    };
    draft.cuda = when(&Fact::Cuda, draft).filter(|when| !when.is_empty() || draft.amd.is_none());

    let has_code = [plain, outcome].iter().any(|each| each.installs_code() || is_blind(each));
    draft.contains = match (has_code, has_kernels || draft.cuda.is_some()) {
        (false, _) => Contains::Files,
        (true, false) => Contains::HostCode,
        (true, true) => Contains::DeviceCode,
    }
    .into();
    if let Some(when) = draft.amd.clone() {
        draft.build.extend(outcome.has_hip_language.then(|| ("language", quoted("hip"))));
        draft.build.extend(outcome.target_variable.iter().map(|n| ("target_variable", quoted(n))));
        if has_kernels && has_code && !outcome.passes_targets && outcome.target_variable.is_none() {
            let own = project.defines.get("CMAKE_CXX_FLAGS").map_or("", String::as_str);
            draft.define(&when, "CMAKE_CXX_FLAGS", format!("{{gpu.flags}} {own}").trim());
        }
    }
}

fn add_remarks(draft: &mut Draft, survey: &Survey) {
    let Outcome { stop, outside_file, installed, has_gaps, .. } = &*survey.plain;
    let stops =
        |text| format!("with these settings the project stops: {text} (-D NAME=VALUE adds one)");
    draft.remarks.extend(stop.as_ref().map(stops));
    draft.remarks.extend(outside_file.as_ref().map(|file| {
        format!(
            "the project reads {file} from outside its folder; name a folder above, with --subdir"
        )
    }));
    if survey.is_cut_short {
        draft.remarks.push(
            "the project's CMake code is too long or deep, so some options were not tried".into(),
        );
    } else if installed.is_empty() && !has_gaps {
        draft
            .remarks
            .push("the project installs nothing; add install() rules, or [install]".into());
    }
}
