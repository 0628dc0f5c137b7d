//! A package's name and dependencies, from each format's own description.

use gfxforge_archive::Metadata;
use serde::Deserialize;

use super::dependency::{self, Alternatives, Dependency, python_name};
use super::rpm::Header;
use super::version::Scheme;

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
    pub(super) depends: Vec<Alternatives>,
    /// A conda package's build string.
    pub(super) build: String,
    pub(super) build_number: u64,
}

impl Kind {
    pub(super) fn scheme(self) -> Scheme {
        match self {
            Self::Debian | Self::Rpm => Scheme::System,
            Self::Conda | Self::Wheel => Scheme::Python,
        }
    }

    /// The package of the C library, which every other may take for granted.
    pub(super) fn base(self) -> &'static str {
        match self {
            Self::Debian => "libc6",
            Self::Rpm => "glibc",
            Self::Conda | Self::Wheel => "",
        }
    }
}

impl Description {
    /// Whether the two could be installed as one's dependency on the other.
    pub(super) fn can_use(&self, other: &Self) -> bool {
        let (wanted, offered) = (&self.architecture, &other.architecture);
        self.kind == other.kind && (wanted.is_empty() || offered.is_empty() || wanted == offered)
    }

    /// Whether it is a version and build that will do. A package that only provides the name is.
    pub(super) fn fits(&self, dependency: &Dependency) -> bool {
        // RPM's `name(x86-64)` has the package's own version.
        let is_own = dependency.name.split('(').next() == self.provides.first().map(String::as_str);
        !is_own
            || (dependency.bounds.iter().all(|bound| bound.allows(&self.version))
                && dependency.build.iter().all(|glob| glob.matches(self.build.as_bytes())))
    }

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
        description.depends.push(vec![Dependency::on(description.kind.base(), "", Scheme::System)]);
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
        provides: list("provides").flat_map(dependency::debian).map(|item| item.name).collect(),
        depends: depends.map(dependency::debian).collect(),
        ..Description::default()
    }
}

fn wheel(metadata: &Fields) -> Description {
    Description {
        kind: Kind::Wheel,
        name: metadata.one("name"),
        version: metadata.one("version"),
        depends: metadata.all("requires-dist").filter_map(dependency::python).collect(),
        ..Description::default()
    }
}

fn conda(index: &[u8]) -> Result<Description, String> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Index {
        name: String,
        version: String,
        subdir: String,
        build: String,
        build_number: u64,
        depends: Vec<String>,
    }
    let Index { name, version, subdir, build, build_number, depends } =
        serde_json::from_slice(index)
            .map_err(|cause| format!("its info/index.json is damaged: {cause}"))?;
    Ok(Description {
        kind: Kind::Conda,
        name,
        version,
        architecture: subdir,
        provides: Vec::new(),
        depends: depends.iter().map(|text| dependency::conda(text)).collect(),
        build,
        build_number,
    })
}

fn rpm(header: &Header<'_>) -> Description {
    let requirements = |(name, bound): (String, Option<String>)| {
        dependency::rpm(&name, &bound.unwrap_or_default())
    };
    Description {
        kind: Kind::Rpm,
        name: header.name(),
        version: header.version(),
        architecture: header.architecture(),
        provides: header.provides(),
        depends: header.requires().into_iter().flat_map(requirements).collect(),
        ..Description::default()
    }
}
