//! `gfxforge spec`.

mod view;

use anyhow::{Context, Result, bail};
use gfxforge_concretize::Graph;
use gfxforge_recipe::Request;
use gfxforge_spec::Spec;
use serde_json::json;

use self::view::View;
use crate::cells::{RequestArgs, Workshop};
use crate::global::Global;
use crate::output::{self, Status};

/// Shows the concrete graph of a spec, and what of it is already built
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// Only parses one spec, and reads no recipe
    #[arg(long = "abstract", conflicts_with_all = ["no_tensile", "targets", "dot"])]
    only_parse: bool,
    /// Tells whether each root, or the abstract spec, satisfies this one; exits 1 if not
    #[arg(long, value_name = "SPEC", allow_hyphen_values = true, conflicts_with = "dot")]
    satisfies: Option<String>,
    /// Prints the graph for Graphviz
    #[arg(long)]
    dot: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let constraint =
        args.satisfies.as_deref().map(parse_side).transpose().context("--satisfies")?;
    if args.only_parse {
        let text = Spec::join_arguments(&args.request.specs);
        return match constraint {
            Some(constraint) => answer(parse_side(&text)?.satisfies(&constraint), is_json),
            None => show_abstract(&text.parse()?, is_json),
        };
    }
    if args.dot && is_json {
        bail!("--dot cannot go with `--format json`");
    }

    let workshop = Workshop::open(global)?;
    let order = workshop.order(args.request.request(global)?)?;
    // The graph is worth seeing even on a machine that could not build it.
    let plan = workshop.plan(std::slice::from_ref(&order), None).map(|mut plans| plans.pop());
    let plan = plan.unwrap_or_else(|error| {
        output::note(&format!("warning: toolchains and hashes are not shown: {error:#}"));
        None
    });
    let view = View::new(&order.graph, plan.as_ref(), &workshop.store);
    if let Some(constraint) = constraint {
        let mut request = Request::default();
        request.add(&constraint)?;
        request.checked(&workshop.repository).context("--satisfies")?;
        return answer(roots_satisfy(view.graph, &request), is_json);
    }
    if is_json {
        output::print_json(&view.json(&order.cell.spec))?;
    } else {
        output::print(&if args.dot { view.dot() } else { view.tree() })?;
    }
    Ok(Status::Whole)
}

/// In a comparison, nothing at all stands for every build.
fn parse_side(text: &str) -> Result<Spec> {
    Ok(if text.trim().is_empty() { Spec::default() } else { text.parse()? })
}

fn roots_satisfy(graph: &Graph, constraint: &Request) -> bool {
    constraint.specs().all(|spec| graph.roots.iter().all(|root| graph.satisfies(*root, spec)))
}

fn answer(satisfies: bool, is_json: bool) -> Result<Status> {
    if is_json {
        output::print_json(&json!({ "satisfies": satisfies }))?;
    } else {
        output::print(if satisfies { "yes\n" } else { "no\n" })?;
    }
    Ok(if satisfies { Status::Whole } else { Status::NotWhole })
}

fn show_abstract(spec: &Spec, is_json: bool) -> Result<Status> {
    spec.trap_hints().iter().for_each(|hint| output::note(&format!("help: {hint}")));
    if is_json {
        output::print_json(spec)?;
    } else {
        output::print(&format!("{spec}\n"))?;
    }
    Ok(Status::Whole)
}
