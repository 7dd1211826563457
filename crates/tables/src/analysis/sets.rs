//! Sets of classes, and boxes of them.

use std::ops::Range;

use smallvec::SmallVec;

/// Classes of one term, as ascending runs that neither touch nor are empty. A run ends before its second number.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Set(SmallVec<[(u32, u32); 2]>);

/// Regions are cloned at every turn, and the derived clone would go run by run.
impl Clone for Set {
    fn clone(&self) -> Set {
        Set(SmallVec::from_slice(&self.0))
    }
}

impl Set {
    pub fn of(classes: Range<u32>) -> Set {
        Set(SmallVec::from_buf_and_len([(classes.start, classes.end); 2], usize::from(!classes.is_empty())))
    }

    pub fn one(class: u32) -> Set {
        Set::of(class..class + 1)
    }

    pub fn from_runs(runs: impl IntoIterator<Item = (u32, u32)>) -> Set {
        let mut sorted: SmallVec<[(u32, u32); 4]> = runs.into_iter().collect();
        sorted.sort_unstable();
        let mut set = Set::default();
        for (start, end) in sorted {
            match set.0.last_mut() {
                Some(last) if start <= last.1 => last.1 = last.1.max(end),
                _ => set.0.push((start, end)),
            }
        }
        set
    }

    pub fn runs(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn classes(&self) -> impl Iterator<Item = u32> + Clone {
        self.0.iter().flat_map(|run| run.0..run.1)
    }

    /// The class that has `index` smaller ones in the set.
    pub fn nth(&self, mut index: u32) -> Option<u32> {
        self.0.iter().find_map(|&(start, end)| {
            let class = (index < end - start).then(|| start + index);
            index = index.saturating_sub(end - start);
            class
        })
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|run| run.1 - run.0).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The shortest run that holds all its classes.
    pub fn hull(&self) -> (u32, u32) {
        self.0.first().zip(self.0.last()).map_or((0, 0), |(first, last)| (first.0, last.1))
    }

    pub fn has(&self, class: u32) -> bool {
        self.0.get(self.0.partition_point(|run| run.1 <= class)).is_some_and(|run| run.0 <= class)
    }

    /// Its greatest class below `class`.
    pub fn below(&self, class: u32) -> Option<u32> {
        self.0.iter().rfind(|run| run.0 < class).map(|run| run.1.min(class) - 1)
    }

    /// Its least class above `class`.
    pub fn above(&self, class: u32) -> Option<u32> {
        self.0.iter().find(|run| run.1 > class + 1).map(|run| run.0.max(class + 1))
    }

    fn common(&self, other: &Set) -> impl Iterator<Item = (u32, u32)> {
        let (mut own, mut theirs) = (&self.0[..], &other.0[..]);
        std::iter::from_fn(move || {
            loop {
                let (one, other) = (own.first()?, theirs.first()?);
                let run = (one.0.max(other.0), one.1.min(other.1));
                if one.1 < other.1 {
                    own = &own[1..]
                } else {
                    theirs = &theirs[1..]
                }
                if run.0 < run.1 {
                    return Some(run);
                }
            }
        })
    }

    pub fn meets(&self, other: &Set) -> bool {
        match (&self.0[..], &other.0[..]) {
            ([one], [other]) => one.0 < other.1 && other.0 < one.1,
            _ => self.common(other).next().is_some(),
        }
    }

    pub fn includes(&self, other: &Set) -> bool {
        match (&self.0[..], &other.0[..]) {
            ([one], [other]) => one.0 <= other.0 && other.1 <= one.1,
            _ => self.common(other).eq(other.0.iter().copied()),
        }
    }

    pub fn shared_len(&self, other: &Set) -> u32 {
        self.common(other).map(|run| run.1 - run.0).sum()
    }

    pub fn and(&self, other: &Set) -> Set {
        match (&self.0[..], &other.0[..]) {
            ([one], [other]) => Set::of(one.0.max(other.0)..one.1.min(other.1)),
            _ => Set(self.common(other).collect()),
        }
    }

    pub fn or(&self, other: &Set) -> Set {
        Set::from_runs(self.0.iter().chain(&other.0).copied())
    }

    pub fn without(&self, other: &Set) -> Set {
        let (starts, ends) = (other.0.iter().map(|run| run.1), other.0.iter().map(|run| run.0));
        let gaps = std::iter::once(0).chain(starts).zip(ends.chain([u32::MAX])).filter(|run| run.0 < run.1);
        self.and(&Set(gaps.collect()))
    }
}

/// A set for each of some terms, in ascending order of the terms. Any other term may have any class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cube(pub Vec<(usize, Set)>);

impl Cube {
    pub fn get(&self, term: usize) -> Option<&Set> {
        self.0.binary_search_by_key(&term, |side| side.0).ok().map(|at| &self.0[at].1)
    }

    pub fn narrow(&mut self, term: usize, set: &Set) {
        match self.0.binary_search_by_key(&term, |side| side.0) {
            Ok(at) => self.0[at].1 = self.0[at].1.and(set),
            Err(at) => self.0.insert(at, (term, set.clone())),
        }
    }

    pub fn and(&self, other: &Cube) -> Cube {
        let mut both = self.clone();
        other.0.iter().for_each(|(term, set)| both.narrow(*term, set));
        both
    }

    /// Whether two cubes that are not empty have a point in common.
    pub fn meets(&self, other: &Cube) -> bool {
        self.0.iter().all(|(term, set)| other.get(*term).is_none_or(|theirs| set.meets(theirs)))
    }
}

/// A set for every term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Region(pub Vec<Set>);

impl Region {
    pub fn meets(&self, cube: &Cube) -> bool {
        cube.0.iter().all(|(term, set)| self.0[*term].meets(set))
    }

    pub fn lies_in(&self, cube: &Cube) -> bool {
        cube.0.iter().all(|(term, set)| set.includes(&self.0[*term]))
    }

    /// `cube` without the sides that rule out nothing in this region.
    pub fn trimmed(&self, cube: &Cube) -> Cube {
        Cube(cube.0.iter().filter(|(term, set)| !set.includes(&self.0[*term])).cloned().collect())
    }

    /// The part that lies in `cube`, unless there is none.
    pub fn within(&self, cube: &Cube) -> Option<Region> {
        let mut part = self.meets(cube).then(|| self.clone())?;
        cube.0.iter().for_each(|(term, set)| part.0[*term] = set.and(&self.0[*term]));
        Some(part)
    }
}
