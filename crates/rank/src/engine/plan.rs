//! A technique that is bound to evidence, and what can be proved of it before the first pick.

use super::values::{Domain, Store};
use crate::formula::{Binary, Bounds, Formula, Trend};
use crate::{Best, Condense, Technique};

/// Something that a formula can name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub role: Role,
    /// Whether its value can differ from test to test. If not, one copy serves all tests.
    pub by_test: bool,
    /// The columns of a vector; none for a free element or a group.
    pub domain: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    State,
    AwardGroup,
    UpdateGroup,
    /// 0 in the first update, and 1 in all others.
    HasPicked,
    /// The picked test's value of another slot, or 0 in the first update.
    OfPick(usize),
}

pub(super) struct State {
    pub slot: usize,
    pub start: Formula,
    /// The value after an update.
    pub next: Formula,
}

pub(super) struct Group<'a> {
    pub slot: usize,
    pub domain: usize,
    pub term: Formula,
    pub condense: &'a Condense,
}

pub(super) struct Plan<'a> {
    pub technique: &'a Technique,
    pub tests: usize,
    pub domains: Vec<Domain<'a>>,
    pub slots: Vec<Slot>,
    /// The inputs' values. The other slots hold 0.
    pub stores: Vec<Store>,
    pub states: Vec<State>,
    pub award_groups: Vec<Group<'a>>,
    pub update_groups: Vec<Group<'a>>,
    pub award: Vec<Formula>,
    pub nil: Formula,
    /// The numbers in explanations, in the order in which they are written.
    pub quoted: Vec<Formula>,
    /// What each slot stays within, throughout.
    pub bounds: Vec<Bounds>,
    /// Whether an update can change each slot.
    pub moves: Vec<bool>,
}

