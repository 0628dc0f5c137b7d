//! A request, cut into the smallest parts that can be blamed or changed.

use gfxforge_recipe::Request;
use gfxforge_spec::Spec;

/// One version list, setting or dependency of a request.
#[derive(Clone)]
pub(crate) struct Ask {
    /// The root on which it was written; `None` if it is for every package.
    pub root: Option<usize>,
    /// It alone, as an anonymous spec.
    pub spec: Spec,
}

impl Ask {
    pub(crate) fn all_in(request: &Request) -> Vec<Self> {
        let roots = request.roots.iter().enumerate().map(|(index, root)| (Some(index), root));
        let specs = roots.chain([(None, &request.everywhere)]);
        specs
            .flat_map(|(root, spec)| parts(spec).into_iter().map(move |spec| Self { root, spec }))
            .collect()
    }

    /// The request with the roots of `original` and only these asks, if they agree.
    pub(crate) fn assemble<'a>(
        original: &Request,
        asks: impl IntoIterator<Item = &'a Self>,
    ) -> Option<Request> {
        let bare = |root: &Spec| Spec { name: root.name.clone(), ..Spec::default() };
        let roots = original.roots.iter().map(bare).collect();
        let mut request = Request { roots, everywhere: Spec::default(), tests: original.tests };
        for ask in asks {
            let spec = ask.root.map_or(&mut request.everywhere, |root| &mut request.roots[root]);
            spec.constrain(&ask.spec).ok()?;
        }
        Some(request)
    }
}

fn parts(spec: &Spec) -> Vec<Spec> {
    let mut parts = Vec::new();
    if !spec.versions.is_any() {
        parts.push(Spec { versions: spec.versions.clone(), ..Spec::default() });
    }
    for (key, setting) in &spec.variants {
        parts.push(Spec { variants: [(key.clone(), setting.clone())].into(), ..Spec::default() });
    }
    let direct = spec.direct.iter().flat_map(entry_parts);
    parts.extend(direct.map(|part| Spec { direct: vec![part], ..Spec::default() }));
    let below = spec.below.iter().flat_map(entry_parts);
    parts.extend(below.map(|part| Spec { below: vec![part], ..Spec::default() }));
    parts
}

fn entry_parts(entry: &Spec) -> Vec<Spec> {
    let parts = parts(entry);
    // The parts of an anonymous entry must be met by one and the same package.
    if entry.name.is_none() || parts.is_empty() {
        return vec![entry.clone()];
    }
    let named = |part| Spec { name: entry.name.clone(), virtuals: entry.virtuals.clone(), ..part };
    parts.into_iter().map(named).collect()
}
