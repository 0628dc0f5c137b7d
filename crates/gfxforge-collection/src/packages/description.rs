//! A package's name and dependencies, from each format's own description.

use gfxforge_archive::Metadata;
use serde::Deserialize;

use super::rpm::Header;
use super::version::Bound;

/// Whose names a package goes by. One kind never satisfies another's dependency.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    #[default]
    Debian,
    Rpm,
    Conda,
    Wheel,
}

#[derive(Debug, Default)]
pub(super) struct Description {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) version: String,
    /// Empty if it suits any.
    pub(super) architecture: String,
    /// The names under which others may ask for it, its own first.
    pub(super) provides: Vec<String>,
    /// Each is a list of alternatives.
    pub(super) depends: Vec<Vec<Dependency>>,
}

#[derive(Debug)]
pub(super) struct Dependency {
    pub(super) name: String,
    pub(super) bounds: Vec<Bound>,
}

impl Dependency {
    /// Reads `name (>= 1)`, `name:any`, `name >=1,<2 build` or `name[extra]>=1`.
    fn parse(text: &str) -> Self {
        let text = text.trim();
        let is_of_name = |c: char| c.is_alphanumeric() || "+-._".contains(c);
        let rest = text.trim_start_matches(is_of_name);
        let name = text[..text.len() - rest.len()].to_owned();
        let rest =
            rest.rsplit([']', '(']).next().filter(|rest| !rest.starts_with(':')).unwrap_or("");
        let bounds =
            rest.trim_end_matches(')').split(',').map(str::trim).filter(|text| !text.is_empty());
        let without_build = |text: &str| {
            let after_sign = text.trim_start_matches(['<', '>', '=', '!', '~', ' ']);
            let build = after_sign.find(' ').map_or(0, |at| after_sign.len() - at);
            Bound::parse(&text[..text.len() - build])
        };
        Self { name, bounds: bounds.map(without_build).collect() }
    }
}

impl Description {
    pub(super) fn read(metadata: &Metadata) -> Result<Self, String> {
        let mut description = match metadata {
            Metadata::Debian(control) => debian(&fields(control)),
            Metadata::Rpm(header) => rpm(&Header::parse(header).ok_or("its header is damaged")?),
            Metadata::Conda(index) => conda(index)?,
            Metadata::Wheel(text) => wheel(&fields(text)),
        };
        if description.name.is_empty() {
            return Err("its description has no name".to_owned());
        }
        if ["all", "noarch"].contains(&&*description.architecture) {
            description.architecture.clear();
        }
        let own = if description.kind == Kind::Wheel {
            python_name(&description.name)
        } else {
            description.name.clone()
        };
        description.provides.insert(0, own);
        Ok(description)
    }
}

/// The `Key: value` fields before the first blank line, with keys in lower case.
struct Fields(Vec<(String, String)>);

fn fields(bytes: &[u8]) -> Fields {
    let mut fields: Vec<(String, String)> = Vec::new();
    let text = String::from_utf8_lossy(bytes);
    for line in text
        .trim_start_matches(['\u{feff}', '\r', '\n'])
        .lines()
        .take_while(|line| !line.is_empty())
    {
        match (fields.last_mut(), line.split_once(':')) {
            (Some((_, value)), _) if line.starts_with([' ', '\t']) => *value += line,
            (_, Some((key, value))) => fields.push((key.to_lowercase(), value.trim().to_owned())),
            _ => {}
        }
    }
    Fields(fields)
}

impl Fields {
    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |field| field.0 == key).map(|field| &*field.1)
    }

    fn one(&self, key: &str) -> String {
        self.all(key).next().unwrap_or_default().to_owned()
    }
}

fn debian(control: &Fields) -> Description {
    let list = |key| control.all(key).flat_map(|value| value.split(','));
    let depends = list("pre-depends").chain(list("depends"));
    Description {
        kind: Kind::Debian,
        name: control.one("package"),
        version: control.one("version"),
        architecture: control.one("architecture"),
        provides: list("provides").map(|item| Dependency::parse(item).name).collect(),
        depends: depends.map(|item| item.split('|').map(Dependency::parse).collect()).collect(),
    }
}

fn wheel(metadata: &Fields) -> Description {
    let always =
        |line: &&str| line.split_once(';').is_none_or(|(_, marker)| !marker.contains("extra"));
    let dependency = |line: &str| {
        let Dependency { name, bounds } = Dependency::parse(line.split(';').next().unwrap_or(line));
        vec![Dependency { name: python_name(&name), bounds }]
    };
    Description {
        kind: Kind::Wheel,
        name: metadata.one("name"),
        version: metadata.one("version"),
        depends: metadata.all("requires-dist").filter(always).map(dependency).collect(),
        ..Description::default()
    }
}

fn python_name(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

fn conda(index: &[u8]) -> Result<Description, String> {
    #[derive(Deserialize)]
    struct Index {
        name: String,
        #[serde(default)]
        version: String,
        #[serde(default)]
        subdir: String,
        #[serde(default)]
        depends: Vec<String>,
    }
    let Index { name, version, subdir, depends } = serde_json::from_slice(index)
        .map_err(|cause| format!("its info/index.json is damaged: {cause}"))?;
    let depends = depends.iter().map(|text| vec![Dependency::parse(text)]).collect();
    Ok(Description {
        kind: Kind::Conda,
        name,
        version,
        architecture: subdir,
        provides: Vec::new(),
        depends,
    })
}

fn rpm(header: &Header<'_>) -> Description {
    let alternatives = |(name, bound): (String, Option<String>)| {
        // A rich dependency, such as `(a or b)`, is a list of names among other words.
        let Some(rich) = name.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
            return vec![Dependency {
                name,
                bounds: bound.iter().map(|text| Bound::parse(text)).collect(),
            }];
        };
        let wanted = rich.split(" if ").next().unwrap_or(rich).split_whitespace();
        wanted
            .map(|word| Dependency {
                name: word.trim_start_matches('(').into(),
                bounds: Vec::new(),
            })
            .collect()
    };
    Description {
        kind: Kind::Rpm,
        name: header.name(),
        version: header.version(),
        architecture: header.architecture(),
        provides: header.provides(),
        depends: header.requires().into_iter().map(alternatives).collect(),
    }
}
