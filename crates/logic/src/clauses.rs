//! Conditions as clauses over the variables themselves, which a search can check cell by cell.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use crate::{Expr, Level, Value};

/// The most values that are looked up to tabulate one comparison.
const MOST_LOOKUPS: usize = 1 << 21;

/// How far past the caller's limit a set of clauses may grow before it is simplified.
const SLACK: usize = 16;

/// The statement that a variable is at one of some levels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    /// The variable.
    pub variable: usize,
    /// Some but not all of its levels, ascending.
    pub levels: Vec<Level>,
}

/// Literals of which at least one holds, in ascending order of their distinct variables. Empty means false.
pub type Clause = Vec<Literal>;

/// Clauses that hold together exactly when `condition` does, or `None` if that takes more than about `most`.
///
/// No clause implies another, and no two differ in just one variable.
pub fn clauses(condition: &Expr, domains: &[Vec<Value>], most: usize) -> Option<Vec<Clause>> {
    let mut literals = Vec::new();
    if gather_literals(condition, true, domains, &mut literals) {
        return Some(single_clause(literals, domains).into_iter().collect());
    }
    let converter = Converter::new(condition, domains, most);
    let found = converter.convert(condition, true)?;
    (found.len() <= most).then(|| found.iter().map(|bits| converter.clause(bits)).collect())
}

/// Collects the literals of a condition that is plainly one clause; false if it is not.
fn gather_literals(condition: &Expr, wanted: bool, domains: &[Vec<Value>], literals: &mut Vec<Literal>) -> bool {
    let (variable, mut levels) = match (condition, wanted) {
        (Expr::Not(operand), _) => return gather_literals(operand, !wanted, domains, literals),
        (Expr::Or(operands), true) | (Expr::And(operands), false) => {
            return operands.iter().all(|operand| gather_literals(operand, wanted, domains, literals));
        }
        (Expr::Among(variable, levels), _) => (*variable, levels.clone()),
        (Expr::Var(variable), _) => (*variable, condition.levels_that_hold(domains, *variable)),
        _ => return false,
    };
    if !wanted {
        levels = (0..domains[variable].len() as Level).filter(|level| levels.binary_search(level).is_err()).collect();
    }
    literals.push(Literal { variable, levels });
    true
}

/// The clause of these literals, unless it always holds.
fn single_clause(mut literals: Vec<Literal>, domains: &[Vec<Value>]) -> Option<Clause> {
    literals.retain(|literal| !literal.levels.is_empty());
    literals.sort_by_key(|literal| literal.variable);
    literals.dedup_by(|later, kept| {
        let same = later.variable == kept.variable;
        if same {
            kept.levels = kept.levels.iter().merge(&later.levels).dedup().copied().collect();
        }
        same
    });
    literals.iter().all(|literal| literal.levels.len() < domains[literal.variable].len()).then_some(literals)
}

/// A clause as one bit for each level that satisfies it. Each variable has whole words to itself.
type Bits = Vec<u64>;

/// Multiplies a condition out from its leaves up, simplifying at every step.
struct Converter<'a> {
    domains: &'a [Vec<Value>],
    most: usize,
    variables: Vec<usize>,
    /// For each word of a clause, the words of the variable that it belongs to.
    spans: Vec<Range<usize>>,
    /// The first word of each of `variables`.
    starts: Vec<usize>,
    /// Every level of every variable.
    full: Bits,
}

impl<'a> Converter<'a> {
    fn new(condition: &Expr, domains: &'a [Vec<Value>], most: usize) -> Self {
        let variables = condition.variables();
        let (mut spans, mut starts, mut full) = (Vec::new(), Vec::new(), Vec::new());
        for &variable in &variables {
            let (start, size) = (full.len(), domains[variable].len());
            starts.push(start);
            full.extend((0..size).step_by(64).map(|first| u64::MAX >> (first + 64).saturating_sub(size)));
            spans.resize(full.len(), start..full.len());
        }
        Converter { domains, most, variables, spans, starts, full }
    }

    fn start(&self, variable: usize) -> usize {
        self.starts[self.variables.partition_point(|&other| other < variable)]
    }

    fn clause(&self, bits: &Bits) -> Clause {
        let literal = |(&variable, &start): (&usize, &usize)| {
            let is_set = |&level: &Level| bits[start + usize::from(level / 64)] >> (level % 64) & 1 == 1;
            Literal { variable, levels: (0..self.domains[variable].len() as Level).filter(is_set).collect() }
        };
        self.variables.iter().zip(&self.starts).map(literal).filter(|literal| !literal.levels.is_empty()).collect()
    }

    /// `clause` with the added literal that `variable` is at none of `levels`, unless that always holds.
    fn unless(&self, mut clause: Bits, variable: usize, levels: &[Level]) -> Option<Bits> {
        let span = self.spans[self.start(variable)].clone();
        clause[span.clone()].copy_from_slice(&self.full[span.clone()]);
        for level in levels {
            clause[span.start + usize::from(level / 64)] &= !(1 << (level % 64));
        }
        (!levels.is_empty()).then_some(clause)
    }

    fn constant(&self, truth: bool) -> Vec<Bits> {
        if truth { Vec::new() } else { vec![vec![0; self.full.len()]] }
    }

