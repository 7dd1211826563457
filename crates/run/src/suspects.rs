//! Ranks combinations by the results alone, for when no further test can be judged.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::{Named, Test};

const MOST_LISTED: usize = 10;

const LARGEST: usize = 4;

/// Words of bits that the search may visit for combinations of one size.
const MOST_WORK: usize = 300_000_000;

/// How many of the best candidates are kept.
const MOST_CANDIDATES: usize = 2000;

/// A combination that goes with failure. Nothing has shown it to be a cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    /// The combination.
    pub values: Vec<Named>,
    /// How many of the failing tests hold it.
    pub failing: usize,
    /// How many passing tests hold it.
    pub passing: usize,
}

/// The failing and the passing tests that hold something.
#[derive(Clone)]
struct Holders {
    failing: FixedBitSet,
    passing: FixedBitSet,
}

struct Candidate {
    settings: Vec<usize>,
    failing: usize,
    passing: usize,
}

struct Search<'a> {
    holders: &'a [Holders],
    candidates: Vec<Candidate>,
    /// The score below which a candidate can no longer be among the best.
    floor: f64,
    work: usize,
}

/// The likeliest combinations, best first. The first few between them account for as many failures as they can.
pub fn suspects<T: Test>(failing: &[&T], passing: &[&T]) -> Vec<Suspect> {
    if failing.is_empty() || passing.is_empty() {
        return Vec::new();
    }
    let (names, holders) = index(failing, passing);
    let mut search = Search { holders: &holders, candidates: Vec::new(), floor: 0.0, work: 0 };
    let mut all = Holders {
        failing: FixedBitSet::with_capacity(failing.len()),
        passing: FixedBitSet::with_capacity(passing.len()),
    };
    all.failing.insert_range(..);
    all.passing.insert_range(..);
    let failing_with =
        |own: &Candidate| own.settings.iter().fold(all.failing.clone(), |so_far, &at| &so_far & &holders[at].failing);
    for size in 1..=LARGEST {
        search.work = 0;
        search.extend(&mut Vec::new(), &all, size);
        search.keep_best();
        // Among larger combinations, more and more fit by chance. They are tried only while some failure has no suspect.
        let clean = search.candidates.iter().filter(|candidate| candidate.passing == 0);
        let covered = clean.map(failing_with).reduce(|one, other| &one | &other);
        if size >= 2 && covered.is_some_and(|covered| covered.is_full()) || search.work > MOST_WORK {
            break;
        }
    }

    let likely = search.candidates.into_iter().filter(|own| own.failing > 2 * own.passing);
    let mut waiting = likely.map(|own| (failing_with(&own), own)).collect_vec();
    let (mut open, mut listed) = (all.failing.clone(), Vec::<Candidate>::new());
    while listed.len() < MOST_LISTED && !waiting.is_empty() {
        let gain = |(held, own): &(FixedBitSet, Candidate)| score(held.intersection_count(&open), own.passing);
        let best = waiting.iter().map(gain).position_min_by(|one, other| other.total_cmp(one)).unwrap_or(0);
        let (held, best) = waiting.remove(best);
        open.difference_with(&held);
        waiting.retain(|(_, own)| !best.settings.iter().all(|setting| own.settings.contains(setting)));
        listed.push(best);
    }
    let suspect = |Candidate { settings, failing, passing }| {
        let values = settings.iter().map(|&at| &names[at]).sorted_by_key(|placed| placed.0);
        Suspect { values: values.map(|placed| placed.1.clone()).collect(), failing, passing }
    };
    listed.into_iter().map(suspect).collect()
}

/// Each value that some failing test holds, with its place in a test and its holders.
fn index<T: Test>(failing: &[&T], passing: &[&T]) -> (Vec<(usize, Named)>, Vec<Holders>) {
    let none = || Holders {
        failing: FixedBitSet::with_capacity(failing.len()),
        passing: FixedBitSet::with_capacity(passing.len()),
    };
    let mut settings = IndexMap::new();
    for (at, test) in failing.iter().enumerate() {
        for (place, named) in test.named().into_iter().enumerate() {
            let key = (named.name.clone(), named.text.clone());
            settings.entry(key).or_insert_with(|| ((place, named), none())).1.failing.insert(at);
        }
    }
    for (at, test) in passing.iter().enumerate() {
        for named in test.named() {
            settings.entry((named.name, named.text)).and_modify(|own| own.1.passing.insert(at));
        }
    }
    settings.into_values().unzip()
}

/// A cause rarely stands in a passing test, so those weigh much more than in Ochiai's measure.
fn score(failing: usize, passing: usize) -> f64 {
    failing as f64 * (failing as f64 / (failing + passing).max(1) as f64).powi(4)
}

impl Search<'_> {
    /// Adds the combinations of `size` that start with `stem`, which `held` are the holders of.
    fn extend(&mut self, stem: &mut Vec<usize>, held: &Holders, size: usize) {
        let passing_before = held.passing.count_ones(..);
        for (at, own) in self.holders.iter().enumerate().skip(stem.last().map_or(0, |last| last + 1)) {
            self.work += 8 + (held.failing.len() + held.passing.len()) / 64;
            let failing = held.failing.intersection_count(&own.failing);
            if failing as f64 <= self.floor || self.work > MOST_WORK {
                continue;
            }
            // A value that rules out no passing test adds nothing to a suspicion.
            let passing = held.passing.intersection_count(&own.passing);
            if passing == passing_before {
                continue;
            }
            stem.push(at);
            if stem.len() < size {
                let both = Holders { failing: &held.failing & &own.failing, passing: &held.passing & &own.passing };
                self.extend(stem, &both, size);
            } else if score(failing, passing) > self.floor && (size == 1 || own.passing.count_ones(..) > passing) {
                self.candidates.push(Candidate { settings: stem.clone(), failing, passing });
                if self.candidates.len() >= 2 * MOST_CANDIDATES {
                    self.keep_best();
                }
            }
            stem.pop();
        }
    }

    fn keep_best(&mut self) {
        let merit = |own: &Candidate| score(own.failing, own.passing);
        self.candidates.sort_by_cached_key(|own| (Reverse(merit(own).to_bits()), own.settings.len()));
        self.floor = self.candidates.get(MOST_CANDIDATES).map_or(self.floor, merit);
        self.candidates.truncate(MOST_CANDIDATES);
    }
}
