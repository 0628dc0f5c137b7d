//! Follows a project's CMake code as CMake would on Linux, and starts no program.
//!
//! Where a condition cannot be decided, every branch is read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::condition::Condition;
use super::files::{Files, TOP, is_beside_source, joined};
use super::notes::Notes;
use super::outcome::Outcome;
use super::syntax::{Argument, Command, parse};
use super::variables::{UNKNOWN, Values, Variables, is_known, items};

/// How deep blocks, calls and files may nest.
const MAX_DEPTH: usize = 100;
/// What one command counts for, in bytes of expanded text.
const COST_OF_COMMAND: usize = 100;

/// What CMake sets for a build on Linux. Its other variables are not known.
const PRESET: [(&str, &str); 15] = [
    ("UNIX", "1"),
    ("LINUX", "1"),
    ("CMAKE_HOST_UNIX", "1"),
    ("CMAKE_HOST_WIN32", ""),
    ("CMAKE_HOST_APPLE", ""),
    ("CMAKE_SYSTEM_NAME", "Linux"),
    ("CMAKE_HOST_SYSTEM_NAME", "Linux"),
    ("CMAKE_SYSTEM_PROCESSOR", std::env::consts::ARCH),
    ("CMAKE_CROSSCOMPILING", "FALSE"),
    ("CMAKE_BUILD_TYPE", "Release"),
    ("CMAKE_CONFIGURATION_TYPES", ""),
    ("CMAKE_MODULE_PATH", ""),
    ("CMAKE_BINARY_DIR", "/build"),
    ("CMAKE_CURRENT_BINARY_DIR", "/build"),
    ("PROJECT_BINARY_DIR", "/build"),
];

/// The value of each `-D`.
pub(super) type Defines = BTreeMap<String, String>;

/// A function or a macro.
#[derive(Clone)]
struct Routine {
    script: Rc<[Command]>,
    start: usize,
    parameters: Vec<String>,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Continue,
    Break,
    Return,
}

struct Reader<'a> {
    notes: Notes<'a>,
    routines: HashMap<String, Routine>,
    /// The files that are being read and the calls that are running, each with its source folder.
    open: HashSet<[String; 2]>,
    depth: usize,
    allowance: usize,
}

/// Reads the project in the folder `subdir`. The work done is taken from `allowance`.
pub(super) fn read(
    files: &mut Files,
    subdir: &str,
    defines: &Defines,
    allowance: &mut usize,
) -> Outcome {
    let (mut variables, folder) = (Variables::default(), joined(TOP, subdir));
    variables.enter(false);
    variables.foreign_starts.insert("cmake".to_owned());
    variables.cache.extend(PRESET.map(|(name, value)| (name.to_owned(), value.to_owned())));
    variables.set("CMAKE_SOURCE_DIR", &folder);
    variables.set("CMAKE_CURRENT_SOURCE_DIR", &folder);
    let notes = Notes::new(variables, files, defines);
    let (routines, open) = Default::default();
    let mut reader = Reader { notes, routines, open, depth: 0, allowance: *allowance };
    reader.file(&joined(&folder, "CMakeLists.txt"));
    *allowance = allowance.saturating_sub(reader.notes.variables.expanded);
    reader.notes.finish()
}

