//! Few assignments that give MC/DC for a formula whose conditions are free variables.

use fewest_logic::{Expr, Solver, Value};
use itertools::Itertools;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::construction::Construction;
use crate::evaluation::{Bits, each, first};
use crate::masking;
use crate::outline::Outline;
use crate::{Condition, Criterion, Decision, Evaluation, IndexMap, IndexSet, Random, Suite, Test};

/// Random assignments that are tried before the solver is asked.
const PROBES: usize = 256;

/// The search for unique-cause suites ends after this many rounds, or this many conditions evaluated.
const MOST_ROUNDS: usize = 20_000;
const MOST_WORK: usize = 200_000_000;

/// The rounds for a coarse outline and for a finer one, and then for the formula itself, where more seldom help.
const OUTLINE_ROUNDS: [usize; 2] = [2000, 4000];
const ROUNDS_AFTER_OUTLINES: usize = 4000;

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
    /// Where few variables repeat, most of the search goes to outlines of the formula, which are far smaller.
    fn unique_cause(&mut self, least: usize) -> Vec<Bits> {
        let formula = &self.decision.formula;
        let start = self.edges_among(&Construction::of(formula).points.into_iter().collect());
        let (mut best, mut rounds) = (self.search(start, 1), MOST_ROUNDS);
        for (halvings, own_rounds) in (0..).zip(OUTLINE_ROUNDS) {
            let outline = (best.points.len() > least).then(|| Outline::of(formula, halvings));
            let Some(outline) = outline.filter(|own| 6 * own.parts.len() <= 5 * self.seeds.len()) else { break };
            let conditions = vec![Condition::new(""); outline.parts.len()];
            let decision = Decision::new("", outline.formula.to_string(), outline.formula.clone(), conditions);
            let edges = Terrain::new(&decision, self.random.random()).search(Vec::new(), own_rounds).edges;
            let points = outline.expand(&edges);
            if points.len() <= best.points.len() {
                best = Forest { edges: self.edges_among(&points), points: points.into_iter().collect() };
            }
            rounds = ROUNDS_AFTER_OUTLINES;
        }
        if best.points.len() == least { best.points } else { self.search(best.edges, rounds).points }
    }

    fn effective(&self) -> Bits {
        self.seeds.iter().positions(Option::is_some).fold(0, |all, condition| all | 1 << condition)
    }

    /// For each condition that two of the points pair, one of them.
    fn edges_among(&mut self, points: &IndexSet<Bits>) -> Vec<(usize, Bits)> {
        let effective = self.effective();
        let edge = |condition: usize| {
            let mut paired = points.iter().filter(|&point| points.contains(&(point ^ 1 << condition)));
            Some((condition, *paired.find(|&&point| self.deciding(point) >> condition & 1 == 1)?))
        };
        each(effective).filter_map(edge).collect()
    }

    /// Each round cuts some edges and grows them again, from the points that are left wherever that is possible.
    fn search(&mut self, edges: Vec<(usize, Bits)>, rounds: usize) -> Forest {
        let (all, mut best) = (self.effective(), Forest { edges, points: Vec::new() });
        let (mut known, mut points) = (IndexMap::default(), Points::default());
        for round in 0..rounds {
            let share = if round == 0 { 1.0 } else { self.random.random::<f64>() };
            let mut grown = best.edges.iter().copied().filter(|_| self.random.random_bool(share)).collect_vec();
            let (mut open, mut taken) = (all, 0);
            points.clear();
            loop {
                open = grown[taken..].iter().fold(open, |open, edge| open & !(1 << edge.0));
                for &(condition, point) in &grown[taken..] {
                    for end in [point, point ^ 1 << condition] {
                        points.add(end, || open & *known.entry(end).or_insert_with(|| self.deciding(end)));
                    }
                }
                taken = grown.len();
                if open == 0 {
                    break;
                }
                let offer = points.offer(open, &mut self.random);
                grown.push(offer.unwrap_or_else(|| {
                    let any = each(open).choose(&mut self.random).expect("one is open");
                    (any, self.wander(any, false))
                }));
            }
            self.work += points.all.len() * points.all.len() / 2;
            if round == 0 || points.all.len() <= best.points.len() {
                best = Forest { edges: grown, points: points.all.iter().copied().collect() };
            }
            if best.points.len() <= best.edges.len() + 1 || self.work > MOST_WORK {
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
        for condition in each(self.effective()).cycle().take(CLIMBS) {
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

/// For each condition a point at which it decides, and all those points with their partners.
struct Forest {
    edges: Vec<(usize, Bits)>,
    points: Vec<Bits>,
}

/// The points of a suite in the making, and the edges that they offer. Those of closed conditions go when they are met.
#[derive(Default)]
struct Points {
    all: IndexSet<Bits>,
    /// The edges that need no new point, and those that need one.
    free: Vec<(usize, Bits)>,
    offers: Vec<(usize, Bits)>,
}

impl Points {
    fn clear(&mut self) {
        self.all.clear();
        self.free.clear();
        self.offers.clear();
    }

    /// `deciding` gives the open conditions that decide at the point.
    fn add(&mut self, point: Bits, deciding: impl FnOnce() -> Bits) {
        if self.all.insert(point) {
            for condition in each(deciding()) {
                let is_free = self.all.contains(&(point ^ 1 << condition));
                if is_free { &mut self.free } else { &mut self.offers }.push((condition, point));
            }
        }
    }

    /// An edge of an open condition: a free one, or else any.
    fn offer(&mut self, open: Bits, random: &mut Random) -> Option<(usize, Bits)> {
        let drawn =
            || (!self.offers.is_empty()).then(|| self.offers.swap_remove(random.random_range(..self.offers.len())));
        std::iter::from_fn(|| self.free.pop()).chain(std::iter::from_fn(drawn)).find(|edge| open >> edge.0 & 1 == 1)
    }
}
