//! The files that `find_package` stops without. Nothing is run: only the commands that every
//! consumer reaches are followed, and a path that is not plain from the text is passed over.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::place::{expand, find, normal, read};
use super::script::{Command, commands};
use crate::install::Layout;

const MAX_DEPTH: usize = 16;
const LIST_FILE: &str = "CMAKE_CURRENT_LIST_FILE";
const LIST_FOLDER: &str = "CMAKE_CURRENT_LIST_DIR";

pub(super) fn absent(layout: &Layout, config: &Path) -> Vec<String> {
    let (variables, seen, absent) = Default::default();
    let mut reader = Reader { layout, variables, seen, absent };
    reader.follow(config, 0);
    reader.absent.iter().map(|path| layout.name(path)).collect()
}

struct Reader<'a> {
    layout: &'a Layout,
    variables: BTreeMap<String, String>,
    seen: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
}

impl Reader<'_> {
    fn follow(&mut self, file: &Path, depth: usize) {
        let is_new = depth < MAX_DEPTH && self.seen.insert(file.to_owned());
        let Some(text) = is_new.then(|| read(file)).flatten() else { return };
        // For each open block, whether every consumer gets there.
        let mut blocks = Vec::new();
        for Command { name, words } in commands(&text) {
            self.enter(file);
            let is_reached = blocks.last().is_none_or(|&last| last);
            match &*name {
                "if" => blocks.push(is_reached && matches!(words[..], ["NOT", "TARGET", _])),
                "foreach" | "while" | "function" | "macro" => blocks.push(false),
                "else" | "elseif" => blocks.last_mut().into_iter().for_each(|last| *last = false),
                "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" => {
                    _ = blocks.pop()
                }
                _ if is_reached => self.obey(&name, &words, depth),
                // Exported targets turn a prefix of `/` into nothing, which names the same place.
                "set" if words.first() == Some(&"_IMPORT_PREFIX") => {}
                "set" | "get_filename_component" => {
                    words.first().and_then(|&name| self.variables.remove(name));
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, file: &Path) {
        for (name, path) in [(LIST_FILE, file), (LIST_FOLDER, file.parent().unwrap_or(file))] {
            self.variables.insert(name.to_owned(), path.to_string_lossy().into_owned());
        }
    }

    fn obey(&mut self, name: &str, words: &[&str], depth: usize) {
        match (name, words) {
            ("set", [variable, value]) => self.set(variable, self.path(value)),
            ("set_and_check", [variable, value]) => {
                self.require(value);
                self.set(variable, self.path(value));
            }
            ("get_filename_component", [variable, value, "PATH" | "DIRECTORY"]) => {
                self.set(variable, self.path(value).and_then(|p| Some(p.parent()?.to_owned())));
            }
            ("get_filename_component", [variable, value, "ABSOLUTE" | "REALPATH"]) => {
                self.set(variable, self.path(value));
            }
            ("set" | "get_filename_component", [variable, ..]) => self.set(variable, None),
            ("include", [file, options @ ..]) if !options.contains(&"OPTIONAL") => {
                if let Some(file) = self.require(file) {
                    self.follow(&file, depth + 1);
                }
            }
            ("list", ["APPEND", list, files @ ..])
                if list.to_lowercase().contains("_import_check_files_for_") =>
            {
                files.iter().for_each(|file| _ = self.require(file));
            }
            // Exported targets include a file for each build type.
            ("file", ["GLOB", list, pattern]) if list.to_lowercase().ends_with("config_files") => {
                self.matching(pattern).iter().for_each(|file| self.follow(file, depth + 1));
            }
            _ => {}
        }
    }

    fn set(&mut self, variable: &str, path: Option<PathBuf>) {
        match path {
            Some(path) => self.variables.insert(variable.to_owned(), path.to_string_lossy().into()),
            None => self.variables.remove(variable),
        };
    }

    fn path(&self, word: &str) -> Option<PathBuf> {
        let path = expand(word, |name| self.variables.get(name))?;
        (path.starts_with('/') && !word.contains([';', '@', '<', '\\'])).then(|| normal(&path))
    }

    fn require(&mut self, word: &str) -> Option<PathBuf> {
        let path = self.path(word)?;
        let found = find(self.layout, &path);
        self.absent.extend(found.is_none().then_some(path));
        found
    }

    fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        let list = || {
            let pattern = self.path(pattern)?;
            let (start, end) = pattern.file_name()?.to_str()?.split_once('*')?;
            let folder = find(self.layout, pattern.parent()?)?;
            let names = self.layout.list(&folder).into_iter();
            let names = names.filter(|name| name.starts_with(start) && name.ends_with(end));
            Some(names.filter_map(|name| self.layout.resolve(&folder, name).ok()).collect())
        };
        list().unwrap_or_default()
    }
}
