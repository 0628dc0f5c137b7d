//! Every relative link in the Markdown files leads to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use walkdir::{DirEntry, WalkDir};

/// The anchors that GitHub and GitLab give to the headings of a page.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn resolves(file: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { file.to_owned() } else { file.with_file_name(path) };
    let has_anchor = |page: String| anchors(&page).iter().any(|known| known == anchor);
    target.exists() && (anchor.is_empty() || fs::read_to_string(target).is_ok_and(has_anchor))
}

fn broken_links(file: &Path) -> Vec<String> {
    let page = fs::read_to_string(file).unwrap();
    let links = Parser::new_ext(&page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    links.filter(|link| !link.contains(':') && !resolves(file, link)).map(String::from).collect()
}

#[test]
fn every_link_of_the_manual_resolves() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let is_page = |entry: &DirEntry| entry.path().extension().is_some_and(|end| end == "md");
    let top = WalkDir::new(checkout).max_depth(1).into_iter();
    let below = ["docs", "crates"].into_iter().flat_map(|name| WalkDir::new(checkout.join(name)));
    let pages: Vec<DirEntry> = top.chain(below).map(Result::unwrap).filter(is_page).collect();
    assert!(pages.iter().any(|page| page.file_name() == "README.md"));

    let checked = pages.iter().map(|page| (page.path(), broken_links(page.path())));
    let faults: Vec<_> = checked.filter(|(_, links)| !links.is_empty()).collect();
    assert!(faults.is_empty(), "broken links: {faults:#?}");
}

#[test]
fn a_missing_page_or_heading_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.md");
    let page = "# The `[ci]` table\n\n```sh\n# comment\n```\n\n\
        [1](a.md#the-ci-table) [2](https://example.org/b.md) `[3](c.md)` [4](b.md) [5](#comment)";
    fs::write(&file, page).unwrap();
    assert_eq!(broken_links(&file), ["b.md", "#comment"]);
}
