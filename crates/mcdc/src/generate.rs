//! Few assignments that give MC/DC for a formula whose conditions are free variables.

use fewest_logic::{Expr, Solver, Value};
use itertools::Itertools;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::evaluation::{Bits, each, first};
use crate::masking;
use crate::{Criterion, Decision, Evaluation, Formula, IndexMap, IndexSet, MOST_CONDITIONS, Random, Suite, Test};

/// Random assignments that are tried before the solver is asked.
const PROBES: usize = 256;

/// The search for unique-cause suites ends after this many rounds, or this many conditions evaluated.
const MOST_ROUNDS: usize = 20_000;
const MOST_WORK: usize = 200_000_000;

/// With up to this many conditions, a masking suite is chosen among all assignments; with more, among a sample.
const MOST_FOR_ALL: usize = 17;
const CLIMBS: usize = 600;

/// A formula, and for each condition an assignment in which it decides the outcome, if there is any.
pub(crate) struct Terrain<'d> {
    decision: &'d Decision,
    size: usize,
    seeds: Vec<Option<Bits>>,
    random: Random,
    work: usize,
}

impl<'d> Terrain<'d> {
    pub fn new(decision: &'d Decision, seed: u64) -> Terrain<'d> {
        let (count, random) = (decision.conditions.len(), Random::seed_from_u64(seed));
        let mut terrain =
            Terrain { decision, size: decision.text.len() / 4 + 1, seeds: vec![None; count], random, work: 0 };
        for _ in 0..PROBES {
            let point = terrain.random.random::<Bits>() & first(count);
            terrain.sow(point);
        }
        // In a large formula, chance seldom lets a deep condition decide, and the solver takes long for each.
        if terrain.seeds.contains(&None) {
            Construction::of(&decision.formula).points.into_iter().for_each(|point| terrain.sow(point));
        }
        let domains = vec![vec![Value::Bool(false), Value::Bool(true)]; count];
        for condition in 0..count {
            if terrain.seeds[condition].is_some() {
                continue;
            }
            let [yes, no] = [true, false].map(|truth| Box::new(decision.formula.expr((condition, truth))));
            let mut row = vec![0; count];
            if Solver::new(&domains, [&!Expr::Iff(yes, no)]).complete(&[], &mut row) {
                terrain.sow(row.iter().rfold(0, |point, &level| point << 1 | Bits::from(level)));
            }
        }
        terrain
    }

    /// Whether any assignment lets the condition decide. If not, that is proved.
    pub fn has_effect(&self, condition: usize) -> bool {
        self.seeds[condition].is_some()
    }

    /// The assignments, and a size that no suite can be below.
    pub fn generate(&mut self, criterion: Criterion) -> (Vec<Evaluation>, usize) {
        let effective = self.seeds.iter().flatten().count();
        if effective == 0 {
            return (Vec::new(), 0);
        }
        let (points, lower_bound) = match criterion {
            Criterion::UniqueCause => (self.unique_cause(effective + 1), effective + 1),
            Criterion::Masking => match self.least_masking() {
                Some(points) => (points.clone(), points.len()),
                None => (self.sampled_masking(effective + 1), 2),
            },
        };
        (points.into_iter().map(|point| self.evaluation(point)).collect(), lower_bound)
    }

    fn evaluation(&self, point: Bits) -> Evaluation {
        Evaluation::whole(point, self.seeds.len())
    }

    /// The conditions whose flip changes the outcome.
    fn deciding(&mut self, point: Bits) -> Bits {
        self.work += self.size;
        self.decision.formula.deciding(point, self.seeds.len())
    }

    fn sow(&mut self, point: Bits) {
        each(self.deciding(point)).for_each(|condition| _ = self.seeds[condition].get_or_insert(point));
    }

    /// Moves a condition's seed at random, among the assignments where it decides. If `climbs`, never to one where fewer do.
    fn wander(&mut self, condition: usize, climbs: bool) -> Bits {
        let mut point = self.seeds[condition].expect("only conditions with an effect are paired");
        let mut height = self.deciding(point).count_ones();
        for _ in 0..self.seeds.len() * if climbs { 4 } else { 1 } {
            let flips = self.random.random_range(1..=3);
            let next = (0..flips).fold(point, |next, _| next ^ 1 << self.random.random_range(0..self.seeds.len()));
            let deciding = self.deciding(next);
            if deciding >> condition & 1 == 1 && (!climbs || deciding.count_ones() >= height) {
                (point, height) = (next, deciding.count_ones());
            }
        }
        self.seeds[condition] = Some(point);
        point
    }

    /// A pair is an edge of the hypercube, and the least suite is a tree with an edge for each condition.
    ///
    /// Each round cuts some edges and grows them again, from the points that are left wherever that is possible.
    fn unique_cause(&mut self, least: usize) -> Vec<Bits> {
        let effective = (0..self.seeds.len()).filter(|&condition| self.has_effect(condition)).collect_vec();
        let all = effective.iter().fold(0, |all: Bits, condition| all | 1 << condition);
        let start: IndexSet<Bits> = Construction::of(&self.decision.formula).points.into_iter().collect();
        let mut edge = |condition: usize| {
            let mut paired = start.iter().filter(|&point| start.contains(&(point ^ 1 << condition)));
            Some((condition, *paired.find(|&&point| self.deciding(point) >> condition & 1 == 1)?))
        };
        let (mut edges, mut best) = (each(all).filter_map(&mut edge).collect_vec(), Vec::new());
        let mut known = IndexMap::default();
        for round in 0..MOST_ROUNDS {
            let share = if round == 0 { 1.0 } else { self.random.random::<f64>() };
            let mut grown = edges.iter().copied().filter(|_| self.random.random_bool(share)).collect_vec();
            let mut points = Points::default();
            let (mut open, mut taken) = (all, 0);
            loop {
                for &(condition, point) in &grown[taken..] {
                    open &= !(1 << condition);
                    for end in [point, point ^ 1 << condition] {
                        points.add(end, *known.entry(end).or_insert_with(|| self.deciding(end)), open);
                    }
                }
                taken = grown.len();
                let Some(any) = each(open).choose(&mut self.random) else { break };
                let offers = points.offers(open);
                self.work += points.0.len() + 4 * offers;
                let drawn = || (offers > 0).then(|| points.offer(open, self.random.random_range(..offers)))?;
                let offer = points.free(open).or_else(drawn);
                grown.push(offer.unwrap_or_else(|| (any, self.wander(any, false))));
            }
            let points = points.0;
            if best.is_empty() || points.len() <= best.len() {
                (edges, best) = (grown, points.into_keys().collect());
            }
            if best.len() == least || self.work > MOST_WORK {
                break;
            }
        }
        best
    }

    /// A masking suite that is proved least, where the formula's shape or size allows that.
    fn least_masking(&self) -> Option<Vec<Bits>> {
        let (formula, count) = (&self.decision.formula, self.seeds.len());
        if let Some(tests) = masking::least_of_tree(formula, &mut 0) {
            return Some(tests.concat());
        }
        let evaluated = |point| {
            let outcome = formula.outcome(self.evaluation(point)) == Some(true);
            (point, outcome, formula.unmasked(self.evaluation(point), outcome))
        };
        let is_small = count <= MOST_FOR_ALL && self.size << count <= MOST_WORK;
        is_small.then(|| masking::least((0..1 << count).map(evaluated), count))?
    }

    /// Reduces a pool of assignments that holds a unique-cause suite, which has at least `least`.
    fn sampled_masking(&mut self, least: usize) -> Vec<Bits> {
        let mut pool = IndexSet::from_iter(self.unique_cause(least));
        let effective = (0..self.seeds.len()).filter(|&condition| self.has_effect(condition)).collect_vec();
        for &condition in effective.iter().cycle().take(CLIMBS) {
            self.wander(condition, false);
            let point = self.wander(condition, true);
            pool.extend([point, point ^ 1 << condition]);
        }
        let test = |point: Bits| Test { evaluations: vec![(0, self.evaluation(point))], ..Test::default() };
        let (decisions, tests) = (vec![self.decision.clone()], pool.into_iter().map(test).collect());
        let pool = Suite { criterion: Criterion::Masking, decisions, tests, ..Suite::default() };
        pool.reduction(self.random.random())
            .tests
            .iter()
            .map(|&test| pool.tests[test].evaluations[0].1.truths)
            .collect()
    }
}

/// The points of a suite in the making. Each has the conditions that decide there, and those whose flip is a point too.
#[derive(Default)]
struct Points(IndexMap<Bits, (Bits, Bits)>);

impl Points {
    /// Only the flips of `open` conditions are looked for.
    fn add(&mut self, point: Bits, deciding: Bits, open: Bits) {
        if self.0.contains_key(&point) {
            return;
        }
        let mut paired = 0;
        for flip in each(deciding & open).map(|condition| 1 << condition) {
            if let Some(other) = self.0.get_mut(&(point ^ flip)) {
                (other.1, paired) = (other.1 | flip, paired | flip);
            }
        }
        self.0.insert(point, (deciding, paired));
    }

