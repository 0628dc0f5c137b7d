//! Drafts a recipe from a Meson project.

use anyhow::Result;

use super::calls::{Call, Quotes, calls, strings, without_comments};
use super::model::{Draft, Project, Variant, quoted};
use super::names::{is_for_this_cpu, is_noise, is_target_variable, is_value, version_in};
use super::sources;

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    let folder = project.folder();
    let is_own = |file: &std::path::PathBuf| {
        let is_vendored = file.starts_with(folder.join("subprojects"));
        file.ends_with("meson.build") && !is_vendored && !sources::is_aside(&folder, file)
    };
    let scripts =
        sources::files(&folder, usize::MAX).filter(is_own).filter_map(|f| sources::read(&f));
    let text = without_comments(&scripts.collect::<Vec<_>>().join("\n"), &["#"]);

    let mut draft = Draft::default();
    if let Some(call) = calls(&text, "project", Quotes::Marks).first() {
        draft.name = call.first_text().map(str::to_owned);
        draft.version = call.text("version").and_then(version_in);
        draft.about.extend(call.text("license").map(|text| ("license", text.to_owned())));
    }
    for call in ["dependency", "find_library"].iter().flat_map(|f| calls(&text, f, Quotes::Marks)) {
        call.first_text().filter(|name| !name.is_empty()).inspect(|name| draft.want(name, ""));
    }
    draft.look_for_hip(project, &text);
    let options = without_comments(&project.text(&["meson.options", "meson_options.txt"]), &["#"]);
    calls(&options, "option", Quotes::Marks).iter().for_each(|call| add_option(&mut draft, call));
    draft.tie_hip_to_switch();
    Ok(draft)
}

fn add_option(draft: &mut Draft, call: &Call<'_>) {
    let Some(name) = call.first_text().filter(|name| !is_noise(name)) else { return };
    let value = call.keyword("value").map(|value| value.trim_matches('\''));
    let mut variant = Variant::switch(false, call.text("description").unwrap_or_default());
    match call.text("type").unwrap_or_default() {
        "array" | "string" if draft.amd.is_some() && is_target_variable(name) => {
            return draft.define("", name, "{variant.amdgpu_target:,}");
        }
        "boolean" if is_for_this_cpu(name) => variant.is_for_this_cpu = true,
        "boolean" => variant.default = (value != Some("false")).to_string(),
        // What is left to `auto` would hang on what the machine has.
        "feature" => variant.default = (value == Some("enabled")).to_string(),
        "combo" => {
            let choices = strings(call.keyword("choices").unwrap_or_default());
            let default =
                value.or(choices.first().copied()).filter(|value| choices.contains(value));
            let Some(default) = default.filter(|_| choices.iter().all(|each| is_value(each)))
            else {
                return;
            };
            variant.default = quoted(default);
            variant.values = choices.into_iter().map(str::to_owned).collect();
        }
        _ => return,
    }
    let variant = draft.add_variant(name, variant);
    draft.define("", name, &format!("{{variant.{variant}}}"));
}
