//! Keeps the jobs that may run at once within the memory budget.

/// How many jobs a package may run, and the peak that each of them needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Grant {
    /// None for as many as the jobserver hands out.
    pub limit: Option<usize>,
    pub bytes_each: u64,
}

/// What a package whose jobs need `bytes_each` may have now, or none if it must wait.
pub(super) fn admit(running: &[Grant], bytes_each: u64, jobs: usize, budget: u64) -> Option<Grant> {
    let fits = |grant: &Grant| peak(&[running, &[*grant]].concat(), jobs) <= u128::from(budget);
    let limits = std::iter::once(None).chain((1..jobs).rev().map(Some));
    let grant = limits.map(|limit| Grant { limit, bytes_each }).find(fits);
    // One job that is larger than the whole budget still gets its turn, with no other large one.
    let is_alone = bytes_each == 0 || running.iter().all(|other| other.bytes_each == 0);
    grant.or(is_alone.then_some(Grant { limit: (bytes_each > 0).then_some(1), bytes_each }))
}

/// The worst case: the hungriest packages hold all the job slots that they may.
fn peak(grants: &[Grant], jobs: usize) -> u128 {
    let mut slots: Vec<u64> = grants
        .iter()
        .flat_map(|grant| std::iter::repeat_n(grant.bytes_each, grant.limit.unwrap_or(jobs)))
        .collect();
    slots.sort_unstable();
    slots.into_iter().rev().take(jobs).map(u128::from).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(limit: Option<usize>, bytes_each: u64) -> Grant {
        Grant { limit, bytes_each }
    }

    #[test]
    fn light_packages_share_every_slot() {
        assert_eq!(admit(&[grant(None, 1)], 2, 8, 16), Some(grant(None, 2)));
    }

    #[test]
    fn a_hungry_package_gets_the_slots_that_fit_beside_the_others() {
        assert_eq!(admit(&[], 5, 8, 16), Some(grant(Some(3), 5)));
        assert_eq!(admit(&[grant(None, 1)], 5, 8, 16), Some(grant(Some(2), 5)));
        assert_eq!(admit(&[grant(Some(3), 5)], 5, 8, 16), None);
    }

    #[test]
    fn one_that_never_fits_runs_one_job_when_no_other_claims_memory() {
        assert_eq!(admit(&[grant(None, 1)], 20, 8, 16), None);
        assert_eq!(admit(&[grant(None, 0)], 20, 8, 16), Some(grant(Some(1), 20)));
        assert_eq!(admit(&[grant(Some(1), 20)], 0, 8, 16), Some(grant(None, 0)));
    }
}
