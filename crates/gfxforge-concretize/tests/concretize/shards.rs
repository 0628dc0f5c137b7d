//! How cells are split among shards.

use std::collections::BTreeSet;

use gfxforge_concretize::split;

#[test]
fn shards_are_even_and_keep_shared_work_together() {
    // Every cell needs the generator; each target's two variants share device passes.
    let targets = ["a", "b", "c", "d"];
    let work: Vec<Vec<&str>> =
        targets.iter().chain(&targets).map(|&t| vec!["generator", t]).collect();
    assert_eq!(split(&work, 4), [[0, 4], [1, 5], [2, 6], [3, 7]]);
    for shards in 1..=10 {
        let parts = split(&work, shards);
        let sizes: BTreeSet<usize> = parts.iter().map(Vec::len).collect();
        assert!(parts.len() == shards && sizes.last().unwrap() - sizes.first().unwrap() <= 1);
        let mut all = parts.concat();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..8));
    }
}

#[test]
fn loose_cells_fill_a_shard_before_a_group_is_torn() {
    let work = [vec![], vec![1], vec![2], vec![1], vec![2], vec![]];
    let parts = split(&work, 2);
    assert!(parts.iter().all(|part| part.contains(&1) == part.contains(&3)), "{parts:?}");
    assert!(parts.iter().all(|part| part.contains(&2) == part.contains(&4)), "{parts:?}");
}
