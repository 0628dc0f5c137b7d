//! Sets of versions: what follows `@`.

use std::fmt;

use crate::version::{Rank, Version};

/// A union of ranges and exact versions, kept sorted and without overlaps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VersionList {
    /// Empty stands for every version, as the empty set is never a valid list.
    items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Exact(Version),
    Range(Box<Range>),
}

/// From `start` up to, and not including, `end`. The versions are the bounds as typed.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    low: Option<Version>,
    high: Option<Version>,
    start: Rank,
    end: Rank,
}

impl PartialEq for Range {
    fn eq(&self, other: &Self) -> bool {
        (&self.start, &self.end) == (&other.start, &other.end)
    }
}

impl Eq for Range {}

impl Item {
    /// The range `low:high`, unless it holds nothing.
    pub(crate) fn range(low: Option<Version>, high: Option<Version>) -> Option<Self> {
        let start = low.as_ref().map_or_else(Rank::lowest, |low| low.rank.clone());
        let end = high.as_ref().map_or_else(Rank::highest, |high| high.rank.stepped());
        (start < end).then(|| Self::Range(Box::new(Range { low, high, start, end })))
    }

    fn start(&self) -> &Rank {
        match self {
            Self::Exact(version) => &version.rank,
            Self::Range(range) => &range.start,
        }
    }

    fn contains(&self, version: &Version) -> bool {
        match self {
            Self::Exact(exact) => exact == version,
            Self::Range(range) => range.start <= version.rank && version.rank < range.end,
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Exact(version)) => self.contains(version),
            (Self::Range(a), Self::Range(b)) => a.start <= b.start && b.end <= a.end,
            (Self::Exact(_), Self::Range(_)) => false,
        }
    }

    fn intersection(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Exact(version), item) | (item, Self::Exact(version)) => {
                item.contains(version).then(|| Self::Exact(version.clone()))
            }
            (Self::Range(a), Self::Range(b)) => {
                let low = if a.start >= b.start { &a.low } else { &b.low };
                let high = if a.end <= b.end { &a.high } else { &b.high };
                Self::range(low.clone(), high.clone())
            }
        }
    }
}

impl VersionList {
    /// The union of at least one item.
    pub(crate) fn union(mut unsorted: Vec<Item>) -> Self {
        let is_exact = |item: &Item| matches!(item, Item::Exact(_));
        unsorted.sort_by(|a, b| (a.start(), is_exact(a)).cmp(&(b.start(), is_exact(b))));
        let mut items: Vec<Item> = Vec::new();
        for item in unsorted {
            match (items.last_mut(), item) {
                (Some(last), item) if last.covers(&item) => {}
                (Some(Item::Range(last)), Item::Range(next)) if next.start <= last.end => {
                    (last.high, last.end) = (next.high, next.end);
                }
                (_, item) => items.push(item),
            }
        }
        if let [Item::Range(range)] = items.as_slice()
            && range.low.is_none()
            && range.end == Rank::highest()
        {
            items.clear();
        }
        Self { items }
    }

    /// The list `=version`.
    pub fn exactly(version: Version) -> Self {
        Self { items: vec![Item::Exact(version)] }
    }

    /// Whether every version is allowed.
    pub fn is_any(&self) -> bool {
        self.items.is_empty()
    }

    /// The version that `=1.2` or `1.2` names; `None` for a wider list.
    pub fn single(&self) -> Option<&Version> {
        match self.items.as_slice() {
            [Item::Exact(version)] => Some(version),
            [Item::Range(range)] if range.low == range.high => range.low.as_ref(),
            _ => None,
        }
    }

    /// Whether `version` is in the set.
    pub fn contains(&self, version: &Version) -> bool {
        self.is_any() || self.items.iter().any(|item| item.contains(version))
    }

    /// Whether this set lies inside `other`.
    pub fn satisfies(&self, other: &Self) -> bool {
        let covered = |item| other.items.iter().any(|outer| outer.covers(item));
        other.is_any() || (!self.is_any() && self.items.iter().all(covered))
    }

    /// The versions in both sets, unless there are none.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        if self.is_any() || other.is_any() {
            return Some(if self.is_any() { other } else { self }.clone());
        }
        let pairs = self.items.iter().flat_map(|a| other.items.iter().map(move |b| (a, b)));
        let shared: Vec<Item> = pairs.filter_map(|(a, b)| a.intersection(b)).collect();
        (!shared.is_empty()).then(|| Self::union(shared))
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => write!(f, "={version}"),
            Self::Range(range) => match (&range.low, &range.high) {
                (Some(low), Some(high)) if low == high => write!(f, "{low}"),
                (Some(low), Some(high)) => write!(f, "{low}:{high}"),
                (Some(low), None) => write!(f, "{low}:"),
                (None, Some(high)) => write!(f, ":{high}"),
                (None, None) => f.write_str(":"),
            },
        }
    }
}

impl fmt::Display for VersionList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.items.split_first() else { return f.write_str(":") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|item| write!(f, ",{item}"))
    }
}
