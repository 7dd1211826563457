//! Finds variables that must all differ and have too few values between them (Hall's theorem).
//!
//! A SAT solver cannot count, so it needs time that grows exponentially with their number to see that.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sat::{Lit, Sat};
use crate::{Comparison, Value};

/// For two variables that some condition compares, the lower first: the literal which says that they are equal.
pub(super) type Equalities = BTreeMap<(usize, usize), Lit>;

/// A clause that always holds, and that the solver's present values break, if a shortage gives one.
pub(super) fn lesson(
    sat: &Sat,
    equalities: &Equalities,
    literals: &[Vec<Lit>],
    domains: &[Vec<Value>],
) -> Option<Vec<Lit>> {
    let equal = |one: usize, other: usize| equalities.get(&(one.min(other), one.max(other))).copied();
    let must_differ = |one, other| equal(one, other).is_some_and(|equal| sat.is_true(!equal));
    let variables = equalities.keys().flat_map(|&(low, high)| [low, high]).sorted().dedup().collect_vec();
    let clique_of = |&first: &usize| {
        let mut clique = vec![first];
        for &variable in &variables {
            clique.extend(clique.iter().all(|&member| must_differ(member, variable)).then_some(variable));
        }
        clique.into_iter().sorted().collect_vec()
    };
    variables.iter().map(clique_of).unique().find_map(|clique| {
        let mut values: Vec<&Value> = Vec::new();
        let mut number = |value| {
            values.iter().position(|known| Comparison::Equal.holds(known, value)).unwrap_or_else(|| {
                values.push(value);
                values.len() - 1
            })
        };
        let choices_of = |&variable: &usize| {
            domains[variable].iter().map(&mut number).zip(literals[variable].iter().copied()).collect_vec()
        };
        let choices = clique.iter().map(choices_of).collect_vec();
        let mut matching = Matching { sat, choices: &choices, owners: vec![None; values.len()], is_seen: Vec::new() };
        let left_over = (0..clique.len()).find(|&member| {
            matching.is_seen = vec![false; values.len()];
            !matching.seat(member)
        })?;
        let owners = matching.owners.iter().zip(&matching.is_seen).filter_map(|(owner, &seen)| owner.filter(|_| seen));
        let crowd = owners.chain([left_over]).collect_vec();
        let ways_out = crowd.iter().flat_map(|&member| &choices[member]).filter(|choice| !matching.is_seen[choice.0]);
        let sharing = crowd.iter().tuple_combinations().filter_map(|(&one, &other)| equal(clique[one], clique[other]));
        Some(ways_out.map(|choice| choice.1).chain(sharing).collect())
    })
}

/// Gives each member of a clique a value of its own.
struct Matching<'a> {
    sat: &'a Sat,
    /// By member: the number and the literal of each of its values.
    choices: &'a [Vec<(usize, Lit)>],
    /// By value.
    owners: Vec<Option<usize>>,
    is_seen: Vec<bool>,
}

impl Matching<'_> {
    /// Finds a value for `member`, if need be by moving others.
    fn seat(&mut self, member: usize) -> bool {
        self.choices[member].iter().any(|&(value, literal)| {
            let is_seated = !self.sat.is_true(!literal)
                && !std::mem::replace(&mut self.is_seen[value], true)
                && self.owners[value].is_none_or(|owner| self.seat(owner));
            if is_seated {
                self.owners[value] = Some(member);
            }
            is_seated
        })
    }
}
