//! Puts values into a valid row and changes as little else as it takes to keep the row valid.
//!
//! Only constraints on changed cells can break, so the work follows the size of the change, not of the model. A broken
//! constraint with one way out is mended at once; the others wait, and are then mended cheapest way first, with a
//! little backtracking. A formula too large for clauses, such as a budget, is approached by the changes that bring it
//! nearest to holding.

use fewest_logic::Level;

use super::{Formula, Rules};
use crate::bits;
use crate::shape::{Cell, cells_of};

const MOST_DEAD_ENDS: u32 = 12;
const MOST_DEPTH: u32 = 400;
/// How many of the ways towards a formula are tried.
const MOST_APPROACHES: usize = 3;

/// How an attempt to mend ended. Unless it succeeded, the row is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Mended,
    /// No valid row has the wanted and the fixed cells.
    Impossible,
    /// Nothing was proved.
    GaveUp,
}

#[derive(Clone, Copy, Debug)]
enum Broken {
    Clause(u32),
    Formula(usize),
}

/// Scratch space for mending, and the record of the last change.
#[derive(Clone, Debug)]
pub struct Mender<'a> {
    rules: &'a Rules,
    /// By column: already decided in this attempt.
    is_settled: Vec<bool>,
    /// The settled columns, with the levels that they had.
    trail: Vec<Cell>,
    waiting: Vec<Broken>,
    ways: Vec<(u64, Cell)>,
    dead_ends: u32,
    /// Whether this attempt left some way untried, so that failing proves nothing.
    has_guessed: bool,
    /// Steps taken, for the caller to collect.
    pub work: u64,
}

