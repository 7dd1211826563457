//! Decides whether conditions can hold together.

use std::collections::BinaryHeap;
use std::iter::repeat;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::bits::Products;
use super::narrow::Question;
use super::node::Node;
use super::scalar::{Assignment, Sort};
use super::terms::{Term, Terms};
use super::{bits, search};

/// The tries of each method in turn: boxes of bisection, random values, conflicts of the SAT solver, and circuits with
/// some random values.
///
/// The first two of a round cost about as much as its circuit does, and most questions end in the first round.
type Round = (usize, usize, u64, usize);

const ROUNDS: [Round; 3] = [(24, 24, 500, 0), (2_000, 1_000, 4_000, 80), (60_000, 20_000, 30_000, 0)];
/// A larger question gets fewer boxes and random values, so that it takes no longer.
const USUAL_NODES: usize = 25;
const MOST_NODES_AS_BITS: usize = 10_000;
const MOST_PARTS: usize = 4;
const MOST_PRODUCTS_AS_BITS: usize = 100;
/// Remembered answers; when there are more, all are forgotten.
const MOST_REMEMBERED: usize = 1 << 18;

/// Whether conditions can hold together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// They hold for these values, as the evaluator has confirmed.
    Possible(Assignment),
    /// It is proved that they hold for no values.
    Impossible,
    /// Neither was shown within a fixed amount of work.
    Undecided,
}

/// Answers questions about terms, and remembers answers. The same question gets the same answer on any machine.
///
/// Conditions that share no variable are solved apart: by ranges and bisection first, then as bits.
#[derive(Debug, Default)]
pub struct Prover {
    answers: FxHashMap<Vec<Term>, Answer>,
    store: u64,
    pub(super) work: u64,
}

impl Prover {
    /// Whether all `conditions`, which are of sort `Bool`, can hold. Values near zero are tried first.
    pub fn solve(&mut self, terms: &Terms, conditions: &[Term]) -> Answer {
        debug_assert!(conditions.iter().all(|&condition| terms.sort(condition) == Sort::Bool));
        if self.store != terms.identity || self.answers.len() > MOST_REMEMBERED {
            (self.answers, self.store) = (FxHashMap::default(), terms.identity);
        }
        let (mut assignment, mut is_decided) = (Assignment::default(), true);
        for group in terms.independent_groups(conditions) {
            match self.answers.entry(group).or_insert_with_key(|group| decide_fully(terms, group, &mut self.work)) {
                Answer::Possible(part) => part.iter().for_each(|(variable, value)| assignment.set(variable, value)),
                Answer::Impossible => return Answer::Impossible,
                Answer::Undecided => is_decided = false,
            }
        }
        if is_decided { Answer::Possible(assignment) } else { Answer::Undecided }
    }

    /// Whether a short search proves that the conditions cannot all hold. It is for proofs that one can do without.
    pub fn refutes_quickly(&mut self, terms: &Terms, conditions: &[Term]) -> bool {
        let mut groups = terms.independent_groups(conditions).into_iter();
        groups.any(|group| decide(terms, &group, &ROUNDS[..1], &mut self.work) == Answer::Impossible)
    }

    /// A rough measure of the work done so far, the same on any machine. A unit is some tens of nanoseconds.
    pub fn work(&self) -> u64 {
        self.work
    }
}

/// Before the long rounds, looks for a clash among the conditions on fewer variables, which the others would hide.
fn decide_fully(terms: &Terms, conditions: &[Term], work: &mut u64) -> Answer {
    let answer = decide(terms, conditions, &ROUNDS[..1], work);
    if answer != Answer::Undecided {
        return answer;
    }
    let bits = |condition: &Term| terms.variable_bits(*condition);
    let sets = conditions.iter().map(bits).unique().sorted_by_key(|set| set.count_ones());
    let parts = sets.map(|set| conditions.iter().copied().filter(|own| bits(own) & !set == 0).collect_vec());
    let mut parts = parts.filter(|part| part.len() < conditions.len()).take(MOST_PARTS);
    if parts.any(|part| decide(terms, &part, &ROUNDS[..2], work) == Answer::Impossible) {
        return Answer::Impossible;
    }
    decide(terms, conditions, &ROUNDS[1..], work)
}

fn decide(terms: &Terms, conditions: &[Term], rounds: &[Round], work: &mut u64) -> Answer {
    let question = Question::new(terms, conditions);
    let answer = answer(&question, rounds);
    *work += question.work.get();
    answer
}

fn answer(question: &Question, rounds: &[Round]) -> Answer {
    let mut ranges = question.ranges.clone();
    if question.narrow(&mut ranges).is_none() {
        return Answer::Impossible;
    }
    let exhausted =
        if rounds.first() == ROUNDS.first() { search::exhaust(question, &ranges) } else { Answer::Undecided };
    if exhausted != Answer::Undecided {
        return exhausted;
    }
    let for_size = |tries: usize| (tries * USUAL_NODES / question.nodes.len().max(USUAL_NODES)).max(1);
    let products = question.nodes.iter().filter(|node| matches!(node, Node::Compute(..))).count();
    let attempt = |(&(boxes, tries, conflicts, pins), method)| match method {
        0 => search::bisect(question, &ranges, for_size(boxes)),
        1 => search::sample(question, &ranges, for_size(tries)),
        _ if question.nodes.len() > MOST_NODES_AS_BITS => Answer::Undecided,
        2 if products > 0 => bits::solve(question, &ranges, conflicts / 4, Products::Bounded),
        3 if products <= MOST_PRODUCTS_AS_BITS => bits::solve(question, &ranges, conflicts, Products::Exact),
        4 if (1..=MOST_PRODUCTS_AS_BITS).contains(&products) => search::pin_some(question, &ranges, pins),
        _ => Answer::Undecided,
    };
    let mut answers = rounds.iter().flat_map(|round| repeat(round).zip(0..5)).map(attempt);
    answers.find(|answer| *answer != Answer::Undecided).unwrap_or(Answer::Undecided)
}

impl Terms {
    /// The conditions that must all hold for these to hold, ascending and distinct.
    pub fn conjuncts(&self, conditions: &[Term]) -> Vec<Term> {
        let mut pending: BinaryHeap<Term> = conditions.iter().copied().collect();
        let mut conjuncts = Vec::new();
        let mut last = None;
        while let Some(term) = pending.pop() {
            match *self.node(term.0) {
                _ if last.replace(term) == Some(term) => {}
                Node::And(left, right) => pending.extend([Term(left), Term(right)]),
                Node::Constant(truth) if truth.is_true() => {}
                _ => conjuncts.push(term),
            }
        }
        conjuncts.reverse();
        conjuncts
    }

    /// The conjuncts of the conditions in sorted groups, no two of which share a variable.
    fn independent_groups(&self, conditions: &[Term]) -> Vec<Vec<Term>> {
        let mut groups: Vec<(u64, Vec<Term>)> = Vec::new();
        for conjunct in self.conjuncts(conditions) {
            let own = self.facts(conjunct.0).variables;
            let mut sharing = groups.extract_if(.., |group| group.0 & own != 0);
            let first = sharing.next().unwrap_or_default();
            let mut joined = sharing.fold(first, |joined, other| (joined.0 | other.0, [joined.1, other.1].concat()));
            joined.1.push(conjunct);
            groups.push((joined.0 | own, joined.1));
        }
        groups.iter_mut().for_each(|group| group.1.sort_unstable());
        groups.into_iter().map(|group| group.1).collect()
    }
}
