//! Exact answers about what valid rows can hold: by mending where that settles it, else from the solver.

use fewest_logic::{Level, Solver, within_conflicts};
use fewest_model::Row;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Mender, Outcome, Rules};
use crate::bits;
use crate::shape::{Cell, cells_of};

const MOST_SPARE_CONFLICTS: u64 = 20_000;

/// Does work that a suite can do without, and drops it if an oracle that it starts meets a puzzle.
pub fn unless_too_hard<T>(work: impl FnOnce() -> T) -> Option<T> {
    within_conflicts(MOST_SPARE_CONFLICTS, work).ok()
}

/// Answers questions about rules that have at least one valid row.
pub struct Oracle<'a> {
    rules: &'a Rules,
    pub mender: Mender<'a>,
    /// By component, each built when first needed.
    solvers: FxHashMap<usize, Solver>,
    /// Some valid row.
    witness: Row,
    /// Whether parts of combinations are possible; a part recurs in many combinations.
    known: FxHashMap<Vec<Cell>, bool>,
}

impl<'a> Oracle<'a> {
    /// `None` if no row is valid.
    pub fn new(rules: &'a Rules) -> Option<Oracle<'a>> {
        let mut oracle = Oracle::with_witness(rules, vec![0; rules.shape.columns()]);
        let mut row = oracle.witness.clone();
        for (condition, &home) in rules.conditions.iter().zip(&rules.homes) {
            if !condition.holds(&rules.domains, &row) && !oracle.solve(rules.component(home), &[], &mut row) {
                return None;
            }
        }
        oracle.witness = row;
        Some(oracle)
    }

    pub fn with_witness(rules: &'a Rules, witness: Row) -> Oracle<'a> {
        Oracle {
            rules,
            mender: Mender::new(rules),
            solvers: FxHashMap::default(),
            witness,
            known: FxHashMap::default(),
        }
    }

    pub fn witness(&self) -> &Row {
        &self.witness
    }

    fn solver(&mut self, component: usize) -> &mut Solver {
        let rules = self.rules;
        self.solvers.entry(component).or_insert_with(|| {
            let own =
                rules.conditions.iter().zip(&rules.homes).filter(|(_, home)| rules.component(**home) == component);
            Solver::new(&rules.domains, own.map(|(condition, _)| condition))
        })
    }

    fn solve(&mut self, component: usize, fixed: &[(usize, Level)], row: &mut [Level]) -> bool {
        let solver = self.solver(component);
        let before = solver.propagations();
        let is_solved = solver.complete(fixed, row);
        self.mender.work += 2000 + 40 * (solver.propagations() - before);
        is_solved
    }

    /// The cells that propagation shows to be impossible beside this one.
    pub fn ruled_out(&mut self, cell: Cell) -> impl Iterator<Item = Cell> + use<> {
        let cells = self.solver(self.rules.component(cell.column())).ruled_out(&[(cell.column(), cell.level)]);
        cells.into_iter().flatten().map(|(column, level)| Cell::new(column, level))
    }

    /// Puts `wanted` into a valid row if that can be done without changing its fixed columns, and keeps the row valid.
    pub fn admit(&mut self, row: &mut [Level], wanted: &[Cell], is_fixed: impl Fn(usize) -> bool) -> bool {
        let outcome = self.mender.mend(row, wanted, &|cell| (!is_fixed(cell.column())).then_some(0));
        if outcome != Outcome::GaveUp {
            return outcome == Outcome::Mended;
        }
        let rules = self.rules;
        let mut changed = row.to_vec();
        for component in wanted.iter().map(|cell| rules.component(cell.column())).sorted().dedup() {
            let fixed = cells_of(row).filter(|cell| is_fixed(cell.column())).chain(wanted.iter().copied());
            let own = fixed.filter(|cell| rules.component(cell.column()) == component);
            if !self.solve(component, &own.map(|cell| (cell.column(), cell.level)).collect_vec(), &mut changed) {
                return false;
            }
        }
        row.copy_from_slice(&changed);
        true
    }

    /// Whether some valid row holds `cells`.
    fn try_cells(&mut self, cells: &[Cell]) -> bool {
        let mut row = std::mem::take(&mut self.witness);
        let is_possible = self.admit(&mut row, cells, |_| false);
        self.witness = row;
        is_possible
    }

    fn recall(&mut self, cells: &[Cell]) -> bool {
        self.known.get(cells).copied().unwrap_or_else(|| {
            let is_possible = self.try_cells(cells);
            self.known.insert(cells.to_vec(), is_possible);
            is_possible
        })
    }

    /// Whether some valid row holds `cells`, each of which is possible by itself, on distinct columns.
    pub fn is_possible(&mut self, cells: &[Cell]) -> bool {
        let rules = self.rules;
        let are_linked = |left: &Cell, right: &Cell| rules.component(left.column()) == rules.component(right.column());
        let mut has_link = false;
        for (left, right) in cells.iter().tuple_combinations().filter(|(left, right)| are_linked(left, right)) {
            has_link = true;
            if cells.len() > 2 && !self.recall(&[*left.min(right), *left.max(right)]) {
                return false;
            }
        }
        !has_link || self.try_cells(cells)
    }

    /// Clears combinations that are plainly possible from the `lines` of a stem on these columns.
    ///
    /// A cell that threatens no constraint can join any valid row. So it takes two linked cells that do to be in doubt.
    pub fn keep_doubtful(&self, columns: &[usize], lines: &mut [u64], words: usize) {
        let (rules, shape) = (self.rules, &self.rules.shape);
        let threats_beside = |&column: &usize| {
            let linked = (0..columns[0]).filter(|&tail| rules.component(tail) == rules.component(column));
            let literals = linked.flat_map(|tail| shape.literals_of(tail)).take_while(|&at| at < words * bits::WORD);
            let mut threats = vec![0; words];
            literals.filter(|&at| rules.threatens(shape.cell(at))).for_each(|at| bits::insert(&mut threats, at));
            threats
        };
        let (tails, mut cells) = (columns.iter().map(threats_beside).collect_vec(), Vec::new());
        for (rank, line) in lines.chunks_exact_mut(words).enumerate() {
            cells.clear();
            shape.unrank(columns, rank, &mut cells);
            cells.retain(|&cell| rules.threatens(cell));
            match cells[..] {
                [] => line.fill(0),
                [only] => {
                    let doubtful = &tails[columns.partition_point(|&column| column < only.column())];
                    line.iter_mut().zip(doubtful).for_each(|(word, mask)| *word &= mask);
                }
                _ => {}
            }
        }
    }

    /// For each column, the levels that some valid row has.
    pub fn possible_levels(&mut self) -> Vec<Vec<Level>> {
        let shape = &self.rules.shape;
        let mut seen = shape.literal_set(&self.witness);
        for literal in 0..shape.literals() {
            let cell = shape.cell(literal);
            if bits::has(&seen, literal) {
                continue;
            }
            if !self.rules.threatens(cell) || self.try_cells(&[cell]) {
                bits::insert(&mut seen, literal);
                for old in self.mender.replaced() {
                    bits::insert(&mut seen, shape.literal(Cell::new(old.column(), self.witness[old.column()])));
                }
            }
        }
        let possible = |column| shape.literals_of(column).filter(|&literal| bits::has(&seen, literal));
        (0..shape.columns()).map(|column| possible(column).map(|literal| shape.cell(literal).level).collect()).collect()
    }
}
