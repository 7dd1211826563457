//! The value of a group for one test, by the quickest means that the group allows.
//!
//! Sums are exact: each term is cut to 40 binary places and added as an integer. So neither the order of the terms nor
//! the merging of columns can change an award.

use std::cell::{Cell, OnceCell};

use itertools::Itertools;
use multiversion::multiversion;

use super::plan::Group;
use super::values::{Domain, Lanes, Store, compute};
use crate::Condense;
use crate::evidence::finite;
use crate::matrix::{Matrix, Run, columns_of, indices, length};

const UNIT: f64 = (1_u64 << 40) as f64;

/// So many small terms can be added without overflow.
const CHUNK: usize = 64;
const SMALL: f64 = (i64::MAX / CHUNK as i64 / 2) as f64;

/// How many columns get their running sum in the time that adding up one short run takes.
const COLUMNS_PER_RUN: usize = 2;

/// A term in units. The bound leaves room for 2^32 terms.
fn units(term: f64) -> i128 {
    const MOST: f64 = (1_u128 << 94) as f64;
    let scaled = term * UNIT;
    if scaled.abs() < SMALL { i128::from(scaled as i64) } else { scaled.clamp(-MOST, MOST) as i128 }
}

/// The value of a group whose terms add up to `sum` units.
#[inline]
pub(super) fn of_units(sum: i128, group: &Group, domain: &Domain) -> f64 {
    let total = i64::try_from(sum).map_or_else(|_| wide_to_float(sum), |small| small as f64) / UNIT;
    if matches!(group.condense, Condense::Mean) && domain.elements > 0 { total / domain.elements as f64 } else { total }
}

#[cold]
#[inline(never)]
fn wide_to_float(sum: i128) -> f64 {
    sum as f64
}

/// Condenses any group. Its terms outside `lanes` must be 0.
pub(super) fn condense(group: &Group, domain: &Domain, stores: &[Store], lanes: &Lanes) -> f64 {
    let count = length(lanes.runs);
    let terms = compute(&group.term, stores, lanes).spread(count);
    let weighted = || terms.iter().copied().zip(columns_of(lanes.runs).map(|column| domain.weight(column)));
    let with_zeros = || terms.iter().copied().chain((count < domain.matrix.columns()).then_some(0.0));
    match group.condense {
        Condense::Sum | Condense::Mean if domain.weights.is_none() => {
            of_units(terms.iter().map(|&term| units(term)).sum(), group, domain)
        }
        Condense::Sum | Condense::Mean => {
            of_units(weighted().map(|(term, weight)| units(term) * i128::from(weight)).sum(), group, domain)
        }
        Condense::Min => with_zeros().reduce(f64::min).unwrap_or(0.0),
        Condense::Max => with_zeros().reduce(f64::max).unwrap_or(0.0),
        Condense::With(function) => {
            let zeros = domain.elements as u64 - weighted().map(|(_, weight)| u64::from(weight)).sum::<u64>();
            let all = weighted().map(|(term, weight)| (term + 0.0, u64::from(weight))).chain([(0.0, zeros)]);
            let sorted = all.filter(|&(_, count)| count > 0).sorted_by(|a, b| a.0.total_cmp(&b.0));
            let distinct = sorted.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
            finite(function(&distinct.collect_vec()))
        }
    }
}

/// The terms of a plain sum, in units and times their columns' weights. A test's sum then needs no formula.
#[derive(Clone)]
pub(super) struct Terms {
    each: Vec<i64>,
    /// How many runs were added up term by term since the terms last changed.
    runs_added: Cell<usize>,
    /// The sum before each column, which gives a run's sum in one step. `None` if a sum might overflow.
    before: OnceCell<Option<Vec<i64>>>,
}

impl Terms {
    /// `None` if a term is too large to be kept this way.
    pub fn new(group: &Group, domain: &Domain, stores: &[Store]) -> Option<Terms> {
        let mut terms =
            Terms { each: vec![0; domain.matrix.columns()], runs_added: Cell::new(0), before: OnceCell::new() };
        terms.refresh(group, domain, stores, &domain.all()).then_some(terms)
    }

    /// Computes the terms of some columns anew, and says whether all are small enough.
    pub fn refresh(&mut self, group: &Group, domain: &Domain, stores: &[Store], runs: &[Run]) -> bool {
        let new = compute(&group.term, stores, &Lanes::columns(runs)).spread(length(runs));
        (self.runs_added, self.before) = (Cell::new(0), OnceCell::new());
        let (mut rest, mut are_small) = (&new[..], true);
        for run in runs {
            let own = rest.split_off(..run.len()).expect("a term for each column");
            for ((kept, term), column) in self.each[indices(run)].iter_mut().zip(own).zip(indices(run)) {
                let (scaled, weight) = (term * UNIT, domain.weight(column));
                are_small &= scaled.abs() * f64::from(weight) < SMALL;
                *kept = (scaled as i64).wrapping_mul(weight.into());
            }
        }
        are_small
    }

