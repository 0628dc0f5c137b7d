//! From a request to a graph.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use gfxforge_recipe::{AMDGPU_TARGET, Repository, Request, VariantKind};
use gfxforge_spec::Spec;

use crate::ask::Ask;
use crate::model::{Model, Scope};
use crate::{Error, Graph, Result};

/// A matrix seldom has more combinations of roots and targets in use at once.
const MAX_CACHED_MODELS: usize = 256;

/// Concretizes any number of requests against one set of recipes.
pub struct Concretizer<'r> {
    repository: &'r Repository,
    gpus: BTreeSet<String>,
    default_roots: Vec<Spec>,
    /// The variants for which some recipe takes any value.
    open_variants: BTreeSet<&'r str>,
    models: Mutex<HashMap<Scope, Arc<Model<'r>>>>,
}

/// A request, with its roots named, and the clauses for it.
pub(crate) struct Problem<'r> {
    pub request: Request,
    pub asks: Vec<Ask>,
    /// The backend that the request's list of targets implies.
    pub backend: Option<&'static str>,
    pub model: Model<'r>,
}

impl<'r> Concretizer<'r> {
    /// `gpus` are the target IDs of this machine's GPUs, for `amdgpu_target=auto`.
    pub fn new(repository: &'r Repository, gpus: &[String]) -> Self {
        let variants = repository.recipes().flat_map(|recipe| &recipe.variants);
        let open = variants.filter(|v| v.kind != VariantKind::Bool && v.choices.is_empty());
        Self {
            repository,
            gpus: gpus.iter().cloned().collect(),
            default_roots: repository.default_roots().into_iter().map(Spec::named).collect(),
            open_variants: open.map(|variant| variant.name.as_str()).collect(),
            models: Mutex::default(),
        }
    }

    /// The most preferred graph that meets `request` and every recipe.
    pub fn concretize(&self, request: &Request) -> Result<Graph> {
        let mut problem = self.problem(request)?;
        let Some(mut graph) = problem.model.solve(&problem.request) else {
            return Err(Error::Unsatisfiable(Box::new(self.explain(request, &problem))));
        };
        check_targets(&graph)?;
        graph.warnings = warnings(&problem.request, &graph);
        Ok(graph)
    }

    /// The graph for `request` that has the packages `pinned`, as far as the recipes still allow.
    pub fn follow(&self, request: &Request, pinned: &[Spec]) -> Result<Graph> {
        let narrowed = |request: &Request, pins: &[Spec]| {
            let mut request = request.clone();
            for pin in pins {
                request.add(&Spec { below: vec![pin.clone()], ..Spec::default() }).ok()?;
            }
            self.attempt(&request).map(|_| request)
        };
        let versions =
            pinned.iter().map(|pin| Spec { variants: Default::default(), ..pin.clone() });
        let variants = pinned.iter().flat_map(|pin| {
            let alone = |variant| Spec {
                name: pin.name.clone(),
                variants: [variant].into(),
                ..Spec::default()
            };
            pin.variants.clone().into_iter().map(alone)
        });
        let one_by_one = || {
            let add = |request: Request, pin| narrowed(&request, &[pin]).unwrap_or(request);
            versions.chain(variants).fold(request.clone(), add)
        };
        self.concretize(&narrowed(request, pinned).unwrap_or_else(one_by_one))
    }

    /// Like [`Self::concretize`], for a caller that does not need the reason.
    pub fn attempt(&self, request: &Request) -> Option<Graph> {
        let mut problem = self.problem(request).ok()?;
        problem.model.solve(&problem.request)
    }

    fn problem(&self, typed: &Request) -> Result<Problem<'r>> {
        let mut request = typed.checked(self.repository)?;
        if request.roots.is_empty() {
            request.roots.clone_from(&self.default_roots);
        }
        if request.roots.is_empty() {
            let help = "name a package, or add a folder of recipes with `--recipes DIR`";
            return Err(Error::input("no recipe is a default root".to_owned(), help));
        }
        let is_unresolved = |node: &&Spec| node.name.is_none() && node.hash.is_some();
        let unnamed = request.specs().flat_map(Spec::nodes).find(is_unresolved);
        if let Some(spec) = unnamed.or(request.roots.iter().find(|root| root.name.is_none())) {
            return Err(Error::input(format!("`{spec}` names no package"), "put the name first"));
        }
        let mut model =
            Model::clone(&*self.model(Scope::new(&request).keeping_only(&self.open_variants))?);
        let asks = Ask::all_in(&request);
        let backend = typed.implied_backend();
        model.add_request(&asks, backend);
        Ok(Problem { request, asks, backend, model })
    }

    fn model(&self, scope: Scope) -> Result<Arc<Model<'r>>> {
        let models = || self.models.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(model) = models().get(&scope) {
            return Ok(model.clone());
        }
        let model = Arc::new(Model::new(self.repository, &self.gpus, &scope)?);
        let mut models = models();
        if models.len() >= MAX_CACHED_MODELS {
            models.clear();
        }
        Ok(models.entry(scope).or_insert(model).clone())
    }
}

/// A compiler is never left to choose a target.
fn check_targets(graph: &Graph) -> Result<()> {
    let mut built = graph.nodes.iter().rev().filter(|node| node.external.is_none());
    let lacking =
        built.find(|n| n.variants.get(AMDGPU_TARGET).is_some_and(|v| v.words().next().is_none()));
    let Some(variant) = lacking.and_then(|node| node.recipe.variant(AMDGPU_TARGET)) else {
        return Ok(());
    };
    let error = variant
        .place
        .error("`amdgpu_target=auto` found no GPU, and this recipe has no `auto` list");
    Err(error.help("pass `--target gfx90a`, or add `auto = [\"gfx90a\"]` here".to_owned()).into())
}

fn warnings(request: &Request, graph: &Graph) -> Vec<String> {
    let nodes = request.specs().flat_map(Spec::nodes);
    let propagated = nodes.flat_map(|node| &node.variants).filter(|(_, setting)| setting.propagate);
    let unused = (request.everywhere.variants.iter().chain(propagated))
        .filter(|(key, _)| !graph.nodes.iter().any(|node| node.variants.contains_key(*key)))
        .map(|(key, setting)| {
            format!(
                "`{}` has no effect: no package in this graph has that variant",
                setting.display(key)
            )
        });
    let deprecated =
        (graph.nodes.iter().filter(|node| node.release().is_some_and(|r| r.deprecated)))
            .map(|node| format!("{}@{} is deprecated", node.name, node.version));
    unused.chain(deprecated).collect::<BTreeSet<_>>().into_iter().collect()
}
