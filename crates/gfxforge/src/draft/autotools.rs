//! Drafts a recipe from a project with a `configure` script.

use anyhow::Result;

use super::calls::{Quotes, calls, without_comments};
use super::model::{Draft, Project, Variant};
use super::names::{is_noise, is_value, version_in};

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    let text = without_comments(&project.text(&["configure.ac", "configure.in"]), &["#", "dnl"]);
    let calls_of = |name: &str| -> Vec<Vec<&str>> {
        let all = calls(&text, name, Quotes::Brackets).into_iter();
        all.map(|call| call.0.into_iter().map(unquoted).collect()).collect()
    };
    let macros = calls_of("m4_define");
    let expanded = |version: &str| {
        let value = |part| {
            macros
                .iter()
                .find(|call| call[0] == part)
                .and_then(|call| call.get(1))
                .map_or(part, |v| *v)
        };
        version.split('.').map(value).collect::<Vec<_>>().join(".")
    };
    let mut draft = Draft::default();
    if let Some([name, version, ..]) = calls_of("AC_INIT").first().map(Vec::as_slice) {
        (draft.name, draft.version) = (Some(name.to_string()), version_in(&expanded(version)));
    }
    for call in calls_of("PKG_CHECK_MODULES") {
        let words = call.get(1).into_iter().flat_map(|list| list.split([' ', '\n', ',']));
        let is_module = |word: &&str| is_value(word) && version_in(word).is_none();
        words.filter(is_module).for_each(|module| draft.want(module, ""));
    }
    for call in calls_of("AC_CHECK_LIB").iter().filter(|call| is_value(call[0])) {
        draft.want(call[0], "");
    }
    for call in calls_of("AC_ARG_ENABLE").iter().filter(|c| is_value(c[0]) && !is_noise(c[0])) {
        // By custom, the help shows the form that changes the default.
        let help = call.get(1).copied().unwrap_or_default();
        let sentence = calls(help, "AS_HELP_STRING", Quotes::Brackets);
        let sentence = sentence.first().and_then(|call| call.0.get(1).copied()).map(unquoted);
        let is_on =
            help.contains("--disable-") || help.replace([' ', '='], "").contains("defaultyes");
        if !help.contains(&format!("-{}=", call[0])) {
            let variant = Variant::switch(is_on, sentence.unwrap_or_default());
            let variant = draft.add_variant(call[0], variant);
            draft.define("", &format!("--enable-{}", call[0]), &format!("{{variant.{variant}}}"));
        }
    }
    draft.look_for_hip(
        project,
        &[text.clone(), project.text(&["Makefile.am", "Makefile.in"])].join("\n"),
    );
    draft.tie_hip_to_switch();
    Ok(draft)
}

fn unquoted(word: &str) -> &str {
    word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(word).trim()
}