    /// An open condition that two of the points pair already, and one of them.
    fn free(&self, open: Bits) -> Option<(usize, Bits)> {
        self.0.iter().find_map(|(&point, own)| Some((each(own.1 & open).next()?, point)))
    }

    /// In how many ways one more point would pair an open condition.
    fn offers(&self, open: Bits) -> usize {
        self.0.values().map(|own| (own.0 & open).count_ones() as usize).sum()
    }

    /// One of those ways.
    fn offer(&self, open: Bits, mut number: usize) -> Option<(usize, Bits)> {
        self.0.iter().find_map(|(&point, own)| {
            let count = (own.0 & open).count_ones() as usize;
            let found = (number < count).then(|| each(own.0 & open).nth(number)).flatten();
            number = number.saturating_sub(count);
            Some((found?, point))
        })
    }
}

/// The least suite for a formula in which no variable repeats; for any other, a start.
///
/// Each operand runs through its own suite while the others rest at a point that lets it decide. The suites of two
/// operands share the point at which both rest.
struct Construction {
    points: Vec<Bits>,
    /// One of the points at which the formula is false, and one at which it is true.
    examples: [Bits; 2],
}

impl Construction {
    fn of(formula: &Formula) -> Construction {
        let join = |operands: &[Formula], rest: bool| {
            let both = |one: Construction, other: Construction| {
                let (own, theirs) = (one.examples[usize::from(rest)], other.examples[usize::from(rest)]);
                let points = one.points.iter().map(|point| point | theirs);
                let points = points.chain(other.points.iter().map(|point| point | own)).unique();
                Construction {
                    points: points.take(4 * MOST_CONDITIONS).collect(),
                    examples: one.examples.map(|own| own | theirs),
                }
            };
            operands
                .iter()
                .map(Construction::of)
                .reduce(both)
                .unwrap_or_else(|| Construction::of(&Formula::Constant(rest)))
        };
        match formula {
            Formula::Constant(_) => Construction { points: vec![0], examples: [0; 2] },
            Formula::Condition(at) => Construction { points: vec![0, 1 << at], examples: [0, 1 << at] },
            Formula::Not(operand) => {
                let Construction { points, examples: [no, yes] } = Construction::of(operand);
                Construction { points, examples: [yes, no] }
            }
            Formula::And(operands) => join(operands, true),
            Formula::Or(operands) | Formula::Xor(operands) => join(operands, false),
        }
    }
}
