//! An install tree, which may have been moved or mounted elsewhere since it was written.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::graph::{Graph, Prefix, Root, label};
use super::json;
use super::node::Node;
use crate::request::Error;

const INDEX: &str = ".spack-db/index.json";
pub(super) const ADVICE: &str = "name the install tree, which holds .spack-db, with --spack-root";

#[derive(Deserialize)]
struct Index {
    database: Database,
}

#[derive(Deserialize)]
struct Database {
    version: Value,
    /// Each is read by itself, so that a damaged one spoils no other.
    #[serde(default)]
    installs: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Record {
    spec: Node,
    path: Option<PathBuf>,
    #[serde(default)]
    installed: bool,
}

/// The folder that holds the database: this one, that of a Spack checkout, or one below the
/// folders that pad a tree's path.
pub(super) fn find(given: &Path) -> Option<PathBuf> {
    let padding = |folder: &PathBuf| {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        let mut folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let is_padding = |name: &str| {
            "__spack_path_placeholder__".starts_with(name.trim_end_matches('_'))
                && name.starts_with('_')
        };
        folders
            .find(|entry| entry.file_name().to_str().is_some_and(is_padding))
            .map(|entry| entry.path())
    };
    let tops = [given.to_owned(), given.join("opt/spack")].into_iter();
    let mut folders = tops.flat_map(|top| std::iter::successors(Some(top), padding));
    folders.find(|folder| folder.join(INDEX).exists())
}

/// Adds what these trees have and the graph lacks, as Spack takes builds from its upstreams.
pub(super) fn add_all(trees: &[PathBuf], graph: &mut Graph) -> Result<(), Error> {
    for given in trees {
        let top = find(given)
            .ok_or_else(|| Error::at(given, format!("it has no Spack database; {ADVICE}")))?;
        let mut more = match read(&top) {
            Err(cause) | Ok(Graph { obstacle: Some(cause), .. }) => {
                graph.unread_tree.get_or_insert(cause);
                continue;
            }
            Ok(more) => more,
        };
        // Of two entries under one hash, `append` keeps that of its argument.
        more.nodes.append(&mut graph.nodes);
        more.prefixes.append(&mut graph.prefixes);
        (graph.nodes, graph.prefixes) = (more.nodes, more.prefixes);
        graph.mounts.extend(more.mounts);
    }
    Ok(())
}

pub(super) fn read(top: &Path) -> Result<Graph, String> {
    let file = top.join(INDEX);
    let Database { version, installs } = json::parse::<Index>(&json::read(&file)?, &file)?.database;
    let version = version.as_u64().or_else(|| version.as_str()?.parse().ok()).unwrap_or(0);
    let top = top.canonicalize().map_err(|cause| cause.to_string())?;
    let mut graph =
        Graph { obstacle: json::check_version(&file, version, 6..=8).err(), ..Graph::default() };
    let mut recorded = BTreeMap::new();
    for (hash, entry) in installs {
        let is_external = !entry["spec"]["external"].is_null();
        if entry["explicit"] == true && entry["installed"] != false && !is_external {
            graph.roots.push(Root { hash: hash.clone(), request: None });
        }
        match serde_json::from_value(entry) {
            Ok(Record { mut spec, path, installed }) => {
                spec.hash.clone_from(&hash);
                recorded.extend(
                    path.filter(|_| installed && !is_external).map(|path| (hash.clone(), path)),
                );
                graph.nodes.insert(hash, spec);
            }
            Err(cause) => graph.mark_damaged(hash, &file, &cause),
        }
    }
    let origin = original_top(&top, recorded.values());
    for (hash, path) in recorded {
        let here =
            path.strip_prefix(&origin).map_or_else(|_| path.clone(), |below| top.join(below));
        let prefix = here.canonicalize().ok().filter(|real| real.is_dir());
        let prefix = prefix.map(|path| Prefix::new(path, BTreeMap::new()));
        let gone = || {
            format!("the prefix of {} is absent: {}", label(&graph.nodes[&hash]), here.display())
        };
        let prefix = prefix.ok_or_else(gone);
        graph.prefixes.insert(hash, prefix);
    }
    graph.mounts.extend((origin != top).then_some((origin, top)));
    graph.sort_roots();
    Ok(graph)
}

/// Where the tree was when Spack wrote it: the start that most of the recorded paths must lose in
/// order to be found under `top`.
fn original_top<'a>(top: &Path, recorded: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let mut votes = BTreeMap::<&Path, usize>::new();
    for path in recorded.filter(|path| !path.components().any(|part| part == Component::ParentDir))
    {
        let fits =
            |start: &&Path| path.strip_prefix(start).is_ok_and(|rest| top.join(rest).is_dir());
        let starts = path.ancestors().skip(1).filter(|start| start.parent().is_some());
        if let Some(start) = starts.filter(fits).last() {
            *votes.entry(start).or_default() += 1;
        }
    }
    votes.into_iter().max_by_key(|(_, count)| *count).map_or(top, |(start, _)| start).to_owned()
}
