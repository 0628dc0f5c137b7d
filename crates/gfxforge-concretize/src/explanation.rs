//! Why a request has no graph, as people read it.

use std::fmt;

use gfxforge_recipe::{Place, Request};
use gfxforge_spec::Spec;

/// Why a request has no graph.
#[derive(Debug)]
pub struct Explanation {
    /// The request.
    pub request: Request,
    /// Parts of the request and rules that cannot all hold.
    pub reasons: Vec<Reason>,
    /// The request that differs least from this one and has a graph.
    pub nearest: Option<Request>,
}

/// One part of a contradiction.
#[derive(Debug)]
pub struct Reason {
    /// Where the rule is written; `None` for a part of the request.
    pub place: Option<Place>,
    /// What it says.
    pub text: String,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{place}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |request: &Request| match request.specs().all(Spec::is_any) {
            true => "the default roots".to_owned(),
            false => format!("`{request}`"),
        };
        write!(f, "cannot concretize {}", name(&self.request))?;
        self.reasons.iter().try_for_each(|reason| write!(f, "\n  {reason}"))?;
        self.nearest.iter().try_for_each(|nearest| {
            write!(f, "\nhelp: the nearest request that works is {}", name(nearest))
        })
    }
}