impl<'a> Mender<'a> {
    pub fn new(rules: &'a Rules) -> Mender<'a> {
        let is_settled = vec![false; rules.shape.columns()];
        Mender {
            rules,
            is_settled,
            trail: Vec::new(),
            waiting: Vec::new(),
            ways: Vec::new(),
            dead_ends: 0,
            has_guessed: false,
            work: 0,
        }
    }

    /// Sets the `wanted` cells, which must not contradict a fixed one, and mends the row.
    ///
    /// `price` says what it costs to set a cell, and is `None` for every cell of a column that is fixed.
    pub fn mend(&mut self, row: &mut [Level], wanted: &[Cell], price: &impl Fn(Cell) -> Option<u64>) -> Outcome {
        self.trail.clear();
        self.waiting.clear();
        (self.dead_ends, self.has_guessed) = (0, false);
        wanted.iter().for_each(|&cell| self.settle(row, cell));
        let outcome = self.explore(row, 0, 0, 0, price);
        if outcome != Outcome::Mended {
            self.retreat(row, 0);
        }
        self.trail.iter().for_each(|old| self.is_settled[old.column()] = false);
        self.trail.retain(|old| !old.is_in(row));
        if outcome == Outcome::Impossible && self.has_guessed { Outcome::GaveUp } else { outcome }
    }

    /// The cells that the last mending replaced.
    pub fn replaced(&self) -> &[Cell] {
        &self.trail
    }

    fn settle(&mut self, row: &mut [Level], cell: Cell) {
        self.is_settled[cell.column()] = true;
        self.trail.push(Cell::new(cell.column(), std::mem::replace(&mut row[cell.column()], cell.level)));
    }

    fn retreat(&mut self, row: &mut [Level], length: usize) {
        for old in self.trail.drain(length..).rev() {
            self.is_settled[old.column()] = false;
            row[old.column()] = old.level;
        }
    }

    /// Mends what the trail from `checked` on broke, and the waiting constraints from `mended` on.
    fn explore(
        &mut self,
        row: &mut [Level],
        checked: usize,
        mut mended: usize,
        depth: u32,
        price: &impl Fn(Cell) -> Option<u64>,
    ) -> Outcome {
        if !self.propagate(row, checked, price) {
            return Outcome::Impossible;
        }
        while mended < self.waiting.len() && self.is_whole(row, self.waiting[mended]) {
            mended += 1;
        }
        let Some(&broken) = self.waiting.get(mended) else { return Outcome::Mended };

        let (trail, waiting, first_way) = (self.trail.len(), self.waiting.len(), self.ways.len());
        self.list_ways(row, broken, price);
        let mut outcome = Outcome::Impossible;
        for way in first_way..self.ways.len() {
            if self.dead_ends > MOST_DEAD_ENDS || depth > MOST_DEPTH {
                outcome = Outcome::GaveUp;
                break;
            }
            self.settle(row, self.ways[way].1);
            outcome = self.explore(row, trail, mended + 1, depth + 1, price);
            if outcome != Outcome::Impossible {
                break;
            }
            self.dead_ends += 1;
            self.retreat(row, trail);
            self.waiting.truncate(waiting);
        }
        self.ways.truncate(first_way);
        outcome
    }

    /// Follows the forced changes. False if a clause is left with no way out.
    fn propagate(&mut self, row: &mut [Level], mut checked: usize, price: &impl Fn(Cell) -> Option<u64>) -> bool {
        let rules = self.rules;
        while let Some(&old) = self.trail.get(checked) {
            checked += 1;
            if old.is_in(row) {
                continue;
            }
            let column = old.column();
            let threats = &rules.threats[rules.shape.literal(Cell::new(column, row[column]))];
            let mut next = 0;
            while let Some(clause) = threats.next_broken(rules, row, &mut next, &mut self.work) {
                let first_way = self.ways.len();
                self.add_ways_out(clause, first_way + 2, price);
                let (count, only) = (self.ways.len() - first_way, self.ways.get(first_way).copied());
                self.ways.truncate(first_way);
                match only {
                    None => return false,
                    Some((_, only)) if count == 1 => self.settle(row, only),
                    Some(_) => self.waiting.push(Broken::Clause(clause)),
                }
            }
            self.work += 8;
            self.waiting.extend(rules.formulas_on[column].iter().map(|&formula| Broken::Formula(formula)));
        }
        true
    }

    #[inline]
    fn is_whole(&mut self, row: &[Level], constraint: Broken) -> bool {
        let rules = self.rules;
        match constraint {
            Broken::Clause(clause) => {
                self.work += 6;
                rules.clause(clause).iter().any(|&term| rules.satisfies(row, term))
            }
            Broken::Formula(formula) => {
                let formula = &rules.formulas[formula];
                self.work += formula.work;
                if formula.distance.is_out_of_reach(&rules.domains, row, &|_| false) {
                    return false;
                }
                self.work += 8 * formula.columns.len() as u64;
                rules.conditions[formula.condition].holds(&rules.domains, row)
            }
        }
    }

    /// Appends the cells that would satisfy a clause and may still be set, until `ways` has `enough`.
    #[inline]
    fn add_ways_out(&mut self, clause: u32, enough: usize, price: &impl Fn(Cell) -> Option<u64>) {
        let rules = self.rules;
        self.work += 12;
        for &term in rules.clause(clause).iter().filter(|term| !self.is_settled[term.column as usize]) {
            for level in rules.levels(term.column as usize).filter(|&level| rules.accepts(term, level)) {
                let cell = Cell::new(term.column as usize, level);
                let Some(cost) = price(cell) else { break };
                self.ways.push((cost, cell));
                if self.ways.len() == enough {
                    return;
                }
            }
        }
    }

    /// Appends the few changes that satisfy a formula most cheaply, or else come nearest to that.
    fn add_approaches(&mut self, row: &mut [Level], formula: &Formula, price: &impl Fn(Cell) -> Option<u64>) {
        let (rules, first) = (self.rules, self.ways.len());
        let is_free = |column: usize| !self.is_settled[column] && price(Cell::new(column, 0)).is_some();
        self.work += 2 * formula.work;
        if formula.distance.is_out_of_reach(&rules.domains, row, &is_free) {
            return;
        }
        let before = formula.distance.at(&rules.domains, row);
        let mut nearest = f64::INFINITY;
        for &column in formula.columns.iter().filter(|&&column| !self.is_settled[column]) {
            let old = row[column];
            for level in rules.levels(column).filter(|&level| level != old) {
                let cell = Cell::new(column, level);
                let Some(cost) = price(cell) else { break };
                row[column] = level;
                let distance = formula.distance.at(&rules.domains, row);
                nearest = nearest.min(distance);
                // The bits of a positive float rise with it.
                let by_distance = 1 << 63 | u64::from((distance as f32).to_bits()) << 32 | cost.min(u32::MAX.into());
                self.ways.push((if distance == 0.0 { cost } else { by_distance }, cell));
            }
            row[column] = old;
        }
        self.work += formula.work * (1 + self.ways.len() - first) as u64;
        if self.ways.len() > first + MOST_APPROACHES {
            self.ways[first..].select_nth_unstable(MOST_APPROACHES);
            self.ways.truncate(first + MOST_APPROACHES);
            self.has_guessed = true;
        }
        // An equation may need a step sideways, but a spent budget would take them without end.
        self.dead_ends += if nearest < before { 0 } else { MOST_DEAD_ENDS / 2 };
    }

    /// Of many levels most may conflict with a cell that stays, and trying each would use up the dead ends.
    fn drop_conflicting_ways(&mut self, row: &[Level], first: usize, price: &impl Fn(Cell) -> Option<u64>) {
        let Rules { shape, conflicts, .. } = self.rules;
        let mut staying = vec![0; bits::words_for(shape.literals())];
        for cell in cells_of(row).filter(|&cell| self.is_settled[cell.column()] || price(cell).is_none()) {
            bits::insert(&mut staying, shape.literal(cell));
        }
        self.work += (20 + 2 * row.len() + (self.ways.len() - first) * staying.len() / 2) as u64;
        self.ways.extract_if(first.., |way| conflicts.excludes(shape, way.1, &staying)).for_each(drop);
    }

    /// Appends to `ways` the changes of which one is needed to mend a constraint, best first.
    fn list_ways(&mut self, row: &mut [Level], constraint: Broken, price: &impl Fn(Cell) -> Option<u64>) {
        let first = self.ways.len();
        match constraint {
            Broken::Clause(clause) => {
                self.add_ways_out(clause, usize::MAX, price);
                if self.ways.len() - first > self.rules.clause(clause).len() && !self.rules.conflicts.is_empty() {
                    self.drop_conflicting_ways(row, first, price);
                }
            }
            Broken::Formula(formula) => self.add_approaches(row, &self.rules.formulas[formula], price),
        }
        self.ways[first..].sort_unstable();
        self.work += 20 + 6 * (self.ways.len() - first) as u64;
    }
}