impl Reader<'_> {
    fn variables(&mut self) -> &mut Variables {
        &mut self.notes.variables
    }

    fn words(&mut self, arguments: &[Argument]) -> Vec<String> {
        self.variables().words(arguments).into_iter().map(|word| word.text).collect()
    }

    /// Charges for one step, and says whether it may be taken.
    fn may_go_on(&mut self) -> bool {
        self.variables().expanded += COST_OF_COMMAND;
        let is_spent = self.notes.variables.expanded > self.allowance || self.depth > MAX_DEPTH;
        self.notes.outcome.is_cut_short |= is_spent;
        !is_spent
    }

    /// False if there is no such file.
    fn file(&mut self, path: &str) -> bool {
        let Some(script) = self.notes.files.script(path) else { return false };
        // In a project that configures, something ends the cycle, if only a condition not known here.
        let visit = [path.to_owned(), self.notes.folder()];
        if !self.open.insert(visit.clone()) {
            return true;
        }
        let folder = joined(path, "..");
        let places = [("CMAKE_CURRENT_LIST_FILE", path), ("CMAKE_CURRENT_LIST_DIR", &folder)];
        let before = places.map(|(name, _)| self.variables().plain(name).map(str::to_owned));
        places.iter().for_each(|(name, value)| self.variables().set(name, value));
        self.with_parameters(Values::new(), &script, 0..script.len());
        for ((name, _), value) in places.iter().zip(before) {
            self.variables().assign(name, value);
        }
        self.open.remove(&visit);
        true
    }

    fn with_parameters(&mut self, own: Values, script: &Rc<[Command]>, body: Range<usize>) -> Flow {
        let outer = std::mem::replace(&mut self.variables().parameters, own);
        let flow = self.block(script, body);
        self.variables().parameters = outer;
        flow
    }

    fn block(&mut self, script: &Rc<[Command]>, body: Range<usize>) -> Flow {
        let (mut at, mut flow) = (body.start, Flow::Next);
        self.depth += 1;
        while at < body.end && flow == Flow::Next && self.may_go_on() {
            let command = &script[at];
            flow = match command.name.as_str() {
                "if" => self.branches(script, &mut at),
                "foreach" | "while" | "function" | "macro" => {
                    let start = std::mem::replace(&mut at, command.closer);
                    self.loop_or_routine(script, start)
                }
                "return" => Flow::Return,
                "break" => Flow::Break,
                "continue" => Flow::Continue,
                _ => self.command(command),
            };
            at += 1;
        }
        self.depth -= 1;
        flow
    }

    /// Reads commands that may or may not run.
    fn guess(&mut self, script: &Rc<[Command]>, body: Range<usize>) {
        self.variables().enter(true);
        self.block(script, body);
        self.variables().leave();
    }

    fn holds(&mut self, arguments: &[Argument]) -> Option<bool> {
        let Notes { variables, files, .. } = &mut self.notes;
        Condition { words: &variables.words(arguments), variables, files }.holds()
    }

    /// Moves `at` from an `if` to its `endif`.
    fn branches(&mut self, script: &Rc<[Command]>, at: &mut usize) -> Flow {
        let (mut flow, mut is_taken, mut is_certain) = (Flow::Next, false, true);
        let is_clause = |command: &&Command| ["if", "elseif", "else"].contains(&&*command.name);
        while let Some(clause) = script.get(*at).filter(is_clause) {
            let body = std::mem::replace(at, clause.closer) + 1..clause.closer;
            if is_taken {
                continue;
            }
            let holds =
                if clause.name == "else" { Some(true) } else { self.holds(&clause.arguments) };
            is_taken = holds == Some(true);
            is_certain &= holds.is_some();
            if is_taken && is_certain {
                flow = self.block(script, body);
            } else if holds != Some(false) {
                self.guess(script, body);
            }
        }
        flow
    }

    fn loop_or_routine(&mut self, script: &Rc<[Command]>, start: usize) -> Flow {
        let Command { name, arguments, closer } = &script[start];
        let (words, body) = (self.words(arguments), start + 1..*closer);
        let Some((first, rest)) = words.split_first() else { return Flow::Next };
        if name == "while" {
            self.guess(script, body);
        } else if name == "foreach" {
            for item in self.loop_items(rest) {
                self.variables().set(first, &item);
                if !is_known(&item) {
                    self.guess(script, body.clone());
                    continue;
                }
                match self.block(script, body.clone()) {
                    Flow::Return => return Flow::Return,
                    Flow::Break => break,
                    _ => {}
                }
            }
        } else {
            let routine = Routine { script: script.clone(), start, parameters: rest.to_vec() };
            self.routines.insert(first.to_lowercase(), routine);
        }
        Flow::Next
    }

    fn loop_items(&mut self, words: &[String]) -> Vec<String> {
        let (mut all, mut are_lists) = (Vec::new(), false);
        for word in words {
            match word.as_str() {
                "RANGE" | "ZIP_LISTS" => return vec![UNKNOWN.to_owned()],
                "IN" | "ITEMS" | "LISTS" => are_lists = word == "LISTS",
                _ if are_lists => {
                    let list = self.variables().get(word).unwrap_or_default();
                    all.extend(items(&list).map(str::to_owned));
                }
                _ => all.push(word.clone()),
            }
        }
        all
    }

    fn command(&mut self, command: &Command) -> Flow {
        let words = self.words(&command.arguments);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (command.name.as_str(), &words[..]) {
            ("include", [name, ..]) => self.include(name),
            ("include_guard", _) => return self.include_guard(),
            ("add_subdirectory", [name, ..]) => self.subdirectory(name),
            ("cmake_dependent_option", [name, about, default, needs, otherwise]) => {
                let mut needs =
                    parse_each(needs).into_iter().map(|each| self.holds(&each.arguments));
                if needs.any(|holds| holds == Some(false)) {
                    self.variables().set(name, otherwise);
                } else {
                    self.notes.command("option", &[name, about, default]);
                }
            }
            // A project may wrap this one, and still looks for the package.
            ("find_package", _) => self.notes.command("find_package", &words),
            (name, _) => match self.routines.get(name).cloned() {
                Some(routine) => {
                    self.notes.note_version(name, &words);
                    return self.call_unless_endless(name, &routine, &words);
                }
                None => self.notes.command(name, &words),
            },
        }
        Flow::Next
    }

    /// A call that repeats itself under a condition that is not known would never come to an end.
    fn call_unless_endless(&mut self, name: &str, routine: &Routine, words: &[&str]) -> Flow {
        let visit = [format!("{name}({})", words.join(";")), self.notes.folder()];
        let is_outermost = self.open.insert(visit.clone());
        if !is_outermost && self.variables().is_guessing() {
            return Flow::Next;
        }
        let flow = self.call(routine, words);
        if is_outermost {
            self.open.remove(&visit);
        }
        flow
    }

    fn call(&mut self, routine: &Routine, words: &[&str]) -> Flow {
        let Routine { script, start, parameters } = routine;
        let given = words.iter().map(|word| word.to_string());
        let mut own: Values = parameters.iter().cloned().zip(given.clone()).collect();
        own.extend((0..).map(|index| format!("ARGV{index}")).zip(given));
        own.insert("ARGC".into(), words.len().to_string());
        own.insert("ARGV".into(), words.join(";"));
        own.insert("ARGN".into(), words.get(parameters.len()..).unwrap_or_default().join(";"));
        let body = start + 1..script[*start].closer;
        if script[*start].name == "macro" {
            return self.with_parameters(own, script, body);
        }
        self.variables().enter(false);
        own.into_iter().for_each(|(name, value)| self.variables().assign(&name, Some(value)));
        self.with_parameters(Values::new(), script, body);
        self.variables().leave();
        Flow::Next
    }

    fn include(&mut self, name: &str) {
        let modules = self.variables().get("CMAKE_MODULE_PATH").unwrap_or_default();
        let (here, module) = (self.notes.folder(), format!("{name}.cmake"));
        let places = items(&modules).map(|folder| joined(&joined(&here, folder), &module));
        if !places.chain([joined(&here, name)]).any(|place| self.file(&place)) {
            self.note_unread(name);
        }
    }

    fn include_guard(&mut self) -> Flow {
        let variables = self.variables();
        let file = variables.plain("CMAKE_CURRENT_LIST_FILE").unwrap_or_default();
        let mark = format!("included {file}");
        if variables.plain(&mark) == Some("1") {
            return Flow::Return;
        }
        variables.set(&mark, "1");
        Flow::Next
    }

    fn subdirectory(&mut self, name: &str) {
        let folder = joined(&self.notes.folder(), name);
        self.variables().enter(false);
        self.variables().set("CMAKE_CURRENT_SOURCE_DIR", &folder);
        let is_read = self.file(&joined(&folder, "CMakeLists.txt"));
        self.variables().leave();
        if !is_read {
            self.notes.outcome.has_gaps = true;
            self.note_unread(name);
        }
    }

    fn note_unread(&mut self, name: &str) {
        let path = joined(&self.notes.folder(), name);
        if is_known(name) && is_beside_source(&path) && !self.variables().is_guessing() {
            let file = path.rsplit('/').next().unwrap_or_default();
            self.notes.outcome.outside_file.get_or_insert(file.to_owned());
        }
    }
}

/// Each condition of a list, as an `if` command.
fn parse_each(conditions: &str) -> Vec<Command> {
    items(conditions).flat_map(|condition| parse(&format!("if({condition})"))).collect()
}
