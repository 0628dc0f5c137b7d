//! Names from a file stay text in every report.

use gfxforge_fixtures::{Folder, device};

use crate::{gfxforge, importer};

pub(crate) const NAME: &str =
    "<img src=x onerror=document.title='ran'>\x1b[2J\n::error::|[a](b)`\"&{0}\u{9b}\u{202e}\x7f";

/// `p/`: a library whose file name, import and kernel each hold [`NAME`].
pub(crate) fn install() -> Folder {
    let folder = Folder::default();
    let stand_in = "Q".repeat(NAME.len());
    let source = importer(&[stand_in.clone(), "second".to_owned()]);
    folder.gpu_library("x.so", &[device::bundle("gfx90a", &[NAME])], &source, "");
    folder.edit("x.so", |bytes| {
        let at = bytes.windows(NAME.len()).position(|part| part == stand_in.as_bytes()).unwrap();
        bytes[at..at + NAME.len()].copy_from_slice(NAME.as_bytes());
    });
    folder.rename("x.so", &format!("p/lib{NAME}.so"));
    folder.library("other/liby.so", "int y;", "");
    folder
}

#[test]
fn no_report_holds_a_control_character_or_markup_from_a_name() {
    let folder = install();
    for command in ["verify p", "inspect p --kernels --symbols", "diff p other --consumer p"] {
        let all = ["text", "json", "markdown", "html", "junit", "sarif"];
        for format in &all[..if command == "verify p" { 6 } else { 4 }] {
            let out = gfxforge(&folder, &format!("{command} --format {format}")).stdout;
            let is_hidden = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
            assert!(out.contains("onerror") && !out.contains(is_hidden), "{command} {format}");
            assert!(!out.contains("\n::error"), "{command} {format}");
            match *format {
                "text" => assert!(out.contains(r"\u{1b}[2J\n::error")),
                "markdown" => assert!(!out.contains("<img") && out.contains(r"\|\[a\](b)\`")),
                "html" => assert!(!out.contains("<img")),
                "junit" => assert!(roxmltree::Document::parse(&out).is_ok()),
                "sarif" => assert!(
                    out.contains(r"\\[a\\](b)")
                        && out.contains("{{0}}")
                        && out.contains("lib%3Cimg%20")
                ),
                _ => {}
            }
        }
    }
}

#[test]
fn json_gives_the_names_back_unchanged() {
    let report = gfxforge(&install(), "verify p --format json").json();
    assert_eq!(report["findings"][0]["symbol"], NAME);
    assert_eq!(report["findings"][0]["file"], format!("lib{NAME}.so"));
}

#[test]
fn a_name_that_demangles_without_end_is_left_mangled() {
    // Each template argument repeats the one before it twice.
    let levels = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|n| format!("S_IS{n}_S{n}_E"));
    let name = format!("_Z1f1pIiiE{}", levels.collect::<String>());
    let folder = Folder::default();
    folder.library("p/libx.so", &importer(std::slice::from_ref(&name)), "");
    let run = gfxforge(&folder, "verify p --verbose");
    assert!(run.status == 1 && run.stdout.len() < 2000, "{}", run.stdout.len());
}
