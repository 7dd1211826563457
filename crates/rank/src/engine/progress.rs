//! The values of a technique's elements as tests are picked.

use std::cell::OnceCell;

use super::plan::{Group, Plan, Role, State};
use super::tally::{OpenColumns, OpenTerms, Terms, condense, of_units};
use super::values::{Batch, Domain, Lanes, Store, compute};
use crate::formula::{Formula, Trend};
use crate::matrix::{Lists, Run, columns_of, indices, length};

/// The tests whose standing an update may have raised. All others can only have fallen, and are looked at lazily.
pub(super) enum Raised {
    These(Vec<u32>),
    All,
}

/// How the value of an award group that moves is found.
enum Tally {
    Open(OpenTerms),
    Terms(Terms),
    Row,
    /// It is the same for every test, and stands in its slot.
    Shared,
}

/// What an update does to one state.
struct Step<'p> {
    state: &'p State,
    /// For a vector that all tests share and that changes only in the picked columns: its new value there.
    local: Option<Formula>,
    slope: Trend,
}

pub(super) struct Progress<'p> {
    plan: &'p Plan<'p>,
    stores: Vec<Store>,
    steps: Vec<Step<'p>>,
    /// The slots of the picked test's values that the steps read.
    picked: Vec<(usize, usize)>,
    tallies: Vec<(&'p Group<'p>, Tally)>,
    /// For each domain, if striking columns is all that a pick does. There are no steps then.
    open: Vec<Option<OpenColumns>>,
    /// The moving states and the terms after the first update, if the technique restarts.
    start: (Vec<Store>, Vec<Option<Terms>>),
    holders: Vec<OnceCell<Lists>>,
}

