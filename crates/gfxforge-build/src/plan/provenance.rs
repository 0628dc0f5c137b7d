//! What a prefix's record says of its origin.

use gfxforge_recipe::{Source, public_address};
use gfxforge_store::Provenance;

use super::Package;

impl Package<'_> {
    /// Records go into shared caches, so this holds nothing that may be secret.
    pub(crate) fn provenance(self) -> Provenance {
        let (node, secrets) =
            (self.node(), self.step().work.as_ref().map(|w| &w.equipment.secrets));
        let is_open = |address: &String| {
            secrets.is_none_or(|secrets| secrets.values().iter().all(|s| !address.contains(&s.0)))
        };
        let main = node.release().and_then(|release| release.source.as_ref());
        let resources = self.recipe().resources.iter();
        let resources = resources.map(|each| (format!("resource {}", each.name), &each.source));
        let sources = main.map(|source| ("source".to_owned(), source)).into_iter().chain(resources);
        let urls = sources.filter_map(|(label, source)| match source {
            Source::Url { url, .. } | Source::Git { url, .. } => Some((label, url)),
            Source::Path { .. } => None,
        });
        let homepage = node.recipe.homepage.as_ref().map(|url| ("homepage".to_owned(), url));
        let address =
            |(label, url): (String, &String)| Some((label, public_address(url).filter(is_open)?));
        let used = self.build_dependencies().chain(self.linked());
        Provenance {
            description: node.recipe.description.clone(),
            license: node.recipe.license.clone(),
            addresses: urls.chain(homepage).filter_map(address).collect(),
            specs: used.map(|each| (each.id().clone(), each.node().spec().to_string())).collect(),
        }
    }
}
