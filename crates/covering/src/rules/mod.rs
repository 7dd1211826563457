//! The constraints, in a form that is quick to check after a few cells of a valid row change.

mod conflicts;
mod mender;
mod oracle;
mod threats;

use fewest_logic::{Distance, Expr, Level, Value, clauses};
use rustc_hash::FxHashMap;

pub use conflicts::Conflicts;
pub use mender::{Mender, Outcome};
pub use oracle::{Oracle, unless_too_hard};
use threats::Threats;

use crate::shape::{Cell, FILLER, Shape};

/// Past this many clauses, evaluating a constraint is quicker than checking them.
const MOST_CLAUSES: usize = 2000;

/// "This column is at one of these levels."
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    column: u32,
    /// Where the column's levels start in `Rules::accepts`.
    accepts: u32,
}

impl Term {
    const FALSE: Term = Term { column: FILLER as u32, accepts: 0 };
}

/// A constraint too large to write as clauses.
#[derive(Debug)]
struct Formula {
    condition: usize,
    columns: Vec<usize>,
    distance: Distance,
    /// The steps that measuring the distance takes.
    work: u64,
}

/// The constraints on the rows of one array.
#[derive(Debug)]
pub struct Rules {
    pub shape: Shape,
    pub domains: Vec<Vec<Value>>,
    pub conditions: Vec<Expr>,
    /// Empty until the job is admitted, since they may take much memory.
    pub conflicts: Conflicts,
    terms: Vec<Term>,
    clause_starts: Vec<usize>,
    accepts: Vec<bool>,
    /// By literal: the clauses that it does not satisfy.
    threats: Vec<Threats>,
    formulas: Vec<Formula>,
    /// By column.
    formulas_on: Vec<Vec<usize>>,
    /// By column: columns that no chain of constraints links have different numbers.
    components: Vec<usize>,
    /// By column.
    is_constrained: Vec<bool>,
    /// By condition: one of its columns, or the filler for a condition that always holds.
    homes: Vec<usize>,
}

impl Rules {
    /// The first domain is the filler's.
    pub fn new(domains: Vec<Vec<Value>>, conditions: Vec<Expr>) -> Rules {
        let shape = Shape::new(domains.iter().map(Vec::len));
        let mut rules = Rules {
            terms: Vec::new(),
            clause_starts: vec![0],
            // The filler's only level, refused, for `Term::FALSE`.
            accepts: vec![false],
            threats: Vec::new(),
            formulas: Vec::new(),
            formulas_on: vec![Vec::new(); shape.columns()],
            components: (0..shape.columns()).collect(),
            is_constrained: vec![false; shape.columns()],
            homes: Vec::new(),
            shape,
            domains,
            conditions: Vec::new(),
            conflicts: Conflicts::default(),
        };
        let mut known_terms = FxHashMap::default();
        for condition in conditions {
            let columns = condition.variables();
            match clauses(&condition, &rules.domains, MOST_CLAUSES) {
                Some(clauses) if clauses.is_empty() => continue,
                Some(clauses) => clauses.into_iter().for_each(|clause| rules.add_clause(clause, &mut known_terms)),
                None => {
                    columns.iter().for_each(|&column| rules.formulas_on[column].push(rules.formulas.len()));
                    let distance = Distance::new(&condition, &rules.domains);
                    let (condition, work) = (rules.conditions.len(), 4 + distance.cost() as u64 / 2);
                    rules.formulas.push(Formula { condition, columns: columns.clone(), distance, work });
                }
            }
            rules.link(&columns);
            rules.conditions.push(condition);
        }
        for column in 0..rules.shape.columns() {
            rules.components[column] = rules.root(column);
        }
        rules.threats = threats::index(&mut rules);
        rules
    }

    fn add_clause(&mut self, clause: fewest_logic::Clause, known_terms: &mut FxHashMap<(usize, Vec<Level>), u32>) {
        for literal in clause {
            let size = self.shape.size(literal.variable);
            let accepts = *known_terms.entry((size, literal.levels)).or_insert_with_key(|(_, levels)| {
                let at = self.accepts.len();
                self.accepts.resize(at + size, false);
                levels.iter().for_each(|&level| self.accepts[at + usize::from(level)] = true);
                at as u32
            });
            self.terms.push(Term { column: literal.variable as u32, accepts });
        }
        self.clause_starts.push(self.terms.len());
    }

    fn root(&mut self, mut column: usize) -> usize {
        while self.components[column] != column {
            self.components[column] = self.components[self.components[column]];
            column = self.components[column];
        }
        column
    }

    fn link(&mut self, columns: &[usize]) {
        let home = columns.first().copied().unwrap_or(FILLER);
        self.homes.push(home);
        for &column in columns {
            self.is_constrained[column] = true;
            let (joined, root) = (self.root(column), self.root(home));
            self.components[joined] = root;
        }
    }

    pub fn is_constrained(&self, column: usize) -> bool {
        self.is_constrained[column]
    }

    pub fn component(&self, column: usize) -> usize {
        self.components[column]
    }

    /// Whether setting `cell` could make a valid row invalid.
    #[inline]
    pub fn threatens(&self, cell: Cell) -> bool {
        self.is_constrained[cell.column()]
            && !(self.threats[self.shape.literal(cell)].is_empty() && self.formulas_on[cell.column()].is_empty())
    }

    /// Whether `row` is valid, by the evaluator alone.
    pub fn allows(&self, row: &[Level]) -> bool {
        self.conditions.iter().all(|condition| condition.holds(&self.domains, row))
    }

    #[inline]
    fn accepts(&self, term: Term, level: Level) -> bool {
        self.accepts[term.accepts as usize + usize::from(level)]
    }

    #[inline]
    fn satisfies(&self, row: &[Level], term: Term) -> bool {
        self.accepts(term, row[term.column as usize])
    }

    #[inline]
    fn clause(&self, clause: u32) -> &[Term] {
        &self.terms[self.clause_starts[clause as usize]..self.clause_starts[clause as usize + 1]]
    }

    fn levels(&self, column: usize) -> impl Iterator<Item = Level> + use<> {
        0..self.shape.size(column) as Level
    }
}