    /// The clauses which say that the truth of `condition` is `wanted`.
    fn convert(&self, condition: &Expr, wanted: bool) -> Option<Vec<Bits>> {
        match (condition, wanted) {
            (Expr::Not(operand), _) => self.convert(operand, !wanted),
            (Expr::And(operands), true) | (Expr::Or(operands), false) => {
                operands.iter().try_fold(Vec::new(), |all, operand| self.both(all, self.convert(operand, wanted)?))
            }
            (Expr::Or(operands), true) | (Expr::And(operands), false) => operands
                .iter()
                .try_fold(self.constant(false), |any, operand| self.either(&any, &self.convert(operand, wanted)?)),
            (Expr::Iff(..), _) => {
                let [holds, fails] = self.convert_both_ways(condition)?;
                Some(if wanted { holds } else { fails })
            }
            _ => self.tabulate(condition, wanted),
        }
    }

    /// The clauses of a condition and of its negation, in one pass so that a chain of `Iff`s is not exponential.
    fn convert_both_ways(&self, condition: &Expr) -> Option<[Vec<Bits>; 2]> {
        let Expr::Iff(left, right) = condition else {
            return Some([self.convert(condition, true)?, self.convert(condition, false)?]);
        };
        let ([left, not_left], [right, not_right]) = (self.convert_both_ways(left)?, self.convert_both_ways(right)?);
        Some([
            self.both(self.either(&not_left, &right)?, self.either(&left, &not_right)?)?,
            self.both(self.either(&left, &right)?, self.either(&not_left, &not_right)?)?,
        ])
    }

    fn both(&self, mut kept: Vec<Bits>, added: impl IntoIterator<Item = Bits>) -> Option<Vec<Bits>> {
        for clause in added {
            self.insert(&mut kept, clause);
            if kept.len() > self.most.saturating_mul(2).max(SLACK) {
                return None;
            }
        }
        Some(kept)
    }

    fn either(&self, left: &[Bits], right: &[Bits]) -> Option<Vec<Bits>> {
        if left.len() * right.len() > self.most.max(SLACK).saturating_mul(SLACK) {
            return None;
        }
        let union = |(left, right): (&Bits, &Bits)| left.iter().zip(right).map(|(left, right)| left | right).collect();
        let can_fail = |clause: &Bits| {
            self.starts.iter().all(|&start| self.spans[start].clone().any(|word| clause[word] != self.full[word]))
        };
        self.both(Vec::new(), left.iter().cartesian_product(right).map(union).filter(can_fail))
    }

    /// Adds a clause to a set in which no clause implies or narrows another, and keeps it so.
    fn insert(&self, kept: &mut Vec<Bits>, clause: Bits) {
        let mut pending = vec![clause];
        while let Some(mut clause) = pending.pop() {
            let strongest = kept.iter().map(|other| self.narrow(&mut clause, other)).max();
            match strongest {
                Some(Effect::Implied) => continue,
                Some(Effect::Narrowed) => {
                    pending.push(clause);
                    continue;
                }
                _ => {}
            }
            kept.retain_mut(|other| {
                let effect = self.narrow(other, &clause);
                if effect == Effect::Narrowed {
                    pending.push(std::mem::take(other));
                }
                effect == Effect::None
            });
            kept.push(clause);
        }
    }

    /// Self-subsuming resolution: if `by` goes beyond `clause` in one variable only, then wherever the rest of
    /// `clause` fails, that variable must satisfy both.
    fn narrow(&self, clause: &mut Bits, by: &Bits) -> Effect {
        let mut beyond = clause.iter().zip(by).positions(|(own, other)| other & !own != 0);
        let Some(first) = beyond.next() else { return Effect::Implied };
        let span = self.spans[first].clone();
        if beyond.any(|word| word >= span.end) || span.clone().all(|word| clause[word] & !by[word] == 0) {
            return Effect::None;
        }
        span.for_each(|word| clause[word] &= by[word]);
        Effect::Narrowed
    }

    /// Converts a condition by evaluating it on all values of its variables.
    fn tabulate(&self, condition: &Expr, wanted: bool) -> Option<Vec<Bits>> {
        let mut variables = condition.variables();
        variables.sort_by_key(|&variable| self.domains[variable].len());
        let mut sizes = variables.iter().map(|&variable| self.domains[variable].len());
        sizes.try_fold(variables.len(), usize::checked_mul).filter(|&lookups| lookups <= MOST_LOOKUPS)?;
        let mut row = vec![0; variables.iter().max().map_or(0, |last| last + 1)];
        self.split(&|row| condition.holds(self.domains, row) == wanted, &variables, &mut row)
    }

    /// Tries each level of the first variable; levels that need the same clause of the others share it.
    fn split(&self, holds: &impl Fn(&[Level]) -> bool, variables: &[usize], row: &mut [Level]) -> Option<Vec<Bits>> {
        let Some((&variable, others)) = variables.split_first() else { return Some(self.constant(holds(row))) };
        let mut needed_at: BTreeMap<Bits, Vec<Level>> = BTreeMap::new();
        let mut fails_at = Vec::new();
        for level in 0..self.domains[variable].len() as Level {
            row[variable] = level;
            if others.is_empty() {
                fails_at.extend((!holds(row)).then_some(level));
                continue;
            }
            for clause in self.split(holds, others, row)? {
                needed_at.entry(clause).or_default().push(level);
            }
            if needed_at.len() > self.most.max(SLACK).saturating_mul(SLACK) {
                return None;
            }
        }
        // Narrow clauses go first, so that each later one is narrowed once instead of again and again.
        let needs = needed_at.into_iter().chain([(vec![0; self.full.len()], fails_at)]);
        let needs = needs.sorted_by_cached_key(|need| need.0.iter().map(|word| word.count_ones()).sum::<u32>());
        self.both(Vec::new(), needs.filter_map(|(clause, levels)| self.unless(clause, variable, &levels)))
    }
}

/// What one clause does to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    None,
    Narrowed,
    Implied,
}
