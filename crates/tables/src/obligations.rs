//! What a suite owes a model: its rules, and perhaps both sides of their limits.

use itertools::Itertools;

use crate::analysis::{Answer, Cube, Partition, Region, Set, Sieve, Solver};
use crate::evaluate::Evaluator;
use crate::model::{Model, Test};
use crate::table::HitPolicy;
use crate::value::Value;

/// What to cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Each rule gives the result, or a part of it, in some test.
    #[default]
    Rules,
    /// Also the last value inside and the first outside each limit of each rule, while its other conditions hold.
    Boundaries,
    /// Also each condition of each rule failing while its others hold: MC/DC.
    Conditions,
}

/// One thing to cover.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Obligation {
    /// The table's name.
    pub table: String,
    /// The rule, counted from 1.
    pub rule: usize,
    /// The side of a limit, if it is one and not the rule itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
    /// A record of inputs that would meet it; an empty one if none are known.
    pub witness: Value,
}

/// One side of a limit of a rule.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Limit {
    /// Such as `age = 17`.
    pub at: String,
    /// Whether the rule matches there.
    #[serde(rename = "inside")]
    pub is_inside: bool,
}

/// A term, its class or else any outside the rule, and whether the rule matches there.
type Side = (usize, Option<u32>, bool);

/// An obligation that can be met, as geometry.
pub(crate) struct Target {
    pub table: usize,
    pub rule: usize,
    pub limit: Option<Side>,
    pub cube: Cube,
    /// The rules of the table that must not match.
    pub avoided: Vec<usize>,
    pub witness: Value,
}

/// All obligations of a model.
pub(crate) struct Owed<'m> {
    pub model: &'m Model,
    pub solver: Solver<'m>,
    goal: Goal,
    pub targets: Vec<Target>,
    pub sieve: Sieve,
    /// For each table as it is written, and each of its rules, its target.
    of_rules: Vec<Vec<Option<usize>>>,
    /// The rules that cannot fire, and those for which that is not known.
    pub impossible: Vec<Obligation>,
    pub undecided: Vec<Obligation>,
    /// The table, rule and term of each condition that cannot fail alone.
    pub idle: rustc_hash::FxHashSet<(usize, usize, usize)>,
}

impl Model {
    /// Calls `work` with the obligations for `goal`.
    pub(crate) fn with_owed<T>(&self, goal: Goal, work: impl FnOnce(Owed) -> T) -> T {
        let finer = (goal == Goal::Boundaries).then(|| Partition::new(&self.graph, &self.inputs, true));
        work(Owed::new(self, finer.as_ref().unwrap_or(&self.partition), goal))
    }
}

impl Target {
    /// Whether its rule must fire.
    pub fn fires(&self) -> bool {
        self.limit.is_none_or(|limit| limit.2)
    }
}

