//! One module, in the two languages.

const NOTICE: &str = "Written by `gfxforge modules`, which leaves it alone once it is changed.";

pub(super) struct Modulefile {
    /// The package's name.
    pub name: String,
    /// The lines for `module whatis`.
    pub about: Vec<String>,
    /// The modules to load with it.
    pub dependencies: Vec<String>,
    /// What goes to the front of each search path.
    pub folders: Vec<(&'static str, String)>,
    /// The variable that names the prefix, and its value.
    pub variable: Option<(String, String)>,
}

impl Modulefile {
    /// Each call by its names in Lua and in Tcl, with its arguments.
    fn calls(&self) -> Vec<([&'static str; 2], Vec<String>)> {
        let one_line = |text: &String| text.replace(char::is_control, " ");
        let about =
            self.about.iter().map(|text| (["whatis", "module-whatis"], vec![one_line(text)]));
        let needs =
            self.dependencies.iter().map(|name| (["depends_on", "depends-on"], vec![name.clone()]));
        let folders = self.folders.iter().map(|(name, folder)| {
            (["prepend_path", "prepend-path"], vec![(*name).to_owned(), folder.clone()])
        });
        let variable =
            self.variable.clone().map(|(name, value)| (["setenv"; 2], vec![name, value]));
        about.chain(needs).chain(folders).chain(variable).collect()
    }

    pub(super) fn lua(&self) -> String {
        let line = |([name, _], words): ([&str; 2], Vec<String>)| {
            let words: Vec<String> = words.iter().map(|word| quoted(word, "\"\\")).collect();
            format!("{name}({})\n", words.join(", "))
        };
        format!("-- {NOTICE}\n{}", self.calls().into_iter().map(line).collect::<String>())
    }

    pub(super) fn tcl(&self) -> String {
        let line = |([_, name], words): ([&str; 2], Vec<String>)| {
            let words: Vec<String> = words.iter().map(|word| quoted(word, "\"\\$[]{}")).collect();
            format!("{name} {}\n", words.join(" "))
        };
        // Lmod by itself loads only one module of a name.
        let calls = self.calls().into_iter().chain([(["", "conflict"], vec![self.name.clone()])]);
        format!("#%Module1.0\n# {NOTICE}\n{}", calls.map(line).collect::<String>())
    }
}

/// A string in which none of the language's `special` characters has its meaning.
fn quoted(text: &str, special: &str) -> String {
    let escape = |c: char| match c {
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        _ if special.contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