    pub fn sum(&self, runs: &[Run]) -> i128 {
        self.runs_added.set(self.runs_added.get() + runs.len());
        // Running sums take a pass over all columns, so they wait until as much time has been spent without them.
        let pays = self.runs_added.get() * COLUMNS_PER_RUN > self.each.len();
        match pays.then(|| self.before.get_or_init(|| running_sums(&self.each))) {
            Some(Some(before)) => {
                runs.iter().map(|run| before[run.end as usize] - before[run.start as usize]).sum::<i64>().into()
            }
            _ => sum_runs(&self.each, runs),
        }
    }
}

fn running_sums(terms: &[i64]) -> Option<Vec<i64>> {
    terms.iter().try_fold(0_i64, |size, term| size.checked_add(term.checked_abs()?))?;
    let (mut before, mut sum) = (vec![0; terms.len() + 1], 0);
    for (after, term) in before[1..].iter_mut().zip(terms) {
        sum += term;
        *after = sum;
    }
    Some(before)
}

#[multiversion(targets("x86_64+avx2"))]
fn sum_runs(terms: &[i64], runs: &[Run]) -> i128 {
    let mut sum = 0;
    for run in runs {
        for chunk in terms[indices(run)].chunks(CHUNK) {
            sum += i128::from(chunk.iter().sum::<i64>());
        }
    }
    sum
}

/// A matrix as sparse 64-bit words, with the columns that no pick has struck yet.
pub(super) struct OpenColumns {
    starts: Vec<usize>,
    words: Vec<Word>,
    open: Vec<u64>,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Word {
    at: u32,
    bits: u64,
}

impl OpenColumns {
    pub fn new(matrix: &Matrix) -> OpenColumns {
        let (mut starts, mut words) = (vec![0], Vec::<Word>::new());
        for test in 0..matrix.rows() {
            for run in matrix.runs(test) {
                for at in run.start / 64..=(run.end - 1) / 64 {
                    let (low, high) = (run.start.saturating_sub(at * 64), (run.end - at * 64).min(64));
                    let bits = u64::MAX >> (64 - (high - low)) << low;
                    match words[starts[test]..].last_mut() {
                        Some(word) if word.at == at => word.bits |= bits,
                        _ => words.push(Word { at, bits }),
                    }
                }
            }
            starts.push(words.len());
        }
        OpenColumns { starts, words, open: vec![u64::MAX; matrix.columns().div_ceil(64)] }
    }

    fn row(&self, test: usize) -> &[Word] {
        &self.words[self.starts[test]..self.starts[test + 1]]
    }

    pub fn reopen(&mut self) {
        self.open.fill(u64::MAX);
    }

    pub fn strike(&mut self, test: usize) {
        let row = &self.words[self.starts[test]..self.starts[test + 1]];
        row.iter().for_each(|word| self.open[word.at as usize] &= !word.bits);
    }

    /// The sum over a test's open columns.
    #[inline]
    pub fn sum(&self, test: usize, terms: &OpenTerms) -> i128 {
        let terms = match terms {
            OpenTerms::Same(term) => return term * i128::from(count_open(self.row(test), &self.open)),
            OpenTerms::Each(terms) => terms,
        };
        let mut sum = 0;
        for word in self.row(test) {
            let mut bits = word.bits & self.open[word.at as usize];
            while bits != 0 {
                sum += terms[word.at as usize * 64 + bits.trailing_zeros() as usize];
                bits &= bits - 1;
            }
        }
        sum
    }
}

#[multiversion(targets("x86_64+popcnt"))]
fn count_open(row: &[Word], open: &[u64]) -> u32 {
    row.iter().map(|word| (word.bits & open[word.at as usize]).count_ones()).sum()
}

/// What each open column adds to a sum, in units.
pub(super) enum OpenTerms {
    Same(i128),
    Each(Vec<i128>),
}

impl OpenTerms {
    pub fn new(group: &Group, domain: &Domain, stores: &[Store]) -> OpenTerms {
        match compute(&group.term, stores, &Lanes::columns(&domain.all())) {
            super::values::Batch::Same(term) => OpenTerms::Same(units(term)),
            super::values::Batch::Each(terms) => OpenTerms::Each(terms.into_iter().map(units).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_the_same_with_running_sums_and_where_those_would_overflow() {
        for term in [3, -3, 1 << 55] {
            let terms = Terms { each: vec![term; 1000], runs_added: Cell::new(0), before: OnceCell::new() };
            (0..1000).for_each(|_| assert_eq!(terms.sum(&[0..1, 100..1000]), 901 * i128::from(term)));
            assert_eq!(terms.before.get().map(Option::is_some), Some(term < 4));
        }
    }
}