impl<'m> Owed<'m> {
    pub fn new(model: &'m Model, partition: &'m Partition, goal: Goal) -> Owed<'m> {
        let of_rules = vec![Vec::new(); model.tables().iter().map(|table| table.origin + 1).max().unwrap_or(0)];
        let (solver, (targets, sieve, impossible, undecided, idle)) =
            (Solver::new(model, partition), Default::default());
        let mut owed = Owed { model, solver, goal, targets, sieve, of_rules, impossible, undecided, idle };
        let bases = (0..model.tables().len()).map(|table| owed.solver.base(table)).collect_vec();
        let origins = (0..model.tables().len()).into_group_map_by(|&table| model.tables()[table].origin);
        for first in model.written_tables() {
            let table = &model.tables()[first];
            let copies =
                origins[&table.origin].iter().filter_map(|&copy| Some((copy, bases[copy].as_ref()?))).collect_vec();
            for rule in 0..table.rules.len() {
                let mut has_doubt = false;
                let found = copies.iter().find_map(|&(copy, base)| {
                    let target = owed.target(copy, rule, base, None, true);
                    has_doubt |= target.as_ref().is_err_and(|answer| *answer == Answer::Undecided);
                    Some((target.ok()?, base))
                });
                owed.of_rules[table.origin].push(found.is_some().then_some(owed.targets.len()));
                let Some((target, base)) = found else {
                    let unmet = Obligation {
                        table: table.name.clone(),
                        rule: rule + 1,
                        limit: None,
                        witness: Value::record([]),
                    };
                    if has_doubt { &mut owed.undecided } else { &mut owed.impossible }.push(unmet);
                    continue;
                };
                let limits = match goal {
                    Goal::Rules => Vec::new(),
                    Goal::Boundaries => owed.limits(target.table, rule, base),
                    Goal::Conditions => owed.failures(target.table, rule, base),
                };
                owed.targets.extend([target].into_iter().chain(limits));
            }
        }
        owed.sieve = Sieve::new(&owed.targets.iter().map(|target| &target.cube).collect_vec());
        owed
    }

    fn target(
        &self,
        table: usize,
        rule: usize,
        base: &Region,
        limit: Option<Side>,
        is_clear: bool,
    ) -> Result<Target, Answer> {
        let frame = &self.solver.partition.frames[table];
        let mut cube = frame.cube(rule).clone();
        if let Some((term, class, _)) = limit {
            let wanted = |own: &Set| class.map_or_else(|| base.0[term].without(own), Set::one);
            cube.0.iter_mut().filter(|side| side.0 == term).for_each(|side| side.1 = wanted(&side.1));
        }
        let region = base.within(&cube).ok_or(Answer::Impossible)?;
        let avoided = if is_clear { frame.blockers(rule, &region) } else { Vec::new() };
        match self.solver.solve(&region, &frame.cubes(&avoided)) {
            Answer::Found(witness) => Ok(Target { table, rule, limit, cube: cube.and(&frame.base), avoided, witness }),
            Answer::Impossible if !frame.is_exact && !avoided.is_empty() => {
                // Computed outputs may agree, or rank otherwise, so the evaluator has the last word.
                let target = self.target(table, rule, base, limit, false)?;
                let fires = |hit: &crate::Hit| hit.table == table && hit.rules.contains(&rule);
                if self.model.evaluate(&target.witness).hits.iter().any(fires) {
                    Ok(target)
                } else {
                    Err(Answer::Undecided)
                }
            }
            answer => Err(answer),
        }
    }

    /// The sides of a rule's limits that valid inputs can reach.
    fn limits(&self, table: usize, rule: usize, base: &Region) -> Vec<Target> {
        let partition = self.solver.partition;
        let mut sides = Vec::new();
        for (term, set) in &partition.frames[table].cube(rule).0 {
            let own = &partition.terms[*term];
            let (valid, classes) = (&base.0[*term], &own.classes);
            // Between a limit and the value next to it lies a class of the fractions that are finer still.
            let nearest = |set: &Set, from: u32, is_up: bool| {
                let step = |&class: &u32| if is_up { set.above(class) } else { set.below(class) };
                let is_edge =
                    |&class: &u32| classes.is_point[class as usize] && classes.example(class).position().is_some();
                std::iter::successors(step(&from), step).take(2).find(is_edge)
            };
            let kind = |class: u32| classes.examples.get(class as usize).map(Value::kind);
            for &(start, end) in set.runs().iter().filter(|run| run.1 > 1) {
                let inside = valid.and(&Set::of(start.max(1)..end));
                for (edge, beyond, is_up) in [(start.max(1), start.max(1) - 1, false), (end - 1, end, true)] {
                    // The end of the whole line is no limit.
                    if kind(edge) == kind(beyond) {
                        sides.extend(nearest(&inside, beyond, !is_up).map(|class| (*term, Some(class), true)));
                        let outside = nearest(valid, edge, is_up).filter(|&class| !set.has(class));
                        sides.extend(outside.map(|class| (*term, Some(class), false)));
                    }
                }
            }
        }
        sides.into_iter().unique().filter_map(|side| self.side(table, rule, base, side).ok()).collect()
    }

    /// For each condition of a rule, a place where only it fails.
    fn failures(&mut self, table: usize, rule: usize, base: &Region) -> Vec<Target> {
        let mut targets = Vec::new();
        for &(term, _) in &self.solver.partition.frames[table].cube(rule).0 {
            match self.side(table, rule, base, (term, None, false)) {
                Ok(target) => targets.push(target),
                Err(Answer::Impossible) => _ = self.idle.insert((table, rule, term)),
                Err(_) => {}
            }
        }
        targets
    }

    /// Where an earlier rule wins, a wrong limit would not show; such a place is taken only if there is no other.
    fn side(&self, table: usize, rule: usize, base: &Region, side: Side) -> Result<Target, Answer> {
        let has_precedence = matches!(self.model.tables()[table].policy, HitPolicy::First | HitPolicy::Priority);
        match self.target(table, rule, base, Some(side), side.2 || has_precedence) {
            Err(_) if !side.2 && has_precedence => self.target(table, rule, base, Some(side), false),
            answer => answer,
        }
    }

    pub fn obligation(&self, target: &Target) -> Obligation {
        let limit = target.limit.map(|(term, class, is_inside)| {
            let set = class.map(Set::one).or_else(|| target.cube.get(term).cloned()).unwrap_or_default();
            let term = &self.solver.partition.terms[term];
            Limit { at: term.describe(&self.model.graph, &set, &term.domain), is_inside }
        });
        let table = self.model.tables()[target.table].name.clone();
        Obligation { table, rule: target.rule + 1, limit, witness: target.witness.clone() }
    }

    /// The targets that a test meets. `evaluator` has just evaluated it.
    pub fn met_by(&self, test: &Test, evaluator: &mut Evaluator) -> Vec<usize> {
        let (tables, partition) = (self.model.tables(), self.solver.partition);
        let of_hit = |hit: &crate::Hit| {
            hit.rules.iter().filter_map(|&rule| self.of_rules[tables[hit.table].origin][rule]).collect_vec()
        };
        let mut met = test.hits.iter().flat_map(of_hit).collect_vec();
        if self.goal != Goal::Rules {
            let point =
                partition.terms.iter().map(|term| term.classes.class_of(&evaluator.value(term.node))).collect_vec();
            let lies_in =
                |cube: &Cube| cube.0.iter().all(|(term, set)| point[*term].is_some_and(|class| set.has(class)));
            let is_met = |&at: &usize| {
                let target = &self.targets[at];
                let is_clear =
                    || !target.avoided.iter().any(|&rule| lies_in(partition.frames[target.table].cube(rule)));
                target.limit.is_some() && lies_in(&target.cube) && is_clear()
            };
            met.extend(
                self.sieve.candidates(|term| point[term].map(|class| (class, class + 1))).into_iter().filter(is_met),
            );
        }
        met
    }

    /// Strikes the undecided rules that fire in any of `tests`, and counts them.
    pub fn settle(&mut self, tests: &[Test]) -> usize {
        let hits = tests.iter().flat_map(|test| &test.hits).filter(|_| !self.undecided.is_empty());
        let fired = hits.flat_map(|hit| hit.rules.iter().map(|rule| (&self.model.tables()[hit.table].name, rule + 1)));
        let fired: rustc_hash::FxHashSet<_> = fired.collect();
        self.undecided.extract_if(.., |own| fired.contains(&(&own.table, own.rule))).count()
    }
}