impl<'a> Plan<'a> {
    pub fn new(technique: &'a Technique, tests: usize) -> Plan<'a> {
        Plan {
            technique,
            tests,
            domains: Vec::new(),
            slots: Vec::new(),
            stores: Vec::new(),
            states: Vec::new(),
            award_groups: Vec::new(),
            update_groups: Vec::new(),
            award: Vec::new(),
            nil: Formula::Number(0.0),
            quoted: Vec::new(),
            bounds: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// Finds the slots' bounds and shapes, and drops from all formulas what cannot matter.
    pub fn analyse(&mut self) {
        loop {
            self.find_bounds();
            let bounds = self.bounds.clone();
            self.formulas().for_each(|formula| *formula = formula.simplified(&bounds));
            self.find_shapes();
            if !(0..self.states.len()).any(|state| self.share(state)) {
                break;
            }
        }
        self.moves = vec![false; self.slots.len()];
        for state in &self.states {
            self.moves[state.slot] = !state.next.is_variable(state.slot) && self.bounds[state.slot].only().is_none();
        }
        for group in &self.award_groups {
            self.moves[group.slot] = group.term.uses(|slot| self.moves[slot]);
        }
    }

    fn formulas(&mut self) -> impl Iterator<Item = &mut Formula> {
        let states = self.states.iter_mut().flat_map(|state| [&mut state.start, &mut state.next]);
        let terms = self.award_groups.iter_mut().chain(&mut self.update_groups).map(|group| &mut group.term);
        states.chain(terms).chain(&mut self.award).chain([&mut self.nil])
    }

    /// A vector that starts as a test's own coverage may still be the same for all tests that cover a column. If it is,
    /// this keeps one copy, puts the matrix times that copy in its place, and returns true.
    fn share(&mut self, at: usize) -> bool {
        let State { slot, start, next } = &self.states[at];
        let (slot, domain) = (*slot, self.slots[*slot].domain);
        let is_matrix =
            |&other: &usize| self.slots[other].domain == domain && matches!(self.stores[other], Store::Ones);
        let Some(ones) = (0..self.slots.len()).find(is_matrix).filter(|_| self.is_cell(slot)) else { return false };
        let differs = |other: usize| self.slots[other].by_test && other != slot && other != ones;
        if [start, next].into_iter().any(|formula| formula.uses(differs) || !self.is_sparse(formula)) {
            return false;
        }
        let [start, next] = [start, next].map(|own| own.given(&self.bounds, |other| (other == ones).then_some(1.0)));
        let picked_ones = self.slots.len();
        self.slots.push(Slot { role: Role::OfPick(ones), by_test: false, domain });
        self.stores.push(Store::Same(0.0));
        let picked_own = self.slots.iter().position(|other| other.role == Role::OfPick(slot));
        let rewritten = |formula: &Formula, is_own_update: bool| {
            let times = |row: usize| Formula::binary(Binary::Multiply, Formula::Variable(row), Formula::Variable(slot));
            formula.replace(&mut |&other| match other {
                _ if Some(other) == picked_own => times(picked_ones),
                _ if other == slot && !is_own_update => times(ones),
                _ => Formula::Variable(other),
            })
        };
        self.formulas().for_each(|formula| *formula = rewritten(formula, false));
        self.states[at] = State { slot, start, next: rewritten(&next, true) };
        self.slots[slot].by_test = false;
        true
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group<'a>> {
        self.award_groups.iter().chain(&self.update_groups)
    }

    pub fn moving_states(&self) -> impl Iterator<Item = &State> {
        self.states.iter().filter(|state| self.moves[state.slot])
    }

    /// Widens the states' bounds until no update can leave them.
    fn find_bounds(&mut self) {
        let initial = self.slots.iter().zip(&self.stores).map(|(slot, store)| match store {
            _ if slot.role == Role::HasPicked => Bounds::TRUTH,
            Store::Ones | Store::PerCell(_) => Bounds::of(store.numbers().iter().copied().chain([0.0])),
            _ => Bounds::of(store.numbers().iter().copied()),
        });
        let mut bounds: Vec<Bounds> = initial.collect();
        self.states.iter().for_each(|state| bounds[state.slot] = state.start.bounds(&bounds));
        self.bounds.clear();
        while bounds != self.bounds {
            self.bounds = bounds.clone();
            for (at, slot) in self.slots.iter().enumerate() {
                if let Role::OfPick(of) = slot.role {
                    bounds[at] = bounds[of].or(Bounds::exactly(0.0));
                }
            }
            for group in self.groups() {
                let terms = group.term.bounds(&bounds);
                bounds[group.slot] = match group.condense {
                    Condense::Sum | Condense::Mean => terms.sums(),
                    Condense::Min | Condense::Max => terms.or(Bounds::exactly(0.0)),
                    Condense::With(_) => Bounds::ANY,
                };
            }
            for state in &self.states {
                bounds[state.slot] = widened(bounds[state.slot], state.next.bounds(&bounds));
            }
        }
        // Widening overshoots a state that is held back, as by `min(old + 1, 10)`.
        for state in &self.states {
            self.bounds[state.slot] = state.start.bounds(&bounds).or(state.next.bounds(&bounds));
        }
    }

    fn find_shapes(&mut self) {
        loop {
            let states = self.states.iter().flat_map(|state| [(state.slot, &state.start), (state.slot, &state.next)]);
            let mut all = states.chain(self.groups().map(|group| (group.slot, &group.term)));
            let by_test = |slot: usize| self.slots[slot].by_test;
            let found = all.find(|(slot, formula)| !by_test(*slot) && formula.uses(by_test)).map(|(slot, _)| slot);
            drop(all);
            let Some(slot) = found else { return };
            self.slots[slot].by_test = true;
        }
    }

    /// Whether a slot has a value for each test and column.
    pub fn is_cell(&self, slot: usize) -> bool {
        self.slots[slot].by_test && self.slots[slot].domain.is_some()
    }

    /// Whether a slot is the picked test's row of something with a value for each test and column.
    pub fn is_picked_row(&self, slot: usize) -> bool {
        matches!(self.slots[slot].role, Role::OfPick(of) if self.is_cell(of))
    }

    fn is_picked_ones(&self, slot: usize) -> bool {
        matches!(self.slots[slot].role, Role::OfPick(of) if matches!(self.stores[of], Store::Ones))
    }

    /// Whether `formula` is 0 wherever a test's row has no one.
    pub fn is_sparse(&self, formula: &Formula) -> bool {
        formula.given(&self.bounds, |slot| self.is_cell(slot).then_some(0.0)).number() == Some(0.0)
    }

    /// Whether the only thing in `formula` that differs from test to test is a matrix itself.
    pub fn is_same_in_every_row(&self, formula: &Formula) -> bool {
        !formula.uses(|slot| self.slots[slot].by_test && !matches!(self.stores[slot], Store::Ones))
    }

    /// `formula` after a pick, for the columns in which the picked row has a one, or for the others.
    pub fn at_pick(&self, formula: &Formula, is_inside: bool) -> Formula {
        formula.given(&self.bounds, |slot| match self.slots[slot].role {
            Role::HasPicked => Some(1.0),
            _ if is_inside => self.is_picked_ones(slot).then_some(1.0),
            _ => self.is_picked_row(slot).then_some(0.0),
        })
    }

    /// How a test's standing can move as the state in `slot` grows.
    pub fn slope(&self, slot: usize) -> Trend {
        let mut trends = vec![Trend::NONE; self.slots.len()];
        trends[slot] = Trend::UP;
        for group in &self.award_groups {
            let slope = if matches!(group.condense, Condense::With(_)) { Trend::ANY } else { Trend::UP };
            trends[group.slot] = group.term.trend(&self.bounds, &trends).through(slope);
        }
        let award = self.award.iter().map(|part| part.trend(&self.bounds, &trends)).fold(Trend::NONE, Trend::or);
        let nil = self.nil.trend(&self.bounds, &trends).through(self.nil.bounds(&self.bounds).sign());
        let better = if matches!(self.technique.best, Best::Lowest) { Trend::DOWN } else { Trend::UP };
        award.through(better).or(nil.through(Trend::DOWN))
    }

    /// Whether all that a pick does is to strike its columns from every sum, so that a bit for each is the whole state.
    pub fn only_strikes_columns(&self) -> bool {
        let mut struck = vec![None; self.slots.len()];
        for state in self.moving_states() {
            let outside = state.next.given(&self.bounds, |slot| self.is_picked_ones(slot).then_some(0.0));
            let Some(value) = self.at_pick(&state.next, true).number() else { return false };
            let start = state.start.bounds(&self.bounds);
            let change = Trend { can_rise: value > start.low, can_fall: value < start.high };
            let is_shared_vector = !self.slots[state.slot].by_test && self.slots[state.slot].domain.is_some();
            if !is_shared_vector || !outside.is_variable(state.slot) || change.through(self.slope(state.slot)).can_rise
            {
                return false;
            }
            struck[state.slot] = Some(value);
        }
        self.award_groups.iter().filter(|group| self.moves[group.slot]).all(|group| {
            self.is_plain_sum(group) && group.term.given(&self.bounds, |slot| struck[slot]).number() == Some(0.0)
        })
    }

    /// Whether a group adds up, over a test's columns, terms that are the same for every test.
    pub fn is_plain_sum(&self, group: &Group) -> bool {
        matches!(group.condense, Condense::Sum | Condense::Mean)
            && self.slots[group.slot].by_test
            && self.is_same_in_every_row(&group.term)
            && self.is_sparse(&group.term)
    }
}

/// Bounds that hold `old` and `new`. An end that must move jumps to the next of a few marks, so that widening ends.
fn widened(old: Bounds, new: Bounds) -> Bounds {
    let above = |value: f64| [-1.0, 0.0, 1.0].into_iter().find(|&mark| value <= mark).unwrap_or(f64::MAX);
    Bounds {
        low: if new.low < old.low { -above(-new.low) } else { old.low },
        high: if new.high > old.high { above(new.high) } else { old.high },
    }
}