impl<'p> Progress<'p> {
    /// Lines 1 to 12 of Algorithm 1: the initial values, and the first update, with nil.
    pub fn new(plan: &'p Plan<'p>, only_strikes: bool) -> Progress<'p> {
        let mut progress = Progress {
            plan,
            stores: plan.stores.clone(),
            steps: Vec::new(),
            picked: Vec::new(),
            tallies: Vec::new(),
            open: plan.domains.iter().map(|_| None).collect(),
            start: (Vec::new(), Vec::new()),
            holders: plan.domains.iter().map(|_| OnceCell::new()).collect(),
        };
        for state in &plan.states {
            progress.stores[state.slot] = match state.start.number() {
                Some(value) if only_strikes || !plan.moves[state.slot] => Store::Same(value),
                _ => progress.everywhere(state.slot, &state.start),
            };
        }
        if !only_strikes {
            progress.prepare_steps();
            progress.compute_update_groups(None, &vec![false; plan.tests]);
            let first = plan.moving_states().map(|state| (state.slot, progress.everywhere(state.slot, &state.next)));
            first.collect::<Vec<_>>().into_iter().for_each(|(slot, store)| progress.stores[slot] = store);
        }
        plan.award_groups.iter().for_each(|group| progress.prepare_tally(group, only_strikes));
        if plan.technique.restarts {
            let states = progress.steps.iter().map(|step| progress.stores[step.state.slot].clone());
            let terms = progress.tallies.iter().map(|(_, tally)| match tally {
                Tally::Terms(terms) => Some(terms.clone()),
                _ => None,
            });
            progress.start = (states.collect(), terms.collect());
        }
        progress
    }

    fn prepare_steps(&mut self) {
        let plan = self.plan;
        for state in plan.moving_states() {
            let slot = plan.slots[state.slot];
            let is_local =
                slot.domain.is_some() && !slot.by_test && plan.at_pick(&state.next, false).is_variable(state.slot);
            let local = is_local.then(|| plan.at_pick(&state.next, true));
            self.steps.push(Step { state, local, slope: plan.slope(state.slot) });
        }
        let steps = self.steps.iter().map(|step| step.local.as_ref().unwrap_or(&step.state.next));
        let formulas: Vec<_> = steps.chain(plan.update_groups.iter().map(|group| &group.term)).collect();
        for (at, slot) in plan.slots.iter().enumerate() {
            if let Role::OfPick(of) = slot.role
                && formulas.iter().any(|formula| formula.uses(|used| used == at))
            {
                self.picked.push((at, of));
                if let Some(domain) = slot.domain {
                    self.stores[at] = Store::PerColumn(vec![0.0; plan.domains[domain].matrix.columns()]);
                }
            }
        }
    }

    fn prepare_tally(&mut self, group: &'p Group<'p>, only_strikes: bool) {
        let (plan, domain) = (self.plan, &self.plan.domains[group.domain]);
        let tally = if let Some(value) = plan.bounds[group.slot].only() {
            return self.stores[group.slot] = Store::Same(value);
        } else if !plan.slots[group.slot].by_test {
            self.share(group);
            Tally::Shared
        } else if only_strikes && plan.moves[group.slot] {
            self.open[group.domain].get_or_insert_with(|| OpenColumns::new(&domain.matrix));
            Tally::Open(OpenTerms::new(group, domain, &self.stores))
        } else {
            let terms = plan.is_plain_sum(group).then(|| Terms::new(group, domain, &self.stores)).flatten();
            terms.map_or(Tally::Row, Tally::Terms)
        };
        if plan.moves[group.slot] {
            self.tallies.push((group, tally));
        } else if !matches!(tally, Tally::Shared) {
            self.stores[group.slot] =
                Store::PerTest((0..plan.tests).map(|test| self.tally(group, &tally, test)).collect());
        }
    }

    fn share(&mut self, group: &Group) {
        let domain = &self.plan.domains[group.domain];
        self.stores[group.slot] = Store::Same(condense(group, domain, &self.stores, &Lanes::columns(&domain.all())));
    }

    /// The values of `formula` in the whole shape of `slot`.
    fn everywhere(&self, slot: usize, formula: &Formula) -> Store {
        let values = |lanes: &Lanes, count: usize| compute(formula, &self.stores, lanes).spread(count);
        let slot = self.plan.slots[slot];
        match (slot.domain.map(|domain| &self.plan.domains[domain]), slot.by_test) {
            (None, false) => Store::Same(values(&Lanes::TESTS, 1)[0]),
            (None, true) => Store::PerTest(values(&Lanes::TESTS, self.plan.tests)),
            (Some(domain), false) => Store::PerColumn(values(&Lanes::columns(&domain.all()), domain.matrix.columns())),
            (Some(domain), true) => {
                let rows = (0..self.plan.tests).map(|test| domain.row(test));
                Store::PerCell(rows.flat_map(|row| values(&row, row.cells.len())).collect())
            }
        }
    }

    #[inline]
    fn tally(&self, group: &Group, tally: &Tally, test: usize) -> f64 {
        let domain = &self.plan.domains[group.domain];
        match (tally, &self.open[group.domain]) {
            (Tally::Open(terms), Some(open)) => of_units(open.sum(test, terms), group, domain),
            (Tally::Terms(terms), _) => of_units(terms.sum(domain.matrix.runs(test)), group, domain),
            (Tally::Shared, _) => self.stores[group.slot].of_test(test),
            _ => condense(group, domain, &self.stores, &domain.row(test)),
        }
    }

    /// Brings the award groups up to date for `test`, and says whether its award is other than nil.
    #[inline]
    pub fn look_at(&mut self, test: usize) -> bool {
        for (group, tally) in &self.tallies {
            let value = self.tally(group, tally, test);
            self.stores[group.slot].numbers_mut()[0] = value;
        }
        self.value(&self.plan.nil, test) == 0.0
    }

    /// A formula of the award. If it uses groups that move, `test` must be the one last looked at.
    #[inline]
    pub fn value(&self, formula: &Formula, test: usize) -> f64 {
        formula.value(&|slot| self.stores[slot].of_test(test)) + 0.0
    }

    /// Goes back to the values after the first update.
    pub fn restart(&mut self) {
        self.open.iter_mut().flatten().for_each(OpenColumns::reopen);
        for (step, store) in self.steps.iter().zip(&self.start.0) {
            self.stores[step.state.slot].numbers_mut().copy_from_slice(store.numbers());
        }
        for at in 0..self.tallies.len() {
            match (&self.start.1[at], &self.tallies[at]) {
                (Some(terms), _) => self.tallies[at].1 = Tally::Terms(terms.clone()),
                (_, &(group, Tally::Shared)) => self.share(group),
                _ => {}
            }
        }
    }

    /// Lines 22 to 31 of Algorithm 1, for just the values that the pick can change.
    pub fn update(&mut self, pick: usize, taken: &[bool]) -> Raised {
        self.open.iter_mut().flatten().for_each(|open| open.strike(pick));
        let mut raised = Raised::These(Vec::new());
        if self.steps.is_empty() {
            return raised;
        }
        self.show_pick(pick, true);
        self.compute_update_groups(Some(pick), taken);
        // Every new value follows from old ones alone, so none is stored before all are known.
        let news: Vec<_> = self.steps.iter().map(|step| self.next_values(step, pick, taken)).collect();
        self.show_pick(pick, false);
        let has_moved: Vec<bool> =
            news.into_iter().enumerate().map(|(step, new)| self.store(step, new, pick, taken, &mut raised)).collect();
        for at in 0..self.tallies.len() {
            self.refresh_tally(at, &has_moved, pick);
        }
        raised
    }

    /// Fills the slots of the picked test's values, or clears its columns in them again.
    fn show_pick(&mut self, pick: usize, is_shown: bool) {
        self.stores[0] = Store::Same(1.0);
        debug_assert_eq!(self.plan.slots[0].role, Role::HasPicked);
        for &(slot, of) in &self.picked {
            let [own, source] = self.stores.get_disjoint_mut([slot, of]).expect("two slots");
            match self.plan.slots[slot].domain.map(|domain| &self.plan.domains[domain]) {
                None => *own = Store::Same(source.of_test(pick)),
                Some(_) if !self.plan.is_cell(of) => own.clone_from(source),
                Some(domain) => {
                    let (row, own) = (domain.row(pick), own.numbers_mut());
                    let values = match source {
                        _ if !is_shown => &[0.0],
                        Store::PerCell(values) => &values[row.cells],
                        _ => source.numbers(),
                    };
                    columns_of(row.runs).zip(values.iter().cycle()).for_each(|(column, value)| own[column] = *value);
                }
            }
        }
    }

    fn compute_update_groups(&mut self, pick: Option<usize>, taken: &[bool]) {
        for group in &self.plan.update_groups {
            let domain = &self.plan.domains[group.domain];
            let over = |lanes: &Lanes| condense(group, domain, &self.stores, lanes);
            let is_local = || self.plan.at_pick(&group.term, false).number() == Some(0.0);
            self.stores[group.slot] = if self.plan.slots[group.slot].by_test {
                Store::PerTest(
                    (0..taken.len()).map(|test| if taken[test] { 0.0 } else { over(&domain.row(test)) }).collect(),
                )
            } else if let Some(pick) = pick.filter(|_| is_local()) {
                Store::Same(over(&Lanes::columns(domain.matrix.runs(pick))))
            } else {
                Store::Same(over(&Lanes::columns(&domain.all())))
            };
        }
    }

    /// The new values of a state: of the picked columns if it is local, of the rows that are left, or else all.
    fn next_values(&self, step: &Step, pick: usize, taken: &[bool]) -> Vec<f64> {
        let (slot, next) = (step.state.slot, &step.state.next);
        match (&step.local, self.domain_of(slot)) {
            (Some(local), Some(domain)) => {
                let runs = domain.matrix.runs(pick);
                compute(local, &self.stores, &Lanes::columns(runs)).spread(length(runs))
            }
            (_, Some(domain)) if self.plan.is_cell(slot) => {
                let rows = (0..taken.len()).filter(|&test| !taken[test]).map(|test| domain.row(test));
                rows.flat_map(|row| Batch::spread(compute(next, &self.stores, &row), row.cells.len())).collect()
            }
            _ => self.everywhere(slot, next).numbers().to_vec(),
        }
    }

    fn domain_of(&self, slot: usize) -> Option<&'p Domain<'p>> {
        self.plan.slots[slot].domain.map(|domain| &self.plan.domains[domain])
    }

    /// Stores what [`Progress::next_values`] gave, notes whom that may have raised, and says whether anything moved.
    fn store(&mut self, step: usize, new: Vec<f64>, pick: usize, taken: &[bool], raised: &mut Raised) -> bool {
        let Step { state, local, slope } = &self.steps[step];
        let (slot, domain) = (self.plan.slots[state.slot], self.domain_of(state.slot));
        let values = self.stores[state.slot].numbers_mut();
        let (mut rest, mut has_moved, mut risen) = (&new[..], false, Vec::new());
        let mut write = |places: std::ops::Range<usize>, owner: Option<usize>| {
            let (old, new) = (&mut values[places.clone()], rest.split_off(..places.len()).expect("a value for each"));
            let any = |holds: fn(f64, f64) -> bool| old.iter().zip(new).fold(false, |any, (x, y)| any | holds(*x, *y));
            let change = Trend { can_rise: any(|old, new| new > old), can_fall: any(|old, new| new < old) };
            has_moved |= change != Trend::NONE;
            if change.through(*slope).can_rise {
                match owner {
                    Some(test) => risen.push(test),
                    None => {
                        risen.extend(places.zip(old.iter().zip(new)).filter(|(_, (x, y))| x != y).map(|(at, _)| at))
                    }
                }
            }
            old.copy_from_slice(new);
        };
        match domain {
            Some(domain) if local.is_some() => {
                domain.matrix.runs(pick).iter().for_each(|run| write(indices(run), None))
            }
            Some(domain) if slot.by_test => {
                (0..taken.len())
                    .filter(|&test| !taken[test])
                    .for_each(|test| write(domain.row(test).cells, Some(test)));
            }
            _ => write(0..new.len(), None),
        }
        if let (Raised::These(tests), false) = (&mut *raised, risen.is_empty()) {
            let is_shared = |(_, tally): &(_, Tally)| matches!(tally, Tally::Shared);
            match slot.domain {
                _ if slot.by_test => tests.extend(risen.iter().map(|&test| test as u32)),
                Some(domain) if !self.tallies.iter().any(is_shared) => {
                    let holders = self.holders[domain].get_or_init(|| self.plan.domains[domain].matrix.transposed());
                    if risen.iter().map(|&column| holders[column].len()).sum::<usize>() < taken.len() {
                        risen.iter().for_each(|&column| tests.extend(&holders[column]));
                    } else {
                        *raised = Raised::All;
                    }
                }
                _ => *raised = Raised::All,
            }
        }
        has_moved
    }

    fn refresh_tally(&mut self, at: usize, has_moved: &[bool], pick: usize) {
        let group = self.tallies[at].0;
        let moved = self.steps.iter().zip(has_moved).filter(|(_, has_moved)| **has_moved).map(|(step, _)| step);
        let used = moved.filter(|step| group.term.uses(|slot| slot == step.state.slot));
        let Some(is_local) = used.map(|step| step.local.is_some()).reduce(|a, b| a && b) else { return };
        let domain = &self.plan.domains[group.domain];
        let runs: &[Run] = if is_local { domain.matrix.runs(pick) } else { &domain.all() };
        match &mut self.tallies[at].1 {
            Tally::Terms(terms) => {
                if !terms.refresh(group, domain, &self.stores, runs) {
                    self.tallies[at].1 = Tally::Row;
                }
            }
            Tally::Shared => self.share(group),
            Tally::Open(_) | Tally::Row => {}
        }
    }
}
