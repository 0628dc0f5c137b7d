//! The jobs that are made from cells, with nothing built.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_ci::{Graph, PackageNode, Plan, PlannedCell};

/// Packages that depend on earlier ones at random, and cells that each take one with all under it.
fn random_graph(seed: u64, packages: usize, cells: usize) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut graph = Graph::default();
    let mut below: Vec<BTreeSet<usize>> = Vec::new();
    for index in 0..packages {
        let dependencies: Vec<usize> =
            (0..index.min(random.usize(0..3))).map(|_| random.usize(0..index)).collect();
        below.push(dependencies.iter().flat_map(|&d| below[d].clone()).chain([index]).collect());
        graph.packages.push(PackageNode { name: format!("p{index}"), dependencies, memory: None });
    }
    for index in 0..cells {
        // Names that clash once they are fit for a job.
        let name = format!("{}{}", ["c.", "C_", "c_"][index % 3], index / 3);
        graph.cells.push(PlannedCell {
            name,
            packages: Vec::from_iter(below[random.usize(0..packages)].clone()),
        });
    }
    graph
}

#[test]
fn every_shared_package_is_built_once_before_the_jobs_that_use_it() {
    for (seed, packages, cells) in
        [(1, 3, 1), (2, 8, 6), (3, 30, 40), (4, 200, 150), (5, 400, 1000)]
    {
        let graph = random_graph(seed, packages, cells);
        let plan = Plan::new(&graph, 200);
        assert!(plan.jobs().count() < 256 && plan.jobs().all(|job| job.needs.len() <= 50));

        let mut ids = BTreeSet::new();
        for job in plan.jobs() {
            assert!(job.needs.iter().all(|id| ids.contains(&id.to_lowercase())), "{job:?}");
            assert!(job.id.len() < 100 && ids.insert(job.id.to_lowercase()), "{job:?}");
        }
        let mut builder = BTreeMap::new();
        for job in &plan.shared {
            for name in job.runs.iter().flatten().filter_map(|word| word.strip_prefix("--package="))
            {
                assert_eq!(builder.insert(name, &job.id), None);
            }
        }
        let mut user = BTreeMap::new();
        for job in &plan.cells {
            let cells = graph.cells.iter().filter(|cell| job.cells.contains(&cell.name));
            for name in
                cells.flat_map(|cell| &cell.packages).map(|&p| graph.packages[p].name.as_str())
            {
                match builder.get(name) {
                    Some(shared) => assert!(job.needs.contains(shared)),
                    None => assert_eq!(
                        *user.entry(name).or_insert(&job.id),
                        &job.id,
                        "{name} is built twice"
                    ),
                }
            }
        }
        assert_eq!(plan.cells.iter().map(|job| job.cells.len()).sum::<usize>(), cells);
    }
}
